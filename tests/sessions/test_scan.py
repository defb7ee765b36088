import concurrent.futures
import json

import pytest

from sessionwatch.core import events
from sessionwatch.core.candidates import programs_in
from sessionwatch.core.config import Config
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.hosts.transcripts import Transcript
from sessionwatch.records import log
from sessionwatch.sessions import sessions as reader
from sessionwatch.sessions.scan import scan
from sessionwatch.sessions.sessions import named_sessions
from support import agent_sessions
from support.sessions import Session


def scanned(*sessions, project=None, **options):
    transcripts = named_sessions([session.path for session in sessions])
    return scan(project and Project(project.root), transcripts, Config(), **options)


def release(session):
    for command in ("npm run build", "git status", "npm test 2>&1 | tail", "npm version patch", "npm publish"):
        session.run(command)
    return session


def test_what_returns_in_other_sessions_is_grouped_and_ranked_higher(project):
    first, second, third = (Session(project) for _ in range(3))
    once = first.recovery("No module named 'tax'")
    twice = {first.recovery(), second.recovery()}
    alike = {first.correction("use uv instead of pip"), third.correction("Don't use pip, we install with uv")}
    other = second.correction("You forgot the changelog")
    found = {each.anchor: each for each in scanned(first, second, third).candidates}
    assert {anchor for anchor in found if found[anchor].sessions == 2} == twice | alike
    assert len({found[anchor].group for anchor in alike}) == 1 == found[other].sessions
    assert all(found[anchor].score > found[once].score for anchor in twice)


def test_a_fork_adds_neither_a_candidate_nor_a_recurrence(project):
    original, fork = Session(project), Session(project)
    original.correction()
    release(original).recovery()
    fork.path.write_text(original.path.read_text().replace(original.id, fork.id))
    fork.recovery()
    result = scanned(original, fork)
    assert result.sessions[0].origin == result.sessions[1].origin
    assert sorted((each.family, each.sessions) for each in result.candidates) == [
        ("corrections", 1),
        *[("recoveries", 1)] * 2,
    ]


def test_a_command_sequence_is_a_workflow_once_it_recurs_and_its_anchor_is_stable(project):
    sessions = [release(Session(project)) for _ in range(3)]
    assert scanned(sessions[0]).candidates == []
    two, three = scanned(*sessions[:2]).candidates, scanned(*reversed(sessions)).candidates
    assert [(each.excerpt, each.sessions) for each in three] == [
        ("npm run build → npm test → npm version → npm publish", 3)
    ] * 3
    assert {each.session for each in three} == {session.id for session in sessions}
    assert {each.anchor for each in two} < {each.anchor for each in three}


def test_everyday_git_is_no_workflow(project):
    sessions = [Session(project) for _ in range(3)]
    for session in sessions:
        session.run("git add -A && git commit -m x && git push")
    assert scanned(*sessions).candidates == []


def test_skill_sequences_come_from_transcripts_and_both_logs_once_a_session(project):
    session = Session(project)
    lines = []
    for skill in ("plan", "ship"):
        session.call("Skill", {"skill": f"team:{skill}"})
        for id in (session.id, "ours"):
            log.append(Project(project.root), Event(events.SKILL, session=id, id=f"{id}-{skill}", skill=skill))
        for id in (session.id, "theirs"):
            lines.append(json.dumps({"kind": "skill_invoked", "sessionId": id, "detail": {"skill": skill}}))
    project.write(".ai-engineering/state/framework-events.ndjson", "\n".join(lines))
    found = scanned(session, project=project).candidates
    assert sorted(each.session for each in found) == sorted([session.id, "ours", "theirs"])
    assert {(each.excerpt, each.sessions) for each in found} == {("/plan → /ship", 3)}
    assert scanned(session, project=project, use_history=False).candidates == []


def test_the_log_stands_in_only_for_a_transcript_that_is_gone(project):
    session = Session(project)
    session.prompt("Hello")
    for id in (session.id, "gone"):
        for number, fields in enumerate(({"programs": ("pytest",), "outcome": "failed"}, {"programs": ("uv run",)})):
            event = Event(events.RESULT, session=id, id=f"{id}-{number}", tool="Bash", action="run", **fields)
            log.append(Project(project.root), event)
    assert [each.anchor for each in scanned(session, project=project).candidates] == ["gone-0"]


def test_a_sessions_row(project):
    session = Session(project)
    session.correction()
    session.run("pytest | tail", "1 failed")
    [row] = scanned(session).sessions
    assert (row.id, row.prompts, row.tool_calls, row.failures, row.hidden_failures) == (session.id, 2, 2, 0, 1)
    assert set(programs_in(row.program_lines)) == {"pip install", "pytest", "tail"}
    assert "" < row.started < row.ended


def test_a_file_that_vanished_does_not_stop_the_others(project):
    session = Session(project)
    anchor = session.correction()
    result = scan(None, [Transcript("gone.jsonl", "claude"), *named_sessions([session.path])], Config())
    assert "cannot be read" in result.sessions[0].problem
    assert [each.anchor for each in result.candidates] == [anchor]


@pytest.mark.parametrize("has_processes", [True, False])
def test_several_cores_give_the_same_result(project, monkeypatch, has_processes):
    def refuse(*arguments, **options):
        raise PermissionError

    sessions = [release(Session(project)) for _ in range(4)]
    for session in sessions:
        session.correction()
    alone, progress = scanned(*sessions), []
    monkeypatch.setattr(reader, "MIN_PARALLEL_BYTES", 0)
    if not has_processes:
        monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", refuse)
    together = scanned(*sessions, on_progress=lambda done, total: progress.append(done / total))
    assert together.sessions == alone.sessions
    assert list(map(repr, together.candidates)) == list(map(repr, alone.candidates))
    assert (len(progress), progress[-1]) == (4, 1)


def test_every_prompt_is_there_once_with_what_the_agent_had_just_done(project):
    session = Session(project)
    session.prompt("Add the cart")
    session.edit("src/cart.py")
    session.reply("The cart is in.\n\nIt has two methods.")
    session.prompt("sorry, my mistake, it is called basket")
    session.run("git add -A && git commit -m cart")
    session.reply("Committed. Shall I push?")
    session.prompt("yes")
    session.call("Bash", {"command": "git push"}, "The user doesn't want to proceed with this tool use.", failed=True)
    correction = session.prompt("No, never push to main")
    result = scanned(session)
    assert [(each.excerpt, each.before) for each in result.prompts] == [
        ("Add the cart", ""),
        ("sorry, my mistake, it is called basket", "edited cart.py; said: The cart is in."),
        ("yes", "ran git add, git commit; asked: Shall I push?"),
    ]
    assert [(each.anchor, each.before) for each in result.candidates] == [
        (correction, "was stopped as it ran git push")
    ]


@pytest.mark.parametrize("form", agent_sessions.FORMS)
def test_forks_count_once_on_every_host(project, form):
    steps = [("prompt", "Add the cart"), ("reply", "Done."), ("prompt", "No, never use pip here")]
    for number in range(3):
        again = [("reply", "Done."), ("prompt", "No, never use pip here.")] * number
        rows = list(agent_sessions.FORMS[form](steps + again))
        if form.startswith("codex") and number:
            rows[0]["payload"]["forked_from_id"] = "fork-0"
        content = b"".join(agent_sessions.lines(rows))
        project.write(f"forks/{number}.jsonl", content.replace(agent_sessions.SESSION.encode(), b"fork-%d" % number))
    result = scan(None, named_sessions([project.root / "forks"]), Config())
    assert len({session.id for session in result.sessions}) == 3
    assert {each.sessions for each in result.candidates} == {1}
    assert result.groups == []


def test_logged_calls_of_a_session_that_has_a_transcript_are_not_parsed(project, monkeypatch):
    session, parsed, record = Session(project), [], log.startup.object_in
    session.prompt("Hello")
    for id in (session.id, session.id, "gone"):
        log.append(Project(project.root), Event(events.RESULT, session=id, id=id, tool="Bash", action="run"))
    monkeypatch.setattr(log.startup, "object_in", lambda line: parsed.append(line) or record(line))
    scanned(session, project=project)
    assert [json.loads(line)["session"] for line in parsed] == ["gone"]
