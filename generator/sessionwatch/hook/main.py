"""One hook call: read the payload, act on its event, and reply in the host's form.

Nothing here may break or stall the user's work. Each step imports its module only when its event arrives, because
imports are most of a call's cost.
"""

from __future__ import annotations

import os

from sessionwatch import hosts
from sessionwatch.core import events, startup
from sessionwatch.core.project import Project, find_project
from sessionwatch.observe import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_REPLY_CHARS = 2000


def main() -> None:
    try:
        startup.give_up_after(seconds=5)
        with open(0, "rb", buffering=0) as stdin:  # even when we are off, or the host's write would fail
            text = stdin.read().decode("utf-8", "replace").removeprefix("\ufeff")
        if os.environ.get("SESSIONWATCH_OFF", "") in ("", "0") and (answer := handle(startup.loads(text))):
            os.write(1, startup.dumps(answer).encode())
    except Exception:  # input that is no payload names no project in which to note it
        pass
    startup.exit_now()


def handle(payload: dict[str, Any]) -> dict[str, Any] | None:
    host = hosts.module(hosts.identify(payload), "hooks")
    event = host.read_payload(payload)
    project = find_project(event.cwd or os.getcwd()) if event else None
    if project is None or not _is_enabled(project):
        return None
    event.timestamp = events.timestamp()
    reply = _attempt(_respond, project, event)
    if event.kind != events.STOP:
        _attempt(log.append, project, event)
    if "SESSIONWATCH_PYTHON_NOTE" in os.environ:
        _remember_python(os.environ["SESSIONWATCH_PYTHON_NOTE"])
    if reply is None:
        return None
    for name, text in vars(reply).items():
        setattr(reply, name, text if len(text) <= MAX_REPLY_CHARS else text[: MAX_REPLY_CHARS - 1] + "…")
    answer: dict[str, Any] | None = host.write_reply(event, reply)
    return answer


def _respond(project: Project, event: events.Event) -> events.Reply | None:
    if event.kind == events.CALL:
        from sessionwatch.hook.guard import before_call

        return before_call(project, event)
    if event.kind == events.RESULT:
        from sessionwatch.hook.recall import after_call

        return after_call(project, event)
    if event.kind == events.STOP:
        from sessionwatch.hook.stop import at_stop

        return at_stop(project, event)
    if event.kind == events.START:
        from sessionwatch.hook.start import at_start

        return at_start(project, event)
    return None


def _is_enabled(project: Project) -> bool:
    """Loading the settings costs a tenth of a call, so first see whether they could turn us off at all."""
    for path in filter(os.path.isfile, (project.config, project.local_config)):
        with open(path, "rb") as file:
            if b"enabled" in file.read(1 << 20).replace(b"\0", b"").lower():
                from sessionwatch.core.config import load_config

                return load_config(project).enabled
    return True


def _attempt(
    step: Callable[[Project, events.Event], events.Reply | None], project: Project, event: events.Event
) -> events.Reply | None:
    """A step that fails costs only itself: a broken rules file still records, and a full disk still guards."""
    try:
        return step(project, event)
    except Exception as error:
        from sessionwatch.observe.failures import note_failure

        note_failure(project, error)
        return None


def _remember_python(note: str) -> None:
    """See hooks/run.sh."""
    import sys

    from sessionwatch.core.files import WriteError, write_bytes

    try:
        write_bytes(note, os.fsencode(os.path.realpath(sys.executable)) + b"\n", durable=False)
    except WriteError:
        pass
