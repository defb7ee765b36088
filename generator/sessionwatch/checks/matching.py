"""Match globs, phrases and names, without `re` and `fnmatch`, whose import would double the time of a hook."""

from __future__ import annotations

from sessionwatch.core.paths import brace_choices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_WILDCARDS = frozenset("*?[\\")
_MAX_ANSWERS = 20_000
_answers: dict[tuple[str, str], bool] = {}  # a replay asks about the same few files again and again

MAX_ALIGNED_LINES = 1000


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


def folder_of(glob: str) -> str:
    """Return the path, as far as a glob spells it out, at or below which lies all that it names."""
    spelt = glob.removeprefix("./").strip("/") + "/"
    for sign in "*?[{\\":
        spelt = spelt.partition(sign)[0]
    return spelt.rpartition("/")[0] if "/" in glob.rstrip("/") else ""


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
    is_literal = "[" in pattern and "\\" not in pattern and _fits(pattern.replace("[", "\\["), name)
    return is_literal or _fits(pattern, name)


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


def folded(text: str) -> str:
    """Return text in one form, whatever its case, and whether or not its accents are letters of their own."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text.casefold())


def first_in(phrases: Iterable[str], text: str, *, whole_words: bool = False) -> str:
    """Return the first of the phrases that is in a `folded` text, or ""."""
    for phrase in phrases:
        wanted = folded(phrase)
        at = text.find(wanted)
        while whole_words and at >= 0 and (_splits_word(text, at) or _splits_word(text, at + len(wanted))):
            at = text.find(wanted, at + 1)
        if at >= 0:
            return phrase
    return ""


def gained_lines(before: str, after: str, phrase: str, excepted: Iterable[str] = ()) -> list[int]:
    """Return the numbers of the lines that have the phrase after an edit, less those in which it already stood.

    It stood in a line that was only moved or indented, and in one that takes the place of a line that had it.
    A line with one of the `excepted` phrases does not count.
    """
    wanted = folded(phrase)
    if wanted not in folded(after):
        return []
    old, new = folded(before).split("\n"), folded(after).split("\n")
    unmatched: dict[str, list[int]] = {}
    for index, line in enumerate(old):
        if wanted in line:
            unmatched.setdefault(line.strip(), []).append(index)
    gained = []
    for index, line in enumerate(new):
        if wanted in line and unmatched.get(line.strip()):
            unmatched[line.strip()].pop()
        elif wanted in line:
            gained.append(index)
    lost = {index for indexes in unmatched.values() for index in indexes}
    if gained and lost:
        gained = _not_reworded(old, new, lost, set(gained))
    return [index + 1 for index in gained if not first_in(excepted, new[index])]


def names_tool(pattern: str, name: str) -> bool:
    """Say whether a name fits a pattern, which has the wildcards of a glob. Case is ignored."""
    return _matches_name(pattern.lower(), name.lower())


def names_skill(pattern: str, name: str) -> bool:
    """Like `names_tool`, but either side may leave out the plugin's prefix."""
    if ":" not in name:
        bare = pattern.rpartition(":")[2]
        return names_tool(pattern, name) or (bool(bare.strip("*")) and names_tool(bare, name))
    return names_tool(pattern, name) or names_tool(pattern, name.partition(":")[2])


def _not_reworded(old: list[str], new: list[str], lost: set[int], gained: set[int]) -> list[int]:
    """Return the gained lines that no lost one accounts for, within the same run of changed lines."""
    first = max(min(min(lost), min(gained)) - 3, 0)
    last = max(max(lost), max(gained)) + 4
    blocks = [(0, len(old), 0, len(new))]
    if last - first <= MAX_ALIGNED_LINES:
        from difflib import SequenceMatcher

        before, after = ([line.strip() for line in lines[first:last]] for lines in (old, new))
        opcodes = SequenceMatcher(None, before, after).get_opcodes()
        blocks = [(a + first, b + first, c + first, d + first) for _, a, b, c, d in opcodes]
    left = []
    for old_start, old_end, new_start, new_end in blocks:
        reworded = len(lost.intersection(range(old_start, old_end)))
        left += sorted(gained.intersection(range(new_start, new_end)))[reworded:]
    return left


def _splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _is_of_spaced_word(text[at - 1]) and _is_of_spaced_word(text[at])


def _is_of_spaced_word(char: str) -> bool:
    """Thai, Lao, Tibetan, Burmese, Khmer and the scripts of East Asia do not set every word off with a space."""
    is_unspaced = "\u0e00" <= char <= "\u109f" or "\u1780" <= char <= "\u17ff" or char >= "\u2e80"
    return (char.isalnum() or char == "_") and not is_unspaced
