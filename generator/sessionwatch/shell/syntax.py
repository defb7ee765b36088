"""Split a shell line into the commands that it would run.

This reads structure only: it expands nothing and runs nothing. It avoids `re` and `shlex`, whose import would
double a hook's time, and it never fails: what is left unclosed ends with the line.
"""

from __future__ import annotations

MAX_CHARS = 200_000
MAX_DEPTH = 16

_BLANKS = " \t\r"
_ENDS_WORD = " \t\r\n;&|()<>"
_ENDS_PLAIN = _ENDS_WORD + "'\"\\$`"
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", ">|", "&>", ">&", "<&", "<>", ">", "<")
_WRITING = frozenset((">", ">>", ">|", "&>", "&>>", "<>"))
_KEYWORDS = frozenset(("!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"))
_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh"))
# Programs that run their arguments as a command, each with its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "command": "",
    "builtin": "",
    "exec": "-a",
    "nohup": "",
    "time": "-f -o",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "timeout": "-k -s --kill-after --signal",
    "xargs": "-a -d -E -I -L -n -P -s",
}


class Command:
    """One simple command, without its variable assignments, its wrappers and its program's folder."""

    __slots__ = ("piped", "sudo", "words", "writes")

    def __init__(self, words: list[str], writes: list[str], piped: bool, sudo: bool = False) -> None:
        self.words = words  # empty for a bare redirection
        self.sudo = sudo
        self.writes = writes  # the files that its output is redirected to
        self.piped = piped  # its output feeds another command, which hides its exit code

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""


def parse(line: str, depth: int = 0) -> list[Command]:
    parser = _Parser(line[:MAX_CHARS], depth)
    parser.read_commands("")
    return parser.commands


class _Parser:
    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.commands: list[Command] = []
        self.here_documents: list[str] = []

    def read_commands(self, closer: str) -> None:
        words: list[str] = []
        writes: list[str] = []
        text = self.text
        while self.at < len(text):
            char = text[self.at]
            if char in _BLANKS or text.startswith("\\\n", self.at):
                self.at += 2 if char == "\\" else 1
            elif char == "#":
                self._skip_to("\n")
            elif char == "(":
                self._read_parentheses(words)
            elif char in "<>" or text.startswith("&>", self.at):
                self._read_redirection(writes)
            elif char in "\n;&|)":
                self._finish(words, writes, self._read_separator() == "|")
                if char == closer:
                    return
                words, writes = [], []
            else:
                word = self._read_word()
                if not (word.isdigit() and text.startswith(("<", ">"), self.at)):  # the 2 of 2>file
                    words.append(word)
        self._finish(words, writes, False)

    def _read_separator(self) -> str:
        pair = self.text[self.at : self.at + 2]
        separator = pair if pair in ("&&", "||") else pair[0]
        self.at += len(separator)
        if separator == "\n":
            self._skip_here_documents()
        return separator

    def _read_parentheses(self, words: list[str]) -> None:
        is_array = self.text[self.at - 1 : self.at] == "="
        if is_array or self.text.startswith("((", self.at):  # a list of words, or arithmetic
            self._skip_balanced("(", ")")
        elif self.text.startswith("()", self.at):  # the name before it defines a function
            words.clear()
            self.at += 2
        else:
            self.at += 1
            self._read_nested()

    def _read_nested(self) -> None:
        if self.depth < MAX_DEPTH:
            self.depth += 1
            self.read_commands(")")
            self.depth -= 1

    def _read_redirection(self, writes: list[str]) -> None:
        operator = next(operator for operator in _REDIRECTIONS if self.text.startswith(operator, self.at))
        self.at += len(operator)
        while self.text.startswith((" ", "\t"), self.at):
            self.at += 1
        target = self._read_word()
        if operator in ("<<", "<<-"):
            self.here_documents.append(target)
        elif operator in _WRITING and target:
            writes.append(target)

    def _read_word(self) -> str:
        text, parts = self.text, []
        while self.at < len(text) and (char := text[self.at]) not in _ENDS_WORD:
            if char == "'":
                start = self.at = self.at + 1
                parts.append(text[start : self._skip_to("'")])
                self.at += 1
            elif char == '"':
                self.at += 1
                parts.append(self._read_quoted('"'))
            elif text.startswith("$'", self.at):
                self.at += 2
                parts.append(self._read_quoted("'"))
            else:
                parts.append(self._read_plain(_ENDS_PLAIN) or self._read_piece(quoted=False))
        return "".join(parts)

    def _read_quoted(self, quote: str) -> str:
        parts = []
        while self.at < len(self.text) and (char := self.text[self.at]) != quote:
            if quote == "'" and char != "\\":
                parts.append(char)
                self.at += 1
            else:
                parts.append(self._read_plain('"\\$`') or self._read_piece(quoted=True))
        self.at += 1
        return "".join(parts)

    def _read_plain(self, enders: str) -> str:
        text, start = self.text, self.at
        end, size = start, len(text)
        while end < size and text[end] not in enders:
            end += 1
        self.at = end
        return text[start:end]

    def _read_piece(self, quoted: bool) -> str:
        """One character, escape or substitution. A substitution's commands are noted, and it reads as `$`."""
        text, start = self.text, self.at
        char = text[start]
        self.at += 1
        if char == "\\":
            self.at += 1
            escaped = text[start + 1 : start + 2]
            return "" if escaped == "\n" else "\\" + escaped if quoted and escaped not in '"\\$`' else escaped
        if char == "`":
            self._read_script(text[start + 1 : self._skip_to("`")])
            self.at += 1
        elif text.startswith("$((", start):
            self._skip_balanced("(", ")")
        elif text.startswith("${", start):
            self._skip_balanced("{", "}")
        elif text.startswith("$(", start):
            self.at += 1
            self._read_nested()
        else:
            return char
        return "$"

    def _read_script(self, script: str) -> None:
        if self.depth < MAX_DEPTH:
            self.commands += parse(script, self.depth + 1)

    def _skip_to(self, mark: str) -> int:
        found = self.text.find(mark, self.at)
        self.at = len(self.text) if found < 0 else found
        return self.at

    def _skip_balanced(self, opener: str, closer: str) -> None:
        level = 0
        while self.at < len(self.text):
            level += (self.text[self.at] == opener) - (self.text[self.at] == closer)
            self.at += 1
            if level == 0:
                return

    def _skip_here_documents(self) -> None:
        for delimiter in self.here_documents:
            while self.at < len(self.text):
                start = self.at
                line = self.text[start : self._skip_to("\n")]
                self.at += 1
                if line.lstrip("\t").rstrip("\r") == delimiter:
                    break
        self.here_documents = []

    def _finish(self, words: list[str], writes: list[str], piped: bool) -> None:
        inner = _unwrap(words)
        sudo = any(word.endswith("sudo") for word in words[: len(words) - len(inner)])
        if script := _inner_script(inner):
            self._read_script(script)
            inner = []
        if inner or writes or sudo:
            self.commands.append(Command(inner, writes, piped, sudo))


def _unwrap(words: list[str]) -> list[str]:
    """Drop what stands before the real program."""
    at = 0
    while at < len(words):
        word = words[at]
        program = word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
        at += 1
        if word in _KEYWORDS or _is_assignment(word):
            continue
        if word in ("for", "case", "select") or (program == "command" and words[at : at + 1] in (["-v"], ["-V"])):
            return []
        if program not in _WRAPPERS:
            return [program, *words[at:]]
        takes_value = _WRAPPERS[program].split()
        while at < len(words) and words[at].startswith("-"):
            at += 2 if words[at] in takes_value else 1
        at += program == "timeout"  # its duration
    return []


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _inner_script(words: list[str]) -> str:
    """The script of `bash -c SCRIPT` or `eval SCRIPT`."""
    if words[:1] == ["eval"]:
        return " ".join(words[1:])
    if not words or words[0] not in _SHELLS:
        return ""
    has_script = False
    for before, word in zip(words, words[1:]):
        if word.startswith(("-", "+")):
            has_script = has_script or ("c" in word and not word.startswith("--"))
        elif not (before.startswith(("-", "+")) and before.endswith(("o", "O"))):  # the value of -o pipefail
            return word if has_script else ""
    return ""
