"""Dates as people and other tools spell them."""

from __future__ import annotations

import re
from datetime import date, datetime, timezone

_WITH_OFFSET = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)[:.\d]* ?([-+]\d\d):?(\d\d)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)")
_WITH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def today() -> date:
    return datetime.now(timezone.utc).date()


def parse_day(value: object) -> date | None:
    """The day, in UTC, that `value` names. None if it names none, or could be two, as 01/02/2026 can."""
    text = str(value).strip()
    try:
        if match := _WITH_OFFSET.fullmatch(text):
            day, time, hours, minutes = match.groups()
            return datetime.fromisoformat(f"{day}T{time}{hours}:{minutes}").astimezone(timezone.utc).date()
        if match := _YEAR_FIRST.match(text):
            return date(*(int(part) for part in match.groups() if part))
        if match := _YEAR_LAST.match(text):
            return _with_year_last(int(match[1]), match[2], int(match[3]), int(match[4]))
    except (ValueError, OverflowError):
        return None
    return _with_month_name(text)


def _with_year_last(first: int, separator: str, second: int, year: int) -> date | None:
    if first > 12 or first == second or separator == ".":
        return date(year, second, first)
    if second > 12:
        return date(year, first, second)
    return None


def _with_month_name(text: str) -> date | None:
    words = re.sub(r"(?<=\d)(?:st|nd|rd|th)|[,.-]", " ", text).split()
    for start in (0, 1):  # a weekday may come first
        for spelling in _WITH_NAMES:
            try:
                return datetime.strptime(" ".join(words[start : start + 3]), spelling).date()
            except ValueError:
                continue
    return None
