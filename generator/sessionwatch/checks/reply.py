"""Merge the reactions to one event into one reply: a denial first, then a question, then context."""

from __future__ import annotations

from sessionwatch.checks.language import ASK, DENY, HOLD, REMIND
from sessionwatch.core import events
from sessionwatch.core.events import OWN_VOICE, Event, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.checks.decide import Reaction

MAX_REPLY_CHARS = 2000

_DENIED = "This project does not allow that. Follow its rule, do not work round it:"
_STOPPED_ONCE = "Stopped once, as a reminder. See to this, then run it again:"
_HELD = "Held once. Please see to this first. If it does not apply here, say why and try again:"
_HELD_TURN = "Before you finish, please see to this. If it does not apply here, say why and finish:"
_RECALLED = "This project has met that error before, and approved this fix:"
_REMINDED = "A reminder from this project's lessons:"
_ANSWER_AGAIN = "A script reads only your last message, so end with your whole answer again."
_WAYS_OUT = (
    "Only if the user objects: `sessionwatch except {0} --path GLOB` (or `--text PHRASE`) narrows it for the team; "
    "`sessionwatch snooze {0}` pauses it for them."
)


def merged(event: Event, reactions: list[Reaction]) -> Reply | None:
    """Return the reply that says all that these reactions have to say, or None if they are silent."""
    spoken = [reaction for reaction in reactions if reaction.strength]
    strengths = {reaction.strength for reaction in spoken}
    kinds = {reaction.kind for reaction in spoken}
    if not spoken:
        return None
    lessons = {reaction.lesson for reaction in spoken if reaction.strength != REMIND}
    ways_out = _WAYS_OUT.format(min(lessons) if len(lessons) == 1 else "ID")
    if event.kind == events.STOP:
        opening = f"{_ANSWER_AGAIN} {_HELD_TURN}" if event.unattended else _HELD_TURN
        return Reply(resume=_worded(opening, spoken, ways_out))
    # A stopped call has no result for a reminder to come with, so reminders go with the reason.
    if DENY in strengths:
        return Reply(deny=_worded(_DENIED, spoken, ways_out))
    if HOLD in strengths:
        opening = _STOPPED_ONCE if all("once" in each.check for each in spoken if each.strength == HOLD) else _HELD
        return Reply(deny=_worded(opening, spoken, ways_out))
    reply = Reply()
    if ASK in strengths:
        reply.ask = _worded("", [reaction for reaction in spoken if reaction.strength == ASK])
    if REMIND in strengths:
        told = [reaction for reaction in spoken if reaction.strength == REMIND]
        opening = _REMINDED if events.REMINDED in kinds else _RECALLED
        reply.context = _worded(opening, told)
    return reply


def cut(text: str, limit: int = MAX_REPLY_CHARS) -> str:
    """Return `text` in at most `limit` characters."""
    if len(text) <= limit:
        return text
    return text[: max(limit - 1, 0)] + "…"


def _worded(opening: str, reactions: list[Reaction], closing: str = "") -> str:
    """Return each lesson once. A hold or reminder is said only once, so long lessons are cut and none is left out."""
    texts: dict[str, str] = {}
    endings: dict[str, str] = {}
    for reaction in sorted(reactions, key=lambda reaction: reaction.strength == REMIND):
        texts.setdefault(reaction.lesson, reaction.trigger.get("text", ""))
        ending = endings.setdefault(reaction.lesson, f" (lesson {reaction.lesson})")
        missing = reaction.missing or _missing(reaction)
        if missing not in ending:
            endings[reaction.lesson] = f"{ending} {missing}"
    start = f"{OWN_VOICE} {opening}".rstrip()
    closing = closing and f"\n{closing}"
    room = MAX_REPLY_CHARS - len(start) - len(closing) - sum(len(ending) + 1 for ending in endings.values())
    for place, lesson in enumerate(sorted(texts, key=lambda lesson: len(texts[lesson]))):
        texts[lesson] = cut(texts[lesson], room // (len(texts) - place))
        room -= len(texts[lesson])
    said = " ".join([start, *(texts[lesson] + endings[lesson] for lesson in texts)])
    return cut(said, MAX_REPLY_CHARS - len(closing)) + closing


def _missing(reaction: Reaction) -> str:
    if reaction.check.keys().isdisjoint(("if", "unless", "run")):
        return ""
    from sessionwatch.checks.sentences import what_is_missing

    return what_is_missing(reaction.check, reaction.phrase, reaction.paths)
