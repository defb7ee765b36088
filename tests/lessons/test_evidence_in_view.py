"""`show`, `list` and what is waiting quote the evidence, and store none of it."""

import pytest

from support.reviews import apply, new, prepare

SAID = "No, don't use pip here. We always use uv. The password=4417"
QUOTED = 'said: "No, don\'t use pip here. We always use uv. The password=[redacted]"'


@pytest.fixture
def lesson(project, session):
    anchor = session.correction(SAID)
    prepare(project, session)
    return apply(project, new(anchor, explicit=True))["new"][0]


@pytest.mark.parametrize("command", ["list", "list --waiting", "approve", "show ID"])
def test_a_view_quotes_what_was_said(project, lesson, command):
    before = project.files()
    assert QUOTED in project.cli(*command.replace("ID", lesson).split()).stdout
    assert project.files() == before


def test_json_has_the_quote(project, lesson):
    (quote,) = project.cli("show", lesson, "--json").json["quotes"]
    assert f'{quote["verb"]}: "{quote["text"]}"' == QUOTED


def test_it_says_when_the_transcript_is_gone(project, session, lesson):
    session.path.unlink()
    assert "no longer on this machine" in project.cli("show", lesson).stdout


def test_a_forgotten_lesson_is_not_quoted(project, lesson):
    project.cli("reject", lesson, "--forget")
    assert "pip" not in project.cli("show", lesson).stdout + project.cli("show", lesson, "--json").stdout
