"""ECC's learned skills: a problem and its solution, or else a page of patterns with a section for each."""

from __future__ import annotations

from pathlib import PurePath

from sessionwatch.formats.dates import parse_day
from sessionwatch.importers.found import Found, Omission, Reading
from sessionwatch.importers.markdown import ITEM, MarkdownFile, Part, advice, family_for, named, parts_of

_WHEN = "when to (?:use|apply|activate)|triggers?"
_ABOUT = f"{_WHEN}|context|extracted|problem"
_ASIDES = "examples?|related|references|see also"
_GENERATED = ("auto-extracted", "local-git-analysis")


def read_learned_skill(note: MarkdownFile) -> Reading | None:
    top, *parts = parts_of(note.blocks)
    if not _is_learned(note, parts):
        return None
    content = [part for part in parts if not named([part], _ABOUT)]
    topics = [part for part in content if not named([part], _ASIDES)]
    main = named(content, "solutions?|fix|workaround")
    if main is None and len(topics) <= 1:
        main = topics[0] if topics else top
    if main:
        return [_read_whole(note, top, parts, main, [part for part in content if part is not main])]
    return [_read_topic(note.file, part) for part in content]


def _is_learned(note: MarkdownFile, parts: list[Part]) -> bool:
    """Any skill may say when to use it, so that alone does not tell."""
    return bool(
        named(parts, "extracted")
        or (named(parts, "problem") and named(parts, "solutions?"))
        or "learned" in PurePath(note.file).parts[-3:-1]
        or note.header.get("origin", note.header.get("source")) in _GENERATED
    )


def _read_whole(note: MarkdownFile, top: Part, parts: list[Part], main: Part, rest: list[Part]) -> Found:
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
        "trigger": "; ".join(text.rstrip(".") for text in triggers) or note.header.get("description", top.heading.text),
        "action": action,
        "pattern": problem.action,
        "title": top.heading.text,
        "name": note.header.get("name", top.heading.text),
    }
    if problem.steps or problem.dropped:
        dropped.append("the rest of the problem")
    dropped += [f'the section "{part.heading.text}"' for part in rest]
    extracted = parse_day(" ".join(_texts(named(parts, "extracted"))))
    family = family_for(f"{texts['pattern']} {texts['trigger']}", steps)
    return Found(note.file, top.heading.line, family, texts, steps, last_seen=extracted, dropped=dropped)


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
