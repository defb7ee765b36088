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
        say("\n".join([*_results(summary), *_closing(summary)]))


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
    lines = [f"Approved automatically: {lesson.id} as {lesson.deliveries[0].form}" for lesson in summary.approved]
    if summary.archived:
        ids = [lesson.id for lesson in summary.archived]
        if len(ids) > _MOST_NAMED:
            ids[_MOST_NAMED:] = ["…"]
        lines.append(f"Archived after fading, until new evidence brings them back: {', '.join(ids)}")
    if summary.files:
        lines.append(f"Files written: {', '.join(summary.files)}")
    steps = summary.next_steps()
    if summary.new and not steps and not summary.approved:
        steps = ["a lesson is proposed once three sessions show it. To use one now: `sessionwatch approve ID`"]
    return lines + [f"Next: {step}" for step in steps]


def _describe(lesson: Lesson) -> str:
    facts = [counted(lesson.count, "session"), f"confidence {lesson.confidence}"]
    if lesson.contradictions:
        facts.append(f"contradicted in {len(lesson.contradictions)}")
    if not lesson.is_open:
        facts.append(lesson.status)
    return f"{lesson.id}  {lesson.title} ({', '.join(facts)})"


def _values(work_item: dict[str, object]) -> str:
    return " ".join(str(value) for value in work_item.values() if value)
