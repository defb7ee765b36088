import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sessionwatch.core import events
from sessionwatch.core.config import Config
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.project import Project
from sessionwatch.detect.detector import find_candidates
from sessionwatch.hosts import transcripts
from sessionwatch.hosts.membership import project_transcripts
from sessionwatch.hosts.transcripts import Transcript, open_transcript
from sessionwatch.sessions.sessions import PastTranscript
from support.machine import FIXTURES
from support.sessions import Session

CAPTURES = FIXTURES / "transcripts"
INTERACTIVE = CAPTURES / "interactive-corrections.jsonl"


def read(path, offset=0, fast=False):
    transcript = (PastTranscript if fast else Transcript)(str(path), "claude", offset)
    return transcript, list(transcript.events())


def facts(stream):
    return [vars(event) for event in stream]


def test_a_real_interactive_session():
    transcript, stream = read(INTERACTIVE)
    assert [(event.channel, event.text) for event in stream if event.kind == events.PROMPT] == [
        ("typed", "Add the requests dependency."),
        ("typed", "No, we use uv here, never pip. Now install the frontend packages."),
        ("feedback", "use pnpm instead"),
        ("typed", "Run the slow check."),
        ("typed", "Explain the cart module."),
        ("typed", "Run the quick check."),
        ("queued", "Also, keep prices in cents."),
    ]
    assert [event.outcome for event in stream if event.kind == events.RESULT] == ["rejected"] * 3 + ["ok"]
    assert [event.skill for event in stream if event.kind == events.SKILL] == ["sessionwatch:ai-session-watch"]
    assert sum(event.kind == events.INTERRUPT for event in stream) == 2
    assert (transcript.prompts, transcript.tool_calls, transcript.failures) == (6, 4, 3)


def test_a_subagents_file_belongs_to_its_parent_and_compaction_is_no_prompt():
    parent, stream = read(CAPTURES / "subagent-compact.jsonl")
    child, side_chain = read(next(CAPTURES.glob("subagent-compact/subagents/*.jsonl")))
    assert (parent.prompts, parent.is_side_chain) == (2, False)
    assert not any(event.kind == events.SKILL for event in stream)
    assert (child.id, child.is_side_chain, child.prompts) == (parent.id, True, 0)
    assert {event.agent for event in side_chain} == {"a7210b590400ca097"}


def test_only_a_persons_own_words_are_a_prompt(project):
    session = Session(project)
    session.prompt("<system-reminder>Never do that</system-reminder>\nAdd a footer<ide_selection>x</ide_selection>")
    session.prompt("<task-notification>No, stop</task-notification>")
    session.prompt("No, stop", origin={"kind": "task-notification"})
    session.prompt("No, stop", isMeta=True)
    assert [event.text for event in read(session.path)[1]] == ["Add a footer"]


def test_rows_that_were_written_twice_count_once(tmp_path):
    (tmp_path / "twice.jsonl").write_bytes(INTERACTIVE.read_bytes() * 2)
    assert facts(read(tmp_path / "twice.jsonl")[1]) == facts(read(INTERACTIVE)[1])


def test_reading_resumes_at_a_byte_and_waits_for_a_half_written_line(project):
    session = Session(project)
    session.prompt("één")
    session.prompt("twee")
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[:-20])
    transcript, stream = read(session.path)
    assert ([event.text for event in stream], transcript.offset) == (["één"], whole.index(b"\n") + 1)
    session.path.write_bytes(b"x" * transcript.offset + whole[transcript.offset :])  # so a second look would show
    transcript, stream = read(session.path, transcript.offset)
    assert ([event.text for event in stream], transcript.skipped_lines, transcript.offset) == (["twee"], 0, len(whole))


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.rstrip().encode(),
        lambda text: ("\n" + text.replace("\n", " \n\n\t")).encode(),
        lambda text: "\n".join(json.dumps(json.loads(line), sort_keys=True) for line in text.splitlines()).encode(),
    ],
)
def test_a_file_saved_another_way_reads_the_same(tmp_path, save, fast):
    path = tmp_path / "saved.jsonl"
    path.write_bytes(save(INTERACTIVE.read_text(encoding="utf-8")))
    transcript, stream = read(path, fast=fast)
    assert (open_transcript(str(path)).host, transcript.skipped_lines) == ("claude", 0)
    assert facts(stream) == facts(read(INTERACTIVE)[1])


@pytest.mark.parametrize("fast", [False, True])
def test_a_bad_line_costs_only_itself(project, monkeypatch, fast):
    monkeypatch.setattr(transcripts, "MAX_ROW_BYTES", 200_000)
    session = Session(project)
    for bad in (b'{"type":"us', b"\xff\x00", b"[1]", b'{"a":' + b"[" * 100_000, b'{"a":"' + b"x" * 500_000 + b'"}'):
        session.prompt("before")
        with session.path.open("ab") as file:
            file.write(bad + b"\n")
    session.prompt("lone \ud83d")
    transcript, stream = read(session.path, fast=fast)
    assert (transcript.prompts, transcript.skipped_lines, stream[-1].text) == (6, 5, "lone \ud83d")


def test_a_long_row_is_read_whole(project):
    session = Session(project)
    texts = ["short", "x" * 800_000, "after"]
    for text in texts:
        session.prompt(text)
    transcript, stream = read(session.path, fast=True)
    assert ([event.text for event in stream], transcript.offset) == (texts, session.path.stat().st_size)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "is empty"), ('{"a": 1}\n', "is not a transcript"), ('{\n  "type": "user"\n}\n', "no line of it is a JSON")],
)
def test_a_file_that_is_no_transcript_is_named_with_the_cause(project, content, cause):
    with pytest.raises(BadFileError, match=f"notes.jsonl: .*{cause}"):
        open_transcript(str(project.write("notes.jsonl", content)))


def test_a_projects_sessions_include_subfolders_worktrees_and_subagents_but_no_other_repository(project):
    project.commit()
    project.git("worktree", "add", "-q", project.home / "feature")
    project.git("init", "-q", "vendor/lib")
    project.git("init", "-q", project.home / "shop-web")  # its sessions share a folder with those of shop/web
    ours = [Session(project, cwd=cwd) for cwd in (project.root, project.root / "web", project.home / "feature")]
    others = [Session(project, cwd=cwd) for cwd in (project.root / "vendor/lib", project.home / "shop-web")]
    for session in ours + others:
        session.prompt("Hello")
    side_chain = ours[0].path.with_suffix("") / "subagents" / "agent-a1.jsonl"
    side_chain.parent.mkdir(parents=True)
    side_chain.write_text("")
    found = {transcript.path for transcript in project_transcripts(Project(project.root))}
    assert found == {str(side_chain), *(str(session.path) for session in ours)}


ROWS = [
    row
    for path in sorted(CAPTURES.glob("*.jsonl"))
    for row in map(json.loads, path.read_bytes().splitlines())
    if row["type"] in ("user", "assistant") or row.get("attachment", {}).get("type") == "queued_command"
]
ANY_VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["text", "tool_use", "Skill"]),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.sampled_from(["type", "content"]), values),
    max_leaves=4,
)


def places(value):
    if not isinstance(value, (dict, list)):
        return
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        yield from places(value[key])


@pytest.mark.slow
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.data())
def test_any_field_may_hold_anything_and_both_parsers_agree(tmp_path, data):
    start = data.draw(st.integers(0, len(ROWS) - 1))
    rows = json.loads(json.dumps(ROWS[start : start + 6]))
    for holder, key in data.draw(
        st.lists(st.sampled_from([each for row in rows for each in places(row)]), max_size=25)
    ):
        holder[key] = data.draw(ANY_VALUE)
    last = {"type": "user", "uuid": "last row", "message": {"content": "still here"}}
    path = tmp_path / "mutated.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in [*rows, last]))
    stream = read(path)[1]
    assert stream[-1].text == "still here"
    assert facts(read(path, fast=True)[1]) == facts(stream)
    assert all(isinstance(each.anchor, str) for each in find_candidates(stream, Config(extraction_threshold="low")))


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(0, INTERACTIVE.stat().st_size), max_size=4))
def test_a_file_read_as_it_grows_gives_each_prompt_once(tmp_path, cuts):
    whole, path, offset, prompts = INTERACTIVE.read_bytes(), tmp_path / "growing.jsonl", 0, []
    for cut in [*sorted(cuts), len(whole)]:
        path.write_bytes(whole[:cut])
        transcript, stream = read(path, offset)
        offset = transcript.offset
        prompts += [event.id for event in stream if event.kind == events.PROMPT]
    assert prompts == [event.id for event in read(INTERACTIVE)[1] if event.kind == events.PROMPT]
