"""File proposals as work items in GitHub or Azure Boards, through the tracker's own command line."""

from sessionwatch.trackers.filing import Filing, WorkItem, check_login, file_work_items
from sessionwatch.trackers.manifest import read_manifest

__all__ = ["Filing", "WorkItem", "check_login", "file_work_items", "read_manifest"]
