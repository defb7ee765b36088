"""Has a release write a project, and saves that as a fixture.

PYTHONPATH=generator:tests python tests/released/write_fixture.py COMMIT NAME
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.machine import REPOSITORY
from support.released import FAILURE, HOME, RELEASED, fail, use
from support.reviews import add, apply, corrected, learn, new, prepare, reinforce
from support.sessions import Session
from support.workspace import Workspace

NOT_ON_MAIN = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}
TESTS_FIRST = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["pytest"]}, "then": "hold"}
NO_PRINT = {"at": "edit", "match": ["src/**"], "if": {"text": ["print("]}, "then": "remind"}


class OldWorkspace(Workspace):
    """A project whose commands and hooks are those of the release in `source`."""

    def __init__(self, home, source):
        super().__init__(home)
        self.source = source

    def cli(self, *arguments, **options):
        return self.cli_process(*arguments, env={"PYTHONPATH": str(self.source / "generator")}, **options)

    def raw_hook(self, stdin, **_):
        hooks = json.loads((self.source / "hooks" / "hooks.json").read_text())["hooks"]
        command = hooks["PreToolUse"][0]["hooks"][0]["command"]
        return self.run("/bin/sh", "-c", command, stdin=stdin, env={"CLAUDE_PLUGIN_ROOT": str(self.source)})


def start(old):
    old.write("AGENTS.md", "# Agents\n")
    old.write("CLAUDE.md", "# Shop\n\n- Never drop the database.\n- Keep functions small.\n")
    old.write(".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Use to deploy\n---\n\nRun *go.sh*.\n")
    old.write(".claude/skills/deploy/go.sh", "#!/bin/sh\necho deployed\n")


def undecided(old):
    faded = Session(old, days_ago=400)
    anchor = faded.correction("No, indent with tabs.")
    prepare(old, faded)
    ids = {"FADED": apply(old, new(anchor, trigger="indenting", action="Use tabs"))["new"][0]}
    old.store.write_text(re.sub(r"reviewedOn: '\d+", "reviewedOn: '2020", old.store.read_text()))
    ids["PROPOSED"] = learn(old, times=3, delivery={"as": "guard", "commands": ["pip install"]})
    ids["REJECTED"] = add(old, "naming", "Use Hungarian notation")
    old.cli("reject", ids["REJECTED"], "--forget")
    return ids


def approved(old):
    session = Session(old)
    anchor = session.recovery(FAILURE)
    prepare(old, session)
    recovery = new(anchor, family="recoveries", trigger="running tests", action="Run uv run pytest")
    ids = {
        "RECALL": apply(old, recovery)["new"][0],
        "SKILL": add(old, "releasing", "Publish `@shop/web` and delete *.tgz", "--step=Tag it", "--title=Release"),
        "ESCAPED": add(old, "building", "Run pnpm --filter @shop/web build, then awk '{print $1}' sizes"),
        "ELSEWHERE": add(old, "profiling", "Use py-spy"),
        "RULE": add(old, "handling money", "Use integer cents in *.py files"),
        "PLAIN": add(old, "writing dates", "Use UTC"),
        "GUARD": add(old),
        "ONCE": add(old, "pushing", "Run the tests first"),
        "ASK": add(old, "migrating", "Ask before a migration"),
        "RETIRED": add(old, "logging", "Log in capitals"),
    }
    old.cli("approve", ids["RECALL"], "--as", "recall")
    old.cli("approve", ids["SKILL"])
    old.cli("approve", ids["ESCAPED"], "--as", "skill", "--as", "rule")
    old.cli("approve", ids["ELSEWHERE"], "--dest", old.home / ".claude" / "skills")
    old.cli("approve", ids["RULE"], "--as", "rule", "--path", "billing/**")
    old.cli("approve", ids["PLAIN"], "--as", "rule")
    old.cli("approve", ids["GUARD"], "--as", "guard", "--command", "npm install", "--path", "gen/**")
    old.cli("approve", ids["ONCE"], "--command", "git push", "--once")
    old.cli("approve", ids["ASK"], "--command", "alembic upgrade", "--ask")
    old.cli("approve", ids["RETIRED"], "--as", "rule")
    old.cli("retire", ids["RETIRED"])
    return ids


def checked(old):
    ids = {"CHECK": add(old, "committing", "Make a branch first"), "FINISH": add(old, "finishing", "Run pytest")}
    old.cli("approve", ids["CHECK"], "--check", json.dumps(NOT_ON_MAIN))
    old.cli("approve", ids["FINISH"], "--check", json.dumps([TESTS_FIRST, NO_PRINT]))
    rules = {rule["text"]: rule["anchor"] for rule in old.cli("review", "prepare", "--rules", "--json").json["rules"]}
    delivery = {"as": "check", "checks": [{"at": "command", "match": ["dropdb"], "then": "deny"}]}
    audited = new(rules["Never drop the database."], trigger="resetting", action="Never run dropdb", delivery=delivery)
    passed_over = {"verdict": "ignore", "anchors": [rules["Keep functions small."]], "reason": "needs judgement"}
    ids["AUDITED"] = apply(old, audited, passed_over)["new"][0]
    return ids


def work(old, session):
    old.hook("SessionStart", session_id=session, source="startup")
    old.hook("UserPromptSubmit", session_id=session, prompt="Add a cart")
    use(old, session, "npm install")
    use(old, session, "git commit")
    fail(old, session)
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(old.root / "src/cart.py"), "content": "print(1)"}}
    for event in ("PreToolUse", "PostToolUse"):
        old.hook(event, session_id=session, tool_use_id="edit", **edit)
    old.hook("Stop", session_id=session, stop_hook_active=False)


def write_project(old):
    """Returns what the release says of the project that it has written."""
    start(old)
    ids = undecided(old) | approved(old)
    if "--check" in old.cli("approve", "--help").stdout:
        ids |= checked(old)
    old.cli("sync")
    for session in ("one", "two"):
        work(old, session)
    apply(old, reinforce(ids["PROPOSED"], *corrected(old)))
    work(old, "three")
    unreviewed = Session(old)
    ids["OPEN_ANCHOR"] = unreviewed.correction("No, never commit to main.")
    calls = ["list", "list --archived", "report", "review prepare"]
    return {"names": ids, **{call: old.cli(*call.split(), "--json").json for call in calls}}


def save(home, target):
    """Copies the home folder under names that neither git nor an agent acts on, and without this machine's paths."""
    for path in home.rglob("*"):
        parts = path.relative_to(home).parts
        if path.is_file() and not {".git", ".cache"} & set(parts):
            parts = ["shop" if part.endswith("-shop") else part for part in parts]
            copy = target.joinpath(*(f"dot-{part[1:]}" if part.startswith(".") else part for part in parts))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes().replace(bytes(home), HOME.encode()))


def main(commit, name):
    with tempfile.TemporaryDirectory() as folder:
        source, home = Path(folder).resolve() / "source", Path(folder).resolve() / "home"
        subprocess.run(["git", "archive", "-o", f"{source}.zip", commit], cwd=REPOSITORY, check=True)
        shutil.unpack_archive(f"{source}.zip", source)
        said = json.dumps(write_project(OldWorkspace(home, source)), indent=1)
        save(home, RELEASED / name / "home")
        said = re.sub(r"projects/[\w-]+-shop", "projects/shop", said.replace(str(home), HOME))
        (RELEASED / name / "said.json").write_text(said + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
