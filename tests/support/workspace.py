"""A throw-away HOME with a git project in it, and the ways that a user and a host call us there."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from support.in_process import run_in_process
from support.machine import REPOSITORY, TOOLS

_PATH = [str(TOOLS / "bin"), str(Path(os.path.realpath(sys.executable)).parent), os.defpath]
_WINDOWS_NEEDS = {}
if sys.platform == "win32":
    _PATH[-1:] = [sys.base_prefix, os.path.dirname(shutil.which("git")), os.environ["SYSTEMROOT"] + r"\System32"]
    _WINDOWS_NEEDS = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")}
_NEW_GIT_FILES = {}


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


class Workspace:
    def __init__(self, home, name="shop"):
        self.home = home
        self.root = home / name
        self.observations = self.root / ".ai-engineering" / "observations"
        self.store = self.observations / "observations.yml"
        self.log = self.root / ".ai-engineering" / "state" / "observation-events.ndjson"
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join(_PATH),
            "LANG": "C.UTF-8",
            "GIT_AUTHOR_NAME": "test",
            "GIT_AUTHOR_EMAIL": "test@example.invalid",
            "GIT_COMMITTER_NAME": "test",
            "GIT_COMMITTER_EMAIL": "test@example.invalid",
        }
        if sys.platform == "win32":
            # Git for Windows comes set to convert line ends.
            self.env |= {**_WINDOWS_NEEDS, "USERPROFILE": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
        self.root.mkdir(parents=True, exist_ok=True)
        if not (self.root / ".git").exists():
            self._init_git()

    def _init_git(self):
        """Git makes the first repository. The rest get what it needs of that one, which spares each a process."""
        folder = self.root / ".git"
        if not _NEW_GIT_FILES:
            self.git("init", "-q", "-b", "main", "--template=")
            _NEW_GIT_FILES.update({name: (folder / name).read_bytes() for name in ("HEAD", "config")})
            return
        for each in (folder, folder / "objects", folder / "refs"):
            each.mkdir()
        for name, content in _NEW_GIT_FILES.items():
            (folder / name).write_bytes(content)

    def run(self, *command, stdin="", code=0, env=None, cwd=None, timeout=120):
        """Run a program with an emptied environment, and check its exit code unless `code` is None."""
        done = subprocess.run(
            [str(word) for word in command],
            input=_as_bytes(stdin),
            capture_output=True,
            cwd=cwd or self.root,
            env={**self.env, **(env or {})},
            timeout=timeout,
        )
        return _checked(done.args, done.returncode, done.stdout, done.stderr, wanted=code)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout

    def commit(self, message="work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def cli(self, *arguments, stdin="", code=0, env=None, cwd=None):
        """Run `sessionwatch` in this process. Where the process is the subject, use `cli_process`."""
        if threading.current_thread() is not threading.main_thread():  # threads share one folder and environment
            return self.cli_process(*arguments, stdin=stdin, code=code, env=env, cwd=cwd)
        words = [str(word) for word in arguments]
        env = {**self.env, **(env or {})}
        outcome = run_in_process(words, stdin=_as_bytes(stdin), env=env, cwd=cwd or self.root)
        return _checked(words, *outcome, wanted=code)

    def cli_process(self, *arguments, env=None, **options):
        """Run `sessionwatch` as a new process. No input may ever give a traceback."""
        env = {"PYTHONPATH": str(REPOSITORY / "generator"), **(env or {})}
        result = self.run(sys.executable, "-m", "sessionwatch", *arguments, env=env, **options)
        assert "Traceback (most recent call last):\n  File" not in result.stderr, result.stderr
        return result

    def hook(self, event, plugin=REPOSITORY, env=None, **payload):
        """Send a payload through the shipped hook command; returns its reply, or None if it was silent."""
        payload = {"hook_event_name": event, "session_id": "session-1", "cwd": str(self.root), **payload}
        result = self.raw_hook(json.dumps(payload), plugin=plugin, env=env)
        assert result.stderr == ""
        return result.json if result.stdout else None

    def raw_hook(self, stdin, plugin=REPOSITORY, env=None, **options):
        env = {"CLAUDE_PLUGIN_ROOT": str(plugin), **(env or {})}
        if sys.platform == "win32":  # a shell is slow to start there; tests/setup/test_hook_shells.py tries each
            return self.run(sys.executable, "-I", "-S", plugin / "hooks/entry.py", stdin=stdin, env=env, **options)
        return self.run("/bin/sh", "-c", hook_command(), stdin=stdin, env=env, **options)

    def events(self):
        if not self.log.exists():
            return []
        return [json.loads(line) for line in self.log.read_text().split("\n") if line]

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def configure(self, **settings):
        self.write(".ai-engineering/observations/config.json", json.dumps(settings))

    def files(self):
        """Every file outside .git, with its bytes."""
        found = (path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}


def hook_command(event="PreToolUse"):
    return json.loads((REPOSITORY / "hooks" / "hooks.json").read_text())["hooks"][event][0]["hooks"][0]["command"]


def _as_bytes(stdin):
    return stdin if isinstance(stdin, bytes) else stdin.encode()


def _as_text(output):
    return output.decode(errors="replace").replace(os.linesep, "\n")


def _checked(command, code, stdout, stderr, wanted):
    result = Result(command, code, _as_text(stdout), _as_text(stderr))
    assert wanted is None or code == wanted, f"exit {code}\n{result.stdout}{result.stderr}"
    return result
