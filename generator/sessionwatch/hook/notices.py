"""Tell the user when a review would pay: once at the end of a turn, and once a day at a session's start."""

from __future__ import annotations

import os
import time

from sessionwatch.core import events, local_state
from sessionwatch.core.config import Config, load_config
from sessionwatch.core.events import OWN_VOICE, Event, Reply
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted, read_lossy
from sessionwatch.records.reviews import load_review

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from sessionwatch.core.project import Project
    from sessionwatch.hosts.transcripts import Transcript

PATIENCE_SECONDS = 2
WARNING_DAYS = 7  # before the host deletes a session
MAX_REMINDERS = 3
MAX_NEW_BYTES = 16 * 1024 * 1024  # of a longer backlog only the end is read; a review reads it all


class Watch:
    """What the Stop hook remembers about one session between turns."""

    def __init__(self, project: Project, session_hash: str) -> None:
        record = local_state.load(project, f"sessions/{session_hash}.json")
        self.offset: int = record.get("offset", 0)
        self.exchanges: int = record.get("exchanges", 0)  # prompts, and calls that run or change something
        self.waiting: list[str] = record.get("waiting", [])  # hashed anchors that no review has seen
        self.reviews: int = record.get("reviews", 0)  # how many there had been when `waiting` was begun
        self.reminders: int = record.get("reminders", 0)


def at_stop(project: Project, event: Event) -> Reply | None:
    """Return the reminder to review, if this turn has made it due."""
    config = load_config(project)
    if event.continued or config.on_stop == "off":
        return None
    event.catch_up()
    if not os.path.isfile(event.transcript):
        return None
    session = digest(event.session)
    watch = Watch(project, session)
    review = load_review(project, session)
    if review.count != watch.reviews:
        watch.reviews = review.count
        watch.waiting = []
    found = _read_on(event, watch, config)
    watch.waiting = sorted({*watch.waiting, *found} - set(review.anchors))
    is_due = bool(watch.waiting) and watch.exchanges >= config.min_session_length and watch.reminders < MAX_REMINDERS
    # One reminder between two reviews, also where a second hook config runs us again.
    speaks = is_due and local_state.claim(project, "stop", session, str(review.count + 1))
    if speaks:
        watch.reminders += 1
    reminder = _reminder(len(watch.waiting), config)
    if event.unattended:  # a review would find nobody's words here, so the daily notice must not count it
        watch.waiting = []
    local_state.save(project, f"sessions/{session}.json", vars(watch))
    if not speaks:
        return None
    from sessionwatch.hook.offer import is_silenced

    return None if is_silenced(project, event) else reminder


def _read_on(event: Event, watch: Watch, config: Config) -> list[str]:
    size = os.path.getsize(event.transcript)
    if size == watch.offset:
        return []
    from sessionwatch.detect.detector import find_candidates
    from sessionwatch.hosts.transcripts import Transcript

    if size < watch.offset:  # the host wrote the file anew
        watch.offset = watch.exchanges = 0
    transcript = Transcript(event.transcript, event.host, max(watch.offset, size - MAX_NEW_BYTES))
    is_resumed = transcript.offset > 0
    told = list(transcript.events())
    work = [each for each in told if each.kind == events.RESULT and each.action in (events.RUN, events.EDIT)]
    candidates = find_candidates(told, config, resumed=is_resumed, for_review=False)
    watch.offset = transcript.offset
    watch.exchanges += len(work) + sum(each.kind == events.PROMPT for each in told)
    # After an offer, the person has just decided on this turn's correction.
    has_offered = any("sessionwatch" in each.command and " remember " in each.command for each in work)
    return [digest(each.anchor) for each in candidates if not (has_offered and each.family == "corrections")]


def _reminder(waiting: int, config: Config) -> Reply:
    found = f"{OWN_VOICE} {counted(waiting, 'candidate')} in this session may be worth a lesson."
    if config.on_stop == "review":
        return Reply(resume=f"{found} Use the ai-session-watch skill with --review now, then finish.")
    return Reply(notice=f"{found} Run /ai-session-watch --review when it suits you.")


def at_start(project: Project, event: Event) -> Reply | None:
    """Let old events go, give the agent the standing note, and tell the user what is waiting."""
    from sessionwatch.hook.offer import standing_note
    from sessionwatch.records import retention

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
    sessions = _waiting_sessions(project)
    sessions.pop(digest(event.session), None)
    if sessions:
        waiting.append(f"{counted(len(sessions), 'session')} to review (/ai-session-watch --review)")
    if proposals := _open_proposals(project):
        waiting.append(f"{counted(proposals, 'proposal')} to decide (/ai-session-watch --waiting)")
    if not waiting or not local_state.claim(project, "notice", today):
        return ""
    return f"{OWN_VOICE} Waiting: {' and '.join(waiting)}.{_about_to_go(project, sessions.values())}"


def _about_to_go(project: Project, transcripts: Iterable[Transcript]) -> str:
    """Return a sentence if Claude Code will soon delete some of these unreviewed sessions."""
    from sessionwatch.hosts.claude.transcripts import kept_days

    ages = [(time.time() - each.modified()) / (24 * 3600) for each in transcripts if each.host == "claude"]
    kept = kept_days(project.root)
    days_left = [kept - age for age in ages if kept - age <= min(WARNING_DAYS, kept / 2)]
    if not days_left:
        return ""
    soon = counted(max(int(max(days_left)) + 1, 1), "day")
    return (
        f" Claude Code will delete {counted(len(days_left), 'unreviewed session')} within {soon}: "
        f"its cleanupPeriodDays is {kept}."
    )


def _waiting_sessions(project: Project) -> dict[str, Transcript]:
    """Return, by hash, the sessions in which the Stop hook found something, or of which it never saw a turn.

    Only those count that a review would find, so that a review always clears the notice. If time runs out, what was
    learned is kept, and the next start goes on from there.
    """
    from sessionwatch.hosts.membership import has_person, launch_folder, project_transcripts, session_hash
    from sessionwatch.records.index import OWNERS, FileFacts, LaunchFolders

    deadline = time.monotonic() + PATIENCE_SECONDS

    def in_time(read: Callable[..., Any], *arguments: object) -> Any:
        if time.monotonic() > deadline:
            raise _OutOfTimeError
        return read(*arguments)

    def if_waiting(transcript: Transcript) -> str:
        session: str = owners.get(transcript.path, lambda: in_time(session_hash, transcript))
        watch = Watch(project, session)
        if not session or load_review(project, session).count != watch.reviews:
            return ""
        offset = watch.offset
        if watch.waiting or prompts.get(transcript.path, lambda: in_time(has_person, transcript, offset), str(offset)):
            return session
        return ""

    launches = LaunchFolders(project, lambda path, host: in_time(launch_folder, path, host))
    owners, prompts = FileFacts(project, OWNERS), FileFacts(project, "prompts")
    try:
        found = {if_waiting(each): each for each in project_transcripts(project, launch_of=launches.of)}
    except _OutOfTimeError:
        found = {}
    for facts in (launches, owners, prompts):
        facts.save(is_complete=time.monotonic() <= deadline)
    found.pop("", None)
    return found


class _OutOfTimeError(Exception):
    pass


def _open_proposals(project: Project) -> int:
    lines = read_lossy(project.proposals).lower().replace("*", "").split("\n")
    return sum(line.split()[-2:] in (["status:", "proposed"], ["status:", "work-item-created"]) for line in lines)
