"""What only a replay needs from Claude Code's rows: the ends of turns and background runs, plan mode and the like."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.hosts import live
from sessionwatch.hosts.claude import hooks, wording
from sessionwatch.hosts.claude.transcripts import Reader, blocks_of, text_of
from sessionwatch.hosts.fields import object_at, objects_in, text_at, texts_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.hosts.claude.transcripts import Row

_NO_REPLY = ("API Error", "No response requested.")
_IN_BACKGROUND = ("Command running in background", "Command was manually backgrounded", "Command did not complete")
_PLAN_SWITCHES = {"EnterPlanMode": True, "ExitPlanMode": False, "plan_mode": True, "plan_mode_exit": False}


class LiveReader(Reader):
    ROW_TYPES = (*Reader.ROW_TYPES, "system")

    def event(self, kind: str, row: Row, id: str, text: str = "") -> Event:
        event = super().event(kind, row, id, text)
        event.launch, event.cwd = self.transcript.cwd, text_at(row, "cwd") or self.transcript.cwd
        event.branch, event.planning = text_at(row, "gitBranch"), self.transcript.planning
        return event

    def read_assistant(self, row: Row) -> None:
        blocks = blocks_of(row.get("message"))
        if row.get("isApiErrorMessage") or text_of(blocks).startswith(_NO_REPLY):
            self._add(live.CUT_SHORT, row)
            return
        super().read_assistant(row)
        if any(block.get("type") == "tool_use" for block in blocks):
            self._add(live.BUSY, row)

    def read_user(self, row: Row) -> None:
        if "permissionMode" in row:
            self.transcript.planning = row.get("permissionMode") == "plan"
        text = text_of(blocks_of(row.get("message"))).lstrip()
        if row.get("isMeta"):
            if text.startswith("Stop hook feedback"):
                self._add(live.FORCED, row)
        elif text and not (text.startswith(wording.INTERRUPTED) or row.get("isCompactSummary")):
            self._add(live.BEGUN, row)
        self._read_notification(row, text)
        super().read_user(row)

    def read_other(self, row: Row) -> None:
        attachment = object_at(row, "attachment")
        kind = text_at(attachment, "type") or text_at(row, "subtype")
        if kind == "stop_hook_summary":
            self._add(live.TURN_ENDED, row)
        elif kind == "hook_additional_context" and attachment.get("hookEvent") == "Stop":
            self._add(live.FORCED, row)
        elif kind == "compact_boundary":
            start = self._add(events.START, row)
            start.compacted = start.continued = True
        elif kind in ("instructions", "nested_memory"):
            files = objects_in(attachment.get("files")) or [attachment]
            self._add(events.LOADED, row).paths = tuple(text_at(file, "path") for file in files)
        elif kind in _PLAN_SWITCHES:
            self.transcript.planning = _PLAN_SWITCHES[kind]
        else:
            self._read_notification(row, text_at(attachment, "prompt"))
            super().read_other(row)

    def add_skill(self, row: Row, anchor: str, skill: str, arguments: str) -> None:
        """Add the line as it was typed, and then the skill, since a hook gets both."""
        typed = self.event(events.SKILL, row, anchor, arguments)
        typed.skill, typed.by_person = skill, True
        self.found += [self.event(events.PROMPT, row, anchor, f"/{skill} {arguments}".strip()), typed]

    def add_result(self, row: Row, call: Event) -> None:
        if call.outcome == events.FAILED and call.text.startswith("<tool_use_error>"):
            return  # the client refused the input before any hook ran
        if call.outcome == events.OK:
            self._note_success(call, object_at(row, "toolUseResult"))
        if call.overwrites and call.change:
            call.change = (text_at(row.get("toolUseResult"), "originalFile"), call.change[1])
        super().add_result(row, call)

    def _note_success(self, call: Event, result: Row) -> None:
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

    def _read_notification(self, row: Row, text: str) -> None:
        if text.startswith(hooks.NOTIFICATION):
            hooks.read_notification(self._add(events.TASK_END, row), text)

    def _add(self, kind: str, row: Row) -> Event:
        event = self.event(kind, row, text_at(row, "uuid"))
        self.found.append(event)
        return event
