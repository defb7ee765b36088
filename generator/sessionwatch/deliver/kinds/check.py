"""Checks: moments of a session at which the agent is reminded or stopped, if certain conditions hold."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sessionwatch.checks import check_language as language
from sessionwatch.checks import check_sentence
from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.deliver.existing_skills import skill_in_question
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.request import Planning
from sessionwatch.deliver.wording import with_steps
from sessionwatch.lessons.lesson import Lesson

MAX_CHECKS = 20


@dataclass(frozen=True)
class Check(Kind):
    form = "check"
    flags = ("--check",)
    is_replayed = True

    checks: tuple[Any, ...] = ()  # an approved delivery holds one, and a suggestion may hold several

    @classmethod
    def plan(cls, planning: Planning, known: list[Check]) -> list[Check]:
        given = planning.request.checks or cls.joined(known).checks
        if not given:
            raise UsageError(f"A check needs --check CHECK, and the review suggested none for {planning.lesson.id}.")
        if len(planning.request.checks) > MAX_CHECKS:
            raise SessionwatchError(f"A lesson can have at most {MAX_CHECKS} checks. Split it into two lessons.")
        planned = []
        for check in normal_checks(given):
            if cls((check,)) not in planned:
                planned.append(cls((check,)))
        return planned

    @classmethod
    def joined(cls, deliveries: Sequence[Check]) -> Check:
        return cls(tuple(check for delivery in deliveries for check in delivery.checks))

    @classmethod
    def reminder_at_skill(cls, planning: Planning) -> Check | None:
        """Return a reminder for when the lesson's skill begins, if it is about one that exists."""
        skill = skill_in_question(planning.project, planning.lesson)
        if not skill:
            return None
        return cls(({"at": language.SKILL, "match": [skill], "then": language.REMIND},))

    @classmethod
    def next_step(cls, lesson: Lesson, have: Sequence[Kind]) -> Check | None:
        """Return a check that is still to be written, or else the lesson's reminders as holds."""
        checks = cls.joined(cls.among(have)).checks
        if not checks:
            return cls()
        firmer = tuple(map(_as_hold, checks))
        return None if firmer == checks else cls(firmer)

    @property
    def stops(self) -> bool:
        return any(check["then"] != language.REMIND for check in self.checks)

    def sentence(self) -> str:
        return " ".join(map(check_sentence.sentence, self.checks))

    def arguments(self) -> list[str]:
        written = [json.dumps(check, ensure_ascii=False) for check in self.checks] or ["CHECK"]
        return [word for check in written for word in ("--check", check)]

    def entries(self, lesson: Lesson) -> list[Trigger]:
        text = with_steps(lesson)
        return [{"lesson": lesson.id, "as": self.form, "check": check, "text": text} for check in self.checks]

    def unknown_part(self) -> str:
        if all(map(language.is_usable, self.checks)):
            return ""
        return "a check that this release cannot read"


def normal_checks(given: Sequence[Any]) -> list[language.Check]:
    """Return the checks as they are stored, or raise with the place and remedy of every fault."""
    faults = []
    for number, check in enumerate(given, 1):
        name = "The check" if len(given) == 1 else f"Check {number}"
        for place, cause, remedy in language.check_problems(check):
            faults.append(f"{name}, under `{place}`: {cause}. {remedy}")
    if faults:
        raise SessionwatchError("\n".join(faults))
    return [language.normal_check(check) for check in given]


def _as_hold(check: dict[str, Any]) -> dict[str, Any]:
    if check["then"] == language.REMIND and language.HOLD in language.MOMENTS[check["at"]]:
        return {**check, "then": language.HOLD}
    return check


KIND = Check
