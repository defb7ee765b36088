"""How sure we are of a lesson, and how that fades."""

from __future__ import annotations

from datetime import date

PROPOSAL_CONFIDENCE = 0.7
PROPOSAL_EVIDENCE = 3
DECAY_PER_WEEK = 0.02
ARCHIVE_BELOW = 0.2

_STEPS = ((5, 0.85), (3, 0.7), (2, 0.5))  # from this many sessions on, this confidence
_AT_FIRST = 0.3


def confidence_for(sessions: int) -> float:
    for least, confidence in _STEPS:
        if sessions >= least:
            return confidence
    return _AT_FIRST


def has_decayed(confidence: float, touched: date, today: date) -> bool:
    weeks = max((today - touched).days // 7, 0)
    return round(confidence - DECAY_PER_WEEK * weeks, 6) < ARCHIVE_BELOW
