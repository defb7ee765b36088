"""An audit's result, as people read it."""

from __future__ import annotations

import sys

from sessionwatch.cli.output import say, show, styled, wrapped
from sessionwatch.core.text import counted
from sessionwatch.review.audit import AuditResult, quote
from sessionwatch.review.trials import Trial
from sessionwatch.review.written_rules import Passage

_EXAMPLES = 2


def show_audit(result: AuditResult) -> None:
    broken = [(passage, trial) for passage, trial in result.checked if trial.stopped_sessions]
    others = [(passage, trial) for passage, trial in result.checked if not trial.stopped_sessions]
    say(_headline(result, len(broken)), bold=True)
    for passage, trial in broken:
        _show_broken(passage, trial)
    if others:
        say("\nCan be checked, and would have stopped nothing", bold=True)
    for passage, trial in others:
        _show_title(passage, trial, "  ")
        _show_checks(trial, 0)
    if result.unchecked:
        say("\nCannot be checked, in the model's judgement", bold=True)
    for passage, reason in result.unchecked:
        _show_indented(f"{passage.file}:{passage.line}  {quote(passage)}", 2)
        _show_indented(reason, 6, dim=True)
    if result.passed_over:
        say(f"\nThe model saw no rule in {counted(result.passed_over, 'other passage')}.", dim=True)
    waiting = [trial.lesson.id for _, trial in result.checked if trial.lesson.is_open]
    if waiting:
        say("\nRead the examples first: a replay shows where a check would have spoken, not that it was right to.")
        say(f"See them all: `sessionwatch replay {waiting[0]}`. Enforce one: `sessionwatch approve {waiting[0]}`.")


def _headline(result: AuditResult, broken: int) -> str:
    if not result.checked:
        return "None of the written rules has a check."
    checked = f"{counted(len(result.checked), 'written rule')} can be checked"
    sessions = result.checked[0][1].sessions
    if not sessions:
        return f"{checked}. This machine has no past session of the project to try them on."
    stopping = counted(broken, "rule") if broken else "no rule"
    return f"{checked}. Replayed on {counted(sessions, 'past session')}, {stopping} would have stopped the agent."


def _show_broken(passage: Passage, trial: Trial) -> None:
    say()
    _show_title(passage, trial, styled(f"{counted(len(trial.stopped_sessions), 'session')}  ", "yellow", bold=True))
    _show_checks(trial, _EXAMPLES)


def _show_title(passage: Passage, trial: Trial, opening: str) -> None:
    lesson = trial.lesson
    facts = [f"{passage.file}:{passage.line}", lesson.id]
    if not lesson.is_open:
        facts.append(lesson.status)
    show(opening, styled(lesson.title, bold=True), styled(f"  ({', '.join(facts)})", dim=True))


def _show_checks(trial: Trial, examples: int) -> None:
    for tried in trial.tried:
        _show_indented(tried.delivery.sentence(), 4)
        if examples and tried.delivery.stops:
            for example in tried.examples(examples):
                _show_indented(example, 6, dim=True)
    for warning in trial.warnings:
        show("    ", styled("warning: ", "yellow"), wrapped(warning, len("    warning: "), sys.stdout))


def _show_indented(text: str, margin: int, *, dim: bool = False) -> None:
    say(" " * margin + wrapped(text, margin, sys.stdout), dim=dim)
