"""What a person asks of `approve`, and what a kind of delivery may look at while it plans."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sessionwatch.core.project import Project
from sessionwatch.formats.yamlfile import parse_yaml
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store


@dataclass(frozen=True)
class Request:
    """The flags of `approve`."""

    forms: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    ask: bool = False
    once: bool = False
    dest: Path | None = None
    force: bool = False
    checks: tuple[Any, ...] = ()  # parsed, but not yet validated

    def flags_given(self) -> list[str]:
        """Return those that describe a delivery."""
        values = {
            "--command": self.commands,
            "--path": self.paths,
            "--ask": self.ask,
            "--once": self.once,
            "--dest": self.dest,
            "--check": self.checks,
        }
        return [flag for flag, value in values.items() if value]


@dataclass(frozen=True)
class Planning:
    project: Project
    store: Store
    lesson: Lesson
    request: Request


def parse_checks(texts: Iterable[str]) -> tuple[Any, ...]:
    """Return the values of `--check`, each of which is JSON or YAML for a check or a list of them."""
    checks: list[Any] = []
    for text in texts:
        value = parse_yaml(text, "--check")
        if isinstance(value, list) and value:
            checks += value
        else:
            checks.append(value)
    return tuple(checks)
