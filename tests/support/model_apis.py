"""Scripted stand-ins, on loopback, for the model APIs behind Codex, Copilot CLI and Gemini CLI.

A turn is a text, a `call`, a list of calls made together, or a function from the request to one of those.
"""

import contextlib
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def call(tool, text=None, /, **arguments):
    """A tool call. `text` is the input of a tool that takes no JSON, such as Codex's apply_patch."""
    return {"name": tool, "arguments": arguments, "text": text}


class ModelApi(ThreadingHTTPServer):
    """Plays `turns` in order. Side requests, which have no tools, get "ok"."""

    def __init__(self, dialect):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.dialect = dialect
        self.turns, self.requests = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def take(self, request):
        """The next turn, as a text and the calls that follow it."""
        if not request.get("tools") and "input" not in request:  # Codex may list its tools in the input
            return "ok", []
        self.requests.append(request)
        turn = self.turns.pop(0) if self.turns else "ok"
        turn = turn(request) if callable(turn) else turn
        if isinstance(turn, str):
            return turn, []
        return "", [{**each, "id": _new_id("call")} for each in (turn if isinstance(turn, list) else [turn])]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        chunks = list(self.server.dialect(*self.server.take(request)))
        streams = request.get("stream") or "alt=sse" in self.path
        body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) if streams else json.dumps(chunks[-1])
        with contextlib.suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", "text/event-stream" if streams else "application/json")
            self.end_headers()
            self.wfile.write(body.encode())


def responses(text, calls):
    """OpenAI's Responses API."""
    response = {"id": _new_id("resp"), "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    yield {"type": "response.created", "response": response}
    for item in [_response_item(each) for each in calls] or [{**message, "id": _new_id("msg")}]:
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def chat_completions(text, calls):
    """OpenAI's Chat Completions API."""
    message = {"role": "assistant", "content": text}
    for index, each in enumerate(calls):
        function = {"name": each["name"], "arguments": json.dumps(each["arguments"])}
        requested = {"index": index, "id": each["id"], "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(requested)
    choice = {"index": 0, "delta": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    yield {**chunk, "choices": [choice], "usage": usage}


def generate_content(text, calls):
    """Google's Gemini API."""
    parts = [{"functionCall": {"name": each["name"], "args": each["arguments"]}} for each in calls] or [{"text": text}]
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def _response_item(each):
    named = {"call_id": each["id"], "name": each["name"]}
    if each["text"] is not None:
        return {"type": "custom_tool_call", **named, "input": each["text"]}
    return {"type": "function_call", **named, "arguments": json.dumps(each["arguments"])}


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"
