"""Say which calls mended a failure, and how much that is likely to teach."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.detect.attempts import is_rerun
from sessionwatch.detect.failures import CODE, OUTAGE, SETUP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.detect.commands import ToolCall
    from sessionwatch.detect.failures import Failure

MAX_FIXES = 3

_SETTINGS = (
    *(".json", ".toml", ".yml", ".yaml", ".ini", ".cfg", ".conf", ".lock", ".mod", ".txt", ".xml", ".gradle", "rc"),
    *("Makefile", "Dockerfile", "Gemfile", "conftest.py", "setup.py", ".sh"),
)
_LOOK_ALIKES = frozenset(("npm", "pnpm", "npx", "pnpx", "uv", "uvx", "pip", "pipx", "sed", "gsed", "gradle", "gradlew"))
_MENDING = ("fix", "fmt", "format", "write", "gen", "install", "sync", "migrate", "build", "update", "tidy", "clean")


class Fix:
    def __init__(self, calls: list[ToolCall], kind: str, score: float, noise: str) -> None:
        self.calls = calls[-MAX_FIXES:]
        self.kind = kind
        self.score = score
        self.noise = noise


def find_fix(failure: Failure, attempt: ToolCall) -> Fix | None:
    """`attempt` got past the error. The fix is either how it differs, or what was done in between."""
    changes = failure.changes
    if is_rerun(failure.call, attempt):
        return _fixed_in_between(failure) if changes else None  # a mere retry teaches nothing
    if changes and (failure.cause == CODE or (failure.is_check and failure.cause != SETUP)):
        return _fixed_in_between(failure)
    preparation = [call for call in changes if _mends(call)][-1:]
    mends_itself = _mends(attempt) and not _mends(failure.call)  # as `lint --fix` does
    score = {SETUP: 0.6 if failure.is_throwaway() else 0.75, CODE: 0.6 if mends_itself else 0.4}.get(failure.cause, 0.6)
    return Fix([*preparation, attempt], "workarounds", 0.3 if failure.is_silent else score, _noise(failure, attempt))


def _fixed_in_between(failure: Failure) -> Fix:
    changes = failure.changes
    edits = [call for call in changes if call.event.action == events.EDIT]
    telling = [call for call in changes if _mends(call) or any(map(_is_setting, call.event.paths))]
    noise = "external_api_issues" if failure.cause == OUTAGE else ""
    if failure.cause != SETUP and failure.line and any(edit not in telling for edit in edits):
        is_red_check = failure.cause == CODE or failure.is_throwaway()
        return Fix(edits, "error_resolution", 0.5, "one_time_fixes" if is_red_check else noise)
    if telling:
        return Fix(telling, "error_resolution", 0.8 if failure.cause == SETUP else 0.65, noise)
    return Fix(edits or changes, "error_resolution", 0.55 if failure.cause == SETUP else 0.5, noise)


def _mends(call: ToolCall) -> bool:
    """Whether a command is of the kind that puts a checkout or a machine right."""
    return any(
        step.words[0] in ("chmod", "kill", "pkill", "mkdir", "source")
        or not {"add", "up", "start", "ci", "-w"}.isdisjoint(step.words[1:4] if step.words[0] != "git" else ())
        or any(verb in " ".join(step.words[:5]) for verb in _MENDING)
        for step in call.steps
    )


def _noise(failure: Failure, attempt: ToolCall) -> str:
    if failure.cause == OUTAGE:
        return "external_api_issues"
    old, new = failure.call.event.command.split(), attempt.event.command.split()
    changed = [(wrong, right) for wrong, right in zip(old, new) if wrong != right]
    if len(old) == len(new) and len(changed) == 1 and is_typo(*changed[0]):
        return "simple_typos"
    line = failure.line.lower()
    is_wrong_path = "pathspec" in line or (not failure.call.steps and ("no such file" in line or "no matches" in line))
    return "one_time_fixes" if is_wrong_path or (failure.cause != SETUP and failure.is_throwaway()) else ""


def is_typo(wrong: str, right: str) -> bool:
    """One letter added, lost, changed or swapped. `python3` for `python`, or `pnpm` for `npm`, is knowledge."""
    if {wrong, right} <= _LOOK_ALIKES or (wrong.startswith("-") and len(wrong) <= 3) or len(wrong) > 200:
        return False
    while wrong and right and wrong[0] == right[0]:
        wrong, right = wrong[1:], right[1:]
    while wrong and right and wrong[-1] == right[-1]:
        wrong, right = wrong[:-1], right[:-1]
    is_one_slip = max(len(wrong), len(right)) == 1 or (len(wrong) == 2 and wrong == right[::-1])
    return is_one_slip and (wrong + right).isalpha()


def _is_setting(path: str) -> bool:
    return path.endswith(_SETTINGS) or ".config." in path or ".env" in path
