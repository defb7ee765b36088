"""What a review did, as people read it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sessionwatch.cli.output import print_json, say, warn
from sessionwatch.core.candidates import FAMILIES
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.lessons.lesson import Lesson
    from sessionwatch.review.summary import Summary

NOTHING = "No consolidation needed -- session had no corrections, recoveries, or notable workflow patterns."
_MOST_NAMED = 8
_MOST_WAITING = 8


def show_summary(summary: Summary, as_json: bool, *, for_a_model: bool = True, **more: object) -> None:
    """Only a model gets the replays, to mend its checks. A person sees them when asked to approve."""
    warn(*summary.warnings)
    if as_json:
        print_json(summary.as_json() | more)
    else:
        parts = [_results, _closing, _replays, _waiting, _next_steps]
        if summary.is_audit:
            parts = [_rules, _closing, _replays, _after_rules]
        if not for_a_model:
            parts.remove(_replays)
        say("\n".join(line for part in parts for line in part(summary)))


def _results(summary: Summary) -> list[str]:
    if not (summary.extracted or summary.updated or summary.proposals):
        return [] if summary.withdrawn else [NOTHING]
    extracted = ", ".join(f"{family} {summary.extracted[family]}" for family in FAMILIES)
    return [
        f"Observations extracted: {extracted}",
        f"Entries upserted: {len(summary.new)} new, {len(summary.updated)} updated",
        *(f"  new      {_describe(lesson)}" for lesson in summary.new),
        *(f"  updated  {_describe(lesson)}" for lesson in summary.updated),
        f"Proposals generated: {len(summary.proposals)}",
        *(f"  {lesson.proposal}  {lesson.title}" for lesson in summary.proposals),
        *_work_items(summary),
    ]


def _work_items(summary: Summary) -> list[str]:
    if not summary.has_tracker:
        return []
    created = [item for item in summary.work_items if item["status"] == "created"]
    return [f"Work items created: {len(created)}", *(f"  {_values(item)}" for item in summary.work_items)]


def _rules(summary: Summary) -> list[str]:
    return [
        f"Written rules recorded: {len(summary.new)} new, {len(summary.updated)} updated",
        *(f"  {lesson.proposal}  {lesson.title}" for lesson in summary.proposals),
    ]


def _after_rules(summary: Summary) -> list[str]:
    return ["Next: `sessionwatch audit` shows which rules are broken most."]


def _closing(summary: Summary) -> list[str]:
    lines = [f"Approved automatically: {each.id} as {' and '.join(each.forms)}" for each in summary.approved]
    lines += [f"Suggestion taken back: {lesson.id}  {lesson.title}" for lesson in summary.withdrawn]
    if summary.archived:
        ids = [lesson.id for lesson in summary.archived]
        if len(ids) > _MOST_NAMED:
            ids[_MOST_NAMED:] = ["…"]
        lines.append(f"Archived after fading, until new evidence brings them back: {', '.join(ids)}")
    if summary.files:
        lines.append(f"Files written: {', '.join(summary.files)}")
    return lines


def _replays(summary: Summary) -> list[str]:
    from sessionwatch.review.summary import trial_lines

    if not summary.trials:
        return []
    lines = [f"  {line}" for trial in summary.trials for line in trial_lines(trial)]
    return ["Suggested checks, replayed over past sessions:", *lines]


def _waiting(summary: Summary) -> list[str]:
    if not summary.waiting:
        return []
    lines = [f"Waiting for your decision: {len(summary.waiting)}. Decide with `sessionwatch approve ID`."]
    for lesson in summary.waiting[:_MOST_WAITING]:
        lines.append(f"  {lesson.id}  {lesson.title} ({_why_it_waits(lesson)})")
    if len(summary.waiting) > _MOST_WAITING:
        lines.append(f"  and {len(summary.waiting) - _MOST_WAITING} more, which `sessionwatch list --waiting` shows")
    return lines


def _why_it_waits(lesson: Lesson) -> str:
    if lesson.written_rule and not lesson.count:
        return f"written in {lesson.written_rule.file}"
    if lesson.is_explicit and not lesson.qualifies:
        return "you stated it as a rule"
    return counted(lesson.count, "session")


def _next_steps(summary: Summary) -> list[str]:
    steps = list(summary.next_steps().values())
    if summary.new and not (steps or summary.approved or summary.waiting):
        steps = ["a lesson is proposed once three sessions show it. To use one now: `sessionwatch approve ID`"]
    return [f"Next: {step}" for step in steps]


def _describe(lesson: Lesson) -> str:
    if lesson.written_rule and not lesson.count:
        return f"{lesson.id}  {lesson.title} (written in {lesson.written_rule.file})"
    facts = [counted(lesson.count, "session"), f"confidence {lesson.confidence}"]
    if lesson.contradictions:
        facts.append(f"contradicted in {len(lesson.contradictions)}")
    if not lesson.is_open:
        facts.append(lesson.status)
    return f"{lesson.id}  {lesson.title} ({', '.join(facts)})"


def _values(work_item: dict[str, object]) -> str:
    return " ".join(str(value) for value in work_item.values() if value)
