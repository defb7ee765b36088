"""The tricks that keep a hook fast: JSON, hashing and signals without their usual modules, and a quick exit.

A hook is a new process on every tool call. Importing `json` (which pulls in `re`) doubles its time, and `hashlib`
(which loads OpenSSL) adds a third. CPython's C modules behind them cost almost nothing, but they are private, so
each use here falls back to the public module and gives the same result.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hashlib import blake2b
    from typing import Any
else:
    try:
        from _blake2 import blake2b
    except ImportError:
        from hashlib import blake2b


class _DecoderSettings:
    """What the C scanner reads from a `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    """Like `json.loads`."""
    try:
        from _json import make_scanner

        value, end = make_scanner(_DecoderSettings)(text, 0)  # type: ignore[arg-type]
        if not text[end:].strip():
            return value
    except Exception:  # on bad input the scanner raises anything from StopIteration to SystemError
        pass
    import json

    return json.loads(text)


def dumps(value: object) -> str:
    """Like `json.dumps` with compact separators."""
    try:
        from _json import encode_basestring_ascii, make_encoder

        encode = make_encoder(None, str, encode_basestring_ascii, None, ":", ",", False, False, True)
        return "".join(encode(value, 0))
    except (ImportError, TypeError):
        import json

        return json.dumps(value, separators=(",", ":"), default=str)


def digest(data: str | bytes, length: int = 12) -> str:
    """A hash in `length` hex digits. Stored files depend on it, so it never changes."""
    raw = data.encode("utf-8", "replace") if isinstance(data, str) else data
    return blake2b(raw, digest_size=16).hexdigest()[:length]


def give_up_after(seconds: int) -> None:
    """End the process quietly if it is still running by then, as when a host never closes our input."""
    if sys.platform != "win32":  # there the host's own time-out does it
        try:
            import _signal as signal  # type: ignore[import-not-found, unused-ignore]
        except ImportError:
            import signal  # type: ignore[no-redef, unused-ignore]

        signal.signal(signal.SIGALRM, lambda *_: exit_now())
        signal.alarm(seconds)


def exit_now() -> None:
    """Skip the interpreter's tidying up, a sixth of a call's time. Nothing is lost: hooks buffer no output."""
    os._exit(0)
