"""A skill's frontmatter, reduced to what the Agent Skills standard allows and every host loads."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from sessionwatch.core.text import shorten, utf16_length
from sessionwatch.formats.markdown import block_parser, without_comments
from sessionwatch.formats.spelling import Spellings
from sessionwatch.mirrors.skill import AuthoredSkill

MAX_DESCRIPTION_CHARS = 1024
MAX_COMPATIBILITY_CHARS = 500
MAX_KEY_CHARS = 128
PERSON_ONLY = "disable-model-invocation"

_KEYS = Spellings(
    [
        "name",
        "description",
        "when-to-use",
        "license",
        "compatibility",
        "allowed-tools",
        "metadata",
        "hooks",
        PERSON_ONLY,
    ]
)
_YES = re.compile(r"(?:true|yes|on|1)\b", re.IGNORECASE)
_NOT_PROSE = ("<", "![", "[![")  # HTML, pictures and badges


@dataclass
class Portable:
    fields: dict[str, Any]
    metadata: dict[str, str]
    person_only: bool
    losses: list[str] = field(default_factory=list)  # where the mirror does not say what its source says


def make_portable(skill: AuthoredSkill) -> Portable:
    """Keys that only Claude Code knows, such as `model`, move under `metadata`, where they inform and do nothing."""
    given = _KEYS.respelt(skill.document.fields)
    name = skill.source.name
    person_only = bool(_YES.match(_text(given.pop(PERSON_ONLY, ""))))
    portable = Portable({"name": name}, {}, person_only)
    if _text(given.pop("name", "")) not in ("", name):
        portable.losses.append(
            f"is mirrored as {name}, after its folder, so an agent that also reads the source may list it twice. "
            "Give the skill and its folder one name."
        )
    portable.fields["description"] = _description(given, skill, portable.losses)
    optional = {
        "license": _text(given.pop("license", "")),
        "compatibility": shorten(_text(given.pop("compatibility", "")), MAX_COMPATIBILITY_CHARS),
        "allowed-tools": _text_or_list(given.pop("allowed-tools", "")),
    }
    portable.fields |= {key: value for key, value in optional.items() if value}
    if given.pop("hooks", ""):
        portable.losses.append("has hooks, which only Claude Code runs. Check that it is safe without them.")
    if isinstance(given.get("metadata"), dict):
        given.update(given.pop("metadata"))
    for key, value in given.items():
        if 0 < len(key) <= MAX_KEY_CHARS and key != "<<" and value:
            portable.metadata[key] = _text(value)
    return portable


def _description(given: dict[str, Any], skill: AuthoredSkill, losses: list[str]) -> str:
    parts = [_text(given.pop(key, "")) for key in ("description", "when-to-use")]  # Claude Code lists both
    description = " ".join(part for part in parts if part not in ("", "~", "null"))
    if not description:
        losses.append("has no description, so its mirror uses the opening words. Add one that says when to use it.")
        return shorten(_opening_words(skill.document.body), MAX_DESCRIPTION_CHARS // 2) or skill.source.name
    if utf16_length(description) > MAX_DESCRIPTION_CHARS:
        losses.append(f"has a description of over {MAX_DESCRIPTION_CHARS} characters, which its mirror cuts short.")
    return description


def _opening_words(body: str) -> str:
    """The title and the first paragraph of prose."""
    title = prose = ""
    for opening, content in pairwise(block_parser().parse(without_comments(body[:20_000]))):
        if opening.type == "heading_open":
            title = title or content.content
        elif opening.type == "paragraph_open" and not content.content.startswith(_NOT_PROSE):
            prose = prose or content.content
    return ": ".join(filter(None, [title, prose]))


def _text_or_list(value: object) -> str | list[str]:
    if isinstance(value, list):
        return [_text(item) for item in value]
    return _text(value)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)
