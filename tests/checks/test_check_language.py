"""What is refused as a check, and how one is said."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.checks.language import KEYS, MOMENTS, PARTS, STRENGTHS, is_newer, is_usable
from sessionwatch.checks.sentences import sentence
from sessionwatch.checks.triggers import checks_of
from sessionwatch.checks.validator import check_problems, narrowed, normal_check, normal_guard
from sessionwatch.core.errors import SessionwatchError
from support.checks import TESTS_FIRST

PUSH = {"at": "command", "match": ["git push"], "then": "hold"}
FORMAT = {"at": "edit", "match": ["*.ts"], "then": "run", "run": "npx prettier --write {files}"}
INSTALL = {"at": "start", "if": {"missing": ["node_modules"]}, "then": "remind"}


@pytest.mark.parametrize(
    ("check", "place", "remedy"),
    [
        ("git push", "check", "Write it like"),
        ({**PUSH, "at": "comand"}, "at", "Did you mean command?"),
        ({"match": ["git push"], "then": "hold"}, "at", "command, edit, skill"),
        ({**PUSH, "then": "allow"}, "then", "remind, hold, ask, deny"),
        ({**PUSH, "at": "prompt"}, "then", "Use `remind`"),
        ({**TESTS_FIRST, "then": "deny"}, "then", "Use `hold`"),
        ({**TESTS_FIRST, "match": ["x"]}, "match", "Remove it"),
        ({"at": "finish", "if": {}, "then": "hold"}, "if", "Add one"),
        ({"at": "edit", "then": "hold"}, "match", "list of globs"),
        ({**PUSH, "unles": {}}, "unles", "Did you mean unless?"),
        ({**PUSH, "changed": ["src"]}, "changed", "under `if` or `unless`"),
        ({**PUSH, "match": "git push"}, "match", "in brackets"),
        ({**PUSH, "match": []}, "match", "at least one"),
        ({**PUSH, "match": ["a"] * 51}, "match", "fewer"),
        ({**PUSH, "match": ["*"]}, "match", "Add a condition"),
        ({**PUSH, "match": ["make", "git add . && git push"]}, "match[1]", "first words"),
        ({**PUSH, "match": ["^git"]}, "match[0]", "first words"),
        ({**PUSH, "if": ["src"]}, "if", "Write it like"),
        ({**PUSH, "if": {"chnaged": ["src"]}}, "if.chnaged", "Did you mean changed?"),
        ({**PUSH, "if": {"passed": ["make"]}}, "if.passed", "under `unless`"),
        ({**PUSH, "if": {"text": [404]}}, "if.text[0]", "in quotes"),
        ({**PUSH, "if": {"text": [" "]}}, "if.text[0]", "Remove it"),
        ({**PUSH, "if": {"text": ["a\nb"]}}, "if.text[0]", "most telling part"),
        ({**PUSH, "if": {"text": ["password=hunter2hunter2"]}}, "if.text[0]", "Leave that part out"),
        ({**PUSH, "if": {"changed": ["../web/**"]}}, "if.changed[0]", "from the root"),
        ({**PUSH, "if": {"changed": ["!*.md"]}}, "if.changed", "Put a glob first"),
        ({**PUSH, "unless": {"new": True}}, "unless.new", "moment `edit`"),
        ({**PUSH, "at": "edit", "unless": {"new": "yes"}}, "unless.new", "true without quotes"),
        ({**PUSH, "run": "make"}, "run", "`then: run`"),
        ({**PUSH, "then": "run"}, "run", "Give the command"),
        ({**PUSH, "then": "run", "run": "lint {files}"}, "run", "Add `if.changed`"),
        ({**FORMAT, "run": "make a && make b"}, "run", "in a script"),
        ({**FORMAT, "run": "make>log"}, "run", "in a script"),
        ({**FORMAT, "run": "CI=1 make"}, "run", "in a script"),
        ({**FORMAT, "run": "lint --only={files}"}, "run", "Write it like"),
        ({**FORMAT, "run": "lint 'a"}, "run", "Close it"),
        ({**FORMAT, "timeout": 301}, "timeout", "such as 120"),
        ({**FORMAT, "timeout": True}, "timeout", "such as 120"),
        ({**FORMAT, "at": "skill", "run": "make"}, "then", "Use `remind`"),
        ({**INSTALL, "then": "hold"}, "then", "Use `remind`"),
        ({**INSTALL, "if": {"changed": ["src"]}}, "if.changed", "Use `missing`"),
        ({**INSTALL, "if": {"missing": ["*.lock"]}}, "if.missing[0]", "itself"),
        ({**PUSH, "unless": {"missing": ["a"]}}, "unless.missing", "under `if`"),
        ({**PUSH, "except": {"path": ["a"]}}, "except.path", "Did you mean paths?"),
        ({**PUSH, "except": {"paths": ["a", "!b"]}}, "except.paths", "left out"),
        ({**PUSH, "once": True}, "once", "at, match"),
    ],
)
def test_a_fault_has_its_place_and_remedy(check, place, remedy):
    ((found_place, _, found_remedy),) = check_problems(check)
    assert found_place == place
    assert remedy in found_remedy


@pytest.mark.parametrize(
    ("moment", "value", "is_refused"),
    [
        *[("command", prefix, True) for prefix in ("echo", "*", "bash", "a | b", "^git", "A=b", "make > log")],
        *[("command", prefix, False) for prefix in ("echo done", "timeout", "sudo", "CI=1 npm install")],
        *[("edit", glob, True) for glob in ("**", "*", ".", "*.*", "/etc/x", "/srv/app/x", "/tmp", "~/x", "../x")],
        *[("edit", glob, False) for glob in ("*.py", "/Makefile", "/src/**", "./gen")],
    ],
)
def test_a_guard_and_the_check_that_says_the_same_get_one_answer(moment, value, is_refused):
    problems = check_problems({"at": moment, "match": [value], "then": "deny"})
    matchers = ([value], []) if moment == "command" else ([], [value])
    assert bool(problems) is is_refused
    if is_refused:
        with pytest.raises(SessionwatchError) as refusal:
            normal_guard(*matchers)
        assert problems[0][1] in str(refusal.value)
    else:
        assert any(normal_guard(*matchers))


def test_exceptions_add_up():
    assert narrowed(narrowed(None, ["a/**"], []), ["a/**", "b"], ["ok"]) == {"paths": ["a/**", "b"], "text": ["ok"]}


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"as": "guard", "commands": ["make"], "once": True}, "Once a session, stop the agent before it runs `make`."),
        (
            {"as": "guard", "paths": ["gen"], "ask": True, "except": {"paths": ["*.md"]}},
            "Ask you before the agent changes `gen`, except for `*.md`.",
        ),
        ({"as": "recall", "signatures": ["e2:1"]}, "Tell the agent the fix when this error returns."),
    ],
)
def test_a_rule_is_said_as_its_check(entry, words):
    assert [sentence(check) for check in checks_of(entry)] == [words]


def test_all_faults_are_listed_at_once():
    problems = check_problems({"at": "error", "match": [""], "unless": {"seen": []}, "then": "deny", "why": ""})
    assert [place for place, _, _ in problems] == ["why", "then", "match[0]", "unless.seen"]


def test_a_check_is_stored_in_one_form():
    written = {"then": "deny", "unless": None, "if": {"changed": [" src\\a "]}, "match": ["make:*"], "at": "command"}
    stored = '{"at": "command", "match": ["make"], "if": {"changed": ["src/a"]}, "then": "deny"}'
    assert json.dumps(normal_check(written)) == stored


@pytest.mark.parametrize(
    "check", [{**PUSH, "at": "merge"}, {**PUSH, "then": "log"}, {**PUSH, "since": 1}, {**PUSH, "if": {"day": ["mon"]}}]
)
def test_a_later_releases_check_is_known_for_one(check):
    assert (is_usable(check), is_newer(check)) == (False, True)


_words = st.sampled_from([*MOMENTS, *STRENGTHS, "*", "", "git push", "!a", "/", "a`b"])
_lists = st.lists(_words, max_size=2)
_values = st.one_of(st.none(), st.booleans(), _words, _lists, st.lists(_lists, max_size=1))
_conditions = st.dictionaries(st.sampled_from(PARTS["unless"]), _values, max_size=2)


@given(
    st.sampled_from([PUSH, TESTS_FIRST, FORMAT, INSTALL]),
    st.dictionaries(st.sampled_from(KEYS), _values | _conditions, max_size=2),
)
def test_whatever_is_accepted_can_be_acted_on_and_said(base, changes):
    check = {**base, **changes}
    assert sentence(check).endswith(".")
    if not check_problems(check):
        assert is_usable(normal_check(check))


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (
            TESTS_FIRST,
            "Once for each breach, stop the agent before it ends its turn, if that turn changed `src/**`, unless "
            "`pnpm test` has passed since.",
        ),
        (
            {"at": "command", "match": ["git commit", "git merge"], "if": {"branch": ["main"]}, "then": "deny"},
            "Stop the agent whenever it runs `git commit` or `git merge`, if the branch is `main`.",
        ),
        (
            {"at": "edit", "match": ["db/**", "!*.md"], "unless": {"new": True, "used": ["migrate"]}, "then": "ask"},
            "Ask you before the agent changes `db/**` (but not `*.md`), unless the session has used `migrate`, or "
            "the file is new.",
        ),
        (
            {"at": "command", "match": ["*"], "if": {"text": ["--force"], "in": ["infra"]}, "then": "remind"},
            'Remind the agent when it runs a command, if the command line contains "--force" and it is working in '
            "`infra`.",
        ),
        (FORMAT, "Run `npx prettier --write {files}` after the agent changes `*.ts`."),
        (INSTALL, "Remind the agent when it starts a session, if `node_modules` is missing."),
        (
            {**PUSH, "if": {"changed": ["api"]}, "then": "run", "run": "sh -c 'a && b'", "timeout": 90},
            "Run `sh -c 'a && b'` (for up to 90 seconds) before the agent runs `git push`, "
            "if the branch changes `api`.",
        ),
        ({"at": "prompt", "match": ["plan-"], "then": "remind"}, 'Remind the agent when a prompt contains "plan-".'),
        ({"at": "error", "match": ["EACCES"], "then": "remind"}, 'Remind the agent when a call fails with "EACCES".'),
        ({"at": "skill", "match": ["plan"], "then": "remind"}, "Remind the agent when it starts the skill `plan`."),
        ({"at": "tool", "match": ["*merge*"], "then": "deny"}, "Stop the agent whenever it uses the tool `*merge*`."),
    ],
)
def test_a_check_is_one_plain_sentence(check, words):
    assert (check_problems(check), sentence(check)) == ([], words)
