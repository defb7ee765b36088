"""A project's folders and kinds of file in a few lines, so that a model which writes globs need not guess them."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import PurePosixPath

from sessionwatch.core.git import git_names
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.core.redaction import excerpt

_DEPTH = 2
_KINDS_EACH = 3


def project_layout(project: Project, room: int) -> str:
    """Returns the largest folders that git tracks, each with its commonest endings and their counts."""
    folders: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name in git_names(project.root, "ls-files", "-z"):
        path = PurePosixPath(name)
        if path.parts[0] != FOLDER:
            folders["/".join(path.parent.parts[:_DEPTH]) or "."][path.suffix or path.name] += 1
    entries = []
    for folder, endings in sorted(folders.items(), key=lambda item: -item[1].total()):
        counts = ", ".join(f"{count} {ending}" for ending, count in endings.most_common(_KINDS_EACH))
        entry = excerpt(f"{folder}/ ({counts})", 120)
        room -= len(entry) + 2
        if room < 0:
            break
        entries.append(entry)
    return "; ".join(sorted(entries))
