"""Projects as earlier releases left them. tests/released/write_fixture.py had each release write its own."""

import json
import re

from support.machine import FIXTURES
from support.workspace import Workspace

RELEASED = FIXTURES / "released"
RELEASES = ["1.0", "1.1"]
HOME = "/home/someone"  # stands in a fixture for the home folder
FAILURE = "ModuleNotFoundError: No module named 'cart'"


class Released(Workspace):
    """One release's project, transcripts and local state, committed and not yet touched by today's code.

    `said` has that release's `--json` answers by command, and `names` the ids of its lessons by what each is for.
    """

    def __init__(self, home, release):
        super().__init__(home)
        saved = RELEASED / release / "home"
        transcripts = re.sub(r"[^A-Za-z0-9]", "-", str(self.root))
        for path in filter(lambda path: path.is_file(), saved.rglob("*")):
            name = path.relative_to(saved).as_posix().replace("dot-", ".")
            copy = home / name.replace(".claude/projects/shop", f".claude/projects/{transcripts}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes().replace(HOME.encode(), home.as_posix().encode()))
        self.commit()
        self.release = release
        self.said = json.loads((RELEASED / release / "said.json").read_text(encoding="utf-8"))
        self.names = self.said["names"]


def use(workspace, session, command):
    call = {"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
    return workspace.hook("PreToolUse", **call)


def fail(workspace, session):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest tests"}, "tool_use_id": "failed"}
    return workspace.hook("PostToolUseFailure", session_id=session, error=f"Exit code 1\n{FAILURE}", **call)
