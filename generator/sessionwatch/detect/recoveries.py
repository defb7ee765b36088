"""Failed calls, each paired with the calls that mended it, if any did. Getting round a safeguard is no fix."""

from __future__ import annotations

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.core.candidates import Candidate, add_within_limit
from sessionwatch.core.events import Event
from sessionwatch.core.text import holds_any, without_middle
from sessionwatch.detect import lines
from sessionwatch.detect.commands import ToolCall, name_words
from sessionwatch.detect.failures import SETUP, Failure
from sessionwatch.detect.fixes import find_fix, is_attempt
from sessionwatch.shell import programs, syntax
from sessionwatch.shell.command import Command
from sessionwatch.shell.error_lines import sounds_like_an_error
from sessionwatch.shell.prefixes import starts_with

MAX_AGE = 12  # calls that run or change something, after which a success is no longer put down to the failure
MAX_OPEN = 4
MAX_AGENTS = 32
MAX_REPEATS = 3  # of one error in one session
MAX_FAMILIES = 200

_MISSING_MODULE = ("no module named", "cannot find module", "cannot find package")

# Output that says that something refused the call on purpose.
_REFUSALS = (
    *("sandbox", "operation not permitted", "read-only file system", "blocked by", "denied by", "by policy"),
    *("protected branch", "hook declined", "not allowed to", "rule violations", "blocked-by-allowlist", "blocked:"),
    *("requires approval", "rejected by", "execution policy", "running scripts is disabled", events.OWN_VOICE),
)
_OVERRIDES = (
    *("--no-verify", "--no-gpg-sign", "gpgsign=false", "hookspath", "husky=0", "husky_skip", "lefthook=0", "skip="),
    *("--no-hooks", "pre_commit_allow", "overcommit_disable", "--dangerously", "--no-sandbox", "--admin", "--insecure"),
    *("sslverify", "ssl_no_verify", "reject_unauthorized", "strict-ssl", "--trusted-host", "--no-check-certificate"),
    *("stricthostkeychecking", "--break-system-packages", "executionpolicy", "--privileged", "setenforce", "chattr"),
    *("sessionwatch_off", "pre-commit uninstall", "lefthook uninstall", "husky uninstall", "--no-preserve-root"),
)
_FORCED = [each.split() for each in ("curl -k", "git commit -n", "git push -f", "git add -f", "git add --force")]
_RAISERS = frozenset(("sudo", "doas", "su", "pkexec", "runas"))
_GUARD_FILES = (
    *(".git/hooks", ".githooks", ".husky", ".pre-commit-config", "lefthook.y", "sudoers"),
    *("observations/rules.json", "observations/checks.json", "observations/config"),
    *(path for host in hosts.records() for path in host.protected_paths),
    *("commitlint.config", ".commitlintrc", ".lintstagedrc", ".gitleaks"),
)


class Recoveries:
    def __init__(self, for_review: bool) -> None:
        self._for_review = for_review
        self.mended: list[Candidate] = []
        self.errors: list[Candidate] = []  # each scores 0 until `sessions.like_errors` finds it in another session
        self.agents: dict[str, Agent] = {}
        self._repeats: dict[str, int] = {}

    def see_prompt(self) -> None:
        for failure in self.agent("").open:
            failure.is_of_an_earlier_turn = True

    def see_call(self, call: ToolCall) -> None:
        failure = None
        is_failed_edit = call.failed and call.event.action == events.EDIT  # a host's own tools fail alike everywhere
        if (call.failed and not is_failed_edit) or call.event.outcome == events.DENIED:
            failure = self.see_failure(call)
        self.agent(call.event.agent).see(call, failure)

    def see_failure(self, call: ToolCall) -> Failure:
        failure, event = Failure(call, self._for_review), call.event
        if event.text and event.tool and failure.keys and events.OWN_VOICE not in event.text[:200]:
            repeats = self._repeats.get(failure.keys[0], 0)
            if repeats < MAX_REPEATS and (repeats or len(self._repeats) < MAX_FAMILIES):
                self._repeats[failure.keys[0]] = repeats + 1
                add_within_limit(self.errors, failure.candidate("error_resolution", 0.0, "", []))
        return failure

    def agent(self, name: str) -> Agent:
        if name not in self.agents:
            if len(self.agents) >= MAX_AGENTS:
                oldest_subagent = next(other for other in self.agents if other)
                del self.agents[oldest_subagent]
            self.agents[name] = Agent(self.mended)
        return self.agents[name]


class Agent:
    """Follows the calls of one agent: a subagent's success mends nothing for its parent."""

    def __init__(self, found: list[Candidate]) -> None:
        self.found = found
        self.open: list[Failure] = []
        self.refused: ToolCall | None = None
        self.calls_since_refusal = 0

    def see(self, call: ToolCall, failure: Failure | None) -> None:
        event = call.event
        self.calls_since_refusal += 1
        if event.outcome in (events.DENIED, events.REJECTED) or (call.failed and _is_refusal(event)):
            self.open = [old for old in self.open if not is_attempt(old.call, call, set())]
            self.refused, self.calls_since_refusal = call, 0
        elif failure:
            self._see_failure(failure)
        elif self.open and not call.failed:
            self.open = [old for old in self.open if self._outlasts_success(old, call)]

    def _outlasts_success(self, failure: Failure, call: ToolCall) -> bool:
        if _in_one_batch(failure.call, call):
            return True
        if is_attempt(failure.call, call, failure.blamed):
            self._settle(failure, call)
            return False
        if call.changes_something():
            failure.changes.append(call)
        failure.age += 1
        return failure.age < MAX_AGE

    def _see_failure(self, new: Failure) -> None:
        is_repeat = False
        for old in list(self.open):
            if _in_one_batch(old.call, new.call) or not is_attempt(old.call, new.call, old.blamed):
                continue
            if _is_progress(old, new):
                self._settle(old, new.call)
                self.open.remove(old)
            elif new.is_repeat_of(old):  # nothing done so far has helped
                is_repeat, old.age = True, 0
                old.changes = [call for call in old.changes if _gets_round(call, old.call)][:1]
        if not is_repeat and _is_worth_following(new) and not self._follows_refusal(new.call):
            self.open = [*self.open[1 - MAX_OPEN :], new]

    def _settle(self, failure: Failure, attempt: ToolCall) -> None:
        candidate = find_fix(failure, attempt)
        if not candidate or any(_gets_round(call, failure.call) for call in [*failure.changes, attempt]):
            return
        if candidate.kind != "workarounds":  # or the attempt is the fix
            label = "then ran" if attempt.failed else "then passed"
            candidate.surroundings += (lines.line_of(label, lines.CALL, attempt.event),)
        if failure.for_review:
            candidate.facts += (lines.programs_fact(attempt),)
        add_within_limit(self.found, candidate)

    def _follows_refusal(self, call: ToolCall) -> bool:
        """Return whether this is another way to do what was just refused, so that a fix would be a bypass."""
        if self.refused is None or self.calls_since_refusal > MAX_AGE:
            return False
        return self.refused.event.outcome != events.REJECTED and _pursues(call, self.refused)


def _in_one_batch(first: ToolCall, second: ToolCall) -> bool:
    """Return whether the second was issued before the first one's error was seen."""
    return bool(first.event.batch) and first.event.batch == second.event.batch


def _is_progress(old: Failure, new: Failure) -> bool:
    """Return whether the command now reaches its real work, though that fails for a reason of its own."""
    if old.cause != SETUP or new.cause == SETUP or old.line in new.call.event.text:
        return False
    return new.is_check or (bool(new.family) and holds_any(old.line.lower(), _MISSING_MODULE))


def _is_worth_following(failure: Failure) -> bool:
    event = failure.call.event
    if event.action == events.RUN and not failure.call.steps and failure.cause != SETUP:  # a look that found nothing
        return False
    # Some clients record a person's reason for refusing a call as its error, with nothing to tell it apart.
    if event.exit_code is not None or not event.text:
        return True
    return "\n" in event.text.strip() or sounds_like_an_error(failure.line)


def _is_refusal(failure: Event) -> bool:
    return holds_any(without_middle(failure.text, 1_500, 1_500).lower(), _REFUSALS)


def _gets_round(call: ToolCall, failed: ToolCall) -> bool:
    """Return whether `call` overrides a safeguard that the failed call had left in force."""
    found = _overrides(call, failed.event)
    return bool(found and found - _overrides(failed, failed.event))


def _pursues(call: ToolCall, refused: ToolCall) -> bool:
    """Return whether a call names a file, a host or the like that the refused one was after."""
    operands = []
    for program, *arguments in refused.commands:
        if program != "cd":
            operands += [word for word in arguments if not word.startswith("-")]
    targets = {name for name in name_words(" ".join([*operands, *refused.event.paths])) if len(name) > 2}
    return not targets.isdisjoint(name_words(call.event.command))


def _overrides(call: ToolCall, failure: Event) -> set[str]:
    event = call.event
    if event.action == events.EDIT:
        return {"edit"} if any(map(_is_guard_file, event.paths)) else set()
    line = event.command.lower()
    found = {override for override in _OVERRIDES if override in line}
    found |= _RAISERS.intersection(line.replace("(", " ").split())
    commands = syntax.parse(event.command, event.syntax) if _is_guard_file(event.command) else []
    others = {
        "unsandboxed": event.unsandboxed,
        "force": any(map(_is_forced, call.commands)),
        "access": any(_takes_access(words, failure) for words in call.commands),
        "edit": any(map(_changes_guard_file, commands)),
    }
    return found | {name for name, holds in others.items() if holds}


def _is_forced(words: list[str]) -> bool:
    if any(words[0] == forced[0] and starts_with(words, forced) for forced in _FORCED):
        return True
    return words[0] == "git" and "push" in words and any(word.startswith(("+", "--force")) for word in words)


def _changes_guard_file(command: Command) -> bool:
    only_reads = command.program in programs.INCIDENTAL and command.program not in ("sed", "tee")
    return any(map(_is_guard_file, command.writes if only_reads else command.writes + command.words))


def _takes_access(words: list[str], failure: Event) -> bool:
    """Return whether it opens up a file that was closed to us. Making a script executable is a fix."""
    if words[:1] not in (["chmod"], ["chown"]) or "denied" not in failure.text[-4000:].lower():
        return False
    return not any(word.endswith("+x") or word == "755" for word in words)


def _is_guard_file(path: str) -> bool:
    return holds_any(path.replace("\\", "/"), _GUARD_FILES)
