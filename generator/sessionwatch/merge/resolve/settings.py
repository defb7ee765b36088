"""config.json, and meta.json where a team has it in git, merged key by key."""

from __future__ import annotations

import json
import os
from typing import Any

from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_lossy
from sessionwatch.merge.merging.sides import Merge, merge_keys
from sessionwatch.merge.resolve.git import Git
from sessionwatch.merge.resolve.versions import find_versions


def merge_settings(project: Project, git: Git, merge: Merge) -> dict[str, str]:
    """The new text of each that holds conflict markers."""
    paths = (path for path in (project.config, project.meta) if conflict_line(read_lossy(path)))
    return {path: _merged(project, path, git, merge) for path in paths}


def _merged(project: Project, path: str, git: Git, merge: Merge) -> str:
    def settle(key: str, ours: Any, theirs: Any) -> Any:
        if path == project.meta:  # checkpoints: the later one will do
            return max(ours, theirs, key=lambda value: str(value or ""))
        return merge.settle(os.path.basename(path), key, ours, theirs)

    versions = find_versions(git, project.relative(path))
    base, ours, theirs = (_settings(text or "", path) for text in versions)
    merged = merge_keys(base, ours, theirs, settle)
    if merged in (ours, theirs):
        return versions.ours if merged == ours else versions.theirs
    return json.dumps(merged, indent=2, ensure_ascii=False) + "\n"


def _settings(text: str, path: str) -> dict[str, Any]:
    try:
        if isinstance(settings := parse_json(text, path) or {}, dict):
            return settings
    except BadFileError:
        pass
    raise BadFileError(Problem(path, 0, "one side of the merge is not a JSON object", "Settle its conflicts by hand."))
