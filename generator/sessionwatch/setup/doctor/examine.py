"""The examinations: the settings, git, the tracker, the store, and whether what was approved reaches the agent."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sessionwatch.checks import trust
from sessionwatch.checks.triggers import newer_triggers, snoozed, trigger_problems
from sessionwatch.core import processes
from sessionwatch.core.config import load_config
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.git import ignored
from sessionwatch.core.project import Project, git_folder, plugin_root
from sessionwatch.core.text import counted
from sessionwatch.deliver import KINDS, SHORTCUT
from sessionwatch.deliver.approval import is_approved_in_the_future
from sessionwatch.deliver.deliveries import known
from sessionwatch.deliver.generate import plan_files
from sessionwatch.deliver.reach import reach_warnings
from sessionwatch.formats.spelling import local_time
from sessionwatch.generated.changes import some_of
from sessionwatch.hosts.claude.transcripts import kept_days
from sessionwatch.lessons.lesson import APPROVED
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.store import Store
from sessionwatch.mirrors.hosts import mirrored_hosts
from sessionwatch.mirrors.sync import sync_mirrors
from sessionwatch.review.written_rules import changed_rules
from sessionwatch.setup.doctor import OK, PROBLEM, WARNING, Finding, capture
from sessionwatch.trackers import check_login

MOST_FOLDERS_NAMED = 3
PROBE_SECONDS = 60

_LEARNED_FILES = (".claude/rules/learned-a.md", ".claude/skills/learned-a/SKILL.md")


class DoctorLine(NamedTuple):
    name: str
    status: str
    message: str


def examine(project: Project) -> list[DoctorLine]:
    """Returns what each examination found. One that fails is a problem, and the others go on."""
    hooks = capture.Capture(project)
    learned = Lessons(project)
    examinations: dict[str, Callable[[], Iterator[Finding]]] = {
        "capture": hooks.test_events,
        "python": python,
        "last event": hooks.last_event,
        "last failure": hooks.last_failure,
        "config": lambda: config(project),
        "place": lambda: place(project),
        "transcripts": lambda: transcripts(project),
        "store": learned.store,
        "rules": learned.deliveries,
        "chores": lambda: chores(project),
        "mirrors": learned.mirrors,
        "tracker": lambda: tracker(project),
        "skills": lambda: shadows(project),
    }
    lines = []
    for name, examination in examinations.items():
        for status, message in _findings_of(examination):
            lines.append(DoctorLine(name, status, message.replace(project.root + os.sep, "")))
    return lines


def _findings_of(examination: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from examination()
    except (SessionwatchError, OSError) as error:
        yield PROBLEM, str(error)


def chores(project: Project) -> Iterator[Finding]:
    for trigger, check in trust.untrusted(project):
        yield (
            WARNING,
            f"{trigger['lesson']}: the chore `{trust.shown(check)}` is not trusted on this machine, so the agent is "
            "asked to run it. `sessionwatch trust` lets it run by itself.",
        )


def python() -> Iterator[Finding]:
    probe = "import sys; assert sys.version_info >= (3, 9); print(sys.version.split()[0])"
    for name in ("python3", "python", "py"):
        path = processes.find_program(name)
        if path is None or _opens_apples_dialog(path):
            continue
        done = processes.run([path, "-I", "-c", probe], timeout=PROBE_SECONDS)
        if done.code == 0:
            version = done.out.decode(errors="replace").strip()
            yield OK, f"{version} on PATH for hooks, and {sys.version.split()[0]} for commands."
            return
    yield (
        WARNING,
        "Neither python3 nor python on PATH is 3.9 or newer, so hooks depend on finding one elsewhere. "
        "If no test event was recorded, install a newer Python.",
    )


def config(project: Project) -> Iterator[Finding]:
    problems = load_config(project).problems
    for problem in problems:
        yield PROBLEM, str(problem)
    if problems:
        return
    if os.path.exists(project.config) or os.path.exists(project.local_config):
        yield OK, "Valid."
    else:
        yield OK, "Defaults."


def place(project: Project) -> Iterator[Finding]:
    """Yields what there is to say about the project's folder. Mostly that is nothing."""
    if former := project.former_checkouts():
        named = ", ".join(former[:MOST_FOLDERS_NAMED])
        if len(former) > MOST_FOLDERS_NAMED:
            named += f" and {len(former) - MOST_FOLDERS_NAMED} more"
        yield OK, f"The project was moved, or a worktree removed. Sessions that began in {named} still count."
    for checkout in project.checkouts():
        if os.path.isfile(os.path.join(checkout, ".git")) and not os.path.isdir(git_folder(checkout)):
            yield (
                WARNING,
                (
                    f"The worktree {checkout} has lost its repository, as after a move, so its sessions are recorded "
                    "apart. Run `git worktree repair` in the main checkout."
                ),
            )
    hidden = ignored(project.root, _LEARNED_FILES)
    if hidden and not any(Path(project.root).glob(".claude/*/learned-*")):  # those that exist get their own warning
        folders = " and ".join(sorted(path.partition("/learned-")[0] for path in hidden))
        yield (
            WARNING,
            (
                f"git ignores {folders}, so what is approved there reaches no teammate and no cloud session. If it "
                "should, narrow the line in .gitignore, as from `.claude/` to `.claude/settings.local.json`."
            ),
        )


def transcripts(project: Project) -> Iterator[Finding]:
    kept = f"Claude Code deletes a session {counted(kept_days(project.root), 'day')} after its last use"
    yield OK, f"{kept}, and no review can read it then. To keep more, raise cleanupPeriodDays in its settings.json."


def tracker(project: Project) -> Iterator[Finding]:
    works, message = check_login(project, load_config(project)) or (True, "None in use.")
    yield OK if works else WARNING, message


def shadows(project: Project) -> Iterator[Finding]:
    found = []
    for name in sorted(os.listdir(os.path.join(plugin_root(), "skills"))):
        for top in (project.root, os.path.expanduser("~")):
            skill = os.path.join(top, ".claude", "skills", name, "SKILL.md")
            command = os.path.join(top, ".claude", "commands", f"{name}.md")
            found += [(name, path) for path in (skill, command) if os.path.isfile(path)]
    for name, path in found:
        yield WARNING, f"{project.relative(path)} shadows /{name}. Type /sessionwatch:{name} for ours."
    if not found:
        yield OK, "Nothing shadows /ai-session-watch."


def _opens_apples_dialog(python: str) -> bool:
    """Returns whether this is the stub that a Mac has without the developer tools. See hooks/can_run.sh."""
    selector = os.path.join(os.path.dirname(os.path.realpath(python)), "xcode-select")
    if not os.path.exists(selector):
        return False
    done = processes.run([selector, "--print-path"], timeout=PROBE_SECONDS)
    return done.code != 0 or not os.path.exists(done.out.strip() + b"/usr/bin/python3")


class Lessons:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._store: Store | None = None  # stays None if it cannot be read, and then `store` has said why

    def store(self) -> Iterator[Finding]:
        library = Library(self._project)
        self._store = library.store
        waiting = sum(lesson.is_waiting for lesson in library.store)
        lessons = counted(len(library.store), "lesson")
        yield OK, f"{lessons}, {waiting} waiting for a decision, {len(library.archive)} archived."

    def deliveries(self) -> Iterator[Finding]:
        for problem in trigger_problems(self._project):
            yield PROBLEM, str(problem)
        for problem in newer_triggers(self._project):
            yield WARNING, str(problem)
        if self._store is None:
            return
        yield OK, _tally(self._store)
        for lesson_id, until in snoozed(self._project).items():
            paused = f"{lesson_id} is snoozed for you until {local_time(until)}."
            yield WARNING, f"{paused} To end that: sessionwatch snooze {lesson_id} --days 0"
        planned = plan_files(self._project, self._store)
        if paths := [change.path for change in planned.changes]:
            yield PROBLEM, f"Out of step with the store: {some_of(paths, 3)}. Run `sessionwatch sync`."
        for message in planned.warnings + reach_warnings(self._project, self._store, self._store):
            yield WARNING, message
        for lesson in filter(is_approved_in_the_future, self._store):
            dated = f"{lesson.id} was approved on {lesson.approved_at[:10]}, which has not come yet: a clock was wrong."
            yield WARNING, f"{dated} Run `sessionwatch approve {lesson.id}` to date it today."
        for message in changed_rules(self._project, self._store).values():
            yield WARNING, message

    def mirrors(self) -> Iterator[Finding]:
        names = mirrored_hosts(self._project, load_config(self._project))
        if not names:
            yield OK, "None. `sessionwatch sync` makes them, if you use other agents."
            return
        result = sync_mirrors(self._project, names, write=False)
        for problem in result.problems:
            yield PROBLEM, str(problem)
        if result.changes:
            yield PROBLEM, f"{counted(len(result.changes), 'file')} out of date. Run `sessionwatch sync`."
        elif not result.problems:
            yield OK, f"Up to date for {', '.join(names)}."


def _tally(store: Store) -> str:
    """Returns how many deliveries of each kind are approved."""
    counts: Counter[str] = Counter()
    for lesson in store:
        if lesson.status == APPROVED:
            counts.update(delivery.form for delivery in known(lesson.deliveries))
    *most, last = [counted(counts[form], form) for form in KINDS if counts[form] or form != SHORTCUT]
    return f"{', '.join(most)} and {last}."
