"""Choose what `replay` tries, and show the trials."""

from collections.abc import Iterator

from sessionwatch.checks.sentences import sentence
from sessionwatch.checks.triggers import CHECK
from sessionwatch.checks.validator import normal_checks
from sessionwatch.cli.output import print_json, progress, say, show, styled, warn, wrapped
from sessionwatch.core.project import Project
from sessionwatch.core.text import shorten
from sessionwatch.deliver.deliveries import entries_of, unknown_part
from sessionwatch.deliver.plan import parse_checks
from sessionwatch.lessons.lesson import APPROVED, REJECTED, RETIRED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.replay.trials import Trial, fill_in

SUGGESTED, WRITTEN = "suggested", "written"
_FIRING_KEYS = ("session", "anchor", "timestamp", "excerpt")


def run_replay(project: Project, references: list[str], written: list[str], *, as_json: bool) -> None:
    trials = _chosen(project, references, written)
    with progress("Replaying sessions") as update:
        sessions = fill_in(project, list(trials), update)
    if as_json:
        rows = [row for trial, standing in trials.items() for row in _rows(trial, standing)]
        print_json({"sessions": sessions, "checks": rows})
        return
    if not trials:
        say("No check or guard to replay. Try one with --check, or have them written by `sessionwatch audit`.")
    for number, (trial, standing) in enumerate(trials.items()):
        if number:
            say()
        if standing != WRITTEN:
            title = shorten(trial.lesson.title, 80)
            show(styled(trial.lesson.id, bold=True), styled(f"  {title}"), styled(f"  ({standing})", dim=True))
        show_trial(trial)


def show_trial(trial: Trial) -> None:
    for line in trial.lines():
        say(wrapped(line))
    warn(*trial.warnings)


def _chosen(project: Project, references: list[str], written: list[str]) -> dict[Trial, str]:
    """Return the named lessons' trials and then the written checks', or with neither those of all lessons."""
    checks = normal_checks(parse_checks(written))
    lessons = []
    if references:
        lessons = list({lesson.id: lesson for lesson in map(Library(project).require, references)}.values())
    elif not checks:
        lessons = [lesson for lesson in Library(project).store if lesson.status not in (REJECTED, RETIRED)]
    trials: dict[Trial, str] = {}
    for lesson in lessons:
        own = _trials_of(lesson)
        if references and not own and not checks:
            warn(f"{lesson.id} has no check or guard. Try one with `sessionwatch replay {lesson.id} --check CHECK`.")
        trials |= own
    only = lessons[0] if len(lessons) == 1 else None
    return trials | {Trial(only, [{"lesson": "", "as": CHECK, "check": check}]): WRITTEN for check in checks}


def _trials_of(lesson: Lesson) -> dict[Trial, str]:
    suggestions = [lesson.suggestion] if lesson.suggestion else []
    for part in filter(None, map(unknown_part, (*lesson.deliveries, *suggestions))):
        warn(f"{lesson.id} has {part}, which needs a newer sessionwatch and is not replayed.")
    approved, suggested = entries_of(lesson), entries_of(lesson, suggestions)
    trials = {Trial(lesson, approved): APPROVED}
    if any(entry not in approved for entry in suggested):
        trials[Trial(lesson, suggested)] = SUGGESTED
    return {trial: standing for trial, standing in trials.items() if trial.checks}


def _rows(trial: Trial, standing: str) -> Iterator[dict[str, object]]:
    lesson_id = None if standing == WRITTEN else trial.lesson.id
    warnings = trial.warnings
    for warning in warnings:
        warn(f"{lesson_id}: {warning}" if lesson_id else warning)
    for each in trial.checks:
        yield {
            "lesson": lesson_id,
            "check": each.written,
            "chances": len(each.chances),
            "fired": [{key: getattr(firing, key) for key in _FIRING_KEYS} for firing in each.fired],
            "sentence": sentence(each.check),
            "guessed": each.guesses,
            "warnings": warnings,
        }
