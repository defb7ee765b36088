"""Rules: one-line conventions, each in a file of its own so that teammates' rules merge."""

from __future__ import annotations

import json

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.deliver.stamp import stamped
from sessionwatch.deliver.wording import inert, plain_id, statement
from sessionwatch.lessons.delivery import RULE, Delivery
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store

BUDGET_CHARS = 6000  # rules are read in every session, and many of them drown each other


def rule_line(lesson: Lesson) -> str:
    return f"- {inert(statement(lesson))}"


def render_rule(lesson: Lesson, delivery: Delivery) -> str:
    scope = "".join(f"  - {json.dumps(path, ensure_ascii=False)}\n" for path in delivery.paths)
    text = (f"---\npaths:\n{scope}---\n\n" if scope else "") + rule_line(lesson)
    return stamped(text, plain_id(lesson), text)


def approved_rules(store: Store) -> list[tuple[Lesson, Delivery]]:
    found = [(lesson, delivery) for lesson in store for delivery in lesson.deliveries if delivery.form == RULE]
    return sorted(found, key=lambda rule: rule[0].id)


def check_budget(store: Store, lesson: Lesson) -> None:
    """Refuse if `lesson`, as a rule, does not fit beside the other rules."""
    others = sum(len(rule_line(other)) for other, _ in approved_rules(store) if other.id != lesson.id)
    if others + len(rule_line(lesson)) > BUDGET_CHARS:
        raise SessionwatchError(
            f"The rules in .claude/rules already take {others:,} of their budget of {BUDGET_CHARS:,} characters. "
            f"Retire one (`sessionwatch report` lists stale ones), or approve {lesson.id} with --as skill."
        )
