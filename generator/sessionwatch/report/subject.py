"""An approved lesson as the report sees it: the things by which a session shows it, and from when it could act."""

import os
import time

from sessionwatch.checks import language
from sessionwatch.checks.triggers import CHECK, GUARD, SCOPE
from sessionwatch.core import events
from sessionwatch.core.project import Project
from sessionwatch.deliver import RULE, SHORTCUT, SKILL
from sessionwatch.deliver.deliveries import entries_of, known
from sessionwatch.deliver.learned import file_of, name_of
from sessionwatch.formats.spelling import parse_time
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.records.retention import DAY
from sessionwatch.records.sessions import LOADED, Record, earliest, name_key
from sessionwatch.replay.baseline import RULE_FILE, DeliveryTimes, entry_key, when_key
from sessionwatch.report.sessions import Acts, Sessions
from sessionwatch.shell import programs, syntax


class Subject:
    def __init__(self, project: Project, lesson: Lesson) -> None:
        self.lesson = lesson
        self.ids = {lesson.id, *lesson.aliases}
        self.known_at_approval = set(lesson.evidence_at_approval)
        self.sightings = {name: sighting for sighting in lesson.evidence for name in sighting.hashes}

        self.rule_file = self.rule_key = self.skill_key = ""
        for rule in known(lesson.deliveries, RULE):
            self.rule_file = str(file_of(project, lesson, rule))
            self.rule_key = name_key(self.rule_file)
        for skill in known(lesson.deliveries, SKILL, SHORTCUT):
            self.skill_key = name_key(name_of(lesson, skill))
        self.is_shortcut = SHORTCUT in lesson.forms

        self.entries = entries_of(lesson)
        self.acting = [entry for entry in self.entries if entry["as"] != SCOPE]
        self.guards = [entry for entry in self.entries if entry["as"] == GUARD]
        self.checks = {when_key(entry): entry["check"] for entry in self.entries if entry["as"] == CHECK}
        self.judging = [key for key, check in self.checks.items() if _tells_a_mistake(check)]
        self.holds = [check for check in self.checks.values() if check["then"] in (language.HOLD, language.RUN)]
        # The retry after `--once` passes whatever the agent did in between.
        self.blocks_prove = not any(guard.get("once") for guard in self.guards)

        self.paths = list(dict.fromkeys(path for entry in self.entries for path in entry.get("paths", ())))
        self.signatures = set(lesson.signatures).union(*(entry.get("signatures", ()) for entry in self.entries))
        self.programs = set(lesson.programs) - programs.INCIDENTAL
        for prefix in (prefix for guard in self.guards for prefix in guard.get("commands", ())):
            self.programs.update(programs.labels(syntax.parse(prefix)))

    @property
    def is_general(self) -> bool:
        """Say whether nothing tells where it applies, so that any session is a chance."""
        return not (self.programs or self.paths or self.checks or self.signatures)

    @property
    def can_stop(self) -> bool:
        """Say whether it has a stop whose heeding can be seen."""
        if self.guards:
            return self.blocks_prove
        return any(check["then"] != language.REMIND and not is_unverifiable(check) for check in self.checks.values())

    @property
    def forbids(self) -> bool:
        """Say whether it forbids something, so that an agent which obeys gives it nothing to do."""
        return (bool(self.guards) and self.blocks_prove) or any(map(_forbids, self.checks.values()))

    @property
    def is_replayed_exactly(self) -> bool:
        """Say whether a transcript holds all that its checks ask, so that no answer came from git or the disk."""
        keys = {key for check in self.checks.values() for key in (*check.get("if", ()), *check.get("unless", ()))}
        return keys.isdisjoint(("branch", "changed", "passed", "new", "missing"))

    def covers(self, label: str) -> bool:
        """Say whether a program's label is the lesson's. A guard on `pip` covers `pip install`."""
        return label in self.programs or label.partition(" ")[0] in self.programs


class Dates:
    """From when a lesson's deliveries could act on this machine. No earlier session may be held against them."""

    def __init__(
        self, project: Project, subject: Subject, sessions: Sessions, delivered: DeliveryTimes, in_files: set[str]
    ) -> None:
        self._subject, self._sessions = subject, sessions
        lesson = subject.lesson
        self.approved = parse_time(lesson.approved_at or lesson.reviewed_on or lesson.last_seen)
        self.is_misdated = _is_future(self.approved)  # then `approved` is an estimate
        if self.is_misdated:
            self.approved = self._first_trace("") or events.timestamp()

        # By the key of each delivery that ought to act by itself: the file that holds it now.
        files = {entry_key(each): project.checks if each["as"] == CHECK else project.rules for each in subject.acting}
        self.absent = files.keys() - in_files
        if subject.rule_file:
            files[RULE_FILE] = subject.rule_file
            if not os.path.isfile(subject.rule_file):
                self.absent.add(RULE_FILE)
        self.came: dict[str, str] = {}
        self.logged: dict[str, str] = {}  # from then on, the log is known to hold what it did
        for key, path in files.items():
            times = delivered.of(lesson.id, key)
            if (not times or _is_future(times[0])) and key not in self.absent and os.path.isfile(path):
                # All that is sure is that it was there when its file was written.
                times = [events.timestamp(min(os.path.getmtime(path), time.time())), events.timestamp()]
                delivered.by_lesson.setdefault(lesson.id, {})[key] = times
            if times:
                self.came[key], self.logged[key] = (max(when, self.approved) for when in times)
        self.since = self._checks_began() if subject.checks else self.approved
        self._snoozes = delivered.snoozes.get(lesson.id, [])

    def was_snoozed(self, record: Record) -> bool:
        """Say whether the person had paused the lesson's checks at some time in a session."""
        return any(start <= record.ended and record.started <= end for start, end in self._snoozes)

    def _checks_began(self) -> str:
        """Return when the checks began here. They are replayed on earlier sessions too, which are not their fault."""
        revised = parse_time(self._subject.lesson.checks_approved_at)
        approved = self.approved if _is_future(revised) else max(self.approved, revised)
        keys = {entry_key(entry) for entry in self._subject.acting if entry["as"] == CHECK} & self.came.keys()
        came = earliest(map(self.came.get, keys))
        if any(self.came[key] != self.logged[key] for key in keys):  # they were not approved here
            came = earliest([came, self._first_trace(approved)])
        return max(came, approved)

    def _first_trace(self, since: str) -> str:
        """Return the first time at which the hooks or the host are known to have had the lesson."""
        subject, times = self._subject, []
        files = [] if subject.acting else [subject.rule_key, subject.skill_key]
        for place in self._sessions.mentioning([*subject.ids, *files]):
            session = self._sessions.all[place]
            acts = Acts(session, subject.ids, since)
            times += [acts.first(), acts.chance, session.first(LOADED, files)]
        return min(earliest(when for when in times if when >= since), events.timestamp())


def is_unverifiable(check: language.Check) -> bool:
    """Say whether a check holds a turn, and names nothing that could be seen to be done about it."""
    is_held_turn = (check["at"], check["then"]) == (language.FINISH, language.HOLD)
    return is_held_turn and not check.get("unless") and "text" not in check.get("if", ())


def _is_future(when: str) -> bool:
    return when > events.timestamp(time.time() + DAY)  # teammates' clocks differ a little


def _tells_a_mistake(check: language.Check) -> bool:
    """Say whether the check speaks only when something went wrong. Chores and many reminders come before that."""
    if check["then"] == language.RUN or check["at"] == language.START:
        return False
    if check["then"] != language.REMIND or check["at"] == language.ERROR:
        return True
    if check["at"] in (language.COMMAND, language.TOOL):
        return "if" in check or "unless" in check
    if check["at"] == language.FINISH and "unless" in check:
        return True
    return check["at"] in (language.EDIT, language.FINISH) and "text" in check.get("if", {})


def _forbids(check: language.Check) -> bool:
    if check["then"] in (language.ASK, language.DENY):
        return True
    return _tells_a_mistake(check) and check["at"] != language.ERROR and not language.asks_for_a_step(check)
