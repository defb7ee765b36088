import pytest

from sessionwatch.core.config import Config
from sessionwatch.sessions.scan import scan
from sessionwatch.sessions.sessions import named_sessions
from support.sessions import Session

NO_FLAG = "unknown flag: --stat"


def scanned(project, *plays, **settings):
    sessions = [Session(project, days_ago=len(plays) - number) for number in range(len(plays))]
    for session, play in zip(sessions, plays):
        play(session)
    return scan(None, named_sessions([session.path for session in sessions]), Config(**settings))


def failing(error, command="gh pr diff 7 --stat", then="", **where):
    def play(session):
        session.prompt("Look at it")
        folder = {name: f"{session.cwd}/{path}".rstrip("/") for name, path in where.items()}
        session.run(command, error, exit_code=1, cwd=folder.get("failed_in", session.cwd))
        if then:
            session.run(then, cwd=folder.get("passed_in", session.cwd))

    return play


def test_an_error_without_a_fix_is_offered_once_it_recurs(project):
    assert scanned(project, failing(NO_FLAG), extraction_threshold="low").candidates == []
    result = scanned(project, failing(NO_FLAG), failing(NO_FLAG))
    assert [(each.excerpt, each.fixed_by, each.sessions) for each in result.candidates] == [(NO_FLAG, (), 2)] * 2
    assert result.groups[0].details == (("command", "gh pr diff 7 --stat"), ("no fix", "none was found"))


def test_the_short_list_leaves_it_out(project):
    assert scanned(project, *[failing(NO_FLAG)] * 5, extraction_threshold="high").groups == []


def test_any_tool_may_fail_again_and_again(project):
    def play(session):
        session.call("SendMessage", {"to": "*"}, "Error: structured messages cannot be broadcast", failed=True)
        session.call("Read", {"file_path": "/x"}, "Error: EISDIR: illegal operation on a directory", failed=True)
        session.call("Edit", {"file_path": "/x"}, "Error: String to replace not found in file.", failed=True)

    [group] = scanned(project, play, play).groups
    assert group.wording == "Error: structured messages cannot be broadcast"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (NO_FLAG, "unknown flag: --format"),
        ("No module named 'cart'", "No module named 'yaml'"),
        ("1 failed", "1 failed"),
        ('a.go:3:2: "os" imported and not used', 'b.go:9:2: "io" imported and not used'),
        ("npm error 503 Service Unavailable", "npm error 503 Service Unavailable"),
        ("error: could not apply 43948cd... tidy", "error: could not apply 43948cd... tidy"),
    ],
)
def test_unlike_errors_and_noise_are_no_group(project, one, other):
    assert scanned(project, failing(one), failing(other)).groups == []


def test_the_fix_is_the_one_that_worked_most_often(project):
    usual = [failing(NO_FLAG, f"gh pr diff {n} --stat", f"gh pr diff {n} --name-only") for n in (7, 8)]
    [group] = scanned(project, *usual, failing(NO_FLAG, then="gh pr diff 7 --patch"), failing(NO_FLAG)).groups
    assert (group.sessions, group.details) == (
        4,
        (
            ("command", "gh pr diff 8 --stat"),
            ("fix", "gh pr diff 8 --name-only"),
            ("worked", "2 of the 3 times that it was mended"),
        ),
    )


def test_a_fix_that_is_another_folder_names_it(project):
    play = failing("npm error Missing script: test", "npm test", "npm test", passed_in="web")
    [group] = scanned(project, play, play).groups
    assert ("fix in folder", "web: npm test") in group.details


def test_a_folder_with_a_fix_of_its_own_is_named(project):
    error = "bash: pytest: command not found"
    usual = failing(error, "pytest", "uv run pytest")
    legacy = failing(error, "pytest", "poetry run pytest", failed_in="legacy", passed_in="legacy")
    [group] = scanned(project, usual, usual, legacy).groups
    assert ("fix", "uv run pytest") in group.details
    assert group.details[-1] == ("fix in folder", "legacy: poetry run pytest")


def test_a_way_round_a_refusal_is_never_its_fix(project):
    play = failing("error: blocked by the pre-commit policy", "git commit -m x", "git commit -m x --no-verify")
    [group] = scanned(project, play, play).groups
    assert [member.fixed_by for member in group.members] == [(), ()]
    assert "--no-verify" not in str(group.details)


def test_a_denial_that_returns_is_grouped_by_what_was_denied(project):
    def denied(command, reason="Hook PreToolUse:Bash denied this tool"):
        return lambda session: session.call("Bash", {"command": command}, reason, failed=True)

    unanswered = denied("make docs", "This command requires approval")
    others = denied("gh pr merge"), denied("gh pr create"), unanswered, unanswered
    [group] = scanned(project, denied("rm a"), denied("rm -r b"), *others).groups
    assert (group.sessions, group.details[0]) == (2, ("command", "rm a"))


def test_another_error_of_a_job_that_keeps_failing_is_offered_apart(project):
    related = failing("accepts at most 1 arg(s), received 3", "gh pr diff 7 -- a.go")
    unrelated = failing("Error: no default repository", "gh issue list")
    result = scanned(project, failing(NO_FLAG), failing(NO_FLAG), related, unrelated)
    assert [(each.excerpt[:15], each.sessions) for each in result.candidates] == [
        *[("unknown flag: -", 2)] * 2,
        ("accepts at most", 1),
    ]
