"""Split a shell line into the commands that it would run.

This reads structure only: it expands nothing and runs nothing. It avoids `re` and `shlex`, whose import would
double a hook's time, and it never fails: what is left unclosed ends with the line.
"""

from __future__ import annotations

from sessionwatch.core.events import POSIX, POWERSHELL
from sessionwatch.shell import command as marks
from sessionwatch.shell.command import EXPANSION, KEYWORDS, inner_script, unwrap, word_from
from sessionwatch.shell.command import Command as Command

MAX_CHARS = 200_000
MAX_DEPTH = 16

_SCRIPT_DEPTH = 4  # a script inside a line is read once more, so it counts as this many levels
_BLANKS = " \t\r"
_ENDS_WORD = " \t\r\n;&|()<>"
_ENDS_PLAIN = _ENDS_WORD + "'\"\\$`"
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", ">|", "&>", ">&", "<&", "<>", ">", "<")
_WRITING = frozenset((">", ">>", ">|", "&>", "&>>", "<>"))
_SEPARATORS = {"&&": marks.AND, "||": marks.OR, "|&": marks.PIPE, "|": marks.PIPE, "&": marks.BACKGROUND}
_KEYWORD_MARKS = {
    "{": marks.GROUP,
    **dict.fromkeys(("if", "while", "until", "for", "case", "select"), marks.BLOCK),
    **dict.fromkeys(("}", "fi", "done", "esac"), marks.END),
}
_MAX_SUBSTITUTION_CHARS = 60  # of a substitution's text, which is kept only to recognise `$(pwd)` and its like


def parse(line: str, syntax: str = POSIX) -> list[Command]:
    """Return the line's commands, each after those in its substitutions."""
    return commands_of(read_steps(line, syntax))


def commands_of(steps: list[Command | str]) -> list[Command]:
    return [step for step in steps if isinstance(step, Command)]


def read_steps(line: str, syntax: str = POSIX, depth: int = 0) -> list[Command | str]:
    """Return the line's commands with the marks that join and group them."""
    text = line[:MAX_CHARS].replace(EXPANSION, "")
    if syntax == POWERSHELL:
        from sessionwatch.shell.powershell import read_powershell

        return read_powershell(text, depth)
    if syntax == marks.CMD:
        from sessionwatch.shell.cmd import read_cmd

        return read_cmd(text, depth)
    parser = _Parser(text, depth)
    parser.read_commands("")
    return parser.steps


class LineReader:
    """What reading any shell's line takes: a place in the text, and the steps found so far."""

    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.steps: list[Command | str] = []

    def add_command(self, command: Command) -> None:
        """Add a command whose words are all read. A script that it hands to a shell takes its place."""
        unwrap(command)
        if command.words:
            script, syntax = inner_script(command.words)
            if script:
                self.add_script(script, syntax, marks.GROUP if command.program == "eval" else marks.SUBSHELL)
                command.spellings.append(command.words)
                command.words = []
        if command.words or command.writes or command.spellings or command.assignments:
            self.steps.append(command)

    def add_script(self, script: str, syntax: str, opener: str) -> None:
        if self.depth < MAX_DEPTH:
            self.steps += [opener, *read_steps(script, syntax, self.depth + _SCRIPT_DEPTH), marks.END]

    def read_plain(self, enders: str) -> str:
        text, start = self.text, self.at
        end, size = start, len(text)
        while end < size and text[end] not in enders:
            end += 1
        self.at = end
        return text[start:end]

    def read_name(self) -> str:
        start = self.at
        while self.at < len(self.text) and (self.text[self.at].isalnum() or self.text[self.at] == "_"):
            self.at += 1
        return self.text[start : self.at]

    def read_to(self, mark: str) -> str:
        """Return the text up to the mark, and stop before it."""
        start = self.at
        found = self.text.find(mark, start)
        self.at = len(self.text) if found < 0 else found
        return self.text[start : self.at]

    def skip_balanced(self, opener: str, closer: str) -> None:
        level = 0
        while self.at < len(self.text):
            char = self.text[self.at]
            self.at += 1
            if char == opener:
                level += 1
            elif char == closer:
                level -= 1
            if level == 0:
                return

    def expansion_from(self, start: int) -> str:
        """Return the text from `start` to here as one expansion of a word's template."""
        return EXPANSION + self.text[start : min(self.at, start + _MAX_SUBSTITUTION_CHARS)] + EXPANSION


class _Parser(LineReader):
    def __init__(self, text: str, depth: int) -> None:
        super().__init__(text, depth)
        self.here_documents: list[tuple[str, Command]] = []

    def read_commands(self, closer: str) -> None:
        command = Command()
        text = self.text
        while self.at < len(text):
            char = text[self.at]
            if char in _BLANKS:
                self.at += 1
            elif text.startswith("\\\n", self.at):
                self.at += 2
            elif char == "#":
                self.read_to("\n")
            elif char == "(":
                self._read_parentheses(command)
            elif char in "<>" or text.startswith("&>", self.at):
                self._read_redirection(command)
            elif char in "\n;&|)":
                separator = self._read_separator()
                command.piped = separator == marks.PIPE
                self.add_command(command)
                if char == closer:
                    return
                self.steps.append(separator)
                command = Command()
            else:
                self._add_word(command, self._read_word())
        self.add_command(command)

    def _add_word(self, command: Command, word: str) -> None:
        if word.isdigit() and self.text.startswith(("<", ">"), self.at):  # the 2 of 2>file
            return
        if not command.words:
            if word in _KEYWORD_MARKS:
                self.steps.append(_KEYWORD_MARKS[word])
            if word == "!":
                command.negated = True
            if word in KEYWORDS:
                return
        command.words.append(word)

    def _read_separator(self) -> str:
        pair = self.text[self.at : self.at + 2]
        separator = pair if pair in _SEPARATORS else pair[0]
        self.at += len(separator)
        if separator == "\n":
            self._read_here_documents()
        return _SEPARATORS.get(separator, marks.THEN)

    def _read_parentheses(self, command: Command) -> None:
        is_array = self.text[self.at - 1 : self.at] == "="
        if is_array or self.text.startswith("((", self.at):  # a list of words, or arithmetic
            self.skip_balanced("(", ")")
        elif self.text.startswith("()", self.at):  # the name before it defines a function
            command.words.clear()
            self.steps.append(marks.DEFINITION)
            self.at += 2
        else:
            self.at += 1
            self._read_subshell()

    def _read_subshell(self) -> None:
        if self.depth < MAX_DEPTH:
            self.depth += 1
            self.steps.append(marks.SUBSHELL)
            self.read_commands(")")
            self.steps.append(marks.END)
            self.depth -= 1

    def _read_redirection(self, command: Command) -> None:
        operator = next(operator for operator in _REDIRECTIONS if self.text.startswith(operator, self.at))
        self.at += len(operator)
        while self.text.startswith((" ", "\t"), self.at):
            self.at += 1
        target = self._read_word()
        if operator in ("<<", "<<-"):
            self.here_documents.append((target, command))
        elif operator == "<<<":
            command.inputs.append(target)
        elif operator in _WRITING and target:
            command.writes.append(target)

    def _read_word(self) -> str:
        text, parts = self.text, []
        if text.startswith("~", self.at):
            self.at += 1
            parts.append(f"{EXPANSION}~{self.read_name()}{EXPANSION}")
        while self.at < len(text) and text[self.at] not in _ENDS_WORD:
            char = text[self.at]
            if char == "'":
                self.at += 1
                parts.append(self.read_to("'"))
                self.at += 1
            elif char == '"':
                self.at += 1
                parts.append(self._read_quoted('"'))
            elif text.startswith("$'", self.at):
                self.at += 2
                parts.append(self._read_quoted("'"))
            else:
                parts.append(self.read_plain(_ENDS_PLAIN) or self._read_piece(quoted=False))
        return word_from("".join(parts))

    def _read_quoted(self, quote: str) -> str:
        parts = []
        enders = '"\\$`' if quote == '"' else "'\\"
        while self.at < len(self.text) and self.text[self.at] != quote:
            parts.append(self.read_plain(enders) or self._read_piece(quoted=True))
        self.at += 1
        return "".join(parts)

    def _read_piece(self, quoted: bool) -> str:
        """Return one escape or expansion, and note the commands of a substitution."""
        text, start = self.text, self.at
        self.at += 1
        if text[start] == "\\":
            return self._read_escaped(quoted)
        if text[start] == "`":
            script = self.read_to("`")
            self.at += 1
            self.add_script(script, POSIX, marks.SUBSHELL)
            return f"{EXPANSION}$({script[:_MAX_SUBSTITUTION_CHARS]}){EXPANSION}"
        if text.startswith("$((", start):
            self.skip_balanced("(", ")")
        elif text.startswith("${", start):
            self.skip_balanced("{", "}")
        elif text.startswith("$(", start):
            self.at += 1
            self._read_subshell()
        else:
            self.read_name()
        return self.expansion_from(start)

    def _read_escaped(self, quoted: bool) -> str:
        escaped = self.text[self.at : self.at + 1]
        self.at += 1
        if escaped == "\n":
            return ""
        if quoted and escaped not in '"\\$`':
            return "\\" + escaped
        return escaped

    def _read_here_documents(self) -> None:
        for delimiter, command in self.here_documents:
            start = end = self.at
            while self.at < len(self.text):
                line = self.read_to("\n")
                self.at += 1
                if line.lstrip("\t").rstrip("\r") == delimiter:
                    break
                end = self.at
            command.inputs.append(self.text[start:end])
        self.here_documents = []
