"""Commands, by the clock, each as a whole process."""

from __future__ import annotations

import json
import math
import shutil
import sys
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

import peers
from checkout import REPOSITORY
from measure import Case, Row, at_least, at_most, interleave
from sessionwatch.core.startup import digest
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import new_lesson
from sessionwatch.lessons.store import Store
from support.checks import write_checks
from support.reviews import corrected, new, reinforce
from support.workspace import Workspace

SKILLS = 100
HOSTS = {"agents": ".agents", "cursor": ".cursor", "opencode": ".opencode", "gemini": ".gemini"}  # where ruler writes


def start_up(scratch: Path, samples: int) -> Iterator[Row]:
    project = Workspace(scratch)
    project.write(project.store, _store(100))
    imports = Case(
        [sys.executable, "-c", "import typer, yaml, jsonschema"], project.root, project.env, lambda out: not out
    )
    cases = {
        "`--help`": _ours(project, ["--help"], lambda output: "approve" in output),
        "`list`, 100 lessons": _ours(project, ["list"], lambda output: output.count("observed") == 100),
    }
    interleave([imports, *cases.values()], samples)
    for work, case in cases.items():
        yield at_most(work, case.wall / imports.wall, 1.5, "`import typer, yaml, jsonschema`")


def review_apply(scratch: Path, samples: int) -> Iterator[Row]:
    small, large = (_apply(Workspace(scratch / str(count)), count) for count in (1000, 10_000))
    interleave([small, large], samples)
    yield at_most("`review apply`, 10,000 lessons", large.wall / small.wall, 12, f"1,000 lessons ({small.wall:.2f} s)")


def check_diff(scratch: Path, samples: int) -> Iterator[Row]:
    """By CPU time, git's included. The diff grows once in files, and once in the lines of one file."""
    for what, sizes in (("files", ((1000, 50), (10_000, 50))), ("lines", ((1, 50_000), (1, 500_000)))):
        small, large = (_check(Workspace(scratch / f"{files}-{lines}"), files, lines) for files, lines in sizes)
        interleave([small, large], samples)
        work = f"`check`, {math.prod(sizes[1]):,} lines in {sizes[1][0]:,} files"
        yield at_most(work, large.cpu / small.cpu, 12, f"a tenth of the {what} ({small.cpu:.2f} s)")


def sync(scratch: Path, samples: int) -> Iterator[Row]:
    pairs = {
        ("first run", 1): [_sync(Workspace(scratch / f"first-{ours}"), ours, is_first=True) for ours in (True, False)],
        ("nothing changed", 2): [
            _sync(Workspace(scratch / f"again-{ours}"), ours, is_first=False) for ours in (True, False)
        ],
    }
    interleave([case for pair in pairs.values() for case in pair], samples)
    for (when, target), (ours, ruler) in pairs.items():
        yield at_least(
            f"`sync`, {SKILLS} skills to 4 hosts, {when}", ruler.wall / ours.wall, target, "as fast as ruler 0.3.44"
        )


def _ours(project: Workspace, arguments: list[str], check: Callable[[str], bool]) -> Case:
    env = {**project.env, "PYTHONPATH": str(REPOSITORY / "generator")}
    return Case([sys.executable, "-m", "sessionwatch", *arguments], project.root, env, check)


def _store(count: int) -> str:
    store = Store("", "")
    for n in range(count):
        lesson = new_lesson(
            "corrections",
            date.today(),
            pattern=f"Skipped the checks of part {n}",
            trigger=f"changing part {n} of the shop",
            action=f"Run make check-{n} before the commit",
        )
        store.put(
            lesson.with_evidence(
                Sighting(digest(f"{n} {k}"), str(date.today()), frozenset({digest(f"{k} {n}")})) for k in range(2)
            )
        )
    return store.render()


def _apply(project: Workspace, count: int) -> Case:
    """One new lesson, and one that becomes a proposal."""
    text = _store(count)
    anchors = corrected(project, 2)
    verdicts = [new(anchors[0]), reinforce(next(iter(Store("", text))).id, anchors[1])]

    def before() -> bytes:
        project.write(project.store, text)
        (project.observations / "proposals.md").unlink(missing_ok=True)
        return json.dumps(verdicts).encode()

    case = _ours(project, ["review", "apply"], lambda output: "1 new, 1 updated" in output and "PROP-001" in output)
    case.before = before
    return case


def _check(project: Workspace, files: int, lines: int) -> Case:
    """Every line changes, and each fiftieth gains a phrase that one of twenty checks warns of."""
    at_edit = [{"at": "edit", "match": ["src/**"], "if": {"text": [f"old{n}("]}, "then": "hold"} for n in range(19)]
    changeset = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"changed": [".changeset/"]}, "then": "hold"}
    write_checks(project, *at_edit, changeset)
    for calls in (["first"] * 50, ["second"] * 49 + ["old7"]):
        project.commit()
        for n in range(files):
            project.write(f"src/{n % 40}/{n}.js", "".join(f"{calls[k % 50]}({n}, {k});\n" for k in range(lines)))
        project.git("add", "-A")
    return _ours(project, ["check", "--staged"], lambda output: f" {files * lines // 50 + 1:,} warnings" in output)


def _sync(project: Workspace, is_ours: bool, is_first: bool) -> Case:
    source = ".claude/skills" if is_ours else ".ruler/skills"
    for n in range(SKILLS):
        body = f"Step {n}: read the reference, then run the script and check its output.\n" * 76
        project.write(
            f"{source}/skill-{n}/SKILL.md", f"---\nname: skill-{n}\ndescription: Use when doing job {n}.\n---\n{body}"
        )
        project.write(f"{source}/skill-{n}/references/notes.md", body[:1000])
        project.write(f"{source}/skill-{n}/scripts/run.sh", "#!/bin/sh\necho ok\n").chmod(0o755)

    def before() -> None:
        if not is_first:
            return
        for folder in HOSTS.values():
            shutil.rmtree(project.root / folder, ignore_errors=True)

    def check(_: str) -> bool:
        return all(
            len(list(project.root.glob(f"{folder}/skills/skill-*/*/*"))) == 2 * SKILLS for folder in HOSTS.values()
        )

    case = _ours(project, ["sync", *(f"--host={host}" for host in HOSTS)], check)
    case.before = before
    if not is_ours:
        project.write(".ruler/AGENTS.md", "Notes\n")
        case.command = [
            peers.RULER,
            "apply",
            "--agents",
            "codex,cursor,opencode,gemini-cli",
            "--no-mcp",
            "--no-gitignore",
            "--no-backup",
            "--local-only",
        ]
    return case
