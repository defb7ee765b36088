"""Do the hooks run? Send a test event as each host would, then read the log once for it and for real ones."""

from __future__ import annotations

import os
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sessionwatch import __version__, hosts
from sessionwatch.core import events
from sessionwatch.core.config import load_config
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.core.text import counted
from sessionwatch.hosts.claude.playback import Playback
from sessionwatch.hosts.fields import text_at
from sessionwatch.hosts.plugins import Hook, first_hook, read_object
from sessionwatch.hosts.setups import setup_of
from sessionwatch.records.failures import load_failure
from sessionwatch.records.log import read_log
from sessionwatch.setup.doctor import OK, PROBLEM, WARNING, Finding

_TEST_SESSION = "doctor-"


@dataclass
class _Log:
    """All that is kept of the log."""

    count: int = 0
    last: Event | None = None
    hosts: set[str] = field(default_factory=set)
    test_sessions: set[str] = field(default_factory=set)
    skipped_lines: int = 0


class Capture:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._installed: list[str] = []
        self._sent: dict[str, tuple[str, str]] = {}  # for each test session: what it went through, and the shell
        self._log: _Log | None = None

    def test_events(self) -> Iterator[Finding]:
        if os.environ.get("SESSIONWATCH_OFF", "") not in ("", "0"):
            yield PROBLEM, "SESSIONWATCH_OFF is set, so hooks do nothing. Unset it."
            return
        if not load_config(self._project).enabled:
            yield PROBLEM, 'The config says "enabled": false, so hooks do nothing. Remove that setting.'
            return
        for host in hosts.HOSTS:
            try:
                yield from self._send_as(host)
            except SessionwatchError as error:
                yield PROBLEM, f"{hosts.record(host).title}: {error}"
        if not self._installed:
            yield WARNING, "No agent has the plugin installed. Run `sessionwatch install`, unless you use --plugin-dir."
            self._send("the bundled hook", self._bundled_playback())
        for session, (route, shell) in self._sent.items():
            if session in self._read_log().test_sessions:
                yield OK, f"A test event was recorded through {route}."
            else:
                yield PROBLEM, self._not_recorded(route, shell)

    def last_event(self) -> Iterator[Finding]:
        log = self._read_log()
        if log.last:
            yield OK, f"{log.last.timestamp} from {log.last.host}; {counted(log.count, 'event')} in the log."
        for host in self._installed:
            if host not in log.hosts:
                yield WARNING, f"{hosts.record(host).title} has sent no event here yet. {setup_of(host).NEXT_STEP}"
        if not log.last and not self._installed:
            yield WARNING, "None yet. Start a new session of your agent in this project."
        if log.skipped_lines:
            yield OK, f"{counted(log.skipped_lines, 'damaged line')} passed over; retention removes such lines."

    def last_failure(self) -> Iterator[Finding]:
        failure = load_failure(self._project)
        if failure is None:
            yield OK, "None."
            return
        is_of_today = failure.timestamp[:10] == events.timestamp()[:10]
        status = WARNING if is_of_today else OK
        yield status, f"{failure.error} at {failure.place}, {failure.timestamp}. {failure.advice}"

    def _send_as(self, host: str) -> Iterator[Finding]:
        setup = setup_of(host)
        hook = setup.registered_hook()
        if hook is None:
            return
        self._installed.append(host)
        version = _version_behind(hook)
        if version and version != __version__:
            yield (
                WARNING,
                f"{hosts.record(host).title} has version {version} of the plugin, and this command is {__version__}. "
                f"Upgrade the older one; `sessionwatch install --host {host}` gives it this version.",
            )
        self._send(host, Playback(setup.hook_shell(), hook, self._project.root, _new_session()))

    def _bundled_playback(self) -> Playback:
        """Returns a session with this plugin's hook. On Windows the shell depends on the host, so none is tried."""
        hook = first_hook([plugin_root()])
        if hook is None or sys.platform == "win32":
            return Playback.bundled(self._project.root, _new_session())
        return Playback(setup_of("claude").hook_shell(), hook, self._project.root, _new_session())

    def _send(self, route: str, playback: Playback) -> None:
        playback.prompt("test")
        self._sent[playback.session] = (route, Path(playback.shell[0]).stem)

    def _not_recorded(self, route: str, shell: str) -> str:
        return (
            f"A test event through {route} was not recorded. There, {shell} runs the hooks. They need Python 3.9 or "
            f"newer on PATH, and to write {self._project.relative(self._project.state)}. If both hold, run "
            "`sessionwatch install` again."
        )

    def _read_log(self) -> _Log:
        if self._log is not None:
            return self._log
        self._log = log = _Log()
        reader = read_log(self._project)
        for event in reader:
            if event.session in self._sent:
                log.test_sessions.add(event.session)
            elif not event.session.startswith(_TEST_SESSION):
                log.count += 1
                log.last = event
                log.hosts.add(event.host)
        log.skipped_lines = reader.skipped_lines
        return log


def _version_behind(hook: Hook) -> str:
    plugin = hook.environment.get("CLAUDE_PLUGIN_ROOT")
    if plugin is None:
        return ""
    return text_at(read_object(plugin, "plugin.json"), "version")


def _new_session() -> str:
    return f"{_TEST_SESSION}{uuid.uuid4().hex[:8]}"
