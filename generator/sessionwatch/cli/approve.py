"""The conversation round an approval: the draft, the guard's trial, and the walk through what is waiting."""

from __future__ import annotations

import os
import shlex
import sys
from typing import Any

import typer

from sessionwatch.cli.output import is_interactive, plain, print_json, say, show, styled, warn
from sessionwatch.cli.views import show_decision, show_lesson, show_table, show_trial
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import WriteError
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.deliver import decisions
from sessionwatch.deliver.plan import Request
from sessionwatch.deliver.preview import Preview, preview
from sessionwatch.history.baseline import record_baseline
from sessionwatch.lessons.delivery import FORMS, GUARD
from sessionwatch.lessons.fields import clean_fields
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import load_store

_CHOICES = ("approve", "deliver another way", "edit", "reject", "skip", "quit")


def approve_one(project: Project, reference: str, request: Request, *, dry_run: bool, as_json: bool) -> None:
    draft = preview(project, reference, request)
    trial = {"trial": draft.trial.as_json()} if draft.trial else {}
    if dry_run and as_json:
        print_json({"lesson": draft.lesson.as_json(), "drafts": draft.drafts(), **trial})
    elif dry_run:
        _show_preview(draft)
    else:
        if draft.trial and not as_json:
            show_trial(draft.trial)
            if is_interactive() and not typer.confirm("Approve this guard?", default=True):
                raise SessionwatchError("Nothing was approved.")
        show_decision("Approved", _approve(draft), as_json, **trial)


def walk(project: Project, *, only_list: bool, as_json: bool) -> None:
    waiting = sorted((lesson for lesson in load_store(project) if lesson.is_waiting), key=lambda lesson: -lesson.count)
    if as_json:
        print_json({"lessons": [lesson.as_json() for lesson in waiting]})
    elif not waiting:
        say("Nothing is waiting. You can still approve any lesson of `sessionwatch list` by its ID.")
    elif only_list or not is_interactive():
        show_table(waiting)
        say("Give an ID, or run that in a terminal to walk through them.", dim=True)
    else:
        try:
            for number, lesson in enumerate(waiting, 1):
                say(f"\n── {number} of {len(waiting)} " + "─" * 50, dim=True)
                if not _decide(project, lesson):
                    break
        except typer.Abort:  # Ctrl-C: each decision so far is saved
            say()
        left = sum(lesson.is_waiting for lesson in load_store(project))
        say(f"\n{len(waiting) - left} decided, {left} still waiting.")


def ask_for_wording(lesson: Lesson) -> dict[str, Any]:
    say("Enter keeps the text in brackets.", dim=True)
    given = {
        "trigger": typer.prompt("When", default=plain(lesson.trigger)),
        "action": typer.prompt("Do", default=plain(lesson.action)),
    }
    return clean_fields(given, given)


def _decide(project: Project, lesson: Lesson) -> bool:
    """False if the user wants to stop."""
    request = Request()
    while True:
        show_lesson(lesson)
        draft = _try_preview(project, lesson, request)
        choice = _choose("", _CHOICES if draft else _CHOICES[1:], "skip")
        if choice == "approve" and draft:
            show_decision("Approved", _approve(draft), as_json=False)
        elif choice == "reject":
            show_decision("Rejected", decisions.reject(project, lesson.id), as_json=False)
        elif choice == "edit":
            lesson = decisions.reword(project, lesson.id, ask_for_wording(lesson)).lesson
        elif choice == "deliver another way":
            request = _ask_for_delivery()
        if choice not in ("edit", "deliver another way"):
            return choice != "quit"
        say()


def _try_preview(project: Project, lesson: Lesson, request: Request) -> Preview | None:
    say()
    try:
        draft = preview(project, lesson.id, request)
    except SessionwatchError as error:
        warn(error)
        return None
    _show_preview(draft)
    return draft


def _show_preview(draft: Preview) -> None:
    for item in draft.drafts():
        say(f"As a {item['as']}: {item['place']}", "cyan")
        for line in item["text"].split("\n"):
            show(styled("  │ ", dim=True), plain(line))
    if draft.trial:
        show_trial(draft.trial)


def _ask_for_delivery() -> Request:
    form = _choose("As a ", FORMS, FORMS[0])
    if form != GUARD:
        return Request((form,))
    command = typer.prompt("Command to stop (Enter for none)", default="", show_default=False)
    path = typer.prompt("Files to protect, as a glob (Enter for none)", default="", show_default=False)
    if not command and not path:
        say("A guard needs one of the two, so the delivery stays as it was.")
        return Request()
    once = typer.confirm("Stop it only once a session, as a reminder?")
    return Request((GUARD,), (command,) if command else (), (path,) if path else (), once=once)


def _choose(question: str, choices: tuple[str, ...], default: str) -> str:
    """Any start of a choice that fits no other will do."""
    while True:
        answer = typer.prompt(f"\n{question}{' / '.join(choices)}", default=default).strip().lower()
        fitting = [choice for choice in choices if choice.startswith(answer)]
        if len(fitting) == 1:
            return fitting[0]
        say("Type one of those, or its first letters.", dim=True)


def _approve(draft: Preview) -> decisions.Decision:
    try:
        decision = decisions.approve(draft.project, draft.lesson.id, draft.request)
    except WriteError as error:
        launcher = os.path.join(plugin_root(), "bin", "sessionwatch")
        command = shlex.join(
            [sys.argv[0] if os.path.basename(sys.argv[0]) == "sessionwatch" else launcher, *sys.argv[1:]]
        )
        raise SessionwatchError(f"{error}\n    cd {shlex.quote(draft.project.root)} && {command}") from None
    record_baseline(draft.project, decision.lesson)
    return decision
