"""Invented hook payloads, in each host's form."""

from sessionwatch import hosts

MOMENT = "2026-03-01T10:00:00.000Z"
_MARKS = {
    "claude": {"prompt_id": "p"},
    "codex": {"turn_id": "t"},
    "copilot": {"timestamp": MOMENT},
    "gemini": {"timestamp": MOMENT},
}
_NAMES = {
    "gemini": {
        "UserPromptSubmit": "BeforeAgent",
        "PreToolUse": "BeforeTool",
        "PostToolUse": "AfterTool",
        "Stop": "AfterAgent",
    },
    "cursor": {
        "UserPromptSubmit": "beforeSubmitPrompt",
        "PreToolUse": "preToolUse",
        "PostToolUse": "postToolUse",
        "Stop": "stop",
    },
}


def payload(host, name, cwd="/shop", **fields):
    """`name` is Claude Code's name for the event."""
    common = {"hook_event_name": _NAMES.get(host, {}).get(name, name), **fields}
    if host == "cursor":
        own = {"conversation_id": "s", "cursor_version": "2.4", "workspace_roots": [cwd], "cwd": "", "model": "m"}
        return {**own, "transcript_path": None, "status": "completed", **common}
    return {"session_id": "s", "cwd": cwd, **_MARKS[host], **common}


def call_payload(host, tool, given, cwd="/shop"):
    return payload(host, "PreToolUse", cwd, tool_name=tool, tool_input=given)


def read(payload):
    return hosts.hooks_of(hosts.identify(payload)).read_payload(payload)
