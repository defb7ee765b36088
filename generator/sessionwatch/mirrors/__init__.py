"""Mirrors: generated copies of each skill, in the folders and the form that other hosts read."""

from sessionwatch.mirrors.changes import Change, Outcome
from sessionwatch.mirrors.sync import mirrored_hosts, sync_mirrors

__all__ = ["Change", "Outcome", "mirrored_hosts", "sync_mirrors"]
