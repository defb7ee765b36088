"""The steps of `resolve`. Nothing is written while a conflict is open, and every step can be run again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sessionwatch.core import local_state
from sessionwatch.core.config import require_config
from sessionwatch.core.errors import ConflictProblem, Problem
from sessionwatch.core.files import require_inside, sweep, write_text
from sessionwatch.core.project import Project
from sessionwatch.deliver.generated import regenerate
from sessionwatch.lessons.evaluation import evaluate
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.merge.merging.numbering import Renumbered, put_in_order
from sessionwatch.merge.merging.sides import Conflict, Merge
from sessionwatch.merge.merging.twins import Pair, likely_twins
from sessionwatch.merge.resolve.generated import clear_conflicts, separate_names
from sessionwatch.merge.resolve.git import Git
from sessionwatch.merge.resolve.library import MergedLibrary
from sessionwatch.merge.resolve.settings import merge_settings
from sessionwatch.merge.resolve.staging import BY_HAND, Staging, shared_files
from sessionwatch.mirrors import mirrored_hosts, sync_mirrors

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
    with local_state.lock(project):
        for path in (*shared_files(project), project.config, project.meta):
            require_inside(project.root, path)
        settings = merge_settings(project, git, merge)
        library = MergedLibrary(project, git, merge)
        merge.warnings += separate_names(project, library.store)
        result = Resolution(joined=library.joined, renumbered=put_in_order(library, merge), warnings=merge.warnings)
        if merge.conflicts:
            unused = sorted(choices.keys() - merge.asked - {""})
            warnings = [f"{subject} names no conflict. Give --keep the whole id, as it is shown." for subject in unused]
            return Resolution(list(merge.conflicts.values()), warnings=warnings)
        result.proposals = evaluate(library.store, library.proposals, WrittenLessons(project))
        result.likely_twins = likely_twins(library)[:MAX_LIKELY_TWINS]
        sweep(project.observations)
        result.changed = [project.relative(path) for path, text in settings.items() if write_text(path, text)]
        result.changed += library.save()
        _regenerate(project, git, library, result)
        staging = Staging(project, git, library.store)
        result.staged = staging.stage(result.changed)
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
