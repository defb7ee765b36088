"""From a correction to an enforced check, in one window of the real Claude Code."""

import json
import re

import pytest

from support.claude import call, say, texts
from support.reviews import lessons
from support.terminal import Terminal

pytestmark = pytest.mark.client

CHECK = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["make test"]}, "then": "hold"}
LESSON = {
    "family": "corrections",
    "pattern": "Called a change done without running the tests",
    "trigger": "finishing a change to the source",
    "action": "Run `make test` before you say that it is done",
    "title": "Test before you finish",
    "explicit": True,
    "delivery": {"as": "check", "checks": [CHECK]},
}


def send_verdict(request):
    brief = texts(request["messages"][-2:])
    anchor = re.search(r"^anchor (\S+) \(corrections", brief, re.MULTILINE)[1]
    verdicts = json.dumps({"verdicts": [{"verdict": "new", "anchors": [anchor], **LESSON}]})
    return call("Bash", command=f"sessionwatch review apply --data '{verdicts}'")


def test_the_whole_loop_needs_no_other_window(claude, plugin, project):
    project.write("Makefile", "test:\n\t@echo 3 passed\n")

    def write(name):
        return call("Write", file_path=str(project.root / "src" / name), content="total = 0\n")

    with Terminal(claude, "--plugin-dir", plugin, "--allowedTools", "Write", "Bash(make test)") as terminal:
        terminal.wait_for("for shortcuts")
        terminal.type("Add a cart", [write("cart.py"), say("The cart is done.")])
        terminal.wait_for("The cart is done.")
        terminal.type("No, you didn't run the tests. Always run make test first.", [say("Sorry about that.")])
        terminal.wait_for("Sorry about that.")

        review = [call("Bash", command="sessionwatch review prepare"), send_verdict, say("One lesson is waiting.")]
        terminal.type("/ai-session-watch --review", review)
        terminal.wait_for("One lesson is waiting.")
        (lesson,) = lessons(project)

        terminal.type("Show me that one", [call("Bash", command=f"sessionwatch approve {lesson}"), say("It is on.")])
        question = terminal.wait_for("Do you want to proceed?").rpartition(f"sessionwatch approve {lesson}")[2]
        assert "Run `make test` before you say that it is done" in question
        assert "unless `make test` has passed since" in question
        assert "1 of 1 past session" in question
        terminal.press("Enter")
        terminal.wait_for("It is on.")

        turns = [write("tax.py"), say("Tax is done."), call("Bash", command="make test"), say("The tests pass.")]
        terminal.type("Add tax", turns)
        held = terminal.wait_for("The tests pass.").rpartition("Tax is done.")[2]
        assert "Stop hook says" in held
        assert "make test" in held
        assert "problem" not in held
        terminal.wait_until(lambda: "heeded" in project.log.read_text())  # the reply shows before the Stop hook runs
    assert [event["kind"] for event in project.events() if event["kind"] in ("held", "heeded")] == ["held", "heeded"]
