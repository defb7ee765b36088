import gc
import os
import subprocess

import pytest
from hypothesis import settings

from support.claude import Claude
from support.machine import REPOSITORY, TOOLS, copy_repository, loopback_only
from support.sessions import Session
from support.workspace import Workspace

pytest_plugins = ["support.portability"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_REAL_ENVIRONMENT = dict(os.environ)


def pytest_collection_finish():
    gc.freeze()  # the collector would otherwise walk every module and test, again and again


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test out of the real home folder, and away from a real agent's settings."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))  # its name on Windows
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "CODEX", "COPILOT", "GEMINI", "XDG_", "SESSIONWATCH")):
            monkeypatch.delenv(name)
    return folder


@pytest.fixture
def project(home):
    return Workspace(home)


@pytest.fixture
def session(project):
    return Session(project)


@pytest.fixture
def offline():
    """For the rest of the test there is no network but loopback. Start mock servers after this."""
    with loopback_only() as isolated:
        yield isolated


@pytest.fixture(scope="session")
def index_environment():
    """What pip and uv need to reach the package index from an otherwise emptied environment."""
    wanted = ("PIP_", "UV_", "SSL_CERT", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    return {name: value for name, value in _REAL_ENVIRONMENT.items() if name.upper().startswith(wanted)}


@pytest.fixture(scope="session")
def launcher_environment():
    """The environment that the launcher builds on first use, built once while there is a network."""
    cache = TOOLS / "cache"
    env = {**_REAL_ENVIRONMENT, "XDG_CACHE_HOME": str(cache)}
    subprocess.run([REPOSITORY / "bin" / "sessionwatch", "--version"], env=env, check=True, capture_output=True)
    return [path for path in (cache / "sessionwatch").glob("env-*") if path.is_dir()]


@pytest.fixture
def plugin(tmp_path, home, launcher_environment):
    """A copy of the plugin in a folder with another name, whose launcher has been used before."""
    cache = home / ".cache" / "sessionwatch"
    cache.mkdir(parents=True)
    for environment in launcher_environment:
        (cache / environment.name).symlink_to(environment)
    return copy_repository(tmp_path / "cache" / "x" / "1.2.3")


@pytest.fixture
def claude(project, offline):
    client = Claude(project)
    yield client
    client.api.shutdown()
    client.api.server_close()
