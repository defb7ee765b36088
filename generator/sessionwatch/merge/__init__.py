"""Sharing lessons through git: merging, and `resolve`."""
