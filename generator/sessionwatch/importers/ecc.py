"""ECC's instincts, whose headers only look like YAML, and its learned skills."""

import re
from pathlib import PurePath

from sessionwatch.core.redaction import excerpt
from sessionwatch.formats.spelling import parse_day
from sessionwatch.importers.found import Found, Omission, Reading
from sessionwatch.importers.markdown import ITEM, MarkdownFile, Part, advice, blocks, family_for, named, parts_of

_RULE = r"^[ \t]*---[ \t]*$\n?"
_ROW = rf"(?:(?!{_RULE}).*\n)"
# A `---` that no such field follows is a rule in the Markdown.
_HEADER = re.compile(rf"({_RULE}(?={_ROW}*? ?(?ai:id|trigger)[ \t]*:){_ROW}*{_RULE})", re.MULTILINE)
_FIELD = re.compile(r"^ ?([A-Za-z_][\w-]*)[ \t]*:(.*(?:\n(?:  |\t)+\S.*)*)", re.MULTILINE)
_QUOTED = re.compile(r"""(["'])(.*)\1(?:\s+#.*)?""")
_COUNT = re.compile(r"(?i)\b(?:seen|observed|corrected)\D{0,30}(\d{1,4}) (?:times|instances|sessions|occurrences)")
_PLACEHOLDER = "Use unknown as the test framework"  # what ECC's analysis writes on finding nothing

_WHEN = "when to (?:use|apply|activate)|triggers?"
_ABOUT = f"{_WHEN}|context|extracted|problem"
_ASIDES = "examples?|related|references|see also"
_GENERATED = ("auto-extracted", "local-git-analysis")


def read_instincts(file: str, text: str) -> Reading | None:
    above, *pieces = _HEADER.split(text)
    headers, bodies = pieces[::2], pieces[1::2]
    if not any(len(_fields(header).keys() & {"id", "trigger", "confidence"}) > 1 for header in headers):
        return None
    reading: Reading = []
    line = above.count("\n") + 1
    for header, body in zip(headers, bodies):
        parts = parts_of(list(blocks(body, line + header.count("\n"))))
        reading.append(_read(file, line, _fields(header), *parts))
        line += (header + body).count("\n")
    return [*reading, Omission(file, 0, "ECC's confidence figures and evidence notes")]


def _fields(header: str) -> dict[str, str]:
    inside = header.rpartition("---")[0]  # an indented rule would pass for more of the last value
    return {key.lower(): _value(value) for key, value in _FIELD.findall(inside)}


def _value(written: str) -> str:
    value = " ".join(re.sub(r"^\s*[|>][+-]?[ \t]*\n", "", written).split())
    quoted = _QUOTED.fullmatch(value)
    if not quoted:
        return value
    if quoted[1] == '"':
        return re.sub(r'\\(["\\])', r"\1", quoted[2])
    return quoted[2].replace("''", "'")


def _read(file: str, line: int, header: dict[str, str], top: Part, *parts: Part) -> Found | Omission:
    main, evidence = named(parts, "action|solution") or top, named(parts, "evidence")
    action, steps, dropped = advice(main.blocks)
    action, trigger = action or header.get("action", ""), header.get("trigger", "")
    if lack := _lack(trigger, action):
        return Omission(file, line, f"{excerpt(header.get('id', 'an instinct'), 60)}: {lack}")
    problem = named(parts, "problem|why")
    dropped += [f'the section "{part.heading.text}"' for part in parts if part not in (main, evidence, problem)]
    repository = header.get("source_repo", "").rstrip("/").rpartition("/")[2]
    texts = {
        "trigger": trigger,
        "action": action,
        "pattern": advice(problem.blocks).action if problem else "",
        "name": header.get("id", "").removeprefix(f"{repository}-"),
    }
    return Found(file, line, family_for(trigger, steps), texts, steps, _count(evidence), dropped=dropped)


def _lack(trigger: str, action: str) -> str:
    if not trigger:
        return "it has no trigger"
    if not action:
        return "it has no action"
    if action == _PLACEHOLDER:
        return "its action is a placeholder"
    return ""


def _count(evidence: Part | None) -> int:
    seen = _COUNT.search(" ".join(block.text for block in evidence.blocks)) if evidence else None
    return max(int(seen[1]), 1) if seen else 1


def read_learned_skill(page: MarkdownFile) -> Reading | None:
    top, *parts = parts_of(page.blocks)
    if not _is_learned(page, parts):
        return None
    content = [part for part in parts if not named([part], _ABOUT)]
    topics = [part for part in content if not named([part], _ASIDES)]
    main = named(content, "solutions?|fix|workaround")
    if main is None and len(topics) <= 1:
        main = topics[0] if topics else top
    if main:
        return [_read_whole(page, top, parts, main, [part for part in content if part is not main])]
    return [_read_topic(page.file, part) for part in content]


def _is_learned(page: MarkdownFile, parts: list[Part]) -> bool:
    """Any skill may say when to use it, so that alone does not tell."""
    return bool(
        named(parts, "extracted")
        or (named(parts, "problem") and named(parts, "solutions?"))
        or "learned" in PurePath(page.file).parts[-3:-1]
        or page.header.get("origin", page.header.get("source")) in _GENERATED
    )


def _read_whole(page: MarkdownFile, top: Part, parts: list[Part], main: Part, rest: list[Part]) -> Found:
    action, steps, dropped = advice(main.blocks)
    summary = main.heading.text.partition(":")[2].strip()
    if summary and main is not top:
        action = f"{summary}. {action}".strip()
    checklist = named(rest, r".*\b(?:checklist|steps)")
    if checklist and not steps:
        rest.remove(checklist)
        steps = [block.text for block in checklist.blocks if block.kind == ITEM]
    section = named(parts, "problem")
    problem = advice(section.blocks if section else ())
    triggers = _texts(named(parts, _WHEN)) or _texts(named(parts, "context"))
    texts = {
        "trigger": "; ".join(text.rstrip(".") for text in triggers) or page.header.get("description", top.heading.text),
        "action": action,
        "pattern": problem.action,
        "title": top.heading.text,
        "name": page.header.get("name", top.heading.text),
    }
    if problem.steps or problem.dropped:
        dropped.append("the rest of the problem")
    dropped += [f'the section "{part.heading.text}"' for part in rest]
    extracted = parse_day(" ".join(_texts(named(parts, "extracted"))))
    family = family_for(f"{texts['pattern']} {texts['trigger']}", steps)
    return Found(page.file, top.heading.line, family, texts, steps, last_seen=extracted, dropped=dropped)


def _read_topic(file: str, part: Part) -> Found | Omission:
    action, steps, dropped = advice(part.blocks)
    heading = part.heading.text
    if named([part], _ASIDES) or not action or (dropped and not steps):
        return Omission(file, part.heading.line, f'the section "{heading}": it is code, tables or reference')
    texts = {"trigger": f"Working on {heading}", "action": action, "title": heading, "name": heading}
    return Found(file, part.heading.line, family_for("", steps), texts, steps, dropped=dropped)


def _texts(part: Part | None) -> list[str]:
    """Its lines, less those that only announce a list."""
    if part is None:
        return []
    return [block.text for block in part.blocks if block.text and not block.text.endswith(":")]
