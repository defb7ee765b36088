"""When a hold speaks, what it then excuses, and how a lesson is narrowed or paused."""

import json
import time

import pytest

from support.checks import CHECKS, RULES, Live

TESTS = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["pytest"]}, "then": "hold"}
NO_LOG = {"at": "edit", "match": ["*.js"], "if": {"text": ["console.log("]}, "then": "hold"}
NO_NPM = {"at": "command", "match": ["npm install"], "then": "hold"}
OUTCOMES = ("held", "heeded", "overridden", "breached")

pytestmark = pytest.mark.slow


def test_an_override_excuses_that_file_alone(begin):
    live = begin(NO_LOG)
    files = ["cli.js", "cli.js", "cli.js", "tax.js"]
    assert [live.write(file, "console.log(1)\n" * n) for n, file in enumerate(files, 1)] == ["deny", "", "", "deny"]
    assert [live.write("tax.js", "let a"), live.write("tax.js", "console.log(1)")] == ["", "deny"]
    assert live.logged(*OUTCOMES) == ["held", "overridden", "held", "heeded", "held"]


def test_an_override_excuses_that_command_alone(begin):
    live = begin(NO_NPM)
    assert [live.run(f"npm install {name}") for name in "aaab"] == ["deny", "", "", "deny"]


def test_an_override_excuses_those_changes_alone(begin):
    live = begin({**TESTS, "at": "command", "match": ["git push"]})
    live.edit("src/a.py")
    assert live.shell("git commit -qam a && git push -q") == "deny"
    live.shell("git switch -qc cart && git commit -qam a")
    assert [live.run("git push -u origin cart"), live.edit("README.md"), live.run("git commit -am b && git push")] == [
        ""
    ] * 3
    live.edit("src/b.py")
    assert live.run("git commit -am c && git push") == "deny"


def test_each_hold_shares_an_id_with_its_outcome(begin, shop):
    live = begin(NO_NPM)
    for line in ("npm install a", "npm install b", "npm install a"):
        live.run(line)
    live.finish()
    ids = {event["kind"]: event["id"] for event in shop.events() if event["kind"] in ("heeded", "overridden")}
    assert [event["id"] for event in shop.events() if event["kind"] == "held"] == [ids["overridden"], ids["heeded"]]


def test_a_retry_that_something_else_stops_is_no_override(begin):
    live = begin(NO_NPM, {**NO_NPM, "then": "deny"})
    assert [live.run("npm install"), live.run("npm install")] == ["deny", "deny"]
    assert live.logged(*OUTCOMES) == ["held"]


@pytest.mark.parametrize("once_guard", [False, True])
def test_no_call_is_a_retry_until_its_agent_has_read_the_hold(begin, shop, once_guard):
    live = begin() if once_guard else begin(NO_NPM)
    if once_guard:
        guard = {"lesson": "g0", "as": "guard", "commands": ["npm install"], "once": True, "text": "No."}
        shop.write(RULES, json.dumps({"version": 1, "rules": [guard]}))

    def batch(reply, size, **fields):
        uses = [{"type": "tool_use", "id": f"{reply}_{n}", "name": "Bash", "input": {}} for n in range(size)]
        live.session.row("assistant", message={"id": reply, "role": "assistant", "content": uses})
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": "npm install"},
            "transcript_path": str(live.session.path),
        }
        return [live.send("PreToolUse", **call, tool_use_id=use["id"], **fields) for use in uses]

    assert batch("first", 3) + batch("helper", 1, agent_id="a1") + batch("second", 2) == ["deny"] * 4 + [""] * 2
    assert live.logged(*OUTCOMES) == ([] if once_guard else ["held", "overridden"])


def test_a_turn_is_never_held_twice_for_one_state(begin):
    live = begin(TESTS)
    live.edit("src/a.py")
    assert [live.finish(), live.finish(), live.finish(forced=True)] == ["resume", "", ""]
    assert live.logged(*OUTCOMES) == ["held", "overridden"]


def test_a_breach_in_a_forced_turn_is_counted_in_silence(begin):
    live = begin(TESTS)
    live.edit("src/a.py")
    assert [live.finish(forced=True), live.finish(forced=True)] == ["", ""]
    assert live.logged(*OUTCOMES) == ["breached"]


@pytest.mark.parametrize(
    ("check", "line"),
    [({"at": "finish", "if": TESTS["if"], "then": "hold"}, "ls"), (TESTS, "pytest > /dev/null; true")],
)
def test_an_outcome_that_cannot_be_known_is_not_logged(begin, check, line):
    live = begin(check)
    live.edit("src/a.py")
    live.finish()
    live.shell(line)
    live.finish(forced=True)
    assert live.logged(*OUTCOMES) == ["held"]


def test_the_step_may_be_a_change_in_the_turn_that_the_hold_asked_for(begin):
    live = begin({**TESTS, "unless": {"changed": ["README.md"]}})
    for _ in range(2):
        live.edit("src/a.py")
        assert live.finish() == "resume"
        live.edit("README.md")
        live.finish(forced=True)
        live.prompt()
    assert live.logged(*OUTCOMES) == ["held", "heeded"] * 2


def start_in_background(live, command="pytest"):
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": command, "run_in_background": True},
        "tool_use_id": "toolu_1",
    }
    live.send("PreToolUse", **call)
    live.send("PostToolUse", **call, tool_response={"backgroundTaskId": "b1"})
    return [{"id": "b1", "type": "shell", "status": "running", "command": command}]


def end_in_background(live, status, code):
    told = f'<status>{status}</status><summary>Background command "x" {status} (exit code {code})</summary>'
    ids = "<task-id>b1</task-id><tool-use-id>toolu_1</tool-use-id>"
    live.send("UserPromptSubmit", prompt=f"<task-notification>{ids}{told}</task-notification>")


@pytest.mark.parametrize("was_held", [False, True])
@pytest.mark.parametrize(
    ("status", "code", "meanwhile", "has_passed"),
    [
        ("completed", 0, "README.md", True),
        ("completed", 0, "src/b.py", False),
        ("failed", 1, "README.md", False),
        ("killed", 0, "README.md", False),
    ],
)
def test_a_turn_waits_for_its_tests(begin, was_held, status, code, meanwhile, has_passed):
    live = begin(TESTS)
    live.edit("src/a.py")
    if was_held:
        live.finish()
    running = start_in_background(live)
    assert live.finish(forced=was_held, background_tasks=running) == ""
    live.prompt("How is it going?")
    live.edit(meanwhile)
    assert live.finish(background_tasks=running) == ""
    end_in_background(live, status, code)
    live.finish(background_tasks=[])
    outcome = "heeded" if has_passed else "overridden"
    if was_held:
        assert outcome in live.logged(*OUTCOMES)
    else:
        assert live.logged(*OUTCOMES) == ([] if has_passed else ["held"])


def test_a_turn_waits_for_a_subagent_but_not_for_a_server(begin):
    live = begin(TESTS)
    live.edit("src/a.py")
    assert live.finish(background_tasks=[{"id": "a1", "type": "subagent", "status": "running"}]) == ""
    assert live.finish(background_tasks=start_in_background(live, "npm run dev")) == "resume"


def test_a_script_is_given_the_answer_again(begin, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    live = begin(TESTS)
    live.edit("src/a.py")
    live.finish()
    assert "end with your whole answer again" in live.words


def test_a_reminder_at_finish_comes_with_the_next_prompt(begin):
    live = begin({**TESTS, "then": "remind"})
    for _ in range(2):
        live.edit("src/a.py")
        assert [live.finish(), live.prompt(), live.finish(), live.prompt()] == ["", "tell", "", ""]


def test_a_reminder_at_the_start_while_a_path_is_missing(begin, shop):
    begin({"at": "start", "if": {"missing": ["node_modules"]}, "then": "remind"})
    assert Live(shop).send("SessionStart", source="startup") == "tell"
    shop.write("node_modules/a", "")
    live = Live(shop)
    live.send("SessionStart", source="startup")
    assert "Rule 0." not in live.words


@pytest.mark.parametrize(
    ("check", "excepted", "passes", "is_stopped"),
    [
        (NO_LOG, {"paths": ["cli/"]}, "echo 'console.log(' > cli/a.js", "echo 'console.log(' | tee cli/a.js a.js"),
        (NO_LOG, {"text": ["// ok"]}, "echo 'console.log( // ok' > a.js", "cat > a.js <<END\n// ok\nconsole.log(\nEND"),
        (NO_NPM, {"text": ["-g"]}, "npm install -g a", "npm install -g a && npm install b"),
        (NO_NPM, {"text": ["LEGACY=1"]}, "LEGACY=1 npm install", "npm install"),
        (NO_NPM, {"paths": ["db"]}, "cd db && npm install", "cd src && npm install"),
        ({**NO_NPM, "match": ["rm -rf"]}, {"paths": ["build"]}, "rm -rf build", "rm -rf src build"),
    ],
)
def test_an_exception_narrows_a_check(begin, check, excepted, passes, is_stopped):
    live = begin({**check, "except": excepted})
    assert [live.run(passes), live.run(is_stopped)] == ["", "deny"]


def test_an_excepted_file_neither_calls_for_the_step_nor_outdates_it(begin):
    live = begin({**TESTS, "except": {"paths": ["src/b.py"]}})
    for step in (lambda: None, lambda: live.edit("src/a.py") or live.shell("pytest")):
        step()
        live.edit("src/b.py")
        assert live.finish() == ""


def test_a_snoozed_lesson_is_silent_and_keeps_its_hold(begin, shop):
    live = begin(NO_NPM)
    for until, does in ((time.time() + 60, ""), (time.time() - 1, "deny")):
        shop.write(".ai-engineering/state/sessionwatch/snoozed.json", json.dumps({"c0": until}))
        assert live.run("npm install") == does


@pytest.mark.parametrize(("last", "does"), [("npm install", "deny"), ("ls", "")])
def test_a_line_too_long_to_follow_does_not_pass_a_denial(begin, last, does):
    assert begin({**NO_NPM, "then": "deny"}).run("cd a && " * 2000 + last) == does


def test_the_session_is_told_once_that_its_checks_are_off(project):
    project.write(CHECKS, "<<<<<<< a\n=======\n>>>>>>> b\n")
    first, second = (project.hook("UserPromptSubmit", prompt="Go on") for _ in range(2))
    assert "checks.json is broken or in conflict" in first["systemMessage"]
    assert "sessionwatch sync" in first["hookSpecificOutput"]["additionalContext"]
    assert not second
