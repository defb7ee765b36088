"""Does what a team keeps repeating reach a proposal? Replays public histories, with their answer key as the judge.

.venv/bin/python benchmarks/hearing.py [--every N | --learn] [--misses] [HISTORY...]

Sessions arrive oldest first. After every N of them, `review prepare` and `review apply` run until nothing is left.
With --learn, all sessions are there at once and the briefs are those of `learn --dry-run`.

The judge cites only what a brief shows. It cites a group if the key has half of the members that it lists, or the one
that stands for it and says no more than the rest. It also cites a member that is shown with its own anchor. A lesson
is heard if it becomes a proposal and three of its sessions are ones that the key gives. Purity is the share of all
sessions counted for a lesson that the key gives too. The key is model-labelled, and misses some sightings, so true
purity is higher. Every history must meet every limit.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import checkout  # noqa: F401, it makes the source importable
from histories import HISTORIES, NAMES, ScratchProject
from sessionwatch.core.startup import digest

LEAST_HEARD = 0.9
MOST_CHARS_A_SESSION = 3_000
LEAST_PURITY = 0.85
UNSEEN = "context-evaluator"  # nothing was tuned on it

_Json = dict[str, Any]


@dataclass
class Score:
    sessions: int = 0
    briefs: int = 0
    chars: int = 0
    recurring: int = 0
    heard: int = 0
    counted: int = 0
    counted_rightly: int = 0
    misses: list[str] = field(default_factory=list)

    def add(self, other: Score) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def purity(self) -> float:
        return self.counted_rightly / max(self.counted, 1)

    @property
    def is_enough(self) -> bool:
        is_heard = self.heard >= LEAST_HEARD * self.recurring
        return is_heard and self.chars <= MOST_CHARS_A_SESSION * self.sessions and self.purity >= LEAST_PURITY

    def line(self, name: str) -> str:
        heard = f"{self.heard} of {self.recurring}"
        chars = self.chars / self.sessions
        return f"{name:<28}{self.sessions:>9}{self.briefs:>8}{heard:>10}{chars:>17,.0f}{self.purity:>8.1%}"


class KeyJudge:
    def __init__(self, project: ScratchProject) -> None:
        self.project = project
        self.key = {lesson["id"]: lesson for lesson in project.answer_key()}
        self.stored: dict[str, str] = {}  # the store's id for each lesson of the key
        self.score = Score(sessions=len(project.sessions))
        self._lessons_at: defaultdict[str, set[str]] = defaultdict(set)
        for name, lesson in self.key.items():
            for sighting in lesson["sightings"]:
                self._lessons_at[sighting["anchor"]].add(name)

    def answer(self, brief: _Json, text: str) -> None:
        self.score.briefs += 1
        self.score.chars += len(text)
        cited: defaultdict[str, list[str]] = defaultdict(list)
        for row in brief["candidates"] + brief["prompts"]:
            for anchor in dict.fromkeys(each["anchor"] for each in [row, *row.get("parts", ())]):
                for name in self._lessons_at[anchor]:
                    cited[name].append(anchor)
            for name in self._lessons_of_group(row):
                cited[name].append(row["group"])
        verdicts = [self._verdict(name, anchors) for name, anchors in cited.items()]
        self.project.run("review", "apply", "-", stdin=json.dumps({"brief": brief["brief"], "verdicts": verdicts}))
        if not self.stored.keys() >= cited.keys():
            self.stored = {lesson["name"]: lesson["id"] for lesson in self._store()}

    def finish(self) -> Score:
        store = {lesson["name"]: lesson for lesson in self._store()}
        for name, lesson in self.key.items():
            true_sessions = {digest(sighting["session"]) for sighting in lesson["sightings"]}
            stored = store.get(name, {})
            counted = {sighting["session"] for sighting in stored.get("evidence", ())}
            self.score.counted += len(counted)
            self.score.counted_rightly += len(counted & true_sessions)
            if len(true_sessions) < 3:
                continue
            self.score.recurring += 1
            if stored.get("status") == "proposed" and len(counted & true_sessions) >= 3:
                self.score.heard += 1
            else:
                found = f"{len(counted & true_sessions)} of {len(true_sessions)}"
                self.score.misses.append(f"{self.project.name} {name} ({found}): {lesson['statement']}")
        return self.score

    def _lessons_of_group(self, row: _Json) -> set[str]:
        if "group" not in row:
            return set()
        names = [name for member in row["members"] for name in self._lessons_at[member]]
        common = {name for name in names if 2 * names.count(name) >= len(row["members"])}
        if "shared" in row:  # this member says more than its group does
            return common
        return common | self._lessons_at[row["anchor"]]

    def _verdict(self, name: str, anchors: list[str]) -> _Json:
        if name in self.stored:
            return {"verdict": "reinforce", "lesson": self.stored[name], "anchors": anchors}
        statement = self.key[name]["statement"]
        family = "recoveries" if self.key[name]["kind"] == "error" else "corrections"
        words = {"pattern": statement, "trigger": "working in this project", "action": statement, "name": name}
        return {"verdict": "new", "anchors": anchors, "family": family, **words}

    def _store(self) -> list[_Json]:
        lessons: list[_Json] = json.loads(self.project.run("list", "--json"))["lessons"]
        return lessons


def review_in_steps(project: ScratchProject, judge: KeyJudge, every: int) -> None:
    for start in range(0, len(project.sessions), every):
        project.add(project.sessions[start : start + every])
        is_done = False
        while not is_done:
            brief = json.loads(project.run("review", "prepare", "--json"))
            judge.answer(brief, project.run("review", "prepare"))
            is_done = not brief["remaining"]


def learn_at_once(project: ScratchProject, judge: KeyJudge) -> None:
    project.add(project.sessions)
    while (plan := json.loads(project.run("learn", "--dry-run", "--json")))["briefs"]:
        judge.answer(plan["briefs"][0], plan["texts"][0])


def measure(name: str, every: int, learn: bool) -> Score:
    with tempfile.TemporaryDirectory() as folder:
        project = ScratchProject(name, Path(folder))
        judge = KeyJudge(project)
        if learn:
            learn_at_once(project, judge)
        else:
            review_in_steps(project, judge, every)
        return judge.finish()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", nargs="*", default=NAMES, metavar="HISTORY")
    parser.add_argument("--every", type=int, default=10, metavar="N", help="review after every N sessions")
    parser.add_argument("--learn", action="store_true", help="review all sessions at once, in large briefs")
    parser.add_argument("--misses", action="store_true", help="list the lessons that were not heard")
    options = parser.parse_args()
    if not HISTORIES.is_dir():
        parser.error(f"the histories are not in {HISTORIES}")
    print(f"{'History':<28}{'Sessions':>9}{'Briefs':>8}{'Heard':>10}{'Chars a session':>17}{'Purity':>8}")
    total = Score()
    short = []
    for name in options.histories:
        score = measure(name, options.every, options.learn)
        if name == UNSEEN:
            score.misses = []
        print(score.line(f"{name} (unseen)" if name == UNSEEN else name), flush=True)
        total.add(score)
        if not score.is_enough:
            short.append(name)
    print(total.line("All"))
    if options.misses:
        print(*total.misses, sep="\n")
    if short:
        print(f"Short of a limit: {', '.join(short)}")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
