"""A candidate is a part of a session that a detector finds worth a look."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

CORRECTIONS, RECOVERIES, WORKFLOWS = FAMILIES = ("corrections", "recoveries", "workflows")

# The five pattern types of `patterns_to_detect`, and the family of each.
KINDS = {
    "user_corrections": CORRECTIONS,
    "project_specific": CORRECTIONS,
    "error_resolution": RECOVERIES,
    "workarounds": RECOVERIES,
    "debugging_techniques": WORKFLOWS,
}
NOISE = ("simple_typos", "one_time_fixes", "external_api_issues")
THRESHOLDS = ("low", "medium", "high")
MAX_PER_FAMILY = 1_000  # in one session
MAX_PROGRAMS = 12
ARROW = " → "

# The labels of a candidate's facts.
SKILL, PROGRAMS, BEFORE, SIGNATURE = "skill", "programs", "before", "signature"
FOLDER, FIX_FOLDER = "folder", "fix folder"


class Line:
    """A piece of raw session text, with the event that it was taken from, so that it can be taken again."""

    __slots__ = ("event_id", "event_kind", "label", "text", "view")

    def __init__(self, label: str, text: str, view: str = "", event_kind: str = "", event_id: str = "") -> None:
        self.label = label  # what the text is to the reader, such as "fix"
        self.text = text
        self.view = view  # which part of the event it is; see `detect.lines`
        self.event_kind = event_kind
        self.event_id = event_id

    def __reduce__(self) -> tuple[type[Line], tuple[str, ...]]:
        """Pickle as a plain tuple, which is quickest for the workers of a scan."""
        return Line, (self.label, self.text, self.view, self.event_kind, self.event_id)


class Candidate:
    """A prompt, a failed call or a chain of steps, with a score that says how much it is worth a look.

    All its text is in lines, and raw: redact it before it is shown, and never store it.
    """

    def __init__(
        self,
        anchor: str,
        kind: str,
        score: float,
        *,
        session: str = "",
        host: str = "",
        timestamp: str = "",
        noise: str = "",
        fixed_by: tuple[str, ...] = (),
        signature: str = "",
        keys: tuple[str, ...] = (),
        subject: tuple[Line, ...] = (),
        surroundings: tuple[Line, ...] = (),
        facts: tuple[Line, ...] = (),
    ) -> None:
        self.anchor = anchor
        self.kind = kind
        self.family = KINDS[kind]
        self.score = score
        self.session = session
        self.host = host
        self.timestamp = timestamp
        self.noise = noise  # one of NOISE, if it looks like that
        self.fixed_by = fixed_by
        self.plain_signature = signature  # unless it is among the facts
        self.keys = keys  # hashes that like candidates share: an error's family and job, or each link of a sequence
        self.subject = subject  # the prompt, the error, or the steps
        self.surroundings = surroundings  # what helps to judge it
        self.facts = facts  # the other facts that are text, by their labels
        self.group = ""  # the anchor of the group of like candidates that it is in
        self.sessions = 1  # how many sessions that group was seen in

    @property
    def excerpt(self) -> str:
        return ARROW.join([line.text for line in self.subject])

    @property
    def context(self) -> tuple[tuple[str, str], ...]:
        """Labelled lines, such as ("fix", "uv run pytest")."""
        return tuple((line.label, line.text) for line in self.surroundings)

    @property
    def signature(self) -> str:
        """The error's signature, or "" if it is too generic to have one."""
        return self.plain_signature or self.fact(SIGNATURE)

    @property
    def skill(self) -> str:
        """The skill that was active."""
        return self.fact(SKILL)

    @property
    def before(self) -> str:
        """A few words on what the agent had done just before a prompt."""
        return "; ".join([line.text for line in self.facts if line.label == BEFORE])

    @property
    def programs(self) -> tuple[str, ...]:
        """What the failed call or the workflow ran, as the log spells it."""
        return tuple(programs_in(self.facts))[:MAX_PROGRAMS]

    def fact(self, label: str) -> str:
        return next((line.text for line in self.facts if line.label == label), "")

    def __repr__(self) -> str:
        return f"Candidate({self.anchor!r}, {self.kind!r}, {self.score:.2f}, {self.excerpt!r})"


def programs_in(facts: Iterable[Line]) -> list[str]:
    """Return the programs that these facts name, in order and once each."""
    names = [name for line in facts if line.label == PROGRAMS for name in line.text.splitlines()]
    return list(dict.fromkeys(names))


def add_within_limit(found: list[Candidate], candidate: Candidate) -> None:
    """Keep memory flat in a session of any length: past the limit, the weakest and oldest go."""
    found.append(candidate)
    if len(found) >= 2 * MAX_PER_FAMILY:
        found[:] = sorted(found, key=lambda each: each.score)[-MAX_PER_FAMILY:]
