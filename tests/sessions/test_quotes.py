import shutil

from sessionwatch.core.project import Project
from sessionwatch.lessons.library import Library
from sessionwatch.sessions.quotes import quote_evidence
from support.reviews import add, apply, new, prepare
from support.sessions import Session


def quotes(project, most=10):
    ours = Project(project.root)
    [found] = quote_evidence(ours, list(Library(ours)), most).values()
    return found


def sentences(project, **options):
    return [quote.sentence() for quote in quotes(project, **options)]


def learned(project, *anchors, **fields):
    prepare(project)
    apply(project, new(*anchors, **fields))


def test_what_was_said_is_quoted_redacted_newest_first_and_nothing_is_written(project):
    secret = "gh" + "p_" + "Zq8" * 12
    old = Session(project, days_ago=3).correction("No, use uv")
    learned(project, old, Session(project).correction(f"No, never pip.\nMy token is {secret}"))
    before = project.files()
    assert sentences(project) == ['said: "No, never pip. My token is [redacted]"', 'said: "No, use uv"']
    assert project.files() == before


def test_what_failed_is_quoted_with_its_fix(project):
    learned(project, Session(project).recovery("No module named 'cart'"), family="recoveries")
    [quote] = quotes(project)
    assert (quote.sentence(), quote.fix) == ("`pytest tests` failed: No module named 'cart'", "uv run pytest tests")


def test_a_workflow_is_quoted_as_its_steps(project):
    for first in ("lint", "docs"):
        session = Session(project)
        for skill in (first, "plan", "ship"):
            session.call("Skill", {"skill": skill})
    anchors = [each["anchor"] for each in project.cli("scan", "--json").json["candidates"]]
    learned(project, *anchors, family="workflows")
    assert sentences(project) == ["ran: /plan → /ship"] * 2


def test_a_transcript_that_is_gone_is_told_from_a_teammates(project):
    session = Session(project)
    learned(project, session.correction())
    session.path.unlink()
    assert sentences(project) == ["(the transcript is no longer on this machine)"]
    shutil.rmtree(Project(project.root).state)
    assert sentences(project) == ["(a teammate's session, or one from another machine)"]


def test_a_limit_prefers_what_can_be_quoted(project):
    gone = Session(project)
    learned(project, Session(project, days_ago=3).correction("No, use uv"), gone.correction())
    gone.path.unlink()
    assert sentences(project, most=1) == ['said: "No, use uv"']


def test_evidence_that_cites_a_whole_session_says_so(project):
    session = Session(project)
    session.correction()
    learned(project, session.id)
    assert [quote.missing for quote in quotes(project)] == ["no-moment"]


def test_a_lesson_without_evidence_has_no_quotes(project):
    add(project)
    assert quotes(project) == []
