"""Forgive the ways in which people and other tools spell a key, a list or a date."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timezone
from typing import Any

# What a text leaves out is taken from a default. Only a whole date reads the same under two.
_DEFAULTS = (datetime(2001, 1, 1), datetime(2003, 3, 3))
_OUR_SPELLING = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d{3})?Z)?")


class Spellings:
    def __init__(self, keys: Iterable[str]) -> None:
        self._by_letters = {_letters(key): key for key in keys}

    def __contains__(self, key: object) -> bool:
        return _letters(key) in self._by_letters

    def of(self, key: object) -> str:
        """Our spelling of `key`. One that we do not know stays as it is."""
        return self._by_letters.get(_letters(key), str(key))

    def respelt(self, fields: Mapping[Any, Any]) -> dict[str, Any]:
        return {self.of(key): value for key, value in fields.items()}


def _letters(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key).lower())


def as_list(value: Any) -> list[Any]:
    """A single value stands for a list of one."""
    return value if isinstance(value, list) else [value]


def today() -> date:
    return datetime.now(timezone.utc).date()


def local_time(seconds: float) -> str:
    """A time for a person on this machine, to the minute."""
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")


def parse_day(value: object) -> date | None:
    """The day, in UTC, that `value` names. None if it names none, or could be two, as 01/02/2026 can."""
    time = parse_time(value)
    return date.fromisoformat(time[:10]) if time else None


def parse_time(value: object) -> str:
    """The time that `value` names, spelled as in events, or "". A bare day stands for its start."""
    text = str(value or "").strip()[:100]
    try:
        time = _read(text) if text else None
    except (ValueError, OverflowError):
        return ""
    return time.isoformat(timespec="milliseconds")[:23] + "Z" if time else ""


def _read(text: str) -> datetime | None:
    if _OUR_SPELLING.fullmatch(text):  # a store has thousands, and dateutil is a hundred times slower
        return datetime.fromisoformat(text.removesuffix("Z"))
    from dateutil.parser import parse

    day_first = (False, True)
    if re.match(r"\d{4}", text):
        day_first = (False, False)
    elif re.match(r"\d\d?\.", text):
        day_first = (True, True)
    one, other = (
        parse(text, default=default, dayfirst=order, tzinfos=lambda _name, offset: offset or 0)
        for default, order in zip(_DEFAULTS, day_first)
    )
    return one.astimezone(timezone.utc) if one == other else None
