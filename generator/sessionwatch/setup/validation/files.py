"""Find the files to check, and the check for each."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from glob import escape, glob

from sessionwatch.core.errors import BadFileError, Problem, UsageError
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.core.text import read_lossy
from sessionwatch.deliver.generate import regenerate
from sessionwatch.generated.changes import problems_of
from sessionwatch.lessons.store import load_store
from sessionwatch.mirrors.hosts import HOSTS, nested_packages
from sessionwatch.mirrors.manifest import CLAUDE_MANIFEST, ROOT_MANIFEST, is_plugin
from sessionwatch.mirrors.sources import LITTER, source_folders
from sessionwatch.setup.validation import Hint, observations, plugins
from sessionwatch.setup.validation.skills import check_skill

Checker = Callable[[str], Iterable[Problem]]

# Names that are ours wherever they are met.
_OWN_NAMES: dict[str, Checker] = {
    "skill.md": check_skill,
    "*observations.y*ml": observations.check_store,
    "*instincts.yml": observations.check_store,
    "*observation-events.ndjson": observations.check_log,
}
# Names that other things have too: ours in our folders, or when the user names the file.
_COMMON_NAMES: dict[str, Checker] = {
    "archive.yml": observations.check_store,
    "*proposals.md": observations.check_proposals,
    "config.json": observations.check_config,
    "config.local.json": observations.check_config,
    "rules.json": observations.check_triggers,
    "checks.json": observations.check_triggers,
    "*meta.json": observations.check_meta,
    "*manifest.y*ml": observations.check_manifest,
    "*lessons.md": observations.check_readable,
    "*decision-store.json": observations.check_readable,
    "plugin.json": plugins.check_plugin,
    "marketplace.json": plugins.check_marketplace,
    "hooks.json": plugins.check_hooks,
}
# A named file of any other name is known by a line of it.
_SHAPES: dict[str, Checker] = {
    r"""^[\s{]*["']?verdicts["']?\s*:""": observations.check_verdicts,
    r"""^[ \t]*["']?(?:corrections|recoveries|workflows)["']?:\s*(?:\[|-|$)""": observations.check_store,
    r"^## PROP-\d": observations.check_proposals,
    r"^work_items:": observations.check_manifest,
}


@dataclass
class Findings:
    checked: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def validate_files(project: Project) -> Findings:
    """Check the project's own files: its observations, skills, mirrors and, in a plugin, the manifests."""
    findings = _run(_project_files(project), project)
    if not findings.problems:
        findings.warnings += _disagreements(project)
    return findings


def validate_paths(paths: Iterable[str]) -> Findings:
    """Check these files, and whatever in these folders is ours. They need not lie in a project."""
    files = []
    for path in map(os.path.abspath, paths):
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist. Name a file or a folder, or nothing to check this project.")
        files += [*_project_files(Project(path)), *_walk(path)] if os.path.isdir(path) else [path]
    return _run(files, Project(os.getcwd()))


def _disagreements(project: Project) -> Iterator[Problem]:
    """Where files that are each well-formed do not agree, as after an edit of rules.json."""
    if not os.path.exists(project.store):
        return
    try:
        planned = regenerate(project, load_store(project), write=False)
    except BadFileError as error:
        yield from error.problems
        return
    for change in planned.changes:
        yield Hint(change.path, 0, "does not agree with the approved lessons", "Run `sessionwatch sync`.")
    for warning in planned.warnings:
        cause, _, remedy = warning.partition(". ")
        yield Hint(project.relative(project.store), 0, cause, remedy)


def _run(files: Iterable[str], shown_from: Project) -> Findings:
    findings = Findings()
    for path in {os.path.realpath(file): file for file in files}.values():
        for finding in sorted(_findings(path, findings), key=lambda finding: finding.line):
            finding.file = shown_from.relative(finding.file)
            if isinstance(finding, Hint):
                findings.warnings.append(finding)
            else:
                findings.problems.append(finding)
    findings.checked = list(map(shown_from.relative, findings.checked))
    return findings


def _findings(path: str, findings: Findings) -> Iterator[Problem]:
    try:
        if check := _by_name(path, _OWN_NAMES | _COMMON_NAMES) or _by_shape(path):
            findings.checked.append(path)
            yield from check(path)
        else:
            remedy = "Name a skill, a plugin's manifest, or a file under .ai-engineering."
            yield Hint(path, 0, "is not a file of sessionwatch's, so it was not checked", remedy)
    except (BadFileError, OSError) as error:
        yield from problems_of(error)


def _by_name(path: str, names: dict[str, Checker]) -> Checker | None:
    return next((check for name, check in names.items() if fnmatch(os.path.basename(path).lower(), name)), None)


def _by_shape(path: str) -> Checker | None:
    head = read_lossy(path)[:20_000]
    return next((check for shape, check in _SHAPES.items() if re.search(shape, head, re.MULTILINE)), None)


def _project_files(project: Project) -> Iterator[str]:
    paths = [project.store, project.archive, project.proposals, project.rules, project.checks]
    paths += [project.config, project.local_config, project.meta, project.manifest, project.log]
    names = [f"{FOLDER}/LESSONS.md", f"{FOLDER}/state/decision-store.json", ".claude-plugin/marketplace.json"]
    if is_plugin(project):
        names += [ROOT_MANIFEST, CLAUDE_MANIFEST, "hooks/hooks.json"]
    yield from filter(os.path.exists, [*paths, *(os.path.join(project.root, *name.split("/")) for name in names)])
    folders = []
    for package in ["", *nested_packages(project)]:
        folders += source_folders(project, package)
        folders += [package + host.folder for host in HOSTS.values()]
    for folder in folders:
        pattern = os.path.join(escape(project.root), *folder.split("/"), "*", "[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")
        yield from sorted(glob(pattern))


def _walk(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - LITTER)
        is_ours = os.path.basename(folder) in (FOLDER, "observations", ".claude-plugin")
        known = _OWN_NAMES | _COMMON_NAMES if is_ours else _OWN_NAMES
        yield from (os.path.join(folder, name) for name in sorted(names) if _by_name(name, known))
