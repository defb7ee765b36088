"""A project's folders, branches and usual commands in a few lines, so that a model need not guess them for a check."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import PurePosixPath

from sessionwatch.core import events
from sessionwatch.core.git import git_names
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.core.redaction import excerpt
from sessionwatch.sessions.sessions import Transcript, map_sessions, past_sessions
from sessionwatch.shell import syntax
from sessionwatch.shell.programs import INCIDENTAL

_DEPTH = 3
_ENDINGS_EACH = 3
_NEWEST_TRANSCRIPTS = 80
_COMMAND_WORDS = 3
_MOST_BRANCHES = 4
_FOLDER_CHARS = 1_300
_COMMAND_CHARS = 1_100
_PLAIN_WORD = re.compile(r"[A-Za-z][A-Za-z0-9:_-]{0,29}")


def project_layout(project: Project) -> dict[str, str]:
    """Returns each list that has anything in it, by its name."""
    commands: Counter[str] = Counter()
    branches: Counter[str] = Counter()
    for ran, was_on in map_sessions(_habits, past_sessions(project)[:_NEWEST_TRANSCRIPTS]):
        commands.update(ran)
        branches.update(was_on)
    lists = {
        "folders": _joined(_folders(project), _FOLDER_CHARS),
        "commands": _joined(_commonest(commands), _COMMAND_CHARS),
        "branches": _joined(_commonest(branches)[:_MOST_BRANCHES], _COMMAND_CHARS),
    }
    return {name: text for name, text in lists.items() if text}


def _habits(transcript: Transcript) -> tuple[set[str], set[str]]:
    """Returns the first words of a session's commands, and its branches."""
    commands = set()
    branches = set()
    for event in transcript.live_events():
        branches.add(event.branch)
        if event.kind != events.RESULT or not event.command:
            continue
        for command in syntax.parse(event.command, event.syntax):
            if command.program not in INCIDENTAL:
                commands.add(" ".join(takewhile(_PLAIN_WORD.fullmatch, command.words[:_COMMAND_WORDS])))
    return commands - {""}, branches - {""}


def _commonest(sessions: Counter[str]) -> list[str]:
    """Returns those of two sessions or more, each with their number."""
    ranked = sorted(sessions.items(), key=lambda item: (-item[1], item[0]))
    return [f"{name} ({count})" for name, count in ranked if count > 1]


def _folders(project: Project) -> Iterator[str]:
    """Yields the folders that git tracks, largest first, each with its commonest endings and their counts."""
    folders: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name in git_names(project.root, "ls-files", "-z"):
        path = PurePosixPath(name)
        if path.parts[0] != FOLDER:
            folder = "/".join(path.parent.parts[:_DEPTH]) or "."
            folders[folder]["".join(path.suffixes[-2:]) or path.name] += 1
    for folder, endings in sorted(folders.items(), key=lambda item: -item[1].total()):
        counts = ", ".join(f"{count} {ending}" for ending, count in endings.most_common(_ENDINGS_EACH))
        yield f"{folder}/ ({counts})"


def _joined(entries: Iterable[str], room: int) -> str:
    """Returns the first entries that fit, redacted and in alphabetical order."""
    taken = []
    for entry in entries:
        line = excerpt(entry, 120)
        room -= len(line) + 2
        if room < 0:
            break
        taken.append(line)
    return "; ".join(sorted(taken))
