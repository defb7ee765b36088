"""Put checks into words: a sentence for the person who approves one, and a reply for the model that it stops."""

from __future__ import annotations

from sessionwatch.checks.language import (
    ANY_COMMAND,
    ASK,
    COMMAND,
    COUNT,
    DENY,
    EDIT,
    ERROR,
    FILES,
    FINISH,
    HOLD,
    PROMPT,
    REMIND,
    RUN,
    SKILL,
    START,
    TOOL,
    Check,
    Conditions,
    is_usable,
)
from sessionwatch.core import events
from sessionwatch.core.events import OWN_VOICE, Event, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from sessionwatch.checks.decide import Reaction

MAX_FILES = 10

_OPENINGS = {
    REMIND: "Remind the agent when it {does}",
    HOLD: "Once for each breach, stop the agent before it {does}",
    ASK: "Ask you before the agent {does}",
    DENY: "Stop the agent whenever it {does}",
    COUNT: "Count the sessions in which the agent {does}",
}
_ONCE = {HOLD: "Once a session, stop the agent before it {does}", ASK: "Once a session, ask you before it {does}"}
# In a wording, {} stands for the values of `match` or of a condition.
_ACTIONS = {
    COMMAND: "runs {}",
    EDIT: "changes {}",
    SKILL: "starts the skill {}",
    TOOL: "uses the tool {}",
    PROMPT: "a prompt contains {}",
    ERROR: "a call fails with {}",
    FINISH: "ends its turn",
    START: "starts a session",
}
# Where `text` looks, at each moment.
_TEXTS = {
    COMMAND: "the command line",
    EDIT: "the added text",
    SKILL: "its input",
    TOOL: "its input",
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
    if not is_usable(check) and not _is_from_a_rule(check):
        return "A check that this release of sessionwatch cannot read, and does not act on."
    parts = [_opening(check)]
    if needed := _clauses(check, check.get("if", {}), is_excuse=False):
        parts.append(f"if {' and '.join(needed)}")
    if excuses := _clauses(check, check.get("unless", {}), is_excuse=True):
        parts.append(f"unless {', or '.join(excuses)}")
    wordings = {"paths": "for {}", "text": f"where {_TEXTS[check['at']]} contains {{}}"}
    if exceptions := _filled(wordings, check.get("except", {})):
        parts.append(f"except {' or '.join(exceptions)}")
    return ", ".join(parts) + "."


def _is_from_a_rule(check: Check) -> bool:
    """Say whether a check has a word that only `checks_of` writes, for a guard, a recall or a scope."""
    is_plausible = isinstance(check, dict) and check.get("at") in (COMMAND, EDIT, ERROR)
    return is_plausible and ("once" in check or "signatures" in check or check.get("then") == COUNT)


def _opening(check: Check) -> str:
    if "signatures" in check:
        return "Tell the agent the fix when this error returns"
    match = check.get("match", [])
    [does] = _filled(_ACTIONS, {check["at"]: match})
    if check["at"] == COMMAND and ANY_COMMAND in match:
        does = "runs a command"
    if check["at"] in (PROMPT, ERROR):
        return f"Remind the agent when {does}"
    if check["at"] == FINISH and check["then"] == REMIND:
        return "Remind the agent with the next prompt after it ends its turn"
    if check["then"] == RUN:
        when = {EDIT: "after", START: "when"}.get(check["at"], "before")
        limit = f" (for up to {check['timeout']} seconds)" if "timeout" in check else ""
        return f"Run {_code(check['run'])}{limit} {when} the agent {does}"
    openings = _ONCE if check.get("once") else _OPENINGS
    return openings[check["then"]].format(does=does)


def _filled(wordings: dict[str, str], values: Mapping[str, Any]) -> list[str]:
    """Return the wordings whose keys have values, in their own order, with those values put in."""
    kinds = {EDIT: _files, "changed": _files, "in": _folders, PROMPT: _phrases, ERROR: _phrases, "text": _phrases}
    listed = {key: kinds.get(key, _codes)(values[key]) for key in values if key != "new"}
    return [wording.replace("{}", listed.get(key, ""), 1) for key, wording in wordings.items() if key in values]


def _clauses(check: Check, conditions: Conditions, *, is_excuse: bool) -> list[str]:
    wordings = {
        "changed": f"{_changer(check)} {{}}",
        "ran": "that turn ran {}" if check["at"] == FINISH and not is_excuse else "the session has run {}",
        "text": f"{_TEXTS[check['at']]} contains {{}}",
        "branch": "the branch is {}",
        "in": "it is working in {}",
        "missing": "{} is missing",
        "passed": "{} has passed since" if "changed" in check.get("if", {}) else "{} has passed since the last change",
        "used": "the session has used {}",
        "new": "the file is new",
    }
    return _filled(wordings, conditions)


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


def _what_is_missing(check: Check, phrase: str, paths: Sequence[str]) -> str:
    """Return, for the model, why a check spoke and what would satisfy it. `phrase` is the `if.text` that was found."""
    your_text = _TEXTS[check["at"]].replace("its ", "your ")
    said = [f"{your_text.capitalize()} contains {_quoted(phrase)}."] if phrase else []
    said += _filled({"branch": "The branch is {}.", "missing": "There is no {}."}, check.get("if", {}))
    lacking = []
    if check["then"] == RUN:
        from shlex import join

        files = join(path if path[0].isalnum() else f"./{path}" for path in paths[:MAX_FILES] if path.isprintable())
        lacking.append(f"a passing run of {_code(check['run'].replace(FILES, files or 'FILES'))}")
    watched = _filled({"changed": " to {}"}, check.get("if", {}))
    wordings = {
        "passed": "a passing run of {} since the last change" + "".join(watched),
        "ran": "a run of {}",
        "changed": "a change to {}",
        "used": "a use of {}",
        "text": f"{{}} in {your_text}",
        "branch": "being on the branch {}",
        "in": "working in {}",
        "new": "a new file in place of this existing one",
    }
    lacking += _filled(wordings, check.get("unless", {}))
    if lacking:
        said.append(f"Missing: {', or '.join(lacking)}.")
    return " ".join(said)


def _files(globs: list[str]) -> str:
    named = [glob for glob in globs if not glob.startswith("!")]
    left_out = [glob[1:] for glob in globs if glob.startswith("!")]
    text = "any file" if named in (["*"], ["**"], ["**/*"]) else _codes(named)
    return f"{text} (but not {_codes(left_out)})" if left_out else text


def _folders(globs: list[str]) -> str:
    return "the project's top folder" if globs == ["."] else _files(globs)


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
        opening = _REMINDED if any(reaction.kind == events.REMINDED for reaction in spoken) else _RECALLED
        reply.context = _worded(opening, told)
    return reply


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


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
        texts[lesson] = _cut(texts[lesson], room // (len(texts) - place))
        room -= len(texts[lesson])
    said = " ".join([start, *(texts[lesson] + endings[lesson] for lesson in texts)])
    return _cut(said, MAX_REPLY_CHARS - len(closing)) + closing
