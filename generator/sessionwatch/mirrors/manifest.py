"""Generate .claude-plugin/plugin.json, the only manifest that Claude Code reads, from the root plugin.json."""

import json
import os
import re
from pathlib import Path
from typing import Any

from sessionwatch.core import local_state
from sessionwatch.core.conflicts import conflict_line, conflict_sides, refuse_conflicts
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.git import ask_git
from sessionwatch.core.jsonfile import line_of, parse_object
from sessionwatch.core.project import Project
from sessionwatch.core.text import decode, read_text
from sessionwatch.generated.changes import Change, SyncResult, write_changes

ROOT_MANIFEST = "plugin.json"
CLAUDE_MANIFEST = ".claude-plugin/plugin.json"

_NOT_FOR_CLAUDE = ("$schema", "extensions")
_LAST_SYNCED = "manifest.json"
_AS_AN_OBJECT = 'Write it as {"name": "your-plugin"}.'


def is_plugin(project: Project) -> bool:
    """Other products have a plugin.json too, so it takes a second sign."""
    if os.path.isfile(os.path.join(project.root, CLAUDE_MANIFEST)):
        return True
    if not os.path.isfile(os.path.join(project.root, ROOT_MANIFEST)):
        return False
    if any(os.path.isdir(os.path.join(project.root, folder)) for folder in (".claude-plugin", "skills")):
        return True
    try:
        return "agent-plugins.org" in read_text(os.path.join(project.root, ROOT_MANIFEST))
    except BadFileError:
        return False


def sync_manifest(project: Project, *, write: bool = True, force: bool = False) -> SyncResult:
    """Keys that only Claude Code's manifest has are kept, and a value that a person wrote there is never replaced."""
    source, target = (os.path.join(project.root, name) for name in (ROOT_MANIFEST, CLAUDE_MANIFEST))
    if not (os.path.isfile(source) and is_plugin(project)) or os.path.realpath(source) == os.path.realpath(target):
        return SyncResult()
    if not Path(os.path.realpath(target)).is_relative_to(os.path.realpath(project.root)):
        cause = "is behind a link that leads outside the project, so it was not written"
        return SyncResult(problems=[Problem(CLAUDE_MANIFEST, 0, cause, "Replace the link with a real file or folder.")])
    try:
        root = _root_manifest(read_text(source))
        if not isinstance(root.get("name"), str):
            raise BadFileError(Problem(ROOT_MANIFEST, 1, "has no name", 'Add "name": "your-plugin".'))
        old_text = read_text(target)
        old = _current(old_text, force)
    except BadFileError as error:
        return SyncResult(problems=list(error.problems))
    own = _written_by_hand(project, root, old)
    new = root | {key: old[key] for key in own if key not in root}
    text = json.dumps(new, indent=2, ensure_ascii=False) + "\n"
    change = Change(CLAUDE_MANIFEST, old_text.encode() or None, text.encode(errors="replace"))
    clashes = [key for key in own if key in root]
    if clashes and not force:
        remedy = f"Put the right value in {ROOT_MANIFEST}, then run `sessionwatch sync --force`."
        problems = [
            Problem(CLAUDE_MANIFEST, line_of(old_text, key), f"has its own {key}, and is kept", remedy)
            for key in clashes
        ]
        return SyncResult(withheld=[change], problems=problems)
    changes = [change] if new != old or conflict_line(old_text) else []
    if write:
        write_changes(project.root, changes)
        local_state.save(project, _LAST_SYNCED, root)
    return SyncResult(changes)


def version_of(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,9}", text)[:3])


def _root_manifest(text: str) -> dict[str, Any]:
    refuse_conflicts(text, ROOT_MANIFEST, "Settle the conflict in this file.")
    manifest = parse_object(text, ROOT_MANIFEST, _AS_AN_OBJECT)
    return {key: value for key, value in manifest.items() if key not in _NOT_FOR_CLAUDE}


def _current(text: str, force: bool) -> dict[str, Any]:
    """Claude Code's manifest as it stands; in a conflict, the keys of both sides."""
    try:
        ours, theirs = (parse_object(side, CLAUDE_MANIFEST, _AS_AN_OBJECT) for side in conflict_sides(text))
    except BadFileError:
        if force:
            return {}
        raise
    return theirs | ours


def _written_by_hand(project: Project, root: dict[str, Any], old: dict[str, Any]) -> list[str]:
    """The keys whose value the root manifest did not have when this one was last generated, here or by a teammate."""
    if root["name"] == old.get("name") == "sessionwatch":  # ours is known to be generated
        return []
    keys = [key for key, value in old.items() if root.get(key) != value]
    if "version" in keys and version_of(str(root.get("version"))) > version_of(str(old["version"])):
        keys.remove("version")
    if not keys:
        return []
    sources = [local_state.load(project, _LAST_SYNCED), _committed_source(project)]
    return [key for key in keys if all(source.get(key) != old[key] for source in sources)]


def _committed_source(project: Project) -> dict[str, Any]:
    """The root manifest in the commit that last changed Claude Code's."""
    commit = ask_git(project.root, "rev-list", "-1", "HEAD", "--", CLAUDE_MANIFEST) or b""
    data = ask_git(project.root, "cat-file", "blob", f"{commit.decode().strip()}:./{ROOT_MANIFEST}") or b""
    try:
        return _root_manifest(decode(data, ROOT_MANIFEST))
    except BadFileError:
        return {}
