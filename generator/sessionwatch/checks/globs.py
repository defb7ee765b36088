"""Path globs as in .gitignore, without `re` and `fnmatch`, whose import would double a hook's time."""

from __future__ import annotations

from sessionwatch.core.paths import brace_choices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_WILDCARDS = frozenset("*?[\\")
_MAX_ANSWERS = 20_000
_answers: dict[tuple[str, str], bool] = {}  # a replay asks about the same few files again and again


def matches_any(globs: Iterable[str], path: str, ignore_case: bool = False) -> bool:
    """Return whether the globs name the path. The last that matches decides, and one with `!` in front excludes."""
    if ignore_case:
        path = path.lower()
    named = False
    for glob in globs:
        excludes = glob.startswith("!")
        if excludes == named and matches((glob.lower() if ignore_case else glob).removeprefix("!"), path):
            named = not excludes
    return named


def matches(glob: str, path: str) -> bool:
    """Return whether `glob` names `path` or a folder above it. `path` is from the project's root, with slashes.

    `*`, `?` and `[a-z]` stay within a name, `**` crosses folders, and `{a,b}` offers a choice. A glob without a
    slash matches at any depth.
    """
    answer = _answers.get((glob, path))
    if answer is None:
        if "{" in glob:
            answer = any(_matches_path(choice, path) for choice in brace_choices(glob))
        else:
            answer = _matches_path(glob, path)
        if len(_answers) >= _MAX_ANSWERS:
            _answers.clear()
        _answers[glob, path] = answer
    return answer


def lies_below(globs: Iterable[str], folder: str, ignore_case: bool = False) -> bool:
    """Return whether a glob spells out a place inside the folder, as `src/gen/**` does for `src`."""
    start = f"{folder}/"
    for glob in globs:
        for choice in brace_choices(glob):
            spelt = choice.removeprefix("./").lstrip("/")
            if spelt.startswith(start) or (ignore_case and spelt.lower().startswith(start.lower())):
                return True
    return False


def _matches_path(glob: str, path: str) -> bool:
    parts = glob.removeprefix("./").strip("/").split("/")
    if parts[0] not in path and _WILDCARDS.isdisjoint(parts[0]):  # most globs end here
        return False
    names = path.split("/")
    if "/" not in glob.rstrip("/"):
        return any(_matches_name(parts[0], name) for name in names)
    if parts[-1] == "**" and len(parts) > 1 and not _WILDCARDS.isdisjoint(parts[-2]):
        parts[-1] = "*"  # `gen/**` names the folder too, since removing it changes all; `*/**` names no mere file
    reached = {0}  # how many of the path's names the parts so far can have used up
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {used + 1 for used in reached if used < len(names) and _matches_name(part, names[used])}
        if not reached:
            return False
    return True


def _matches_name(pattern: str, name: str) -> bool:
    if pattern == name:  # also for a name with brackets, such as `[id]`
        return True
    if _WILDCARDS.isdisjoint(pattern):
        return False
    if pattern[0] == "*" and _WILDCARDS.isdisjoint(pattern[1:]):
        return name.endswith(pattern[1:])
    if "[" in pattern and "\\" not in pattern and _fits(pattern.replace("[", "\\["), name):
        return True
    return _fits(pattern, name)


def _fits(pattern: str, name: str) -> bool:
    reached = {0}
    at = 0
    while at < len(pattern) and reached:
        token = _token_at(pattern, at)
        at += len(token)
        if token == "*":
            reached = set(range(min(reached), len(name) + 1))
        else:
            reached = {used + 1 for used in reached if used < len(name) and _allows(token, name[used])}
    return len(name) in reached


def _token_at(pattern: str, at: int) -> str:
    """Return one character, one escaped character or one `[...]`."""
    if pattern[at] == "\\":
        return pattern[at : at + 2]
    if pattern[at] == "[":
        first = at + 2 if pattern.startswith(("[!", "[^"), at) else at + 1
        end = pattern.find("]", first + 1)
        if end > 0:
            return pattern[at : end + 1]
    return pattern[at]


def _allows(token: str, char: str) -> bool:
    if len(token) == 1:
        return token in ("?", char)
    if token[0] == "\\":
        return token[1] == char
    if token[1] in "!^":
        return not _is_among(token[2:-1], char)
    return _is_among(token[1:-1], char)


def _is_among(members: str, char: str) -> bool:
    while members:
        size = 3 if len(members) > 2 and members[1] == "-" else 1
        if members[0] <= char <= members[size - 1]:
            return True
        members = members[size:]
    return False
