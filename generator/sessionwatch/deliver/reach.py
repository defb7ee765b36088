"""Warn where a lesson will not go where its user thinks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from sessionwatch.checks import triggers
from sessionwatch.core.git import ignored
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted, read_bytes
from sessionwatch.deliver.agents_md import agents_file, with_block
from sessionwatch.deliver.catalog import typed
from sessionwatch.deliver.kinds.base import FileKind, Kind
from sessionwatch.deliver.kinds.rule import Rule
from sessionwatch.deliver.wording import plain_id
from sessionwatch.lessons.lesson import Lesson

CODEX_READS_BYTES = 32 * 1024  # of AGENTS.md, unless its project_doc_max_bytes is raised
MOST_NAMED = 3

Approval = tuple[Lesson, list[Kind]]


def reach_warnings(project: Project, lessons: Iterable[Lesson], planned: Approval | None = None) -> list[str]:
    """Return the warnings about a planned approval among these lessons, or else about all that are approved."""
    approvals = [(lesson, typed(lesson.deliveries)) for lesson in lessons]
    concerned = approvals
    if planned:
        approvals = [approval for approval in approvals if approval[0].id != planned[0].id] + [planned]
        concerned = [planned]
    return [*_ignored_by_git(project, concerned), *_unread_rules(project, approvals, concerned)]


def _ignored_by_git(project: Project, approvals: list[Approval]) -> Iterator[str]:
    paths = []
    for lesson, deliveries in approvals:
        for delivery in deliveries:
            if isinstance(delivery, FileKind) and not delivery.is_external:
                paths.append(delivery.file.format(name=delivery.safe_name(lesson)))
            for entry in delivery.entries(lesson):
                paths.append(project.relative(Path(project.observations, f"{triggers.file_of(entry)}.json")))
    hidden = sorted(ignored(project.root, set(paths)))
    if hidden:
        yield (
            f"git ignores {_listed(hidden)}, so a teammate or a cloud session will not get this with `git pull`. "
            "`git check-ignore -v PATH` shows the line that hides a file. To share it, narrow that line, as from "
            "`.claude/` to `.claude/settings.local.json`."
        )


def _unread_rules(project: Project, approvals: list[Approval], concerned: list[Approval]) -> Iterator[str]:
    lessons = [lesson for lesson, deliveries in concerned if Rule.among(deliveries)]
    if not lessons or not Path(project.root, "AGENTS.md").exists():
        return
    agents = agents_file(project)
    if agents is None:
        yield "AGENTS.md leads outside the project, so no rule is written to it, and only Claude Code gets the rules."
        return
    if read_bytes(Path(project.root, "AGENTS.override.md")):
        yield "Codex reads AGENTS.override.md in place of AGENTS.md, so it does not see the rules. Copy them there."
    rules = [(lesson, rule) for lesson, deliveries in approvals for rule in Rule.among(deliveries)]
    data = with_block(read_bytes(agents) or b"", rules, agents, ())
    unread = [lesson.id for lesson in lessons if data.find(f"<!-- {plain_id(lesson)} ".encode()) > CODEX_READS_BYTES]
    if unread:
        yield (
            f"Codex reads only the first 32 KiB of AGENTS.md, so it does not see {counted(len(unread), 'rule')} "
            f"({_listed(unread)}). Move sessionwatch's block, with its two markers, nearer the top: it stays there."
        )


def _listed(names: list[str]) -> str:
    listed = ", ".join(names[:MOST_NAMED])
    if len(names) > MOST_NAMED:
        return f"{listed} and {len(names) - MOST_NAMED} more"
    return listed
