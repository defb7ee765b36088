import pytest

from support.reviews import add


def checks(project, code=0, **options):
    return {check["name"]: check for check in project.cli("doctor", "--json", code=code, **options).json["checks"]}


def test_a_new_project_is_healthy_but_has_no_event_yet(project):
    for _ in range(2):  # the test event is not taken for a real one
        found = checks(project)
        assert [name for name, check in found.items() if check["status"] != "ok"] == ["last event"]
    assert "sessionwatch install" in project.cli("doctor").stdout
    assert project.git("status", "--porcelain") == ""


@pytest.mark.client
def test_the_event_goes_through_the_registered_command(claude, plugin, project):
    claude.install(plugin)
    assert checks(project)["capture"]["message"] == "A test event was recorded through claude."
    assert "has sent no event here" in checks(project)["last event"]["message"]
    (plugin / "hooks/entry.py").unlink()
    assert "was not recorded" in checks(project, code=1)["capture"]["message"]


@pytest.mark.parametrize(
    ("path", "text", "name", "remedy"),
    [
        (".ai-engineering/observations/config.json", '{"enabled": false}', "capture", "Remove that setting"),
        (".ai-engineering/observations/config.json", '{"on_stopp": "off"}', "config", "Did you mean on_stop?"),
        (".ai-engineering/observations/observations.yml", "<<<<<<< HEAD\n", "store", "sessionwatch resolve"),
        (".ai-engineering/observations/rules.json", '{"version": 1, "rules": []}', "rules", "sessionwatch sync"),
        (".claude/skills/mine/SKILL.md", "---\nname: mine\ndescription: Mine.\n---\n", "mirrors", "sessionwatch sync"),
    ],
)
def test_each_problem_comes_with_its_remedy(project, path, text, name, remedy):
    project.cli("approve", add(project), "--command", "npm install")
    project.cli("sync")
    project.write(path, text)
    check = checks(project, code=1)[name]
    assert (check["status"], remedy in check["message"]) == ("problem", True)


def test_it_shows_the_last_hook_failure(project):
    rules = project.write(".ai-engineering/observations/rules.json", "{")
    project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    rules.unlink()
    assert "at rules.json" in checks(project)["last failure"]["message"]


def test_it_notices_a_skill_that_shadows_ours(project):
    project.write(".claude/skills/ai-session-watch/SKILL.md", "theirs")
    assert "/sessionwatch:ai-session-watch" in checks(project)["skills"]["message"]


def test_it_notices_a_missing_python_and_tracker_client(project):
    project.write(".ai-engineering/manifest.yml", "work_items:\n  provider: github\n")
    found = checks(project, code=None, env={"PATH": str(project.home)})
    assert (found["python"]["status"], found["tracker"]["status"]) == ("warning", "warning")
