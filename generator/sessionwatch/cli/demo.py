"""`demo`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import examples, plain, say, show, styled, wrapped
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.demo.play import Demo

app = typer.Typer()

_LABEL_CHARS = 10
_RESULTS_SHOWN = 3


@app.command(epilog=examples("sessionwatch demo", "sessionwatch demo sample"))
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="An empty or new folder. Default: a temporary one.")
    ] = None,
) -> None:
    """Run the whole loop in a sample project, offline."""
    from tempfile import mkdtemp

    from sessionwatch.demo.play import open_demo

    with open_demo(folder or Path(mkdtemp(prefix="sessionwatch-demo-"))) as sample:
        say("The sessions and the offer are invented, and the verdicts are recorded. All else really runs.", dim=True)
        for heading, part in (
            ("1. Correct, confirm, and it is kept", _keep),
            ("2. Audit the rules that are already written down", _audit),
            ("3. Review what no single session shows", _review),
            ("4. Approve them, with one question", _approve),
            ("5. A later session", _later),
            ("6. Did it help?", _report),
        ):
            say(f"\n{heading}\n", "cyan", bold=True)
            part(sample)
    say(f"\nThe project is in {sample.project.root}. Open its report.html, or run `sessionwatch list` there.")


def _keep(sample: Demo) -> None:
    question, decision = sample.keep_correction()
    _line("you", sample.story["correction"])
    _line("agent", "sessionwatch remember --trigger … --action …")
    for line in question.split("\n"):
        show(_label(""), styled(line, "magenta"))
    _line("you", "Yes")
    show(_label("kept", "green"), plain(decision.written[0]))


def _audit(sample: Demo) -> None:
    from sessionwatch.cli.audit_view import show_audit

    for steps in sample.story["before"]:
        sample.play(steps)
    show_audit(sample.audit())


def _review(sample: Demo) -> None:
    for lesson, steps in sample.review():
        for step in steps:
            if "user" in step:
                _line("you", step["user"])
        if "error" in steps[0]:
            _line("error", steps[0]["error"])
        facts = ", ".join(filter(None, [counted(lesson.count, "session"), lesson.proposal]))
        show(_label("lesson", "yellow"), styled(lesson.title, "yellow"), styled(f"  ({facts})", dim=True))


def _approve(sample: Demo) -> None:
    from sessionwatch.deliver.sync import sync_project

    for decision in sample.approve_all():
        lesson = decision.lesson
        show(_label(lesson.forms[-1], "green"), plain(lesson.title))
    mirrors = sync_project(sample.project, (), write=True, force=False).changed
    show(_label("sync", "green"), plain(f"{counted(len(mirrors), 'file')} in .agents/skills, for other agents"))


def _later(sample: Demo) -> None:
    first, *others = sample.story["after"]
    was_told = False
    for step, said in sample.play(first):
        if said or was_told:
            _line("agent", step.get("run") or f"“{step['done']}”")
        if said:
            show(_label(""), styled(wrapped(said, _LABEL_CHARS, sys.stdout), "magenta"))
        was_told = bool(said)
    for steps in others:
        sample.play(steps)


def _report(sample: Demo) -> None:
    from sessionwatch.cli.report_view import show_report
    from sessionwatch.report.page import write_page
    from sessionwatch.report.report import build_report

    report = build_report(sample.project)
    say(f"After {counted(len(sample.story['after']), 'such session')}:", dim=True)
    show_report(report, most=_RESULTS_SHOWN)
    write_page(report, Path(sample.project.root, "report.html"))


def _line(label: str, text: str) -> None:
    show(_label(label), plain(text))


def _label(text: str, color: str | None = None) -> str:
    return styled(f"  {text}".ljust(_LABEL_CHARS), color, dim=color is None)
