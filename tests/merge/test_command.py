"""`sessionwatch resolve` as a person, a script and the other commands meet it."""

import os
import subprocess
import sys

import pytest

from support.machine import REPOSITORY
from support.team import ARCHIVE, CLIENT, MIGRATE, PROPOSALS, STORE, UV, UV_TWIN

MARKERS = "<<<<<<< HEAD\n=======\n>>>>>>> main\n"


@pytest.fixture
def disputed(ana):
    """Two lessons whose action each side reworded."""
    lessons = sorted([ana.learn(), ana.learn(MIGRATE)])
    ben = ana.clone("ben")
    for clone in (ana, ben):
        for lesson in lessons:
            clone.edit(lesson, action=f"{clone.name} on {lesson}")
    ana.pull(ben)
    return lessons


@pytest.mark.slow
def test_without_a_terminal_it_names_each_conflict_and_the_way_on(ana, disputed):
    one, other = disputed
    files = ana.files()
    result = ana.cli("resolve", code=1)
    assert all(f"action: {name} on {lesson}" in result.stdout for name in ("ana", "ben") for lesson in disputed)
    assert f"--keep {one}=ours" in result.stderr
    assert ana.cli("resolve", "--json", "--keep", f"{one}=theirs", code=1).json["conflicts"] == [
        {"id": other, "ours": {"action": f"ana on {other}"}, "theirs": {"action": f"ben on {other}"}}
    ]
    assert ana.files() == files
    assert ana.cli("resolve", "--json", "--keep", "ours", "--keep", f"{one}=Theirs").json["staged"] == [STORE]
    assert [ana.lesson(lesson).action for lesson in disputed] == [f"ben on {one}", f"ana on {other}"]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_in_a_terminal_it_asks(ana, disputed):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"what\nt\nours\n")
    env = {**ana.env, "PYTHONPATH": str(REPOSITORY / "generator")}
    command = [sys.executable, "-m", "sessionwatch", "resolve"]
    subprocess.run(command, stdin=terminal, stdout=terminal, cwd=ana.root, env=env, check=True, timeout=120)
    os.close(terminal)
    os.close(keyboard)
    assert [ana.lesson(lesson).action[:3] for lesson in disputed] == ["ben", "ana"]


def test_a_side_that_is_none_is_a_wrong_call(ana):
    assert "Did you mean theirs?" in ana.cli("resolve", "--keep", "their", code=2).stderr


def test_with_nothing_to_mend_it_makes_no_files(ana):
    assert ana.cli("resolve").stdout == "Nothing to mend.\n"
    assert ana.git("status", "--porcelain") == "?? README.md\n"


def test_without_a_merge_it_speaks_of_none(ana):
    ana.learn()
    assert ana.cli("resolve").stdout == "Staged our files. They are not committed yet.\n"


@pytest.mark.slow
def test_it_speaks_of_a_rebase_only_during_one(ana):
    lesson = ana.learn()
    ben = ana.clone("ben")
    ana.reinforce(lesson)
    ben.reinforce(lesson, 2)
    assert not ana.pull(ben, "rebase")
    assert "Staged our files. Continue the rebase." in ana.cli("resolve").stdout
    ana.run("git", "rebase", "--continue", env={"GIT_EDITOR": "true"})
    ana.reinforce(lesson)
    assert ana.cli("resolve").stdout == "Staged our files. They are not committed yet.\n"


@pytest.mark.slow
def test_it_tells_what_it_did_and_what_to_run_next(ana):
    ben = ana.clone("ben")
    lesson, twin = ana.learn(UV, 2), ben.learn(UV_TWIN)
    likely = ben.learn(action="Add it with uv and never pip")
    ana.learn(MIGRATE, 3)
    ben.learn(CLIENT, 3)
    ana.pull(ben)
    told = ana.cli("resolve").stdout
    for words in (
        f"Joined {twin} into {lesson}.",
        "PROP-001 was taken twice. This one is now PROP-002",
        f"Proposed PROP-003: {UV['action']} (3 sessions)",
        "`sessionwatch approve`",
        f"sessionwatch combine {lesson} {likely}",
        "Staged our files.",
    ):
        assert words in told


READ_THE_STORE = ["list", "sync", "sync --check", "validate", "report"]
READ_ALL = [
    "show ID",
    "add --trigger=x --action=y",
    "edit ID --action=y",
    "approve ID",
    "approve",
    "reject ID",
    "retire ID",
    "combine ID ID",
    "review prepare",
    'review apply --data={"verdicts":[]}',
    "learn --dry-run",
    "work-items --dry-run",
    "import notes.md",
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "commands"),
    [
        (STORE, READ_THE_STORE + READ_ALL),
        (ARCHIVE, ["list --archived", "validate", "approve ID"]),
        (PROPOSALS, ["validate", "approve ID", "review prepare", "work-items --dry-run"]),
        (".ai-engineering/observations/config.json", ["validate", "approve ID", "sync"]),
    ],
)
def test_every_other_command_says_to_run_resolve(ana, name, commands):
    lesson = ana.learn(UV, 3)
    ana.write(".ai-engineering/manifest.yml", "work_items:\n  provider: github\n")
    ana.write("notes.md", "---\nname: tabs\ndescription: Use tabs\ntype: feedback\n---\nUse tabs.\n")
    ana.write(name, (ana.read(name) if (ana.root / name).exists() else "") + MARKERS)
    files = ana.files()
    for command in commands:
        result = ana.cli(*command.replace("ID", lesson).split(), code=1)
        assert "sessionwatch resolve" in result.stdout + result.stderr, command
    assert ana.files()[name] == files[name]
