"""A lesson's words: as sentences, and written so that no host or formatter acts on them.

A rule is only searched for `@path` imports, which code hides. A skill is also searched for `$` substitutions and
commands to run, and code hides nothing there. tests/deliver/test_text_arrives.py holds this to the real Claude Code.
"""

import os
import re

from sessionwatch.core.git import ignored
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import MAX_FIELD_CHARS
from sessionwatch.lessons.lesson import Lesson

MAX_NAME_CHARS = 48

_STARTS_A_CLAUSE = ("when", "whenever", "before", "after", "if", "while", "on", "in", "during", "at", "for")
_SMALL_WORDS = frozenset("a an and for in is it of on or the this to when with".split())
_MOST_WORDS_IN_A_NAME = 6

_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)")
_MARKUP = re.compile(r"[*\\`]|~~|<!--|(?<![^\W_])_|_(?![^\W_])")  # a formatter rewrites these, or they hide text
_BLOCK_START = re.compile(r"[-+>#|=~<\[]|\d+[.)] |```")
_ARGUMENT = re.compile(r"(\\*)\$(?=ARGUMENTS|\d+(?!\w))")
_VARIABLE = re.compile(r"\$\{(CLAUDE_\w+)\}(\w?)")
_COMMAND = re.compile(r"(?<!\S)!(?=`)")
_COMMAND_BLOCK = re.compile(r"(```|~~~)!")
_MENTION = re.compile(r"""(?<![^\s。、？！])@("[^"]+"|[^\s`'"]*\w)""")
_INSIDE_THE_PROJECT = re.compile(r"(?!agent-)\w(?:(?!\.\.)[\w./@#()=,+-])*")


def sentence(text: str) -> str:
    line = excerpt(text, MAX_FIELD_CHARS)
    if not line or line.rstrip("\"'”)").endswith((".", "!", "?", "。", "…")):
        return line
    return line + "."


def situation(lesson: Lesson) -> str:
    """Return the trigger as a clause, such as "when adding a dependency"."""
    trigger = excerpt(lesson.trigger, MAX_FIELD_CHARS).rstrip(".:")
    trigger = re.sub(r"^use (?=when|before|after|if)", "", trigger, flags=re.IGNORECASE)
    first = trigger.partition(" ")[0]
    if first.isalpha() and first.istitle() and first != "I":
        trigger = trigger[0].lower() + trigger[1:]
    return trigger if first.lower() in _STARTS_A_CLAUSE else f"when {trigger}"


def heading(lesson: Lesson) -> str:
    """Return the same clause, to open a sentence."""
    clause = situation(lesson)
    return clause[0].upper() + clause[1:]


def statement(lesson: Lesson) -> str:
    """Return the lesson in one line: when it applies, and what to do."""
    return f"{heading(lesson)}: {sentence(lesson.action)}"


def with_steps(lesson: Lesson) -> str:
    steps = [f"({number}) {sentence(step)}" for number, step in enumerate(lesson.steps, 1)]
    return " ".join([statement(lesson), *steps])


def symptom(lesson: Lesson) -> str:
    """Return the error that announces a recovery, unless its trigger or pattern says that already."""
    error = excerpt(lesson.diagnostic, 120) if lesson.family == "recoveries" else ""
    is_said = error == lesson.pattern or error.casefold() in lesson.trigger.casefold()
    return "" if is_said else error


def slug(lesson: Lesson) -> str:
    """Return a name that explains itself, since some hosts show the model nothing else."""
    words = _words(excerpt(lesson.name, 200).lower().removeprefix("learned-"))
    if not words:
        words = [word for word in _words(excerpt(lesson.trigger, 200)) if word not in _SMALL_WORDS]
        del words[_MOST_WORDS_IN_A_NAME:]
    while len("-".join(words)) > MAX_NAME_CHARS:
        words.pop()
    return "-".join(words) or plain_id(lesson)


def plain_id(lesson: Lesson) -> str:
    """Return the id as a part of a file's name or of a comment. Another tool's id may hold anything."""
    return "-".join(_words(lesson.id))[:MAX_NAME_CHARS].rstrip("-") or "lesson"


def list_item(line: str) -> str:
    """Return a line as an item of a rule's list."""
    outside_code = _CODE_SPAN.sub("x", line)
    has_import = " @" in line or re.search(r"(?<![A-Za-z0-9])@", outside_code) or "`@" in _CODE_SPAN.sub("`", line)
    if has_import or ("@" in line and is_fragile(line)):
        return f"-     {code_span(line)}"  # in a list, only a block of code hides an import
    return f"- {code_span(line)}" if is_fragile(line) else f"- {line}"


def is_fragile(line: str) -> bool:
    """Say whether a Markdown formatter could change what the line says, as from `__init__` to `**init**`."""
    return bool(_MARKUP.search(_CODE_SPAN.sub("x", line)) or _BLOCK_START.match(line))


def code_span(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest + 1)
    if text.startswith("`") or text.endswith("`"):
        text = f" {text} "
    return f"{fence}{text}{fence}"


def in_skill(line: str, root: str) -> str:
    """Return a line for a skill's body. Claude Code takes the backslash off `\\$1` again."""
    return _ARGUMENT.sub(r"\\$", as_read_in_skill(line, root))


def as_read_in_skill(line: str, root: str) -> str:
    """Return the line that the model reads. Where there is no escape, it has a spelling that a shell takes alike."""
    line = _COMMAND.sub("! ", _COMMAND_BLOCK.sub(r"\1 !", line))
    line = _VARIABLE.sub(_without_braces, line)
    line = _ARGUMENT.sub(_with_its_backslash, line)
    return _MENTION.sub(lambda mention: _quoted(mention) if _can_be_read(mention[1], root) else mention[0], line)


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def _without_braces(variable: re.Match[str]) -> str:
    name, next_letter = variable.groups()
    return f"${{{name}:-}}{next_letter}" if next_letter else f"${name}"


def _with_its_backslash(argument: re.Match[str]) -> str:
    """Part a `\\$` from its digit. Left together they would lose the backslash, or be substituted."""
    if not argument[1]:
        return argument[0]
    return argument[0] + ('""' if _is_in_double_quotes(argument) else "''")


def _quoted(mention: re.Match[str]) -> str:
    return f'""{mention[0]}' if _is_in_double_quotes(mention) else f"'{mention[0]}'"


def _is_in_double_quotes(match: re.Match[str]) -> bool:
    return match.string.count('"', 0, match.start()) % 2 == 1


def _can_be_read(name: str, root: str) -> bool:
    """Say whether `@name` could be a file. `@shop/web` is a package, unless the project has such a path."""
    if not _INSIDE_THE_PROJECT.fullmatch(name):
        return True
    path = name.partition("#")[0]  # a range of lines may follow
    return os.path.lexists(os.path.join(root, path)) or bool(ignored(root, [path]))
