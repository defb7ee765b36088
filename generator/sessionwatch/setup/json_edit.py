"""Set or remove one member in a valid JSON document, leaving every other character as its author wrote it."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

_SPACE = re.compile(r"[ \t\n]*")
_FIRST_INDENT = re.compile(r'\s*\{\s*\n([ \t]+)"')


class _Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


def with_member(text: str, keys: list[str], value: object) -> str:
    """Returns the document with `value` at this path of keys, which must lead through objects or nothing."""
    return _set(text, _after_space(text, 0), keys, value, depth=0)


def without_member(text: str, keys: list[str]) -> str:
    """Returns the document without the member at this path, and without any inner object that held only that."""
    return _remove(text, _after_space(text, 0), keys)


def _set(text: str, opening: int, keys: list[str], value: object, depth: int) -> str:
    members, end = _members(text, opening)
    key, *inner_keys = keys
    index = _index_of(members, key)
    if index is not None and inner_keys:
        return _set(text, members[index].value_start, inner_keys, value, depth + 1)
    for inner_key in reversed(inner_keys):
        value = {inner_key: value}
    if not members:
        return text[:opening] + _spelt({key: value}, text, depth) + text[end:]
    spelt = _spelt(value, text, depth + 1)
    if index is not None:
        return text[: members[index].value_start] + spelt + text[members[index].end :]
    space = text[opening + 1 : members[0].start]
    return f"{text[: members[-1].end]},{space}{json.dumps(key)}: {spelt}{text[members[-1].end :]}"


def _remove(text: str, opening: int, keys: list[str]) -> str:
    members, end = _members(text, opening)
    key, *inner_keys = keys
    index = _index_of(members, key)
    if index is None:
        return text
    member = members[index]
    if inner_keys:
        inner_members, _ = _members(text, member.value_start)
        if [inner.key for inner in inner_members] != inner_keys:
            return _remove(text, member.value_start, inner_keys)
    if len(members) == 1:
        return text[:opening] + "{}" + text[end:]
    if index == 0:
        return text[: member.start] + text[members[1].start :]
    return text[: members[index - 1].end] + text[member.end :]


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """Returns the members of the object whose brace is at `opening`, and where it ends."""
    decoder = json.JSONDecoder()
    members = []
    position = _after_space(text, opening + 1)
    while text[position] != "}":
        key, key_end = decoder.raw_decode(text, position)
        value_start = _after_space(text, text.index(":", key_end) + 1)
        _, end = decoder.raw_decode(text, value_start)
        members.append(_Member(key, position, value_start, end))
        position = _after_space(text, end)
        if text[position] == ",":
            position = _after_space(text, position + 1)
    return members, position + 1


def _index_of(members: list[_Member], key: str) -> int | None:
    """Returns the last of this name, which is the one that a reader keeps."""
    return {member.key: index for index, member in enumerate(members)}.get(key)


def _spelt(value: object, document: str, depth: int) -> str:
    match = _FIRST_INDENT.match(document)
    indent = match[1] if match else "  "
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", "\n" + indent * depth)


def _after_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position
