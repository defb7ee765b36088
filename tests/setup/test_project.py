"""`install --project`, and its undoing."""

import contextlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sessionwatch.setup import declaration
from support.claude import call, say, trust
from support.machine import copy_repository
from support.reviews import add
from support.workspace import Workspace

SETTINGS = ".claude/settings.json"
URL = "https://git.example.invalid/tools/sessionwatch.git"
ENABLED = {"sessionwatch@sessionwatch": True}


def declared_source(project):
    return json.loads(project.read(SETTINGS))["extraKnownMarketplaces"]["sessionwatch"]["source"]


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "permissions": { "allow": ["Bash(ls)", "Read"] },\n  "env": {"NAME": "é \\u00e9 }", "N": 1.50}\n}\n',
        '{\r\n\t"enabledPlugins": {\r\n\t\t"other@market": false\r\n\t}\r\n}\r\n',
        '{"extraKnownMarketplaces":{"market":{"source":{}}},"model":"opus"}',
    ],
    ids=["formatted", "tabs and CRLF", "one line"],
)
def test_the_rest_of_the_file_is_kept_through_installing_and_undoing(project, text):
    path = project.write(SETTINGS, text)
    project.cli("install", "--project", "--source", URL)
    first = path.read_bytes()
    expected = json.loads(text)
    expected.setdefault("enabledPlugins", {}).update(ENABLED)
    expected.setdefault("extraKnownMarketplaces", {})["sessionwatch"] = {"source": {"source": "git", "url": URL}}
    assert json.loads(first) == expected
    assert "claude plugin install" in project.cli("install", "--project").stdout
    assert path.read_bytes() == first

    project.cli("uninstall", "--project")
    assert json.loads(path.read_bytes()) == json.loads(text)
    assert (b"\r\n\t" in path.read_bytes()) == ("\r\n\t" in text)
    assert "nothing to remove" in project.cli("uninstall", "--project").stdout


def test_a_file_that_held_nothing_else_goes_with_it(project):
    project.cli("install", "--project", "--source", "tools/sessionwatch")
    assert declared_source(project) == {"source": "github", "repo": "tools/sessionwatch"}
    project.cli("uninstall", "--project")
    assert project.files() == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_editors_save_it(project, encoding):
    project.write(SETTINGS, '{"env": {"A": "é"}}'.encode(encoding))
    project.cli("install", "--project", "--source", URL)
    assert json.loads(project.read(SETTINGS))["env"] == {"A": "é"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": 1\n"b": 2}', "settings.json:3: is not valid JSON"),
        ('{\n// ours\n"a": 1}', "settings.json:2: has a comment"),
        ("[]", "is not a JSON object"),
        ('{\n"enabledPlugins": []}', "settings.json:2: enabledPlugins is not an object"),
        ('<<<<<<< HEAD\n{}\n=======\n{"a": 1}\n>>>>>>> theirs\n', "conflict markers"),
    ],
)
def test_a_broken_file_is_named_and_left_alone(project, text, message):
    project.write(SETTINGS, text)
    assert message in project.cli("install", "--project", "--source", URL, code=1).stderr
    assert project.read(SETTINGS) == text


@pytest.mark.parametrize(
    "arguments", [("--source", URL), ("--project", "--host", "codex"), ("--project", "--source", "..")]
)
def test_wrong_calls_write_nothing(project, arguments):
    project.cli("install", *arguments, code=2)
    assert project.files() == {}


def test_the_source_is_the_clones_origin_without_its_login_and_never_a_path_of_this_machine(project, home, monkeypatch):
    clone = Workspace(home, "clone")
    monkeypatch.setattr(declaration, "plugin_root", lambda: str(clone.root))
    assert "--source GIT_URL" in project.cli("install", "--project").stderr
    assert json.loads(project.read(SETTINGS)) == {"enabledPlugins": ENABLED}

    clone.git("remote", "add", "origin", URL.replace("//", "//me:password@"))
    assert project.cli("install", "--project").stderr == ""
    assert declared_source(project) == {"source": "git", "url": URL}


def test_it_warns_where_git_ignores_the_file(project):
    project.write(".gitignore", ".claude/\n")
    assert "reaches nobody" in project.cli("install", "--project", "--source", URL).stderr


@contextlib.contextmanager
def git_server(folder):
    """Serves the repositories in a folder on loopback, through git's own HTTP back end. Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            path, _, query = self.path.partition("?")
            env = {
                "PATH": os.defpath,
                "GIT_PROJECT_ROOT": str(folder),
                "GIT_HTTP_EXPORT_ALL": "1",
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("content-type", ""),
            }
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            answer = subprocess.check_output(["git", "http-backend"], input=body, env=env)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

        def do_GET(self):
            self.do_POST()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def is_guarded(project, claude):
    claude.session(["Go"], [call("Bash", command="touch marker"), say("Done.")], approve=True)
    marker = project.root / "marker"
    ran = marker.exists()
    marker.unlink(missing_ok=True)
    return not ran


@pytest.mark.client
def test_a_copy_in_the_repository_needs_no_install_and_doctor_finds_it(project, claude):
    copy_repository(project.root / "tools" / "sessionwatch")
    project.cli("approve", add(project), "--command", "touch marker")
    project.cli("install", "--project", "--source", "tools/sessionwatch")
    assert declared_source(project) == {"source": "directory", "path": "./tools/sessionwatch"}
    trust(project, project.root)
    claude.session(["Hello"])  # without a terminal, the first session only takes note of the marketplace
    assert is_guarded(project, claude)
    assert "recorded through claude" in project.cli("doctor", cwd=project.root / "tools").stdout

    project.cli("uninstall", "--project")
    assert not is_guarded(project, claude)


@pytest.mark.client
def test_a_teammate_needs_the_commands_that_we_print(project, home, claude):
    source = Workspace(home, "source")
    copy_repository(source.root)
    source.commit()
    source.git("clone", "-q", "--bare", ".", home / "served" / "sessionwatch.git")
    with git_server(home / "served") as url:
        project.cli("approve", add(project), "--command", "touch marker")
        printed = project.cli("install", "--project", "--source", f"{url}/sessionwatch.git").stdout
        declared = json.loads(project.read(SETTINGS))
        trust(project, project.root)
        assert not is_guarded(project, claude)
        for line in printed.splitlines():
            if line.startswith("    "):
                project.run(*line.split())
    assert is_guarded(project, claude)
    assert json.loads(project.read(SETTINGS)) == declared
    assert "recorded through claude" in project.cli("doctor").stdout


@pytest.mark.client
def test_uninstalling_from_this_machine_leaves_the_teams_declaration(project, claude):
    project.cli("install")
    project.cli("install", "--project", "--source", URL)
    declared = project.read(SETTINGS)
    project.cli("uninstall")
    assert project.read(SETTINGS) == declared
