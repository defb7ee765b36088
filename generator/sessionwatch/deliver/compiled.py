"""Compile what the hook acts on into rules.json and checks.json."""

from __future__ import annotations

import json
from pathlib import Path

from sessionwatch.core.project import Project
from sessionwatch.deliver.catalog import triggers_of
from sessionwatch.enforce import triggers
from sessionwatch.lessons.store import Store


def render_compiled(project: Project, store: Store) -> dict[Path, str | None]:
    found = [entry for lesson in sorted(store, key=lambda lesson: lesson.id) for entry in triggers_of(lesson)]
    files: dict[Path, str | None] = {}
    for key in ("rules", "checks"):
        own = [entry for entry in found if (entry["as"] == "check") == (key == "checks")]
        lines = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in own)
        text = f'{{"version": {triggers.VERSION}, "{key}": [\n{lines}\n]}}\n'
        files[Path(project.observations, f"{key}.json")] = text if own else None
    return files
