"""Judge one check at one moment: whether it is reached, whether its `if` holds, and whether it is excused."""

from __future__ import annotations

from sessionwatch.checks import session_facts
from sessionwatch.checks.check_language import (
    ANY_COMMAND,
    COMMAND,
    DUE,
    EDIT,
    ERROR,
    EXCUSED,
    FINISH,
    IDLE,
    PROMPT,
    SKILL,
    TOOL,
)
from sessionwatch.checks.session_facts import ANY_FILE, MADE, names_skill, names_tool
from sessionwatch.core import events, startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sessionwatch.checks.calls import Edit
    from sessionwatch.checks.check_language import Check, Conditions
    from sessionwatch.checks.memory import Memory
    from sessionwatch.checks.moment import Moment
    from sessionwatch.shell.command import Command

    Part = tuple[Command | None, Edit | None]

_MOVES = ("", "cd", "pushd", "popd")


class Judge:
    """Judges checks at one moment, and works out what they have in common only once."""

    def __init__(self, now: Moment, memory: Memory) -> None:
        self.now = now
        self.memory = memory
        self._texts: dict[object, str] = {}
        self._edits: dict[tuple[str, ...], list[Part]] = {}
        self._branches: dict[str, str] = {}

    def verdict(self, check: Check) -> tuple[str, str]:
        """Return IDLE, EXCUSED or DUE, and the phrase of `if.text` that was found. One due part of a call is enough."""
        verdict = IDLE
        needed = check.get("if", {})
        for command, edit in self._parts(check):
            phrase = self.found(needed.get("text", ()), check["at"], edit)
            if ("text" in needed and not phrase) or not self._is_in_place(needed, command, edit):
                continue
            is_changed = self._is_changed_in_this_line(needed.get("changed"), command)
            if not session_facts.is_set_up(check, self.memory, is_changed):
                continue
            if not self.is_excused(check, command, edit):
                return DUE, phrase
            verdict = EXCUSED
        return verdict, ""

    def is_excused(self, check: Check, command: Command | None = None, edit: Edit | None = None) -> bool:
        """Say whether any key of `unless` holds."""
        excuses = check.get("unless")
        if not excuses:
            return False
        if self.found(excuses.get("text", ()), check["at"], edit):
            return True
        if "branch" in excuses and self._is_on(excuses["branch"], command, edit):
            return True
        if "in" in excuses and (self.now.call.runs_in(excuses["in"], command) or not self._folder(command)):
            return True
        if "new" in excuses and edit and self._is_new(edit):
            return True
        if self._is_in_this_line(check, excuses, command):
            return True
        is_outdated = False
        if "passed" in excuses:
            is_outdated = self._is_changed_in_this_line(check.get("if", {}).get("changed", ANY_FILE), command)
        return session_facts.is_done(check, self.memory, is_outdated)

    def found(self, phrases: Sequence[str], moment: str, edit: Edit | None = None) -> str:
        """Return the first of the phrases that is in the text of this moment, or ""."""
        if not phrases:
            return ""
        text = self._text(moment, edit)
        for phrase in phrases:
            if phrase.casefold() in text or (not phrase.isascii() and _composed(phrase) in _composed(text)):
                return phrase
        return ""

    def _parts(self, check: Check) -> list[Part]:
        """Return each command or edit that `match` names, or the event as a whole."""
        moment, match, event = check["at"], check.get("match", []), self.now.event
        if moment == COMMAND:
            commands = self.now.call.matching(match)
            if ANY_COMMAND in match:  # `cd web && npm test` runs in web
                commands = [command for command in commands if command.program not in _MOVES]
            return [(command, None) for command in commands]
        if moment == EDIT:
            globs = tuple(match)
            if globs not in self._edits:
                self._edits[globs] = [(edit.command, edit) for edit in self.now.call.edits_of(match)]
            return self._edits[globs]
        if moment == SKILL:
            is_named = any(names_skill(name, event.skill) for name in match)
        elif moment == TOOL:
            is_named = any(names_tool(name, event.tool) for name in match)
        else:
            is_named = moment == FINISH or bool(self.found(match, moment))
        if not is_named:
            return []
        if moment == ERROR and self.now.call.commands:
            return [(self.now.call.commands[-1], None)]
        return [(None, None)]

    def _is_in_place(self, needed: Conditions, command: Command | None, edit: Edit | None) -> bool:
        if "in" in needed and not self.now.call.runs_in(needed["in"], command):
            return False
        return "branch" not in needed or self._is_on(needed["branch"], command, edit)

    def _is_on(self, branches: list[str], command: Command | None, edit: Edit | None) -> bool:
        """Say whether the branch is one of these, in the checkout where the command runs or the file lies."""
        if edit:
            folder = edit.file
        else:
            folder = self._folder(command) or self._folder(None)
        if folder not in self._branches:
            self._branches[folder] = self.now.surroundings.branch(self.now, folder)
        branch = self._branches[folder]
        for earlier in self._before(command):
            if earlier.program == "git" and self._folder(earlier) == self._folder(command):
                from sessionwatch.checks.switches import switched_to

                switched = switched_to(earlier.words)
                branch = branch if switched is None else switched
        return bool(branch) and any(names_tool(name, branch) for name in branches)

    def _before(self, command: Command | None) -> list[Command]:
        """Return the commands that stand earlier in a line that is about to run."""
        commands = self.now.call.commands
        if command is None or self.now.event.kind != events.CALL:
            return []
        return commands[: commands.index(command)]

    def _is_changed_in_this_line(self, globs: Sequence[str] | None, command: Command | None) -> bool:
        if not globs or not self.now.call.edits:
            return False
        earlier = self._before(command)
        return any(edit.command in earlier for edit in self.now.call.edits_of(globs))

    def _folder(self, command: Command | None) -> str:
        """Return the absolute folder in which a command runs, or "" if the line does not tell."""
        call = self.now.call
        if command is None:
            return call.checkouts.start.folder
        return call.flow.places[command].of(command).folder

    def _is_new(self, edit: Edit) -> bool:
        if self.now.surroundings.is_new(self.now, edit):
            return True
        return bool(self.memory.when(MADE, edit.path)) or not self.memory.note["whole"]

    def _is_in_this_line(self, check: Check, excuses: Conditions, command: Command | None) -> bool:
        call = self.now.call
        if self.now.event.kind != events.CALL or command is None:
            return False
        if "ran" in excuses and call.runs(excuses["ran"], runners=True):
            return True
        if self._is_changed_in_this_line(excuses.get("changed"), command):
            return True
        if "passed" not in excuses:
            return False
        asked_for = call.matching(excuses["passed"], runners=True)
        # The command that would satisfy a check is never stopped by it.
        if check["at"] == COMMAND and (command in asked_for or (asked_for and ANY_COMMAND in check["match"])):
            return True
        return call.passes_before(command, excuses["passed"])

    def _text(self, moment: str, edit: Edit | None) -> str:
        key = edit or moment
        if key not in self._texts:
            self._texts[key] = _text_of(self.now.event, moment, edit).casefold()
        return self._texts[key]


def _composed(text: str) -> str:
    """Return text in one form, whether its accents are letters of their own or not, as on a Mac they may be."""
    from unicodedata import normalize

    return normalize("NFC", text.casefold())


def _text_of(event: events.Event, moment: str, edit: Edit | None) -> str:
    if edit:
        return edit.text
    if moment == COMMAND:
        return event.command
    if moment in (PROMPT, ERROR, FINISH) or event.arguments is None:
        return event.text
    # A phrase may spell a letter as it is or as `json.dumps` escapes it.
    return f"{startup.spaced_dumps(event.arguments)}\n{startup.spaced_dumps(event.arguments, ensure_ascii=False)}"
