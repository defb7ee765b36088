# ruff: noqa
"""Moved to `sentences`."""

from sessionwatch.checks.sentences import sentence as sentence, what_is_missing as what_is_missing
