"""A project that the first release made: every command, flag, JSON key, lesson, guard and tally still works."""

import json
import shutil
from types import SimpleNamespace

import pytest

from support.machine import tool
from support.reviews import add, apply, corrected, learn, lessons, new, prepare
from support.sessions import Session
from support.workspace import Workspace

pytestmark = pytest.mark.slow

ERROR = "Exit code 1\nModuleNotFoundError: No module named 'cart'"
LIST_FLAGS = """
import json, typer
from sessionwatch.cli.main import build_app
def flags(command, name):
    yield name, [flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")]
    for word, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {word}".strip())
print(json.dumps(dict(flags(typer.main.get_command(build_app()), ""))))
"""

# Words in capitals stand for what the `made` fixture made.
CALLS = [
    "scan TRANSCRIPT --threshold low --json",
    "review prepare --transcript TRANSCRIPT --json",
    "review apply --data VERDICTS --no-work-items --json",
    "learn --transcript TRANSCRIPT --model haiku --max-cost 1 --yes -y --dry-run --json",
    "list --json",
    "list --archived --json",
    "show PROP-001 --json",
    "add --trigger a --action b --pattern c --title d --step e --family workflows --json",
    "edit SKILL --trigger a --action b --pattern c --title d --step e --json",
    "approve --json",
    "approve PROP-001 --as skill --as rule --dry-run --json",
    "approve PROP-001 --as guard --command pip --path gen/** --ask --once --json",
    "approve PROP-001 --dest elsewhere --force --json",
    "reject PROP-001 --forget --json",
    "retire SKILL --force --json",
    "combine GUARD ONCE --json",
    "report --html report.html --json",
    "sync --check --json",
    "sync --dry-run --force --host copilot --json",
    "validate --json",
    "resolve --keep ours --json",
    "import notes/MEMORY.md --dry-run --json",
    "work-items --dry-run --json",
    "doctor --json",
]
# These need a client or a shell's set-up. tests/install runs them.
ONLY_LISTED = {"", "install", "uninstall"}


def use(workspace, session, command):
    call = {"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
    return workspace.hook("PreToolUse", **call)


def fail(workspace, session):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest tests"}, "tool_use_id": "failed"}
    return workspace.hook("PostToolUseFailure", session_id=session, error=ERROR, **call)


def approve_one_of_each(old):
    session = Session(old)
    anchor = session.recovery()
    prepare(old, session)
    recovery = new(anchor, family="recoveries", trigger="running tests", action="Run uv run pytest")
    ids = {
        "RECALL": apply(old, recovery)["new"][0],
        "SKILL": add(old, "releasing", "Publish `@shop/web` and delete *.tgz", "--step=Tag it", "--title=Release"),
        "RULE": add(old, "handling money", "Use integer cents in *.py files"),
        "GUARD": add(old),
        "ONCE": add(old, "pushing", "Run the tests first"),
    }
    old.cli("approve", ids["RECALL"], "--as", "recall")
    old.cli("approve", ids["SKILL"])
    old.cli("approve", ids["RULE"], "--as", "rule", "--path", "billing/**")
    old.cli("approve", ids["GUARD"], "--as", "guard", "--command", "npm install", "--path", "gen/**")
    old.cli("approve", ids["ONCE"], "--command", "git push", "--once")
    return ids


@pytest.fixture(scope="module")
def made(released_workspace, tmp_path_factory):
    """Made once, since each command of the old release is a process. `restore` puts it back as it was."""
    folder = tmp_path_factory.mktemp("upgrade").resolve()
    home = folder / "home"
    old = released_workspace(home)
    old.write("AGENTS.md", "# Agents\n")
    old.write("notes/MEMORY.md", "- [Tabs](tabs.md) - indentation\n")
    old.write("notes/tabs.md", "---\nname: tabs\ndescription: When indenting\ntype: feedback\n---\n\nUse tabs.\n")
    learn(old, times=3)
    names = approve_one_of_each(old)
    old.cli("reject", add(old, "naming", "Use Hungarian notation"), "--forget")
    old.cli("sync")
    for session in ("one", "two"):
        assert "deny" in str(use(old, session, "npm install"))
        assert "uv run pytest" in str(fail(old, session))
    names["VERDICTS"] = json.dumps({"verdicts": [new(*corrected(old, 3), action="Pin every version")]})
    unreviewed = Session(old)
    unreviewed.correction("No, never commit to main.")
    unreviewed.recovery()
    names["TRANSCRIPT"] = unreviewed.path
    old.cli("report")
    old.commit()
    shutil.copytree(home, folder / "saved", symlinks=True)

    def restore():
        shutil.rmtree(home)
        shutil.copytree(folder / "saved", home, symlinks=True)

    return SimpleNamespace(old=old, now=Workspace(home), names=names, restore=restore)


@pytest.fixture
def upgraded(made):
    made.restore()
    return made.now


def keys_of(value, place=""):
    """Every key of a document, by its place. The items of a list share one."""
    if isinstance(value, list):
        return set().union(*(keys_of(item, f"{place}[]") for item in value))
    if isinstance(value, dict):
        return set().union(*({f"{place}.{key}", *keys_of(item, f"{place}.{key}")} for key, item in value.items()))
    return set()


def test_every_command_and_flag_is_still_there_and_is_tried_here(made, upgraded):
    for command, flags in made.old.python("-c", LIST_FLAGS).json.items():
        offered = upgraded.cli(*command.split(), "--help").stdout.replace(",", " ").split()
        assert set(flags) <= set(offered), command
        tried = {word for call in CALLS if call.startswith(f"{command} ") for word in call.split()}
        assert command in ONLY_LISTED or set(flags) <= tried, command


@pytest.mark.parametrize("call", CALLS)
def test_a_call_ends_as_it_did_and_prints_every_key_that_it_did(made, upgraded, call):
    words = [made.names.get(word, word) for word in call.split()]
    before = made.old.cli(*words, code=None)
    assert keys_of(before.json)
    made.restore()
    if words[0] in ("sync", "doctor"):
        upgraded.cli("sync")  # our own two skills are mirrored too, and each release has its own
    after = upgraded.cli(*words, code=before.returncode)
    assert keys_of(before.json) - keys_of(after.json) == set()


def test_every_lesson_reads_the_same_and_no_file_needs_to_change(made, upgraded):
    assert lessons(upgraded) == lessons(made.old)
    assert len(lessons(upgraded)) == 7
    assert upgraded.cli("sync").stderr == ""
    changed = set(upgraded.git("diff", "--name-only").split())
    assert changed <= {f".agents/skills/{name}/SKILL.md" for name in ("ai-session-watch", "continuous-learning")}


def test_guards_and_recalls_still_act(upgraded):
    assert "deny" in str(use(upgraded, "three", "cd web && npm install"))
    assert "deny" in str(use(upgraded, "three", "touch gen/client.py"))
    assert "deny" in str(use(upgraded, "three", "git push"))
    assert use(upgraded, "three", "git push") is None
    assert use(upgraded, "three", "pnpm install") is None
    assert "uv run pytest" in str(fail(upgraded, "three"))


def test_tallies_count_on_even_when_the_log_has_expired(made, upgraded):
    apply(made.old)  # which tallies the log
    upgraded.log.unlink()
    use(upgraded, "three", "npm install")
    report = {lesson["id"]: lesson for lesson in upgraded.cli("report", "--json").json["lessons"]}
    assert (report[made.names["GUARD"]]["blocked"], report[made.names["RECALL"]]["recalled"]) == (3, 2)


def test_what_it_reviewed_is_not_offered_again(made, upgraded):
    offered = {candidate["anchor"] for candidate in prepare(made.old)["candidates"]}
    made.restore()
    assert {candidate["anchor"] for candidate in prepare(upgraded)["candidates"]} <= offered


def test_every_delivery_can_be_retired(made, upgraded):
    for name in ("SKILL", "RULE", "RECALL", "GUARD", "ONCE"):
        upgraded.cli("retire", made.names[name])
    assert [name for name in upgraded.files() if "learned-" in name or name.endswith("rules.json")] == []
    assert upgraded.read("AGENTS.md") == "# Agents\n"


def test_a_skill_keeps_its_layout_until_its_lesson_changes(made, upgraded):
    path = ".claude/skills/learned-releasing/SKILL.md"
    upgraded.cli("approve", made.names["SKILL"])
    assert "**When releasing:**" in upgraded.read(path)
    upgraded.cli("edit", made.names["SKILL"], "--verify", "The tag is on the remote")
    assert "## How to tell that it worked\n\nThe tag is on the remote\n" in upgraded.read(path)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("SKILL", "title: Release"),
        ("SKILL", "delete"),
        ("RULE", "integer"),
        ("GUARD", "pnpm"),
        ("RECALL", "Run uv run"),
    ],
)
def test_its_approvals_stand_only_for_the_text_that_they_delivered(made, upgraded, name, words):
    upgraded.cli("sync")
    upgraded.store.write_text(upgraded.store.read_text().replace(words, f"{words} UNREAD"))
    upgraded.commit()
    assert f"{made.names[name]} was reworded" in upgraded.cli("sync").stderr
    assert upgraded.git("status", "--porcelain") == ""
    upgraded.cli("approve", made.names[name])
    assert "UNREAD" in upgraded.git("diff", "--", ".claude", "*rules.json")


@pytest.mark.client
def test_its_files_are_still_ours_after_prettier(made, upgraded):
    upgraded.cli("sync")
    upgraded.run(tool("prettier"), "--write", ".")
    upgraded.cli("sync")
    assert "in *.py files" in upgraded.read(".claude/rules/learned-handling-money.md")
    for name in ("SKILL", "RULE"):
        assert upgraded.cli("retire", made.names[name], "--json").json["kept"] == []
    assert [name for name in upgraded.files() if "learned-" in name] == []
    assert upgraded.read("AGENTS.md") == "# Agents\n"


def test_sync_restores_an_edited_rules_json(upgraded):
    upgraded.cli("sync")
    path = ".ai-engineering/observations/rules.json"
    approved = upgraded.read(path)
    upgraded.write(path, approved.replace("pnpm add", "UNREAD"))
    upgraded.cli("sync", "--check", code=1)
    upgraded.cli("sync")
    assert upgraded.read(path) == approved
