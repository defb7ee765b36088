"""What `scan --json` prints. Session text is redacted here, before it is cut short."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from sessionwatch.core.candidates import RECOVERIES, Candidate
from sessionwatch.core.redaction import excerpt
from sessionwatch.sessions.groups import Group
from sessionwatch.sessions.scan import Scan

EXCERPT_CHARS = 240


def scan_json(result: Scan) -> dict[str, object]:
    safe = cache(partial(excerpt, limit=EXCERPT_CHARS))
    return {
        "sessions": [session.as_json() for session in result.sessions],
        "candidates": [_candidate_json(candidate, safe) for candidate in result.candidates],
        "groups": [_group_json(group, safe) for group in result.groups],
    }


def _candidate_json(candidate: Candidate, safe: Callable[[str], str]) -> dict[str, object]:
    fields: dict[str, object] = {
        "anchor": candidate.anchor,
        "session": candidate.session,
        "family": candidate.family,
        "kind": candidate.kind,
        "score": round(candidate.score, 2),
        "sessions": candidate.sessions,
        "excerpt": safe(candidate.excerpt),
    }
    if candidate.family == RECOVERIES:
        fields["fixed_by"] = candidate.fixed_by
    if candidate.skill:
        fields["skill"] = safe(candidate.skill)
    if candidate.group:
        fields["group"] = candidate.group
    return fields


def _group_json(group: Group, safe: Callable[[str], str]) -> dict[str, object]:
    return {
        "group": group.anchor,
        "family": group.family,
        "sessions": group.sessions,
        "excerpt": safe(group.wording),
        "members": [member.anchor for member in group.members],
    }
