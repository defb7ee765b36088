"""Before a call: stop it if an approved guard names it, and have a person confirm what only a person may decide."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import OWN_VOICE, Event, Reply
from sessionwatch.enforce.calls import Call
from sessionwatch.observe import log
from sessionwatch.shell import programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project
    from sessionwatch.enforce.triggers import Rule

# These change what later sessions are told.
_DECISIONS = ("approve", "combine", "edit", "reject", "retire")
_RUNNERS = ("sessionwatch", "python", "py", "uv", "pipx", "poetry", "sh", "bash")


def before_call(project: Project, event: Event) -> Reply | None:
    if event.action not in (events.RUN, events.EDIT):
        return None
    call = Call(event, project.root)
    event.programs = programs.labels(call.commands)
    question = _question_about_us(call) if "sessionwatch" in event.command else None
    if not os.path.exists(project.rules):
        return question
    from sessionwatch.core.errors import BadFileError
    from sessionwatch.enforce.triggers import GUARD, load_rules

    try:
        rules = load_rules(project)
    except BadFileError as error:
        from sessionwatch.observe.failures import note_failure

        note_failure(project, error)
        return question
    touched = [rule for rule in rules if "paths" in rule and call.changes(rule["paths"])]
    event.lessons = tuple(dict.fromkeys(rule["lesson"] for rule in touched))
    named = [rule for rule in rules if rule["as"] == GUARD and (call.runs(rule.get("commands", ())) or rule in touched)]
    guards = [guard for guard in named if not guard.get("once") or _is_first_time(project, event, guard)]
    return _stop(project, event, guards) if guards else question


def _stop(project: Project, event: Event, guards: list[Rule]) -> Reply:
    lessons = tuple(guard["lesson"] for guard in guards)
    try:
        log.append(project, event.derived(events.BLOCKED, lessons))
    except Exception:  # the guard holds even if it cannot be counted; recording the call itself notes the failure
        pass
    reasons = " ".join(f"{guard.get('text', '')} (lesson {guard['lesson']})" for guard in guards)
    if all(guard.get("ask") for guard in guards):
        return Reply(ask=f"{OWN_VOICE} {reasons}")
    if all(guard.get("once") or guard.get("ask") for guard in guards):
        return Reply(deny=f"{OWN_VOICE} Stopped once, as a reminder. See to this, then run it again: {reasons}")
    return Reply(deny=f"{OWN_VOICE} This project does not allow that. Follow its rule, do not work round it: {reasons}")


def _is_first_time(project: Project, event: Event, guard: Rule) -> bool:
    from sessionwatch.core.local_state import claim

    return claim(project, "guard", event.session, guard["lesson"])


def _question_about_us(call: Call) -> Reply | None:
    for command in call.commands:
        names = [word.rpartition("/")[2] for word in command.words]
        if command.program.startswith(_RUNNERS) and "sessionwatch" in names:
            rest = [word for word in command.words[names.index("sessionwatch") + 1 :] if word != "--"]
            if rest and rest[0] in _DECISIONS and rest[1:2] not in (["--dry-run"], ["--help"]):
                return Reply(ask=f"{OWN_VOICE} `sessionwatch {rest[0]}` changes what later sessions are told.")
    return None
