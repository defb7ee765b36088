"""Tell when a command checks out another git branch."""

from __future__ import annotations

from sessionwatch.shell import programs

_CREATING = ("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
_QUIET = ("-q", "--quiet", "-f", "--force")


def switched_to(words: list[str]) -> str | None:
    """Return the branch that a command checks out: "" if the line does not tell which, and None if it stays."""
    if words[:1] != ["git"]:
        return None
    rest = [word for word in programs.arguments(words) if word not in _QUIET]
    if rest[:1] not in (["switch"], ["checkout"]) or len(rest) < 2 or "--" in rest:
        return None
    if rest[1] in _CREATING and len(rest) > 2:
        return _known(rest[2])
    if rest[0] == "checkout" and (len(rest) > 2 or _looks_like_a_file(rest[1])):
        return None
    return _known(rest[1])


def _known(name: str) -> str:
    if name.startswith("-") or "$" in name:
        return ""
    return name


def _looks_like_a_file(word: str) -> bool:
    _, dot, ending = word.rpartition(".")
    return word.endswith((".", "/")) or (bool(dot) and ending.isalpha())
