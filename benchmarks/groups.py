"""Score the groups that a scan makes of the public histories against their model-labelled lessons.

python benchmarks/groups.py [NAME]...

A group is pure if its members are sightings of one lesson. Of its members that are sightings of any, those of its
commonest lesson agree. An error lesson of three sessions is reached if a scan offers its sightings in three.
"""

from __future__ import annotations

import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import checkout  # noqa: F401, it makes the source importable
from histories import HISTORIES, NAMES, ScratchProject
from sessionwatch.core.config import Config
from sessionwatch.sessions.scan import scan
from sessionwatch.sessions.sessions import named_sessions

ENOUGH_SESSIONS = 3


@dataclass
class Figures:
    groups: int = 0
    labelled: int = 0  # members that are sightings, in groups that have two or more such
    agreeing: int = 0
    errors: int = 0
    errors_reached: int = 0


def score(name: str, data: Path = HISTORIES) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        project = ScratchProject(name, Path(scratch), data)
        project.add(project.sessions)
        result = scan(None, named_sessions([project.transcripts]), Config())
    figures = Figures(groups=len(result.groups))
    offered = {moment.anchor for moment in result.candidates + result.prompts}
    lessons_of: dict[str, set[str]] = {}
    for lesson in project.answer_key():
        sightings = lesson["sightings"]
        for sighting in sightings:
            lessons_of.setdefault(sighting["anchor"], set()).add(lesson["id"])
        if lesson["kind"] == "error" and len({each["session"] for each in sightings}) >= ENOUGH_SESSIONS:
            figures.errors += 1
            if len({each["session"] for each in sightings if each["anchor"] in offered}) >= ENOUGH_SESSIONS:
                figures.errors_reached += 1
    for group in result.groups:
        labels = [lessons_of[member.anchor] for member in group.members if member.anchor in lessons_of]
        if len(labels) > 1:
            figures.labelled += len(labels)
            figures.agreeing += max(Counter(lesson for each in labels for lesson in each).values())
    return figures


def main(names: list[str]) -> None:
    print("| History | Groups | Labelled members that agree | Error lessons reached |\n|---|--:|--:|--:|")
    for name in names or NAMES:
        found = score(name)
        agree, reached = f"{found.agreeing} of {found.labelled}", f"{found.errors_reached} of {found.errors}"
        print(f"| {name} | {found.groups} | {agree} | {reached} |", flush=True)


if __name__ == "__main__":
    if set(sys.argv[1:]) - set(NAMES):
        sys.exit(__doc__)
    main(sys.argv[1:])
