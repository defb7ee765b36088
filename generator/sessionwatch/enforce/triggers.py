"""rules.json: approved guards and recalls, compiled from the store so that a hook needs no YAML.

Each rule has `lesson` and `as`, and then by its kind:

    guard    text, commands and paths, ask, once
    recall   text, signatures
    scope    paths: says nothing, and only lets the log note that a lesson's files were touched
"""

from __future__ import annotations

import os

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.text import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.project import Project

    Rule = dict[str, Any]

VERSION = 1
GUARD, RECALL, SCOPE = "guard", "recall", "scope"
_REMEDY = "Until it is mended no guard or recall works. Run `sessionwatch sync` to make it anew."


def load_rules(project: Project) -> list[Rule]:
    if not os.path.exists(project.rules):
        return []
    text = read_text(project.rules)
    try:
        document = parse_json(text, project.rules, check_depth=False)  # only the top of each rule is read
    except BadFileError as error:
        if type(error) is not BadFileError:
            raise
        raise BadFileError(Problem(project.rules, error.problems[0].line, error.problems[0].cause, _REMEDY)) from None
    if not isinstance(document, dict) or not isinstance(document.get("rules"), list):
        raise BadFileError(Problem(project.rules, 1, "holds no list of rules", _REMEDY))
    if document.get("version") != VERSION:
        raise BadFileError(Problem(project.rules, 1, "is of a version that we do not know", "Update sessionwatch."))
    rules: list[Rule] = document["rules"]
    for number, rule in enumerate(rules, 1):
        if not _is_rule(rule):
            raise BadFileError(Problem(project.rules, 0, f"rule {number} is malformed", _REMEDY))
    return rules


def _is_rule(rule: object) -> bool:
    if (
        not isinstance(rule, dict)
        or not isinstance(rule.get("lesson"), str)
        or not isinstance(rule.get("text", ""), str)
    ):
        return False
    try:
        "".join(rule.get("commands", []) + rule.get("paths", []) + rule.get("signatures", []))
    except TypeError:
        return False
    return "as" in rule
