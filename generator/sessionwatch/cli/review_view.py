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


def show_summary(summary: Summary, as_json: bool, **more: object) -> None:
    for warning in summary.warnings:
        warn(warning)
    if as_json:
        print_json(summary.as_json() | more)
    else:
        parts = (_results, _closing, _replays, _waiting, _next_steps)
        say("\n".join(line for part in parts for line in part(summary)))


def _results(summary: Summary) -> list[str]:
    if not (summary.extracted or summary.updated or summary.proposals):
        return [NOTHING]
    extracted = ", ".join(f"{family} {summary.extracted[family]}" for family in FAMILIES)
    created = [item for item in summary.work_items if item["status"] == "created"]
    return [
        f"Observations extracted: {extracted}",
        f"Entries upserted: {len(summary.new)} new, {len(summary.updated)} updated",
        *(f"  new      {_describe(lesson)}" for lesson in summary.new),
        *(f"  updated  {_describe(lesson)}" for lesson in summary.updated),
        f"Proposals generated: {len(summary.proposals)}",
        *(f"  {lesson.proposal}  {lesson.title}" for lesson in summary.proposals),
        f"Work items created: {len(created)}",
        *(f"  {_values(item)}" for item in summary.work_items),
    ]


def _closing(summary: Summary) -> list[str]:
    lines = [f"Approved automatically: {lesson.id} as {lesson.forms[0]}" for lesson in summary.approved]
    if summary.archived:
        ids = [lesson.id for lesson in summary.archived]
        if len(ids) > _MOST_NAMED:
            ids[_MOST_NAMED:] = ["…"]
        lines.append(f"Archived after fading, until new evidence brings them back: {', '.join(ids)}")
    if summary.files:
        lines.append(f"Files written: {', '.join(summary.files)}")
    return lines


def _replays(summary: Summary) -> list[str]:
    from sessionwatch.review.trials import trial_lines

    if not summary.trials:
        return []
    lines = [f"  {line}" for trial in summary.trials for line in trial_lines(trial)]
    return ["Suggested checks, replayed over past sessions:", *lines]


def _waiting(summary: Summary) -> list[str]:
    if not summary.waiting:
        return []
    stops = {trial.lesson.id: len(trial.stopped_sessions) for trial in summary.trials}
    ranked = sorted(summary.waiting, key=lambda lesson: -max(lesson.count, stops.get(lesson.id, 0)))
    lines = [f"Waiting for your decision: {len(ranked)}. Decide with `sessionwatch approve ID`."]
    for lesson in ranked[:_MOST_NAMED]:
        source = f"written in {lesson.written_rule.file}" if lesson.written_rule else counted(lesson.count, "session")
        lines.append(f"  {lesson.id}  {lesson.title} ({source})")
    if len(ranked) > _MOST_NAMED:
        lines.append(f"  and {len(ranked) - _MOST_NAMED} more; `sessionwatch approve` walks through them all")
    return lines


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
