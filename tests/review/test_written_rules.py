"""An audit reads what Claude Code gives the model, all of it, and blames no session that is older than a rule."""

import json
import os
import re
import time
from datetime import timedelta

import pytest

from sessionwatch.formats.instructions import digests, passages
from support.claude import call, say, texts
from support.reviews import add, apply, new, prepare_rules
from support.sessions import Session

DAY = 24 * 60 * 60
NO_PIP = "- Never use pip.\n"
HOLD_PIP = {"as": "check", "checks": [{"at": "command", "match": ["pip install"], "then": "hold"}]}

IMPORTS = {
    "plain.md": "See @plain.md.",
    "bold.md": "**@bold.md** and [@linked.md](x)",
    "two words.md": "@two\\ words.md#part",
    "package.json": "- @package.json",
    "Makefile": "> @Makefile",
    "cell.md": "| a |\n|---|\n| @cell.md |",
    "compact.md": "- `cat @compact.md now`",
    "bracket.md": "(@bracket.md)",
    "span.md": "`` @span.md ``",
    "indented.md": "    @indented.md",
    "fenced.md": "~~~\n@fenced.md\n~~~",
    "comment.md": "Text <!-- @comment.md --> text",
    "html.md": "<details>\n@html.md\n</details>",
    "address.md": "me@address.md",
}
# Each WORD is made unique, so that it can be looked for on both sides.
FILES = {
    "CLAUDE.md": "---\ntitle: WORD\n---\n"
    + "\n\nWORD\n\n".join(IMPORTS.values())
    + "\n\n@deep0.md @link.md\n\n"
    + "<!-- WORD\nWORD -->\n\nWORD <!-- WORD --> `<!-- WORD -->`\n\n```html\n<!-- WORD -->\n```\n\n"
    + "- WORD\n  <!-- WORD -->\n\n> <!-- WORD -->\n\n<!-- WORD --> WORD\n\n[WORD]: https://example.com 'WORD'\n\n"
    + "| WORD | b |\n|---|---|\n| `WORD || WORD` | WORD |\n\n# WORD\n## WORD\n### WORD\nWORD\n\n## WORD\n\n---\n\n"
    + f"## {'WORD ' * 40}\n\n{'WORD ' * 1200}\n\n<!-- WORD\n\nWORD\n",
    **dict.fromkeys([*IMPORTS, "linked.md", "beside.md", "real/beside.md", "team/deep/rule.md"], "WORD\n"),
    **{f"deep{depth}.md": f"WORD @deep{depth + 1}.md\n" for depth in range(6)},
    "real/target.md": "WORD @beside.md\n",
    ".claude/CLAUDE.md": "WORD\n",
    ".claude/rules/banner.md": "<!-- WORD -->\n---\ntitle: WORD\n---\nWORD\n",
    ".claude/rules/open.md": "---\nNote: WORD\n\nWORD\n",
    ".claude/rules/scoped.md": "---\npaths: api/**\ntitle: WORD\n---\nWORD\n",
    ".claude/rules/excluded.md": "WORD\n",
    ".claude/rules/notes.txt": "WORD\n",
    ".claude/rules/more/own.md": "WORD\n",
    ".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/excluded.md"]}),
    "api/CLAUDE.md": "WORD @more.md\n",
    "api/more.md": "WORD\n",
    "api/.claude/rules/own.md": "WORD\n",
    "api/main.py": "pass\n",
}


@pytest.mark.client
def test_the_audit_is_sent_the_words_that_the_real_client_sends_its_model(claude, project):
    numbers = iter(range(10_000))
    for name, text in FILES.items():
        project.write(name, re.sub("WORD", lambda _: f"word{next(numbers)}z", text))
    (project.root / "link.md").symlink_to("real/target.md")
    (project.root / ".claude/rules/more/team").symlink_to("../../../team")
    run = claude.session(["Look"], [call("Read", file_path=str(project.root / "api/main.py")), say("Done.")])
    loaded = set(re.findall(r"word\d+z", texts(run.requests)))
    dry_run = project.cli("audit", "--dry-run", "--json")
    assert set(re.findall(r"word\d+z", texts(dry_run.json["texts"]))) == loaded
    assert 1_200 < len(loaded) < next(numbers) - 10
    assert "deep4.md was left out" in dry_run.stderr
    assert "excluded.md was left out" in dry_run.stderr


def test_the_same_words_under_another_heading_are_another_rule(project):
    project.write("CLAUDE.md", "## Always\n\n- rebase\n\n## Never on main\n\n- rebase\n")
    assert [rule["heading"] for rule in prepare_rules(project)["rules"]] == ["Always", "Never on main"]


def test_a_nested_rules_paths_start_at_its_folder(project):
    project.write("api/.claude/rules/models.md", "---\npaths: models/**\n---\nNo queries here.\n")
    assert prepare_rules(project)["rules"][0]["scope"] == "api/models/**"


def test_every_file_that_is_left_out_is_named_in_the_text_too(project):
    names = [f".claude/rules/{number}.md" for number in range(5)]
    for name in names:
        project.write(name, "<<<<<<< ours\nTabs.\n=======\nSpaces.\n>>>>>>> theirs\n")
    project.write(".gitignore", "scratch/\n")
    project.write("scratch/CLAUDE.md", "Mine.\n")
    project.write(".env", "Not for a model.\n")
    project.write("CLAUDE.md", "@.env\n")
    text = project.cli("review", "prepare", "--rules").stdout
    assert [name for name in [*names, "scratch/CLAUDE.md", ".env was left out"] if name not in text] == []
    assert "Not for a model" not in text


def test_with_only_personal_files_the_audit_does_not_say_that_there_are_none(project):
    project.write("CLAUDE.local.md", NO_PIP)
    result = project.cli("audit")
    assert "No instruction file was read" in result.stdout
    assert "CLAUDE.local.md" in result.stderr


@pytest.mark.slow
def test_a_rule_that_we_generated_is_not_called_personal(project):
    project.write(".gitignore", ".claude/\n")
    project.cli("approve", add(project), "--as", "rule")
    assert list(project.root.glob(".claude/rules/**/*.md"))
    assert prepare_rules(project)["warnings"] == []


def test_the_days_of_an_audit_reach_to_the_end_of_a_session_that_was_resumed(project):
    commit(project, 40, CLAUDE=NO_PIP)
    session = Session(project, days_ago=9)
    session.run("uv add httpx")
    session.clock += timedelta(days=4)
    session.run("pip install httpx")
    audit(project)
    assert project.cli("audit", "--json").json["history"]["days"] == 5


def test_a_files_history_gives_its_passages_the_hashes_that_the_audit_does():
    fences = "Run:\n\n```sh\n# all\nmake\n```\n\n- ```\n  a\n  ```\n\n````md\n```\n# inner\n```\n# more\n````\n"
    body = f"# Top\n\n```x``` text\n\n## Code\n{fences}\n## Alone\n## Last\n\nNever:\n- pip\n"
    assert digests(body) >= {passage.digest for passage in passages(body)}


def commit(project, days_ago, **files):
    for name, text in files.items():
        project.write(f"{name}.md", text)
    project.git("add", "-A")
    project.git("commit", "-qm", "Change the rules", f"--date=@{int(time.time()) - days_ago * DAY}")


def audit(project, *days_ago):
    """The audit's row for the rule on pip, which a session broke on each of these days."""
    for days in days_ago:
        Session(project, days_ago=days).run("pip install httpx")
    (anchor,) = [rule["anchor"] for rule in prepare_rules(project)["rules"] if "pip" in rule["text"]]
    apply(project, new(anchor, delivery=HOLD_PIP))
    return project.cli("audit", "--json").json["rules"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("commits", "broken"),
    [
        ({20: {"CLAUDE": "Tabs.\n"}, 10: {"CLAUDE": "Tabs.\n\n" + NO_PIP}}, 1),
        ({20: {"CLAUDE": NO_PIP}, 10: {"CLAUDE": "# Rules\n\n* Never\n  use **pip**.\n"}}, 2),
        ({20: {"CLAUDE": NO_PIP}, 10: {"CLAUDE": "@AGENTS.md\n", "AGENTS": NO_PIP}}, 2),
        ({20: {"CLAUDE": NO_PIP}, 12: {"AGENTS": NO_PIP}, 10: {"CLAUDE": ""}}, 2),
        ({20: {"CLAUDE": "- Never use pip in CI.\n"}, 10: {"CLAUDE": NO_PIP}}, 1),
        ({20: {"CLAUDE": NO_PIP}, 18: {"CLAUDE": ""}, 10: {"CLAUDE": NO_PIP}}, 1),
    ],
    ids=["added", "reformatted", "moved", "copied, then deleted", "reworded", "removed and restored"],
)
def test_a_rule_is_as_old_as_its_words(project, commits, broken):
    for days_ago, files in commits.items():
        commit(project, days_ago, **files)
    rule = audit(project, 25, 15, 5)
    assert (rule["broken_sessions"], rule["older_sessions"]) == (broken, 3 - broken)


@pytest.mark.slow
def test_words_that_are_not_yet_committed_are_as_old_as_the_file(project):
    commit(project, 20, CLAUDE="Tabs.\n")
    os.utime(project.write("CLAUDE.md", NO_PIP), (time.time() - 3 * DAY,) * 2)
    assert audit(project, 15, 5, 1)["broken_sessions"] == 1


@pytest.mark.slow
def test_a_chore_shows_a_breach_only_where_the_step_was_due_and_not_done(project):
    project.write("CLAUDE.md", "- Format each file.\n- Test before a push.\n")
    for commands in (["git push"], ["make test", "git push"]):
        session = Session(project)
        session.edit("src/cart.py")
        for command in commands:
            session.run(command)
    chores = [
        {"at": "edit", "match": ["*.py"], "then": "run", "run": "black {files}"},
        {"at": "command", "match": ["git push"], "if": {"changed": ["src/**"]}, "then": "run", "run": "make test"},
    ]
    for rule, chore in zip(prepare_rules(project)["rules"], chores):
        apply(project, new(rule["anchor"], action=rule["text"], delivery={"as": "check", "checks": [chore]}))
    rules = project.cli("audit", "--json").json["rules"]
    assert [(rule["line"], rule["broken_sessions"]) for rule in rules] == [(2, 1), (1, 0)]
    assert "a replay cannot show whether they are kept\n  Format each file" in project.cli("audit").stdout


@pytest.mark.slow
def test_a_file_that_git_does_not_know_is_said_to_have_no_date(project):
    project.write("CLAUDE.md", NO_PIP)
    assert audit(project, 5)["written"] is None
    assert "Git cannot date the rules in CLAUDE.md" in project.cli("audit").stdout


@pytest.mark.slow
def test_approve_and_replay_blame_no_older_session_either(project):
    commit(project, 10, CLAUDE=NO_PIP)
    lesson = audit(project, 25, 15, 5)["lesson"]
    assert project.cli("approve", lesson, "--dry-run", "--json").json["trial"]["stopped"] == 1
    for command in (["approve", lesson, "--dry-run"], ["replay", lesson]):
        assert "Left out: 2 sessions from before the rule was written" in project.cli(*command).stdout


@pytest.mark.slow
@pytest.mark.parametrize(("sessions", "age", "reassures"), [(1, 40, False), (12, 2, False), (12, 40, True)])
def test_only_enough_sessions_since_the_rule_was_written_reassure(project, sessions, age, reassures):
    project.write(project.home / ".claude/settings.json", '{"cleanupPeriodDays": 14}')
    commit(project, age, CLAUDE=NO_PIP)
    for days_ago in range(sessions):
        Session(project, days_ago=days_ago).run("uv add httpx")
    assert audit(project)["too_few_sessions"] is not reassures
    history = {"sessions": sessions, "days": sessions, "cleanupPeriodDays": 14}
    assert project.cli("audit", "--json").json["history"] == history
    text = project.cli("audit").stdout
    assert ("no rule seems to have been broken" in text, "too few" in text) == (reassures, not reassures)
    for part in (f"on {sessions} past session", f"cover {sessions} day", "after 14 days", "`cleanupPeriodDays`"):
        assert part in text
