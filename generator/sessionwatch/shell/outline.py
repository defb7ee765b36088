"""The commands of a shell line, roughly and quickly.

`syntax` reads a character at a time, because a guard must be exact, and that would take most of a scan. Detectors
need only each command's opening words, so this blanks what is quoted and splits the rest with string methods. What it
cannot read that way, it hands to `syntax`.
"""

from __future__ import annotations

from sessionwatch.shell import syntax

MAX_KNOWN_WORDS = 2_000

_is_program: dict[str, bool] = {}


def outline(line: str) -> list[list[str]]:
    """Return each command's words, without redirections. What is quoted reads as `_`, unless it is one plain word."""
    bare = line[: syntax.MAX_CHARS]
    if "<<" in bare:
        bare = _without_documents(bare)
    if "\\" in bare:
        bare = bare.replace("\\\\", "/").replace("\\\n", " ").replace('\\"', "").replace("\\;", "").replace("\\|", "")
    if "#" in bare:
        bare = "\n".join(part for part in bare.split("\n") if not part.lstrip().startswith("# "))
    if '"' in bare or "'" in bare:
        bare = _without_quotes(bare)
    if _may_hold_a_script(bare):
        return _exactly(line)
    if "$(" in bare:
        bare = _substitutions_first(bare)
    if "(" in bare or "`" in bare or " #" in bare or "\\" in bare:
        return _exactly(bare)
    bare = bare.replace("2>&1", "").replace(">&", ">").replace("&>", ">").replace(" 2>", " >").replace("<", ">")
    found = []
    for part in bare.replace("&", "\n").replace("|", "\n").replace(";", "\n").split("\n"):
        words = part.partition(">")[0].split()
        if words and _names_program(words[0]):
            found.append(words)
        elif words:
            found += _unwrapped(words)
    return found


def _may_hold_a_script(bare: str) -> bool:
    """Return whether what is quoted may be handed to a shell."""
    return "eval " in bare or ("sh -" in bare and "sh -" in bare.replace("push -", "").replace(".sh -", ""))


def _unwrapped(words: list[str]) -> list[list[str]]:
    """Return the commands of words that do not start with a bare program. Most often a variable or a path does."""
    while words and (words[0] in ("do", "then", "else", "done", "fi") or _sets_a_variable(words[0])):
        words = words[1:]
    if not words or words[0] == "for":
        return []
    name = words[0].rpartition("/")[2]
    if "=" not in words[0] and _names_program(name):
        return [[name, *words[1:]]]
    return _exactly(" ".join(words))


def _sets_a_variable(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isupper()


def _substitutions_first(bare: str) -> str:
    """Return `a $(b) c` as `b; a $ c`, where substitutions are not nested."""
    first, *pieces = bare.split("$(")
    if not all(piece.count(")") == 1 and "(" not in piece for piece in pieces):
        return bare
    halves = [piece.split(")") for piece in pieces]
    return "".join(f"{inner}\n" for inner, _ in halves) + "$".join([first, *(after for _, after in halves)])


def _exactly(line: str) -> list[list[str]]:
    return [command.words for command in syntax.parse(line) if command.words]


def _names_program(word: str) -> bool:
    """Return whether the word is a program, and not an assignment, a keyword, a wrapper or a path."""
    known = _is_program.get(word)
    if known is None:
        if len(_is_program) >= MAX_KNOWN_WORDS:
            _is_program.clear()
        known = _is_program[word] = "=" not in word and "/" not in word and _exactly(f"{word} x") == [[word, "x"]]
    return known


def _without_documents(line: str) -> str:
    kept: list[str] = []
    while True:
        before, mark, rest = line.partition("<<")
        opening, _, body = rest.partition("\n")
        names = opening.lstrip("-").split()
        name = names[0].strip("'\"") if names else ""
        if not mark or not name.isidentifier():
            return "".join(kept) + line
        kept.append(before + opening.partition(names[0])[2])
        line = "\n" + f"\n{body}\n".partition(f"\n{name}\n")[2]


def _without_quotes(line: str) -> str:
    kept: list[str] = []
    at = 0
    double, single = line.find('"'), line.find("'")
    while double >= 0 or single >= 0:
        start = double if single < 0 or 0 <= double < single else single
        end = line.find(line[start], start + 1)
        if end < 0:
            return "".join(kept) + line[at:start]
        inside = line[start + 1 : end]
        is_plain = inside.replace("-", "").replace(":", "").isalnum()
        kept += (line[at:start], inside if is_plain else "_")
        at = end + 1
        if 0 <= double < at:
            double = line.find('"', at)
        if 0 <= single < at:
            single = line.find("'", at)
    return "".join(kept) + line[at:]
