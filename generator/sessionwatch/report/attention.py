"""Why a lesson needs a person's attention, and what to do about each concern. Nothing is retired automatically."""

from __future__ import annotations

import os
import re
import shlex
import time
from collections.abc import Iterator
from functools import cached_property

from sessionwatch.checks.language import HOLD, MOMENTS, REMIND
from sessionwatch.checks.matching import matches_any
from sessionwatch.core import events
from sessionwatch.core.git import git_names, ignored
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.deliver.deliveries import tidy
from sessionwatch.deliver.steps import approve_command, step_up
from sessionwatch.formats.spelling import parse_time
from sessionwatch.records.retention import DAY
from sessionwatch.records.sessions import RAN
from sessionwatch.report.chances import FULL_HOST, Measure
from sessionwatch.report.results import NOT_HELPING

BROKEN, NOISY, CONTRADICTED, UNUSED, FILE_GONE = "broken", "noisy", "contradicted", "unused", "file-gone"
UNUSED_DAYS = 60
UNUSED_SESSIONS = 20
MIN_OVERRIDDEN = 3

_FILE_NAME = re.compile(r"(?<![\w./~$-])(?:\./)?((?:[\w.-]+/)*[\w-]*(?:\.[\w-]+)+|(?:[\w.-]+/)+[\w-]*|[A-Z]\w+file)")
_DELETIONS = ("-z", "--diff-filter=D", "--no-renames", "--relative", "--name-only")


def concerns_of(measure: Measure, files: ProjectFiles) -> dict[str, str]:
    """Return each concern's name, with the concern in words."""
    lesson, counts = measure.lesson, measure.counts
    concerns = {}
    if missed := _still_missed(measure.missed_in, measure.spoke_in):
        concerns[BROKEN] = f"broken: it should have acted in {missed}, and did not"
    elif missed := _still_missed(measure.rule_missed_in, measure.rule_loaded_in):
        concerns[BROKEN] = f"broken: its rule was not loaded in {missed} (is its file on every branch?)"
    held, overridden = measure.acts[events.HELD], measure.acts[events.OVERRIDDEN]
    if measure.subject.holds and overridden >= MIN_OVERRIDDEN and 2 * overridden > held:
        concerns[NOISY] = f"noisy: {overridden:,} of its {held:,} holds were overridden"
    if lesson.contradictions:
        concerns[CONTRADICTED] = f"contradicted in {counted(len(lesson.contradictions), 'session')}"
    # With nothing to compare it with, as on a new teammate's machine, a rare recurrence is no reason to give up.
    is_frequent = 2 * counts.after.recurred > counts.after.chances
    if measure.result == NOT_HELPING and (counts.before.recurred or is_frequent):
        concerns[NOT_HELPING] = "not helping"
    if idle := _idle_sessions(measure):
        concerns[UNUSED] = f"unused in the last {counted(idle, 'session')}"
    if gone := files.gone(measure.subject.paths, " ".join([lesson.trigger, lesson.action, *lesson.steps])):
        concerns[FILE_GONE] = f"names {', '.join(gone)}, which {'is' if len(gone) == 1 else 'are'} gone"
    return concerns


def remedies(measure: Measure, concerns: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield what a person can do about these concerns, the likeliest first, each with its command."""
    lesson = measure.lesson
    if BROKEN in concerns:
        yield _mending(measure)
        if concerns.keys() <= {BROKEN, NOT_HELPING}:  # a delivery that did not act has not been tried
            return
    elif NOISY in concerns:
        yield "narrow it", f"sessionwatch except {shlex.quote(lesson.id)} --path GLOB"
        checks = list(measure.subject.checks.values())
        softer = [{**check, "then": REMIND} if check["then"] == HOLD else check for check in checks]
        if softer != checks and all(REMIND in MOMENTS[check["at"]] for check in checks):
            others = [delivery for delivery in lesson.deliveries if delivery.form != "check"]
            yield "soften it", approve_command(lesson, [*others, tidy("check", {"checks": softer})])
    elif concerns.keys() == {NOT_HELPING} and (step := step_up(lesson)):
        yield "step up", step.command
    if concerns:
        yield "retire it", f"sessionwatch retire {shlex.quote(lesson.id)}"


def _still_missed(missed: set[int], acted: set[int]) -> str:
    """Return in words how many sessions were missed since the last in which it acted. A mended fault is none."""
    last = max(acted, default=-1)
    count = sum(place > last for place in missed)
    return counted(count, "session") if count else ""


def _mending(measure: Measure) -> tuple[str, str]:
    if measure.dates.absent:
        return "write it again", "sessionwatch sync"
    if measure.missed_in and (host := measure.sessions.all[max(measure.missed_in)].record.host) != FULL_HOST:
        return "install the hooks", f"sessionwatch install --host {host}"
    return "find the cause", "sessionwatch doctor"


def _idle_sessions(measure: Measure) -> int:
    """Count the sessions since it last came up, if enough time and work have passed. Either alone proves nothing."""
    subject = measure.subject
    if subject.forbids or not (subject.programs or subject.paths or subject.checks or subject.is_shortcut):
        return 0
    last = max(measure.dates.since, parse_time(measure.lesson.last_seen), measure.after.last_time)
    if last > events.timestamp(time.time() - UNUSED_DAYS * DAY):
        return 0
    idle = sum(bool(session.record.of(RAN)) for session in measure.sessions.all if session.record.started > last)
    return idle if idle >= UNUSED_SESSIONS else 0


class ProjectFiles:
    """The project's files, now and in its history. Without git nothing is known to be gone."""

    def __init__(self, project: Project) -> None:
        self.root = project.root

    def gone(self, paths: list[str], text: str) -> list[str]:
        """Return those of the globs, and of the file names in the text, whose files were deleted."""
        named = [name.rstrip(".") for name in _FILE_NAME.findall(text)]
        return [name for name in dict.fromkeys([*paths, *named]) if name.strip("./") and self._is_gone(name)]

    def _is_gone(self, name: str) -> bool:
        # A name that never was a file is not gone: it may be `Node.js`, or a file that must never be made.
        if os.path.lexists(os.path.join(self.root, name)) or not _names_any(name, self._removed):
            return False
        # A file that left git for .gitignore, such as .env, is one that people still have.
        return not _names_any(name, self._present) and not ignored(self.root, [name])

    @cached_property
    def _present(self) -> set[str]:
        listed = git_names(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return {path for path in listed if os.path.lexists(os.path.join(self.root, path))}

    @cached_property
    def _removed(self) -> set[str]:
        committed = git_names(self.root, "log", "--max-count=500", "--format=", *_DELETIONS)
        return {*committed, *git_names(self.root, "diff", *_DELETIONS, "HEAD")}


def _names_any(glob: str, paths: set[str]) -> bool:
    """Say whether the glob matches one of the paths from any folder, as prose may name it."""
    literal = max(re.split(r"\{.*?\}|\[.*?\]|[*?/]", glob), key=len)
    return any(matches_any([f"**/{glob}"], path) for path in paths if literal in path)
