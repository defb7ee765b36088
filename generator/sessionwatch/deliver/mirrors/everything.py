"""The whole of `sessionwatch sync`: what the store generates, the plugin's manifest, then the mirrors."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from sessionwatch.core.config import MIRROR_HOSTS, require_config
from sessionwatch.core.errors import UsageError, did_you_mean
from sessionwatch.core.private import lock
from sessionwatch.core.project import Project
from sessionwatch.deliver.mirrors.changes import Outcome
from sessionwatch.deliver.mirrors.manifest import sync_manifest
from sessionwatch.deliver.mirrors.sync import mirrored_hosts, sync_mirrors


def sync_project(project: Project, named_hosts: Sequence[str], *, write: bool, force: bool) -> Outcome:
    hosts = _hosts(project, named_hosts)
    outcome = Outcome()
    with lock(project) if write else nullcontext():
        outcome.include(sync_manifest(project, write=write, force=force))
        outcome.include(sync_mirrors(project, hosts, write=write, force=force))
    return outcome


def _hosts(project: Project, named: Sequence[str]) -> set[str]:
    hosts = {host.strip().lower() for word in named for host in word.split(",")}
    for host in sorted(hosts.difference(MIRROR_HOSTS)):
        raise UsageError(f"{host!r} is not a host that takes mirrors. {did_you_mean(host, MIRROR_HOSTS)}")
    config = require_config(project)
    return hosts or {*config.mirrors, *mirrored_hosts(project, config)}
