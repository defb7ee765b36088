"""Bring every mirror into step with its source."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from sessionwatch.core.config import Config
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.files import WriteError
from sessionwatch.core.git import ignored
from sessionwatch.core.project import Project
from sessionwatch.generated.changes import Change, SyncResult, problems_of, some_of, write_changes
from sessionwatch.mirrors.hosts import (
    HOSTS,
    cannot_hide,
    mirrored_hosts,
    nested_packages,
    overlaps,
    usable_hosts,
)
from sessionwatch.mirrors.render import Move, make_portable, render_mirror, stranded_paths
from sessionwatch.mirrors.seal import ForeignSkillError, compare, in_safe_steps
from sessionwatch.mirrors.sources import AuthoredSkill, File, Skills, Source, foresee, names_in, read_skills


def sync_mirrors(
    project: Project,
    hosts: Collection[str],
    *,
    write: bool = True,
    force: bool = False,
    unwritten: Iterable[Change] = (),
) -> SyncResult:
    """Mirror every skill to `hosts`. A caller that writes holds the project's lock.

    `unwritten` lets a dry run see the changes to learned skills that a real one would have made first.
    """
    result = SyncResult()
    if not hosts:
        return result
    changes: dict[str, list[Change]] = {}
    for package in ["", *nested_packages(project)]:
        usable = usable_hosts(project, package, hosts, result)
        if not usable:
            continue
        skills = read_skills(project, package, result)
        if not package:
            foresee(project, skills, unwritten)
        plan = _Plan(project, package, skills, result, force)
        for host in usable:
            plan.add_host(host)
        result.warnings += plan.losses(usable)
        if not package:
            result.warnings += overlaps({*usable, *mirrored_hosts(project, Config())})
        changes |= plan.changes
    result.problems = list({str(problem): problem for problem in result.problems}.values())
    result.warnings = list(dict.fromkeys(result.warnings))
    if write:
        _write(project, changes)
    return result


def _write(project: Project, changes: Mapping[str, list[Change]]) -> None:
    """Change each mirror's folder. One that cannot be written does not stop the others."""
    failures = []
    for folder, steps in changes.items():
        try:
            write_changes(project.root, in_safe_steps(project.root, folder, steps), durable=False)
        except WriteError as error:
            failures.append(error)
    if failures:
        raise failures[0]


class _Plan:
    """The changes to the mirrors of the project's root, or of one package in it."""

    def __init__(self, project: Project, package: str, skills: Skills, result: SyncResult, force: bool) -> None:
        self.project = project
        self.package = package
        self.skills = skills
        self.result = result
        self.force = force
        self.changes: dict[str, list[Change]] = {}  # by the mirror's folder
        self._portable = {name: make_portable(skill) for name, skill in skills.items() if skill}
        self._neighbours = {skill.source.folder for skill in skills.values() if skill and _keeps_its_place(skill)}

    def add_host(self, host: str) -> None:
        top = self.package + HOSTS[host].folder
        taken = []
        private: list[str] = []
        for name in sorted({*self.skills, *names_in(self.project.root, top)}):
            skill = self.skills.get(name)
            folder = f"{top}/{name}"
            if name not in self.skills:
                with suppress(ForeignSkillError, BadFileError, OSError):
                    self._want(folder, {}, None)
            elif skill and not self._is_linked(skill, folder):
                try:
                    self._add_mirror(host, folder, skill, private)
                except ForeignSkillError:
                    taken.append(name)
                except (BadFileError, OSError) as error:
                    self.result.problems += problems_of(error)
        if taken:
            self.result.warnings.append(
                f"{top} has skills that sessionwatch did not write, which are left alone: {some_of(taken)}. "
                "Remove one to have it mirrored."
            )
        if private:
            self.result.warnings.append(
                f"git ignores {some_of(private)}, and would add a copy in {top}, so there is none. To share a "
                "skill, stop ignoring it. To mirror it for yourself, ignore its folder there too."
            )

    def losses(self, hosts: Collection[str]) -> Iterator[str]:
        """What a mirror lacks is said when it is written, so that a sync with nothing to do is quiet."""
        written = {folder.rpartition("/")[2] for folder in self.changes}
        for name, skill in self.skills.items():
            if skill and name in written:
                yield from (f"{skill.source.label} {loss}" for loss in self._portable[name].losses)
        hidden = [name for name, portable in self._portable.items() if portable.person_only and name in written]
        agents = cannot_hide(hosts)
        if hidden and agents:
            yield (
                f"Only a person should invoke {some_of(hidden)} (disable-model-invocation), but "
                f"{' and '.join(agents)} cannot be told so, and may let the model do it."
            )

    def _add_mirror(self, host: str, folder: str, skill: AuthoredSkill, private: list[str]) -> None:
        """A private skill gets no mirror where git would add it, and is put in `private` instead."""
        move = Move(skill.source, folder, self._neighbours)
        files = render_mirror(skill, self._portable[skill.source.name], host, move)
        paths = {f"{folder}/{name}" for name in files}
        if skill.is_private and ignored(self.project.root, paths) != paths:
            private.append(skill.source.folder)
            self._want(folder, {}, None)
        else:
            self._want(folder, files, skill.source)
        if folder in self.changes:
            self.result.warnings += stranded_paths(skill, move)

    def _want(self, folder: str, files: dict[str, File], source: Source | None) -> None:
        result = compare(self.project.root, folder, files, source, force=self.force)
        self.result.include(result)
        if result.changes:
            self.changes[folder] = result.changes

    def _is_linked(self, skill: AuthoredSkill, folder: str) -> bool:
        """Some installers keep one copy of a skill, and link each host's folder to it."""
        try:
            return os.path.samefile(skill.source.path, os.path.join(self.project.root, folder))
        except OSError:
            return False


def _keeps_its_place(skill: AuthoredSkill) -> bool:
    """Whether a path through the skill's folder works among the mirrors too."""
    return not skill.is_private and not skill.source.bundled and skill.source.folder.endswith(f"/{skill.source.name}")
