"""`sessionwatch link`: the one step from the plugin to a command in the user's own terminal."""

import json
import shutil

import pytest

from sessionwatch import __version__
from sessionwatch.hosts.setups import Claude
from support.claude import call, say

pytestmark = pytest.mark.slow


def release(project, plugin, version):
    for name in (".claude-plugin/plugin.json", "generator/sessionwatch/__init__.py"):
        (plugin / name).write_text((plugin / name).read_text().replace(__version__, version))
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", version]):
        project.git(*command, cwd=plugin)


@pytest.mark.client
def test_it_survives_an_update_of_the_plugin(project, home, plugin, claude):
    release(project, plugin, __version__)
    entry = {"name": "sessionwatch", "source": {"source": "url", "url": plugin.as_uri()}}
    (home / "market/.claude-plugin").mkdir(parents=True)
    listing = {"name": "sessionwatch", "owner": {"name": "test"}, "plugins": [entry]}
    (home / "market/.claude-plugin/marketplace.json").write_text(json.dumps(listing))
    claude.install(home / "market")
    run = claude.session(["Link it"], [call("Bash", command="sessionwatch link"), say("Done.")], approve=True)
    assert run.model_saw("is not on PATH")
    command = home / ".local/bin/sessionwatch"
    assert project.run(command, "--version").stdout == f"sessionwatch {__version__}\n"

    release(project, plugin, "99.0.0")
    claude.cli("plugin", "marketplace", "update", "sessionwatch")
    claude.cli("plugin", "update", "sessionwatch@sessionwatch")
    shutil.rmtree(plugin)
    assert project.run(command, "--version").stdout == "sessionwatch 99.0.0\n"
    assert Claude().registered_hook()[1]["CLAUDE_PLUGIN_ROOT"].endswith("/cache/sessionwatch/sessionwatch/99.0.0")

    claude.cli("plugin", "uninstall", "sessionwatch@sessionwatch")
    assert "no longer installed" in project.run(command, "--version", code=1).stderr


def test_it_can_be_repeated_through_itself(project, home, plugin):
    command = home / ".local/bin/sessionwatch"
    project.run(plugin / "bin/sessionwatch", "link")
    first = command.read_bytes()
    assert project.run(command, "link", env={"PATH": f"{command.parent}:{project.env['PATH']}"}).stderr == ""
    assert command.read_bytes() == first


@pytest.mark.parametrize("is_link", [True, False])
def test_it_leaves_anothers_file_alone(project, home, is_link):
    command = home / ".local/bin/sessionwatch"
    command.parent.mkdir(parents=True)
    if is_link:
        command.symlink_to(home / "gone")
    else:
        command.write_text("mine")
    assert "did not write it" in project.cli("link", code=1).stderr
    assert not command.exists() if is_link else command.read_text() == "mine"
