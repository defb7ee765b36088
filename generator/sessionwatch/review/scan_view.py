"""What `scan` shows. Session text is redacted here, before it is cut short."""

from __future__ import annotations

from sessionwatch.core.candidates import RECOVERIES, Candidate
from sessionwatch.core.redaction import redact
from sessionwatch.core.text import shorten
from sessionwatch.review.scan import Scan

EXCERPT_CHARS = 240


def shown(text: str, limit: int) -> str:
    return shorten(redact(text), limit)


def scan_json(result: Scan) -> dict[str, object]:
    return {
        "sessions": [session.as_json() for session in result.sessions],
        "candidates": [_candidate_json(candidate) for candidate in result.candidates],
    }


def leaders(result: Scan, family: str) -> list[Candidate]:
    """The best candidate of each group: first those that came back most often."""
    groups: dict[str, Candidate] = {}
    for candidate in result.candidates:
        if candidate.family == family:
            groups.setdefault(candidate.group or candidate.anchor, candidate)
    return sorted(groups.values(), key=lambda candidate: -candidate.sessions)


def _candidate_json(candidate: Candidate) -> dict[str, object]:
    fields: dict[str, object] = {
        "anchor": candidate.anchor,
        "session": candidate.session,
        "family": candidate.family,
        "kind": candidate.kind,
        "score": round(candidate.score, 2),
        "sessions": candidate.sessions,
        "excerpt": shown(candidate.excerpt, EXCERPT_CHARS),
    }
    if candidate.family == RECOVERIES:
        fields["fixed_by"] = candidate.fixed_by
    if candidate.skill:
        fields["skill"] = shown(candidate.skill, EXCERPT_CHARS)
    return fields
