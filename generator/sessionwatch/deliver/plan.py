"""From a person's flags and a review's suggestion to the deliveries that will be stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sessionwatch.checks import language
from sessionwatch.checks.validator import narrowed, normal_checks, normal_globs, normal_guard
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import for_sharing
from sessionwatch.deliver import CHECK, GUARD, RECALL, RULE, SHORTCUT, SKILL
from sessionwatch.deliver.deliveries import WATCHING, known, stops, tidy, unknown_part
from sessionwatch.deliver.learned import SHORTCUT_NAME, free_name, names_of_others, shortcut_name, skill_in_question
from sessionwatch.deliver.rewording import reworded_lessons
from sessionwatch.deliver.wording import statement
from sessionwatch.formats.yamlfile import parse_yaml
from sessionwatch.lessons.lesson import Delivery, Lesson
from sessionwatch.lessons.store import Store

MAX_CHECKS = 20
BUDGET_CHARS = 12_000  # fifty rules of two sentences. They are read in every session, and more would drown each other


@dataclass(frozen=True)
class Request:
    """The flags of `approve`, or else those of `except`."""

    forms: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    ask: bool = False
    once: bool = False
    dest: Path | None = None
    name: str = ""
    force: bool = False
    checks: tuple[Any, ...] = ()  # parsed, but not yet validated
    except_paths: tuple[str, ...] = ()
    except_texts: tuple[str, ...] = ()

    def flags_given(self) -> dict[str, list[str]]:
        """Return those that describe a delivery, each with the kinds that take it."""
        flags = [
            ("--command", self.commands, [GUARD]),
            ("--path", self.paths, [RULE, GUARD]),
            ("--ask", self.ask, [GUARD]),
            ("--once", self.once, [GUARD]),
            ("--dest", self.dest, [SKILL]),
            ("--name", self.name, [SHORTCUT]),
            ("--check", self.checks, [CHECK]),
        ]
        return {flag: forms for flag, value, forms in flags if value}


def parse_checks(texts: Iterable[str]) -> tuple[Any, ...]:
    """Return the values of `--check`, each of which is JSON or YAML for a check or a list of them."""
    checks: list[Any] = []
    for text in texts:
        value = parse_yaml(text, "--check")
        checks += value if isinstance(value, list) and value else [value]
    return tuple(checks)


def default_deliveries(lesson: Lesson) -> list[Delivery]:
    """Return what `approve ID` starts from: what the lesson has, or else what was suggested, or else a skill.

    A suggested check or guard comes with its rule, so that the agent need not learn it by breaking it.
    """
    if have := known(lesson.deliveries):
        return have
    suggested = known([lesson.suggestion])
    if known(suggested, *WATCHING) and not lesson.written_rule:
        return [Delivery(RULE), *suggested]
    if not suggested or (known(suggested, RECALL) and not lesson.signatures):
        return [Delivery(SKILL)]
    return suggested


def plan_deliveries(project: Project, store: Store, lesson: Lesson, request: Request) -> list[Delivery]:
    """Return what an approval would deliver, or raise why it is refused."""
    if not lesson.action:
        raise SessionwatchError(f"{lesson.id} has no text. Give it some with `sessionwatch edit {lesson.id}`.")
    have = known(lesson.deliveries)
    if request.except_paths or request.except_texts:
        planned = _with_exceptions(lesson, request)
    else:
        planner = _Planner(project, store, lesson, request)
        forms = _forms_asked_for(request)
        defaults = planner.defaults(must_choose=not forms)
        forms = forms or [delivery.form for delivery in defaults]
        _check_flags(forms, request)
        planned = []
        for form in dict.fromkeys(forms):
            planned += planner.plan(
                form, known(have, form) or known([lesson.suggestion], form) or known(defaults, form)
            )
    _check_sharing([delivery for delivery in planned if delivery not in have])
    return planned


def plan_suggestion(project: Project, store: Store, lesson: Lesson, suggestion: Delivery) -> Delivery:
    """Return a review's suggestion as it should be stored, or raise why `approve` would refuse it."""
    planner = _Planner(project, store, lesson, Request())
    form = suggestion.form
    if form == SKILL and (reminder := planner.reminder_at_skill()):
        return reminder
    if form == SHORTCUT:  # it stays one whatever its name, or else it would be delivered as what an agent starts
        name = str(suggestion.options.get("name", "")).removeprefix("/").lower()
        return tidy(form, {"name": name if SHORTCUT_NAME.fullmatch(name) else ""})
    planned = planner.plan(form, [tidy(form, suggestion.options)])
    _check_sharing(planned)
    if form == CHECK:
        return tidy(CHECK, {"checks": [delivery.options["checks"][0] for delivery in planned]})
    return tidy(form, {**planned[0].options, "name": "", "signatures": []})  # these are settled when it is approved


def automatic_request(lesson: Lesson) -> Request | None:
    """Return how `auto_approve` delivers a lesson: never as a chore or what stops the agent. None if it cannot."""
    if lesson.written_rule:  # an audit is there to show a person the replay first
        return None
    return Request(forms=(RULE,)) if any(map(stops, default_deliveries(lesson))) else Request()


def over_budget(project: Project, store: Store, lesson: Lesson) -> str:
    """Return why `lesson`, as a rule, does not fit beside the other rules, or "".

    A merge can take the rules past their budget. One that was approved then keeps the room that it has.
    """
    others = sum(len(statement(other)) for other in store if RULE in other.forms and other.id != lesson.id)
    room = BUDGET_CHARS - others
    stored = store.get(lesson.id)
    if stored and RULE in stored.forms and not reworded_lessons(project, [stored]):
        room = max(room, len(statement(stored)))
    if len(statement(lesson)) <= room:
        return ""
    return (
        f"The rules in .claude/rules already take {others:,} of their budget of {BUDGET_CHARS:,} characters. "
        f"Retire one (`sessionwatch report` lists stale ones), or approve {lesson.id} with --as skill."
    )


@dataclass
class _Planner:
    project: Project
    store: Store
    lesson: Lesson
    request: Request

    def defaults(self, *, must_choose: bool) -> list[Delivery]:
        lesson = self.lesson
        defaults = default_deliveries(lesson)
        if known(lesson.deliveries):
            return defaults
        if known(defaults, SKILL):
            if must_choose:
                _refuse_to_guess(lesson)
            return [self.reminder_at_skill() or Delivery(SKILL)]
        if self.request.flags_given() or over_budget(self.project, self.store, lesson):  # flags name the whole set
            return known([lesson.suggestion])
        return defaults

    def reminder_at_skill(self) -> Delivery | None:
        """Return a reminder for when the lesson's skill begins, if it is about one that exists."""
        skill = skill_in_question(self.project, self.lesson)
        reminder = {"at": language.SKILL, "match": [skill], "then": language.REMIND}
        return tidy(CHECK, {"checks": reminder}) if skill else None

    def plan(self, form: str, earlier: list[Delivery]) -> list[Delivery]:
        """Return the deliveries of one kind. `earlier` are those that the lesson has, or else the suggested one."""
        options = [delivery.options for delivery in earlier] or [{}]
        if form == GUARD:
            return self._guards(options)
        if form == CHECK:
            return self._checks(options)
        one = {SKILL: self._skill, SHORTCUT: self._shortcut, RULE: self._rule, RECALL: self._recall}[form]
        return [tidy(form, {**options[0], **one(options[0])})]

    def _skill(self, earlier: dict[str, Any]) -> dict[str, Any]:
        dest = self.request.dest
        if "name" in earlier and not dest:
            # Beside another kind, as in a step up, `--as skill` only keeps it. Alone, it brings it into the project.
            return {"external": "external" in earlier and _forms_asked_for(self.request) != [SKILL]}
        name = free_name(self.project, self.store, self.lesson, Delivery(SKILL), dest)
        return {"name": name, "external": dest}

    def _shortcut(self, earlier: dict[str, Any]) -> dict[str, Any]:
        given = self.request.name or earlier.get("name", self.lesson.name)
        if Delivery(SHORTCUT, {"name": given}) in known(self.lesson.deliveries):
            return {}
        name = shortcut_name(self.project, self.lesson, given)
        if name in names_of_others(self.store, self.lesson, SHORTCUT):
            raise SessionwatchError(f"/{name} is another lesson's shortcut already. Give another --name.")
        return {"name": name}

    def _rule(self, earlier: dict[str, Any]) -> dict[str, Any]:
        if refusal := over_budget(self.project, self.store, self.lesson):
            raise SessionwatchError(refusal)
        name = earlier.get("name") or free_name(self.project, self.store, self.lesson, Delivery(RULE))
        return {"name": name, "paths": normal_globs(self.request.paths or earlier.get("paths", ()))}

    def _recall(self, _: dict[str, Any]) -> dict[str, Any]:
        if not self.lesson.signatures:
            raise SessionwatchError(
                f"{self.lesson.id} was not learned from a distinctive error, so there is none to recall it on. "
                "Approve it with --as skill or --as rule."
            )
        return {"signatures": self.lesson.signatures}

    def _guards(self, earlier: list[dict[str, Any]]) -> list[Delivery]:
        request = self.request
        if request.commands or request.paths:
            exceptions = earlier[0].get("except")  # a person made these, and firmer flags do not take them back
            earlier = [{"commands": request.commands, "paths": request.paths, "except": exceptions}]
        guards = []
        for guard in earlier:
            if guard.get("commands") or guard.get("paths"):
                commands, paths = normal_guard(guard.get("commands", ()), guard.get("paths", ()))
                flags = {"ask": request.ask or "ask" in guard, "once": request.once or "once" in guard}
                guards.append(tidy(GUARD, {**guard, "commands": commands, "paths": paths, **flags}))
        if not guards:
            raise UsageError(
                f"A guard needs --command PREFIX or --path GLOB, and the review suggested none for {self.lesson.id}."
            )
        return guards

    def _checks(self, earlier: list[dict[str, Any]]) -> list[Delivery]:
        given = list(self.request.checks) or [check for options in earlier for check in options.get("checks", ())]
        if not given:
            raise UsageError(f"A check needs --check CHECK, and the review suggested none for {self.lesson.id}.")
        if len(self.request.checks) > MAX_CHECKS:
            raise SessionwatchError(f"A lesson can have at most {MAX_CHECKS} checks. Split it into two lessons.")
        checks = normal_checks(given)
        return [tidy(CHECK, {"checks": check}) for place, check in enumerate(checks) if check not in checks[:place]]


def _with_exceptions(lesson: Lesson, request: Request) -> list[Delivery]:
    """Return all that the lesson has, with its checks and guards narrowed."""
    if not known(lesson.deliveries, *WATCHING):
        raise SessionwatchError(
            f"{lesson.id} has no approved check or guard to narrow. To change its words, use `sessionwatch edit`."
        )

    def narrow(options: dict[str, Any]) -> dict[str, Any]:
        phrases = options.get("if", {}).get("text") or options.get("commands")
        globs = options.get("match") or options.get("paths")
        for own, excepted in ((phrases, request.except_texts), (globs, request.except_paths)):
            if own and set(own) <= set(excepted):
                raise SessionwatchError(f"That would leave nothing to check. Run `sessionwatch retire {lesson.id}`.")
        return {**options, "except": narrowed(options.get("except"), request.except_paths, request.except_texts)}

    planned = []
    for delivery in known(lesson.deliveries):
        if delivery.form == CHECK:
            delivery = Delivery(CHECK, {"checks": normal_checks(list(map(narrow, delivery.options["checks"])))})
        elif delivery.form == GUARD:
            delivery = Delivery(GUARD, narrow(delivery.options))
        planned.append(delivery)
    return planned


def _refuse_to_guess(lesson: Lesson) -> None:
    for delivery in [*lesson.deliveries, lesson.suggestion]:
        if delivery and (part := unknown_part(delivery)):
            raise SessionwatchError(
                f"{lesson.id} has {part}, which needs a newer sessionwatch. Update it, or choose a delivery with --as."
            )
    if lesson.written_rule:
        raise UsageError(
            f"{lesson.id} is written in {lesson.written_rule.file} already, and no check was suggested for it. "
            "Give one with --check."
        )


def _forms_asked_for(request: Request) -> list[str]:
    """Return those of --as. Without it, a flag that only one kind takes asks for that kind. --check always does."""
    forms = list(request.forms)
    for takers in request.flags_given().values():
        if len(takers) == 1 and (not request.forms or takers == [CHECK]):
            forms += takers
    return forms


def _check_flags(forms: list[str], request: Request) -> None:
    for flag, takers in request.flags_given().items():
        if not set(takers) & set(forms):
            remedy = " or ".join(f"--as {form}" for form in takers)
            raise UsageError(f"{flag} describes a {' or a '.join(takers)}. Add {remedy}.")


def _check_sharing(deliveries: list[Delivery]) -> None:
    if _is_personal([delivery.options for delivery in deliveries]):
        raise SessionwatchError(
            "A command, path or phrase holds a home folder or an e-mail address, and would be committed. "
            "Leave that part out."
        )


def _is_personal(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return any(map(_is_personal, value))
    return isinstance(value, str) and for_sharing(value) != value
