"""Split a line of PowerShell into the commands that it would run.

A cmdlet is also read as the POSIX command that does the same, so that one guard covers both.
"""

from __future__ import annotations

from sessionwatch.core.events import POWERSHELL
from sessionwatch.shell.command import (
    BLOCK,
    DEFINITION,
    EXPANSION,
    GROUP,
    PIPE,
    Command,
    LineReader,
    program_name,
    template_of,
    word_from,
)

_ENDS_WORD = " \t\r\n;&|(){},"
_ENDS_PLAIN = _ENDS_WORD + "'\"`$"
_KEYWORDS = frozenset(
    "begin catch do else elseif end finally for foreach function if param process switch throw try until while".split()
)
_ASSIGNING = ("=", "+=", "-=", "??=")
_MAX_TYPE_CHARS = 60
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
# Variables that `places` knows by their POSIX names.
_KNOWN_VARIABLES = {
    **dict.fromkeys(("home", "env:home", "env:userprofile"), "HOME"),
    "pwd": "PWD",
    "env:claude_project_dir": "CLAUDE_PROJECT_DIR",
}
# Each cmdlet, with its aliases, its POSIX twin, and the parameters that may go without their names, in order.
_CMDLETS = {
    "Set-Location": ("cd chdir sl", "cd", "Path"),
    "Push-Location": ("pushd", "pushd", "Path"),
    "Pop-Location": ("popd", "popd", ""),
    "Remove-Item": ("rm ri del erase rd rmdir", "rm", "Path"),
    "Copy-Item": ("cp copy cpi", "cp", "Path Destination"),
    "Move-Item": ("mv move mi", "mv", "Path Destination"),
    "Rename-Item": ("ren rni", "mv", "Path NewName"),
    "New-Item": ("ni", "tee", "Path"),
    "Set-Content": ("", "tee", "Path Value"),
    "Add-Content": ("ac", "tee", "Path Value"),
    "Clear-Content": ("clc", "tee", "Path"),
    "Out-File": ("", "tee", "Path Encoding"),
    "Tee-Object": ("tee", "tee", "Path"),
    "Export-Csv": ("epcsv", "tee", "Path"),
    "Write-Output": ("echo write", "echo", ""),
    "Write-Host": ("", "echo", ""),
    "Get-Content": ("cat gc type", "cat", "Path"),
    "Get-ChildItem": ("ls dir gci", "ls", "Path"),
    "Select-String": ("sls", "grep", ""),
    "Invoke-Expression": ("iex", "Invoke-Expression", ""),
    "Start-Process": ("saps start", "", "Path ArgumentList"),
}
_BY_NAME = {name.lower(): cmdlet for cmdlet, (aliases, _, _) in _CMDLETS.items() for name in (cmdlet, *aliases.split())}
# A parameter may be cut short, and the first of these that it starts is meant.
_SWITCHES = "Recurse Force WhatIf Confirm Append NoNewline NoNewWindow NoClobber Wait Raw Verbose".split()
_VALUED = (
    "Path LiteralPath FilePath Destination Value Name NewName ItemType Type InputObject Encoding Filter Include "
    "Exclude ErrorAction EA ArgumentList WorkingDirectory Width Variable StackName Tail TotalCount Delimiter"
).split()
_SAME_PARAMETER = {"LiteralPath": "Path", "FilePath": "Path", "InputObject": "Value", "Type": "ItemType"}


class _Statement:
    """One element of a pipeline, while it is being read."""

    def __init__(self) -> None:
        self.command = Command()
        self.arguments: list[list[str]] = []  # each is a list, since `a, b` is one argument
        self.is_called = False  # & or . stands before it
        self.is_expression = False  # it starts with a value, so it runs no program
        self.goes_on = False  # a comma has just been read
        self.variable = ""  # the one that it assigns to


class PowerShellParser(LineReader):
    def read_commands(self, closer: str) -> None:
        statement = _Statement()
        text = self.text
        while self.at < len(text):
            if self._skip_blank(statement):
                continue
            char = text[self.at]
            if not statement.arguments and self._is_call_operator():
                statement.is_called = True
                self.at += 1
            elif char in "\n;&|)}":
                separator = self.read_separator()
                statement.command.piped = separator == PIPE
                self._finish(statement)
                if char == closer:
                    return
                self.steps.append(separator)
                statement = _Statement()
            elif char == ",":
                statement.goes_on = bool(statement.arguments)
                self.at += 1
            elif char == "{":
                self._read_block(statement)
            elif char == ">" or (char in "*123456" and text.startswith(">", self.at + 1)):
                self._read_redirection(statement.command)
            else:
                self._read_argument(statement)
        self._finish(statement)

    def _skip_blank(self, statement: _Statement) -> bool:
        """Pass over white space, a comment or the break in a line that goes on. Return whether there was one."""
        char = self.text[self.at]
        if char in " \t\r" or (char == "\n" and statement.goes_on):
            self.at += 1
        elif self.text.startswith(("`\n", "`\r\n"), self.at):
            self.read_past("\n")
        elif self.text.startswith("<#", self.at):
            self.read_past("#>")
        elif char == "#":
            self.read_to("\n")
        else:
            return False
        return True

    def _is_call_operator(self) -> bool:
        pair = self.text[self.at : self.at + 2]
        return pair == ". " or (pair[0] == "&" and pair != "&&")

    def _read_block(self, statement: _Statement) -> None:
        self.at += 1
        is_run = statement.is_called or bool(statement.arguments)
        if not is_run or (statement.arguments and statement.arguments[0][0].lower() == "function"):
            self.steps.append(DEFINITION)
        self.read_nested("}", GROUP if statement.is_called else BLOCK)

    def _read_redirection(self, command: Command) -> None:
        self.read_past(">")
        self.take(">")
        if self.text.startswith("&", self.at):  # 2>&1
            self.at += 2
            return
        self.skip_blanks()
        target = self._read_word()
        if target and target != "$null":
            command.writes.append(_forward_slashes(target))

    def _read_argument(self, statement: _Statement) -> None:
        if not statement.arguments and not statement.is_called:
            if self._read_assignment(statement):
                return
            char = self.text[self.at]
            is_number = char.isdigit() and not self.text[self.at + 1 : self.at + 2].isalpha()
            statement.is_expression = char in "$'\"@([!-" or is_number
        word = self._read_word()
        if statement.goes_on:
            statement.arguments[-1].append(word)
        elif word != "--%" and (statement.arguments or word.lower() != "return"):
            statement.arguments.append([word])
        statement.goes_on = False

    def _read_assignment(self, statement: _Statement) -> bool:
        """Read `$name =` or `[type]$name =`, if that is what stands here."""
        start = self.at
        if self.text.startswith("[", start):
            self.at = max(start, self.text.find("]$", start, start + _MAX_TYPE_CHARS) + 1)
        if self.take("$"):
            name = self._read_variable()
            self.skip_blanks()
            if name and self.text.startswith(_ASSIGNING, self.at):
                statement.variable = name
                self.read_past("=")
                return True
        self.at = start
        return False

    def _read_variable(self) -> str:
        if self.take("{"):
            name = self.read_past("}")
        else:
            name = self.read_name()
            if name.lower() in ("env", "script", "global") and self.take(":"):
                name += ":" + self.read_name()
        return _KNOWN_VARIABLES.get(name.lower(), name.lower())

    def _read_word(self) -> str:
        text, start = self.text, self.at
        if text.startswith(("@'", '@"'), start):
            return self.read_past(f"\n{text[start + 1]}@").partition("\n")[2]
        if text.startswith("@{", start):
            self.at += 1
            self.skip_balanced("{", "}")
            return word_from(f"{EXPANSION}${EXPANSION}")
        if text.startswith(("(", "@("), start):
            self.read_to("(")
            return word_from(self._read_parentheses())
        home = f"{EXPANSION}~{EXPANSION}" if self.take("~") else ""
        return word_from(home + self.read_template(_ENDS_WORD, _ENDS_PLAIN, self._read_piece))

    def _read_string(self, quote: str) -> str:
        template = self.read_template(quote, "'" if quote == "'" else '"`$', self._read_piece)
        self.at += 1
        is_doubled = self.text.startswith(quote, self.at)  # it stands for itself, and opens the rest of the string
        return template + quote if is_doubled else template

    def _read_piece(self) -> str:
        """Return one string, escape, variable or subexpression."""
        char, following = self.text[self.at], self.text[self.at + 1 : self.at + 2]
        self.at += 1
        if char in "'\"":
            return self._read_string(char)
        if char == "`":
            self.at += 1
            return _ESCAPES.get(following, following)
        if following == "(":
            return self._read_parentheses()
        return f"{EXPANSION}${self._read_variable()}{EXPANSION}"

    def _read_parentheses(self) -> str:
        """Read the commands inside, and return the template of their value. Of values only `Join-Path`'s is known."""
        first = len(self.steps)
        self.at += 1
        self.read_nested(")", GROUP)
        inner = self.steps[first + 1] if len(self.steps) == first + 3 else ""
        if isinstance(inner, Command) and inner.program == "join-path":
            return "/".join(template_of(word) for word in inner.words[1:] if not word.startswith("-"))
        return f"{EXPANSION}${EXPANSION}"

    def _finish(self, statement: _Statement) -> None:
        command, arguments = statement.command, statement.arguments
        values = []
        if statement.is_expression:
            values = arguments[0] if len(arguments) == 1 else []
            if command.piped or command.writes:
                command.words = ["echo", *values]
        elif arguments and arguments[0][0].lower() not in _KEYWORDS:
            _translate(command, arguments)
        if command.program == "Invoke-Expression":
            self.add_script(" ".join(command.words[1:]), POWERSHELL, GROUP)
        self.add_command(command)
        if statement.variable:
            assignment = Command()
            assignment.assignments = [(statement.variable, values)]
            self.steps.append(assignment)


def _forward_slashes(word: str) -> str:
    return word_from(template_of(word).replace("\\", "/"))


def _translate(command: Command, arguments: list[list[str]]) -> None:
    """Give the command its words. A cmdlet's own spellings are kept beside those of its twin."""
    typed = [word_from(",".join(map(template_of, argument))) for argument in arguments]
    cmdlet = _BY_NAME.get(typed[0].lower())
    if cmdlet is None:
        command.words = [typed[0].lower().removesuffix(".ps1"), *typed[1:]]
        if typed[0].lower().endswith(".ps1"):
            command.spellings.append([program_name(typed[0]), *typed[1:]])
        return
    _, twin, positional = _CMDLETS[cmdlet]
    given, rest = _parameters(arguments[1:], positional.split())
    command.spellings += [typed, [cmdlet, *map(_in_full, typed[1:])]]
    if "WhatIf" in given:
        command.spellings.clear()
    elif cmdlet == "Start-Process":
        command.words = given.get("Path", [])[:1] + " ".join(given.get("ArgumentList", [])).split()
    elif positional:
        command.words = _twin_words(cmdlet, twin, given, rest)
        command.inputs += given.get("Value", [])
    else:
        command.words = [twin, *rest]


def _parameters(arguments: list[list[str]], positional: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    """Return the values by their parameters' full names, and the words that belong to none."""
    given: dict[str, list[str]] = {}
    unnamed = []
    remaining = iter(arguments)
    for argument in remaining:
        if not argument[0].startswith("-") or argument[0] == "-":
            unnamed.append(argument)
            continue
        flag, _, value = template_of(argument[0]).partition(":")
        name = _in_full(flag)[1:]
        if name in _VALUED:
            values = [word_from(value), *argument[1:]] if value else next(remaining, [])
            given[_SAME_PARAMETER.get(name, name)] = values
        elif "$false" not in value:
            given[name] = []
    for name in positional:
        if name not in given and unnamed:
            given[name] = unnamed.pop(0)
    return given, [word for argument in unnamed for word in argument]


def _in_full(word: str) -> str:
    if word.startswith("-") and len(word) > 1:
        for name in _SWITCHES + _VALUED:
            if name.lower().startswith(word[1:].lower()):
                return f"-{name}"
    return word


def _twin_words(cmdlet: str, twin: str, given: dict[str, list[str]], rest: list[str]) -> list[str]:
    paths = [_forward_slashes(path) for path in given.get("Path", [])]
    if cmdlet == "Remove-Item":
        flags = [flag for flag, name in (("-r", "Recurse"), ("-f", "Force")) if name in given]
        return [twin, *flags, *paths, *rest]
    if cmdlet == "New-Item":
        if given.get("Name"):
            paths = [_joined(folder, given["Name"][0]) for folder in paths or ["."]]
        is_folder = "".join(given.get("ItemType", [])).lower().startswith("d")
        return ["mkdir" if is_folder else twin, *paths]
    if cmdlet == "Rename-Item" and paths and given.get("NewName"):
        return [twin, paths[0], _joined(paths[0], "..", given["NewName"][0])]
    if twin in ("cp", "mv"):
        return [twin, *paths, *map(_forward_slashes, given.get("Destination") or ["."])]
    return [twin, *paths]


def _joined(*parts: str) -> str:
    return _forward_slashes(word_from("/".join(map(template_of, parts))))
