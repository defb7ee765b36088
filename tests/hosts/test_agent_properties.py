"""Seeded properties of the transcript and payload readers of Codex, Copilot and Gemini."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.hosts.transcripts import Transcript
from support import agent_sessions as rows
from support.machine import FIXTURES

pytestmark = pytest.mark.slow

# Pieces of each host's own wrapping turn up inside real output too.
WRAPPING = ("\n", "Output:\n", "Exit Code: 3\n", "Process exited with code 9\n", "<shellId: 1 with exit code 4>\n")
texts = st.lists(st.text(max_size=12) | st.sampled_from(WRAPPING), max_size=4).map(
    lambda middle: f"a{''.join(middle)}z"
)
runs = st.tuples(st.just("run"), texts, texts | st.just(""), st.sampled_from([0, 0, 1, 2, 127, -1]))
turns = st.tuples(texts, st.lists(runs | st.tuples(st.just("reply"), texts), max_size=3))
sessions = st.lists(turns, min_size=1, max_size=3).map(
    lambda session: [step for prompt, work in session for step in [("prompt", prompt), *work]]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.sampled_from(["{", "²", "\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "type", "text"]), inner),
    max_leaves=3,
)
every_form = pytest.mark.parametrize("form", rows.FORMS)


def read(form, lines, offset=0):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "session.jsonl")
        path.write_bytes(b"".join(lines))
        transcript = Transcript(str(path), form.partition("-")[0], offset)
        return list(transcript.events()), transcript


def as_steps(found):
    return [
        ("run", event.command, event.text, event.exit_code or 0) if event.command else (event.kind, event.text)
        for event in found
    ]


def damaged(value, data):
    """`value` with one of its parts, at any depth, replaced by anything."""
    if not (isinstance(value, (dict, list)) and value) or data.draw(st.integers(0, 5)) == 5:
        return data.draw(values)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = damaged(value[key], data)
    return copy


def assert_well_formed(event):
    fields = (event.id, event.session, event.text, event.command, event.tool, event.skill, event.cwd, *event.paths)
    assert all(isinstance(field, str) for field in fields)
    assert event.exit_code is None or type(event.exit_code) is int


@every_form
@given(sessions)
def test_what_was_written_is_read(form, steps):
    found, transcript = read(form, rows.lines(rows.FORMS[form](steps)))
    assert as_steps(found) == steps
    assert all((event.outcome == events.FAILED) == bool(event.exit_code) for event in found)
    kinds = [step[0] for step in steps]
    assert (transcript.prompts, transcript.tool_calls) == (kinds.count("prompt"), kinds.count("run"))


@every_form
@given(sessions, st.data())
def test_a_torn_line_costs_only_itself(form, steps, data):
    lines = rows.lines(rows.FORMS[form](steps))
    whole = data.draw(st.sampled_from(lines))
    lines.insert(data.draw(st.integers(0, len(lines))), whole[: data.draw(st.integers(1, len(whole) - 2))] + b"\n")
    found, transcript = read(form, lines)
    assert (as_steps(found), transcript.skipped_lines) == (steps, 1)


@every_form
@given(sessions, sessions)
def test_reading_on_after_a_turn_gives_the_same_events(form, earlier, later):
    first, opened = read(form, rows.lines(rows.FORMS[form](earlier)))
    lines = rows.lines(rows.FORMS[form](earlier + later))
    rest, _ = read(form, lines, opened.offset)
    assert list(map(vars, first + rest)) == list(map(vars, read(form, lines)[0]))


@every_form
@given(sessions, st.data())
def test_a_field_of_any_type_never_stops_a_reader(form, steps, data):
    written = [damaged(row, data) if data.draw(st.booleans()) else row for row in rows.FORMS[form](steps)]
    last = list(rows.FORMS[form]([*steps, ("prompt", "The end")]))[-1]
    found, transcript = read(form, rows.lines([*written, last]))
    for event in found:
        assert_well_formed(event)
    assert transcript.is_side_chain or found[-1].text == "The end"


@pytest.mark.parametrize("name", ["codex", "copilot-camelcase", "copilot-claude-style", "gemini"])
@given(st.data())
def test_a_field_of_any_type_never_stops_a_hook(name, data):
    for line in (FIXTURES / "payloads" / f"{name}.jsonl").read_text().splitlines():
        payload = json.loads(line)["payload"]
        key = data.draw(st.sampled_from(list(payload)))
        payload[key] = damaged(payload[key], data)
        assert hosts.identify(payload) in hosts.HOSTS
        if event := hosts.hooks_of(name.partition("-")[0]).read_payload(payload):
            assert_well_formed(event)
