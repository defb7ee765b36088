"""How `report` and the log's expiry grow, in CPU time and peak memory.

python benchmarks/report_speed.py [--source ANOTHER_CHECKOUT/generator]
"""

from __future__ import annotations

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import yaml

from checkout import REPOSITORY
from sessionwatch.core import events
from sessionwatch.core.startup import digest
from support.workspace import Workspace

DAY = 24 * 60 * 60
PROGRAMS = ["git commit", "git push", "pytest", "npm test", "make", "go test"]
EVENTS_A_SESSION = 200
RECORDS = ".git/sessionwatch/records"
# A child's peak memory starts at its parent's, so the parent must be small.
METER = """
import os, sys
usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2]
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def run(project: Workspace, source: Path, *arguments: str, stdin: str = "") -> Cost:
    command = [sys.executable, "-S", "-c", METER, sys.executable, *arguments]
    env = {**project.env, "PYTHONPATH": str(source)}
    done = subprocess.run(command, input=stdin, cwd=project.root, env=env, capture_output=True, text=True)
    seconds, kilobytes = map(float, done.stderr.split()[-2:])
    return Cost(seconds, kilobytes / 1024, done.stdout)


def report(project: Workspace, source: Path, lessons: int) -> Cost:
    page = str(project.home / "page.html")
    cost = run(project, source, "-m", "sessionwatch", "report", "--json", "--html", page)
    rows = json.loads(cost.output)["lessons"]
    if len(rows) != lessons or not all(row["after"]["chances"] for row in rows):
        raise SystemExit("The report did not do its work.")
    return cost


def with_lessons(folder: Path, count: int) -> Workspace:
    """Return a project in which every session is a chance for most lessons: the worst case."""
    project = Workspace(folder)
    lessons = []
    for number in range(count):
        lesson = {"id": f"c{number:08d}", "trigger": "Working", "action": f"Take step {number}", "evidence": []}
        lesson |= {"status": "approved", "approvedAt": events.timestamp(time.time() - 15 * DAY), "deliveries": ["rule"]}
        if number % 2:
            lesson["programs"] = [PROGRAMS[number % len(PROGRAMS)], "pytest", f"tool{number}"]
        lessons.append(lesson)
    project.write(project.store, yaml.safe_dump({"schemaVersion": "2.0", "corrections": lessons}))
    return project


def add_records(project: Workspace, count: int) -> None:
    shuffler = random.Random(0)
    private = project.log.parent / "sessionwatch"
    for number in range(count):
        when = events.timestamp(time.time() - 30 * DAY * number / count)
        programs = shuffler.sample(PROGRAMS, 3)
        name = f"{digest(str(number))}.json"
        span = {"started": when, "ended": when}
        ran = dict.fromkeys(programs, when)
        record = {**span, "reviewed": when, "times": {"ran": ran, "reviewed": ran}}
        project.write(project.root / RECORDS / name, json.dumps(record))
        project.write(private / "reviewed" / name, json.dumps({**span, "count": 1, "programs": programs}))


def add_log(project: Workspace, count: int, days_ago: float) -> None:
    project.log.parent.mkdir(parents=True, exist_ok=True)
    start = time.time() - days_ago * DAY
    with project.log.open("w") as log:
        for number in range(count):
            event = {"timestamp": events.timestamp(start + number / 10), "kind": "result" if number % 2 else "call"}
            event |= {"host": "claude", "session": f"session-{number // EVENTS_A_SESSION}", "id": f"call-{number // 2}"}
            print(json.dumps({**event, "tool": "Bash", "programs": ["pytest"], "outcome": "ok"}), file=log)


def expiry(project: Workspace, source: Path, count: int) -> list[Cost]:
    """Return the cost of each session start until the expired events are gone."""
    add_log(project, count, days_ago=45)
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "today", "cwd": str(project.root)})
    costs = []
    while project.log.stat().st_size > 10_000:
        size = project.log.stat().st_size
        costs.append(run(project, source, str(source.parent / "hooks" / "entry.py"), stdin=payload))
        if project.log.stat().st_size >= size:
            raise SystemExit(f"A session start took {costs[-1]} and made no progress.")
    recorded = len(list(project.root.glob(f"{RECORDS}/*.json")))
    if recorded != count // EVENTS_A_SESSION:
        raise SystemExit(f"Only {recorded} sessions reached the records.")
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=REPOSITORY / "generator")
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as scratch:
        costs = {}
        for lessons, sessions in ((20, 1000), (20, 10_000), (200, 10_000)):
            project = with_lessons(Path(scratch, f"{lessons}-{sessions}"), lessons)
            add_records(project, sessions)
            costs[lessons, sessions] = report(project, source, lessons)
            print(f"report --html, {lessons} lessons and {sessions:,} sessions: {costs[lessons, sessions]}", flush=True)
        growth = costs[200, 10_000].seconds / costs[20, 1000].seconds
        print(f"Ten times the lessons and the sessions cost {growth:.1f} times as much.")
        for count in (30_000, 300_000):
            project = with_lessons(Path(scratch, f"log-{count}"), 2)
            add_records(project, 10)
            add_log(project, count, days_ago=10)
            print(f"report --html, {count:,} events in the log: {report(project, source, 2)}", flush=True)
        steps = expiry(Workspace(Path(scratch, "expiry")), source, 300_000)
        print(f"Expiry of 300,000 events: {len(steps)} session starts, the costliest {max(steps)}")
    if growth > 10:
        raise SystemExit("The report grows faster than its data.")


if __name__ == "__main__":
    main()
