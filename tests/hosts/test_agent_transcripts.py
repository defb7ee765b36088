"""The transcript readers of Codex, Copilot and Gemini, case by case."""

import json

import pytest

from sessionwatch.core import events
from sessionwatch.hosts.membership import current_sessions
from sessionwatch.hosts.transcripts import Transcript
from support import agent_sessions as rows
from support.machine import shared_data

HOSTS = ("codex", "copilot", "gemini")
RECOVERY = [
    ("prompt", "Run the tests"),
    ("run", "pytest tests", "ModuleNotFoundError: No module named 'cart'", 1),
    ("run", "uv run pytest tests", "3 passed", 0),
]


@pytest.fixture
def read(tmp_path):
    def read(host, *more):
        path = rows.save(tmp_path / "session.jsonl", [*rows.FORMS[host]([]), *more])
        return list(Transcript(str(path), host).events())

    return read


@pytest.mark.parametrize("host", HOSTS)
def test_scan_gives_the_counts_of_real_sessions(project, host):
    data = shared_data("sessions")
    listed = json.loads((data / "expected.json").read_text())["files"]
    expected = {name: counts for name, counts in listed.items() if counts["client"] == host}
    assert expected
    for name, counts in expected.items():
        (found,) = project.cli("scan", "--json", data / name).json["sessions"]
        assert (found["host"], found["skipped_lines"]) == (host, 0)
        assert found["id"] in name
        assert [found[key] for key in ("prompts", "tool_calls", "failures")] == [
            counts[key] for key in ("human_prompts", "tool_calls", "failed_tool_calls")
        ]


@pytest.mark.parametrize("form", rows.FORMS)
def test_a_named_file_gives_its_host_and_its_recovery(project, tmp_path, form):
    found = project.cli("scan", "--json", rows.save(tmp_path / "any.jsonl", rows.FORMS[form](RECOVERY))).json
    assert [(row["host"], row["id"]) for row in found["sessions"]] == [(form.partition("-")[0], rows.SESSION)]
    assert [(each["anchor"], each["fixed_by"]) for each in found["candidates"]] == [("id-1", ["id-2"])]


def test_scan_finds_only_this_projects_sessions_on_every_host(project, home):
    (project.root / "api").mkdir()
    (home / "other/shop/.git").mkdir(parents=True)
    ours = [str(rows.save_at_home(home, host, RECOVERY, project.root / "api")) for host in HOSTS]
    for host in HOSTS:
        rows.save_at_home(home, host, RECOVERY, home / "other/shop", "b")
    assert sorted(row["path"] for row in project.cli("scan", "--json").json["sessions"]) == ours


@pytest.mark.parametrize(
    ("host", "variable", "folder"),
    [("codex", "CODEX_HOME", ".codex"), ("copilot", "COPILOT_HOME", ".copilot"), ("gemini", "GEMINI_CLI_HOME", "")],
)
def test_a_host_may_keep_its_files_elsewhere(project, tmp_path, host, variable, folder):
    path = rows.save_at_home(tmp_path / "moved", host, RECOVERY, project.root)
    found = project.cli("scan", "--json", env={variable: str(tmp_path / "moved" / folder)}).json
    assert [row["path"] for row in found["sessions"]] == [str(path)]


def test_inside_gemini_the_current_session_is_the_projects_newest(project, home, monkeypatch):
    rows.save_at_home(home, "gemini", RECOVERY, project.root)
    monkeypatch.chdir(project.root)
    assert current_sessions() == set()
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert current_sessions() == {rows.SESSION}


@pytest.mark.parametrize("form", rows.FORMS)
def test_our_own_message_is_never_a_prompt(tmp_path, form):
    steps = [("prompt", "Add httpx"), ("prompt", f"{events.OWN_VOICE} No, review this session first")]
    transcript = Transcript(str(rows.save(tmp_path / "a.jsonl", rows.FORMS[form](steps))), form.partition("-")[0])
    assert [event.text for event in transcript.events()] == ["Add httpx"]
    assert transcript.prompts == 1


def test_gemini_shows_our_message_as_the_prompt_before_it(read):
    replay = {"id": "a", "type": "user", "content": f"{events.OWN_VOICE} Review", "displayContent": "No, use uv"}
    expanded = {"id": "b", "type": "user", "content": "See @a.py\n--- its text ---", "displayContent": "See @a.py"}
    context = {"id": "c", "type": "user", "content": [{"text": "Fix it"}, {"text": "<hook_context>x</hook_context>"}]}
    assert [event.text for event in read("gemini", replay, expanded, context)] == ["See @a.py", "Fix it"]


def _codex(output):
    return "codex", rows.codex_call("c", "exec_command", {"cmd": "make"}, output)


def _copilot(code, message):
    return "copilot", rows.copilot_call("c", "bash", {"command": "make"}, error={"code": code, "message": message})


def _gemini(status, **response):
    return "gemini", rows.gemini_call("c", "run_shell_command", {"command": "make"}, status, **response)


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        (_codex("Command blocked by PreToolUse hook: no"), events.DENIED),
        (_codex('exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }'), events.REJECTED),
        (_codex("Wall time: 2.0 seconds\naborted by user"), events.REJECTED),
        (
            _codex("Exit code: 0\nWall time: 0 seconds\nOutput:\nProcess exited with code 1\nrejected by user"),
            events.OK,
        ),
        (_codex('{"output": "no rule", "metadata": {"exit_code": 2}}'), events.FAILED),
        (_copilot("denied", "Denied by preToolUse hook: no"), events.DENIED),
        (_copilot("rejected", "The user rejected this tool call."), events.REJECTED),
        (_copilot("failure", "No match found"), events.FAILED),
        (_gemini("error", error="Tool execution blocked: no"), events.DENIED),
        (_gemini("cancelled", error="[Operation Cancelled] Reason: User denied execution."), events.REJECTED),
        (_gemini("success", output="Output: x\nSignal: 9\nProcess Group PGID: 7"), events.FAILED),
        (_gemini("success", output="Output: Exit Code: 1\nmore\nProcess Group PGID: 7"), events.OK),
    ],
)
def test_how_a_call_ended(read, call, outcome):
    host, written = call
    assert [(event.command, event.outcome) for event in read(host, *written)] == [("make", outcome)]


def test_copilot_keeps_the_reason_for_a_rejection(read):
    _, feedback = read("copilot", *_copilot("rejected", "The user rejected this tool call. User feedback: use just")[1])
    assert (feedback.kind, feedback.channel, feedback.text) == (events.PROMPT, events.FEEDBACK, "use just")


def test_a_slow_command_ends_when_a_later_call_says_so(read):
    told = "Wall time: 1 seconds\nProcess {}\nOutput:\n{}".format
    codex = [
        *rows.codex_call("c", "exec_command", {"cmd": "make"}, told("running with session ID 7", "early")),
        *rows.codex_call("d", "write_stdin", {"session_id": 7}, told("exited with code 3", "late")),
    ]
    running, ended = (
        "early\n<command with shellId: 7 is still running>",
        "late\n<shellId: 7 completed with exit code 3>",
    )
    copilot = [
        *rows.copilot_call("c", "bash", {"command": "make"}, result={"content": running}),
        *rows.copilot_call("d", "read_bash", {"shellId": "7"}, result={"content": ended}),
    ]
    for found in (read("codex", *codex), read("copilot", *copilot)):
        assert [(e.id, e.command, e.exit_code, e.text) for e in found] == [("c", "make", 3, "early\nlate")]


def test_a_subagents_orders_are_not_a_persons_prompts(read, tmp_path):
    assert read("copilot", {**rows.copilot_row("user.message", content="No, do it"), "agentId": "a"}) == []
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    written = [rows.codex_row("session_meta", id="child", source=source), *rows.codex(RECOVERY)]
    found = list(Transcript(str(rows.save(tmp_path / "child.jsonl", written)), "codex").events())
    assert [(event.kind, event.session, event.agent) for event in found] == [(events.RESULT, "parent", "child")] * 2


def test_a_copy_with_bare_returns_is_read_although_its_first_row_is_long(tmp_path):
    written = list(rows.codex(RECOVERY))
    written[0]["payload"]["base_instructions"] = "x" * 40_000
    (tmp_path / "a.jsonl").write_bytes(b"".join(rows.lines(written)).replace(b"\n", b"\r"))
    assert len(list(Transcript(str(tmp_path / "a.jsonl"), "codex").events())) == len(RECOVERY)


def test_interrupts(read):
    found = [
        *read("codex", rows.codex_row("event_msg", type="turn_aborted", reason="interrupted")),
        *read("copilot", rows.copilot_row("abort", reason="user_initiated")),
        *read("gemini", {"id": "a", "type": "info", "content": "Request cancelled."}),
    ]
    assert [event.kind for event in found] == [events.INTERRUPT] * 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", [2, None])
def test_an_older_gemini_wrote_one_document(project, home, indent, encoding):
    told = "Command: make\nDirectory: (root)\nOutput: no rule\nError: (none)\nExit Code: 2\nSignal: (none)"
    header, prompt = rows.gemini([("prompt", "Build it")])
    _, call, *_ = rows.gemini_call("c", "run_shell_command", {"command": "make"}, output=told)
    path = rows.save_at_home(home, "gemini", [], project.root)
    path = path.rename(path.with_suffix(".json"))
    path.write_text(json.dumps({**header, "messages": [prompt, call]}, indent=indent), encoding=encoding)
    found = Transcript(str(path), "gemini").events()
    assert [(event.text, event.exit_code) for event in found] == [("Build it", None), ("no rule", 2)]
    for named in ([], [path]):
        (row,) = project.cli("scan", "--json", *named).json["sessions"]
        assert (row["host"], row["prompts"], row["tool_calls"], row["skipped_lines"]) == ("gemini", 1, 1, 0)
