"""When a hold speaks, and what becomes of it.

A hold speaks once for each breach: a file, a command, or the state of the changed files. The model's next try passes,
once it has read the hold. Only a hold that was heeded can speak of the same breach again, so none can loop.
"""

from __future__ import annotations

from sessionwatch.checks import language, memory
from sessionwatch.checks.calls import Call
from sessionwatch.checks.judging import DUE, EXCUSED, IDLE, Judge, Part
from sessionwatch.checks.language import EDIT, FINISH
from sessionwatch.checks.memory import hash_of
from sessionwatch.core import events, startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.checks.decide import Active

    Hold = dict[str, Any]

MAX_OPEN = 100
AGAIN = "again"  # the hold speaks to a call that was made before the model had read it
SPOKEN = "spoken"  # a stamp, with a breach

_UNKNOWN = "unknown"  # it has ended, and nothing shows how


def breach_of(active: Active, part: Part, judge: Judge) -> str:
    """Return a hash of what is at fault, which is all that an override excuses."""
    check, event = active.check, judge.now.event
    if check.get("once"):
        return hash_of(active.lesson)
    needed = check.get("if", {})
    if part.edit:
        state = [part.edit.file]
    elif "changed" in needed or (language.awaited_runs(check) and check["at"] != FINISH):
        state = [part.root, *map(":".join, sorted(judge.changes(part, language.watched_files(check)).items()))]
    elif check["at"] == FINISH:
        state = [str(judge.now.since)]
    elif part.command:
        state = part.command.words
    else:
        state = [event.skill or f"{event.tool} {startup.dumps(event.arguments)}"]
    return hash_of(active.key, *state)


def hold(active: Active, part: Part, breach: str, judge: Judge) -> str:
    """Return the kind of reaction to a breach: HELD, BREACHED, AGAIN, or none if it has had its say."""
    now, event, holds = judge.now, judge.now.event, judge.memory.saved["open"]
    if breach in holds and event.kind == events.CALL and _is_unread(holds[breach], event):
        return AGAIN
    if active.check.get("once") and not judge.memory.claim("guard", active.lesson):
        return ""
    if not judge.memory.claim(SPOKEN, breach, is_minor=True):
        return ""
    if now.ends_turn and event.continued:
        was_held = any(each["check"] == active.key for each in holds.values())
        return "" if was_held else events.BREACHED
    if event.kind == events.CALL:
        event.catch_up()
    time = judge.memory.tick()
    judge.held.add(breach)
    holds[breach] = {
        "check": active.key,
        "id": hash_of(event.session, event.id or event.timestamp or str(time), breach),
        "call": hash_of(event.id) if event.id else "",
        "file": hash_of(part.edit.file) if part.edit else "",
        "root": hash_of(part.root),
        "batches": {hash_of(event.agent): event.batch and hash_of(event.batch)},
        "time": time,
    }
    if len(holds) > MAX_OPEN:
        del holds[next(iter(holds))]
    return events.HELD


def waits(active: Active, judge: Judge) -> bool:
    """Say whether a turn has ended only to wait for a subagent, or for a run that the check asks for."""
    now, check = judge.now, active.check
    if now.event.awaits_agent:
        return True
    prefixes = language.excusing_runs(check)
    for line in now.event.running:
        if Call(events.Event(events.CALL, command=line, cwd=now.event.cwd), now.call.roots).runs(prefixes, True):
            return True
    if now.surroundings.tells_running or not judge.memory.saved["tasks"]:
        return False
    awaited = {hash_of(prefix, root) for prefix in prefixes for root in now.call.roots}
    prompted = judge.memory.when(memory.PROMPTED)
    return any(task["run"] in awaited and task["start"] > prompted for task in judge.memory.saved["tasks"])


def settle(active: Active, judge: Judge, parts: list[Part], *, begins_turn: bool) -> list[tuple[str, str]]:
    """Close the check's holds whose end this event shows. Return the outcome and id of those where it is known.

    `parts` are those of a call that now goes ahead.
    """
    holds = judge.memory.saved["open"]
    settled = []
    judge.begin(active.check)
    for breach, each in list(holds.items()):
        if each["check"] != active.key or breach in judge.held:
            continue
        if active.check["at"] == FINISH:
            outcome = _of_turn(active, each, judge, begins_turn)
        else:
            outcome = _of_call(active, breach, each, judge, parts)
        if outcome:
            del holds[breach]
        if outcome == events.HEEDED:
            judge.memory.forget(SPOKEN, breach)
        if outcome in (events.HEEDED, events.OVERRIDDEN) and not active.check.get("once"):
            settled.append((outcome, each["id"]))
    return settled


def _is_unread(hold: Hold, call: events.Event) -> bool:
    """Say whether a call was made by an agent that has not read the hold, and count that agent as told."""
    if call.id and hash_of(call.id) == hold["call"]:  # two hook configs report one call
        return False
    call.catch_up()
    agent, batch = hash_of(call.agent), call.batch and hash_of(call.batch)
    if agent not in hold["batches"]:
        hold["batches"][agent] = batch
        return True
    return bool(batch) and hold["batches"][agent] == batch


def _of_call(active: Active, breach: str, hold: Hold, judge: Judge, parts: list[Part]) -> str:
    """Return the outcome of a held call, or "" while a later event may tell."""
    now, check = judge.now, active.check
    if now.event.id and hash_of(now.event.id) == hold["call"]:
        return events.OVERRIDDEN if now.has_run else ""  # as in every replay of a session that nothing held
    if check["at"] == EDIT:
        parts = [part for part in parts if part.edit and hash_of(part.edit.file) == hold["file"]]
    if parts and _is_unread({**hold, "batches": dict(hold["batches"])}, now.event):
        return ""
    for part in parts:
        if part.verdict == DUE and breach_of(active, part, judge) == breach:
            return events.OVERRIDDEN
        if part.verdict == EXCUSED or (part.verdict == IDLE and part.edit):
            return events.HEEDED
    if now.ends_turn and (not language.asks_for_a_step(check) or judge.has_step(check, _place(hold, judge))):
        return events.HEEDED  # it took the step, or did without the call
    return ""


def _of_turn(active: Active, hold: Hold, judge: Judge, begins_turn: bool) -> str:
    """Return the outcome once the turn that a hold asked for has ended, or a person has cut it short."""
    now, check, part = judge.now, active.check, _place(hold, judge)
    has_waited = judge.memory.when(memory.WAITED) > hold["time"]
    if begins_turn and not has_waited:
        return events.HEEDED if language.asks_for_a_step(check) and judge.has_step(check, part) else _UNKNOWN
    if not now.ends_turn or not (now.event.continued or has_waited) or waits(active, judge):
        return ""
    if "unless" not in check and check["then"] != language.RUN and "text" not in check["if"]:
        return _UNKNOWN
    if judge.is_excused(check, part) or all(each.verdict != DUE for each in judge.judged(check)):
        return events.HEEDED
    for prefix in language.awaited_runs(check):
        if now.when(memory.UNCLEAR, part.root, [prefix]) > hold["time"]:
            return _UNKNOWN
    return events.OVERRIDDEN


def _place(hold: Hold, judge: Judge) -> Part:
    return Part(next((root for root in judge.call.roots if hash_of(root) == hold["root"]), judge.call.home))
