"""ECC's instincts: headers between `---` lines, each followed by Markdown. The headers only look like YAML."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from sessionwatch.core.redaction import excerpt
from sessionwatch.importers.found import Found, Omission, Reading
from sessionwatch.importers.markdown import Part, advice, blocks, family_for, named, parts_of

_RULE = re.compile(r"^[ \t]*---[ \t]*$\n?", re.MULTILINE)
_FIELD = re.compile(r"^ ?([A-Za-z_][\w-]*)[ \t]*:(.*(?:\n(?:  |\t)+\S.*)*)", re.MULTILINE)
_QUOTED = re.compile(r"""(["'])(.*)\1(?:\s+#.*)?""")
_COUNT = re.compile(r"(?i)\b(?:seen|observed|corrected)\D{0,30}(\d{1,4}) (?:times|instances|sessions|occurrences)")
_PLACEHOLDER = "Use unknown as the test framework"  # what ECC's analysis writes on finding nothing


class _Instinct(NamedTuple):
    header: dict[str, str]
    line: int
    start: int
    end: int  # of the header
    last_line: int


def read_instincts(file: str, text: str) -> Reading | None:
    instincts = _headers(text)
    if not any(len(item.header.keys() & {"id", "trigger", "confidence"}) > 1 for item in instincts):
        return None
    ends = [*(item.start for item in instincts[1:]), len(text)]
    reading: Reading = [_read(file, item, text[item.end : end]) for item, end in zip(instincts, ends)]
    return [*reading, Omission(file, 0, "ECC's confidence figures and evidence notes")]


def _headers(text: str) -> list[_Instinct]:
    """A `---` that no fields follow is a rule in the Markdown."""
    found: list[_Instinct] = []
    line, counted_to = 1, 0
    for opening, closing in pairwise(_RULE.finditer(text)):
        between = text[opening.end() : closing.start()]
        header = {key.lower(): _value(value) for key, value in _FIELD.findall(between)}
        if header.keys() & {"id", "trigger"} and not (found and opening.start() < found[-1].end):
            line, counted_to = line + text.count("\n", counted_to, opening.start()), opening.start()
            found.append(_Instinct(header, line, opening.start(), closing.end(), line + between.count("\n") + 1))
    return found


def _value(written: str) -> str:
    value = " ".join(re.sub(r"^\s*[|>][+-]?[ \t]*\n", "", written).split())
    quoted = _QUOTED.fullmatch(value)
    if not quoted:
        return value
    if quoted[1] == '"':
        return re.sub(r'\\(["\\])', r"\1", quoted[2])
    return quoted[2].replace("''", "'")


def _read(file: str, instinct: _Instinct, body: str) -> Found | Omission:
    header = instinct.header
    top, *parts = parts_of(list(blocks(body, instinct.last_line + 1)))
    main, evidence = named(parts, "action|solution") or top, named(parts, "evidence")
    action, steps, dropped = advice(main.blocks)
    action, trigger = action or header.get("action", ""), header.get("trigger", "")
    lack = _lack(trigger, action)
    if lack:
        return Omission(file, instinct.line, f"{excerpt(header.get('id', 'an instinct'), 60)}: {lack}")
    problem = named(parts, "problem|why")
    dropped += [f'the section "{part.heading.text}"' for part in parts if part not in (main, evidence, problem)]
    repository = header.get("source_repo", "").rstrip("/").rpartition("/")[2]
    texts = {
        "trigger": trigger,
        "action": action,
        "pattern": advice(problem.blocks).action if problem else "",
        "name": header.get("id", "").removeprefix(f"{repository}-"),
    }
    return Found(file, instinct.line, family_for(trigger, steps), texts, steps, _count(evidence), dropped=dropped)


def _lack(trigger: str, action: str) -> str:
    if not trigger:
        return "it has no trigger"
    if not action:
        return "it has no action"
    if action == _PLACEHOLDER:
        return "its action is a placeholder"
    return ""


def _count(evidence: Part | None) -> int:
    if evidence is None:
        return 1
    seen = _COUNT.search(" ".join(block.text for block in evidence.blocks))
    if seen is None:
        return 1
    return max(int(seen[1]), 1)
