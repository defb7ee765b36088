"""How far lessons reach: where one will not go although its user thinks so, and what they all cost in context."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sessionwatch.checks import triggers
from sessionwatch.core.git import ignored
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted, read_bytes
from sessionwatch.deliver import RULE, SHORTCUT, SKILL
from sessionwatch.deliver.agents_md import agents_file, with_block
from sessionwatch.deliver.deliveries import entries_of, known
from sessionwatch.deliver.learned import FILES, name_of, place_of, skill_parts
from sessionwatch.deliver.wording import plain_id, statement, with_steps
from sessionwatch.generated.changes import some_of
from sessionwatch.lessons.lesson import Lesson

CODEX_READS_BYTES = 32 * 1024  # of AGENTS.md, unless its project_doc_max_bytes is raised
MOST_NAMED = 3


@dataclass
class Cost:
    """The characters of approved text that Claude Code's model reads. The client adds a line to name each file."""

    by_lesson: dict[str, int] = field(default_factory=dict)  # in every session: rules, and skills' descriptions
    on_demand: int = 0  # if every other delivery came up once

    @property
    def always(self) -> int:
        return sum(self.by_lesson.values())

    def sentence(self) -> str:
        return (
            f"Approved lessons add {self.always:,} characters to every session, and {self.on_demand:,} when they apply."
        )

    def as_json(self) -> dict[str, int]:
        return {"always": self.always, "on_demand": self.on_demand}


def context_cost(lessons: Iterable[Lesson]) -> Cost:
    cost = Cost()
    for lesson in lessons:
        cost.by_lesson[lesson.id] = 0
        for delivery in known(lesson.deliveries, SKILL, SHORTCUT):
            parts = skill_parts(lesson, delivery)
            cost.on_demand += sum(map(len, parts.body_lines()))
            if delivery.form == SKILL:
                cost.by_lesson[lesson.id] += len(name_of(lesson, delivery)) + len(parts.description)
        for rule in known(lesson.deliveries, RULE):
            if "paths" in rule.options:
                cost.on_demand += len(statement(lesson))
            else:
                cost.by_lesson[lesson.id] += len(statement(lesson))
        if any("text" in entry for entry in entries_of(lesson)):
            cost.on_demand += len(with_steps(lesson))
    return cost


def reach_warnings(project: Project, lessons: Iterable[Lesson], concerned: Iterable[Lesson]) -> list[str]:
    """Return the warnings about some of the project's lessons."""
    concerned = list(concerned)
    return [*_ignored_by_git(project, concerned), *_unread_rules(project, lessons, concerned)]


def _ignored_by_git(project: Project, lessons: list[Lesson]) -> Iterator[str]:
    paths = []
    for lesson in lessons:
        paths += [place_of(lesson, each) for each in known(lesson.deliveries, *FILES) if "external" not in each.options]
        for entry in entries_of(lesson):
            paths.append(project.relative(Path(project.observations, f"{triggers.file_of(entry)}.json")))
    if hidden := sorted(ignored(project.root, set(paths))):
        yield (
            f"git ignores {some_of(hidden, MOST_NAMED)}, so a teammate or a cloud session will not get this with "
            "`git pull`. `git check-ignore -v PATH` shows the line that hides a file. To share it, narrow that line, "
            "as from `.claude/` to `.claude/settings.local.json`."
        )


def _unread_rules(project: Project, lessons: Iterable[Lesson], concerned: list[Lesson]) -> Iterator[str]:
    rules = [lesson for lesson in concerned if known(lesson.deliveries, RULE)]
    if not rules or not Path(project.root, "AGENTS.md").exists():
        return
    agents = agents_file(project)
    if agents is None:
        yield "AGENTS.md leads outside the project, so no rule is written to it, and only Claude Code gets the rules."
        return
    if read_bytes(Path(project.root, "AGENTS.override.md")):
        yield "Codex reads AGENTS.override.md in place of AGENTS.md, so it does not see the rules. Copy them there."
    data = with_block(project, read_bytes(agents) or b"", lessons)
    if unread := [lesson.id for lesson in rules if data.find(f" [{plain_id(lesson)} ".encode()) > CODEX_READS_BYTES]:
        yield (
            f"Codex reads only the first 32 KiB of AGENTS.md, so it does not see {counted(len(unread), 'rule')} "
            f"({some_of(unread, MOST_NAMED)}). Move sessionwatch's block, with its two markers, nearer the top: "
            "it stays there."
        )
