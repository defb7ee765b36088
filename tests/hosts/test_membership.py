"""Which past sessions are a project's, after its folders change, and which of them are forks of one another."""

import json
import shutil

import pytest

from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.hosts import HOSTS
from sessionwatch.hosts.membership import project_transcripts
from sessionwatch.hosts.transcripts import Transcript
from support import agent_sessions as rows
from support import agents
from support.sessions import Session

CORRECTION = [
    ("prompt", "Add httpx"),
    ("reply", "I used pip."),
    ("prompt", "No, don't use pip here. We always use uv."),
]


def found(root):
    return sorted(transcript.path for transcript in project_transcripts(Project(root)))


def session_in(project, host, cwd, **fields):
    """Returns the path and the id of a new session."""
    if host != "claude":
        return str(rows.save_at_home(project.home, host, CORRECTION, cwd)), rows.SESSION
    session = Session(project, cwd=cwd)
    session.prompt("Hello", **fields)
    return str(session.path), session.id


@pytest.fixture
def side(project):
    project.commit()
    project.git("worktree", "add", "-q", "-b", "cart-totals", project.home / "side")
    return project.home / "side"


@pytest.mark.parametrize("host", HOSTS)
def test_a_removed_worktrees_sessions_stay(project, side, host):
    path, _ = session_in(project, host, side / "web")
    project.hook("SessionStart")
    project.git("worktree", "remove", side)
    assert found(project.root) == [path]
    project.git("init", "-q", side)  # another project takes its place
    assert found(project.root) == []


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("evidence", ["checkouts", "log", "review"])
def test_a_moved_project_keeps_its_sessions(project, host, evidence):
    path, id = session_in(project, host, project.root)
    session_in(project, "claude", project.home / "deleted")
    if evidence == "checkouts":
        project.hook("SessionStart")
    elif evidence == "log":
        project.write(project.log, json.dumps({"kind": "prompt", "session": id}, separators=(",", ":")))
    else:
        project.write(f".ai-engineering/state/sessionwatch/reviewed/{digest(id)}.json", "{}")
    assert found(project.root.rename(project.home / "store")) == [path]


def test_a_review_clears_the_notice_about_a_removed_worktrees_session(project, side):
    project.configure(min_session_length=1)
    session = Session(project, cwd=side)
    anchor = session.correction()
    project.hook("Stop", session_id=session.id, cwd=str(side), transcript_path=str(session.path))
    project.git("worktree", "remove", "--force", side)
    assert "1 session to review" in project.hook("SessionStart")["systemMessage"]
    assert anchor in [each["anchor"] for each in project.cli("review", "prepare", "--json").json["candidates"]]
    project.cli("review", "apply", "--data", '{"verdicts": []}')
    shutil.rmtree(project.log.parent / "sessionwatch" / "claims")  # the notice comes once a day
    assert "systemMessage" not in project.hook("SessionStart")


def test_a_copy_does_not_take_the_originals_sessions(project):
    _, id = session_in(project, "claude", project.root)
    project.hook("SessionStart", session_id=id)
    assert found(shutil.copytree(project.root, project.home / "copy")) == []


@pytest.mark.parametrize("packed", [False, True])
def test_a_worktree_that_no_hook_saw_is_known_by_its_branch(project, side, packed):
    path, _ = session_in(project, "claude", side, gitBranch="cart-totals")
    session_in(project, "claude", project.home / "gone", gitBranch="main")
    session_in(project, "claude", project.home / "gone", gitBranch="another-projects")
    session_in(project, "claude", "/far/away", gitBranch="cart-totals")
    project.git("worktree", "remove", side)
    if packed:
        project.git("pack-refs", "--all")
    assert found(project.root) == [path]


def test_a_session_that_began_outside_is_ours_if_it_worked_here(project):
    project.configure()
    path, id = session_in(project, "claude", project.home)
    session_in(project, "claude", project.home)
    project.hook("UserPromptSubmit", session_id=id, env={"CLAUDE_PROJECT_DIR": str(project.home)})
    assert found(project.root) == [path]


def origin(path, host):
    transcript = Transcript(str(path), host)
    list(transcript.events())
    return transcript.origin


def codex_session(project, id, parent="", copied=()):
    meta, *rest = rows.codex(CORRECTION, str(project.root))
    meta["payload"] |= {"id": id, "forked_from_id": parent}
    rest = json.loads(json.dumps(rest).replace("id-", f"{id}-"))
    ancestors = [rows.codex_row("session_meta", id=each) for each in copied]
    return rows.save(project.home / f".codex/sessions/rollout-{id}.jsonl", [meta, *ancestors, *rest])


def test_codexs_forks_count_once(project):
    family = [
        codex_session(project, "a"),
        codex_session(project, "b", parent="a"),
        codex_session(project, "c", parent="b"),
        codex_session(project, "d", copied=["b", "a"]),
    ]
    assert {origin(path, "codex") for path in family} == {"a"}
    anchors = [each["anchor"] for each in project.cli("review", "prepare", "--json").json["candidates"]]
    lesson = {"family": "corrections", "pattern": "Used pip", "trigger": "Adding a package", "action": "Run uv add"}
    verdict = {"verdict": "new", "anchors": anchors, **lesson}
    project.cli("review", "apply", "--data", json.dumps({"verdicts": [verdict]}))
    assert [each["evidenceCount"] for each in project.cli("list", "--json").json["lessons"]] == [1]
    assert origin(codex_session(project, "e"), "codex") == "e"
    assert origin(codex_session(project, "loop", parent="loop"), "codex") == "loop"


def test_claude_codes_forks_share_an_origin_even_with_new_ids(project):
    parent, other = Session(project), Session(project)
    first = parent.prompt("Hello")
    other.prompt("Hello")
    row = json.loads(parent.path.read_text())
    copies = [{"sessionId": "b"}, {"sessionId": "c", "uuid": "new", "forkedFrom": {"messageUuid": first}}]
    forks = [rows.save(project.home / f"{copy['sessionId']}.jsonl", [{**row, **copy}]) for copy in copies]
    assert {origin(path, "claude") for path in [parent.path, *forks]} == {f"{first} {row['timestamp']}"}
    assert origin(other.path, "claude") != origin(parent.path, "claude")


@pytest.mark.client
@pytest.mark.parametrize("host", agents.AGENTS)
def test_a_real_fork_shares_its_parents_origin(project, offline, host):
    with agents.started(host, project) as agent:
        parent = agent.session("No, use uv").transcript
        agent.fork(parent)
        (fork,) = set(agent.folder.glob(agent.transcripts)) - {parent}
        other = agent.session("No, use uv").transcript
    assert origin(parent, host) == origin(fork, host) != origin(other, host)
