import os

import pytest

from support.reviews import lessons
from support.workspace import Workspace


@pytest.mark.slow
def test_the_demo_runs_the_whole_loop_offline_and_its_claims_hold(project, offline):
    project.write(project.home / "no-programs" / "empty", "")
    bare = {"PATH": str(project.home / "no-programs"), "CLAUDE_CODE_SESSION_ID": "the-users-own"}  # no shell, no git
    shown = " ".join(project.cli_process("demo", project.home / "sample", env=bare).stdout.split())
    sample = Workspace(project.home, "sample")
    assert "verdicts are recorded" in shown
    opening = shown.partition("2. Audit")[0]
    assert "Do: Keep prices as whole cents" in opening
    assert "kept .claude/rules/learned-handling-money.md" in opening
    assert "2 sessions Run make lint before you finish" in shown
    assert "“Prices are formatted.” [sessionwatch]" in shown
    assert "warning" not in shown

    forms = {}
    for lesson_id, lesson in lessons(sample).items():
        forms[lesson_id] = "check" if "checks" in lesson else lesson["deliveries"][-1]["as"]
    report = {forms[row["id"]]: row for row in sample.cli("report", "--json").json["lessons"]}
    assert {form: row["result"] for form, row in report.items()} == {
        "check": "helping",
        "guard": "helping",
        "recall": "too-early",
        "rule": "too-early",
        "skill": "too-early",
    }
    assert "5 approved lessons: 2 helping, 3 too early" in shown
    assert (report["check"]["heeded"], report["guard"]["blocked"], report["recall"]["recalled"]) == (3, 3, 1)
    assert not any(row["stale"] for row in report.values())
    assert {"report.html", ".agents/skills/learned-regenerate-api-client/SKILL.md"} < set(sample.files())
    sample.cli("validate")
    sample.cli("sync", "--check")
    assert not project.files()
    assert not os.path.exists(project.home / ".claude")


def test_the_demo_never_writes_into_a_folder_that_is_in_use(project):
    assert "not an empty folder" in project.cli("demo", project.root, code=1).stderr
