"""Ask the user's own Claude Code one question: no tools, no hooks, no memory and no transcript."""

from __future__ import annotations

import json
import os
import tempfile
from typing import Any, NamedTuple

from sessionwatch.core import processes
from sessionwatch.core.redaction import excerpt
from sessionwatch.hosts import plugins

TIMEOUT_SECONDS = 600
OLDEST_CLIENT = "2.1.169"  # the first with --safe-mode

_INSTRUCTIONS_FILE = "instructions.md"
_CMD_SIGNS = "&|<>^%!()"
# Otherwise the client adds, unredacted, any file that an excerpt names as @path, and the state of the repository.
_QUESTION_ONLY = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1"}


class Answer(NamedTuple):
    value: Any  # None if there is an error
    cost: float
    error: str = ""


def find_client() -> str:
    remedy = "Install Claude Code and log in, or run /ai-session-watch --review in a session."
    return os.path.abspath(plugins.find_client("claude", remedy))


def ask(
    client: str,
    instructions: str,
    question: str,
    schema: dict[str, Any],
    model: str,
    budget: float,
    trusted_folder: str | None = None,
) -> Answer:
    """Returns the model's answer in the form of `schema`, or why there is none.

    The client starts in `trusted_folder` and takes its provider from the settings there. Without one, it reads no
    project's settings.

    On Windows, npm's `claude.cmd` passes its arguments through cmd.exe, which ends a command at a line break or at
    8,191 characters. So the instructions go in a file, and the question on standard input.
    """
    # --bare would isolate it too, but ignores a subscription's login.
    command = [client, "-p", "--safe-mode", "--tools", "", "--no-session-persistence", f"--model={model}"]
    if not trusted_folder:
        command += ["--setting-sources", "user"]
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, _INSTRUCTIONS_FILE)
        with open(path, "wb") as file:
            file.write(instructions.encode())
        command += ["--system-prompt-file", path if trusted_folder else _INSTRUCTIONS_FILE, "--output-format", "json"]
        command += ["--json-schema", _as_argument(schema), "--max-budget-usd", f"{budget:.12f}"]
        try:
            done = processes.run(
                command,
                stdin=question.encode("utf-8", "replace"),
                cwd=trusted_folder or folder,
                env=_QUESTION_ONLY,
                timeout=TIMEOUT_SECONDS,
            )
        except processes.LateError:
            return Answer(None, 0, f"claude gave no answer in {TIMEOUT_SECONDS // 60} minutes")
    return _read_answer(done)


def _as_argument(schema: dict[str, Any]) -> str:
    """Returns JSON with nothing that cmd.exe acts on. These signs occur only in strings, where an escape is equal."""
    text = json.dumps(schema, separators=(",", ":"))
    return text.translate({ord(sign): f"\\u{ord(sign):04x}" for sign in _CMD_SIGNS})


def _read_answer(done: processes.Finished) -> Answer:
    try:
        result = json.loads(done.out)
        if isinstance(result, list):  # with `verbose` set it prints every message
            result = result[-1]
        cost = float(result.get("total_cost_usd") or 0)
    except (ValueError, AttributeError, IndexError):
        return Answer(None, 0, _why_it_failed(done))
    # `subtype` says "success" even for an API error or a reply in prose.
    if result.get("is_error"):
        reason = result.get("result") or result.get("errors") or result.get("subtype")
        return Answer(None, cost, f"claude failed: {excerpt(str(reason), 300)}")
    if not isinstance(result.get("structured_output"), dict):
        return Answer(None, cost, "the model's reply was not the verdicts that we asked for")
    return Answer(result["structured_output"], cost)


def _why_it_failed(done: processes.Finished) -> str:
    said = (done.err or done.out).decode(errors="replace").strip()
    if "unknown option" in said:
        return f"claude is too old for this ({excerpt(said, 100)}). Run `claude update` to get {OLDEST_CLIENT} or newer"
    if not said:
        return f"claude failed with exit code {done.code}, and said nothing"
    return f"claude failed: {excerpt(said, 300)}"
