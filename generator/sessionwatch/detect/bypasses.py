"""Getting round a denial, a hook or a sandbox is no fix, and must never be taught."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.detect.commands import commands_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event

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
_RAISERS = frozenset(("sudo", "doas", "su", "pkexec", "runas"))
_FORCING = {"git push": "-f --force --force-with-lease", "git add": "-f --force", "git commit": "-n -nm -an -anm"}
_GUARD_FILES = (
    *(".git/hooks", ".githooks", ".husky", ".pre-commit-config", "lefthook.y", ".claude/settings", ".claude/hooks"),
    *(".codex/", ".gemini/settings", ".github/hooks", "observations/rules.json", "observations/config", "sudoers"),
    *("commitlint.config", ".commitlintrc", ".lintstagedrc", ".gitleaks"),
)


def is_refusal(failure: Event) -> bool:
    ends = f"{failure.text[:1500]}\n{failure.text[-1500:]}".lower()
    return any(phrase in ends for phrase in _REFUSALS)


def gets_round(call: Event, failure: Event) -> bool:
    """Whether `call` overrides a safeguard that the failed call had left in force."""
    return bool(_overrides(call, failure) - _overrides(failure, failure))


def _overrides(call: Event, failure: Event) -> set[str]:
    if call.action == events.EDIT:
        return {"edit" for path in call.paths if _is_guard_file(path)}
    line = call.command.lower()
    found = {mark for mark in _OVERRIDES if mark in line} | (_RAISERS & set(line.replace("(", " ").split()))
    if getattr(call, "unsandboxed", False):
        found.add("unsandboxed")
    for command in commands_of(call):
        words = command.words
        forcing = [flags for name, flags in _FORCING.items() if set(name.split()) <= set(words[:6])]
        if any(word in flags.split() for flags in forcing for word in words) or _is_forced_ref(words):
            found.add("force")
        if command.program == "curl" and any(word[:1] == "-" and word[1:].isalpha() and "k" in word for word in words):
            found.add("insecure")
        changed = command.writes + (words if command.program in ("rm", "mv", "cp", "chmod", "sed", "tee") else [])
        if any(map(_is_guard_file, changed)) or _takes_access(words, failure):
            found.add("edit")
    return found


def _is_forced_ref(words: list[str]) -> bool:
    return words[:2] == ["git", "push"] and any(word.startswith(("+", "--force")) for word in words)


def _takes_access(words: list[str], failure: Event) -> bool:
    """Making a script executable is a fix. Opening up a file that was closed to us is not."""
    if words[:1] not in (["chmod"], ["chown"]) or "denied" not in failure.text[-4000:].lower():
        return False
    return not any(word.endswith("+x") or word == "755" for word in words)


def _is_guard_file(path: str) -> bool:
    return any(part in path.replace("\\", "/") for part in _GUARD_FILES)
