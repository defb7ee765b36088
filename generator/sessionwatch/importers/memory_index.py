"""MEMORY.md, the index of Claude Code's auto memory."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import unquote

from sessionwatch.core.candidates import CORRECTIONS
from sessionwatch.core.text import shorten
from sessionwatch.importers.auto_memory import ORDER, trigger_from
from sessionwatch.importers.found import Found, Omission, Reading
from sessionwatch.importers.markdown import HEADING, ITEM, MarkdownFile

_LINK = re.compile(r"\[[^\]]*\]\(<?([^):#>]+\.md)>?\)", re.IGNORECASE)


def is_index(note: MarkdownFile) -> bool:
    linked = sum(bool(block.kind == ITEM and _LINK.match(block.text)) for block in note.blocks)
    titled = note.blocks and re.search(r"(?i)\bmemory\b", note.blocks[0].text)
    return os.path.basename(note.file).lower() == "memory.md" or bool(linked and titled and not note.header)


def topic_files(index: MarkdownFile) -> dict[int, str]:
    """By line, the files that the index links to. A link that leaves its folder is not followed."""
    folder = os.path.dirname(index.file)
    files = {}
    for block in index.blocks:
        link = _LINK.search(block.text)
        if link is None:
            continue
        path = os.path.join(folder, unquote(link[1]))
        if os.path.isfile(path) and Path(path).resolve().is_relative_to(Path(folder).resolve()):
            files[block.line] = path
    return files


def read_index(index: MarkdownFile) -> Reading:
    """The notes that stand in the index itself, as all did before there were topic files."""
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
            reading.append(Found(index.file, block.line, CORRECTIONS, texts))
        else:
            reason = f"{shorten(block.text, 60) or 'a ' + block.kind}: it gives no advice"
            reading.append(Omission(index.file, block.line, reason))
    return reading
