"""The question that a person is asked when the model would decide in their name."""

import sys
import time

import pytest
import typer

from sessionwatch.cli.main import build_app
from sessionwatch.hook import dry_run
from sessionwatch.hook.question import DECISIONS, SWITCHES
from support.checks import Live, said
from support.reviews import add
from support.sessions import Session

PLAIN = "[sessionwatch] `sessionwatch approve` changes what later sessions are told."


@pytest.fixture
def asked(project, monkeypatch):
    """Returns the hook's answer to a line. The dry run is a real process, and may take its time on a busy machine."""
    monkeypatch.setenv("SESSIONWATCH_PYTHON", sys.executable)
    monkeypatch.setattr(dry_run, "_began", time.monotonic())
    monkeypatch.setattr(dry_run, "DEADLINE_SECONDS", 120)
    monkeypatch.setattr(dry_run.startup, "give_up_after", lambda _: None)

    def ask(command):
        live = Live(project)
        return live.send("PreToolUse", tool_name="Bash", tool_input={"command": command}), live.words

    return ask


@pytest.mark.parametrize(
    ("tool", "line", "asks"),
    [
        ("Bash", "sessionwatch approve c1", True),
        ("Bash", "cd x && /opt/bin/sessionwatch retire c1", True),
        ("Bash", "uv run python -m sessionwatch edit c1 --action x", True),
        ("Bash", "uvx --from sessionwatch sessionwatch reject c1", True),
        ("Bash", "sessionwatch approve c1 --command --dry-run", True),
        ("Bash", "sessionwatch approve c1 --command=--dry-run", True),
        ("Bash", "sessionwatch edit c1 --action --help", True),
        ("Bash", "sessionwatch approve -- --dry-run", True),
        ("Bash", "sessionwatch approve c1 --dry-run; sessionwatch approve c1", True),
        ("Bash", "sessionwatch approve c1 # --dry-run", True),
        ("Bash", "sessionwatch approve --dry-run c1", False),
        ("Bash", "sessionwatch approve c1 --dry-run", False),
        ("Bash", "sessionwatch approve c1 --command make --once --dry-run --json", False),
        ("Bash", "sessionwatch approve c1 --command=make --dry-run", False),
        ("Bash", "sessionwatch approve c1 --command --path --dry-run", False),
        ("Bash", "sessionwatch retire c1 -h", False),
        ("Bash", "sessionwatch list", False),
        ("Bash", "echo sessionwatch approve", False),
        ("Monitor", "sessionwatch approve c1", True),
        ("PowerShell", "sessionwatch.cmd approve c1", True),
        ("PowerShell", "& 'C:\\Program Files\\sw\\bin\\SessionWatch.cmd' approve c1", True),
        ("PowerShell", "$result = .\\bin\\sessionwatch approve c1 | Out-String", True),
        ("PowerShell", "cmd /c sessionwatch.cmd retire c1", True),
        ("PowerShell", "sessionwatch.cmd approve c1 `\n --dry-run", False),
        ("PowerShell", "Write-Output 'sessionwatch approve c1'", False),
    ],
)
def test_a_decision_asks_and_a_dry_run_never_does(project, monkeypatch, tool, line, asks):
    monkeypatch.setattr(dry_run, "approval_question", lambda *_: "")
    assert Live(project).call(tool, {"command": line}) == ("ask" if asks else "")


def test_the_hook_knows_which_options_take_no_value():
    commands = typer.main.get_command(build_app()).commands
    options = [option for name in DECISIONS for option in commands[name].params if getattr(option, "is_flag", False)]
    assert {name for option in options for name in option.opts} | {"--help", "-h"} == SWITCHES


@pytest.mark.slow
def test_the_question_is_the_dry_runs_and_nothing_is_approved(project, asked):
    Session(project).run("npm install left-pad")
    lesson = add(project)
    before = project.read(project.store)
    expected = project.cli("approve", lesson, "--command", "npm install", "--dry-run", "--json").json["question"]
    does, words = asked(f"sessionwatch approve {lesson} --command 'npm install' && touch ran")
    assert (does, words) == ("ask", f"[sessionwatch] {expected}")
    assert all(part in words for part in ("Run pnpm add, not npm install", "`npm install`", "1 of 1"))
    assert (project.read(project.store), (project.root / "ran").exists()) == (before, False)


@pytest.mark.slow
def test_each_approval_of_a_line_is_shown(project, asked):
    first, second = add(project), add(project, "writing prices", "Use whole cents")
    _, words = asked(f"cd . && sessionwatch approve {first} --as rule && sessionwatch approve {second}")
    assert all(part in words for part in ("makes 2 decisions", "Run pnpm add", "Use whole cents"))


@pytest.mark.parametrize(
    "line",
    [
        "sessionwatch approve nothing-like-it",
        'sessionwatch approve {} --command "$WHAT"',
        "echo --as=rule | xargs sessionwatch approve {}",
        'cd "$ELSEWHERE" && sessionwatch approve {}',
        "sed -i s/pnpm/yarn/ .ai-engineering/observations/observations.yml; sessionwatch approve {}",
        "sessionwatch review apply verdicts.json && sessionwatch approve {}",
    ],
)
def test_what_a_dry_run_cannot_vouch_for_gets_the_plain_question(project, asked, line):
    assert asked(line.format(add(project))) == ("ask", PLAIN)


def test_the_hook_installs_nothing_for_its_question(project):
    answer = project.hook(
        "PreToolUse", tool_name="Bash", tool_input={"command": f"sessionwatch approve {add(project)}"}
    )
    assert said(answer) == ("ask", PLAIN)
    assert not list(project.home.glob(".cache/sessionwatch/env-*"))


def test_a_late_dry_run_is_ended(project, asked, monkeypatch):
    slow = project.home / "python"
    slow.write_text('#!/bin/sh\nsleep 30\necho \'{"question": "too late"}\'\n')
    slow.chmod(0o755)
    monkeypatch.setenv("SESSIONWATCH_PYTHON", str(slow))
    monkeypatch.setattr(dry_run, "DEADLINE_SECONDS", 0.5)
    assert asked("sessionwatch approve c1") == ("ask", PLAIN)
