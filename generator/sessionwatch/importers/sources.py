"""Find the files under the given paths, and give each to the reader of its format."""

import os
import re
import unicodedata
from collections.abc import Sequence

from sessionwatch.core.errors import BadFileError, ConflictProblem, Problem, UsageError
from sessionwatch.core.text import without_colours
from sessionwatch.formats.markdown import prose_conflict_line, read_markdown
from sessionwatch.importers.auto_memory import is_index, read_index, read_memory, topic_files
from sessionwatch.importers.ecc import read_instincts, read_learned_skill
from sessionwatch.importers.found import Omission, Reading
from sessionwatch.importers.markdown import parse_file
from sessionwatch.importers.stores import could_be_store, read_store

MAX_FILES = 5000
MAX_MARKDOWN_CHARS = 2 * 1024 * 1024

_MARKDOWN = (".md", ".markdown")
_SUFFIXES = (*_MARKDOWN, ".yml", ".yaml", ".json")
_UNKNOWN = "is in no format that import knows"
_FORMATS = "It reads instincts.yml, observations.yml, ECC instincts and learned skills, and Claude Code's auto memory."


class Sources:
    """Reads every file once. A file that cannot be read costs only itself."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.reading: Reading = []
        self.problems: list[Problem] = []
        self.warnings: list[str] = []
        self._done: set[str] = set()
        files = [(file, path) for path in paths for file in _files(path)]
        # An index goes first: it vouches for topic files that nothing else would identify.
        for file, path in sorted(files, key=lambda pair: os.path.basename(pair[0]).lower() != "memory.md"):
            self._take(file, is_named=file == path)
        empty = sorted(set(paths) - {path for _, path in files})
        self.reading += [Omission(path, 0, "it holds no Markdown, YAML or JSON file") for path in empty]

    def _take(self, file: str, *, is_named: bool = False, is_listed: bool = False) -> None:
        if os.path.realpath(file) in self._done:
            return
        self._done.add(os.path.realpath(file))
        try:
            reading = self._read(file, _tidy(read_markdown(file, self.warnings.append)), is_listed)
        except BadFileError as error:
            self.problems += error.problems
            return
        if reading is None and is_named:
            self.problems.append(Problem(file, 0, _UNKNOWN, _FORMATS))
        elif reading is None:
            self.reading.append(Omission(file, 0, f"it {_UNKNOWN}"))
        else:
            self.reading += reading or [Omission(file, 0, "it holds no lessons")]

    def _read(self, file: str, text: str, is_listed: bool) -> Reading | None:
        if not re.search(r"^[ \t]*[^#\s]", text, re.MULTILINE):  # nothing but comments or headings
            return []
        if line := prose_conflict_line(text):
            raise BadFileError(ConflictProblem(file, line, "Settle the conflict first."))
        reading = read_instincts(file, text) if len(text) <= MAX_MARKDOWN_CHARS else None
        if reading is None and could_be_store(text):
            try:
                reading = read_store(file, text)
            except BadFileError:
                if not file.lower().endswith(_MARKDOWN):  # prose may well have a line that starts "Workflows:"
                    raise
        return self._read_markdown(file, text, is_listed) if reading is None else reading

    def _read_markdown(self, file: str, text: str, is_listed: bool) -> Reading | None:
        if len(text) > MAX_MARKDOWN_CHARS:
            cause = f"is no store, and is longer than the limit of {MAX_MARKDOWN_CHARS:,} characters for other formats"
            raise BadFileError(Problem(file, 0, cause, "Split it, or leave it out."))
        page = parse_file(file, text)
        if is_index(page) and not is_listed:
            for topic in topic_files(page).values():
                self._take(topic, is_listed=True)
            return read_index(page) or [Omission(file, 0, "it is only an index; the files that it lists were read")]
        if "type" in page.header:
            return read_memory(page, is_listed=is_listed) or read_learned_skill(page)
        return read_learned_skill(page) or read_memory(page, is_listed=is_listed)


def _tidy(text: str) -> str:
    """Less what editors and terminals add unseen, which would hide a heading or change a lesson's id."""
    return unicodedata.normalize("NFC", without_colours(text).replace("\0", "").replace("\xa0", " "))


def _files(path: str) -> list[str]:
    if not os.path.exists(path):
        raise UsageError(f"{path} does not exist. Give the file or folder to import.")
    if not os.path.isdir(path):
        return [path]
    files = []
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - {".git", "node_modules", ".venv"})
        files += [os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES)]
        if len(files) > MAX_FILES:
            raise UsageError(f"{path} holds more than the limit of {MAX_FILES:,} files to import. Give a subfolder.")
    return files
