# ruff: noqa
"""Moved to `language` and `validator`."""

from sessionwatch.checks.language import *
from sessionwatch.checks.language import Check as Check, Conditions as Conditions

IDLE, EXCUSED, DUE = "idle", "excused", "due"


def check_problems(value: object) -> list[tuple[str, str, str]]:
    from sessionwatch.checks import validator

    return validator.check_problems(value)


def normal_check(value: object) -> Check:
    from sessionwatch.checks import validator

    return validator.normal_check(value)
