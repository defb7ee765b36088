"""Decide whether a later call shows a failure mended, and which calls mended it."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.detect.commands import changes_something, commands_of, job, working_commands
from sessionwatch.detect.failures import CODE, OUTAGE, SETUP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event
    from sessionwatch.detect.failures import Failure

MAX_FIXES = 3
SIMILAR = 0.5

_SHAPING = frozenset(("head", "tail", "echo", "printf", "sleep", "tee", "wc", "sort", "true", "cd", "pwd"))
_SETTINGS = (
    *(".json", ".toml", ".yml", ".yaml", ".ini", ".cfg", ".conf", ".lock", ".mod", ".txt", ".xml", ".gradle", "rc"),
    *("Makefile", "Dockerfile", "Gemfile", "conftest.py", "setup.py", ".sh"),
)


class Fix:
    def __init__(self, calls: list[Event], kind: str, score: float, noise: str = "") -> None:
        self.calls = calls
        self.kind = kind
        self.score = score
        self.noise = noise


def likeness(failed: Event, later: Event) -> float:
    """How far a later call attempts the same thing, from 0 to 1."""
    if failed.action != events.RUN or later.action != events.RUN:
        return float(failed.tool == later.tool and failed.action == later.action)
    before, after = _terms(failed), _terms(later)
    if not before or not after:
        return 0.0
    shared = len(before & after)
    words = (shared / len(before) + shared / min(len(before), len(after))) / 2
    old_jobs, new_jobs = _jobs(failed), _jobs(later)
    if not old_jobs:
        return words
    if not new_jobs:  # a look at the file that a command named is no second attempt
        return 0.0
    if old_jobs[-1].split()[-1] in {word for name in new_jobs for word in name.split()}:
        return max(words, SIMILAR)
    is_other_subcommand = old_jobs[-1].split()[0] in {name.split()[0] for name in new_jobs}
    return words * 0.7 if is_other_subcommand else words


def find_fix(failure: Failure, passed: Event) -> Fix | None:
    """`passed` did what the failed call could not. The fix is either how it differs, or what was done in between."""
    changes = [call for call in failure.later if changes_something(call)]
    if _is_rerun(failure.call, passed) or (changes and failure.cause == CODE):
        return _fixed_in_between(failure, changes) if changes else None
    noise = _noise_of_rewrite(failure, passed)
    score = 0.75 if failure.cause == SETUP else 0.4 if failure.cause == CODE else 0.6
    if passed.action == events.RUN and not failure.work and failure.cause != SETUP:
        score = 0.3
    preparation = [call for call in changes if call.action == events.RUN and likeness(failure.call, call) < SIMILAR]
    return Fix([*preparation[-1:], passed], "workarounds", score, noise)


def _fixed_in_between(failure: Failure, changes: list[Event]) -> Fix:
    commands = [call for call in changes if call.action == events.RUN]
    settings = [call for call in changes if any(map(_is_setting, call.paths))]
    noise = "external_api_issues" if failure.cause == OUTAGE else ""
    if failure.cause == CODE and len(commands) + len(settings) < len(changes):
        edits = [call for call in changes if call.action == events.EDIT]
        return Fix(edits[-MAX_FIXES:], "error_resolution", 0.5, "one_time_fixes")
    if commands or settings:
        calls = [call for call in changes if call in commands or call in settings]
        return Fix(calls[-MAX_FIXES:], "error_resolution", 0.8 if failure.cause == SETUP else 0.65, noise)
    return Fix(changes[-MAX_FIXES:], "error_resolution", 0.55 if failure.cause == SETUP else 0.5, noise)


def _noise_of_rewrite(failure: Failure, passed: Event) -> str:
    if failure.cause == OUTAGE:
        return "external_api_issues"
    old, new = failure.call.command.split(), passed.command.split()
    changed = [(a, b) for a, b in zip(old, new) if a != b]
    if len(old) == len(new) and len(changed) == 1 and _is_typo(*changed[0]):
        return "simple_typos"
    is_wrong_path = "no such file" in failure.line.lower() or "no matches" in failure.line
    return "one_time_fixes" if is_wrong_path and not failure.work else ""


def _is_typo(wrong: str, right: str) -> bool:
    """One letter added, lost, changed or swapped. `python3` for `python`, or `pnpm` for `npm`, is knowledge."""
    if wrong.rstrip("0123456789.") == right.rstrip("0123456789.") or wrong.startswith("-") and len(wrong) <= 3:
        return False
    if {wrong, right} <= {"npm", "pnpm", "npx", "pnpx", "uv", "uvx", "pip", "pipx", "sed", "gsed", "gradle", "gradlew"}:
        return False
    while wrong and right and wrong[0] == right[0]:
        wrong, right = wrong[1:], right[1:]
    while wrong and right and wrong[-1] == right[-1]:
        wrong, right = wrong[:-1], right[:-1]
    return (wrong + right).isalpha() and (
        max(len(wrong), len(right)) == 1 or (len(wrong) == 2 and wrong == right[::-1])
    )


def _is_rerun(failed: Event, later: Event) -> bool:
    if failed.action != events.RUN:
        return getattr(failed, "arguments", None) == getattr(later, "arguments", None)
    if not failed.command:
        return failed.programs == later.programs
    return _stem(later.command) in _stem(failed.command).split(" && ") or _stem(failed.command) == _stem(later.command)


def _stem(line: str) -> str:
    """A line without the filters that only shorten its output."""
    line = " ".join(line.replace("2>&1", "").split())
    for ending in ("| tail", "| head", "| grep", "; echo", "&& echo"):
        line = line.partition(ending)[0]
    return line.strip()


def _terms(call: Event) -> set[str]:
    if not call.command:
        return {word for words in working_commands(call) for word in words}
    commands = working_commands(call) or [each.words for each in commands_of(call) if each.program not in _SHAPING]
    return {word.rstrip("/").rpartition("/")[2] for words in commands for word in words}


def _jobs(call: Event) -> list[str]:
    return [job(words) for words in working_commands(call)]


def _is_setting(path: str) -> bool:
    return path.endswith(_SETTINGS) or ".config." in path or ".env" in path
