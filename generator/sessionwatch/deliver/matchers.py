"""Check a guard's prefixes and globs, and put them in the form that the hook compares."""

from __future__ import annotations

import shlex
from collections.abc import Iterable

from sessionwatch.checks.globs import matches_any
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.redaction import redact
from sessionwatch.shell.prefixes import prefix_words

MAX_MATCHER_CHARS = 200

_MOST_BRACES = 3
_IN_MOST_LINES = frozenset("bash cat cd dash echo ls sh test true zsh".split())
# Unrelated files. A glob that names most of them names nearly everything.
_ANY_PROJECT = ("src/app.py", "lib/deep/view.tsx", "README.md", "docs/a/b/c.txt", "Makefile", "cmd/x/main.go")


def normal_prefix(prefix: str) -> str:
    _check_text(prefix)
    words = prefix_words(prefix.strip().removesuffix(":*").removesuffix(" *"))
    if not words or any(char in words[0] for char in "*?$[] ") or words[0].startswith(("-", "^")):
        raise SessionwatchError(
            f"{prefix!r} is not the start of one command, so as a guard it would match nothing or nearly everything. "
            "Give a program and its first words, such as --command 'npm install'. A prefix is not a pattern."
        )
    if len(words) == 1 and words[0] in _IN_MOST_LINES:
        raise SessionwatchError(f"A guard on `{words[0]}` would match nearly everything. Add the words that follow it.")
    return shlex.join(words)


def normal_glob(glob: str, *, is_guard: bool) -> str:
    _check_text(glob)
    path = glob.strip().replace("\\", "/")
    if path.startswith("!"):  # it only takes files out of what the globs before it name
        return "!" + normal_glob(path[1:], is_guard=False)
    path = path.removeprefix("./")
    if path.startswith(("~", "/")) or path[1:3] == ":/" or ".." in path.split("/") or path.count("{") > _MOST_BRACES:
        raise SessionwatchError(
            f"{glob!r} is not a glob inside the project. Write it from the root, as in 'src/gen/**'."
        )
    if path in ("", ".") or (is_guard and _names_most_files(path)):
        raise SessionwatchError(f"{glob!r} would match nearly everything. Name a folder or a kind of file.")
    return path


def normal_globs(globs: Iterable[str], *, is_guard: bool) -> tuple[str, ...]:
    paths = tuple(dict.fromkeys(normal_glob(glob, is_guard=is_guard) for glob in globs))
    if paths and all(path.startswith("!") for path in paths):
        raise SessionwatchError("A glob with `!` only leaves files out. Give one before it that names some.")
    return paths


def _names_most_files(glob: str) -> bool:
    named = [file for file in _ANY_PROJECT if matches_any([glob], file)]
    return len(named) > len(_ANY_PROJECT) / 2


def _check_text(matcher: str) -> None:
    if len(matcher) > MAX_MATCHER_CHARS or not matcher.isprintable():
        raise SessionwatchError(f"A command or path must be one line of at most {MAX_MATCHER_CHARS} characters.")
    if redact(matcher) != matcher:
        raise SessionwatchError("A command or path seems to hold a secret, and would be stored. Leave that part out.")
