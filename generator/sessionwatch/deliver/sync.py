"""The whole of `sessionwatch sync`: what the store generates, the plugin's manifest, then the mirrors."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import nullcontext

from sessionwatch.core.config import MIRROR_HOSTS, require_config
from sessionwatch.core.errors import BadFileError, UsageError, did_you_mean
from sessionwatch.core.local_state import lock
from sessionwatch.core.project import Project
from sessionwatch.mirrors.changes import Outcome
from sessionwatch.mirrors.manifest import sync_manifest
from sessionwatch.mirrors.sync import mirrored_hosts, sync_mirrors


def sync_project(project: Project, named_hosts: Sequence[str], *, write: bool, force: bool) -> Outcome:
    hosts = _hosts(project, named_hosts)
    with lock(project) if write else nullcontext():
        outcome = _from_store(project, write) if os.path.exists(project.store) else Outcome()
        unwritten = [] if write else list(outcome.changes)
        outcome.include(sync_manifest(project, write=write, force=force))
        outcome.include(sync_mirrors(project, hosts, write=write, force=force, unwritten=unwritten))
    for problem in outcome.problems:
        problem.file = project.relative(problem.file)
    return outcome


def _from_store(project: Project, write: bool) -> Outcome:
    """A learned skill or rule that a person edited has become theirs, so not even --force regenerates it."""
    from sessionwatch.deliver.generated import regenerate
    from sessionwatch.lessons.store import load_store

    try:
        changes = regenerate(project, load_store(project), write=write).changes
    except BadFileError as error:
        return Outcome(problems=list(error.problems))
    return Outcome(changes)


def _hosts(project: Project, named: Sequence[str]) -> set[str]:
    hosts = {host.strip().lower() for word in named for host in word.split(",")} - {""}
    if unknown := min(hosts.difference(MIRROR_HOSTS), default=None):
        raise UsageError(f"{unknown!r} is not a host that takes mirrors. {did_you_mean(unknown, MIRROR_HOSTS)}")
    config = require_config(project)
    return hosts or {*config.mirrors, *mirrored_hosts(project, config)}
