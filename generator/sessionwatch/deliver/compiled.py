"""Compile approved guards and recalls into triggers.json; `enforce.triggers` reads it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from sessionwatch.deliver.wording import with_steps
from sessionwatch.enforce import triggers
from sessionwatch.lessons.delivery import GUARD, RECALL
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store


def render_rules_json(store: Store) -> str | None:
    """A line for each rule, in the order of their ids, so that git can merge it. None if there are none."""
    found = [rule for lesson in sorted(store, key=lambda lesson: lesson.id) for rule in _rules_of(lesson)]
    lines = ",\n".join(json.dumps(rule, ensure_ascii=False) for rule in found)
    return f'{{"version": {triggers.VERSION}, "rules": [\n{lines}\n]}}\n' if found else None


def _rules_of(lesson: Lesson) -> Iterator[dict[str, Any]]:
    for delivery in lesson.deliveries:
        matcher = {key: value for key, value in delivery.stored().items() if key not in ("as", "name", "external")}
        if delivery.form in (GUARD, RECALL):
            yield {"lesson": lesson.id, "as": delivery.form, **matcher, "text": with_steps(lesson)}
        elif delivery.paths:
            yield {"lesson": lesson.id, "as": triggers.SCOPE, **matcher}
