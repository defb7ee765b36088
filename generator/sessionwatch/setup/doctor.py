"""`doctor`: prove that capture works, and check everything that could keep a lesson from arriving."""

import os
import sys
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sessionwatch import __version__, hosts
from sessionwatch.checks import trust
from sessionwatch.checks.triggers import snoozed, trigger_files
from sessionwatch.core import events, processes
from sessionwatch.core.config import load_config
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.git import ignored
from sessionwatch.core.jsonfile import read_object
from sessionwatch.core.project import Project, git_folder, plugin_root
from sessionwatch.core.text import counted
from sessionwatch.deliver import KINDS, SHORTCUT
from sessionwatch.deliver.approval import is_approved_in_the_future
from sessionwatch.deliver.deliveries import known
from sessionwatch.deliver.generate import plan_files
from sessionwatch.deliver.reach import reach_warnings
from sessionwatch.formats.spelling import local_time
from sessionwatch.generated.changes import some_of
from sessionwatch.hosts.claude.playback import Playback
from sessionwatch.hosts.claude.transcripts import kept_days
from sessionwatch.hosts.fields import text_at
from sessionwatch.hosts.setups import Hook, first_hook, setup_of
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.store import Store
from sessionwatch.mirrors.hosts import mirrored_hosts
from sessionwatch.mirrors.sync import sync_mirrors
from sessionwatch.records.failures import load_failure
from sessionwatch.records.log import read_log
from sessionwatch.review.written_rules import changed_rules
from sessionwatch.trackers.filing import find_tracker

OK, WARNING, PROBLEM = "ok", "warning", "problem"

Finding = tuple[str, str]  # a status, and a message that ends in the remedy

PROBE_SECONDS = 60

_LEARNED_FILES = (".claude/rules/learned-a.md", ".claude/skills/learned-a/SKILL.md")

_TEST_SESSION = "doctor-"


class DoctorLine(NamedTuple):
    name: str
    status: str
    message: str


def examine(project: Project) -> list[DoctorLine]:
    """Returns what each examination found. One that fails is a problem, and the others go on."""
    hooks = Capture(project)
    learned = Lessons(project)
    examinations: dict[str, Callable[[], Iterator[Finding]]] = {
        "capture": hooks.test_events,
        "python": python,
        "last event": hooks.last_event,
        "last failure": lambda: last_failure(project),
        "config": lambda: config(project),
        "place": lambda: place(project),
        "transcripts": lambda: transcripts(project),
        "store": learned.store,
        "rules": learned.deliveries,
        "chores": lambda: chores(project),
        "mirrors": lambda: mirrors(project),
        "tracker": lambda: tracker(project),
        "skills": lambda: shadows(project),
    }
    lines = []
    for name, examination in examinations.items():
        try:
            for status, message in examination():
                lines.append(DoctorLine(name, status, message))
        except (SessionwatchError, OSError) as error:
            lines.append(DoctorLine(name, PROBLEM, str(error)))
    return [line._replace(message=line.message.replace(project.root + os.sep, "")) for line in lines]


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
        if done.returncode == 0:
            version = done.stdout.decode(errors="replace").strip()
            yield OK, f"{version} on PATH for hooks, and {sys.version.split()[0]} for commands."
            return
    yield (
        WARNING,
        "Neither python3 nor python on PATH is 3.9 or newer, so hooks depend on finding one elsewhere. "
        "If no test event was recorded, install a newer Python.",
    )


def last_failure(project: Project) -> Iterator[Finding]:
    when, words = load_failure(project) or ("", "None.")
    is_of_today = when[:10] == events.timestamp()[:10]
    yield WARNING if is_of_today else OK, words


def config(project: Project) -> Iterator[Finding]:
    if problems := load_config(project).problems:
        yield from ((PROBLEM, str(problem)) for problem in problems)
    elif os.path.exists(project.config) or os.path.exists(project.local_config):
        yield OK, "Valid."
    else:
        yield OK, "Defaults."


def place(project: Project) -> Iterator[Finding]:
    """Yields what there is to say about the project's folder. Mostly that is nothing."""
    if former := project.former_checkouts():
        yield (
            OK,
            f"The project was moved, or a worktree removed. Sessions that began in {some_of(former, 3)} still count.",
        )
    for checkout in project.checkouts():
        if os.path.isfile(os.path.join(checkout, ".git")) and not os.path.isdir(git_folder(checkout)):
            yield (
                WARNING,
                f"The worktree {checkout} has lost its repository, as after a move, so its sessions are recorded "
                "apart. Run `git worktree repair` in the main checkout.",
            )
    hidden = ignored(project.root, _LEARNED_FILES)
    if hidden and not any(Path(project.root).glob(".claude/*/learned-*")):  # those that exist get their own warning
        folders = " and ".join(sorted(path.partition("/learned-")[0] for path in hidden))
        yield (
            WARNING,
            f"git ignores {folders}, so what is approved there reaches no teammate and no cloud session. If it "
            "should, narrow the line in .gitignore, as from `.claude/` to `.claude/settings.local.json`.",
        )


def transcripts(project: Project) -> Iterator[Finding]:
    kept = f"Claude Code deletes a session {counted(kept_days(project.root), 'day')} after its last use"
    yield OK, f"{kept}, and no review can read it then. To keep more, raise cleanupPeriodDays in its settings.json."


def mirrors(project: Project) -> Iterator[Finding]:
    names = mirrored_hosts(project, load_config(project))
    if not names:
        yield OK, "None. `sessionwatch sync` makes them, if you use other agents."
        return
    result = sync_mirrors(project, names, write=False)
    for problem in result.problems:
        yield PROBLEM, str(problem)
    if result.changes:
        yield PROBLEM, f"{counted(len(result.changes), 'file')} out of date. Run `sessionwatch sync`."
    elif not result.problems:
        yield OK, f"Up to date for {', '.join(names)}."


def tracker(project: Project) -> Iterator[Finding]:
    try:
        if found := find_tracker(project, load_config(project)):
            found.check()
            yield OK, f"Logged in to {found.name}, and this project's work items can be read."
        else:
            yield OK, "None in use."
    except (SessionwatchError, OSError) as error:
        yield WARNING, str(error)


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
    return done.returncode != 0 or not os.path.exists(done.stdout.strip() + b"/usr/bin/python3")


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
        for problem in trigger_files(self._project).problems:
            yield PROBLEM, str(problem)
        for problem in trigger_files(self._project).newer:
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


def _tally(store: Store) -> str:
    """Returns how many deliveries of each kind are approved."""
    counts = Counter(delivery.form for lesson in store for delivery in known(lesson.deliveries))
    *most, last = [counted(counts[form], form) for form in KINDS if counts[form] or form != SHORTCUT]
    return f"{', '.join(most)} and {last}."


class _Log:
    """All that is kept of the log."""

    def __init__(self, project: Project) -> None:
        self.events_by_host: Counter[str] = Counter()
        self.last: events.Event | None = None
        self.test_sessions = set()
        reader = read_log(project)
        for event in reader:
            if event.session.startswith(_TEST_SESSION):
                self.test_sessions.add(event.session)
            else:
                self.events_by_host[event.host] += 1
                self.last = event
        self.skipped_lines = reader.skipped_lines


class Capture:
    """Do the hooks run? Send a test event as each host would, then read the log once for it and for real ones."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._installed: list[str] = []

    def test_events(self) -> Iterator[Finding]:
        if os.environ.get("SESSIONWATCH_OFF", "") not in ("", "0"):
            yield PROBLEM, "SESSIONWATCH_OFF is set, so hooks do nothing. Unset it."
            return
        if not load_config(self._project).enabled:
            yield PROBLEM, 'The config says "enabled": false, so hooks do nothing. Remove that setting.'
            return
        sent = {}  # each test session, by what it went through
        for host in hosts.HOSTS:
            try:
                if hook := setup_of(host).registered_hook():
                    self._installed.append(host)
                    yield from _other_version(host, hook)
                    sent[host] = self._send(hook, host)
            except SessionwatchError as error:
                yield PROBLEM, f"{hosts.record(host).title}: {error}"
        if not self._installed:
            yield WARNING, "No agent has the plugin installed. Run `sessionwatch install`, unless you use --plugin-dir."
            hook = None if sys.platform == "win32" else first_hook([plugin_root()])  # there each host has its own shell
            sent["the bundled hook"] = self._send(hook, "claude")
        for route, playback in sent.items():
            shell = Path(playback.shell[0]).stem
            if playback.session in self._log.test_sessions:
                yield OK, f"A test event was recorded through {route}."
            else:
                yield (
                    PROBLEM,
                    f"A test event through {route} was not recorded. There, {shell} runs the hooks. They need Python "
                    f"3.9 or newer on PATH, and to write {self._project.relative(self._project.state)}. If both hold, "
                    "run `sessionwatch install` again.",
                )

    def last_event(self) -> Iterator[Finding]:
        log = self._log
        if log.last:
            count = counted(log.events_by_host.total(), "event")
            yield OK, f"{log.last.timestamp} from {log.last.host}; {count} in the log."
        for host in self._installed:
            if host not in log.events_by_host:
                yield WARNING, f"{hosts.record(host).title} has sent no event here yet. {setup_of(host).NEXT_STEP}"
        if not log.last and not self._installed:
            yield WARNING, "None yet. Start a new session of your agent in this project."
        if log.skipped_lines:
            yield OK, f"{counted(log.skipped_lines, 'damaged line')} passed over; retention removes such lines."

    def _send(self, hook: Hook | None, host: str) -> Playback:
        """Returns a session of one prompt. Without a hook it goes straight to this plugin's, through no shell."""
        session = f"{_TEST_SESSION}{uuid.uuid4().hex[:8]}"
        if hook:
            playback = Playback(setup_of(host).hook_shell(), hook, self._project.root, session)
        else:
            playback = Playback.bundled(self._project.root, session)
        playback.prompt("test")
        return playback

    @cached_property
    def _log(self) -> _Log:
        return _Log(self._project)


def _other_version(host: str, hook: Hook) -> Iterator[Finding]:
    plugin = hook.environment.get("CLAUDE_PLUGIN_ROOT")
    version = plugin and text_at(read_object(plugin, "plugin.json"), "version")
    if version and version != __version__:
        yield (
            WARNING,
            f"{hosts.record(host).title} has version {version} of the plugin, and this command is {__version__}. "
            f"Upgrade the older one; `sessionwatch install --host {host}` gives it this version.",
        )
