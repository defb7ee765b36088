"""`work-items`."""

from __future__ import annotations

from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, plain, print_json, say, show, styled, warn
from sessionwatch.core.config import require_config
from sessionwatch.core.text import counted

app = typer.Typer()

_COLORS = {"created": "green", "duplicate": "cyan", "failed": "red"}
_NOTHING = "Nothing to file. That takes a waiting proposal, and a tracker under work_items in manifest.yml."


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
        print_json({"work_items": [item.as_json() for item in filing.items], "warnings": filing.warnings})
    elif filing.items or filing.warnings:
        for item in filing.items:
            where = f"  {item.ref}  {item.url}" if item.ref else ""
            show(f"{item.proposal}  ", styled(item.status, _COLORS[item.status]), plain(where))
    else:
        say(_NOTHING)
    for warning in filing.warnings:
        warn(warning)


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
        say(_NOTHING)
