"""Find where some checks would have spoken in each past session, and about what."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from sessionwatch.checks import language
from sessionwatch.checks.language import Check
from sessionwatch.checks.situation import Situation
from sessionwatch.checks.triggers import CHECK, Trigger
from sessionwatch.core import events, startup
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import for_sharing
from sessionwatch.core.text import shorten
from sessionwatch.replay.replayer import (
    Files,
    ReplayedTriggers,
    Replayer,
    map_whole_sessions,
    session_events,
    whole_sessions,
)
from sessionwatch.sessions.sessions import Progress

MAX_EXCERPT_CHARS = 100


@dataclass(frozen=True)
class Firing:
    """One time that a check would have spoken. The texts are redacted."""

    session: str
    anchor: str
    timestamp: str
    excerpt: str
    branch: str
    asked: str  # the person's last prompt


@dataclass
class PastSession:
    """What the checks would have done in a session and its forks. A check is known by its place in the list."""

    ids: list[str]
    origin: str
    started: str = ""
    calls: dict[str, str] = field(default_factory=dict)  # the time of each that ran or changed something, by its id
    prompts: dict[str, str] = field(default_factory=dict)  # the time of each, by the hash of its anchor
    failures: dict[str, str] = field(default_factory=dict)  # the same
    chances: dict[int, str] = field(default_factory=dict)  # when each check first applied
    fired: dict[int, list[Firing]] = field(default_factory=dict)

    def add_fork(self, fork: PastSession) -> None:
        """Add a fork. What it copied from its parent counts once."""
        self.ids += fork.ids
        self.calls |= fork.calls
        self.prompts |= fork.prompts
        self.failures |= fork.failures
        self.chances = fork.chances | self.chances
        for place, firings in fork.fired.items():
            known = self.fired.setdefault(place, [])
            copied = {(firing.anchor, firing.timestamp) for firing in known}
            known += [firing for firing in firings if (firing.anchor, firing.timestamp) not in copied]


def find_firings(project: Project, groups: Sequence[list[Check]], on_progress: Progress | None) -> list[PastSession]:
    """Return the project's past sessions, oldest first, each read once. A group of checks acts as one lesson."""
    entries: list[Trigger] = []
    for number, group in enumerate(groups):
        for check in group:
            entries.append({"lesson": str(number), "as": CHECK, "check": check, "text": str(len(entries))})
    read = partial(_read, project, ReplayedTriggers(entries))
    parts = map_whole_sessions(read, whole_sessions(project), on_progress)
    sessions: dict[str, PastSession] = {}
    for part in sorted(parts, key=lambda part: (part.started, part.ids)):
        if sessions.setdefault(part.origin, part) is not part:
            sessions[part.origin].add_fork(part)
    return list(sessions.values())


def _read(project: Project, triggers: ReplayedTriggers, files: Files) -> PastSession:
    session = PastSession([files[0].id], files[0].origin or files[0].path)
    replayer = Replayer(project, triggers)
    asked = ""
    for event in session_events(files):
        time = event.timestamp
        session.started = session.started or time
        if event.kind == events.CALL and event.action in (events.RUN, events.EDIT):
            session.calls[event.id] = time
        elif (event.kind == events.PROMPT or event.by_person) and not event.agent:
            session.prompts[startup.digest(event.id)] = time
            asked = event.text
        elif event.outcome != events.OK:
            session.failures[startup.digest(event.id)] = time
        for reaction in replayer.react(event):
            place = int(reaction.trigger["text"])
            session.chances.setdefault(place, time)
            if reaction.strength and replayer.now:
                subject = _subject(reaction.trigger["check"], replayer.now, project.root)
                texts = [_excerpt(text, project.root) for text in (subject, event.branch, asked)]
                session.fired.setdefault(place, []).append(Firing(files[0].id, event.id, time, *texts))
    return session


def _subject(check: Check, now: Situation, root: str) -> str:
    """Return the command, the changed file, or the line of text that made a check speak."""
    event, match = now.event, check.get("match", [])
    phrases = check.get("if", {}).get("text", [])
    if check["at"] == language.EDIT and not 0 < len(event.command) <= MAX_EXCERPT_CHARS:
        edits = now.call.edits_of(match)
        paths = " ".join(dict.fromkeys(edit.path for edit in edits))
        line = _line_with(phrases, event.change[1] if event.change else event.command)
        return f"{event.tool} {paths}: {line}".removesuffix(": ")
    if event.kind == events.CALL and event.command:
        return _from_matched_command(now, match, root)
    if check["at"] == language.SKILL:
        return f"/{event.skill} {event.text}"
    if check["at"] == language.TOOL:
        return f"{event.tool} {startup.spaced_dumps(event.arguments, ensure_ascii=False)}"
    return _line_with([*phrases, *match], event.text) or event.text or event.command


def _from_matched_command(now: Situation, prefixes: list[str], root: str) -> str:
    """Return the line, without its start if the command that matched would otherwise be cut off."""
    line = now.event.command.replace(f"{root}/", "")
    for command in now.call.matching(prefixes)[:1]:
        start = line.find(" ".join(command.words[:2]))
        if len(line) > MAX_EXCERPT_CHARS and start > MAX_EXCERPT_CHARS // 2:
            return f"… {line[start:]}"
    return line


def _line_with(phrases: list[str], text: str) -> str:
    lines = (line for phrase in phrases for line in text.splitlines() if phrase.casefold() in line.casefold())
    return next(lines, "")


@lru_cache(maxsize=16)  # several checks often speak at one event, or after one prompt
def _excerpt(text: str, root: str) -> str:
    """Return one short line that a reviewing model may see, with paths from the project's root."""
    return shorten(for_sharing(text[: 24 * MAX_EXCERPT_CHARS], root), MAX_EXCERPT_CHARS)
