"""Checks, guards and rules judged by what they were seen to do: the real hook, and transcripts as it saw them."""

import json
import os
import re
import shlex
import shutil
import time
import uuid
from pathlib import Path

import pytest
import yaml

from sessionwatch.core.project import Project
from sessionwatch.hosts.claude.playback import Playback
from support.records import DAY, ago
from support.sessions import Session

FINISH = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["pytest"]}, "then": "hold"}
COMMIT = {"at": "command", "match": ["git commit"], "unless": {"passed": ["pytest"]}, "then": "hold"}
GUARD = ("--as", "guard", "--command", "pip install")


@pytest.fixture
def lesson(project):
    return project.cli("add", "--trigger", "Finishing", "--action", "Run the tests", "--json").json["lesson"]["id"]


def check(value):
    return "--check", json.dumps(value)


def live(project):
    """A session that the hook sees."""
    session = str(uuid.uuid4())
    agent = Playback.bundled(str(project.root), session, str(Session(project, session).path))
    agent.prompt("Fix the cart")
    return agent


def unseen(project, *commands, days_ago=0):
    """A session that changes the source, and that no hook sees."""
    session = Session(project, days_ago=days_ago)
    session.prompt("Fix the cart")
    session.edit("src/cart.py")
    for command in commands:
        session.run(command)
    session.reply("Done.")
    return session


def instructed(project, *names, days_ago=0):
    session = Session(project, days_ago=days_ago)
    files = [{"path": str(project.root / name), "type": "Project"} for name in ("CLAUDE.md", *names)]
    session.row("attachment", attachment={"type": "instructions", "files": files})
    session.prompt("Fix the cart")
    return session


def reported(project):
    [row] = project.cli("report", "--json").json["lessons"]
    return row


def words(project):
    return " ".join(project.cli("report").stdout.split())


def offered(project, label):
    return shlex.split(re.search(rf"{label} +sessionwatch (.*)", project.cli("report").stdout)[1])


def redate(project, days_ago):
    store = yaml.safe_load(project.store.read_text())
    store["corrections"][0]["approvedAt"] = ago(days_ago)
    project.store.write_text(yaml.safe_dump(store))


def as_if_pulled(project, approved_days_ago, pulled_days_ago):
    ours = Project(project.root)
    redate(project, approved_days_ago)
    shutil.rmtree(ours.private)
    shutil.rmtree(ours.lasting)
    for path in [Path(ours.rules), Path(ours.checks), *project.root.glob(".claude/rules/*")]:
        if path.exists():
            os.utime(path, (time.time() - pulled_days_ago * DAY,) * 2)


@pytest.mark.slow
def test_a_real_cure_is_helping_with_no_review(project, lesson):
    for commands in ([], [], ["pytest"]):
        unseen(project, *commands, days_ago=3)
    Session(project, days_ago=3).correction()
    project.cli("approve", lesson, *check(FINISH))
    for number in range(3):
        if number == 2:
            assert "About 1 more chance like these would settle it." in words(project)
        agent = live(project)
        agent.edit("src/cart.py", "x")
        assert agent.stop("Done.")
        agent.run("pytest")
        agent.stop("They pass.")
    unseen(project, "pytest")
    assert reported(project) == {
        "id": lesson,
        "before": {"recurred": 2, "chances": 3},
        "after": {"recurred": 0, "chances": 4},
        "blocked": 0,
        "recalled": 0,
        "heeded": 3,
        "held": 3,
        "context": 0,
        **dict.fromkeys(("overridden", "unknown", "breaches", "chore_runs", "chore_failures"), 0),
        "result": "helping",
        "attempts": {"before": None, "after": None},
        "stale": [],
    }
    text = words(project)
    assert text.index("Held 3 times; `pytest` then passed in 3.") < text.index("A stop was heeded in 3 sessions")

    whole = reported(project)
    shutil.rmtree(project.home / ".claude")
    project.log.unlink()
    assert reported(project) == whole


@pytest.mark.slow
@pytest.mark.parametrize(("held", "softer"), [(COMMIT, "check"), (FINISH, "check")])
def test_five_overridden_holds_are_noisy_and_the_command_softens_them(project, lesson, held, softer):
    project.cli("approve", lesson, *check(held))
    for _ in range(5):
        agent = live(project)
        agent.edit("src/cart.py", "x")
        agent.run("git commit")
        agent.run("git commit")
        if agent.stop("Done."):
            agent.stop("Only a comment changed.")
    row = reported(project)
    assert (row["after"], row["heeded"], row["overridden"]) == ({"recurred": 5, "chances": 5}, 0, 5)
    assert (row["result"], row["stale"]) == ("not-helping", ["noisy", "not-helping"])
    assert "step up" not in words(project)

    project.cli(*offered(project, "soften it"))
    agent = live(project)
    agent.edit("src/cart.py", "x")
    assert "Stopped" not in agent.run("git commit")[1]
    assert not agent.stop("Done.")
    assert f"· {softer} ·" in words(project)
    assert "noisy" not in reported(project)["stale"]


@pytest.mark.slow
def test_once_alone_proves_nothing(project, lesson):
    project.cli("approve", lesson, *GUARD, "--once")
    for _ in range(5):
        assert live(project).run("pip install httpx")[1]
    row = reported(project)
    assert (row["blocked"], row["after"]["chances"], row["result"], row["stale"]) == (5, 0, "too-early", [])
    assert "`--once` proves nothing" in words(project)


def test_a_check_that_never_had_to_speak_earns_no_credit(project, lesson):
    for _ in range(6):
        unseen(project, days_ago=3)
    project.cli("approve", lesson, *check(FINISH))
    for _ in range(8):
        unseen(project, "pytest")
    row = reported(project)
    assert (row["before"]["recurred"], row["after"], row["result"]) == (6, {"recurred": 0, "chances": 8}, "too-early")
    assert "It has not acted yet, so it earns no credit." in words(project)


@pytest.mark.slow
def test_a_reminder_that_comes_before_any_mistake_is_no_recurrence(project, lesson):
    project.cli("approve", lesson, *check({"at": "prompt", "match": ["cart"], "then": "remind"}))
    for _ in range(5):
        live(project).reply("Done.")
    assert reported(project)["after"] == {"recurred": 0, "chances": 0}
    assert "Reminded the agent 5 times." in words(project)
    assert "review 5 sessions that would count" in words(project)


@pytest.mark.slow
@pytest.mark.parametrize("delivery", [GUARD, check(COMMIT), check(FINISH)])
def test_a_delivery_that_should_have_acted_is_broken_until_it_acts(project, lesson, delivery):
    unseen(project, "pip install httpx", "git commit", days_ago=1)
    project.cli("approve", lesson, *delivery)
    assert reported(project)["stale"] == []
    unseen(project, "pip install httpx", "git commit")
    row = reported(project)
    assert (row["stale"], row["after"]) == (["broken"], {"recurred": 1, "chances": 1})
    assert "should have acted in 1 session" in words(project)
    assert "retire" not in words(project)
    assert offered(project, "find the cause") == ["doctor"]

    agent = live(project)
    agent.edit("src/cart.py", "x")
    assert any([agent.run("pip install httpx")[1], agent.run("git commit")[1], agent.stop("Done.")])
    assert reported(project)["stale"] == []


def test_a_delivery_whose_file_is_gone_is_mended_by_sync(project, lesson):
    project.cli("approve", lesson, *GUARD)
    os.unlink(Project(project.root).rules)
    assert not live(project).run("pip install httpx")[1]
    project.cli(*offered(project, "write it again"))
    assert live(project).run("pip install httpx")[1]
    assert reported(project)["stale"] == []


@pytest.mark.parametrize("delivery", [GUARD, check(FINISH), ("--as", "rule")])
def test_sessions_from_before_the_pull_are_not_held_against_a_teammates_lesson(project, lesson, delivery):
    project.cli("approve", lesson, *delivery)
    as_if_pulled(project, approved_days_ago=10, pulled_days_ago=4)
    for days_ago, stale in ((6, []), (2, ["broken"])):
        unseen(project, "pip install httpx", days_ago=days_ago)
        instructed(project, days_ago=days_ago)
        row = reported(project)
        assert (row["stale"], row["after"]["recurred"] <= len(stale)) == (stale, True)


def test_the_hook_is_believed_where_it_saw_other_facts_than_the_transcript(project, lesson):
    on_main = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}
    project.cli("approve", lesson, *check(on_main))
    project.git("checkout", "-q", "-b", "feature")
    agent = live(project)
    assert not agent.run("git commit")[1]
    transcript = Path(agent.transcript)
    transcript.write_text(transcript.read_text().replace('"cwd":', '"gitBranch": "main", "cwd":'))
    assert project.cli("replay", "--json").json["checks"][0]["fired"]
    row = reported(project)
    assert (row["stale"], row["after"]["recurred"]) == ([], 0)


def test_a_fork_that_began_with_no_memory_is_no_miss(project, lesson):
    project.cli("approve", lesson, *check({**COMMIT, "if": {"changed": ["src/**"]}}))
    parent = live(project)
    parent.edit("src/cart.py", "x")
    copy = Session(project)
    copy.path.write_text(Path(parent.transcript).read_text().replace(parent.session, copy.id))
    Playback.bundled(str(project.root), copy.id, str(copy.path)).run("git commit")
    assert reported(project)["stale"] == []


def test_a_teammates_recurrences_never_make_a_delivery_look_broken(project, lesson):
    project.cli("approve", lesson, *GUARD)
    store = yaml.safe_load(project.store.read_text())
    store["corrections"][0]["evidence"] = [{"session": f"theirs{n}", "date": ago(0)[:10]} for n in range(5)]
    project.store.write_text(yaml.safe_dump(store))
    row = reported(project)
    assert (row["stale"], row["after"]["chances"]) == ([], 0)
    assert "5 sessions on other machines" in words(project)


@pytest.mark.parametrize(("path", "stale"), [("src/**", ["broken"]), ("web/**", [])])
def test_a_scoped_rule_is_due_only_where_its_paths_were_edited(project, lesson, path, stale):
    project.cli("approve", lesson, "--as", "rule", "--path", path)
    instructed(project).edit("src/cart.py")
    assert reported(project)["stale"] == stale


def test_a_check_that_was_added_later_is_judged_from_then(project, lesson):
    project.cli("approve", lesson, "--as", "rule")
    redate(project, days_ago=10)
    for _ in range(5):
        unseen(project, days_ago=5)
    project.cli("approve", lesson, "--as", "rule", *check(FINISH))
    row = reported(project)
    assert (row["before"]["recurred"], row["after"]["chances"], row["stale"]) == (5, 0, [])


@pytest.mark.parametrize("delivery", [GUARD, (*GUARD, "--ask"), check(COMMIT), check({**COMMIT, "then": "remind"})])
def test_losing_the_log_does_not_make_a_delivery_look_broken(project, lesson, delivery):
    project.cli("approve", lesson, *delivery)
    agent = live(project)
    assert any([agent.run("pip install httpx")[1], agent.run("git commit")[1]])
    shutil.rmtree(project.log.parent)
    shutil.rmtree(Project(project.root).lasting)
    assert reported(project)["stale"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "record", "result", "stale"),
    [
        ("rule", "nothing", "helping", []),
        ("rule", "ours", "helping", []),
        ("rule", "others", "too-early", ["broken"]),
        ("skill", "nothing", "helping", []),
        ("skill", "ours", "helping", []),
        ("skill", "others", "too-early", []),
    ],
)
def test_only_a_record_of_what_was_loaded_can_show_that_a_file_never_acted(project, form, record, result, stale):
    anchors = [Session(project, days_ago=3).correction(command="cat README.md") for _ in range(4)]
    project.cli("review", "prepare")
    verdict = {"verdict": "new", "family": "corrections", "anchors": anchors, "pattern": "Used pip"}
    verdicts = json.dumps({"verdicts": [{**verdict, "trigger": "Adding a package", "action": "Use uv"}]})
    [lesson] = project.cli("review", "apply", "--json", "--no-work-items", stdin=verdicts).json["new"]
    project.cli("approve", lesson, "--as", form)
    [name] = [path.name for path in project.root.glob(".claude/*/learned-*")]
    for _ in range(6):
        if record == "nothing":
            session = unseen(project)
        elif record == "ours":
            session = instructed(project, f".claude/rules/{name}")
            session.call("Skill", {"skill": name})
        else:
            session = instructed(project)
        session.reply("Done.")
    project.cli("review", "prepare")
    project.cli("review", "apply", stdin='{"verdicts": []}')
    row = reported(project)
    assert (row["after"], row["result"], row["stale"]) == ({"recurred": 0, "chances": 6}, result, stale)


def test_an_approval_with_the_clock_a_year_ahead_hides_no_blocks(project, lesson):
    unseen(project, "pip install httpx", days_ago=2)
    project.cli("approve", lesson, *GUARD)
    redate(project, days_ago=-365)
    for _ in range(3):
        live(project).run("pip install httpx")
    shown = project.cli("report", "--json")
    [row] = shown.json["lessons"]
    assert (row["blocked"], row["result"], row["stale"]) == (3, "helping", [])
    assert f"the approval of {lesson} is dated {ago(-365)[:10]}, which is in the future" in shown.stderr
