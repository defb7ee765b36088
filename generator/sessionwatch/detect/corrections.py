"""Everything that a person said, scored by how likely it is to correct the agent or to state a rule."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.candidates import BEFORE, Candidate, Line
from sessionwatch.core.events import Event
from sessionwatch.core.text import holds_any
from sessionwatch.detect import lines, prompts
from sessionwatch.detect.commands import ToolCall
from sessionwatch.shell.programs import INCIDENTAL

SHORT_PROMPT = 120
LONG_PROMPT = 1_000
LEAST_SCORE_WITH_SURROUNDINGS = 0.25
CALLS_SHOWN = 2
CALLS_WATCHED = 6
EDITS_REMEMBERED = 30

# What the agent does is evidence too. The labelled prompts lack it, so these log odds are set, not trained.
CONCEDED = 2.0
REVERTED = 2.0
NAMES_THE_TOOL = 1.5  # a short prompt about the very program that the agent has just run: "why npm?"

_CONCESSIONS = (
    *("you're right", "you are right", "you're absolutely right", "you're correct", "my mistake", "i apologi", "sorry"),
    *("apologies", "i should have", "i shouldn't have", "i was wrong", "good catch", "fair point", "tem razão"),
    *("tienes razón", "du hast recht", "avez raison", "as raison"),
    *("おっしゃる通り", "申し訳", "失礼しました", "你说得对", "抱歉"),
)
_NO_OBJECTION = ("new_task", "assent", "praise", "still_broken")
_ALSO_WORDS = frozenset(("go", "make", "just", "open", "source", "task", "touch", "kill", "."))
_UNDOING = ("git restore", "git checkout -- ", "git revert", "git reset --hard")
_ABOUT_US = ("sessionwatch ", "ai-session-watch", "PROP-0", events.OWN_VOICE)


class _Turn:
    """What the agent did between two prompts."""

    def __init__(self) -> None:
        self.first_reply: Event | None = None
        self.last_reply: Event | None = None
        self.first_calls: list[Event] = []
        self.last_calls: list[ToolCall] = []
        self.edits: list[Event] = []
        self.was_stopped = False
        self.reverts = False  # it undid an edit of the turn before


class Corrections:
    """Scores each prompt by its words, by the turn before it, and by the turn after it."""

    def __init__(self, resumed: bool, for_review: bool) -> None:
        self.for_review = for_review
        self.found: list[Candidate] = []
        self.has_begun = resumed
        self.turn = _Turn()
        self.prompt: _Prompt | None = None  # the one that this turn answers

    def see_reply(self, reply: Event) -> None:
        self.has_begun = True
        self.turn.was_stopped = False
        self.turn.first_reply = self.turn.first_reply or reply
        self.turn.last_reply = reply

    def see_interrupt(self) -> None:
        self.has_begun = True
        self.turn.was_stopped = True

    def see_call(self, call: ToolCall) -> None:
        event, turn = call.event, self.turn
        if event.agent:
            return
        self.has_begun = True
        if event.outcome == events.REJECTED:
            turn.was_stopped = True
        turn.last_calls = [*turn.last_calls[1 - CALLS_SHOWN :], call]
        if self.prompt and len(turn.first_calls) < CALLS_WATCHED:
            turn.first_calls.append(event)
            turn.reverts = turn.reverts or _undoes(event, self.prompt.before.edits)
        if event.change:
            turn.edits = [*turn.edits[1 - EDITS_REMEMBERED :], event]

    def see_prompt(self, prompt: Event, skill: tuple[Line, ...]) -> None:
        self._close()
        text, turn = prompt.text.strip(), self.turn
        is_bare_command = text.rfind("/") == 0 and len(text.split()) == 1 and text.isascii()
        if text and not is_bare_command:  # a bare slash command says nothing of what the agent did
            features = prompts.features(
                text,
                previous=turn.last_reply.text if turn.last_reply else "",
                first=not self.has_begun or prompt.kind == events.SKILL,  # a skill's arguments set a task too
                after_interrupt=turn.was_stopped,
                channel=prompt.channel,
            )
            self.prompt = _Prompt(prompt, skill, features, turn)
        self.has_begun = True
        self.turn = _Turn()

    def candidates(self) -> list[Candidate]:
        if not self._is_scripted():
            self._close()
        return self.found

    def _is_scripted(self) -> bool:
        """Return whether the session is one long prompt that was answered with data, as when a program asks."""
        reply = self.turn.last_reply
        if self.found or not self.prompt or not reply or self.turn.last_calls:
            return False
        return len(self.prompt.event.text) > LONG_PROMPT and reply.text.lstrip().startswith(("{", "[", "<", "```json"))

    def _close(self) -> None:
        if self.prompt:
            self.found.append(self.prompt.candidate(self.turn, self.for_review))
        self.prompt = None


class _Prompt:
    """A prompt that waits for the turn after it."""

    def __init__(self, event: Event, skill: tuple[Line, ...], features: set[str], before: _Turn) -> None:
        self.event = event
        self.skill = skill
        self.features = features
        self.before = before

    def candidate(self, after: _Turn, for_review: bool) -> Candidate:
        event, score = self.event, self._score(after)
        return Candidate(
            event.id,
            self._kind(),
            score,
            session=event.session,
            host=event.host,
            timestamp=event.timestamp,
            subject=(lines.line_of("", lines.WORDS, event),),
            surroundings=self._surroundings(after) if for_review and score >= LEAST_SCORE_WITH_SURROUNDINGS else (),
            facts=self.skill + self._just_before() if for_review else self.skill,
        )

    def _kind(self) -> str:
        states_a_rule = not self.features.isdisjoint(("custom", "standing"))
        objects = not self.features.isdisjoint(("refusal", "blame", "after_interrupt"))
        return "project_specific" if states_a_rule and not objects else "user_corrections"

    def _score(self, after: _Turn) -> float:
        if not self._may_correct():
            return 0.0
        odds = 0.0
        if "first" not in self.features and _concedes(after.first_reply):
            odds += CONCEDED
        if after.reverts:
            odds += REVERTED
        if self._names_the_tool():
            odds += NAMES_THE_TOOL
        return prompts.score(prompts.log_odds(self.features) + odds)

    def _may_correct(self) -> bool:
        """Return whether it is neither about us nor about the person's own mistake."""
        if holds_any(self.event.text, _ABOUT_US):
            return False
        return "own_mistake" not in self.features or not self.features.isdisjoint(("blame", "custom", "standing"))

    def _just_before(self) -> tuple[Line, ...]:
        last = self.before.last_calls[-1:]
        found = [lines.line_of(BEFORE, lines.DEED, call.event, lines.deed_text(call)) for call in last]
        if self.before.last_reply and not self.before.was_stopped:
            found.append(lines.line_of(BEFORE, lines.SAID, self.before.last_reply))
        return tuple(found)

    def _names_the_tool(self) -> bool:
        if len(self.event.text) > SHORT_PROMPT or not self.features.isdisjoint(_NO_OBJECTION):
            return False
        ran = {words[0] for call in self.before.last_calls for words in call.commands}
        return not (ran - INCIDENTAL - _ALSO_WORDS).isdisjoint(prompts.words_of(self.event.text))

    def _surroundings(self, after: _Turn) -> tuple[Line, ...]:
        found = []
        for call in self.before.last_calls:
            label = "user stopped" if call.event.outcome == events.REJECTED else "agent did"
            found.append(lines.line_of(label, lines.CALL, call.event))
        if self.before.last_reply:
            found.append(lines.line_of("agent said", lines.ENDING, self.before.last_reply))
        if after.first_reply:
            found.append(lines.line_of("agent answered", lines.OPENING, after.first_reply))
        found += [lines.line_of("agent then", lines.CALL, event) for event in after.first_calls[:CALLS_SHOWN]]
        return tuple(line for line in found if line.text)


def _concedes(reply: Event | None) -> bool:
    return reply is not None and holds_any(reply.text[:80].lower().replace("’", "'"), _CONCESSIONS)


def _undoes(call: Event, edits: list[Event]) -> bool:
    if call.change:
        return any(edit.change == call.change[::-1] and edit.paths == call.paths for edit in edits)
    return bool(edits) and holds_any(call.command, _UNDOING)
