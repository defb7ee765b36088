"""The states in which git, and people, leave a checkout."""

import itertools
import json
import os
import shutil
import signal
import sys

import pytest
import yaml

from sessionwatch.core.errors import BadFileError
from support.machine import REPOSITORY
from support.team import ARCHIVE, CLIENT, MIGRATE, PROPOSALS, STORE, UV, Clone

pytestmark = pytest.mark.slow

CONFIG = ".ai-engineering/observations/config.json"


def diverge(ana, ben, lesson):
    """Each side adds to one lesson, proposes another as PROP-001, and approves it."""
    for clone, fields in ((ana, MIGRATE), (ben, CLIENT)):
        clone.reinforce(lesson, target=f"{clone.name}.md")
        clone.approve(clone.learn(fields, 3), "rule", "guard", commands=("make",))
    ben.edit(lesson, trigger="Adding any package")


def assert_whole(clone, lesson):
    library = clone.library
    assert sorted((item.count, item.status) for item in library) == [(3, "approved"), (3, "approved"), (3, "proposed")]
    assert {(item.id, item.proposal) for item in library} == {(item.lesson, item.label) for item in library.proposals}
    assert [item.number for item in library.proposals] == [1, 2, 3]
    assert (library.get(lesson).trigger, library.get(lesson).proposal) == ("Adding any package", "PROP-003")
    assert all(clone.read("AGENTS.md").count(fields["action"]) == 1 for fields in (MIGRATE, CLIENT))


def apart(ana, *settings):
    ana.write("AGENTS.md", "# Shop\n")
    lesson = ana.learn()
    ben = ana.clone("ben", *settings)
    diverge(ana, ben, lesson)
    return ben, lesson


@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick", "merge --squash"])
def test_during_a_conflict(ana, how):
    ben, lesson = apart(ana)
    assert not ana.pull(ben, how)
    ana.settle()
    assert_whole(ana, lesson)


def test_after_a_stash_pop(ana):
    ben, lesson = apart(ana)
    ana.git("add", "-A")
    ana.git("stash")
    assert ana.pull(ben)
    ana.git("stash", "pop", code=1)
    ana.settle()
    assert_whole(ana, lesson)


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize("state", ["staged", "committed", "no repository", "no git"])
def test_markers_that_the_index_no_longer_knows(ana, style, state, monkeypatch):
    ben, lesson = apart(ana)
    ana.git("config", "merge.conflictStyle", style)
    ana.pull(ben)
    ana.git("add", "-A")
    if state == "committed":
        ana.commit()
    if state.startswith("no"):
        with monkeypatch.context() as patch:
            shutil.rmtree(ana.root / ".git") if state == "no repository" else patch.setenv("PATH", "")
            result = ana.resolve()
            assert (result.conflicts, result.problems, result.staged, ana.resolve().changed) == ([], [], [], [])
    else:
        ana.settle()
    assert_whole(ana, lesson)


def test_a_project_in_a_subfolder(home):
    ana = Clone(home, "ana", "apps/the shop")
    ben, lesson = apart(ana)
    ana.pull(ben)
    ana.settle()
    assert_whole(ana, lesson)
    ana.write("AGENTS.md", "# Shop\n")
    ana.commit()
    assert ana.settle().staged == ["AGENTS.md"]


def test_a_linked_worktree(ana):
    ana.write("AGENTS.md", "# Shop\n")
    lesson = ana.learn()
    ana.commit()
    ana.git("worktree", "add", "-q", "../feature")
    feature = Clone(ana.home, "feature")
    diverge(ana, feature, lesson)
    ana.commit()
    main_files = ana.read(STORE)
    assert not feature.pull(ana, "rebase")
    feature.settle()
    assert_whole(feature, lesson)
    assert (ana.read(STORE), ana.git("status", "--porcelain")) == (main_files, "")


def test_a_crlf_checkout_stays_one(ana):
    ben, lesson = apart(ana, "core.autocrlf=true")
    assert not ben.pull(ana)
    ben.settle()
    assert_whole(ben, lesson)
    for name in (STORE, PROPOSALS, "AGENTS.md"):
        assert ben.files()[name].count(b"\n") == ben.files()[name].count(b"\r\n")
        assert "\r" not in ben.git("show", f":{name}")


def test_a_store_that_git_takes_for_binary(ana):
    ben, lesson = apart(ana)
    ben.write(STORE, ben.read(STORE).encode("utf-16"))
    assert not ana.pull(ben)
    ana.settle()
    assert_whole(ana, lesson)


def test_what_a_person_typed_into_a_conflicted_store_stays(ana):
    ben, lesson = apart(ana)
    ana.pull(ben)
    ana.replace(STORE, UV["pattern"], "Typed in the middle of it")
    ana.settle()
    assert_whole(ana, lesson)
    assert ana.lesson(lesson).pattern == "Typed in the middle of it"


def test_a_conflict_settled_by_hand_loses_no_evidence(ana):
    ben, lesson = apart(ana)
    ana.pull(ben)
    ana.write(STORE, ben.read(STORE).replace(UV["pattern"], "Settled by hand"))
    ana.settle()
    assert_whole(ana, lesson)
    assert ana.lesson(lesson).pattern == "Settled by hand"


def test_a_union_merge_driver_leaves_keys_twice(ana):
    ana.write(".gitattributes", "observations.yml merge=union\n")
    lesson = ana.learn()
    ben = ana.clone("ben")
    ana.reinforce(lesson)
    ben.reinforce(lesson, 2)
    ben.reject(lesson)
    assert ana.pull(ben)
    with pytest.raises(BadFileError, match="twice"):
        ana.lesson(lesson)
    ana.settle()
    assert (ana.lesson(lesson).fields["evidenceCount"], ana.lesson(lesson).status) == (4, "rejected")


ENTRY = """\
- id: c1
  trigger: Adding a package
  action: Run uv add
  evidenceCount: 1
  evidence:
  - {{session: {}, date: '2026-01-01', anchors: []}}
"""
SIGHTING = "  - {{session: {}, date: '2026-01-01', anchors: []}}\n"


@pytest.mark.parametrize(
    ("store", "archive"),
    [
        (ENTRY.format("a") + SIGHTING.format("b") + SIGHTING.format("c"), ""),
        (ENTRY.format("a") + ENTRY.format("b") + ENTRY.format("c"), ""),
        (ENTRY.format("a") + "  evidence:\n" + SIGHTING.format("b") + "  evidence:\n" + SIGHTING.format("c"), ""),
        (ENTRY.format("a") + SIGHTING.format("b") + "corrections:\n" + ENTRY.format("c"), ""),
        (ENTRY.format("a") + SIGHTING.format("b"), ENTRY.format("c")),
        (ENTRY.format("a") + "  aliases: [c2]\n", ENTRY.format("b").replace("c1", "c2") + SIGHTING.format("c")),
    ],
    ids=["stale count", "id thrice", "key thrice", "family twice", "in both files", "alias in the archive"],
)
def test_a_store_that_is_only_textually_fine(ana, store, archive):
    ana.write(STORE, f"schemaVersion: '2.0'\ncorrections:\n{store}")
    ana.write(ARCHIVE, f"schemaVersion: '2.0'\ncorrections:\n{archive}")
    ana.commit()
    ana.settle()
    assert [(item.id, item.fields["evidenceCount"], item.proposal) for item in ana.library] == [("c1", 3, "PROP-001")]
    assert len(ana.library.archive) == 0


def test_criss_cross_merges(ana):
    ben, lesson = apart(ana)
    ana_before = ana.clone("before")
    for clone, other in ((ana, ben), (ben, ana_before)):
        clone.pull(other)
        clone.settle()
    ana.reinforce(lesson)
    ben.reinforce(lesson, 2)
    ben.approve(lesson)
    assert not ana.pull(ben)
    assert len(ana.git("merge-base", "--all", "HEAD", "MERGE_HEAD").split()) == 2
    ana.settle()
    assert (ana.lesson(lesson).count, ana.lesson(lesson).status, len(ana.library.proposals.sections)) == (
        6,
        "approved",
        3,
    )


def test_settings_merge_key_by_key(ana):
    ana.configure(on_stop="off")
    ben = ana.clone("ben")
    ana.configure(on_stop="off", work_items=False)
    ben.configure(on_stop="review")
    assert not ana.pull(ben)
    ana.settle()
    assert ana.read(CONFIG) == '{\n  "on_stop": "review",\n  "work_items": false\n}\n'


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("\n=======\n", "\n", "do not pair up"), ("\n=======\n", "\n=======\n  x: [\n", "one side of the merge")],
)
def test_a_conflict_that_cannot_be_read_is_named_and_left_alone(ana, old, new, cause):
    ben, _ = apart(ana)
    ana.pull(ben)
    ana.replace(STORE, old, new)
    ana.replace(STORE, UV["pattern"], "Typed in")
    files = ana.files()
    error = ana.cli("resolve", code=1).stderr
    assert "observations.yml" in error
    assert cause in error
    assert ana.files() == files


KILLED_AT = """
import itertools, os, signal, sys
from sessionwatch.cli.main import main
steps, last = itertools.count(), int(sys.argv.pop(1))
def watch(event, details):
    is_step = event in ("os.rename", "os.remove") or event == "subprocess.Popen" and "update-index" in details[1]
    if is_step and "/ana/" in str(details) + "/ana/" * (event == "subprocess.Popen") and next(steps) == last:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
main()
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_kill_before_any_write_loses_nothing(ana, tmp_path):
    faded = ana.learn(action="Sign the commit", trigger="Committing")
    ana.shelve(faded)
    ben, _ = apart(ana)
    ana.reinforce(faded)
    ana.shelve(faded)
    ben.approve(faded)
    ana.pull(ben)
    shutil.copytree(ana.root, tmp_path / "conflicted")
    ana.settle()
    wanted = ana.git("write-tree")
    for step in itertools.count():
        shutil.rmtree(ana.root)
        shutil.copytree(tmp_path / "conflicted", ana.root)
        env = {"PYTHONPATH": str(REPOSITORY / "generator")}
        code = ana.run(sys.executable, "-c", KILLED_AT, step, "resolve", env=env, code=None).returncode
        if code == 0:
            break
        assert code == -signal.SIGKILL
        ana.settle()
        assert ana.git("write-tree") == wanted, f"killed at step {step}"
    assert step >= 6


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    "save",
    [lambda text: "\ufeff" + text, lambda text: json.dumps(yaml.safe_load(text), indent=2)],
    ids=["byte order mark", "json"],
)
def test_a_store_in_another_form_on_both_sides(ana, save, committed):
    ben, lesson = apart(ana)
    for clone in (ana, ben):
        clone.write(STORE, save(f"# {clone.name}\n{clone.read(STORE)}"))
    assert not ana.pull(ben)
    if committed:
        ana.commit()
    ana.settle()
    assert_whole(ana, lesson)
    assert "\ufeff" not in ana.read(STORE)
