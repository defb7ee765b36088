"""Tell another attempt at a failed call's job from a look around, a preparation, or the next piece of work."""

from __future__ import annotations

from sessionwatch.core import events, startup
from sessionwatch.detect.commands import name_words
from sessionwatch.shell import programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Set

    from sessionwatch.detect.commands import Step, ToolCall

KEPT_SHARE = 0.6  # of the failed command's words, in another attempt

_SHAPING = frozenset(("head", "tail", "echo", "printf", "sleep", "tee", "wc", "sort", "true", "cd", "pwd", "export"))
_CHORES = frozenset(("chmod", "cp", "kill", "ln", "mkdir", "mv", "pkill", "rm", "source", ".", "touch", "sed"))
_INSTALLING = frozenset(("install", "add", "sync", "i", "ci", "get"))
_DATA_FILES = (".json", ".yml", ".yaml", ".toml", ".csv", ".xml", ".md", ".sql", ".db", ".pdf", ".png", ".zip", ".gz")
_TASK_RUNNERS = frozenset(("npm", "pnpm", "yarn", "bun", "make", "just", "task", "mise", "rake", "gradle", "gradlew"))
_GENERAL_PROGRAMS = ("python", "node", "ruby", "perl", "bash", "sh", "curl", "psql", "tsx")


def is_attempt(failed: ToolCall, later: ToolCall, blamed: Set[str] = frozenset()) -> bool:
    """Return whether a later call keeps most of the failed one's words, apart from those that its error blamed."""
    if failed.event.action != events.RUN or later.event.action != events.RUN:
        return failed.event.tool == later.event.tool and _keeps(_arguments(failed) - blamed, _arguments(later))
    if not failed.steps and not later.steps:
        return _keeps(_words(failed), _words(later)) and _gh_verbs(failed) <= _gh_verbs(later)
    roles = {_role(step) for step in failed.steps}
    steps = [step for step in later.steps if _role(step) in roles]
    if not steps:
        return False
    if not failed.event.command:  # the log has only the programs, and `uv run` may be running any of them
        labels = {step.label for step in failed.steps}
        return any(step.label in labels or step.words[-1] in ("run", "exec") for step in steps)
    is_probe = later.runs_inline_script() and not failed.runs_inline_script()  # a script written to look around
    if not is_probe and any(_is_same_job(old, new) for old in _main_steps(failed, blamed) for new in steps):
        return True
    if _replaces_script(failed.steps[-1], steps, blamed):
        return True
    if len(failed.steps) == 1 and _role(failed.steps[0]) == "install":  # any installer will do, for the same package
        packages = name_words(" ".join(failed.steps[0].words[2:])) - {"-r"}
        return packages <= _words(later)
    if _changes_verb(failed, steps, blamed):
        return False
    before = _words(failed) - blamed or _words(failed)
    files = {word for word in before if word.endswith(_DATA_FILES)}
    if blamed and files and files <= _words(later):  # another tool, on the same file
        return True
    return _keeps(before, _words(later)) and not is_probe


def is_much_the_same(failed: ToolCall, later: ToolCall) -> bool:
    """Return whether a later command keeps most words of the whole failed line."""
    return _keeps(_words(failed), _words(later))


def is_rerun(failed: ToolCall, later: ToolCall) -> bool:
    """Return whether the later call is the failed one, or a part of it, unchanged."""
    if failed.event.action != events.RUN:
        return _arguments(failed) == _arguments(later)
    if not failed.event.command:
        return [step.label for step in failed.steps] == [step.label for step in later.steps]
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


def _main_steps(call: ToolCall, blamed: Set[str]) -> list[Step]:
    """Return the commands that the error names or, if it names none, the last one."""
    return [step for step in call.steps if step.words[0] in blamed] or call.steps[-1:]


def _is_same_job(old: Step, new: Step) -> bool:
    """Return whether two steps are like `pytest` and `uv run pytest -x`. A general program's name says too little."""
    name = old.job.split()[-1]
    if old.label.startswith("#") or name.startswith(_GENERAL_PROGRAMS):
        return False
    if old.job in ("gh pr", "gh issue") and old.words[:3] != new.words[:3]:
        return False
    if old.words[0] in ("git", "gh", "docker", "kubectl"):
        return old.job == new.job and _keeps(set(old.words), set(new.words), share=0.5)
    return name == new.job.split()[-1] or (name == old.words[0] and name in new.words)


def _replaces_script(old: Step, steps: list[Step], blamed: Set[str]) -> bool:
    """Return whether the steps are like `make check` after there was no `make test`."""
    program, *rest = old.job.split()
    return program in _TASK_RUNNERS and not blamed.isdisjoint(rest[-1:]) and steps[0].words[0] == program


def _changes_verb(failed: ToolCall, steps: list[Step], blamed: Set[str]) -> bool:
    """Return whether the steps are like `tool start` after `tool build`, where the error was not about `build`."""
    old = failed.steps[-1]
    scripts = [word.partition(":")[0] for word in programs.arguments(old.words)[:2]]  # `test` for `test:ci`
    verbs = [word for word in scripts if word.replace("-", "").isalpha() and word[0] != "-"]
    if old.words[0] not in {step.words[0] for step in steps} or not blamed.isdisjoint(verbs):
        return False
    return not set(verbs) <= {word.partition(":")[0] for step in steps for word in step.words}


def _keeps(before: Set[str], after: Set[str], share: float = KEPT_SHARE) -> bool:
    return len(before & after) >= share * len(before)


def _words(call: ToolCall) -> set[str]:
    """Return a line's words, quoted ones too, without those of commands that only move about or shape output."""
    if not call.event.command:
        return set(call.labels)
    if call.words is None:
        shaping = " ".join([word for words in call.commands if words[0] in _SHAPING for word in words])
        working = " ".join([word for step in call.steps for word in step.words])
        call.words = name_words(call.event.command)
        if shaping:
            call.words -= name_words(shaping) - name_words(working)
    return call.words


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
