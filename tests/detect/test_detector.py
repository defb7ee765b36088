import tracemalloc

import pytest

from sessionwatch.core import candidates, events
from sessionwatch.core.candidates import KINDS, NOISE
from sessionwatch.core.config import Config
from sessionwatch.core.events import Event
from sessionwatch.detect.detector import find_candidates

REVIEW = (
    "<command-message>x</command-message>\n<command-name>/sessionwatch:ai-session-watch</command-name>\n"
    "<command-args>{}</command-args>"
)


def test_each_threshold_admits_more_than_the_one_above(session, found):
    strong, plain = session.correction(), session.correction("this repo uses yarn")
    weak = session.correction("Hmm, should that be in the cart module?")
    anchors = [[each.anchor for each in found(extraction_threshold=level)] for level in ("high", "medium", "low")]
    assert anchors == [[strong], [strong, plain], [strong, plain, weak]]


@pytest.mark.parametrize("kind", KINDS)
def test_each_pattern_can_be_asked_for_alone(session, found, kind):
    session.correction()
    session.correction("We use uv in this project")
    session.recovery()
    session.run("npm test", "Error: Cannot find module 'pg'", exit_code=1)
    session.run("npm install")
    session.run("npm test")
    session.call("Skill", {"skill": "plan"})
    session.call("Skill", {"skill": "ship"})
    assert {each.kind for each in found(extraction_threshold="low")} == set(KINDS)
    assert {each.kind for each in found(extraction_threshold="low", patterns_to_detect=(kind,))} == {kind}


@pytest.mark.parametrize("noise", NOISE)
def test_each_kind_of_noise_is_ignored_until_it_is_taken_off_the_list(session, found, noise):
    anchors = {"simple_typos": session.run("pytset tests", "pytset: command not found", exit_code=127)}
    session.run("pytest tests")
    anchors["one_time_fixes"] = session.run("pytest", "E   AssertionError: 1 != 2\n1 failed", exit_code=1)
    session.edit("cart.py")
    session.run("pytest")
    anchors["external_api_issues"] = session.run("npm publish", "npm error 503 Service Unavailable", exit_code=1)
    session.run("npm publish --fetch-retries 5")
    assert found() == []
    assert [each.anchor for each in found(ignore_patterns=tuple(set(NOISE) - {noise}))] == [anchors[noise]]


@pytest.mark.parametrize(
    "begin",
    [
        lambda session: session.prompt(REVIEW.format("--review")),
        lambda session: session.call("Skill", {"skill": "continuous-learning"}),
        lambda session: session.run("/plugins/x/bin/sessionwatch review prepare", "No, we always use uv"),
    ],
)
def test_a_review_teaches_nothing_and_the_work_after_it_does(session, found, begin):
    session.prompt("Hello")
    begin(session)
    session.recovery()
    session.call("Skill", {"skill": "ai-session-watch", "args": "--review"})
    assert found(extraction_threshold="low") == []
    anchors = {session.correction(), session.recovery()}
    assert {(each.anchor, each.skill) for each in found()} == {(anchor, "") for anchor in anchors}


def test_merely_listening_hides_nothing(session, found):
    session.prompt(REVIEW.format(""))
    anchor = session.recovery()
    assert [(each.anchor, each.skill) for each in found()] == [(anchor, "")]


@pytest.mark.parametrize("program", ["sessionwatch", "uv run sessionwatch", "python -m sessionwatch"])
def test_our_own_commands_teach_nothing(session, found, program):
    session.run(f"{program} list --jsn", "Error: unknown option --jsn", exit_code=2)
    session.run(f"{program} list --all")
    assert found(extraction_threshold="low", ignore_patterns=()) == []


def test_a_folder_that_bears_our_name_is_not_us(session, found):
    anchor = session.run("cd sessionwatch && pytest", "No module named 'cart'", exit_code=1)
    session.run("cd sessionwatch && uv run pytest")
    assert [each.anchor for each in found()] == [anchor]


@pytest.mark.slow
def test_memory_does_not_grow_with_one_endless_turn():
    def peak(calls):
        def stream():
            for number in range(calls):
                yield Event(events.RESULT, id=str(number), action=events.EDIT, change=("a", str(number)))
                yield Event(events.RESULT, action=events.RUN, command="make", outcome=events.FAILED, agent=str(number))

        tracemalloc.start()
        find_candidates(stream(), Config())
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(3_000) < 1.2 * peak(300)


def test_past_the_limit_the_weakest_candidates_go(session, found, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_PER_FAMILY", 2)
    strong = session.recovery()
    weak = [session.recovery("Error: the sky fell") for _ in range(7)]
    assert [each.anchor for each in found()] == [strong, weak[-1]]
