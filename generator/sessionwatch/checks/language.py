"""The words that a check is made of, and whether this release can act on one. The validator says what is wrong."""

from __future__ import annotations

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
            "missing": list[str],
            "passed": list[str],
            "used": list[str],
            "new": bool,
        },
        total=False,
    )
    Exceptions = TypedDict("Exceptions", {"paths": list[str], "text": list[str]}, total=False)  # noqa: UP013
    _Keywords = TypedDict("_Keywords", {"if": Conditions, "except": Exceptions}, total=False)

    class _Optional(_Keywords, total=False):
        match: list[str]
        unless: Conditions
        run: str
        timeout: int
        once: bool  # only in a guard's check: it speaks once a session
        signatures: list[str]  # only in a recall's check, in place of `match`

    class Check(_Optional):
        at: str
        then: str

else:
    Check = Conditions = Exceptions = dict

COMMAND, EDIT, SKILL, TOOL = "command", "edit", "skill", "tool"
PROMPT, ERROR, FINISH, START = "prompt", "error", "finish", "start"
REMIND, HOLD, ASK, DENY, RUN = STRENGTHS = ("remind", "hold", "ask", "deny", "run")
COUNT = "count"  # the strength of a scope's check, which says nothing

# Each moment, with the strengths that it can have.
MOMENTS: dict[str, tuple[str, ...]] = {
    COMMAND: STRENGTHS,
    EDIT: STRENGTHS,
    SKILL: (REMIND, HOLD, ASK, DENY),
    TOOL: (REMIND, HOLD, ASK, DENY),
    PROMPT: (REMIND,),
    ERROR: (REMIND,),
    FINISH: (HOLD, REMIND, RUN),
    START: (REMIND, RUN),
}
WITHOUT_MATCH = (FINISH, START)
KEYS = ("at", "match", "if", "unless", "except", "then", "run", "timeout")
IF_KEYS = ("text", "changed", "ran", "branch", "in", "missing")
UNLESS_KEYS = ("text", "changed", "ran", "branch", "in", "passed", "used", "new")
EXCEPT_KEYS = ("paths", "text")
STEPS = ("changed", "ran", "passed", "used")  # the excuses that an agent can bring about

ANY_COMMAND = "*"
ANY_FILE = ("**", "!/.ai-engineering", "!/.claude")  # approving a lesson outdates no test run
FILES = "{files}"
DEFAULT_TIMEOUT, MAX_TIMEOUT = 60, 300

_KEYS = frozenset(KEYS)
_PARTS = {"if": frozenset(IF_KEYS), "unless": frozenset(UNLESS_KEYS), "except": frozenset(EXCEPT_KEYS)}


def is_newer(check: object) -> bool:
    """Say whether a stored check has a key, moment or strength that only a later release could know."""
    if not isinstance(check, dict):
        return False
    for key, known in (("at", MOMENTS), ("then", STRENGTHS)):
        if isinstance(check.get(key), str) and check[key] not in known:
            return True
    for part, keys in _PARTS.items():
        if isinstance(check.get(part), dict) and not keys.issuperset(check[part]):
            return True
    return not _KEYS.issuperset(check)


def is_usable(check: Any) -> bool:
    """Say whether a stored check has a shape that we can act on. The hook asks this of each, so it is one function."""
    try:
        moment, strength = check["at"], check["then"]
        if strength not in MOMENTS[moment] or (moment == FINISH and not check["if"]):
            return False
        if ("match" in check) == (moment in WITHOUT_MATCH) or ("run" in check) != (strength == RUN):
            return False
        for key, value in check.items():
            if key == "match":
                is_right = are_texts(value)
            elif key in _PARTS:
                is_right = has_only(key, value)
            elif key == "run":
                is_right = bool(value.strip())
            else:
                is_right = key in ("at", "then") or (key == "timeout" and 0 < value <= MAX_TIMEOUT)
            if not is_right:
                return False
    except (AttributeError, KeyError, TypeError):
        return False
    return True


def has_only(part: str, conditions: dict[str, object]) -> bool:
    """Say whether `if`, `unless` or `except` has only its own keys, each with the right kind of value."""
    for key, value in conditions.items():
        is_right = value is True if key == "new" else are_texts(value)
        if not is_right or key not in _PARTS[part]:
            return False
    return True


def are_texts(value: object) -> bool:
    """Say whether `value` is a list of strings, none of them empty."""
    if not isinstance(value, list):
        return False
    for item in value:  # noqa: SIM110, a generator costs three times as much
        if not isinstance(item, str) or not item:
            return False
    return True


def asks_for_a_step(check: Check) -> bool:
    """Say whether something that the agent can do would excuse the check."""
    return check["then"] == RUN or not check.get("unless", {}).keys().isdisjoint(STEPS)


def chore_words(check: Check) -> list[str]:
    """Return the words of a chore's command, of which one may be FILES."""
    import shlex

    return shlex.split(check["run"])


def awaited_runs(check: Check) -> list[str]:
    """Return the prefixes of which one must pass to excuse the check. A chore's own command is one."""
    prefixes = check.get("unless", {}).get("passed", [])
    if check["then"] == RUN:
        return [*prefixes, check["run"].partition(FILES)[0].strip(" '\"")]
    return prefixes


def watched_files(check: Check) -> tuple[str, ...]:
    """Return the globs of the files whose change calls for the check's step anew."""
    return less_exceptions(check, check.get("if", {}).get("changed", ANY_FILE))


def less_exceptions(check: Check, globs: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    """Return globs that leave out the check's excepted paths."""
    if "except" not in check:
        return tuple(globs)
    return (*globs, *(f"!{glob}" for glob in check["except"].get("paths", ())))
