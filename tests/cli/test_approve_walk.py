"""The commands that ask, in a real terminal."""

import os
import subprocess
import sys

import pytest

from support.machine import REPOSITORY
from support.reviews import add, learn, lessons

pytestmark = pytest.mark.slow

pty = pytest.importorskip("pty")


def in_terminal(project, *arguments, answers=(), env=None):
    ours, theirs = pty.openpty()
    env = {**project.env, "PYTHONPATH": str(REPOSITORY / "generator"), "TERM": "xterm", **(env or {})}
    command = [sys.executable, "-m", "sessionwatch", *arguments]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=project.root, env=env):
        os.close(theirs)
        os.write(ours, "".join(f"{answer}\n" for answer in answers).encode() + b"\x04")
        screen = b""
        try:
            while chunk := os.read(ours, 65536):
                screen += chunk
        except OSError:  # Linux's way of saying that the program has ended
            pass
    os.close(ours)
    return screen.decode()


def test_the_walk_approves_edits_rejects_and_skips(project):
    ids = [learn(project, times=times, trigger=f"case {times}", action=f"Do {times}") for times in (6, 5, 4, 3)]
    answers = ["e", "", "Do it well", "a", "what?", "d", "guard", "pip install", "", "n", "a", "r", ""]
    screen = in_terminal(project, "approve", answers=answers)
    assert all(
        part in screen
        for part in (
            "1 of 4",
            "6 sessions",
            "name: learned-case-6",
            "stopped the agent in 18 of 18 past sessions",
            "3 decided, 1 still waiting",
        )
    )
    assert [lessons(project)[id]["status"] for id in ids] == ["approved", "approved", "rejected", "proposed"]
    assert "Do it well" in project.read(".claude/skills/learned-case-6/SKILL.md")


def test_without_a_terminal_nothing_is_asked(project):
    lesson = add(project)
    assert lesson in project.cli("approve").stdout
    project.cli("add", code=2)
    project.cli("edit", lesson, code=2)
    assert lessons(project)[lesson]["status"] == "observed"


def test_a_guard_can_be_declined_after_its_trial(project):
    lesson = add(project)
    assert "Nothing was approved" in in_terminal(project, "approve", lesson, "--command", "npm i", answers=["n"])
    assert lessons(project)[lesson]["status"] == "observed"


def test_add_asks_for_what_is_missing(project):
    in_terminal(project, "add", answers=["releasing", "Tag first"])
    assert [lesson["action"] for lesson in lessons(project).values()] == ["Tag first"]


def test_a_message_breaks_between_words_but_not_within_a_command(project):
    screen = in_terminal(project, "show", "no-such-lesson", env={"COLUMNS": "50", "NO_COLOR": "1"})
    assert screen.splitlines() == [
        "error: There is no lesson no-such-lesson.",
        "       `sessionwatch list` shows them all.",
    ]


def test_no_color(project):
    add(project)
    assert "\x1b[" in in_terminal(project, "list")
    assert "\x1b[" not in in_terminal(project, "list", env={"NO_COLOR": "1"})


def test_scan_shows_progress(project):
    learn(project)
    assert "Reading sessions" in in_terminal(project, "scan")


@pytest.mark.parametrize("mistake", [["guard", "", ""], ["check", "{at: ["]])
def test_a_mistake_in_another_delivery_keeps_the_one_chosen_before(project, mistake):
    lesson = learn(project, times=3)
    in_terminal(project, "approve", answers=["d", "rule", "d", *mistake, "a"])
    assert [delivery["as"] for delivery in lessons(project)[lesson]["deliveries"]] == ["rule"]
