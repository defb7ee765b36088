"""The store, the archive and the proposals, merged in memory."""

from __future__ import annotations

from sessionwatch.core.conflicts import Versions, conflict_line
from sessionwatch.core.files import write_text
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_text
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.store import Store
from sessionwatch.merge.merging.proposals import merge_proposals
from sessionwatch.merge.merging.sides import Merge
from sessionwatch.merge.merging.store import merge_stores
from sessionwatch.merge.merging.twins import join_repeats
from sessionwatch.merge.resolve.git import Git
from sessionwatch.merge.resolve.versions import find_versions, staged_versions


class MergedLibrary(Library):
    def __init__(self, project: Project, git: Git, merge: Merge) -> None:
        self.project = project
        found = {path: find_versions(git, project.relative(path)) for path in (project.store, project.archive)}
        self.store, self.archive = (merge_stores(path, versions, merge) for path, versions in found.items())
        for shelf in (self.store, self.archive):
            staged = staged_versions(git, project.relative(shelf.path))
            if staged and staged != found[shelf.path] and not conflict_line(read_text(shelf.path)):
                self._recover(shelf, staged, merge)
        self.joined = join_repeats(self, merge)
        versions = find_versions(git, project.relative(project.proposals))
        self.proposals = merge_proposals(project.proposals, versions, self, merge)

    def save(self) -> list[str]:
        """Lessons only ever move from the archive to the store here, so the archive is written last."""
        changed = []
        for book in (self.proposals, self.store, self.archive):
            text = book.render()
            if text != read_text(book.path):
                write_text(book.path, text)
                changed.append(self.project.relative(book.path))
        return changed

    def _recover(self, shelf: Store, staged: Versions, merge: Merge) -> None:
        """Someone settled the conflict by hand. Their text and decisions stand, but no evidence is left behind."""
        for lesson in merge_stores(shelf.path, staged, Merge(seen=merge.seen)):
            kept = self.get(lesson.id)
            if kept is None:
                shelf.put(lesson)
            elif lesson.evidence or lesson.contradictions:
                home = self.store if self.store.get(kept.id) else self.archive
                home.put(kept.with_evidence(lesson.evidence, lesson.contradictions))
