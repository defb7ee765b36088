"""A failed call, and what kind of trouble it is."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.error_lines import ranked_line
from sessionwatch.core.signature import line_signature
from sessionwatch.detect.commands import job, working_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event

# The machine or the project is not as the agent assumed; the code is wrong; a service is down; none of those.
SETUP, CODE, OUTAGE, UNKNOWN = "setup", "code", "outage", "unknown"

_OUTAGES = (
    *("rate limit", "too many requests", "service unavailable", "bad gateway", "gateway time", "internal server error"),
    *("econnreset", "etimedout", "eai_again", "temporary failure", "could not resolve host", "connection reset"),
    *("overloaded", "try again later", "status code 5", "http 5", "error: 50", "network is unreachable", "timed out"),
)
_SETUP = (
    *(
        "command not found",
        ": not found",
        "is not recognized",
        "no module named",
        "cannot find module",
        "not installed",
    ),
    *("cannot find package", "missing script", "no rule to make", "unknown option", "unknown flag", "unknown command"),
    *("unrecognized", "illegal option", "invalid option", "unexpected argument", "not set", "environment", "version"),
    *("already in use", "connection refused", "econnrefused", "permission denied", "parse error", "no matches found"),
    *("bad substitution", "lockfile", "upstream", "no such file", "does not exist", "out of date", "daemon", "usage:"),
)
_CODE = (
    *(
        "assert",
        "expected",
        "error ts",
        "error[",
        "typeerror",
        "nameerror",
        "syntaxerror",
        "referenceerror",
        "--- fail",
    ),
    *("attributeerror", "undefined", " - error", ": error", "unused", "not used", "typecheck"),
)
_CHECKS = ("test", "lint", "check", "tsc", "mypy", "pyright", "ruff", "clippy", "vet", "jest", "spec")


class Failure:
    def __init__(self, call: Event, skill: str) -> None:
        self.call = call
        self.skill = skill
        rank, self.line = ranked_line(call.text)
        self.signature = line_signature(rank, self.line) if call.text else call.signature
        self.work = working_commands(call) if call.action == events.RUN else []
        self.cause = self._cause()
        self.later: list[Event] = []  # the calls since then that may have mended it
        self.age = 0

    def _cause(self) -> str:
        line = self.line.lower()
        if any(phrase in line for phrase in _OUTAGES):
            return OUTAGE
        if any(phrase in line for phrase in _SETUP):
            return SETUP
        is_check = any(name in job(words) for words in self.work for name in _CHECKS)
        return (
            CODE if line and (any(phrase in line for phrase in _CODE) or (is_check and not self.signature)) else UNKNOWN
        )
