"""Have the agent offer to keep a correction when it is said: the standing note, and what silences it."""

from __future__ import annotations

import os
import sys

from sessionwatch import hosts
from sessionwatch.core import local_state
from sessionwatch.core.config import load_config
from sessionwatch.core.events import OWN_VOICE, SKILL, Event, Reply
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.core.spawn import find_program
from sessionwatch.core.startup import digest
from sessionwatch.records.reviews import load_review

MAX_NOTE_CHARS = 700

_WHEN = (
    "When the user corrects how you work, states a convention of this project, or has to ask for a step you should "
    "have taken unasked, and the same would plainly hold for a different task next month: comply, then"
)
_WHEN_NOT = (
    "Not for steering or planning of this task, a bug report, a go-ahead, a change of mind, personal taste, or a step "
    "whose timing is theirs (commit, push). An offer interrupts: in doubt, make none. "
    "At most one a turn, two a session."
)
_ARGUMENTS = "remember --trigger 'WHEN' --action 'WHAT TO DO'"
_REMEMBERED = (
    "That memory stays on this machine. If it is a rule of this project, not personal taste, and you have not offered "
    "it yet,"
)
_SILENCED = "The user wants silence: offer no lesson, and do not run `sessionwatch remember` unless they ask for it."


def standing_note(project: Project, event: Event) -> str:
    """Return the note for a context that is new. One that was resumed or forked still holds it."""
    if (event.continued and not event.compacted) or not _may_offer(project, event):
        return ""
    note = f"{OWN_VOICE} {_WHEN} {_how_to_offer(event.host)} {_WHEN_NOT}"
    if len(note) > MAX_NOTE_CHARS:  # the path to our command is that long
        return f"{OWN_VOICE} {_WHEN} {_how_to_offer(event.host)} Not for steering, a bug report or taste."
    return note


def after_memory(project: Project, event: Event) -> Reply | None:
    """The agent has saved a correction in the host's private memory. Say once that the team could have it."""
    if not _may_offer(project, event) or not local_state.claim(project, "memory offer", event.session):
        return None
    return Reply(context=f"{OWN_VOICE} {_REMEMBERED} {_how_to_offer(event.host)}")


def after_our_skill(project: Project, event: Event) -> Reply | None:
    """A person who types the skill's name alone asks for silence until the session is reviewed."""
    typed = event.text
    if event.kind == SKILL:
        typed = f"/{event.skill} {event.text}" if event.by_person else ""
    is_bare = typed.strip().replace("sessionwatch:", "") in ("/ai-session-watch", "$ai-session-watch")
    if is_bare and local_state.claim(project, *_silence(project, event)) and load_config(project).offers:
        return Reply(context=f"{OWN_VOICE} {_SILENCED}")
    return None


def is_silenced(project: Project, event: Event) -> bool:
    return local_state.is_claimed(project, *_silence(project, event))


def our_command(host: str) -> str:
    """Return how the agent's shell starts us."""
    launcher = os.path.join(plugin_root(), "bin", "sessionwatch")
    can_start = os.access(launcher, os.X_OK)
    # Claude Code puts a plugin's bin folder on its shell's PATH, and loses one with these characters in its path.
    if host == "claude" and can_start and "'" not in launcher and "$" not in launcher:
        return "sessionwatch"
    if find_program("sessionwatch"):
        return "sessionwatch"
    if sys.platform == "win32":
        return "& '" + launcher.replace("'", "''") + ".cmd'"
    if not launcher.translate(dict.fromkeys(b"/._-@")).isalnum():
        launcher = "'" + launcher.replace("'", "'\\''") + "'"
    return launcher if can_start else f"sh {launcher}"


def _how_to_offer(host: str) -> str:
    command = f"`{our_command(host)} {_ARGUMENTS}`"
    if hosts.record(host).can_ask:
        return f"run {command} to keep it for the team. That asks the user, so do not ask first; a no is final."
    return f"give them {command}, filled in, to run if they want it kept for the team. Do not run it yourself."


def _may_offer(project: Project, event: Event) -> bool:
    if event.agent or event.unattended or not load_config(project).offers:
        return False
    return not is_silenced(project, event)


def _silence(project: Project, event: Event) -> tuple[str, ...]:
    """Return the key of a request for silence. The session's next review changes it."""
    return "silence", event.session, str(load_review(project, digest(event.session)).count)
