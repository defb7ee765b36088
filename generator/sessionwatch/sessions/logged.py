"""What the event logs tell that transcripts do not: sessions whose transcript is gone, and skills."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from sessionwatch.core import events
from sessionwatch.core.candidates import CORRECTIONS, Candidate
from sessionwatch.core.project import Project
from sessionwatch.detect.detector import Detection
from sessionwatch.records.log_reader import LogReader, framework_skills, lines_of

_SESSION = re.compile(rb'"session":"([^"\\]*)"')


def logged_moments(project: Project, with_transcript: set[str]) -> Iterator[Candidate]:
    """Yield the skill trails of both logs, and all that ours can tell of the sessions that have no transcript."""
    ours = LogReader(_lines_worth_parsing(project.log, with_transcript))
    for log in (ours, framework_skills(project)):
        detections: dict[str, Detection] = defaultdict(Detection)
        for event in log:
            if event.kind == events.SKILL or event.session not in with_transcript:
                detections[event.session].read([event])
        for detection in detections.values():
            yield from (moment for moment in detection.candidates() if moment.family != CORRECTIONS)


def _lines_worth_parsing(log: str, with_transcript: set[str]) -> Iterator[bytes]:
    """Nearly every line is of a session that has a transcript, and is passed over here without being parsed."""
    known = {session.encode("utf-8", "replace") for session in with_transcript}
    for line in lines_of(log):
        session = _SESSION.search(line)
        if not session or session[1] not in known or b'"kind":"skill"' in line:
            yield line
