"""What a line has git do. Commits are held against the real git."""

import subprocess

import pytest

from sessionwatch.shell import git, syntax
from sessionwatch.shell.flow import Flow
from sessionwatch.shell.places import Place

IDENTITY = {f"GIT_{who}_{part}": "a@example.com" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
# Each changed file, with whether it is staged and whether it is tracked.
FILES = {
    "staged.py": (True, True),
    "src/edited.py": (False, True),
    "src/new.py": (False, False),
    "docs/edited.md": (False, True),
}


def last(line, root="/shop"):
    flow = Flow(syntax.read_steps(line), Place(root, root, backslashes=False))
    return flow.commands[-1], flow


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        *("git commit -m x", "git commit -am x", "git commit -uno -m -a", "git commit -m x src/edited.py"),
        *("git commit -i -m x -- docs", "git add . && git commit -m x", "git add -u && git commit -mx"),
        *("git add -A src && git commit -m x", "cd src && git add . && git commit -m x"),
        *("git -C src add new.py && git commit -m x", "git add '*.md' && git commit -m x"),
        *("git add src/*.py; git commit -m x", "git add . ':!docs' && git commit -m x"),
        *("cd docs && git add :/src && git commit -m x", "git add . && git reset src && git commit -m x"),
        *("git add . && git restore --staged staged.py && git commit -m x", "git add -n . && git commit -m x"),
        *("git commit -m a && git add src && git commit -m b", "git commit -m a docs && git commit -m b"),
        *("F=src; git add $F/{new,edited}.py && git commit -m x", "git add src/new.py && git commit -a -m x"),
    ],
)
def test_a_commit_holds_what_git_puts_in_it(line, tmp_path):
    def bash(script):
        env = {**IDENTITY, "HOME": str(tmp_path), "PATH": "/usr/bin:/bin:/usr/local/bin"}
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=True
        )

    tracked = " ".join(name for name, (_, is_tracked) in FILES.items() if is_tracked)
    bash(f"git init; mkdir src docs; touch {tracked}; git add .; git commit -m start")
    bash(f"echo x | tee {' '.join(FILES)}; git add staged.py")
    commit = git.commit_of(*last(line, str(tmp_path)))
    bash(line)
    foretold = {name for name, state in FILES.items() if commit.holds(f"{tmp_path}/{name}", *state)}
    assert commit.is_known
    assert foretold == set(bash("git show --name-only --format=").stdout.split())


@pytest.mark.parametrize("staging", ["ls | xargs git add", "git add $FILES", "git add -p", "git apply --cached x"])
def test_a_line_may_not_tell_what_it_stages(staging):
    assert not git.commit_of(*last(f"{staging} && git commit")).is_known
    assert git.commit_of(*last(f"{staging} && git add -A && git commit")).is_known


def test_commits_of_a_line():
    assert git.commit_of(*last("git commit --dry-run")) is None
    assert git.commit_of(*last("git commit --amend --no-edit")).amends
    assert len(git.commits_before(*last("git commit -am a; git -C ../notes commit -am b; git push"))) == 1


@pytest.mark.parametrize(
    ("line", "refs"),
    [
        ("git push", [("", "")]),
        ("git push -u origin HEAD", [("", "")]),
        ('git push origin "$(git branch --show-current)"', [("", "")]),
        ("git -C api push -o ci.skip origin fix", [("fix", "fix")]),
        ("git push origin HEAD:main +a:refs/heads/b", [("", "main"), ("a", "b")]),
        ("git push origin :old", [(None, "old")]),
        ("git push -d origin old", [(None, "old")]),
        ("git push --tags", []),
        ("git push origin tag v1", []),
        ("git push --dry-run origin main", []),
    ],
)
def test_where_a_push_lands(line, refs):
    assert git.push_of(*last(line)).refs == refs


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gh pr create --fill", ("", "")),
        ("gh -R a/b pr create -t '--base' -B dev --head=me:fix", ("dev", "fix")),
        ("glab mr create -b dev", ("dev", "")),
        ("az repos pr create --target-branch dev -s fix", ("dev", "fix")),
        ("gh pr view", None),
        ("gh pr create --help", None),
    ],
)
def test_opening_a_pull_request(line, expected):
    found = git.pull_request_of(*last(line))
    assert (found and (found.base, found.head)) == expected


@pytest.mark.parametrize(
    ("before", "branch"),
    [
        ("git checkout -q -b fix origin/main", "fix"),
        ("git switch -c fix && cd src", "fix"),
        ("git switch fix && git switch main", "main"),
        ("git checkout --track origin/fix", "fix"),
        ("git checkout -", ""),
        ("git switch $NAME", ""),
        ("git checkout src/a.py", None),
        ("git checkout main -- src", None),
        ("git -C ../notes switch fix", None),
        ("git worktree add -b fix .worktrees/x && cd .worktrees/x", "fix"),
        ("git worktree add ../side && cd ../side/src", "side"),
        ("git worktree add ../side fix && cd ../side", "fix"),
        ("git worktree add --detach ../side && cd ../side", ""),
        ("git worktree add -b fix .worktrees/x", None),
    ],
)
def test_the_branch_that_a_line_checks_out(before, branch):
    assert git.branch_at(*last(f"{before} && git commit")) == branch


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("git -C api commit -aF msg.txt", ["/shop/api/msg.txt"]),
        ("git commit --file=/tmp/msg", ["/tmp/msg"]),
        ("git commit -F - < msg.txt", ["/shop/msg.txt"]),
        ("cat body.md | gh pr create --body-file -", ["/shop/body.md"]),
        ("cd docs && gh pr create -F body.md", ["/shop/docs/body.md"]),
        ('gh pr create --body "$(cat body.md)"', ["/shop/body.md"]),
        ("git commit -m \"$(cat <<'EOF'\nwords\nEOF\n)\"", []),
        ("git commit -m -F", []),
        ("git grep -F x", []),
    ],
)
def test_files_that_give_a_message(line, files):
    assert git.text_files(*last(line)) == files
