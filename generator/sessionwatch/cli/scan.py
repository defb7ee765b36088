"""`scan`: a first look at past sessions."""

from __future__ import annotations

import shutil
from enum import Enum
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, progress, say, show, styled, warn
from sessionwatch.core.candidates import CORRECTIONS, RECOVERIES, WORKFLOWS, Candidate
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.history.scan import Scan

app = typer.Typer()

GROUPS_SHOWN = 8
_HEADINGS = {
    CORRECTIONS: "Likely corrections",
    RECOVERIES: "Errors and what fixed them",
    WORKFLOWS: "Steps that you repeat",
}


class Threshold(str, Enum):
    low = "low"
    medium = "medium"
    high = "high"


@app.command(epilog=examples("sessionwatch scan", "sessionwatch scan ~/.claude/projects --threshold high --json"))
def scan(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Transcripts, or folders of them. Default: this project's sessions."),
    ] = None,
    threshold: Annotated[
        Threshold | None,
        typer.Option(case_sensitive=False, help="How sure a candidate must be. Default: extraction_threshold."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what past sessions could teach. Uses no model and writes nothing."""
    from sessionwatch.cli.scan_view import scan_json
    from sessionwatch.core.config import Config, require_config
    from sessionwatch.core.project import find_project
    from sessionwatch.history import scan as scanner
    from sessionwatch.history.sessions import named_sessions, past_sessions

    project = find_project(".") if paths else current_project()
    config = require_config(project) if project else Config()
    config.extraction_threshold = threshold.value if threshold else config.extraction_threshold
    transcripts = named_sessions(paths) if paths else past_sessions(current_project())
    with progress("Reading sessions") as update:
        result = scanner.scan(project, transcripts, config, update, use_history=not paths)
    _warn_of_losses(result)
    if as_json:
        print_json(scan_json(result))
    else:
        _show_scan(result, config.extraction_threshold, named=bool(paths))


def _warn_of_losses(result: Scan) -> None:
    for session in result.sessions:
        if session.problem:
            warn(f"{session.path}: {session.problem}. Check its permissions.")
        elif session.skipped_lines:
            warn(f"{session.path}: skipped {counted(session.skipped_lines, 'line')} that could not be read as JSON.")


def _show_scan(result: Scan, threshold: str, named: bool) -> None:
    from sessionwatch.cli.scan_view import leaders

    if not result.sessions and not result.candidates:
        say("No sessions found for this project yet. Work with your agent here, or name a folder of transcripts.")
        return
    _show_totals(result)
    for family, heading in _HEADINGS.items():
        if groups := leaders(result, family):
            show("\n", styled(heading, bold=True), styled(f"  {len(groups):,}", dim=True))
            for candidate in groups[:GROUPS_SHOWN]:
                _show_candidate(candidate)
            if len(groups) > GROUPS_SHOWN:
                say(f"  {'':>11}  and {len(groups) - GROUPS_SHOWN:,} more; --json lists them all", dim=True)
    if not result.candidates:
        say("\nNothing stands out." + ("" if threshold == "low" else " To see weaker signs, add --threshold low."))
        return
    learn = "sessionwatch learn --transcript PATH" if named else "sessionwatch learn"
    show("\n", styled("Next", bold=True), "  A scan saves nothing. To turn what is unreviewed into lessons:")
    show("  ", styled(f"{learn:<38}", "cyan"), "with your own Claude Code")
    if not named:
        show("  ", styled(f"{'/ai-session-watch --review':<38}", "cyan"), "from inside a session")


def _show_totals(result: Scan) -> None:
    rows = result.sessions
    totals = [
        counted(sum(row.prompts for row in rows), "prompt"),
        counted(sum(row.tool_calls for row in rows), "tool call"),
        counted(sum(row.failures for row in rows), "failure"),
    ]
    hidden = sum(row.hidden_failures for row in rows)
    aside = f" and {hidden:,} more hidden by a pipe" if hidden else ""
    say(f"Read {counted(len({row.id for row in rows}), 'session')}: {', '.join(totals)}{aside}.")


def _show_candidate(candidate: Candidate) -> None:
    from sessionwatch.cli.scan_view import commands
    from sessionwatch.core.redaction import excerpt

    width = max(40, min(shutil.get_terminal_size((100, 24)).columns, 140) - 16)
    recurs = candidate.sessions > 1
    margin = counted(candidate.sessions, "session") if recurs else excerpt(candidate.timestamp, 40)[:10]
    show(
        "  ",
        styled(f"{margin:>11}  ", "yellow" if recurs else None, dim=not recurs),
        styled(excerpt(candidate.excerpt, width)),
    )
    for label, text in commands(candidate):
        name, color = ("fix  ", "green") if label == "fix" else ("ran  ", None)
        show(" " * 15, styled(name, color, dim=not color), styled(excerpt(text, width - len(name)), dim=not color))
