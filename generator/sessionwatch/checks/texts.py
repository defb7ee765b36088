"""Find phrases in texts and edits, and names in patterns."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_ALIGNED_LINES = 1000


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


def gained_lines(before: str, after: str, phrase: str) -> list[int]:
    """Return the numbers of the lines that have the phrase after an edit, less those in which it already stood.

    It stood in a line that was only moved or indented, and in one that takes the place of a line that had it.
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
    return [index + 1 for index in gained]


def names_tool(pattern: str, name: str) -> bool:
    """Say whether a name fits a pattern, in which `*` stands for anything. Case is ignored."""
    first, *rest = pattern.lower().split("*")
    name = name.lower()
    if not rest or not name.startswith(first):
        return name == first
    at = len(first)
    for piece in rest[:-1]:
        at = name.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return name[at:].endswith(rest[-1])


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
