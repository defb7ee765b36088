"""Fit the weights that score prompts, and write them at the end of detect/prompts.py.

    python benchmarks/train_corrections.py CORPUS

The model is logistic regression, drawn towards the priors below and not towards zero: a corpus of a few hundred
prompts has too few of some plain cases, such as "we always use X", to learn them.
"""

from __future__ import annotations

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

from checkout import REPOSITORY
from sessionwatch.core import events
from sessionwatch.detect.prompts import features

TARGET = REPOSITORY / "generator" / "sessionwatch" / "detect" / "prompts.py"

PRIORS = {
    "bias": -2.8,
    "first": -1.5,
    "after_interrupt": 1.5,
    "feedback": 1.0,
    "mid_turn": 0.4,
    "answers_question": -0.3,
    "question": 0.0,
    "tiny": -1.0,
    "short": -0.4,
    "long": -0.5,
    "pasted": -1.0,
    "pointed": 1.2,
    "refusal": 2.0,
    "pause": 0.8,
    "prohibition": 1.0,
    "forbids": 0.8,
    "contrast": 1.2,
    "lasting": 0.8,
    "standing": 1.5,
    "custom": 1.5,
    "blame": 1.4,
    "challenge": 1.0,
    "reminder": 0.9,
    "fault": 1.2,
    "undo": 1.0,
    "trimming": 0.4,
    "dislike": 0.9,
    "ought": 0.5,
    "negation": 0.4,
    "narrowing": 0.3,
    "means": 0.8,
    "you": 0.2,
    "assent": -0.4,
    "praise": -0.8,
    "new_task": -0.6,
    "still_broken": -0.5,
}
PULL = 4.0  # of the priors: a variance of 0.25
FLAGGED_AT_LOW = 0.46
FLAGGED_AT_HIGH = 0.05
_CHANNELS = {"prompt": events.TYPED, "queued": events.QUEUED, "rejection_feedback": events.FEEDBACK}


@dataclass
class Example:
    owner: str
    features: set[str]
    positive: bool


@dataclass
class Model:
    weights: dict[str, float]
    cuts: tuple[float, float, float]

    def log_odds(self, example: Example) -> float:
        return sum(self.weights.get(name, 0.0) for name in sorted(example.features))


def read_examples(corpus: Path) -> list[Example]:
    examples = []
    for line in (corpus / "prompts.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        found = features(
            row["text"].strip(),
            previous=row["previous"] or "",
            first=row["first"],
            after_interrupt=row["after_interrupt"],
            channel=_CHANNELS[row["channel"]],
        )
        examples.append(Example(row["source"].split("/")[0], found, row["label"] in ("correction", "rule")))
    return examples


def train(examples: list[Example]) -> Model:
    """Newton steps on one weight at a time. The thresholds are chosen on the same examples."""
    weights = dict(PRIORS)
    odds = [sum(weights.get(name, 0.0) for name in sorted(example.features)) for example in examples]
    having = {name: [at for at, example in enumerate(examples) if name in example.features] for name in weights}
    for _ in range(40):
        for name, rows in having.items():
            chances = [1 / (1 + math.exp(-odds[at])) for at in rows]
            slope = sum(chances) - sum(examples[at].positive for at in rows) + PULL * (weights[name] - PRIORS[name])
            step = slope / (sum(chance * (1 - chance) for chance in chances) + PULL)
            weights[name] -= step
            for at in rows:
                odds[at] -= step
    return Model({name: round(weight, 2) for name, weight in weights.items()}, _cuts(odds))


def _cuts(odds: list[float]) -> tuple[float, float, float]:
    """`medium` is where the model expects the best F1, which moves less from corpus to corpus than the best seen."""
    ranked = sorted(odds, reverse=True)
    chances = [1 / (1 + math.exp(-each)) for each in ranked]
    total = sum(chances)
    best = max(range(1, len(ranked)), key=lambda count: sum(chances[:count]) / (count + total))
    places = (int(len(ranked) * FLAGGED_AT_LOW), best, int(len(ranked) * FLAGGED_AT_HIGH))
    low, medium, high = (round(ranked[place], 2) + 0.005 for place in places)  # between two sums of weights
    return round(low, 3), round(medium, 3), round(high, 3)


def source_of(model: Model) -> str:
    """Return detect/prompts.py with the model's numbers at its end."""
    code = TARGET.read_text(encoding="utf-8").partition("\nCUTS = ")[0]
    weights = "".join(f'    "{name}": {weight},\n' for name, weight in sorted(model.weights.items()))
    return f"{code}\nCUTS = {model.cuts}  # low, medium, high\nWEIGHTS = {{\n{weights}}}\n"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    TARGET.write_text(source_of(train(read_examples(Path(sys.argv[1])))), encoding="utf-8")
    print(f"Wrote {TARGET}")
