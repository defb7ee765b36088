"""Hold a diff to the approved checks, so that a lesson also binds people, and agents that run none of our hooks."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from sessionwatch.checks import language
from sessionwatch.checks.calls import Call, Edit
from sessionwatch.checks.decide import FAULT, Reaction, Triggers, decide
from sessionwatch.checks.language import Check
from sessionwatch.checks.matching import gained_lines, matches_any
from sessionwatch.checks.memory import Memory
from sessionwatch.checks.situation import Situation, Surroundings
from sessionwatch.checks.triggers import (
    CHECK,
    GUARD,
    Trigger,
    checks_of,
    snoozed,
    trigger_files,
)
from sessionwatch.core import events
from sessionwatch.core.errors import BadFileError, SessionwatchError
from sessionwatch.core.events import Event
from sessionwatch.core.git import GitError, ask_git, read_blobs, run_git
from sessionwatch.core.paths import bytes_in
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.core.text import MAX_FILE_BYTES, encoding_of
from sessionwatch.deliver.agents_md import with_blank_block

# The commands by which a diff leaves a machine.
_SHARING = ("git commit", "git push origin", "gh pr create", "glab mr create", "az repos pr create")
_BINDING = (language.HOLD, language.ASK, language.DENY)
# These quote the lessons, and so the very phrases that the checks forbid.
_OUR_FILES = (f"/{FOLDER}", "/.claude/rules/learned-*", "/.*/skills/learned-*")
_REGULAR_FILE = "100"  # how git's modes for those begin
_BINARY_PROBE_BYTES = 8000  # as in git


class Change(NamedTuple):
    """One path of a diff. A rename is two: the old path goes, and the new one starts from its text."""

    path: str
    is_new: bool
    before: tuple[str, ...] = ()  # git's ids of its earlier texts, of which a merge has two
    after: str = ""  # git's id of its text; all zeros for the file on the disk; empty if it has none


class Finding(NamedTuple):
    path: str
    line: int
    lesson: str
    strength: str
    text: str  # the lesson's words


class Judgement(NamedTuple):
    findings: list[Finding]
    files: int
    judged: int
    not_judged: int
    unread: list[str]  # files too large to be searched


def check_diff(project: Project, *, staged: bool, base: str | None) -> Judgement:
    """Judge what is staged, the commits since `base`, or else all that is not committed. No chore is run."""
    files = trigger_files(project)
    if files.problems:
        raise BadFileError(*files.problems)
    paused = snoozed(project)
    triggers = [each for each in files.triggers if each["as"] in (GUARD, CHECK)]
    pairs = [(trigger, check) for trigger in triggers for check in checks_of(trigger)]
    judged: list[Trigger] = [
        {"lesson": trigger["lesson"], "as": CHECK, "check": check, "text": trigger.get("text", "")}
        for trigger, check in pairs
        if trigger["lesson"] not in paused and _can_be_judged(check)
    ]
    try:
        diff = _Diff(project.root, _read_changes(project.root, staged, base))
        findings = sorted(set(diff.findings(judged)))
    except GitError as error:
        raise SessionwatchError(f"Nothing was checked, because git gave no diff: {error}.") from None
    others = len(pairs) - len(judged) + len(files.newer)
    return Judgement(findings, len(diff.changed), len(judged), others, diff.unread)


def _can_be_judged(check: Check) -> bool:
    conditions = {*check.get("if", ()), *check.get("unless", ())}
    if check["then"] not in _BINDING:
        return False
    if check["at"] == language.EDIT:
        return conditions <= {"text", "new", "changed"}
    return conditions == {"changed"} and _event_for(check) is not None


def _event_for(check: Check) -> Event | None:
    """Return the end of a turn, or the commit, push or pull request, at which a check would see the whole diff."""
    if check["at"] == language.FINISH:
        return Event(events.STOP)
    for line in _SHARING:
        event = Event(events.CALL, tool="Bash", action=events.RUN, command=line)
        if check["at"] == language.COMMAND and Call(event, []).runs(check["match"]):
            return event
    return None


class _Diff(Surroundings):
    def __init__(self, root: str, changes: list[Change]) -> None:
        self.root = root
        self.changed = {change.path: change for change in changes}
        self.unread: list[str] = []

    def roots(self) -> list[str]:
        return [self.root]

    def is_new(self, now: Situation, edit: Edit) -> bool:
        return edit.path in self.changed and self.changed[edit.path].is_new

    def changes(self, now: Situation, root: str, command: object, globs: Sequence[str]) -> dict[str, str]:
        return {path: change.after for path, change in self.changed.items() if matches_any(globs, path)}

    def findings(self, triggers: list[Trigger]) -> Iterator[Finding]:
        yield from self._of_edits([trigger for trigger in triggers if trigger["check"]["at"] == language.EDIT])
        for trigger in triggers:
            if self.changed and (event := _event_for(trigger["check"])):
                for reaction in self._breaches(Triggers([trigger]), event):
                    yield _finding(reaction, min(reaction.paths or self.changed), 1)

    def _of_edits(self, triggers: list[Trigger]) -> Iterator[Finding]:
        globs = [trigger["check"]["match"] for trigger in triggers]
        changes = [each for each in self.changed.values() if any(matches_any(match, each.path) for match in globs)]
        ids = {id for change in changes for id in (*change.before, change.after) if id.strip("0")}
        blobs = read_blobs(self.root, ids, MAX_FILE_BYTES)
        if missing := ids - blobs.keys():
            raise GitError(f"the object {min(missing)} is missing")
        indexed = Triggers(triggers)
        for change in changes:
            before = "\n".join(self._text(change.path, blobs.get(id, b"")) for id in change.before)
            after = self._text(change.path, self._content(change, blobs))
            file = os.path.join(self.root, change.path)
            edit = Event(events.CALL, tool="Edit", action=events.EDIT, paths=(file,), change=(before, after))
            for reaction in self._breaches(indexed, edit):
                for line in _lines_at_fault(reaction, before, after):
                    yield _finding(reaction, change.path, line)

    def _breaches(self, triggers: Triggers, event: Event) -> Iterator[Reaction]:
        event.cwd = self.root
        for reaction in decide(triggers, Situation(event, self), Memory()):
            if reaction.kind == FAULT:
                raise SessionwatchError(f"The check of {reaction.lesson} could not be judged: {reaction.error!r}.")
            if reaction.strength in _BINDING:
                yield reaction

    def _content(self, change: Change, blobs: dict[str, bytes | None]) -> bytes | None:
        if not change.after or change.after in blobs:
            return blobs.get(change.after, b"")
        with open(os.path.join(self.root, change.path), "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        return data if len(data) <= MAX_FILE_BYTES else None

    def _text(self, path: str, data: bytes | None) -> str:
        """Return a file's text with git's lines. A binary file has none, and neither has what we generate."""
        if data is None:
            self.unread.append(path)
            return ""
        text = data.decode(encoding_of(data), "replace").replace("\r\n", "\n")
        if "\0" in text[:_BINARY_PROBE_BYTES] or matches_any(_OUR_FILES, path):
            return ""
        return with_blank_block(text) if path.endswith(".md") else text


def _finding(reaction: Reaction, path: str, line: int) -> Finding:
    return Finding(path, line, reaction.lesson, reaction.check["then"], reaction.trigger["text"])


def _lines_at_fault(reaction: Reaction, before: str, after: str) -> list[int]:
    """Return each line that gains a forbidden phrase, or else the first that differs, of those that are left."""
    phrases = reaction.check.get("if", {}).get("text", ())
    excepted = reaction.check.get("except", {}).get("text", ())
    if phrases:
        return [number for phrase in phrases for number in gained_lines(before, after, phrase, excepted)]
    pairs = zip_longest(before.split("\n"), after.split("\n"), fillvalue="")
    first = next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 1)
    return [min(first, after.count("\n", 0, -1) + 1)]


def _read_changes(root: str, staged: bool, base: str | None) -> list[Change]:
    if base is not None:
        return _differences(root, _merge_base(root, base), "HEAD")
    head = _commit(root, "HEAD") or run_git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()
    options = ["--cached"] if staged else []
    run_git(root, "rev-parse", "--git-dir")  # outside a repository, `git diff` would compare two files
    changes = _differences(root, *options, head)
    if merged := _commit(root, "MERGE_HEAD"):  # what either side already held is not this commit's doing
        theirs = {change.path: change for change in _differences(root, *options, merged)}
        both = [(ours, theirs[ours.path]) for ours in changes if ours.path in theirs]
        changes = [a._replace(is_new=a.is_new and b.is_new, before=a.before + b.before) for a, b in both]
    if not staged:
        gone = {id for change in changes if not change.after for id in change.before}
        for path in os.fsdecode(run_git(root, "ls-files", "-z", "--others", "--exclude-standard")).split("\0")[:-1]:
            file = os.path.join(root, path)
            is_regular = os.path.isfile(file) and not os.path.islink(file)
            moved = gone.intersection([_id_of(file)] if gone and is_regular else [])  # git sees that only once staged
            changes.append(Change(path.rstrip("/"), is_new=True, before=tuple(moved), after="0" if is_regular else ""))
    return changes


def _id_of(file: str) -> str:
    data = bytes_in(file, MAX_FILE_BYTES)
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()


def _merge_base(root: str, base: str) -> str:
    commit = _commit(root, base)
    if commit and (found := ask_git(root, "merge-base", commit, "HEAD")):
        return found.decode().strip()
    cause = f"`{base}` shares no history with HEAD" if commit else f"git knows no commit `{base}`"
    remedy = "Fetch it, or name another with --base."
    if run_git(root, "rev-parse", "--is-shallow-repository").strip() == b"true":
        remedy = "This clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
    raise SessionwatchError(f"Nothing was checked, because {cause}. {remedy}")


def _commit(root: str, name: str) -> str:
    found = ask_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return (found or b"").decode().strip()


def _differences(root: str, *sides: str) -> list[Change]:
    options = ("--raw", "-z", "--no-abbrev", "--find-renames", "--relative", "--ignore-submodules=dirty")
    fields = iter(os.fsdecode(run_git(root, "diff", *options, *sides, "--")).split("\0")[:-1])
    changes = []
    for record in fields:
        old_mode, new_mode, old_id, new_id, status = record.removeprefix(":").split()
        if status.startswith("R"):
            changes.append(Change(next(fields), is_new=False))
        before = (old_id,) if old_mode.startswith(_REGULAR_FILE) else ()
        after = new_id if new_mode.startswith(_REGULAR_FILE) else ""
        changes.append(Change(next(fields), status[0] in "AR", before, after))
    return changes
