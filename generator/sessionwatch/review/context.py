"""What the project already says, cut down to what bears on the candidates. These files are only ever read."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from sessionwatch.core.errors import BadFileError
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import read_text
from sessionwatch.formats.dates import parse_day, today
from sessionwatch.lessons.lessons_md import Section, WrittenLessons, first_file, sections
from sessionwatch.lessons.matching import Index
from sessionwatch.trackers import read_manifest

PASSAGE_CHARS = 260
MOST_PASSAGES = 5
_TARGETS = (
    ".claude/skills/{}/SKILL.md",
    "skills/{}/SKILL.md",
    ".claude/agents/{}.md",
    ".claude/commands/{}.md",
    "agents/{}.md",
)
_MIRRORS = (".github/skills/{}/SKILL.md", ".github/agents/{}.agent.md", ".agents/skills/{}/SKILL.md")


def project_context(
    project: Project, subjects: list[str], skills: Collection[str]
) -> tuple[dict[str, list[str]], list[str]]:
    """Passages by their source, most relevant first, and a warning for each file that could not be read."""
    readers: list[Callable[[], dict[str, list[str]]]] = [
        lambda: _lessons(project, subjects),
        lambda: _instructions(project, subjects, "CLAUDE.md", ".claude/CLAUDE.md"),
        lambda: _instructions(project, subjects, "AGENTS.md"),
        lambda: _constitution(project, subjects),
        lambda: _decisions(project, subjects),
        lambda: {"manifest.yml": list(_settings(read_manifest(project)))[:12]},
        lambda: {"targets": [f"{name}: {path}" for name in skills if (path := canonical_path(project, name))]},
    ]
    context: dict[str, list[str]] = {}
    warnings = []
    for read in readers:
        try:
            context |= {
                name: [excerpt(text, PASSAGE_CHARS) for text in texts] for name, texts in read().items() if texts
            }
        except BadFileError as error:
            warnings.append(excerpt(str(error.problems[0]), 400))
    return context, warnings


def canonical_path(project: Project, skill: str) -> str:
    """The file to change for a skill or agent: its source, never a mirror of it."""
    name = skill.rpartition(":")[2]
    if not re.fullmatch(r"\w[\w.-]*", name):
        return ""
    for place in (*_TARGETS, *_MIRRORS):
        path = Path(project.root, place.format(name))
        if path.is_file():
            source = re.search(r"""^\s*canonical_source: *["']?([\w./-]+)""", read_text(path, guess=True), re.MULTILINE)
            return source[1] if source else place.format(name)
    return ""


def _lessons(project: Project, subjects: list[str]) -> dict[str, list[str]]:
    return {"LESSONS.md": _most_relevant(_passages(WrittenLessons(project).sections), subjects, pad=True)}


def _constitution(project: Project, subjects: list[str]) -> dict[str, list[str]]:
    path = first_file(project, "CONSTITUTION.md", ".ai-engineering/CONSTITUTION.md")
    passages = _passages(sections(read_text(path, guess=True))) if path else []
    return {project.relative(path): _most_relevant(passages, subjects, pad=True)}


def _instructions(project: Project, subjects: list[str], *places: str) -> dict[str, list[str]]:
    path = first_file(project, *places)
    found = sections(read_text(path, guess=True)) if path else []
    lines = [
        line for section in found for line in re.split(r"\n\n|\n(?=\s*(?:[-*|]|\d+\.) )", section.body) if line.strip()
    ]
    return {project.relative(path): _most_relevant(lines, subjects, pad=False)}


def _decisions(project: Project, subjects: list[str]) -> dict[str, list[str]]:
    path = Path(project.folder, "state", "decision-store.json")
    document = parse_json(read_text(path, guess=True), path)
    lists = [document.get(key) for key in ("active_decisions", "decisions")] if isinstance(document, dict) else []
    items = [item for found in lists if isinstance(found, list) for item in found if isinstance(item, dict)]
    active = [
        ": ".join(str(item[key]) for key in ("id", "title", "decision", "description", "context") if item.get(key))
        for item in reversed({str(item.get("id") or item): item for item in items}.values())
        if _is_active(item)
    ]
    return {"active decisions": _most_relevant(active, subjects, pad=True)}


def _is_active(decision: dict[str, Any]) -> bool:
    expires = parse_day(decision.get("expiresAt") or decision.get("expires_at"))
    return str(decision.get("status") or "active").lower() == "active" and (expires is None or expires >= today())


def _settings(manifest: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """The manifest's plain values, from its top two levels; the tracker first."""
    for key, value in sorted(manifest.items(), key=lambda item: item[0] != "work_items"):
        if isinstance(value, dict):
            yield from () if prefix else _settings(value, f"{key}.")
        elif value:
            yield f"{prefix}{key}: {', '.join(map(str, value[:8])) if isinstance(value, list) else value}"


def _passages(found: list[Section]) -> list[str]:
    """Where a section has a line that states its rule, that goes first, so that it survives being cut short."""
    return [
        f"[{heading}] " + "\n".join(sorted(body.split("\n"), key=lambda line: not line.startswith("**Rule")))
        for heading, body in found
        if body
    ]


def _most_relevant(passages: list[str], subjects: list[str], *, pad: bool) -> list[str]:
    index = Index((passage, passage) for passage in passages)
    ranked = index.nearest_to_any(subjects, MOST_PASSAGES)
    return list(dict.fromkeys(ranked + (passages if pad else [])))[:MOST_PASSAGES]
