"""One hook call: read the payload, act on its event, reply in the host's form."""

from __future__ import annotations

import os

from sessionwatch import hosts
from sessionwatch.core import events, fast, log, programs, shell
from sessionwatch.core.project import find_project


def main() -> None:
    try:
        payload = fast.loads(open(0, "rb").read().decode("utf-8-sig", "replace"))
        host = hosts.module(hosts.identify(payload), "hooks")
        event = host.read_payload(payload)
        project = find_project(event.cwd or os.getcwd())
        event.programs = programs.labels(shell.parse(event.command))
        if project and event.kind != events.STOP:
            log.append(project, event)
    except Exception:
        pass
