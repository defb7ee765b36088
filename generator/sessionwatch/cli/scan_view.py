"""What `scan` shows. Session text is redacted here, before it is cut short."""

from __future__ import annotations

from sessionwatch.core.candidates import RECOVERIES, Candidate
from sessionwatch.core.redaction import excerpt
from sessionwatch.history.scan import Scan

EXCERPT_CHARS = 240


def scan_json(result: Scan) -> dict[str, object]:
    texts = {text for candidate in result.candidates for text in (candidate.excerpt, candidate.skill)}
    safe = {text: excerpt(text, EXCERPT_CHARS) for text in texts}
    return {
        "sessions": [session.as_json() for session in result.sessions],
        "candidates": [_candidate_json(candidate, safe) for candidate in result.candidates],
    }


def leaders(result: Scan, family: str) -> list[Candidate]:
    """The best candidate of each group: first those that came back most often."""
    groups: dict[str, Candidate] = {}
    for candidate in result.candidates:
        if candidate.family == family:
            groups.setdefault(candidate.group or candidate.anchor, candidate)
    return sorted(groups.values(), key=lambda candidate: -candidate.sessions)


def commands(candidate: Candidate) -> list[tuple[str, str]]:
    """A recovery's failed command and its fixes, without a `cd` that they all open with and that hides the rest."""
    lines = [(label, text) for label, text in candidate.context if label in ("command", "fix")]
    openings = {text.partition(" && ")[0] + " && " for _, text in lines}
    shared = openings.pop() if len(openings) == 1 else ""
    return [(label, text.removeprefix(shared) if shared.startswith("cd ") else text) for label, text in lines]


def _candidate_json(candidate: Candidate, safe: dict[str, str]) -> dict[str, object]:
    fields: dict[str, object] = {
        "anchor": candidate.anchor,
        "session": candidate.session,
        "family": candidate.family,
        "kind": candidate.kind,
        "score": round(candidate.score, 2),
        "sessions": candidate.sessions,
        "excerpt": safe[candidate.excerpt],
    }
    if candidate.family == RECOVERIES:
        fields["fixed_by"] = candidate.fixed_by
    if candidate.skill:
        fields["skill"] = safe[candidate.skill]
    return fields
