"""Judge one check at one event: which parts of it are named, whether its `if` holds, and whether it is excused."""

from __future__ import annotations

import os

from sessionwatch.checks import language, memory
from sessionwatch.checks.language import ANY_COMMAND, COMMAND, EDIT, ERROR, FINISH, PROMPT, RUN, SKILL, TOOL, Check
from sessionwatch.checks.matching import first_in, folded, gained_lines, names_skill, names_tool
from sessionwatch.core import events, startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sessionwatch.checks.calls import Edit
    from sessionwatch.checks.situation import Changes, Globs, Situation
    from sessionwatch.shell.command import Command

# How a check stands: it does not apply, it applies but `unless` holds, or it should speak.
IDLE, EXCUSED, DUE = "idle", "excused", "due"

MAX_PARTS = 200  # of a line that has more such commands, only the first and the last are judged

_APPENDING = (">>", "tee -a", "Add-Content", "-Append")
_MOVES = ("", "cd", "pushd", "popd")


class Part:
    """A command or an edit that a check's `match` names, or else the event as a whole. `judged` fills in the rest."""

    verdict = IDLE
    phrase = ""  # the one of `if.text` that was found

    def __init__(self, root: str, command: Command | None = None, edit: Edit | None = None) -> None:
        self.root = root
        self.command = command
        self.edit = edit


class Judge:
    """Judges checks at one event, and works out what they have in common only once."""

    def __init__(self, now: Situation) -> None:
        self.now = now
        self.call = now.call
        self.memory = now.memory
        self.held: set[str] = set()  # the breaches for which this very event is held
        self._texts: dict[object, str] = {}
        self._edits: dict[Edit, tuple[str, str, str]] = {}

    def judged(self, check: Check) -> list[Part]:
        """Return the parts of the event that the check names, each with its verdict."""
        self.begin(check)
        parts = [part for part in self._parts(check) if not self._is_excepted(check, part)]
        for part in parts:
            if self._applies(check, part):
                part.verdict = EXCUSED if self.is_excused(check, part) else DUE
        return parts

    def begin(self, check: Check) -> None:
        """Set the time from which the session's work counts."""
        self.now.since = self.memory.when(memory.TURN) if check["at"] == FINISH else 0

    def is_excused(self, check: Check, part: Part) -> bool:
        """Say whether any key of `unless` holds."""
        excuses, command = check.get("unless", {}), part.command
        if self._found(excuses.get("text", ()), check, part):
            return True
        if "branch" in excuses and all(_is_among(excuses["branch"], branch) for branch in self._branches(part)):
            return True
        if "in" in excuses and (self.call.runs_in(excuses["in"], command) or not self.call.folder_of(command)):
            return True
        if "new" in excuses and part.edit and self._is_new(part.edit):
            return True
        return language.asks_for_a_step(check) and (self._is_in_this_line(check, part) or self.has_step(check, part))

    def has_step(self, check: Check, part: Part) -> bool:
        """Say whether the step that the check asks for has been taken. A lost part of the memory may hold it."""
        excuses = check.get("unless", {})
        for kind, key in ((memory.RAN, "ran"), (memory.USED, "used")):
            if key in excuses and (self._last(kind, excuses[key]) or not self.memory.saved["whole"]):  # type: ignore[literal-required]
                return True
        if "changed" in excuses and (self.changes(part, tuple(excuses["changed"])) or not self.memory.saved["whole"]):
            return True
        prefixes = language.awaited_runs(check)
        if check["then"] == RUN and (part.edit or "missing" in check.get("if", ())):
            prefixes = prefixes[:-1]  # that it passed before does not do the chore for this file
        watched = language.watched_files(check)
        if not prefixes or self._earlier_edits(part, watched):
            return False
        return any(self._has_passed(part.root, prefix, watched) for prefix in prefixes)

    def changes(self, part: Part, globs: Globs) -> Changes:
        """Return such files among those that count as changed here. From the memory alone their paths are not known."""
        found = self.now.surroundings.changes(self.now, part.root, part.command, globs)
        if found is not None:
            return found
        found = {edit.path: startup.digest(edit.text) for edit in self._earlier_edits(part, globs)}
        time = self.now.when(memory.CHANGED, part.root, globs)
        if time > self.now.since:
            found[""] = str(time)
        return found

    def _applies(self, check: Check, part: Part) -> bool:
        """Say whether all the keys of `if` hold. Those that may need git come last."""
        needed = check.get("if")
        if not needed:
            return True
        part.phrase = self._found(needed.get("text", ()), check, part)
        if "text" in needed and not part.phrase:
            return False
        if "in" in needed and not self.call.runs_in(needed["in"], part.command):
            return False
        if "ran" in needed and self._last(memory.RAN, needed["ran"]) <= self.now.since:
            return False
        files = [os.path.join(part.root, path.strip("/")) for path in needed.get("missing", ())]
        if files and all(map(self.now.surroundings.exists, files)):
            return False
        if "branch" in needed and not any(_is_among(needed["branch"], branch) for branch in self._branches(part)):
            return False
        return "changed" not in needed or bool(self.changes(part, language.watched_files(check)))

    def _parts(self, check: Check) -> list[Part]:
        moment, match, event, call = check["at"], check.get("match", []), self.now.event, self.call
        if moment == COMMAND:
            commands = call.matching(match)
            if ANY_COMMAND in match:  # `cd web && npm test` runs in web
                commands = [command for command in commands if command.program not in _MOVES]
            del commands[MAX_PARTS // 2 : -MAX_PARTS // 2]
            return [Part(call.root_of(command), command) for command in commands]
        if moment == EDIT:
            return [Part(edit.root, edit.command, edit) for edit in call.edits_of(match)]
        if moment == FINISH and "changed" in check["if"]:
            others = [root for root in call.roots[1:] if self.now.when(memory.WORKED, root) > self.now.since]
            return [Part(root) for root in (call.home, *others)]
        whole = Part(call.root_of(None))
        if moment == SKILL:
            is_named = any(names_skill(name, event.skill) for name in match)
        elif moment == TOOL:
            is_named = any(names_tool(name, event.tool) for name in match)
        else:
            is_named = "match" not in check or bool(self._found(match, check, whole))
        if is_named and moment == ERROR and call.commands:
            last = call.commands[-1]
            return [] if call.is_elsewhere(last) else [Part(call.root_of(last), last)]
        return [whole] if is_named else []

    def _is_excepted(self, check: Check, part: Part) -> bool:
        if "except" not in check:
            return False
        paths, phrases = check["except"].get("paths", []), check["except"].get("text", [])
        if part.edit:
            has_phrase = "text" not in check.get("if", ()) and first_in(phrases, folded(self._edit(part.edit)[2]))
            return bool(has_phrase) or self.call.names(paths, part.edit.path)
        if paths and (self.call.runs_in(paths, part.command) or self.call.works_only_on(paths, part.command)):
            return True
        # A phrase in one command of a line excepts that command alone.
        naming = [each for each in self.call.commands if first_in(phrases, folded(" ".join(each.words)))]
        if naming and check["at"] == COMMAND:
            return part.command in naming
        return bool(self._found(phrases, check, part))

    def _found(self, phrases: Sequence[str], check: Check, part: Part) -> str:
        """Return the first of the phrases that is in the text of this moment, or ""."""
        if not phrases:
            return ""
        if not part.edit:
            return first_in(phrases, self._text(check["at"], part.command), whole_words=check["at"] == PROMPT)
        before, after, _ = self._edit(part.edit)
        excepted = check.get("except", {}).get("text", ())
        return next((phrase for phrase in phrases if gained_lines(before, after, phrase, excepted)), "")

    def _text(self, moment: str, command: Command | None) -> str:
        event = self.now.event
        if moment not in self._texts:
            if moment == FINISH:
                event.catch_up()
            text = event.command if moment == COMMAND else event.text
            if moment in (SKILL, TOOL) and event.arguments is not None:
                # A phrase may spell a letter as it is or as `json.dumps` escapes it.
                text = "\n".join(startup.spaced_dumps(event.arguments, ensure_ascii=each) for each in (True, False))
            self._texts[moment] = folded(text)
        if moment != COMMAND or not command or command.program not in ("git", "gh", "glab"):
            return self._texts[moment]
        from sessionwatch.shell.git import text_files

        files = text_files(command, self.call.flow)
        return "\n".join([self._texts[moment], *(folded(self.now.surroundings.read(file)) for file in files)])

    def _edit(self, edit: Edit) -> tuple[str, str, str]:
        """Return a file's text before and after an edit, as far as they are known, and the lines that it gains."""
        if edit not in self._edits:
            event = self.now.event
            old, new = event.change or ("", edit.text)
            on_disk = self.now.surroundings.read(edit.file) if event.kind == events.CALL else ""
            on_disk = on_disk.replace("\r\n", "\n")
            is_only_file = on_disk and len(event.paths) == 1
            is_rewritten_by_shell = edit.command and not any(map(event.command.__contains__, _APPENDING))
            if edit.command and edit.command.program in ("sed", "perl"):  # the rest of its script is what it replaces
                old = "".join(" ".join(edit.command.words).rsplit(new or "\0", 1)).replace("\\", "")
                scripts = [word.split(word[1]) for word in edit.command.words if word.startswith(("s/", "s|", "s#"))]
                if on_disk and new and len(scripts) == 1 and scripts[0][1] and scripts[0][1] in on_disk:  # plain text
                    old, new = on_disk, on_disk.replace(scripts[0][1], new)
            elif is_rewritten_by_shell or (is_only_file and event.overwrites):
                old = on_disk
            elif is_only_file and old and old in on_disk:
                old, new = on_disk, on_disk.replace(old, new)
            kept = set(old.split("\n"))
            self._edits[edit] = (old, new, "\n".join(line for line in new.split("\n") if line not in kept))
        return self._edits[edit]

    def _branches(self, part: Part) -> list[str]:
        """Return the branch where the command runs or the file lies, or those that a push would update."""
        from sessionwatch.shell import git

        command, call, surroundings = part.command, self.call, self.now.surroundings
        is_ahead = self.now.event.kind == events.CALL
        switched = git.branch_at(command, call.flow) if command and is_ahead else None
        folder = part.edit.file if part.edit else call.folder_of(command) or call.folder_of(None)
        if not command and not part.edit and part.root != call.root_of(None):
            folder = part.root
        current = surroundings.branch(self.now, folder) if switched is None else switched
        push = git.push_of(command, call.flow) if command and is_ahead else None
        if not command or not push:
            return [current]
        is_bare = push.refs == [(git.CURRENT, git.CURRENT)] and "HEAD" not in command.words
        if push.everything or (is_bare and switched is None):
            return surroundings.pushed_branches(self.now, part.root, push.everything) or [current]
        return [target or current for _, target in push.refs]

    def _is_new(self, edit: Edit) -> bool:
        if self.memory.when(memory.MADE, edit.path) or not self.memory.saved["whole"]:
            return True
        is_new = self.now.surroundings.is_new(self.now, edit)
        if is_new is None:
            return self.now.event.creates
        if is_new:  # it stays so for this session, also without git
            self.memory.stamp(memory.MADE, edit.path, is_minor=True)
        return is_new

    def _has_passed(self, root: str, prefix: str, globs: Globs) -> bool:
        known = self.now.surroundings.has_passed(self.now, root, prefix, globs)
        if known is not None:
            return known
        outdated = max(self.now.when(memory.FAILED, root, [prefix]), self.now.when(memory.CHANGED, root, globs))
        return self.now.when(memory.PASSED, root, [prefix]) > outdated or not (outdated or self.memory.saved["whole"])

    def _is_in_this_line(self, check: Check, part: Part) -> bool:
        call, command = self.call, part.command
        if self.now.event.kind != events.CALL or command is None:
            return False
        if call.runs(check.get("unless", {}).get("ran", ()), runners=True):
            return True
        prefixes = language.awaited_runs(check)
        asked_for = call.matching(prefixes, runners=True)
        # The command that would satisfy a check is never stopped by it.
        if check["at"] == COMMAND and (command in asked_for or (asked_for and ANY_COMMAND in check["match"])):
            return True
        edits = self._earlier_edits(part, language.watched_files(check)) if asked_for else []
        last_edit = max((call.place_of(edit.command) for edit in edits), default=-1)
        return bool(asked_for) and call.passes_before(command, prefixes, last_edit)

    def _earlier_edits(self, part: Part, globs: Globs) -> list[Edit]:
        return [edit for edit in self.call.edits_before(part.command) if self.call.fits(globs, edit)]

    def _last(self, kind: str, values: Sequence[str]) -> int:
        return max(self.memory.when(kind, value) for value in values)


def _is_among(patterns: list[str], branch: str) -> bool:
    return bool(branch) and any(names_tool(pattern, branch) for pattern in patterns)
