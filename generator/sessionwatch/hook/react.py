"""Give an event to the project's checks, log what they do about it, and return what they say."""

from __future__ import annotations

from sessionwatch.checks.decide import CHORE, TOUCHED, Decision, Reaction, Triggers, decide
from sessionwatch.checks.language import RUN
from sessionwatch.checks.memory import Memory
from sessionwatch.checks.situation import Situation
from sessionwatch.checks.triggers import TriggerFiles
from sessionwatch.core import events
from sessionwatch.hook.disk import Disk
from sessionwatch.records import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sessionwatch.checks.memory import Saved
    from sessionwatch.core.errors import Problem
    from sessionwatch.core.project import Project
    from sessionwatch.hook.memory_file import MemoryFile
    from sessionwatch.shell.results import ResultFacts

_LOGGED_TOGETHER = (TOUCHED, events.CHANCE, events.BLOCKED, events.RECALLED, events.REMINDED)


def react(project: Project, event: events.Event, paths: list[str], facts: ResultFacts) -> events.Reply | None:
    """Return the reply of the checks in these files."""
    files = TriggerFiles(paths, project)
    triggers = Triggers(files.concerning(facts.signatures))
    now = Situation(event, Disk(project, event.host, paths), facts)
    reactions = _remembering(project, event, lambda memory: decide(triggers, now, memory))
    for chore in [reaction for reaction in reactions if reaction.kind == CHORE]:
        reactions += _run_chore(project, triggers, chore, now)
    reply = None
    if reactions:
        from sessionwatch.checks.sentences import merged

        _log(project, event, reactions)
        reply = merged(event, reactions)
    asked_for = [each.check for each in reactions if each.strength and each.check["then"] == RUN and not each.missing]
    if reply and asked_for:
        from sessionwatch.hook.chores import trust_notice

        reply.notice = trust_notice(project, asked_for)
    return _told_of(project, event, files.problems, reply or events.Reply()) if files.problems else reply


def _remembering(project: Project, event: events.Event, step: Callable[[Memory], list[Reaction]]) -> list[Reaction]:
    """Decide with the session's memory, which guards never ask for, and save it."""
    file: MemoryFile | None = None

    def load() -> Saved | None:
        nonlocal file
        from sessionwatch.hook.memory_file import MemoryFile

        file = MemoryFile(project, event.session)
        return file.load()

    reactions = step(Memory(load))
    if file and not file.close():  # a hold that is not remembered would come again and again
        reactions = step(Memory(lambda: None))
    if file and file.error:
        _record_failure(project, file.error)
    return reactions


def _run_chore(project: Project, triggers: Triggers, chore: Reaction, now: Situation) -> list[Reaction]:
    """The memory is free meanwhile, so that the session's other calls need not wait."""
    from sessionwatch.hook.chores import run_chore

    failure = run_chore(chore.check, chore.root, list(chore.paths))
    ran = now.event.derived(events.CHORE, (chore.lesson,))
    ran.outcome = events.FAILED if failure else events.OK
    _append(project, ran)
    now.surroundings = Disk(project, now.event.host, [])  # what git said before the chore no longer holds
    return _remembering(project, now.event, lambda memory: Decision(triggers, now, memory).after_chore(chore, failure))


def _told_of(project: Project, event: events.Event, problems: list[Problem], reply: events.Reply) -> events.Reply:
    """Tell the person, once a session, that some checks are off, and the model too when it can next be told."""
    from sessionwatch.core import local_state
    from sessionwatch.core.errors import BadFileError

    _record_failure(project, BadFileError(*problems))
    name = project.relative(problems[0].file)
    text = (
        f"{events.OWN_VOICE} {name} is broken or in conflict, so lessons in it are not being enforced. "
        "`sessionwatch doctor` says what is wrong, and `sessionwatch sync` mends it."
    )
    if event.kind != events.CALL and local_state.claim(project, "broken", event.session, name):
        reply.notice = f"{reply.notice} {text}".strip()
    if event.kind in (events.START, events.PROMPT) and local_state.claim(
        project, "broken", event.session, name, "model"
    ):
        reply.context = f"{reply.context} {text}".strip()
    return reply


def _log(project: Project, event: events.Event, reactions: list[Reaction]) -> None:
    together: dict[str, dict[str, None]] = {}
    for reaction in reactions:
        if reaction.error:
            _record_failure(project, reaction.error)
        elif reaction.kind in _LOGGED_TOGETHER:
            together.setdefault(reaction.kind, {})[reaction.lesson] = None
    event.lessons = tuple(together.pop(TOUCHED, ()))
    for kind, lessons in together.items():
        _append(project, event.derived(kind, tuple(lessons)))
    for reaction in reactions:
        if reaction.hold:
            logged = event.derived(reaction.kind, (reaction.lesson,))
            logged.id = reaction.hold
            _append(project, logged)


def _append(project: Project, event: events.Event) -> None:
    try:
        log.append(project, event)
    except Exception as error:  # a guard holds even if it cannot be counted
        _record_failure(project, error)


def _record_failure(project: Project, error: Exception) -> None:
    from sessionwatch.records.failures import record_failure

    record_failure(project, error)
