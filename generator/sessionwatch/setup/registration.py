"""Give a host its own copy of the plugin, so that it keeps working whatever becomes of the copy that we run from."""

import os
import shutil
import sys
from pathlib import Path

import sessionwatch
from sessionwatch import hosts
from sessionwatch.core import processes
from sessionwatch.core.errors import BadFileError, SessionwatchError
from sessionwatch.core.files import Lock, WriteError, when_free
from sessionwatch.core.project import plugin_root
from sessionwatch.hosts.setups import find_client, setup_of
from sessionwatch.setup import link_script

PLUGIN_PARTS = (".claude-plugin", "bin", "hooks", "skills", "templates", "plugin.json", "requirements.lock")


def install(host: str) -> Path | None:
    """Copies the plugin and registers the copy. Repeating it upgrades. Returns the script that it wrote, if any."""
    find_client(host)
    with _lock():
        _copy_plugin(copies() / host)
        setup_of(host).register(str(copies() / host))
    # Only Claude Code puts a plugin's bin folder on PATH. Elsewhere the review skill needs another way to us.
    if host == "claude" or link_script.anothers_file():
        return None
    return link()


def uninstall(host: str) -> bool:
    """Returns whether the host had us. Projects are not touched."""
    setup = setup_of(host)
    folder = copies() / host
    had_us = folder.exists() or setup.registered_hook() is not None
    with _lock():
        setup.unregister()
        if had_us and not any(_may_need_us(name) for name in hosts.HOSTS if name != host):
            link_script.remove_script()
        shutil.rmtree(folder, ignore_errors=True)
    return had_us


def link() -> Path:
    return link_script.write_script(Path(plugin_root()), _own_python(), [copies() / host for host in hosts.HOSTS])


def copies() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share").absolute() / "sessionwatch"


def _may_need_us(host: str) -> bool:
    try:
        return setup_of(host).registered_hook() is not None
    except BadFileError:
        return True


def _lock() -> Lock:
    try:
        copies().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WriteError(copies(), error) from None
    return Lock(str(copies() / "lock"))


def _copy_plugin(folder: Path) -> None:
    """Build the copy beside the old one and then swap them: sessions may be running it, and so may we."""
    new, old = folder.with_suffix(".new"), folder.with_suffix(".old")
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        _assemble(new)
        try:
            if folder.exists():
                when_free(lambda: folder.rename(old))
            when_free(lambda: new.rename(folder))
        finally:
            if old.exists() and not folder.exists():  # the swap broke off halfway
                when_free(lambda: old.rename(folder))
    except shutil.Error as error:
        raise SessionwatchError(f"{folder} could not be written: {error.args[0][0][2]}. Check the disk.") from None
    except OSError as error:
        raise WriteError(folder, error) from None
    finally:
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)


def _assemble(folder: Path) -> None:
    source, package = Path(plugin_root()), Path(sessionwatch.__file__).parent
    unwanted = shutil.ignore_patterns("__pycache__", "plugin")  # in a wheel, the other parts lie in plugin/
    shutil.copytree(package, folder / "generator" / "sessionwatch", ignore=unwanted)
    for part in PLUGIN_PARTS:
        if (source / part).is_dir():
            shutil.copytree(source / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(source / part, folder / part)
    (folder / "bin" / "sessionwatch").chmod(0o755)
    if python := _own_python():
        (folder / "installed-python").write_bytes(os.fsencode(python) + b"\n")


def _own_python() -> str:
    """Returns this Python, if the launcher can use it in place of downloading our packages again."""
    if (Path(sys.prefix) / "ready").exists():  # the launcher's own, which it replaces when the packages change
        return ""
    # The launcher isolates Python, which hides packages that `pip install --user` put in the home folder.
    probe = processes.run([sys.executable, "-I", "-c", "import typer, yaml, msgspec"], timeout=120)
    return "" if probe.returncode else sys.executable
