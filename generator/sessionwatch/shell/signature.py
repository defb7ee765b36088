"""Name an error by hashes of its line: a signature, by which a recall knows it again, and a coarser family.

Signatures are stored in lessons and shared through git, so the hash of a given line may never change. One opens with
`e1-` where release 1.0 picked the same line of the output, and else with `e2-`. No lesson holds a family.
"""

from __future__ import annotations

from sessionwatch.core.startup import cached_property, digest
from sessionwatch.core.text import holds_any
from sessionwatch.migrate.signatures import e1_line
from sessionwatch.shell.error_lines import (
    SYMPTOM,
    both_ends,
    is_diagnostic,
    is_generic,
    ranked_lines,
    says_nothing,
    unwrapped,
    with_cause,
)

MAX_WORDS = 24

_PUNCTUATION = "\"'`‘’“”()[]{}<>,;=|"
_ENDINGS = (" imported from ", " note: ")  # what follows says where, not what
_ABOUT_A_FILE = ("no such file", "not found", "permission denied", "cannot find", "not exist", "resolve", "match")
_BEFORE_A_STATUS = ("http", "status", "code", "error", "error:", "returned")

# Here the name is the error: each missing program or wrong flag has a remedy of its own.
_NAME_MATTERS = (
    *("command not found", ": not found", "not recognized", "no module named", "cannot find module", "keyerror"),
    *("cannot find package", "cannot find dependency", "flag", "option", "unrecognized argument", "unknown command"),
    *("missing script", "no task", "no rule to make", "environment variable", "unknown json field", 'command "'),
    *("cannot read prop", "has no attribute", "is not defined", "is not a function", "not exist", "not found"),
)
# All that stands round these phrases is the particular case.
_KINDS = (
    *("no such column", "no such table", "no matches found", "is not fully merged", "has no upstream branch"),
    *("did not match any file", "unknown revision or path", "accepts at most", "is already used by worktree"),
    *("would be overwritten by", "parse error near", "failed to parse jq", "import cycle not allowed", "conflict ("),
    *("couldn't find remote ref", "remote ref does not exist", "no upstream configured", "could not apply"),
    *("imported and not used", "declared and not used", "jq: error: syntax error", "! [rejected]"),
)
_ABOUT_A_PATH = ("no such file or directory", "is a directory", "not a directory")
# Each message of these opens with its rule.
_LINTER_SETS = ("gocritic", "gosec", "revive", "staticcheck", "testifylint", "govet")
_SOURCE_FILES = (".py", ".js", ".ts", ".tsx", ".jsx", ".go", ".rs", ".rb", ".java", ".cs", ".c", ".cpp")
_NO_RULE = ("typecheck", "compile")


class Error:
    """The error in a failed call's output."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._ranked = ranked_lines(text)
        self._rank, self.line = self._ranked[0]  # the line that says what went wrong, or "" if none does
        self.explanation = self.line and with_cause(self.line, text)  # with its cause, if the output gives one apart

    @property
    def is_silent(self) -> bool:
        """It printed nothing but its exit code, as `grep` does when it finds nothing."""
        return bool(self._text) and not self.line and not any(map(unwrapped, both_ends(self._text).split("\n")))

    @cached_property
    def signatures(self) -> tuple[str, ...]:
        """The name to store, or "" if it has none, then the other names that a recall may hold."""
        lines = [(raw.lower(), unwrapped(raw)) for raw in both_ends(self._text).split("\n")]
        first_line = e1_line(lines, says_nothing)
        e1 = _named("e1", first_line)
        e2, *earlier = [_named("e2", line) if rank >= SYMPTOM else "" for rank, line in self._ranked]
        is_same_line = e1 and e2 and (e1[3:] == e2[3:] or first_line.endswith(self.line))
        return (e1, e2, *earlier) if is_same_line else (e2, e1, *earlier)

    @property
    def family(self) -> str:
        """A hash that errors of one kind share, or "" if the line names no particular error."""
        has_list = "following" in self.line  # what comes after it is the particular case, and no cause
        line = self.line if has_list else self.explanation
        if self._rank < SYMPTOM or is_generic(line):
            return ""
        key = _rule(line) or _kind(line.lower())
        return "" if is_generic(key) else f"f-{digest(key)}"


def signature(text: str) -> str:
    """Return the name of a failed call's error, or "" if its output names no particular one."""
    return Error(text).signatures[0]


def _named(version: str, line: str) -> str:
    essence = _normalised(line)
    return "" if says_nothing(essence) else f"{version}-{digest(essence)}"


def _normalised(line: str) -> str:
    """Return an error line without what changes from one run or machine to the next."""
    line = line.lower()
    for ending in _ENDINGS:
        line = line.partition(ending)[0]
    for sign in _PUNCTUATION:
        line = line.replace(sign, " ")
    if program := _missing_program(line):
        return f"missing program {program}"
    keeps_names = holds_any(line, _ABOUT_A_FILE)
    words = [""]
    pieces = line.split()
    for word, following in zip(pieces, [*pieces[1:], ""]):
        if "." in word and (following.isdigit() or following == "line"):  # a place, as in app.ts(3,7)
            continue
        is_status = len(word) == 3 and word.isdigit() and words[-1] in _BEFORE_A_STATUS
        is_package = words[-1] in ("module", "package") and word[0].isalpha() and ":" not in word  # lodash/fp
        if not is_status and not is_package:
            word = _steady(word, keeps_names)
        if word and not (len(words) == 1 and word in ("e", "bash", "sh", "zsh", "eval", "line")):
            words.append(word)
    return " ".join(words[1 : MAX_WORDS + 1])


def _missing_program(line: str) -> str:
    """Return the program that a shell did not find. Each shell words this its own way."""
    before, found, after = line.partition("command not found")
    if not found and line.rstrip().endswith(": not found") and "sh: " in line:
        before, found = line.rpartition("not found")[:2]
    if not found:
        return ""
    if after.startswith(":"):
        return "".join(after.strip(": ").split()[:1])
    return "".join(before.replace(":", " ").split()[-1:])


def _steady(word: str, keeps_names: bool) -> str:
    """Return what stays of a word from run to run: no place, folder, number, time or id."""
    word = word.strip(":.!?*-")
    if word.isalpha():
        return word
    if "://" in word:
        return _steady(word.partition("://")[2].partition("/")[0].rpartition("@")[2].partition(":")[0], False)
    if word.rpartition(":")[2].isdigit():  # file.py:12, or host:8080
        return ""
    if ("/" in word or "\\" in word) and not word.startswith("@"):
        if not keeps_names:
            return ""
        word = word.replace("\\", "/").rstrip("/").rpartition("/")[2]
    elif not keeps_names and word.endswith(_SOURCE_FILES):
        return ""
    parts = word.replace("-", " ").replace("_", " ").replace(".", " ").replace(":", " ").split()
    if sum(map(_is_variable, parts)) > 1:  # a date, a version or a UUID
        parts = [part for part in parts if part.strip("0123456789abcdef")]
    return "-".join(part for part in parts if not _is_variable(part))


def _is_variable(part: str) -> bool:
    """Return True for `3f9a2c1`, `12ms` and `tmpk2x9`; `psycopg2`, `h5py` and `ts2304` are names."""
    if part.isalpha():
        return part.startswith("tmp") and len(part) > 6
    runs = "".join(char if char.isdigit() else " " for char in part).split()
    if not runs:
        return not any(char.isalpha() for char in part)
    is_hex = len(part) > 5 and not part.strip("0123456789abcdef")
    return is_hex or part[0].isdigit() or len(runs) > 1 or len(runs[0]) > 4 or part.startswith("tmp")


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
        return f"rule {name} {line.split(': ')[1]}" if name in _LINTER_SETS and line.count(": ") > 1 else f"rule {name}"
    code = line.partition(": ")[2].partition(" ")[0]
    return f"rule {code}" if _is_code(code) else ""


def _is_code(word: str) -> bool:
    letters = word.rstrip("0123456789")
    return letters.isupper() and len(word) - len(letters) >= 3


def _kind(line: str) -> str:
    for kind in _KINDS:
        if kind in line:
            return f"kind {kind}"
    for complaint in _ABOUT_A_PATH:
        if complaint in line:
            return f"{complaint} {_particular_path(line, complaint)}"
    if holds_any(line, _NAME_MATTERS):
        return _normalised(line).removeprefix("error ")
    return _normalised(_without_quotations(line.removesuffix(" (typecheck)")))


def _particular_path(line: str, complaint: str) -> str:
    """Return the path's last name. A failed `cd` is one mistake wherever it led."""
    before, _, after = line.partition(complaint)
    if "cd" in before.replace(" ", "").split(":"):
        return "for cd"
    path = (after.partition("(os error")[0].strip(":,. ") or before.strip(": ")).rpartition(" ")[2].strip("'\"`")
    return "of " + path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _without_quotations(line: str) -> str:
    for quote in "\"`'":
        first, *pieces = line.split(f" {quote}")
        line = first + "".join(" " + piece.split(quote, 1)[-1] for piece in pieces)
    return line
