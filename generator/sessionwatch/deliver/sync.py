"""The whole of `sessionwatch sync`: what the store generates, the plugin's manifest, then the mirrors."""

import os
from collections.abc import Sequence
from contextlib import nullcontext

from sessionwatch.checks.triggers import trigger_files
from sessionwatch.core.config import MIRROR_HOSTS, require_config
from sessionwatch.core.errors import BadFileError, UsageError, did_you_mean
from sessionwatch.core.local_state import lock
from sessionwatch.core.project import Project
from sessionwatch.generated.changes import SyncResult
from sessionwatch.mirrors.hosts import mirrored_hosts
from sessionwatch.mirrors.manifest import sync_manifest
from sessionwatch.mirrors.sync import sync_mirrors


def sync_project(project: Project, named_hosts: Sequence[str], *, write: bool, force: bool) -> SyncResult:
    hosts = _hosts(project, named_hosts)
    with lock(project) if write else nullcontext():
        result = _from_store(project, write)
        unwritten = [] if write else list(result.changes)
        result.include(sync_manifest(project, write=write, force=force))
        result.include(sync_mirrors(project, hosts, write=write, force=force, unwritten=unwritten))
    for problem in result.problems:
        problem.file = project.relative(problem.file)
    return result


def _from_store(project: Project, write: bool) -> SyncResult:
    """Regenerate. A learned skill or rule that a person edited has become theirs, so not even --force touches it."""
    if not os.path.exists(project.store):
        problems = trigger_files(project).problems
        for problem in problems:
            problem.remedy = "There is no store to make it from. Restore it from git, or remove it."
        return SyncResult(problems=problems)

    from sessionwatch.deliver.generate import regenerate
    from sessionwatch.deliver.reach import reach_warnings
    from sessionwatch.lessons.store import load_store

    try:
        store = load_store(project)
        result = regenerate(project, store, write=write)
        result.warnings += reach_warnings(project, store, store)
        return result
    except BadFileError as error:
        return SyncResult(problems=list(error.problems))


def _hosts(project: Project, named: Sequence[str]) -> set[str]:
    hosts = {host.strip().lower() for word in named for host in word.split(",")} - {""}
    unknown = sorted(hosts.difference(MIRROR_HOSTS))
    if unknown:
        raise UsageError(f"{unknown[0]!r} is not a host that takes mirrors. {did_you_mean(unknown[0], MIRROR_HOSTS)}")
    config = require_config(project)
    return hosts or {*config.mirrors, *mirrored_hosts(project, config)}
