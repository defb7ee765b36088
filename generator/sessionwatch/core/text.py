"""Read text files as people save them, within stated limits."""

from __future__ import annotations

import os

from sessionwatch.core.errors import BadFileError, ConflictError, Problem

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_LINE_CHARS = 8 * 1024 * 1024
MAX_NESTING = 64

_MARKS = (
    (b"\xef\xbb\xbf", "utf-8-sig"),
    (b"\xff\xfe\x00\x00", "utf-32"),
    (b"\x00\x00\xfe\xff", "utf-32"),
    (b"\xff\xfe", "utf-16"),
    (b"\xfe\xff", "utf-16"),
)


def encoding_of(head: bytes) -> str:
    """The encoding that a file's first bytes announce. Without a mark, UTF-16 shows by its zero bytes."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 4 and head[0] and head[2] and not head[1] and not head[3]:
        return "utf-16-le"
    if len(head) >= 4 and head[1] and head[3] and not head[0] and not head[2]:
        return "utf-16-be"
    return "utf-8"


def decode(data: bytes, name: object, *, guess: bool = False) -> str:
    """Text with `\\n` line ends. `guess` reads stray bytes as Windows-1252, for files that we never write back."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        if not guess:
            line = data.count(b"\n", 0, error.start) + 1
            problem = Problem(name, line, f"is not valid {error.encoding.upper()}", "Save the file as UTF-8.")
            raise BadFileError(problem) from None
        text = data.decode("cp1252", "replace")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_LINE_CHARS:
        _check_line_lengths(text, name)
    return text


def read_bytes(path: str | os.PathLike[str]) -> bytes | None:
    """A file's bytes, or None if there is no such file."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise BadFileError(Problem(path, 0, "is not a regular file", "Move it out of the way."))
        if os.path.getsize(path) > MAX_FILE_BYTES:
            cause = f"is larger than the limit of {MAX_FILE_BYTES >> 20} MB"
            raise BadFileError(Problem(path, 0, cause, "Check that it is the right file, or restore it from git."))
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise BadFileError(Problem(path, 0, f"cannot be read ({error.strerror})", "Check its permissions.")) from None


def read_text(path: str | os.PathLike[str], *, guess: bool = False) -> str:
    """A file's text; a missing file reads as empty."""
    return decode(read_bytes(path) or b"", path, guess=guess)


def conflict_line(text: str) -> int:
    """The line of the first git conflict marker, or 0."""
    padded = "\n" + text
    found = [at for marker in ("\n<<<<<<< ", "\n>>>>>>> ", "\n<<<<<<<\n") if (at := padded.find(marker)) >= 0]
    return padded.count("\n", 0, min(found) + 1) if found else 0


def conflict_sides(text: str) -> tuple[str, str]:
    """Our version and theirs, of a file that git left in conflict."""
    import re

    conflict = re.compile(r"^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL)
    return conflict.sub(r"\1", text), conflict.sub(r"\2", text)


def refuse_conflicts(text: str, name: object) -> str:
    if line := conflict_line(text):
        raise ConflictError(name, line)
    return text


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _check_line_lengths(text: str, name: object) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE_CHARS:
            cause = f"the line is longer than the limit of {MAX_LINE_CHARS:,} characters"
            raise BadFileError(Problem(name, number, cause, "Break it up, or restore the file from git."))
