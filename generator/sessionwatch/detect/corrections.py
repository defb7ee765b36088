"""Prompts in which a person corrects the agent or states a rule."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.candidates import Candidate, add_within_limit
from sessionwatch.detect import prompts
from sessionwatch.detect.commands import describe, kept
from sessionwatch.detect.cues import words_of
from sessionwatch.shell.outline import outline
from sessionwatch.shell.programs import INCIDENTAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event

SHOWN_WHOLE = 300  # characters of a prompt; a longer one is shown without what it quotes
SHORT_PROMPT = 120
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
    *(
        "tienes razón",
        "du hast recht",
        "avez raison",
        "as raison",
        "おっしゃる通り",
        "申し訳",
        "失礼しました",
        "你说得对",
        "抱歉",
    ),
)
_NO_OBJECTION = ("new_task", "assent", "praise", "still_broken")
_ALSO_WORDS = frozenset(("go", "make", "just", "open", "source", "task", "touch", "kill", "."))
_UNDOING = ("git restore", "git checkout -- ", "git revert", "git reset --hard")
_ABOUT_US = (events.OWN_VOICE, "sessionwatch ", "ai-session-watch", "PROP-0")


class Corrections:
    def __init__(self, resumed: bool) -> None:
        self.found: list[Candidate] = []
        self.has_begun = resumed
        self.was_stopped = False
        self.reply = ""
        self.calls: list[Event] = []
        self.edits: list[int] = []
        self.open: _Prompt | None = None

    def see_reply(self, reply: Event) -> None:
        self.has_begun, self.was_stopped, self.reply = True, False, reply.text
        if self.open and not self.open.answer:
            self.open.answer = kept(reply.text)

    def see_interrupt(self) -> None:
        self.has_begun = self.was_stopped = True

    def see_call(self, call: Event) -> None:
        self.has_begun = True
        self.was_stopped = self.was_stopped or call.outcome == events.REJECTED
        self.calls = [*self.calls[1 - CALLS_SHOWN :], call]
        if self.open and len(self.open.calls) < CALLS_WATCHED:
            self.open.calls.append(call)
            self.open.reverted = self.open.reverted or self._undoes(call, self.open.edits)
        if call.change:
            self.edits.append(hash((call.paths, call.change)))
            del self.edits[:-EDITS_REMEMBERED]

    def see_prompt(self, prompt: Event, skill: str) -> None:
        self.close()
        text = prompt.text.strip()
        found = prompts.features(
            text,
            previous=self.reply,
            first=not self.has_begun,
            after_interrupt=self.was_stopped,
            channel=prompt.channel,
        )
        is_own_mistake = "own_mistake" in found and not found & {"blame", "custom", "standing"}
        if text and not is_own_mistake and not any(map(text.__contains__, _ABOUT_US)):
            self.open = _Prompt(prompt, skill, found, self.reply, self.calls, self.edits)
        self.has_begun, self.was_stopped, self.reply, self.calls, self.edits = True, False, "", [], []

    def close(self) -> None:
        if self.open and (candidate := self.open.candidate()):
            add_within_limit(self.found, candidate)
        self.open = None

    @staticmethod
    def _undoes(call: Event, edits: list[int]) -> bool:
        if call.change:
            return hash((call.paths, call.change[::-1])) in edits
        return bool(edits) and any(map(call.command.__contains__, _UNDOING))


class _Prompt:
    """A prompt, with what came before it and, as the stream goes on, after it."""

    def __init__(
        self, event: Event, skill: str, features: set[str], reply: str, calls: list[Event], edits: list[int]
    ) -> None:
        self.event, self.skill, self.features = event, skill, features
        self.reply, self.earlier_calls, self.edits = reply, calls, edits
        self.answer = ""
        self.calls: list[Event] = []
        self.reverted = False

    def candidate(self) -> Candidate | None:
        opening = self.answer[:80].lower().replace("’", "'")
        conceded = "first" not in self.features and any(map(opening.__contains__, _CONCESSIONS))
        around = CONCEDED * conceded + REVERTED * self.reverted + NAMES_THE_TOOL * self._names_the_tool()
        score = prompts.score(prompts.log_odds(self.features) + around)
        if score < 0.25:
            return None
        kind = "project_specific" if self.features & {"custom", "standing"} else "user_corrections"
        if self.features & {"refusal", "blame", "after_interrupt"}:
            kind = "user_corrections"
        event = self.event
        words = event.text if len(event.text) <= SHOWN_WHOLE else prompts.spoken_part(event.text)
        place = {"session": event.session, "host": event.host, "timestamp": event.timestamp, "skill": self.skill}
        return Candidate(event.id, kind, score, excerpt=kept(words), context=self._context(), **place)

    def _names_the_tool(self) -> bool:
        if len(self.event.text) > SHORT_PROMPT or not self.features.isdisjoint(_NO_OBJECTION):
            return False
        ran = {words[0] for call in self.earlier_calls for words in outline(call.command)} - INCIDENTAL - _ALSO_WORDS
        return not ran.isdisjoint(words_of(self.event.text))

    def _context(self) -> tuple[tuple[str, str], ...]:
        lines = [
            ("user stopped" if call.outcome == events.REJECTED else "agent did", describe(call))
            for call in self.earlier_calls
        ]
        lines += [("agent said", _last_paragraph(self.reply)), ("agent answered", self.answer)]
        lines += [("agent then", describe(call)) for call in self.calls[:CALLS_SHOWN]]
        return tuple(line for line in lines if line[1])


def _last_paragraph(reply: str) -> str:
    """Cut at a blank line, which no secret holds but a private key, and that is left out."""
    paragraph = reply.rstrip().rpartition("\n\n")[2]
    return "" if "PRIVATE KEY" in reply else kept(paragraph)
