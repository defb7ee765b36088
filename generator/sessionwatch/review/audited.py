"""What audits on this machine made of each written passage, so that the next one reads only what has changed."""

from __future__ import annotations

from collections.abc import Iterable

import msgspec

from sessionwatch.core import local_state
from sessionwatch.core.project import Project

_AUDITED = "audited.json"


class Judgement(msgspec.Struct, omit_defaults=True):
    """Both fields are empty for a passage that states no rule."""

    lessons: list[str] = []
    reason: str = ""  # the model's words for why no check can watch this rule


def load_judgements(project: Project) -> dict[str, Judgement]:
    """Returns the judgements by the hash of their passage's anchor."""
    try:
        return msgspec.convert(local_state.load(project, _AUDITED), dict[str, Judgement])
    except msgspec.ValidationError:
        return {}


def save_judgements(project: Project, shown: Iterable[str], given: dict[str, Judgement]) -> None:
    judgements = {key: Judgement() for key in shown} | load_judgements(project) | given
    local_state.save(project, _AUDITED, msgspec.to_builtins(judgements))
