"""Stage the files that are ours, and name those that only a person can finish.

What is staged follows from the files as they are, not from what this run wrote, so a killed run is made good.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import Problem
from sessionwatch.core.project import Project
from sessionwatch.core.text import decode, read_bytes, read_lossy
from sessionwatch.deliver.agents_md import BEGIN
from sessionwatch.deliver.catalog import learned_globs
from sessionwatch.deliver.generated import agents_md_in_step
from sessionwatch.deliver.stamp import stamp_in
from sessionwatch.lessons.store import Store
from sessionwatch.merge.resolve.agents_block import untangle
from sessionwatch.merge.resolve.generated import agents_file, learned_files
from sessionwatch.merge.resolve.git import OURS, THEIRS, Git
from sessionwatch.mirrors.hosts import HOSTS
from sessionwatch.mirrors.seal import marks_of, path_mark, read_seal
from sessionwatch.mirrors.skill import SKILL_FILE

BY_HAND = "Settle it by hand and `git add` it, then run `sessionwatch resolve` again."
_MIRROR_FILE = re.compile(rf"((?:.+/)?(?:{'|'.join(re.escape(host.folder) for host in HOSTS.values())})/[^/]+)/(.+)")


def shared_files(project: Project) -> tuple[str, ...]:
    """The files of ours that a team has in git, but for the settings."""
    return project.store, project.archive, project.proposals, project.rules, project.checks


class Staging:
    def __init__(self, project: Project, git: Git, store: Store) -> None:
        self.project, self.git, self.store = project, git, store
        self.agents = agents_file(project)

    def stage(self, mended: list[str]) -> list[str]:
        """`mended` adds the settings, which are otherwise the user's to stage. Returns what was staged."""
        project, git = self.project, self.git
        own = [project.relative(path) for path in shared_files(project)]
        for path in map(project.relative, (project.config, project.meta)):
            if path in mended or path in git.unmerged:
                own.append(path)
        staged = []
        for path in sorted(git.unstaged() | set(git.unmerged)):
            if path in own or self._is_generated(path) or self._is_settled(path):
                staged.append(path)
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
        if any(fnmatchcase(path, pattern) for pattern in learned_globs()):
            text = decode(self._latest(path), path, errors="replace")
            stamp = stamp_in(text)
            return stamp is not None and not stamp.is_edited and not conflict_line(text)
        mirrored = _MIRROR_FILE.fullmatch(path)
        if mirrored is None:
            return False
        folder, name = mirrored.groups()
        main = f"{folder}/{SKILL_FILE}"
        if Path(self.project.root, path).is_file():
            seal = read_seal(self._latest(main))
            return seal is not None and not seal.marks.isdisjoint(marks_of(name, self._latest(path)))
        seals = filter(None, map(read_seal, self._in_index(main)))
        return any(known.startswith(path_mark(name)) for seal in seals for known in seal.marks)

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
