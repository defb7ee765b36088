from support.reviews import lessons
from support.workspace import Workspace


def test_the_demo_runs_the_whole_loop_offline(project, offline):
    shown = project.cli("demo", project.home / "sample").stdout
    sample = Workspace(project.home, "sample")
    assert "verdicts are recorded" in shown
    assert {lesson["deliveries"][0]["as"] for lesson in lessons(sample).values()} == {
        "skill",
        "rule",
        "recall",
        "guard",
    }
    report = sample.cli("report", "--json").json["lessons"]
    assert (sum(row["blocked"] for row in report), sum(row["recalled"] for row in report)) == (5, 1)
    assert {"report.html", ".agents/skills/learned-regenerate-api-client/SKILL.md"} < set(sample.files())
    sample.cli("validate")
    sample.cli("sync", "--check")
    assert not project.files()


def test_the_demo_never_writes_into_a_folder_that_is_in_use(project):
    assert "not an empty folder" in project.cli("demo", project.root, code=1).stderr
