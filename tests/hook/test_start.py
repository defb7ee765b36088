import json
import os
import shutil
import time
from pathlib import Path

import pytest

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.hook import notices
from sessionwatch.hosts.transcripts import Transcript
from support.reviews import apply, prepare
from support.sessions import Session
from support.workspace import Workspace


def notice(project):
    """What a session that starts on a new day is told."""
    ours = Project(project.root)
    shutil.rmtree(Path(ours.private, "claims"), ignore_errors=True)
    reply = notices.at_start(ours, Event(events.START, host="claude", session="new"))
    return reply.notice if reply else ""


def review(project):
    prepare(project)
    apply(project)


def test_a_review_clears_the_notice_though_the_transcript_then_grows(project):
    session = Session(project)
    session.correction()
    assert "1 session to review" in notice(project)
    review(project)
    session.reply("The review is done.")
    assert notice(project) == ""


def test_a_session_that_no_review_can_find_is_not_waiting(project):
    session = Session(project)
    session.correction()
    project.hook("Stop", session_id=session.id, transcript_path=str(session.path))
    assert "1 session to review" in notice(project)
    session.path.unlink()
    assert notice(project) == ""


def test_a_review_clears_a_session_whose_worktree_was_removed(project):
    project.write("a.txt", "a")
    project.commit()
    side = project.root.parent / "side"
    project.git("worktree", "add", "-q", "-b", "cart", side)
    session = Session(project, cwd=side)
    anchor = session.correction()
    project.hook("Stop", session_id=session.id, transcript_path=str(session.path), cwd=str(side))
    project.git("worktree", "remove", "--force", side)
    assert "1 session to review" in notice(project)
    assert anchor in str(prepare(project))
    apply(project)
    assert notice(project) == ""


def test_a_review_clears_a_file_that_opens_with_another_sessions_rows(project):
    earlier, resumed = Session(project), Session(project)
    earlier.correction()
    earlier.path.rename(resumed.path)
    resumed.correction("No, use the other port")
    assert "1 session to review" in notice(project)
    review(project)
    assert notice(project) == ""


def test_a_later_start_opens_one_transcript_for_each_project(project, monkeypatch):
    other = Workspace(project.home, "other")
    for workspace in (project, other):
        for _ in range(5):
            Session(workspace).prompt("hello")
    assert "5 sessions to review" in notice(project)
    opened, rows = [], Transcript.rows
    monkeypatch.setattr(Transcript, "rows", lambda self: opened.append(self.path) or rows(self))
    assert "5 sessions to review" in notice(project)
    assert len(opened) == 2


def test_a_damaged_index_gives_the_same_notice(project):
    Session(project).correction()
    first = notice(project)
    entries = list(Path(Project(project.root).private, "index").iterdir())
    for entry in entries:
        entry.write_bytes(entry.read_bytes().replace(b"true", b"false").replace(b'":"', b'":"0'))
    assert len(entries) == 3
    assert notice(project) == first != ""


def test_out_of_time_it_says_nothing_of_sessions(project, monkeypatch):
    Session(project).correction()
    monkeypatch.setattr(notices, "PATIENCE_SECONDS", -1)
    assert notice(project) == ""


@pytest.mark.parametrize(
    ("kept", "age", "warning"),
    [(None, 10, ""), (None, 26.5, "1 unreviewed session within 4 days"), (365, 27, ""), (10, 12, "within 1 day")],
)
def test_the_notice_says_when_unreviewed_sessions_are_about_to_be_deleted(project, kept, age, warning):
    project.write(project.home / ".claude/settings.json", json.dumps({"cleanupPeriodDays": kept}))
    old, new = Session(project), Session(project)
    for session in (old, new):
        session.correction()
    then = time.time() - age * 24 * 3600
    os.utime(old.path, (then, then))
    assert warning in notice(project)
    assert ("cleanupPeriodDays" in notice(project)) is bool(warning)
    review(project)
    assert notice(project) == ""
