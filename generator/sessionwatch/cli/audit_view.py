"""An audit's result, as people read it."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from sessionwatch.cli.output import say, show, styled, wrapped
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import counted
from sessionwatch.replay.trials import Trial
from sessionwatch.review.audit import AuditResult, has_too_few
from sessionwatch.review.written_rules import Passage

_EXAMPLES = 2
_IN_DETAIL = 5  # the rules that get examples
_MOST_UNCHECKED = 6
_QUOTE_CHARS = 60
_NO_BREACH = "Can be checked, and no session shows a breach"


def show_audit(result: AuditResult) -> None:
    broken = [(passage, trial) for passage, trial in result.checked if trial.broken_sessions]
    others = [(passage, trial) for passage, trial in result.checked if not trial.broken_sessions]
    say(_headline(result, len(broken)), bold=True)
    for line in _what_was_seen(result) if result.checked else ():
        _show_indented(line, 0)
    for rank, (passage, trial) in enumerate(broken):
        say()
        count = counted(len(trial.broken_sessions), "session")
        _show_rule(passage, trial, styled(f"{count}  ", "yellow", bold=True), _EXAMPLES if rank < _IN_DETAIL else 0)
    for heading, is_too_few in ((_NO_BREACH, False), (f"{_NO_BREACH}, but there are too few to tell", True)):
        rules = [(passage, trial) for passage, trial in others if has_too_few(trial) == is_too_few]
        if rules:
            say(f"\n{heading}", bold=True)
        for passage, trial in rules:
            _show_rule(passage, trial, "  ", 0)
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
    if not result.sessions:
        return f"{checked}. This machine has no past session of the project to try them on."
    replayed = f"{checked}. Replayed on {counted(result.sessions, 'past session')}"
    if broken:
        verb = "seems" if broken == 1 else "seem"
        return f"{replayed}, {counted(broken, 'rule')} {verb} to have been broken."
    unsure = sum(has_too_few(trial) for _, trial in result.checked)
    if unsure == len(result.checked):
        return f"{replayed}: too few since the rules were written to tell whether they are kept."
    if unsure:
        return f"{replayed}, none shows a breach, but for {unsure} of the rules too few came after it was written."
    return f"{replayed}, no rule seems to have been broken."


def _what_was_seen(result: AuditResult) -> Iterator[str]:
    if result.days:
        first, last = result.first_and_last_day
        yield f"The sessions on this machine cover {counted(result.days, 'day')}, from {first} to {last}."
    yield (
        f"Claude Code deletes a transcript after {counted(result.kept_days, 'day')}. To keep more, raise "
        "`cleanupPeriodDays` in ~/.claude/settings.json."
    )
    undated = dict.fromkeys(passage.file for passage, trial in result.checked if not trial.since)
    if undated and result.sessions:
        yield f"Git cannot date the rules in {', '.join(undated)}, so a session may be older than a rule that it broke."


def _show_rule(passage: Passage, trial: Trial, opening: str, examples: int) -> None:
    lesson = trial.lesson
    facts = [f"{passage.file}:{passage.line}", lesson.id]
    if not lesson.is_open:
        facts.append(lesson.status)
    show(opening, styled(lesson.title, bold=True), styled(f"  ({', '.join(facts)})", dim=True))
    for line in trial.lines(examples):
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
