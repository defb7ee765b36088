"""Put checks into words: a sentence for the person who approves one, and a reply for the model that it stops."""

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
from sessionwatch.core import events
from sessionwatch.core.events import OWN_VOICE, Event, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sessionwatch.checks.decide import Reaction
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

MAX_REPLY_CHARS = 2000

_DENIED = "This project does not allow that. Follow its rule, do not work round it:"
_STOPPED_ONCE = "Stopped once, as a reminder. See to this, then run it again:"
_HELD = "Held once. Please see to this first. If it does not apply here, say why and try again:"
_HELD_TURN = "Before you finish, please see to this. If it does not apply here, say why and finish:"
_RECALLED = "This project has met that error before, and approved this fix:"
_REMINDED = "A reminder from this project's lessons:"
_ANSWER_AGAIN = "A script reads only your last message, so end with your whole answer again."
_WAYS_OUT = (
    "Only if the user objects: `sessionwatch except {0} --path GLOB` (or `--text PHRASE`) narrows it for the team; "
    "`sessionwatch snooze {0}` pauses it for them."
)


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


def _what_is_missing(check: Check, phrase: str, paths: Sequence[str]) -> str:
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
    is_plausible = isinstance(check, dict) and check.get("at") in (COMMAND, EDIT, ERROR)
    return is_plausible and ("once" in check or "signatures" in check or check.get("then") == language.COUNT)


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


def merged(event: Event, reactions: list[Reaction]) -> Reply | None:
    """Return the reply that says all that these reactions have to say, or None if they are silent."""
    spoken = [reaction for reaction in reactions if reaction.strength]
    strengths = {reaction.strength for reaction in spoken}
    kinds = {reaction.kind for reaction in spoken}
    if not spoken:
        return None
    lessons = {reaction.lesson for reaction in spoken if reaction.strength != REMIND}
    ways_out = _WAYS_OUT.format(min(lessons) if len(lessons) == 1 else "ID")
    if event.kind == events.STOP:
        opening = f"{_ANSWER_AGAIN} {_HELD_TURN}" if event.unattended else _HELD_TURN
        return Reply(resume=_worded(opening, spoken, ways_out))
    # A stopped call has no result for a reminder to come with, so reminders go with the reason.
    if DENY in strengths:
        return Reply(deny=_worded(_DENIED, spoken, ways_out))
    if HOLD in strengths:
        opening = _STOPPED_ONCE if all("once" in each.check for each in spoken if each.strength == HOLD) else _HELD
        return Reply(deny=_worded(opening, spoken, ways_out))
    reply = Reply()
    if ASK in strengths:
        reply.ask = _worded("", [reaction for reaction in spoken if reaction.strength == ASK])
    if REMIND in strengths:
        told = [reaction for reaction in spoken if reaction.strength == REMIND]
        opening = _REMINDED if events.REMINDED in kinds else _RECALLED
        reply.context = _worded(opening, told)
    return reply


def cut(text: str, limit: int = MAX_REPLY_CHARS) -> str:
    """Return `text` in at most `limit` characters."""
    if len(text) <= limit:
        return text
    return text[: max(limit - 1, 0)] + "…"


def _worded(opening: str, reactions: list[Reaction], closing: str = "") -> str:
    """Return each lesson once. A hold or reminder is said only once, so long lessons are cut and none is left out."""
    texts: dict[str, str] = {}
    endings: dict[str, str] = {}
    for reaction in sorted(reactions, key=lambda reaction: reaction.strength == REMIND):
        texts.setdefault(reaction.lesson, reaction.trigger.get("text", ""))
        ending = endings.setdefault(reaction.lesson, f" (lesson {reaction.lesson})")
        missing = reaction.missing or _what_is_missing(reaction.check, reaction.phrase, reaction.paths)
        if missing not in ending:
            endings[reaction.lesson] = f"{ending} {missing}"
    start = f"{OWN_VOICE} {opening}".rstrip()
    closing = closing and f"\n{closing}"
    room = MAX_REPLY_CHARS - len(start) - len(closing) - sum(len(ending) + 1 for ending in endings.values())
    for place, lesson in enumerate(sorted(texts, key=lambda lesson: len(texts[lesson]))):
        texts[lesson] = cut(texts[lesson], room // (len(texts) - place))
        room -= len(texts[lesson])
    said = " ".join([start, *(texts[lesson] + endings[lesson] for lesson in texts)])
    return cut(said, MAX_REPLY_CHARS - len(closing)) + closing
