"""How many repeated lessons the answer key's checks would have stopped in time, and at the price of how many stops.

Also what replaying 50 checks costs beside replaying one. Run: python benchmarks/checks_replay.py [HISTORY]...
"""

from __future__ import annotations

import json
import resource
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from histories import NAMES, ScratchProject

ROUNDS = 3
MANY = 50


def main(names: list[str]) -> None:
    total: Counter[str] = Counter()
    print(
        "| History | Sessions | Repeats | Stopped in time | Only reminded in time | Stops |\n|---|--:|--:|--:|--:|--:|"
    )
    cost = ""
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            project = ScratchProject(name, Path(folder))
            project.add(project.sessions)
            figures = score(project)
            if name == names[0]:
                cost = cost_of_many(project)
        total.update(figures)
        print(_row(name, figures), flush=True)
    print(_row("All", total))
    print(cost)


def score(project: ScratchProject) -> Counter[str]:
    """Return the figures for one history. Each lesson is stored with its checks, so that they share its one hold."""
    key = project.answer_key()
    result = _replayed(project, key)
    started = {session.id: session.started for session in project.sessions}
    figures = Counter(sessions=result["sessions"])
    for number, lesson in enumerate(key):
        rows = [row for row in result["checks"] if row["lesson"] == _lesson_id(number)]
        stops = _first_firings([row for row in rows if row["check"]["then"] != "remind"])
        reminders = _first_firings([row for row in rows if row["check"]["then"] == "remind"])
        sightings = _earliest(lesson["sightings"])
        first, *repeats = sorted(sightings, key=started.__getitem__)
        figures["repeats"] += len(repeats)
        figures["stops"] += sum(started[session] > started[first] for session in stops)
        for session in repeats:
            if session in stops and stops[session] <= sightings[session]:
                figures["stopped"] += 1
            elif session in reminders and reminders[session] <= sightings[session]:
                figures["reminded"] += 1
    return figures


def cost_of_many(project: ScratchProject) -> str:
    """Return, in words, the CPU of replaying the key's first 50 checks against that of its first alone."""
    checks = [check for lesson in project.answer_key() for check in lesson.get("checks") or []][:MANY]
    one, many = [], []
    for _ in range(ROUNDS):
        one.append(_cpu(project, checks[:1]))
        many.append(_cpu(project, checks))
    ratio = statistics.median(many) / statistics.median(one)
    return f"On {project.name}, {len(checks)} checks cost {ratio:.2f} x one ({statistics.median(one):.1f} s of CPU)."


def _replayed(project: ScratchProject, key: list[dict[str, Any]]) -> dict[str, Any]:
    lessons = []
    for number, lesson in enumerate(key):
        words = {"trigger": f"lesson {number} of the key", "action": f"Follow lesson {number}"}
        lessons.append({"id": _lesson_id(number), **words, "suggestedChecks": lesson.get("checks") or []})
    store = project.root / ".ai-engineering" / "observations" / "observations.yml"
    store.parent.mkdir(parents=True, exist_ok=True)
    store.write_text(json.dumps({"corrections": lessons}), encoding="utf-8")
    result: dict[str, Any] = json.loads(project.run("replay", "--json"))
    assert len(result["checks"]) == sum(len(lesson["suggestedChecks"]) for lesson in lessons)
    return result


def _lesson_id(number: int) -> str:
    return f"c{number:07x}"


def _first_firings(rows: list[dict[str, Any]]) -> dict[str, str]:
    return _earliest([firing for row in rows for firing in row["fired"]])


def _earliest(moments: list[dict[str, str]]) -> dict[str, str]:
    """Return the time of each session's first moment."""
    first: dict[str, str] = {}
    for moment in sorted(moments, key=lambda moment: moment["timestamp"]):
        first.setdefault(moment["session"], moment["timestamp"])
    return first


def _cpu(project: ScratchProject, checks: list[dict[str, Any]]) -> float:
    arguments = [word for check in checks for word in ("--check", json.dumps(check))]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = json.loads(project.run("replay", "--json", *arguments))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert len(result["checks"]) == len(checks)
    assert result["sessions"]
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _row(name: str, figures: Counter[str]) -> str:
    columns = ("sessions", "repeats", "stopped", "reminded", "stops")
    return f"| {name} | {' | '.join(str(figures[column]) for column in columns)} |"


if __name__ == "__main__":
    main(sys.argv[1:] or list(NAMES))
