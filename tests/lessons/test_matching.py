from datetime import date

import pytest

from sessionwatch.lessons.evidence import confidence_for, has_decayed
from sessionwatch.lessons.lesson import new_lesson
from sessionwatch.lessons.matching import nearly_repeats


def lesson(action, trigger="Adding a dependency"):
    return new_lesson("corrections", date(2026, 1, 1), trigger=trigger, action=action)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Use pnpm, not npm", "Always use pnpm, never npm.", True),
        ("Run uv add, not pip install", "Use `uv add` instead of `pip install`", True),
        ("Run the migrations before the tests", "run migration before test", True),
        ("Run uv add, not pip install", "Run uv add PACKAGE, not pip install", True),
        ("依存関係はpnpmで追加する", "依存関係は必ずpnpmで追加する", True),
        ("Use pnpm, not npm", "Use npm, not pnpm", False),
        ("Use pnpm for all workspace packages", "Use yarn for all workspace packages", False),
        ("Commit the generated lock file", "Don't commit the generated lock file", False),
        ("Run the migrations before the tests", "Run the tests before the migrations", False),
        ("Run the migrations before the tests", "Run the migrations after the tests", False),
        ("Faça commit do arquivo gerado", "Não faça commit do arquivo gerado", False),
        ("Write the bindings in C++", "Write the bindings in C#", False),
        ("Run git push origin main", "Run git push --force origin main", False),
        ("Run git branch -d", "Run git branch -D", False),
        ("Pin Python to version 3.11", "Pin Python to version 3.12", False),
    ],
)
def test_near_repeats(one, other, expected):
    assert nearly_repeats(lesson(one), lesson(other)) is nearly_repeats(lesson(other), lesson(one)) is expected


def test_one_action_in_two_situations_is_two_lessons():
    assert not nearly_repeats(lesson("Ask first", "deleting a branch"), lesson("Ask first", "deleting a table"))


def test_confidence_steps():
    assert [confidence_for(count) for count in range(1, 7)] == [0.3, 0.5, 0.7, 0.7, 0.85, 0.85]


def test_decay_counts_whole_weeks_and_keeps_exactly_the_threshold():
    assert [has_decayed(0.3, date(2026, 1, 1), date(2026, 2, day)) for day in (11, 12)] == [False, True]
