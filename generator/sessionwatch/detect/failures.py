"""A failed call, and what kind of trouble it is."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.candidates import FOLDER, Candidate
from sessionwatch.detect import lines
from sessionwatch.detect.commands import holds_any, name_words
from sessionwatch.shell.error_lines import ranked_line
from sessionwatch.shell.results import result_facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.detect.commands import ToolCall

# The machine or the project is not as the agent assumed; the code is wrong; a service is down; none of those.
SETUP, CODE, OUTAGE, UNKNOWN = "setup", "code", "outage", "unknown"

_OUTAGES = (
    *("rate limit", "too many requests", "service unavailable", "bad gateway", "gateway time", "internal server error"),
    *("econnreset", "etimedout", "eai_again", "temporary failure", "could not resolve host", "connection reset"),
    *("overloaded", "try again later", "status code 5", "http 5", "error: 50", "network is unreachable"),
    *("connection timed out", "read timed out", "request timed out", "handshake timeout"),
)
_SETUP = (
    *("command not found", ": not found", "not recognized", "no module named", "cannot find module", "not installed"),
    *("cannot find package", "missing script", "no rule to make", "unknown option", "unknown flag", "unknown command"),
    *("unrecognized", "illegal option", "invalid option", "unexpected argument", "not set", "environment", "version"),
    *("already in use", "connection refused", "econnrefused", "permission denied", "parse error", "no matches found"),
    *("bad substitution", "lockfile", "upstream", "no such file", "does not exist", "out of date", "daemon"),
    *("script not found", "out of memory", "unsupported", "enoent"),
)
_COMPILER_MARKS = ("error ts", "error cs", "error[", "assert", " - error", "(typecheck)")
_CODE = (
    *("expected", "typeerror", "nameerror", "syntaxerror", "referenceerror", "--- fail", "attributeerror", "undefined"),
    *(": error", "unused", "not used", "indexerror", "zerodivisionerror", "unboundlocalerror"),
)
_CONFLICTS = ("could not apply", "conflict (", "merge conflict", "automatic merge failed", "unmerged")
_CHECKS = ("test", "lint", "check", "tsc", "mypy", "pyright", "ruff", "clippy", "vet", "jest", "spec")


class Failure:
    def __init__(self, call: ToolCall) -> None:
        event = call.event
        self.call = call
        self.line = ranked_line(event.text)[1]
        self.signature = result_facts(event).signature
        self.family = self.signature
        self.is_silent = bool(event.text) and not self.line  # as when `grep` finds nothing
        self.is_check = is_check(call)
        self.cause = self._cause()
        self.blamed: set[str] = set()  # the words that a fix may well replace
        if self.cause == SETUP:
            self.blamed = name_words(self.line)
        self.changes: list[ToolCall] = []  # what has been done since it last showed
        self.age = 0

    @property
    def noise(self) -> str:
        """The kind of noise that the error is, whatever mended it."""
        if self.cause == OUTAGE:
            return "external_api_issues"
        if holds_any(self.line.lower(), _CONFLICTS):
            return "one_time_fixes"
        return ""

    def is_throwaway(self) -> bool:
        """Return whether it only looked around, or ran a script that was written for this one call."""
        return self.call.runs_inline_script() or (self.call.event.action == events.RUN and not self.call.steps)

    def candidate(self, kind: str, score: float, noise: str) -> Candidate:
        """Return the failure as a candidate, so far without a fix."""
        event = self.call.event
        keys: tuple[str, ...] = ()
        if self.family and not self.noise:
            keys = (self.family,)
        return Candidate(
            event.id,
            kind,
            score,
            session=event.session,
            host=event.host,
            timestamp=event.timestamp,
            noise=noise,
            signature=self.signature,
            keys=keys,
            subject=(lines.line_of("", lines.ERROR, event, lines.error_text(event, self.line)),),
            surroundings=(lines.line_of("command", lines.CALL, event),),
            notes=(*self.call.skill, lines.programs_note(self.call), lines.line_of(FOLDER, lines.FOLDER, event)),
        )

    def _cause(self) -> str:
        line = self.line.lower()
        for cause, phrases in ((CODE, _COMPILER_MARKS), (OUTAGE, _OUTAGES), (SETUP, _SETUP), (CODE, _CODE)):
            if holds_any(line, phrases):
                return cause
        if line and self.is_check and not self.signature:
            return CODE
        return UNKNOWN


def is_check(call: ToolCall) -> bool:
    """Return whether a call runs tests, a linter or a type checker."""
    return holds_any(" ".join([step.job for step in call.steps]), _CHECKS)
