"""Only people are people, compressed sessions are read, and the client's retention is known."""

import json
import sys

import pytest

from sessionwatch.core.project import Project
from sessionwatch.hosts.claude import transcripts as claude_transcripts
from sessionwatch.hosts.membership import has_person, project_transcripts
from sessionwatch.hosts.transcripts import open_transcript
from sessionwatch.hosts.words import own_words
from support import agent_sessions, agents
from support.claude import say
from support.sessions import Session

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

REQUEST = "Write a commit message for the staged changes. Never mention the tests."
CORRECTION = [("prompt", "Add httpx"), ("reply", "I used pip."), ("prompt", "No, don't use pip here. Always use uv.")]


def three_sessions(project, *prompts, **fields):
    sessions = [Session(project) for _ in range(3)]
    for session in sessions:
        for prompt in prompts:
            session.prompt(prompt, **fields)
            session.reply("Add the cart")
    return sessions


def heard(project):
    brief = project.cli("review", "prepare", "--json").json
    return brief["candidates"] + brief["prompts"]


@pytest.mark.parametrize(
    "prompt", [REQUEST, "<command-message>ship</command-message><command-name>/ship</command-name>"]
)
@pytest.mark.parametrize("entrypoint", ["sdk-cli", "sdk-py"])
def test_a_scripts_runs_are_no_request(project, prompt, entrypoint):
    sessions = three_sessions(project, prompt, entrypoint=entrypoint)
    assert project.cli("scan", "--json").json["groups"] == []
    assert heard(project) == []
    assert not has_person(open_transcript(str(sessions[0].path)), 0)


@pytest.mark.parametrize(
    ("entrypoint", "prompts"),
    [("cli", [REQUEST]), ("sdk-ts", [REQUEST]), ("claude-vscode", [REQUEST]), ("sdk-cli", ["yes", REQUEST])],
)
def test_people_count_whatever_drives_the_client(project, entrypoint, prompts):
    sessions = three_sessions(project, *prompts, entrypoint=entrypoint)
    assert [group["sessions"] for group in project.cli("scan", "--json").json["groups"]] == [3]
    assert has_person(open_transcript(str(sessions[0].path)), 0)


def test_a_bare_slash_command_that_arrives_as_plain_text_is_no_request(project):
    three_sessions(project, "/compact", "/shop:deploy")
    assert heard(project) == []


def test_an_error_that_a_script_meets_is_still_offered(project):
    session = Session(project)
    session.prompt(REQUEST, entrypoint="sdk-cli")
    failed = session.recovery()
    assert [row["anchor"] for row in heard(project)] == [failed]


@pytest.mark.client
def test_the_real_claude_codes_one_shot_run_is_a_script(project, claude):
    claude.api.turns = [say("Add the cart")]
    claude.cli("-p", REQUEST)
    assert heard(project) == []
    claude.session(["Hello", REQUEST], [say("Hello"), say("Add the cart")])
    assert REQUEST in [row["excerpt"] for row in heard(project)]


@pytest.mark.client
@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_other_real_clients_runs_are_scripts_until_someone_goes_on(project, offline, name):
    with agents.started(name, project) as agent:
        run = agent.session(REQUEST, ["Add the cart"])
        assert heard(project) == []
        assert not has_person(open_transcript(str(run.transcript)), 0)
        agent.session("No, never that long", ["Cart"], resume=True)
    assert REQUEST in [row["excerpt"] for row in heard(project)]


@pytest.mark.parametrize(
    ("sent", "own"),
    [
        ("<ci-monitor-event>CI failed. Never skip tests.</ci-monitor-event>", ""),
        ('<build_alert id="7">\nAlways rebuild\n</build_alert>\n<heartbeat>1</heartbeat>', ""),
        ("<ci-monitor-event>CI failed</ci-monitor-event>\nUse uv\n<pr-update>Merged</pr-update>", "Use uv"),
        ("<date-picker>x</date-picker> is never to be used", None),
        ("<task>Never use pip</task>", None),
        ("<pasted_content>Never use pip</pasted_content>", None),
        ("Never use <date-picker></date-picker>", None),
        ("<date-picker> is broken", None),
    ],
)
def test_a_programs_element_is_not_a_persons_words(sent, own):
    assert own_words(sent) == (sent if own is None else own)


def compressed_session(project, keep=slice(None)):
    path = agent_sessions.save_at_home(project.home, "codex", CORRECTION, project.root)
    packed = path.with_name(f"{path.name}.zst")
    packed.write_bytes(zstd.compress(path.read_bytes())[keep])
    return path, packed


def test_a_compressed_session_reads_as_the_plain_one_and_counts_once(project):
    plain, packed = compressed_session(project)
    expected = project.cli("scan", "--json").json
    assert [row["path"] for row in expected["sessions"]] == [str(plain)]
    replay = ("replay", "--json", "--check", "{at: prompt, match: [httpx], then: remind}")
    fired = project.cli(*replay).json["checks"][0]["fired"]
    plain.unlink()
    assert project.cli(*replay).json["checks"][0]["fired"] == fired != []
    for named in ([], [packed], [packed.parent]):
        assert project.cli("scan", "--json", *named).json["candidates"] == expected["candidates"] != []
    from_the_file, from_the_index = heard(project), heard(project)
    assert from_the_file == from_the_index != []
    assert project_transcripts(Project(project.root)) == []  # the hook has no library to unpack it


def test_a_damaged_compressed_session_is_named(project):
    _, packed = compressed_session(project, keep=slice(40))
    assert "compressed data is damaged" in project.cli("scan", packed, code=1).stderr


def test_the_strongest_setting_says_how_long_sessions_are_kept(project, monkeypatch):
    managed = project.home / "managed"
    monkeypatch.setitem(claude_transcripts._MANAGED_FOLDERS, sys.platform, str(managed))
    weakest_first = [
        project.home / ".claude/settings.json",
        project.root / ".claude/settings.json",
        project.root / ".claude/settings.local.json",
        managed / "managed-settings.json",
        managed / "managed-settings.d/10-keep.json",
    ]
    assert claude_transcripts.kept_days(str(project.root)) == 30
    for days, path in enumerate(weakest_first, 1):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"cleanupPeriodDays": days}), encoding="utf-8-sig")
        assert claude_transcripts.kept_days(str(project.root)) == days
    for unusable in (
        "{",
        "[]",
        '{"cleanupPeriodDays": "9"}',
        '{"cleanupPeriodDays": true}',
        '{"cleanupPeriodDays": 0}',
    ):
        weakest_first[-1].write_text(unusable)
        assert claude_transcripts.kept_days(str(project.root)) == 4


@pytest.mark.client
def test_our_hook_tells_that_geminis_run_was_a_script(project, offline):
    with agents.started("gemini", project) as gemini:
        gemini.install()
        gemini.session(REQUEST, ["Add the cart"])
        assert heard(project) == []
        gemini.session("No, never that long", ["Cart"], resume=True)
    assert REQUEST in [row["excerpt"] for row in heard(project)]
