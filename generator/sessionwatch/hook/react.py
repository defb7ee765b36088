"""Give an event to the project's triggers, log what they do about it, and return what they say."""

from __future__ import annotations

from sessionwatch.checks.decide import FAULT, TOUCHED, Triggers, decide
from sessionwatch.checks.memory import Memory
from sessionwatch.checks.moment import Moment
from sessionwatch.checks.triggers import TriggerFiles
from sessionwatch.core import events
from sessionwatch.hook.disk import Disk, add_replaced_text
from sessionwatch.records import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.checks.decide import Reaction
    from sessionwatch.checks.memory import Note
    from sessionwatch.checks.triggers import Trigger
    from sessionwatch.core.project import Project
    from sessionwatch.hook.memory_file import MemoryFile
    from sessionwatch.shell.results import ResultFacts


def react(project: Project, event: events.Event, paths: list[str], facts: ResultFacts) -> events.Reply | None:
    """Return the reply of the triggers in these files."""
    files = TriggerFiles(paths)
    if files.problems:
        from sessionwatch.core.errors import BadFileError

        _note_failure(project, BadFileError(*files.problems))
    if event.kind == events.STOP and any(map(_reads_last_reply, files.triggers)):
        event.catch_up()
    if event.kind == events.CALL and event.overwrites and any("check" in trigger for trigger in files.triggers):
        add_replaced_text(event)
    reactions = _decide(project, Triggers(files.triggers), Moment(event, Disk(project, event.host), facts))
    if not reactions:
        return None
    _log(project, event, reactions)
    from sessionwatch.checks.reply import merged

    return merged(event, reactions)


def _reads_last_reply(trigger: Trigger) -> bool:
    check = trigger.get("check")
    if check is None or check["at"] != "finish":
        return False
    return "text" in check.get("if", ()) or "text" in check.get("unless", ())


def _decide(project: Project, triggers: Triggers, now: Moment) -> list[Reaction]:
    """Decide with the session's memory, which most calls never ask for, and save it."""
    file: MemoryFile | None = None

    def load() -> Note | None:
        nonlocal file
        from sessionwatch.hook.memory_file import MemoryFile

        file = MemoryFile(project, now.event.session)
        return file.load()

    reactions = decide(triggers, now, Memory(load))
    if file and not file.close():  # a hold that is not remembered would come again and again
        reactions = decide(triggers, now, Memory(lambda: None))
    if file and file.error:
        _note_failure(project, file.error)
    return reactions


def _log(project: Project, event: events.Event, reactions: list[Reaction]) -> None:
    lessons: dict[str, dict[str, None]] = {}
    for reaction in reactions:
        if reaction.kind == FAULT and reaction.error:
            _note_failure(project, reaction.error)
        else:
            lessons.setdefault(reaction.kind, {})[reaction.lesson] = None
    event.lessons = tuple(lessons.pop(TOUCHED, ()))
    try:
        for kind, named in lessons.items():
            log.append(project, event.derived(kind, tuple(named)))
    except Exception as error:  # a guard holds even if it cannot be counted
        _note_failure(project, error)


def _note_failure(project: Project, error: Exception) -> None:
    from sessionwatch.records.failures import note_failure

    note_failure(project, error)
