"""Invented Claude Code transcripts."""

import json
import re
import uuid
from datetime import datetime, timedelta, timezone


class Session:
    """Each method appends rows where Claude Code would, and returns the anchor of what it added."""

    def __init__(self, workspace, id=None, cwd=None, days_ago=0):
        self.id = id or str(uuid.uuid4())
        self.cwd = str(cwd or workspace.root)
        self.clock = datetime.now(timezone.utc) - timedelta(days=days_ago)
        self.path = (
            workspace.home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self.cwd) / f"{self.id}.jsonl"
        )
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def row(self, type, **fields):
        self.clock += timedelta(milliseconds=1)
        timestamp = self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        row = {"isSidechain": False, "type": type, "uuid": str(uuid.uuid4()), "timestamp": timestamp, "cwd": self.cwd}
        row |= {"sessionId": self.id, **fields}
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")
        return row["uuid"]

    def prompt(self, text, **fields):
        return self.row("user", message={"role": "user", "content": text}, **fields)

    def reply(self, text, **fields):
        return self._assistant({"type": "text", "text": text}, **fields)

    def call(self, tool, arguments, output="ok", failed=False, result_row=None, **fields):
        id = f"toolu_{uuid.uuid4().hex[:24]}"
        self._assistant({"type": "tool_use", "id": id, "name": tool, "input": arguments}, **fields)
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        self.row("user", message={"role": "user", "content": [result]}, **(result_row or {}))
        return id

    def run(self, command, output="ok", exit_code=0, **fields):
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.call("Bash", {"command": command}, text, bool(exit_code), **fields)

    def edit(self, path, old="a", new="b", **fields):
        return self.call("Edit", {"file_path": f"{self.cwd}/{path}", "old_string": old, "new_string": new}, **fields)

    def interrupt(self):
        return self.prompt([{"type": "text", "text": "[Request interrupted by user]"}])

    def correction(self, text="No, don't use pip here. We always use uv.", command="pip install httpx"):
        """A task, a wrong step, and the user's correction."""
        self.prompt("Add httpx to the project")
        self.run(command)
        self.reply("I installed it.")
        return self.prompt(text)

    def recovery(self, error="ModuleNotFoundError: No module named 'cart'"):
        """A command that fails, and passes in another form."""
        failed = self.run("pytest tests", error, exit_code=1)
        self.run("uv run pytest tests", "3 passed")
        return failed

    def _assistant(self, block, **fields):
        message = {"id": f"msg_{uuid.uuid4().hex[:24]}", "role": "assistant", "content": [block]}
        return self.row("assistant", message=message, **fields)
