"""Score the detectors on a labelled corpus.

python benchmarks/detection.py CORPUS
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import checkout  # noqa: F401, it makes the source importable
from sessionwatch.core.candidates import THRESHOLDS
from sessionwatch.core.config import Config
from sessionwatch.sessions.scan import scan
from sessionwatch.sessions.sessions import named_sessions
from train_corrections import read_examples, train


def score_corrections(corpus: Path) -> dict[str, dict[str, float]]:
    """Each owner's prompts are judged by weights and thresholds that were fitted without them."""
    examples = read_examples(corpus)
    flagged: dict[str, list[bool]] = {threshold: [] for threshold in THRESHOLDS}
    for owner in sorted({example.owner for example in examples}):
        model = train([example for example in examples if example.owner != owner])
        held_out = [example for example in examples if example.owner == owner]
        for threshold, cut in zip(THRESHOLDS, model.cuts):
            flagged[threshold] += [example.positive for example in held_out if model.log_odds(example) >= cut]
    positives = sum(example.positive for example in examples)
    return {
        threshold: {
            "precision": sum(hits) / len(hits),
            "recall": sum(hits) / positives,
            "f1": 2 * sum(hits) / (len(hits) + positives),
            "flagged": len(hits) / len(examples),
        }
        for threshold, hits in flagged.items()
    }


def score_recoveries(corpus: Path, threshold: str) -> dict[str, int]:
    """A fix is right when at least half of the calls that we name are among the labelled ones."""
    labels = [json.loads(line) for line in (corpus / "recoveries.jsonl").read_bytes().splitlines()]
    result = scan(None, named_sessions([corpus / "transcripts"]), Config(extraction_threshold=threshold))
    fixes = {each.anchor: each.fixed_by for each in result.candidates if each.fixed_by}
    proposed = [label for label in labels if label["tool_use_id"] in fixes]
    right = [
        label
        for label in proposed
        if 2 * len(set(fixes[label["tool_use_id"]]) & set(label["fixed_by"] or ())) >= len(fixes[label["tool_use_id"]])
    ]
    return {
        "proposed": len(proposed),
        "right_fix": len(right),
        "reusable": sum(label["reusable"] for label in labels),
        "reusable_found": sum(label["reusable"] for label in proposed),
        "reusable_right_fix": sum(label["reusable"] for label in right),
        "bypasses": sum(label["kind"] == "guard_bypass" for label in proposed),
    }


def main(corpus: Path) -> None:
    print("Corrections, leaving one owner out")
    for threshold, figures in score_corrections(corpus).items():
        print(f"  {threshold:<8}" + "  ".join(f"{name} {value:.2f}" for name, value in figures.items()))
    print("Recoveries, among the labelled failures")
    for threshold in THRESHOLDS:
        counts = score_recoveries(corpus, threshold)
        print(f"  {threshold:<8}" + "  ".join(f"{name} {value}" for name, value in counts.items()))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
