"""Checks of the files under .ai-engineering. Each starts with the loader that the commands use."""

import os
from collections.abc import Iterator
from typing import Any

from sessionwatch.checks.triggers import CHECKS, RULES, TriggerFiles
from sessionwatch.core.config import Config
from sessionwatch.core.errors import BadFileError, ConflictProblem, Problem
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.startup import object_in
from sessionwatch.core.text import MAX_LINE_CHARS, counted, read_lossy, read_text
from sessionwatch.formats.markdown import prose_conflict_line
from sessionwatch.formats.schemas import violations
from sessionwatch.formats.yamlfile import parse_yaml
from sessionwatch.lessons.proposals import Proposals
from sessionwatch.lessons.store_faults import HINT, store_faults
from sessionwatch.setup.validation import Hint, Parsed
from sessionwatch.trackers.manifest import manifest_at, settings_at

_REMAKE = "Run `sessionwatch sync` to make the file anew."


def check_store(path: str) -> Iterator[Problem]:
    store = Parsed(path, parse_yaml)
    if store.value is None:
        return
    is_version_1 = isinstance(store.value, dict) and str(store.value.get("schemaVersion")).startswith("1")
    if is_version_1 and os.path.basename(path) not in ("observations.yml", "archive.yml"):
        yield store.hint(["schemaVersion"], "is a version 1 store", "`sessionwatch import` takes in its lessons.")
        return
    for fault in store_faults(store.value):
        kind = store.hint if fault.weight == HINT else store.problem
        yield kind(fault.place, fault.cause, fault.remedy)


def check_proposals(path: str) -> Iterator[Problem]:
    proposals = Proposals(path, read_text(path))
    line, seen = proposals.preamble.count("\n") + 1, set()
    for proposal in proposals:
        if proposal.number in seen:
            yield Problem(path, line, f"{proposal.label} is used twice", "Run `sessionwatch resolve`.")
        seen.add(proposal.number)
        line += proposal.text.count("\n")


def check_config(path: str) -> Iterator[Problem]:
    config = Config()
    config.read(path)
    yield from config.problems


def check_triggers(path: str) -> Iterator[Problem]:
    """rules.json or checks.json. The hook's reader decides. Where it objects, the schema finds each fault's line."""
    name = os.path.basename(path).removesuffix(".json")
    if name not in (RULES, CHECKS):
        yield Problem(path, 0, "is not read under that name", f"Rename it {name.lower()}.json.")
        return
    file = Parsed(path, parse_json)
    read = TriggerFiles([path])
    if read.problems:
        faults = [Problem(path, fault.line, fault.cause, _REMAKE) for fault in file.against(name)]
        yield from faults or read.problems
    for newer in read.newer:
        yield Hint(path, newer.line, newer.cause, newer.remedy)


def check_meta(path: str) -> Iterator[Problem]:
    meta = Parsed(path, parse_json)
    if meta.value is not None:
        yield from meta.against("meta")


def check_manifest(path: str) -> Iterator[Problem]:
    """The reader forgives other spellings, so it decides. Where it objects, the schema finds every fault's line."""
    manifest_at(path)
    try:
        settings_at(path)
    except BadFileError as error:
        yield from list(Parsed(path, parse_yaml).against("manifest")) or error.problems


def check_verdicts(path: str) -> Iterator[Problem]:
    from sessionwatch.review.verdicts import parse_verdicts

    yield from parse_verdicts(read_text(path), path).problems()


def check_readable(path: str) -> Iterator[Problem]:
    """For another tool's file that we only read."""
    text = read_lossy(path)
    if line := prose_conflict_line(text):
        yield ConflictProblem(path, line, "Settle the conflict in your editor.")
    elif path.endswith(".json"):
        parse_json(text, path)


def check_log(path: str) -> Iterator[Problem]:
    """A crash can tear a line, which costs only that line. Events of one shape are checked once: logs are long."""
    torn, shapes = [], set()
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            event = object_in(line[:MAX_LINE_CHARS].strip() or b"{}")
            if event is None:
                torn.append(number)
            elif "host" in event and _shape(event) not in shapes:
                shapes.add(_shape(event))
                for violation in violations("event", event):
                    yield Problem(path, number, f"{violation.place} {violation.cause}", "Remove the line.")
    if torn:
        cause = f"has {counted(len(torn), 'line')} that cannot be read, from here on"
        yield Hint(path, torn[0], cause, "They are skipped; remove them if you wish.")


def _shape(event: dict[str, Any]) -> tuple[object, ...]:
    return (*event, *map(type, event.values()), str(event.get("action")), str(event.get("outcome")))
