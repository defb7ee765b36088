"""Quote a lesson's evidence from the transcripts on this machine. Quotes are redacted, and never stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial

from sessionwatch.core.candidates import CORRECTIONS, RECOVERIES, WORKFLOWS, Candidate
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import excerpt, redact
from sessionwatch.core.startup import digest
from sessionwatch.detect.lines import gist
from sessionwatch.hosts.membership import session_hash
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.records.index import OWNERS, FileFacts
from sessionwatch.records.reviews import load_table
from sessionwatch.sessions.chains import slices_of
from sessionwatch.sessions.groups import lists_by
from sessionwatch.sessions.index import load_text, read_sessions
from sessionwatch.sessions.sessions import Transcript, past_sessions

QUOTE_CHARS = 240

# Why a sighting has no quote.
GONE, ELSEWHERE, WHOLE_SESSION = "gone", "elsewhere", "no-moment"
_REASONS = {
    GONE: "the transcript is no longer on this machine",
    ELSEWHERE: "a teammate's session, or one from another machine",
    WHOLE_SESSION: "the session as a whole, with no one place to quote",
}
_VERBS = {CORRECTIONS: "said", RECOVERIES: "failed", WORKFLOWS: "ran"}


@dataclass(frozen=True)
class Quote:
    """What one session shows of a lesson. Each text is one redacted line."""

    date: str
    verb: str = ""  # "said", "failed" or "ran"
    text: str = ""  # the person's words, the error, or the steps
    command: str = ""  # the call that failed
    fix: str = ""
    missing: str = ""  # GONE, ELSEWHERE or WHOLE_SESSION, if there is no text

    def sentence(self) -> str:
        """Return the quote, or why there is none, as one line without the date."""
        if self.missing:
            return f"({_REASONS[self.missing]})"
        if self.verb == "said":
            return f'said: "{self.text}"'
        if self.command:
            return f"`{self.command}` failed: {self.text}"
        return f"{self.verb}: {self.text}"

    def as_json(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}


def quote_evidence(project: Project, lessons: Iterable[Lesson], most: int) -> dict[str, list[Quote]]:
    """Return for each lesson's id quotes of its newest sightings, those whose transcript is here first."""
    archive = _Archive(project)
    return {lesson.id: list(map(archive.quote, archive.best(lesson)[:most])) for lesson in lessons}


class _Archive:
    """The project's transcripts by their sessions' hashes. Only those that are quoted are read. Nothing is written."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._candidates_of = cache(self._read)

    def best(self, lesson: Lesson) -> list[Sighting]:
        return sorted(lesson.evidence, key=lambda each: (bool(self._sessions_of(each)), each.date), reverse=True)

    def quote(self, sighting: Sighting) -> Quote:
        found = [self._candidates_of(session) for session in self._sessions_of(sighting)]
        if not found:
            return Quote(sighting.date, missing=GONE if sighting.session in self._judged else ELSEWHERE)
        cited = [each[anchor] for each in found for anchor in sorted(sighting.anchors) if anchor in each]
        if not cited:
            return Quote(sighting.date, missing=WHOLE_SESSION)
        return _quote(sighting.date, max(cited, key=lambda candidate: candidate.score))

    @cached_property
    def _files(self) -> dict[str, list[Transcript]]:
        owners = FileFacts(self.project, OWNERS)
        return lists_by(past_sessions(self.project), lambda file: owners.get(file.path, partial(session_hash, file)))

    @cached_property
    def _judged(self) -> set[str]:
        return set(load_table(self.project))

    def _sessions_of(self, sighting: Sighting) -> list[str]:
        """Return those of its sessions that are here. A sighting names its forks among its anchors."""
        return [session for session in (sighting.session, *sorted(sighting.anchors)) if session in self._files]

    def _read(self, session: str) -> dict[str, Candidate]:
        files = read_sessions(self.project, self._files[session], for_review=False)
        found = [candidate for file in files for candidate in file.candidates]
        slices = [piece for each in found if each.family == WORKFLOWS for piece in slices_of(each)]
        return {digest(candidate.anchor): candidate for candidate in slices + found}


def _quote(date: str, candidate: Candidate) -> Quote:
    load_text([candidate])
    if candidate.family == CORRECTIONS:
        return Quote(date, "said", excerpt(gist(redact(candidate.excerpt), QUOTE_CHARS), QUOTE_CHARS))
    command = " ".join(text for label, text in candidate.context if label == "command")
    fix = " ; ".join(text for label, text in candidate.context if label == "fix")
    text = excerpt(candidate.excerpt, QUOTE_CHARS)
    return Quote(date, _VERBS[candidate.family], text, excerpt(command, 80), excerpt(fix, QUOTE_CHARS))
