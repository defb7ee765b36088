"""Tell when two failures are the same error, and when a success is really a failure.

Signatures are stored in lessons and shared through git. Any change to what one is made from needs a new VERSION.
"""

from __future__ import annotations

from sessionwatch.core.startup import digest
from sessionwatch.shell.programs import INCIDENTAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.shell.command import Command

VERSION = "e1"
MAX_WORDS = 24

_PUNCTUATION = "\"'`‘’“”()[]{}<>,;=|"
_ENDINGS = (" imported from ", " note: ")  # what follows says where, not what
_ABOUT_A_FILE = ("no such file", "not found", "permission denied", "cannot find", "not exist", "resolve", "match")
_BEFORE_A_STATUS = ("http", "status", "code", "error", "error:", "returned")

# Their output is somebody else's text, in which an error is no failure of the call.
_VIEWERS = frozenset(("curl", "gh", "journalctl", "log", "logs", "diff", "show", "blame", "grep", "rg", "doc"))
_FAILURE_HINTS = ("rror", "ERR", "fail", "FAIL", "fatal", "panic", "not found", "No such", "No module", "denied")
_FAILURE_OPENINGS = (
    *("Traceback (most", "error:", "error[", "Error:", "ERROR:", "fatal:", "panic:", "npm ERR!", "npm error", "FAIL"),
    *("--- FAIL", "make: ***", "ELIFECYCLE", "ERR_PNPM", "BUILD FAIL", "sh: ", "/bin/sh: ", "E   "),
)
_FAILURE_MARKS = (
    "command not found",
    ": No module named",
    "error TS",
    ": error:",
    ": Permission denied",
)


def signature(text: str) -> str:
    """A hash of a failed call's error, or "" if its output names no particular one."""
    from sessionwatch.shell.error_lines import ranked_line

    return line_signature(*ranked_line(text))


def line_signature(rank: int, line: str) -> str:
    from sessionwatch.shell.error_lines import SYMPTOM, is_generic

    essence = normalised(line) if rank >= SYMPTOM else ""
    return "" if is_generic(essence) else f"{VERSION}-{digest(essence)}"


def normalised(line: str) -> str:
    """An error line without what changes from one run or machine to the next."""
    line = line.lower()
    for ending in _ENDINGS:
        line = line.partition(ending)[0]
    for mark in _PUNCTUATION:
        line = line.replace(mark, " ")
    if program := _missing_program(line):
        return f"missing program {program}"
    keeps_names = any(map(line.__contains__, _ABOUT_A_FILE))
    words = [""]
    for word, following in zip(pieces := line.split(), [*pieces[1:], ""]):
        if "." in word and (following.isdigit() or following == "line"):  # a place, as in app.ts(3,7)
            continue
        is_status = len(word) == 3 and word.isdigit() and words[-1] in _BEFORE_A_STATUS
        is_package = words[-1] in ("module", "package") and word[0].isalpha() and ":" not in word  # lodash/fp
        word = word if is_status or is_package else _steady(word, keeps_names)
        if word and not (len(words) == 1 and word in ("e", "bash", "sh", "zsh", "eval", "line")):
            words.append(word)
    return " ".join(words[1 : MAX_WORDS + 1])


def hides_failure(commands: list[Command], output: str) -> bool:
    """Whether a line that succeeded only did so because a pipe, as in `pytest | tail`, hid an exit code."""
    return any(command.piped and _does_work(command.words) for command in commands) and shows_failure(output)


def shows_failure(output: str) -> bool:
    ends = output if len(output) <= 4_000 else f"{output[:1_000]}\n{output[-3_000:]}"
    if not any(map(ends.__contains__, _FAILURE_HINTS)):
        return False
    if "\x1b" in ends:
        from sessionwatch.shell.error_lines import without_colours

        ends = without_colours(ends)
    return any(mark in ends for mark in _FAILURE_MARKS) or any(map(_reports_failure, ends.split("\n")))


def _does_work(words: list[str]) -> bool:
    return bool(words) and words[0] not in INCIDENTAL and _VIEWERS.isdisjoint(words[:4])


def _reports_failure(line: str) -> bool:
    before, found, _ = line.partition(" failed")
    if found and (count := before.rpartition(" ")[2]).isdecimal():
        return bool(count.strip("0"))
    return line.lstrip().startswith(_FAILURE_OPENINGS) or line.partition(": ")[0].endswith("Error")


def _missing_program(line: str) -> str:
    """Each shell words this its own way."""
    before, found, after = line.partition("command not found")
    if not found and line.rstrip().endswith(": not found") and "sh: " in line:
        before, found = line.rpartition("not found")[:2]
    names = after.strip(": ").split()[:1] if after.startswith(":") else before.replace(":", " ").split()[-1:]
    return names[0] if found and names else ""


def _steady(word: str, keeps_names: bool) -> str:
    """What stays of a word from run to run: no place, folder, number, time or id."""
    word = word.strip(":.!?*-")
    if word.isalpha():
        return word
    if "://" in word:
        return _steady(word.partition("://")[2].partition("/")[0].rpartition("@")[2].partition(":")[0], False)
    if word.rpartition(":")[2].isdigit():  # file.py:12, or host:8080
        return ""
    if ("/" in word or "\\" in word) and not word.startswith("@"):
        word = word.replace("\\", "/").rstrip("/").rpartition("/")[2] if keeps_names else ""
    elif not keeps_names and _is_file_name(word):
        return ""
    parts = word.replace("-", " ").replace("_", " ").replace(".", " ").replace(":", " ").split()
    if sum(map(_is_variable, parts)) > 1:  # a date, a version or a UUID
        parts = [part for part in parts if part.strip("0123456789abcdef")]
    return "-".join(part for part in parts if not _is_variable(part))


def _is_file_name(word: str) -> bool:
    return word.endswith((".py", ".js", ".ts", ".tsx", ".jsx", ".go", ".rs", ".rb", ".java", ".cs", ".c", ".cpp"))


def _is_variable(part: str) -> bool:
    """`3f9a2c1`, `12ms` and `tmpk2x9` are; `psycopg2`, `h5py` and `ts2304` are names."""
    if part.isalpha():
        return part.startswith("tmp") and len(part) > 6
    runs = "".join(char if char.isdigit() else " " for char in part).split()
    if not runs:
        return not any(char.isalpha() for char in part)
    is_hex = len(part) > 5 and not part.strip("0123456789abcdef")
    return is_hex or part[0].isdigit() or len(runs) > 1 or len(runs[0]) > 4 or part.startswith("tmp")
