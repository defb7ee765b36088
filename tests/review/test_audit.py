"""The rules that a project has written down: how they are found, judged, ranked and followed."""

import json

import pytest

from sessionwatch.core.project import Project
from sessionwatch.lessons.store import load_store
from sessionwatch.review.written_rules import changed_rules
from support.reviews import add, apply, lessons, new, prepare_rules
from support.sessions import Session

RULES = """# Shop

The shop sells hats.

## Rules

- Install with `uv add`, never with pip.
- Never force a push.
- Never drop the database.
- Keep functions small.
"""


def found(project):
    return [(rule["file"], rule["line"], rule["text"]) for rule in prepare_rules(project)["rules"]]


def anchor_of(project, words):
    return next(rule["anchor"] for rule in prepare_rules(project)["rules"] if words in rule["text"])


def checked(anchor, command):
    delivery = {"as": "check", "checks": [{"at": "command", "match": [command], "then": "deny"}]}
    return new(anchor, action=f"Do not run {command}", delivery=delivery)


@pytest.fixture
def audited(project):
    """The ids of three checked rules: one broken in one session, one in two, and one in none."""
    project.write("CLAUDE.md", RULES)
    Session(project).run("pip install httpx")
    for branch in ("cart", "hats"):
        Session(project).run(f"git push --force origin {branch}")
    verdicts = [
        checked(anchor_of(project, "uv add"), "pip install"),
        checked(anchor_of(project, "force"), "git push --force"),
        checked(anchor_of(project, "drop"), "dropdb"),
        {"verdict": "ignore", "anchors": [anchor_of(project, "small")], "reason": "needs judgement"},
    ]
    return apply(project, *verdicts)["new"]


def test_rules_are_found_at_any_depth_with_their_imports_lines_and_scopes(project):
    project.write("CLAUDE.md", "See @docs/style.md and `@docs/quoted.md`.\n\n<!-- Hidden rule. -->\n")
    project.write("docs/style.md", "# Style\n\nUse tabs. @../CLAUDE.md\n")
    project.write("docs/quoted.md", "Not imported.\n")
    project.write("services/api/AGENTS.md", "Return JSON.\n")
    project.write(".claude/rules/web/css.md", "---\npaths:\n  - web/**\n---\nNo inline styles.\n")
    project.write(".gitignore", "build/\n")
    project.write("build/CLAUDE.md", "A copy.\n")
    project.write("node_modules/left-pad/AGENTS.md", "A stranger's.\n")
    rules = prepare_rules(project)["rules"]
    assert [(rule["file"], rule["line"], rule["text"], rule.get("scope")) for rule in rules] == [
        ("CLAUDE.md", 1, "See @docs/style.md and `@docs/quoted.md`.", None),
        ("services/api/AGENTS.md", 1, "Return JSON.", "services/api/**"),
        (".claude/rules/web/css.md", 5, "No inline styles.", "web/**"),
        ("docs/style.md", 3, "Use tabs. @../CLAUDE.md", None),
    ]


def test_a_project_without_git_has_nested_rules_too(project):
    (project.root / ".git").rename(project.home / "elsewhere")
    (project.root / ".ai-engineering").mkdir()
    project.write("api/CLAUDE.md", "Return JSON.\n")
    assert found(project) == [("api/CLAUDE.md", 1, "Return JSON.")]


def test_nothing_outside_the_project_and_no_other_kind_of_file_is_read(project):
    private = project.write(project.home / "private.md", "A private note.\n")
    project.write(".env", "Another private note.\n")
    project.write("CLAUDE.md", f"@../private.md @~/private.md @{private} @.env @missing.md\n")
    (project.root / "AGENTS.md").symlink_to(private)
    assert [file for file, _, _ in found(project)] == ["CLAUDE.md"]


def test_a_rule_that_stands_twice_is_given_once_and_our_own_never(project):
    project.write("CLAUDE.md", "Use tabs.\n")
    project.write("AGENTS.md", "Use *tabs*.\n")
    project.cli("approve", add(project), "--as", "rule")
    assert "pnpm" in project.read("AGENTS.md")
    assert found(project) == [("CLAUDE.md", 1, "Use tabs.")]


def test_a_passage_keeps_the_line_that_gives_it_its_sense(project):
    project.write(
        "CLAUDE.md",
        "**Never:**\n\n- merge a branch\n\nBefore a commit, run:\n\n```sh\n# all of it\nmake lint\n```\n\n"
        "| Tool | Use |\n|---|---|\n| pip | never |\n\n## Do not touch vendor/\n",
    )
    assert [(line, text) for _, line, text in found(project)] == [
        (3, "**Never:** merge a branch"),
        (7, "Before a commit, run: # all of it ⏎ make lint"),
        (12, "Tool | Use"),
        (14, "pip | never"),
        (16, "Do not touch vendor/"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_rules_as_people_save_them(project, encoding):
    project.write("CLAUDE.md", "# Café\r\n\r\n- Don\u2019t edit the café menu by hand.\r\n".encode(encoding))
    brief = prepare_rules(project)
    assert [(rule["line"], rule["text"]) for rule in brief["rules"]] == [(3, "Don\u2019t edit the café menu by hand.")]
    assert len(brief["warnings"]) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<<<<<<< ours\nTabs.\n=======\nSpaces.\n>>>>>>> theirs\n", "conflict"), ("word " * 300_000, "the limit of")],
    ids=["conflict", "too long"],
)
def test_a_file_that_cannot_be_used_is_named_and_the_others_are_still_read(project, text, cause):
    project.write("CLAUDE.md", text)
    project.write("AGENTS.md", "Return JSON.\n")
    brief = prepare_rules(project)
    assert [rule["file"] for rule in brief["rules"]] == ["AGENTS.md"]
    assert brief["warnings"][0].startswith("CLAUDE.md")
    assert cause in brief["warnings"][0]


@pytest.mark.slow
def test_rules_that_do_not_fit_come_in_the_next_brief(project):
    project.write("CLAUDE.md", "".join(f"- Rule {n}: {'keep it tidy ' * 9}\n" for n in range(250)))
    lines = []
    while len(lines) < 250:
        brief = prepare_rules(project)
        assert len(json.dumps(brief, separators=(",", ":"))) < 24_000
        lines += [rule["line"] for rule in brief["rules"]]
        assert brief["remaining"] == 250 - len(lines)
        apply(project)
    assert lines == list(range(1, 251))


@pytest.mark.slow
def test_the_audit_ranks_what_is_broken_most_and_lists_what_cannot_be_checked(project, audited):
    pip, push, drop = audited
    result = project.cli("audit", "--json").json
    ranked = [(rule["lesson"], rule["line"], rule["broken_sessions"]) for rule in result["rules"]]
    assert ranked == [(push, 8, 2), (pip, 7, 1), (drop, 9, 0)]
    assert result["unchecked"] == [
        {"file": "CLAUDE.md", "line": 10, "text": "Keep functions small.", "reason": "needs judgement"}
    ]
    assert (result["passed_over"], result["remaining"], result["cost_usd"]) == (1, 0, 0)
    text = project.cli("audit").stdout
    parts = [
        "3 written rules can be checked. Replayed on 3 past sessions, 2 rules seem to have been broken.",
        f"2 sessions  Do not run git push --force  (CLAUDE.md:8, {push})",
        "git push --force origin cart",
        "pip install httpx",
        "no session shows a breach",
        "Keep functions small.",
        "no further rule in 1 other passage",
        f"sessionwatch approve {push}",
    ]
    assert sorted(parts, key=text.index) == parts


@pytest.mark.slow
def test_the_brief_list_gives_a_written_rules_delivery_and_no_count_of_sightings(project, audited):
    assert f"{audited[0]} check?: " in project.cli("list", "--waiting", "--brief").stdout


def test_a_rule_that_only_reminds_is_ranked_by_its_breaches_and_a_prompts_reminder_is_none(project, audited):
    pip, push, drop = audited
    for _ in range(3):
        Session(project).prompt("Drop the database")
    reminders = {push: ("command", "git push --force"), drop: ("prompt", "drop the")}
    for lesson, (at, match) in reminders.items():
        delivery = {"as": "check", "checks": [{"at": at, "match": [match], "then": "remind"}]}
        apply(project, {"verdict": "reinforce", "lesson": lesson, "delivery": delivery})
    rules = project.cli("audit", "--json").json["rules"]
    counts = [(rule["lesson"], rule["broken_sessions"], rule["stopped_sessions"]) for rule in rules]
    assert counts == [(push, 2, 0), (pip, 1, 1), (drop, 0, 0)]
    assert "It would have reminded the agent in 3 of 6 past sessions." in project.cli("audit").stdout


def test_a_rule_in_several_passages_is_listed_once_at_the_first_that_was_cited(project):
    project.write("CLAUDE.md", RULES)
    uv, force, drop, small = (anchor_of(project, words) for words in ("uv add", "force", "drop", "small"))
    verdict = {**checked(force, "git push --force"), "anchors": [force, uv]}
    apply(project, verdict, {"verdict": "ignore", "anchors": [small, drop], "reason": "needs judgement"})
    result = project.cli("audit", "--json").json
    assert [[rule["line"] for rule in result[part]] for part in ("rules", "unchecked")] == [[8], [10]]


def test_the_brief_gives_the_folders_commands_and_branches_that_checks_will_name(project):
    project.write("CLAUDE.md", RULES)
    project.write("src/cart/view.test.ts", "")
    project.commit()
    for number in range(2):
        session = Session(project)
        session.prompt("Check it", gitBranch="trunk")
        session.run(f"cd src && just check unit --token hunter{number} | tail", gitBranch="trunk")
        session.run(f"deploy once{number}")
    assert prepare_rules(project)["layout"] == {
        "folders": "./ (1 .md); src/cart/ (1 .test.ts)",
        "commands": "just check unit (2)",
        "branches": "trunk (2)",
    }


@pytest.mark.slow
def test_approving_enforces_a_rule_without_copying_it(project, audited):
    before = set(project.files())
    project.cli("approve", audited[0])
    added = {name for name in set(project.files()) - before if "/state/" not in name}
    assert added == {".ai-engineering/observations/checks.json"}
    assert project.read("CLAUDE.md") == RULES
    reply = project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "pip install httpx"})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert lessons(project)[audited[0]]["evidenceCount"] == 0


def test_a_rule_is_neither_suggested_as_a_copy_nor_approved_automatically(project):
    project.write("CLAUDE.md", RULES)
    project.configure(auto_approve=True)
    copy = new(anchor_of(project, "small"), delivery={"as": "rule"})
    result = apply(project, copy, checked(anchor_of(project, "drop"), "dropdb"))
    assert "CLAUDE.md has the rule already" in result["warnings"][0]
    assert (result["approved"], result["waiting"]) == ([], result["new"][1:])


@pytest.mark.slow
def test_a_rule_that_is_moved_or_formatted_anew_has_not_changed(project, audited):
    (project.root / "CLAUDE.md").unlink()
    project.write("AGENTS.md", RULES.replace("- ", "* ").replace("never with", "_never_\n  with"))
    assert project.cli("audit", "--json").json["warnings"] == []


@pytest.mark.slow
def test_a_changed_or_removed_rule_is_reported_and_only_the_change_is_judged_again(project, audited):
    pip, push, _ = audited
    project.cli("approve", pip)
    project.write("CLAUDE.md", RULES.replace("never with pip", "or with pip").replace("- Never force a push.\n", ""))
    ours = Project(project.root)
    warnings = changed_rules(ours, load_store(ours))
    assert set(warnings) == {pip, push}
    assert f"sessionwatch retire {pip}" in warnings[pip]
    assert f"sessionwatch reject {push}" in warnings[push]

    (brief,) = project.cli("audit", "--dry-run", "--json").json["briefs"]
    (rule,) = brief["rules"]
    assert rule["text"] == "Install with `uv add`, or with pip."
    apply(project, {"verdict": "reinforce", "lesson": pip, "anchors": [rule["anchor"]]})
    assert set(changed_rules(ours, load_store(ours))) == {push}


@pytest.mark.slow
def test_a_check_that_is_taken_back_is_listed_with_the_reason(project, audited):
    result = apply(project, {"verdict": "ignore", "lesson": audited[0], "reason": "people often ask for pip"})
    assert audited[0] not in result["waiting"]
    assert project.cli("audit", "--json").json["unchecked"][0]["reason"] == "people often ask for pip"


@pytest.mark.slow
def test_a_teammates_audit_need_not_be_repeated_but_a_lost_one_is(project, audited):
    def to_judge():
        briefs = project.cli("audit", "--dry-run", "--json").json["briefs"]
        return [rule["line"] for brief in briefs for rule in brief["rules"]]

    store = project.store.read_text()
    project.store.unlink()
    assert to_judge() == [7, 8, 9]
    project.store.write_text(store)
    (project.root / ".ai-engineering/state/sessionwatch/audited.json").unlink()
    assert to_judge() == [3, 10]


def test_an_audit_marks_no_session_as_reviewed(project):
    anchor = Session(project).correction()
    project.write("CLAUDE.md", RULES)
    project.cli("review", "prepare")
    prepare_rules(project)
    apply(project)
    assert project.cli("review", "prepare", "--json").json["candidates"][0]["anchor"] == anchor


def test_a_project_without_rules_is_told_so(project):
    assert "no CLAUDE.md" in project.cli("audit").stdout
    assert "no CLAUDE.md" in project.cli("review", "prepare", "--rules").stdout
    assert "--transcript" in project.cli("review", "prepare", "--rules", "--transcript", "a", code=2).stderr
