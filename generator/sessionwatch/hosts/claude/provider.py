"""Where to start Claude Code, so that it uses the gateway and login that it would use in a project.

`claude -p` obeys the settings of any folder without asking, so we look up whether the user has trusted it.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.hosts import CLAUDE
from sessionwatch.hosts.fields import object_at
from sessionwatch.hosts.plugins import read_object

_PROVIDER_KEY = re.compile(
    r"apiKeyHelper|forceLogin|(aws|gcp)(Auth|Credential)|ANTHROPIC_(?!\w*MODEL)|CLAUDE_CONFIG_DIR|(HTTPS?|ALL)_PROXY"
    r"|CLAUDE_CODE_(USE_(?!POWERSHELL|NATIVE)|OAUTH_|CLIENT_)|AWS_|CLOUD_ML_|VERTEX_|GOOGLE_APPLICATION_",
    re.IGNORECASE,
)


def start_folder(project: Project) -> str | None:
    """Returns the trusted folder whose settings hold, or None if only the user's own do.

    If a folder that is not trusted names a provider, neither that one nor the user's is known to be right.
    """
    root, here = Path(project.root), Path.cwd().resolve()
    inner = [folder for folder in (here, *here.parents) if root in folder.parents]
    start = next((folder for folder in inner if _provider_file(folder)), root)
    folders = _trust_folders(start)
    if _is_trusted(folders):
        return str(start)
    for folder in (start, *filter(_is_checkout, folders)):
        if file := _provider_file(folder):
            raise SessionwatchError(
                f"Nothing was sent. {file} sets a provider or login, and Claude Code has not been told to trust this "
                f"folder. If you trust it, start `claude` in {start}, say so, and run this again."
            )
    return None


def _provider_file(folder: Path) -> Path | None:
    for name in ("settings.local.json", "settings.json"):
        file = folder / ".claude" / name
        settings = read_object(str(file))
        if any(map(_PROVIDER_KEY.match, [*settings, *object_at(settings, "env")])):
            return file
    return None


def _trust_folders(start: Path) -> list[Path]:
    """Trust reaches down from a parent, but not into a repository. A worktree has that of its main checkout."""
    folders = []
    for folder in (start, *start.parents):
        folders.append(folder)
        if _is_checkout(folder):
            main = Project(folder).main_checkout
            is_listed = str(folder) in Project(main).checkouts()  # any `.git` file can claim to be a worktree
            return [*folders, Path(main)] if is_listed else folders
    return folders


def _is_checkout(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def _is_trusted(folders: list[Path]) -> bool:
    config_folder = CLAUDE.home() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
    answers = object_at(read_object(config_folder, ".claude.json"), "projects")
    return any(Path(name) in folders and object_at(answers, name).get("hasTrustDialogAccepted") for name in answers)
