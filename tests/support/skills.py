"""Skills to test with, and what the real clients make of a project's skills."""

import json
import re

import yaml

from support.machine import client

SOURCE = ".claude/skills/deploy"
MIRROR = ".agents/skills/deploy"
CLIENTS = ("copilot", "codex", "gemini", "opencode")


def skill_text(name="deploy", description="Use when shipping.", extra="", body="Run the release script.\n"):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}"


def add_skill(project, name="deploy", folder=".claude/skills", **parts):
    return project.write(f"{folder}/{name}/SKILL.md", skill_text(name, **parts))


def header_of(text):
    return yaml.safe_load(text.split("\n---\n")[0])


def listed_folders(project, name):
    """The folders in .agents/skills whose skill a real client lists. Use it with the `offline` fixture."""
    arguments = {
        "copilot": ("skill", "list", "--json"),
        "codex": ("debug", "prompt-input", "hi"),
        "gemini": ("skills", "list"),
        "opencode": ("debug", "skill", "--pure"),
    }[name]
    listing = project.home / f"{name}.listing"  # into a pipe, OpenCode cuts long output short
    env = {"COPILOT_OFFLINE": "true", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    project.run("sh", "-c", '"$@" > "$0"', listing, client(name), *arguments, env=env)
    text = listing.read_text()
    if name == "codex":  # it gives each folder of skills a short alias
        alias = re.search(r"`(r\d+)` = `[^`]*\.agents/skills`", text)[1]
        return set(re.findall(rf"file: {alias}/([^/]+)/SKILL.md", text))
    if name == "opencode":  # it picks between a source and its mirror by chance
        return {skill["location"].split("/")[-2] for skill in json.loads(text) if "/skills/" in skill["location"]}
    return set(re.findall(r'\.agents/skills/([^/"\s]+)(?:/SKILL\.md|")', text))
