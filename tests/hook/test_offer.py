"""When the agent is told to offer a lesson, and when it is not."""

import re
import sys

import pytest

from sessionwatch.hook import offer
from sessionwatch.hook.main import handle
from support.checks import Live, said
from support.machine import copy_repository, posix_only
from support.reviews import apply, prepare

FEEDBACK = "---\nname: logging\ntype: feedback\n---\nUse log.info, never console.log.\n"
OTHER_HOSTS = {
    "codex": {"transcript_path": "/x/.codex/sessions/rollout-1.jsonl", "model": "gpt", "turn_id": "t"},
    "gemini": {"transcript_path": "/x/.gemini/tmp/shop/chats/session-1.jsonl", "timestamp": "2026-01-01T00:00:00Z"},
}


@pytest.fixture
def live(project):
    return Live(project)


def note(live, source="startup", **fields):
    live.send("SessionStart", source=source, **fields)
    return live.words


def save_memory(live, name="logging", text=FEEDBACK):
    path = live.project.home / ".claude" / "projects" / "shop" / "memory" / f"{name}.md"
    live.call("Write", {"file_path": str(path), "content": text})
    return live.words


@pytest.mark.parametrize(
    ("source", "is_given"), [("startup", True), ("clear", True), ("compact", True), ("resume", False), ("fork", False)]
)
def test_every_new_context_gets_the_note(live, source, is_given):
    assert ("`sessionwatch remember --trigger" in note(live, source)) is is_given
    assert len(live.words) <= 700


def test_no_note_for_a_subagent_outside_a_project_or_against_the_setting(project, live):
    assert note(live, "compact", agent_id="a1") == ""
    assert note(live, cwd=str(project.home)) == ""
    project.configure(offers=False)
    assert (note(live), save_memory(live)) == ("", "")


def test_a_scripts_run_gets_no_note_and_leaves_the_days_notice(project):
    Live(project).session.correction()
    script = {"CLAUDE_CODE_SESSION_ATTENDED": "0", "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    assert project.hook("SessionStart", source="startup", env=script) is None
    assert "1 session to review" in project.hook("SessionStart", source="startup")["systemMessage"]


@pytest.mark.parametrize("typed", ["/ai-session-watch", " /sessionwatch:ai-session-watch\n", "$ai-session-watch"])
def test_the_bare_command_takes_the_note_back_until_a_review(project, live, typed):
    assert live.prompt(typed) == "tell"
    assert "offer no lesson" in live.words
    assert live.send("UserPromptExpansion", command_name="sessionwatch:ai-session-watch", command_args="") == ""
    assert (note(live, "compact"), save_memory(live)) == ("", "")
    assert "remember" in note(Live(project))
    live.session.correction()
    prepare(project, live.session)
    apply(project)
    assert "remember" in note(live, "compact")


@pytest.mark.parametrize("typed", ["/ai-session-watch --report", "What does /ai-session-watch do?"])
def test_other_uses_of_the_name_silence_nothing(live, typed):
    assert live.prompt(typed) == ""
    assert "remember" in note(live, "compact")


@pytest.mark.parametrize(("then", "reminds"), [("", True), ("silence", False), ("offer", False)])
def test_no_reminder_to_review_after_an_offer_or_in_a_silent_session(project, live, then, reminds):
    project.configure(min_session_length=1)
    if then == "silence":
        live.send("UserPromptExpansion", command_name="ai-session-watch", command_args="")
    live.session.correction()
    if then == "offer":
        live.session.run("sessionwatch remember --trigger 'adding a package' --action 'Use pnpm'")
    stop = {"hook_event_name": "Stop", "session_id": live.session.id, "cwd": str(project.root)}
    assert bool(handle({**stop, "transcript_path": str(live.session.path)})) is reminds


def test_a_correction_saved_in_private_memory_is_pointed_out_once(live):
    assert save_memory(live, "role", FEEDBACK.replace("feedback", "user")) == ""
    assert "sessionwatch remember" in save_memory(live)
    assert save_memory(live, "other") == ""


@pytest.mark.parametrize("host", OTHER_HOSTS)
def test_where_the_host_cannot_ask_the_user_gets_the_command(live, host):
    assert "Do not run it yourself" in note(live, **OTHER_HOSTS[host])
    assert len(live.words) <= 700


def test_a_long_path_leaves_the_note_within_its_limit(live, monkeypatch):
    monkeypatch.setattr(offer, "our_command", lambda _: "/folder" * 35)
    assert "/folder" * 35 in note(live)
    assert len(live.words) <= 700


@pytest.mark.slow
@posix_only("the launcher is a shell script")
@pytest.mark.parametrize(("folder", "mode"), [("it's $here", 0o755), ("unzipped", 0o644)])
def test_the_notes_command_runs_where_the_plugins_is_not_on_path(project, folder, mode):
    plugin = copy_repository(project.home / folder)
    (plugin / "bin" / "sessionwatch").chmod(mode)
    _, words = said(project.hook("SessionStart", plugin=plugin, source="startup"))
    command = re.search(r"`(.*) remember ", words)[1]
    version = project.run("sh", "-c", f"{command} --version", env={"SESSIONWATCH_PYTHON": sys.executable})
    assert version.stdout.startswith("sessionwatch ")
