"""From a person's flags and a review's suggestion to the deliveries that will be stored."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.project import Project
from sessionwatch.deliver.generated import delivery_path
from sessionwatch.deliver.matchers import normal_glob, normal_prefix
from sessionwatch.deliver.rules import check_budget
from sessionwatch.deliver.stamp import read_stamp
from sessionwatch.deliver.wording import plain_id, slug
from sessionwatch.lessons.delivery import GUARD, RECALL, RULE, SKILL, Delivery
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store


@dataclass(frozen=True)
class Request:
    """The flags of `approve`."""

    forms: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    ask: bool = False
    once: bool = False
    dest: Path | None = None
    force: bool = False


def plan_deliveries(project: Project, store: Store, lesson: Lesson, request: Request) -> list[Delivery]:
    if not lesson.action:
        raise SessionwatchError(f"{lesson.id} has no text. Give it some with `sessionwatch edit {lesson.id}`.")
    forms = tuple(dict.fromkeys(request.forms)) or _default_forms(lesson, request)
    _check_flags(forms, request)
    return [_plan(project, store, lesson, form, request) for form in forms]


def _default_forms(lesson: Lesson, request: Request) -> tuple[str, ...]:
    if request.commands or request.ask or request.once:
        return (GUARD,)
    if request.dest:
        return (SKILL,)
    known = [delivery.form for delivery in lesson.deliveries or filter(None, [lesson.suggestion])]
    usable = [form for form in known if form != RECALL or lesson.texts("signatures")]
    return tuple(usable) or (SKILL,)


def _check_flags(forms: tuple[str, ...], request: Request) -> None:
    if GUARD not in forms and (request.commands or request.ask or request.once):
        raise UsageError("--command, --ask and --once describe a guard. Add --as guard.")
    if request.paths and not {GUARD, RULE} & set(forms):
        raise UsageError("--path describes a guard or scopes a rule. Add --as guard or --as rule.")
    if request.dest and SKILL not in forms:
        raise UsageError("--dest is where a skill goes. Add --as skill.")


def _plan(project: Project, store: Store, lesson: Lesson, form: str, request: Request) -> Delivery:
    known = next(
        (item for item in [*lesson.deliveries, lesson.suggestion] if item and item.form == form), Delivery(form)
    )
    if form == GUARD:
        return _plan_guard(lesson, request, known)
    if form == RECALL:
        if not lesson.texts("signatures"):
            raise SessionwatchError(
                f"{lesson.id} was not learned from a distinctive error, so there is none to recall it on. "
                "Approve it with --as skill or --as rule."
            )
        return Delivery(RECALL, signatures=tuple(lesson.texts("signatures")))
    if form == RULE:
        check_budget(store, lesson)
        known = known._replace(paths=tuple(normal_glob(path, is_guard=False) for path in request.paths or known.paths))
    name = known.name if known in lesson.deliveries and not request.dest else ""
    name = name or _free_name(project, store, lesson, form, request.dest)
    is_external = form == SKILL and (request.dest is not None or (known.external and not request.forms))
    return Delivery(form, paths=known.paths if form == RULE else (), name=name, external=is_external)


def _plan_guard(lesson: Lesson, request: Request, known: Delivery) -> Delivery:
    if request.commands or request.paths:
        known = Delivery(GUARD, request.commands, request.paths)
    if not known.commands and not known.paths:
        raise UsageError(
            f"A guard needs --command PREFIX or --path GLOB, and the review suggested none for {lesson.id}."
        )
    commands = tuple(dict.fromkeys(map(normal_prefix, known.commands)))
    paths = tuple(dict.fromkeys(normal_glob(path, is_guard=True) for path in known.paths))
    return Delivery(GUARD, commands, paths, request.ask or known.ask, request.once or known.once)


def _free_name(project: Project, store: Store, lesson: Lesson, form: str, dest: Path | None) -> str:
    """A name that neither another lesson nor a person's own file has."""
    taken = {item.name for other in store if other.id != lesson.id for item in other.deliveries if item.form == form}
    base = f"learned-{slug(lesson)}"
    for name in (base, *(f"{base}-{number}" for number in range(2, 10_000))):
        path = delivery_path(project, lesson, Delivery(form, name=name), {})
        assert path
        path = dest / name / "SKILL.md" if dest and form == SKILL else path
        stamp = read_stamp(path)
        if name not in taken and (stamp.lesson == plain_id(lesson) if stamp else not path.exists()):
            return name
    return f"learned-{plain_id(lesson)}"
