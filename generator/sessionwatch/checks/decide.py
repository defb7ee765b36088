"""The one decision: what a project's checks do about an event. The hook, `replay` and `check` all call it.

Nothing here reads or writes a file. What is known of the session comes through a `Memory`, and of git and the disk
through the `Surroundings`, and the caller supplies both.
"""

from __future__ import annotations

from sessionwatch.checks import language
from sessionwatch.checks import memory as stamps
from sessionwatch.checks.calls import Index, glob_clues, prefix_clue
from sessionwatch.checks.language import (
    COMMAND,
    EDIT,
    ERROR,
    FINISH,
    HOLD,
    PROMPT,
    REMIND,
    RUN,
    SKILL,
    START,
    TOOL,
    Check,
)
from sessionwatch.checks.memory import Memory, Recorder, hash_of
from sessionwatch.checks.triggers import CHECK, Trigger, checks_of
from sessionwatch.core import events
from sessionwatch.core.startup import cached_property, dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from sessionwatch.checks.judging import Judge, Part
    from sessionwatch.checks.situation import Situation

# Reactions that are no kind of logged event.
TOUCHED = "touched"  # the call changes a guard's or a scope's paths
FAULT = "fault"  # the check could not be judged
CHORE = "chore due"  # the caller is to run it, and then to call `Decision.after_chore`

_NEXT_PROMPT = "prompt"  # for which a reminder at `finish` waits; one about a call waits for its agent's next result


class Active:
    """A check in force, with the entry that it comes from."""

    def __init__(self, trigger: Trigger, check: Check) -> None:
        self.trigger = trigger
        self.lesson = trigger["lesson"]
        self.check = check

    @cached_property
    def key(self) -> str:
        """The hash by which a memory knows it."""
        return hash_of(self.lesson, "", dumps(self.check))


class Reaction:
    """One thing that one check does. `kind` is the kind of event that it is logged as."""

    missing = ""  # why it spoke, and what would satisfy it
    phrase = ""  # the one of `if.text` that was found
    root = ""  # the checkout
    paths: tuple[str, ...] = ()  # the files at fault, where they are known
    parts: tuple[Part, ...] = ()

    def __init__(
        self, kind: str, active: Active, strength: str = "", hold: str = "", error: Exception | None = None
    ) -> None:
        self.kind = kind
        self.error = error  # of a FAULT
        self.hold = hold  # the id that a hold shares with its outcome
        self.active = active
        self.trigger, self.lesson, self.check = active.trigger, active.lesson, active.check
        self.strength = strength  # none if it says nothing


class Triggers:
    """A project's checks, indexed once for all the events and sessions that they will see."""

    def __init__(self, triggers: Iterable[Trigger]) -> None:
        self.all = [Active(trigger, check) for trigger in triggers for check in checks_of(trigger)]
        self.at: dict[str, list[Active]] = {moment: [] for moment in language.MOMENTS}
        self.remembers = False  # some check needs a memory of every event
        for active in self.all:
            self.at[active.check["at"]].append(active)
            self.remembers = self.remembers or active.trigger["as"] == CHECK or "once" in active.check
        self._indexes: dict[str, Index] = {}

    def named_in(self, moment: str, text: str) -> list[Active]:
        """Return the checks at a moment whose `match` may fit a text in lower case."""
        if moment not in self._indexes:
            self._indexes[moment] = Index(self.at[moment], _clues)
        return self._indexes[moment].within(text)

    def with_keys(self, keys: Iterable[str]) -> list[Active]:
        return [self._by_key[key] for key in dict.fromkeys(keys) if key in self._by_key]

    @cached_property
    def recorder(self) -> Recorder:
        return stamps.Recorder(active.check for active in self.all if _has_past(active))

    @cached_property
    def watches_files(self) -> bool:
        return any(_has_past(active, ("changed", "passed", "new")) for active in self.all)

    @cached_property
    def _by_key(self) -> dict[str, Active]:
        return {active.key: active for active in self.all}


def decide(triggers: Triggers, now: Situation, memory: Memory) -> list[Reaction]:
    """Return what the checks do about one event, and update the memory. One that fails costs only itself."""
    return Decision(triggers, now, memory).reactions()


class Decision:
    def __init__(self, triggers: Triggers, now: Situation, memory: Memory) -> None:
        self.triggers = triggers
        self.now = now
        self.event = now.event
        self.memory = now.memory = memory
        memory.time = now.surroundings.clock()
        self._parts: dict[Active, list[Part]] = {}
        self._is_waiting = False

    def reactions(self) -> list[Reaction]:
        if self.now.call.is_cut and self.event.kind == events.CALL and (refusals := self._unread()):
            return refusals
        begins_turn = self.triggers.remembers and self._begins_turn()
        found = self._settled(self._with_open_holds(), begins_turn=True) if begins_turn else []
        if self.triggers.remembers:
            found += _attempt(lambda _: self._observe(begins_turn), self.triggers.all[0])
        ruled_out = self.now.surroundings.ruled_out
        for active in [each for each in self._concerned() if each not in ruled_out]:
            found += _attempt(self._react, active)
        is_stopped = self.event.kind == events.CALL and any(each.strength in (HOLD, language.DENY) for each in found)
        if is_stopped:
            found = [each for each in found if each.kind != CHORE]
        if self.triggers.remembers:
            chores = [each.active for each in found if each.kind == CHORE]  # these are settled once they have run
            if self._parts or self.now.ends_turn or self.now.has_run:
                found += self._settled([each for each in self._with_open_holds() if each not in chores], is_stopped)
            if self.now.ends_turn:
                self.memory.stamp(stamps.WAITED if self._is_waiting else stamps.ENDED)
        return found

    def after_chore(self, due: Reaction, failure: str) -> list[Reaction]:
        """Return what follows from a chore that has run. `failure` is what to tell the model, or "" if it passed."""
        check = due.check
        if check["at"] != EDIT:
            prefix = language.awaited_runs(check)[-1]
            watched = dict.fromkeys(self.triggers.recorder.awaited[prefix], 0)
            stamps.record_run(self.now, due.root, prefix, not failure, watched)
        found = []
        if not failure:
            for path in due.paths:
                self.memory.stamp(*self._chore_key(due.active, due.root, path), is_minor=True)
        elif check["at"] in (EDIT, START):
            found = [Reaction(events.REMINDED, due.active, REMIND)]
        else:
            self.judge.begin(check)
            found = self._held(due.active, list(due.parts))
        for reaction in found:
            reaction.missing = failure
        if self.memory.saved["open"]:
            self._parts[due.active] = self.judge.judged(check)
            found += self._settled([due.active], is_stopped=bool(found))
        return found

    @cached_property
    def judge(self) -> Judge:
        from sessionwatch.checks.judging import Judge

        return Judge(self.now)

    def _begins_turn(self) -> bool:
        """Say whether a person starts a turn. A prompt that is typed during one carries that turn's id."""
        event = self.event
        is_typed = event.kind == events.PROMPT and event.channel == events.TYPED
        if event.agent or not (is_typed or (event.kind == events.SKILL and event.by_person)):
            return False
        earlier, self.memory.saved["prompt"] = self.memory.saved["prompt"], hash_of(event.id)
        return not event.id or earlier != self.memory.saved["prompt"]

    def _observe(self, begins_turn: bool) -> list[Reaction]:
        """Remember what checks will need of this event, and return the reminders that waited for it."""
        event, now, memory = self.event, self.now, self.memory
        if event.by_person:
            self.triggers.recorder.record(now)
        if begins_turn:
            if memory.when(stamps.WAITED) <= max(memory.when(stamps.ENDED), memory.when(stamps.PROMPTED)):
                memory.stamp(stamps.TURN)  # or else the last turn has not been judged yet, and goes on
            memory.stamp(stamps.PROMPTED)
            return self._owed(_NEXT_PROMPT)
        if now.ends_turn and not event.continued:
            # It may have begun without a prompt, as when a task ends. Two hook configs may report one end.
            ended = memory.when(stamps.ENDED)
            is_repeated = memory.saved["open"] and ended == memory.saved["clock"]
            if max(memory.when(stamps.TURN), memory.when(stamps.WAITED)) < ended and not is_repeated:
                memory.stamp(stamps.TURN, time=ended)
        elif event.kind == events.START and event.compacted:
            memory.stamp(stamps.COMPACTED, event.agent)
        elif event.kind == events.START and not event.continued:
            memory.stamp(stamps.WATCHING)
        elif event.kind == events.CALL and self.triggers.watches_files and stamps.may_change_files(now):
            stamps.begin_call(now)
        elif now.has_run or event.kind == events.TASK_END:
            self.triggers.recorder.record(now)
        return self._owed(hash_of(event.agent)) if now.has_run else []

    def _owed(self, event: str) -> list[Reaction]:
        owed = self.memory.saved["owed"]
        names = [name for name, awaited in owed.items() if awaited == event]
        for name in names:
            del owed[name]
        waiting = self.triggers.with_keys(name.partition(" ")[0] for name in names)
        return [self._spoken(events.REMINDED, active, REMIND, []) for active in waiting]

    def _concerned(self) -> list[Active]:
        """Return the checks whose moment this is, less most of those whose `match` does not fit."""
        event, now, triggers = self.event, self.now, self.triggers
        found: list[Active] = []
        if event.kind == events.CALL or event.by_person:
            if event.skill:
                found += triggers.at[SKILL]
            elif event.action == events.OTHER or event.arguments is not None:  # an MCP tool may also run or edit
                found += triggers.at[TOOL]
            if event.action == events.RUN and triggers.at[COMMAND]:
                found += triggers.named_in(COMMAND, f"{now.call.spelt()}\n{event.command.lower()}")
            if now.is_before_work:
                found += [active for active in self._at_edit() if active.check["then"] != RUN]
        elif event.kind == events.PROMPT and event.channel in (events.TYPED, events.QUEUED) and not event.agent:
            found += triggers.named_in(PROMPT, event.text.lower())
        elif now.has_run:
            if triggers.at[ERROR] and now.facts.failed:
                found += triggers.named_in(ERROR, " ".join([event.text.lower(), *now.facts.signatures]))
            if event.outcome == events.OK and any(active.check["then"] == RUN for active in triggers.at[EDIT]):
                found += [active for active in self._at_edit() if active.check["then"] == RUN]
        elif now.ends_turn and not event.planning:
            found += triggers.at[FINISH]
        elif event.kind == events.START:
            found += triggers.at[START]
        return found

    def _unread(self) -> list[Reaction]:
        """A line that cannot be read to its end does not get past a denial or a question about words that it has."""
        from sessionwatch.checks.matching import first_in

        text = " ".join(self.event.command.lower().split())
        named = [each for each in self.triggers.at[COMMAND] if first_in(each.check["match"], text)]
        named += [each for each in self.triggers.named_in(EDIT, text) if each.check.keys().isdisjoint(("if", "unless"))]
        firm = [active for active in named if active.check["then"] in (language.ASK, language.DENY)]
        acting = [active for active in firm if not self.now.surroundings.is_paused(active.lesson)]
        return [Reaction(events.BLOCKED, active, active.check["then"]) for active in acting]

    def _at_edit(self) -> list[Active]:
        if not self.triggers.at[EDIT] or not self.now.call.edits:
            return []
        if any(edit.removes for edit in self.now.call.edits):
            return self.triggers.at[EDIT]
        return self.triggers.named_in(EDIT, "\n".join(edit.path for edit in self.now.call.edits).lower())

    def _react(self, active: Active) -> list[Reaction]:
        check, now = active.check, self.now
        if check["at"] == COMMAND and not now.call.runs(check["match"]):
            return []  # before the judge is loaded
        if "signatures" in check and set(check["signatures"]).isdisjoint(now.facts.signatures):
            return []
        if "signatures" in check and "except" not in check:  # a fix is worth knowing wherever its error comes
            return [] if now.surroundings.is_paused(active.lesson) else self._reminder(active, [])
        if _has_past(active):
            now.surroundings.recall_past(now, self.triggers)
        if check["at"] == FINISH and (self.event.running or self.event.awaits_agent or self.memory.saved["tasks"]):
            from sessionwatch.checks.holds import waits

            if waits(active, self.judge):
                self._is_waiting = True
                return []
        from sessionwatch.checks.judging import DUE, IDLE

        parts = self._parts[active] = self.judge.judged(check)
        if all(part.verdict == IDLE for part in parts) or now.surroundings.is_paused(active.lesson):
            return []
        found = []
        if active.trigger["as"] != CHECK and check["at"] == EDIT:
            found.append(Reaction(TOUCHED, active))
        elif active.trigger["as"] == CHECK and self.memory.claim("chance", active.key):
            found.append(Reaction(events.CHANCE, active))
        due = [part for part in parts if part.verdict == DUE]
        return found + self._speak(active, due) if due else found

    def _speak(self, active: Active, due: list[Part]) -> list[Reaction]:
        check, event = active.check, self.event
        strength = REMIND if event.by_person else check["then"]
        if strength == RUN and self.now.surroundings.may_run(check):
            return self._chores(active, due)
        if strength == RUN:
            strength = REMIND if check["at"] in (EDIT, START) else HOLD
        if strength == REMIND:
            return self._reminder(active, due)
        if strength == HOLD:
            return self._held(active, due)
        if strength == language.COUNT or (check.get("once") and not self.memory.claim("guard", active.lesson)):
            return []
        return [self._spoken(events.BLOCKED, active, strength, due)]

    def _reminder(self, active: Active, due: list[Part]) -> list[Reaction]:
        """It comes once in each context, and a subagent has its own. After a turn it comes once for each breach."""
        event, memory = self.event, self.memory
        if "signatures" in active.check:
            is_first = memory.claim("recall", event.agent, active.lesson, is_minor=True)
            return [Reaction(events.RECALLED, active, REMIND)] if is_first else []
        context = str(memory.when(stamps.COMPACTED, event.agent))
        if self.now.ends_turn:
            from sessionwatch.checks.holds import breach_of

            context = breach_of(active, due[0], self.judge)
        elif active.check["then"] == RUN:  # a chore is asked for on each file
            context += "".join(part.edit.file for part in due if part.edit)
        if not memory.claim("told", active.lesson, event.agent, context, is_minor=True):
            return []
        if self.now.ends_turn:
            memory.saved["owed"][active.key] = _NEXT_PROMPT
            # It counts even if no prompt follows.
            return [Reaction(events.BREACHED, active, hold=hash_of(event.session, context))]
        if event.kind == events.CALL and not self.now.surroundings.context_before_call:
            memory.saved["owed"][f"{active.key} {hash_of(event.agent)}"] = hash_of(event.agent)
            return []
        return [self._spoken(events.REMINDED, active, REMIND, due)]

    def _held(self, active: Active, due: list[Part]) -> list[Reaction]:
        from sessionwatch.checks import holds

        found = []
        for breach, part in {holds.breach_of(active, part, self.judge): part for part in due}.items():
            kind = holds.hold(active, part, breach, self.judge)
            if kind == events.BREACHED:
                found.append(Reaction(kind, active, hold=hash_of(self.event.session, breach)))
            elif kind:
                reaction = self._spoken(events.BLOCKED if active.check.get("once") else kind, active, HOLD, [part])
                reaction.hold = self.memory.saved["open"][breach]["id"] if reaction.kind == events.HELD else ""
                found.append(reaction)
        return found

    def _chores(self, active: Active, due: list[Part]) -> list[Reaction]:
        """Return a run for each checkout. One that has failed on these files is not run again."""
        from sessionwatch.checks import holds

        check, found = active.check, []
        for root in dict.fromkeys(part.root for part in due):
            parts = [part for part in due if part.root == root]
            is_stop = check["at"] in (COMMAND, FINISH)
            if is_stop and self.memory.when(holds.SPOKEN, holds.breach_of(active, parts[0], self.judge)):
                found += self._held(active, parts)
                continue
            chore = self._spoken(CHORE, active, "", parts)
            if check["at"] == EDIT or language.FILES in check["run"]:
                done = {path for path in chore.paths if self.memory.when(*self._chore_key(active, root, path))}
                chore.paths = tuple(path for path in chore.paths if path not in done)
                if not chore.paths:
                    continue
            found.append(chore)
        return found

    def _chore_key(self, active: Active, root: str, path: str) -> tuple[str, ...]:
        return (active.key, root, path, self.now.surroundings.read(f"{root}/{path}") or str(self.memory.time))

    def _spoken(self, kind: str, active: Active, strength: str, parts: list[Part]) -> Reaction:
        reaction = Reaction(kind, active, strength)
        if parts:
            reaction.parts, reaction.root, reaction.phrase = tuple(parts), parts[0].root, parts[0].phrase
            paths = [part.edit.path for part in parts if part.edit]
            if not paths and "changed" in active.check.get("if", ()):
                paths = sorted(self.judge.changes(parts[0], language.watched_files(active.check)))
            reaction.paths = tuple(dict.fromkeys(filter(None, paths)))
        return reaction

    def _with_open_holds(self) -> list[Active]:
        """Finding a check by its key hashes them all, so leave out the holds that this event cannot settle."""
        holds = self.memory.saved["open"]
        if self.now.has_run:  # this can only show that the held call itself went ahead
            holds = {breach: hold for breach, hold in holds.items() if hold["call"] == hash_of(self.event.id)}
        return self.triggers.with_keys(hold["check"] for breach, hold in holds.items() if breach not in self.judge.held)

    def _settled(self, actives: list[Active], is_stopped: bool = False, begins_turn: bool = False) -> list[Reaction]:
        """Return what this event shows to have become of these checks' earlier holds."""
        found = []
        for active in actives:
            from sessionwatch.checks.holds import settle

            parts = [] if is_stopped else self._parts.get(active, [])
            ended = settle(active, self.judge, parts, begins_turn=begins_turn)
            found += [Reaction(outcome, active, hold=hold) for outcome, hold in ended]
        return found


def _attempt(step: Callable[[Active], list[Reaction]], active: Active) -> list[Reaction]:
    try:
        return step(active)
    except Exception as error:
        return [Reaction(FAULT, active, error=error)]


def _has_past(active: Active, keys: tuple[str, ...] = (*language.STEPS, "new")) -> bool:
    """Say whether a check asks about the session so far."""
    check = active.check
    for part in ("if", "unless"):
        if part in check and not check[part].keys().isdisjoint(keys):
            return True
    return check["then"] == RUN


def _clues(active: Active) -> list[str]:
    check = active.check
    if "signatures" in check:
        return check["signatures"]
    if check["at"] == COMMAND:
        phrases = check.get("if", {}).get("text")
        # These take text from files too.
        if not phrases or any(prefix.startswith(("git", "gh", "glab", "*")) for prefix in check["match"]):
            return list(map(prefix_clue, check["match"]))
    elif check["at"] == EDIT:
        return glob_clues(check["match"])
    else:
        phrases = check.get("match")
    return [phrase.lower() if phrase.isascii() else "" for phrase in phrases or ()]
