"""The words that a check is made of, and whether this release can act on one. `check_problems` says what is wrong."""

from __future__ import annotations

from sessionwatch.checks import kinds
from sessionwatch.checks.kinds import are_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    Conditions = TypedDict(
        "Conditions",
        {
            "text": list[str],
            "changed": list[str],
            "ran": list[str],
            "branch": list[str],
            "in": list[str],
            "passed": list[str],
            "used": list[str],
            "new": bool,
        },
        total=False,
    )
    _Optional = TypedDict("_Optional", {"match": list[str], "if": Conditions, "unless": Conditions}, total=False)

    class Check(_Optional):
        at: str
        then: str

else:
    Check = Conditions = dict

COMMAND, EDIT, SKILL, TOOL, PROMPT, ERROR, FINISH = "command", "edit", "skill", "tool", "prompt", "error", "finish"
REMIND, HOLD, ASK, DENY = STRENGTHS = kinds.STRENGTHS

# Each moment, with the strengths that it can have.
MOMENTS: dict[str, tuple[str, ...]] = {
    COMMAND: STRENGTHS,
    EDIT: STRENGTHS,
    SKILL: STRENGTHS,
    TOOL: STRENGTHS,
    PROMPT: (REMIND,),
    ERROR: (REMIND,),
    FINISH: (HOLD,),
}
KEYS = ("at", "match", "if", "unless", "then")
IF_KEYS = ("text", "changed", "ran", "branch", "in")
UNLESS_KEYS = (*IF_KEYS, "passed", "used", "new")
ANY_COMMAND = "*"

# How a check stands at a moment: it does not apply, it applies but `unless` holds, or it should speak.
IDLE, EXCUSED, DUE = "idle", "excused", "due"

_KEYS = frozenset(KEYS)
_CONDITIONS = (("if", frozenset(IF_KEYS)), ("unless", frozenset(UNLESS_KEYS)))


def check_problems(value: object) -> list[tuple[str, str, str]]:
    """Return the place, cause and remedy of each fault in a check that a person or a model wrote."""
    from sessionwatch.checks.check_faults import faults

    return list(faults(value))


def normal_check(value: Any) -> Check:
    """Return a check that has no problems in the form that is stored."""
    from sessionwatch.checks.check_faults import tidied

    return tidied(value)


def is_newer(check: object) -> bool:
    """Say whether a stored check has a key, moment or strength that only a later release could know."""
    if not isinstance(check, dict):
        return False
    for key, known in (("at", MOMENTS), ("then", STRENGTHS)):
        if isinstance(check.get(key), str) and check[key] not in known:
            return True
    for part, keys in _CONDITIONS:
        if isinstance(check.get(part), dict) and not keys.issuperset(check[part]):
            return True
    return not _KEYS.issuperset(check)


def is_usable(check: Any) -> bool:
    """Say whether a stored check has a shape that we can act on. The hook asks this of each, so it is one function."""
    try:
        if check["then"] not in MOMENTS[check["at"]] or not _KEYS.issuperset(check):
            return False
        if check["at"] != FINISH:
            lists = [check["match"]]
        elif check["if"] and "match" not in check:
            lists = []
        else:
            return False
        for part, keys in _CONDITIONS:
            if part not in check:
                continue
            for key, value in check[part].items():
                if key not in keys or (key == "new" and value is not True):
                    return False
                if key != "new":
                    lists.append(value)
    except (AttributeError, KeyError, TypeError):
        return False
    return all(map(are_texts, lists))
