"""Compiled checks for a project, and one invented session that both the hook and a transcript are told of."""

import json
import time
import uuid

from sessionwatch.hook.main import handle
from support.sessions import Session

CHECKS = ".ai-engineering/observations/checks.json"
RULES = ".ai-engineering/observations/rules.json"
TESTS_FIRST = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["pnpm test"]}, "then": "hold"}
FAILING = "FAIL src/cart.test.ts\nTests: 1 failed, 3 passed"


def entries(*checks):
    """Each check as a lesson of its own: c0, c1 and so on."""
    return [{"lesson": f"c{n}", "as": "check", "check": check, "text": f"Rule {n}."} for n, check in enumerate(checks)]


def write_checks(project, *checks):
    project.write(CHECKS, json.dumps({"version": 1, "checks": entries(*checks)}))


def said(answer):
    """A hook's answer as what it does (deny, ask, tell or resume) and its words, or two empty strings."""
    output = (answer or {}).get("hookSpecificOutput", {})
    if "permissionDecision" in output:
        return output["permissionDecision"], output["permissionDecisionReason"]
    if "additionalContext" in output:
        return "resume" if output["hookEventName"] == "Stop" else "tell", output["additionalContext"]
    return "", ""


def pause():
    """Takes as long as a hook's process does to start, which is what tells a file's time from that of a call."""
    time.sleep(0.012)


class Live:
    """Plays Claude Code's part: sends the hook its payloads, in this process, and writes the transcript's rows.

    Each step returns what the hook did about it, and leaves the words in `words`.
    """

    def __init__(self, project, branch="main"):
        self.project = project
        self.session = Session(project)
        self.branch = branch
        self.words = ""
        self.prompt_id = ""

    def send(self, name, **fields):
        payload = {"hook_event_name": name, "session_id": self.session.id, "cwd": self.session.cwd, **fields}
        does, self.words = said(handle(payload))
        return does

    def prompt(self, text="Go on"):
        self.prompt_id = self.session.prompt(text, gitBranch=self.branch)
        return self.send("UserPromptSubmit", prompt=text, prompt_id=self.prompt_id)

    def call(self, tool, arguments, output="ok", failed=False, effect=None, record=None, really=None, **fields):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"toolu_{uuid.uuid4().hex}", **fields}
        use = {"type": "tool_use", "id": call["tool_use_id"], "name": tool, "input": arguments}
        message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": [use]}
        self.session.row("assistant", message=message, gitBranch=self.branch)
        before = self.send("PreToolUse", **call)
        words = self.words
        if before == "deny":
            self._result(call, f"PreToolUse:{tool} hook error: {words}", True, toolDenialKind="permission-rule")
            return before
        if effect:
            effect()
        if really:
            output, failed = really()
        if effect or really:
            pause()
        self._result(call, output, failed, toolUseResult=record or {})
        if failed:
            after = self.send("PostToolUseFailure", **call, error=output)
        else:
            after = self.send("PostToolUse", **call, tool_response={"stdout": output})
        self.words = words or self.words
        return before or after

    def run(self, command, output="ok", exit_code=0, **fields):
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.call("Bash", {"command": command}, text, bool(exit_code), **fields)

    def edit(self, path, new="b", old="a", **fields):
        file = self.project.root / path
        if not file.exists():
            self.project.write(path, old)
            pause()

        def replace():
            text = file.read_text()
            file.write_text(text.replace(old, new) if old in text else f"{text}\n{new}")

        effect = None if fields.get("failed") else replace
        arguments = {"file_path": str(file), "old_string": old, "new_string": new}
        return self.call("Edit", arguments, effect=effect, **fields)

    def shell(self, line, **fields):
        """Really runs a line, unless the hook stops it."""

        def run():
            pause()
            done = self.project.run("bash", "-c", f"exec 2>&1; {line}", code=None, cwd=self.session.cwd)
            return f"Exit code {done.returncode}\n" * bool(done.returncode) + done.stdout, bool(done.returncode)

        pause()
        return self.call("Bash", {"command": line}, really=run, **fields)

    def write(self, path, content="b"):
        file = self.project.root / path
        output = f"The file {file} has been updated." if file.exists() else f"File created successfully at: {file}"
        arguments = {"file_path": str(file), "content": content}
        record = {"originalFile": file.read_text() if file.exists() else None}
        return self.call("Write", arguments, output, effect=lambda: self.project.write(path, content), record=record)

    def finish(self, reply="Done.", forced=False, **fields):
        self.session.reply(reply, gitBranch=self.branch)
        does = self.send("Stop", last_assistant_message=reply, stop_hook_active=forced, **fields)
        if does == "resume":
            told = {"type": "hook_additional_context", "hookEvent": "Stop", "hookName": "Stop", "content": [self.words]}
            self.session.row("attachment", attachment=told)
        return does

    def switch(self, branch):
        self.project.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        self.branch = branch

    def logged(self, *kinds):
        """The kinds of this session's events in the log, of those given."""
        ours = [event for event in self.project.events() if event["session"] == self.session.id]
        return [event["kind"] for event in ours if event["kind"] in kinds]

    def _result(self, call, output, failed, **fields):
        result = {"type": "tool_result", "tool_use_id": call["tool_use_id"], "content": output, "is_error": failed}
        self.session.row("user", message={"role": "user", "content": [result]}, gitBranch=self.branch, **fields)
