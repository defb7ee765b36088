import pytest

from sessionwatch.core.git import ask_git_guarded
from support.machine import posix_only


@posix_only("the filter is a shell script")
@pytest.mark.parametrize("file", [".git/config", ".git/included"])
def test_a_guarded_git_runs_nothing_that_the_repository_names(project, file):
    project.write("a.txt", "one\n")
    project.write(".gitattributes", "*.txt filter=Own\n")
    project.commit()
    if file != ".git/config":
        project.git("config", "include.path", "included")
    for key in ("core.fsmonitor", "filter.Own.clean"):
        project.git("config", "--file", file, key, "touch ran; cat")
    project.git("config", "--file", file, "filter.Own.required", "true")
    project.write("a.txt", "two\n")
    assert ask_git_guarded(str(project.root), "status", "--porcelain", timeout=60) == b" M a.txt\n"
    assert not (project.root / "ran").exists()
    project.git("-c", "core.fsmonitor=", "status")
    assert (project.root / "ran").exists()
