"""The line of an output from which release 1.0 made an `e1` signature.

A stored signature cannot be made anew, so nothing here may change what it returns.
"""

from __future__ import annotations

from sessionwatch.core.text import holds_any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_ASIDES = (
    *("warn", "hint:", "note:", "help:", "info", "debug", "npm warn", "npm notice", "$ ", "> ", "+ ", "at ", 'file "'),
    *("raise ", "throw ", "except ", "✓", "✔", "(pass)", "pass ", "ok ", "--- pass", "=== run"),
)
_ERRORS = (
    *("error:", "error[", "exception:", "fatal:", "panic:", "error ts", "error cs", "err!", "npm error", "err_pnpm"),
    *("[error]", "error -", "command not found", ": not found", "is not recognized as", "no such file"),
    *("permission denied", "no module named", "no rule to make", "[rejected]", "[remote rejected]"),
)
_SYMPTOMS = (
    *("error", "cannot ", "can't ", "could not ", "couldn't ", "unable to ", "not found", "not exist", "no such "),
    *("invalid", "unknown ", "unrecognized", "undefined", "unexpected", "missing", "denied", "refused", "not allowed"),
    *("not permitted", "not installed", "not set", "timed out", "illegal ", "no matches", "already ", "must "),
    *("× ", "✗ ", "✘ ", "requires"),
)


def e1_line(lines: list[tuple[str, str]], says_nothing: Callable[[str], bool]) -> str:
    """Return that line, or "" if there is none. Each of `lines` is as printed in lower case, and as its content."""
    whole = "\n".join([lowered for lowered, _ in lines])
    for phrases in (_ERRORS, _SYMPTOMS):
        present = [phrase for phrase in phrases if phrase in whole]
        for lowered, line in lines:
            if line and holds_any(lowered, present) and not _is_aside(line) and not says_nothing(line):
                return line
    said = [line for _, line in lines if line]
    if len(said) > 2:
        return ""
    return next((line for line in reversed(said) if not says_nothing(line)), "")


def _is_aside(line: str) -> bool:
    lowered = line.lower()
    is_source = line.endswith(("{", ");"))
    return is_source or lowered.startswith(_ASIDES) or "warning:" in lowered or " PASSED" in line
