"""rules.json and checks.json: what the hook acts on, compiled from the store."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sessionwatch.checks import triggers
from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.jsonfile import parse_object
from sessionwatch.core.project import Project
from sessionwatch.core.text import decode, read_bytes
from sessionwatch.deliver.deliveries import entries_of
from sessionwatch.generated.changes import Change
from sessionwatch.lessons.lesson import APPROVED
from sessionwatch.lessons.store import Store


class CompiledFile:
    """One of the two files as it stands, which may be broken, in conflict, formatted or a newer release's."""

    def __init__(self, project: Project, name: str) -> None:
        self.name = name  # also the key of its list
        path = Path(project.observations, f"{name}.json")
        self.path = project.relative(path)
        self.data = read_bytes(path)
        text = decode(self.data or b"", path, errors="replace")
        self.document = _parsed(text)
        found = self.document.get(name)
        if not isinstance(found, list):
            found = _salvaged(text)
        self.entries: list[Trigger] = [entry for entry in found if _is_entry(entry)]

    @property
    def is_newer(self) -> bool:
        version = self.document.get("version")
        return isinstance(version, int) and version > triggers.VERSION

    def change(self, store: Store, frozen: Collection[str]) -> Change | None:
        """Return what brings it in step with the store. The entries of the lessons in `frozen` stay as they are."""
        entries = self._kept(store, frozen)
        for lesson in store:
            if lesson.id not in frozen:
                entries += [entry for entry in entries_of(lesson) if triggers.file_of(entry) == self.name]
        entries.sort(key=lambda entry: entry["lesson"])
        if not entries:
            return None if self.data is None else Change(self.path, self.data, None)
        others = {key: value for key, value in self.document.items() if key not in ("version", self.name)}
        head = {"version": triggers.VERSION, **others}
        if self.document == {**head, self.name: entries}:
            return None
        lines = ",\n".join(map(_as_json, entries))  # a line for each, so that git can merge the file
        text = f'{_as_json(head).removesuffix("}")}, "{self.name}": [\n{lines}\n]}}\n'
        return Change(self.path, self.data, text.encode())

    def _kept(self, store: Store, frozen: Collection[str]) -> list[Trigger]:
        """Return the entries that we cannot make anew. A newer release's go only when their lesson is withdrawn."""
        kept = []
        for entry in self.entries:
            lesson = store.get(entry["lesson"])
            is_withdrawn = lesson is not None and lesson.status != APPROVED
            is_kept = entry["lesson"] in frozen or (triggers.is_newer(entry, self.name) and not is_withdrawn)
            if is_kept and entry not in kept:
                kept.append(entry)
        return kept


def compiled_files(project: Project) -> list[CompiledFile]:
    return [CompiledFile(project, triggers.RULES), CompiledFile(project, triggers.CHECKS)]


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _parsed(text: str) -> dict[str, Any]:
    try:
        return parse_object(text, "", "")
    except BadFileError:
        return {}


def _salvaged(text: str) -> list[Any]:
    """Return the entries that are still whole on their lines, as those on both sides of a git conflict are."""
    return [_parsed(line.rstrip().removesuffix(",")) for line in text.split("\n") if line.startswith('{"lesson"')]


def _is_entry(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("lesson"), str) and isinstance(value.get("as"), str)
