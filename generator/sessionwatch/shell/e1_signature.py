"""The `e1` signature of a failure: a hash of its error line, less all that changes from run to run.

Signatures are stored in lessons and shared through git, so nothing here may change what it returns.
"""

from __future__ import annotations

from sessionwatch.core.startup import digest
from sessionwatch.shell.e1_line import SYMPTOM, holds_any, is_generic

MAX_WORDS = 24

_PUNCTUATION = "\"'`‘’“”()[]{}<>,;=|"
_ENDINGS = (" imported from ", " note: ")  # what follows says where, not what
_ABOUT_A_FILE = ("no such file", "not found", "permission denied", "cannot find", "not exist", "resolve", "match")
_BEFORE_A_STATUS = ("http", "status", "code", "error", "error:", "returned")


def line_hash(rank: int, line: str) -> str:
    """Return a hash of the line's essence, or "" if it names no particular error."""
    essence = normalised(line) if rank >= SYMPTOM else ""
    return "" if is_generic(essence) else digest(essence)


def normalised(line: str) -> str:
    """Return an error line without what changes from one run or machine to the next."""
    line = line.lower()
    for ending in _ENDINGS:
        line = line.partition(ending)[0]
    for mark in _PUNCTUATION:
        line = line.replace(mark, " ")
    program = _missing_program(line)
    if program:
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
    elif not keeps_names and _is_file_name(word):
        return ""
    parts = word.replace("-", " ").replace("_", " ").replace(".", " ").replace(":", " ").split()
    if sum(map(_is_variable, parts)) > 1:  # a date, a version or a UUID
        parts = [part for part in parts if part.strip("0123456789abcdef")]
    return "-".join(part for part in parts if not _is_variable(part))


def _is_file_name(word: str) -> bool:
    return word.endswith((".py", ".js", ".ts", ".tsx", ".jsx", ".go", ".rs", ".rb", ".java", ".cs", ".c", ".cpp"))


def _is_variable(part: str) -> bool:
    """Return True for `3f9a2c1`, `12ms` and `tmpk2x9`; `psycopg2`, `h5py` and `ts2304` are names."""
    if part.isalpha():
        return part.startswith("tmp") and len(part) > 6
    runs = "".join(char if char.isdigit() else " " for char in part).split()
    if not runs:
        return not any(char.isalpha() for char in part)
    is_hex = len(part) > 5 and not part.strip("0123456789abcdef")
    return is_hex or part[0].isdigit() or len(runs) > 1 or len(runs[0]) > 4 or part.startswith("tmp")
