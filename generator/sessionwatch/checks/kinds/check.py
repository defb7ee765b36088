"""A check speaks at its moment if its conditions hold. This says which are looked at, and how often each speaks."""

from __future__ import annotations

from sessionwatch.checks import check_language as language
from sessionwatch.checks.check_language import ANY_COMMAND, COMMAND, DUE, EDIT, FINISH, HOLD, IDLE, REMIND
from sessionwatch.checks.decide import Reaction
from sessionwatch.checks.kinds import TriggerKind
from sessionwatch.checks.memory import mark_of
from sessionwatch.checks.session_facts import COMPACTED, HELD_CALL, MADE, TURN, Recorder, program_of
from sessionwatch.core import events, startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.checks.judging import Judge
    from sessionwatch.checks.memory import Memory
    from sessionwatch.checks.moment import Moment
    from sessionwatch.checks.triggers import Trigger


class Checks(TriggerKind):
    KEYS = {"lesson": str, "as": str, "text": str, "check": dict}  # noqa: RUF012

    def __init__(self, triggers: list[Trigger]) -> None:
        super().__init__(triggers)
        self._at: dict[str, list[Trigger]] = {moment: [] for moment in language.MOMENTS}
        for trigger in triggers:
            self._at[trigger["check"]["at"]].append(trigger)
        self._by_globs: dict[tuple[str, ...], list[Trigger]] = {}
        for trigger in self._at[EDIT]:
            self._by_globs.setdefault(tuple(trigger["check"]["match"]), []).append(trigger)
        self._spare_new_files = [each["check"] for each in self._at[EDIT] if "new" in each["check"].get("unless", ())]
        self._by_program: dict[str, list[int]] | None = None
        self._recorder: Recorder | None = None
        self._judge: Judge | None = None
        self._held_now: set[str] = set()

    @classmethod
    def can_act_on(cls, entry: dict[str, Any]) -> bool:
        return super().can_act_on(entry) and language.is_usable(entry.get("check"))

    @classmethod
    def is_newer(cls, entry: dict[str, Any]) -> bool:
        return super().is_newer(entry) or language.is_newer(entry.get("check"))

    def concerned(self, now: Moment) -> list[Trigger]:
        event = now.event
        if event.kind == events.CALL:
            return self._before_call(now)
        if event.kind == events.SKILL and event.by_person:
            return self._at[language.SKILL]
        if event.kind == events.PROMPT and event.channel in (events.TYPED, events.QUEUED) and not event.agent:
            return self._at[language.PROMPT]
        if now.has_run and self._at[language.ERROR] and now.facts.failed:
            return self._at[language.ERROR]
        if _ends_turn(event) and not event.continued and not event.planning:
            return self._at[FINISH]
        return []

    def observe(self, now: Moment, memory: Memory) -> list[Reaction]:
        event = now.event
        self._held_now.clear()
        begins_turn = _begins_turn(event, memory)
        reactions = []
        if memory.note["holds"]:
            reactions += self._settle(now, memory, begins_turn)
        if now.has_run and mark_of(event.agent) in memory.note["owed"].values():
            reactions += self._owed_reminders(event.agent, memory)
        if begins_turn and self._at[FINISH]:
            memory.mark(TURN)
        if event.kind == events.START and event.compacted:
            memory.mark(COMPACTED, event.agent)
            memory.spent.clear()
        if now.is_before_work and self._spare_new_files:
            self._note_new_files(now, memory)
        if now.has_run or event.kind == events.SKILL:
            if self._recorder is None:
                self._recorder = Recorder(trigger["check"] for trigger in self.triggers)
            self._recorder.record(now, memory)
        return reactions

    def react(self, trigger: Trigger, now: Moment, memory: Memory) -> list[Reaction]:
        if (id(trigger), now.event.agent) in memory.spent:
            return []
        verdict, phrase = self._judge_of(now, memory).verdict(trigger["check"])
        if verdict == IDLE:
            return []
        reactions = []
        if memory.claim("chance", _mark(trigger)):
            reactions.append(Reaction(events.CHANCE, trigger))
        strength = REMIND if now.event.by_person else trigger["check"]["then"]
        if verdict != DUE:
            return reactions
        kind = self._spoken_as(trigger, strength, now.event, memory)
        if kind != events.BLOCKED and not now.event.by_person:
            memory.spent.add((id(trigger), now.event.agent))
        if kind == events.REMINDED and now.event.kind == events.CALL and not now.surroundings.context_before_call:
            memory.note["owed"][_mark(trigger, now.event.agent)] = mark_of(now.event.agent)
        elif kind:
            reactions.append(_spoken(kind, trigger, strength, phrase))
        return reactions

    def conclude(self, now: Moment, memory: Memory) -> None:
        if _ends_turn(now.event) and self._at[FINISH]:
            memory.mark(TURN)  # the next one may begin without a prompt, as when a background task ends

    def _before_call(self, now: Moment) -> list[Trigger]:
        event = now.event
        found = []
        if event.skill:
            found += self._at[language.SKILL]
        elif event.action == events.OTHER or event.arguments is not None:  # an MCP tool may also run or edit
            found += self._at[language.TOOL]
        if event.action == events.RUN and self._at[COMMAND]:
            found += self._for_programs(now)
        if now.is_before_work and self._by_globs and now.call.edits:
            for globs, triggers in self._by_globs.items():
                if now.call.changes(globs):
                    found += triggers
        return found

    def _for_programs(self, now: Moment) -> list[Trigger]:
        """Return, in order, the checks at `command` that name a program of this line."""
        if self._by_program is None:
            self._by_program = {}
            for place, trigger in enumerate(self._at[COMMAND]):
                for prefix in trigger["check"]["match"]:
                    self._by_program.setdefault(program_of(prefix), []).append(place)
        places: set[int] = set()
        for program in (ANY_COMMAND, *now.call.programs()):
            places.update(self._by_program.get(program, ()))
        return [self._at[COMMAND][place] for place in sorted(places)]

    def _spoken_as(self, trigger: Trigger, strength: str, event: events.Event, memory: Memory) -> str:
        """Return the kind of event that a due check is logged as, or "" if it has had its say already."""
        lesson = trigger["lesson"]
        if strength == REMIND:
            context = str(memory.when(COMPACTED, event.agent))
            is_first = memory.claim("told", lesson, event.agent, context, is_minor=True)
            return events.REMINDED if is_first else ""
        if strength != HOLD:
            return events.BLOCKED
        # A lesson holds only once, so all of its checks that are due at that moment speak together.
        if lesson not in self._held_now and not memory.claim("held", lesson):
            return ""
        self._held_now.add(lesson)
        memory.mark(HELD_CALL, lesson, event.id)
        memory.note["holds"][_mark(trigger)] = lesson
        return events.HELD

    def _settle(self, now: Moment, memory: Memory, begins_turn: bool) -> list[Reaction]:
        """Return what this event shows to have become of earlier holds."""
        from sessionwatch.checks.holds import OPEN, outcome

        holds = memory.note["holds"]
        lessons = set(holds.values())
        reactions = []
        for trigger in self.triggers:
            if trigger["lesson"] not in lessons or _mark(trigger) not in holds:
                continue
            is_reached = now.event.kind == events.CALL and trigger in self._before_call(now)
            kind = outcome(trigger, self._judge_of(now, memory), is_reached=is_reached, begins_turn=begins_turn)
            if kind != OPEN:
                del holds[_mark(trigger)]
            if kind in (events.HEEDED, events.OVERRIDDEN):
                reactions.append(Reaction(kind, trigger))
        return reactions

    def _owed_reminders(self, agent: str, memory: Memory) -> list[Reaction]:
        owed = [trigger for trigger in self.triggers if memory.note["owed"].pop(_mark(trigger, agent), "")]
        return [_spoken(events.REMINDED, trigger, REMIND, "") for trigger in owed]

    def _note_new_files(self, now: Moment, memory: Memory) -> None:
        for check in self._spare_new_files:
            for edit in now.call.edits_of(check["match"]):
                if now.surroundings.is_new(now, edit):
                    memory.mark(MADE, edit.path, is_minor=True)

    def _judge_of(self, now: Moment, memory: Memory) -> Judge:
        if self._judge is None or self._judge.now is not now or self._judge.memory is not memory:
            from sessionwatch.checks.judging import Judge

            self._judge = Judge(now, memory)
        return self._judge


def _begins_turn(event: events.Event, memory: Memory) -> bool:
    """Say whether a person starts a turn. A prompt that is typed during one carries that turn's id."""
    is_typed = event.kind == events.PROMPT and event.channel == events.TYPED
    if event.agent or not (is_typed or (event.kind == events.SKILL and event.by_person)):
        return False
    earlier, memory.note["prompt"] = memory.note["prompt"], mark_of(event.id)
    return not event.id or earlier != memory.note["prompt"]


def _ends_turn(event: events.Event) -> bool:
    return event.kind == events.STOP and not event.agent


def _spoken(kind: str, trigger: Trigger, strength: str, phrase: str) -> Reaction:
    from sessionwatch.checks.check_sentence import what_is_missing

    return Reaction(kind, trigger, strength, what_is_missing(trigger["check"], phrase))


def _mark(trigger: Trigger, agent: str = "") -> str:
    return mark_of(trigger["lesson"], agent, startup.dumps(trigger["check"]))


KIND = Checks
