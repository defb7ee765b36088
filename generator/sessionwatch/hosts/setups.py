"""Register us with each host's plugin system, which is driven through its own client and read from its files.

All but Gemini read Claude Code's manifests and hook config.
"""

from __future__ import annotations

import contextlib
import glob
import json
import os
import shlex
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

from sessionwatch import __version__
from sessionwatch.core import processes
from sessionwatch.core.errors import BadFileError, Problem, SessionwatchError
from sessionwatch.core.files import write_text
from sessionwatch.core.jsonfile import read_object
from sessionwatch.core.project import find_project
from sessionwatch.core.text import read_text, shorten
from sessionwatch.hosts import CLAUDE, CODEX, COPILOT, GEMINI
from sessionwatch.hosts.fields import object_at, objects_in, text_at
from sessionwatch.hosts.gemini.hooks import KINDS, READERS

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PLUGIN = "sessionwatch"  # the marketplace has this name too
PLUGIN_ID = f"{PLUGIN}@{PLUGIN}"
CLIENT_PATIENCE_SECONDS = 180


class Hook(NamedTuple):
    """A hook's command line, and the variables that the host sets for it."""

    command: str
    environment: dict[str, str]


class Setup(ABC):
    NEXT_STEP = "Start a new session."  # what people must do after an install

    @abstractmethod
    def register(self, plugin: str) -> None:
        """Has the host load the plugin in this folder, in place of any copy that it had."""

    @abstractmethod
    def unregister(self) -> None:
        """Undoes that, and also an install that was made with the host's own commands."""

    @abstractmethod
    def registered_hook(self) -> Hook | None:
        """Returns the hook that the host runs in the working folder, if it has ours."""

    def hook_shell(self) -> list[str]:
        """Returns the shell that the host hands a hook's command to on this machine."""
        return _shell_for_hooks("bash")


class Claude(Setup):
    NEXT_STEP = "Start a new session, or type /reload-plugins in one that is open."

    def register(self, plugin: str) -> None:
        _run_client("claude", "plugin", "marketplace", "add", plugin)
        was_installed = any(id == PLUGIN_ID and install.get("scope") == "user" for id, install in self._installs())
        _run_client("claude", "plugin", "update" if was_installed else "install", PLUGIN_ID, "--scope", "user")
        if _switches(CLAUDE.home(), "settings.json").get(PLUGIN_ID) is not True:
            _run_client("claude", "plugin", "enable", PLUGIN_ID, "--scope", "user")

    def unregister(self) -> None:
        for id, install in self._installs():
            if install.get("scope") == "user":
                _run_client("claude", "plugin", "uninstall", id, "--scope", "user")
        if self.marketplace_source():
            # In a project's folder, this would also take the marketplace out of that project's committed settings.
            _run_client("claude", "plugin", "marketplace", "remove", PLUGIN, cwd=CLAUDE.home())

    def registered_hook(self) -> Hook | None:
        folders = [self._folder(id, install) for id, install in self._installs() if self._is_on_here(id, install)]
        # A marketplace on this disk needs no install: it is enough that a project's settings enable its plugin.
        if self.marketplace_source().get("source") == "directory" and self._is_on_here(PLUGIN_ID, {}):
            folders.append(text_at(self.marketplace_source(), "path"))
        return first_hook(folders)

    def hook_shell(self) -> list[str]:
        if sys.platform == "win32" and (bash := git_bash()):
            return bash
        return _shell_for_hooks("/bin/sh")

    def marketplace_source(self, name: str = PLUGIN) -> dict[str, Any]:
        """Returns where Claude Code has a marketplace from, or nothing."""
        return object_at(read_object(CLAUDE.home(), "plugins", "known_marketplaces.json").get(name), "source")

    def _installs(self) -> list[tuple[str, dict[str, Any]]]:
        plugins = object_at(read_object(CLAUDE.home(), "plugins", "installed_plugins.json"), "plugins")
        return [(id, install) for id in _ours(plugins) for install in objects_in(plugins[id])]

    def _is_on_here(self, id: str, install: dict[str, Any]) -> bool:
        """An install may be for one project alone, and the nearest settings may switch any of them off."""
        here = find_project(os.getcwd())
        project = text_at(install, "projectPath") or (here.root if here else os.getcwd())
        if not (os.getcwd() + os.sep).startswith(os.path.realpath(project) + os.sep):
            return False
        switches = _switches(CLAUDE.home(), "settings.json")
        for name in ("settings.json", "settings.local.json"):
            switches |= _switches(project, ".claude", name)
        return bool(switches.get(id))

    def _folder(self, id: str, install: dict[str, Any]) -> str:
        """A plugin in a marketplace on this disk is loaded where it lies; any other, from the cache."""
        source = self.marketplace_source(id.partition("@")[2])
        relative = text_at(install.get("entryDeclarations"), "relativeSource")
        if source.get("source") == "directory" and relative:
            return os.path.normpath(os.path.join(text_at(source, "path"), relative))
        return text_at(install, "installPath")


class Codex(Setup):
    NEXT_STEP = (
        "Start codex, type /hooks and trust the sessionwatch hooks. Until you do, and again after each upgrade, "
        "Codex does not run them.\nIn each project, run `sessionwatch sync` to give it what was learned."
    )

    def register(self, plugin: str) -> None:
        self.unregister()
        _run_client("codex", "plugin", "marketplace", "add", plugin)
        _run_client("codex", "plugin", "add", PLUGIN_ID)

    def unregister(self) -> None:
        for id in _ours(self._setting("plugins")):
            _run_client("codex", "plugin", "remove", id)
        if PLUGIN in self._setting("marketplaces"):
            _run_client("codex", "plugin", "marketplace", "remove", PLUGIN)

    def registered_hook(self) -> Hook | None:
        plugins = self._setting("plugins")
        versions = []
        for id in _ours(plugins):
            if object_at(plugins, id).get("enabled") is not False:
                folder = os.path.join(CODEX.home(), "plugins", "cache", id.partition("@")[2], PLUGIN)
                versions += glob.glob(os.path.join(glob.escape(folder), "*"))
        return first_hook(sorted(versions, key=os.path.getmtime, reverse=True))

    def hook_shell(self) -> list[str]:
        """Returns the user's login shell, if it is one that Codex knows."""
        login_shell = ""
        if sys.platform != "win32":
            import pwd

            with contextlib.suppress(KeyError):  # a container's user may have no entry
                login_shell = pwd.getpwuid(os.getuid()).pw_shell
        is_known = os.path.basename(login_shell) in ("sh", "bash", "zsh")
        return _shell_for_hooks(login_shell if is_known else "sh")

    def _setting(self, name: str) -> dict[str, Any]:
        path = os.path.join(CODEX.home(), "config.toml")
        try:
            return object_at(tomllib.loads(read_text(path)), name)
        except tomllib.TOMLDecodeError as error:
            raise BadFileError(Problem(path, 0, f"is not valid TOML: {error}", "Correct that line.")) from None


class Copilot(Setup):
    def register(self, plugin: str) -> None:
        self.unregister()
        _run_client("copilot", "plugin", "marketplace", "add", plugin)
        _run_client("copilot", "plugin", "install", PLUGIN_ID)

    def unregister(self) -> None:
        for id in self._enabled():
            if os.path.isdir(self._folder(id)):
                _run_client("copilot", "plugin", "uninstall", id)
        if PLUGIN in self._marketplaces():
            _run_client("copilot", "plugin", "marketplace", "remove", PLUGIN, "--force")

    def registered_hook(self) -> Hook | None:
        return first_hook(map(self._folder, self._enabled()))

    def _enabled(self) -> list[str]:
        switches = _switches(COPILOT.home(), "settings.json")
        return [id for id in _ours(switches) if switches[id]]

    def _folder(self, id: str) -> str:
        """Our own marketplace, if it is on this disk, is loaded where it lies. Any other plugin is copied."""
        source = object_at(self._marketplaces().get(PLUGIN), "source")
        if id == PLUGIN_ID and source.get("source") == "directory":
            return text_at(source, "path")
        return os.path.join(COPILOT.home(), "installed-plugins", id.partition("@")[2], PLUGIN)

    def _marketplaces(self) -> dict[str, Any]:
        return object_at(read_object(COPILOT.home(), "settings.json"), "extraKnownMarketplaces")


class Gemini(Setup):
    """It gets an extension with a hook config of its own, since its events have other names."""

    NEXT_STEP = (
        "Trust a project's folder when Gemini asks: in any other it runs no hooks and finds no skills.\n"
        "In each project, run `sessionwatch sync` to give it the review skill and what was learned."
    )

    def __init__(self) -> None:
        self._record = os.path.join(GEMINI.home(), "extensions", PLUGIN)

    def register(self, plugin: str) -> None:
        extension = self._write_extension(plugin)
        self.unregister()
        # With --consent, Gemini would trust its working folder for good. So it works in ours, trusted for this call.
        trust = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        _run_client("gemini", "extensions", "link", extension, "--consent", cwd=extension, env=trust)

    def unregister(self) -> None:
        if self._linked() and not os.path.exists(self._linked()):  # Gemini cannot remove a link whose folder is gone
            shutil.rmtree(self._record)
        elif os.path.isdir(self._record):
            _run_client("gemini", "extensions", "uninstall", PLUGIN)

    def registered_hook(self) -> Hook | None:
        if self._linked() and (entry := _hook_entry(self._linked(), "BeforeTool")):
            return Hook(text_at(entry, "command"), object_at(entry, "env"))
        return None

    def _write_extension(self, plugin: str) -> str:
        """Returns its folder. It has no skills: beside a project's mirrors, Gemini would warn of a conflict."""
        extension = os.path.join(plugin, "gemini-extension")
        entry = _hook_entry(plugin)
        hook = {**entry, "name": PLUGIN, "env": {"CLAUDE_PLUGIN_ROOT": plugin}, "timeout": entry["timeout"] * 1000}
        groups: dict[str, list[dict[str, object]]] = {event: [{"hooks": [hook]}] for event in KINDS}
        groups["BeforeTool"][0]["matcher"] = f"^(?!({'|'.join(READERS)})$)"
        files = {
            "gemini-extension.json": {"name": PLUGIN, "version": __version__},
            os.path.join("hooks", "hooks.json"): {"hooks": groups},
        }
        for name, content in files.items():
            write_text(os.path.join(extension, name), json.dumps(content, indent=2) + "\n")
        return extension

    def _linked(self) -> str:
        """Returns the folder that Gemini has linked under our name, or ""."""
        record = read_object(self._record, ".gemini-extension-install.json")
        return text_at(record, "source") if record.get("type") == "link" else ""


def setup_of(host: str) -> Setup:
    setups: dict[str, type[Setup]] = {"claude": Claude, "codex": Codex, "copilot": Copilot, "gemini": Gemini}
    return setups[host]()


def find_client(program: str, remedy: str = "Install it, or name another agent with --host.") -> str:
    """Returns the path of a host's client."""
    path = processes.find_program(program)
    if path is None and program == "claude":  # inside a session it says where it is, as in an editor that bundles it
        path = processes.find_program(os.environ.get("CLAUDE_CODE_EXECPATH") or program)
    if path is None:
        raise SessionwatchError(f"`{program}` is not on PATH. {remedy}")
    return path


def _run_client(program: str, *arguments: str, cwd: str | None = None, env: dict[str, str] | None = None) -> None:
    shown = shlex.join([program, *arguments])
    try:
        done = processes.run([find_client(program), *arguments], timeout=CLIENT_PATIENCE_SECONDS, cwd=cwd, env=env)
    except processes.LateError:
        raise SessionwatchError(f"`{shown}` did not finish. Run it yourself to see what it waits for.") from None
    if done.returncode:
        said = shorten((done.stderr.strip() or done.stdout).decode(errors="replace")[-400:], 400)
        raise SessionwatchError(f"`{shown}` failed: {said}\nMend that or update {program}, then run this again.")


def _ours(ids: Iterable[str]) -> list[str]:
    """Those of a host's plugin ids that are ours, from whichever marketplace."""
    return [id for id in ids if id.startswith(f"{PLUGIN}@")]


def _hook_entry(plugin: str, event: str = "PreToolUse") -> dict[str, Any]:
    """Returns an event's first entry in a plugin's hook config, or an empty one."""
    config = object_at(read_object(plugin, "hooks", "hooks.json"), "hooks")
    for group in objects_in(config.get(event)):
        for entry in objects_in(group.get("hooks")):
            return entry
    return {}


def first_hook(plugins: Iterable[str]) -> Hook | None:
    """Returns `registered_hook` for a host that shares Claude Code's hook config and may load us from these folders."""
    for plugin in plugins:
        if command := text_at(_hook_entry(plugin), "command"):
            return Hook(command, {"CLAUDE_PLUGIN_ROOT": plugin})
    return None


def _shell_for_hooks(name: str) -> list[str]:
    """Returns the words that go before a hook's command: this POSIX shell, or on Windows the newest PowerShell."""
    if sys.platform == "win32":
        if path := processes.find_program("pwsh") or processes.find_program("powershell"):
            return [path, "-NoProfile", "-NonInteractive", "-Command"]
        name = "powershell"
    elif path := shutil.which(name) or shutil.which(name, path=os.defpath):
        return [path, "-c"]
    raise SessionwatchError(f"Hooks are run by `{name}`, which is not on PATH. Install it.")


def git_bash() -> list[str] | None:
    """Returns the bash of Git for Windows, if there is one. A `bash` on PATH could be WSL's."""
    candidates = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")]
    if git := processes.find_program("git"):
        candidates.append(os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe"))
    for path in candidates:
        if os.path.isfile(path):
            return [path, "-c"]
    return None


def _switches(*settings: str) -> dict[str, Any]:
    return object_at(read_object(*settings), "enabledPlugins")
