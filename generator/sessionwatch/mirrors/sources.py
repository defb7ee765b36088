"""Find and read the skills to mirror: the project's own, then ours.

Their files are listed before any is read, so that git is asked only once which of them it ignores.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import TEMPORARY_SUFFIX
from sessionwatch.core.git import ignored
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.core.text import read_bytes
from sessionwatch.formats import frontmatter
from sessionwatch.formats.markdown import Warn, decode_markdown
from sessionwatch.generated.changes import EXECUTABLE, PLAIN, Change, SyncResult, problems_of
from sessionwatch.mirrors.manifest import is_plugin

PROJECT_SKILLS, PLUGIN_SKILLS = ".claude/skills", "skills"
SKILL_FILE = "SKILL.md"
MAX_NAME_CHARS = 64
LITTER = frozenset({".git", ".DS_Store", "Thumbs.db", "__pycache__", "node_modules", ".venv"})


class File(NamedTuple):
    data: bytes
    mode: int = PLAIN


class Source(NamedTuple):
    root: str  # the project's, or for a bundled skill the plugin's
    folder: str  # from that root, with forward slashes
    main_file: str = SKILL_FILE  # in the letter case that it has on disk
    bundled: bool = False

    @property
    def name(self) -> str:
        return portable_name(self.folder.rpartition("/")[2])

    @property
    def path(self) -> str:
        return os.path.join(self.root, self.folder)

    @property
    def label(self) -> str:
        """The skill's address, the same on every machine."""
        owner = "sessionwatch:" if self.bundled else ""
        return f"{owner}{self.folder}/{self.main_file}"


class AuthoredSkill(NamedTuple):
    source: Source
    document: frontmatter.Document
    files: dict[str, File]  # all but SKILL.md
    is_private: bool  # git ignores it


@cache
def portable_name(folder: str) -> str:
    """A name that every host accepts. Where much of the folder's name is lost, a hash keeps it apart from others."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", folder).lower() if not unicodedata.combining(char))
    name = "-".join(re.findall("[a-z0-9]+", letters))
    if name and len(name) <= MAX_NAME_CHARS and letters.isascii():
        return name
    stem = name[: MAX_NAME_CHARS - 7].rstrip("-") or "skill"
    return f"{stem}-{sha256(os.fsencode(letters)).hexdigest()[:6]}"


def names_in(root: str, folder: str) -> list[str]:
    path = os.path.join(root, folder)
    return os.listdir(path) if os.path.isdir(path) else []


def decode_skill(data: bytes, file: object, warn: Warn) -> str:
    text = decode_markdown(data, file, warn).lstrip("\ufeff")
    if "\0" in text:
        raise BadFileError(Problem(file, 0, "is not a text file", "Save it as UTF-8, or restore it from git."))
    if not text.strip():
        raise BadFileError(Problem(file, 0, "is empty", "Write the skill, or remove its folder."))
    return text


def mode_of(path: str | os.DirEntry[str]) -> int:
    is_executable = os.name != "nt" and os.stat(path).st_mode & 0o100
    return EXECUTABLE if is_executable else PLAIN


class _Place(NamedTuple):
    """A file or folder. If git ignores it or any link on the way to it, it is not for everyone's eyes."""

    real: str
    links: tuple[str, ...] = ()

    def paths(self) -> tuple[str, ...]:
        return (self.real, *self.links)

    def enter(self, name: str) -> _Place:
        path = os.path.join(self.real, name)
        if os.path.islink(path):
            return _Place(os.path.realpath(path), (*self.links, path))
        return _Place(path, self.links)


def _list_skill(source: Source, warn: Warn) -> dict[str, _Place]:
    """Each of the skill's files, by its path in a mirror."""
    folder = reduce(_Place.enter, source.folder.split("/"), _Place(source.root))
    main = folder.enter(source.main_file)
    if main.links != folder.links and not _may_follow(main.real, source):
        cause = "is a link that is broken or leads outside the project"
        raise BadFileError(Problem(source.label, 0, cause, "Replace it with a real file."))
    return {SKILL_FILE: main, **dict(_supporting_files(source, "", (folder,), warn))}


def _supporting_files(
    source: Source, prefix: str, entered: tuple[_Place, ...], warn: Warn
) -> Iterator[tuple[str, _Place]]:
    for entry in sorted(os.scandir(entered[-1].real), key=lambda entry: entry.name):
        name = prefix + entry.name
        if entry.name in LITTER or name.lower() == "skill.md" or name.endswith(TEMPORARY_SUFFIX):
            continue
        place = entered[-1].enter(entry.name)
        if entry.is_symlink() and (_loops(place, entered) or not _may_follow(place.real, source)):
            warn(f"{source.folder}/{name} is left out: the link is broken, loops or leads outside the project.")
        elif entry.is_dir():
            yield from _supporting_files(source, f"{name}/", (*entered, place), warn)
        elif entry.is_file():
            yield name, place


def _read_skill(source: Source, listing: dict[str, _Place], hidden: set[str], warn: Warn) -> AuthoredSkill:
    """Leave out the files that git ignores. A skill that it ignores whole is read whole, as private."""
    main = listing[SKILL_FILE]
    document = frontmatter.parse(decode_skill(read_bytes(main.real) or b"", source.label, warn), source.label)
    is_private = not hidden.isdisjoint(main.paths())
    files = {}
    for name, place in listing.items():
        if name != SKILL_FILE and (is_private or hidden.isdisjoint(place.paths())):
            files[name] = File(read_bytes(place.real) or b"", mode_of(place.real))
    return AuthoredSkill(source, document, files, is_private)


def _loops(place: _Place, entered: tuple[_Place, ...]) -> bool:
    return any(Path(folder.real).is_relative_to(place.real) for folder in entered)


def _may_follow(real: str, source: Source) -> bool:
    """Following any link would let a cloned repository copy a private key into a file that gets committed."""
    inside = any(Path(real).is_relative_to(os.path.realpath(folder)) for folder in (source.path, source.root))
    return inside and os.path.exists(real) and ".git" not in real.split(os.sep)


# Each skill by the name of its mirror. None stands for one that cannot be read, whose mirror must stay.
Skills = dict[str, AuthoredSkill | None]


def source_folders(project: Project, package: str = "") -> list[str]:
    if not package and is_plugin(project):
        return [PLUGIN_SKILLS, PROJECT_SKILLS]
    return [package + PROJECT_SKILLS]


def read_skills(project: Project, package: str, result: SyncResult) -> Skills:
    sources = _chosen_sources(project, package, result)
    skills: Skills = dict.fromkeys(sources)
    listings = {}
    for source in sources.values():
        if not os.path.exists(source.path):
            result.warnings.append(f"{source.folder} is a broken link, so its mirrors stay as they are.")
            continue
        try:
            listings[source] = _list_skill(source, result.warnings.append)
        except (BadFileError, OSError) as error:
            result.problems += problems_of(error)
    places = chain.from_iterable(listing.values() for source, listing in listings.items() if not source.bundled)
    hidden = ignored(project.root, chain.from_iterable(map(_Place.paths, places)))
    for source, listing in listings.items():
        try:
            skills[source.name] = _read_skill(source, listing, hidden, result.warnings.append)
        except (BadFileError, OSError) as error:
            result.problems += problems_of(error)
    return skills


def foresee(project: Project, skills: Skills, changes: Iterable[Change]) -> None:
    """Make `skills` what they would be after these changes to the project's files."""
    for change in changes:
        source = Source(project.root, change.path.removesuffix(f"/{SKILL_FILE}"))
        if source.folder != f"{PROJECT_SKILLS}/{source.name}":
            continue
        old = skills.pop(source.name, None)
        if change.new is not None:
            document = frontmatter.parse(change.new.decode(), change.path)
            is_private = bool(ignored(project.root, [change.path]))
            skills[source.name] = AuthoredSkill(source, document, old.files if old else {}, is_private)


def _chosen_sources(project: Project, package: str, result: SyncResult) -> dict[str, Source]:
    chosen: dict[str, Source] = {}
    for folder in source_folders(project, package):
        for source in _sources_in(project.root, folder):
            first = chosen.setdefault(source.name, source)
            if first is not source and os.path.realpath(first.path) != os.path.realpath(source.path):
                cause = f"is not mirrored, because {first.folder} takes the name {source.name}"
                result.problems.append(Problem(source.folder, 0, cause, "Rename one of them."))
    if not package:
        for source in _sources_in(plugin_root(), PLUGIN_SKILLS):
            chosen.setdefault(source.name, source._replace(bundled=True))
    return chosen


def _sources_in(root: str, folder: str) -> Iterator[Source]:
    found = [Source(root, f"{folder}/{name}") for name in names_in(root, folder) if not name.startswith(".")]
    # Of two folders that give one name, the one that is spelled so comes first.
    for source in sorted(found, key=lambda source: (source.folder != f"{folder}/{source.name}", source.folder)):
        try:
            main_files = [name for name in os.listdir(source.path) if name.lower() == SKILL_FILE.lower()]
        except NotADirectoryError:
            continue
        except OSError:  # `read_skills` says why
            main_files = [SKILL_FILE]
        if main_files:
            yield source._replace(main_file=min(main_files))
