"""Find what is wrong in a check or guard as a person or a model wrote it, and tidy one that is right."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sessionwatch.checks import language
from sessionwatch.checks.language import (
    ANY_COMMAND,
    COMMAND,
    EDIT,
    FILES,
    FINISH,
    MOMENTS,
    PARTS,
    RUN,
    START,
    STRENGTHS,
    Check,
    Exceptions,
)
from sessionwatch.checks.matching import matches_any
from sessionwatch.core.errors import SessionwatchError, did_you_mean
from sessionwatch.core.redaction import redact
from sessionwatch.shell import syntax
from sessionwatch.shell.prefixes import wanted_words

Fault = tuple[str, str, str]  # its place, cause and remedy

MAX_VALUES = 50
MAX_VALUE_CHARS = 200
MAX_BRACES = 3

_PREFIXES, _GLOBS, _PATHS, _NAMES, _PHRASES = "command prefixes", "globs", "paths", "names", "phrases"
# What the list holds, under `match` for each moment and under each condition.
_LISTS = {
    COMMAND: _PREFIXES,
    EDIT: _GLOBS,
    language.SKILL: _NAMES,
    language.TOOL: _NAMES,
    language.PROMPT: _PHRASES,
    language.ERROR: _PHRASES,
    "text": _PHRASES,
    "changed": _GLOBS,
    "ran": _PREFIXES,
    "branch": _NAMES,
    "in": _GLOBS,
    "passed": _PREFIXES,
    "used": _NAMES,
    "missing": _PATHS,
    "paths": _GLOBS,
}
_EXAMPLES = {
    _PREFIXES: '["git commit"]',
    _GLOBS: '["src/**"]',
    _PATHS: '["node_modules"]',
    _NAMES: '["name"]',
    _PHRASES: '["some words"]',
}
_WHOLE_EXAMPLE = '{"at": "command", "match": ["git push"], "unless": {"passed": ["npm test"]}, "then": "hold"}'
_IN_MOST_LINES = frozenset("bash cat cd dash echo ls sh test true zsh".split())
# Unrelated files. A glob that names most of them names nearly everything.
_ANY_PROJECT = ("src/app.py", "lib/deep/view.tsx", "README.md", "docs/a/b/c.txt", "Makefile", "cmd/x/main.go")
_SYSTEM_FOLDERS = frozenset("etc home Users tmp usr var opt root mnt private".split())


def check_problems(check: object) -> list[Fault]:
    """Return every fault of a check."""
    if not isinstance(check, dict):
        return [("check", "is not an object with `at` and `then`", f"Write it like {_WHOLE_EXAMPLE}.")]
    faults = list(_unknown_keys(check))
    moment = check.get("at")
    if not isinstance(moment, str) or moment not in MOMENTS:
        faults.append(_wrong_choice("at", moment, "a moment", tuple(MOMENTS)))
        moment = ""
    faults += _strength_faults(moment, check.get("then"))
    if moment:
        faults += _match_faults(moment, check)
    for part in PARTS:
        faults += _condition_faults(moment, part, check.get(part))
    faults += _chore_faults(check)
    return faults or list(_breadth_faults(normal_check(check)))


def normal_check(check: Any) -> Check:
    """Return a check without faults in the form that is stored, with its keys in their usual order."""
    result: Any = {"at": str(check["at"])}
    if check["at"] not in language.WITHOUT_MATCH:
        result["match"] = _tidy_list(_LISTS[check["at"]], check["match"])
    for part in filter(check.get, PARTS):
        given = check[part].items()
        result[part] = {str(key): True if key == "new" else _tidy_list(_LISTS[key], value) for key, value in given}
    result["then"] = str(check["then"])
    if check["then"] == RUN:
        result["run"] = str(check["run"]).strip()
    if check.get("timeout"):
        result["timeout"] = int(check["timeout"])
    return result  # type: ignore[no-any-return]


def normal_checks(given: Sequence[Any]) -> list[Check]:
    """Return the checks as they are stored, or raise with the place and remedy of every fault."""
    lines = []
    for number, check in enumerate(given, 1):
        name = "The check" if len(given) == 1 else f"Check {number}"
        lines += [f"{name}, under `{place}`: {cause}. {remedy}" for place, cause, remedy in check_problems(check)]
    if lines:
        raise SessionwatchError("\n".join(lines))
    return [normal_check(check) for check in given]


def normal_guard(commands: Sequence[str], paths: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return a guard's prefixes and globs as they are stored. Raise if the checks that say the same have a fault."""
    for flag, moment, match in (("--command", COMMAND, commands), ("--path", EDIT, paths)):
        if match:
            _refuse(flag, check_problems({"at": moment, "match": list(match), "then": language.DENY}))
    prefixes = [shlex.join(wanted_words(prefix)) for prefix in commands]
    return tuple(dict.fromkeys(prefixes)), normal_globs(paths)


def normal_globs(globs: Iterable[str]) -> tuple[str, ...]:
    """Return the globs that were given with `--path` as they are stored, or raise."""
    if given := list(globs):
        _refuse("--path", _list_faults("", _GLOBS, given))
    tidy = _tidy_list(_GLOBS, given)
    if "." in tidy or "./" in tidy:
        raise SessionwatchError("--path: `.` would match nearly everything. Name a folder or a kind of file.")
    return tuple(dict.fromkeys(map(_without_dot, tidy)))


def narrowed(old: Exceptions | None, paths: Iterable[str], phrases: Iterable[str]) -> Exceptions:
    """Return the value of `except` with these paths and phrases added, or raise."""
    old = old or {}
    _, globs = normal_guard((), list(paths))  # which refuses one that would leave nothing to check
    result: Any = {}
    for key, flag, values in (
        ("paths", "--path", [*old.get("paths", ()), *globs]),
        ("text", "--text", [*old.get("text", ()), *phrases]),
    ):
        if values:
            result[key] = list(dict.fromkeys(values))
            _refuse(flag, _condition_faults("", "except", {key: result[key]}))
    return result  # type: ignore[no-any-return]


def _refuse(flag: str, faults: Iterable[Fault]) -> None:
    if lines := [f"{flag}: {cause}. {remedy}" for _, cause, remedy in faults]:
        raise SessionwatchError("\n".join(lines))


def _without_dot(glob: str) -> str:
    """Return `./src/gen` as `src/gen`. `./gen` stays, since `gen` would match at any depth."""
    rest = glob.removeprefix("./")
    return rest if "/" in rest.rstrip("/") else glob


def _unknown_keys(check: dict[Any, Any]) -> Iterator[Fault]:
    for key in check:
        if key in language.KEYS:
            continue
        remedy = did_you_mean(_shown(key), language.KEYS)
        if parts := [f"`{part}`" for part in ("if", "unless") if key in PARTS[part]]:
            remedy = f"It is a condition: put it under {' or '.join(parts)}."
        yield _shown(key), "is not a key of a check", remedy


def _wrong_choice(place: str, value: object, what: str, choices: tuple[str, ...]) -> Fault:
    if value is None:
        return place, "is missing", f"Use one of: {', '.join(choices)}."
    return place, f"`{_shown(value)}` is not {what}", did_you_mean(_shown(value), choices)


def _strength_faults(moment: str, strength: object) -> Iterator[Fault]:
    allowed = MOMENTS.get(moment, STRENGTHS)
    if strength not in STRENGTHS:
        yield _wrong_choice("then", strength, "a strength", allowed)
    elif strength not in allowed:
        yield "then", f"a check at `{moment}` cannot {strength}", f"Use `{allowed[0]}`, or choose another moment."


def _match_faults(moment: str, check: dict[Any, Any]) -> Iterator[Fault]:
    match = check.get("match")
    if moment in language.WITHOUT_MATCH:
        if match not in (None, []):
            yield "match", f"`{moment}` takes none", "Remove it, and say under `if` when the check applies."
        if moment == FINISH and not check.get("if"):
            yield "if", "is missing, so it would speak after every turn", 'Add one, such as {"changed": ["src/**"]}.'
    elif match is None:
        yield "match", "is missing", f"Give a list of {_LISTS[moment]}, such as {_EXAMPLES[_LISTS[moment]]}."
    elif moment == COMMAND and match == [ANY_COMMAND]:
        if not check.get("if") and not check.get("unless"):
            yield "match", "`*` alone would match nearly everything", "Add a condition, or name the commands."
    else:
        yield from _list_faults("match", _LISTS[moment], match)


def _condition_faults(moment: str, part: str, conditions: object) -> Iterator[Fault]:
    if conditions is None:
        return
    if not isinstance(conditions, dict):
        yield part, "is not an object of conditions", 'Write it like {"text": ["some words"]}.'
        return
    for key, value in conditions.items():
        place = f"{part}.{_shown(key)}"
        if key not in PARTS[part]:
            yield place, *_misplaced(part, key)
        elif moment == START and key in ("text", "changed", "ran", "used") and part != "except":
            yield place, "never holds at a session's start", "Use `missing`, `branch` or `in` there."
        elif key == "paths" and language.are_texts(value) and any(glob.startswith("!") for glob in value):
            yield place, "has a glob with `!` in front", "Name only what is to be left out."
        elif key != "new":
            yield from _list_faults(place, _LISTS[key], value)
        elif value is not True:
            yield place, "can only be true", "Write true without quotes, or remove it."
        elif moment not in (EDIT, ""):
            yield place, f"is about a file, and `{moment}` has none", "Remove it, or use the moment `edit`."


def _misplaced(part: str, key: object) -> tuple[str, str]:
    if part == "if" and key in PARTS["unless"]:
        return "can only excuse", "Move it under `unless`."
    if part == "unless" and key in PARTS["if"]:
        return "cannot excuse", "Move it under `if`."
    return "is not a condition", did_you_mean(_shown(key), PARTS[part])


def _chore_faults(check: dict[Any, Any]) -> Iterator[Fault]:
    if check.get("then") != RUN:
        for key in ("run", "timeout"):
            if check.get(key) is not None:
                yield key, "belongs to a chore", "Remove it, or write `then: run`."
        return
    timeout = check.get("timeout")
    if timeout is not None and (type(timeout) is not int or not 0 < timeout <= language.MAX_TIMEOUT):
        yield "timeout", f"is not a number of seconds from 1 to {language.MAX_TIMEOUT}", "Give one, such as 120."
    has_files = check.get("at") == EDIT or (isinstance(check.get("if"), dict) and "changed" in check["if"])
    if check.get("run") is None:
        yield "run", "is missing", 'Give the command, such as "make test".'
    elif fault := _value_fault(_PHRASES, check["run"]) or _run_fault(check["run"], has_files):
        yield "run", *fault


def _run_fault(line: str, has_files: bool) -> tuple[str, str] | None:
    try:
        words = shlex.split(line)
    except ValueError:
        return "has a quote that is never closed", "Close it."
    lexer = shlex.shlex(line, posix=False, punctuation_chars=True)
    lexer.commenters = ""
    lexer.whitespace_split = True
    if any(token[0] in "();<>|&$`" for token in lexer) or "=" in words[0]:
        return "needs a shell, and a chore has none", "Give one program and its arguments, or put the line in a script."
    if not words[0] or words[0] == FILES or any(FILES in word and word != FILES for word in words):
        return f"needs a program, and `{FILES}` as a word of its own", f'Write it like "ruff format {FILES}".'
    if FILES in words and not has_files:
        return f"has `{FILES}`, but the check names no files", "Add `if.changed`, or use the moment `edit`."
    return None


def _breadth_faults(check: Check) -> Iterator[Fault]:
    """Yield each value of `match` by which a check would stop nearly every call."""
    if check["then"] in (language.REMIND, RUN) or "if" in check or "unless" in check:
        return
    for index, value in enumerate(check["match"]):
        place, cause = f"match[{index}]", f"`{value}` would match nearly everything"
        if check["at"] == COMMAND and " ".join(wanted_words(value)) in _IN_MOST_LINES:
            yield place, cause, "Add the words that follow it, or a condition."
        named = [file for file in _ANY_PROJECT if matches_any([value], file)]
        if check["at"] == EDIT and (value in (".", "./") or len(named) > len(_ANY_PROJECT) / 2):
            yield place, cause, "Name a folder or a kind of file, or add a condition."


def _list_faults(place: str, holds: str, values: object) -> Iterator[Fault]:
    if not isinstance(values, list) or not values:
        yield place, f"is not a list of {holds}", f"Give at least one, in brackets, such as {_EXAMPLES[holds]}."
        return
    if len(values) > MAX_VALUES:
        yield place, f"has more than the limit of {MAX_VALUES} values", "Use fewer and broader ones."
        return
    for index, value in enumerate(values):
        if fault := _value_fault(holds, value):
            yield f"{place}[{index}]", *fault
    if holds == _GLOBS and all(isinstance(value, str) and value.startswith("!") for value in values):
        yield place, "only leaves paths out, so it names none", 'Put a glob first, as in ["src/**", "!*.md"].'


def _value_fault(holds: str, value: object) -> tuple[str, str] | None:
    if not isinstance(value, str):
        return "is not text", "Put it in quotes."
    if len(value) > MAX_VALUE_CHARS or not value.replace("\t", " ").isprintable():
        return f"is not one line of at most {MAX_VALUE_CHARS} characters", "Keep only its most telling part."
    if not _tidy_value(holds, value).strip():
        return "is empty", "Remove it."
    if redact(value) != value:
        return "seems to hold a secret, and would be stored", "Leave that part out."
    if holds == _PREFIXES:
        return _prefix_fault(_tidy_value(holds, value))
    if holds == _PATHS and any(char in value for char in "*?{!"):
        return "is a pattern", "Name the file or folder itself."
    if holds in (_GLOBS, _PATHS):
        return _glob_fault(_tidy_value(holds, value).removeprefix("!"))
    return None


def _prefix_fault(prefix: str) -> tuple[str, str] | None:
    program = prefix.split()[0]
    is_pattern = any(char in program for char in "*?$[]|") or program.startswith(("-", "^", "#"))
    if is_pattern or len(syntax.parse(prefix)) > 1 or not wanted_words(prefix):
        remedy = 'Give a program and its first words, such as "npm install". To look for other text, use `text`.'
        return f"`{prefix}` is not the start of one command", remedy
    return None


def _glob_fault(glob: str) -> tuple[str, str] | None:
    if (
        not glob.strip("/")
        or glob.startswith("~")
        or glob[1:3] == ":/"
        or ".." in glob.split("/")
        or _is_absolute(glob)
    ):
        return f"`{glob}` is not a glob inside the project", 'Write it from the root, as in "src/gen/**".'
    if glob.count("{") > MAX_BRACES:
        return f"has more than the limit of {MAX_BRACES} choices in braces", "Write several globs."
    return None


def _is_absolute(glob: str) -> bool:
    """Tell `/etc/hosts` from `/Makefile`, where the slash only says, as in .gitignore, that it lies at the root."""
    names = [name for name in glob.split("/") if name and "*" not in name]
    return glob.startswith("/") and (len(names) > 1 or not _SYSTEM_FOLDERS.isdisjoint(names))


def _tidy_list(holds: str, values: list[str]) -> list[str]:
    return [_tidy_value(holds, str(value)) for value in values]


def _tidy_value(holds: str, value: str) -> str:
    if holds == _PREFIXES:  # as in a permission rule
        return value.strip().removesuffix(":*").removesuffix(" *")
    if holds in (_GLOBS, _PATHS):
        return value.strip().replace("\\", "/")
    if holds == _NAMES:
        return value.strip().removeprefix("/")
    return value  # a phrase's blanks are part of it


def _shown(value: object) -> str:
    """Return what was written, safe to print."""
    if isinstance(value, (dict, list)):
        return "a list or an object"
    return redact("".join(filter(str.isprintable, str(value)[:MAX_VALUE_CHARS])))[:60]
