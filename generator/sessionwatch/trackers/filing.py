"""File each proposal once. Whatever goes wrong is a warning, because a review must not fail for its tracker."""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sessionwatch.core import local_state
from sessionwatch.core.config import Config
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import Lock, require_inside
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.formats.markdown import Warn
from sessionwatch.lessons.lesson import PROPOSED
from sessionwatch.lessons.proposals import WORK_ITEM_CREATED
from sessionwatch.trackers.azure import AzureBoards
from sessionwatch.trackers.client import TrackerError
from sessionwatch.trackers.drafts import Draft, Drafts, Item
from sessionwatch.trackers.github import GitHub
from sessionwatch.trackers.manifest import GITHUB, manifest_path, settings_at

CREATED, DUPLICATE, FAILED = "created", "duplicate", "failed"
WAIT_SECONDS = 20.0  # for another command that is filing
REVIEW_SECONDS = 30.0  # after filing for this long, a run with a limit starts no further item

_RETRY = "Then run `sessionwatch work-items`."

Tracker = GitHub | AzureBoards


class WorkItem(NamedTuple):
    proposal: str
    status: str
    ref: str | None = None
    url: str | None = None


@dataclass
class Filing:
    items: list[WorkItem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_tracker(project: Project, config: Config, warn: Warn | None = None) -> Tracker | None:
    settings = settings_at(manifest_path(project), warn) if config.work_items else None
    if settings is None:
        return None
    if settings.provider == GITHUB:
        return GitHub(project.root, settings)
    return AzureBoards(project.root, settings)


def file_work_items(
    project: Project, config: Config, labels: Collection[str] | None = None, limit: int | None = None
) -> Filing:
    """File these proposals, or all that are waiting. Call it without the project's lock."""
    filing = Filing()
    if labels is not None and not labels:
        return filing
    try:
        tracker = find_tracker(project, config, filing.warnings.append)
        if tracker and Drafts(project).waiting(labels):
            require_inside(project.root, project.proposals)
            local_state.prepare(project)
            # A lock of its own, so that two runs cannot file twice and other commands need not wait for the network.
            with Lock(os.path.join(project.private, "work-items.lock"), WAIT_SECONDS):
                _file_all(project, tracker, Drafts(project).waiting(labels), limit, filing)
            filing.warnings += tracker.warnings
    except (SessionwatchError, OSError) as error:
        filing.warnings.append(f"Work items were not filed: {error} {_RETRY}")
    return filing


def preview_work_items(project: Project, config: Config) -> list[dict[str, str]]:
    """Return the text for each waiting proposal. The tracker is not asked, so duplicates are among them."""
    tracker = find_tracker(project, config)
    if tracker is None:
        return []
    drafts = Drafts(project).waiting(None)
    return [{"proposal": draft.label, "title": draft.title, "body": tracker.body(draft)} for draft in drafts]


def _file_all(project: Project, tracker: Tracker, waiting: list[Draft], limit: int | None, filing: Filing) -> None:
    batch = waiting[:limit]
    try:
        known = tracker.items() if batch else []
        started = time.monotonic()  # only now, or a repository that is slow to list would never get an item
        drafts = Drafts(project)
        for draft in batch:
            if limit is not None and filing.items and time.monotonic() - started > REVIEW_SECONDS:
                break
            duplicate = drafts.duplicate(draft, known)
            item = duplicate or _create(tracker, draft, filing)
            if item:
                known.append(item)
                filing.items.append(WorkItem(draft.label, DUPLICATE if duplicate else CREATED, item.ref, item.url))
                _record(project, draft, item)
    except TrackerError as error:
        filing.items += [WorkItem(draft.label, FAILED) for draft in batch[len(filing.items) :]]
        filing.warnings.append(f"Work items were not filed: {error} {_RETRY}")
    if left := len(waiting) - len(filing.items):
        filing.warnings.append(f"{counted(left, 'proposal')} not filed yet. `sessionwatch work-items` files the rest.")


def _create(tracker: Tracker, draft: Draft, filing: Filing) -> Item | None:
    """Create the item. Return None if the tracker refuses this one item, which must not hold up the others."""
    try:
        return tracker.create(draft)
    except TrackerError as error:
        if error.is_general:
            raise
        filing.items.append(WorkItem(draft.label, FAILED))
        filing.warnings.append(f"{draft.label} was not filed: {error} {_RETRY}")
        return None


def _record(project: Project, draft: Draft, item: Item) -> None:
    """Record the item in proposals.md, read anew: someone may have edited, decided or renumbered it meanwhile."""
    with local_state.lock(project):
        drafts = Drafts(project)
        for proposal in drafts.library.proposals:
            if drafts.fingerprints(proposal)[0] == draft.fingerprints[0] and not proposal.work_item:
                proposal.set("Work item", item.ref)
                if proposal.status == PROPOSED:
                    proposal.set("Status", WORK_ITEM_CREATED)
        drafts.library.proposals.save()
