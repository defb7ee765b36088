import json
import math
import subprocess
import sys
import time
import tracemalloc

import pytest

from sessionwatch.core import events, startup
from sessionwatch.core.project import Project
from sessionwatch.records import retention
from sessionwatch.records.log import LogReader, read_log
from support.machine import REPOSITORY
from support.workspace import hook_command

THEIRS = {"schemaVersion": "1.0", "kind": "tool_complete", "tool": "Bash", "sessionId": "s", "detail": {}}


def line(days_ago, **fields):
    return (
        json.dumps({"timestamp": events.timestamp(time.time() - days_ago * 86400), "kind": "prompt", **fields}) + "\n"
    )


@pytest.mark.slow
def test_sixteen_writers_lose_nothing_while_retention_prunes(project):
    project.hook("SessionStart")
    payload = '{"hook_event_name":"PostToolUse","session_id":"%s","tool_name":"Read","tool_use_id":"%s"}'
    script = f'for n in $(seq 50); do printf \'{payload}\' "$0" $n | sh -c "$1"; done'
    env = {**project.env, "CLAUDE_PLUGIN_ROOT": str(REPOSITORY)}
    writers = [
        subprocess.Popen(["sh", "-c", script, f"w{n}", hook_command()], cwd=project.root, env=env) for n in range(16)
    ]
    swaps = 0
    while any(writer.poll() is None for writer in writers):
        with project.log.open("a") as log:
            log.write("\n" + line(40, id="old"))
            log.flush()
            cutoff = events.timestamp(time.time() - 30 * 86400)[:10].encode()
            retention.prune_log(Project(project.root), cutoff, math.inf)
            swaps += '"old"' not in project.log.read_text()
    assert swaps > 5
    assert len({(event["session"], event["id"]) for event in project.events() if event["kind"] == "result"}) == 800


@pytest.mark.parametrize(
    "damage",
    [b'{"timestamp":"2099-01-01T00:00:00Z","kind":"pro', b"\xff\xfe\x00\n", b"[" * 99_999, b"3\n"],
    ids=range(4),
)
def test_a_damaged_line_costs_only_itself(project, damage):
    project.hook("UserPromptSubmit", prompt_id="before")
    with project.log.open("ab") as log:
        log.write(damage)
    project.hook("UserPromptSubmit", prompt_id="after")
    log = read_log(Project(project.root))
    assert ([event.id for event in log], log.skipped_lines) == (["before", "after"], 1)


@pytest.mark.slow
def test_reading_takes_no_more_memory_for_a_longer_log(monkeypatch):
    monkeypatch.setattr("sessionwatch.records.log.RECENT_EVENTS", 100)

    def peak(count):
        lines = (b'{"timestamp":"2026","kind":"call","id":"%d"}' % (number // 2) for number in range(2 * count))
        tracemalloc.start()
        assert sum(1 for _ in LogReader(lines)) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(5000) < 2 * peak(500)


def test_events_go_after_thirty_days(project):
    project.write(project.log, line(31, id="old") + line(35, **THEIRS) + line(29, id="recent") + line(1, **THEIRS))
    project.hook("SessionStart")
    assert [event.get("id", event["kind"]) for event in project.events()] == [
        "recent",
        "tool_complete",
        "session_start",
    ]
    assert project.log.stat().st_mode & 0o777 == 0o600


def test_we_share_the_log_with_ai_engineering(project):
    """Its hooks drop lines without a timestamp, and learn from its own two kinds."""
    project.write(project.log, line(0, **THEIRS))
    for _ in range(2):  # registered twice
        project.hook("PreToolUse", tool_name="Bash", tool_use_id="t1")
        project.hook("PostToolUseFailure", tool_name="Bash", tool_use_id="t1", error="Exit code 1")
    assert all(event["timestamp"] and not event["kind"].startswith("tool_") for event in project.events()[1:])
    assert [event.kind for event in read_log(Project(project.root))] == ["call", "result"]


def test_the_fast_modules_have_a_plain_fallback(monkeypatch):
    value = {"a": [1, 2.5, None, "é\ud800"]}
    quick = (startup.dumps(value), startup.loads(" " + startup.dumps(value)))
    monkeypatch.setitem(sys.modules, "_json", None)
    assert (
        (startup.dumps(value), startup.loads(startup.dumps(value)))
        == quick
        == (json.dumps(value, separators=(",", ":")), value)
    )


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_spaced_json_is_spelt_as_by_the_json_module(ensure_ascii):
    value = {"to": "*", "list": [1, None, {"é": 'a\n"b'}]}
    assert startup.spaced_dumps(value, ensure_ascii=ensure_ascii) == json.dumps(value, ensure_ascii=ensure_ascii)


def test_the_hash_never_changes():
    assert startup.digest("session-1") == "fa154dd08f2e"
