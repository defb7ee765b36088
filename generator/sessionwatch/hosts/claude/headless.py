"""Ask the user's own Claude Code one question: no tools, no hooks, no memory and no transcript."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from typing import Any, NamedTuple

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.redaction import excerpt

TIMEOUT_SECONDS = 600


class Answer(NamedTuple):
    value: Any  # None if there is an error
    cost: float
    error: str = ""


def find_client() -> str:
    client = shutil.which("claude") or shutil.which(os.environ.get("CLAUDE_CODE_EXECPATH") or "claude")
    if not client:
        raise SessionwatchError(
            "`claude` is not on PATH. Install Claude Code and log in, or run /ai-session-watch --review in a session."
        )
    return client


def ask(client: str, instructions: str, question: str, schema: dict[str, Any], model: str, budget: float) -> Answer:
    # --bare would isolate it too, but ignores a subscription's login.
    command = [client, "-p", "--safe-mode", "--tools", "", "--no-session-persistence", f"--model={model}"]
    command += ["--system-prompt", instructions, "--output-format", "json", "--json-schema", json.dumps(schema)]
    command += ["--max-budget-usd", f"{budget:.12f}"]
    with tempfile.TemporaryDirectory() as empty:
        try:
            done = subprocess.run(
                command,
                input=question.encode("utf-8", "replace"),
                capture_output=True,
                cwd=empty,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Answer(None, 0, f"claude gave no answer in {TIMEOUT_SECONDS // 60} minutes")
    try:
        result = json.loads(done.stdout)
        result = result[-1] if isinstance(result, list) else result  # with `verbose` set it prints every message
        cost = float(result.get("total_cost_usd") or 0)
    except (ValueError, AttributeError, IndexError):
        return Answer(None, 0, f"claude failed: {excerpt((done.stderr or done.stdout).decode(errors='replace'), 300)}")
    # `subtype` says "success" even for an API error or a reply in prose.
    if result.get("is_error"):
        reason = result.get("result") or result.get("errors") or result.get("subtype")
        return Answer(None, cost, f"claude failed: {excerpt(str(reason), 300)}")
    if not isinstance(result.get("structured_output"), dict):
        return Answer(None, cost, "the model's reply was not the verdicts that we asked for")
    return Answer(result["structured_output"], cost)
