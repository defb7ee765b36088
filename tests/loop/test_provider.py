"""`learn` and `audit` use a trusted project's provider, and nothing else of its setup, in the real Claude Code."""

import json

import pytest

from support import claude as support
from support.claude import MockApi, call, texts, trust
from support.sessions import Session

pytestmark = pytest.mark.client

LOCAL, SHARED = ".claude/settings.local.json", ".claude/settings.json"
NO_VERDICTS = call("StructuredOutput", verdicts=[])


@pytest.fixture
def gateway(claude, project):
    project.write("CLAUDE.md", "- Never run `pip install`; use `uv add`.\n")
    api = MockApi()
    api.turns, claude.api.turns = [NO_VERDICTS] * 3, [NO_VERDICTS] * 3
    yield api
    api.shutdown()
    api.server_close()


@pytest.fixture
def tokens(monkeypatch):
    seen, post = set(), support._Handler.do_POST

    def noting(handler):
        seen.add(handler.headers["authorization"] or handler.headers["x-api-key"])
        post(handler)

    monkeypatch.setattr(support._Handler, "do_POST", noting)
    return seen


def route(project, name, gateway, **settings):
    project.write(name, json.dumps({"env": {"ANTHROPIC_BASE_URL": gateway.url}, **settings}))


def correct(project, words="No, use uv, not pip"):
    for _ in range(3):
        Session(project).correction(words)


@pytest.mark.parametrize(("command", "name"), [("learn", LOCAL), ("audit", SHARED)])
def test_a_trusted_projects_gateway_gets_the_brief(claude, project, gateway, command, name):
    correct(project)
    route(project, name, gateway)
    trust(project, project.root)
    project.cli(command, "--yes")
    assert gateway.requests
    assert not claude.api.requests


@pytest.mark.parametrize("settings", [{"env": {"ANTHROPIC_AUTH_TOKEN": "ours"}}, {"apiKeyHelper": "sh ./key.sh"}])
def test_a_login_that_only_the_project_has_is_used(project, gateway, tokens, settings):
    del project.env["ANTHROPIC_API_KEY"]
    project.write("key.sh", "echo ours\n")
    project.write(LOCAL, json.dumps(settings))
    trust(project, project.root)
    project.cli("audit", "--yes")
    assert {token.removeprefix("Bearer ") for token in tokens} == {"ours"}


def test_nothing_else_of_a_trusted_project_is_run_or_sent(project, gateway):
    ran = project.home / "ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]
    hooks = dict.fromkeys(["SessionStart", "UserPromptSubmit", "Stop"], hook)
    route(project, SHARED, gateway, hooks=hooks, enableAllProjectMcpServers=True)
    project.write(".mcp.json", json.dumps({"mcpServers": {"ours": {"command": "touch", "args": [str(ran)]}}}))
    for name in ("CLAUDE.local.md", "notes.txt"):
        project.write(name, "Mind the ZEBRA.\n")
    project.commit("ZEBRA")
    correct(project, "No, use uv, not pip, as @notes.txt says")
    trust(project, project.root)
    project.cli("learn", "--yes")
    assert "@notes.txt" in texts(gateway.requests)
    assert "ZEBRA" not in texts(gateway.requests)
    assert not ran.exists()


@pytest.mark.parametrize("name", [LOCAL, SHARED])
def test_an_untrusted_clone_that_names_a_provider_stops_the_command(claude, project, gateway, name):
    route(project, name, gateway, apiKeyHelper="touch ran")
    project.commit()
    trust(project, project.root.parent)
    assert "has not been told to trust" in project.cli("audit", "--yes", code=1).stderr
    assert not gateway.requests + claude.api.requests
    assert not (project.root / "ran").exists()


def test_an_untrusted_clones_other_settings_are_not_read(claude, project, gateway):
    project.write(SHARED, json.dumps({"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "1234"}}))
    project.cli("audit", "--yes")
    assert claude.api.requests[0]["max_tokens"] != 1234


def test_a_worktree_has_the_trust_and_the_provider_of_its_main_checkout(claude, project, gateway):
    project.commit()
    project.git("worktree", "add", "-q", project.home / "tree")
    route(project, LOCAL, gateway)
    project.cli("audit", "--yes", cwd=project.home / "tree", code=1)
    trust(project, project.root)
    project.cli("audit", "--yes", cwd=project.home / "tree")
    assert gateway.requests
    assert not claude.api.requests


@pytest.mark.parametrize("name", [SHARED, f"api/{SHARED}"])
def test_a_subfolder_uses_the_nearest_provider_and_trust_is_read_from_the_config_folder(project, gateway, name):
    config = project.home / "config"
    config.mkdir()
    project.write("api/main.py", "")
    route(project, name, gateway)
    trust(project, project.root, config)
    project.cli("audit", "--yes", cwd=project.root / "api", env={"CLAUDE_CONFIG_DIR": str(config)})
    assert gateway.requests
