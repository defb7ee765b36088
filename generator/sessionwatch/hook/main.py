"""One hook call: read the payload, act on its event, and reply in the host's form.

Nothing here may break or stall the user's work. Each step imports its module only when its event arrives, because
imports are most of a call's cost.
"""

from __future__ import annotations

import os

from sessionwatch import hosts
from sessionwatch.core import events, startup
from sessionwatch.core.paths import bytes_in
from sessionwatch.core.project import Project, session_project
from sessionwatch.records import log
from sessionwatch.shell.results import ResultFacts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

TIME_LIMIT_SECONDS = 5


def main() -> None:
    try:
        startup.give_up_after(TIME_LIMIT_SECONDS)
        with open(0, "rb", buffering=0, closefd=False) as stdin:  # even when we are off, or the host's write would fail
            payload = startup.read_json(stdin)
        is_on = os.environ.get("SESSIONWATCH_OFF", "") in ("", "0")
        if is_on and (answer := handle(payload)):
            os.write(1, startup.dumps(answer).encode())
    except Exception:  # input that is no payload names no project in which to note it
        pass
    startup.exit_now()


def handle(payload: dict[str, Any]) -> dict[str, Any] | None:
    """Return the JSON with which to answer a payload, or None to stay silent."""
    host = hosts.hooks_of(hosts.identify(payload))
    event = host.read_payload(payload)
    if event is None:
        return None
    project = session_project(event.launch, event.cwd)
    if project is None or not _is_enabled(project):
        return None
    event.timestamp = events.timestamp()
    reply = _attempt(_enforce, project, event)
    if event.kind not in (events.STOP, events.TASK_END):
        _attempt(log.append, project, event)
    if reply is None or not reply.deny:
        reply = _joined(_attempt(_speak_for_ourselves, project, event), reply)
    if "SESSIONWATCH_PYTHON_NOTE" in os.environ:
        _remember_python(os.environ["SESSIONWATCH_PYTHON_NOTE"])
    return host.write_reply(event, reply) if reply else None


def _enforce(project: Project, event: events.Event) -> events.Reply | None:
    """Derive what the log keeps of a call, and return what the project's triggers say."""
    facts = ResultFacts(event)
    event.programs = () if event.background else facts.labels  # or the log would show that they succeeded
    if event.kind == events.RESULT:
        event.signature = facts.signature
    # What is in rules.json acts only before a call that runs or changes something, and on an error.
    is_before_work = event.kind == events.CALL and event.action in (events.RUN, events.EDIT)
    is_opening = event.kind in (events.START, events.PROMPT)  # when the session is told of a broken file
    paths = []
    for checkout in project.in_force(event.paths[0] if event.action == events.EDIT and event.paths else event.cwd):
        if is_before_work or is_opening or (event.kind == events.RESULT and facts.signatures):
            paths.append(checkout.rules)
        paths.append(checkout.checks)
    if not any(map(os.path.exists, paths)):
        return None
    from sessionwatch.hook.react import react

    return react(project, event, paths, facts)


def _speak_for_ourselves(project: Project, event: events.Event) -> events.Reply | None:
    """Return what we have to say about offers, reviews and approvals."""
    if event.kind == events.CALL and "sessionwatch" in event.command.lower():
        from sessionwatch.hook.question import question_about_us

        return question_about_us(project, event)
    if event.kind in (events.START, events.STOP):
        from sessionwatch.hook.notices import at_start, at_stop

        return at_start(project, event) if event.kind == events.START else at_stop(project, event)
    if event.remembers:
        from sessionwatch.hook.offer import after_memory

        return after_memory(project, event)
    if event.kind in (events.PROMPT, events.SKILL) and "ai-session-watch" in event.skill + event.text:
        from sessionwatch.hook.offer import after_our_skill

        return after_our_skill(project, event)
    return None


def _joined(ours: events.Reply | None, triggered: events.Reply | None) -> events.Reply | None:
    if ours is None or triggered is None:
        return ours or triggered
    for part, text in vars(ours).items():
        setattr(triggered, part, f"{getattr(triggered, part)}\n\n{text}".strip())
    return triggered


def _is_enabled(project: Project) -> bool:
    """Say whether the settings leave us on. Loading them costs a tenth of a call, so first look for the key."""
    settings = bytes_in(project.config, 1 << 20) + bytes_in(project.local_config, 1 << 20)
    if b"enabled" not in settings.replace(b"\0", b"").lower():
        return True
    from sessionwatch.core.config import load_config

    return load_config(project).enabled


def _attempt(
    step: Callable[[Project, events.Event], events.Reply | None], project: Project, event: events.Event
) -> events.Reply | None:
    """Run a step. One that fails costs only itself: a broken file still records, and a full disk still guards."""
    try:
        return step(project, event)
    except Exception as error:
        from sessionwatch.records.failures import record_failure

        record_failure(project, error)
        return None


def _remember_python(note: str) -> None:
    """Write down this interpreter for hooks/run.sh."""
    import sys

    from sessionwatch.core.files import WriteError, write_bytes

    try:
        write_bytes(note, os.fsencode(os.path.realpath(sys.executable)) + b"\n", durable=False)
    except WriteError:
        pass
