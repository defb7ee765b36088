"""Turn a transcript's events into those that our hooks would have seen, so that a replay decides as they do."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.hosts.fields import first_text, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# Signs: what a reader tells us about turns, between its events.
BUSY = "busy"  # the agent made a call, so its last reply did not end the turn
TURN_ENDED = "turn_ended"  # the host says that the turn ended
FORCED = "forced"  # the turn ended, and a hook made the agent take another
BEGUN = "begun"  # another turn begins, though perhaps no person began it
CUT_SHORT = "cut_short"  # the turn broke off, and no hook heard of it
SIGNS = (BUSY, TURN_ENDED, FORCED, BEGUN, CUT_SHORT)
_STOPPERS = ("TaskStop", "KillShell")


def as_hooks_saw(stream: Iterable[Event]) -> Iterator[Event]:
    """Yields the events with a CALL before each result and a STOP at each turn's end.

    Replies, interrupts and the results of refused calls stay in, although no hook hears of them.
    """
    turn = _Turn()
    for event in stream:
        if not event.agent:
            yield from turn.follow(event)
        if event.kind in SIGNS:
            continue
        if event.tool:
            yield from _call_and_result(event)
        elif event.kind == events.SKILL:
            yield event
        elif event.kind != events.PROMPT or event.channel in (events.TYPED, events.QUEUED):
            event.skill = ""
            yield event
    yield from turn.end(is_certain=False)


class _Turn:
    """Few transcripts record a turn's end. Otherwise it is a reply that nothing of the agent's follows."""

    def __init__(self) -> None:
        self.last: Event | None = None  # the last thing that the agent did in this turn
        self.is_forced = False
        self.running: dict[str, str] = {}  # the commands in the background, by the host's id for each

    def follow(self, event: Event) -> Iterator[Event]:
        """Yields the STOP that must come before this event, if one must."""
        kind = event.kind
        if kind in (events.REPLY, events.RESULT, BUSY):
            self.last = event
            if event.background and event.task:
                self.running[event.task] = event.command
            elif event.tool in _STOPPERS:
                self.running.pop(first_text(event.arguments, "task_id", "shell_id"), None)
        elif kind == events.TASK_END:
            self.running.pop(event.task, None)
        elif kind in (events.INTERRUPT, CUT_SHORT):
            self.last, self.is_forced = None, False
        elif kind == TURN_ENDED:
            yield from self.end(is_certain=True)
        elif kind == FORCED:
            yield from self.end(is_certain=True)
            self.is_forced = True
        elif kind == BEGUN or (kind == events.PROMPT and event.channel == events.TYPED):
            yield from self.end(is_certain=False)
            self.is_forced = False

    def end(self, *, is_certain: bool) -> Iterator[Event]:
        last, self.last = self.last, None
        if last is None or not (is_certain or last.kind == events.REPLY):
            return
        yield Event(
            events.STOP,
            host=last.host,
            session=last.session,
            id=last.id,
            timestamp=last.timestamp,
            launch=last.launch,
            cwd=last.cwd,
            branch=last.branch,
            planning=last.planning,
            text=last.text.strip() if last.kind == events.REPLY else "",
            running=tuple(self.running.values()),
            continued=self.is_forced,
        )
        self.is_forced = False


def _call_and_result(result: Event) -> Iterator[Event]:
    call = result.derived(events.CALL, ())
    call.text, call.outcome, call.exit_code, call.background = "", events.OK, None, False
    call.task, call.changed_files = "", ()
    call.skill = result.called_skill
    yield call
    if result.called_skill and result.outcome == events.OK:
        result.kind, result.skill = events.SKILL, result.called_skill
        result.text = text_at(result.arguments, "args")
    else:
        result.skill = ""
    yield result
