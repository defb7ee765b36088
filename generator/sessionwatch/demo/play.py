"""Play the story through the real hook, detectors, store, copier and sync. Only the model's part is recorded."""

from __future__ import annotations

import json
import os
import shlex
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.git import ask_git
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.deliver.approval import approve, preview
from sessionwatch.deliver.decisions import Decision
from sessionwatch.deliver.plan import Request
from sessionwatch.deliver.remember import remember
from sessionwatch.formats.yamlfile import parse_yaml
from sessionwatch.hosts.claude.playback import Playback
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import load_store
from sessionwatch.review.apply import apply
from sessionwatch.review.audit import AuditResult, RuleBriefs, audit_result
from sessionwatch.review.runner import prepare
from sessionwatch.review.session_brief import SessionBriefs
from sessionwatch.review.summary import Summary
from sessionwatch.review.verdicts import parse_verdicts

Step = dict[str, str]


@contextmanager
def open_demo(folder: Path) -> Iterator[Demo]:
    """Build the sample project. Meanwhile it has a Claude Code folder of its own, and the user's stays unread."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SessionwatchError(f"{folder} is not an empty folder. Name a new one, or none for a temporary one.")
    outer = dict(os.environ)
    try:
        for name in outer:
            if name.startswith(("GIT_", "CLAUDE_", "CODEX_", "COPILOT_", "GEMINI_")):  # we may run inside a session
                del os.environ[name]
        demo = Demo(folder)
        os.environ["CLAUDE_CONFIG_DIR"] = str(demo.client_folder)
        os.environ["SESSIONWATCH_PYTHON"] = sys.executable
        yield demo
    finally:
        os.environ.clear()
        os.environ.update(outer)


class Demo:
    def __init__(self, folder: Path) -> None:
        self.story: dict[str, Any] = parse_yaml(Path(__file__).with_name("story.yml").read_text("utf-8"), "story.yml")
        for name, text in self.story["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        (folder / FOLDER).mkdir()
        ask_git(str(folder), "init", "--quiet")
        self.project = Project(folder.resolve())
        self.client_folder = Path(self.project.private, "demo")
        self._judged: dict[str, Step] = {}  # the steps that a verdict is recorded for, by their anchors

    def keep_correction(self) -> tuple[str, Decision]:
        """Play a correction, the agent's offer and a yes. Return our hook's question, and what was kept."""
        agent, words = self._session(), self.story["offer"]
        agent.prompt(self.story["correction"])
        command = ["sessionwatch", "remember", "--trigger", words["trigger"], "--action", words["action"]]
        _, question = agent.run(shlex.join(command))
        os.environ["CLAUDE_CODE_SESSION_ID"] = agent.session
        decision, _ = remember(self.project, words, Request())
        del os.environ["CLAUDE_CODE_SESSION_ID"]
        return question, decision

    def play(self, steps: list[Step]) -> list[tuple[Step, str]]:
        """Play one session. Return each step, with what our hooks told the model about it."""
        agent = self._session()
        told = []
        for step in steps:
            anchor, said = _take(agent, step)
            if "shows" in step:
                self._judged[anchor] = step
            told.append((step, said))
        if not os.path.exists(self.project.log):
            raise SessionwatchError("The hook recorded nothing. Run `sessionwatch doctor` to see why.")
        return told

    def audit(self) -> AuditResult:
        verdicts = []
        for rule in prepare(self.project, RuleBriefs(self.project)).parts["rules"]:
            for words, verdict in self.story["audit"].items():
                if words in rule.text:
                    verdicts.append({**verdict, "anchors": [rule.anchor]})
        self._apply(verdicts)
        return audit_result(self.project)

    def review(self) -> list[tuple[Lesson, list[Step]]]:
        """Review the sessions so far. Return each new lesson with its steps, of those that the brief really shows."""
        brief = prepare(self.project, SessionBriefs(self.project)).as_json()
        shown = set()
        for item in [*brief["candidates"], *brief["prompts"]]:
            shown.update([item["anchor"], *item.get("members", ())])
        cited: dict[str, list[str]] = {}
        for anchor, step in self._judged.items():
            if anchor in shown:
                cited.setdefault(step["shows"], []).append(anchor)
        recorded = self.story["verdicts"]
        summary = self._apply([{"verdict": "new", **recorded[name], "anchors": cited[name]} for name in cited])
        steps = [[self._judged[anchor] for anchor in anchors] for anchors in cited.values()]
        return list(zip(summary.new, steps))

    def approve_all(self) -> list[Decision]:
        return approve(preview(self.project, [each for each in load_store(self.project) if each.is_open], Request()))

    def _session(self) -> Playback:
        session = str(uuid.uuid4())
        transcript = self.client_folder / "projects" / "shop" / f"{session}.jsonl"
        transcript.parent.mkdir(parents=True, exist_ok=True)
        return Playback.bundled(self.project.root, session, str(transcript))

    def _apply(self, verdicts: list[dict[str, Any]]) -> Summary:
        return apply(self.project, parse_verdicts(json.dumps({"verdicts": verdicts}), "story.yml"), work_items=False)


def _take(agent: Playback, step: Step) -> tuple[str, str]:
    """Return the step's anchor, and what our hooks told the model."""
    if "user" in step:
        return agent.prompt(step["user"]), ""
    if "run" in step:
        return agent.run(step["run"], step.get("error", ""))
    if "edit" in step:
        return agent.edit(step["edit"], "# changed\n")
    return "", agent.stop(step["done"])
