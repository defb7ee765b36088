"""Find what is wrong in a check as a person or a model wrote it, and tidy one that is right. Hooks never load this."""

from __future__ import annotations

from sessionwatch.checks import check_language as language
from sessionwatch.checks.check_language import ANY_COMMAND, COMMAND, EDIT, FINISH, MOMENTS, STRENGTHS
from sessionwatch.core.errors import did_you_mean
from sessionwatch.core.redaction import redact
from sessionwatch.shell import syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from sessionwatch.checks.check_language import Check

    Fault = tuple[str, str, str]

MAX_VALUES = 50
MAX_VALUE_CHARS = 200
MAX_BRACES = 3

_PREFIXES, _GLOBS, _NAMES, _PHRASES = "command prefixes", "globs", "names", "phrases"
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
}
_EXAMPLES = {_PREFIXES: '["git commit"]', _GLOBS: '["src/**"]', _NAMES: '["name"]', _PHRASES: '["some words"]'}
_WHOLE_EXAMPLE = '{"at": "command", "match": ["git push"], "unless": {"passed": ["npm test"]}, "then": "hold"}'


def faults(check: object) -> Iterator[Fault]:
    """Yield the place, cause and remedy of each fault."""
    if not isinstance(check, dict):
        yield "check", "is not an object with `at` and `then`", f"Write it like {_WHOLE_EXAMPLE}."
        return
    yield from _unknown_keys(check)
    moment = check.get("at")
    if not isinstance(moment, str) or moment not in MOMENTS:
        yield _wrong_choice("at", moment, "a moment", tuple(MOMENTS))
        moment = ""
    yield from _strength_faults(moment, check.get("then"))
    if moment:
        yield from _match_faults(moment, check)
    for part, keys in (("if", language.IF_KEYS), ("unless", language.UNLESS_KEYS)):
        yield from _condition_faults(moment, part, check.get(part), keys)


def tidied(check: dict[str, Any]) -> Check:
    """Return a check without faults as plain data, with its keys in their usual order."""
    result: Check = {"at": str(check["at"])}  # type: ignore[typeddict-item]
    if check["at"] != FINISH:
        result["match"] = _tidy_list(_LISTS[check["at"]], check["match"])
    if check.get("if"):
        result["if"] = _tidy_conditions(check["if"])
    if check.get("unless"):
        result["unless"] = _tidy_conditions(check["unless"])
    result["then"] = str(check["then"])
    return result


def _unknown_keys(check: dict[Any, Any]) -> Iterator[Fault]:
    for key in check:
        if key in language.KEYS:
            continue
        if key in language.IF_KEYS:
            remedy = "It is a condition: put it under `if` or `unless`."
        elif key in language.UNLESS_KEYS:
            remedy = "It is a condition: put it under `unless`."
        else:
            remedy = did_you_mean(_shown(key), language.KEYS)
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
    if moment == FINISH:
        if match not in (None, []):
            yield "match", "`finish` takes none", "Remove it, and say under `if` what the turn must have done."
        if not check.get("if"):
            yield "if", "is missing, so every turn would be held", 'Add one, such as {"changed": ["src/**"]}.'
    elif match is None:
        yield "match", "is missing", f"Give a list of {_LISTS[moment]}, such as {_EXAMPLES[_LISTS[moment]]}."
    elif moment == COMMAND and match == [ANY_COMMAND]:
        if not check.get("if") and not check.get("unless"):
            yield "match", "`*` alone names every command", "Add a condition, or name the commands."
    else:
        yield from _list_faults("match", _LISTS[moment], match)


def _condition_faults(moment: str, part: str, conditions: object, keys: tuple[str, ...]) -> Iterator[Fault]:
    if conditions is None:
        return
    if not isinstance(conditions, dict):
        yield part, "is not an object of conditions", 'Write it like {"changed": ["src/**"]}.'
        return
    for key, value in conditions.items():
        place = f"{part}.{_shown(key)}"
        if key not in language.UNLESS_KEYS:
            yield place, "is not a condition", did_you_mean(_shown(key), keys)
        elif key not in keys:
            yield place, "can only excuse", "Move it under `unless`."
        elif key != "new":
            yield from _list_faults(place, _LISTS[key], value)
        elif value is not True:
            yield place, "can only be true", "Write true without quotes, or remove it."
        elif moment not in (EDIT, ""):
            yield place, f"is about a file, and `{moment}` has none", "Remove it, or use the moment `edit`."


def _list_faults(place: str, holds: str, values: object) -> Iterator[Fault]:
    if not isinstance(values, list) or not values:
        yield place, f"is not a list of {holds}", f"Give at least one, in brackets, such as {_EXAMPLES[holds]}."
        return
    if len(values) > MAX_VALUES:
        yield place, f"has more than the limit of {MAX_VALUES} values", "Use fewer and broader ones."
        return
    for index, value in enumerate(values):
        fault = _value_fault(holds, value)
        if fault:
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
    if holds == _GLOBS:
        return _glob_fault(_tidy_value(holds, value).removeprefix("!"))
    return None


def _prefix_fault(prefix: str) -> tuple[str, str] | None:
    program = prefix.split()[0]
    commands = syntax.parse(prefix)
    is_pattern = any(char in program for char in "*?$[]|") or program.startswith(("-", "^", "#"))
    if is_pattern or len(commands) > 1 or any(command.writes for command in commands):
        remedy = 'Give a program and its first words, such as "npm install". To look for other text, use `text`.'
        return f"`{prefix}` is not the start of one command", remedy
    return None


def _glob_fault(glob: str) -> tuple[str, str] | None:
    if not glob or glob.startswith("~") or glob[1:3] == ":/" or ".." in glob.split("/"):
        return f"`{glob}` is not inside the project", 'Write it from the root, as in "src/gen/**".'
    if glob.count("{") > MAX_BRACES:
        return f"has more than the limit of {MAX_BRACES} choices in braces", "Write several globs."
    return None


def _tidy_conditions(conditions: dict[str, Any]) -> Any:
    result: dict[str, object] = {}
    for key, value in conditions.items():
        if key == "new":
            result[key] = True
        else:
            result[str(key)] = _tidy_list(_LISTS[key], value)
    return result


def _tidy_list(holds: str, values: list[str]) -> list[str]:
    return [_tidy_value(holds, str(value)) for value in values]


def _tidy_value(holds: str, value: str) -> str:
    if holds == _PREFIXES:  # as in a permission rule
        return value.strip().removesuffix(":*").removesuffix(" *")
    if holds == _GLOBS:
        return value.strip().replace("\\", "/")
    if holds == _NAMES:
        return value.strip().removeprefix("/")
    return value  # a phrase's blanks are part of it


def _shown(value: object) -> str:
    """Return what was written, safe to print."""
    if isinstance(value, (dict, list)):
        return "a list or an object"
    return redact("".join(filter(str.isprintable, str(value)[:MAX_VALUE_CHARS])))[:60]
