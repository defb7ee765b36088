"""The log's expiry on a Windows Python, under Wine."""

import json

import pytest

pytestmark = pytest.mark.client

PRUNE_BESIDE_WRITERS = """
import json, math, os, subprocess
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.records import log, retention, sessions
writer = '''
import sys, time
sys.path.insert(0, sys.argv[1])
from sessionwatch.hook.main import handle
for number in range(200):
    handle({"hook_event_name": "PostToolUse", "session_id": sys.argv[2], "tool_use_id": str(number),
            "tool_name": "Bash", "tool_input": {"command": "ls"}})
    time.sleep(0.01)
'''
project = Project(os.getcwd())
cutoff = b"2021-01-01"

def add_old(number):
    old = Event("blocked", session="old", id=f"old-{number}", timestamp="2020-01-01T00:00:00.000Z", lessons=("c1",))
    log.append(project, old)

add_old(0)
with open(project.log, "rb"):
    beside_a_reader = retention.prune_log(project, cutoff, math.inf)
writers = [subprocess.Popen([sys.executable, "-c", writer, sys.path[0], f"w{n}"]) for n in range(4)]
added = swaps = 0
while any(each.poll() is None for each in writers):
    added += 1
    add_old(added)
    swaps += retention.prune_log(project, cutoff, math.inf)
retention.prune(project)
records = sessions.Records(project)
records.load_all()
[record] = records.known.values()
print(json.dumps({"beside_a_reader": beside_a_reader, "swaps": swaps, "lost": added + 1 - len(record.of("blocked"))}))
"""


def test_expiry_loses_no_event_beside_writers_or_a_reader(windows):
    seen = json.loads(windows.python(PRUNE_BESIDE_WRITERS).stdout)
    assert (seen["beside_a_reader"], seen["lost"]) == (False, 0)
    assert seen["swaps"] > 5
    assert len({(event["session"], event["id"]) for event in windows.events()}) == len(windows.events()) == 800
