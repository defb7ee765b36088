"""One project in all its places, with real git."""

import json
import os

import pytest

from sessionwatch.core.project import Project, find_project, session_project

GUARD = {"lesson": "vendored", "as": "guard", "paths": ["vendor/**", "gen/**"], "text": "Leave it alone"}
RULES = ".ai-engineering/observations/rules.json"


def approve_in(checkout):
    (checkout / RULES).parent.mkdir(parents=True, exist_ok=True)
    (checkout / RULES).write_text(json.dumps({"version": 1, "rules": [GUARD]}))


def is_denied(project, launch, cwd, path):
    call = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": "x"}}
    answer = project.hook("PreToolUse", env={"CLAUDE_PROJECT_DIR": str(launch)}, cwd=str(cwd), **call)
    return answer is not None and answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def add_submodule(project, path):
    project.commit()
    project.git("clone", "-q", project.root, project.home / "charts")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project.home / "charts", path)
    return project.root / path


@pytest.mark.parametrize("kind", ["submodule", "nested"])
@pytest.mark.parametrize("launch_is_known", [True, False])
def test_the_project_follows_the_session_into_another_repository(project, kind, launch_is_known):
    inner = project.root / "vendor/charts"
    if kind == "submodule":
        add_submodule(project, "vendor/charts")
    else:
        project.git("init", "-q", inner)
    approve_in(project.root)
    launch = project.root if launch_is_known else ""
    assert is_denied(project, launch, inner, inner / "a.js")
    assert is_denied(project, launch, inner, project.root / "gen/a.js")
    assert not is_denied(project, launch, inner, project.root / "a.js")
    assert [event["kind"] for event in project.events()].count("call") == 3
    assert not (inner / ".ai-engineering").exists()
    assert session_project(str(inner), str(inner)).root == str(inner)  # a session that begins there is its own


@pytest.mark.parametrize("place", ["shop/.claude/worktrees/cart", "shop-cart"])
def test_a_worktree_made_before_the_lesson_obeys_it(project, place):
    worktree = project.home / place
    project.commit()
    project.git("worktree", "add", "-q", "-b", "cart", worktree)
    approve_in(project.root)
    for launch in (project.root, worktree):
        assert is_denied(project, launch, worktree, worktree / "gen/a.js")
        assert is_denied(project, launch, worktree, project.root / "gen/a.js")
        assert not is_denied(project, launch, worktree, worktree / "a.js")
    assert Project(worktree).log == str(project.log)


@pytest.mark.parametrize("bare", ["team/.bare", "team.git"])
def test_the_worktrees_of_a_bare_repository_are_one_project(project, bare):
    project.commit()
    project.git("clone", "-q", "--bare", project.root, project.home / bare)
    if bare.endswith(".bare"):
        (project.home / "team/.git").write_text("gitdir: ./.bare\n")
    main, cart = project.home / "team/main", project.home / "team/cart"
    project.git("worktree", "add", "-q", main, "main", cwd=project.home / bare)
    project.git("worktree", "add", "-q", "-b", "cart", cart, cwd=project.home / bare)
    approve_in(main)
    assert is_denied(project, cart, cart, cart / "gen/a.js")
    assert Project(main).log == Project(cart).log
    assert os.path.exists(Project(main).log)
    assert {str(main), str(cart)} <= set(Project(main).checkouts()) & set(Project(cart).checkouts())
    assert project.git("status", "--porcelain", cwd=cart) == ""
    (cart / ".ai-engineering/state/sessionwatch").mkdir(parents=True)  # as an earlier release left it
    assert Project(cart).state == str(cart / ".ai-engineering/state")


def test_a_submodules_own_worktree_shares_its_state(project):
    inner = add_submodule(project, "charts")
    project.git("worktree", "add", "-q", "-b", "axes", project.home / "axes", cwd=inner)
    assert Project(project.home / "axes").main_checkout == Project(inner).main_checkout == str(inner)


def test_a_project_in_one_folder_of_a_repository_has_that_folder_of_each_worktree(project):
    project.write("web/.ai-engineering/manifest.yml", "")
    project.commit()
    project.git("worktree", "add", "-q", "-b", "cart", project.home / "cart")
    assert find_project(project.root / "web").checkouts() == [str(project.root / "web"), str(project.home / "cart/web")]


def test_the_checkout_that_holds_a_path(project):
    project.commit()
    project.git("worktree", "add", "-q", "-b", "cart", project.root / "trees/cart")
    project.hook("SessionStart")
    project.git("worktree", "remove", project.root / "trees/cart")
    checkout_of = Project(project.root).checkout_of
    assert checkout_of(f"{project.root}/trees/cart/a.js") == f"{project.root}/trees/cart"
    assert checkout_of(f"{project.root}/.claude/worktrees/gone/src/a.js") == f"{project.root}/.claude/worktrees/gone"
    assert checkout_of(f"{project.root}/trees/a.js") == str(project.root)
    assert checkout_of(f"{project.root}-old/a.js") == ""


def test_a_session_that_began_in_no_project_joins_only_one_that_uses_us(project):
    assert session_project(str(project.home), str(project.root)) is None
    project.configure()
    assert session_project(str(project.home), str(project.root)).root == str(project.root)
    (project.home / ".git").mkdir()
    assert session_project(str(project.home), str(project.home)) is None
