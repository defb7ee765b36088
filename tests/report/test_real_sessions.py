"""The report on sessions of the real Claude Code."""

import json

import pytest

from support.claude import call, say
from support.reviews import add

pytestmark = pytest.mark.client

LINT = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"ran": ["git status"]}, "then": "hold"}


def test_it_sees_what_acted_and_what_did_not(claude, plugin, project):
    def session(name, *turns, args=()):
        write = call("Write", file_path=str(project.root / "src" / name), content="total = 1\n")
        assert not claude.session(["Mend the cart"], [write, *turns], args=list(args), approve=True).unused_turns

    def report():
        rows = {row["id"]: row for row in project.cli("report", "--json").json["lessons"]}
        return [rows[each] for each in (held, rule, scoped)]

    project.configure(on_stop="off")
    project.write("CLAUDE.md", "A shop.\n")
    held, rule, scoped = (
        add(project, *words) for words in [("ending", "Look"), ("pricing", "Round"), ("coding", "Type")]
    )
    project.cli("approve", held, "--check", json.dumps(LINT))
    project.cli("approve", rule, "--as", "rule")
    project.cli("approve", scoped, "--as", "rule", "--path", "src/**")

    with_hooks = ["--plugin-dir", plugin]
    session("a.py", say("Done."), call("Bash", command="git status"), say("Looked."), args=with_hooks)
    session("b.py", say("Done."), say("Not needed here."), args=with_hooks)
    rows = report()
    assert (rows[0]["heeded"], rows[0]["overridden"], rows[0]["after"]) == (1, 1, {"recurred": 1, "chances": 2})
    assert [row["stale"] for row in rows] == [[], [], []]
    assert project.cli("report").stdout.count("The rule was loaded in 2 sessions.") == 2

    for path in project.root.glob(".claude/rules/*"):
        path.unlink()
    session("c.py", say("Done."))
    assert [row["stale"] for row in report()] == [["broken"]] * 3
