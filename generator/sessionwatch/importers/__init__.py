"""Lessons from other tools' files: a module per format."""

from sessionwatch.importers.intake import Intake, import_lessons

__all__ = ["Intake", "import_lessons"]
