"""Play demo.yml through the real hook, detectors, store, copier and sync. Only the model's part is recorded."""

import json
import os
import shlex
import sys
import uuid
from pathlib import Path
from typing import Any

from sessionwatch.cli.output import plain, say, show, styled, wrapped
from sessionwatch.cli.report_view import show_report
from sessionwatch.cli.review_view import show_audit
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.git import ask_git
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.core.text import counted
from sessionwatch.deliver.approval import approve, preview, remember
from sessionwatch.deliver.plan import Request
from sessionwatch.deliver.sync import sync_project
from sessionwatch.formats.yamlfile import parse_yaml
from sessionwatch.hosts.claude.playback import Playback
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import load_store
from sessionwatch.report.page import write_page
from sessionwatch.report.report import build_report
from sessionwatch.review.apply import apply
from sessionwatch.review.audit import RuleBriefs, audit_result
from sessionwatch.review.runner import prepare
from sessionwatch.review.session_brief import SessionBriefs
from sessionwatch.review.verdicts import parse_verdicts

Step = dict[str, str]

_LABEL_CHARS = 10
_RESULTS_SHOWN = 3


def run_demo(folder: Path) -> None:
    """Play the story in a sample project. It has a Claude Code folder of its own, so the user's stays unread."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SessionwatchError(f"{folder} is not an empty folder. Name a new one, or none for a temporary one.")
    for name in list(os.environ):
        if name.startswith(("GIT_", "CLAUDE_", "CODEX_", "COPILOT_", "GEMINI_")):  # we may run inside a session
            del os.environ[name]
    demo = _Demo(folder)
    os.environ.update(CLAUDE_CONFIG_DIR=str(demo.client_folder), SESSIONWATCH_PYTHON=sys.executable)
    say("The sessions and the offer are invented, and the verdicts are recorded. All else really runs.", dim=True)
    for heading, part in (
        ("1. Correct, confirm, and it is kept", demo.keep),
        ("2. Audit the rules that are already written down", demo.audit),
        ("3. Review what no single session shows", demo.review),
        ("4. Approve", demo.approve),
        ("5. A later session", demo.later),
        ("6. Did it help?", demo.report),
    ):
        say(f"\n{heading}\n", "cyan", bold=True)
        part()
    say(f"\nThe project is in {demo.project.root}. Open its report.html, or run `sessionwatch list` there.")


class _Demo:
    def __init__(self, folder: Path) -> None:
        self.story: dict[str, Any] = parse_yaml(Path(__file__).with_suffix(".yml").read_text("utf-8"), "demo.yml")
        for name, text in self.story["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        (folder / FOLDER).mkdir()
        ask_git(str(folder), "init", "--quiet")
        self.project = Project(folder.resolve())
        self.client_folder = Path(self.project.private, "demo")
        self._judged: dict[str, Step] = {}  # the steps that a verdict is recorded for, by their anchors

    def keep(self) -> None:
        agent, words = self._session(), self.story["offer"]
        agent.prompt(self.story["correction"])
        command = ["sessionwatch", "remember", "--trigger", words["trigger"], "--action", words["action"]]
        _, question = agent.run(shlex.join(command))
        if not question:
            raise SessionwatchError("The hook asked nothing. Run `sessionwatch doctor` to see why.")
        os.environ["CLAUDE_CODE_SESSION_ID"] = agent.session
        decision, _ = remember(self.project, words, Request())
        del os.environ["CLAUDE_CODE_SESSION_ID"]
        _line("you", self.story["correction"])
        _line("agent", "sessionwatch remember --trigger … --action …")
        _quote_hook(question)
        _line("you", "Yes")
        _line("kept", decision.written[0], "green")

    def audit(self) -> None:
        for steps in self.story["before"]:
            self._play(steps)
        verdicts = []
        for rule in prepare(self.project, RuleBriefs(self.project)).parts["rules"]:
            for words, verdict in self.story["audit"].items():
                if words in rule.text:
                    verdicts.append({**verdict, "anchors": [rule.anchor]})
        self._apply(verdicts)
        show_audit(audit_result(self.project))

    def review(self) -> None:
        """Give the recorded verdicts on those steps that the brief really shows."""
        brief = prepare(self.project, SessionBriefs(self.project)).as_json()
        shown = set()
        for item in [*brief["candidates"], *brief["prompts"]]:
            shown.update([item["anchor"], *item.get("members", ())])
        cited: dict[str, list[str]] = {}
        for anchor, step in self._judged.items():
            if anchor in shown:
                cited.setdefault(step["shows"], []).append(anchor)
        lessons = self._apply([{**self.story["verdicts"][name], "anchors": cited[name]} for name in cited])
        for lesson, anchors in zip(lessons, cited.values()):
            steps = [self._judged[anchor] for anchor in anchors]
            for words in dict.fromkeys(step.get("user") or step["error"] for step in steps):
                _line("you" if "user" in steps[0] else "error", words)
            facts = ", ".join(filter(None, [counted(lesson.count, "session"), lesson.proposal]))
            _line("lesson", f"{lesson.title}  ({facts})", "yellow")

    def approve(self) -> None:
        undecided = [lesson for lesson in load_store(self.project) if lesson.is_open]
        for decision in approve(preview(self.project, undecided, Request())):
            _line(decision.lesson.forms[-1], decision.lesson.title, "green")
        mirrors = sync_project(self.project, (), write=True, force=False).changed
        _line("sync", f"{counted(len(mirrors), 'file')} in .agents/skills, for other agents", "green")

    def later(self) -> None:
        first, *others = self.story["after"]
        was_told = False
        for step, said in zip(first, self._play(first)):
            if said or was_told:
                _line("agent", step.get("run") or f"“{step['done']}”")
                _quote_hook(said)
            was_told = bool(said)
        for steps in others:
            self._play(steps)

    def report(self) -> None:
        report = build_report(self.project)
        say(f"After {counted(len(self.story['after']), 'such session')}:", dim=True)
        show_report(report, most=_RESULTS_SHOWN)
        write_page(report, Path(self.project.root, "report.html"))

    def _session(self) -> Playback:
        session = str(uuid.uuid4())
        transcript = self.client_folder / "projects" / "shop" / f"{session}.jsonl"
        transcript.parent.mkdir(parents=True, exist_ok=True)
        return Playback.bundled(self.project.root, session, str(transcript))

    def _play(self, steps: list[Step]) -> list[str]:
        """Play one session. Return what our hooks told the model at each step."""
        agent = self._session()
        told = []
        for step in steps:
            anchor, said = _take(agent, step)
            if "shows" in step:
                self._judged[anchor] = step
            told.append(said)
        return told

    def _apply(self, verdicts: list[dict[str, Any]]) -> list[Lesson]:
        answer = json.dumps({"verdicts": [{"verdict": "new", **verdict} for verdict in verdicts]})
        return apply(self.project, parse_verdicts(answer, "demo.yml"), work_items=False).lessons("new")


def _take(agent: Playback, step: Step) -> tuple[str, str]:
    """Return the step's anchor, and what our hooks told the model."""
    if "user" in step:
        return agent.prompt(step["user"]), ""
    if "run" in step:
        return agent.run(step["run"], step.get("error", ""))
    if "edit" in step:
        return agent.edit(step["edit"], "# changed\n")
    return "", agent.stop(step["done"])


def _line(label: str, text: str, color: str | None = None) -> None:
    show(styled(f"  {label}".ljust(_LABEL_CHARS), color, dim=color is None), plain(text))


def _quote_hook(text: str) -> None:
    for line in text.splitlines():
        show(" " * _LABEL_CHARS, styled(wrapped(line, _LABEL_CHARS), "magenta"))
