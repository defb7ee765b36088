import pytest

from sessionwatch.core.config import Config
from sessionwatch.sessions.scan import scan
from sessionwatch.sessions.sessions import named_sessions
from support.sessions import Session


def said(project, *prompts, **settings):
    """A scan of one session for each prompt."""
    sessions = [Session(project) for _ in prompts]
    for session, prompt in zip(sessions, prompts):
        session.edit("cart.py")
        session.prompt(prompt)
    return scan(None, named_sessions([session.path for session in sessions]), Config(**settings))


def grouped(result):
    return sorted(sorted(member.excerpt for member in group.members) for group in result.groups)


@pytest.mark.parametrize(
    "prompts",
    [
        ("did you run the e2e tests?", "Run the e2e tests please", "please run the e2e tests before you finish"),
        ("use uv instead of pip", "Don't use pip, we install with uv"),
        ("open a draft PR", "create a draft pull request", "Can you raise a draft PR?"),
        ("commit", "Did you commit?", "yes, commit this"),
        ("review PR 12", "review PR #340"),
        ("actualiza el changelog por favor", "Sí, actualiza el changelog"),
        ("Bitte die Migrationen ausführen", "ja, Migrationen ausführen"),
        ("обнови документацию пожалуйста", "Обнови документацию."),
        ("テストを実行してください", "はい、テストを実行して"),
        ("请更新文档", "好的，更新文档"),
        ("muista päivittää muutosloki", "Muista päivittää muutosloki!"),
    ],
)
def test_like_words_are_one_group(project, prompts):
    result = said(project, *prompts)
    assert grouped(result) == [sorted(prompts)]
    [group] = result.groups
    assert {(member.group, member.sessions) for member in group.members} == {(group.anchor, len(prompts))}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("use pnpm, not npm", "use npm, not pnpm"),
        ("use uv instead of pip", "use pip instead of uv"),
        ("commit the lock file", "don't commit the lock file"),
        ("always squash the commits before merging", "never squash the commits before merging"),
        ("run the linter before the tests", "run the tests before the linter"),
        ("update the changelog before the release", "update the changelog after the release"),
        ("merge main into staging", "merge staging into main"),
        ("replace jest with vitest", "replace vitest with jest"),
        ("indent the python source files with tabs", "indent the python source files with spaces"),
        ("add the retry logic in the upload client", "remove the retry logic in the upload client"),
        ("open a PR", "I'll open a PR"),
        ("turn the build cache on", "turn the build cache off"),
        ("run the tests with coverage", "run the tests without coverage"),
        ("run the unit tests in the api package", "run the e2e tests in the api package"),
        ("start the dev server on port 3000", "start the dev server on port 8080"),
        ("die Migrationen ausführen", "die Migrationen nicht ausführen"),
        ("actualiza el changelog", "no actualiza el changelog"),
        ("ロックファイルをコミットして", "ロックファイルをコミットしないで"),
        ("提交锁文件", "不要提交锁文件"),
    ],
)
def test_opposites_and_alternatives_stay_apart(project, one, other):
    assert grouped(said(project, one, one, other, other)) == sorted([[one, one], [other, other]])


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "Continue.",
        "ok, go ahead",
        "looks good, thanks!",
        "yes, fix it",
        "1 and 2",
        "b",
        "sí",
        "weiter",
        "はい",
        "继续",
    ],
)
def test_a_bare_go_ahead_is_heard_and_is_no_group(project, prompt):
    result = said(project, prompt, prompt, prompt)
    assert result.groups == []
    assert [each.excerpt for each in result.prompts] == [prompt] * 3


def test_a_tail_on_other_words_is_a_group_that_does_not_stand_for_the_rest(project):
    result = said(
        project,
        "Looks good, merge it and delete the plan",
        "Rename the coupon table, then delete the plan",
        "ship the cart fix. Also delete the plan file",
        "delete the plan",
    )
    [group] = result.groups
    assert (group.sessions, group.wording) == (4, "delete the plan")
    assert [member.excerpt for member in group.members if group.is_whole(member)] == ["delete the plan"]
    assert "delete the plan file" in map(group.wording_of, group.members)


def test_a_shared_topic_is_no_request(project):
    prompts = (
        "Shadow branches, why so many?",
        "Odd. Shadow branches. Explain the cleanup",
        "Slow rewind: shadow branches",
    )
    assert said(project, *prompts).groups == []


def test_a_repeat_within_one_session_is_no_group(project):
    session = Session(project)
    for _ in range(3):
        session.prompt("delete the plan")
    assert scan(None, named_sessions([session.path]), Config()).groups == []


def test_a_bare_slash_command_is_no_request(project):
    typed = "<command-message>x</command-message>\n<command-name>/tidy</command-name>\n<command-args>{}</command-args>"
    found = said(project, *[typed.format("")] * 3)
    assert (found.groups, found.candidates, found.prompts) == ([], [], [])
    assert said(project, *[typed.format("https://example.com/pull/7")] * 3).groups == []


def test_no_prompt_is_heard_when_corrections_are_turned_off(project):
    result = said(project, "delete the plan", "delete the plan", patterns_to_detect=("workarounds",))
    assert (result.prompts, result.groups) == ([], [])


def test_a_shared_clause_does_not_part_a_secret_from_the_word_that_marks_it(project):
    prompts = [f"{task}. Password: hunter42 please run the migration" for task in ("Add tax", "Fix a cart", "Log more")]
    [group] = said(project, *prompts).groups
    assert "run the migration" in group.wording
    assert "hunter42" not in group.wording + str(group.details)


def test_pasted_output_founds_no_group(project):
    prompts = [f"error: {step}: push target refs: denied\nexit status 1" for step in ("sync", "copy", "mirror")]
    assert said(project, *prompts).groups == []


def test_a_prompt_that_a_program_sends_is_no_request(project):
    sessions = [Session(project) for _ in range(3)]
    for session in sessions:
        session.prompt("Never guess. " + "Rate the chat below. " * 60 + "Do not include any other text.")
        session.reply('{"score": 7}')
    result = scan(None, named_sessions([session.path for session in sessions]), Config())
    assert (result.groups, result.candidates, result.prompts) == ([], [], [])
