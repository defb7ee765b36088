"""Tell what became of a hold: whether the missing thing was then done, or the agent went on without it."""

from __future__ import annotations

from sessionwatch.checks.check_language import DUE, EXCUSED, FINISH
from sessionwatch.checks.session_facts import HELD_CALL, asks_for_a_step, is_done
from sessionwatch.core import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.checks.check_language import Check
    from sessionwatch.checks.judging import Judge
    from sessionwatch.checks.triggers import Trigger

OPEN = "open"  # a later event may tell
UNKNOWABLE = "unknowable"  # the check names nothing that could be seen to be done


def outcome(trigger: Trigger, judge: Judge, *, is_reached: bool, begins_turn: bool) -> str:
    """Return HEEDED, OVERRIDDEN, OPEN or UNKNOWABLE. `is_reached` says that a call is at the check's moment."""
    event, check = judge.now.event, trigger["check"]
    ends_turn = event.kind == events.STOP and not event.agent
    if check["at"] == FINISH:
        if (ends_turn and event.continued) or begins_turn:
            return _of_turn(check, judge)
        return OPEN
    is_held_call = bool(event.id) and bool(judge.memory.when(HELD_CALL, trigger["lesson"], event.id))
    if is_held_call and judge.now.has_run:  # as in every replay of a session that nothing held
        return events.OVERRIDDEN
    if is_reached and not is_held_call:  # two hook configs may report one call
        verdict, _ = judge.verdict(check)
        return {DUE: events.OVERRIDDEN, EXCUSED: events.HEEDED}.get(verdict, OPEN)
    if ends_turn and (not asks_for_a_step(check) or is_done(check, judge.memory)):
        return events.HEEDED  # it took the step, or did without the call
    return OPEN


def _of_turn(check: Check, judge: Judge) -> str:
    """Return the outcome once the turn that a hold asked for has ended, or a person has cut it short."""
    has_reply = judge.now.event.kind == events.STOP
    phrases = check.get("if", {}).get("text")
    if check.get("unless") and has_reply:
        is_heeded = judge.is_excused(check)
    elif check.get("unless"):
        is_heeded = is_done(check, judge.memory)
    elif phrases:
        is_heeded = has_reply and not judge.found(phrases, FINISH)
    else:
        return UNKNOWABLE
    return events.HEEDED if is_heeded else events.OVERRIDDEN
