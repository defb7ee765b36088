"""Parse transcript rows with msgspec, which steps over the fields that we do not read without building them.

Most of a Claude Code row is such fields: a second copy of each tool's output, token counts, thinking. A line that
msgspec refuses goes to the plain parser, so the result is the same with or without it.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any

from sessionwatch.hosts import transcripts
from sessionwatch.hosts.claude.row_fields import LiveRow, Row
from sessionwatch.hosts.transcripts import Transcript, parse_line

BLOCK_BYTES = 256 * 1024


class QuickTranscript(Transcript):
    """For reading a whole file: `offset` moves a block at a time."""

    def rows(self) -> Iterator[dict[str, Any]]:
        decoder = _decoder(self.host, self.is_live)
        if decoder is None:
            return super().rows()
        self.parse = line_parser(self.host, self.is_live)
        return chain(chain.from_iterable(self._blocks(decoder)), self._rest())

    def _rest(self) -> Iterator[dict[str, Any]]:
        if self.offset < self.size():
            yield from super().rows()

    def _blocks(self, decoder: Any) -> Iterator[list[dict[str, Any]]]:
        """Yields many lines at a time. At the first block that is not all plain rows, the line reader takes over."""
        buffer = bytearray(min(BLOCK_BYTES, self.size() + 1))
        with open(self.path, "rb", buffering=0) as file:
            while True:
                file.seek(self.offset)
                filled = file.readinto(buffer)
                end = buffer.rfind(b"\n", 0, filled) + 1
                if not end:
                    if filled < len(buffer) or 2 * filled > transcripts.MAX_ROW_BYTES:
                        return
                    buffer = bytearray(2 * filled)
                    continue
                try:
                    rows = decoder.decode_lines(memoryview(buffer)[:end])
                except (ValueError, RecursionError):
                    return
                self.offset += end
                yield rows


def line_parser(host: str, is_live: bool = False) -> Callable[[bytes], Any]:
    """Returns the quickest function that parses one line of this host's transcripts."""
    decoder = _decoder(host, is_live)
    if decoder is None:
        return parse_line
    return partial(_parse_line, decoder)


@cache
def _decoder(host: str, is_live: bool) -> Any:
    try:
        from msgspec.json import Decoder
    except ImportError:
        return None
    if host != "claude":
        return Decoder(dict)
    return Decoder(LiveRow if is_live else Row)


def _parse_line(decoder: Any, line: bytes) -> Any:
    try:
        return decoder.decode(line)
    except ValueError:
        return parse_line(line)
