"""`install` and `uninstall`, with the real clients."""

import json
import shutil

import pytest

from sessionwatch import __version__, hosts
from sessionwatch.hosts.setups import setup_of
from support import agents

pytestmark = pytest.mark.client
USERS_HOOK = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo mine"}]}]}


@pytest.fixture(params=hosts.HOSTS)
def host(request, project, offline):
    if request.param == "claude":
        request.getfixturevalue("claude")
        yield "claude"
    else:
        with agents.started(request.param, project) as agent:
            yield agent.name


def registered_hook(host):
    return setup_of(host).registered_hook()


def records(project, hook):
    command, env = hook
    before = len(project.events())
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project.root)}
    project.run("sh", "-c", command, stdin=json.dumps(payload), env=env)
    return len(project.events()) == before + 1


def test_both_can_be_repeated_and_keep_what_is_the_users(project, home, host):
    settings = home / f".{host}" / ("hooks.json" if host == "codex" else "settings.json")
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(json.dumps({"hooks": USERS_HOOK}))
    project.write(".ai-engineering/observations/observations.yml", "corrections: []\n")
    data = home / "it's $HOME data"
    project.env["XDG_DATA_HOME"] = str(data)
    copy = data / "sessionwatch" / host
    assert registered_hook(host) is None

    project.cli("install", "--host", host)
    (copy / "hooks" / "run.sh").write_text("# an older version\n")
    assert setup_of(host).NEXT_STEP in project.cli("install", "--host", host).stdout
    assert records(project, registered_hook(host))
    assert not {".venv", "tests"} & {path.name for path in copy.iterdir()}
    assert not (home / ".gemini" / "trustedFolders.json").exists()
    command = copy / "bin/sessionwatch" if host == "claude" else home / ".local/bin/sessionwatch"
    assert __version__ in project.run(command, "--version").stdout

    assert "Removed" in project.cli("uninstall", "--host", host).stdout
    assert "nothing to remove" in project.cli("uninstall", "--host", host).stdout
    assert (registered_hook(host), copy.exists(), command.exists()) == (None, False, False)
    assert json.loads(settings.read_text())["hooks"] == USERS_HOOK
    assert project.store.read_text() == "corrections: []\n"


def test_both_work_after_the_copy_was_deleted(project, home, host):
    project.cli("install", "--host", host)
    shutil.rmtree(home / ".local/share/sessionwatch")
    project.cli("install", "--host", host)
    assert records(project, registered_hook(host))
    shutil.rmtree(home / ".local/share/sessionwatch")
    project.cli("uninstall", "--host", host)
    assert "sessionwatch" not in project.run(host, "extensions" if host == "gemini" else "plugin", "list").stdout


def test_claude_codes_own_install_is_known_and_can_be_removed(project, claude, plugin, monkeypatch):
    monkeypatch.chdir(project.root)
    claude.install(plugin)
    assert registered_hook("claude")[1] == {"CLAUDE_PLUGIN_ROOT": str(plugin)}
    claude.cli("plugin", "disable", "sessionwatch@sessionwatch")
    assert registered_hook("claude") is None
    project.cli("install")
    assert records(project, registered_hook("claude"))
    project.cli("uninstall")
    assert "sessionwatch" not in claude.cli("plugin", "list").stdout
    assert (plugin / "hooks").is_dir()


def test_the_command_stays_while_a_host_needs_it_and_is_never_anothers(project, home, offline):
    command = home / ".local/bin/sessionwatch"
    with agents.started("codex", project) as codex, agents.started("copilot", project) as copilot:
        codex.install()
        copilot.install()
        project.cli("uninstall", "--host", "copilot")
        project.run(command, "--version")
        command.write_text("#!/bin/sh\n# from pipx\n")
        codex.install()
        project.cli("uninstall", "--host", "codex")
    assert command.read_text() == "#!/bin/sh\n# from pipx\n"


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [("codx", 2, "Did you mean codex?"), ("cursor", 2, "sessionwatch sync"), ("gemini", 1, "`gemini` is not on PATH")],
)
def test_a_host_that_cannot_have_us(project, home, name, code, message):
    assert message in project.cli("install", "--host", name, code=code, env={"PATH": str(home)}).stderr
    assert not (home / ".local").exists()


def test_a_clients_refusal_is_passed_on(project, home, offline):
    with agents.started("codex", project) as codex:
        (codex.folder / "config.toml").write_text("model = 7\n")
        error = project.cli("install", "--host", "codex", code=1).stderr
    assert "`codex plugin marketplace add" in error
    assert "config" in error
