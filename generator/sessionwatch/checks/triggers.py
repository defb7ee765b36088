"""Read rules.json and checks.json: what was approved, compiled from the store so that a hook needs no YAML.

An entry that is malformed, or that only a later release could understand, is left out. The others still act.
"""

from __future__ import annotations

import os
import time

from sessionwatch import __version__
from sessionwatch.checks import language
from sessionwatch.checks.language import Check, Exceptions, are_texts
from sessionwatch.core import events, startup
from sessionwatch.core.paths import bytes_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from sessionwatch.core.errors import Problem
    from sessionwatch.core.project import Project

    _Named = TypedDict("_Named", {"lesson": str, "as": str})

    _Narrowed = TypedDict("_Narrowed", {"except": Exceptions}, total=False)

    class Trigger(_Named, _Narrowed, total=False):
        """One entry of either file. `checks_of` says what it means."""

        text: str  # what the model or the person is told
        commands: list[str]  # a guard's prefixes
        paths: list[str]  # a guard's or a scope's globs
        ask: bool
        once: bool
        signatures: list[str]  # a recall's errors
        check: Check

else:
    Trigger = dict

VERSION = 1
RULES, CHECKS = "rules", "checks"  # each file's name, and the key of its list

GUARD, RECALL, SCOPE, CHECK = "guard", "recall", "scope", "check"
SNOOZED = "snoozed.json"  # local state: the time until which each lesson is paused

_KINDS_IN = {RULES: (GUARD, RECALL, SCOPE), CHECKS: (CHECK,)}
# What an entry may hold. A list is a list of strings.
_KEYS_IN: dict[str, dict[str, type]] = {
    RULES: {
        **dict.fromkeys(("lesson", "as", "text"), str),
        **dict.fromkeys(("commands", "paths", "signatures"), list),
        **dict.fromkeys(("ask", "once"), bool),
        "except": dict,
    },
    CHECKS: {"lesson": str, "as": str, "text": str, "check": dict},
}
_MAX_PLAIN_BYTES = 4 * 1024 * 1024
_REMAKE = "Run `sessionwatch sync` to make it anew."
_UPDATE = "It needs a newer release: update sessionwatch."


class TriggerFiles:
    """The triggers that act, from those of these files that exist, and why any others do not.

    A worktree may have been made before a lesson was approved, so several checkouts' files can be in force. Where
    two deliver a lesson in the same way, the version in the earlier file holds, and so does its retirement.
    """

    def __init__(self, paths: list[str], project: Project | None = None) -> None:
        """With a project, a file that is found sound is noted there, and not examined again until it changes."""
        self._project = project
        self.triggers: list[Trigger] = []
        self.problems: list[Problem] = []
        self.newer: list[Problem] = []  # what needs a later release
        for path in filter(os.path.exists, paths):
            found = self._usable(path, os.path.basename(path).removesuffix(".json"))
            if self.triggers:
                nearer = {(trigger["lesson"], trigger["as"]) for trigger in self.triggers}
                found = [trigger for trigger in found if (trigger["lesson"], trigger["as"]) not in nearer]
            if found and os.path.dirname(path) != os.path.dirname(paths[0]):
                retired = _retired(os.path.dirname(paths[0]), os.path.dirname(path))
                found = [trigger for trigger in found if trigger["lesson"] not in retired]
            self.triggers += found

    def concerning(self, signatures: tuple[str, ...]) -> list[Trigger]:
        """Return the triggers less the recalls of other errors than this."""
        met = set(signatures)
        return [
            each for each in self.triggers if each["as"] != RECALL or not met.isdisjoint(each.get("signatures", ()))
        ]

    def _usable(self, path: str, name: str) -> list[Trigger]:
        record = _record_of(self._project, path) if self._project else ""
        entries = self._entries(path, name)
        if os.path.exists(record):
            return entries
        usable = []
        for number, entry in enumerate(entries, 1):
            if _is_usable(entry, name):
                usable.append(entry)
            elif is_newer(entry, name):
                cause = f"entry {number} has a kind or key that this release does not know, and does not act"
                self.newer.append(_problem(path, cause, _UPDATE))
            else:
                self.problems.append(_problem(path, f"entry {number} is malformed, and does not act", _REMAKE))
        if record and entries and len(usable) == len(entries):
            _touch(record)
        return usable

    def _entries(self, path: str, name: str) -> list[Any]:
        document: object = startup.object_in(bytes_in(path, _MAX_PLAIN_BYTES))  # as `sync` wrote it, at no import
        if document is None:
            from sessionwatch.core.errors import BadFileError, ConflictProblem
            from sessionwatch.core.jsonfile import parse_json
            from sessionwatch.core.text import read_text

            try:
                document = parse_json(read_text(path), path, check_depth=False)  # only the top of each entry is read
            except BadFileError as error:
                [problem] = error.problems
                if not isinstance(problem, ConflictProblem):
                    problem.remedy += f" Until then nothing in it acts. {_REMAKE}"
                self.problems.append(problem)
                return []
        if isinstance(document, dict) and document.get("version") == VERSION and type(document.get(name)) is list:
            return list(document[name])
        if isinstance(document, dict) and type(document.get("version")) is int and document["version"] > VERSION:
            self.newer.append(_problem(path, "is of a later version, so nothing in it acts", _UPDATE))
        else:
            self.problems.append(_problem(path, f"holds no list of {name}, so nothing in it acts", _REMAKE))
        return []


def checks_of(trigger: Trigger) -> list[Check]:
    """Return what an entry means, as checks. Nothing else knows a guard, a recall or a scope."""
    kind = trigger["as"]
    if kind == CHECK:
        return [trigger["check"]]
    checks: list[Check] = []
    if kind == RECALL:
        checks.append({"at": language.ERROR, "signatures": trigger.get("signatures", []), "then": language.REMIND})
    elif kind == SCOPE and trigger.get("paths"):
        checks.append({"at": language.EDIT, "match": trigger["paths"], "then": language.COUNT})
    elif kind == GUARD:
        if trigger.get("commands"):
            checks.append({"at": language.COMMAND, "match": trigger["commands"], "then": language.DENY})
        if trigger.get("paths"):
            checks.append({"at": language.EDIT, "match": trigger["paths"], "then": language.DENY})
        for check in checks:
            if trigger.get("once"):
                check["then"], check["once"] = language.HOLD, True
            if trigger.get("ask"):
                check["then"] = language.ASK
    if "except" in trigger:
        for check in checks:
            check["except"] = trigger["except"]
    return checks


def snoozed(project: Project) -> dict[str, float]:
    """Return the lessons that this person has paused, each with the time at which it acts again."""
    from sessionwatch.core import local_state

    saved = local_state.load(project, SNOOZED)
    return {lesson: until for lesson, until in saved.items() if isinstance(until, (int, float)) and until > time.time()}


def trigger_files(project: Project) -> TriggerFiles:
    """Return the files that are in force in this project."""
    paths = []
    for checkout in project.in_force(project.root):
        paths += [checkout.rules, checkout.checks]
    return TriggerFiles(paths)


def load_triggers(project: Project) -> list[Trigger]:
    return trigger_files(project).triggers


def is_newer(entry: object, name: str) -> bool:
    """Say whether an entry of the file RULES or CHECKS has a kind or key that only a later release could know."""
    if not isinstance(entry, dict) or not isinstance(entry.get("as"), str):
        return False
    if entry["as"] not in _KINDS_IN[name] or not entry.keys() <= _KEYS_IN[name].keys():
        return True
    return language.is_newer(entry.get("check", {"except": entry.get("except")}))


def file_of(trigger: Trigger) -> str:
    """Return RULES or CHECKS: the file in which a trigger belongs."""
    return RULES if trigger["as"] in _KINDS_IN[RULES] else CHECKS


def _retired(nearer: str, farther: str) -> set[str]:
    """Return the lessons that the store in one folder has retired, less those that another has approved since."""
    store = os.path.join(nearer, "observations.yml")
    retired = {lesson for lesson, fields in _stored(store, "retired") if fields.get("status") == "retired"}
    if retired:
        saved = events.timestamp(os.path.getmtime(store))
        approved = _stored(os.path.join(farther, "observations.yml"), "approvedAt")
        retired -= {lesson for lesson, fields in approved if fields.get("approvedAt", "") > saved}
    return retired


def _stored(path: str, word: str) -> list[tuple[str, dict[str, str]]]:
    """Return the one-line fields of a store's lessons that have a word, as we write them. A hook has no YAML."""
    from sessionwatch.core.text import read_lossy

    found = []
    for block in read_lossy(path).split("- id: ")[1:]:
        if word in block:
            lesson, *lines = block.replace("'", "").replace('"', "").split("\n")
            pairs = (line.partition(" #")[0].strip().partition(": ") for line in lines)
            found.append((lesson.partition(" ")[0].strip(), {key: value for key, _, value in pairs}))
    return found


def _is_usable(entry: Any, name: str) -> bool:
    if type(entry) is not dict or "lesson" not in entry or entry.get("as") not in _KINDS_IN[name]:
        return False
    for key, value in entry.items():
        if type(value) is not _KEYS_IN[name].get(key) or (type(value) is list and not are_texts(value)):
            return False
    if name == CHECKS:
        return language.is_usable(entry.get("check"))
    return "except" not in entry or language.has_only("except", entry["except"])


def _record_of(project: Project, path: str) -> str:
    """Return the empty file which says that this release found a file sound as it is now. It expires as claims do."""
    facts = os.stat(path)
    name = f"sound-{__version__}-{facts.st_ino}-{facts.st_size}-{facts.st_mtime_ns}-{facts.st_ctime_ns}"
    return os.path.join(project.private, "claims", name)


def _touch(path: str) -> None:
    try:
        if not os.path.isdir(os.path.dirname(path)):
            os.mkdir(os.path.dirname(path))
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:  # as before the private folder is made; the next call examines the file again
        pass


def _problem(path: str, cause: str, remedy: str) -> Problem:
    from sessionwatch.core.errors import Problem

    return Problem(path, 0, cause, remedy)
