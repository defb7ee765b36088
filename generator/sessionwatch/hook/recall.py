"""After a call: note what it ran and how it failed, and give the approved fix for a known error."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.events import OWN_VOICE, Event, Reply
from sessionwatch.observe import log
from sessionwatch.shell import programs, syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project


def after_call(project: Project, event: Event) -> Reply | None:
    commands = syntax.parse(event.command)
    event.programs = programs.labels(commands)
    may_hide_failure = event.outcome == events.OK and any(command.piped for command in commands)
    if event.outcome != events.FAILED and not may_hide_failure:
        return None
    from sessionwatch.shell.signature import hides_failure, signature

    if event.outcome == events.FAILED or hides_failure(commands, event.text):
        event.signature = signature(event.text)
    return _recall(project, event) if event.signature else None


def _recall(project: Project, event: Event) -> Reply | None:
    from sessionwatch.core.local_state import claim
    from sessionwatch.enforce.triggers import RECALL, load_rules

    known = [rule for rule in load_rules(project) if event.signature in rule.get("signatures", ())]
    # A subagent has a context of its own, so it is told once too.
    fixes = [
        rule
        for rule in known
        if rule["as"] == RECALL and claim(project, "recall", event.session, event.agent, rule["lesson"])
    ]
    if not fixes:
        return None
    log.append(project, event.derived(events.RECALLED, tuple(fix["lesson"] for fix in fixes)))
    text = " ".join(f"{fix.get('text', '')} (lesson {fix['lesson']})" for fix in fixes)
    return Reply(context=f"{OWN_VOICE} This project has met that error before, and approved this fix: {text}")
