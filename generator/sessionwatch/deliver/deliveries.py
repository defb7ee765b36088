"""What a stored delivery means. One that only a newer release understands is kept, and never acted on."""

import json
import shlex
from collections.abc import Iterable
from typing import Any, cast

from sessionwatch.checks import language, triggers
from sessionwatch.checks.language import Check
from sessionwatch.checks.sentences import sentence
from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.text import shorten
from sessionwatch.deliver import CHECK, GUARD, RECALL, RULE, SHORTCUT, SKILL
from sessionwatch.deliver.wording import with_steps
from sessionwatch.lessons.lesson import Delivery, Lesson
from sessionwatch.migrate.deliveries import SPARE_OPTIONS

WATCHING = (GUARD, CHECK)  # these judge what the agent does, and so are replayed before they are approved

_OPTIONS = {
    SKILL: ("name", "external"),  # a name is fixed at approval, so that rewording does not move the file
    SHORTCUT: ("name",),
    RULE: ("name", "paths"),
    RECALL: ("signatures", "except"),
    GUARD: ("commands", "paths", "ask", "once", "except"),
    CHECK: ("checks",),  # an approved delivery holds one, and a suggestion may hold several
}


def tidy(form: str, options: dict[str, Any]) -> Delivery:
    """Return a delivery with only the options that its kind uses. A single value stands for a list of one."""
    kept: dict[str, Any] = {}
    for key in filter(options.get, _OPTIONS[form]):
        value = options[key]
        if key in ("commands", "paths", "signatures", "checks"):
            items = value if isinstance(value, (list, tuple)) else [value]
            kept[key] = [item if key == "checks" else str(item) for item in items]
        elif key in ("external", "ask", "once"):
            kept[key] = True
        else:
            kept[key] = str(value) if key == "name" else value
    return Delivery(form, kept)


def known(deliveries: Iterable[Delivery | None], *forms: str) -> list[Delivery]:
    """Return, tidied, those that this release understands. With `forms`, only those of these kinds."""
    wanted = [each for each in deliveries if each and (each.form in forms or not forms)]
    return [tidy(each.form, each.options) for each in wanted if not unknown_part(each)]


def unknown_part(delivery: Delivery) -> str:
    """Return what this release does not know about a delivery, in words, or "" if it knows all."""
    if delivery.form not in _OPTIONS:
        return f"a delivery of the kind {shorten(delivery.form, 40)!r}"
    for key in delivery.options:
        if key not in _OPTIONS[delivery.form] and key not in SPARE_OPTIONS:
            return f"a {delivery.form} with the key {shorten(str(key), 40)!r}"
    if not all(map(language.is_usable, tidy(delivery.form, delivery.options).options.get("checks", ()))):
        return "a check that this release cannot read"
    return ""


def newer_deliveries(lessons: Iterable[Lesson]) -> list[str]:
    """Return a warning for each approved delivery that this release does not know."""
    warnings = []
    for lesson in lessons:
        for part in filter(None, map(unknown_part, lesson.deliveries)):
            warnings.append(f"{lesson.id} has {part}, which is kept but does not act. It needs a newer sessionwatch.")
    return list(dict.fromkeys(warnings))


def entries_of(lesson: Lesson, deliveries: Iterable[Delivery | None] | None = None) -> list[Trigger]:
    """Return what rules.json and checks.json hold for these deliveries, or else for the lesson's own."""
    entries = []
    for delivery in known(lesson.deliveries if deliveries is None else deliveries):
        text = {} if delivery.form == RULE else {"text": with_steps(lesson)}
        entries += [cast(Trigger, {"lesson": lesson.id, **entry, **text}) for entry in _entries(delivery)]
    return entries


def checks_of(delivery: Delivery) -> list[Check]:
    """Return the checks that a guard or a check consists of. Other kinds have none."""
    entries = [entry for each in known([delivery], *WATCHING) for entry in _entries(each)]
    return [check for entry in entries for check in triggers.checks_of(cast(Trigger, entry))]


def stops(delivery: Delivery) -> bool:
    """Say whether it can stop the agent or run a command, which only a person may choose."""
    return any(check["then"] != language.REMIND for check in checks_of(delivery))


def describe(delivery: Delivery) -> str:
    """Return what a delivery does, in plain sentences."""
    if part := unknown_part(delivery):
        return f"This is {part}, which needs a newer sessionwatch."
    options = tidy(delivery.form, delivery.options).options
    if delivery.form == SKILL:
        where = ", from a folder outside the project," if options.get("external") else ""
        return f"The agent loads it{where} when it judges that it applies."
    if delivery.form == SHORTCUT:
        return f"A person starts it by typing /{options.get('name', 'NAME')}. The agent never does."
    if delivery.form == RULE:
        when = f"when it works on {', '.join(options['paths'])}" if "paths" in options else "in every session"
        return f"The agent reads it {when}."
    if delivery.form == RECALL:
        return "The agent is told the fix when this error returns."
    return " ".join(map(sentence, checks_of(delivery)))


def arguments(delivery: Delivery) -> list[str]:
    """Return the flags of `approve` that ask for a tidied delivery's options."""
    options = delivery.options
    words = [word for command in options.get("commands", ()) for word in ("--command", command)]
    words += [word for path in options.get("paths", ()) for word in ("--path", path)]
    words += [f"--{key}" for key in ("ask", "once") if key in options]
    if delivery.form == SHORTCUT and "name" in options:
        words += ["--name", options["name"]]
    if delivery.form == CHECK:
        written = [json.dumps(check, ensure_ascii=False) for check in options.get("checks", ())] or ["CHECK"]
        words += [word for check in written for word in ("--check", check)]
    return words


def as_flags(delivery: Delivery) -> str:
    """Return the flags of `approve` that ask for a delivery, quoted for a shell."""
    return shlex.join(["--as", delivery.form, *(word for each in known([delivery]) for word in arguments(each))])


def _entries(delivery: Delivery) -> list[dict[str, Any]]:
    if delivery.form == CHECK:
        return [{"as": CHECK, "check": check} for check in delivery.options.get("checks", ())]
    if delivery.form in (GUARD, RECALL):
        return [{"as": delivery.form, **delivery.options}]
    if "paths" in delivery.options:
        return [{"as": triggers.SCOPE, "paths": delivery.options["paths"]}]
    return []
