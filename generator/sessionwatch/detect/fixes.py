"""Say which calls mended a failure, and how much that is likely to teach."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.text import holds_any
from sessionwatch.detect.attempts import is_much_the_same, is_rerun
from sessionwatch.detect.commands import name_words
from sessionwatch.detect.failures import CODE, OUTAGE, SETUP, is_check
from sessionwatch.shell.error_lines import sounds_like_an_error
from sessionwatch.shell.programs import INCIDENTAL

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
_MENDING_PROGRAMS = frozenset(("chmod", "kill", "pkill", "mkdir", "source"))
_MENDING_VERBS = frozenset(("add", "up", "start", "ci", "-w", "trust", "login"))
_ONLY_REPORTING = frozenset(("-l", "--check", "--dry-run"))
_BOOKKEEPING = ("git add", "git commit", "git push", "git stash", "gh pr")
_TEST_SELECTORS = ("-run", "-k", "-t", "--testNamePattern", "--grep", "--deselect", "--ignore", "-skip")
_MISSING_PROGRAM = ("command not found", ": not found", "not recognized")
# These words stand in many errors, and name nothing that an edit could be about.
_PLAIN_WORDS = """
    a an be cannot command could directory does error exist failed file find for found in invalid is missing module
    named no not of open option or package such the to unknown version
"""
_PLAIN = frozenset(_PLAIN_WORDS.split())


class Fix:
    def __init__(self, calls: list[ToolCall], kind: str, score: float, noise: str) -> None:
        self.calls = calls[-MAX_FIXES:]
        self.kind = kind
        self.score = score
        self.noise = noise


def find_fix(failure: Failure, attempt: ToolCall) -> Fix | None:
    """Return what got `attempt` past the error: how it differs, or what was done in between. None if neither did."""
    if _still_shows(failure, attempt):
        return None
    is_red_check = failure.cause == CODE or (failure.is_check and failure.cause != SETUP)
    if is_rerun(failure.call, attempt) or (failure.changes and is_red_check):
        return _fixed_in_between(failure)
    if _is_the_next_task(failure, attempt):
        return None
    mends_itself = _mends(attempt) and not _mends(failure.call)  # as `lint --fix` does
    if _runs_other_tests(failure.call, attempt) or (failure.is_about_source() and not mends_itself):
        return None
    preparation = [call for call in failure.changes if _mends(call) and not is_check(call)][-1:]
    noise = failure.noise or _noise(failure, attempt)
    return Fix([*preparation, attempt], "workarounds", _workaround_score(failure, mends_itself), noise)


def _workaround_score(failure: Failure, mends_itself: bool) -> float:
    is_unexplained = failure.is_check and failure.call.event.text and not failure.line
    if failure.is_silent or (is_unexplained and not mends_itself):
        return 0.3
    if failure.cause == SETUP and not failure.is_throwaway():
        return 0.75
    if failure.cause == CODE and not mends_itself:
        return 0.4
    return 0.6


def _fixed_in_between(failure: Failure) -> Fix | None:
    changes = [call for call in failure.changes if _could_mend(call, failure)]
    if not changes:  # a mere retry teaches nothing
        return None
    edits = [call for call in changes if call.event.action == events.EDIT]
    telling = [call for call in changes if _mends(call) or _edits_a_setting(call)]
    is_setup = failure.cause == SETUP
    if not is_setup and failure.call.event.text and any(edit not in telling for edit in edits):
        noise = failure.noise
        if failure.cause == CODE or failure.is_check or failure.is_throwaway():
            noise = noise or "one_time_fixes"
        where_it_failed = [edit for edit in edits if _file_names(edit) & name_words(failure.line.replace(":", " "))]
        return Fix(where_it_failed or edits, "error_resolution", 0.5, noise)
    if telling:
        return Fix(telling, "error_resolution", 0.8 if is_setup else 0.65, failure.noise)
    return Fix(edits or changes, "error_resolution", 0.55 if is_setup else 0.5, failure.noise)


def _could_mend(call: ToolCall, failure: Failure) -> bool:
    """Return whether a call can have had to do with the error, and was not just done at about that time."""
    if call.event.action != events.EDIT:
        return _command_could_mend(call, failure)
    if failure.cause == OUTAGE:
        return False
    if failure.cause != SETUP or _edits_a_setting(call) or _file_names(call) & name_words(failure.call.event.command):
        return True
    if holds_any(failure.line, _MISSING_PROGRAM):  # no source file installs a program
        return False
    names = {word.lower() for word in name_words(failure.line.replace(":", " "))} - _PLAIN
    touched = " ".join([*_file_names(call), *(call.event.change or ())]).lower()
    return not names.isdisjoint(name_words(touched) | name_words(touched.replace(".", " ")))


def _command_could_mend(call: ToolCall, failure: Failure) -> bool:
    if call.event.command and call.steps and _jobs(call) <= _jobs(failure.call) and not _adds_a_remedy(call, failure):
        return False  # a part of the failed line, run again to see it fail
    if _mends(call):
        return True
    if failure.is_check and failure.cause != SETUP:
        return False
    return not (is_check(call) or call.runs_inline_script() or _is_bookkeeping(call, failure))


def _adds_a_remedy(call: ToolCall, failure: Failure) -> bool:
    """Return whether it has a word such as `--fix` that the failed line lacked."""
    added = name_words(call.event.command) - name_words(failure.call.event.command)
    return any(word.startswith("-") and (word == "-w" or holds_any(word, _MENDING)) for word in added)


def _jobs(call: ToolCall) -> set[str]:
    return {step.job for step in call.steps}


def _is_bookkeeping(call: ToolCall, failure: Failure) -> bool:
    """Return whether a call only records work in git, while the failure had nothing to do with git."""
    if any(step.job.startswith(("git ", "gh ")) for step in failure.call.steps):
        return False
    return bool(call.steps) and all(step.job in _BOOKKEEPING for step in call.steps)


def _still_shows(failure: Failure, attempt: ToolCall) -> bool:
    """Return whether the error is there again, and only its exit code has gone."""
    if not holds_any(attempt.event.command, ("|", ";", "\n")):
        return False
    return len(failure.line) > 12 and sounds_like_an_error(failure.line) and failure.line in attempt.event.text


def _is_the_next_task(failure: Failure, attempt: ToolCall) -> bool:
    """Return whether the attempt shares only a command that passed, or answers a new request in other words."""
    speaker = failure.line.partition(":")[0]
    if failure.call.steps and speaker in INCIDENTAL and speaker in failure.call.labels:
        return speaker not in attempt.labels
    return failure.is_of_an_earlier_turn and not is_much_the_same(failure.call, attempt)


def _runs_other_tests(failed: ToolCall, attempt: ToolCall) -> bool:
    """Return whether the attempt passed only because it picked other tests."""
    return is_check(failed) and bool(_selection(attempt) - _selection(failed))


def _selection(call: ToolCall) -> set[str]:
    words = call.event.command.replace("=", " ").split()
    return {value for option, value in zip(words, words[1:]) if option in _TEST_SELECTORS}


def _mends(call: ToolCall) -> bool:
    """Return whether a command is of the kind that puts a checkout or a machine right."""
    return any(_is_mending(step.words) for step in call.steps)


def _is_mending(words: list[str]) -> bool:
    if words[0] in _MENDING_PROGRAMS:
        return True
    if not _ONLY_REPORTING.isdisjoint(words) and "-w" not in words:
        return False
    if words[0] == "git":
        return not {"clean", "submodule"}.isdisjoint(words[1:2])
    if not _MENDING_VERBS.isdisjoint(words[1:4]):
        return True
    names = " ".join([word.rpartition("/")[2] for word in words[:5]])
    parts = names.replace("-", " ").replace(":", " ").replace("_", " ").replace(".", " ").split()
    return any(part.removeprefix("re").startswith(_MENDING) or part.endswith(_MENDING) for part in parts)


def _noise(failure: Failure, attempt: ToolCall) -> str:
    old, new = failure.call.event.command.split(), attempt.event.command.split()
    changed = [(wrong, right) for wrong, right in zip(old, new) if wrong != right]
    if len(old) == len(new) and len(changed) == 1 and is_typo(*changed[0]):
        return "simple_typos"
    line = failure.line.lower()
    is_wrong_path = "pathspec" in line or (not failure.call.steps and ("no such file" in line or "no matches" in line))
    if is_wrong_path or (failure.cause != SETUP and failure.is_throwaway()):
        return "one_time_fixes"
    return ""


def is_typo(wrong: str, right: str) -> bool:
    """Return whether one letter was added, lost, changed or swapped. `pnpm` for `npm` is knowledge, and no typo."""
    if {wrong, right} <= _LOOK_ALIKES or (wrong.startswith("-") and len(wrong) <= 3) or len(wrong) > 200:
        return False
    while wrong and right and wrong[0] == right[0]:
        wrong, right = wrong[1:], right[1:]
    while wrong and right and wrong[-1] == right[-1]:
        wrong, right = wrong[:-1], right[:-1]
    is_one_slip = max(len(wrong), len(right)) == 1 or (len(wrong) == 2 and wrong == right[::-1])
    return is_one_slip and (wrong + right).isalpha()


def _edits_a_setting(call: ToolCall) -> bool:
    return any(path.endswith(_SETTINGS) or ".config." in path or ".env" in path for path in call.event.paths)


def _file_names(call: ToolCall) -> set[str]:
    return {path.replace("\\", "/").rpartition("/")[2] for path in call.event.paths}
