"""Drive the real Claude Code against a scripted stand-in for the Messages API.

The model's side is scripted, so a run shows what the client does, never what a real model would decide.
"""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.machine import client


def say(text, **options):
    """A text reply. With `status`, an API error."""
    return {"content": [{"type": "text", "text": text}], **options}


def call(tool, **arguments):
    return {"content": [{"type": "tool_use", "name": tool, "input": arguments}]}


def texts(value):
    """Every string in a request, as one text."""
    if isinstance(value, dict):
        return texts(list(value.values()))
    return "\n".join(map(texts, value)) if isinstance(value, list) else str(value)


class MockApi(ThreadingHTTPServer):
    """Plays `turns` in order. A turn may be a function of the request. Side requests, which have no tools, get "ok"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.turns, self.requests = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def take(self, request):
        if not request.get("tools"):
            return say("ok")
        self.requests.append(request)
        turn = self.turns.pop(0) if self.turns else say("ok")
        return turn(request) if callable(turn) else turn


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.split("?")[0].endswith("/messages"):
            return self._send(200, "application/json", '{"input_tokens": 100}')
        turn = self.server.take(request)
        if "status" in turn:
            error = {"type": "invalid_request_error", "message": turn["content"][0]["text"]}
            return self._send(turn["status"], "application/json", json.dumps({"type": "error", "error": error}))
        blocks = [{**b, "id": f"toolu_{uuid.uuid4().hex[:24]}"} if "input" in b else b for b in turn["content"]]
        stop = "tool_use" if any("input" in block for block in blocks) else "end_turn"
        message = {"id": f"msg_{uuid.uuid4().hex[:24]}", "type": "message", "role": "assistant", "content": []}
        message |= {"model": request["model"], "usage": {"input_tokens": 100, "output_tokens": 10}}
        if not request.get("stream"):
            return self._send(200, "application/json", json.dumps({**message, "content": blocks, "stop_reason": stop}))
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _stream(message, blocks, stop))
        return self._send(200, "text/event-stream", stream)

    def _send(self, status, kind, text):
        with contextlib.suppress(ConnectionError):  # a killed client hangs up
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())


def _stream(message, blocks, stop):
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(blocks):
        if "input" in block:
            start, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            start, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **start}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": message["usage"]}
    yield {"type": "message_stop"}


@dataclass
class Run:
    """What one session did."""

    events: list  # the client's stream-json output
    requests: list  # what it sent to the model
    unused_turns: list
    transcript: Path

    @property
    def permission_prompts(self):
        return [e["request"] for e in self.events if e.get("request", {}).get("subtype") == "can_use_tool"]

    def model_saw(self, text):
        return text in texts(self.requests)


class Claude:
    """The client in a workspace. It also becomes that workspace's `claude`, for our commands that call it."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.program = client("claude")
        self.api = MockApi()
        self.process = None
        links = workspace.home / "client-bin"
        links.mkdir(exist_ok=True)
        (links / "claude").symlink_to(self.program)
        (workspace.home / "tmp").mkdir(exist_ok=True)
        workspace.env |= {
            "PATH": f"{links}{os.pathsep}{workspace.env['PATH']}",
            "TMPDIR": str(workspace.home / "tmp"),
            "SHELL": "/bin/bash",
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.api.url,
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def cli(self, *arguments, **options):
        return self.workspace.run(self.program, *arguments, **options)

    def install(self, plugin):
        self.cli("plugin", "marketplace", "add", plugin)
        self.cli("plugin", "install", "sessionwatch@sessionwatch")

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)

    def session(self, prompts, turns=(), args=(), approve=False, mode="default"):
        """Send each prompt once the one before is answered. `approve` answers permission prompts."""
        self.api.turns, self.api.requests = list(turns), []
        flags = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
        flags += ["--permission-prompt-tool", "stdio", "--permission-mode", mode, *map(str, args)]
        with tempfile.TemporaryFile("w+") as errors:
            self.process = subprocess.Popen(
                [self.program, *flags],
                cwd=self.workspace.root,
                env=self.workspace.env,
                encoding="utf-8",
                start_new_session=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
            watchdog = threading.Timer(180, self.kill)
            watchdog.start()
            with self.process:
                events = list(self._converse(list(prompts), approve))
            watchdog.cancel()
            errors.seek(0)
            assert events, errors.read()
        session = next(event["session_id"] for event in reversed(events) if event.get("session_id"))
        transcript = next(self.workspace.home.glob(f".claude/projects/*/{session}.jsonl"), None)
        return Run(events, self.api.requests, self.api.turns, transcript)

    def _converse(self, prompts, approve):
        self._advance(prompts)
        for line in self.process.stdout:
            event = json.loads(line) if line.startswith("{") else {}
            yield event
            if event.get("type") == "result":
                self._advance(prompts)
            elif event.get("request", {}).get("subtype") == "can_use_tool":
                allow = {"behavior": "allow", "updatedInput": event["request"]["input"]}
                answer = allow if approve else {"behavior": "deny", "message": "The user declined."}
                response = {"subtype": "success", "request_id": event["request_id"], "response": answer}
                self._send({"type": "control_response", "response": response})

    def _advance(self, prompts):
        if prompts:
            self._send({"type": "user", "message": {"role": "user", "content": prompts.pop(0)}})
        else:
            self.process.stdin.close()

    def _send(self, message):
        if not self.process.stdin.closed:
            print(json.dumps(message), file=self.process.stdin, flush=True)


def trust(project, folder, config=None):
    """What the answer to Claude Code's question about a new folder records."""
    answers = {"projects": {str(folder): {"hasTrustDialogAccepted": True}}}
    ((config or project.home) / ".claude.json").write_text(json.dumps(answers))
