"""Lessons to and from other agents, teammates and tools: `sync`, `resolve`, `import` and `work-items`."""

from __future__ import annotations

import json
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import (
    JsonFlag,
    choose,
    complain,
    current_project,
    examples,
    is_interactive,
    plain,
    print_json,
    say,
    show,
    styled,
    warn,
)
from sessionwatch.core.config import MIRROR_HOSTS, require_config
from sessionwatch.core.errors import SessionwatchError, UsageError, did_you_mean
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.generated.changes import SyncResult
    from sessionwatch.importers.intake import Intake
    from sessionwatch.merge.resolve import Resolution
    from sessionwatch.merge.sides import Conflict

app = typer.Typer()

MAX_PATHS_SHOWN = 20
_DIFF_COLORS = {"+": "green", "-": "red", "@": "cyan"}
_SIDES = ("ours", "theirs")
_WHOSE = "Ours is what was checked out (in a rebase, the branch that you rebase onto); theirs is what came in."
_FILING_COLORS = {"created": "green", "duplicate": "cyan", "failed": "red"}
_NOTHING_TO_FILE = "Nothing to file. That takes a waiting proposal, and a tracker under work_items in manifest.yml."


@app.command(
    epilog=examples("sessionwatch sync", "sessionwatch sync --check", "sessionwatch sync --host copilot --host gemini")
)
def sync(
    check: Annotated[bool, typer.Option("--check", help="Write nothing; show a diff and exit 1 on drift.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing; list what would change.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite generated files that were edited by hand.")] = False,
    host: Annotated[
        list[str] | None,
        typer.Option(
            "--host",
            metavar="HOST",
            autocompletion=lambda: list(MIRROR_HOSTS),
            help=f"Mirror to this host only; repeatable: {', '.join(MIRROR_HOSTS)}.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Mirror skills to other agents. Also refreshes every other generated file."""
    from sessionwatch.deliver.sync import sync_project

    result = sync_project(current_project(), host or (), write=not (check or dry_run), force=force)
    warn(*result.warnings)
    if as_json:
        problems = [problem.as_json() for problem in result.problems]
        files = {"changed": result.changed, "removed": result.removed}
        print_json({**files, "waiting": result.waiting, "problems": problems, "warnings": result.warnings})
    else:
        _show_sync(result, check=check, dry_run=dry_run)
    complain(*result.problems)
    if result.problems or (check and (result.changes or result.waiting)):
        raise typer.Exit(1)


def _show_sync(result: SyncResult, *, check: bool, dry_run: bool) -> None:
    if check:
        for change in [*result.changes, *result.withheld]:
            for line in change.diff():
                say(line, _DIFF_COLORS.get(line[:1]))
    if result.changes and check:
        say(f"{counted(len(result.changes), 'file')} out of date. Run `sessionwatch sync`.", bold=True)
    elif result.changes:
        _show_changes(result, dry_run)
    elif result.waiting:
        say(f"Waiting to be approved again: {', '.join(result.waiting)}.", bold=True)
    elif not result.problems:
        say("Everything is up to date.")


def _show_changes(result: SyncResult, dry_run: bool) -> None:
    wrote = "would write" if dry_run else "wrote"
    removed = "would remove" if dry_run else "removed"
    lines = [f"{removed} {path}" for path in result.removed] + [f"{wrote} {path}" for path in result.changed]
    shown = lines if dry_run else lines[:MAX_PATHS_SHOWN]
    for line in shown:
        say(line, dim=True)
    summary = f"{wrote.capitalize()} {counted(len(result.changed), 'file')}"
    if result.removed:
        summary += f", {removed} {len(result.removed):,}"
    say(f"{summary}.")


@app.command(
    epilog=examples(
        "git pull --no-rebase; sessionwatch resolve",
        "sessionwatch resolve --keep c3f91a2b0=theirs",
        "sessionwatch resolve --keep ours",
    )
)
def resolve(
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[ID=]SIDE", help="Where both sides changed one thing, keep ours or theirs. Can be repeated."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Mend our files after a git merge or rebase, and stage them. Commits nothing."""
    from sessionwatch.merge import resolve as resolving

    project = current_project()
    choices = dict(map(_choice, keep or ()))
    result = resolving.resolve(project, choices)
    while result.conflicts and is_interactive() and not as_json:
        say(_WHOSE, dim=True)
        for conflict in result.conflicts:
            _show_conflict(conflict)
            choices[conflict.subject.lower()] = choose("Keep ", list(_SIDES))
        result = resolving.resolve(project, choices)
    if as_json:
        print_json(result.as_json())
    else:
        _show_resolution(result)
    warn(*result.warnings)
    if result.conflicts:
        subjects = [conflict.subject for conflict in result.conflicts]
        raise SessionwatchError(
            f"Both sides changed {', '.join(subjects)}, so nothing was written. Run `sessionwatch resolve` in a "
            f"terminal, or choose for each with `--keep {subjects[0]}=ours` or `=theirs`. {_WHOSE}"
        )
    if result.problems:
        raise SessionwatchError("\n".join(map(str, result.problems)))


def _choice(word: str) -> tuple[str, str]:
    subject, _, side = word.strip().lower().rpartition("=")
    if side not in _SIDES:
        raise UsageError(f"--keep takes a side, and {side!r} is none. {did_you_mean(side, _SIDES)}")
    return subject, side


def _show_conflict(conflict: Conflict) -> None:
    say(f"Both sides changed {': '.join(filter(None, (conflict.subject, conflict.title)))}", bold=True)
    for side, fields in zip(_SIDES, (conflict.ours, conflict.theirs)):
        for key, value in fields.items():
            show(styled(f"  {side:<7}", "cyan"), styled(f"{key}: ", dim=True), plain(_as_text(value)))


def _as_text(value: object) -> str:
    if value is None:
        return "(none)"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _show_resolution(result: Resolution) -> None:
    for conflict in result.conflicts:
        _show_conflict(conflict)
    for kept, gone in result.joined:
        say(f"Joined {gone} into {kept}.")
    for item in result.renumbered:
        say(f"{item.old} was taken twice. This one is now {item.new}: {item.title}")
    for lesson in result.proposals:
        say(f"Proposed {lesson.proposal}: {lesson.title} ({counted(lesson.count, 'session')})", "yellow")
    if result.proposals:
        say("Decide with `sessionwatch approve`.", dim=True)
    for one, other in result.likely_twins:
        say(f"These may be one lesson. If so: sessionwatch combine {one.id} {other.id}")
        say(f"  {one.id}  {one.title}\n  {other.id}  {other.title}", dim=True)
    if result.staged:
        next_step = "Continue the rebase." if result.is_rebasing else "They are not committed yet."
        say(f"Staged our files. {next_step}", "green")
    elif result.changed:
        say(f"Mended {counted(len(result.changed), 'file')}.", "green")
    elif not result.conflicts and not result.problems:
        say("Nothing to mend.")


@app.command(
    "import",
    epilog=examples(
        "sessionwatch import .ai-engineering/instincts/instincts.yml",
        "sessionwatch import ~/.claude/skills/learned --dry-run",
    ),
)
def import_(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or folders. The format is detected.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing; list what would be imported.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Take over lessons from other tools. Reads ai-engineering's and ECC's files, and Claude Code's auto memory."""
    from sessionwatch.importers.intake import import_lessons

    intake = import_lessons(current_project(), paths, write=not dry_run)
    warn(*intake.warnings)
    if as_json:
        print_json(intake.as_json())
    else:
        _show_intake(intake, dry_run)
    complain(*intake.problems)
    if intake.problems:
        raise typer.Exit(1)


def _show_intake(intake: Intake, dry_run: bool) -> None:
    for _, lesson, _ in intake.imported:
        show(styled(lesson.id, "cyan"), "  ", plain(lesson.title))
    for file, omissions in groupby(intake.left_out, key=lambda omission: omission.file):
        say(f"Not carried over from {file}:", "yellow")
        for _, line, reason in omissions:
            say(f"  line {line}: {reason}" if line else f"  {reason}")
    verb = "Would import" if dry_run else "Imported"
    summary = f"{verb} {counted(len(intake.imported), 'lesson')}"
    if intake.known:
        summary += f"; {len(intake.known):,} already known"
    refused = sum(match.lesson.status in ("rejected", "retired") for match in intake.known)
    if refused:
        summary += f", of which {refused:,} rejected or retired here"
    say(f"{summary}.", bold=True)
    if intake.imported and not dry_run:
        say("None is approved. See them with `sessionwatch list`, and deliver one with `sessionwatch approve ID`.")


@app.command("work-items", epilog=examples("sessionwatch work-items --dry-run", "sessionwatch work-items"))
def work_items(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Send nothing; show the text of each item.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """File waiting proposals in GitHub or Azure Boards."""
    from sessionwatch.trackers.filing import file_work_items, preview_work_items

    project = current_project()
    config = require_config(project)
    if dry_run:
        _show_drafts(preview_work_items(project, config), as_json)
        return
    filing = file_work_items(project, config)
    if as_json:
        print_json({"work_items": [item._asdict() for item in filing.items], "warnings": filing.warnings})
    elif filing.items or filing.warnings:
        for item in filing.items:
            where = f"  {item.ref}  {item.url}" if item.ref else ""
            show(f"{item.proposal}  ", styled(item.status, _FILING_COLORS[item.status]), plain(where))
    else:
        say(_NOTHING_TO_FILE)
    warn(*filing.warnings)


def _show_drafts(drafts: list[dict[str, str]], as_json: bool) -> None:
    if as_json:
        print_json({"drafts": drafts})
        return
    for draft in drafts:
        say(draft["title"], bold=True)
        say(draft["body"])
    if drafts:
        say(f"Would file {counted(len(drafts), 'work item')}, less any that the tracker has.")
    else:
        say(_NOTHING_TO_FILE)
