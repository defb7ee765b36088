"""Split a line of Windows' cmd.exe, as `cmd /c` is given one, into the commands that it would run."""

from __future__ import annotations

from sessionwatch.shell import command as marks
from sessionwatch.shell.cmdlets import forward_slashes
from sessionwatch.shell.command import EXPANSION, Command, word_from
from sessionwatch.shell.syntax import LineReader

_ENDS_WORD = " \t\r\n&|()<>"
_SEPARATORS = {"&&": marks.AND, "||": marks.OR, "|": marks.PIPE, "(": marks.GROUP, ")": marks.END}
# Commands of cmd.exe itself, by the POSIX command that does the same.
_TWINS = {
    **dict.fromkeys(("del", "erase", "rd", "rmdir"), "rm"),
    **dict.fromkeys(("cd", "chdir"), "cd"),
    "pushd": "pushd",
    "copy": "cp",
    "move": "mv",
    "type": "cat",
}


def read_cmd(text: str, depth: int) -> list[Command | str]:
    parser = _Parser(text, depth)
    parser.read_commands()
    return parser.steps


class _Parser(LineReader):
    def read_commands(self) -> None:
        command = Command()
        while self.at < len(self.text):
            char = self.text[self.at]
            if char in " \t\r":
                self.at += 1
            elif char in "<>" or self.text.startswith(("1>", "2>"), self.at):
                self._read_redirection(command)
            elif char in _ENDS_WORD:
                pair = self.text[self.at : self.at + 2]
                separator = pair if pair in _SEPARATORS else char
                self.at += len(separator)
                command.piped = separator == "|"
                self._finish(command)
                self.steps.append(_SEPARATORS.get(separator, marks.THEN))
                command = Command()
            else:
                command.words.append(self._read_word())
        self._finish(command)

    def _read_redirection(self, command: Command) -> None:
        is_input = self.text[self.at] == "<"
        self.read_plain("<>")
        while self.text.startswith(("<", ">", " "), self.at):
            self.at += 1
        if self.text.startswith("&", self.at):  # 2>&1
            self.at += 2
            return
        target = self._read_word()
        if target and not is_input and target.lower() != "nul":
            command.writes.append(forward_slashes(target))

    def _read_word(self) -> str:
        parts = []
        while self.at < len(self.text) and self.text[self.at] not in _ENDS_WORD:
            if self.text[self.at] == '"':
                self.at += 1
                parts.append(self.read_to('"'))
                self.at += 1
            elif self.text[self.at] == "^":
                parts.append(self.text[self.at + 1 : self.at + 2])
                self.at += 2
            else:
                parts.append(self.read_plain(_ENDS_WORD + '"^'))
        word = "".join(parts)
        pieces = word.split("%")
        if len(pieces) % 2 == 0:
            return word
        for index in range(1, len(pieces), 2):
            pieces[index] = f"{EXPANSION}%{pieces[index]}%{EXPANSION}"
        return word_from("".join(pieces))

    def _finish(self, command: Command) -> None:
        words = command.words
        if words and words[0].lower() == "call":
            words = words[1:]
        if words:
            program = words[0].lower().removeprefix("@")
            command.words = [program, *words[1:]]
            if program in _TWINS:
                command.spellings.append(command.words)
                paths = [word for word in words[1:] if not word.startswith("/")]  # `/q` is an option
                command.words = [_TWINS[program], *map(forward_slashes, paths)]
        self.add_command(command)
