"""Invented transcripts of Codex, Copilot and Gemini, in each form that their clients write.

A session is a list of steps: ("prompt", text), ("reply", text) or ("run", command, output, exit code).
"""

import json

SESSION = "11111111-2222-3333-4444-555555555555"
MOMENT = "2026-03-01T10:00:00.000Z"


def codex_row(kind, **payload):
    return {"timestamp": MOMENT, "type": kind, "payload": payload}


def codex_call(id, tool, arguments, output, *between):
    yield codex_row("response_item", type="function_call", name=tool, arguments=json.dumps(arguments), call_id=id)
    yield from between
    yield codex_row("response_item", type="function_call_output", call_id=id, output=output)


def codex_item(kind, id, **fields):
    return codex_row("event_msg", type="item_completed", item={"type": kind, "id": id, **fields})


def codex(steps, cwd="/shop", form="items"):
    yield codex_row("session_meta", id=SESSION, cwd=cwd, source="cli")
    for id, kind, text, *ending in _numbered(steps):
        if kind == "prompt":
            yield codex_row("event_msg", type="task_started", turn_id=f"turn-{id}")
        if kind == "run":
            yield from _codex_run(id, text, *ending, form)
        elif form == "events":
            yield codex_row("event_msg", type="user_message" if kind == "prompt" else "agent_message", message=text)
        else:
            yield codex_item("UserMessage" if kind == "prompt" else "AgentMessage", id, content=[{"text": text}])


def _codex_run(id, command, output, code, form):
    fields = {"command": ["/bin/bash", "-lc", command], "aggregated_output": output, "exit_code": code}
    item = codex_item("CommandExecution", id, **fields, status="failed" if code else "completed")
    if form == "script":
        return codex_call(f"script-{id}", "exec", {}, "Script completed\nWall time 0.1 seconds\nOutput:\n", item)
    told = f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"
    return codex_call(id, "exec_command", {"cmd": command}, told, *([item] if form == "items" else []))


def copilot_row(kind, id="row", **data):
    return {"type": kind, "data": data, "id": id, "timestamp": MOMENT}


def copilot_call(id, tool, arguments, **ending):
    yield copilot_row("tool.execution_start", toolCallId=id, toolName=tool, arguments=arguments)
    yield copilot_row("tool.execution_complete", f"end-{id}", toolCallId=id, success="error" not in ending, **ending)


def copilot(steps, cwd="/shop"):
    yield copilot_row("session.start", sessionId=SESSION, context={"cwd": cwd})
    for id, kind, text, *ending in _numbered(steps):
        if kind == "run":
            told = f"{ending[0]}\n<shellId: 0 completed with exit code {ending[1]}>"
            yield from copilot_call(id, "bash", {"command": text}, result={"content": told})
        else:
            yield copilot_row("user.message" if kind == "prompt" else "assistant.message", id, content=text)


def gemini_call(id, tool, arguments, status="success", **response):
    message = {"id": f"message-{id}", "timestamp": MOMENT, "type": "gemini", "content": ""}
    call = {"id": id, "name": tool, "args": arguments, "timestamp": MOMENT}
    result = [{"functionResponse": {"id": id, "name": tool, "response": response}}]
    yield {**message, "toolCalls": [{**call, "status": "scheduled"}]}
    yield {**message, "toolCalls": [{**call, "status": status, "result": result}]}
    yield {"id": f"result-{id}", "timestamp": MOMENT, "type": "user", "content": result}
    yield {"$set": {"lastUpdated": MOMENT}}


def gemini(steps, cwd="/shop"):
    yield {"sessionId": SESSION, "projectHash": "0" * 64, "kind": "main"}
    for id, kind, text, *ending in _numbered(steps):
        if kind == "run":
            code = f"\nExit Code: {ending[1]}" if ending[1] else ""
            told = f"Output: {ending[0] or '(empty)'}{code}\nProcess Group PGID: 7"
            told = f"<untrusted_context>\n{told}\n</untrusted_context>"
            yield from gemini_call(id, "run_shell_command", {"command": text}, output=told)
        else:
            content = [{"text": text}] if kind == "prompt" else text
            yield {"id": id, "timestamp": MOMENT, "type": "user" if kind == "prompt" else "gemini", "content": content}


FORMS = {
    "codex": codex,
    "codex-events": lambda steps, cwd="/shop": codex(steps, cwd, "events"),
    "codex-script": lambda steps, cwd="/shop": codex(steps, cwd, "script"),
    "copilot": copilot,
    "gemini": gemini,
}


def lines(rows):
    return [json.dumps(row, ensure_ascii=False).encode() + b"\n" for row in rows]


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(lines(rows)))
    return path


def save_at_home(home, host, steps, cwd, name="a"):
    """Write a session where its host would."""
    if host == "gemini":
        save(home / f".gemini/tmp/{name}/.project_root", []).write_text(str(cwd))
    places = {
        "codex": f".codex/sessions/2026/03/01/rollout-{name}.jsonl",
        "copilot": f".copilot/session-state/{name}/events.jsonl",
        "gemini": f".gemini/tmp/{name}/chats/session-{name}.jsonl",
    }
    return save(home / places[host], FORMS[host](steps, str(cwd)))


def _numbered(steps):
    return ((f"id-{number}", *step) for number, step in enumerate(steps))
