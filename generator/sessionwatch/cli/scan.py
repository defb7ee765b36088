"""`scan`: a first look at past sessions. Each total that it shows is the length of a list that `--json` gives."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, progress, say, show, styled, warn
from sessionwatch.core.candidates import CORRECTIONS, RECOVERIES, WORKFLOWS, Candidate
from sessionwatch.core.project import find_project
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.sessions.groups import Details, Group
    from sessionwatch.sessions.scan import Scan

EXCERPT_CHARS = 240
ROWS_SHOWN = 8

_FOLDERS_OF_A_PLACE = re.compile(r"^[\w./-]{1,200}/(?=[\w.-]+:\d)")  # they would push the message off the line
_MARGIN = 12  # columns, for a date or a count of sessions
_DETAIL_NAMES = {"command": "ran", "fix": "fix", "fix in folder": "fix in", "no fix": "fix", "run by": "run by"}

app = typer.Typer()


Threshold = Literal["low", "medium", "high"]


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
    from sessionwatch.core.config import Config, require_config
    from sessionwatch.sessions import scan as scanner
    from sessionwatch.sessions.sessions import named_sessions, past_sessions

    project = find_project(".") if paths else current_project()
    config = require_config(project) if project else Config()
    config.extraction_threshold = threshold or config.extraction_threshold
    transcripts = named_sessions(paths) if paths else past_sessions(current_project())
    with progress("Reading sessions") as update:
        result = scanner.scan(project, transcripts, config, update, use_history=not paths, for_review=False)
    _warn_of_losses(result)
    if as_json:
        print_json(_scan_json(result))
    else:
        _show_scan(result, config.extraction_threshold, named=bool(paths))


def _warn_of_losses(result: Scan) -> None:
    for session in result.sessions:
        if session.problem:
            warn(f"{session.path}: {session.problem}. What it holds from there on was left out.")
        elif session.skipped_lines:
            warn(f"{session.path}: skipped {counted(session.skipped_lines, 'line')} that could not be read as JSON.")


def _scan_json(result: Scan) -> dict[str, object]:
    safe = cache(partial(excerpt, limit=EXCERPT_CHARS))
    return {
        "sessions": [session.as_json() for session in result.sessions],
        "candidates": [_candidate_json(candidate, safe) for candidate in result.candidates],
        "groups": [_group_json(group, safe) for group in result.groups],
    }


def _candidate_json(candidate: Candidate, safe: Callable[[str], str]) -> dict[str, object]:
    fields: dict[str, object] = {
        "anchor": candidate.anchor,
        "session": candidate.session,
        "family": candidate.family,
        "kind": candidate.kind,
        "score": round(candidate.score, 2),
        "sessions": candidate.sessions,
        "excerpt": safe(candidate.excerpt),
    }
    if candidate.family == RECOVERIES:
        fields["fixed_by"] = candidate.fixed_by
    if candidate.skill:
        fields["skill"] = safe(candidate.skill)
    if candidate.group:
        fields["group"] = candidate.group
    return fields


def _group_json(group: Group, safe: Callable[[str], str]) -> dict[str, object]:
    return {
        "group": group.anchor,
        "family": group.family,
        "sessions": group.sessions,
        "excerpt": safe(group.wording),
        "members": [member.anchor for member in group.members],
    }


def _show_scan(result: Scan, threshold: str, named: bool) -> None:
    if not result.sessions and not result.candidates:
        say("No sessions found for this project yet. Work with your agent here, or name a folder of transcripts.")
        return
    _show_totals(result)
    if not result.candidates and not result.groups:
        hint = "" if threshold == "low" else " To see weaker signs, add --threshold low."
        say(f"\nNothing stands out.{hint}")
        return
    requests = [group for group in result.groups if group.family == CORRECTIONS]
    if requests:
        _show_heading("Requests that you repeat", len(requests))
        _show_groups(requests[:ROWS_SHOWN])
        _show_rest(len(requests) - ROWS_SHOWN)
    _show_family("Likely corrections", CORRECTIONS, result, shown_above=requests[:ROWS_SHOWN])
    _show_family("Errors and what fixed them", RECOVERIES, result)
    _show_family("Steps that you repeat", WORKFLOWS, result)
    _show_next(named)


def _show_totals(result: Scan) -> None:
    rows = result.sessions
    sessions = len({row.id for row in rows})
    read = counted(sessions, "session")
    if len(rows) != sessions:
        read += f" in {counted(len(rows), 'file')}"
    totals = [
        counted(sum(row.prompts for row in rows), "prompt"),
        counted(sum(row.tool_calls for row in rows), "tool call"),
        counted(sum(row.failures for row in rows), "failure"),
    ]
    hidden = sum(row.hidden_failures for row in rows)
    aside = f" and {hidden:,} more behind an exit code of 0" if hidden else ""
    say(f"Read {read}: {', '.join(totals)}{aside}.")


def _show_family(heading: str, family: str, result: Scan, shown_above: Sequence[Group] = ()) -> None:
    """Show the groups, then the best of the other candidates. A group's row stands for all its members."""
    candidates = [candidate for candidate in result.candidates if candidate.family == family]
    if not candidates:
        return
    _show_heading(heading, len(candidates))
    groups = [group for group in result.groups if group.family == family and family != CORRECTIONS][:ROWS_SHOWN]
    _show_groups(groups)
    covered = {group.anchor for group in (*groups, *shown_above)}
    others = [candidate for candidate in candidates if candidate.group not in covered]
    singles = others[: ROWS_SHOWN - len(groups)]
    if groups and len(candidates) - len(others) > len(groups):
        _show_aside(f"{len(candidates) - len(others):,} of the {len(candidates):,} are in these groups")
    for candidate in singles:
        day = excerpt(candidate.timestamp, 40)[:10]
        details = candidate.context if family == RECOVERIES else ()
        _show_row(styled(f"{day:>{_MARGIN}}", dim=True), candidate.excerpt, details)
    if shown_above and len(others) < len(candidates):
        _show_aside(f"{len(candidates) - len(others):,} among the requests above")
    _show_rest(len(others) - len(singles))


def _show_heading(heading: str, total: int) -> None:
    show("\n", styled(heading, bold=True), styled(f"  {total:,}", dim=True))


def _show_rest(count: int) -> None:
    if count > 0:
        _show_aside(f"and {count:,} more; --json lists them all")


def _show_aside(aside: str) -> None:
    say(f"  {'':>{_MARGIN}}  {aside}", dim=True)


def _show_groups(groups: list[Group]) -> None:
    for group in groups:
        _show_row(styled(counted(group.sessions, "session").rjust(_MARGIN), "yellow"), group.wording, group.details)


def _show_row(margin: str, text: str, details: Details) -> None:
    indent = _MARGIN + 4
    width = max(40, min(shutil.get_terminal_size((100, 24)).columns, 140) - indent - 1)
    show("  ", margin, "  ", styled(excerpt(_FOLDERS_OF_A_PLACE.sub("", text), width)))
    for label, detail in _without_shared_cd([line for line in details if line[0] in _DETAIL_NAMES]):
        name = f"{_DETAIL_NAMES[label]:<4} "
        shown = excerpt(detail, width - len(name))
        if label.startswith("fix"):
            show(" " * indent, styled(name, "green"), styled(shown))
        else:
            show(" " * indent, styled(name + shown, dim=True))


def _without_shared_cd(details: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return a failed command and its fixes without a `cd` that they all open with, and that would hide the rest."""
    openings = {text.partition(" && ")[0] for _, text in details}
    if len(openings) != 1 or not details[0][1].startswith("cd "):
        return details
    shared = f"{openings.pop()} && "
    return [(label, text.removeprefix(shared)) for label, text in details]


def _show_next(named: bool) -> None:
    learn = "sessionwatch learn --transcript PATH" if named else "sessionwatch learn"
    show("\n", styled("Next", bold=True), "  A scan saves nothing. To turn what is unreviewed into lessons:")
    show("  ", styled(f"{learn:<38}", "cyan"), "with your own Claude Code")
    if not named:
        show("  ", styled(f"{'/ai-session-watch --review':<38}", "cyan"), "from inside a session")
