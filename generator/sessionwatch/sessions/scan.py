"""Read many sessions, group what repeats in them, and rank what is worth a look."""

from __future__ import annotations

from dataclasses import dataclass

from sessionwatch.core.candidates import CORRECTIONS, KINDS, RECOVERIES, WORKFLOWS, Candidate
from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.detect.detector import MIN_SCORES, shortlist
from sessionwatch.sessions.chains import Chain, find_chains
from sessionwatch.sessions.groups import Group, Origins, count_sessions, oldest_first
from sessionwatch.sessions.index import read_sessions, settle
from sessionwatch.sessions.like_errors import LikeErrors, group_errors
from sessionwatch.sessions.like_requests import group_requests
from sessionwatch.sessions.logged import logged_moments
from sessionwatch.sessions.reading import Session
from sessionwatch.sessions.sessions import Progress, Transcript

__all__ = ["Scan", "Session", "scan"]


@dataclass
class Scan:
    sessions: list[Session]
    candidates: list[Candidate]  # those that the settings ask for, best first
    prompts: list[Candidate]  # everything else that people said, oldest first
    groups: list[Group]  # of moments from those two lists; what recurs most comes first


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
    """Return what the transcripts hold. A moment that forks share goes to the first of them in `transcripts`.

    `use_history` says that they are all of the project's, so that its logs are read too. Nothing is written unless
    `keep_index` is set. Without `for_review`, signatures, programs and what surrounds a prompt may be missing.
    """
    readings = read_sessions(project, transcripts, on_progress, keep=keep_index, for_review=for_review)
    sessions = [reading.session for reading in readings]
    moments = [moment for reading in readings for moment in reading.moments]
    if project and use_history:
        moments += logged_moments(project, {session.id for session in sessions})
        if keep_index:
            settle(project, sessions)
    origins = {session.id: session.origin for session in sessions if session.origin and not session.is_side_chain}
    return Scan(sessions, *_ranked(_by_family(moments), origins, config))


def _by_family(moments: list[Candidate]) -> dict[str, list[Candidate]]:
    unique: dict[str, Candidate] = {}
    for moment in moments:
        unique.setdefault(moment.anchor, moment)
    families: dict[str, list[Candidate]] = {CORRECTIONS: [], RECOVERIES: [], WORKFLOWS: []}
    for moment in unique.values():
        families[moment.family].append(moment)
    return families


def _ranked(
    families: dict[str, list[Candidate]], origins: Origins, config: Config
) -> tuple[list[Candidate], list[Candidate], list[Group]]:
    said = [prompt for prompt in families[CORRECTIONS] if _is_asked_for(prompt, config)]
    requests = group_requests(said, origins)
    errors = group_errors(families[RECOVERIES], origins)
    chains = find_chains(families[WORKFLOWS], origins)
    moments = said + families[RECOVERIES] + _workflows(families[WORKFLOWS], chains)
    candidates = shortlist(sorted(moments, key=lambda moment: moment.timestamp, reverse=True), config)
    listed = set(candidates)
    groups: list[Group] = [*requests, *(chain for chain in chains if chain.members[0] in listed)]
    for group in errors:
        members = [member for member in group.members if member in listed]
        if count_sessions(members, origins) > 1:
            groups.append(LikeErrors(members, origins))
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


def _workflows(trails: list[Candidate], chains: list[Chain]) -> list[Candidate]:
    """Return the chains' members, and the trails that share no link with a chain."""
    members = [member for chain in chains for member in chain.members]
    links = {link for member in members for link in member.keys}
    return members + [trail for trail in trails if links.isdisjoint(trail.keys)]
