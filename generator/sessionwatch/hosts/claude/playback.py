"""Stand in for Claude Code: send payloads through a hook command, and keep a transcript as it would.

`doctor` sends its test event this way, and `demo` its invented sessions.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import uuid
from typing import Any

from sessionwatch.core import events
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.hosts.claude.hooks import text_at

HOOK_PATIENCE_SECONDS = 20


class Playback:
    """One session. `hook` is a command and the environment that it needs."""

    def __init__(self, hook: tuple[str, dict[str, str]], cwd: str, session: str, transcript: str = "") -> None:
        self.command, self.environment = hook
        self.cwd, self.session, self.transcript = cwd, session, transcript

    def send(self, event: str, **fields: object) -> dict[str, Any]:
        """The hook's reply to one payload."""
        shell = shutil.which("sh") or shutil.which("bash") or shutil.which("sh", path=os.defpath)
        if shell is None:
            raise SessionwatchError("Hooks need `sh`, which is not on PATH. On Windows, run this in Git Bash.")
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": self.cwd, **fields}
        try:
            done = subprocess.run(
                [shell, "-c", self.command],
                input=json.dumps({**payload, "transcript_path": self.transcript}).encode(),
                capture_output=True,
                cwd=self.cwd,
                env={**os.environ, **self.environment},
                timeout=HOOK_PATIENCE_SECONDS,
            )
            reply: dict[str, Any] = json.loads(done.stdout or "{}")
        except (subprocess.TimeoutExpired, ValueError):
            raise SessionwatchError("The hook hung or answered nonsense. Run `sessionwatch install` again.") from None
        return reply

    def prompt(self, text: str) -> str:
        """Returns its anchor."""
        self.send("UserPromptSubmit", prompt=text, prompt_id=str(uuid.uuid4()))
        return self._row("user", text)

    def reply(self, text: str) -> None:
        self._row("assistant", [{"type": "text", "text": text}])

    def run(self, command: str, error: str = "") -> tuple[str, str]:
        """A shell call, which fails if there is an `error`. Returns its anchor, and what our hooks told the model."""
        anchor = f"toolu_{uuid.uuid4().hex[:24]}"
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": anchor}
        self._row("assistant", [{"type": "tool_use", "id": anchor, "name": "Bash", "input": call["tool_input"]}])
        output = said = text_at(self.send("PreToolUse", **call).get("hookSpecificOutput"), "permissionDecisionReason")
        if not said and error:
            output = f"Exit code 1\n{error}"
            reply = self.send("PostToolUseFailure", **call, error=output)
            said = text_at(reply.get("hookSpecificOutput"), "additionalContext")
        elif not said:
            self.send("PostToolUse", **call, tool_response={"stdout": ""})
        self._row("user", [{"type": "tool_result", "tool_use_id": anchor, "content": output, "is_error": bool(output)}])
        return anchor, said

    def _row(self, role: str, content: object) -> str:
        anchor = str(uuid.uuid4())
        row = {
            "type": role,
            "uuid": anchor,
            "sessionId": self.session,
            "cwd": self.cwd,
            "timestamp": events.timestamp(),
        }
        if self.transcript:
            with open(self.transcript, "a", encoding="utf-8") as file:
                print(json.dumps({**row, "message": {"role": role, "content": content}}), file=file)
        return anchor
