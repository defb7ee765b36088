"""What is refused as a check, and how one is said."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.checks.check_language import (
    KEYS,
    MOMENTS,
    STRENGTHS,
    UNLESS_KEYS,
    check_problems,
    is_newer,
    is_usable,
    normal_check,
)
from sessionwatch.checks.check_sentence import sentence
from support.checks import TESTS_FIRST

PUSH = {"at": "command", "match": ["git push"], "then": "hold"}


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
    ],
)
def test_a_fault_has_its_place_and_remedy(check, place, remedy):
    ((found_place, _, found_remedy),) = check_problems(check)
    assert found_place == place
    assert remedy in found_remedy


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
_conditions = st.dictionaries(st.sampled_from(UNLESS_KEYS), _values, max_size=2)


@given(st.sampled_from([PUSH, TESTS_FIRST]), st.dictionaries(st.sampled_from(KEYS), _values | _conditions, max_size=2))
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
            "Once a session, stop the agent before it ends its turn, if that turn changed `src/**`, unless "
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
        ({"at": "prompt", "match": ["plan-"], "then": "remind"}, 'Remind the agent when a prompt contains "plan-".'),
        ({"at": "error", "match": ["EACCES"], "then": "remind"}, 'Remind the agent when a call fails with "EACCES".'),
        ({"at": "skill", "match": ["plan"], "then": "remind"}, "Remind the agent when it starts the skill `plan`."),
        ({"at": "tool", "match": ["*merge*"], "then": "deny"}, "Stop the agent whenever it uses the tool `*merge*`."),
    ],
)
def test_a_check_is_one_plain_sentence(check, words):
    assert (check_problems(check), sentence(check)) == ([], words)
