"""The next, firmer delivery for an approved lesson that keeps coming back."""

import shlex
from collections.abc import Iterable
from typing import NamedTuple

from sessionwatch.checks.language import HOLD, MOMENTS, REMIND, Check
from sessionwatch.deliver import CHECK, GUARD, RECALL, RULE, SHORTCUT
from sessionwatch.deliver.deliveries import WATCHING, arguments, checks_of, describe, known, stops, tidy
from sessionwatch.lessons.lesson import Delivery, Lesson


class NextStep(NamedTuple):
    form: str
    command: str  # the whole `sessionwatch approve ...`. CHECK in it is for the reader to fill in.
    sentence: str  # what the new delivery does; empty for a check that is still to be written


def step_up(lesson: Lesson) -> NextStep | None:
    """Return the next step, or None at the top. Its command keeps the lesson's deliveries of other kinds."""
    have = known(lesson.deliveries)
    step = _suggested_step(lesson, have) or _usual_step(lesson, have)
    if step is None:
        return None
    kept = [delivery for delivery in have if delivery.form != step.form]
    return NextStep(step.form, approve_command(lesson, [*kept, step]), describe(step))


def approve_command(lesson: Lesson, deliveries: Iterable[Delivery]) -> str:
    """Return the command that gives a lesson these deliveries and no others."""
    wanted = known(deliveries)
    words = ["sessionwatch", "approve", lesson.id]
    for form in dict.fromkeys(delivery.form for delivery in wanted):
        words += ["--as", form, *_arguments(lesson, form, wanted)]
    return shlex.join(words)


def _suggested_step(lesson: Lesson, have: list[Delivery]) -> Delivery | None:
    """Return the guard or checks that a review suggested, if that is new and no gentler than what the lesson has."""
    acting = [{**check, "except": None} for delivery in have for check in checks_of(delivery)]
    for suggested in known([lesson.suggestion], *WATCHING):
        is_new = any({**check, "except": None} not in acting for check in checks_of(suggested))
        if is_new and (suggested.form == CHECK or not known(have, CHECK)):
            return suggested
    return None


def _usual_step(lesson: Lesson, have: list[Delivery]) -> Delivery | None:
    if known(have, SHORTCUT):  # its timing is a person's, so typing it again is no relapse
        return None
    recalled = {signature for recall in known(have, RECALL) for signature in recall.options.get("signatures", ())}
    if not recalled.issuperset(lesson.signatures) and not any(map(stops, have)):
        return tidy(RECALL, {"signatures": lesson.signatures})
    if not lesson.written_rule and not known(have, RULE, *WATCHING):
        return Delivery(RULE)
    guards = [guard.options for guard in known(have, GUARD)]
    if len(guards) == 1 and "ask" in guards[0] and "once" not in guards[0]:  # stopping once needs a condition instead
        return tidy(GUARD, {**guards[0], "ask": False})
    checks = [check for delivery in known(have, CHECK) for check in checks_of(delivery)]
    firmer = list(map(_as_hold, checks))
    return None if checks and firmer == checks else tidy(CHECK, {"checks": firmer})


def _as_hold(check: Check) -> Check:
    return {**check, "then": HOLD} if check["then"] == REMIND and HOLD in MOMENTS[check["at"]] else check


def _arguments(lesson: Lesson, form: str, wanted: list[Delivery]) -> list[str]:
    """Return the flags for one kind. Without any, `approve` takes what the lesson has, or else the suggestion."""
    deliveries, have = known(wanted, form), known(lesson.deliveries, form)
    if deliveries == have:
        return []
    words = [word for delivery in deliveries for word in arguments(delivery)]
    is_suggested = not have and deliveries == known([lesson.suggestion])
    binds_both = "--path" in words and known(wanted, RULE) and known(wanted, GUARD)
    return [] if is_suggested and (form == CHECK or binds_both) else words  # a check's JSON is hard to read
