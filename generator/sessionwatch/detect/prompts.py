"""How likely a prompt is to correct the agent or to state a rule: a linear model over cues and circumstances."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.detect.cues import MAX_CHARS, cues_in
from sessionwatch.detect.weights import CUTS, WEIGHTS

MAX_QUOTING_CHARS = 20_000

_POINTED = ("contrast", "standing", "custom", "blame", "reminder", "fault", "undo")
_PASTED_OPENINGS = ("#", "<", "{", "[", "|", "$ ", "Traceback", "http")


def features(text: str, *, previous: str, first: bool, after_interrupt: bool, channel: str) -> set[str]:
    spoken = spoken_part(text)[:MAX_CHARS]
    found = cues_in(spoken)
    size = len(spoken.encode("utf-8", "replace"))  # in bytes, since a Japanese character says as much as three letters
    if ", not " in spoken or ("means" in found and size < 60 and " not " in spoken):
        found.add("contrast")
    circumstances = {
        "bias": True,
        "first": first and "standing" not in found,
        "after_interrupt": after_interrupt or channel == events.FEEDBACK,
        "feedback": channel == events.FEEDBACK,
        "mid_turn": channel == events.QUEUED,
        "answers_question": "?" in previous[-120:] or "？" in previous[-120:],
        "question": "?" in spoken or "？" in spoken,
        "tiny": size < 16 and found.isdisjoint(("challenge", "means")),
        "short": size < 40 and found.isdisjoint(_POINTED),
        "long": len(text) >= MAX_CHARS,
        "pasted": spoken.startswith(_PASTED_OPENINGS) or spoken.count("\n") > 7,
        "pointed": size < 120 and not found.isdisjoint(_POINTED),  # one such word in a long prompt says little
    }
    return found | {name for name, holds in circumstances.items() if holds}


def spoken_part(text: str) -> str:
    """Return a prompt without what it quotes, since pasted words are not the person's own."""
    unfenced = " ".join(text[:MAX_QUOTING_CHARS].split("```")[::2])
    return "\n".join(line for line in unfenced.split("\n") if not line.lstrip().startswith(">")).strip()


def log_odds(found: set[str]) -> float:
    return sum(WEIGHTS.get(name, 0.0) for name in sorted(found))


def score(odds: float) -> float:
    """Return log odds on the scale that all candidates share, where the three thresholds lie at 0.25, 0.5 and 0.75."""
    low, medium, high = CUTS
    if odds < medium:
        return max(0.0, 0.5 - 0.25 * (medium - odds) / (medium - low))
    if odds < high:
        return 0.5 + 0.25 * (odds - medium) / (high - medium)
    return 1 - 0.25 / (1 + (odds - high) / 3)
