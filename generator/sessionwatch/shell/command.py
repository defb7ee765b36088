"""One simple command: its words, and the real program behind its assignments and wrappers."""

from __future__ import annotations

from sessionwatch.core.events import POSIX, POWERSHELL

# A line is a list of steps: commands, and between them these marks.
AND, OR, PIPE, THEN, BACKGROUND = "&&", "||", "|", ";", "&"
SUBSHELL, GROUP, BLOCK, DEFINITION, END = "(", "{", "if", "()", ")"  # END closes each of the first three

# Stands on both sides of each expansion in a word's template. No shell passes this character on.
EXPANSION = "\0"

CMD = "cmd"  # the syntax of Windows' cmd.exe, which only a `cmd /c` inside a line has
MAX_WRAPPERS = 8

KEYWORDS = frozenset(("!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"))
_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh"))
_DECLARATIONS = ("export", "local", "declare", "readonly")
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
_EXECUTABLE_ENDINGS = (".exe", ".cmd", ".bat")


class Command:
    """A program and its arguments, without variable assignments, wrappers and the program's folder."""

    __slots__ = ("assignments", "inputs", "negated", "piped", "spellings", "words", "writes")

    def __init__(self) -> None:
        self.words: list[str] = []  # empty for a bare redirection or assignment
        self.spellings: list[list[str]] = []  # other words that it goes by, such as from each wrapper on
        self.assignments: list[tuple[str, list[str]]] = []  # variables that it sets; a loop gives several values
        self.writes: list[str] = []  # the files that its output is redirected to
        self.inputs: list[str] = []  # the text of its here-documents
        self.negated = False  # `!` stands before it
        self.piped = False  # its output feeds another command, which hides its exit code

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""


class Expanding(str):
    """A word that the shell would expand. It reads as it was typed, but with `$` for what is in brackets."""

    template: str


def word_from(template: str) -> str:
    """Return the word for a template, in which each expansion stands between two EXPANSION marks."""
    if EXPANSION not in template:
        return template
    pieces = template.split(EXPANSION)
    for index in range(1, len(pieces), 2):
        if pieces[index].startswith(("${", "$(")):
            pieces[index] = "$"
    word = Expanding("".join(pieces))
    word.template = template
    return word


def template_of(word: str) -> str:
    return word.template if isinstance(word, Expanding) else word


def program_name(word: str) -> str:
    """Return a program's name without its folder and without the ending that Windows gives it."""
    name = word.replace("\\", "/").rpartition("/")[2]
    return name[:-4] if name[-4:].lower() in _EXECUTABLE_ENDINGS else name


def unwrap(command: Command) -> None:
    """Move what stands before the real program out of the command's words."""
    words = command.words
    command.words = []
    is_wrapped = False
    at = 0
    while at < len(words):
        word = words[at]
        at += 1
        if word in KEYWORDS or _is_assignment(word):
            continue
        if word in ("for", "case", "select"):
            if word == "for" and words[at + 1 : at + 2] == ["in"]:
                command.assignments.append((words[at], words[at + 2 :]))
            return
        program = program_name(word)
        if program == "command" and words[at : at + 1] in (["-v"], ["-V"]):
            return
        if program not in _WRAPPERS:
            command.words = [program, *words[at:]]
            break
        is_wrapped = True
        if len(command.spellings) < MAX_WRAPPERS:
            command.spellings.append([program, *words[at:]])
        at = _after_options(program, words, at)
    if is_wrapped:
        if any(spelling[0] == "sudo" for spelling in command.spellings):
            command.spellings.append(["sudo", *command.words])
    elif not command.words or command.program in _DECLARATIONS:
        command.assignments += [_assignment(word) for word in words if _is_assignment(word)]


def inner_script(words: list[str]) -> tuple[str, str]:
    """Return the script of `bash -c SCRIPT`, `eval`, `pwsh -Command` or `cmd /c` with its syntax, or no script."""
    program = words[0].lower()
    if program == "eval":
        return " ".join(words[1:]), POSIX
    if program in _SHELLS:
        return _after_dash_c(words), POSIX
    if program in ("pwsh", "powershell"):
        for at, word in enumerate(words):
            if len(word) > 1 and "-command".startswith(word.lower()):
                return " ".join(words[at + 1 :]), POWERSHELL
    if program == "cmd":
        for at, word in enumerate(words):
            if word.lower() in ("/c", "//c", "/k"):  # Git Bash needs the slash doubled
                return " ".join(words[at + 1 :]), CMD
    return "", POSIX


def _after_options(wrapper: str, words: list[str], at: int) -> int:
    takes_value = _WRAPPERS[wrapper].split()
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in takes_value else 1
    if wrapper == "timeout":
        at += 1  # its duration
    return at


def _after_dash_c(words: list[str]) -> str:
    has_script = False
    for before, word in zip(words, words[1:]):
        if word.startswith(("-", "+")):
            has_script = has_script or ("c" in word and not word.startswith("--"))
        elif not (before.startswith(("-", "+")) and before.endswith(("o", "O"))):  # the value of -o pipefail
            return word if has_script else ""
    return ""


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _assignment(word: str) -> tuple[str, list[str]]:
    name, _, value = template_of(word).partition("=")
    if name.endswith("+"):
        return name[:-1], []
    return name, [word_from(value)]
