"""Whether a command starts with a prefix, such as `git push --force`."""

from __future__ import annotations

from sessionwatch.shell import programs, syntax

_MESSAGE_FLAGS = ("-m", "--message", "--title", "--body")
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_:./@=")
_known: dict[str, list[str]] = {}


def prefix_words(prefix: str, wrappers: bool = False) -> list[str]:
    """Return the words that a prefix stands for; none unless it is exactly one command.

    Of its wrappers only `sudo` is kept, or with `wrappers` all of them.
    """
    commands = [command for command in syntax.parse(prefix) if not command.assignments or command.words]
    if not wrappers:
        commands = [command for command in commands if command.words or ["sudo"] in command.spellings]
    if len(commands) != 1 or commands[0].writes:
        return []
    command = commands[0]
    if wrappers and command.spellings:
        return command.spellings[0]
    with_sudo = ["sudo", *command.words]
    return with_sudo if with_sudo in command.spellings else command.words


def wanted_words(prefix: str) -> list[str]:
    """Return the words to look for, reading each prefix only once."""
    if prefix not in _known:
        bare = prefix.strip().removesuffix(":*").removesuffix(" *")
        _known[prefix] = bare.split() if _is_plain(bare) else prefix_words(bare, wrappers=True)
    return _known[prefix]


def _is_plain(prefix: str) -> bool:
    """Return whether a shell would only split the prefix at its spaces."""
    return prefix.partition(" ")[0].replace("-", "").isalnum() and _PLAIN.issuperset(prefix)


def starts_with(words: list[str], wanted: list[str]) -> bool:
    """Return whether the prefix's arguments come first and in order. Flags at its end may stand anywhere later."""
    if words[0].istitle() and "-" in words[0]:  # a cmdlet, whose parameters ignore case
        words, wanted = [word.lower() for word in words], [word.lower() for word in wanted]
    leading = wanted[1:]
    if words[1 : len(wanted)] == leading:
        return True
    if words[0] == "cd":
        return [_as_folder(word) for word in words[1:2]] == [_as_folder(word) for word in leading]
    flags = []
    while leading and leading[-1].startswith("-"):
        flags.append(leading.pop())
    rest = programs.arguments(words) if leading else words[1:]
    if rest[: len(leading)] != leading:
        return False
    given = _flags(rest[len(leading) :])
    return all(_spell_out(flag) <= given for flag in flags)


def _as_folder(word: str) -> str:
    return word.replace("\\", "/").removeprefix("./").rstrip("/")


def _flags(words: list[str]) -> set[str]:
    found: set[str] = set()
    for before, word in zip(["", *words], words):
        if word.startswith("-") and before not in _MESSAGE_FLAGS:
            found |= _spell_out(word) | {word.partition("=")[0]}
        if word == "--":
            break
    return found


def _spell_out(flag: str) -> set[str]:
    """Return `-rf` as `-r` and `-f`."""
    letters = flag[1:]
    if letters.isalpha() and len(letters) <= 3:
        return {f"-{letter}" for letter in letters}
    return {flag}
