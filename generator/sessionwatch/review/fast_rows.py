"""Parse transcript rows with msgspec, which steps over the fields that we do not read without building them.

Most of a Claude Code row is such fields: a second copy of each tool's output, token counts, thinking. A line that
msgspec refuses goes to the plain parser, so the result is the same with or without it.
"""

from collections.abc import Callable
from typing import Any, TypedDict

from sessionwatch.hosts.transcripts import Transcript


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


_decoders: dict[str, Callable[[bytes], Any]] = {}


def parser_for(transcript: Transcript) -> Callable[[bytes], Any]:
    plain = transcript.parse
    try:
        from msgspec import MsgspecError
        from msgspec.json import Decoder
    except ImportError:
        return plain
    if transcript.host not in _decoders:
        _decoders[transcript.host] = (Decoder(_ClaudeRow) if transcript.host == "claude" else Decoder()).decode
    decode = _decoders[transcript.host]

    def parse(line: bytes) -> Any:
        try:
            return decode(line)
        except (MsgspecError, ValueError):
            return plain(line)

    return parse
