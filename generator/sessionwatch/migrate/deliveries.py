"""What releases 1.0 and 1.1 generated from a lesson. Do not change what these functions return.

An approval by 1.0 records no wording, so its files are the only record of what was approved. And the stamps of both
have only an exact checksum, so a file that a formatter has been over must be turned back before it can be compared.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from sessionwatch.core.redaction import excerpt

# 1.0 stored any of these with any kind of delivery, and passed over those that the kind had no use for.
SPARE_OPTIONS = ("commands", "paths", "ask", "once", "signatures", "name", "external")
BLOCK_HEADING = "## Lessons learned"  # in AGENTS.md

_FRONTMATTER = re.compile(r"---\n.*?\n---\n\n*", re.DOTALL)
_WRAP = re.compile(r"(?<=\S)\n(?![-#] |\d+\. |\n)|\n+(?= +<!--)")
_CODE_ITEM = re.compile(r"-\s{5,}")


def with_brackets(line: str) -> str:
    """Return a line of the block in AGENTS.md with its lesson and checksum in brackets, and no longer in a comment."""
    return re.sub(r"<!-- (\S+ \w{6}) -->\s*\Z", r"[\1]", line)


def rule_line(statement: str, paths: list[str]) -> str:
    """Return a rule as 1.0 listed it. Its file named no paths in the line."""
    scope = ", ".join(_escaped(f"`{path}`") for path in paths)
    return f"- {_escaped(statement)}" + (f" (For {scope}.)" if scope else "")


def skill_inputs(name: str, clause: str, steps: list[str], **texts: str) -> str:
    """Return what both releases stamped a skill with. `texts` are its title, situation, symptom, action and reason."""
    description = f"Use {clause}."
    if texts["symptom"]:
        description = f'Use {clause}, or on the error "{texts["symptom"]}".'
    longer = f"{description} {texts['action']}"
    if len(longer) <= 300:
        description = longer
    answers = {key: _escaped(text) for key, text in texts.items()}
    answers |= {"name": name, "description": _escaped(excerpt(description, 600))}
    return json.dumps({**answers, "steps": [_escaped(step) for step in steps[:12]]}, sort_keys=True)


def before_formatting(text: str, fields: dict[str, Any]) -> Iterator[str]:
    """Yield what may have been written, if `text`, whose frontmatter has these fields, is Prettier's version of it."""
    head = _FRONTMATTER.match(text)
    lines = _WRAP.sub(" ", text[head.end() if head else 0 :]).split("\n")
    original = _frontmatter(fields) + "\n".join(map(_with_single_spaces, lines))
    yield original
    unescaped = re.sub(r"\\([*_])", r"\1", original)  # 1.0 did not protect these from a formatter
    yield unescaped
    yield re.sub(r"\*\*(\w+)\*\*", r"__\1__", unescaped)


def _escaped(text: str) -> str:
    line = excerpt(text, 2000).replace("<!--", "<! --")
    line = re.sub(r"(```+|~~~+)!", r"\1 !", line).replace("!`", "! `")
    line = re.sub(r"\\*\$(?=ARGUMENTS|\d)", r"\\$", line)
    line = re.sub(r"\$\{(?=CLAUDE|ARGUMENTS|user_config|\d)", r"$\\{", line)
    pieces = re.split(r"((?<![`\\])`[^`]+`(?!`))", line)
    pieces[::2] = [re.sub(r"(?<![A-Za-z0-9\\])(?:\\\\)*@", r"\\@", piece) for piece in pieces[::2]]
    pieces[1::2] = [piece.replace(" @", " \\@") for piece in pieces[1::2]]
    return "".join(pieces)


def _with_single_spaces(line: str) -> str:
    words = line.split()
    if _CODE_ITEM.match(line):
        return "-     " + " ".join(words[1:])
    return " ".join(words)


def _frontmatter(fields: dict[str, Any]) -> str:
    if not fields:
        return ""
    lines = []
    for key, value in fields.items():
        if isinstance(value, list):
            lines += [f"{key}:", *(f"  - {_quoted(item)}" for item in value)]
        elif key == "name":
            lines.append(f"{key}: {value}")
        else:
            lines.append(f"{key}: {_quoted(value)}")
    return "\n".join(["---", *lines, "---", "", ""])


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
