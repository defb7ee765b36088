"""`doctor`: prove that capture works, and check everything that could keep a lesson from arriving."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.core.config import load_config
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.core.text import counted
from sessionwatch.deliver.generated import regenerate
from sessionwatch.enforce.triggers import GUARD, RECALL, load_rules
from sessionwatch.hosts.claude.playback import Playback
from sessionwatch.hosts.plugins import first_hook
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.store import load_store
from sessionwatch.mirrors import mirrored_hosts, sync_mirrors
from sessionwatch.observe.failures import last_failure
from sessionwatch.observe.log_reader import read_history
from sessionwatch.trackers import check_login

OK, WARNING, PROBLEM = "ok", "warning", "problem"

Finding = tuple[str, str]  # a status, and a message that ends in the remedy

_TEST_SESSION = "doctor-"


class Check(NamedTuple):
    name: str
    status: str
    message: str


def examine(project: Project) -> list[Check]:
    checks: list[Check] = []
    for name, check in _CHECKS.items():
        try:
            for status, message in check(project):
                checks.append(Check(name, status, message))
        except (SessionwatchError, OSError) as error:
            checks.append(Check(name, PROBLEM, str(error).replace(project.root + os.sep, "")))
    return checks


def _capture(project: Project) -> Iterator[Finding]:
    if os.environ.get("SESSIONWATCH_OFF", "") not in ("", "0"):
        yield PROBLEM, "SESSIONWATCH_OFF is set, so hooks do nothing. Unset it."
        return
    if not load_config(project).enabled:
        yield PROBLEM, 'The config says "enabled": false, so hooks do nothing. Remove that setting.'
        return
    hooks = {host: hook for host in hosts.HOSTS if (hook := hosts.module(host, "setup").registered_hook())}
    if not hooks:
        yield WARNING, "No agent has the plugin installed. Run `sessionwatch install`, unless you use --plugin-dir."
    for host, hook in (hooks or {"the bundled hook": first_hook([plugin_root()])}).items():
        session = f"{_TEST_SESSION}{uuid.uuid4().hex[:8]}"
        if hook:
            Playback(hook, project.root, session).prompt("test")
        if any(event.session == session for event in read_history(project).events):
            yield OK, f"A test event was recorded through {host}."
        else:
            yield (
                PROBLEM,
                (
                    f"A test event through {host} was not recorded. Hooks need Python 3.9 or newer on PATH, and "
                    f"to write {project.relative(project.state)}. If both hold, run `sessionwatch install` again."
                ),
            )


def _python(_: Project) -> Iterator[Finding]:
    probe = "import sys; assert sys.version_info >= (3, 9); print(sys.version.split()[0])"
    for path in filter(None, map(shutil.which, ("python3", "python", "py"))):
        done = subprocess.run([path, "-c", probe], capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode == 0:
            yield OK, f"{done.stdout.strip()} on PATH for hooks, and {sys.version.split()[0]} for commands."
            return
    yield WARNING, "Neither python3 nor python on PATH is 3.9 or newer, which hooks need. Install a newer Python."


def _last_event(project: Project) -> Iterator[Finding]:
    history = read_history(project)
    real = [event for event in history.events if not event.session.startswith(_TEST_SESSION)]
    unheard = [hosts.module(host, "setup") for host in hosts.HOSTS if all(event.host != host for event in real)]
    silent = [setup for setup in unheard if setup.registered_hook()]
    if real:
        yield OK, f"{real[-1].timestamp} from {real[-1].host}; {counted(len(real), 'event')} in the log."
    if silent:
        yield WARNING, "\n".join(f"{setup.NAME} has sent no event here yet. {setup.NEXT_STEP}" for setup in silent)
    elif not real:
        yield WARNING, "None yet. Start a new session of your agent in this project."
    if history.skipped_lines:
        yield OK, f"{counted(history.skipped_lines, 'damaged line')} passed over; retention removes such lines."


def _last_failure(project: Project) -> Iterator[Finding]:
    if not (failure := last_failure(project)):
        yield OK, "None."
        return
    told = f"{failure.get('error')} at {failure.get('place')}, {failure.get('timestamp')}."
    yield (
        WARNING if str(failure.get("timestamp"))[:10] == events.timestamp()[:10] else OK,
        (f"{told} If no check here explains it and it goes on, please report it."),
    )


def _config(project: Project) -> Iterator[Finding]:
    problems = load_config(project).problems
    yield from ((PROBLEM, str(problem).replace(project.root + os.sep, "")) for problem in problems)
    if not problems:
        yield OK, "Valid." if os.path.exists(project.config) or os.path.exists(project.local_config) else "Defaults."


def _store(project: Project) -> Iterator[Finding]:
    library = Library(project)
    waiting = sum(lesson.is_waiting for lesson in library.store)
    yield (
        OK,
        f"{counted(len(library.store), 'lesson')}, {waiting} waiting for a decision, {len(library.archive)} archived.",
    )


def _rules(project: Project) -> Iterator[Finding]:
    forms = [rule["as"] for rule in load_rules(project)]
    yield OK, f"{counted(forms.count(GUARD), 'guard')} and {counted(forms.count(RECALL), 'recall')}."
    try:
        store = load_store(project)
    except SessionwatchError:  # the check of the store has said why
        return
    if changes := regenerate(project, store, write=False).changes:
        paths = ", ".join(project.relative(change.path) for change in changes[:3])
        yield PROBLEM, f"Out of step with the store: {paths}. Run `sessionwatch sync`."


def _mirrors(project: Project) -> Iterator[Finding]:
    names = mirrored_hosts(project, load_config(project))
    if not names:
        yield OK, "None. `sessionwatch sync` makes them, if you use other agents."
        return
    outcome = sync_mirrors(project, names, write=False)
    yield from ((PROBLEM, str(problem).replace(project.root + os.sep, "")) for problem in outcome.problems)
    if outcome.changes:
        yield PROBLEM, f"{counted(len(outcome.changes), 'file')} out of date. Run `sessionwatch sync`."
    elif not outcome.problems:
        yield OK, f"Up to date for {', '.join(names)}."


def _tracker(project: Project) -> Iterator[Finding]:
    works, message = check_login(project, load_config(project)) or (True, "None in use.")
    yield OK if works else WARNING, message


def _shadows(project: Project) -> Iterator[Finding]:
    places = [
        (name, path)
        for name in sorted(os.listdir(os.path.join(plugin_root(), "skills")))
        for top in (project.root, os.path.expanduser("~"))
        for place in (("skills", name, "SKILL.md"), ("commands", f"{name}.md"))
        if os.path.isfile(path := os.path.join(top, ".claude", *place))
    ]
    for name, path in places:
        yield WARNING, f"{project.relative(path)} shadows /{name}. Type /sessionwatch:{name} for ours."
    if not places:
        yield OK, "Nothing shadows /ai-session-watch."


_CHECKS: dict[str, Callable[[Project], Iterator[Finding]]] = {
    "capture": _capture,
    "python": _python,
    "last event": _last_event,
    "last failure": _last_failure,
    "config": _config,
    "store": _store,
    "rules": _rules,
    "mirrors": _mirrors,
    "tracker": _tracker,
    "skills": _shadows,
}
