"""A failed call, and what kind of trouble it is."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.candidates import FIX_FOLDER, FOLDER, SIGNATURE, Candidate
from sessionwatch.core.startup import digest
from sessionwatch.core.text import holds_any
from sessionwatch.detect import lines
from sessionwatch.detect.commands import ToolCall, name_words
from sessionwatch.shell.error_lines import is_diagnostic
from sessionwatch.shell.programs import INCIDENTAL

MAX_FIXES = 3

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
    *("unrecognized", "illegal option", "invalid option", "unexpected argument", "not set"),
    *("already in use", "connection refused", "econnrefused", "permission denied", "parse error", "no matches found"),
    *("bad substitution", "lockfile", "upstream", "no such file", "does not exist", "out of date", "daemon"),
    *("script not found", "out of memory", "unsupported", "enoent"),
)
_MAYBE_SETUP = ("environment", "version")  # unless a test says so of its own values
_FROM_A_COMPILER = ("error ts", "error cs", "error[", "assert", " - error", "(typecheck)")
_CODE = (
    *("expected", "typeerror", "nameerror", "syntaxerror", "referenceerror", "--- fail", "attributeerror", "undefined"),
    *(": error", "unused", "not used", "indexerror", "zerodivisionerror", "unboundlocalerror"),
)
_CONFLICTS = ("could not apply", "conflict (", "merge conflict", "automatic merge failed", "unmerged")
# Code that is half written fails in these ways in any project.
_SLIPS = (
    *("imported and not used", "declared and not used", "not enough arguments", "too many arguments", ": cannot use "),
    *("no new variables", ": expected ", "nil pointer", "could not import", "assertionerror", "redeclared"),
    *("ts2304", "ts2322", "ts2339", "ts2345", "ts2353", "ts2551", "ts2554", "ts2741", "ts2769", "[e0308]", "[e0425]"),
)
# Anything can fail in these words, so they are one error only where the same job does.
_OF_ANY_JOB = (
    *("timed out", "timeout of", "timeout exceeded", "exceeded timeout", "timeouterror", "deadline exceeded"),
    *("terminated", "killed", "interrupted", "http 4", "status code 4", "returned error: 4", "fetch failed"),
    *("syntaxerror", "segmentation fault", "validation error"),
)
_DELIBERATE = ("hook", "denied", "blocked")
_UNANSWERED = ("approval", "requested permissions")  # nobody was there to allow it
_CHECKS = ("test", "lint", "check", "tsc", "mypy", "pyright", "ruff", "clippy", "vet", "jest", "spec")


class Failure:
    def __init__(self, call: ToolCall, for_review: bool = False) -> None:
        event, error = call.event, call.facts.error
        self.call = call
        self.for_review = for_review
        self.line = lines.error_text(call) if event.outcome == events.DENIED else error.line
        self.family = error.family if event.text else event.signature
        self.is_check = is_check(call)
        self.cause = self._cause()
        self.blamed = name_words(self.line) if self.cause == SETUP else set()  # the words that a fix may well replace
        self.changes: list[ToolCall] = []  # what has been done since it last showed
        self.age = 0
        self.is_of_an_earlier_turn = False
        self.keys = self._keys()

    @property
    def noise(self) -> str:
        """The kind of noise that the error is, whatever mended it."""
        if self.cause == OUTAGE:
            return "external_api_issues"
        return "one_time_fixes" if holds_any(self.line.lower(), _CONFLICTS) else ""

    def is_repeat_of(self, other: Failure) -> bool:
        """Return whether it is the same error. One family holds many, and only signatures tell those apart."""
        if self.family != other.family:
            return False
        return not self.family or self.line == other.line or self.call.facts.signature == other.call.facts.signature

    def is_about_source(self) -> bool:
        """Return whether a linter found fault with the code, which no other form of the command can mend."""
        return self.cause == CODE and is_diagnostic(self.line) and self.line.endswith(")")

    def is_throwaway(self) -> bool:
        """Return whether it only looked around, or ran a script that was written for this one call."""
        return self.call.runs_inline_script() or (self.call.event.action == events.RUN and not self.call.steps)

    def _keys(self) -> tuple[str, ...]:
        """Return the hash that errors of its family share, then that of its job. Noise and slips have neither."""
        event = self.call.event
        if event.outcome == events.DENIED:
            return self._denial_keys()
        if not self.family or self.noise or holds_any(self.line.lower(), _SLIPS):
            return ()
        job = self._job()
        family = self.family
        if holds_any(self.line.lower(), _OF_ANY_JOB):
            if self.call.runs_inline_script() or (event.action == events.RUN and not (job or self.call.steps)):
                return ()
            family = digest(" ".join([family, job or event.tool, *(step.job for step in self.call.steps)]))
        elif " " not in self.line:  # the hash of one word would give the word away
            family = digest(f"{family} {job or event.tool}")
        if " " not in job or self.is_check or self.cause == CODE:
            return (family,)
        return family, digest(job)

    def candidate(self, kind: str, score: float, noise: str, fixes: list[ToolCall]) -> Candidate:
        """Return the failure as a candidate, with the last of the calls that mended it."""
        event = self.call.event
        fixed_by = [call.event for call in fixes[-MAX_FIXES:]]
        facts = [*self.call.skill, lines.line_of(FOLDER, lines.FOLDER, event)]
        facts += [lines.line_of(FIX_FOLDER, lines.FOLDER, last) for last in fixed_by[-1:] if last.action == events.RUN]
        signature = ""
        if self.for_review:
            facts.append(lines.programs_fact(self.call))
            signature = self.call.facts.signature
        if signature and self.line and " " not in self.line:  # likewise: as a fact, it is kept out of the index
            facts.append(lines.line_of(SIGNATURE, lines.SIGNATURE, event, signature))
            signature = ""
        fix_lines = [lines.line_of("fix", lines.CALL, fix) for fix in fixed_by]
        return Candidate(
            event.id,
            kind,
            score,
            session=event.session,
            host=event.host,
            timestamp=event.timestamp,
            noise=noise,
            fixed_by=tuple(fix.id for fix in fixed_by),
            signature=signature,
            keys=self.keys,
            subject=(lines.line_of("", lines.ERROR, event, lines.error_text(self.call)),),
            surroundings=(lines.line_of("command", lines.CALL, event), *fix_lines),
            facts=tuple(facts),
        )

    def _denial_keys(self) -> tuple[str, ...]:
        """A hook may refuse everything in the same words, so the family is that of the words and the program."""
        line = self.line.lower()
        if not holds_any(line, _DELIBERATE) or holds_any(line, _UNANSWERED):
            return ()
        event = self.call.event
        what = event.tool
        for step in self.call.steps[:1]:
            what = " ".join(step.words[:3]) if step.words[0] == "gh" else step.job
        return (digest(" ".join([what, *line.split()[:6]])),)

    def _job(self) -> str:
        """Return what was being done: `gh pr diff`, `git push`, or a server and its tool."""
        event = self.call.event
        if event.action != events.RUN:
            return event.tool.removeprefix("mcp__").replace("__", " ")
        commands = [words for words in self.call.commands if words[0] not in INCIDENTAL]
        if len(commands) != 1:
            return ""
        length = 3 if commands[0][0] == "gh" else 2
        return " ".join([word for word in commands[0][:length] if word.replace("-", "").isalpha() and word[0] != "-"])

    def _cause(self) -> str:
        line = self.line.lower()
        if is_diagnostic(self.line) and not holds_any(line, _SETUP):
            return CODE
        has_place = line.partition(": ")[0].rpartition(":")[2].isdigit()
        setup = _SETUP if has_place else _SETUP + _MAYBE_SETUP
        for cause, phrases in ((CODE, _FROM_A_COMPILER), (OUTAGE, _OUTAGES), (SETUP, setup), (CODE, _CODE)):
            if holds_any(line, phrases):
                return cause
        return CODE if line and self.is_check and not self.family else UNKNOWN


def is_check(call: ToolCall) -> bool:
    """Return whether a call runs tests, a linter or a type checker."""
    return holds_any(" ".join([step.job for step in call.steps]), _CHECKS)
