"""Moved to `records.log`."""

from sessionwatch.records.log import LogReader, framework_skills, lines_of

__all__ = ["LogReader", "framework_skills", "lines_of"]
