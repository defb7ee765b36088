"""Find the line of a command's output that says what went wrong. The hook runs this, so it does without `re`."""

from __future__ import annotations

from sessionwatch.core.events import OWN_VOICE

# Hosts cut long output in the middle, each at its own length. Every one of them keeps this much of each end.
END_CHARS = 4_000
MAX_LINE_CHARS = 1_000

# How much a line tells: nothing; that something failed; a symptom; a message that a program marked as its error.
SILENT, VAGUE, SYMPTOM, MARKED = range(4)

_WRAPPING = (
    *("Exit code", "Exit Code:", "Process exited with", "Wall time:", "Chunk ID:", "Original token count:"),
    *("Total output lines:", "<exited with", "<shellId:", "Process Group PGID:", "Signal:", "Background PIDs:"),
)
_LABELS = ("<tool_use_error>", "<error>", "Output:", "Stdout:", "Stderr:")
_ASIDES = ("warn", "hint", "note", "help", "info", "npm warn", "npm notice", "at ", 'file "', "raise ", "throw ", "✓")
_MARKS = (
    *("error:", "error[", "exception:", "fatal:", "panic:", "error ts", "error cs", "err!", "npm error", "err_pnpm"),
    *("[error]", "error -", "command not found", ": not found", "is not recognized as", "no such file"),
    *("permission denied", "no module named", "no rule to make", "[rejected]", "[remote rejected]"),
)
_SYMPTOMS = (
    *("error", "cannot ", "can't ", "could not ", "couldn't ", "unable to ", "not found", "not exist", "no such "),
    *("invalid", "unknown ", "unrecognized", "undefined", "unexpected", "missing", "denied", "refused", "not allowed"),
    *(
        "not permitted",
        "not installed",
        "not set",
        "timed out",
        "illegal ",
        "no matches",
        "already ",
        "must ",
        "requires",
    ),
)
# A line of nothing but these words reports a failure and does not tell it from any other.
_GENERIC_WORDS = """
    a aborted aborting above all an and assert assertion assertionerror at be build call can check checked checks code
    collecting collection command compilation complete completed deselected did due during e elifecycle err error errors
    exception execution exit exited fail failed failing failure failures false fatal file files finished for found in
    info interrupted is issue issues job killed last lifecycle line log make more most ms no non none not npm occurred
    of ok one or out output pass passed passing previous problem problems process recent result returned run running s
    script see session short skipped some something source status suite suites summary task terminated test tests the
    this to total traceback true unknown warning warnings was went with wrong xfailed zero
"""
_GENERIC = frozenset(_GENERIC_WORDS.split())
_LETTERS_ONLY = {code: " " for code in range(128) if not chr(code).isalpha()}


def error_line(text: str) -> str:
    """The line that says most about what went wrong, and the first of those that say as much."""
    return ranked_line(text)[1]


def ranked_line(text: str) -> tuple[int, str]:
    best, lines = (SILENT, ""), lines_of(text)
    for line in lines:
        level = rank(line)
        if level == MARKED:
            return level, line
        if level > best[0]:
            best = (level, line)
    if best[0] <= VAGUE and 0 < len(lines) <= 3:  # a short output is all message, in whatever words or language
        return next(((SYMPTOM, line) for line in reversed(lines) if not is_generic(line)), (VAGUE, lines[-1]))
    return best if best[0] else (SILENT, lines[-1] if lines else "")


def rank(line: str) -> int:
    lowered = line.lower()
    if lowered.startswith(_ASIDES) or "warning:" in lowered:
        return SILENT
    if any(mark in lowered for mark in _MARKS):
        level = MARKED
    elif any(mark in lowered for mark in _SYMPTOMS):
        level = MARKED if lowered.startswith("error ") else SYMPTOM
    else:
        return VAGUE if "fail" in lowered else SILENT
    return (
        VAGUE if is_generic(line) or lowered.startswith(("npm error code", "npm err! code", "make: *** [")) else level
    )


def is_generic(line: str) -> bool:
    if line.startswith(("===", "---", "___")):  # a heading
        return True
    return all(word in _GENERIC or not word.isalpha() for word in line.lower().translate(_LETTERS_ONLY).split())


def lines_of(text: str) -> list[str]:
    """The lines at both ends of the output, without colours and without what the host wrapped round them."""
    if len(text) > 3 * END_CHARS:
        text = f"{text[: 2 * END_CHARS]}\n{text[-2 * END_CHARS :]}"
    text = text.partition(OWN_VOICE)[0].partition("<system-reminder>")[0].replace("</tool_use_error>", "")
    lines = [line for raw in without_colours(text).splitlines() if (line := _unwrapped(raw.strip()))]
    text = "\n".join(lines)
    if len(text) <= 2 * END_CHARS:
        return lines
    return text[:END_CHARS].split("\n")[:-1] + text[-END_CHARS:].split("\n")[1:]


def without_colours(text: str) -> str:
    first, *rest = text.split("\x1b[")
    return first + "".join(piece.lstrip("0123456789;?")[1:] for piece in rest)


def _unwrapped(line: str) -> str:
    if line.startswith(_LABELS):
        line = next(line[len(label) :].lstrip() for label in _LABELS if line.startswith(label))
    return "" if line.startswith(_WRAPPING) or line in ("(empty)", "Error: (none)") else line[:MAX_LINE_CHARS]
