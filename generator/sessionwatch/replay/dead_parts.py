"""Find the parts of a well-formed check that can never match, such as a pattern where words are taken literally."""

from __future__ import annotations

from collections.abc import Iterator

from sessionwatch.checks import language
from sessionwatch.checks.language import Check
from sessionwatch.shell.prefixes import wanted_words
from sessionwatch.shell.programs import WRITERS

_PATTERN_MARKS = (".*", ".+", "\\s", "\\b", "\\d", "\\w", "\\(", "\\.", "(?", "[^")
# Claude Code's tools that are never at the moment `tool`, and the moment that they have, if any.
_OTHER_MOMENTS = {
    **dict.fromkeys(("bash", "powershell", "monitor"), language.COMMAND),
    **dict.fromkeys(("edit", "multiedit", "write", "notebookedit"), language.EDIT),
    **dict.fromkeys(("read", "grep", "glob", "ls"), ""),
    "skill": language.SKILL,
}


def dead_parts(check: Check, *, has_fired: bool) -> Iterator[str]:
    """Yield each reason why a check, or a part of one, cannot match. One that has fired is given the doubt."""
    needed, excuses = check.get("if", {}), check.get("unless", {})
    moment, match = check["at"], check.get("match", [])
    prefixes = [*needed.get("ran", []), *excuses.get("ran", []), *excuses.get("passed", [])]
    phrases = list(needed.get("text", []))
    globs = list(needed.get("changed", []))
    if moment == language.COMMAND:
        prefixes += match
    elif moment == language.EDIT:
        globs += match
    elif moment in (language.PROMPT, language.ERROR):
        phrases += match
    elif moment == language.TOOL:
        yield from _tools_elsewhere(match)
    if has_fired and len(match) <= 1:
        return
    for prefix in filter(_is_pattern, prefixes):
        yield (
            f"`{prefix}` can never match as a pattern: a prefix is a command's first words, taken literally. To "
            'look for text anywhere in the line, use a check with {"if": {"text": [...]}}.'
        )
    if not has_fired:
        yield from _other_dead_parts(check, phrases, globs)


def _other_dead_parts(check: Check, phrases: list[str], globs: list[str]) -> Iterator[str]:
    for phrase in phrases:
        if any(mark in phrase for mark in _PATTERN_MARKS) or phrase.startswith(("^", "*")):
            yield f"`{phrase}` can never match as a pattern: a phrase is taken literally. Give the words themselves."
    for glob in globs:
        if glob.startswith("^") or glob.endswith("$") or "|" in glob:
            yield f"`{glob}` can never match: a path is a glob from the project's root, as in `src/**/*.ts`."
    if key := _always_excused(check):
        yield f"It can never match: whenever it would speak, `unless.{key}` excuses it."


def _is_pattern(prefix: str) -> bool:
    """Say whether a prefix has a wildcard, unless as in `rm *.log`, which may well be typed just so."""
    if prefix == language.ANY_COMMAND:
        return False
    words = wanted_words(prefix)
    if not words:
        return True
    if words[0] in WRITERS or words[:2] == ["git", "add"]:
        words = words[:-1]
    return any("*" in word or ".+" in word for word in words)


def _tools_elsewhere(names: list[str]) -> Iterator[str]:
    for name in names:
        moment = _OTHER_MOMENTS.get(name.lower())
        if moment:
            yield f"`{name}` can never match at `tool`: its calls are at the moment `{moment}`."
        elif moment == "":
            yield f"`{name}` can never match: no hook runs before a built-in read-only tool."


def _always_excused(check: Check) -> str:
    """Return the key of `unless` that holds whenever the check is reached, or ""."""
    needed, excuses = check.get("if", {}), check.get("unless", {})
    pairs = {
        "changed": (needed.get("changed"), excuses.get("changed")),
        "branch": (needed.get("branch"), excuses.get("branch")),
        "in": (needed.get("in"), excuses.get("in")),
        "ran": (needed.get("ran"), excuses.get("ran")),
    }
    for key, (wanted, excusing) in pairs.items():
        is_plain = excusing and not any(value.startswith("!") for value in excusing)
        if wanted and excusing and is_plain and set(wanted) <= set(excusing):
            return key
    if check["at"] == language.COMMAND and set(check["match"]) <= set(excuses.get("ran", [])):
        return "ran"
    sure_texts = list(needed.get("text", []))
    if not sure_texts and check["at"] in (language.PROMPT, language.ERROR):
        sure_texts = check["match"]
    excusing_texts = [phrase.casefold() for phrase in excuses.get("text", [])]
    if sure_texts and all(_has_any(excusing_texts, text) for text in sure_texts):
        return "text"
    return ""


def _has_any(phrases: list[str], text: str) -> bool:
    return any(phrase in text.casefold() for phrase in phrases)
