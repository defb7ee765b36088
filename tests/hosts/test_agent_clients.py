"""The whole loop in the real Codex, Copilot CLI and Gemini CLI."""

import json

import pytest

from sessionwatch.core import events
from sessionwatch.hosts.transcripts import open_transcript
from sessionwatch.shell.signature import signature
from support import agents
from support.claude import texts
from support.model_apis import call

pytestmark = pytest.mark.client

CHECK = 'if [ -z "$APP_ENV" ]; then echo "error: APP_ENV is not set" >&2; exit 3; fi; echo "3 passed"\n'
FAILING, FIXED = "./check.sh", "APP_ENV=test ./check.sh"
LESSON = {"trigger": "Running the checks", "action": "Set APP_ENV=test first"}


@pytest.fixture(autouse=True)
def check_script(project):
    project.write("check.sh", f"#!/bin/sh\n{CHECK}").chmod(0o755)


@pytest.fixture(params=agents.AGENTS)
def agent(request, project, offline):
    with agents.started(request.param, project) as started:
        started.install()
        yield started


def recover(agent, **options):
    return agent.session("Run the checks", [agent.shell(FAILING), agent.shell(FIXED), "They pass."], **options)


def recoveries(project):
    return [
        each for each in project.cli("review", "prepare", "--json").json["candidates"] if each["family"] == "recoveries"
    ]


def learn(project, candidate, lesson=None):
    new = {"verdict": "new", "family": "recoveries", "pattern": "The checks need APP_ENV", **LESSON}
    verdict = {"anchors": [candidate["anchor"]], **({"verdict": "reinforce", "lesson": lesson} if lesson else new)}
    return project.cli(
        "review", "apply", "--json", "--no-work-items", "--data", json.dumps({"verdicts": [verdict]})
    ).json


def guard(project, action, *how):
    project.cli("add", "--trigger", "Working in this project", "--action", action)
    lesson = next(each for each in project.cli("list", "--json").json["lessons"] if each["action"] == action)
    project.cli("approve", lesson["id"], "--as", "guard", *how)


def logged(project, kind):
    return [event for event in project.events() if event["kind"] == kind]


def transcribed(run, kind):
    return [event for event in open_transcript(str(run.transcript)).events() if event.kind == kind]


def test_a_recovery_is_recorded_found_and_recalled(project, agent):
    project.configure(min_session_length=1)
    run = recover(agent)
    failed, passed = logged(project, events.RESULT)
    assert (failed["host"], failed["outcome"], failed["exit_code"], passed["outcome"]) == (
        agent.name,
        "failed",
        3,
        "ok",
    )
    written = transcribed(run, events.RESULT)
    assert (failed["session"], failed["signature"]) == (written[0].session, signature(written[0].text))
    if agent.name != "copilot":  # it has not yet written a call's id anywhere when the hook runs
        assert failed["id"] == written[0].id
    if agent.name != "codex":  # `codex exec` prints no notices
        assert "may be worth a lesson" in run.output

    (found,) = recoveries(project)
    assert (found["anchor"], found["fixed_by"]) == (written[0].id, [written[1].id])
    project.cli("approve", learn(project, found)["new"][0], "--as", "recall")
    again = agent.session("Check again", [agent.shell(FAILING), agent.shell(FAILING), "It fails."])
    assert texts(again.requests[-1]).count(LESSON["action"]) == 1
    assert [event.text for event in transcribed(again, events.RESULT)] == ["error: APP_ENV is not set"] * 2


def test_guards_stop_a_command_an_edit_and_what_needs_a_person(project, agent):
    guard(project, "Use pnpm here", "--command", "npm install")
    guard(project, "Leave generated code alone", "--path", "generated/**")
    guard(project, "Ask before you publish", "--command", "npm publish", "--ask")
    project.write("generated/client.py", "")
    commands = [
        "touch ran-1; npm install",
        "touch ran-2; npm publish",
        "touch ran-3; sessionwatch approve",
        "touch free",
    ]
    run = agent.session("Go", [agent.write("generated/new.py"), *map(agent.shell, commands), "Stopped."])
    assert [path.name for path in project.root.glob("ran-*")] == []
    assert not (project.root / "generated/new.py").exists()
    assert (project.root / "free").exists()
    assert all(map(run.model_saw, ("Use pnpm here", "Leave generated code alone", "Ask before you publish")))
    assert [event.outcome for event in transcribed(run, events.RESULT)] == [events.DENIED] * 4 + [events.OK]
    assert len(logged(project, events.BLOCKED)) == 3


def test_a_review_is_asked_for_once_and_the_skill_finds_our_command(project, agent):
    project.configure(min_session_length=1, on_stop="review")
    project.cli("sync")
    review = [agent.skill("ai-session-watch"), agent.shell("~/.local/bin/sessionwatch review prepare"), "Reviewed."]
    turns = [agent.shell(FAILING), agent.shell(FIXED), "They pass.", *review, "Never needed."]
    run = agent.session("Run the checks", turns)
    assert run.unused_turns == ["Never needed."]
    assert "~/.local/bin/sessionwatch" in texts(run.requests[-2])  # the skill's own text, before the model used it
    brief = transcribed(run, events.RESULT)[-1]
    assert brief.outcome == events.OK
    assert FIXED in brief.text
    assert [event.text for event in transcribed(run, events.PROMPT)] == ["Run the checks"]
    assert len(logged(project, events.PROMPT)) == 1


def test_three_hosts_bring_one_lesson_to_its_proposal(project, offline):
    lesson, proposals = None, []
    for name in agents.AGENTS:
        with agents.started(name, project) as agent:
            agent.install()
            recover(agent)
        (found,) = recoveries(project)
        summary = learn(project, found, lesson)
        lesson = lesson or summary["new"][0]
        proposals.append([proposal["lesson"] for proposal in summary["proposals"]])
    assert proposals == [[], [], [lesson]]
    assert {row["host"] for row in project.cli("scan", "--json").json["sessions"]} == set(agents.AGENTS)


def test_codex_calls_made_from_a_script_are_seen(project, offline):
    guard(project, "Use pnpm here", "--command", "npm install")
    scripts = [
        f"text(await tools.exec_command({json.dumps({'cmd': line})}))" for line in (FAILING, FIXED, "npm install")
    ]
    with agents.started("codex", project) as codex:
        codex.install()
        run = codex.session("Go", [*(call("exec", script) for script in scripts), "Done."], ["--model", "gpt-6-sol"])
    assert [event.outcome for event in transcribed(run, events.RESULT)] == [events.FAILED, events.OK, events.DENIED]
    assert [found["anchor"] for found in recoveries(project)] == [logged(project, events.RESULT)[0]["id"]]


def test_a_review_can_be_saved_from_inside_codexs_sandbox(project, offline):
    if not offline:
        pytest.skip("Codex's sandbox needs namespaces, which cannot be made here")
    with agents.started("codex", project) as codex:
        codex.install()
        verdict = {"verdict": "new", "family": "recoveries", "pattern": "The checks need APP_ENV", **LESSON}
        verdict["anchors"] = [transcribed(recover(codex), events.RESULT)[0].id]
        commands = ["review prepare", f"review apply --data '{json.dumps({'verdicts': [verdict]})}'", "sync"]
        turns = [codex.shell(f"~/.local/bin/sessionwatch {command}") for command in commands]
        run = codex.session("Review", turns, ["--sandbox", "workspace-write"])
    assert LESSON["action"] in project.store.read_text()
    assert "in your own terminal" in transcribed(run, events.RESULT)[-1].text  # .agents is read-only there


def test_codex_runs_nothing_of_ours_until_it_is_trusted(project, offline):
    with agents.started("codex", project) as codex:
        assert "/hooks" in project.cli("install", "--host", "codex").stdout
        recover(codex)
    assert project.events() == []
    assert len(recoveries(project)) == 1


def test_copilot_running_two_of_our_configs_counts_a_call_once(project, home, offline):
    entry = {"type": "command", "bash": 'run="$HOME/.local/share/sessionwatch/copilot/hooks/run.sh"; . "$run"'}
    project.write(".github/hooks/again.json", json.dumps({"version": 1, "hooks": {"postToolUse": [entry]}}))
    with agents.started("copilot", project) as copilot:
        copilot.install()
        copilot.session("Go", [copilot.shell(FAILING), copilot.shell(FAILING), "Done."], ["--trust-folder"])
    ids = [event["id"] for event in logged(project, events.RESULT)]
    assert (len(ids), len(set(ids))) == (4, 2)


def test_gemini_runs_our_hook_from_an_odd_path(project, home, offline):
    project.env["XDG_DATA_HOME"] = str(home / "it's $HOME ${PATH}")
    with agents.started("gemini", project) as gemini:
        gemini.install()
        gemini.session("Hello")
    assert len(logged(project, events.PROMPT)) == 1
