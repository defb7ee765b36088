"""An audit's result, as people read it."""

from __future__ import annotations

import sys

from sessionwatch.cli.output import say, show, styled, wrapped
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import counted
from sessionwatch.replay.trials import Trial
from sessionwatch.review.audit import AuditResult
from sessionwatch.review.written_rules import Passage

_EXAMPLES = 2
_MOST_UNCHECKED = 6
_QUOTE_CHARS = 60


def show_audit(result: AuditResult) -> None:
    broken = [(passage, trial) for passage, trial in result.checked if trial.broken_sessions]
    others = [(passage, trial) for passage, trial in result.checked if not trial.broken_sessions]
    say(_headline(result, len(broken)), bold=True)
    for passage, trial in broken:
        say()
        count = counted(len(trial.broken_sessions), "session")
        _show_rule(passage, trial, styled(f"{count}  ", "yellow", bold=True))
    if others:
        say("\nCan be checked, and no session shows a breach", bold=True)
    for passage, trial in others:
        _show_rule(passage, trial, "  ")
    _show_unchecked(result.unchecked)
    if result.passed_over:
        say(f"\nThe model found no further rule in {counted(result.passed_over, 'other passage')}.", dim=True)
        say("Only a passage that is new or changed is read again. To check any rule, use `sessionwatch add`,", dim=True)
        say("then `sessionwatch approve ID --check CHECK`.", dim=True)
    waiting = [trial.lesson.id for _, trial in result.checked if trial.lesson.is_open]
    if waiting:
        say("\nRead the examples first: a replay shows where a check would have spoken, not that it was right to.")
        say(f"See them all: `sessionwatch replay {waiting[0]}`. Turn one on: `sessionwatch approve {waiting[0]}`.")


def _headline(result: AuditResult, broken: int) -> str:
    if not result.checked:
        return "None of the written rules has a check."
    checked = f"{counted(len(result.checked), 'written rule')} can be checked"
    sessions = result.checked[0][1].sessions
    if not sessions:
        return f"{checked}. This machine has no past session of the project to try them on."
    replayed = f"{checked}. Replayed on {counted(sessions, 'past session')}"
    if not broken:
        return f"{replayed}, no rule seems to have been broken."
    verb = "seems" if broken == 1 else "seem"
    return f"{replayed}, {counted(broken, 'rule')} {verb} to have been broken."


def _show_rule(passage: Passage, trial: Trial, opening: str) -> None:
    lesson = trial.lesson
    facts = [f"{passage.file}:{passage.line}", lesson.id]
    if not lesson.is_open:
        facts.append(lesson.status)
    show(opening, styled(lesson.title, bold=True), styled(f"  ({', '.join(facts)})", dim=True))
    for line in trial.lines(_EXAMPLES):
        indent = len(line) - len(line.lstrip())
        _show_indented(line.lstrip(), 4 + indent, dim=indent > 0)
    for warning in trial.warnings:
        show("    ", styled("warning: ", "yellow"), wrapped(warning, len("    warning: "), sys.stdout))


def _show_unchecked(unchecked: list[tuple[Passage, str]]) -> None:
    if unchecked:
        say(
            f"\nCannot be checked, or need no check, in the model's judgement: {counted(len(unchecked), 'rule')}",
            bold=True,
        )
    for passage, reason in unchecked[:_MOST_UNCHECKED]:
        words = excerpt(passage.text.replace("**", ""), _QUOTE_CHARS)
        _show_indented(f"{passage.file}:{passage.line}  {words} ({reason})", 2)
    if len(unchecked) > _MOST_UNCHECKED:
        say(f"  and {len(unchecked) - _MOST_UNCHECKED} more, which `sessionwatch audit --json` lists", dim=True)


def _show_indented(text: str, margin: int, *, dim: bool = False) -> None:
    say(" " * margin + wrapped(text, margin, sys.stdout), dim=dim)
