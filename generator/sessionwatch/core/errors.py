"""Expected failures. Only the entry point turns one into a message and an exit code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class SessionwatchError(Exception):
    """A refused action. The message names the cause and the remedy."""

    exit_code = 1


class UsageError(SessionwatchError):
    """A wrong call."""

    exit_code = 2


class Problem:
    """One thing that is wrong in one file. `line` counts from 1; 0 means the file as a whole."""

    def __init__(self, file: object, line: int, cause: str, remedy: str) -> None:
        self.file = str(file)
        self.line = line
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.cause.rstrip('.')}. {self.remedy}"

    def as_json(self) -> dict[str, object]:
        return {"file": self.file, "line": self.line, "cause": self.cause, "remedy": self.remedy}


class BadFileError(SessionwatchError):
    """A file that cannot be used as it stands, with everything that is wrong in it."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class ConflictProblem(Problem):
    """The place of git's conflict markers in a file. `resolve` mends our own files; any other needs its `remedy`."""

    def __init__(self, file: object, line: int, remedy: str = "") -> None:
        super().__init__(file, line, "holds git conflict markers", remedy or "Run `sessionwatch resolve`.")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them all."""
    from difflib import get_close_matches

    by_folded = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(word.lower(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]}?"
    return f"Use one of: {', '.join(by_folded.values())}."
