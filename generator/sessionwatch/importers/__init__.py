"""Lessons from other tools' files: a module per format."""

from sessionwatch.importers.intake import Outcome, import_lessons

__all__ = ["Outcome", "import_lessons"]
