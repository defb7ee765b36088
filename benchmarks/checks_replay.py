"""How many of the answer key's repeats some checks would have stopped, or done the step for, in time.

    python benchmarks/checks_replay.py [HISTORY]...
    python benchmarks/checks_replay.py HISTORY --store observations.yml [--same same.json]

The first scores the key's own checks, and what replaying 50 checks costs beside one. The second scores the approved
and suggested checks of a store that a reviewer built for that history. A stored lesson stands for the lesson of the key
whose prompts or errors it cites. An audit's lessons cite none, so --same adds pairs, or corrects them, from a file:
{"STORED_ID": ["KEY_ID", ...]}.
"""

from __future__ import annotations

import argparse
import json
import resource
import statistics
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from histories import NAMES, ScratchProject
from sessionwatch.core.candidates import FAMILIES
from sessionwatch.core.startup import digest

ROUNDS = 3
MANY = 50
COLUMNS = {
    "sessions": "Sessions",
    "repeats": "Repeats",
    "stopped": "Stopped in time",
    "done": "Step done in time",
    "reminded": "Only reminded in time",
    "stops": "Stops",
}

Pairs = dict[str, list[str]]  # by a stored lesson's id, the ids of the key's lessons that it stands for


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", nargs="*", default=NAMES, metavar="HISTORY")
    parser.add_argument("--store", type=Path)
    parser.add_argument("--same", type=Path)
    options = parser.parse_args()
    if options.store and len(options.histories) != 1:
        parser.error("--store needs exactly one history")
    total: Counter[str] = Counter()
    print(f"| History | {' | '.join(COLUMNS.values())} |\n|---|{'--:|' * len(COLUMNS)}")
    remark = ""
    for name in options.histories:
        with tempfile.TemporaryDirectory() as folder:
            project = ScratchProject(name, Path(folder))
            project.add(project.sessions)
            if options.store:
                pairs = use_store(project, options.store)
                pairs |= json.loads(options.same.read_text(encoding="utf-8")) if options.same else {}
                remark = f"Stored lessons, and the key's that they stand for: {json.dumps(pairs)}"
            else:
                pairs = use_key(project)
                remark = remark or cost_of_many(project)
            figures = score(project, pairs)
        total.update(figures)
        print(_row(name, figures), flush=True)
    print(_row("All", total))
    print(f"Stopped or done in time: {(total['stopped'] + total['done']) / total['repeats']:.1%} of the repeats.")
    print(remark)


def use_key(project: ScratchProject) -> Pairs:
    """Store each lesson of the key with its checks."""
    lessons, pairs = [], {}
    for number, lesson in enumerate(project.answer_key()):
        words = {"trigger": f"lesson {number} of the key", "action": f"Follow lesson {number}"}
        lessons.append({"id": f"c{number:07x}", **words, "suggestedChecks": lesson.get("checks") or []})
        pairs[lessons[-1]["id"]] = [lesson["id"]]
    _write_store(project, json.dumps({"corrections": lessons}))
    return pairs


def use_store(project: ScratchProject, path: Path) -> Pairs:
    """Store a reviewer's lessons. Each stands for one lesson of the key at most, since a prompt may hold several."""
    text = path.read_text(encoding="utf-8")
    _write_store(project, text)
    store, key = yaml.safe_load(text), project.answer_key()
    pairs: Pairs = {}
    for lesson in (lesson for family in FAMILIES for lesson in store.get(family) or []):
        evidence = lesson.get("evidence") or []
        cited = {anchor for sighting in evidence for anchor in sighting.get("anchors") or []}
        likeness = {}
        for known in key:
            sessions = {each["session"] for each in known["sightings"]}
            shared = {each["session"] for each in known["sightings"] if digest(each["anchor"]) in cited}
            if shared and 2 * len(shared) >= min(len(sessions), len(evidence)):
                likeness[known["id"]] = len(shared) / max(len(sessions), len(evidence))
        pairs[lesson["id"]] = sorted(likeness, key=likeness.__getitem__)[-1:]
    return pairs


def score(project: ScratchProject, pairs: Pairs) -> Counter[str]:
    """Return the figures for one history. A stop is a lesson and a session, later than the lesson's first."""
    result = json.loads(project.run("replay", "--json"))
    started = {session.id: session.started for session in project.sessions}
    figures = Counter(sessions=result["sessions"])
    for lesson in project.answer_key():
        firings: dict[str, list[dict[str, str]]] = {"stopped": [], "done": [], "reminded": []}
        for row in result["checks"]:
            if lesson["id"] in pairs.get(row["lesson"], []):
                firings[{"run": "done", "remind": "reminded"}.get(row["check"]["then"], "stopped")] += row["fired"]
        first_firings = {kind: _earliest(fired) for kind, fired in firings.items()}
        sightings = _earliest(lesson["sightings"])
        first, *repeats = sorted(sightings, key=started.__getitem__)
        figures["repeats"] += len(repeats)
        figures["stops"] += sum(started[session] > started[first] for session in first_firings["stopped"])
        for session in repeats:
            spoke = [kind for kind, times in first_firings.items() if session in times]
            figures.update([kind for kind in spoke if first_firings[kind][session] <= sightings[session]][:1])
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


def _write_store(project: ScratchProject, text: str) -> None:
    store = project.root / ".ai-engineering" / "observations" / "observations.yml"
    store.parent.mkdir(parents=True, exist_ok=True)
    store.write_text(text, encoding="utf-8")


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
    return f"| {name} | {' | '.join(str(figures[column]) for column in COLUMNS)} |"


if __name__ == "__main__":
    main()
