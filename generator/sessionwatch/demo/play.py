"""Play the story through the real hook, detectors, store, copier and sync. Only the model's verdicts are recorded."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import FOLDER, Project, plugin_root
from sessionwatch.deliver.decisions import Decision, approve
from sessionwatch.deliver.plan import Request
from sessionwatch.formats.yamlfile import parse_yaml
from sessionwatch.hosts.claude.playback import Playback
from sessionwatch.hosts.plugins import first_hook
from sessionwatch.lessons.store import load_store
from sessionwatch.review.apply import apply
from sessionwatch.review.prepare import prepare
from sessionwatch.review.summary import Summary
from sessionwatch.review.verdicts import parse_verdicts

Step = dict[str, str]


class Demo:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise SessionwatchError(f"{folder} is not an empty folder. Name a new one, or none for a temporary one.")
        self.story: dict[str, Any] = parse_yaml(Path(__file__).with_name("story.yml").read_text("utf-8"), "story.yml")
        for name, text in self.story["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        (folder / FOLDER).mkdir()
        if git := shutil.which("git"):
            own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
            subprocess.run([git, "init", "--quiet"], cwd=folder, env=own, capture_output=True)
        self.project = Project(folder.resolve())
        self.lessons: dict[str, str] = {}  # the story's name for each, and its id
        self.moments: dict[str, str] = {}  # the last session's anchors, each with the verdict that it shows
        self.transcript = Path()

    def play(self, steps: list[Step]) -> Iterator[tuple[Step, str]]:
        """One session. Yields each step, with what our hooks told the model about it."""
        hook = first_hook([plugin_root()])
        assert hook
        session = str(uuid.uuid4())
        self.transcript, self.moments = Path(self.project.private, "demo", f"{session}.jsonl"), {}
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        environment = {**hook[1], "SESSIONWATCH_OFF": "", "CLAUDE_PLUGIN_DATA": self.project.private}
        agent = Playback((hook[0], environment), self.project.root, session, str(self.transcript))
        for step in steps:
            anchor = said = ""
            if "user" in step:
                anchor = agent.prompt(step["user"])
            elif "run" in step:
                anchor, said = agent.run(step["run"], step.get("error", ""))
            else:
                agent.reply(step["agent"])
            if "shows" in step:
                self.moments[anchor] = step["shows"]
            yield step, said
        if not os.path.exists(self.project.log):
            raise SessionwatchError("The hook recorded nothing. It needs Python 3.9 or newer on PATH.")

    def review(self) -> Summary:
        """Review the last session. A recorded verdict is given only on a moment that the detectors really found."""
        brief = prepare(self.project, [self.transcript])
        found = {
            self.moments[row["anchor"]]: row["anchor"] for row in brief.candidates if row["anchor"] in self.moments
        }
        verdicts = [{**self._verdict(name), "anchors": [anchor]} for name, anchor in found.items()]
        summary = apply(self.project, parse_verdicts(json.dumps({"verdicts": verdicts}), "story.yml"))
        self.lessons |= zip((name for name in found if name not in self.lessons), [item.id for item in summary.new])
        return summary

    def approve_all(self) -> list[Decision]:
        return [approve(self.project, lesson.id, Request()) for lesson in load_store(self.project)]

    def _verdict(self, name: str) -> dict[str, Any]:
        if name in self.lessons:
            return {"verdict": "reinforce", "lesson": self.lessons[name]}
        return {"verdict": "new", **self.story["verdicts"][name]}
