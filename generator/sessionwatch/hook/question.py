"""Have a person confirm what only a person may decide. A question shows the lesson's words, or the call is stopped."""

from __future__ import annotations

import os
import sys
import time

from sessionwatch.checks import language, trust
from sessionwatch.checks.calls import Call
from sessionwatch.checks.sentences import sentence
from sessionwatch.checks.triggers import GUARD, Trigger, checks_of, load_triggers
from sessionwatch.core import local_state, startup
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.events import OWN_VOICE, Event, Reply
from sessionwatch.core.paths import entries, native, within
from sessionwatch.core.project import Project, find_project, plugin_root
from sessionwatch.core.spawn import find_program
from sessionwatch.core.text import MAX_FIELD_CHARS, counted
from sessionwatch.records.index import WORDS, store_stamp
from sessionwatch.shell.command import Command, Expanding, program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Entry = dict[str, Any]  # a lesson in the copy that `cli.lesson_view.save_words` keeps

DECISIONS = ("approve", "combine", "edit", "except", "reject", "remember", "retire", "snooze", "trust")
# The options of those commands that take no value. After any other, even `--dry-run` is only its value.
SWITCHES = frozenset("--ask --dry-run --force --forget --help --json --once --revoke --yes -h -y".split())
DEADLINE_SECONDS = 6  # for the dry runs of one line; a person is waiting, and some hosts end a hook after 10

_began = time.monotonic()
_UNASKED = frozenset(("--dry-run", "--help", "-h", "--revoke"))
_KEEPS_WORDS = "approve doctor except list reject replay report retire scan show snooze validate".split()
_HARMLESS = ("cd", "pushd", "popd", "echo", "head", "tail", "pwd", "true")
_ONLY_PRINT = ("echo", "printf", "grep", "rg", "man", "write-output", "write-host")
_IMPLIED_FORMS = {"--command": "guard", "--ask": "guard", "--once": "guard", "--dest": "skill", "--name": "shortcut"}
_OPENINGS = {
    "combine": "Join these lessons into one? It keeps the first one's words, unless more was decided on the second.",
    "edit": "Reword this lesson, and all that was made from it?",
    "except": "Narrow this lesson for the whole team?",
    "reject": "Reject this lesson? What it delivers is withdrawn, and it is not proposed again.",
    "retire": "Retire this lesson? What it delivers is withdrawn, for the whole team.",
}
# What the options of those five do, with {} for the value.
_EFFECTS = {
    "--trigger": "New trigger: {}",
    "--action": "New action: {}",
    "--pattern": "New account of what went wrong: {}",
    "--title": "New title: {}",
    "--step": "New step: {}",
    "--verify": "New way to tell that it worked: {}",
    "--path": "Its checks and guards will leave out the files {}",
    "--text": "Its checks and guards will let through what contains: {}",
    "--forget": "Its text is erased from our files.",
    "--force": "Its files go even if they were edited by hand.",
}


class Arguments:
    """What follows `sessionwatch` in one command."""

    def __init__(self, words: list[str]) -> None:
        self.name = words[0] if words else ""
        self.words = words[1:]
        self.references: list[str] = []
        self.options: dict[str, list[str]] = {}
        rest = iter(self.words)
        for word in rest:
            option, equals, value = word.partition("=")
            if word == "--":
                self.references += rest
            elif not word.startswith("-"):
                self.references.append(word)
            else:
                if not equals and word not in SWITCHES:
                    value = next(rest, "")
                self.options.setdefault(option, []).append(value)

    def all(self, option: str) -> list[str]:
        return self.options.get(option, [])

    def last(self, option: str, default: str = "") -> str:
        return self.options.get(option, [default])[-1]


def question_about_us(project: Project, event: Event) -> Reply | None:
    """Return a question if the line would make a decision in the person's name."""
    call = Call(event, [project.root])
    questions = []
    is_unchanged = True  # no earlier command of the line can have changed a lesson
    try:
        for command in call.commands:
            given = Arguments(_our_words(command))
            if given.name in DECISIONS and _UNASKED.isdisjoint(given.options):
                folder = _folder_of(project, call, command, given, is_unchanged)
                questions.append(_question(folder, given, event.question_chars))
            if command.writes or not (given.name in _KEEPS_WORDS or command.program in _HARMLESS):
                is_unchanged = False
        text = _joined(list(filter(None, questions)), event.question_chars)
    except SessionwatchError as error:
        return Reply(deny=f"{OWN_VOICE} Nothing was run, and the user was not asked. {error}")
    except (OSError, ValueError, LookupError, TypeError):  # a fault of ours must not let a decision through unasked
        return Reply(deny=f"{OWN_VOICE} The question could not be put. Give the user the command for their terminal.")
    return Reply(ask=f"{OWN_VOICE} {text}") if text else None


def _our_words(command: Command) -> list[str]:
    """Return our command and its arguments, behind any runner such as `uvx` or `conda run`, or else none."""
    if command.program.lower() in _ONLY_PRINT:
        return []
    for place, word in enumerate(command.words):
        name = program_name(word).lower().removesuffix(".ps1").partition("@")[0].partition("==")[0]
        rest = command.words[place + 1 :]
        if rest[:1] == ["--"]:
            del rest[0]
        if name == "sessionwatch" and rest and rest[0] in (*DECISIONS, *_KEEPS_WORDS):
            return rest
    return []


def _folder_of(project: Project, call: Call, command: Command, given: Arguments, is_unchanged: bool) -> str:
    """Return where the command runs, or raise if the line does not tell exactly what it would decide."""
    if command.is_fed or any(isinstance(word, Expanding) for word in given.words):
        raise SessionwatchError(
            "The user must see the exact words, and the shell would change these. Run it again with each argument "
            "written out, and any text in single quotes."
        )
    folder = native(call.flow.places[command].of(command).folder)
    if os.path.isabs(folder) and not os.path.isdir(folder) and within(project.root, folder) is not None:
        folder = project.root
    if not os.path.isdir(folder) or not (is_unchanged or given.name == "remember"):
        raise SessionwatchError(
            f"The rest of this line could change what the user is shown. Run `sessionwatch {given.name}` by itself."
        )
    return folder


def _joined(questions: list[str], room: int) -> str:
    if len(questions) > 1:
        questions.insert(0, f"This line makes {len(questions)} decisions.")
    text = "\n\n".join(questions)
    if len(text) > room:
        raise SessionwatchError(
            "That is more than one question can show. Give fewer lessons at a time or shorter texts, or else give "
            "the user the command for their own terminal."
        )
    return text


def _question(folder: str, given: Arguments, room: int) -> str:
    """Return what to ask about one command, or "" if it decides nothing."""
    project = find_project(folder)
    if project is None or (given.name == "approve" and not given.references):
        return ""
    if given.name == "remember":
        return _as_text(_about_remembering(project, given))
    if given.name == "trust":
        return _as_text(_about_trust(project))
    triggers = load_triggers(project)
    if not (triggers or os.path.exists(project.store) or os.path.exists(project.archive)):
        return f"This project has no lessons, so `sessionwatch {given.name}` will change nothing."
    if given.name == "approve":
        output = _preview(project, given.words, folder)
        question: str = startup.loads(output).get("question", "") if output.startswith("{") else ""
        if question and len(question) <= room:
            return question
    lessons = []
    for reference in given.references:
        acting = _acting(triggers, reference) if given.name in ("except", "snooze") else None
        lessons.append(acting or _stored_lesson(project, reference))
    about = _about_approving if given.name == "approve" else _about_changing
    return _as_text(about(lessons, given))


def _as_text(lines: list[str]) -> str:
    """Keep each line one line, so that a lesson's words cannot pass for ours."""
    plain = ("".join(char if char.isprintable() else " " for char in line) for line in lines)
    return "\n".join(" ".join(line.split()) for line in plain)


def _acting(triggers: list[Trigger], lesson_id: str) -> Entry | None:
    """Return a lesson as the hook enforces it, which needs no command to have run on this machine."""
    own = [trigger for trigger in triggers if trigger["lesson"] == lesson_id and "text" in trigger]
    if not own:
        return None
    delivered = [(trigger["as"], sentence(check)) for trigger in own for check in checks_of(trigger)]
    return {"id": lesson_id, "says": [own[0]["text"]], "delivered": delivered}


def _about_remembering(project: Project, given: Arguments) -> list[str]:
    from sessionwatch.core.redaction import for_sharing

    trigger, action = (for_sharing(given.last(option), project.root) for option in ("--trigger", "--action"))
    if given.references or not (trigger.strip() and action.strip()):
        raise SessionwatchError("Give --trigger 'when it applies' and --action 'what to do', each in quotes.")
    if max(len(given.last("--trigger")), len(given.last("--action"))) > MAX_FIELD_CHARS:
        raise SessionwatchError(f"Keep each text to {MAX_FIELD_CHARS} characters, and run it again shorter.")
    lines = [
        "Keep this as a lesson of the project?",
        f"When: {trigger}",
        f"Do: {action}",
        f"As a rule: {_asked_for('rule', given) or 'The agent reads it in every session.'}",
    ]
    if given.all("--check"):
        lines.append(f"As a check: {_asked_for('check', given)}")
    lines.append("It is saved in the repository. Once you commit it, your teammates' agents get it too.")
    if _must_install():
        lines.append("This first use downloads sessionwatch's Python packages, which can take a minute.")
    return lines


def _about_trust(project: Project) -> list[str]:
    chores = []
    for trigger, check in trust.chores(project):
        chores += [
            "",
            f"Runs: {trust.shown(check)}",
            sentence(check),
            f"{trigger['lesson']}: {trigger.get('text', '')}",
        ]
    if not chores:
        return ["This project has no chores, so `sessionwatch trust` will let nothing run."]
    return [f"Let these chores run? {trust.MEANING}", *chores]


def _about_approving(lessons: list[Entry], given: Arguments) -> list[str]:
    """Return the question without a replay, for when the dry run gave none, or one that is too long."""
    implied = [form for option, form in _IMPLIED_FORMS.items() if option in given.options]
    forms = [form.lower() for form in given.all("--as")] or implied
    if given.all("--check"):
        forms.append("check")
    lines = [f"Approve {counted(len(lessons), 'lesson')} ({', '.join(lesson['id'] for lesson in lessons)})?"]
    for lesson in lessons:
        lines += ["", *lesson["says"]]
        wanted = dict.fromkeys(forms or lesson["default"])
        lines += [f"As a {form}: {_asked_for(form, given) or lesson['ways'].get(form, '')}" for form in wanted]
        for form, does in lesson["delivered"]:
            if form not in wanted or _asked_for(form, given):
                lines.append(f"It ends its present {form}: {does}")
        if "skill" in wanted or "shortcut" in wanted:
            lines += lesson["details"]
    for option in ("--ask", "--once", "--dest", "--force"):
        lines += [f"With {option} {value}" for value in given.all(option)]
    return lines


def _asked_for(form: str, given: Arguments) -> str:
    """Return what the options make of one kind of delivery, or "" if they say nothing of it."""
    paths = given.all("--path")
    if form == "rule" and paths:
        return f"The agent reads it when it works on {', '.join(paths)}."
    if form == "shortcut" and given.all("--name"):
        return f"A person starts it by typing /{given.last('--name')}."
    if form == "guard":
        guard: Trigger = {"lesson": "", "as": GUARD, "commands": given.all("--command"), "paths": paths}
        guard["ask"], guard["once"] = "--ask" in given.options, "--once" in given.options
        return " ".join(map(sentence, checks_of(guard)))
    if form == "check":
        return " ".join(map(_check_in_words, given.all("--check")))
    return ""


def _check_in_words(written: str) -> str:
    from sessionwatch.checks.validator import normal_checks

    try:
        value = startup.loads(written)
    except ValueError:  # YAML, which a hook cannot read, but a person can
        return f"{written} {trust.MEANING}" if "run" in written or "\\" in written else written
    checks = normal_checks(value if isinstance(value, list) else [value])
    sentences = list(map(sentence, checks))
    if any(check["then"] == language.RUN for check in checks):
        sentences.append(trust.MEANING)
    return " ".join(sentences)


def _about_changing(lessons: list[Entry], given: Arguments) -> list[str]:
    if not lessons:
        raise SessionwatchError("Give the lesson's id or name. `sessionwatch list` shows them.")
    lines = [_OPENINGS.get(given.name) or _snooze_opening(given.last("--days", "1"))]
    for lesson in lessons:
        lines += [f"Lesson {lesson['id']}", *lesson["says"]]
        lines += [f"Now a {form}: {does}" for form, does in lesson["delivered"]]
    for option, effect in _EFFECTS.items():
        lines += map(effect.format, given.all(option))
    return lines


def _snooze_opening(days: str) -> str:
    if days == "0":
        return "End your pause of this lesson's checks?"
    length = "a day" if days == "1" else f"{days} days"
    return f"Pause this lesson's checks for {length}, for you alone?"


def _stored_lesson(project: Project, reference: str) -> Entry:
    """Return the one lesson that a reference can mean, or raise what the agent should run instead."""
    if local_state.load(project, WORDS).get("stamp") != store_stamp(project):
        _preview(project, [], project.root)
    copy = local_state.load(project, WORDS)
    if copy.get("stamp") != store_stamp(project):
        raise SessionwatchError(
            f"The lesson's words cannot be shown yet. Run `sessionwatch show {reference}`, and then this again."
        )
    wanted = reference.strip().lower()
    lessons: list[Entry] = copy["lessons"]
    found = [lesson for lesson in lessons if lesson["id"] == reference]
    found = found or [each for each in lessons if wanted in each["references"] or each["id"].lower().startswith(wanted)]
    if len(found) != 1:
        raise SessionwatchError(f"{reference} is not one lesson's id or name. `sessionwatch list` shows them all.")
    return found[0]


def _must_install() -> bool:
    """Say whether our command's first use is still to come, at which the launcher installs its packages."""
    cache = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "sessionwatch")
    signs = [os.path.join(plugin_root(), "installed-python"), os.environ.get("SESSIONWATCH_PYTHON", "")]
    signs += [os.path.join(environment, "ready") for environment in entries(cache)]
    return not any(map(os.path.exists, signs)) and not find_program("sessionwatch")


def _preview(project: Project, arguments: list[str], folder: str) -> str:
    """Have our command line renew its copy of the lessons and, given arguments, print that approval's dry run.

    What runs is our launcher or the user's own installation, never the model's line or a file of the project. The
    arguments go by the environment, where no shell reads them. That variable also keeps the launcher from installing.
    """
    from sessionwatch.core import processes

    launcher = os.path.join(plugin_root(), "bin", "sessionwatch")
    commands = [[f"{launcher}.cmd"] if sys.platform == "win32" else ["/bin/sh", launcher]]
    installed = find_program("sessionwatch")
    if installed and within(project.root, installed) is None:
        commands.append([installed])
    for command in commands:
        patience = _began + DEADLINE_SECONDS - time.monotonic()
        if patience <= 0:
            break
        startup.give_up_after(int(patience) + 3)
        environment = {startup.PREVIEW_VARIABLE: startup.dumps(arguments)}
        try:
            done = processes.run(command, timeout=patience, cwd=folder, env=environment)
        except processes.ProcessError:
            continue
        if done.returncode == 0:
            return done.stdout.decode(errors="replace")
        complaint = "\n" + done.stderr.decode(errors="replace")
        if refusal := complaint.replace("\nError: ", "\nerror: ").partition("\nerror: ")[2]:
            raise SessionwatchError(f"It would fail: {refusal.strip()[:1500]}")
    return ""
