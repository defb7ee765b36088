"""The steps of a line in any shell: each command, with the real program behind its assignments and wrappers."""

from __future__ import annotations

from sessionwatch.core.events import POSIX, POWERSHELL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A line is a list of steps: commands, and between them these operators.
AND, OR, PIPE, THEN, BACKGROUND = "&&", "||", "|", ";", "&"
SUBSHELL, GROUP, BLOCK, DEFINITION, END = "(", "{", "if", "()", ")"  # END closes each of the first three
UNREAD = "..."  # stands for a part that lies past a limit and could run anything, and then ends the line too

# Stands on both sides of each expansion in a word's template. No shell passes this character on.
EXPANSION = "\0"

CMD = "cmd"  # the syntax of Windows' cmd.exe, which only a `cmd /c` inside a line has
MAX_WRAPPERS = 8
MAX_DEPTH = 16

KEYWORDS = frozenset(("!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"))
SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh"))
_SEPARATORS = {"&&": AND, "||": OR, "|&": PIPE, "|": PIPE, "&": BACKGROUND}
_WITH_WORD_LISTS = ("for", "case", "select")
_DECLARATIONS = ("export", "local", "declare", "readonly")
# Programs that run their arguments as a command, each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys("command builtin nohup setsid chronic unbuffer winpty noglob corepack cross-env rtk".split(), ""),
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "time": "-f -o",
    "nice": "-n",
    "ionice": "-c -n",
    "caffeinate": "-t -w",
    "stdbuf": "-i -o -e",
    **dict.fromkeys(("timeout", "gtimeout"), "-k -s --kill-after --signal"),
    "flock": "-w -E",
    "xargs": "-a -d -E -I -L -n -P -s",
    "xvfb-run": "-n -s -e -f",
    "dotenv": "-e -f -c -v",
}
_ONE_OPERAND_FIRST = ("timeout", "gtimeout", "flock", "direnv", "nvm")  # a duration, lock, folder or version
# Wrappers that set up tools or secrets, each with the subcommands after which a command follows.
_LAUNCHERS = {
    **dict.fromkeys(("mise", "rtx"), ("exec", "x")),
    **dict.fromkeys(("asdf", "direnv", "fnm", "nvm", "rbenv", "pyenv", "nodenv", "aws-vault"), ("exec",)),
    **dict.fromkeys(("volta", "devbox", "dotenv", "dotenvx", "doppler", "infisical", "op"), ("run",)),
    "nix": ("develop", "shell"),
    "rtk": ("proxy", "test", "err", "summary"),
}
_SETTINGS_FIRST = ("mise", "rtx", "nix", "aws-vault", "doppler", "infisical", "op", "dotenvx")  # up to `--` or `-c`
# Programs that take a script, each with its syntax and the options that it follows.
_SCRIPT_OPTIONS = {
    **dict.fromkeys(("pwsh", "powershell"), (POWERSHELL, "-c -co -com -comm -comma -comman -command".split())),
    "cmd": (CMD, ["/c", "//c", "/k"]),  # Git Bash needs the slash doubled
    "mise": (POSIX, ["-c", "--command"]),
    "nix-shell": (POSIX, ["--run", "--command"]),
}
# Any other word of small letters that opens a command is its real program.
_NOT_THE_PROGRAM = frozenset(
    (*KEYWORDS, *_WITH_WORD_LISTS, *_DECLARATIONS, *_WRAPPERS, *_LAUNCHERS, *SHELLS, *_SCRIPT_OPTIONS, "eval")
)
_MAX_LAUNCHER_WORDS = 16
_SCRIPT_DEPTH = 4  # a script inside a line is read once more, so it counts as this many levels
_EXECUTABLE_ENDINGS = (".exe", ".cmd", ".bat")


class Command:
    """A program and its arguments, without variable assignments, wrappers and the program's folder."""

    __slots__ = ("assignments", "inputs", "negated", "piped", "reads", "spellings", "words", "writes")

    def __init__(self) -> None:
        self.words: list[str] = []  # empty for a bare redirection or assignment
        self.spellings: list[list[str]] = []  # other words that it goes by, such as from each wrapper on
        self.assignments: list[tuple[str, list[str]]] = []  # variables that it sets; a loop gives several values
        self.writes: list[str] = []  # the files that its output is redirected to
        self.reads: list[str] = []  # the files that its input is redirected from
        self.inputs: list[str] = []  # the text of its here-documents
        self.negated = False  # `!` stands before it
        self.piped = False  # its output feeds another command, which hides its exit code

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""

    @property
    def is_fed(self) -> bool:
        """Whether `xargs` adds arguments that the line does not show."""
        return any(spelling[0] == "xargs" for spelling in self.spellings)


class Expanding(str):
    """A word that the shell would expand. It reads as it was typed, but with `$` for what is in brackets."""

    template: str


class LineReader:
    """What reading any shell's line takes: a place in the text, and the steps found so far."""

    def __init__(self, text: str, depth: int, read_script: Callable[[str, str, int], list[Command | str]]) -> None:
        """`read_script` reads a script that the line hands to a shell, given its syntax and its depth."""
        self._read_script = read_script
        self._stops: dict[str, bytes] = {}
        self.text = text
        self.at = 0
        self.depth = depth
        self.steps: list[Command | str] = []

    def read_commands(self, closer: str) -> None:
        """Read commands up to the closing bracket, or to the end."""
        raise NotImplementedError

    def read_nested(self, closer: str, opener: str) -> None:
        if self.depth < MAX_DEPTH:
            self.depth += 1
            self.steps.append(opener)
            self.read_commands(closer)
            self.steps.append(END)
            self.depth -= 1

    def read_separator(self) -> str:
        pair = self.text[self.at : self.at + 2]
        separator = pair if pair in _SEPARATORS else pair[0]
        self.at += len(separator)
        return _SEPARATORS.get(separator, THEN)

    def skip_blanks(self) -> None:
        while self.text.startswith((" ", "\t"), self.at):
            self.at += 1

    def add_command(self, command: Command) -> None:
        """Add a command whose words are all read. A script that it hands to a shell takes its place."""
        first = command.program
        if not (first.isalpha() and first.islower()) or first in _NOT_THE_PROGRAM:
            unwrap(command)
            script, syntax = _inner_script(command)
            if script:
                self.add_script(script, syntax, GROUP if command.program == "eval" else SUBSHELL)
                command.spellings.append(command.words)
                command.words = []
        if command.words or command.writes or command.spellings or command.assignments:
            self.steps.append(command)

    def add_script(self, script: str, syntax: str, opener: str) -> None:
        if self.depth < MAX_DEPTH:
            self.steps += [opener, *self._read_script(script, syntax, self.depth + _SCRIPT_DEPTH), END]
        else:
            self.steps.append(UNREAD)

    def read_plain(self, enders: str) -> str:
        """Return the text up to any of these characters. A copy with a zero for each of them lets `find` search."""
        if enders not in self._stops:
            zeros = bytes.maketrans(enders.encode(), bytes(len(enders)))
            self._stops[enders] = self.text.encode("ascii", "replace").translate(zeros) + b"\0"
        start = self.at
        self.at = self._stops[enders].find(0, start)
        return self.text[start : self.at]

    def read_template(self, closers: str, enders: str, read_piece: Callable[[], str]) -> str:
        """Return the text up to any of the closers. At each of the other `enders`, a piece is read in its own way."""
        parts = []
        text = self.text
        while self.at < len(text) and text[self.at] not in closers:
            parts.append(read_piece() if text[self.at] in enders else self.read_plain(enders))
        return "".join(parts)

    def read_name(self) -> str:
        start = self.at
        while self.at < len(self.text) and (self.text[self.at].isalnum() or self.text[self.at] == "_"):
            self.at += 1
        return self.text[start : self.at]

    def read_to(self, ending: str) -> str:
        """Return the text up to the ending, and stop before it."""
        start = self.at
        found = self.text.find(ending, start)
        self.at = len(self.text) if found < 0 else found
        return self.text[start : self.at]

    def read_past(self, ending: str) -> str:
        """Return the text up to the ending, and stop after it."""
        text = self.read_to(ending)
        self.at += len(ending)
        return text

    def take(self, opening: str) -> bool:
        """Pass over these characters if they come next, and return whether they did."""
        is_next = self.text.startswith(opening, self.at)
        if is_next:
            self.at += len(opening)
        return is_next

    def skip_balanced(self, opener: str, closer: str) -> None:
        steps = {opener: 1, closer: -1}
        level = 0
        while self.at < len(self.text):
            level += steps.get(self.text[self.at], 0)
            self.at += 1
            if level == 0:
                return


def word_from(template: str) -> str:
    """Return the word for a template, in which each expansion stands between two of EXPANSION."""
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
    at = 0
    while at < len(words):
        word = words[at]
        at += 1
        if word in KEYWORDS or _is_assignment(word):
            continue
        if word in _WITH_WORD_LISTS:
            if word == "for" and words[at + 1 : at + 2] == ["in"]:
                command.assignments.append((words[at], words[at + 2 :]))
            return
        program = program_name(word)
        if program == "command" and words[at : at + 1] in (["-v"], ["-V"]):
            return
        inner = _wrapped_at(program, words, at)
        if not inner:
            command.words = [program, *words[at:]]
            break
        if len(command.spellings) < MAX_WRAPPERS:
            command.spellings.append([program, *words[at:]])
        at = inner
    if command.spellings:
        if any(spelling[0] == "sudo" for spelling in command.spellings):
            command.spellings.append(["sudo", *command.words])
    elif not command.words or command.program in _DECLARATIONS:
        command.assignments += [_assignment(word) for word in words if _is_assignment(word)]


def _inner_script(command: Command) -> tuple[str, str]:
    """Return the script of `bash -c SCRIPT`, `eval`, `pwsh -Command` or `cmd /c` with its syntax, or no script."""
    program, words = command.program.lower(), command.words
    if program == "eval":
        return " ".join(words[1:]), POSIX
    if program in SHELLS:
        return _after_dash_c(words), POSIX
    if program in _SCRIPT_OPTIONS:
        syntax, options = _SCRIPT_OPTIONS[program]
        for at, word in enumerate(words):
            if word.lower() in options:
                return " ".join(words[at + 1 :]), syntax
    return "", POSIX


def _wrapped_at(program: str, words: list[str], at: int) -> int:
    """Return where the command that a wrapper runs begins, or 0 if it runs none. Its own words begin `at`."""
    if words[at : at + 1] and words[at] in _LAUNCHERS.get(program, ()):
        at += 1
        if program in _SETTINGS_FIRST:
            for place, word in enumerate(words[at : at + _MAX_LAUNCHER_WORDS], at):
                if word == "--" or (program == "nix" and word in ("-c", "--command")):
                    return place + 1
            return 0
    elif program not in _WRAPPERS:
        return 0
    takes_value = _WRAPPERS.get(program, "--node --npm --yarn --using").split()
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in takes_value else 1
    if program in _ONE_OPERAND_FIRST:
        at += 1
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
