"""Find the line of a command's output that says what went wrong. The hook runs this, so it does without `re`."""

from __future__ import annotations

from sessionwatch.shell import e1_line
from sessionwatch.shell.e1_line import MARKED, SILENT, SYMPTOM, VAGUE, holds_any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

__all__ = ["MARKED", "SILENT", "SYMPTOM", "VAGUE", "is_generic", "ranked_line", "sounds_like_an_error"]

_MARKS = (
    *e1_line.MARKS,
    *("unknown flag", "unknown shorthand flag", "accepts at most", "flag provided but", "are ignored by one of"),
    *("failed to parse jq", "(eval):", "zsh: ", "is a directory", "no version is set", "error during build"),
)
_SYMPTOMS = (*e1_line.SYMPTOMS, "failed to ", "need to be ", " needed", "expected ", ", want ")
# Progress, logs, prose and source code, which may speak of errors without being one.
_ASIDES = (
    *("=== ", "ok\t", "? ", "?\t", "go: downloading", "already up", "already on", "(use ", "shell cwd", "[rerun:"),
    *("- ", "* ", "# ", "## ", "### ", "**", "| ", "//", "^", "return ", "var ", "func ", "const ", "if ", "assert."),
    *("t.error", "t.fatal", "t.log", "require.", "error trace:", "stderr |", "stdout |", "or: "),
)
_INSIDE_AN_ASIDE = (" INFO ", " DEBUG ", " WARN ", "level=info", "level=warn", "\tpass\t", "\tpending\t", " := ")
_ENDS_OF_SOURCE = (" err error", " error {", "//nolint")
_ADDED_BY_A_HOST = ("Shell cwd was reset", "[rerun:", "[Request interrupted")
_PASSED_ON = ("recursive_run_first_fail", "for more information", "too many errors", "error during build")
_BARE_ASSERTIONS = (
    *("not equal:", "should be true", "should be false", "received unexpected error:", "not to be nil."),
    *("is expected but got nil.", "should be empty", "should not be empty"),
)
_ENDS_OF_A_PLACE = ("0: ", "1: ", "2: ", "3: ", "4: ", "5: ", "6: ", "7: ", "8: ", "9: ")
_SOURCE_ENDINGS = frozenset("c cc cpp cs go h java js jsx kt mjs php py rb rs sh swift ts tsx vue".split())


def ranked_line(text: str) -> tuple[int, str]:
    """Return how much the best line says about what went wrong, and that line. It is "" if none says anything."""
    ends = e1_line.both_ends(text)
    output = _Output(ends)
    for line in output.holding(("conflict (",)):
        if line.startswith("CONFLICT"):
            return MARKED, line
    for line in output.telling(_MARKS):
        return MARKED, line
    for line in output.holding(_ENDS_OF_A_PLACE):
        if is_diagnostic(line) and not is_generic(line):
            return SYMPTOM, line
    for line in output.telling(_SYMPTOMS):
        return SYMPTOM, line
    return _last_resort(output)


def sounds_like_an_error(line: str) -> bool:
    return holds_any(line.lower(), (*_MARKS, *_SYMPTOMS, "fail", "conflict ("))


def is_generic(line: str) -> bool:
    """Return whether the line reports a failure and does not tell it from any other."""
    lowered = line.lower()
    if lowered.endswith(_BARE_ASSERTIONS) or holds_any(lowered, _PASSED_ON) or line.startswith(("--- FAIL", "FAIL\t")):
        return True
    return e1_line.is_generic(line)


def is_diagnostic(line: str) -> bool:
    """Return whether a compiler or a linter wrote the line: `cart.go:12:7: undefined: total`."""
    place, _, message = line.partition(": ")
    name, *numbers = place.split(":")
    if not numbers or not all(map(str.isdigit, numbers)) or name.rpartition(".")[2] not in _SOURCE_ENDINGS:
        return False
    return " " not in name and (len(numbers) == 2 or (message.endswith(")") and "/" in name))


def without_task_name(line: str) -> str:
    """Return the line without what a task runner put in front: `[lint] `, `web:build: ` or `apps/web test: `."""
    first, _, rest = line.partition(" ")
    if first.startswith("[") and first.endswith("]") and first.islower() and first not in ("[error]", "[rejected]"):
        return rest
    if first.endswith((":build:", ":test:", ":lint:", ":typecheck:", ":check:")):
        return rest
    if "/" in first and ":" not in first and rest.startswith(("build: ", "test: ", "lint: ", "typecheck: ")):
        return rest.partition(" ")[2]
    return line


class _Output:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self._lowered = text.lower()
        self._lowered_lines = self._lowered.split("\n")

    def holding(self, phrases: Sequence[str]) -> Iterator[str]:
        """Yield the lines that hold one of the phrases and are no asides."""
        present = [phrase for phrase in phrases if phrase in self._lowered]
        if not present:
            return
        for raw, lowered in zip(self.lines, self._lowered_lines):
            if holds_any(lowered, present):
                line = _content(raw)
                if line and not _is_aside(line):
                    yield line

    def telling(self, phrases: Sequence[str]) -> Iterator[str]:
        return (line for line in self.holding(phrases) if not is_generic(line))


def _last_resort(output: _Output) -> tuple[int, str]:
    """Return the best of an output in which no line has the words of an error."""
    lines = [line for _, line in zip(range(4), _contents(output.lines))]  # the first few tell whether it is short
    for before, line in zip(["", *lines], lines):
        if line.lower().startswith("usage:"):  # the complaint, if there is one, comes just before
            return SYMPTOM, before or line
    said = [line for line in lines if not _is_aside(line)]
    if len(lines) <= 2 and said:  # a short output is all message, in whatever words or language
        if said[0].endswith(":"):  # what follows is its list or its remedy
            said = said[:1]
        for line in reversed(said):
            if not is_generic(line):
                return SYMPTOM, line
        return VAGUE, said[-1]
    of_failure = list(output.holding(("fail", "error")))
    for line in of_failure:
        if line.startswith(("--- FAIL", "FAILED ", "FAIL ", "FAIL\t")):  # it names what failed
            return VAGUE, line
    if of_failure:
        return VAGUE, of_failure[0]
    last = next((line for line in _contents(output.lines[::-1]) if not _is_aside(line)), "")
    if not last.isascii() and last[:1].isalpha():  # we know no errors' words in this language
        return SILENT, last
    return SILENT, ""


def _contents(lines: list[str]) -> Iterator[str]:
    return (line for line in map(_content, lines) if line and not line.startswith(_ADDED_BY_A_HOST))


def _content(raw: str) -> str:
    return without_task_name(e1_line.unwrapped(raw)).strip()


def _is_aside(line: str) -> bool:
    if is_diagnostic(line):
        return ": warning:" in line or ": note:" in line
    if e1_line.is_aside(line) or line.lower().startswith(_ASIDES) or line.endswith(_ENDS_OF_SOURCE):
        return True
    first = line.partition(" ")[0]
    is_help = first.startswith("-") and first != "---" and not first.endswith(":") and "  " in line
    is_commit = 7 <= len(first) <= 12 and not first.strip("0123456789abcdef")
    return is_help or is_commit or holds_any(line, _INSIDE_AN_ASIDE)
