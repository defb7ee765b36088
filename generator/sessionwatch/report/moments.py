"""Timestamps as values that can be compared."""

from __future__ import annotations

from datetime import datetime, time, timezone

from sessionwatch.formats.dates import parse_day

LONG_AGO = datetime(1970, 1, 1, tzinfo=timezone.utc)


def moment(text: str) -> datetime:
    """Read a timestamp as hosts, hooks and people spell it. A bare day is its start, and nonsense is long ago."""
    try:
        parsed = datetime.fromisoformat(text.replace("Z", "+00:00"))
        if parsed.tzinfo is None:
            parsed = parsed.replace(tzinfo=timezone.utc)
        return max(parsed.astimezone(timezone.utc), LONG_AGO)
    except (ValueError, OverflowError):
        day = parse_day(text)
    if day is None:
        return LONG_AGO
    return datetime.combine(day, time(), timezone.utc)
