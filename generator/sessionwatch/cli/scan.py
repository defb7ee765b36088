"""`scan`: a first look at past sessions."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, progress, warn
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.sessions.scan import Scan

app = typer.Typer()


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
    from sessionwatch.cli.scan_json import scan_json
    from sessionwatch.cli.scan_view import show_scan
    from sessionwatch.core.config import Config, require_config
    from sessionwatch.core.project import find_project
    from sessionwatch.sessions import scan as scanner
    from sessionwatch.sessions.sessions import named_sessions, past_sessions

    project = find_project(".") if paths else current_project()
    config = require_config(project) if project else Config()
    if threshold:
        config.extraction_threshold = threshold.value
    transcripts = named_sessions(paths) if paths else past_sessions(current_project())
    with progress("Reading sessions") as update:
        result = scanner.scan(project, transcripts, config, update, use_history=not paths, for_review=False)
    _warn_of_losses(result)
    if as_json:
        print_json(scan_json(result))
    else:
        show_scan(result, config.extraction_threshold, named=bool(paths))


def _warn_of_losses(result: Scan) -> None:
    for session in result.sessions:
        if session.problem:
            warn(f"{session.path}: {session.problem}. Check its permissions.")
        elif session.skipped_lines:
            warn(f"{session.path}: skipped {counted(session.skipped_lines, 'line')} that could not be read as JSON.")
