"""The Stop hook, a crash and `learn`, with the real Claude Code."""

import json
import re
import signal
import subprocess
import sys
import threading
import uuid

import pytest

from support.claude import call, say, texts
from support.machine import REPOSITORY
from support.reviews import USE_UV, lessons, prepare
from support.sessions import Session

pytestmark = pytest.mark.client

CORRECTION = "No, don't use pip here. We always use uv."


def long_turns():
    return [*(call("Bash", command=f"echo step {number}") for number in range(9)), say("I used pip.")]


def verdicts(request):
    anchors = re.findall(r"^anchor (\S+) \(corrections", texts(request["messages"]), re.MULTILINE)
    return [{"verdict": "new", "anchors": anchors, **USE_UV}]


def answer(request):
    return call("StructuredOutput", verdicts=verdicts(request))


def reminders(run):
    return texts(run.events).count("may be worth a lesson")


def test_a_short_session_is_silent_and_a_long_one_reminds_once(claude, plugin):
    claude.install(plugin)
    assert reminders(claude.session(["Add httpx", CORRECTION], [say("I used pip.")])) == 0
    run = claude.session(["Add httpx", CORRECTION, "Go on", "No, that is wrong too"], long_turns())
    assert reminders(run) == 1
    assert not run.model_saw("may be worth a lesson")


def test_on_stop_review_with_auto_approve_ends_with_a_skill(claude, plugin, project):
    claude.install(plugin)
    project.configure(on_stop="review", auto_approve=True)
    documented = re.search(
        r'```json\n(\{\s*"permissions".*?)```', (REPOSITORY / "docs/daily-loop.md").read_text(), re.DOTALL
    )
    project.write(".claude/settings.local.json", documented[1])

    def start_review(request):
        assert "Use the ai-session-watch skill with --review" in texts(request["messages"][-2:])
        return call("Skill", skill="sessionwatch:ai-session-watch", args="--review")

    def send(request):
        return call("Bash", command=f"sessionwatch review apply --data '{json.dumps({'verdicts': verdicts(request)})}'")

    turns = [*long_turns(), say("Switching."), start_review, call("Bash", command="sessionwatch review prepare"), send]
    run = claude.session(["Add httpx", CORRECTION, "Thanks"], [*turns, say("Reviewed."), say("Welcome.")])
    assert not run.permission_prompts
    assert len(run.requests) == len(turns) + 2
    assert "uv add" in project.read(".claude/skills/learned-adding-python-dependency/SKILL.md")


def test_a_killed_session_is_learned_from_by_the_next_review(claude, plugin, project):
    claude.install(plugin)

    def kill(_):
        claude.kill()
        return say("never seen")

    turns = [say("I used pip."), call("Bash", command="sleep 1"), kill]
    killed = claude.session(["Add httpx", CORRECTION], turns, approve=True)
    assert claude.process.returncode == -signal.SIGKILL

    run = claude.session(["/ai-session-watch --review"], [call("Bash", command="sessionwatch review prepare")])
    assert "1 session to review" in texts(run.events)
    assert run.model_saw(f"### Session {killed.transcript.stem}")
    assert run.model_saw(f"user: {CORRECTION}")


def backlog(project):
    for _ in range(3):
        Session(project).correction(CORRECTION)


def long_backlog(project):
    """Eight sessions that share no words, and that do not fit one of `learn`'s briefs. Returns their prompts."""
    prompts = []
    for _ in range(8):
        session = Session(project)
        for _ in range(80):
            letters = uuid.uuid4().hex.translate(str.maketrans("0123456789", "ghijklmnop"))
            prompts.append(" ".join([letters[:9], letters[9:18], letters[18:27]] * 9))
            session.prompt(prompts[-1])
    return prompts


def cite_every_session(request):
    sessions = re.findall(r"^### Session (\S+)", texts(request["messages"]), re.MULTILINE)
    return call("StructuredOutput", verdicts=[{"verdict": "new", "anchors": sessions, **USE_UV}])


def test_learn_fills_the_store_in_isolation(claude, plugin, project):
    claude.install(plugin)
    project.write("CLAUDE.md", "Mind the ZEBRA.\n")
    backlog(project)
    claude.api.turns = [answer]
    result = project.cli("learn", "--yes", "--json", "--model", "haiku")

    assert re.search(r"redacted excerpts from 3 sessions.*: [\d,]+ characters in 1 brief", result.stderr)
    assert result.json["proposals"][0]["id"] == "PROP-001"
    assert [lesson["evidenceCount"] for lesson in lessons(project).values()] == [3]
    request = claude.api.requests[0]
    skill = (REPOSITORY / "skills/ai-session-watch/references/review.md").read_text()
    assert skill.strip() in texts(request["system"])
    assert "haiku" in request["model"]
    assert not {tool["name"] for tool in request["tools"]} & {"Bash", "Read", "Write", "Skill"}
    assert "ZEBRA" not in texts(request)
    assert not project.events()
    assert len(list(project.home.glob(".claude/projects/*/*.jsonl"))) == 3
    assert "Nothing is waiting" in project.cli("learn", "--yes").stdout


def test_learn_sends_nothing_without_consent(claude, project):
    backlog(project)
    assert "--yes" in project.cli("learn", code=1).stderr
    assert CORRECTION in project.cli("learn", "--dry-run").stdout
    assert not claude.api.requests


@pytest.mark.parametrize(
    ("turns", "cause"),
    [
        ([say("credit balance is too low", status=400)] * 3, "claude failed"),
        ([say("Here are my thoughts.")] * 9, "was not the verdicts"),
        ([call("StructuredOutput", verdicts=[{"verdict": "ignore", "anchors": ["made-up"]}])] * 2, "is in no brief"),
    ],
)
def test_learn_reports_a_failure_and_loses_nothing(claude, project, turns, cause):
    backlog(project)
    claude.api.turns = list(turns)
    assert cause.lower() in project.cli("learn", "--yes", code=1).stderr.lower()
    assert [row["sessions"] for row in prepare(project)["candidates"]] == [3]


def test_learn_stops_at_the_cap(claude, project):
    long_backlog(project)
    claude.api.turns = [cite_every_session] * 9
    assert "Nothing is lost" in project.cli("learn", "--yes", "--max-cost", "0.0000001", code=1).stderr
    assert len(claude.api.requests) == 1


def test_learn_resumes_after_an_interrupt(claude, project):
    prompts = long_backlog(project)
    interrupted = threading.Event()

    def interrupt(_):
        process.send_signal(signal.SIGINT)
        interrupted.wait(60)
        return say("too late")

    claude.api.turns = [cite_every_session, interrupt]
    env = {**project.env, "PYTHONPATH": str(REPOSITORY / "generator")}
    # A test run in the background inherits an ignored SIGINT, which a terminal's job never does.
    start = (
        "import signal as s; s.signal(s.SIGINT, s.default_int_handler); from sessionwatch.cli.main import main; main()"
    )
    command = [sys.executable, "-c", start, "learn", "--yes"]
    process = subprocess.Popen(
        command, cwd=project.root, env=env, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    )
    assert "interrupted" in process.communicate(timeout=120)[1]
    interrupted.set()
    (lesson,) = lessons(project).values()
    assert 0 < lesson["evidenceCount"] < 8

    answered = claude.api.requests[0]
    claude.api.turns, claude.api.requests = [cite_every_session] * 9, []
    project.cli("learn", "--yes")
    assert lessons(project)[lesson["id"]]["evidenceCount"] == 8
    sent = texts([request["messages"] for request in [answered, *claude.api.requests]])
    assert {sent.count(prompt) for prompt in prompts} == {1}


def test_learn_names_a_missing_client(project):
    backlog(project)
    assert "`claude` is not on PATH" in project.cli("learn", "--yes", code=1, env={"PATH": str(project.home)}).stderr
