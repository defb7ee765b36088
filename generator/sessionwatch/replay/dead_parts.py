"""Find the parts of a well-formed check that can never match, such as a pattern where words are taken literally."""

from collections.abc import Iterator
from typing import Any

from sessionwatch.checks import language
from sessionwatch.core.text import holds_any
from sessionwatch.shell.prefixes import wanted_words
from sessionwatch.shell.programs import WRITERS

_PATTERN_SIGNS = (".*", ".+", "\\s", "\\b", "\\d", "\\w", "\\(", "\\.", "(?", "[^")
# Claude Code's tools that are never at the moment `tool`, and the moment that they have, if any.
_OTHER_MOMENTS = {
    **dict.fromkeys(("bash", "powershell", "monitor"), language.COMMAND),
    **dict.fromkeys(("edit", "multiedit", "write", "notebookedit"), language.EDIT),
    **dict.fromkeys(("read", "grep", "glob", "ls"), ""),
    "skill": language.SKILL,
}


def dead_parts(check: language.Check, *, has_fired: bool) -> Iterator[str]:
    """Yield each reason why a check, or a part of one, cannot match. One that has fired is given the doubt."""
    needed, excuses = check.get("if", {}), check.get("unless", {})
    matched = {check["at"]: check.get("match", [])}  # what `match` holds depends on the moment
    prefixes = [*needed.get("ran", []), *excuses.get("ran", []), *excuses.get("passed", [])]
    prefixes += matched.get(language.COMMAND, [])
    globs = [*needed.get("changed", []), *matched.get(language.EDIT, [])]
    phrases = [*needed.get("text", []), *matched.get(language.PROMPT, []), *matched.get(language.ERROR, [])]
    for name in matched.get(language.TOOL, []):
        if moment := _OTHER_MOMENTS.get(name.lower()):
            yield f"`{name}` can never match at `tool`: its calls are at the moment `{moment}`."
        elif moment == "":
            yield f"`{name}` can never match: no hook runs before a built-in read-only tool."
    if has_fired and len(check.get("match", [])) <= 1:
        return
    for prefix in filter(_is_pattern, prefixes):
        yield (
            f"`{prefix}` can never match as a pattern: a prefix is a command's first words, taken literally. To "
            'look for text anywhere in the line, use a check with {"if": {"text": [...]}}.'
        )
    if has_fired:
        return
    for phrase in phrases:
        if any(sign in phrase for sign in _PATTERN_SIGNS) or phrase.startswith(("^", "*")):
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


def _always_excused(check: language.Check) -> str:
    """Return the key of `unless` that holds whenever the check is reached, or ""."""
    needed: Any = check.get("if", {})
    excuses: Any = check.get("unless", {})
    for key in ("changed", "branch", "in", "ran"):
        wanted, excusing = needed.get(key), excuses.get(key, [])
        if wanted and set(wanted) <= set(excusing) and not any(value.startswith("!") for value in excusing):
            return key
    for key in ("ran", "passed"):  # the command that would satisfy a check is never stopped by it
        if check["at"] == language.COMMAND and set(check["match"]) <= set(excuses.get(key, [])):
            return key
    sure_texts = list(needed.get("text", []))
    if not sure_texts and check["at"] in (language.PROMPT, language.ERROR):
        sure_texts = check["match"]
    excusing_texts = [phrase.casefold() for phrase in excuses.get("text", [])]
    if sure_texts and all(holds_any(text.casefold(), excusing_texts) for text in sure_texts):
        return "text"
    return ""
