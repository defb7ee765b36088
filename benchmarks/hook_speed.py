"""The shipped hook command, by CPU time, against the interpreter's own start-up and against peers."""

from __future__ import annotations

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import peers
from checkout import REPOSITORY
from invented_sessions import write_sessions
from measure import PYTHON, Case, Row, at_least, at_most, interleave
from sessionwatch.core.startup import digest
from sessionwatch.shell.signature import signature
from support.checks import write_checks
from support.sessions import Session
from support.workspace import Workspace, hook_command

COMMAND = "cd web && CI=1 npm run test -- --silent"
ERROR = "Exit code 1\n" + "collecting tests\n" * 50 + "ModuleNotFoundError: No module named 'cart'"
SUCCESS = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "ok line\n" * 125, "stderr": ""}}


def measure(scratch: Path, samples: int) -> Iterator[Row]:
    floor = floor_case(scratch)
    targets = our_cases(scratch)
    shimmed = _with_shim(Workspace(scratch / "shim"))
    theirs = {"ai-engineering": _ai_engineering(Workspace(scratch / "peer")), "ECC": _ecc(Workspace(scratch / "ecc"))}
    interleave([floor, *(case for case, _ in targets.values()), *theirs.values(), *filter(None, [shimmed])], samples)

    yield Row("Floor: `python3 -I -S -c pass`", f"{floor.cpu * 1000:.1f} ms of CPU", "", None)
    for work, (case, target) in targets.items():
        yield at_most(work, case.cpu / floor.cpu, target, "floor")
    if shimmed:
        yield at_most("Successful call where `python3` is a pyenv shim", shimmed.cpu / floor.cpu, 1.6, "floor")
    else:
        yield Row("Successful call where `python3` is a pyenv shim", "not measured: no pyenv", "", None)
    ours = max(case.cpu for case, target in targets.values() if target == 1.6)
    yield at_least("ai-engineering 0.13.0, successful call, empty log", theirs["ai-engineering"].cpu / ours, 5, "ours")
    yield Row("ECC 2.0.0, successful call", f"{theirs['ECC'].cpu / ours:.2f} x ours", "", None)


def with_git(scratch: Path, samples: int) -> Iterator[Row]:
    """Calls in a repository of 50,000 files, against `git status` there."""
    project = Workspace(scratch / "large")
    for number in range(50_000):
        project.write(f"src/part{number // 100}/file{number}.py", f"number = {number}\n")
    project.write(".gitignore", ".ai-engineering/\n")
    project.git("config", "gc.auto", "0")
    time.sleep(1)  # git reads again every file that is as young as its index
    project.commit()
    project.git("switch", "-qc", "cart")
    project.write("src/part1/file100.py", "committed\n")
    project.commit()
    tests = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["npm run test"]}, "then": "hold"}
    at_git = {**tests, "at": "command", "match": ["git commit", "git push"]}
    write_checks(project, tests, at_git, {"at": "edit", "match": ["src/**"], "unless": {"new": True}, "then": "deny"})
    edit = _edit(project, "src/part2/file200.py")
    project.write("src/part2/file200.py", "const b = 1\n" * 20)
    project.hook("SessionStart", session_id="edited", source="startup")
    project.hook("PostToolUse", session_id="edited", **edit)
    edited = _memory(project, "edited").read_bytes()

    def case(fields: dict[str, object], says: str) -> Case:
        payload, last = _payloads(project, fields)

        def before() -> bytes:
            data = payload()
            _memory(project, last[0]).write_bytes(edited)
            return data

        return _ours(project, lambda output: says in output if says else not output, before)

    def line(command: str) -> dict[str, object]:
        return {"hook_event_name": "PreToolUse", "tool_input": {"command": command}}

    status = Case(["git", "status"], project.root, project.env, lambda output: "file200" in output)
    untested = {
        "The end of a turn, held": case({"hook_event_name": "Stop"}, "Missing"),
        "`git commit -a`, held": case(line("git commit -am x"), "Missing"),
        "`git commit -a && git push`, held": case(line("git commit -am x && git push"), "Missing"),
        "An edit of a file that is not new": case({"hook_event_name": "PreToolUse", **edit}, "deny"),
    }
    interleave([status, *untested.values()], samples)
    tested = {"A pass, kept with its files": case(SUCCESS, "")}
    project.hook("PostToolUse", tool_name="Bash", tool_input={"command": COMMAND})
    tested["`git push`, excused by that pass"] = case(line("git push"), "")
    later_status = Case(status.command, status.cwd, status.env, status.check)
    interleave([later_status, *tested.values()], samples)
    yield Row("Floor: `git status` in 50,000 files", f"{status.cpu * 1000:.0f} ms of CPU", "", None)
    for cases, floor in ((untested, status), (tested, later_status)):
        for work, timed in cases.items():
            yield at_most(work, timed.cpu / floor.cpu, 2, "`git status`")


def floor_case(scratch: Path) -> Case:
    return Case([PYTHON, "-I", "-S", "-c", "pass"], scratch, {"LANG": "C.UTF-8"}, lambda output: not output)


def our_cases(scratch: Path) -> dict[str, tuple[Case, float]]:
    """Return each row's case and its target."""

    def project(name: str) -> Workspace:
        return Workspace(scratch / name)

    huge = {**SUCCESS, "tool_response": {"stdout": "a line of a very long log\n" * 200_000}}
    failure = {"hook_event_name": "PostToolUseFailure", "error": ERROR}
    before = {"hook_event_name": "PreToolUse"}
    checked = _with_checks(project("checks"))
    edit = _edit(checked, "src/part3/cart.ts")
    return {
        "Successful call, empty log": (_call(project("empty"), SUCCESS), 1.6),
        "Successful call, 100,000 events logged": (_call(_with_events(project("full")), SUCCESS), 1.6),
        "PreToolUse, 200 guards, none matching": (_call(_with_guards(project("guards")), before), 1.8),
        "Failure, 200 recalls, one matching": (
            _call(_with_recalls(project("recalls")), failure, says="approved this fix"),
            3.5,
        ),
        "5 MB response": (_call(project("huge"), huge), 5),
        "Stop, one new line in 200 MB": (_stop(project("stop")), 4),
        "200 checks, before a command": (_call(checked, before), 2),
        "200 checks, after a command that one waits for": (_remembered(checked, SUCCESS), 2),
        "200 checks, before an edit": (_call(checked, {**before, **edit}), 2),
        "200 checks, after an edit that one watches": (_remembered(checked, {**SUCCESS, **edit}), 2),
        "200 checks, at `finish`, one holding": (_held_turn(checked), 3),
    }


def _payloads(project: Workspace, fields: dict[str, object]) -> tuple[Callable[[], bytes], list[str]]:
    """A payload of a new session for each call, and a list that holds the last one's id."""
    last = [""]

    def payload() -> bytes:
        last[0] = str(uuid.uuid4())
        call = {"tool_name": "Bash", "tool_input": {"command": COMMAND}, "tool_use_id": "toolu_1"}
        return json.dumps({"session_id": last[0], "cwd": str(project.root), **call, **fields}).encode()

    return payload, last


def _ours(project: Workspace, check: Callable[[str], bool], before: Callable[[], bytes]) -> Case:
    env = {**project.env, "CLAUDE_PLUGIN_ROOT": str(REPOSITORY), "CLAUDE_PROJECT_DIR": str(project.root)}
    return Case(["/bin/sh", "-c", hook_command()], project.root, env, check, before)


def _call(project: Workspace, fields: dict[str, object], says: str = "") -> Case:
    payload, last = _payloads(project, fields)

    def check(output: str) -> bool:
        has_failed = (project.root / ".ai-engineering/state/sessionwatch/failure.json").exists()
        return (says in output if says else not output) and last[0] in _tail(project.log) and not has_failed

    return _ours(project, check, payload)


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4096, 0))
        return file.read().decode()


def _with_events(project: Workspace) -> Workspace:
    project.hook("PostToolUse", tool_name="Bash", tool_input={"command": COMMAND})
    project.log.write_bytes(project.log.read_bytes() * 100_000)
    return project


def _approved(project: Workspace, deliveries: list[dict[str, object]]) -> Workspace:
    lessons = [
        {
            "trigger": f"working on part {n}",
            "action": f"Use the documented command for part {n}",
            "status": "approved",
            "deliveries": [item],
        }
        for n, item in enumerate(deliveries)
    ]
    project.write(project.store, json.dumps({"corrections": lessons}))
    project.cli("sync")
    assert len(json.loads((project.observations / "rules.json").read_text())["rules"]) == len(deliveries)
    return project


def _with_guards(project: Workspace) -> Workspace:
    """One in ten names the very program that runs, and one in five is a path."""
    commands = [{"commands": [f"npm run task{n}" if n % 8 == 0 else f"tool{n} deploy"]} for n in range(160)]
    paths = [{"paths": [f"gen{n}/**"]} for n in range(40)]
    return _approved(project, [{"as": "guard", **matcher} for matcher in commands + paths])


def _with_recalls(project: Workspace) -> Workspace:
    errors = [ERROR.replace("cart", "m" + "".join(chr(97 + int(digit)) for digit in str(n))) for n in range(199)]
    return _approved(project, [{"as": "recall", "signatures": [signature(error)]} for error in [*errors, ERROR]])


def _with_checks(project: Workspace) -> Workspace:
    """Ten kinds of check, twenty of each, over all the moments. Each watches its own part of the project."""
    lessons = []
    for n in range(20):
        part, tests = [f"src/part{n}/**"], [f"npm run test{n or ''}"]
        checks = [
            {"at": "finish", "if": {"changed": part}, "unless": {"passed": tests}, "then": "hold"},
            {"at": "command", "match": ["git push"], "if": {"changed": part}, "unless": {"ran": tests}, "then": "hold"},
            {"at": "command", "match": [f"tool{n} deploy"], "if": {"branch": ["main"]}, "then": "deny"},
            {"at": "command", "match": ["npm run"], "if": {"text": [f"--flag{n}"]}, "then": "ask"},
            {"at": "edit", "match": [f"src/part{n}/**/*.ts"], "if": {"text": ["console.log("]}, "then": "deny"},
            {"at": "edit", "match": [f"*.gen{n}"], "unless": {"new": True}, "then": "hold"},
            {"at": "skill", "match": [f"skill{n}"], "then": "remind"},
            {"at": "tool", "match": [f"mcp__tracker{n}__*"], "unless": {"used": [f"*teams{n}"]}, "then": "hold"},
            {"at": "prompt", "match": [f"topic {n}"], "then": "remind"},
            {"at": "error", "match": [f"error E{n}"], "then": "remind"},
        ]
        for kind, check in enumerate(checks):
            words = {"trigger": f"working on part {n}", "action": f"Follow the documented step {kind} for part {n}"}
            lessons.append({**words, "status": "approved", "checks": [check]})
    project.write(project.store, json.dumps({"corrections": lessons}))
    project.cli("sync")
    assert len(json.loads((project.observations / "checks.json").read_text())["checks"]) == 200
    return project


def _edit(project: Workspace, path: str) -> dict[str, object]:
    change = {"file_path": str(project.root / path), "old_string": "a", "new_string": "const b = 1\n" * 20}
    return {"tool_name": "Edit", "tool_input": change}


def _memory(project: Workspace, session: str) -> Path:
    return project.log.parent / "sessionwatch" / "memory" / f"{digest(session)}.json"


def _remembered(project: Workspace, fields: dict[str, object]) -> Case:
    payload, last = _payloads(project, fields)
    return _ours(project, lambda output: not output and _memory(project, last[0]).stat().st_size > 0, payload)


def _held_turn(project: Workspace) -> Case:
    """Each call ends the turn of a new session, which has changed a watched file and has a transcript to read."""
    project.hook("PostToolUse", session_id="edited", **_edit(project, "src/part3/cart.ts"))
    edited = _memory(project, "edited").read_bytes()

    def before() -> bytes:
        session = Session(project)
        session.correction()
        _memory(project, session.id).write_bytes(edited)
        where = {"cwd": str(project.root), "transcript_path": str(session.path)}
        return json.dumps({"hook_event_name": "Stop", "session_id": session.id, **where}).encode()

    return _ours(project, lambda output: "npm run test3" in output, before)


def _with_shim(project: Workspace) -> Case | None:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    if not (pyenv / "shims" / "python3").exists():
        return None
    project.env["PATH"] = f"{pyenv / 'shims'}{os.pathsep}{os.defpath}"
    return _call(project, SUCCESS)


def _stop(project: Workspace) -> Case:
    """The new line is a correction, so every call runs the detectors and finds it."""
    session = Session(project)
    write_sessions(project.home / "made", 200, 1)
    shutil.move(next((project.home / "made").iterdir()), session.path)
    payload = {
        "hook_event_name": "Stop",
        "session_id": session.id,
        "cwd": str(project.root),
        "transcript_path": str(session.path),
    }
    waiting = [0]

    def before() -> bytes:
        session.prompt("No, that is wrong. We never use pip here, always uv.")
        return json.dumps(payload).encode()

    def check(_: str) -> bool:
        note = json.loads(next(project.root.glob(".ai-engineering/state/sessionwatch/sessions/*")).read_text())
        waiting.append(len(note["waiting"]))
        return note["offset"] == session.path.stat().st_size and waiting[-1] > waiting[-2]

    return _ours(project, check, before)


def _peer(project: Workspace, command: str, logs: Callable[[], list[Path]]) -> Case:
    """Its log is emptied before each call, which is its best case."""
    payload, last = _payloads(project, SUCCESS)
    env = {**project.env, "CLAUDE_PROJECT_DIR": str(project.root), "CLAUDE_PLUGIN_ROOT": str(peers.ECC)}
    env["PATH"] = f"{peers.PEER_PYTHON}{os.pathsep}{env['PATH']}"

    def before() -> bytes:
        for log in logs():
            log.write_bytes(b"")
        return payload()

    return Case(["/bin/sh", "-c", command], project.root, env, lambda _: last[0] in _tail(logs()[0]), before)


def _ai_engineering(project: Workspace) -> Case:
    return _peer(
        project, peers.ai_engineering_hook(project.root), lambda: list(project.log.parent.glob(project.log.name))
    )


def _ecc(project: Workspace) -> Case:
    return _peer(
        project, peers.ecc_hook(), lambda: list(project.home.glob(".local/share/*/projects/*/observations.jsonl"))
    )
