"""What a check knows, on a real repository in which the session's lines really run."""

import os
import shutil
import time
from datetime import datetime, timezone

import pytest

from support.checks import Live, pause, write_checks

TESTS = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["pytest"]}, "then": "hold"}
TESTS_BEFORE_PUSH = {**TESTS, "at": "command", "match": ["git push"], "then": "deny"}
CHANGESET = {**TESTS_BEFORE_PUSH, "match": ["git push", "gh pr create"], "unless": {"changed": [".changeset/*.md"]}}
NO_SOURCE = {"at": "command", "match": ["git commit"], "if": {"changed": ["src/**"]}, "then": "deny"}
OLD_MIGRATIONS = {"at": "edit", "match": ["db/migrations/"], "unless": {"new": True}, "then": "deny"}
NOT_TO_MAIN = {"at": "command", "match": ["git push"], "if": {"branch": ["main"]}, "then": "deny"}
NO_LOG = {"at": "edit", "match": ["*.js"], "if": {"text": ["console.log("]}, "then": "deny"}
SCRIPT = "python3 - <<'END'\nopen('src/a.py', 'a').write('b')\nEND"
PATCH = "printf '%s\\n' '--- a/src/a.py' '+++ b/src/a.py' '@@ -1 +1 @@' -a +b | git apply"

pytestmark = pytest.mark.slow


def by_hand(shop, path, text="mine\n"):
    shop.write(path, text)
    pause()


@pytest.mark.parametrize(
    ("lines", "is_held"),
    [
        ([SCRIPT], True),
        (["echo src/a.py | xargs sed -i s/a/b/"], True),
        ([PATCH], True),
        ([f"git pull -q && {SCRIPT}"], True),
        (["find src -name a.py -delete"], True),
        (["sh -c 'cd src; for f in a.py; do mv $f ${f%py}txt; done'"], True),
        ([SCRIPT, "git commit -qam work"], True),
        ([SCRIPT, "git stash -q && pytest; git stash pop -q"], True),
        ([SCRIPT, "git stash -q", "pytest", "git stash pop -q"], True),
        ([SCRIPT, "pytest", "echo BUG >> src/a.py", "pytest | tail"], True),
        ([SCRIPT, "pytest", "touch README.md; grep -rl BUG src; pytest() { return 1; }; pytest"], True),
        ([SCRIPT, "cd missing && pytest | tail"], True),
        ([SCRIPT, "false && pytest | tail"], True),
        ([SCRIPT, "git init -q ../notes", "(cd ../notes && pytest)"], True),
        ([SCRIPT, f"pytest && {SCRIPT}"], True),
        ([SCRIPT, "pytest", "git checkout -q src/a.py && sed -i s/a/c/ src/b.py"], True),
        ([SCRIPT, "pytest"], False),
        ([f"{SCRIPT}\npytest"], False),
        ([SCRIPT, "pytest", "git commit -qam work"], False),
        ([SCRIPT, "pytest && git commit -m 'nothing is staged'"], False),
        ([SCRIPT, "mkdir src/__pycache__; touch src/__pycache__/a", "pytest && rm -rf src/__pycache__"], False),
        ([SCRIPT, "pytest", "touch src/a.py src/b.py"], False),
        ([SCRIPT, "pytest", "git stash -q", "git stash pop -q"], False),
        ([SCRIPT, "pytest", "sed -i s/a/z/ src/b.py", "sed -i s/z/a/ src/b.py"], False),
        ([SCRIPT, "pytest", "pytest --version"], False),
        ([SCRIPT, "git checkout -q src/a.py"], False),
        (["echo x > src/out.log"], False),
        (["touch src/a.py"], False),
        (["echo 'print(1)' > src/try.py && python3 src/try.py; rm src/try.py"], False),
    ],
)
def test_a_turn_is_judged_by_what_it_changed_and_a_pass_by_its_files(begin, lines, is_held):
    live = begin(TESTS)
    for line in lines:
        live.shell(line)
    assert (live.finish() == "resume") is is_held


def test_what_others_changed_is_not_the_turns(begin, shop):
    live, other = begin(TESTS), begin()
    by_hand(shop, "src/a.py")
    for line in ("python3 -c pass", "git stash -q", "git stash pop -q"):
        live.shell(line)
    slow = {"tool_name": "Bash", "tool_input": {"command": "make docs"}}
    live.send("PreToolUse", **slow)
    other.edit("src/b.py")
    pause()
    live.send("PostToolUse", **slow, tool_response={})
    assert [live.finish(), other.finish()] == ["", "resume"]


def test_a_cache_does_not_make_a_persons_deletion_the_turns(begin, shop):
    (shop.root / "src/b.py").unlink()
    live = begin(TESTS)
    live.shell("python3 -m compileall -q src")
    assert live.finish() == ""


def test_a_memory_that_git_clean_took_comes_back_from_the_transcript(begin, shop):
    live = begin(TESTS)
    live.shell(SCRIPT)
    live.session.clock = datetime.now(timezone.utc)
    shutil.rmtree(shop.log.parent)
    assert live.finish(transcript_path=str(live.session.path)) == "resume"


def test_what_a_pull_or_a_switch_brought_is_not_the_turns(begin, shop):
    live = begin(TESTS)
    shop.git("switch", "-qc", "side")
    by_hand(shop, "src/a.py")
    shop.commit()
    shop.git("push", "-q", "origin", "side:main")
    shop.git("switch", "-q", "main")
    for line in ("git switch -q side", "git switch -q main", "git pull -q --ff-only"):
        live.shell(line)
    assert ((shop.root / "src/a.py").read_text(), live.finish()) == ("mine\n", "")


def test_work_in_a_worktree_is_judged_there(begin, shop):
    live = begin(TESTS)
    live.shell("git worktree add -q ../side")
    live.shell(f"cd ../side && {SCRIPT}")
    live.shell("pytest")
    assert live.finish() == "resume"
    live.shell("cd ../side && pytest")
    live.finish(forced=True)
    assert live.logged("heeded") == ["heeded"]


@pytest.mark.parametrize(
    ("before", "line", "is_stopped"),
    [
        ("", "git commit -m x", False),
        ("", "git add README.md && git commit -m x", False),
        ("", "git commit -m x README.md", False),
        ("", "git commit -am x", True),
        ("", "git add -A && git commit -m x", True),
        ("", "cd src && git add . && git commit -m x", True),
        ("", "git checkout -- src && git commit -am x", False),
        ("", "git restore src/a.py; git add -A; git commit -m x", False),
        ("", "git stash && git checkout -b cart && git stash pop && git commit -am x", True),
        ("git add src", "git restore src && git commit -m x", True),
        ("git add src", "git commit -m x", True),
        ("git add src", "git reset -q src && git commit -m x", False),
        ("git commit -qam x", "git commit --amend --no-edit", True),
        ("git commit -qam x", "git commit --allow-empty -m x", False),
        ("git checkout -q .", "echo x > src/new.py && git add . && git commit -m x", True),
        ("git checkout -q .", "echo x > src/new.py && git commit -am x", False),
    ],
)
def test_a_commit_is_judged_by_what_it_would_hold(begin, shop, before, line, is_stopped):
    by_hand(shop, "src/a.py")
    by_hand(shop, "README.md")
    shop.run("sh", "-c", before)
    assert (begin(NO_SOURCE).run(line) == "deny") is is_stopped


@pytest.mark.parametrize("branch", ["main", "cart"])
def test_a_push_is_judged_by_the_branchs_diff_whoever_made_it(begin, shop, branch):
    shop.git("switch", "-qC", branch)
    by_hand(shop, "src/a.py")
    live = begin(CHANGESET)
    assert [live.run("git push"), live.run("git commit -am x && git push")] == ["", "deny"]
    shop.commit()
    assert [live.run("git push -u origin HEAD"), live.run("gh pr create"), live.run("git push --tags")] == [
        "deny",
        "deny",
        "",
    ]
    live.write(".changeset/a.md")
    assert [live.run("git push"), live.run("git add . && git commit -m x && git push")] == ["deny", ""]
    shop.commit()
    assert begin().run("git push") == ""


def test_a_push_holds_what_its_line_merges(begin, shop):
    shop.git("switch", "-qc", "cart")
    by_hand(shop, "src/a.py")
    shop.commit()
    live = begin(CHANGESET)
    lines = ("git switch main && git push", "git switch main && git merge cart && git push")
    assert [live.run(line) for line in lines] == ["", "deny"]


def test_a_line_may_leave_the_branch_or_the_repository_without_git(begin, shop):
    shop.git("init", "-q", "../notes")
    live = begin(NOT_TO_MAIN, {"at": "command", "match": ["npm install"], "then": "deny"})
    lines = ("gh pr checkout 12 && git push", "npm --prefix ../notes install", "npm --prefix src install")
    assert [live.run(line) for line in lines] == ["", "", "deny"]


def test_a_branchs_base_is_the_nearest_long_lived_branch(begin, shop):
    shop.git("switch", "-qc", "develop")
    by_hand(shop, "src/a.py")
    shop.commit()
    shop.git("switch", "-qc", "docs")
    live = begin(CHANGESET)
    lines = ("git push", "gh pr create --base main", "git push origin develop")
    assert [live.run(line) for line in lines] == ["", "deny", "deny"]


def test_a_pass_lasts_across_sessions_until_its_files_change_or_a_run_fails(begin, shop):
    first = begin(TESTS_BEFORE_PUSH)
    first.edit("src/a.py")
    first.shell("pytest")
    shop.commit()
    assert begin().run("git push") == ""
    by_hand(shop, "src/b.py")
    assert begin().run("git push") == "deny"
    shop.git("checkout", "src")
    assert begin().run("git push") == ""
    begin().run("pytest tests/test_slow.py", "1 failed", 1)
    assert first.run("git push") == "deny"


@pytest.mark.parametrize("has_transcript", [True, False])
@pytest.mark.parametrize(
    ("afterwards", "does"), [("true", ""), (SCRIPT, "deny"), ("pytest() { return 1; }; pytest", "deny")]
)
def test_a_check_that_is_approved_after_the_tests_have_passed(begin, shop, has_transcript, afterwards, does):
    live = begin()
    live.edit("src/a.py")
    live.shell("pytest")
    live.shell(afterwards)
    write_checks(shop, {"at": "command", "match": ["git push"], "unless": {"passed": ["pytest"]}, "then": "deny"})
    assert live.run("git push", transcript_path=str(live.session.path) if has_transcript else "") == does


def test_a_run_that_only_began_before_the_approval_has_not_passed(begin, shop):
    live = begin()
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest", "run_in_background": True}}
    live.send("PostToolUse", **call, tool_response={"backgroundTaskId": "b1"})
    pause()
    write_checks(shop, {"at": "command", "match": ["git push"], "unless": {"passed": ["pytest"]}, "then": "deny"})
    assert live.run("git push", transcript_path="") == "deny"


def test_a_fork_knows_what_its_parent_did(begin, shop):
    needs_tests = {**TESTS_BEFORE_PUSH, "match": ["make deploy"]}
    parent = begin(needs_tests, {"at": "command", "match": ["git tag"], "unless": {"ran": ["pytest"]}, "then": "deny"})
    parent.shell("pytest")
    parent.shell(SCRIPT)
    fork = Live(shop)
    shutil.copy(parent.session.path, fork.session.path)
    fork.send("SessionStart", source="fork")
    lines = ("make deploy", "git tag v1")
    assert [fork.run(line, transcript_path=str(fork.session.path)) for line in lines] == ["deny", ""]
    assert [begin().run(line) for line in lines] == ["", "deny"]


def test_a_file_that_the_session_made_stays_new_once_it_is_pushed(begin):
    live = begin(OLD_MIGRATIONS)
    live.shell("python3 -c \"open('db/migrations/002.sql', 'w').write('a')\"")
    live.shell("git add db && git commit -qm x && git push -q")
    assert live.edit("db/migrations/002.sql") == ""


def test_a_file_is_new_until_it_is_in_the_branchs_base(begin, shop):
    shop.git("switch", "-qc", "cart")
    live = begin(OLD_MIGRATIONS)
    live.shell("python3 -c \"open('db/migrations/002.sql', 'w').write('a')\"")
    assert [live.edit("db/migrations/002.sql"), live.edit("db/migrations/001.sql")] == ["", "deny"]
    shop.commit()
    assert begin().edit("db/migrations/002.sql") == ""
    shop.git("push", "-q", "origin", "cart:main")
    assert begin().edit("db/migrations/002.sql") == "deny"


@pytest.mark.parametrize(
    ("before", "line", "is_stopped"),
    [
        ("", "git push", True),
        ("", "git push origin main:cart", False),
        ("", "git push --tags", False),
        ("", "git switch -c cart && git push -u origin cart", False),
        ("git switch -c cart", "git push -u origin HEAD", False),
        ("git switch -c cart", "git push origin HEAD:main", True),
        ("git switch -c cart", "git push origin main", True),
        ("git switch -c cart", "git push --all", True),
        ("git switch -c cart --track origin/main; git config push.default upstream", "git push", True),
    ],
)
def test_the_branch_of_a_push_is_where_it_lands(begin, shop, before, line, is_stopped):
    shop.run("sh", "-c", before)
    assert (begin(NOT_TO_MAIN).run(line) == "deny") is is_stopped


def test_another_repository_and_a_new_worktree_are_not_main(begin, shop):
    shop.git("init", "-q", "-b", "main", "../notes")
    live = begin({**NOT_TO_MAIN, "match": ["git commit", "npm install"]})
    lines = ["cd ../notes && npm install", "git -C ../notes commit", "npm install"]
    lines.append("git worktree add -b x .worktrees/x && cd .worktrees/x && git commit")
    assert [live.run(line) for line in lines] == ["", "", "deny", ""]


def test_an_option_may_name_another_repository(begin, shop):
    shop.git("init", "-q", "-b", "main", "../notes")
    live = begin({**NOT_TO_MAIN, "match": ["git commit", "npm install"]})
    lines = ["git --git-dir=../notes/.git commit", "git --work-tree ../notes --git-dir ../notes/.git commit"]
    lines += ["npm --prefix=../notes install", "git --git-dir=.git commit"]
    assert [live.run(line) for line in lines] == ["", "", "", "deny"]


@pytest.mark.parametrize(
    ("old", "new", "is_stopped"),
    [
        ("info", "log", True),
        ("log(total)", "log(sum)", False),
        ("console.log(total)", "console.log(sum)", False),
        ("console.log(total)", "console.log(total)\nconsole.log(tax)", True),
        ("console.log(total)\nlet a\nlet b", "let a\nlet b\nconsole.log(total)", False),
        ("console.log(total)\nlet a\nlet b", "let a\nlet b\nconsole.log(tax)", True),
    ],
)
def test_text_at_an_edit_is_judged_in_the_whole_file(begin, shop, old, new, is_stopped):
    shop.write("a.js", b"console.info(1)\r\n\r\nconsole.log(total)\r\nlet a\r\nlet b\r\n")
    assert (begin(NO_LOG).edit("a.js", new, old) == "deny") is is_stopped


def test_a_shell_line_adds_only_what_was_not_there(begin, shop):
    shop.write("a.js", "console.log(a)\nconsole.info(1)\n")
    live = begin(NO_LOG)
    kept = ["cat > a.js <<END\nconsole.log(a)\nb\nEND", "sed -i 's/console\\.log(a)/console.log(b)/' a.js"]
    added = ["echo 'console.log(a)' >> a.js", "sed -i 's/b/console.log(b)/' a.js", "sed -i s/info/log/ a.js"]
    assert [live.run(line) for line in kept + added] == ["", "", "deny", "deny", "deny"]


@pytest.mark.parametrize(
    "line", ["git commit -F message", "gh pr create --body-file message", 'git commit -m "$(cat message)"']
)
def test_a_message_in_a_file_is_part_of_the_command(begin, shop, line):
    live = begin(
        {"at": "command", "match": ["git commit", "gh pr"], "if": {"text": ["Co-Authored-By"]}, "then": "deny"}
    )
    assert live.run(line) == ""
    shop.write("message", "Mend\n\nCo-authored-by: x")
    assert live.run(line) == "deny"


@pytest.mark.parametrize(
    ("phrase", "prompt", "does"),
    [
        ("PR", "Improve the footer", ""),
        ("PR", "Improve it, open a PR.", "tell"),
        ("PR", "PRを作って", "tell"),
        ("发布", "请发布吧", "tell"),
    ],
)
def test_a_phrase_in_a_prompt_is_whole_words(begin, phrase, prompt, does):
    assert begin({"at": "prompt", "match": [phrase], "then": "remind"}).prompt(prompt) == does


def fake_git(shop, script):
    tool = shop.home / "odd-bin" / "git"
    tool.parent.mkdir()
    tool.write_text(f"#!/bin/sh\n{script}\n")
    tool.chmod(0o755)
    return f"{tool.parent}{os.pathsep}{os.defpath}"


def mid_rebase(shop):
    shop.git("switch", "-qc", "cart")
    for branch in ("cart", "main"):
        shop.git("switch", "-q", branch)
        shop.write("src/b.py", branch)
        shop.commit()
    shop.git("rebase", "cart", code=1)


def shallow(shop):
    shutil.rmtree(shop.root)
    shop.git("clone", "-q", "--depth", "1", (shop.home / "remote.git").as_uri(), shop.root, cwd=shop.home)


def no_commits(shop):
    shutil.rmtree(shop.root / ".git")
    shop.git("init", "-q", "-b", "main")


ODD_GITS = {
    "missing": lambda shop: str(shop.home / "bin"),
    "slow": lambda shop: fake_git(shop, "exec sleep 30"),
    "refusing": lambda shop: fake_git(shop, "exit 128"),
    "locked": lambda shop: (shop.root / ".git/index.lock").touch(),
    "mid-rebase": mid_rebase,
    "no commits": no_commits,
    "no remote": lambda shop: shop.git("remote", "remove", "origin"),
    "shallow": shallow,
    "no repository": lambda shop: shutil.rmtree(shop.root / ".git"),
}


@pytest.mark.parametrize("spoil", ODD_GITS.values(), ids=ODD_GITS)
def test_without_an_answer_from_git_the_sessions_own_record_decides(begin, shop, monkeypatch, spoil):
    monkeypatch.setattr("sessionwatch.hook.repository.PATIENCE_SECONDS", 0.5)
    monkeypatch.setenv("PATH", spoil(shop) or os.environ["PATH"])
    by_hand(shop, "src/b.py")
    live = begin(TESTS, TESTS_BEFORE_PUSH, OLD_MIGRATIONS)
    started = time.monotonic()
    live.shell("python3 -c \"open('db/migrations/002.sql', 'w').write('a')\"")
    assert [live.edit("db/migrations/002.sql"), live.run("git push"), live.finish()] == ["", "", ""]
    live.prompt()
    live.edit("src/a.py")
    assert [live.edit("db/migrations/001.sql"), live.finish()] == ["deny", "resume"]
    live.shell("pytest")
    assert [live.finish(forced=True), live.run("git commit -am x && git push")] == ["", ""]
    assert time.monotonic() - started < 30  # which one wait for the slow git would take


def test_an_ordinary_call_starts_no_process(begin, shop, monkeypatch):
    live = begin(TESTS, TESTS_BEFORE_PUSH, CHANGESET, NO_SOURCE, OLD_MIGRATIONS, NOT_TO_MAIN, NO_LOG)
    monkeypatch.setenv("PATH", fake_git(shop, f"touch {shop.home}/started"))
    for line in ("ls", "git status", "make build"):
        live.run(line)
    live.edit("src/a.py")
    live.prompt()
    assert (live.finish(), (shop.home / "started").exists()) == ("", False)
    live.run("git push")
    assert (shop.home / "started").exists()


@pytest.mark.parametrize(
    ("script", "does"),
    [
        ("open('README.md', 'a').write('b')", ""),
        ("open('db/migrations/001.sql', 'a').write('b')", "resume"),
        ("open('db/migrations/002.sql', 'w')", "resume"),
        ("os.remove('db/migrations/001.sql')", "resume"),
        ("shutil.rmtree('db')", "resume"),
    ],
)
@pytest.mark.parametrize("glob", ["db/migrations/", "./db/*/*.sql", "db/{migrations,seeds}/**"])
def test_a_turns_end_starts_git_only_if_a_small_watched_folder_has_changed(
    begin, shop, monkeypatch, glob, script, does
):
    live = begin({**TESTS, "if": {"changed": [glob, "!*.md"]}})
    pause()
    live.shell(f'python3 -c "import os, shutil; {script}"')
    monkeypatch.setenv("PATH", fake_git(shop, f'touch {shop.home}/started; exec {shutil.which("git")} "$@"'))
    assert (live.finish(), (shop.home / "started").exists()) == (does, bool(does))


def test_git_is_asked_about_a_large_watched_folder(begin, shop):
    for number in range(150):
        shop.write(f"src/deep/{number}.py", "a")
    shop.commit()
    pause()
    live = begin(TESTS)
    live.shell("python3 -c \"open('src/deep/149.py', 'a').write('b')\"")
    assert live.finish() == "resume"


def test_git_runs_nothing_that_the_repositorys_settings_name(begin, shop):
    for key in ("core.fsmonitor", "diff.external", "filter.x.clean", "diff.x.textconv"):
        shop.git("config", key, f"touch {shop.home}/ran; cat")
    shop.write(".gitattributes", "* filter=x diff=x\n")
    live = begin(TESTS, NO_SOURCE)
    live.edit("src/a.py")
    assert [live.run("git commit -am x"), live.finish(), (shop.home / "ran").exists()] == ["deny", "resume", False]
