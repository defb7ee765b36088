"""Chores in the real clients, with the real Prettier."""

import pytest

from support import agents
from support.checks import write_checks
from support.claude import call, say, texts
from support.machine import tool

pytestmark = pytest.mark.client

CHORES = (
    {"at": "edit", "match": ["*.js"], "then": "run", "run": "prettier --write {files}"},
    {"at": "finish", "if": {"changed": ["src/**"]}, "then": "run", "run": "./check.sh"},
    {"at": "start", "if": {"missing": ["installed"]}, "then": "run", "run": "touch installed"},
)
# It takes longer than a host would wait for any other hook.
CHECK = '#!/bin/sh\ntouch "$HOME/checked"\nsleep 11\necho "2 of 3 carts are wrong"\nexit 1\n'


@pytest.fixture(params=["claude", *agents.AGENTS])
def edit_in_a_session(request, project):
    """Gives a function that has the model change one text of src/cart.js to another and end its turn."""
    tool("prettier")
    project.write("check.sh", CHECK).chmod(0o755)
    file = str(project.write("src/cart.js", "one;\n"))
    project.configure(on_stop="off")
    write_checks(project, *CHORES)
    project.commit()
    if request.param == "claude":
        plugin, claude = request.getfixturevalue("plugin"), request.getfixturevalue("claude")

        def session(old, new):
            turns = [call("Read", file_path=file), call("Edit", file_path=file, old_string=old, new_string=new)]
            return claude.session(["Edit"], [*turns, say("Done."), say("I see.")], ["--plugin-dir", plugin], True)

        yield session
        return
    request.getfixturevalue("offline")
    with agents.started(request.param, project) as agent:
        agent.install()
        yield lambda old, new: agent.session("Edit", [agent.replace("src/cart.js", old, new), "Done.", "I see."])


def test_chores_run_only_once_they_are_trusted(project, edit_in_a_session):
    run = edit_in_a_session("one;", "let  a=1")
    assert project.read("src/cart.js") == "let  a=1\n"
    assert not (project.home / "checked").exists()
    assert not (project.root / "installed").exists()
    assert run.model_saw("touch installed")
    assert run.model_saw("Rule 0.")
    assert "./check.sh" in texts(run.requests[-1])
    assert run.unused_turns == []

    project.cli("trust", "--yes")
    run = edit_in_a_session("let  a=1", "let  b=2")
    assert project.read("src/cart.js") == "let b = 2;\n"
    assert (project.root / "installed").exists()
    assert not run.model_saw("Rule 0.")
    assert "2 of 3 carts are wrong" in texts(run.requests[-1])
    assert run.unused_turns == []
