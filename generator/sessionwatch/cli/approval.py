"""The conversation round an approval: the draft, the replay, and the walk through what is waiting."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import typer

from sessionwatch.cli.lesson_view import (
    lessons_with_quotes,
    show_decision,
    show_lesson,
    show_list,
    show_warnings,
    warn_of_changed_rules,
)
from sessionwatch.cli.output import (
    choose,
    current_project,
    is_interactive,
    plain,
    print_json,
    progress,
    say,
    show,
    styled,
    warn,
)
from sessionwatch.cli.replay_view import show_trial
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import WriteError
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.deliver import CHECK, GUARD, KINDS, SHORTCUT, decisions
from sessionwatch.deliver.approval import Preview, approve, preview, question, remember
from sessionwatch.deliver.deliveries import WATCHING, describe, known
from sessionwatch.deliver.plan import Request, parse_checks
from sessionwatch.deliver.rewording import reworded_lessons, rewording_notice, waiting_lessons
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import load_store

_APPROVE, _DELIVER, _EDIT, _REJECT, _SKIP, _QUIT = "approve", "deliver another way", "edit", "reject", "skip", "quit"
_CHECK_EXAMPLE = '{"at": "edit", "match": ["src/**"], "if": {"text": ["console.log"]}, "then": "hold"}'


def approve_named(project: Project, references: list[str], request: Request, *, dry_run: bool, as_json: bool) -> None:
    previews = _preview(project, references, request)
    warn_of_changed_rules(project, [shown.lesson for shown in previews])
    if dry_run and as_json:
        drafts: list[dict[str, object]] = [
            {"lesson": each.lesson.as_json(), "drafts": each.drafts(), "warnings": each.warnings} for each in previews
        ]
        print_json({**_one_document(previews, drafts), "question": question(previews)})
    elif dry_run:
        _show_previews(previews)
    elif as_json:
        done = _approve(previews)
        for decision in done:
            show_warnings(decision)
        print_json(_one_document(previews, [decision.as_json() for decision in done]))
    elif any(shown.trial for shown in previews) and (len(previews) == 1 or is_interactive()):
        _show_previews(previews)
        if is_interactive() and not typer.confirm("Approve it?", default=True):
            raise SessionwatchError("Nothing was approved.")
        _approve_as_shown(previews)
    else:
        for decision in _approve(previews):
            show_decision(decision, as_json=False)


def show_remembered(words: dict[str, str], paths: list[str], checks: list[str], *, as_json: bool) -> None:
    request = Request(paths=tuple(paths), checks=parse_checks(checks))
    project = current_project()
    with _or_in_a_terminal(project):
        decision, step = remember(project, words, request)
    show_decision(decision, as_json, next_step=step and step.command)
    if step and not as_json:
        say(f"It was broken again. Offer the user the next step up: {step.command}")
        say(step.sentence or f"If a program can see the mistake, write a CHECK such as '{_CHECK_EXAMPLE}'.")


def narrow(project: Project, reference: str, paths: list[str], texts: list[str], *, as_json: bool) -> None:
    previews = preview(
        project, [reference], Request(except_paths=tuple(paths), except_texts=tuple(texts)), replayed=False
    )
    if reworded_lessons(project, [previews[0].lesson]):  # an exception must not approve words that nobody has read
        raise SessionwatchError(rewording_notice(previews[0].lesson))
    decision = _approve(previews)[0]
    show_decision(decision, as_json)
    if not as_json:
        for delivery in known(decision.lesson.deliveries, *WATCHING):
            say(f"Now a {delivery.form}: {describe(delivery)}")


def walk(project: Project, *, only_list: bool, as_json: bool) -> None:
    store = load_store(project)
    waiting = waiting_lessons(project, store)
    if as_json:
        print_json({"lessons": lessons_with_quotes(project, waiting)})
    elif not waiting:
        say("Nothing is waiting. You can still approve any lesson of `sessionwatch list` by its ID.")
    elif only_list or not is_interactive():
        show_list(project, waiting)
        say("Give an ID, or run that in a terminal to walk through them.", dim=True)
    else:
        _walk_through(project, waiting)
        left = {lesson.id for lesson in waiting_lessons(project, load_store(project))}
        decided = sum(lesson.id not in left for lesson in waiting)
        say(f"\n{decided} decided, {len(left)} still waiting.")


def ask_for_wording(lesson: Lesson) -> dict[str, str]:
    say("Enter keeps the text in brackets.", dim=True)
    return {
        "trigger": typer.prompt("When", default=plain(lesson.trigger)),
        "action": typer.prompt("Do", default=plain(lesson.action)),
    }


def _walk_through(project: Project, waiting: list[Lesson]) -> None:
    try:
        for number, lesson in enumerate(waiting, 1):
            say(f"\n── {number} of {len(waiting)} " + "─" * 50, dim=True)
            if _decide(project, lesson) == _QUIT:
                return
    except typer.Abort:  # Ctrl-C: each decision so far is saved
        say()


def _decide(project: Project, lesson: Lesson) -> str:
    """Ask about one lesson until the user makes a choice that moves on, and return that choice."""
    request = Request()
    while True:
        show_lesson(project, lesson)
        previews = _try_preview(project, lesson, request)
        others = [_DELIVER, _EDIT, _REJECT, _SKIP, _QUIT]
        choice = choose("", [_APPROVE, *others] if previews else others, _SKIP)
        if choice not in (_EDIT, _DELIVER):
            break
        try:
            if choice == _EDIT:
                lesson = _edit(project, lesson)
            else:
                request = _ask_for_delivery()
        except SessionwatchError as error:
            warn(error)
        say()
    if choice == _APPROVE:
        _approve_as_shown(previews)
    elif choice == _REJECT:
        show_decision(decisions.reject(project, lesson.id), as_json=False)
    return choice


def _edit(project: Project, lesson: Lesson) -> Lesson:
    decision = decisions.reword(project, lesson.id, ask_for_wording(lesson))
    warn(*decision.warnings)
    return decision.lesson


def _preview(project: Project, references: list[str], request: Request) -> list[Preview]:
    with progress("Trying it on past sessions") as update:
        return preview(project, references, request, update)


def _try_preview(project: Project, lesson: Lesson, request: Request) -> list[Preview]:
    say()
    try:
        previews = _preview(project, [lesson.id], request)
    except SessionwatchError as error:
        warn(error)
        return []
    _show_previews(previews)
    return previews


def _show_previews(previews: list[Preview]) -> None:
    for shown in previews:
        if len(previews) > 1:
            say(f"{shown.lesson.id}: {shown.lesson.title}", bold=True)
        drafts = shown.drafts()
        for draft, following in zip(drafts, [*drafts[1:], {}]):
            say(f"As a {draft['as']}: {draft['place']}", "cyan")
            if draft["text"] != following.get("text"):
                for line in draft["text"].split("\n"):
                    show(styled("  │ ", dim=True), plain(line))
        for delivery in shown.replaced():
            say(f"It ends its present {delivery.form}: {describe(delivery)}", "yellow")
        if shown.trial:
            show_trial(shown.trial)
        warn(*shown.own_warnings)


def _ask_for_delivery() -> Request:
    form = choose("As a ", list(KINDS), KINDS[0])
    if form == GUARD:
        return _ask_for_guard()
    if form == SHORTCUT:
        return Request((form,), name=typer.prompt("Its name, as in /pr"))
    return _ask_for_check() if form == CHECK else Request((form,))


def _ask_for_guard() -> Request:
    command = _ask_or_skip("Command to stop (Enter for none)")
    path = _ask_or_skip("Files to protect, as a glob (Enter for none)")
    if not command and not path:
        raise SessionwatchError("A guard needs one of the two, so the delivery stays as it was.")
    once = typer.confirm("Stop it only once a session, as a reminder?")
    return Request((GUARD,), commands=command, paths=path, once=once)


def _ask_for_check() -> Request:
    say(f"For example: {_CHECK_EXAMPLE}", dim=True)
    return Request((CHECK,), checks=parse_checks(_ask_or_skip("The check (Enter for the suggested one, if any)")))


def _ask_or_skip(question: str) -> tuple[str, ...]:
    answer = typer.prompt(question, default="", show_default=False)
    return (answer,) if answer else ()


def _one_document(previews: list[Preview], documents: list[dict[str, object]]) -> dict[str, object]:
    """Return one lesson's document, or else all under `approvals`, each with its trial."""
    for shown, document in zip(previews, documents):
        if shown.trial:
            document["trial"] = shown.trial.totals()
    return documents[0] if len(documents) == 1 else {"approvals": documents}


def _approve_as_shown(previews: list[Preview]) -> None:
    """Approve previews that are on the screen, without giving their warnings again."""
    said = {warning for shown in previews for warning in shown.warnings}
    for decision in _approve(previews):
        unsaid = [warning for warning in decision.warnings if warning not in said]
        show_decision(replace(decision, warnings=unsaid), as_json=False)


def _approve(previews: list[Preview]) -> list[decisions.Decision]:
    with _or_in_a_terminal(previews[0].project):
        return approve(previews)


@contextmanager
def _or_in_a_terminal(project: Project) -> Iterator[None]:
    """An agent's sandbox may refuse the write, so give the command for the user's own terminal."""
    try:
        yield
    except WriteError as error:
        program = sys.argv[0]
        if os.path.basename(program) != "sessionwatch":
            program = os.path.join(plugin_root(), "bin", "sessionwatch")
        command = f"cd {shlex.quote(project.root)} && {shlex.join([program, *sys.argv[1:]])}"
        raise SessionwatchError(f"{error} Nothing was approved.\n    {command}") from None
