"""Stand in for Claude Code: send payloads through a hook command, and keep a transcript as it would.

`doctor` sends its test event this way, and `demo` its invented sessions.
"""

from __future__ import annotations

import json
import os
import sys
import uuid
from collections.abc import Sequence
from typing import Any

from sessionwatch.core import events, processes
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import plugin_root
from sessionwatch.hosts.fields import text_at
from sessionwatch.hosts.setups import Hook

HOOK_PATIENCE_SECONDS = 20


class Playback:
    """One session. `shell` is the words that go before the hook's command."""

    def __init__(self, shell: Sequence[str], hook: Hook, cwd: str, session: str, transcript: str = "") -> None:
        self.hook = hook
        self.shell = shell
        self.cwd = cwd
        self.session = session
        self.transcript = transcript
        self._is_held = False

    @classmethod
    def bundled(cls, cwd: str, session: str, transcript: str = "") -> Playback:
        """Returns a session whose payloads go straight to this plugin's hook, on this Python and with no shell."""
        hook = Hook(os.path.join(plugin_root(), "hooks", "entry.py"), {"SESSIONWATCH_OFF": ""})
        return cls([sys.executable, "-I", "-S"], hook, cwd, session, transcript)

    def send(self, event: str, **fields: object) -> dict[str, Any]:
        """Returns the hook's reply to one payload."""
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": self.cwd, **fields}
        try:
            done = processes.run(
                [*self.shell, self.hook.command],
                stdin=json.dumps({**payload, "transcript_path": self.transcript}).encode(),
                cwd=self.cwd,
                env={"CLAUDE_PROJECT_DIR": self.cwd, **self.hook.environment},
                timeout=HOOK_PATIENCE_SECONDS,
            )
            reply: dict[str, Any] = json.loads(done.stdout or "{}")
        except (processes.LateError, ValueError):
            raise SessionwatchError("The hook hung or answered nonsense. Run `sessionwatch install` again.") from None
        if done.returncode:
            raise SessionwatchError(
                f"The hook failed under {os.path.basename(self.shell[0])} with exit code {done.returncode}, which an "
                "agent may take for a refusal. Upgrade the plugin, or run `sessionwatch install` again."
            )
        return reply

    def start(self) -> str:
        """Starts the session. Returns what our hooks told the person."""
        return text_at(self.send("SessionStart", source="startup"), "systemMessage")

    def prompt(self, text: str) -> str:
        """Sends a person's words. Returns their anchor."""
        self.send("UserPromptSubmit", prompt=text, prompt_id=str(uuid.uuid4()))
        return self._message("user", text)

    def reply(self, text: str) -> None:
        self._message("assistant", [{"type": "text", "text": text}])

    def stop(self, reply: str) -> str:
        """Ends the turn with a reply. Returns what our hooks told the model, if they held the turn."""
        self._message("assistant", [{"type": "text", "text": reply}], stop_reason="end_turn")
        answer = self.send("Stop", last_assistant_message=reply, stop_hook_active=self._is_held)
        said = _told(answer, "additionalContext")
        if said:
            context = {"type": "hook_additional_context", "content": [said], "hookName": "Stop", "hookEvent": "Stop"}
            self._row("attachment", attachment=context)
        self._is_held = bool(said)
        return said

    def run(self, command: str, error: str = "") -> tuple[str, str]:
        """Makes a shell call, which fails if there is an `error`. Returns its anchor, and what the model was told."""
        return self._call("Bash", {"command": command}, error)

    def edit(self, path: str, text: str) -> tuple[str, str]:
        """Makes a Write call, but writes no file. Returns its anchor, and what the model was told."""
        return self._call("Write", {"file_path": os.path.normpath(os.path.join(self.cwd, path)), "content": text})

    def _call(self, tool: str, arguments: dict[str, str], error: str = "") -> tuple[str, str]:
        anchor = f"toolu_{uuid.uuid4().hex[:24]}"
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": anchor}
        self._message("assistant", [{"type": "tool_use", "id": anchor, "name": tool, "input": arguments}])
        before = self.send("PreToolUse", **call)
        if refusal := _told(before, "permissionDecisionReason"):
            self._result(anchor, f"PreToolUse:{tool} hook error: {refusal}", toolDenialKind="permission-rule")
            return anchor, refusal
        if error:
            error = f"Exit code 1\n{error}"
            after = self.send("PostToolUseFailure", **call, error=error)
        else:
            after = self.send("PostToolUse", **call, tool_response={"stdout": ""})
        self._result(anchor, error)
        return anchor, _told(before, "additionalContext") or _told(after, "additionalContext")

    def _result(self, anchor: str, error: str, **fields: object) -> None:
        result = {"type": "tool_result", "tool_use_id": anchor, "content": error, "is_error": bool(error)}
        self._row("user", message={"role": "user", "content": [result]}, **fields)

    def _message(self, role: str, content: object, **fields: object) -> str:
        return self._row(role, message={"role": role, "content": content, **fields})

    def _row(self, kind: str, **fields: object) -> str:
        anchor = str(uuid.uuid4())
        row = {
            "type": kind,
            "uuid": anchor,
            "sessionId": self.session,
            "cwd": self.cwd,
            "timestamp": events.timestamp(),
            **fields,
        }
        if self.transcript:
            with open(self.transcript, "a", encoding="utf-8") as file:
                print(json.dumps(row), file=file)
        return anchor


def _told(reply: dict[str, Any], key: str) -> str:
    return text_at(reply.get("hookSpecificOutput"), key)
