"""Split a shell line into the commands that it would run.

This reads structure only: it expands nothing and runs nothing. It avoids `re` and `shlex`, whose import would
double a hook's time, and it never fails: what is left unclosed ends with the line.
"""

from __future__ import annotations

from sessionwatch.core.events import POSIX, POWERSHELL
from sessionwatch.shell.command import (
    BACKGROUND,
    BLOCK,
    CMD,
    DEFINITION,
    END,
    EXPANSION,
    GROUP,
    KEYWORDS,
    PIPE,
    SHELLS,
    SUBSHELL,
    THEN,
    UNREAD,
    Command,
    LineReader,
    unwrap,
    word_from,
)

MAX_CHARS = 500_000
MAX_KNOWN_LINES, MAX_KNOWN_CHARS = 1_000, 10_000
MAX_STEPS = 2_000  # of each end of a line
MAX_SUBSTITUTION_CHARS = 200  # of a substitution's text, which is kept only to recognise `$(pwd)` and its like

_known: dict[tuple[str, str], list[Command | str]] = {}

_ENDS_WORD = " \t\r\n;&|()<>"
_ENDS_PLAIN = _ENDS_WORD + "'\"\\$`"
_ENDS_PLAIN_WORDS = _ENDS_PLAIN.replace(" ", "#~")
_REDIRECTIONS = (">&", ">>", ">|", ">", "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>")
_WRITING = frozenset((">", ">>", ">|", "&>", "&>>", "<>"))
_KEYWORD_STEPS = {
    "{": GROUP,
    **dict.fromkeys(("if", "while", "until", "for", "case", "select"), BLOCK),
    **dict.fromkeys(("}", "fi", "done", "esac"), END),
}
# What a character of cmd.exe, outside quotes, is to a POSIX shell.
_FROM_CMD = {"\\": "/", "'": "\\'", "$": "\\$", "`": "\\`", ";": "\\;", "#": "\\#", "^": "\\"}
_CMD_TWINS = {
    **dict.fromkeys(("del", "erase", "rd", "rmdir"), "rm"),
    **dict.fromkeys(("cd", "chdir"), "cd"),
    "copy": "cp",
    "move": "mv",
    "type": "cat",
}


def parse(line: str, syntax: str = POSIX) -> list[Command]:
    """Return the line's commands, each after those in its substitutions."""
    return commands_of(read_steps(line, syntax))


def commands_of(steps: list[Command | str]) -> list[Command]:
    return [step for step in steps if isinstance(step, Command)]


def read_steps(line: str, syntax: str = POSIX) -> list[Command | str]:
    """Return the line's commands with the operators that join and group them. Do not change what you are given.

    Several readers ask about each call, and an agent runs the same lines again and again, so the answer is kept.
    """
    if (line, syntax) not in _known:
        if len(_known) >= MAX_KNOWN_LINES or len(line) > MAX_KNOWN_CHARS:
            _known.clear()
        _known[line, syntax] = _read(line, syntax, 0)
    return _known[line, syntax]


def _read(line: str, syntax: str, depth: int) -> list[Command | str]:
    text = line[:MAX_CHARS].replace(EXPANSION, "")
    if syntax == POWERSHELL:
        from sessionwatch.shell.powershell import PowerShellParser

        reader: LineReader = PowerShellParser(text, depth, _read)
    else:
        reader = _Parser(_as_posix(text) if syntax == CMD else text, depth)
    reader.read_commands("")
    steps = _from_cmd(reader.steps) if syntax == CMD else reader.steps
    if len(steps) > 2 * MAX_STEPS:
        steps[MAX_STEPS:-MAX_STEPS] = [THEN, UNREAD, THEN]
    return [*steps, UNREAD] if len(line) > MAX_CHARS or UNREAD in steps else steps


def _as_posix(text: str) -> str:
    """Return a line of Windows' cmd.exe with the quoting and the variables of a POSIX shell."""
    pieces = text.translate(str.maketrans(_FROM_CMD)).split("%")
    if len(pieces) % 2 == 0:
        return "%".join(pieces)
    return "".join(f"${{{piece}}}" if at % 2 else piece for at, piece in enumerate(pieces))


def _from_cmd(steps: list[Command | str]) -> list[Command | str]:
    """Return the steps of such a line, with the commands of cmd.exe as the POSIX ones that do the same."""
    for command in commands_of(steps):
        command.writes = [target for target in command.writes if target.lower() != "nul"]
        if command.program.lower() == "call":
            command.words = command.words[1:]
            unwrap(command)
        if command.words:
            command.words[0] = command.program.lower().removeprefix("@")
        if command.program in _CMD_TWINS:
            command.spellings.append(command.words)
            paths = [word for word in command.words[1:] if len(word) != 2 or word[0] != "/"]  # `/q` is an option
            command.words = [_CMD_TWINS[command.program], *paths]
    return [THEN if step == BACKGROUND else step for step in steps]


class _Parser(LineReader):
    def __init__(self, text: str, depth: int) -> None:
        super().__init__(text, depth, _read)
        self.here_documents: list[tuple[str, Command]] = []

    def read_commands(self, closer: str) -> None:
        command = Command()
        text = self.text
        while self.at < len(text):
            char = text[self.at]
            if char in " \t\r":
                self.at += 1
            elif char == "\\" and text.startswith("\\\n", self.at):
                self.at += 2
            elif char == "#":
                self.read_to("\n")
            elif char == "(":
                self._read_parentheses(command)
            elif char in "<>" or (char == "&" and text.startswith("&>", self.at)):
                self._read_redirection(command)
            elif char in "\n;&|)":
                separator = self.read_separator()
                command.piped = separator == PIPE
                self.add_command(command)
                if char == "\n":
                    self._read_here_documents()
                if char == closer:
                    return
                self.steps.append(separator)
                command = Command()
            else:
                self._read_words(command)
        self.add_command(command)

    def _read_words(self, command: Command) -> None:
        """Most words need no more than splitting at spaces. The last may go on with a quote or an expansion."""
        words = self.read_plain(_ENDS_PLAIN_WORDS).split(" ")
        begun = "" if self.text[self.at : self.at + 1] in "\n;&|)" else words.pop()
        for word in filter(None, words):
            self._add_word(command, word)
        if begun or not words:
            word = self._read_word(begun)
            if not (word.isdigit() and self.text.startswith(("<", ">"), self.at)):  # the 2 of 2>file
                self._add_word(command, word)

    def _add_word(self, command: Command, word: str) -> None:
        if not command.words:
            if word in _KEYWORD_STEPS:
                self.steps.append(_KEYWORD_STEPS[word])
            if word == "!":
                command.negated = True
            if word in KEYWORDS:
                return
        command.words.append(word)

    def _read_parentheses(self, command: Command) -> None:
        is_array = self.text[self.at - 1 : self.at] == "="
        if is_array or self.text.startswith("((", self.at):  # a list of words, or arithmetic
            self.skip_balanced("(", ")")
        elif self.take("()"):  # the name before it defines a function
            command.words.clear()
            self.steps.append(DEFINITION)
        else:
            self.at += 1
            self.read_nested(")", SUBSHELL)

    def _read_redirection(self, command: Command) -> None:
        operator = next(filter(self.take, _REDIRECTIONS))
        self.skip_blanks()
        target = self._read_word()
        if operator in ("<<", "<<-"):
            self.here_documents.append((target, command))
        elif operator == "<<<":
            command.inputs.append(target)
        elif operator == "<" and target:
            command.reads.append(target)
        elif operator in _WRITING and target:
            command.writes.append(target)

    def _read_word(self, begun: str = "") -> str:
        if not begun and self.take("~"):
            begun = f"{EXPANSION}~{self.read_name()}{EXPANSION}"
        return word_from(begun + self.read_template(_ENDS_WORD, _ENDS_PLAIN, self._read_string_or_piece))

    def _read_string_or_piece(self) -> str:
        if self.take('"'):
            return self._read_quoted('"', '"\\$`')
        if self.take("'"):
            return self.read_past("'")
        if self.take("$'"):
            return self._read_quoted("'", "'\\")
        return self._read_piece(quoted=False)

    def _read_quoted(self, quote: str, enders: str) -> str:
        template = self.read_template(quote, enders, self._read_piece)
        self.at += 1
        return template

    def _read_piece(self, quoted: bool = True) -> str:
        """Return one escape or expansion, and record the commands of a substitution."""
        text, start = self.text, self.at
        self.at += 1
        if text[start] == "\\":
            return self._read_escaped(quoted)
        if text[start] == "`":
            script = self.read_past("`")
            self.add_script(script, POSIX, SUBSHELL)
            return f"{EXPANSION}$({script[:MAX_SUBSTITUTION_CHARS]}){EXPANSION}"
        if text.startswith("$((", start):
            self.skip_balanced("(", ")")
        elif text.startswith("${", start):
            self.skip_balanced("{", "}")
        elif self.take("("):
            self.read_nested(")", SUBSHELL)
        else:
            self.read_name()
        return EXPANSION + text[start : min(self.at, start + MAX_SUBSTITUTION_CHARS)] + EXPANSION

    def _read_escaped(self, quoted: bool) -> str:
        escaped = self.text[self.at : self.at + 1]
        self.at += 1
        if escaped == "\n":
            return ""
        return "\\" + escaped if quoted and escaped not in '"\\$`' else escaped

    def _read_here_documents(self) -> None:
        for delimiter, command in self.here_documents:
            start = end = self.at
            while self.at < len(self.text) and self.read_past("\n").lstrip("\t").rstrip("\r") != delimiter:
                end = self.at
            command.inputs.append(self.text[start:end])
            if command.program in SHELLS and command.words[1:] in ([], ["-s"], ["-e"]):
                self.steps.append(THEN)
                self.add_script(self.text[start:end], POSIX, SUBSHELL)
        self.here_documents = []
