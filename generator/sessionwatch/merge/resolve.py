"""The steps of `resolve`. Nothing is written while a conflict is open, and every step can be run again."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sessionwatch.core.config import require_config
from sessionwatch.core.conflicts import Versions, conflict_line
from sessionwatch.core.errors import BadFileError, ConflictProblem, Problem
from sessionwatch.core.files import require_inside, write_text
from sessionwatch.core.jsonfile import parse_object
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_lossy, read_text
from sessionwatch.deliver.generate import regenerate
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.proposals import evaluate
from sessionwatch.lessons.store import Store, editing
from sessionwatch.merge.generated import BY_HAND, Staging, clear_conflicts, separate_names
from sessionwatch.merge.proposals import Renumbered, merge_proposals, put_in_order
from sessionwatch.merge.sides import Conflict, Merge, merge_keys
from sessionwatch.merge.store import merge_stores
from sessionwatch.merge.twins import Pair, join_repeats, likely_twins
from sessionwatch.merge.versions import Git, find_versions, staged_versions
from sessionwatch.mirrors.hosts import mirrored_hosts
from sessionwatch.mirrors.sync import sync_mirrors

MAX_LIKELY_TWINS = 5


@dataclass
class Resolution:
    conflicts: list[Conflict] = field(default_factory=list)  # if there are any, nothing was written
    joined: list[Pair] = field(default_factory=list)
    likely_twins: list[tuple[Lesson, Lesson]] = field(default_factory=list)
    renumbered: list[Renumbered] = field(default_factory=list)
    proposals: list[Lesson] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    staged: list[str] = field(default_factory=list)
    is_rebasing: bool = False
    problems: list[Problem] = field(default_factory=list)  # files that a person has to finish
    warnings: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {
            "conflicts": [{"id": item.subject, "ours": item.ours, "theirs": item.theirs} for item in self.conflicts],
            "joined": [{"lesson": gone, "into": kept} for kept, gone in self.joined],
            "likely_twins": [[one.id, other.id] for one, other in self.likely_twins],
            "renumbered": [{"from": item.old, "to": item.new} for item in self.renumbered],
            "proposals": [{"id": item.proposal, "title": item.title, "lesson": item.id} for item in self.proposals],
            "changed": self.changed,
            "staged": self.staged,
            "problems": [problem.as_json() for problem in self.problems],
            "warnings": self.warnings,
        }


def resolve(project: Project, choices: Mapping[str, str]) -> Resolution:
    """`choices` names the side to keep for each conflict's subject, in lower case, or under "" for them all."""
    git, merge = Git(project.root), Merge(choices)
    with editing(project):
        require_inside(project.root, project.config)
        in_conflict = [path for path in (project.config, project.meta) if conflict_line(read_lossy(path))]
        settings = {path: _merged_settings(project, path, git, merge) for path in in_conflict}
        library = MergedLibrary(project, git, merge)
        merge.warnings += separate_names(project, library.store)
        result = Resolution(joined=library.joined, renumbered=put_in_order(library, merge), warnings=merge.warnings)
        if merge.conflicts:
            unused = sorted(choices.keys() - merge.asked - {""})
            warnings = [f"{subject} names no conflict. Give --keep the whole id, as it is shown." for subject in unused]
            return Resolution(list(merge.conflicts.values()), warnings=warnings)
        result.proposals = evaluate(library.store, library.proposals, WrittenLessons(project))
        result.likely_twins = likely_twins(library)[:MAX_LIKELY_TWINS]
        result.changed = [project.relative(path) for path, text in settings.items() if write_text(path, text)]
        result.changed += library.save()
        _regenerate(project, git, library, result)
        staging = Staging(project, git, library.store)
        result.staged = staging.stage(result.changed)
        result.is_rebasing = bool(result.staged) and git.is_rebasing()
        left = {problem.file: problem for problem in staging.left(result.staged)}
    result.problems = list(({problem.file: problem for problem in result.problems} | left).values())
    result.changed, result.warnings = sorted(set(result.changed)), list(dict.fromkeys(result.warnings))
    return result


def _regenerate(project: Project, git: Git, library: MergedLibrary, result: Resolution) -> None:
    result.changed += clear_conflicts(project, git)
    regenerated = regenerate(project, library.store)
    result.changed += [project.relative(change.path) for change in regenerated.changes]
    result.warnings += regenerated.warnings
    for path, owner in regenerated.kept.items():
        lesson = library.require(owner)
        if not lesson.deliveries:
            name = project.relative(path)
            result.warnings.append(f"{name} was edited by hand, so it stays although {lesson.id} is {lesson.status}.")
    mirrors = sync_mirrors(project, mirrored_hosts(project, require_config(project)))
    result.changed += [change.path for change in mirrors.changes]
    for problem in mirrors.problems:
        if isinstance(problem, ConflictProblem):  # a person's own skill, which we can only mirror
            result.problems.append(Problem(project.relative(problem.file), problem.line, problem.cause, BY_HAND))
        else:
            result.warnings.append(str(problem))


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
        texts = {file.path: file.render() for file in (self.proposals, self.store, self.archive)}
        changed = [path for path, text in texts.items() if text != read_text(path)]
        for path in changed:
            write_text(path, texts[path])
        return list(map(self.project.relative, changed))

    def _recover(self, shelf: Store, staged: Versions, merge: Merge) -> None:
        """Someone settled the conflict by hand. Their text and decisions stand, but no evidence is left behind."""
        for lesson in merge_stores(shelf.path, staged, Merge(seen=merge.seen)):
            kept = self.get(lesson.id)
            if kept is None:
                shelf.put(lesson)
            elif lesson.evidence or lesson.contradictions:
                self.shelf_of(kept).put(kept.with_evidence(lesson.evidence, lesson.contradictions))


def _merged_settings(project: Project, path: str, git: Git, merge: Merge) -> str:
    def settle(key: str, ours: Any, theirs: Any) -> Any:
        if path == project.meta:  # checkpoints: the later one will do
            return max(ours, theirs, key=lambda value: str(value or ""))
        return merge.settle(os.path.basename(path), key, ours, theirs)

    versions = find_versions(git, project.relative(path))
    base, ours, theirs = (_settings(text or "", path) for text in versions)
    merged = merge_keys(base, ours, theirs, settle)
    if merged in (ours, theirs):
        return versions.ours if merged == ours else versions.theirs
    return json.dumps(merged, indent=2, ensure_ascii=False) + "\n"


def _settings(text: str, path: str) -> dict[str, Any]:
    try:
        return parse_object(text, path, "")
    except BadFileError:
        cause = "one side of the merge is not a JSON object"
        raise BadFileError(Problem(path, 0, cause, "Settle its conflicts by hand.")) from None
