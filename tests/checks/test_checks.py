"""Every moment, condition and strength of a check, as the hook acts on it."""

import json
import time

import pytest

from support.checks import CHECKS, FAILING, TESTS_FIRST, Live, entries, write_checks

BEFORE_PUSH = {"at": "command", "match": ["git push"], "unless": {"passed": ["pnpm test"]}, "then": "deny"}
OUTCOMES = ("held", "heeded", "overridden")


@pytest.fixture
def under(project):
    """Starts a session's first turn under these checks."""

    def start(*checks):
        write_checks(project, *checks)
        live = Live(project)
        live.prompt()
        return live

    yield start
    assert not (project.log.parent / "sessionwatch/failure.json").exists()


def at(moment, match, then="deny", **conditions):
    return {"at": moment, "match": match, "then": then, **{key.rstrip("_"): it for key, it in conditions.items()}}


@pytest.mark.parametrize(
    ("check", "line", "is_stopped"),
    [
        (at("command", ["git commit"]), "git add . && git commit -m x", True),
        (at("command", ["git commit"]), "echo git commit", False),
        (at("command", ["pytest"]), "uv run pytest", False),
        (at("command", ["timeout"]), "timeout 5 make", True),
        (at("command", ["cd web"]), "cd ./web && ls", True),
        (at("command", ["*"], if_={"text": ["--No-Verify"]}), "git commit --no-verify", True),
        (at("command", ["*"], if_={"text": ["--no-verify"]}), "git commit", False),
        (at("command", ["*"], if_={"text": ["Cafe\u0301"]}), "echo caf\u00e9", True),
        (at("command", ["gh pr create"], unless={"text": ["--draft", " -d"]}), "gh pr create -d", False),
        (at("command", ["git commit"], if_={"branch": ["dev", "main"]}), "git commit", True),
        (at("command", ["git commit"], if_={"branch": ["dev"]}), "git commit", False),
        (at("command", ["git commit"], unless={"branch": ["main"]}), "git commit", False),
        (at("command", ["git commit"], if_={"branch": ["main"], "text": ["wip"]}), "git commit", False),
        (at("command", ["git commit"], unless={"branch": ["dev"], "text": ["wip"]}), "git commit -m wip", False),
        (at("command", ["npm test"], if_={"in": ["web"]}), "cd web/app && npm test", True),
        (at("command", ["npm test"], if_={"in": ["web"]}), "(cd web && ls); npm test", False),
        (at("command", ["npm test"], if_={"in": ["."]}), "npm test", True),
        (at("command", ["npm test"], unless={"in": ["web"]}), "cd web && npm test && cd .. && npm test", True),
        (at("command", ["npm test"], unless={"in": ["web"]}), 'cd "$SOMEWHERE" && npm test', False),
        (at("command", ["*"], unless={"in": ["web"]}), "cd web && npm test", False),
        (at("command", ["git push"], unless={"ran": ["eslint"]}), "git push; npx eslint .", False),
        (at("command", ["git push"], if_={"ran": ["eslint"]}), "eslint . && git push", False),
        (BEFORE_PUSH, "pnpm test && git push", False),
        (BEFORE_PUSH, "pnpm test; git push", True),
        (BEFORE_PUSH, "pnpm test | tail && git push", True),
        (BEFORE_PUSH, "git push && pnpm test", True),
        ({**BEFORE_PUSH, "match": ["*"]}, "cd web && pnpm test | tail", False),
        (at("edit", ["src/**", "!*.md"]), "echo hi > src/a.ts", True),
        (at("edit", ["src/**", "!*.md"]), "echo hi > src/a.md", False),
        (at("edit", ["*.ts"], if_={"text": [": any"]}), "cat > a.ts <<'END'\nlet a: any\nEND", True),
        (at("edit", ["*.ts"], if_={"text": [": any"]}), "sed -i 's/: any/: unknown/' a.ts", False),
        (at("tool", ["*"]), "ls", False),
    ],
)
def test_a_line(under, check, line, is_stopped):
    assert (under(check).run(line) == "deny") is is_stopped


@pytest.mark.parametrize(
    ("line", "output", "exit_code", "has_passed"),
    [
        ("pnpm test", "4 passed", 0, True),
        ("pnpm --filter web test", "4 passed", 0, True),
        ("mise exec -- pnpm test 2>&1 | tail -5", "4 passed", 0, True),
        ("pnpm test 2>&1 | tee src/out.log", "4 passed", 0, True),
        ("echo x > src/a.ts && pnpm test", "4 passed", 0, True),
        ("pnpm test && echo x > src/a.ts", "4 passed", 0, False),
        ("pnpm test", FAILING, 1, False),
        ("pnpm test 2>&1 | tail -5", FAILING, 0, False),
        ("pnpm test || true", FAILING, 0, False),
        ("pnpm test; echo done", FAILING, 0, False),
        ("pnpm build", "built", 0, False),
    ],
)
def test_what_counts_as_passed(under, line, output, exit_code, has_passed):
    live = under(TESTS_FIRST)
    live.edit("src/cart.ts")
    live.run(line, output, exit_code)
    assert live.finish() == ("" if has_passed else "resume")


def test_a_run_in_the_background_has_not_passed(under):
    live = under(BEFORE_PUSH)
    call = {"tool_name": "Bash", "tool_input": {"command": "pnpm test", "run_in_background": True}}
    live.send("PostToolUse", **call, tool_response={"stdout": "", "backgroundTaskId": "b1"})
    assert live.run("git push") == "deny"


def test_only_a_watched_change_outdates_a_pass(under):
    live = under({**BEFORE_PUSH, "if": {"changed": ["src/**"]}}, {**BEFORE_PUSH, "match": ["gh pr create"]})
    assert live.run("git push") == ""
    live.edit("src/a.ts")
    live.run("pnpm test")
    live.edit("README.md")
    assert [live.run("git push"), live.run("gh pr create")] == ["", "deny"]
    live.edit("src/a.ts")
    assert live.run("git push") == "deny"
    assert "Missing: a passing run of `pnpm test` since the last change to `src/**`." in live.words


def test_an_edit_that_failed_or_was_stopped_changed_nothing(under):
    live = under(TESTS_FIRST, at("edit", ["src/gen/**"]))
    live.edit("src/gen/a.ts")
    live.edit("src/b.ts", failed=True)
    assert live.finish() == ""


def test_ran_counts_a_failed_run_and_changed_can_excuse(under):
    live = under(at("command", ["gh pr create"], if_={"ran": ["pytest"]}, unless={"changed": [".changeset/*.md"]}))
    live.run("uv run pytest", FAILING, 1)
    assert live.run("gh pr create") == "deny"
    live.write(".changeset/brave-cats.md")
    assert live.run("gh pr create") == ""


def test_text_is_looked_for_in_added_lines_only(under):
    live = under(at("edit", ["src/**/*.ts"], if_={"text": ["console.log("]}))
    assert live.edit("src/a.ts", old="console.log(a)\nb", new="console.log(a)\nc") == ""
    assert live.edit("src/a.ts", old="console.log(a)", new="") == ""
    assert live.write("src/b.js", "console.log(b)") == ""
    assert live.write("src/b.ts", "Console.Log(b)") == "deny"
    assert 'The added text contains "console.log(".' in live.words
    assert not (live.project.root / "src/b.ts").exists()


def test_writing_a_file_anew_does_not_add_the_lines_that_it_had(under, project):
    project.write("a.ts", "console.log(a)\n")
    live = under(at("edit", ["*.ts"], if_={"text": ["console.log("]}))
    assert [live.write("a.ts", "console.log(a)\nb\n"), live.write("a.ts", "console.log(a)\n" * 2)] == ["", "deny"]


def test_a_new_file_stays_new_for_the_session_that_made_it(under, project):
    project.write("migrations/1.sql", "old")
    live = under(at("edit", ["migrations/"], unless={"new": True}))
    assert [live.write("migrations/2.sql"), live.edit("migrations/2.sql")] == ["", ""]
    assert [live.write("migrations/1.sql"), live.run("rm migrations/1.sql")] == ["deny", "deny"]
    assert Live(project).edit("migrations/2.sql") == "deny"


@pytest.mark.parametrize(
    ("match", "skill", "is_stopped"),
    [
        ("plan", "plan", True),
        ("plan", "kit:plan", True),
        ("kit:plan", "plan", True),
        ("kit:plan", "other:plan", False),
        ("kit:*", "plan", False),
        ("plan", "planning", False),
    ],
)
def test_a_skills_prefix_is_optional(under, match, skill, is_stopped):
    assert (under(at("skill", [match])).call("Skill", {"skill": skill}) == "deny") is is_stopped


def test_a_skill_that_a_person_typed_is_only_reminded(under):
    live = under(at("skill", ["plan"]))
    assert [live.send("UserPromptExpansion", command_name="kit:plan") for _ in range(2)] == ["tell", ""]


@pytest.mark.parametrize(
    ("phrase", "is_stopped"), [('"to": "*"', True), ('"to":"*"', False), ("café", True), ("caf\\u00e9", True)]
)
def test_a_tools_input_is_spelt_as_json_dumps_does(under, phrase, is_stopped):
    live = under(at("tool", ["mcp__*__send"], if_={"text": [phrase]}))
    assert live.call("mcp__chat__list", {"to": "*", "text": "café"}) == ""
    assert (live.call("mcp__chat__send", {"to": "*", "text": "café"}) == "deny") is is_stopped


@pytest.mark.parametrize(
    "use",
    [
        lambda live: live.call("mcp__linear__list_teams", {}),
        lambda live: live.call("Skill", {"skill": "kit:review"}),
        lambda live: live.send("UserPromptExpansion", command_name="review"),
    ],
)
def test_a_used_skill_or_tool_excuses(under, use):
    live = under(at("command", ["git push"], unless={"used": ["*list_teams", "review"]}))
    assert live.run("git push") == "deny"
    use(live)
    assert live.run("git push") == ""


def test_a_prompt_and_an_error_bring_reminders(under):
    live = under(at("prompt", ["plan-"], "remind"), at("error", ["1 FAILED"], "remind"))
    assert [live.prompt("Use the plan"), live.prompt("Follow PLAN-3.md")] == ["", "tell"]
    assert live.words == "[sessionwatch] A reminder from this project's lessons: Rule 0. (lesson c0)"
    assert [live.run("cat log.txt", FAILING), live.run("pnpm test | tail", FAILING)] == ["", "tell"]


def test_a_reminder_comes_once_in_each_context(under):
    live = under(at("command", ["make"], "remind"))
    assert [live.run("make") for _ in range(2)] == ["tell", ""]
    assert [live.run("make", agent_id="a1") for _ in range(2)] == ["tell", ""]
    live.send("SessionStart", source="resume")
    assert live.run("make") == ""
    live.send("SessionStart", source="compact")
    assert [live.run("make"), live.run("make"), live.run("make", agent_id="a1")] == ["tell", "", ""]


def test_a_reminder_waits_for_the_result_where_a_host_needs_that(under, monkeypatch):
    monkeypatch.setattr("sessionwatch.hosts.CLAUDE.context_before_call", False)
    live = under(at("command", ["make"], "remind"))
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    assert [live.send(name, **call) for name in ("PreToolUse", "PostToolUse") * 2] == ["", "tell", "", ""]
    assert live.logged("reminded") == ["reminded"]


def test_ask_and_deny_speak_every_time_and_a_denial_wins(under):
    live = under(at("command", ["git"], "ask"), at("command", ["git push"]), at("command", ["git push"], "remind"))
    assert [live.run("git push"), "Rule 2." in live.words, live.run("git push")] == ["deny", True, "deny"]
    assert [live.run("git status") for _ in range(2)] == ["ask", "ask"]


def test_a_held_call_is_a_request_and_its_retry_passes(under):
    live = under({**BEFORE_PUSH, "then": "hold"})
    assert live.run("git push") == "deny"
    assert "`sessionwatch snooze c0`" in live.words
    assert live.words.splitlines()[0] == (
        "[sessionwatch] Held once. Please see to this first. If it does not apply here, say why and try again: "
        "Rule 0. (lesson c0) Missing: a passing run of `pnpm test` since the last change."
    )
    assert [live.run("git push") for _ in range(2)] == ["", ""]
    assert live.logged("chance", *OUTCOMES) == ["chance", "held", "overridden"]


@pytest.mark.parametrize(
    ("check", "steps", "outcome"),
    [
        ({**BEFORE_PUSH, "then": "hold"}, ["pnpm test", "git push"], ["heeded"]),
        ({**BEFORE_PUSH, "then": "hold"}, ["pnpm test && git push"], ["heeded"]),
        ({**BEFORE_PUSH, "then": "hold"}, ["pnpm test"], ["heeded"]),
        ({**BEFORE_PUSH, "then": "hold"}, ["git status"], []),
        (at("command", ["git push"], "hold", unless={"text": ["-u"]}), ["git push -u"], ["heeded"]),
        (at("command", ["git push"], "hold", if_={"branch": ["main"]}), ["git status"], ["heeded"]),
        (at("command", ["git push"], "hold", if_={"branch": ["main"]}), ["git status", "git push"], ["overridden"]),
    ],
)
def test_what_became_of_a_held_call(under, check, steps, outcome):
    live = under(check)
    for line in ["git push", *steps]:
        live.run(line)
    live.finish()
    assert live.logged(*OUTCOMES) == ["held", *outcome]


def test_a_call_that_two_hook_configs_report_is_no_retry(under):
    live = under({**BEFORE_PUSH, "then": "hold"})
    for _ in range(2):
        live.send("PreToolUse", tool_name="Bash", tool_input={"command": "git push"}, tool_use_id="toolu_1")
    assert live.logged(*OUTCOMES) == ["held"]


@pytest.mark.parametrize(("then_runs", "outcome"), [("pnpm test", "heeded"), ("ls", "overridden")])
def test_a_turn_is_held_once_for_each_breach_even_with_on_stop_off(under, project, then_runs, outcome):
    project.configure(on_stop="off")
    live = under(TESTS_FIRST)
    live.edit("src/a.ts", agent_id="a1")
    assert live.finish() == "resume"
    assert live.words.splitlines()[0] == (
        "[sessionwatch] Before you finish, please see to this. If it does not apply here, say why and finish: "
        "Rule 0. (lesson c0) Missing: a passing run of `pnpm test` since the last change to `src/**`."
    )
    live.run(then_runs)
    assert live.finish(forced=True) == ""
    live.prompt()
    live.edit("src/a.ts")
    assert live.finish() == "resume"
    assert live.logged(*OUTCOMES) == ["held", outcome, "held"]


@pytest.mark.parametrize(
    "turn_ends",
    [
        lambda live: live.prompt("Stop, do something else"),  # an interrupt fires no hook
        lambda live: live.finish(forced=True),
        lambda live: live.finish(permission_mode="plan"),
    ],
    ids=["interrupted", "forced by a hook", "in plan mode"],
)
def test_only_the_turn_that_made_the_change_is_held(under, turn_ends):
    live = under(TESTS_FIRST)
    live.edit("src/a.ts")
    assert [turn_ends(live), live.finish()] == ["", ""]
    live.edit("src/a.ts")
    assert live.finish() == "resume"


def test_a_prompt_typed_during_a_turn_begins_no_new_one(under):
    live = under(TESTS_FIRST)
    live.edit("src/a.ts")
    live.send("UserPromptSubmit", prompt="and be quick", prompt_id=live.prompt_id)
    assert live.finish() == "resume"


def test_finish_reads_the_last_reply(under):
    live = under({"at": "finish", "if": {"text": ["should work"]}, "then": "hold"})
    assert [live.finish("It works."), live.finish("That should work.")] == ["", "resume"]
    live.finish("I ran it, and it works.", forced=True)
    assert live.logged(*OUTCOMES) == ["held", "heeded"]


def test_a_lessons_one_hold_says_all_that_is_missing(project):
    checks = entries(TESTS_FIRST, {**TESTS_FIRST, "unless": {"ran": ["pnpm lint"]}}, {**BEFORE_PUSH, "then": "hold"})
    project.write(CHECKS, json.dumps({"version": 1, "checks": [{**entry, "lesson": "c0"} for entry in checks]}))
    live = Live(project)
    live.edit("src/a.ts")
    assert live.finish() == "resume"
    assert [live.words.count(part) for part in ("Rule", "pnpm test", "pnpm lint")] == [1, 1, 1]


def test_long_lessons_are_cut_so_that_none_is_left_out(project):
    checks = [{**entry, "text": "word " * 300} for entry in entries(*[TESTS_FIRST] * 6)]
    project.write(CHECKS, json.dumps({"version": 1, "checks": checks}))
    live = Live(project)
    live.edit("src/a.ts")
    live.finish()
    assert (len(live.words), live.words.count("Missing: a passing run")) == (2000, 6)


def test_a_file_that_was_found_sound_is_examined_again_once_it_changes(project):
    write_checks(project, BEFORE_PUSH)
    live = Live(project)
    assert [live.run("git push") for _ in range(3)] == ["deny"] * 3
    file = project.observations / "checks.json"
    file.write_text(file.read_text().replace('"passed"', '"later!"'))
    assert live.run("git push") == ""


def test_catching_up_from_the_log_takes_no_running_task_for_a_pass(under, project):
    live = under(BEFORE_PUSH)
    call = {"tool_name": "Bash", "tool_input": {"command": "pnpm test", "run_in_background": True}}
    live.send("PostToolUse", **call, tool_response={"stdout": "", "backgroundTaskId": "b1"})
    time.sleep(0.03)
    write_checks(project, BEFORE_PUSH, TESTS_FIRST)
    assert live.run("git push") == "deny"
