"""At a session's start: let old events go, give the agent the note, and tell the user once a day what waits."""

from __future__ import annotations

import time

from sessionwatch.core import local_state
from sessionwatch.core.config import load_config
from sessionwatch.core.events import OWN_VOICE, Event, Reply
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted, read_lossy
from sessionwatch.hook.offer import standing_note
from sessionwatch.hook.stop import Watch
from sessionwatch.hosts.claude.transcripts import kept_days
from sessionwatch.hosts.membership import has_person, launch_folder, project_transcripts, session_hash
from sessionwatch.records import retention
from sessionwatch.records.index import OWNERS, FileFacts, LaunchFolders
from sessionwatch.records.reviews import load_review

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sessionwatch.core.project import Project
    from sessionwatch.hosts.transcripts import Transcript

PATIENCE_SECONDS = 2
WARNING_DAYS = 7


def at_start(project: Project, event: Event) -> Reply | None:
    local_state.prepare(project)
    retention.prune(project)
    reply = Reply(context=standing_note(project, event))
    if not event.continued and not event.unattended and load_config(project).on_stop != "off":
        reply.notice = _daily_notice(project, event)
    return reply if reply.context or reply.notice else None


def _daily_notice(project: Project, event: Event) -> str:
    today = time.strftime("%Y-%m-%d")
    if local_state.is_claimed(project, "notice", today):
        return ""
    waiting = []
    sessions = _Backlog(project).sessions()
    sessions.pop(digest(event.session), None)
    if sessions:
        waiting.append(f"{counted(len(sessions), 'session')} to review (/ai-session-watch --review)")
    proposals = _open_proposals(project)
    if proposals:
        waiting.append(f"{counted(proposals, 'proposal')} to decide (/ai-session-watch --waiting)")
    if waiting and local_state.claim(project, "notice", today):
        return f"{OWN_VOICE} Waiting: {' and '.join(waiting)}.{_about_to_go(project, sessions.values())}"
    return ""


def _about_to_go(project: Project, transcripts: Iterable[Transcript]) -> str:
    """Return a sentence if Claude Code will soon delete some of these unreviewed sessions."""
    ages = [(time.time() - each.modified()) / retention.DAY for each in transcripts if each.host == "claude"]
    if not ages:
        return ""
    kept = kept_days(project.root)
    days_left = [kept - age for age in ages if kept - age <= min(WARNING_DAYS, kept / 2)]
    if not days_left:
        return ""
    soon = counted(max(int(max(days_left)) + 1, 1), "day")
    return (
        f" Claude Code will delete {counted(len(days_left), 'unreviewed session')} within {soon}: "
        f"its cleanupPeriodDays is {kept}."
    )


class _OutOfTimeError(Exception):
    pass


class _Backlog:
    """Counts only sessions whose transcript a review would find, so that a review always clears the notice."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.deadline = time.monotonic() + PATIENCE_SECONDS
        self.launches = LaunchFolders(project, self._read_launch)
        self.owners = FileFacts(project, OWNERS)
        self.prompts = FileFacts(project, "prompts")

    def sessions(self) -> dict[str, Transcript]:
        """Return them by hash. If time runs out, what was learned is kept, and the next start goes on from there."""
        try:
            transcripts = project_transcripts(self.project, launch_of=self.launches.of)
            found = {self._waiting_session(transcript): transcript for transcript in transcripts}
            found.pop("", None)
            is_complete = True
        except _OutOfTimeError:
            found, is_complete = {}, False
        for facts in (self.launches, self.owners, self.prompts):
            facts.save(is_complete=is_complete)
        return found

    def _waiting_session(self, transcript: Transcript) -> str:
        """A session waits if the Stop hook found something in it, or never saw a turn: killed, or before us."""
        session: str = self.owners.get(transcript.path, lambda: session_hash(self._in_time(transcript)))
        if not session:
            return ""
        watch = Watch.load(self.project, session)
        if load_review(self.project, session).count != watch.reviews:
            return ""
        if watch.waiting or self._has_prompt(transcript, watch.offset):
            return session
        return ""

    def _has_prompt(self, transcript: Transcript, offset: int) -> bool:
        return bool(
            self.prompts.get(transcript.path, lambda: has_person(self._in_time(transcript), offset), str(offset))
        )

    def _read_launch(self, path: str, host: str) -> str:
        self._check_time()
        return launch_folder(path, host)

    def _in_time(self, transcript: Transcript) -> Transcript:
        self._check_time()
        return transcript

    def _check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise _OutOfTimeError


def _open_proposals(project: Project) -> int:
    count = 0
    for line in read_lossy(project.proposals).lower().replace("*", "").split("\n"):
        if line.split()[-2:] in (["status:", "proposed"], ["status:", "work-item-created"]):
            count += 1
    return count
