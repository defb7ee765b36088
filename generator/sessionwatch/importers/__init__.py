"""Lessons from other tools' files: a module per format."""
