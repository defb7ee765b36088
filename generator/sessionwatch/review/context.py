"""What the project already says, cut down to what bears on a brief's rows. These files are only ever read."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sessionwatch.core.errors import BadFileError
from sessionwatch.core.jsonfile import read_object
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.core.redaction import line_for_sharing
from sessionwatch.detect.lines import asks
from sessionwatch.formats.markdown import read_markdown, sections
from sessionwatch.formats.spelling import parse_day, today
from sessionwatch.hosts.fields import objects_in
from sessionwatch.lessons.lessons_md import PLACES, first_file
from sessionwatch.lessons.matching import Index, terms
from sessionwatch.lessons.personal_files import PersonalFiles
from sessionwatch.review.rows import size
from sessionwatch.review.written_rules import text_if_readable, written_passages

PASSAGE_CHARS = 240

_MOST_ARTICLES = 5
_MOST_SETTINGS = 12
_TARGETS = (
    ".claude/skills/{}/SKILL.md",
    "skills/{}/SKILL.md",
    ".claude/agents/{}.md",
    ".claude/commands/{}.md",
    "agents/{}.md",
)
_MIRRORS = (".github/skills/{}/SKILL.md", ".github/agents/{}.agent.md", ".agents/skills/{}/SKILL.md")

_Passages = list[tuple[str, str]]  # each with the name of its source


class ProjectContext:
    """Reads the files once. One that is personal or cannot be read gets a warning, and the brief does without it."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.warnings: list[str] = []
        self._personal = PersonalFiles(project)
        self._lessons = self._read(partial(self._sections, name="LESSONS.md"), *PLACES)
        self._instructions = self._instruction_passages()
        self._constitution = self._read(self._sections, "CONSTITUTION.md", f"{FOLDER}/CONSTITUTION.md")
        self._decisions = self._read(_active_decisions, f"{FOLDER}/state/decision-store.json")
        self._settings = self._read(_manifest_settings, f"{FOLDER}/manifest.yml", f"{FOLDER}/manifest.yaml")
        for warning in self._personal.warnings():
            self._warn(warning)

    def bearing_on(self, subjects: list[str], skills: list[str], room: int) -> dict[str, list[str]]:
        """Returns passages by their source, most relevant first. A constitution bears on everything."""
        paths = {skill: canonical_path(self._personal, skill) for skill in skills}
        chosen = [
            *_most_relevant(self._lessons, subjects, _touches_on),
            *_most_relevant(self._instructions, subjects, _says_the_same),
            *_most_relevant(self._constitution, subjects, _touches_on),
            *self._constitution[:_MOST_ARTICLES],
            *_most_relevant(self._decisions, subjects, _touches_on),
            *self._settings,
            *(("targets", f"{skill}: {path}") for skill, path in paths.items() if path),
        ]
        context: dict[str, list[str]] = {}
        for source, text in dict.fromkeys(chosen):
            passages = context.setdefault(line_for_sharing(source, self.project.root, 200), [])
            if size(passages) < room:
                passages.append(line_for_sharing(text, self.project.root, PASSAGE_CHARS))
        return _fitted(context, room)

    def _read(self, reader: Callable[[str], _Passages], *places: str) -> _Passages:
        """Returns the passages of the first of these files that exists, unless it is personal."""
        path = first_file(self.project, *places)
        try:
            return reader(path) if path and self._personal.shared([Path(path)]) else []
        except BadFileError as error:
            self._warn(str(error.problems[0]))
            return []

    def _warn(self, warning: str) -> None:
        self.warnings.append(line_for_sharing(warning, self.project.root, 400))

    def _sections(self, path: str, name: str = "") -> _Passages:
        """Returns a passage for each section. A line that states its rule goes first, so that it survives a cut."""
        passages = []
        for heading, body in sections(read_markdown(path, self._warn)):
            lines = sorted(body.split("\n"), key=lambda line: not line.startswith("**Rule"))
            if body:
                passages.append((name or self.project.relative(path), f"[{heading}] " + "\n".join(lines)))
        return passages

    def _instruction_passages(self) -> _Passages:
        """Returns the passages, without the rows of tables, which mean little away from their columns' names."""
        passages = written_passages(self.project, self._warn)
        return [(passage.file, passage.text) for passage in passages if " | " not in passage.text]


def canonical_path(personal: PersonalFiles, skill: str) -> str:
    """Returns the file to change for a skill or agent: its source, never a mirror of it or a personal copy."""
    name = skill.rpartition(":")[2]
    if not re.fullmatch(r"\w[\w.-]*", name):
        return ""
    for place in (*_TARGETS, *_MIRRORS):
        path = personal.root / place.format(name)
        if personal.shared([path]):
            source = re.search(r"""^\s*canonical_source: *["']?([\w./-]+)""", text_if_readable(path), re.MULTILINE)
            return source[1] if source else place.format(name)
    return ""


def _most_relevant(passages: _Passages, subjects: list[str], is_near: Callable[[str, set[str]], bool]) -> _Passages:
    """Returns the passages that are near a subject or one of its sentences, the nearest first."""
    index = Index((passage, passage[1][: 4 * PASSAGE_CHARS]) for passage in passages)
    scores: Counter[tuple[str, str]] = Counter()
    for sentence in dict.fromkeys([*subjects, *re.split(r"[.?!] |\n", "\n".join(subjects))]):
        words = _telling(sentence)
        for passage in index.nearest(sentence, 2):
            text = passage[1][: 4 * PASSAGE_CHARS]
            if is_near(text, words):
                scores[passage] = max(scores[passage], len(words & _telling(text)))
    return [passage for passage, _ in scores.most_common()]


def _touches_on(lesson: str, words: set[str]) -> bool:
    """For files that hold nothing but lessons and decisions. In a long text, a word or two is chance."""
    own = _telling(lesson)
    return len(words & own) >= max(1, min(len(words), len(own)) / 3)


def _says_the_same(passage: str, words: set[str]) -> bool:
    """For instruction files. They mostly describe the project, and a description must agree with more of its words."""
    own = _telling(passage)
    shared = len(words & own)
    if asks(passage):
        return shared >= max(2, 0.6 * min(len(words), len(own)), max(len(words), len(own)) / 5)
    return shared >= max(3, max(len(words), len(own)) / 2)


def _telling(text: str) -> set[str]:
    return set(terms(text)) - {"not"}


def _fitted(context: dict[str, list[str]], room: int) -> dict[str, list[str]]:
    """Returns what is left once the longest source has given up its last passage, again and again, until all fit."""
    while context and size(context) > room:
        longest = max(context, key=lambda source: size(context[source]))
        del context[longest][-1:]
        if not context[longest]:
            del context[longest]
    return context


def _active_decisions(path: str) -> _Passages:
    store = read_object(path)
    listed = objects_in(store.get("active_decisions")) + objects_in(store.get("decisions"))
    by_id = {str(decision.get("id") or decision): decision for decision in listed}
    return [("active decisions", _wording(each)) for each in reversed(by_id.values()) if _is_active(each)]


def _wording(decision: dict[str, Any]) -> str:
    parts = map(decision.get, ("id", "title", "decision", "description", "context"))
    return ": ".join(str(part) for part in parts if part)


def _is_active(decision: dict[str, Any]) -> bool:
    expires = parse_day(decision.get("expiresAt") or decision.get("expires_at"))
    return str(decision.get("status") or "active").lower() == "active" and (expires is None or expires >= today())


def _manifest_settings(path: str) -> _Passages:
    from sessionwatch.trackers.manifest import manifest_at  # slow to import, and few projects have a manifest

    return [("manifest.yml", line) for line in _settings(manifest_at(path))][:_MOST_SETTINGS]


def _settings(manifest: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Yields the manifest's plain values, from its top two levels; the tracker first."""
    for key, value in sorted(manifest.items(), key=lambda item: item[0] != "work_items"):
        if isinstance(value, dict):
            if not prefix:
                yield from _settings(value, f"{key}.")
        elif isinstance(value, list) and value:
            yield f"{prefix}{key}: {', '.join(map(str, value[:8]))}"
        elif value:
            yield f"{prefix}{key}: {value}"
