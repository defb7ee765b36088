"""A brief shows enough to judge by, says what it leaves out, and says nothing twice."""

import json
import re

import pytest
import yaml

from support.reviews import apply, brief_text, lessons, new, prepare
from support.sessions import Session


def rows(project):
    brief = prepare(project)
    return brief["candidates"] + brief["prompts"]


def evidence(project, *anchors):
    (lesson,) = apply(project, new(*anchors))["new"]
    return lessons(project)[lesson]["evidenceCount"]


def test_a_group_can_be_cited_without_the_member_that_meant_something_else(project):
    for command in ("git merge topic", "git merge topic", "figma export"):
        session = Session(project)
        session.run(command)
        session.prompt("clean up the leftovers")
    text = brief_text(project)
    assert "figma" in text
    assert "Anchors of earlier briefs still work" in text
    assert "[ran git merge" in text
    assert evidence(project, re.search(r"^  (g\w+) \(2 times\)", text, re.MULTILINE)[1]) == 2


@pytest.mark.slow
def test_a_large_group_of_errors_shows_what_its_members_share_and_has_an_anchor_for_each(project):
    modules = "cart tax user shop mail bank".split()
    for module in modules:
        Session(project).run("gh pr diff", f"gh: branch {module}/x was not found (HTTP 404)", exit_code=1)
    row = next(row for row in rows(project) if "404" in row["excerpt"])
    assert row["shared"] == "gh: branch … was not found (HTTP 404)"
    assert sum(f"{module}/x" in brief_text(project) for module in modules) == 4
    assert evidence(project, *(part["anchor"] for part in row["parts"][1:])) == 5


@pytest.mark.slow
@pytest.mark.parametrize(("count", "all_fit"), [(30, True), (300, False)])
def test_a_lesson_is_listed_with_its_whole_action_or_counted_as_left_out(project, count, all_fit):
    actions = [f"Run the checks of suite {n} and update its snapshot files when it is done" for n in range(count)]
    entries = [{"trigger": f"Changing module {n}", "action": action} for n, action in enumerate(actions)]
    project.write(project.store, yaml.safe_dump({"schemaVersion": "2.0", "corrections": entries}))
    Session(project).correction()
    brief, text = prepare(project), brief_text(project)
    missing = count - sum(action in text for action in actions)
    assert (missing == 0) is all_fit
    assert missing == brief.get("lessons_left_out", 0) == count - len(brief["lessons"])
    assert (f"{missing} more lessons did not fit" in text and "list --search" in text) is not all_fit


def test_a_long_prompt_keeps_every_request(project):
    requests = [f"Put the {part} of the shop in a module of its own, with tests beside it." for part in "ABCDEFG"]
    story = [f"We had a long talk about part {part} last week, and it went on for an hour." for part in "ABCDEFG"]
    Session(project).prompt(" ".join(f"{told} {asked}" for told, asked in zip(story, requests)))
    text = brief_text(project)
    assert [request for request in requests if request not in text] == []


def test_no_words_are_shown_twice(project):
    session = Session(project)
    session.prompt([{"type": "text", "text": "Sketch a logo"}] * 2)
    answered = {"answers": {"How?": "In pencil"}, "annotations": {"How?": {"notes": "In pencil"}}}
    session.call("AskUserQuestion", {"questions": [{"question": "How?"}]}, result_row={"toolUseResult": answered})
    for _ in range(2):
        session.prompt("Translate the footer and the header of every page")
    text = brief_text(project)
    assert [text.count(words) for words in ("Sketch a logo", "In pencil", "Translate the footer")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("failed", "fix"),
    [
        ("pytest " + "tests/unit/test_cart.py " * 12, "pytest " + "tests/unit/test_cart.py " * 12 + "--no-cov"),
        ("pytest --rootdir src", "pytest --rootdir {root}/src"),
    ],
)
def test_a_fix_never_reads_like_the_command_that_failed(project, failed, fix):
    session = Session(project)
    session.run(failed, "ModuleNotFoundError: No module named 'cart'", exit_code=1)
    session.run(fix.format(root=project.root), "3 passed")
    (row,) = rows(project)
    shown = dict(row["context"])
    assert shown["command"] != shown["fix"]
    assert shown["fix"].endswith(fix[-4:])


def test_only_passages_that_bear_on_what_was_said_are_shown(project):
    project.write(
        "CLAUDE.md",
        "- This repo contains the shop.\n- `db/`: database helpers\n- Never edit old migrations; mail ann@corp.io\n",
    )
    session = Session(project)
    session.reply("The repo contains the shop and its database helpers.")
    session.prompt("No, don't edit old migrations. The shop in this repo has a database that other teams read daily.")
    assert prepare(project)["context"] == {"CLAUDE.md": ["Never edit old migrations; mail [redacted]"]}
    assert "corp.io" not in json.dumps(prepare(project))


@pytest.mark.slow
def test_a_new_member_of_a_counted_group_can_be_cited_alone(project):
    for _ in range(3):
        Session(project).prompt("clean up the leftovers")
    (lesson,) = apply(project, new(rows(project)[0]["anchor"]))["new"]
    Session(project).prompt("clean up the leftovers")
    anchor = re.search(r"^  (m\w+): only the one above", brief_text(project), re.MULTILINE)[1]
    apply(project, {"verdict": "reinforce", "lesson": lesson, "anchors": [anchor]})
    assert lessons(project)[lesson]["evidenceCount"] == 2
