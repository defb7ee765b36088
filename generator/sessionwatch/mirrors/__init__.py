"""Mirrors: generated copies of each skill, in the folders and the form that other hosts read."""

from sessionwatch.mirrors.changes import Change, SyncResult
from sessionwatch.mirrors.folders import mirrored_hosts
from sessionwatch.mirrors.sync import sync_mirrors

__all__ = ["Change", "SyncResult", "mirrored_hosts", "sync_mirrors"]
