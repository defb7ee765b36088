import random
import shutil
from pathlib import Path

import pytest

from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.sessions import index
from sessionwatch.sessions.scan import scan
from sessionwatch.sessions.sessions import named_sessions, past_sessions
from support import agent_sessions
from support.machine import FIXTURES
from support.sessions import Session

STEPS = [
    ("prompt", "Add the cart"),
    ("run", "pytest", "No module named 'cart'", 1),
    ("run", "uv run pytest", "3 passed", 0),
    ("reply", "Done."),
    ("prompt", "No, never use pip here"),
    ("reply", "You are right."),
]


def folder(project):
    return Path(Project(project.root).private, "index")


def everything(project, transcripts=None, *, keep=False, indexed=True):
    """All that a scan gives, with every text read."""
    ours = Project(project.root)
    result = scan(ours if indexed else None, transcripts or past_sessions(ours), Config(), keep_index=keep)
    index.load_text(result.candidates + result.prompts, result.sessions)
    names = "anchor session host timestamp kind score excerpt context before skill programs fixed_by signature group"
    return (
        [(session, [line.text for line in session.program_lines]) for session in result.sessions],
        [[getattr(each, name) for name in names.split()] for each in result.candidates + result.prompts],
        [(group.anchor, group.sessions, group.wording, group.details) for group in result.groups],
    )


def work(session, rng):
    moves = [
        session.correction,
        session.recovery,
        session.interrupt,
        lambda: session.prompt(
            rng.choice(["yes", "and delete the plan", "テストを実行して", "a log:\n" + "x=1\n" * 900])
        ),
        lambda: session.reply("Shall I push?"),
        lambda: session.edit("cart.py"),
        lambda: session.call("Skill", {"skill": rng.choice(["plan", "ship"])}),
        lambda: session.run("make docs && make site && make deploy", cwd=f"{session.cwd}/web"),
        lambda: session.run("gh pr diff --stat", "unknown flag: --stat", exit_code=1),
        lambda: session.prompt("No, not that", uuid=None, timestamp=None),
    ]
    for _ in range(rng.randint(1, 8)):
        rng.choice(moves)()


def disturb(project, sessions, rng):
    session = rng.choice(sessions)
    entries = sorted(path for path in folder(project).rglob("*") if path.is_file())
    entry, other = rng.choice(entries), rng.choice(entries)
    content, kept = session.path.read_bytes(), entry.read_bytes()
    at = rng.randrange(len(kept) + 1)
    moves = [
        lambda: work(session, rng),
        lambda: session.path.write_bytes(content.replace(b"pip", b"npm")),  # as long as it was
        lambda: session.path.write_bytes(content[: rng.randint(len(content) // 2, len(content))] + b"\n"),
        lambda: session.path.write_bytes(content.replace(b"\n", b"\r\n")),
        lambda: Session(project).path.write_bytes(content),
        lambda: entry.write_bytes(kept[:at]),
        lambda: entry.write_bytes(kept[:at] + b"7" + kept[at + 1 :]),
        lambda: entry.write_bytes(other.read_bytes()),
        lambda: entry.write_bytes(rng.choice([b"{}", b"[]", b"\xff\x00", b""])),
        lambda: (entry.unlink(), entry.mkdir()),
        lambda: shutil.rmtree(folder(project)),
    ]
    rng.choice(moves)()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_no_state_of_the_index_changes_a_result(project, seed):
    rng = random.Random(seed)
    sessions = [Session(project) for _ in range(8)]
    for session in sessions:
        session.correction()
        work(session, rng)
    for _ in range(6):
        assert everything(project, keep=True) == everything(project, indexed=False)
        disturb(project, sessions, rng)
        assert everything(project) == everything(project, indexed=False)


@pytest.fixture
def whole_reads(monkeypatch):
    """The paths of the transcripts that are read whole from now on."""
    paths, read = [], index.read_transcript

    def noting(transcript, **options):
        paths.append(transcript.path)
        return read(transcript, **options)

    monkeypatch.setattr(index, "read_transcript", noting)
    return paths


def test_only_a_new_or_changed_transcript_is_read_whole(project, whole_reads):
    old, growing = Session(project), Session(project)
    for session in (old, growing):
        session.correction()
        session.recovery()
    everything(project, keep=True)
    whole_reads.clear()
    new = Session(project)
    for session in (growing, new):
        session.prompt("delete the plan")
    everything(project, keep=True)
    assert sorted(whole_reads) == sorted([str(growing.path), str(new.path)])


@pytest.mark.parametrize("form", agent_sessions.FORMS)
def test_every_hosts_text_is_found_again_by_its_place(project, whole_reads, form):
    rows = list(agent_sessions.FORMS[form](STEPS))
    for number, row in enumerate(rows):
        if "timestamp" in row:
            row["timestamp"] = f"2026-03-01T10:00:{number:02}.000Z"
    transcripts = named_sessions([agent_sessions.save(project.home / "saved.jsonl", rows)])
    first = everything(project, transcripts, keep=True)
    assert len(first[1]) == 3
    whole_reads.clear()
    assert everything(project, transcripts) == first
    assert whole_reads == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_real_clients_transcripts_come_back_the_same_however_they_were_saved(project, encoding):
    for path in (FIXTURES / "transcripts").glob("*.jsonl"):
        (project.home / path.name).write_text(path.read_text(encoding="utf-8"), encoding=encoding)
    transcripts = named_sessions(sorted(project.home.glob("*.jsonl")))
    first = everything(project, transcripts, keep=True)
    assert first[1]
    assert everything(project, transcripts) == first


def test_a_transcript_that_goes_while_it_is_in_use_leaves_empty_text(project):
    session = Session(project)
    session.recovery()
    everything(project, keep=True)
    ours = Project(project.root)
    [candidate] = scan(ours, past_sessions(ours), Config(), keep_index=True).candidates
    session.path.unlink()
    index.load_text([candidate])
    assert candidate.excerpt == ""


def test_it_holds_no_word_of_a_session_and_no_hash_of_one(project):
    words = ["zebrafish", "quokka", "narwhal", "axolotl", "pangolin", "tapir", "okapi", "pytest", "ocelot"]
    for _ in range(2):
        session = Session(project)
        session.prompt("zebrafish")
        session.call("Skill", {"skill": "quokka"})
        session.call("Skill", {"skill": "narwhal"})
        session.run("axolotl && pangolin && pytest", cwd=f"{session.cwd}/ocelot")
        session.run("tapir build", "okapi", exit_code=1)
        session.run("npx tapir build")
        session.correction("No, never use zebrafish")
    everything(project, keep=True)
    project.hook("SessionStart")
    held = "".join(path.read_text() for path in folder(project).rglob("*") if path.is_file())
    assert session.id in held
    hashes = [digest(word, 6) for word in words]
    assert [word for word in [*words, str(project.root)] if word in held] == []
    assert [word for word in hashes if any(mark + word in held for mark in '"#-')] == []


def test_scan_uses_it_and_writes_nothing(project, whole_reads):
    Session(project).correction()
    everything(project, keep=True)
    Session(project).correction()
    before = {path: path.read_bytes() for path in folder(project).rglob("*") if path.is_file()}
    whole_reads.clear()
    assert len(project.cli("scan", "--json").json["candidates"]) == 2
    assert len(whole_reads) == 1
    assert {path: path.read_bytes() for path in folder(project).rglob("*") if path.is_file()} == before


def test_the_entry_of_a_deleted_transcript_goes(project):
    sessions = [Session(project), Session(project)]
    for session in sessions:
        session.correction()
    everything(project, keep=True)
    sessions[0].path.unlink()
    everything(project, keep=True)
    assert len(list((folder(project) / index.FOLDER).iterdir())) == 1


def test_scan_prints_the_same_with_it_and_without(project):
    rng = random.Random(1)
    for _ in range(12):
        work(Session(project), rng)
    without = [project.cli("scan", *flags).stdout for flags in ([], ["--json"])]
    everything(project, keep=True)
    assert "Errors and what fixed them" in without[0]
    assert [project.cli("scan", *flags).stdout for flags in ([], ["--json"])] == without
