"""Measure error signatures and hidden failures on the commands of real transcripts.

    python benchmarks/signatures.py FOLDER

There are no labels for "the same error", so two outputs are compared whole, which a signature never does: they are
repeats if they share nearly all of their words, and different if they share few.

For hidden failures the exit code is the label. Each test, lint or build that ran with nothing to hide its exit code
is judged again as if its whole line had been piped into `tail`, from the output's last lines alone.
"""

from __future__ import annotations

import re
import sys
from itertools import combinations
from pathlib import Path

import checkout  # noqa: F401, it makes the source importable
from sessionwatch.core import events
from sessionwatch.sessions.sessions import named_sessions
from sessionwatch.shell.programs import does_work
from sessionwatch.shell.results import ResultFacts
from sessionwatch.shell.signature import signature
from sessionwatch.shell.syntax import parse

REPEAT, DIFFERENT = 0.9, 0.5
TAIL_LINES = 20

_CHECK = re.compile(r"\b(?:test|lint|build|vet|typecheck|tsc|vitest|pytest|golangci-lint)\b")


def runs(folder: Path) -> list[events.Event]:
    """Return the result of each command, once even if a fork repeats it."""
    found = {}
    for transcript in named_sessions([folder]):
        for event in transcript.events():
            if event.kind == events.RESULT and event.action == events.RUN:
                found[event.id] = event
    return list(found.values())


def elsewhere(output: str) -> str:
    """Return the same output on another day and another machine."""
    output = re.sub(r"/(?:Users|home)/\w+/", "/srv/ci/build-7/", output)
    output = re.sub(r"(?<=[:(])\d+(?=[:,)])|(?<=line )\d+", lambda match: str(int(match[0]) + 117), output)
    output = re.sub(r"\d+(?:\.\d+)?(?=m?s\b)", "8.25", output)
    return re.sub(r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b", lambda match: match[0][::-1], output)


def measure_signatures(results: list[events.Event]) -> dict[str, tuple[int, int]]:
    """Return each figure as a count and the total that it is out of."""
    outputs = [event.text for event in results if event.outcome == events.FAILED]
    signed = [(signature(text), set(re.findall(r"[^\W\d_]{2,}", text.lower())), text) for text in outputs]
    signed = [entry for entry in signed if entry[0]]
    pairs = [(a[0] == b[0], len(a[1] & b[1]) / len(a[1] | b[1])) for a, b in combinations(signed, 2)]
    repeats = [same for same, overlap in pairs if overlap >= REPEAT]
    different = [same for same, overlap in pairs if overlap < DIFFERENT]
    moved = [signature(elsewhere(text)) == known for known, _, text in signed if elsewhere(text) != text]
    return {
        "failed commands with a signature": (len(signed), len(outputs)),
        "pairs of repeats that share one": (sum(repeats), len(repeats)),
        "kept when paths, line numbers, times and ids change": (sum(moved), len(moved)),
        "pairs of different outputs that share one": (sum(different), len(different)),
    }


def is_bare_check(line: str) -> bool:
    """Return whether the line ends in a test, a lint or a build, and hides no exit code."""
    commands = parse(line)
    if not commands or re.search(r"[|;\n]", line) or not does_work(commands[-1].words):
        return False
    return commands[-1].program != "git" and bool(_CHECK.search(" ".join(commands[-1].words[:3])))


def seems_failed_behind_tail(event: events.Event) -> bool:
    lines = [line for line in event.text.splitlines() if not line.startswith("Exit code")]
    piped = events.Event(events.RESULT, command=f"({event.command}) | tail", text="\n".join(lines[-TAIL_LINES:]))
    return ResultFacts(piped).hidden


def measure_hidden_failures(results: list[events.Event]) -> dict[str, tuple[int, int]]:
    checks = [event for event in results if is_bare_check(event.command)]
    failed = [seems_failed_behind_tail(event) for event in checks if event.outcome == events.FAILED]
    passed = [seems_failed_behind_tail(event) for event in checks if event.outcome == events.OK]
    return {
        "failed checks that are known as such behind a pipe": (sum(failed), len(failed)),
        "passed checks that are taken for failed": (sum(passed), len(passed)),
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    results = runs(Path(sys.argv[1]))
    for name, (count, total) in {**measure_signatures(results), **measure_hidden_failures(results)}.items():
        print(f"{name}: {count:,} of {total:,}")
