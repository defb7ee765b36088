"""Every field of a transcript row that we read. Commands parse these and step over the rest; hooks never load this."""

from __future__ import annotations

from typing import Any, TypedDict


class ContentBlock(TypedDict, total=False):
    type: Any
    text: Any
    id: Any
    name: Any
    input: Any
    tool_use_id: Any
    content: Any
    is_error: Any


class Message(TypedDict, total=False):
    id: Any
    content: str | list[ContentBlock]


class LoadedFile(TypedDict, total=False):
    path: Any


class Attachment(TypedDict, total=False):
    type: Any
    prompt: Any
    commandMode: Any
    origin: Any
    hookEvent: Any
    path: Any
    files: list[LoadedFile]


class ToolResult(TypedDict, total=False):
    answers: Any
    annotations: Any


class ShellChanges(TypedDict, total=False):
    changedFiles: Any


class LiveToolResult(ToolResult, total=False):
    backgroundTaskId: Any
    bashEditDiff: ShellChanges | None
    originalFile: Any  # a whole file for each edit, which only `live_events` needs


class _AnyRow(TypedDict, total=False):
    type: Any
    uuid: Any
    sessionId: Any
    timestamp: Any
    cwd: Any
    entrypoint: Any
    message: Message
    attachment: Attachment
    origin: Any
    forkedFrom: Any
    agentId: Any
    attributionSkill: Any
    isSidechain: Any
    isMeta: Any
    isCompactSummary: Any
    isApiErrorMessage: Any
    toolDenialKind: Any
    holdsPersonsWords: Any
    userFeedback: Any


class Row(_AnyRow, total=False):
    toolUseResult: str | list[LoadedFile] | ToolResult | None


class LiveRow(_AnyRow, total=False):
    subtype: Any
    gitBranch: Any
    permissionMode: Any
    toolUseResult: str | list[LoadedFile] | LiveToolResult | None
