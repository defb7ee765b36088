"""Read text files as people save them, within stated limits."""

from __future__ import annotations

import os

from sessionwatch.core.errors import BadFileError, Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_LINE_CHARS = 8 * 1024 * 1024
MAX_FIELD_CHARS = 500  # of each text of a lesson
MAX_NESTING = 64


class EncodingError(BadFileError):
    """A file whose bytes are not valid in the encoding that it announces."""


def encoding_of(head: bytes) -> str:
    """The encoding that a file's first bytes announce: UTF-8, UTF-16 or UTF-32."""
    if head[:1].isascii() and b"\0" not in head[:4]:  # spares a hook the import
        return "utf-8"
    from json import detect_encoding

    return detect_encoding(head)


def decode(data: bytes, name: object, *, errors: str = "strict") -> str:
    """Text with `\\n` line ends."""
    try:
        text = data.decode(encoding_of(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"is not valid {error.encoding.upper()}"
        raise EncodingError(Problem(name, line, cause, "Save the file as UTF-8.")) from None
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


def read_text(path: str | os.PathLike[str]) -> str:
    """A file's text; a missing file reads as empty."""
    return decode(read_bytes(path) or b"", path)


def read_lossy(path: str | os.PathLike[str]) -> str:
    """Like `read_text`, with U+FFFD in place of each bad byte. For text that is only searched, never kept or shown."""
    return decode(read_bytes(path) or b"", path, errors="replace")


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 20].split())
    if len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"


def without_middle(text: str, head: int, tail: int) -> str:
    """Text that is cut to so many characters at each end, with a line break between them."""
    return f"{text[:head]}\n{text[-tail:]}" if len(text) > head + tail else text


def without_colours(text: str) -> str:
    """Text without a terminal's codes for colours and the cursor."""
    first, *rest = text.split("\x1b[")
    return first + "".join(piece.lstrip("0123456789;?")[1:] for piece in rest)


def holds_any(text: str, phrases: Iterable[str]) -> bool:
    for phrase in phrases:  # noqa: SIM110, a generator would take twice as long
        if phrase in text:
            return True
    return False


def utf16_length(text: str) -> int:
    """The length as JavaScript and .NET count it, where an emoji is two."""
    return len(text.encode("utf-16-le", "replace")) // 2


def cut_utf16(text: str, limit: int) -> str:
    """Text whose `utf16_length` is at most `limit`. Where it is cut, it ends in an ellipsis."""
    if utf16_length(text) <= limit:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _check_line_lengths(text: str, name: object) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE_CHARS:
            cause = f"the line is longer than the limit of {MAX_LINE_CHARS:,} characters"
            raise BadFileError(Problem(name, number, cause, "Break it up, or restore the file from git."))
