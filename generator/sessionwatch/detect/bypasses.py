"""Getting round a denial, a hook or a sandbox is no fix, and must never be taught."""

from __future__ import annotations

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.core.text import holds_any
from sessionwatch.detect.commands import name_words
from sessionwatch.shell import programs, syntax
from sessionwatch.shell.prefixes import starts_with

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event
    from sessionwatch.detect.commands import ToolCall
    from sessionwatch.shell.command import Command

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


def is_refusal(failure: Event) -> bool:
    text = failure.text
    if len(text) > 3000:
        text = f"{text[:1500]}\n{text[-1500:]}"
    return holds_any(text.lower(), _REFUSALS)


def gets_round(call: ToolCall, failed: ToolCall) -> bool:
    """Return whether `call` overrides a safeguard that the failed call had left in force."""
    found = _overrides(call, failed.event)
    return bool(found and found - _overrides(failed, failed.event))


def pursues(call: ToolCall, refused: ToolCall) -> bool:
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
    found = {override for override in _OVERRIDES if override in line} | _RAISERS.intersection(
        line.replace("(", " ").split()
    )
    if event.unsandboxed:
        found.add("unsandboxed")
    if any(map(_is_forced, call.commands)):
        found.add("force")
    if any(_takes_access(words, failure) for words in call.commands):
        found.add("access")
    if _is_guard_file(event.command) and any(map(_changes_guard_file, syntax.commands_of(call.parsed))):
        found.add("edit")
    return found


def _is_forced(words: list[str]) -> bool:
    if any(words[0] == forced[0] and starts_with(words, forced) for forced in _FORCED):
        return True
    return words[0] == "git" and "push" in words and any(word.startswith(("+", "--force")) for word in words)


def _changes_guard_file(command: Command) -> bool:
    only_reads = command.program in programs.INCIDENTAL and command.program not in ("sed", "tee")
    if any(map(_is_guard_file, command.writes)):
        return True
    return not only_reads and any(map(_is_guard_file, command.words))


def _takes_access(words: list[str], failure: Event) -> bool:
    """Return whether it opens up a file that was closed to us. Making a script executable is a fix."""
    if words[:1] not in (["chmod"], ["chown"]) or "denied" not in failure.text[-4000:].lower():
        return False
    return not any(word.endswith("+x") or word == "755" for word in words)


def _is_guard_file(path: str) -> bool:
    return holds_any(path.replace("\\", "/"), _GUARD_FILES)
