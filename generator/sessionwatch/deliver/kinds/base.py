"""What a kind of delivery provides. A subclass is a kind, its fields are the options, and an instance is a delivery."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.deliver.request import Planning
from sessionwatch.deliver.stamp import Stamp, read_stamp, stamped
from sessionwatch.deliver.wording import plain_id, slug, with_steps
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import Lesson

K = TypeVar("K", bound="Kind")
F = TypeVar("F", bound="FileKind")


@dataclass(frozen=True)
class Kind(ABC):
    form: ClassVar[str]  # its name in KINDS, after `--as`, and in the store
    flags: ClassVar[tuple[str, ...]] = ()  # the flags of `approve` that describe it
    is_replayed: ClassVar[bool] = False  # whether it is tried on past sessions before it is approved
    shows_details: ClassVar[bool] = False  # whether the agent also reads the lesson's title, pattern and the like

    @classmethod
    @abstractmethod
    def plan(cls: type[K], planning: Planning, known: list[K]) -> list[K]:
        """Return the deliveries to store, or raise why there can be none.

        `known` holds those of this kind that the lesson has, or else the one that a review suggested.
        """

    @abstractmethod
    def sentence(self) -> str:
        """Return what this delivery does, for a person."""

    @property
    def stops(self) -> bool:
        """Whether it can stop the agent, which only a person may choose."""
        return False

    def arguments(self) -> list[str]:
        """Return the flags of `approve` that ask for these options."""
        return []

    def entries(self, lesson: Lesson) -> list[Trigger]:
        """Return what the hook needs to act on it."""
        return []

    def draft(self, planning: Planning) -> str:
        """Return what the agent will read."""
        return with_steps(planning.lesson)

    def place(self, planning: Planning) -> str:
        """Return where it lands, for a draft."""
        return self.sentence()

    def warnings(self, planning: Planning) -> list[str]:
        """Return what a person should know before approving it."""
        return []

    @classmethod
    def next_step(cls: type[K], lesson: Lesson, have: Sequence[Kind]) -> K | None:
        """Return a delivery of this kind that would do more than those that the lesson has."""
        return None

    def unknown_part(self) -> str:
        """Return what this release does not understand within its options, if anything."""
        return ""

    @classmethod
    def among(cls: type[K], deliveries: Sequence[Kind]) -> list[K]:
        return [delivery for delivery in deliveries if isinstance(delivery, cls)]

    @classmethod
    def from_options(cls: type[K], options: dict[str, Any]) -> K:
        """Read the stored options as the types of the fields' defaults. A single value stands for a list of one."""
        values: dict[str, Any] = {}
        for option in fields(cls):
            value = options.get(option.name)
            if not value:
                continue
            if isinstance(option.default, tuple):
                items = value if isinstance(value, list) else [value]
                values[option.name] = tuple(item if isinstance(item, dict) else str(item) for item in items)
            elif isinstance(option.default, bool):
                values[option.name] = True
            else:
                values[option.name] = str(value)
        return cls(**values)

    def stored(self) -> Delivery:
        options = {}
        for option in fields(self):
            if value := getattr(self, option.name):
                options[option.name] = list(value) if isinstance(value, tuple) else value
        return Delivery(self.form, options)


@dataclass(frozen=True)
class FileKind(Kind):
    """A kind that is a file of its own. A lesson has at most one of each such kind."""

    file: ClassVar[str]  # its path from the project's root, with {name} in it

    name: str = ""  # fixed at approval, so that rewording does not move the file

    @abstractmethod
    def body(self, project: Project, lesson: Lesson) -> str:
        """Return the file's text, without its stamp."""

    def inputs(self, project: Project, lesson: Lesson) -> list[str]:
        """Return what the stamp says that the file was made from. Any after the first are older releases' forms."""
        return [self.body(project, lesson)]

    def is_current(self, project: Project, lesson: Lesson, stamp: Stamp, text: str) -> bool:
        """Say whether a file that we wrote, and that nobody edited, can stay as it is."""
        return stamp.inputs == digest(self.inputs(project, lesson)[0])

    @property
    def is_external(self) -> bool:
        """Whether its file is outside the project."""
        return False

    @classmethod
    def glob(cls) -> str:
        return cls.file.format(name="learned-*")

    @classmethod
    def files_in(cls, project: Project) -> list[Path]:
        """Return the files of this kind that may be ours."""
        return sorted(Path(project.root).glob(cls.glob()))

    def render(self, project: Project, lesson: Lesson) -> str:
        return stamped(self.body(project, lesson), plain_id(lesson), self.inputs(project, lesson)[0])

    def draft(self, planning: Planning) -> str:
        return self.body(planning.project, planning.lesson).rstrip("\n")

    def place(self, planning: Planning) -> str:
        return self.file.format(name=self.safe_name(planning.lesson))

    def safe_name(self, lesson: Lesson) -> str:
        """Return its name. The store comes through git, so a name in it must not be able to lead anywhere else."""
        if re.fullmatch(r"learned-[a-z0-9-]+", self.name):
            return self.name
        return f"learned-{slug(lesson)}"

    def path(self, project: Project, lesson: Lesson) -> Path | None:
        """Return where its file is, or None if that is on another machine."""
        return Path(project.root, self.file.format(name=self.safe_name(lesson)))

    def with_free_name(
        self: F, project: Project, lesson: Lesson, taken: Collection[str], dest: Path | None = None
    ) -> F:
        """Return a copy whose name is not `taken`, and is not that of a person's own file or another lesson's."""
        base = self.safe_name(lesson)
        for number in count(1):
            name = base if number == 1 else f"{base}-{number}"
            path = Path(project.root, self.file.format(name=name))
            if dest:
                path = dest / name / path.name
            if name not in taken and _is_free(path, lesson):
                break
        return replace(self, name=name)

    @classmethod
    def names_of_others(cls, planning: Planning) -> set[str]:
        names = set()
        for other in planning.store:
            if other.id != planning.lesson.id:
                names |= {str(item.options.get("name")) for item in other.deliveries if item.form == cls.form}
        return names


def _is_free(path: Path, lesson: Lesson) -> bool:
    stamp = read_stamp(path)
    if stamp is None:
        return not path.exists()
    return stamp.lesson == plain_id(lesson)
