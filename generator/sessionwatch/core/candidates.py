"""A candidate is a moment that a detector finds worth a look."""

from __future__ import annotations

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


class Candidate:
    """`excerpt` and `context` are raw session text: redact them before they are shown, and never store them."""

    session = ""
    host = ""
    timestamp = ""
    excerpt = ""  # the prompt, the error, or the sequence
    context: tuple[tuple[str, str], ...] = ()  # labelled lines that help to judge it, such as ("fix", "uv run pytest")
    skill = ""  # the skill that was active
    noise = ""  # one of NOISE, if it looks like that
    fixed_by: tuple[str, ...] = ()
    signature = ""  # of a recovery's error; empty if the error is too generic to have one
    programs: tuple[str, ...] = ()  # what the failed call or the workflow ran, as the log spells it
    group = ""  # shared by candidates that look like repeats of one thing
    sessions = 1  # how many sessions that group was seen in

    def __init__(self, anchor: str, kind: str, score: float, **fields: object) -> None:
        self.__dict__ = fields
        self.anchor = anchor
        self.kind = kind
        self.family = KINDS[kind]
        self.score = score

    def __repr__(self) -> str:
        return f"Candidate({self.__dict__})"


def add_within_limit(found: list[Candidate], candidate: Candidate) -> None:
    """Keeps memory flat in a session of any length: past the limit, the weakest and oldest go."""
    found.append(candidate)
    if len(found) >= 2 * MAX_PER_FAMILY:
        found[:] = sorted(found, key=lambda each: each.score)[-MAX_PER_FAMILY:]
