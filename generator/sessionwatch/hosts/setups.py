"""Register us with each host, through its own client. All but Gemini read Claude Code's manifests and hook config."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import shutil
import sys
from abc import ABC, abstractmethod
from typing import Any

from sessionwatch import __version__
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import write_text
from sessionwatch.core.project import find_project
from sessionwatch.core.text import read_text
from sessionwatch.hosts import CLAUDE, CODEX, COPILOT, GEMINI
from sessionwatch.hosts.fields import object_at, objects_in, text_at
from sessionwatch.hosts.gemini.hooks import KINDS, READERS
from sessionwatch.hosts.plugins import (
    PLUGIN,
    PLUGIN_ID,
    Hook,
    first_hook,
    git_bash,
    hook_entry,
    ours,
    read_object,
    run_client,
    shell_for_hooks,
)

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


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
        return shell_for_hooks("bash")


class Claude(Setup):
    NEXT_STEP = "Start a new session, or type /reload-plugins in one that is open."

    def register(self, plugin: str) -> None:
        run_client("claude", "plugin", "marketplace", "add", plugin)
        was_installed = any(id == PLUGIN_ID and install.get("scope") == "user" for id, install in self._installs())
        run_client("claude", "plugin", "update" if was_installed else "install", PLUGIN_ID, "--scope", "user")
        if _switches(CLAUDE.home(), "settings.json").get(PLUGIN_ID) is not True:
            run_client("claude", "plugin", "enable", PLUGIN_ID, "--scope", "user")

    def unregister(self) -> None:
        for id, install in self._installs():
            if install.get("scope") == "user":
                run_client("claude", "plugin", "uninstall", id, "--scope", "user")
        if self.marketplace_source():
            # In a project's folder, this would also take the marketplace out of that project's committed settings.
            run_client("claude", "plugin", "marketplace", "remove", PLUGIN, cwd=CLAUDE.home())

    def registered_hook(self) -> Hook | None:
        folders = [self._folder(id, install) for id, install in self._installs() if self._is_on_here(id, install)]
        # A marketplace on this disk needs no install: it is enough that a project's settings enable its plugin.
        if self.marketplace_source().get("source") == "directory" and self._is_on_here(PLUGIN_ID, {}):
            folders.append(text_at(self.marketplace_source(), "path"))
        return first_hook(folders)

    def hook_shell(self) -> list[str]:
        if sys.platform == "win32" and (bash := git_bash()):
            return bash
        return shell_for_hooks("/bin/sh")

    def marketplace_source(self, name: str = PLUGIN) -> dict[str, Any]:
        """Returns where Claude Code has a marketplace from, or nothing."""
        return object_at(read_object(CLAUDE.home(), "plugins", "known_marketplaces.json").get(name), "source")

    def _installs(self) -> list[tuple[str, dict[str, Any]]]:
        plugins = object_at(read_object(CLAUDE.home(), "plugins", "installed_plugins.json"), "plugins")
        return [(id, install) for id in ours(plugins) for install in objects_in(plugins[id])]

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
        run_client("codex", "plugin", "marketplace", "add", plugin)
        run_client("codex", "plugin", "add", PLUGIN_ID)

    def unregister(self) -> None:
        for id in ours(self._setting("plugins")):
            run_client("codex", "plugin", "remove", id)
        if PLUGIN in self._setting("marketplaces"):
            run_client("codex", "plugin", "marketplace", "remove", PLUGIN)

    def registered_hook(self) -> Hook | None:
        plugins = self._setting("plugins")
        versions = []
        for id in ours(plugins):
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
        return shell_for_hooks(login_shell if is_known else "sh")

    def _setting(self, name: str) -> dict[str, Any]:
        path = os.path.join(CODEX.home(), "config.toml")
        try:
            return object_at(tomllib.loads(read_text(path)), name)
        except tomllib.TOMLDecodeError as error:
            raise BadFileError(Problem(path, 0, f"is not valid TOML: {error}", "Correct that line.")) from None


class Copilot(Setup):
    def register(self, plugin: str) -> None:
        self.unregister()
        run_client("copilot", "plugin", "marketplace", "add", plugin)
        run_client("copilot", "plugin", "install", PLUGIN_ID)

    def unregister(self) -> None:
        for id in self._enabled():
            if os.path.isdir(self._folder(id)):
                run_client("copilot", "plugin", "uninstall", id)
        if PLUGIN in self._marketplaces():
            run_client("copilot", "plugin", "marketplace", "remove", PLUGIN, "--force")

    def registered_hook(self) -> Hook | None:
        return first_hook(map(self._folder, self._enabled()))

    def _enabled(self) -> list[str]:
        switches = _switches(COPILOT.home(), "settings.json")
        return [id for id in ours(switches) if switches[id]]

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
        run_client("gemini", "extensions", "link", extension, "--consent", cwd=extension, env=trust)

    def unregister(self) -> None:
        if self._linked() and not os.path.exists(self._linked()):  # Gemini cannot remove a link whose folder is gone
            shutil.rmtree(self._record)
        elif os.path.isdir(self._record):
            run_client("gemini", "extensions", "uninstall", PLUGIN)

    def registered_hook(self) -> Hook | None:
        if self._linked() and (entry := hook_entry(self._linked(), "BeforeTool")):
            return Hook(text_at(entry, "command"), object_at(entry, "env"))
        return None

    def _write_extension(self, plugin: str) -> str:
        """Returns its folder. It has no skills: beside a project's mirrors, Gemini would warn of a conflict."""
        extension = os.path.join(plugin, "gemini-extension")
        entry = hook_entry(plugin)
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


def _switches(*settings: str) -> dict[str, Any]:
    return object_at(read_object(*settings), "enabledPlugins")
