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
# The keys that hold conditions, each with its own keys.
PARTS = {
    "if": ("text", "changed", "ran", "branch", "in", "missing"),
    "unless": ("text", "changed", "ran", "branch", "in", "passed", "used", "new"),
    "except": ("paths", "text"),
}
STEPS = ("changed", "ran", "passed", "used")  # the excuses that an agent can bring about

ANY_COMMAND = "*"
ANY_FILE = ("**", "!/.ai-engineering", "!/.claude")  # approving a lesson outdates no test run
FILES = "{files}"
DEFAULT_TIMEOUT, MAX_TIMEOUT = 60, 300


def is_newer(check: object) -> bool:
    """Say whether a stored check has a key, moment or strength that only a later release could know."""
    if not isinstance(check, dict):
        return False
    for key, known in (("at", MOMENTS), ("then", STRENGTHS)):
        if isinstance(check.get(key), str) and check[key] not in known:
            return True
    for part, keys in PARTS.items():
        if isinstance(check.get(part), dict) and check[part].keys() - keys:
            return True
    return bool(check.keys() - KEYS)


def is_usable(check: Any) -> bool:
    """Say whether a stored check has a shape that we can act on."""
    try:
        moment, strength = check["at"], check["then"]
        return (
            not check.keys() - KEYS
            and strength in MOMENTS[moment]
            and (moment != FINISH or bool(check["if"]))
            and ("match" not in check if moment in WITHOUT_MATCH else are_texts(check["match"]))
            and (bool(check["run"].strip()) if strength == RUN else "run" not in check)
            and 0 < check.get("timeout", DEFAULT_TIMEOUT) <= MAX_TIMEOUT
            and all(has_only(part, check[part]) for part in PARTS if part in check)
        )
    except (AttributeError, KeyError, TypeError):
        return False


def has_only(part: str, conditions: dict[str, object]) -> bool:
    """Say whether `if`, `unless` or `except` has only its own keys, each with the right kind of value."""
    are_right = (value is True if key == "new" else are_texts(value) for key, value in conditions.items())
    return not conditions.keys() - PARTS[part] and all(are_right)


def are_texts(value: object) -> bool:
    """Say whether `value` is a list of strings, none of them empty."""
    return isinstance(value, list) and all(isinstance(item, str) and item for item in value)


def asks_for_a_step(check: Check) -> bool:
    """Say whether something that the agent can do would excuse the check."""
    return check["then"] == RUN or not check.get("unless", {}).keys().isdisjoint(STEPS)


def awaited_runs(check: Check) -> list[str]:
    """Return the prefixes of which one must pass to excuse the check. A chore's own command is one."""
    prefixes = check.get("unless", {}).get("passed", [])
    if check["then"] == RUN:
        return [*prefixes, check["run"].partition(FILES)[0].strip(" '\"")]
    return prefixes


def excusing_runs(check: Check) -> list[str]:
    """Return the prefixes of all commands that can excuse the check, by passing or by merely running."""
    return [*awaited_runs(check), *check.get("unless", {}).get("ran", ())]


def watched_files(check: Check) -> tuple[str, ...]:
    """Return the globs of the files whose change calls for the check's step anew."""
    globs = tuple(check.get("if", {}).get("changed", ANY_FILE))
    if "except" in check:
        globs += tuple(f"!{glob}" for glob in check["except"].get("paths", ()))
    return globs
