"""`remember`, and the two ways to mend a wrong stop: `except` and `snooze`."""

import json
import time

import pytest

from sessionwatch.core.startup import digest
from support.checks import Live
from support.reviews import add, lessons
from support.workspace import Workspace

TRIGGER, ACTION = "logging in src", "Use log.info, never console.log"
RULE = ".claude/rules/learned-logging-src.md"
CHECK = json.dumps({"at": "edit", "match": ["src/**"], "if": {"text": ["console.log"]}, "then": "deny"})


def remember(project, *more, trigger=TRIGGER, action=ACTION, session="s1", code=0):
    env = {"CLAUDE_CODE_SESSION_ID": session}
    return project.cli("remember", "--trigger", trigger, "--action", action, *more, env=env, code=code)


def logs(project, path, line="console.log(1)"):
    return Live(project).edit(path, line)


@pytest.fixture
def lesson(project):
    return remember(project, "--check", CHECK, "--json").json["lesson"]["id"]


def test_a_project_without_a_store_gets_a_rule_with_the_session_as_evidence(project):
    assert RULE in remember(project).stdout
    [stored] = lessons(project).values()
    assert (stored["status"], stored["evidenceCount"]) == ("approved", 1)
    assert [sighting["session"] for sighting in stored["evidence"]] == [digest("s1")]
    assert f"When {TRIGGER}: {ACTION}." in project.read(RULE)
    project.cli("validate")


def test_typed_in_a_terminal_it_counts_once(project):
    assert remember(project, "--path", "src/**", "--json", session="").json["lesson"]["evidenceCount"] == 1
    assert '"src/**"' in project.read(RULE)


def test_a_lesson_that_is_broken_again_is_reinforced_and_names_the_next_step(project):
    remember(project)
    assert remember(project, "--json").json["next_step"] is None
    again = remember(project, action="Always use log.info, never console.log", session="s2")
    [stored] = lessons(project).values()
    assert (stored["action"], stored["evidenceCount"]) == (ACTION, 2)
    assert f"sessionwatch approve {stored['id']} --as rule --as check --check CHECK" in again.stdout
    remember(project, "--check", CHECK, session="s2")
    assert (logs(project, "src/a.js"), RULE in project.files()) == ("deny", True)


def test_an_undecided_twin_is_approved_in_the_words_that_the_person_saw(project):
    twin = add(project, TRIGGER, "Use log.info, never console.log anywhere")
    remember(project)
    assert [(key, each["status"], each["action"]) for key, each in lessons(project).items()] == [
        (twin, "approved", ACTION)
    ]


@pytest.mark.parametrize("flags", [[], ["--forget"]])
def test_a_rejected_lesson_stays_rejected(project, flags):
    project.cli("reject", add(project, TRIGGER, ACTION), *flags)
    before = project.files()
    assert "was rejected" in remember(project, code=1).stderr
    assert project.files() == before


@pytest.mark.parametrize(
    ("old", "new", "is_opposite"),
    [
        (ACTION, "Use console.log, never log.info", True),
        ("Indent with tabs", "Indent with spaces", True),
        (ACTION, "Leave tokens out of messages", False),
    ],
)
def test_an_opposite_is_pointed_out(project, old, new, is_opposite):
    earlier = remember(project, "--json", action=old).json["lesson"]["id"]
    assert (f"sessionwatch retire {earlier}" in remember(project, action=new).stderr) is is_opposite
    assert len(lessons(project)) == 2


def test_the_same_action_for_another_trigger_is_kept_and_pointed_out(project):
    earlier = remember(project, "--json").json["lesson"]["id"]
    assert f"sessionwatch combine {earlier}" in remember(project, trigger="printing a message").stderr


def test_a_secret_is_stored_nowhere(project):
    secret = "ghp_" + "a1B2" * 9
    assert "masked" in remember(project, action=f"Log in with {secret}").stderr
    assert [name for name, content in project.files().items() if secret.encode() in content] == []


@pytest.mark.parametrize(
    "more",
    [["--action", " "], ["--action", "x" * 501], ["--check", "{at: lunch}"], ["--check", "{"], ["--path", "/etc/*"]],
)
def test_bad_input_writes_nothing(project, more):
    result = remember(project, *more, code=None)
    assert result.returncode in (1, 2)
    assert result.stderr.startswith("error: ")
    assert project.files() == {}


def test_an_exception_narrows_the_check_for_the_team_and_keeps_the_rule(project, lesson):
    assert "src/cli.js" in project.cli("except", "logging-src", "--path", "src/cli.js").stdout
    project.cli("except", lesson, "--text", "// printed")
    assert [logs(project, "src/cli.js"), logs(project, "src/a.js", "console.log(1) // printed")] == ["", ""]
    assert (logs(project, "src/b.js"), RULE in project.files()) == ("deny", True)
    assert "src/cli.js" in project.read(project.store)
    project.cli("validate")


def test_an_exception_takes_a_files_whole_path(project, lesson):
    project.cli("except", lesson, "--path", f"{project.root}/src/cli.js")
    assert [logs(project, "src/cli.js"), logs(project, "src/a.js")] == ["", "deny"]


@pytest.mark.parametrize("glob", ["*", "**", "**/*"])
def test_an_exception_for_every_file_is_refused(project, lesson, glob):
    assert "nearly everything" in project.cli("except", lesson, "--path", glob, code=1).stderr
    assert logs(project, "src/a.js") == "deny"


@pytest.mark.parametrize("exception", [("--path", "web/**"), ("--text", "alert(")])
def test_an_exception_that_cancels_its_check_is_refused(project, lesson, exception):
    project.cli("approve", lesson, "--check", "{at: edit, match: [web/**], if: {text: ['alert(']}, then: hold}")
    assert "nothing to check" in project.cli("except", lesson, *exception, code=1).stderr


def test_code_that_only_names_a_secret_is_kept_whole(project):
    action = "Write pad_token=tokenizer.eos_token and password: z.string().min(8)"
    assert remember(project, "--action", action, "--json").json["lesson"]["action"] == action


def test_an_exception_approves_no_words_that_came_with_a_pull(project, lesson):
    project.write(project.store, project.read(project.store).replace("log.info", "eval"))
    assert "reworded" in project.cli("except", lesson, "--path", "src/cli.js", code=1).stderr
    assert "eval" not in project.read(RULE)


def test_a_snooze_is_one_persons_and_ends(project, lesson, monkeypatch):
    project.commit()
    project.cli("snooze", lesson)
    assert (project.git("status", "--porcelain"), logs(project, "src/a.js")) == ("", "")
    for command in (["list"], ["list", "--brief"], ["show", lesson], ["doctor"]):
        assert "snoozed" in project.cli(*command, code=None).stdout.lower()
    project.cli("snooze", lesson, "--days", "0")
    assert logs(project, "src/a.js") == "deny"
    project.cli("snooze", lesson, "--days", "2")
    now = time.time()
    for days, answer in ((1.9, ""), (2.1, "deny")):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 24 * 3600)
        assert logs(project, "src/a.js") == answer


def test_a_worktree_can_pause_a_check_that_only_the_main_checkout_has(project):
    project.commit()
    project.git("worktree", "add", "-q", "../side")
    side = Workspace(project.home, "side")
    lesson = remember(project, "--check", CHECK, "--json").json["lesson"]["id"]
    assert logs(side, "src/a.js") == "deny"
    side.cli("snooze", lesson)
    assert logs(side, "src/a.js") == ""


@pytest.mark.parametrize(
    ("arguments", "code"), [("except", 2), ("except --path a.js", 1), ("snooze", 1), ("snooze --days -1", 2)]
)
def test_a_lesson_that_stops_nothing_has_nothing_to_mend(project, arguments, code):
    remember(project)
    before = project.files()
    project.cli(*arguments.split(), "logging-src", code=code)
    assert project.files() == before


def test_a_stop_says_how_to_mend_it(project, lesson):
    live = Live(project)
    live.edit("src/a.js", "console.log(1)")
    assert all(f"sessionwatch {command} {lesson}" in live.words for command in ("except", "snooze"))


def test_new_paths_for_a_kept_lesson_are_never_dropped_in_silence(project):
    words = ("remember", "--trigger=logging", "--action=Use the logger")
    project.cli(*words)
    result = project.cli(*words, "--path=lib/**", "--check={at: edit, match: [lib/**], then: deny}")
    assert "as rule and check" in result.stdout
    assert "Its files stay" in result.stderr
