"""How often `report` credits a lesson that cannot have helped.

Every lesson seen in the first half of a real history is learned, with the model-labelled answer key as the judge, and
approved as a rule at that moment. The second half is then reviewed in the same way and reported on. Those sessions
never saw the lessons, so every `helping` is luck. The report is made again with the key's checks added,
and once more after each of their holds has been given in the second half, and ignored.

    python benchmarks/luck.py [HISTORY...] [--source ANOTHER_CHECKOUT/generator]
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from unittest.mock import patch

import yaml

from checkout import REPOSITORY
from histories import HISTORIES, NAMES, ScratchProject
from sessionwatch.checks.triggers import load_triggers
from sessionwatch.core import events
from sessionwatch.core.project import Project
from sessionwatch.records import log
from sessionwatch.replay.replayer import ReplayedTriggers, Replayer, session_events, whole_sessions

MOST_HELPING = 0.05
MAX_BRIEFS = 500
MIN_RECORDED = 0.9  # of the key's sightings; a fork and its parent count as one
FAMILIES = {"correction": "corrections", "request": "corrections", "error": "recoveries"}


class Traveller:
    def __init__(self, name: str, folder: Path, source: Path) -> None:
        self.project = ScratchProject(name, folder)
        self.source = source
        self.store = self.project.root / ".ai-engineering" / "observations" / "observations.yml"
        middle = len(self.project.sessions) // 2
        self.first, self.second = self.project.sessions[:middle], self.project.sessions[middle:]
        early = {session.id for session in self.first}
        self.lessons = []
        for lesson in self.project.answer_key():
            if early.intersection(each["session"] for each in lesson["sightings"]):
                self.lessons.append(lesson)
        self.ids: dict[str, str] = {}  # the key's id of each lesson, and the store's

    def travel(self) -> None:
        self.project.add(self.first)
        self._review_all()
        for lesson_id in self.ids.values():
            self._run("approve", lesson_id, "--as", "rule")
        self._change_lessons({each: {"approvedAt": self.second[0].started} for each in self.ids.values()})
        self.project.add(self.second)
        self._review_all()
        self._require_whole_evidence()

    def add_checks(self) -> None:
        self._change_lessons({self.ids[each["id"]]: {"checks": each.get("checks") or []} for each in self.lessons})

    def give_holds(self) -> None:
        """Log what the hook would have in the second half, which goes on as it really did."""
        self._run("sync")
        project, later, holds = Project(self.project.root), {session.id for session in self.second}, 0
        triggers = ReplayedTriggers(load_triggers(project))
        with patch.dict(os.environ, self.project.env, clear=True):
            sessions = [files for files in whole_sessions(project) if files[0].id in later]
        for files in sessions:
            replayer = Replayer(project, triggers)
            for event in session_events(files):
                reactions = replayer.react(event)
                if event.kind == events.STOP and any(each.strength for each in reactions):
                    again = event.derived(events.STOP, ())  # the agent declines, and ends its turn again
                    again.continued = True
                    reactions += replayer.react(again)
                if event.kind in (events.CALL, events.RESULT):
                    log.append(project, event)
                for reaction in reactions:
                    logged = event.derived(reaction.kind, (reaction.lesson,))
                    logged.id = reaction.hold or event.id
                    log.append(project, logged)
                    holds += reaction.kind == events.HELD
        counted = sum(row["held"] for row in json.loads(self._run("report", "--json"))["lessons"])
        if not 0 < holds == counted:
            raise SystemExit(f"The report on {self.project.name} counted {counted} of the {holds} holds given.")

    def results(self) -> Counter[str]:
        rows = json.loads(self._run("report", "--json"))["lessons"]
        if len(rows) != len(self.lessons) or not any(row["after"]["recurred"] for row in rows):
            raise SystemExit(f"The report on {self.project.name} lacks lessons or recurrences, so it shows nothing.")
        return Counter(row["result"] for row in rows)

    def _require_whole_evidence(self) -> None:
        """Stop unless the reviews recorded what the key holds: a report on fewer sessions would settle less."""
        stored = sum(each["evidenceCount"] for each in json.loads(self._run("list", "--json"))["lessons"])
        known = sum(len({each["session"] for each in lesson["sightings"]}) for lesson in self.lessons)
        if stored < MIN_RECORDED * known:
            raise SystemExit(f"The reviews of {self.project.name} recorded only {stored} of {known} sightings.")

    def _review_all(self) -> None:
        for _ in range(MAX_BRIEFS):
            brief = json.loads(self._run("review", "prepare", "--json"))
            if not (brief["sessions"] or brief["candidates"] or brief.get("prompts")):
                return
            verdicts = list(filter(None, (self._verdict(lesson, brief) for lesson in self.lessons)))
            self._run("review", "apply", "--no-work-items", stdin=json.dumps({"verdicts": verdicts}))
            if any(verdict["verdict"] == "new" for verdict in verdicts):
                stored = json.loads(self._run("list", "--json"))["lessons"]
                self.ids = {each["pattern"]: each["id"] for each in stored}
        raise SystemExit(f"The backlog of {self.project.name} did not end after {MAX_BRIEFS} briefs.")

    def _verdict(self, lesson: dict[str, Any], brief: dict[str, Any]) -> dict[str, Any] | None:
        """Return a perfect judge's verdict. It cites the moment or its group where the brief does, else the session."""
        ours = {sighting["anchor"] for sighting in lesson["sightings"]}
        sessions = {session["id"] for session in brief["sessions"]}
        shown, anchors = set(), set()
        for item in [*brief["candidates"], *brief.get("prompts", [])]:
            members = {item["anchor"], *item.get("members", [])}
            shown |= members
            if item.get("group") and 2 * len(members & ours) > len(members):
                anchors.add(item["group"])
        for sighting in lesson["sightings"]:
            if sighting["anchor"] in shown:
                anchors.add(sighting["anchor"])
            elif sighting["session"] in sessions:
                anchors.add(sighting["session"])
        if not anchors:
            return None
        if lesson["id"] in self.ids:
            return {"verdict": "reinforce", "lesson": self.ids[lesson["id"]], "anchors": sorted(anchors)}
        # The words do not matter here. These are short, so that all fit the rules' budget, and unlike each other.
        noise = hashlib.sha256(lesson["id"].encode()).hexdigest()
        words = {"pattern": lesson["id"], "trigger": f"t{noise[:6]}", "action": f"a{noise[6:12]}"}
        return {"verdict": "new", "family": FAMILIES[lesson["kind"]], "anchors": sorted(anchors), **words}

    def _change_lessons(self, changes: dict[str, dict[str, Any]]) -> None:
        store = yaml.safe_load(self.store.read_text(encoding="utf-8"))
        for family in set(FAMILIES.values()):
            for lesson in store.get(family) or []:
                lesson.update(changes.get(lesson["id"], {}))
        self.store.write_text(yaml.safe_dump(store), encoding="utf-8")

    def _run(self, *arguments: str, stdin: str = "") -> str:
        return self.project.run(*arguments, stdin=stdin, source=self.source)


def row(name: str, delivery: str, results: Counter[str]) -> str:
    counts = [results.total(), results["helping"], results["not-helping"], results["too-early"]]
    return f"| {name} | {delivery} | {' | '.join(map(str, counts))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", nargs="*", default=NAMES, metavar="HISTORY")
    parser.add_argument("--source", type=Path, help="measure another checkout, with rules alone")
    options = parser.parse_args()
    if not HISTORIES.is_dir():
        raise SystemExit(f"This benchmark needs the histories in {HISTORIES}.")
    totals: dict[str, Counter[str]] = {}
    print("| History | Delivery | Lessons | Helping | Not helping | Too early |\n|---|---|--:|--:|--:|--:|")
    for name in options.histories:
        with tempfile.TemporaryDirectory() as folder:
            traveller = Traveller(name, Path(folder), options.source or REPOSITORY / "generator")
            traveller.travel()
            found = {"rule": traveller.results()}
            if not options.source:
                traveller.add_checks()
                found["rule and check"] = traveller.results()
                traveller.give_holds()
                found["rule and check, holds ignored"] = traveller.results()
        for delivery, results in found.items():
            print(row(name, delivery, results), flush=True)
            totals.setdefault(delivery, Counter()).update(results)
    for delivery, results in totals.items():
        print(row("all", delivery, results))
    if any(results["helping"] > MOST_HELPING * results.total() for results in totals.values()):
        raise SystemExit(f"More than {MOST_HELPING:.0%} of the lessons are called helping.")


if __name__ == "__main__":
    main()
