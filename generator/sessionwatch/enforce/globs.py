"""Path globs as in .gitignore, without `re` and `fnmatch`, whose import would double a hook's time."""

from __future__ import annotations


def matches(glob: str, path: str) -> bool:
    """Whether `glob` names `path`, or a folder above it. `path` is from the project's root, with forward slashes.

    `*` and `?` stay within a name, `**` crosses folders, and `{a,b}` offers a choice. A glob without a slash
    matches at any depth.
    """
    head, opened, rest = glob.partition("{")
    choices, closed, tail = rest.partition("}")
    if opened and closed:
        return any(matches(head + choice + tail, path) for choice in choices.split(","))
    parts = glob.removeprefix("./").strip("/").split("/")
    anywhere = [] if "/" in glob.rstrip("/") else ["**"]
    names = path.split("/")
    reached = {0}  # how many of the path's names the parts so far can have used up
    for part in anywhere + parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {used + 1 for used in reached if used < len(names) and _matches_name(part, names[used])}
        if not reached:
            return False
    return True


def _matches_name(pattern: str, name: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return pattern == name
    reached = {0}
    for char in pattern:
        if char == "*":
            reached = set(range(min(reached), len(name) + 1))
        else:
            reached = {used + 1 for used in reached if used < len(name) and char in ("?", name[used])}
        if not reached:
            return False
    return len(name) in reached
