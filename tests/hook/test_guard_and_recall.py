import json

import pytest

from support.reviews import add, apply, new, prepare
from support.sessions import Session

RULES = ".ai-engineering/observations/rules.json"
ERROR = 'Traceback (most recent call last):\n  File "{}/check.py", line {}\nModuleNotFoundError: No module named {!r}'


def before(project, command="npm install", **fields):
    reply = project.hook("PreToolUse", **{"tool_name": "Bash", "tool_input": {"command": command}, **fields})
    output = reply["hookSpecificOutput"] if reply else {}
    return output.get("permissionDecision"), output.get("permissionDecisionReason", "")


def failure(project, error, **fields):
    reply = project.hook(
        "PostToolUseFailure",
        tool_name="Bash",
        tool_input={"command": "pytest"},
        error=f"Exit code 1\n{error}",
        **fields,
    )
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""


def recall(project, error, **fields):
    session = Session(project)
    anchor = session.recovery(error)
    prepare(project, session)
    return apply(project, new(anchor, family="recoveries", action="Use uv run pytest", **fields))["new"][0]


def test_a_guard_denies_with_the_lesson_and_is_counted(project):
    lesson = add(project)
    assert before(project)[0] is None
    project.cli("approve", lesson, "--as", "guard", "--command", "npm install")
    decision, reason = before(project)
    assert (decision, "Run pnpm add, not npm install" in reason) == ("deny", True)
    assert before(project, "npm test")[0] is None
    assert [event["lessons"] for event in project.events() if event["kind"] == "blocked"] == [[lesson]]


def test_ask_asks_but_never_softens_a_denial(project):
    project.cli("approve", add(project), "--command", "npm", "--ask")
    assert before(project)[0] == "ask"
    project.cli("approve", add(project, "installing", "Do not"), "--command", "npm install")
    assert before(project)[0] == "deny"


def test_once_stops_each_sessions_first_call(project):
    project.cli("approve", add(project), "--command", "npm install", "--once")
    assert [before(project, session_id=session)[0] for session in "aabb"] == ["deny", None, "deny", None]


def test_a_path_guard_stops_changes_and_not_reads(project):
    project.cli("approve", add(project), "--as", "guard", "--path", "gen/**")
    file = {"file_path": str(project.root / "gen/client.ts")}
    assert [before(project, tool_name=tool, tool_input=file)[0] for tool in ("Edit", "Write", "Read")] == [
        "deny",
        "deny",
        None,
    ]


def test_a_returning_error_brings_its_fix_once_a_session(project):
    lesson = recall(project, ERROR.format("/home/a/shop", 3, "cart"))
    again = ERROR.format("/srv/b", 91, "cart")
    assert failure(project, again) == ""
    project.cli("approve", lesson, "--as", "recall")
    assert failure(project, ERROR.format("/srv/b", 91, "numpy")) == ""
    assert ["uv run pytest" in failure(project, again, session_id=session) for session in "aab"] == [True, False, True]


def test_a_failure_hidden_by_a_pipe_brings_it_too(project):
    error = ERROR.format("/shop", 3, "cart")
    project.cli("approve", recall(project, error), "--as", "recall")
    reply = project.hook(
        "PostToolUse", tool_name="Bash", tool_input={"command": "pytest 2>&1 | tail"}, tool_response={"stdout": error}
    )
    assert reply["hookSpecificOutput"]["hookEventName"] == "PostToolUse"


def test_a_lesson_without_a_distinctive_error_cannot_be_recalled(project):
    assert "distinctive error" in project.cli("approve", add(project), "--as", "recall", code=1).stderr


@pytest.mark.slow
def test_what_a_call_adds_is_capped(project):
    for number in range(6):
        project.cli("approve", add(project, f"case {number}", f"{number} " + "word " * 90), "--command", "npm install")
    assert len(before(project)[1]) == 2000


@pytest.mark.slow
@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:-20],
        lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> other\n",
        lambda text: text.replace('["npm install"]', '"npm"'),
        lambda text: json.dumps(json.loads(text)["rules"]),
    ],
)
def test_broken_rules_let_every_call_through_and_show(project, spoil):
    project.cli("approve", add(project), "--command", "npm install")
    project.write(RULES, spoil(project.read(RULES)))
    assert before(project)[0] is None
    assert project.events()[-1]["programs"] == ["npm install"]
    for command in ("doctor", "validate"):
        result = project.cli(command, code=1)
        assert "rules.json" in result.stdout + result.stderr
    project.cli("sync")
    assert before(project)[0] == "deny"
