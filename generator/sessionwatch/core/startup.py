"""The tricks that keep a hook fast: JSON, hashing and signals without their usual modules, and a quick exit.

A hook is a new process on every tool call. Importing `json` (which pulls in `re`) doubles its time, and `hashlib`
(which loads OpenSSL) adds a third. CPython's C modules behind them cost almost nothing, but they are private, so
JSON, whose C interface may change, falls back to the public module and gives the same result.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from functools import cached_property as cached_property
    from io import RawIOBase
    from typing import Any
else:

    class cached_property:  # noqa: N801
        """The one of `functools`, which is slow to import."""

        def __init__(self, work_out):
            self.work_out = work_out

        def __get__(self, instance, _):
            value = instance.__dict__[self.work_out.__name__] = self.work_out(instance)
            return value


# Holds, as JSON, the arguments of an approval whose dry run a hook wants. See hook/question.py.
PREVIEW_VARIABLE = "SESSIONWATCH_PREVIEW"

_CHUNK_BYTES = 64 * 1024
_deadlines: list[float] = []


class _DecoderSettings:
    """What the C scanner reads from a `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    """Return what `json.loads` would."""
    try:
        from _json import make_scanner

        value, end = make_scanner(_DecoderSettings)(text, 0)  # type: ignore[arg-type]
        if not text[end:].strip():
            return value
    except Exception:  # on bad input the scanner raises anything from StopIteration to SystemError
        pass
    import json

    return json.loads(text)


def object_in(data: bytes) -> dict[str, Any] | None:
    """Return the JSON object in bytes that a program wrote, or None if they are damaged or hold another value."""
    try:
        value = loads(data.decode().removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def read_json(stream: RawIOBase) -> Any:
    """Return a JSON object as soon as it is whole, since a host may leave the stream open after it."""
    data = bytearray()
    scanned = quotes = 0
    has_tried = False
    while chunk := stream.read(_CHUNK_BYTES):
        data += chunk
        if not chunk.rstrip().endswith(b"}"):
            continue
        if has_tried:  # a long text that is full of braces must not be parsed anew after every chunk
            quotes += data[scanned:].replace(b"\\\\", b"").replace(b'\\"', b"").count(b'"')
            scanned = len(data)
        if quotes % 2 == 0:
            try:
                return _decoded(data)
            except ValueError:
                has_tried = True
    return _decoded(data)


def _decoded(data: bytearray) -> Any:
    return loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))


def dumps(value: object) -> str:
    """Return what `json.dumps` would with compact separators."""
    return _encoded(value, ",", ":", ensure_ascii=True)


def spaced_dumps(value: object, *, ensure_ascii: bool = True) -> str:
    """Return what `json.dumps` would."""
    return _encoded(value, ", ", ": ", ensure_ascii=ensure_ascii)


def _encoded(value: object, comma: str, colon: str, *, ensure_ascii: bool) -> str:
    try:
        from _json import encode_basestring, encode_basestring_ascii, make_encoder

        quote = encode_basestring_ascii if ensure_ascii else encode_basestring
        encode = make_encoder(None, str, quote, None, colon, comma, False, False, True)
        return "".join(encode(value, 0))
    except (ImportError, TypeError):
        import json

        return json.dumps(value, separators=(comma, colon), ensure_ascii=ensure_ascii, default=str)


def digest(data: str | bytes, length: int = 12) -> str:
    """Return a hash in `length` hex digits. Stored files depend on it, so it never changes."""
    from _blake2 import blake2b  # `hashlib` takes it from here too

    if isinstance(data, str):
        data = data.encode("utf-8", "replace")
    return blake2b(data, digest_size=16).hexdigest()[:length]


def give_up_after(seconds: int) -> None:
    """End the process quietly if it is still running by then, as when a host sends only half a payload."""
    if sys.platform == "win32":  # it has no alarm
        import _thread

        _deadlines.append(time.monotonic() + seconds)
        if len(_deadlines) == 1:
            _thread.start_new_thread(_exit_at_last_deadline, ())
        return
    import _signal as signal  # type: ignore[import-not-found, unused-ignore]

    signal.signal(signal.SIGALRM, lambda *_: exit_now())
    signal.alarm(seconds)


def _exit_at_last_deadline() -> None:
    while (seconds := _deadlines[-1] - time.monotonic()) > 0:
        time.sleep(seconds)
    exit_now()


def exit_now() -> None:
    """Skip the interpreter's tidying up, a sixth of a call's time. Nothing is lost: hooks buffer no output."""
    os._exit(0)
