"""Invented history for a project: approved lessons, and the sessions on either side of their approval."""

import time
import uuid

import yaml

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.records import log, sessions
from sessionwatch.records.reviews import Review, save_rows

DAY = 24 * 60 * 60


def ago(days):
    return events.timestamp(time.time() - days * DAY)


def stored_records(project):
    records = sessions.Records(project)
    records.load_all()
    return records.known


class Records:
    """Writes the log, the review notes and the store directly, since no command can act in the past."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.project = Project(workspace.root)
        self.lessons = []

    def lesson(self, action="Run uv add, not pip install", days_ago=20, delivery="rule", **fields):
        lesson = {"id": f"c{digest(action, 8)}", "trigger": "Adding a dependency", "action": action, "evidence": []}
        lesson |= {"status": "approved", "approvedAt": ago(days_ago), "deliveries": [delivery], **fields}
        self.lessons.append(lesson)
        return lesson

    def session(self, days_ago):
        return LoggedSession(self.project, days_ago)

    def save(self):
        store = {"schemaVersion": "2.0", "corrections": self.lessons}
        self.workspace.write(self.workspace.store, yaml.safe_dump(store))
        return self.project


class LoggedSession:
    """Each method appends what the hooks would, and returns the session."""

    def __init__(self, project, days_ago):
        self.project = project
        self.id = str(uuid.uuid4())
        self.clock = time.time() - days_ago * DAY
        self.call = ""
        self.programs = set()
        self.started = events.timestamp(self.clock)
        self._log(events.START)

    def run(self, program, error="", recalled=None):
        self._call(programs=(program,))
        if recalled:
            self._log(events.RECALLED, lessons=(recalled["id"],))
        outcome = events.FAILED if error else events.OK
        return self._log(events.RESULT, programs=(program,), outcome=outcome, signature=error)

    def touch(self, lesson):
        return self._call(lessons=(lesson["id"],))._log(events.RESULT)

    def block(self, program, lesson, allowed=False):
        self._call(programs=(program,))._log(events.BLOCKED, programs=(program,), lessons=(lesson["id"],))
        return self._log(events.RESULT, programs=(program,)) if allowed else self

    def hold(self, lesson, outcome=events.HEEDED):
        self.call = f"hold-{uuid.uuid4().hex[:8]}"
        for kind in filter(None, (events.CHANCE, events.HELD, outcome)):
            self._log(kind, lessons=(lesson["id"],))
        return self

    def chore(self, lesson, outcome=events.OK):
        return self._call()._log("chore", lessons=(lesson["id"],), outcome=outcome)

    def use(self, skill):
        return self._log(events.SKILL, skill=skill)

    def review(self, saw=None, anchor="a correction"):
        ended = events.timestamp(self.clock)
        note = {"count": 1, "started": self.started, "ended": ended, "programs": sorted(self.programs)}
        save_rows(self.project, {digest(self.id): Review(note)})
        if saw:
            anchors = [digest(self.call if anchor == "the call" else self.id + anchor)]
            saw["evidence"].append({"session": digest(self.id), "date": ended[:10], "anchors": anchors})
        return self

    def _call(self, **fields):
        self.call = f"toolu_{uuid.uuid4().hex[:24]}"
        self.programs.update(fields.get("programs", ()))
        return self._log(events.CALL, **fields)

    def _log(self, kind, **fields):
        self.clock += 0.01
        moment = events.timestamp(self.clock)
        log.append(self.project, Event(kind, host="claude", session=self.id, id=self.call, timestamp=moment, **fields))
        return self


def varied_history(records):
    """A lesson of each delivery, and each result."""
    guard = records.lesson(
        "Use `pnpm add`, never `npm install`", delivery={"as": "guard", "commands": ["npm install"]}, days_ago=24
    )
    rule = records.lesson(
        "Bump the version before you push", trigger="Pushing a change to the API", programs=["git push"], days_ago=18
    )
    recall = records.lesson(
        "Run the tests with `uv run pytest`",
        trigger="ModuleNotFoundError: No module named 'cart'",
        delivery="recall",
        programs=["pytest", "uv run"],
        signatures=["1:cart"],
        days_ago=15,
    )
    records.lesson(
        "Regenerate the client with `make client`",
        trigger="openapi.yml changed",
        delivery="skill",
        programs=["make generate"],
        days_ago=3,
    )
    for day, mark in enumerate("x.xx.x.xx" + "bb.b..?.b...?."):
        session = records.session(days_ago=32.5 - day)
        session.block("npm install", guard) if mark == "b" else session.run("npm install")
        if mark != "?":
            session.review(saw=guard if mark == "x" else None)
    for day, mark in enumerate(".x.x..xx" + "x.xx.x.x"):
        records.session(days_ago=25.5 - day).run("git push").review(saw=rule if mark == "x" else None)
    for day, tries in enumerate("30403" + "0100000100000"):
        session = records.session(days_ago=19.5 - day)
        for _ in range(int(tries)):
            session.run("pytest", "1:cart", recalled=recall if day > 4 else None)
        session.run("uv run")
    for day in (9, 6, 5, 2, 1.5, 1):
        session = records.session(days_ago=day).run("make generate")
        if day > 1:
            session.review(saw=records.lessons[-1] if day > 3 else None)
    return records.save()
