"""Read many sessions, group what repeats in them, and rank what is worth a look."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sessionwatch.core import events
from sessionwatch.core.candidates import CORRECTIONS, KINDS, RECOVERIES, WORKFLOWS, Candidate
from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.detect.detector import MIN_SCORES, Detection, shortlist
from sessionwatch.hosts import GEMINI
from sessionwatch.records.log import LogReader, framework_skills, lines_of
from sessionwatch.sessions.chains import Chain, find_chains
from sessionwatch.sessions.groups import Group, Origins, lists_by, oldest_first
from sessionwatch.sessions.index import Session, load_lines, load_text, read_sessions, settle
from sessionwatch.sessions.like_errors import group_errors, lift_repeated
from sessionwatch.sessions.like_requests import group_requests
from sessionwatch.sessions.sessions import Progress, Transcript

_SESSION = re.compile(rb'"session":"([^"\\]*)"')


@dataclass
class Scan:
    sessions: list[Session]
    candidates: list[Candidate]  # those that the settings ask for, best first
    prompts: list[Candidate]  # everything else that people said, oldest first
    groups: list[Group]  # of candidates from those two lists; what recurs most comes first


def scan(
    project: Project | None,
    transcripts: list[Transcript],
    config: Config,
    on_progress: Progress | None = None,
    *,
    use_history: bool = True,
    keep_index: bool = False,
    for_review: bool = True,
) -> Scan:
    """Return what the transcripts hold. A candidate that forks share goes to the first of them in `transcripts`.

    `use_history` says that they are all of the project's, so that its logs are read too. Nothing is written unless
    `keep_index` is set. Without `for_review`, signatures, programs and what surrounds a prompt may be missing.
    With `keep_index`, only the prompts are sure to have their text: call `load_text` for whatever else is shown.
    """
    sessions = read_sessions(project, transcripts, on_progress, keep=keep_index, for_review=for_review)
    found = [each for session in sessions for each in session.candidates]
    if project and use_history:
        found += _logged(project, {session.id: session for session in sessions})
        if keep_index:
            settle(project, sessions)
    families = _by_family(found, scripts={session.id for session in sessions if session.is_script})
    load_lines(prompt.subject[0] for prompt in families[CORRECTIONS])
    origins = {session.id: session.origin for session in sessions if session.origin and not session.is_side_chain}
    result = Scan(sessions, *_ranked(families, origins, config))
    if not keep_index:
        load_text([*result.candidates, *(member for group in result.groups for member in group.members)])
    return result


def _logged(project: Project, with_transcript: dict[str, Session]) -> Iterator[Candidate]:
    """Yield the chains of skills of both logs, and all that ours can tell of the sessions that have no transcript."""
    ours = LogReader(_lines_worth_parsing(project.log, set(with_transcript)))
    for log in (ours, framework_skills(project)):
        detections: dict[str, Detection] = defaultdict(Detection)
        for event in log:
            if event.kind == events.SKILL or event.session not in with_transcript:
                detections[event.session].read([event])
            elif event.unattended and event.host == GEMINI.name:  # its transcripts do not say so themselves
                with_transcript[event.session].is_script = with_transcript[event.session].prompts <= 1
        for detection in detections.values():
            yield from (each for each in detection.candidates() if each.family != CORRECTIONS)


def _lines_worth_parsing(log: str, with_transcript: set[str]) -> Iterator[bytes]:
    """Nearly every line is of a session that has a transcript, and is passed over here without being parsed."""
    known = {session.encode("utf-8", "replace") for session in with_transcript}
    for line in lines_of(log):
        session = _SESSION.search(line)
        if not session or session[1] not in known or b'"kind":"skill"' in line or b'"unattended"' in line:
            yield line


def _by_family(found: list[Candidate], scripts: set[str]) -> dict[str, list[Candidate]]:
    """What a script asks is nobody's request or habit. An error that it meets is the project's all the same."""
    unique: dict[str, Candidate] = {}
    for each in found:
        if each.family == RECOVERIES or each.session not in scripts:
            unique.setdefault(each.anchor, each)
    return lists_by(unique.values(), lambda each: each.family)


def _ranked(
    families: dict[str, list[Candidate]], origins: Origins, config: Config
) -> tuple[list[Candidate], list[Candidate], list[Group]]:
    said = [prompt for prompt in families[CORRECTIONS] if _is_asked_for(prompt, config)]
    requests = group_requests(said, origins)
    lift_repeated(families[RECOVERIES], origins)
    chains = find_chains(families[WORKFLOWS], origins)
    found = said + families[RECOVERIES] + _workflows(families[WORKFLOWS], chains)
    candidates = shortlist(sorted(found, key=lambda each: each.timestamp, reverse=True), config)
    listed = set(candidates)
    groups: list[Group] = [*requests, *(chain for chain in chains if chain.members[0] in listed)]
    groups += group_errors([error for error in families[RECOVERIES] if error in listed], origins)
    for each in groups:
        for member in each.members:
            member.group, member.sessions = each.anchor, each.sessions
    prompts = sorted((prompt for prompt in said if prompt not in listed), key=lambda prompt: prompt.timestamp)
    groups.sort(key=lambda each: (-each.sessions, oldest_first(each.members[0])))
    return candidates, prompts, groups


def _is_asked_for(prompt: Candidate, config: Config) -> bool:
    """A prompt that scores too little to have a kind is heard as long as either kind of correction is."""
    if prompt.score >= MIN_SCORES["low"]:
        return prompt.kind in config.patterns_to_detect
    return any(KINDS[kind] == CORRECTIONS for kind in config.patterns_to_detect)


def _workflows(sequences: list[Candidate], chains: list[Chain]) -> list[Candidate]:
    """Return the chains' members, and the sequences that share no link with a chain."""
    members = [member for chain in chains for member in chain.members]
    links = {link for member in members for link in member.keys}
    return members + [sequence for sequence in sequences if links.isdisjoint(sequence.keys)]
