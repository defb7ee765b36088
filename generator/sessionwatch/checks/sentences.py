"""Say a check in one plain sentence, and tell the model what a stopped call or turn still lacks."""

from __future__ import annotations

from sessionwatch.checks import language
from sessionwatch.checks.language import (
    ASK,
    COMMAND,
    DENY,
    EDIT,
    ERROR,
    FINISH,
    HOLD,
    PROMPT,
    REMIND,
    RUN,
    SKILL,
    START,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sessionwatch.checks.language import Check, Conditions

MAX_FILES = 10

_OPENINGS = {
    REMIND: "Remind the agent when it {does}",
    HOLD: "Once for each breach, stop the agent before it {does}",
    ASK: "Ask you before the agent {does}",
    DENY: "Stop the agent whenever it {does}",
    language.COUNT: "Count the sessions in which the agent {does}",
}
_ONCE = {HOLD: "Once a session, stop the agent before it {does}", ASK: "Once a session, ask you before it {does}"}
# Where `text` looks, at each moment.
_TEXTS = {
    COMMAND: "the command line",
    EDIT: "the added text",
    SKILL: "its input",
    language.TOOL: "its input",
    PROMPT: "the prompt",
    ERROR: "the error",
    FINISH: "its last reply",
    START: "the text",
}


def sentence(check: Check) -> str:
    """Return what a check does, for the person who approves it. Commands, paths and names stand in backticks."""
    if not language.is_usable(check) and not _is_from_a_rule(check):
        return "A check that this release of sessionwatch cannot read, and does not act on."
    parts = [_opening(check)]
    needed = _clauses(check, check.get("if", {}), is_excuse=False)
    if needed:
        parts.append(f"if {' and '.join(needed)}")
    excuses = _clauses(check, check.get("unless", {}), is_excuse=True)
    if excuses:
        parts.append(f"unless {', or '.join(excuses)}")
    if exceptions := _exceptions(check):
        parts.append(f"except {' or '.join(exceptions)}")
    return ", ".join(parts) + "."


def what_is_missing(check: Check, phrase: str = "", paths: Sequence[str] = ()) -> str:
    """Return, for the model, why a check spoke and what would satisfy it. `phrase` is the `if.text` that was found."""
    needed = check.get("if", {})
    said = []
    if phrase:
        said.append(f"{_your_text(check).capitalize()} contains {_quoted(phrase)}.")
    if "branch" in needed:
        said.append(f"The branch is {_codes(needed['branch'])}.")
    if "missing" in needed:
        said.append(f"There is no {_codes(needed['missing'])}.")
    lacking = _lacking(check, paths)
    if lacking:
        said.append(f"Missing: {', or '.join(lacking)}.")
    return " ".join(said)


def _is_from_a_rule(check: Check) -> bool:
    """Say whether a check has a word that only `checks_of` writes, for a guard, a recall or a scope."""
    if not isinstance(check, dict) or check.get("at") not in (COMMAND, EDIT, ERROR):
        return False
    return "once" in check or "signatures" in check or check.get("then") == language.COUNT


def _opening(check: Check) -> str:
    match = check.get("match", [])
    does = _action(check["at"], match)
    if "signatures" in check:
        return "Tell the agent the fix when this error returns"
    if check["at"] == PROMPT:
        return f"Remind the agent when a prompt contains {_phrases(match)}"
    if check["at"] == ERROR:
        return f"Remind the agent when a call fails with {_phrases(match)}"
    if check["at"] == FINISH and check["then"] == REMIND:
        return "Remind the agent with the next prompt after it ends its turn"
    if check["then"] == RUN:
        when = {EDIT: "after", START: "when"}.get(check["at"], "before")
        limit = f" (for up to {check['timeout']} seconds)" if "timeout" in check else ""
        return f"Run {_code(check['run'])}{limit} {when} the agent {does}"
    openings = _ONCE if check.get("once") else _OPENINGS
    return openings[check["then"]].format(does=does)


def _action(moment: str, match: list[str]) -> str:
    if moment == FINISH:
        return "ends its turn"
    if moment == START:
        return "starts a session"
    if moment == COMMAND and language.ANY_COMMAND in match:
        return "runs a command"
    if moment == COMMAND:
        return f"runs {_codes(match)}"
    if moment == EDIT:
        return f"changes {_files(match)}"
    if moment == SKILL:
        return f"starts the skill {_codes(match)}"
    return f"uses the tool {_codes(match)}"


def _clauses(check: Check, conditions: Conditions, *, is_excuse: bool) -> list[str]:
    is_this_turn = check["at"] == FINISH and not is_excuse
    clauses = []
    if "changed" in conditions:
        clauses.append(f"{_changer(check)} {_files(conditions['changed'])}")
    if "ran" in conditions:
        who = "that turn ran" if is_this_turn else "the session has run"
        clauses.append(f"{who} {_codes(conditions['ran'])}")
    if "text" in conditions:
        clauses.append(f"{_TEXTS[check['at']]} contains {_phrases(conditions['text'])}")
    if "branch" in conditions:
        clauses.append(f"the branch is {_codes(conditions['branch'])}")
    if "in" in conditions:
        clauses.append(f"it is working in {_folders(conditions['in'])}")
    if "missing" in conditions:
        clauses.append(f"{_codes(conditions['missing'])} is missing")
    if "passed" in conditions:
        since = "since" if "changed" in check.get("if", {}) else "since the last change"
        clauses.append(f"{_codes(conditions['passed'])} has passed {since}")
    if "used" in conditions:
        clauses.append(f"the session has used {_codes(conditions['used'])}")
    if "new" in conditions:
        clauses.append("the file is new")
    return clauses


def _changer(check: Check) -> str:
    """Return the words that say whose changes `changed` is about."""
    if check["at"] == FINISH:
        return "that turn changed"
    starts = {" ".join(prefix.split()[:2]) for prefix in check.get("match", ())}
    if check["at"] == COMMAND and starts == {"git commit"}:
        return "the commit changes"
    if check["at"] == COMMAND and starts <= {"git commit", "git push", "gh pr"}:
        return "the branch changes"
    return "the session has changed"


def _exceptions(check: Check) -> list[str]:
    excepted = check.get("except", {})
    clauses = []
    if "paths" in excepted:
        clauses.append(f"for {_codes(excepted['paths'])}")
    if "text" in excepted:
        clauses.append(f"where {_TEXTS[check['at']]} contains {_phrases(excepted['text'])}")
    return clauses


def _lacking(check: Check, paths: Sequence[str]) -> list[str]:
    excuses = check.get("unless", {})
    lacking = []
    if check["then"] == RUN:
        from shlex import join

        files = join(path if path[0].isalnum() else f"./{path}" for path in paths[:MAX_FILES] if path.isprintable())
        lacking.append(f"a passing run of {_code(check['run'].replace(language.FILES, files or 'FILES'))}")
    if "passed" in excuses:
        last_change = "the last change"
        if "changed" in check.get("if", {}):
            last_change += f" to {_files(check['if']['changed'])}"
        lacking.append(f"a passing run of {_codes(excuses['passed'])} since {last_change}")
    if "ran" in excuses:
        lacking.append(f"a run of {_codes(excuses['ran'])}")
    if "changed" in excuses:
        lacking.append(f"a change to {_files(excuses['changed'])}")
    if "used" in excuses:
        lacking.append(f"a use of {_codes(excuses['used'])}")
    if "text" in excuses:
        lacking.append(f"{_phrases(excuses['text'])} in {_your_text(check)}")
    if "branch" in excuses:
        lacking.append(f"being on the branch {_codes(excuses['branch'])}")
    if "in" in excuses:
        lacking.append(f"working in {_folders(excuses['in'])}")
    if "new" in excuses:
        lacking.append("a new file in place of this existing one")
    return lacking


def _your_text(check: Check) -> str:
    return _TEXTS[check["at"]].replace("its ", "your ")


def _files(globs: list[str]) -> str:
    named = [glob for glob in globs if not glob.startswith("!")]
    left_out = [glob[1:] for glob in globs if glob.startswith("!")]
    text = _codes(named)
    if named in (["*"], ["**"], ["**/*"]):
        text = "any file"
    if left_out:
        text += f" (but not {_codes(left_out)})"
    return text


def _folders(globs: list[str]) -> str:
    if globs == ["."]:
        return "the project's top folder"
    return _files(globs)


def _codes(values: Sequence[str]) -> str:
    return _either([_code(value) for value in values])


def _code(value: str) -> str:
    return f"`` {value} ``" if "`" in value else f"`{value}`"


def _phrases(values: Sequence[str]) -> str:
    return _either([_quoted(value) for value in values])


def _quoted(phrase: str) -> str:
    return f"'{phrase}'" if '"' in phrase else f'"{phrase}"'


def _either(items: list[str]) -> str:
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} or {items[-1]}"
