"""What `scan` shows in a terminal. Each total is the length of a list that `--json` gives."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence

from sessionwatch.cli.output import say, show, styled
from sessionwatch.core.candidates import CORRECTIONS, RECOVERIES, WORKFLOWS, Candidate
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import counted
from sessionwatch.sessions.groups import Details, Group
from sessionwatch.sessions.scan import Scan

ROWS_SHOWN = 8

_FOLDERS_OF_A_PLACE = re.compile(r"^[\w./-]{1,200}/(?=[\w.-]+:\d)")  # they would push the message off the line
_MARGIN = 12  # columns, for a date or a count of sessions
_DETAIL_NAMES = {"command": "ran", "fix": "fix", "fix in folder": "fix in", "no fix": "fix", "run by": "run by"}


def show_scan(result: Scan, threshold: str, named: bool) -> None:
    if not result.sessions and not result.candidates:
        say("No sessions found for this project yet. Work with your agent here, or name a folder of transcripts.")
        return
    _show_totals(result)
    if not result.candidates and not result.groups:
        hint = "" if threshold == "low" else " To see weaker signs, add --threshold low."
        say(f"\nNothing stands out.{hint}")
        return
    requests = [group for group in result.groups if group.family == CORRECTIONS]
    _show_requests(requests)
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


def _show_requests(groups: list[Group]) -> None:
    if groups:
        _show_heading("Requests that you repeat", len(groups))
        for group in groups[:ROWS_SHOWN]:
            _show_group(group)
        _show_rest(len(groups) - ROWS_SHOWN)


def _show_family(heading: str, family: str, result: Scan, shown_above: Sequence[Group] = ()) -> None:
    """Show the groups, then the best of the other candidates. A group's row stands for all its members."""
    candidates = [candidate for candidate in result.candidates if candidate.family == family]
    if not candidates:
        return
    _show_heading(heading, len(candidates))
    groups = []
    if family != CORRECTIONS:
        groups = [group for group in result.groups if group.family == family][:ROWS_SHOWN]
    for group in groups:
        _show_group(group)
    covered = {group.anchor for group in (*groups, *shown_above)}
    others = [candidate for candidate in candidates if candidate.group not in covered]
    singles = others[: ROWS_SHOWN - len(groups)]
    if groups and len(candidates) - len(others) > len(groups):
        _show_note(f"{len(candidates) - len(others):,} of the {len(candidates):,} are in these groups")
    for candidate in singles:
        _show_candidate(candidate)
    if shown_above and len(others) < len(candidates):
        _show_note(f"{len(candidates) - len(others):,} among the requests above")
    _show_rest(len(others) - len(singles))


def _show_heading(heading: str, total: int) -> None:
    show("\n", styled(heading, bold=True), styled(f"  {total:,}", dim=True))


def _show_rest(count: int) -> None:
    if count > 0:
        _show_note(f"and {count:,} more; --json lists them all")


def _show_note(note: str) -> None:
    say(f"  {'':>{_MARGIN}}  {note}", dim=True)


def _show_group(group: Group) -> None:
    sessions = counted(group.sessions, "session")
    _show_row(styled(f"{sessions:>{_MARGIN}}", "yellow"), group.wording, group.details)


def _show_candidate(candidate: Candidate) -> None:
    day = excerpt(candidate.timestamp, 40)[:10]
    details = candidate.context if candidate.family == RECOVERIES else ()
    _show_row(styled(f"{day:>{_MARGIN}}", dim=True), candidate.excerpt, details)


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
