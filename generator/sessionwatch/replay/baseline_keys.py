"""The hashes by which local notes know a trigger."""

from __future__ import annotations

import json
from typing import Any

from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.startup import digest


def trigger_key(trigger: Trigger) -> str:
    """Return a hash of a lesson's trigger that rewording the lesson does not change."""
    return value_hash({key: value for key, value in trigger.items() if key != "text"})


def moment_key(trigger: Trigger) -> str:
    """Return a hash of when a trigger speaks, whichever lesson has it and however firmly."""
    fields: dict[str, Any] = dict(trigger.get("check") or trigger)
    for key in ("lesson", "text", "then", "ask", "once"):
        fields.pop(key, None)
    return value_hash(fields)


def value_hash(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True))
