"""A hook for real clients, which records each event as our own hook reads it."""

import json
import sys

from sessionwatch.core.events import Event
from support.machine import REPOSITORY


def recorder(project, names, resume=""):
    """Returns settings that run it at these events. It refuses commands that ask for that. `resume` holds a turn."""
    script = project.home / "recorder"
    script.write_text(f"""#!{sys.executable} -IS
import json, os, sys
sys.path.insert(0, {str(REPOSITORY / "generator")!r})
from sessionwatch import hosts
from sessionwatch.core.events import Reply
payload = json.load(sys.stdin)
hooks = hosts.hooks_of(hosts.identify(payload))
if event := hooks.read_payload(payload):
    event.catch_up()
    with open(os.path.expanduser("~/heard"), "a") as file:
        print(json.dumps(vars(event)), file=file)
    reply = Reply(context=f"heard-{{event.kind}}", resume={resume!r})
    reply.deny = "[sessionwatch] No." if "refused" in event.command else ""
    reply.notice = f"told-{{event.kind}}"
    print(json.dumps(hooks.write_reply(event, reply) or {{}}))
""")
    script.chmod(0o755)
    return json.dumps({"hooks": {name: [{"hooks": [{"type": "command", "command": str(script)}]}] for name in names}})


def recorded(project, kind=None):
    found = [Event(**json.loads(line)) for line in (project.home / "heard").read_text().splitlines()]
    return [event for event in found if kind in (None, event.kind)]
