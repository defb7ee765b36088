"""Reviews as the skill runs them, with the verdicts given by the test."""

import json

from support.sessions import Session

USE_UV = {
    "family": "corrections",
    "pattern": "Installed with pip in a uv project",
    "trigger": "Adding a Python dependency",
    "action": "Run uv add, not pip install",
}


def prepare(project, *sessions, **options):
    named = [word for session in sessions for word in ("--transcript", session.path)]
    return project.cli("review", "prepare", "--json", *named, **options).json


def prepare_rules(project):
    return project.cli("review", "prepare", "--rules", "--json").json


def brief_text(project, **options):
    return project.cli("review", "prepare", **options).stdout


def apply(project, *verdicts, **options):
    return project.cli("review", "apply", "--json", "--data", json.dumps({"verdicts": verdicts}), **options).json


def new(*anchors, **fields):
    return {"verdict": "new", "anchors": list(anchors), **USE_UV, **fields}


def reinforce(lesson, *anchors, **fields):
    return {"verdict": "reinforce", "anchors": list(anchors), "lesson": lesson, **fields}


def corrected(project, times=1):
    """The anchors of one correction in each of several new sessions, prepared for review."""
    sessions = [Session(project) for _ in range(times)]
    anchors = [session.correction() for session in sessions]
    prepare(project, *sessions)
    return anchors


def learn(project, times=1, **fields):
    """The id of a new lesson that was seen in several sessions."""
    return apply(project, new(*corrected(project, times), **fields))["new"][0]


def add(project, trigger="adding a dependency", action="Run pnpm add, not npm install", *flags):
    return project.cli("add", "--json", f"--trigger={trigger}", f"--action={action}", *flags).json["lesson"]["id"]


def lessons(project):
    return {lesson["id"]: lesson for lesson in project.cli("list", "--json").json["lessons"]}
