import json
import tracemalloc

import pytest

from sessionwatch.core.project import Project
from sessionwatch.records import log
from sessionwatch.setup import doctor
from support.machine import copy_repository, posix_only
from support.reviews import add, apply, new


def checks(project, code=0, **options):
    """The gravest line of each name."""
    lines = project.cli("doctor", "--json", code=code, **options).json["checks"]
    lines.sort(key=lambda line: ["ok", "warning", "problem"].index(line["status"]))
    return {line["name"]: line for line in lines}


@pytest.mark.slow
def test_a_new_project_is_healthy_but_has_no_event_yet(project):
    for _ in range(2):  # the test event is not taken for a real one
        found = checks(project)
        assert [name for name, check in found.items() if check["status"] != "ok"] == ["capture", "last event"]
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
        (".ai-engineering/observations/checks.json", '{"version": 1, "checks": [', "rules", "sessionwatch sync"),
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


def test_it_counts_every_kind_of_delivery(project):
    check = '{"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}'
    project.cli("approve", add(project), "--as", "rule", "--as", "guard", "--command", "npm install", "--check", check)
    message = checks(project)["rules"]["message"]
    assert sorted(message.rstrip(".").replace(" and", ",").split(", ")) == [
        "0 recalls",
        "0 skills",
        "1 check",
        "1 guard",
        "1 rule",
    ]


def test_it_says_what_needs_a_newer_release(project):
    project.cli("approve", add(project), "--command", "npm install")
    path = ".ai-engineering/observations/rules.json"
    rules = json.loads(project.read(path))
    rules["rules"].append({"lesson": rules["rules"][0]["lesson"], "as": "rewrite"})
    project.write(path, json.dumps(rules))
    assert "needs a newer release" in project.cli("doctor", code=None).stdout


@pytest.mark.slow
def test_it_warns_where_git_ignores_what_would_be_learned(project):
    project.write(".gitignore", ".claude/settings.local.json\n")
    assert "place" not in checks(project)
    project.write(".gitignore", ".claude/\n")
    line = checks(project)["place"]
    assert (line["status"], "git ignores .claude/rules and .claude/skills" in line["message"]) == ("warning", True)
    project.cli("approve", add(project), "--as", "rule")
    assert project.cli("doctor").stdout.count("git ignores .claude/rules") == 1


def test_it_speaks_up_for_a_moved_project(project, home):
    project.commit()
    project.git("worktree", "add", "-q", home / "side")
    project.hook("SessionStart")
    old_root = project.root
    project.root = old_root.rename(home / "store")
    said = project.cli("doctor").stdout
    assert f"Sessions that began in {old_root} still count" in said
    assert "git worktree repair" in said
    project.git("worktree", "repair")
    assert "git worktree repair" not in project.cli("doctor").stdout


@pytest.mark.slow
def test_a_sync_is_due_after_an_older_release_retired_a_lesson_with_a_check(project):
    check = '{"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}'
    project.cli("approve", add(project), "--check", check)
    project.store.write_text(project.store.read_text().replace("status: approved", "status: retired"))
    assert "sessionwatch sync" in checks(project, code=1)["rules"]["message"]
    project.cli("sync")
    assert checks(project)["rules"]["status"] == "ok"


@pytest.mark.slow
def test_it_says_when_the_rule_behind_an_audited_lesson_has_changed(project):
    project.write("CLAUDE.md", "- Never commit on the main branch.\n")
    (rule,) = project.cli("review", "prepare", "--rules", "--json").json["rules"]
    check = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}
    (lesson,) = apply(project, new(rule["anchor"], delivery={"as": "check", "checks": [check]}))["new"]
    project.cli("approve", lesson)
    assert checks(project)["rules"]["status"] == "ok"
    project.write("CLAUDE.md", "- Commit wherever you like.\n")
    assert "changed or removed" in checks(project)["rules"]["message"]


def test_it_shows_that_a_sessions_memory_was_lost(project):
    check = '{"at": "command", "match": ["git commit"], "if": {"ran": ["make"]}, "then": "deny"}'
    project.cli("approve", add(project), "--check", check)
    project.hook("PostToolUse", tool_name="Bash", tool_input={"command": "make"})
    (memory,) = (project.root / ".ai-engineering/state/sessionwatch/memory").iterdir()
    memory.write_text("{damaged")
    assert project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git commit"}) is None
    assert "damaged or removed" in checks(project)["last failure"]["message"]


def test_it_names_how_long_the_client_keeps_sessions(project):
    assert "30 days" in checks(project)["transcripts"]["message"]
    project.write(".claude/settings.json", '{"cleanupPeriodDays": 7}')
    assert "7 days" in checks(project)["transcripts"]["message"]
    assert "cleanupPeriodDays" in checks(project)["transcripts"]["message"]


def register_with_copilot(home, plugin):
    source = {"source": {"source": "directory", "path": str(plugin)}}
    settings = {"extraKnownMarketplaces": {"sessionwatch": source}, "enabledPlugins": {"sessionwatch@sessionwatch": 1}}
    (home / ".copilot").mkdir()
    (home / ".copilot/settings.json").write_text(json.dumps(settings))


@pytest.mark.slow
@posix_only("there Copilot uses PowerShell")
def test_the_event_goes_through_the_hosts_own_shell_and_a_failing_exit_is_a_problem(project, home):
    plugin = copy_repository(home / "plugin")
    register_with_copilot(home, plugin)
    script = plugin / "hooks/run.sh"
    script.write_text(f'[ -n "$BASH_VERSION" ] || exit 0\n{script.read_text()}')
    assert checks(project)["capture"]["message"] == "A test event was recorded through copilot."
    script.write_text(f"{script.read_text()}\nexit 3\n")
    assert "failed under bash with exit code 3" in checks(project, code=1)["capture"]["message"]


def test_it_warns_of_an_agent_that_has_another_version(project, home):
    plugin = copy_repository(home / "plugin")
    register_with_copilot(home, plugin)
    (plugin / "plugin.json").write_text('{"version": "0.9.0"}')
    assert "Copilot has version 0.9.0" in checks(project)["capture"]["message"]


def test_one_hosts_broken_settings_hide_no_other(project, home):
    register_with_copilot(home, copy_repository(home / "plugin"))
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text("model = = broken\n")
    said = project.cli("doctor", code=1).stdout
    assert "config.toml: is not valid TOML" in said
    assert "recorded through copilot" in said


@posix_only("it lays out programs as sh scripts")
def test_it_does_not_run_apples_stub(project, home):
    (home / "bin").mkdir()
    for name, script in {"python3": f"echo > {home}/dialog", "xcode-select": "exit 2"}.items():
        (home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (home / "bin" / name).chmod(0o755)
    assert checks(project, code=None, env={"PATH": str(home / "bin")})["python"]["status"] == "warning"
    assert not (home / "dialog").exists()


@pytest.mark.slow
def test_the_log_is_read_once_in_memory_that_does_not_grow_with_it(project, monkeypatch):
    readings = []

    def read_log(project):
        readings.append(project)
        return log.read_log(project)

    monkeypatch.setattr(doctor, "read_log", read_log)
    monkeypatch.setattr(log, "RECENT_EVENTS", 100)
    event = {"timestamp": "2026-01-01T00:00:00.000Z", "kind": "call", "host": "claude", "session": "s"}
    project.hook("UserPromptSubmit")
    peaks = []
    for count in (2_000, 20_000):
        project.log.write_text("".join(json.dumps({**event, "id": str(number)}) + "\n" for number in range(count)))
        hooks = doctor.Capture(Project(project.root))
        tracemalloc.start()
        findings = [*hooks.test_events(), *hooks.last_event()]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert str(count) in findings[-1][1].replace(",", "")
    assert len(readings) == 2
    assert peaks[1] < 2 * peaks[0]
