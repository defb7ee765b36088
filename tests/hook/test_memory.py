"""What a session remembers, and what happens when that or a file of triggers is broken."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from sessionwatch.checks import memory
from support.checks import CHECKS, RULES, TESTS_FIRST, Live, entries, said, write_checks

LINT_FIRST = {"at": "command", "match": ["git push"], "unless": {"ran": ["eslint"]}, "then": "deny"}
NEVER = {"at": "command", "match": ["npm install"], "then": "deny"}
GUARD = {"lesson": "g0", "as": "guard", "commands": ["npm install"], "text": "Use pnpm."}


def memories(project):
    return project.log.parent / "sessionwatch" / "memory"


def write_rules(project, *rules):
    project.write(RULES, json.dumps({"version": 1, "rules": rules}))


def doctor(project):
    result = project.cli("doctor", code=None)
    return " ".join((result.stdout + result.stderr).split())


def test_it_is_small_private_and_holds_no_text(project):
    write_checks(
        project, TESTS_FIRST, LINT_FIRST, {"at": "edit", "match": ["*.ts"], "unless": {"new": True}, "then": "ask"}
    )
    live = Live(project)
    for number in range(30):
        live.prompt("the zebra plan")
        live.write("src/zebra.ts", "const zebra = 1")
        live.run(f"eslint zebra{number} && pnpm test zebra")
        live.finish("The zebra is done.")
    (file,) = memories(project).iterdir()
    assert (file.stat().st_size < 2000, file.stat().st_mode & 0o777) == (True, 0o600)
    stored = b"".join(path.read_bytes() for path in project.log.parent.rglob("*") if path.is_file())
    assert b"zebra" not in stored


def test_what_grows_with_a_session_is_bounded():
    remembered = memory.Memory()
    remembered.stamp("held", "c0")
    for number in range(3 * memory.MAX_MINOR_STAMPS):
        remembered.stamp("made", str(number), is_minor=True)
    assert len(remembered.saved["minor"]) == memory.MAX_MINOR_STAMPS
    assert remembered.when("held", "c0")
    assert remembered.when("made", str(number))


def test_guards_that_need_no_memory_leave_none(project):
    write_rules(project, GUARD)
    assert Live(project).run("npm install") == "deny"
    assert not memories(project).exists()


@pytest.mark.slow
def test_parallel_calls_lose_nothing_and_share_one_hold(project):
    tools = [f"tool{number}" for number in range(12)]
    needs = [{**LINT_FIRST, "unless": {"ran": [tool]}} for tool in tools]
    write_checks(project, {**NEVER, "then": "hold"}, *needs)

    def send(event, command):
        return said(project.hook(event, tool_name="Bash", tool_input={"command": command}))[0]

    with ThreadPoolExecutor(12) as pool:
        results = [pool.submit(send, "PostToolUse", tool) for tool in tools]
        calls = [pool.submit(send, "PreToolUse", "npm install") for _ in tools]
    assert [future.result() for future in results + calls].count("deny") == 1
    assert send("PreToolUse", "git push") == ""
    assert not (memories(project).parent / "failure.json").exists()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file.unlink(),
        lambda file: shutil.rmtree(file.parent),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-9]),
        lambda file: file.write_bytes(b"\xff\x00" * 9),
        lambda file: file.write_text(json.dumps({**json.loads(file.read_text()), "stamps": {"a": "b"}})),
    ],
    ids=["removed", "its folder removed", "emptied", "cut", "garbage", "wrong types"],
)
def test_a_lost_memory_lets_calls_through_and_shows(project, spoil):
    write_checks(project, LINT_FIRST, NEVER, TESTS_FIRST)
    live = Live(project)
    live.run("eslint .")
    spoil(next(memories(project).iterdir()))
    assert [live.run("git push"), live.run("git push"), live.run("npm install")] == ["", "", "deny"]
    assert "a session's memory" in doctor(project)
    live.edit("src/a.ts")
    assert live.finish() == "resume"  # all that this one needs has happened since
    assert Live(project).run("git push") == "deny"


def test_where_nothing_can_be_remembered_no_hold_repeats_and_no_denial_is_lost(project):
    write_checks(project, {**NEVER, "match": ["make"], "then": "hold"}, LINT_FIRST, {**NEVER, "match": ["yarn"]})
    write_rules(project, {**GUARD, "lesson": "g1", "commands": ["npm"], "once": True}, GUARD)
    project.write(".ai-engineering/state", "a file in the way")
    live = Live(project)
    assert [live.run(line) for line in ("make", "git push", "npm ci")] == ["", "", ""]
    assert [live.run(line) for line in ("yarn", "npm install")] == ["deny", "deny"]


def test_a_hold_that_cannot_be_saved_is_not_made(project, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("sessionwatch.hook.memory_file.MemoryFile._write", full_disk)
    write_checks(project, {**NEVER, "match": ["make"], "then": "hold"}, NEVER)
    live = Live(project)
    assert [live.run("make"), live.run("npm install")] == ["", "deny"]
    assert live.logged("held") == []


def test_a_link_does_not_lead_the_memory_out_of_the_project(project):
    write_checks(project, LINT_FIRST)
    live = Live(project)
    live.run("eslint .")
    (file,) = memories(project).iterdir()
    outside = project.home / "notes.txt"
    outside.write_text("mine")
    file.unlink()
    file.symlink_to(outside)
    live.run("eslint .")
    assert outside.read_text() == "mine"


def test_a_trigger_that_fails_cancels_no_other(project, monkeypatch):
    def broken(*_):
        raise RecursionError

    monkeypatch.setattr("sessionwatch.checks.calls.Call.edits_of", broken)
    write_rules(project, {"lesson": "g1", "as": "guard", "paths": ["gen/**"]}, GUARD)
    assert Live(project).run("npm install > gen/log") == "deny"
    assert "RecursionError" in doctor(project)


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ({"lesson": "x", "as": "rewrite", "commands": ["make"]}, "newer"),
        ({"lesson": "x", "as": "guard", "commands": ["make"], "contains": ["--force"]}, "newer"),
        ({"lesson": "x", "as": "guard", "commands": "make"}, "malformed"),
        ("make", "malformed"),
    ],
)
def test_a_rule_that_we_cannot_read_never_acts_and_shows(project, entry, told):
    write_rules(project, entry, GUARD)
    live = Live(project)
    assert [live.run("make"), live.run("npm install")] == ["", "deny"]
    assert any("entry 1" in part and told in part for part in doctor(project).split("rules.json"))


@pytest.mark.parametrize(
    ("changes", "told"),
    [({"if": {"weekday": ["friday"]}}, "newer"), ({"then": "undo"}, "newer"), ({"match": "make"}, "malformed")],
)
def test_a_check_that_we_cannot_read_never_acts_and_shows(project, changes, told):
    write_checks(project, {**NEVER, "match": ["make"], **changes}, NEVER)
    live = Live(project)
    assert [live.run("make"), live.run("npm install")] == ["", "deny"]
    assert any("entry 1" in part and told in part for part in doctor(project).split("checks.json"))


@pytest.mark.parametrize("text", ["", "{", "[]", '{"version": 2, "checks": []}', "<<<<<<< a\n=======\n>>>>>>> b\n"])
def test_a_broken_file_of_checks_leaves_the_guards_and_shows(project, text):
    write_rules(project, GUARD)
    project.write(CHECKS, text)
    live = Live(project)
    assert [live.run("make"), live.run("npm install")] == ["", "deny"]
    assert "checks.json" in doctor(project)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n// ours\n" + text).replace("\n", "\r\n").encode(),
    ],
    ids=["with a mark", "UTF-16", "comments and CRLF"],
)
def test_a_file_that_an_editor_saved_still_acts(project, save):
    project.write(CHECKS, save(json.dumps({"version": 1, "checks": entries(NEVER)}, indent=2)))
    assert Live(project).run("npm install") == "deny"
