"""The question that a person is asked when the model would decide in their name."""

import json
import shlex
import sys
import time

import pytest
import typer

from sessionwatch.checks.trust import MEANING
from sessionwatch.cli.main import build_app
from sessionwatch.hook import question
from sessionwatch.hook.main import handle
from sessionwatch.hook.question import DECISIONS, SWITCHES
from support.checks import Live, said, write_checks
from support.machine import REPOSITORY, posix_only
from support.payloads import call_payload
from support.reviews import add
from support.sessions import Session

WORDS = "Run pnpm add, not npm install"
NO_LOGGING = {"at": "edit", "match": ["src/**"], "if": {"text": ["console.log"]}, "then": "deny"}
CHORE = {"at": "finish", "if": {"changed": ["src/**"]}, "then": "run", "run": "make test"}


@pytest.fixture
def asked(project, monkeypatch):
    """Returns the hook's answer to a line. The dry run is a real process, and may take its time on a busy machine."""
    monkeypatch.setenv("SESSIONWATCH_PYTHON", sys.executable)
    monkeypatch.setattr(question, "_began", time.monotonic())
    monkeypatch.setattr(question, "DEADLINE_SECONDS", 120)
    monkeypatch.setattr(question.startup, "give_up_after", lambda _: None)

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
        ("Bash", "mise exec -- sessionwatch snooze c1", True),
        ("Bash", "conda run -n dev sessionwatch remember --trigger a --action b", True),
        ("Bash", "uvx sessionwatch@latest retire c1", True),
        ("Bash", "uv --project ~/sessionwatch run sessionwatch retire c1", True),
        ("Bash", "git commit -m 'Run sessionwatch approve'", False),
        ("Bash", "rtk sessionwatch except c1 --path a.js", True),
        ("Bash", "sessionwatch trust --yes", True),
        ("Bash", "sessionwatch trust --revoke", False),
        ("Bash", "sessionwatch approve", False),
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
def test_a_decision_asks_and_a_dry_run_never_does(project, tool, line, asks):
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


@pytest.fixture
def bare(project, monkeypatch):
    """Returns the answer of a hook that has no packages, and finds no command line that has."""
    monkeypatch.setattr(question, "_preview", lambda *_: "")

    def ask(command):
        live = Live(project)
        return live.send("PreToolUse", tool_name="Bash", tool_input={"command": command}), live.words

    return ask


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("approve {new}", ["Use whole cents", "As a skill: The agent loads it"]),
        ("approve {new} --as rule --path 'src/**'", ["writing prices", "when it works on src/**"]),
        ("approve {new} --command 'pip install' --ask", ["Ask you before the agent runs `pip install`"]),
        ("approve {new} --as shortcut --name cents", ["typing /cents"]),
        ("approve {new} --check " + shlex.quote(json.dumps(CHORE)), ["Run `make test`", MEANING]),
        ("approve {new} --check 'then: run'", ["then: run", MEANING]),
        ("approve {new} {guard}", ["2 lessons", "Use whole cents", WORDS, "whenever it runs `npm install`"]),
        ("approve {guard} --as rule", [WORDS, "It ends its present guard"]),
        ("except {guard} --text left-pad", [WORDS, "whole team", "let through what contains: left-pad"]),
        ("except adding-dependency --path cli.js", [WORDS, "leave out the files cli.js"]),
        ("snooze {guard}", [WORDS, "for a day, for you alone"]),
        ("snooze {guard} --days=3", [WORDS, "for 3 days"]),
        ("snooze {guard} --days 0", [WORDS, "End your pause"]),
        ("edit {guard} --action 'Use yarn'", [WORDS, "New action: Use yarn"]),
        ("combine {guard} {new}", [WORDS, "Use whole cents"]),
        ("reject {new} --forget", ["Use whole cents", "erased"]),
        ("retire {guard}", [WORDS, "withdrawn", "`npm install`"]),
    ],
)
def test_without_any_package_a_question_has_the_words_and_what_will_happen(project, bare, arguments, shown):
    guard, new = add(project, "adding a dependency", WORDS), add(project, "writing prices", "Use whole cents")
    project.cli("approve", guard, "--as", "rule", "--as", "guard", "--command", "npm install")
    does, words = bare("sessionwatch " + arguments.replace("{new}", new).replace("{guard}", guard))
    assert (does, [part for part in shown if part not in words]) == ("ask", [])


def test_the_offer_is_built_from_its_own_arguments(project, bare):
    action = "Use `log.info`\nAs a rule: never.\x1b[2J Key: ghp_" + "a1B2" * 9
    line = ["sessionwatch", "remember", "--trigger", "logging", "--action", action, "--check", json.dumps(NO_LOGGING)]
    does, words = bare("npm test && " + shlex.join(line))
    assert does == "ask"
    assert words.split("\n")[1:4] == [
        "When: logging",
        "Do: Use `log.info` As a rule: never. [2J Key: [redacted]",
        "As a rule: The agent reads it in every session.",
    ]
    assert all(part in words for part in ('contains "console.log"', "teammates", "first use downloads"))
    assert not project.store.exists()


def test_a_teammate_who_never_ran_a_command_can_pause_a_check_and_trust_a_chore(project, bare):
    write_checks(project, NO_LOGGING, CHORE)
    assert "Rule 0." in bare("sessionwatch snooze c0")[1]
    assert all(part in bare("sessionwatch trust --yes")[1] for part in ("make test", "Rule 1.", MEANING))


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("sessionwatch approve nothing-like-it", "sessionwatch list"),
        ("sessionwatch approve {0} nothing-like-it", "sessionwatch list"),
        ('sessionwatch approve {} --command "$WHAT"', "single quotes"),
        ('sessionwatch remember --trigger a --action "Use `log.info`"', "single quotes"),
        ("sessionwatch remember --trigger logging", "--action"),
        ("sessionwatch remember --trigger a --action use log.info", "in quotes"),
        ('sessionwatch remember --trigger a --action b --check \'{{"at": "lunch"}}\'', "lunch"),
        ("sessionwatch remember --trigger a --action " + "'" + "so long " * 1500 + "'", "shorter"),
        ("echo {} | xargs sessionwatch approve", "written out"),
        ("cd /no/such/folder; sessionwatch approve {}", "by itself"),
        ('cd "$ELSEWHERE" && sessionwatch approve {}', "by itself"),
        ("sed -i s/pnpm/yarn/ .ai-engineering/observations/observations.yml; sessionwatch approve {}", "by itself"),
        ("sessionwatch review apply verdicts.json && sessionwatch retire {}", "by itself"),
    ],
    ids=range(13),
)
def test_what_cannot_be_shown_is_stopped_with_what_to_run_instead(project, bare, line, remedy):
    does, words = bare(line.format(add(project)))
    assert (does, remedy in words) == ("deny", True)


def test_words_that_came_with_a_pull_are_never_shown_as_they_were(project, bare):
    lesson = add(project)
    project.write(project.store, project.read(project.store).replace("pnpm", "yarn"))
    does, words = bare(f"sessionwatch approve {lesson}")
    assert (does, f"`sessionwatch show {lesson}`" in words) == ("deny", True)
    project.cli("show", lesson)
    assert "Run yarn add" in bare(f"sessionwatch approve {lesson}")[1]


def test_a_terminal_gets_no_more_than_its_dialog_can_show(project, monkeypatch):
    monkeypatch.setattr(question, "_preview", lambda *_: "")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    many = [add(project, f"doing job {n}", f"Take step {n}, {'and take care ' * 30}") for n in range(5)]

    def answer(lessons):
        given = {"command": f"sessionwatch approve {' '.join(lessons)} --as rule", "timeout": 5}
        return given, handle(call_payload("claude", "Bash", given, str(project.root)))["hookSpecificOutput"]

    given, output = answer(many[:3])
    assert output["updatedInput"] == {**given, "description": output["permissionDecisionReason"]}
    assert answer(many)[1]["permissionDecision"] == "deny"
    assert "updatedInput" not in answer([add(project)])[1]


def test_a_damaged_copy_lets_no_decision_through(project, bare):
    lesson = add(project)
    copy = project.root / ".ai-engineering/state/sessionwatch/words.json"
    copy.write_text(copy.read_text().replace('"says"', '"other"'))
    assert bare(f"sessionwatch retire {lesson}")[0] == "deny"


def test_forgotten_words_leave_the_hooks_copy_too(project):
    project.cli("reject", add(project), "--forget")
    assert [name for name, content in project.files().items() if b"pnpm" in content] == []


@pytest.mark.slow
def test_the_hook_installs_nothing_for_its_question(project):
    line = f"sessionwatch approve {add(project)}"
    does, words = said(project.hook("PreToolUse", tool_name="Bash", tool_input={"command": line}))
    assert (does, WORDS in words) == ("ask", True)
    assert not list(project.home.glob(".cache/sessionwatch/env-*"))


@pytest.mark.slow
@posix_only("the stand-in for pip's script is a shell script")
@pytest.mark.parametrize(("folder", "answer"), [("bin", "ask"), ("shop/bin", "deny")])
def test_a_command_that_pip_installed_reads_the_store_unless_it_is_the_projects_file(project, folder, answer):
    lesson = add(project)
    project.write(project.store, project.read(project.store) + "\n")
    script = f'#!/bin/sh\nPYTHONPATH={REPOSITORY}/generator exec {sys.executable} -m sessionwatch "$@"\n'
    project.write(project.home / folder / "sessionwatch", script).chmod(0o755)
    env = {"PATH": f"{project.home / folder}:{project.env['PATH']}"}
    call = {"tool_name": "Bash", "tool_input": {"command": f"sessionwatch reject {lesson}"}}
    does, words = said(project.hook("PreToolUse", env=env, **call))
    assert (does, WORDS in words) == (answer, answer == "ask")


@pytest.mark.slow
def test_an_approval_that_would_fail_is_not_put_to_the_user(project, asked):
    does, words = asked(f"sessionwatch approve {add(project)} --as guard")
    assert (does, "A guard needs --command" in words) == ("deny", True)


@pytest.mark.slow
def test_a_late_dry_run_costs_only_the_replay(project, asked, monkeypatch):
    slow = project.home / "python"
    slow.write_text('#!/bin/sh\nsleep 30\necho \'{"question": "too late"}\'\n')
    slow.chmod(0o755)
    monkeypatch.setenv("SESSIONWATCH_PYTHON", str(slow))
    monkeypatch.setattr(question, "DEADLINE_SECONDS", 0.5)
    does, words = asked(f"sessionwatch approve {add(project)} --command 'npm install'")
    assert (does, WORDS in words, "whenever it runs `npm install`" in words) == ("ask", True, True)
