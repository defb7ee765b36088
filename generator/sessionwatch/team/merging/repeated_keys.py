"""A clean merge can leave one key twice in a mapping. Such a text is two versions in one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import yaml

from sessionwatch.core.text import MAX_NESTING
from sessionwatch.team.merging.sides import Versions

Place = tuple[int, int]  # a key's line and column, counted from 0


def split_repeated_keys(text: str) -> Versions | None:
    """Ours has each repeated key's first value, and theirs the rest. None if no key can be taken out."""
    lines = text.split("\n")
    try:
        repeats = [places for places in _keys(text) if len(places) > 1]
    except yaml.YAMLError:
        return None
    starts = [place for places in repeats for place in places]
    if not starts or any(line >= len(lines) or lines[line][:column].strip() for line, column in starts):
        return None
    later = [place for places in repeats for place in places[1:]]
    return Versions(None, _without(lines, later), _without(lines, (places[0] for places in repeats)))


def _keys(text: str) -> Iterator[list[Place]]:
    """The places of each key of each mapping."""
    levels: list[list[yaml.Event]] = [[]]
    for event in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.NodeEvent):
            levels[-1].append(event)
        if isinstance(event, yaml.CollectionStartEvent):
            levels.append([])
        elif isinstance(event, yaml.CollectionEndEvent):
            children = levels.pop()
            places: dict[str, list[Place]] = {}
            for key in children[::2] if isinstance(event, yaml.MappingEndEvent) else ():
                if isinstance(key, yaml.ScalarEvent) and key.start_mark:
                    places.setdefault(key.value, []).append((key.start_mark.line, key.start_mark.column))
            yield from places.values()
        if len(levels) > MAX_NESTING:
            return


def _without(lines: list[str], places: Iterable[Place]) -> str:
    gone = set()
    for first, column in places:
        gone.add(first)
        for number in range(first + 1, len(lines)):
            content = lines[number].lstrip(" ")
            indent = len(lines[number]) - len(content) + content.startswith("- ")
            if indent > column:
                gone.add(number)
            elif content and not content.startswith("#"):
                break
    return "\n".join(line for number, line in enumerate(lines) if number not in gone)
