"""What earlier releases counted still counts: before it is moved, after, and with only their own records left."""

import shutil

import pytest

from support.released import RELEASES, Released

COUNTS = ("before", "after", "blocked", "recalled", "heeded", "overridden", "attempts")


def counts(report, like):
    """Return each lesson's counts, as far as the release that wrote `like` gave them."""
    keys = [key for key in COUNTS if key in like["lessons"][0]]
    return {row["id"]: {key: row[key] for key in keys} for row in report["lessons"]}


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("loss", ["nothing", "the log and the transcripts", "git clean after one session start"])
def test_the_counts_are_kept(tmp_path, release, loss):
    old = Released(tmp_path, release)
    said = old.said["report"]
    if loss != "nothing":
        shutil.rmtree(old.home / ".claude")
    if loss == "the log and the transcripts":
        old.log.unlink()
    if loss.startswith("git clean"):
        old.hook("SessionStart", session_id="first", source="startup")
        old.git("clean", "-fdx")
        assert not old.log.exists()
    for _ in range(2):
        assert counts(old.cli("report", "--json").json, said) == counts(said, said)
    assert not list(old.root.glob(".ai-engineering/state/sessionwatch/*tallies/*"))
