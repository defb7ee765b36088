"""`install --project`: name the plugin in the project's own Claude Code settings, for teammates and cloud sessions."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sessionwatch.core.conflicts import refuse_conflicts
from sessionwatch.core.errors import BadFileError, Problem, UsageError
from sessionwatch.core.files import remove, require_inside, write_text
from sessionwatch.core.git import ask_git, ignored
from sessionwatch.core.jsonfile import line_of, parse_object, read_object
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.core.text import read_text
from sessionwatch.hosts.fields import object_at
from sessionwatch.hosts.setups import PLUGIN, PLUGIN_ID, Claude

SETTINGS = ".claude/settings.json"

_MARKETPLACES = "extraKnownMarketplaces"
_SWITCHES = "enabledPlugins"
_GITHUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_SSH_ADDRESS = re.compile(r"[\w.-]+@[\w.-]+:\S+")

Source = dict[str, Any]  # where a marketplace is, as Claude Code's settings say it


def declare(project: Project, place: str = "") -> Source | None:
    """Enables the plugin for the project, and says where to get it: from `place`, else from where this copy came.

    Returns that source, or None if we know no place that a teammate could reach.
    """
    path = Path(project.root, SETTINGS)
    text, settings = _read(project, path)
    source: Source | None = object_at(object_at(settings, _MARKETPLACES).get(PLUGIN), "source")
    if place:
        source = _source_at(project, place)
        if source is None:
            raise UsageError(
                f"--source {place} is no place where teammates could get the plugin. Give its git URL, OWNER/REPO on "
                "GitHub, or a folder inside this project that holds it."
            )
    source = source or _own_source(project)
    if source:
        settings.setdefault(_MARKETPLACES, {}).setdefault(PLUGIN, {})["source"] = source
    settings.setdefault(_SWITCHES, {})[PLUGIN_ID] = True
    _save(path, text, settings)
    return source


def withdraw(project: Project) -> bool:
    """Undoes `declare`. Returns whether there was anything to undo."""
    path = Path(project.root, SETTINGS)
    text, settings = _read(project, path)
    for section, key in ((_SWITCHES, PLUGIN_ID), (_MARKETPLACES, PLUGIN)):
        if key in settings.get(section, ()):
            del settings[section][key]
            if not settings[section]:
                del settings[section]
    return _save(path, text, settings)


def _save(path: Path, old_text: str, settings: dict[str, Any]) -> bool:
    """Writes the settings with the file's own indent, if they have changed. Returns whether they had."""
    if settings == json.loads(old_text):
        return False
    if settings or path.is_symlink():
        indent = re.search(r"^[ \t]+", old_text, re.MULTILINE)
        write_text(path, json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n")
    else:
        remove(path)
    return True


def _read(project: Project, path: Path) -> tuple[str, dict[str, Any]]:
    require_inside(project.root, path)
    text = refuse_conflicts(read_text(path), path)
    if not text.strip():
        return "{}\n", {}
    settings = parse_object(text, path, "Put its settings between { and }.")
    try:
        json.loads(text)  # unlike us, Claude Code lets no comment pass
    except json.JSONDecodeError as error:
        cause = "has a comment or a trailing comma, which plain JSON does not allow"
        raise BadFileError(Problem(path, error.lineno, cause, "Remove it.")) from None
    for parent, key in ((settings, _SWITCHES), (settings, _MARKETPLACES), (object_at(settings, _MARKETPLACES), PLUGIN)):
        if not isinstance(parent.get(key, {}), dict):
            raise BadFileError(Problem(path, line_of(text, key), f"{key} is not an object", "Make it one: {}."))
    return text, settings


def _own_source(project: Project) -> Source | None:
    """Returns the first place that others can reach too, among those that this machine has the plugin from."""
    known = Claude().marketplace_source()
    for place in (known.get("repo"), known.get("url"), known.get("path"), plugin_root(), _package_url()):
        if not isinstance(place, str):
            continue
        if source := _source_at(project, place) or _source_at(project, _origin_of(place)):
            return source
    return None


def _source_at(project: Project, place: str) -> Source | None:
    """Returns None for a place that only this machine has. A URL loses any login, since the file is committed."""
    if os.path.isdir(place):
        folder = Path(place).resolve()
        if not (folder.is_relative_to(project.root) and _holds_plugin(folder)):
            return None
        relative = folder.relative_to(project.root).as_posix()
        if ignored(project.root, [f"{relative}/plugin.json"]):  # as in a virtual environment
            return None
        return {"source": "directory", "path": f"./{relative}"}
    if place.startswith(("https://", "http://")):
        url = urlsplit(place)
        return {"source": "git", "url": f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"}
    if place.startswith("ssh://") or _SSH_ADDRESS.fullmatch(place):
        return {"source": "git", "url": place}
    if _GITHUB_NAME.fullmatch(place):
        return {"source": "github", "repo": place}
    return None


def _holds_plugin(folder: Path) -> bool:
    return read_object(str(folder), ".claude-plugin", "marketplace.json").get("name") == PLUGIN


def _origin_of(folder: str) -> str:
    """Returns the URL that a clone came from, or ""."""
    if not os.path.exists(os.path.join(folder, ".git")):
        return ""
    return os.fsdecode(ask_git(folder, "config", "--get", "remote.origin.url") or b"").strip()


def _package_url() -> str | None:
    """Returns the git URL or the folder that pip or uv installed this package from."""
    from importlib import metadata
    from urllib.request import url2pathname

    try:
        record = json.loads(metadata.distribution(PLUGIN).read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    if "dir_info" in record:
        return url2pathname(urlsplit(record["url"]).path)
    return str(record["url"]) if "vcs_info" in record else None
