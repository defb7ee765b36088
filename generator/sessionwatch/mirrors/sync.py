"""Bring every mirror into step with its source."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping

from sessionwatch.core.config import Config
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.project import Project
from sessionwatch.mirrors.changes import Change, Outcome
from sessionwatch.mirrors.compare import ForeignSkillError, compare, holds_our_mirror
from sessionwatch.mirrors.hosts import HOSTS, cannot_hide, overlaps
from sessionwatch.mirrors.portable import make_portable
from sessionwatch.mirrors.render import render_mirror
from sessionwatch.mirrors.skill import Skill, is_within
from sessionwatch.mirrors.sources import foresee, read_skills, source_folders
from sessionwatch.mirrors.write import unsealed_marks, write_mirrors

MAX_NAMES_SHOWN = 8


def mirrored_hosts(project: Project, config: Config) -> tuple[str, ...]:
    """The hosts that the settings name, and those that already hold a mirror of ours."""
    named = config.mirrors if config.is_set("mirrors") else ()
    return tuple(host for host in HOSTS if host in named or _has_mirrors(project, host))


def sync_mirrors(
    project: Project, hosts: Iterable[str], *, write: bool = True, force: bool = False, unwritten: Iterable[Change] = ()
) -> Outcome:
    """Mirror every skill to `hosts`. A caller that writes holds the project's lock.

    `unwritten` lets a dry run see the changes to learned skills that a real one would have made first.
    """
    outcome = Outcome()
    usable = list(_usable(project, set(hosts), outcome))
    if not usable:
        return outcome
    plan = _Plan(project, foresee(project, read_skills(project, outcome), unwritten), outcome, force)
    for host in usable:
        plan.add_host(host)
    outcome.warnings += plan.losses(usable)
    outcome.warnings += overlaps({*usable, *mirrored_hosts(project, Config())})
    outcome.problems = list({str(problem): problem for problem in outcome.problems}.values())
    if write and plan.changes:
        write_mirrors(project, plan.changes)
    return outcome


class _Plan:
    def __init__(self, project: Project, skills: Mapping[str, Skill | None], outcome: Outcome, force: bool) -> None:
        self.project, self.skills, self.outcome, self.force = project, skills, outcome, force
        self.portable = {name: make_portable(skill) for name, skill in skills.items() if skill}
        self.unsealed = unsealed_marks(project)
        self.changes: dict[str, list[Change]] = {}  # by the mirror's folder

    def add_host(self, host: str) -> None:
        top = HOSTS[host].folder
        interrupted = [folder.rpartition("/")[2] for folder in self.unsealed if folder.rpartition("/")[0] == top]
        taken = []
        for name in sorted({*self.skills, *_names_in(self.project, host), *interrupted}):
            try:
                self._add_mirror(host, name)
            except ForeignSkillError:
                if (skill := self.skills.get(name)) and not self._is_linked(skill, f"{top}/{name}"):
                    taken.append(name)
            except (BadFileError, OSError) as error:
                if name in self.skills:
                    self.outcome.problems += _problems_of(error)
        if taken:
            self.outcome.warnings.append(
                f"{top} has skills that sessionwatch did not write, which are left alone: {_some(taken)}. "
                "Remove one to have it mirrored."
            )

    def losses(self, hosts: Collection[str]) -> Iterator[str]:
        """What a mirror lacks is said when it is written, so that a sync with nothing to do is quiet."""
        written = {folder.rpartition("/")[2] for folder in self.changes}
        for name, skill in self.skills.items():
            if skill and name in written:
                yield from (f"{skill.source.label} {loss}" for loss in self.portable[name].losses)
        hidden = [name for name, portable in self.portable.items() if portable.person_only]
        if hidden and (agents := cannot_hide(hosts)):
            yield (
                f"Only a person should invoke {_some(hidden)} (disable-model-invocation), but "
                f"{' and '.join(agents)} cannot be told so, and may let the model do it."
            )

    def _add_mirror(self, host: str, name: str) -> None:
        skill, folder = self.skills.get(name), f"{HOSTS[host].folder}/{name}"
        if name in self.skills and not skill:
            return
        wanted = render_mirror(skill, self.portable[name], host) if skill else {}
        result = compare(self.project.root, folder, wanted, self.unsealed.get(folder, ()), force=self.force)
        if result.changes and skill and self._is_linked(skill, folder):
            return
        self.outcome.include(result)
        if result.changes or (folder in self.unsealed and not result.problems):
            self.changes[folder] = result.changes

    def _is_linked(self, skill: Skill, folder: str) -> bool:
        """Some installers keep one copy of a skill, and link each host's folder to it."""
        try:
            return os.path.samefile(skill.source.path, os.path.join(self.project.root, folder))
        except OSError:
            return False


def _usable(project: Project, hosts: Collection[str], outcome: Outcome) -> Iterator[str]:
    """The hosts whose folder no link leads out of the project, into the sources, or to another host's."""
    root = os.path.realpath(project.root)
    real = {host: os.path.realpath(os.path.join(root, HOSTS[host].folder)) for host in HOSTS}
    used = {os.path.realpath(os.path.join(root, folder)): folder for folder in source_folders(project)}
    used |= {real[host]: HOSTS[host].folder for host in HOSTS if real[host] not in used and not _is_link(root, host)}
    for host in filter(hosts.__contains__, HOSTS):
        folder, path = HOSTS[host].folder, real[host]
        shared = [other for place, other in used.items() if is_within(path, place) or is_within(place, path)]
        shared = [other for other in shared if other != folder]
        if not is_within(path, root) or is_within(path, os.path.join(root, ".git")):
            cause = "is a link that leads outside the project, so nothing is written there"
            outcome.problems.append(Problem(folder, 0, cause, "Replace the link with a real folder."))
        elif shared:
            outcome.warnings.append(f"{folder} is linked with {shared[0]}, so it gets no mirrors of its own.")
        elif os.path.isfile(path) or os.path.isfile(os.path.dirname(path)):
            outcome.problems.append(Problem(folder, 0, "cannot be a folder: a file is in the way", "Move the file."))
        else:
            used[path] = folder
            yield host


def _is_link(root: str, host: str) -> bool:
    path = os.path.normpath(os.path.join(root, HOSTS[host].folder))
    return os.path.realpath(path) != path


def _has_mirrors(project: Project, host: str) -> bool:
    top = os.path.join(project.root, HOSTS[host].folder)
    if _is_link(os.path.realpath(project.root), host):  # what lies there belongs to the folder that it leads to
        return False
    return any(holds_our_mirror(os.path.join(top, name)) for name in _names_in(project, host))


def _names_in(project: Project, host: str) -> list[str]:
    top = os.path.join(project.root, HOSTS[host].folder)
    return os.listdir(top) if os.path.isdir(top) else []


def _problems_of(error: BadFileError | OSError) -> Iterable[Problem]:
    if isinstance(error, BadFileError):
        return error.problems
    return [Problem(error.filename, 0, f"cannot be read ({error.strerror})", "Check its permissions.")]


def _some(names: list[str]) -> str:
    more = len(names) - MAX_NAMES_SHOWN
    return ", ".join(names[:MAX_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
