"""Claude Code's auto memory: topic files with one rule or several, and MEMORY.md, their index."""

import os
import re
from pathlib import Path, PurePath
from urllib.parse import unquote

from sessionwatch.core.candidates import CORRECTIONS
from sessionwatch.core.text import shorten
from sessionwatch.formats.spelling import parse_day
from sessionwatch.importers.found import Found, Omission, Reading, sentences
from sessionwatch.importers.markdown import HEADING, ITEM, PROSE, Block, MarkdownFile, advice, parts_of

WHY, HOW = "why", "how to apply"

_TYPES = ("feedback", "project", "user", "reference")
_NOT_LESSONS = {"user": "it is about a person, and the store is shared", "reference": "it is a reference, not advice"}
ORDER = re.compile(
    r"(?i)(?:^\W*|[.:;,—–] )(?:use|prefer|avoid|run|keep)\s|\b(?:always|never|do not|don['’]t|must|should)\b"
)
_CLAUSE = r"((?:`[^`]*`|\([^()]*\)|, (?:or|and) |[^,:`()])+?)"
_LEADING = re.compile(rf"(?i)(when|whenever|any ?time|every time|before|after|if) {_CLAUSE}(?:, (?!or |and )|:)")
_TRAILING = re.compile(rf"\b(when|whenever|before|after) (?=\w+ing ){_CLAUSE}\.?$")

_LINK = re.compile(r"\[[^\]]*\]\(<?([^):#>]+\.md)>?\)", re.IGNORECASE)


def read_memory(page: MarkdownFile, *, is_listed: bool = False) -> Reading | None:
    """None unless its header, its labels or its place say that it is a memory."""
    path = PurePath(page.file.lower())
    prefix, underscore, _ = path.stem.partition("_")
    kind = page.header.get("type", prefix if underscore else "").lower()
    blocks = [_as_label(block) for block in page.blocks]
    has_how = any(block.label == HOW for block in blocks)
    if not (kind in _TYPES or has_how or is_listed or path.parent.name == "memory"):
        return None
    if kind in _NOT_LESSONS:
        return [Omission(page.file, 0, _NOT_LESSONS[kind])]
    if kind != "feedback" and not has_how:
        return _read_loose_sections(page)
    rules = _rules(blocks)
    return [_read_rule(page, rule, kind, is_alone=len(rules) == 1) for rule in rules]


def _as_label(block: Block) -> Block:
    """Why and How may be headings."""
    label = block.text.lower().strip(":? ")
    if block.kind == HEADING and label in (WHY, HOW):
        return Block(PROSE, "", block.line, label=label)
    return block


def _read_loose_sections(page: MarkdownFile) -> Reading:
    """Nothing says that these are rules, so a section is taken only if it tells the reader to do something."""
    reading: Reading = []
    for heading, blocks in parts_of(page.blocks):
        if any(ORDER.search(block.text) for block in blocks):
            action, steps, dropped = advice(blocks)
            texts = {"trigger": trigger_from([action], heading.text), "action": action, "kind": "project_specific"}
            reading.append(Found(page.file, blocks[0].line, CORRECTIONS, texts, steps, is_prose=True, dropped=dropped))
        elif blocks:
            reason = f"{shorten(heading.text or blocks[0].text, 60) or 'a note'}: it gives no advice"
            reading.append(Omission(page.file, blocks[0].line, reason))
    return reading or [Omission(page.file, 0, "it holds no lessons")]


def _rules(blocks: list[Block]) -> list[list[Block]]:
    """After a rule's Why or How, plain prose starts the next rule if that label comes again."""
    last = {block.label: place for place, block in enumerate(blocks)}
    rules: list[list[Block]] = [[]]
    labels: set[str] = set()
    for place, block in enumerate(blocks):
        if block.kind in (PROSE, HEADING) and not block.label and any(last[label] > place for label in labels):
            rules.append([])
            labels = set()
        rules[-1].append(block)
        labels |= {block.label} & {WHY, HOW}
    return rules


def _read_rule(page: MarkdownFile, rule: list[Block], kind: str, *, is_alone: bool) -> Found:
    parts: dict[str, list[Block]] = {"": [], WHY: [], HOW: []}
    label = ""
    for block in rule:
        if block.label in (WHY, HOW):
            label = block.label
        parts[label].append(block)
    instructions = parts[""] + parts[HOW]
    if parts[""] and len(parts[HOW]) == 1 and _TRAILING.match(parts[HOW][0].text):  # it says only when
        instructions = parts[""]
    action, steps, dropped = advice(instructions)
    action = action or page.header.get("description", "")
    name = page.header.get("name", "")
    topic = title = ""
    if " " not in name:
        topic = re.sub(r"[_-]+", " ", re.sub(rf"^(?:{'|'.join(_TYPES)})[_-]", "", name))
    elif is_alone:
        title = name
    if is_alone:
        name = topic or name
    else:
        name = " ".join([topic, *re.findall(r"\w{4,}", action)[:3]])
    texts = {
        "trigger": trigger_from([advice(parts[HOW]).action, advice(parts[""]).action], topic),
        "action": action,
        "pattern": " ".join(block.text for block in parts[WHY] if block.text),
        "title": title,
        "name": name,
        "kind": "user_corrections" if kind == "feedback" else "project_specific",
    }
    modified = parse_day(page.header.get("modified"))
    line = rule[0].line if rule else 0
    return Found(page.file, line, CORRECTIONS, texts, steps, last_seen=modified, is_prose=True, dropped=dropped)


def trigger_from(passages: list[str], topic: str) -> str:
    """A memory has no trigger. Take a clause that says when it applies, or else its topic."""
    for passage in filter(None, passages):
        opening = sentences(passage[:1000])[0]
        if clause := _LEADING.match(opening) or _TRAILING.search(opening):
            word = "Whenever" if clause[1].lower().endswith("time") else clause[1].capitalize()
            return f"{word} {clause[2]}"
    return f"Working on {topic}" if topic else "Working in this project"


def is_index(page: MarkdownFile) -> bool:
    linked = sum(bool(block.kind == ITEM and _LINK.match(block.text)) for block in page.blocks)
    titled = page.blocks and re.search(r"(?i)\bmemory\b", page.blocks[0].text)
    return os.path.basename(page.file).lower() == "memory.md" or bool(linked and titled and not page.header)


def topic_files(index: MarkdownFile) -> dict[int, str]:
    """By line, the files that the index links to. A link that leaves its folder is not followed."""
    folder = os.path.dirname(index.file)
    files = {}
    for block in index.blocks:
        if link := _LINK.search(block.text):
            path = os.path.join(folder, unquote(link[1]))
            if os.path.isfile(path) and Path(path).resolve().is_relative_to(Path(folder).resolve()):
                files[block.line] = path
    return files


def read_index(index: MarkdownFile) -> Reading:
    """The memories that stand in the index itself, as all did before there were topic files."""
    reading: Reading = []
    heading, followed = "", topic_files(index)
    for block in index.blocks:
        if block.kind == HEADING:
            heading = block.text if block.level > 1 else ""
        elif link := _LINK.match(block.text):
            if block.line not in followed:
                reading.append(Omission(index.file, block.line, f"{shorten(link[1], 60)} is not in the index's folder"))
        elif ORDER.search(block.text):
            texts = {"trigger": trigger_from([block.text], heading), "action": block.text, "kind": "project_specific"}
            reading.append(Found(index.file, block.line, CORRECTIONS, texts, is_prose=True))
        else:
            reason = f"{shorten(block.text, 60) or 'a ' + block.kind}: it gives no advice"
            reading.append(Omission(index.file, block.line, reason))
    return reading
