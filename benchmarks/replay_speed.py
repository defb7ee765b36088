"""What ten times both the checks and the sessions cost `replay` and `approve`, in CPU time.

Each check watches one package of an invented project, and each session works in three packages, so the number of
firings grows with the sessions alone. Run: python benchmarks/replay_speed.py [--source ANOTHER_CHECKOUT/generator]
"""

from __future__ import annotations

import argparse
import json
import random
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from checkout import REPOSITORY
from sessionwatch.core import events
from support.sessions import Session
from support.workspace import Workspace

SIZES = ((20, 100), (200, 1000))  # checks and sessions
MOST_GROWTH = 15
NO_PIP = {"at": "command", "match": ["pip install"], "then": "deny"}


def check(number: int) -> dict[str, Any]:
    files, tests = [f"pkg{number}/**"], [f"make test{number}"]
    forms = [
        {"at": "finish", "if": {"changed": files}, "unless": {"passed": tests}, "then": "hold"},
        {"at": "command", "match": ["git commit"], "if": {"changed": files}, "unless": {"ran": tests}, "then": "hold"},
        {"at": "edit", "match": files, "if": {"text": ["console.log("]}, "then": "deny"},
        {"at": "command", "match": [f"tool{number} deploy"], "then": "ask"},
        {"at": "prompt", "match": [f"package {number} release"], "then": "remind"},
    ]
    return forms[number % len(forms)]


def project_of(folder: Path, checks: int, sessions: int) -> Workspace:
    project, chance = Workspace(folder), random.Random(0)
    approved = {"status": "approved", "approvedAt": events.timestamp(time.time())}
    lessons = [{"id": "cnew", "trigger": "Adding a dependency", "action": "Use uv"}]
    for number in range(checks):
        words = {"trigger": f"Working in pkg{number}", "action": f"Take step {number}"}
        lessons.append({"id": f"c{number:08d}", **words, **approved, "checks": [check(number)]})
    project.write(project.store, json.dumps({"schemaVersion": "2.0", "corrections": lessons}))
    for _ in range(sessions):
        session = Session(project, days_ago=chance.uniform(1, 20))
        for number in chance.sample(range(checks), 3):
            session.prompt(f"Prepare the package {number} release")
            for _ in range(3):
                session.edit(f"pkg{number}/{chance.randrange(99)}.ts", new=chance.choice(["console.log(1)", "b"]))
                session.run(chance.choice(["ls", "pip install a", f"make test{number}", f"tool{number} deploy"]))
            session.run("git commit -am work")
            session.reply("Done.")
    return project


def timed(project: Workspace, source: Path, *arguments: str) -> tuple[float, Any]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = project.run(sys.executable, "-m", "sessionwatch", *arguments, "--json", env={"PYTHONPATH": str(source)})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, json.loads(done.stdout)


def costs(checks: int, sessions: int, source: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        project = project_of(Path(folder), checks, sessions)
        timed(project, source, "sync")
        replaying, replayed = timed(project, source, "replay")
        approving, approved = timed(project, source, "approve", "cnew", "--check", json.dumps(NO_PIP))
    speaking = sum(bool(row["fired"]) for row in replayed["checks"])
    if (replayed["sessions"], approved["trial"]["sessions"]) != (sessions, sessions) or speaking < 0.9 * checks:
        raise SystemExit("A timed command did not do its work.")
    return {"replay": replaying, "approve": approving}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=REPOSITORY / "generator")
    source = parser.parse_args().source
    small, large = (costs(checks, sessions, source) for checks, sessions in SIZES)
    for command in small:
        growth = large[command] / small[command]
        print(f"{command}: {small[command]:.1f} s, then {large[command]:.1f} s, which is {growth:.1f} times as much")
    if any(large[command] > MOST_GROWTH * small[command] for command in small):
        raise SystemExit(f"One of them grew more than {MOST_GROWTH} times.")


if __name__ == "__main__":
    main()
