"""Tell another attempt at a failed call from the next piece of work, and say which calls mended the failure."""

from __future__ import annotations

from sessionwatch.core import events, startup
from sessionwatch.core.candidates import Candidate
from sessionwatch.core.text import holds_any
from sessionwatch.detect.commands import Step, ToolCall, name_words
from sessionwatch.detect.failures import CODE, OUTAGE, SETUP, Failure, is_check
from sessionwatch.shell import programs
from sessionwatch.shell.error_lines import sounds_like_an_error

KEPT_SHARE = 0.6  # of the failed command's words, in another attempt

_CHORES = frozenset(("chmod", "cp", "kill", "ln", "mkdir", "mv", "pkill", "rm", "source", ".", "touch", "sed"))
_INSTALLING = frozenset(("install", "add", "sync", "i", "ci", "get"))
_DATA_FILES = (".json", ".yml", ".yaml", ".toml", ".csv", ".xml", ".md", ".sql", ".db", ".pdf", ".png", ".zip", ".gz")
_TASK_RUNNERS = frozenset(("npm", "pnpm", "yarn", "bun", "make", "just", "task", "mise", "rake", "gradle", "gradlew"))
_GENERAL_PROGRAMS = ("python", "node", "ruby", "perl", "bash", "sh", "curl", "psql", "tsx")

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
_PLAIN = frozenset(
    """
    a an be cannot command could directory does error exist failed file find for found in invalid is missing module
    named no not of open option or package such the to unknown version
    """.split()
)


def is_attempt(failed: ToolCall, later: ToolCall, blamed: set[str]) -> bool:
    """Return whether a later call keeps most of the failed one's words, apart from those that its error blamed."""
    if failed.event.action != events.RUN or later.event.action != events.RUN:
        return failed.event.tool == later.event.tool and _keeps(_arguments(failed) - blamed, _arguments(later))
    if not failed.steps and not later.steps:
        return _keeps(failed.words, later.words) and _gh_verbs(failed) <= _gh_verbs(later)
    roles = {_role(step) for step in failed.steps}
    steps = [step for step in later.steps if _role(step) in roles]
    if not steps:
        return False
    if not failed.event.command:  # the log has only the programs, and `uv run` may be running any of them
        return any(step.words in failed.commands or step.words[-1] in ("run", "exec") for step in steps)
    is_probe = later.runs_inline_script() and not failed.runs_inline_script()  # a script written to look around
    if not is_probe and any(_is_same_job(old, new) for old in _main_steps(failed, blamed) for new in steps):
        return True
    if _replaces_script(failed.steps[-1], steps, blamed):
        return True
    if len(failed.steps) == 1 and _role(failed.steps[0]) == "install":  # any installer will do, for the same package
        return name_words(" ".join(failed.steps[0].words[2:])) - {"-r"} <= later.words
    if _changes_verb(failed, steps, blamed):
        return False
    before = failed.words - blamed or failed.words
    files = {word for word in before if word.endswith(_DATA_FILES)}
    if blamed and files and files <= later.words:  # another tool, on the same file
        return True
    return _keeps(before, later.words) and not is_probe


def _is_rerun(failed: ToolCall, later: ToolCall) -> bool:
    """Return whether the later call is the failed one, or a part of it, unchanged."""
    if failed.event.action != events.RUN:
        return _arguments(failed) == _arguments(later)
    if not failed.event.command:
        return [step.words for step in failed.steps] == [step.words for step in later.steps]
    if failed.event.cwd != later.event.cwd and not later.event.command.startswith("cd "):  # another folder is a change
        return False
    before, after = _parts(failed.event.command), _parts(later.event.command)
    return after <= before and not any(part.startswith("cd ") for part in before - after)


def _gh_verbs(call: ToolCall) -> set[tuple[str, ...]]:
    """Return the last thing that a line has `gh` do, such as ("pr", "diff"), or nothing."""
    verbs = [tuple(words[1:3]) for words in call.commands if words[0] == "gh" and words[1:2] != ["api"]]
    return set(verbs[-1:])


def _role(step: Step) -> str:
    if step.words[0] in _CHORES:
        return step.words[0]
    installs = step.words[0] != "git" and not _INSTALLING.isdisjoint(step.words[1:4])
    return "install" if installs else "work"


def _main_steps(call: ToolCall, blamed: set[str]) -> list[Step]:
    """Return the commands that the error names or, if it names none, the last one."""
    return [step for step in call.steps if step.words[0] in blamed] or call.steps[-1:]


def _is_same_job(old: Step, new: Step) -> bool:
    """Return whether two steps are like `pytest` and `uv run pytest -x`. A general program's name says too little."""
    name = old.job.split()[-1]
    if programs.label(old.words).startswith("#") or name.startswith(_GENERAL_PROGRAMS):
        return False
    if old.job in ("gh pr", "gh issue") and old.words[:3] != new.words[:3]:
        return False
    if old.words[0] in ("git", "gh", "docker", "kubectl"):
        return old.job == new.job and _keeps(set(old.words), set(new.words), share=0.5)
    return name == new.job.split()[-1] or (name == old.words[0] and name in new.words)


def _replaces_script(old: Step, steps: list[Step], blamed: set[str]) -> bool:
    """Return whether the steps are like `make check` after there was no `make test`."""
    program, *rest = old.job.split()
    return program in _TASK_RUNNERS and not blamed.isdisjoint(rest[-1:]) and steps[0].words[0] == program


def _changes_verb(failed: ToolCall, steps: list[Step], blamed: set[str]) -> bool:
    """Return whether the steps are like `tool start` after `tool build`, where the error was not about `build`."""
    old = failed.steps[-1]
    scripts = [word.partition(":")[0] for word in programs.arguments(old.words)[:2]]  # `test` for `test:ci`
    verbs = [word for word in scripts if word.replace("-", "").isalpha() and word[0] != "-"]
    if old.words[0] not in {step.words[0] for step in steps} or not blamed.isdisjoint(verbs):
        return False
    return not set(verbs) <= {word.partition(":")[0] for step in steps for word in step.words}


def _keeps(before: set[str], after: set[str], share: float = KEPT_SHARE) -> bool:
    return len(before & after) >= share * len(before)


def _arguments(call: ToolCall) -> set[str]:
    if not call.event.tool.startswith("mcp_"):
        return set()
    return name_words(startup.dumps(call.event.arguments or "").replace("\\n", " "))


def _parts(line: str) -> set[str]:
    """Return a line's commands as they were written, without the filters that only shorten output."""
    line = " ".join(line.replace("2>&1", "").split())
    for ending in ("| tail", "| head", "| grep", "; echo", "&& echo"):
        line = line.partition(ending)[0]
    return {part.strip() for part in line.split("&&")}


def find_fix(failure: Failure, attempt: ToolCall) -> Candidate | None:
    """Return the failure with what got `attempt` past it: how that differs, or what was done in between, or None."""
    if _still_shows(failure, attempt):
        return None
    is_red_check = failure.cause == CODE or (failure.is_check and failure.cause != SETUP)
    if _is_rerun(failure.call, attempt) or (failure.changes and is_red_check):
        return _fixed_in_between(failure)
    if _is_the_next_task(failure, attempt):
        return None
    mends_itself = _mends(attempt) and not _mends(failure.call)  # as `lint --fix` does
    if _runs_other_tests(failure.call, attempt) or (failure.is_about_source() and not mends_itself):
        return None
    preparation = [call for call in failure.changes if _mends(call) and not is_check(call)][-1:]
    noise = failure.noise or _noise(failure, attempt)
    return failure.candidate("workarounds", _workaround_score(failure, mends_itself), noise, [*preparation, attempt])


def _workaround_score(failure: Failure, mends_itself: bool) -> float:
    is_unexplained = failure.is_check and failure.call.event.text and not failure.line
    if failure.call.facts.error.is_silent or (is_unexplained and not mends_itself):
        return 0.3
    if failure.cause == SETUP and not failure.is_throwaway():
        return 0.75
    if failure.cause == CODE and not mends_itself:
        return 0.4
    return 0.6


def _fixed_in_between(failure: Failure) -> Candidate | None:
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
        return failure.candidate("error_resolution", 0.5, noise, where_it_failed or edits)
    if telling:
        return failure.candidate("error_resolution", 0.8 if is_setup else 0.65, failure.noise, telling)
    return failure.candidate("error_resolution", 0.55 if is_setup else 0.5, failure.noise, edits or changes)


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
    if failure.call.steps and speaker in programs.INCIDENTAL and speaker in failure.call.labels:
        return speaker not in attempt.labels
    return failure.is_of_an_earlier_turn and not _keeps(failure.call.words, attempt.words)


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
    if len(old) == len(new) and len(changed) == 1 and _is_typo(*changed[0]):
        return "simple_typos"
    line = failure.line.lower()
    is_wrong_path = "pathspec" in line or (not failure.call.steps and ("no such file" in line or "no matches" in line))
    return "one_time_fixes" if is_wrong_path or (failure.cause != SETUP and failure.is_throwaway()) else ""


def _is_typo(wrong: str, right: str) -> bool:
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
