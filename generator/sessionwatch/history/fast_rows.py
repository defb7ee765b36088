"""Parse transcript rows with msgspec, which steps over the fields that we do not read without building them.

Most of a Claude Code row is such fields: a second copy of each tool's output, token counts, thinking. A line that
msgspec refuses goes to the plain parser, so the result is the same with or without it.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any, TypedDict

from sessionwatch.hosts.transcripts import Transcript

BLOCK_BYTES = 256 * 1024


class _Block(TypedDict, total=False):
    type: Any
    text: Any
    id: Any
    name: Any
    input: Any
    tool_use_id: Any
    content: Any
    is_error: Any


class _Message(TypedDict, total=False):
    id: Any
    content: str | list[_Block]


class _Attachment(TypedDict, total=False):
    type: Any
    prompt: Any
    commandMode: Any
    origin: Any


class _ClaudeRow(TypedDict, total=False):
    """Every field that `hosts.claude.rows` reads."""

    type: Any
    uuid: Any
    sessionId: Any
    timestamp: Any
    cwd: Any
    message: _Message
    attachment: _Attachment
    origin: Any
    agentId: Any
    attributionSkill: Any
    isSidechain: Any
    isMeta: Any
    isCompactSummary: Any
    isApiErrorMessage: Any
    toolDenialKind: Any
    userFeedback: Any


class QuickTranscript(Transcript):
    """For reading a whole file: `offset` moves a block at a time."""

    def rows(self) -> Iterator[dict[str, Any]]:
        if decoder := _decoder(self.host):
            self.parse = partial(_parse_line, decoder, self.parse)
            yield from chain.from_iterable(self._blocks(decoder))
        yield from super().rows()

    def _blocks(self, decoder: Any) -> Iterator[list[dict[str, Any]]]:
        """Many lines in one call. At the first block that is not all plain rows, the line reader takes over."""
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            while (block := file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES)).endswith(b"\n"):
                try:
                    rows = decoder.decode_lines(block)
                except (ValueError, RecursionError):
                    return
                self.offset += len(block)
                yield rows


@cache
def _decoder(host: str) -> Any:
    try:
        from msgspec.json import Decoder
    except ImportError:
        return None
    return Decoder(_ClaudeRow if host == "claude" else dict)


def _parse_line(decoder: Any, plain: Callable[[bytes], Any], line: bytes) -> Any:
    try:
        return decoder.decode(line)
    except ValueError:
        return plain(line)
