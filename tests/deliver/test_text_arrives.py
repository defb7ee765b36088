"""The model reads a lesson as it was approved, and the host acts on no part of it."""

import json
import subprocess

import pytest

from sessionwatch.deliver.wording import as_read_in_skill
from support.claude import call, say, texts
from support.machine import posix_only, tool
from support.reviews import add, lessons

COMMANDS = [
    "awk '{print $1}' access.log",
    "`awk '{print $1, $10}'` and $ARGUMENTS[0]",
    "pnpm --filter @shop/web build",
    "`pnpm add -D @types/node @shop/ui` first",
    "prefer `println!` to `print!`",
    "keep <!-- markers --> and `<!-- x -->`",
    "rm *.pyc src/__init__.py _build",
    'echo "${HOME}" ${1} \\$PATH C:\\dev',
    "decorate with @pytest.mark.slow",
]
# A skill has no escape for these.
RESPELT = [
    "echo @notes.txt",
    'echo "see @notes.txt now"',
    "echo @../x @~/x @/etc/hosts",
    'echo "{print \\$1}"',
    "echo '\\$1' \\$2",
    "echo ${CLAUDE_PROJECT_DIR}/a ${CLAUDE_PROJECT_DIR}b",
]
SKILL = ".claude/skills/learned-building/SKILL.md"


def approve_rules(project, commands):
    ids = [add(project, f"case {number}", command) for number, command in enumerate(commands)]
    for lesson in ids:
        project.cli("approve", lesson, "--as=rule")
    return ids


def approve_skill(project, steps, *flags):
    lesson = add(project, "building", "Follow the steps", *(f"--step={step}" for step in steps), *flags)
    return lesson, project.cli("approve", lesson)


@pytest.mark.client
@pytest.mark.parametrize("through", [".claude/rules", "AGENTS.md"])
def test_a_rule_reaches_the_real_model_letter_for_letter(claude, project, through):
    project.write("AGENTS.md", "# Agents\n")
    for folder in (".", ".claude/rules"):
        project.write(f"{folder}/notes.txt", "FILE-CONTENT")
    commands = [*COMMANDS, *RESPELT, "**@notes.txt** `x`@notes.txt \\`@notes.txt ` (@notes.txt )"]
    if through == "AGENTS.md":  # which is then all that a teammate has
        project.write(".gitignore", ".claude/\n")
    approve_rules(project, commands)
    if through == "AGENTS.md":
        project.write("CLAUDE.md", "@AGENTS.md\n")
        for rule in project.root.glob(".claude/rules/*.md"):
            rule.unlink()
    run = claude.session(["Work"], [say("ok")])
    assert [command for command in commands if not run.model_saw(command)] == []
    assert not run.model_saw("FILE-CONTENT")


@pytest.mark.client
@pytest.mark.parametrize(
    ("prompt", "turns"),
    [("/learned-building FIRST SECOND", []), ("Build", [call("Skill", skill="learned-building")])],
    ids=["typed", "chosen"],
)
def test_a_skill_reaches_the_real_model_letter_for_letter(claude, project, prompt, turns):
    project.write("notes.txt", "FILE-CONTENT")
    respelt = [" ; ".join(RESPELT), "run !`touch ran` or ```! touch ran```"]
    approve_skill(project, [*COMMANDS, *respelt])
    run = claude.session([prompt], [*turns, say("ok")], ["--allowedTools", "Bash"], approve=True)
    expected = COMMANDS + [as_read_in_skill(line, str(project.root)) for line in respelt]
    assert [line for line in expected if line not in texts(run.requests[-1])] == []
    assert (run.model_saw("FILE-CONTENT"), (project.root / "ran").exists()) == (False, False)


@posix_only("asks sh what a line means")
@pytest.mark.parametrize("line", RESPELT)
def test_what_a_skill_has_to_spell_another_way_means_the_same_to_a_shell(project, line):
    project.write("notes.txt", "")
    respelt = as_read_in_skill(line, str(project.root))
    assert respelt != line
    env = {"CLAUDE_PROJECT_DIR": "/p"}
    before, after = (subprocess.check_output(["/bin/sh", "-c", each], env=env) for each in (line, respelt))
    assert after == before
    assert respelt in approve_skill(project, [line])[1].stderr


@pytest.mark.parametrize(("path", "content"), [("payload.json", "{}"), (".gitignore", "payload.json\n")])
def test_a_name_is_quoted_once_it_could_be_a_file(project, path, content):
    assert approve_skill(project, ["curl -d @payload.json"])[1].stderr == ""
    assert "curl -d @payload.json" in project.read(SKILL)
    project.write(path, content)
    project.cli("sync")
    assert "curl -d '@payload.json'" in project.read(SKILL)


def test_a_skill_says_each_thing_once(project):
    details = ["--verify=`git status` is clean", "--pattern=The build failed on a stale client", "--title=Follow steps"]
    approve_skill(project, ["Run `make client`", "git add ."], *details)
    assert project.read(SKILL).rpartition("\n\n")[0].split("\n\n") == [
        '---\nname: learned-building\ndescription: "Use when building."\n---',
        "Follow the steps.",
        "## Steps",
        "1. Run `make client`\n2. git add .",
        "## How to tell that it worked",
        "`git status` is clean",
        "## What went wrong before",
        "The build failed on a stale client.",
    ]


@pytest.mark.parametrize(
    ("action", "stored", "is_told"),
    [
        ("Pass max_tokens=4096", "Pass max_tokens=4096", False),
        ("Run \x1b[32mmake\x1b[0m", "Run make", False),
        ("Set password=4417", "Set password=[redacted]", True),
        ("Ask ana@shop.io", "Ask [redacted]", True),
        ("Read /Users/ana/notes.md", "Read ~/notes.md", True),
    ],
)
def test_a_person_is_told_when_their_words_were_changed(project, action, stored, is_told):
    added = project.cli("add", "--trigger=calling", f"--action={action}", "--json")
    edited = project.cli("edit", add(project), f"--step={action}", "--json")
    assert (added.json["lesson"]["action"], edited.json["lesson"]["steps"]) == (stored, [stored])
    assert [f"stored as: {stored}" in result.stderr for result in (added, edited)] == [is_told, is_told]


@pytest.mark.client
@pytest.mark.parametrize(
    "settings",
    [{}, {"proseWrap": "always", "printWidth": 40, "singleQuote": True, "tabWidth": 4, "endOfLine": "crlf"}],
    ids=["default", "wrapping"],
)
def test_prettier_and_sync_can_both_pass(project, settings):
    project.write(".prettierrc", json.dumps(settings))
    project.write("AGENTS.md", "# Agents\n")
    plain = 'Say "please" - and wait for a long while until the whole of the 1. build has really ended'
    ids = approve_rules(project, [*COMMANDS, plain])
    project.cli("approve", ids[-1], "--as=rule", "--as=guard", "--path=gen/**", "--as=skill")
    project.cli("approve", ids[0], "--as=rule", "--check={at: prompt, match: [awk], then: remind}")
    project.cli(
        "edit",
        ids[-1],
        '--trigger=the build says "it\'s stale" and stops before it has ended',
        *[f"--step={plain}"] * 11,
    )
    ids.append(approve_skill(project, COMMANDS)[0])
    project.cli("sync")

    for _ in range(2):  # a wrapped comment settles on the second run
        project.run(tool("prettier"), "--write", ".")
    formatted = project.files()
    assert project.cli("sync").stderr == ""
    assert project.files() == formatted
    project.run(tool("prettier"), "--check", ".")
    assert [command for command in COMMANDS if command not in " ".join(project.read("AGENTS.md").split())] == []
    assert "rm *.pyc src/__init__.py _build" in project.read(SKILL)

    for lesson in ids:
        assert project.cli("retire", lesson, "--json").json["kept"] == []
    assert [
        name for name in project.files() if "learned-" in name or name.endswith(("rules.json", "checks.json"))
    ] == []
    assert project.read("AGENTS.md") == "# Agents\n"
    assert {lesson["status"] for lesson in lessons(project).values()} == {"retired"}


@pytest.mark.parametrize(("old", "new"), [("pnpm add", "pnpm add -"), ("---\n\n", "# mine\n---\n\n"), ("web/", "app/")])
def test_a_small_edit_is_not_taken_for_a_formatters(project, old, new):
    lesson = add(project)
    project.cli("approve", lesson, "--as=rule", "--path=web/**")
    rule = ".claude/rules/learned-adding-dependency.md"
    project.write(rule, project.read(rule).replace(old, new))
    assert project.cli("retire", lesson, "--json").json["kept"] == [rule]
