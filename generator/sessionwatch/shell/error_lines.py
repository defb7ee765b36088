"""Find the line of a command's output that says what went wrong. The hook runs this, so it does without `re`."""

from __future__ import annotations

from sessionwatch.core.events import OWN_VOICE
from sessionwatch.core.text import holds_any, without_colours
from sessionwatch.shell.programs import without_task_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

# Hosts cut long output in the middle, each at its own length. Every one of them keeps this much of each end.
END_CHARS = 4_000
MAX_LINE_CHARS = 1_000

# How much a line tells: nothing; that something failed; a symptom; a message that a program declared as its error.
SILENT, VAGUE, SYMPTOM, DECLARED = range(4)

_WRAPPING = (
    *("Exit code", "Exit Code:", "Process exited with", "Wall time:", "Chunk ID:", "Original token count:"),
    *("Total output lines:", "<exited with", "<shellId:", "Process Group PGID:", "Signal:", "Background PIDs:"),
)
_LABELS = ("<tool_use_error>", "<error>", "Output:", "Stdout:", "Stderr:")
_ERRORS = (
    *("error:", "error[", "exception:", "fatal:", "panic:", "error ts", "error cs", "err!", "npm error", "err_pnpm"),
    *("[error]", "error -", "command not found", ": not found", "is not recognized as", "no such file"),
    *("permission denied", "no module named", "no rule to make", "[rejected]", "[remote rejected]"),
    *("unknown flag", "unknown shorthand flag", "accepts at most", "flag provided but", "are ignored by one of"),
    *("failed to parse jq", "(eval):", "zsh: ", "is a directory", "no version is set", "error during build"),
)
_SYMPTOMS = (
    *("error", "cannot ", "can't ", "could not ", "couldn't ", "unable to ", "not found", "not exist", "no such "),
    *("invalid", "unknown ", "unrecognized", "undefined", "unexpected", "missing", "denied", "refused", "not allowed"),
    *("not permitted", "not installed", "not set", "timed out", "illegal ", "no matches", "already ", "must "),
    *("× ", "✗ ", "✘ ", "requires", "failed to ", "need to be ", " needed", "expected ", ", want "),
)
# Remarks, progress, stack frames, prose and source code, which may speak of errors without being one.
_ASIDES = (
    *("warn", "hint:", "note:", "help:", "info", "debug", "npm warn", "npm notice", "$ ", "> ", "+ ", "at ", 'file "'),
    *("raise ", "throw ", "except ", "✓", "✔", "(pass)", "pass ", "ok ", "--- pass", "=== run"),
    *("=== ", "ok\t", "? ", "?\t", "go: downloading", "already up", "already on", "(use ", "shell cwd", "[rerun:"),
    *("- ", "* ", "# ", "## ", "### ", "**", "| ", "//", "^", "return ", "var ", "func ", "const ", "if ", "assert."),
    *("t.error", "t.fatal", "t.log", "require.", "error trace:", "stderr |", "stdout |", "or: "),
)
_LOG_LEVELS = (" INFO ", " DEBUG ", " WARN ", "level=info", "level=warn")
_INSIDE_AN_ASIDE = (*_LOG_LEVELS, "\tpass\t", "\tpending\t", " := ", " PASSED")
# Lines that have the words of an error, and say that there was none.
_ALL_IS_WELL = (
    *(" 0 error", " 0 fail", "no errors", "no failures", "without error", "errors: 0", "error: null", "error: <nil>"),
    *(" ... ok", "' passed", "' started", "errors=0", "already satisfied", "already formatted"),
)
_ENDS_OF_SOURCE = ("{", ");", " err error", "//nolint")
_ADDED_BY_A_HOST = ("Shell cwd was reset", "[rerun:", "[Request interrupted")
_ADVICE = ("recursive_run_first_fail", "for more information", "too many errors", "error during build")
_BARE_ASSERTIONS = (
    *("not equal:", "should be true", "should be false", "received unexpected error:", "not to be nil."),
    *("is expected but got nil.", "should be empty", "should not be empty"),
)
# A task runner, passing on the failure of what it ran.
_PASSED_ON = (
    *("exited with code", "with exit code", "exit status", "task failed", "npm error code", "npm err! code", "*** ["),
    *("lifecycle script", "complete log of this run", "errors were emitted", "could not compile"),
    *("failed to push some", "exited (", "command failed", "could not read from remote"),
)
# A line of nothing but these words reports a failure and does not tell it from any other.
_GENERIC = frozenset(
    """
    a aborted aborting above all an and assert assertion assertionerror at be build call can check checked checks code
    collecting collection command compilation complete completed deselected did due during e elifecycle err error errors
    exception execution exit exited fail failed failing failure failures false fatal file files finished for found in
    info interrupted is issue issues job killed last lifecycle line log make more most ms no non none not npm occurred
    of ok one or out output pass passed passing previous problem problems process recent result returned run running s
    script see session short skipped some something source status suite suites summary task terminated test tests the
    denied directory does exist permission such
    this to total traceback true unknown warning warnings was went with wrong xfailed zero
    """.split()
)
_LETTERS_ONLY = bytes(code if code > 127 or chr(code).isalpha() else 32 for code in range(256))
_ENDS_OF_A_PLACE = ("0: ", "1: ", "2: ", "3: ", "4: ", "5: ", "6: ", "7: ", "8: ", "9: ")
_SOURCE_ENDINGS = frozenset("c cc cpp cs go h java js jsx kt mjs php py rb rs sh swift ts tsx vue".split())


def ranked_lines(text: str) -> list[tuple[int, str]]:
    """Return how much the best line says about what went wrong, and that line. It is "" if none says anything.

    If a line that reports success would have been picked, it follows, since stored signatures were made from such.
    """
    ends = both_ends(text)
    best = _best_line(ends)
    if not _reports_success(best[1]):
        return [best]
    rest = [raw for raw in ends.split("\n") if not _reports_success(_content(raw))]
    rank, line = _best_line("\n".join(rest))
    return [(rank, line) if sounds_like_an_error(line) else (SILENT, ""), best]


def with_cause(line: str, text: str) -> str:
    """Return an error line with its cause, if the output gives that on a later line."""
    rest = both_ends(text).partition(line)[2].partition("\n")[2]
    is_heading = line.endswith(":") or line.lower().endswith((" error", " errors", " failed"))
    later = list(_contents(rest.split("\n"))) if is_heading or "Caused by" in rest else []
    for at, each in enumerate(reversed(later)):
        if each.startswith("Caused by"):  # the last is the root, and Rust puts it on the next line
            return f"{line} {each} {later[-at] if each.endswith(':') and at else ''}".rstrip()
    return " ".join([line, *later[:2]]) if is_heading else line


def sounds_like_an_error(line: str) -> bool:
    return holds_any(line.lower(), (*_ERRORS, *_SYMPTOMS, "fail", "conflict ("))


def is_generic(line: str) -> bool:
    """Return whether the line reports a failure and does not tell it from any other."""
    lowered = line.lower()
    if lowered.endswith(_BARE_ASSERTIONS) or holds_any(lowered, _ADVICE) or line.startswith(("--- FAIL", "FAIL\t")):
        return True
    return says_nothing(line)


def says_nothing(line: str) -> bool:
    """Return whether the line is too plain to have a signature. Stored signatures depend on this answer."""
    if line.startswith(("===", "___")) or holds_any(line.lower(), _PASSED_ON):
        return True
    words = line.lower().encode("utf-8", "replace").translate(_LETTERS_ONLY).decode().split()
    return all(word in _GENERIC or not any(map(str.isalpha, word)) for word in words)


def both_ends(text: str) -> str:
    """Return whole lines from both ends of the output, without colours and without what was added for the model."""
    if len(text) > 2 * END_CHARS:
        head, tail = text[:END_CHARS], text[-END_CHARS:]
        text = (head.rpartition("\n")[0] or head) + "\n" + (tail.partition("\n")[2] or tail.partition(" ")[2])
    text = text.partition(OWN_VOICE)[0].partition("<system-reminder>")[0].replace("</tool_use_error>", "")
    return without_colours(text).replace("\r", "\n")


def unwrapped(line: str) -> str:
    """Return a line without what the host put round the output."""
    line = line.strip()
    if line.startswith(_LABELS):
        line = next(line[len(label) :].lstrip() for label in _LABELS if line.startswith(label))
    if line.startswith(_WRAPPING) or line in ("(empty)", "Error: (none)"):
        return ""
    return line[:MAX_LINE_CHARS]


def is_diagnostic(line: str) -> bool:
    """Return whether a compiler or a linter wrote the line: `cart.go:12:7: undefined: total`."""
    place, _, message = line.partition(": ")
    name, *numbers = place.split(":")
    if not numbers or not all(map(str.isdigit, numbers)) or name.rpartition(".")[2] not in _SOURCE_ENDINGS:
        return False
    return " " not in name and (len(numbers) == 2 or (message.endswith(")") and "/" in name))


def _holding(text: str, phrases: Sequence[str]) -> Iterator[str]:
    """Yield the lines that hold one of the phrases and are no asides."""
    lowered = text.lower()
    if present := [phrase for phrase in phrases if phrase in lowered]:
        found = (raw for raw in text.split("\n") if holds_any(raw.lower(), present))
        yield from (line for line in map(_content, found) if line and not _is_aside(line))


def _best_line(text: str) -> tuple[int, str]:
    for line in _holding(text, ("conflict (",)):
        if line.startswith("CONFLICT"):
            return DECLARED, line
    for line in _holding(text, _ERRORS):
        if not is_generic(line):
            return DECLARED, line
    for line in _holding(text, _ENDS_OF_A_PLACE):
        if is_diagnostic(line) and not is_generic(line):
            return SYMPTOM, line
    for line in _holding(text, _SYMPTOMS):
        if not is_generic(line):
            return SYMPTOM, line
    return _last_resort(text)


def _reports_success(line: str) -> bool:
    if not holds_any(f" {line.lower()}", _ALL_IS_WELL) or is_diagnostic(line):
        return False
    from sessionwatch.shell.summaries import shows_failure

    return not shows_failure(line)


def _last_resort(text: str) -> tuple[int, str]:
    """Return the best of an output in which no line has the words of an error."""
    lines = [line for _, line in zip(range(4), _contents(text.split("\n")))]  # the first few tell whether it is short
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
    of_failure = list(_holding(text, ("fail", "error")))
    for line in of_failure:
        if line.startswith(("--- FAIL", "FAILED ", "FAIL ", "FAIL\t")):  # it names what failed
            return VAGUE, line
    if of_failure:
        return VAGUE, of_failure[0]
    last = next((line for line in _contents(text.split("\n")[::-1]) if not _is_aside(line)), "")
    is_foreign = not last.isascii() and last[:1].isalpha()  # we know no errors' words in this language
    return SILENT, last if is_foreign else ""


def _contents(lines: list[str]) -> Iterator[str]:
    return (line for line in map(_content, lines) if line and not line.startswith(_ADDED_BY_A_HOST))


def _content(raw: str) -> str:
    return without_task_name(unwrapped(raw)).strip()


def _is_aside(line: str) -> bool:
    if is_diagnostic(line):
        return ": warning:" in line or ": note:" in line
    if "warning:" in line.lower() or line.lower().startswith(_ASIDES) or line.endswith(_ENDS_OF_SOURCE):
        return True
    first = line.partition(" ")[0]
    is_help = first.startswith("-") and first != "---" and not first.endswith(":") and "  " in line
    is_commit = 7 <= len(first) <= 12 and not first.strip("0123456789abcdef")
    return is_help or is_commit or holds_any(line, _INSIDE_AN_ASIDE)
