"""Projects that releases 1.0 and 1.1 wrote open whole, and what they delivered acts before any `sync`."""

import pytest

from support.machine import tool
from support.released import RELEASES, Released, fail, use
from support.reviews import apply, lessons, new, prepare


@pytest.fixture(params=RELEASES)
def old(request, home):
    return Released(home, request.param)


@pytest.fixture
def first(home):
    return Released(home, "1.0")


def test_every_lesson_reads_the_same(old):
    old.cli("validate")
    assert lessons(old) == {lesson["id"]: lesson for lesson in old.said["list"]["lessons"]}
    assert old.cli("list", "--archived", "--json").json["lessons"] == old.said["list --archived"]["lessons"]
    assert old.cli("show", "PROP-001", "--json").json["id"] == old.names["PROPOSED"]


@pytest.mark.slow
def test_sync_takes_every_generated_file_for_its_own(old):
    assert old.cli("sync").stderr == ""
    assert old.git("diff", "--name-only", "--diff-filter=D") == ""
    old.cli("sync", "--check")


def test_guards_and_recalls_act_before_any_sync(old):
    assert "deny" in str(use(old, "new", "cd web && npm install"))
    assert "deny" in str(use(old, "new", "touch gen/client.py"))
    assert use(old, "new", "alembic upgrade head")["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert "deny" in str(use(old, "new", "git push"))
    assert use(old, "new", "git push") is None
    assert use(old, "new", "pnpm install") is None
    assert "uv run pytest" in str(fail(old, "new"))


def test_checks_act_before_any_sync(home):
    old = Released(home, "1.1")
    assert "Make a branch first" in str(use(old, "new", "git commit"))
    path = old.root / "src/cart.py"
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": "print(1)"}, "tool_use_id": "edit"}
    replies = [old.hook("PreToolUse", **edit)]
    old.write("src/cart.py", "print(1)")
    replies.append(old.hook("PostToolUse", **edit))
    assert "Run pytest" in str(replies)
    assert "Run pytest" in str(old.hook("Stop", stop_hook_active=False))


def test_what_was_counted_counts_on_even_when_the_log_has_expired(old):
    def counts(report):
        found = {lesson["id"]: lesson for lesson in report["lessons"]}
        return found[old.names["GUARD"]]["blocked"], found[old.names["RECALL"]]["recalled"]

    assert counts(old.cli("report", "--json").json) == counts(old.said["report"]) == (3, 3)
    old.log.unlink()
    use(old, "new", "npm install")
    assert counts(old.cli("report", "--json").json) == (4, 3)


def test_only_what_was_not_reviewed_is_offered(old):
    assert [candidate["anchor"] for candidate in prepare(old)["candidates"]] == [old.names["OPEN_ANCHOR"]]


def test_an_open_brief_can_still_be_answered(old):
    assert len(apply(old, new(old.names["OPEN_ANCHOR"], trigger="committing work", action="Stay off main"))["new"]) == 1


def test_written_rules_that_were_judged_are_not_offered_again(home):
    briefs = Released(home, "1.1").cli("audit", "--dry-run", "--json").json["briefs"]
    assert [rule for brief in briefs for rule in brief["rules"]] == []


@pytest.mark.slow
def test_every_delivery_can_be_retired(old):
    for lesson in lessons(old).values():
        if lesson["status"] == "approved":
            old.cli("retire", lesson["id"])
    assert [name for name in old.files() if "learned-" in name or name.endswith(("rules.json", "checks.json"))] == []
    assert list(old.home.glob(".claude/skills/*")) == []
    assert old.read("AGENTS.md") == "# Agents\n"


@pytest.mark.slow
def test_sync_mends_the_escapes_of_an_approved_skill_and_records_its_wording(first):
    path = ".claude/skills/learned-building/SKILL.md"
    assert "\\@shop/web" in first.read(path)
    first.cli("sync")
    assert "--filter @shop/web" in first.read(path)
    assert "approvedWording" in lessons(first)[first.names["ESCAPED"]]
    assert first.cli("sync", "--check").stderr == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("SKILL", "title: Release"),
        ("SKILL", "delete"),
        ("RULE", "integer"),
        ("GUARD", "pnpm"),
        ("RECALL", "Run uv run"),
    ],
)
def test_its_approvals_stand_only_for_the_text_that_they_delivered(first, name, words):
    first.cli("sync")
    first.store.write_text(first.store.read_text().replace(words, f"{words} UNREAD"))
    first.commit()
    assert f"{first.names[name]} was reworded" in first.cli("sync").stderr
    assert first.git("status", "--porcelain") == ""
    first.cli("approve", first.names[name])
    assert "UNREAD" in first.git("diff", "--", ".claude", "*rules.json")


@pytest.mark.client
def test_its_files_are_still_ours_after_prettier(first):
    first.cli("sync")
    first.run(tool("prettier"), "--write", ".")
    first.cli("sync")
    assert "in *.py files" in first.read(".claude/rules/learned-handling-money.md")
    for name in ("SKILL", "RULE", "PLAIN", "ESCAPED"):
        assert first.cli("retire", first.names[name], "--json").json["kept"] == []
    assert [name for name in first.files() if "learned-" in name] == []
    assert first.read("AGENTS.md") == "# Agents\n"


@pytest.mark.slow
def test_sync_restores_an_edited_rules_json(first):
    first.cli("sync")
    path = ".ai-engineering/observations/rules.json"
    approved = first.read(path)
    first.write(path, approved.replace("pnpm add", "UNREAD"))
    first.cli("sync", "--check", code=1)
    first.cli("sync")
    assert first.read(path) == approved
