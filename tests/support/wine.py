"""A Windows CPython under Wine. It shows how Python and cmd.exe behave on Windows, but it is not Windows."""

import contextlib
import json
import os
import subprocess
import tempfile

from support.machine import TOOLS, missing, tool
from support.workspace import Workspace

PYTHON = TOOLS / "windows-python" / "python.exe"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@contextlib.contextmanager
def wine_prefix():
    """Yields the variables that choose Wine's own folder, which is kept because it takes long to make."""
    wine = tool("wine")
    if not (TOOLS / "windows-packages" / "installed.txt").exists():
        missing("a Windows Python")
    import fcntl

    prefix = TOOLS / "cache" / "wine"
    prefix.mkdir(parents=True, exist_ok=True)
    variables = {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder="}
    with open(prefix / "lock", "w") as lock, tempfile.TemporaryDirectory() as home:
        env = {**variables, "HOME": home, "PATH": os.defpath}
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "ready").exists():
            subprocess.run([wine, "winecfg", "-v", "win10"], env=env, check=True, **_QUIET)
            (prefix / "ready").touch()
        fcntl.flock(lock, fcntl.LOCK_UN)
        # Wine's services live as long as any program does. Started by a test's command, they would hold its pipes.
        wait = [wine, PYTHON, "-I", "-S", "-c", "print(flush=True); input()"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(wait, env=env, **pipes) as keeper:
            keeper.stdout.readline()
            yield variables
            keeper.stdin.write(b"\n")


_QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

# Wine sets these two itself, so they are set again from inside.
_WITH_OWN_HOME = (
    "import os, subprocess, sys; os.environ.update(USERPROFILE=sys.argv[1], APPDATA=sys.argv[1]); "
    "sys.exit(subprocess.call(sys.argv[2:]))"
)


class WindowsWorkspace(Workspace):
    """A project whose commands and hooks run on the Windows Python, with no POSIX shell and no git in reach."""

    def __init__(self, home, plugin, variables, name="my shöp"):
        super().__init__(home, name)
        self.plugin = plugin
        self.windows_env = {**variables, "WINEPATH": windows_path(PYTHON.parent)}

    def windows(self, *command, env=None, **options):
        """Runs a Windows program or batch file."""
        starter = [tool("wine"), PYTHON, "-I", "-S", "-c", _WITH_OWN_HOME, windows_path(self.home)]
        result = self.run(*starter, *command, env={**self.windows_env, **(env or {})}, timeout=600, **options)
        result.stdout = result.stdout.replace("\r\n", "\n")
        assert "Traceback (most recent call last)" not in result.stderr, result.stderr
        return result

    def cli(self, *arguments, env=None, **options):
        """Runs the plugin's launcher for cmd.exe and PowerShell."""
        env = {"SESSIONWATCH_PYTHON": windows_path(PYTHON), **(env or {})}
        return self.windows(windows_path(self.plugin / "bin" / "sessionwatch.cmd"), *arguments, env=env, **options)

    def python(self, code, *arguments, **options):
        """Runs Python code that can import the plugin's source."""
        script = self.home / "script.py"
        script.write_text(f"import sys\nsys.path.insert(0, {windows_path(self.plugin / 'generator')!r})\n{code}")
        return self.windows(windows_path(PYTHON), windows_path(script), *arguments, **options)

    def hook(self, event, **payload):
        """Sends a payload to the hook's Python, as run.ps1 does. No PowerShell runs under Wine."""
        payload = {"hook_event_name": event, "session_id": "session-1", "cwd": windows_path(self.root), **payload}
        entry = windows_path(self.plugin) + "/hooks/entry.py"
        result = self.windows(windows_path(PYTHON), "-I", "-S", entry, stdin=json.dumps(payload, ensure_ascii=False))
        assert result.stderr == ""
        return result.json if result.stdout else None
