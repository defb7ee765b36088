"""Show in a few redacted words what a trigger would have spoken about."""

from __future__ import annotations

from functools import lru_cache

from sessionwatch.checks import check_language as language
from sessionwatch.checks.moment import Moment
from sessionwatch.checks.triggers import Trigger
from sessionwatch.core import events, startup
from sessionwatch.core.redaction import excerpt

MAX_EXCERPT_CHARS = 100


def excerpt_of(trigger: Trigger, now: Moment, root: str) -> str:
    """Return the command, the changed file, or the line of text that made a trigger fire, with paths from `root`."""
    return short(_from_root(_subject(trigger, now, root), root))


def _from_root(text: str, root: str) -> str:
    return text.replace(f"{root}/", "").replace(f"cd {root} ", "cd . ").replace(f"cd {root}\n", "cd .\n")


def _subject(trigger: Trigger, now: Moment, root: str) -> str:
    event = now.event
    moment, match = _aim(trigger, event)
    phrases = []
    if "check" in trigger:
        phrases = trigger["check"].get("if", {}).get("text", [])
    if moment == language.EDIT and (edits := now.call.edits_of(match)):
        if event.command and len(event.command) <= MAX_EXCERPT_CHARS:
            return event.command
        shown = f"{event.tool} {' '.join(dict.fromkeys(edit.path for edit in edits))}"
        line = _line_with(phrases, "\n".join(edit.text for edit in edits))
        if line:
            shown += f": {line}"
        return shown
    if event.kind == events.CALL and event.command:
        return _from_matched_command(now, trigger.get("commands", match), root)
    if moment == language.SKILL:
        return f"/{event.skill} {event.text}"
    if moment == language.TOOL:
        return f"{event.tool} {startup.spaced_dumps(event.arguments, ensure_ascii=False)}"
    return _line_with([*phrases, *match], event.text) or event.text or event.command


def _aim(trigger: Trigger, event: events.Event) -> tuple[str, list[str]]:
    """Return the moment and the `match` of a check, or their like for another trigger."""
    if "check" in trigger:
        return trigger["check"]["at"], trigger["check"].get("match", [])
    if event.kind == events.CALL:
        return language.EDIT, trigger.get("paths", [])
    return language.ERROR, []


def _from_matched_command(now: Moment, prefixes: list[str], root: str) -> str:
    """Return the line, without its start if the command that matched would otherwise be cut off."""
    line = _from_root(now.event.command, root)
    if len(line) <= MAX_EXCERPT_CHARS:
        return line
    for command in now.call.matching(prefixes)[:1]:
        start = line.find(" ".join(command.words[:2]))
        if start > MAX_EXCERPT_CHARS // 2:
            return f"… {line[start:]}"
    return line


def _line_with(phrases: list[str], text: str) -> str:
    wanted = [phrase.casefold() for phrase in phrases]
    if wanted:
        for line in text.splitlines():
            if any(phrase in line.casefold() for phrase in wanted):
                return line
    return ""


@lru_cache(maxsize=16)  # several triggers often fire at one event, or after one prompt
def short(text: str) -> str:
    """Return one short, redacted line."""
    return excerpt(text, MAX_EXCERPT_CHARS)
