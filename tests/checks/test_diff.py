"""`sessionwatch check`, on real git repositories."""

import json
import sys

import pytest

from support.checks import CHECKS, RULES, TESTS_FIRST, write_checks
from support.machine import copy_repository, posix_only
from support.workspace import Workspace

NO_LOG = {"at": "edit", "match": ["src/**"], "if": {"text": ["console.log(", "debugger"]}, "then": "deny"}
OLD_MIGRATION = {"at": "edit", "match": ["db/"], "unless": {"new": True}, "then": "deny"}
CHANGESET = {"if": {"changed": ["src/**"]}, "unless": {"changed": [".changeset/"]}, "then": "hold"}
OLD = "".join(f"let a{number} = {number}\n" for number in range(9)) + "console.log(a1)\n"


@pytest.fixture
def shop(project):
    project.write("src/old.js", OLD)
    project.write("db/001.sql", "create table a;\ncreate table b;\n")
    write_checks(project, NO_LOG, OLD_MIGRATION)
    project.commit()
    return project


def found(project, *arguments, **options):
    result = project.cli("check", "--json", *arguments, code=None, **options)
    assert result.returncode == min(result.json["errors"], 1)
    return [f"{each['path']}:{each['line']} {each['lesson']} {each['level']}" for each in result.json["findings"]]


def staged(project, *arguments):
    project.git("add", "-A")
    return found(project, "--staged", *arguments)


def test_findings_name_the_line_and_give_the_lessons_words(shop):
    shop.write("src/old.js", f"debugger\n{OLD}\f\u2028\nCONSOLE.log(2)\n")
    assert shop.cli("check", code=1).stdout.split("\n") == [
        "src/old.js:1: error: Rule 0. [c0]",
        "src/old.js:13: error: Rule 0. [c0]",
        "2 errors and 0 warnings in 1 file. 2 checks judged; 0 could not be judged on a diff.",
        "",
    ]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (OLD.replace("\n", "\r\n"), []),
        (OLD.replace("log(a1)", "log(renamed)"), []),
        ("console.log(a1)\n" + OLD.replace("console.log(a1)\n", ""), []),
        (OLD + "console.log(a1)\n", [11]),
        ("a\r\nb\r\ndebugger", [3]),
        (b"\x89PNG\0\0debugger\n", []),
        (b"caf\xe9\ndebugger\n", [2]),
        ("a\r\ndebugger\r\n".encode("utf-16"), [2]),
        ("", []),
    ],
)
def test_only_what_the_diff_adds_is_blamed(shop, content, lines):
    shop.write("src/old.js", content)
    assert staged(shop) == [f"src/old.js:{line} c0 error" for line in lines]


def test_an_excepted_line_is_not_blamed(shop):
    write_checks(shop, {**NO_LOG, "except": {"text": ["// wanted"]}})
    shop.write("src/a.js", "debugger // wanted\ndebugger\n")
    assert staged(shop) == ["src/a.js:2 c0 error"]


def test_a_move_that_is_not_staged_adds_nothing(shop):
    (shop.root / "src/old.js").rename(shop.root / "src/new.js")
    assert found(shop) == []


def test_a_renamed_file_brings_its_old_lines_along(shop):
    shop.git("mv", "src/old.js", "src/new.js")
    assert staged(shop) == []
    shop.write("src/new.js", OLD + "debugger\n")
    assert staged(shop) == ["src/new.js:11 c0 error"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (lambda shop: shop.write("db/002.sql", "x"), []),
        (lambda shop: shop.write("db/001.sql", "create table a;\ncreate table c;\n"), ["db/001.sql:2 c1 error"]),
        (lambda shop: shop.write("db/001.sql", "create table a;\n"), ["db/001.sql:1 c1 error"]),
        (lambda shop: shop.git("rm", "-q", "db/001.sql", "src/old.js"), ["db/001.sql:1 c1 error"]),
        (lambda shop: shop.git("mv", "db/001.sql", "first.sql"), ["db/001.sql:1 c1 error"]),
    ],
)
def test_a_file_that_is_not_new(shop, step, expected):
    step(shop)
    assert staged(shop) == expected


@posix_only("it makes a link")
def test_a_path_guard_sees_any_change_but_for_its_exceptions(shop):
    guard = {"lesson": "g", "as": "guard", "paths": ["gen/**"], "except": {"paths": ["*.md"]}, "text": "Leave it."}
    shop.write(RULES, json.dumps({"version": 1, "rules": [guard]}))
    shop.write("gen/logo.png", b"\0")
    shop.write("gen/README.md", "x")
    (shop.root / "gen/link").symlink_to("/nowhere")
    assert found(shop) == staged(shop) == ["gen/link:1 g error", "gen/logo.png:1 g error"]


@pytest.mark.parametrize(
    "moment",
    [{"at": "finish"}, *({"at": "command", "match": [line]} for line in ("git commit", "git push", "gh pr create"))],
)
def test_a_change_that_needs_another(shop, moment):
    write_checks(shop, {**moment, **CHANGESET})
    assert staged(shop) == []
    shop.write("src/a.js", "")
    assert (staged(shop), staged(shop, "--strict")) == (["src/a.js:1 c0 warning"], ["src/a.js:1 c0 error"])
    shop.write(".changeset/a.md", "Adds a.")
    assert staged(shop, "--strict") == []


def test_what_a_diff_cannot_answer_is_counted_and_no_chore_is_run(shop):
    write_checks(
        shop,
        TESTS_FIRST,
        {"at": "command", "match": ["git push"], "then": "deny"},
        {"at": "command", "match": ["git push --force"], **CHANGESET},
        {"at": "edit", "match": ["src/**"], "if": {"branch": ["main"]}, "then": "deny"},
        {"at": "edit", "match": ["src/**"], "then": "run", "run": "git tag ran"},
    )
    shop.cli("trust", "--yes")
    shop.write("src/a.js", "")
    assert "0 checks judged; 5 could not be judged" in shop.cli("check", "--strict").stdout
    assert shop.git("tag") == ""


def test_the_three_diffs(shop):
    shop.git("checkout", "-qb", "topic")
    shop.write("src/committed.js", "debugger\n")
    shop.commit()
    shop.git("checkout", "-q", "main")
    shop.write("db/001.sql", "changed on main since")
    shop.commit()
    shop.git("checkout", "-q", "topic")
    shop.write("src/staged.js", "debugger\n")
    shop.git("add", "-A")
    shop.write("src/staged.js", "\ndebugger\n")
    shop.write("src/untracked.js", "debugger\n")
    assert found(shop, "--base", "main", cwd=shop.root / "db") == ["src/committed.js:1 c0 error"]
    assert found(shop, "--staged") == ["src/staged.js:1 c0 error"]
    assert found(shop) == ["src/staged.js:2 c0 error", "src/untracked.js:1 c0 error"]
    shop.cli("check", "--staged", "--base", "main", code=2)


def test_a_merge_is_blamed_only_for_what_neither_side_held(shop):
    shop.git("checkout", "-qb", "topic")
    shop.write("src/old.js", OLD + "debugger\n")
    shop.write("db/001.sql", "theirs")
    shop.commit()
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--no-ff", "--no-commit", "topic")
    assert staged(shop) == []
    shop.write("src/old.js", OLD + "debugger\nfoo(console.log(3))\n")
    assert staged(shop) == ["src/old.js:12 c0 error"]


def test_before_the_first_commit(project):
    write_checks(project, NO_LOG)
    project.write("src/a.js", "debugger\n")
    assert found(project) == staged(project) == ["src/a.js:1 c0 error"]


@pytest.mark.parametrize("base", ["origin/absent", "", "--output=x"])
def test_an_unknown_base_is_an_error(shop, base):
    result = shop.cli("check", f"--base={base}", code=1)
    assert (result.stdout, "git knows no commit" in result.stderr) == ("", True)


def test_a_shallow_clone_is_told_to_fetch(shop):
    shop.git("checkout", "-qb", "topic")
    shop.commit("more")
    shop.git("clone", "-q", "--depth=1", "--no-single-branch", shop.root.as_uri(), shop.home / "clone")
    assert "fetch-depth: 0" in shop.cli("check", "--base", "origin/main", cwd=shop.home / "clone", code=1).stderr


@pytest.mark.parametrize("text", ["{", '{"version": 1, "checks": [{"lesson": "a", "as": "check", "check": 7}]}'])
def test_a_broken_file_of_checks_is_an_error(shop, text):
    shop.write(CHECKS, text)
    assert "checks.json" in shop.cli("check", code=1).stderr


def test_outside_git_it_is_an_error(home):
    (home / "plain/.ai-engineering").mkdir(parents=True)
    assert "Nothing was checked" in Workspace(home).cli("check", cwd=home / "plain", code=1).stderr


@posix_only("Windows allows no such names")
def test_odd_names_and_words_stay_on_one_line(shop):
    entry = {"lesson": "a", "as": "check", "check": NO_LOG, "text": "100%\n::error::no"}
    shop.write(CHECKS, json.dumps({"version": 1, "checks": [entry]}))
    for name in ("src/a,b: 5%\n.js", 'src/"é" $x\\*.js'):
        shop.write(name, "debugger\n")
    shop.git("add", "-A")
    assert shop.cli("check", "--staged", "--format", "github", code=1).stdout.splitlines()[:-1] == [
        '::error file=src/"é" $x\\*.js,line=1,title=sessionwatch::100%25%0A::error::no [a]',
        "::error file=src/a%2Cb%3A 5%25%0A.js,line=1,title=sessionwatch::100%25%0A::error::no [a]",
    ]
    assert '"src/a,b: 5%\\n.js":1: error: 100% ::error::no [a]' in shop.cli("check", code=1).stdout.splitlines()


def test_a_project_inside_a_larger_repository(project):
    project.write(
        f"web/{CHECKS}",
        json.dumps({"version": 1, "checks": [{"lesson": "a", "as": "check", "check": NO_LOG, "text": "No."}]}),
    )
    for folder in ("web/src", "src"):
        project.write(f"{folder}/a.js", "debugger\n")
    project.git("add", "-A")
    lines = project.cli("check", "--staged", "--format=github", cwd=project.root / "web", code=1).stdout.splitlines()
    assert lines[:-1] == ["::error file=web/src/a.js,line=1,title=sessionwatch::No. [a]"]


@pytest.mark.slow
def test_the_commit_that_brings_a_lesson_does_not_break_it(project):
    project.write("AGENTS.md", "# Shop\n")
    check = json.dumps({**NO_LOG, "match": ["**"]})
    project.cli("remember", "--trigger", "Logging", "--action", "Never write console.log( here", "--check", check)
    project.cli("sync")
    assert "console.log(" in project.read("AGENTS.md")
    assert staged(project) == []


@pytest.mark.slow
def test_a_snoozed_lesson_lets_this_person_commit(project):
    project.cli("remember", "--trigger", "Logging", "--action", "Use the logger", "--check", json.dumps(NO_LOG))
    project.write("src/a.js", "debugger\n")
    (finding,) = staged(project)
    project.cli("snooze", finding.split()[1])
    assert staged(project) == []


@pytest.mark.client
def test_the_real_pre_commit_runs_it_from_a_git_url(shop, home, index_environment):
    source = Workspace(home, "sessionwatch")
    copy_repository(source.root)
    source.commit()
    repo = {"repo": source.root.as_uri(), "rev": source.git("rev-parse", "HEAD").strip()}
    shop.write(".pre-commit-config.yaml", json.dumps({"repos": [{**repo, "hooks": [{"id": "sessionwatch-check"}]}]}))
    shop.commit()
    shop.run(sys.executable, "-m", "pre_commit", "install", "--install-hooks", env=index_environment, timeout=900)

    def commit(*arguments, code):
        return shop.run("git", "commit", "-m", "work", *arguments, code=code).stderr

    shop.write("src/old.js", OLD + "debugger\n")
    assert "src/old.js:11: error: Rule 0." in commit("-a", code=1)
    shop.git("rm", "-q", "db/001.sql")
    assert "db/001.sql:1: error: Rule 1." in commit(code=1)
    shop.git("reset", "-q")
    shop.write("src/new.js", "fine\n")
    shop.git("add", "src/new.js")
    assert "0 errors and 0 warnings in 1 file" in commit(code=0)
