"""Try a guard on the project's past sessions, to see what it would have stopped."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from sessionwatch.core import events
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import excerpt
from sessionwatch.enforce.calls import Call, prefix_words
from sessionwatch.hosts.transcripts import project_transcripts
from sessionwatch.lessons.delivery import Delivery

_ENOUGH_CALLS = 50
_NEARLY_ALL = 0.8


@dataclass
class Trial:
    calls: int = 0
    sessions: set[str] = field(default_factory=set)
    stopped: Counter[str] = field(default_factory=Counter)  # redacted commands and paths
    stopped_sessions: set[str] = field(default_factory=set)

    @property
    def stops_nearly_everything(self) -> bool:
        return self.calls >= _ENOUGH_CALLS and self.stopped.total() > _NEARLY_ALL * self.calls

    def as_json(self) -> dict[str, object]:
        examples = [text for text, _ in self.stopped.most_common(10)]
        return {
            "sessions": len(self.sessions),
            "calls": self.calls,
            "stopped": self.stopped.total(),
            "examples": examples,
        }


def try_guard(project: Project, guard: Delivery) -> Trial:
    trial = Trial()
    programs = [prefix_words(prefix)[0] for prefix in guard.commands]
    seen: set[str] = set()  # a fork repeats its parent's calls
    for transcript in project_transcripts(project):
        for event in transcript.events():
            if event.kind != events.RESULT or event.action not in (events.RUN, events.EDIT) or event.id in seen:
                continue
            seen.add(event.id)
            trial.calls += 1
            trial.sessions.add(transcript.id)
            if guard.once and transcript.id in trial.stopped_sessions:
                continue
            event.cwd = event.cwd or transcript.cwd
            if (guard.paths or any(program in event.command for program in programs)) and _stops(project, guard, event):
                shown = event.command or f"{event.tool} {' '.join(map(project.relative, event.paths))}"
                trial.stopped[excerpt(shown, 100)] += 1
                trial.stopped_sessions.add(transcript.id)
    return trial


def _stops(project: Project, guard: Delivery, event: events.Event) -> bool:
    call = Call(event, project.root)
    return call.runs(guard.commands) or call.changes(guard.paths)
