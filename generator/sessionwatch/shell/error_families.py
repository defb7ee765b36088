"""Group errors that have one cause and one kind of remedy, whichever file, branch or name they are about.

A family is coarser than a signature, and no recall holds one, so its rules may change.
"""

from __future__ import annotations

from sessionwatch.core.startup import digest
from sessionwatch.shell.e1_line import holds_any
from sessionwatch.shell.e1_signature import normalised
from sessionwatch.shell.error_lines import is_diagnostic, is_generic, without_task_name

# Here the name is the error: each missing program or wrong flag has a remedy of its own.
_NAME_MATTERS = (
    *("command not found", ": not found", "not recognized", "no module named", "cannot find module", "keyerror"),
    *("cannot find package", "cannot find dependency", "flag", "option", "unrecognized argument", "unknown command"),
    *("missing script", "no task", "no rule to make", "environment variable", "unknown json field", 'command "'),
)
# All that stands round these phrases is the particular case.
_KINDS = (
    *("no such column", "no such table", "no matches found", "is not fully merged", "has no upstream branch"),
    *("did not match any file", "unknown revision or path", "accepts at most", "is already used by worktree"),
    *("would be overwritten by", "parse error near", "failed to parse jq", "import cycle not allowed", "conflict ("),
    *("couldn't find remote ref", "remote ref does not exist", "no upstream configured", "could not apply"),
    *("imported and not used", "declared and not used", "jq: error: syntax error", "! [rejected]"),
)
_ABOUT_ANY_PATH = ("no such file or directory", "is a directory", "not a directory")
_PATH_TOOLS = frozenset("cat cd cp find grep head ls mv rg rm sed stat tail wc".split())
_NO_RULE = ("typecheck", "compile")


def error_family(line: str) -> str:
    """Return a hash that errors of one kind share, or "" if the line names no particular error."""
    line = without_task_name(line.strip())
    if is_generic(line):
        return ""
    key = _rule(line) or _kind(line.lower())
    return "" if is_generic(key) else f"f-{digest(key)}"


def _rule(line: str) -> str:
    """Return the linter's rule or the compiler's code that the line cites."""
    words = line.replace(":", " ").split()
    for before, word in zip(words, words[1:]):
        if before == "error" and _is_code(word):  # error TS2304
            return f"rule {word}"
    if line.startswith("error["):
        return f"rule {words[0]}"
    last = words[-1]
    if last.startswith("[") and last.endswith("]") and ": error:" in line:  # mypy
        return f"rule {last}"
    if len(words) > 3 and words[0].isdigit() and words[2] == "error" and ("-" in last or "/" in last):  # eslint
        return f"rule {last}"
    if not is_diagnostic(line):
        return ""
    name = last[1:-1]
    if last == f"({name})" and name.replace("_", "").isalnum() and name.islower() and name not in _NO_RULE:
        return f"rule {name}"
    code = line.partition(": ")[2].partition(" ")[0]
    return f"rule {code}" if _is_code(code) else ""


def _is_code(word: str) -> bool:
    letters = word.rstrip("0123456789")
    return letters.isupper() and len(word) - len(letters) >= 3


def _kind(line: str) -> str:
    for kind in _KINDS:
        if kind in line:
            return f"kind {kind}"
    for complaint in _ABOUT_ANY_PATH:
        tools = [part.strip() for part in line.split(":") if part.strip() in _PATH_TOOLS]
        if complaint in line and tools:
            return f"{tools[0]} {complaint}"
    if holds_any(line, _NAME_MATTERS):
        return normalised(line).removeprefix("error ")
    return normalised(_without_quotations(line.removesuffix(" (typecheck)")))


def _without_quotations(line: str) -> str:
    for quote in "\"`'":
        first, *pieces = line.split(f" {quote}")
        line = first + "".join(" " + piece.split(quote, 1)[-1] for piece in pieces)
    return line
