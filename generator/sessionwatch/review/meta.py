"""meta.json: the last review's time, and the thresholds in force. ai-engineering keeps keys of its own in it."""

from __future__ import annotations

import json

from sessionwatch.core import events, local_state
from sessionwatch.core.config import Config
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import write_text
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_text
from sessionwatch.lessons import evidence


def write_checkpoint(project: Project, config: Config) -> None:
    meta = parse_json(read_text(project.meta), project.meta) or {}
    if not isinstance(meta, dict):
        raise BadFileError(Problem(project.meta, 1, "is not a JSON object", "Delete it; a review makes it anew."))
    thresholds = {
        "proposalConfidence": evidence.PROPOSAL_CONFIDENCE,
        "proposalEvidence": evidence.PROPOSAL_EVIDENCE,
        "decayPerWeek": evidence.DECAY_PER_WEEK,
        "archiveBelow": evidence.ARCHIVE_BELOW,
        "extraction": config.extraction_threshold,
    }
    meta = {"schemaVersion": "1.0", **meta, "lastReviewedAt": events.timestamp()[:19] + "Z", "thresholds": thresholds}
    write_text(project.meta, json.dumps(meta, indent=2, ensure_ascii=False) + "\n")
    local_state.prepare(project)  # in a linked worktree, there was no folder to hide this file in until now
