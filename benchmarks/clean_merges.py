"""How often git merges two teammates' independent reviews without a conflict.

.venv/bin/python benchmarks/clean_merges.py
"""

from __future__ import annotations

import os
import random
import subprocess
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

import checkout  # noqa: F401, it makes the source importable
from sessionwatch.core.project import Project
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import Lesson, new_lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.proposals import evaluate

SIZES = (5, 30, 100)
TRIALS = 100
FAMILIES = ("corrections", "corrections", "corrections", "recoveries", "recoveries", "workflows")
TODAY = date(2026, 6, 30)

# From the store's lessons, what each of two reviews reinforces. None stands for a new lesson.
Pick = Callable[[list[str]], tuple[list[str | None], list[str | None]]]
CASES: dict[str, Pick] = {
    "each adds a lesson": lambda ids: ([None], [None]),
    "each reinforces another lesson": lambda ids: ([ids[0]], [ids[1]]),
    "each adds one and reinforces two others": lambda ids: ([None, *ids[:2]], [None, *ids[2:4]]),
    "both reinforce the same lesson": lambda ids: ([ids[0]], [ids[0]]),
}


def clean_share(size: int, pick: Pick, trials: int = TRIALS) -> tuple[float, float]:
    """The share of merges without a conflict: in observations.yml, and in any file."""
    conflicts = [_conflicts(size, pick, random.Random(f"{size} {trial}")) for trial in range(trials)]
    return sum("observations.yml" not in names for names in conflicts) / trials, conflicts.count([]) / trials


def _conflicts(size: int, pick: Pick, chance: random.Random) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        _git(folder, "init", "-q", "-b", "ours")
        library = Library(project)
        for _ in range(size):  # most lessons are seen once or twice
            day = TODAY - timedelta(days=chance.randrange(7, 40))
            library.store.put(_seen(_invent(chance, day), chance, day, chance.choice([1, 1, 1, 2, 2, 3, 5])))
        _commit(library)
        _git(folder, "branch", "theirs")
        ids = chance.sample([lesson.id for lesson in library], size)
        for branch, lesson_ids in zip(("ours", "theirs"), pick(ids)):
            _git(folder, "switch", "-q", branch)
            library, day = Library(project), TODAY - timedelta(days=chance.randrange(3))
            for lesson_id in lesson_ids:
                library.store.put(_seen(library.require(lesson_id) if lesson_id else _invent(chance, day), chance, day))
            _commit(library)
        _git(folder, "merge", "-q", "--no-edit", "ours", check=False)
        return [Path(name).name for name in _git(folder, "diff", "--name-only", "--diff-filter=U").split()]


def _invent(chance: random.Random, day: date) -> Lesson:
    words = {key: f"{key} {chance.getrandbits(48):x}" for key in ("pattern", "trigger", "action")}
    return new_lesson(chance.choice(FAMILIES), day, **words)


def _seen(lesson: Lesson, chance: random.Random, day: date, sessions: int = 1) -> Lesson:
    """As `review apply` changes a lesson."""
    hashes = [[f"{chance.getrandbits(48):012x}" for _ in range(2)] for _ in range(sessions)]
    sightings = [Sighting(session, str(day), frozenset([anchor])) for session, anchor in hashes]
    return lesson.with_evidence(sightings).changed(reviewedOn=str(day))


def _commit(library: Library) -> None:
    evaluate(library.store, library.proposals, WrittenLessons(library.project))
    library.save()
    _git(library.project.root, "add", "-A")
    _git(library.project.root, "commit", "-q", "-m", "Review")


def _git(folder: str, *arguments: str, check: bool = True) -> str:
    command = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", *arguments]
    env = {"PATH": os.environ["PATH"], "HOME": folder, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(command, cwd=folder, env=env, check=check, capture_output=True, text=True).stdout


if __name__ == "__main__":
    print(f"Clean merges of {TRIALS}: all files (observations.yml alone), at {', '.join(map(str, SIZES))} lessons")
    for name, case in CASES.items():
        shares = [clean_share(size, case) for size in SIZES]
        print(f"{name:<42}", *(f"{every:>5.0%} ({store:.0%})" for store, every in shares), flush=True)
