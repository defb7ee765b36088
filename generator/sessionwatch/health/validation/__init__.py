"""Every problem in every file of ours, at once."""

from sessionwatch.health.validation.files import Report, validate_files, validate_paths

__all__ = ["Report", "validate_files", "validate_paths"]
