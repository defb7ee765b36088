"""Clear the generated files of conflicts, so that they can be made anew, and stage those that are ours alone."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from sessionwatch.core.conflicts import Hunk, conflict_line, pieces
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import require_inside, sweep, write_bytes, write_text
from sessionwatch.core.project import Project
from sessionwatch.core.text import decode, read_bytes, read_lossy
from sessionwatch.deliver.agents_md import BEGIN, END, agents_file
from sessionwatch.deliver.deliveries import known, tidy
from sessionwatch.deliver.generate import agents_md_in_step
from sessionwatch.deliver.learned import FILES, LEARNED_GLOBS, free_name, stamped_files
from sessionwatch.generated.edits import stamp_in
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store, shared_files
from sessionwatch.merge.versions import OURS, THEIRS, Git, find_versions, staged_versions
from sessionwatch.mirrors.hosts import HOSTS
from sessionwatch.mirrors.seal import entries_for, path_hash, read_seal
from sessionwatch.mirrors.sources import SKILL_FILE

BY_HAND = "Settle it by hand and `git add` it, then run `sessionwatch resolve` again."
_MIRROR_FILE = re.compile(rf"((?:.+/)?(?:{'|'.join(re.escape(host.folder) for host in HOSTS.values())})/[^/]+)/(.+)")

_BLOCK = "\0"  # stands for a line of the block, until the whole of it is put in the place of the first


def separate_names(project: Project, store: Store) -> list[str]:
    """Where two lessons took one name for their files, the one approved first keeps it. Returns what to tell."""
    owners: dict[tuple[str, str], str] = {}
    renamings = []
    for lesson in sorted(store, key=lambda lesson: (lesson.approved_at, lesson.id)):
        deliveries = lesson.deliveries
        for place, form, name in _named_files(lesson):
            if owners.setdefault((form, name), lesson.id) != lesson.id:
                free = free_name(project, store, lesson, deliveries[place])
                deliveries[place] = tidy(form, {**deliveries[place].options, "name": free})
                renamings.append(f"Two lessons had a {form} named {name}. That of {lesson.id} is now {free}.")
        if deliveries != lesson.deliveries:
            store.put(lesson.with_deliveries(deliveries))
    return renamings


def learned_files(project: Project) -> list[Path]:
    return [file for file, _ in stamped_files(project) if file.is_relative_to(project.root)]


def clear_conflicts(project: Project, git: Git) -> list[str]:
    """Take the markers out of what nobody edited by hand. Returns the files that changed."""
    cleared = [project.relative(file) for file in learned_files(project) if _clear_learned(project, git, file)]
    agents = _agents_path(project)
    if agents and _clear_agents(project, git, agents):
        cleared.append(agents)
    return cleared


def _agents_path(project: Project) -> str:
    """AGENTS.md as git knows it: the file that it is a link to, if it is one. Empty if there is none."""
    file = agents_file(project)
    return project.relative(file.resolve()) if file else ""


def _named_files(lesson: Lesson) -> Iterator[tuple[int, str, str]]:
    """The place, kind and name of each of its deliveries that is a file in this project."""
    for place, delivery in enumerate(lesson.deliveries):
        for file in known([delivery], *FILES):
            if "name" in file.options and "external" not in file.options:
                yield place, file.form, file.options["name"]


def _clear_learned(project: Project, git: Git, file: Path) -> bool:
    if not conflict_line(read_lossy(file)):
        return False
    try:
        _, ours, theirs = find_versions(git, project.relative(file))
    except BadFileError:
        return False
    if not (_is_as_stamped(ours) and _is_as_stamped(theirs)):
        return False
    require_inside(project.root, file)
    sweep(file.parent)
    return write_text(file, ours)


def _is_as_stamped(text: str) -> bool:
    stamp = stamp_in(text)
    return stamp is not None and not stamp.is_edited


def _clear_agents(project: Project, git: Git, path: str) -> bool:
    file = Path(project.root, path)
    text = (read_bytes(file) or b"").decode(errors="surrogateescape")
    if not conflict_line(text):
        return False
    try:
        staged = staged_versions(git, path)
    except BadFileError:
        staged = None
    base = None
    if staged:
        base = staged.base or ""
    sweep(file.parent)
    return write_bytes(file, untangle(text, base, file).encode(errors="surrogateescape"))


class Staging:
    """What is staged follows from the files as they are, not from what this run wrote, so a killed run is made good."""

    def __init__(self, project: Project, git: Git, store: Store) -> None:
        self.project, self.git, self.store = project, git, store
        self.agents = _agents_path(project)

    def stage(self, mended: list[str]) -> list[str]:
        """`mended` adds the settings, which are otherwise the user's to stage. Returns what was staged."""
        project, git = self.project, self.git
        settings = set(map(project.relative, (project.config, project.meta))) & {*mended, *git.unmerged}
        own = {*map(project.relative, shared_files(project)), *settings}
        changed = sorted(git.unstaged() | set(git.unmerged))
        staged = [path for path in changed if path in own or self._is_generated(path) or self._is_settled(path)]
        git.stage(staged)
        if self._stage_block():
            staged.append(self.agents)
        return staged

    def left(self, staged: list[str]) -> Iterator[Problem]:
        """The files that we write in or read, and that are still in conflict."""
        learned = map(self.project.relative, learned_files(self.project))
        causes = dict.fromkeys(sorted(learned), "was edited by hand on one side and changed on the other")
        causes[self.project.relative(self.project.manifest)] = "is in conflict, and is not sessionwatch's to change"
        if self.agents and BEGIN in self._text(self.agents):
            causes[self.agents] = "is in conflict outside sessionwatch's block, so it is not staged"
        for path, cause in causes.items():
            line = conflict_line(self._text(path))
            if line or (path in self.git.unmerged and path not in staged):
                yield Problem(path, line, cause, BY_HAND)

    def _is_generated(self, path: str) -> bool:
        """Whether a file is just as we wrote it, or is removed and was ours before."""
        if any(fnmatchcase(path, pattern) for pattern in LEARNED_GLOBS):
            text = decode(self._latest(path), path, errors="replace")
            return _is_as_stamped(text) and not conflict_line(text)
        mirrored = _MIRROR_FILE.fullmatch(path)
        if mirrored is None:
            return False
        folder, name = mirrored.groups()
        main = f"{folder}/{SKILL_FILE}"
        if Path(self.project.root, path).is_file():
            seal = read_seal(self._latest(main))
            return seal is not None and not seal.entries.isdisjoint(entries_for(name, self._latest(path)))
        seals = filter(None, map(read_seal, self._in_index(main)))
        return any(entry.startswith(path_hash(name)) for seal in seals for entry in seal.entries)

    def _is_settled(self, path: str) -> bool:
        """AGENTS.md, if our block was in its conflict and none is left. Git puts no markers in UTF-16."""
        if path != self.agents or not {OURS, THEIRS} <= self.git.unmerged.get(path, {}).keys():
            return False
        return not conflict_line(self._text(path)) and any(BEGIN.encode() in data for data in self._in_index(path))

    def _stage_block(self) -> bool:
        """Only the block: whatever else the user has changed in the file is theirs to stage."""
        if not self.agents or self.agents in self.git.unmerged:
            return False
        old = self.git.blob(f":./{self.agents}")
        if old is None:
            return False
        text = old.decode(errors="surrogateescape")
        if conflict_line(text):
            text = untangle(text, None, self.agents)
        new = agents_md_in_step(self.project, self.store, text.encode(errors="surrogateescape"))
        if new != old:
            self.git.stage_content(self.agents, new)
        return new != old

    def _latest(self, path: str) -> bytes:
        file = Path(self.project.root, path)
        if file.is_file():
            return read_bytes(file) or b""
        return next(self._in_index(path), b"")

    def _in_index(self, path: str) -> Iterator[bytes]:
        names = self.git.unmerged[path].values() if path in self.git.unmerged else [f":./{path}"]
        return filter(None, map(self.git.blob, names))

    def _text(self, path: str) -> str:
        return read_lossy(Path(self.project.root, path))


def untangle(text: str, base: str | None, name: object) -> str:
    """AGENTS.md with one block of ours, outside any conflict, that holds the lines of both sides.

    `with_block` then sorts them. A conflict over the text around the block stays, and is the user's.
    """
    held: list[str] = []
    ours, old, theirs = _Reader(held), _Reader([]), _Reader(held)
    lines: list[str] = []
    for piece in pieces(text, name):
        if isinstance(piece, str):
            read = [reader.read([piece]) for reader in (ours, theirs, old)]
            lines.append(_BLOCK if [_BLOCK] in read[:2] else piece)
            continue
        hunk = Hunk(ours.read(piece.ours), old.read(piece.base), theirs.read(piece.theirs), piece.markers)
        lines += _settled(hunk, base) if _BLOCK in hunk.ours + hunk.theirs else piece.lines()
    if _BLOCK not in lines or ours.is_inside or theirs.is_inside:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    lines[lines.index(_BLOCK)] = BEGIN + newline + "".join(dict.fromkeys(held)) + END + newline
    return "".join(line for line in lines if line != _BLOCK)


def _settled(hunk: Hunk, base: str | None) -> list[str]:
    """A conflict that the block is part of. It is none if, without the block, at most one side changed anything."""
    if _text(hunk.ours) == _text(hunk.theirs):
        return hunk.ours if _BLOCK in hunk.ours else hunk.theirs
    sides = (hunk.ours, hunk.theirs)
    changed = []
    if "|" in hunk.markers:
        changed = [side for side in sides if _text(side) != _text(hunk.base)]
    elif base is not None and set(_text(base.split("\n"))).isdisjoint(_text(hunk.ours + hunk.theirs)):
        changed = [side for side in sides if _text(side)]
    kept = changed[0] if len(changed) == 1 else [line for line in hunk.lines() if line != _BLOCK]
    if _BLOCK in kept:
        return kept
    blank_line = hunk.markers["="].lstrip("=")
    return [*kept, blank_line, _BLOCK]


def _text(lines: list[str]) -> list[str]:
    """The lines that say something, outside the block."""
    return [line.strip() for line in lines if line != _BLOCK and line.strip()]


class _Reader:
    """Follows one side through the file, and takes the lines of its block."""

    def __init__(self, held: list[str]) -> None:
        self.held = held
        self.is_inside = False

    def read(self, lines: list[str]) -> list[str]:
        return [_BLOCK if self._takes(line) else line for line in lines]

    def _takes(self, line: str) -> bool:
        word = line.strip("\ufeff \t\r\n")
        if word in (BEGIN, END):
            self.is_inside = word == BEGIN
            return True
        if self.is_inside:
            self.held.append(line)
        return self.is_inside
