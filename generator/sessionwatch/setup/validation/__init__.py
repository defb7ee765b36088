"""Every problem in every file of ours, at once."""

from sessionwatch.setup.validation.files import Findings, validate_files, validate_paths

__all__ = ["Findings", "validate_files", "validate_paths"]
