"""Ask the user's own Claude Code one question: no tools, no hooks, no memory and no transcript.

`claude -p` obeys the settings of any folder without asking, so it starts in the project only if the user trusts that.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any, NamedTuple

from sessionwatch.core import processes
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.jsonfile import read_object
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import excerpt
from sessionwatch.hosts import CLAUDE
from sessionwatch.hosts.fields import object_at
from sessionwatch.hosts.setups import find_client

TIMEOUT_SECONDS = 600
OLDEST_CLIENT = "2.1.169"  # the first with --safe-mode

_INSTRUCTIONS_FILE = "instructions.md"
_CMD_SIGNS = "&|<>^%!()"
# Otherwise the client adds, unredacted, any file that an excerpt names as @path, and the state of the repository.
_QUESTION_ONLY = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1"}
_PROVIDER_KEY = re.compile(
    r"apiKeyHelper|forceLogin|(aws|gcp)(Auth|Credential)|ANTHROPIC_(?!\w*MODEL)|CLAUDE_CONFIG_DIR|(HTTPS?|ALL)_PROXY"
    r"|CLAUDE_CODE_(USE_(?!POWERSHELL|NATIVE)|OAUTH_|CLIENT_)|AWS_|CLOUD_ML_|VERTEX_|GOOGLE_APPLICATION_",
    re.IGNORECASE,
)


class Reply(NamedTuple):
    value: Any  # None if there is an error
    cost: float
    error: str = ""


class Client:
    """Takes its provider from the project's settings if the user has trusted it, and else reads only the user's."""

    def __init__(self, project: Project) -> None:
        remedy = "Install Claude Code and log in, or run /ai-session-watch --review in a session."
        self.program = os.path.abspath(find_client("claude", remedy))
        self.trusted_folder = _start_folder(project)

    def ask(self, instructions: str, question: str, schema: dict[str, Any], model: str, budget: float) -> Reply:
        """Returns the model's answer in the form of `schema`, or why there is none.

        On Windows, npm's `claude.cmd` passes its arguments through cmd.exe, which ends a command at a line break or at
        8,191 characters. So the instructions go in a file, and the question on standard input.
        """
        # --bare would isolate it too, but ignores a subscription's login.
        command = [self.program, "-p", "--safe-mode", "--tools", "", "--no-session-persistence", f"--model={model}"]
        if not self.trusted_folder:
            command += ["--setting-sources", "user"]
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, _INSTRUCTIONS_FILE)
            Path(path).write_bytes(instructions.encode())
            command += ["--system-prompt-file", path if self.trusted_folder else _INSTRUCTIONS_FILE]
            command += ["--output-format", "json", "--json-schema", _as_argument(schema)]
            command += ["--max-budget-usd", f"{budget:.12f}"]
            try:
                done = processes.run(
                    command,
                    stdin=question.encode("utf-8", "replace"),
                    cwd=self.trusted_folder or folder,
                    env=_QUESTION_ONLY,
                    timeout=TIMEOUT_SECONDS,
                )
            except processes.LateError:
                return Reply(None, 0, f"claude gave no answer in {TIMEOUT_SECONDS // 60} minutes")
        return _read_reply(done)


def _as_argument(schema: dict[str, Any]) -> str:
    """Returns JSON with nothing that cmd.exe acts on. These signs occur only in strings, where an escape is equal."""
    text = json.dumps(schema, separators=(",", ":"))
    return text.translate({ord(sign): f"\\u{ord(sign):04x}" for sign in _CMD_SIGNS})


def _read_reply(done: CompletedProcess[bytes]) -> Reply:
    try:
        result = json.loads(done.stdout)
        if isinstance(result, list):  # with `verbose` set it prints every message
            result = result[-1]
        cost = float(result.get("total_cost_usd") or 0)
    except (ValueError, AttributeError, IndexError):
        return Reply(None, 0, _why_it_failed(done))
    # `subtype` says "success" even for an API error or a reply in prose.
    if result.get("is_error"):
        reason = result.get("result") or result.get("errors") or result.get("subtype")
        return Reply(None, cost, f"claude failed: {excerpt(str(reason), 300)}")
    if not isinstance(result.get("structured_output"), dict):
        return Reply(None, cost, "the model's reply was not the verdicts that we asked for")
    return Reply(result["structured_output"], cost)


def _why_it_failed(done: CompletedProcess[bytes]) -> str:
    said = (done.stderr or done.stdout).decode(errors="replace").strip()
    if "unknown option" in said:
        return f"claude is too old for this ({excerpt(said, 100)}). Run `claude update` to get {OLDEST_CLIENT} or newer"
    if not said:
        return f"claude failed with exit code {done.returncode}, and said nothing"
    return f"claude failed: {excerpt(said, 300)}"


def _start_folder(project: Project) -> str | None:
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
