"""What the hooks say at the end of a turn and at the start of a session."""

import pytest

from support.reviews import add, apply, learn, prepare
from support.sessions import Session
from support.workspace import Workspace


def stop(project, session, **fields):
    return project.hook("Stop", session_id=session.id, transcript_path=str(session.path), **fields)


def long_session(project):
    session = Session(project)
    for number in range(7):
        session.edit(f"file{number}.py")
    session.correction()
    return session


def test_only_prompts_commands_and_edits_make_a_session_long(project):
    session = Session(project)
    session.correction()
    for number in range(20):
        session.call("Read", {"file_path": f"{number}.py"})
    for number in range(6):
        session.run(f"make {number}")
    assert stop(project, session) is None
    session.edit("a.py")
    assert "/ai-session-watch --review" in stop(project, session)["systemMessage"]


def test_a_long_session_without_candidates_is_silent(project):
    session = Session(project)
    for number in range(20):
        session.edit(f"file{number}.py")
    assert stop(project, session) is None


@pytest.mark.parametrize(
    "settings",
    [{"on_stop": "off"}, {"min_session_length": 11}, {"patterns_to_detect": ["error_resolution"]}],
)
def test_settings_silence_it(project, settings):
    project.configure(**settings)
    assert stop(project, long_session(project)) is None


@pytest.mark.slow
def test_it_cannot_loop(project):
    project.configure(on_stop="review")
    session = long_session(project)
    assert not any(stop(project, session, stop_hook_active=True) for _ in range(20))
    replies = []
    for _ in range(20):
        replies.append(stop(project, session))
        session.correction()
    assert [reply["hookSpecificOutput"]["hookEventName"] for reply in replies if reply] == ["Stop"]


@pytest.mark.slow
def test_only_new_candidates_after_a_review_rearm_it_and_only_twice(project):
    session = long_session(project)
    spoke = []
    for _ in range(5):
        spoke.append(bool(stop(project, session)))
        session.correction()  # seen by the review, though not yet by the hook
        prepare(project, session)
        apply(project)
        assert stop(project, session) is None
        session.correction()
    assert spoke == [True, True, True, False, False]


def test_only_new_bytes_are_read(project):
    session = Session(project)
    for number in range(20):
        session.edit(f"file{number}.py")
    assert stop(project, session) is None
    planted = Session(project)
    planted.correction()
    with session.path.open("r+b") as file:  # a reader that went back would find this
        file.write(planted.path.read_bytes())
    session.edit("more.py")
    assert stop(project, session) is None
    session.correction()
    assert "1 candidate" in stop(project, session)["systemMessage"]


def test_the_start_notice_comes_once_a_day_when_something_waits(project):
    project.configure(offers=False)
    assert project.hook("SessionStart") is None
    learn(project, times=3)
    Session(project).correction()
    assert project.hook("SessionStart", source="compact") is None
    assert project.hook("SessionStart") == {
        "systemMessage": "[sessionwatch] Waiting: 1 session to review (/ai-session-watch --review) and "
        "1 proposal to decide (/ai-session-watch --waiting)."
    }
    assert project.hook("SessionStart") is None


def test_sessions_that_were_reviewed_or_held_nothing_are_not_waiting(project):
    stop(project, long_session(project))
    prepare(project)
    apply(project)
    quiet = Session(project)
    quiet.prompt("hello")
    stop(project, quiet)
    assert "systemMessage" not in project.hook("SessionStart")


def test_no_lesson_is_injected_at_the_start_or_in_another_project(project):
    project.cli("approve", add(project, "filing", "Run /file-issues --all"), "--command", "npm install")
    Session(project).correction()
    namesake = Workspace(project.home, "other/shop")
    for source in ("startup", "resume", "compact"):
        assert "file-issues" not in str(project.hook("SessionStart", source=source))
        assert "file-issues" not in str(namesake.hook("SessionStart", source=source))
    assert namesake.hook("PreToolUse", tool_name="Bash", tool_input={"command": "npm install"}) is None
    brief = prepare(namesake)
    assert (brief["candidates"], brief["lessons"]) == ([], [])
