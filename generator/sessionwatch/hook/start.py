"""At the start of a session: let old events go, and tell the user, once a day, what is waiting."""

from __future__ import annotations

import time

from sessionwatch.core import local_state
from sessionwatch.core.config import load_config
from sessionwatch.core.events import OWN_VOICE, PROMPT, Event, Reply
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted, read_lossy
from sessionwatch.hook.stop import Watch
from sessionwatch.hosts.transcripts import Transcript, project_transcripts
from sessionwatch.observe import retention
from sessionwatch.observe.reviews import load_review

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project

MAX_TRANSCRIPTS = 100


def at_start(project: Project, event: Event) -> Reply | None:
    local_state.prepare(project)
    retention.prune(project)
    today = time.strftime("%Y-%m-%d")
    if event.continued or load_config(project).on_stop == "off" or local_state.is_claimed(project, "notice", today):
        return None
    waiting = []
    if sessions := len(_unreviewed_sessions(project, event) - {digest(event.session)}):
        waiting.append(f"{counted(sessions, 'session')} to review (/ai-session-watch --review)")
    if proposals := _open_proposals(project):
        waiting.append(f"{counted(proposals, 'proposal')} to decide (sessionwatch approve)")
    if waiting and local_state.claim(project, "notice", today):
        return Reply(notice=f"{OWN_VOICE} Waiting: {' and '.join(waiting)}.")
    return None


def _unreviewed_sessions(project: Project, event: Event) -> set[str]:
    """Those in which the Stop hook found something, and those with a turn that it never saw: killed, or before us."""
    watches = {
        name: Watch(local_state.load(project, f"sessions/{name}.json"))
        for name in local_state.names(project, "sessions")
    }
    found = {session for session, watch in watches.items() if watch.waiting}
    for transcript in project_transcripts(project, (event.host,))[:MAX_TRANSCRIPTS]:
        if next(transcript.events(), None) and not transcript.is_side_chain:
            watch = watches.setdefault(digest(transcript.id), Watch({}))
            unseen = Transcript(transcript.path, transcript.host, watch.offset)
            if any(event.kind == PROMPT for event in unseen.events()):
                found.add(digest(transcript.id))
    return {session for session in found if load_review(project, session).count == watches[session].reviews}


def _open_proposals(project: Project) -> int:
    lines = (line.lower().replace("*", "").split() for line in read_lossy(project.proposals).split("\n"))
    return sum(words[-2:] in (["status:", "proposed"], ["status:", "work-item-created"]) for words in lines)
