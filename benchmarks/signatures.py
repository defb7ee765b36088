"""Measure error signatures on the failed commands of real transcripts.

    python benchmarks/signatures.py FOLDER

There are no labels for "the same error", so two outputs are compared whole, which a signature never does: they are
repeats if they share nearly all of their words, and different if they share few.
"""

from __future__ import annotations

import re
import sys
from itertools import combinations
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "generator"))

from sessionwatch.core import events
from sessionwatch.history.scan import named_transcripts
from sessionwatch.shell.signature import signature

REPEAT, DIFFERENT = 0.9, 0.5


def failures(folder: Path) -> list[str]:
    stream = (event for transcript in named_transcripts([folder]) for event in transcript.events())
    return [event.text for event in stream if event.outcome == events.FAILED and event.action == events.RUN]


def elsewhere(output: str) -> str:
    """The same output on another day and another machine."""
    output = re.sub(r"/(?:Users|home)/\w+/", "/srv/ci/build-7/", output)
    output = re.sub(r"(?<=[:(])\d+(?=[:,)])|(?<=line )\d+", lambda match: str(int(match[0]) + 117), output)
    output = re.sub(r"\d+(?:\.\d+)?(?=m?s\b)", "8.25", output)
    return re.sub(r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b", lambda match: match[0][::-1], output)


def measure(folder: Path) -> dict[str, tuple[int, int]]:
    """Each figure as a count and the total that it is out of."""
    outputs = failures(folder)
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


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for name, (count, total) in measure(Path(sys.argv[1])).items():
        print(f"{name}: {count:,} of {total:,}")
