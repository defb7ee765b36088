"""One simple command, and the marks that say how the commands of a line are joined."""

from __future__ import annotations

# A line is a list of steps: commands, and between them these marks.
AND, OR, PIPE, THEN, BACKGROUND = "&&", "||", "|", ";", "&"
SUBSHELL, GROUP, BLOCK, DEFINITION, END = "(", "{", "if", "()", ")"  # END closes each of the first three

# Stands on both sides of each expansion in a word's template. No shell passes this character on.
EXPANSION = "\0"

_EXECUTABLE_ENDINGS = (".exe", ".cmd", ".bat")


class Command:
    """A program and its arguments, without variable assignments, wrappers and the program's folder."""

    __slots__ = ("assignments", "inputs", "piped", "spellings", "words", "writes")

    def __init__(self) -> None:
        self.words: list[str] = []  # empty for a bare redirection or assignment
        self.spellings: list[list[str]] = []  # other words that it goes by, such as from each wrapper on
        self.assignments: list[tuple[str, list[str]]] = []  # variables that it sets; a loop gives several values
        self.writes: list[str] = []  # the files that its output is redirected to
        self.inputs: list[str] = []  # the text of its here-documents
        self.piped = False  # its output feeds another command, which hides its exit code

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""


class Expanding(str):
    """A word that the shell would expand. It reads as it was typed, but with `$` for what is in brackets."""

    template: str


def word_from(template: str) -> str:
    """Return the word for a template, in which each expansion stands between two EXPANSION marks."""
    if EXPANSION not in template:
        return template
    pieces = template.split(EXPANSION)
    for index in range(1, len(pieces), 2):
        if pieces[index].startswith(("${", "$(")):
            pieces[index] = "$"
    word = Expanding("".join(pieces))
    word.template = template
    return word


def template_of(word: str) -> str:
    return word.template if isinstance(word, Expanding) else word


def program_name(word: str) -> str:
    """Return a program's name without its folder and without the ending that Windows gives it."""
    name = word.replace("\\", "/").rpartition("/")[2]
    return name[:-4] if name[-4:].lower() in _EXECUTABLE_ENDINGS else name
