"""Where Claude Code keeps its sessions, and the events in their rows.

The format is private, so any field may hold anything.
"""

from __future__ import annotations

import os
import sys

from sessionwatch.core import events, startup
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.events import Event
from sessionwatch.core.jsonfile import read_object
from sessionwatch.core.paths import entries
from sessionwatch.hosts import CLAUDE, live
from sessionwatch.hosts.claude import hooks, wording
from sessionwatch.hosts.fields import JsonObject, object_at, objects_in, text_at, texts_in
from sessionwatch.hosts.transcripts import Launch, Transcript, files_under

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Commands parse these fields and step over the rest, so list here every one that a reader uses.
ROW_FIELDS = """
    type uuid sessionId timestamp cwd entrypoint origin forkedFrom agentId attributionSkill isSidechain isMeta
    isCompactSummary isApiErrorMessage toolDenialKind holdsPersonsWords userFeedback message.id
    message.content.type message.content.text message.content.id message.content.name message.content.input
    message.content.tool_use_id message.content.content message.content.is_error
    attachment.type attachment.prompt attachment.commandMode attachment.origin
    toolUseResult.answers toolUseResult.annotations
"""
LIVE_FIELDS = """
    subtype gitBranch permissionMode attachment.hookEvent attachment.path attachment.files.path
    toolUseResult.originalFile toolUseResult.backgroundTaskId toolUseResult.bashEditDiff.changedFiles
"""
USUAL_KEPT_DAYS = 30
# Both keep memory flat, however long the file.
MAX_REMEMBERED_ROWS = 200_000
MAX_WAITING_CALLS = 200

_OPENING_ROWS = 200
_ROW_TYPES = ("user", "assistant", "summary", "file-history-snapshot", "queue-operation")
_NO_REPLY = ("API Error", "No response requested.")
_IN_BACKGROUND = ("Command running in background", "Command was manually backgrounded", "Command did not complete")
_PLAN_SWITCHES = {"EnterPlanMode": True, "ExitPlanMode": False, "plan_mode": True, "plan_mode_exit": False}
_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:\\Program Files\\ClaudeCode"}


def find() -> Iterator[str]:
    """Yields every folder's sessions. A folder is named after the launch folder, but `a-b` and `a/b` share a name."""
    for folder in entries(os.path.join(CLAUDE.home(), "projects")):
        yield from (path for path in entries(folder) if path.endswith(".jsonl"))


def launch(transcript: Transcript) -> Launch:
    try:
        for _, row in zip(range(_OPENING_ROWS), Transcript(transcript.path, "claude").rows()):
            if folder := text_at(row, "cwd"):
                return Launch(folder, _stem(transcript.path), text_at(row, "gitBranch"))
    except OSError:
        pass
    return Launch()


def kept_days(root: str) -> int:
    """Returns the `cleanupPeriodDays` in force in a project: how long the client keeps an unchanged transcript."""
    managed = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")
    strongest_first = [
        *reversed(files_under(os.path.join(managed, "managed-settings.d"), ".json")),
        os.path.join(managed, "managed-settings.json"),
        os.path.join(root, ".claude", "settings.local.json"),
        os.path.join(root, ".claude", "settings.json"),
        os.path.join(CLAUDE.home(), "settings.json"),
    ]
    for path in strongest_first:
        try:
            days = read_object(path).get("cleanupPeriodDays")
        except BadFileError:
            continue
        if type(days) is int and days > 0:
            return days
    return USUAL_KEPT_DAYS


def current_session() -> str:
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def claims(row: JsonObject) -> bool:
    return row.get("type") in _ROW_TYPES or ("sessionId" in row and "type" in row)


def read(transcript: Transcript) -> Iterator[Event]:
    reader = _LiveReader if transcript.is_live else _Reader
    return reader(transcript).events()


class _Reader:
    ROW_TYPES: tuple[str, ...] = ("assistant", "user", "attachment")

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.waiting: dict[str, Event] = {}  # calls without a result so far
        self.found: list[Event] = []

    def events(self) -> Iterator[Event]:
        transcript, found, wanted = self.transcript, self.found, self.ROW_TYPES
        seen: set[int] = set()
        seen_earlier: set[int] = set()
        for row in transcript.rows():
            kind, uuid = row.get("type"), row.get("uuid")
            if kind not in wanted:
                continue
            if isinstance(uuid, str):
                key = hash(uuid)
                if key in seen or key in seen_earlier:  # some clients write rows again on resuming
                    continue
                if len(seen) >= MAX_REMEMBERED_ROWS:
                    seen, seen_earlier = set(), seen
                seen.add(key)
            if row.get("sessionId") != transcript.id or not transcript.id:
                self._identify(row)
            if kind == "assistant":
                self.read_assistant(row)
            elif kind == "user":
                self.read_user(row)
            else:
                self.read_other(row)
            if found:
                if not transcript.origin:
                    for event in found:
                        transcript.name_origin(event, copy_of=text_at(row.get("forkedFrom"), "messageUuid"))
                yield from found
                found.clear()
        transcript.id = transcript.id or _stem(transcript.path)

    def event(self, kind: str, row: JsonObject, id: str, text: str = "") -> Event:
        event = Event(kind)
        event.host = "claude"
        event.session = self.transcript.id
        event.id = id
        event.timestamp = text_at(row, "timestamp")
        event.text = text
        if row.get("isSidechain"):
            event.agent = text_at(row, "agentId") or "side"
        if "attributionSkill" in row:
            event.skill = text_at(row, "attributionSkill")
        return event

    def add(self, kind: str, row: JsonObject, id: str = "", text: str = "") -> Event:
        event = self.event(kind, row, id or text_at(row, "uuid"), text)
        self.found.append(event)
        return event

    def read_assistant(self, row: JsonObject) -> None:
        for block in _blocks_of(row.get("message")):
            kind = block.get("type")
            if kind == "tool_use":
                self._read_call(row, block)
            elif kind == "text" and not row.get("isApiErrorMessage") and (text := text_at(block, "text")):
                self.add(events.REPLY, row, text=text)

    def read_user(self, row: JsonObject) -> None:
        blocks = _blocks_of(row.get("message"))
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            self._read_result(row, block)
        if results or row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary"):
            return
        if not self.transcript.messages:
            self.transcript.is_headless = row.get("entrypoint") in ("sdk-cli", "sdk-py") and "origin" not in row
        text = _text_of([block for number, block in enumerate(blocks) if block not in blocks[:number]])
        skill, arguments = wording.typed_skill(text)
        if skill:
            self.transcript.messages += 1
            self.add_skill(row, _anchor(row, text), skill, arguments)
        elif text.lstrip().startswith(wording.INTERRUPTED):
            self.transcript.messages += 1
            self.add(events.INTERRUPT, row, _anchor(row, text))
        elif _is_from_a_person(row):
            self._read_typed(row, text)

    def read_other(self, row: JsonObject) -> None:
        attachment = row.get("attachment")
        if not isinstance(attachment, dict) or attachment.get("type") != "queued_command" or row.get("isSidechain"):
            return
        if attachment.get("commandMode", "prompt") == "prompt" and _is_from_a_person(attachment):
            text = _text_of(_blocks_of({"content": attachment.get("prompt")}))
            self._add_prompt(row, wording.own_words(text), events.QUEUED)

    def add_skill(self, row: JsonObject, anchor: str, skill: str, arguments: str) -> None:
        typed = self.add(events.SKILL, row, anchor, arguments)
        typed.skill, typed.by_person = skill, True

    def add_result(self, row: JsonObject, call: Event) -> None:
        self.found.append(call)

    def _identify(self, row: JsonObject) -> None:
        """Take the row's session. The last id stands: a resumed session can open with rows of the one before it."""
        transcript = self.transcript
        if not transcript.id:
            transcript.is_side_chain = bool(row.get("isSidechain")) and _stem(transcript.path).startswith("agent-")
        transcript.id = text_at(row, "sessionId") or transcript.id or _stem(transcript.path)
        transcript.cwd = transcript.cwd or text_at(row, "cwd")

    def _read_typed(self, row: JsonObject, text: str) -> None:
        if words := wording.own_words(text):
            self._add_prompt(row, words, events.TYPED)
        else:
            self._add_prompt(row, wording.plan_feedback(text), events.FEEDBACK)
            self._add_prompt(row, wording.plan_request(text), events.ARGUMENTS)

    def _read_call(self, row: JsonObject, block: JsonObject) -> None:
        self.transcript.tool_calls += 1
        call = self.event(events.RESULT, row, str(block.get("id") or ""))
        call.batch = str(row["message"].get("id") or "")
        cwd, arguments = row.get("cwd"), block.get("input")
        call.launch = self.transcript.cwd
        call.cwd = cwd if isinstance(cwd, str) else call.launch
        hooks.read_call(call, str(block.get("name") or ""), arguments if isinstance(arguments, dict) else {})
        if len(self.waiting) >= MAX_WAITING_CALLS:
            del self.waiting[next(iter(self.waiting))]
        self.waiting[call.id] = call

    def _read_result(self, row: JsonObject, block: JsonObject) -> None:
        id = str(block.get("tool_use_id") or "")
        call = self.waiting.pop(id, None) or self.event(events.RESULT, row, id)
        content = block.get("content")
        call.text = content if isinstance(content, str) else _text_of(_blocks_of(block))
        if block.get("is_error") is True:
            self._read_error(row, call)
            return
        if call.called_skill:
            call.kind, call.text = events.SKILL, text_at(call.arguments, "args")
        self.add_result(row, call)
        if call.tool == "AskUserQuestion" and not call.agent:
            typed = wording.typed_answers(call.arguments, call.text, row.get("toolUseResult"))
            self._add_prompt(row, typed, events.ANSWER)

    def _read_error(self, row: JsonObject, call: Event) -> None:
        self.transcript.failures += 1
        if call.text.startswith(wording.CANCELLED):
            return
        is_persons = row.get("holdsPersonsWords") is True  # through an SDK host, the only sign of a person
        call.exit_code = hooks.exit_code(call.text)
        call.outcome = events.REJECTED if is_persons else wording.outcome_of_error(call.text, row.get("toolDenialKind"))
        if call.called_skill:
            call.skill = ""
        self.add_result(row, call)
        if call.outcome != events.REJECTED or row.get("isSidechain"):
            return
        reason = wording.own_words(text_at(row, "userFeedback"))
        reason = reason or wording.rejection_reason(call.text, is_persons=is_persons)
        if reason.startswith(wording.CLARIFY):
            reason = wording.typed_before_clarifying(call.arguments, reason)
        self._add_prompt(row, reason, events.FEEDBACK)

    def _add_prompt(self, row: JsonObject, text: str, channel: str) -> None:
        if text:
            prompt = self.add(events.PROMPT, row, _anchor(row, text), text)
            prompt.channel = channel
            self.transcript.count_prompt(prompt)


class _LiveReader(_Reader):
    """Adds what only a replay needs: the ends of turns and of background runs, plan mode and the like."""

    ROW_TYPES = (*_Reader.ROW_TYPES, "system")

    def event(self, kind: str, row: JsonObject, id: str, text: str = "") -> Event:
        event = super().event(kind, row, id, text)
        event.launch, event.cwd = self.transcript.cwd, text_at(row, "cwd") or self.transcript.cwd
        event.branch, event.planning = text_at(row, "gitBranch"), self.transcript.planning
        return event

    def read_assistant(self, row: JsonObject) -> None:
        blocks = _blocks_of(row.get("message"))
        if row.get("isApiErrorMessage") or _text_of(blocks).startswith(_NO_REPLY):
            self.add(live.CUT_SHORT, row)
            return
        super().read_assistant(row)
        if any(block.get("type") == "tool_use" for block in blocks):
            self.add(live.BUSY, row)

    def read_user(self, row: JsonObject) -> None:
        if "permissionMode" in row:
            self.transcript.planning = row.get("permissionMode") == "plan"
        text = _text_of(_blocks_of(row.get("message"))).lstrip()
        if row.get("isMeta"):
            if text.startswith("Stop hook feedback"):
                self.add(live.FORCED, row)
        elif text and not (text.startswith(wording.INTERRUPTED) or row.get("isCompactSummary")):
            self.add(live.BEGUN, row)
        self._read_notification(row, text)
        super().read_user(row)

    def read_other(self, row: JsonObject) -> None:
        attachment = object_at(row, "attachment")
        kind = text_at(attachment, "type") or text_at(row, "subtype")
        if kind == "stop_hook_summary":
            self.add(live.TURN_ENDED, row)
        elif kind == "hook_additional_context" and attachment.get("hookEvent") == "Stop":
            self.add(live.FORCED, row)
        elif kind == "compact_boundary":
            start = self.add(events.START, row)
            start.compacted = start.continued = True
        elif kind in ("instructions", "nested_memory"):
            files = objects_in(attachment.get("files")) or [attachment]
            self.add(events.LOADED, row).paths = tuple(text_at(file, "path") for file in files)
        elif kind in _PLAN_SWITCHES:
            self.transcript.planning = _PLAN_SWITCHES[kind]
        else:
            self._read_notification(row, text_at(attachment, "prompt"))
            super().read_other(row)

    def add_skill(self, row: JsonObject, anchor: str, skill: str, arguments: str) -> None:
        """Add the line as it was typed, and then the skill, since a hook gets both."""
        self.add(events.PROMPT, row, anchor, f"/{skill} {arguments}".strip())
        super().add_skill(row, anchor, skill, arguments)

    def add_result(self, row: JsonObject, call: Event) -> None:
        if call.outcome == events.FAILED and call.text.startswith("<tool_use_error>"):
            return  # the client refused the input before any hook ran
        if call.outcome == events.OK:
            self._read_success(call, object_at(row, "toolUseResult"))
        if call.overwrites and call.change:
            call.change = (text_at(row.get("toolUseResult"), "originalFile"), call.change[1])
        super().add_result(row, call)

    def _read_success(self, call: Event, result: JsonObject) -> None:
        if call.tool in _PLAN_SWITCHES:
            self.transcript.planning = _PLAN_SWITCHES[call.tool]
        elif call.action == events.RUN:
            call.background = call.tool == "Monitor" or call.text.startswith(_IN_BACKGROUND)
            call.task = text_at(result, "backgroundTaskId")
            call.changed_files = tuple(texts_in(object_at(result, "bashEditDiff").get("changedFiles")))
        elif call.action == events.EDIT:
            call.creates = call.text.startswith("File created")
            is_plan = any("/plans/" in path.replace("\\", "/") for path in call.paths)
            if not is_plan:  # plan mode allows no other edit, and older clients do not record leaving it by a key
                call.planning = self.transcript.planning = False

    def _read_notification(self, row: JsonObject, text: str) -> None:
        if text.startswith(hooks.NOTIFICATION):
            hooks.read_notification(self.add(events.TASK_END, row), text)


def _blocks_of(holder: object) -> list[JsonObject]:
    content = holder.get("content") if isinstance(holder, dict) else None
    if isinstance(content, list) and len(content) == 1 and isinstance(content[0], dict):  # as nearly every row is
        return content
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return objects_in(content)


def _text_of(blocks: list[JsonObject]) -> str:
    return "\n".join(text_at(block, "text") for block in blocks if block.get("type") == "text")


def _is_from_a_person(row: JsonObject) -> bool:
    return text_at(row.get("origin"), "kind") in ("", "human")


def _anchor(row: JsonObject, text: str) -> str:
    return text_at(row, "uuid") or startup.digest(text_at(row, "timestamp") + text, 16)


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
