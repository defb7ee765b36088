"""Find the transcripts of a project, also when the folder that one began in is gone, and whose they are."""

from __future__ import annotations

import os

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.core.paths import bytes_in, native, within
from sessionwatch.core.project import Project, find_project, git_folder
from sessionwatch.core.startup import cached_property, digest
from sessionwatch.hosts.transcripts import COMPRESSED, Launch, Transcript, files_under

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

END_BYTES = 32 * 1024

# Every repository has some of these, so they say nothing about where a session ran.
_COMMON_BRANCHES = ("HEAD", "main", "master", "trunk", "dev", "develop", "development", "staging", "release", "next")
_SESSION_KEY = b'"session":"'


def launch_folder(path: str, host: str, kind: type[Transcript] = Transcript) -> str:
    """Returns the folder in which a transcript's session began, or ""."""
    return hosts.transcripts_of(host).launch(kind(path, host)).folder


def project_transcripts(
    project: Project, launch_of: Callable[[str, str], str] = launch_folder, kind: type[Transcript] = Transcript
) -> list[Transcript]:
    """Returns the sessions that began in this project, its subfolders or its worktrees, newest first."""
    membership = _Membership(project)
    found = []
    for host in hosts.HOSTS:
        reader = hosts.transcripts_of(host)
        for path in reader.find():
            if path.endswith(COMPRESSED) and not kind.READS_COMPRESSED:
                continue
            is_ours = membership.of_folder(launch_of(path, host))
            if is_ours is None:
                is_ours = membership.of_session(reader.launch(kind(path, host)))
            if is_ours:
                found += [kind(each, host) for each in (path, *_side_chains(path))]
    return sorted(found, key=Transcript.modified, reverse=True)


def current_sessions() -> set[str]:
    """Returns the sessions that this process runs inside."""
    return {hosts.transcripts_of(host).current_session() for host in hosts.HOSTS} - {""}


def session_hash(transcript: Transcript) -> str:
    """Returns the hash of the session id that a whole reading would give, or "" if the file holds no event.

    A resumed session's file can open with rows of the session before it, so the id at its end stands.
    """
    start = transcript.reopened()
    try:
        if next(start.events(), None) is None:
            return ""
        return digest(_last_session(start) or start.id)
    except OSError:
        return ""


def has_person(transcript: Transcript, offset: int) -> bool:
    """Returns whether a person, and not a script, said anything after this byte."""
    rest = transcript.reopened(offset)
    has_prompt = False
    try:
        for event in rest.events():
            if has_prompt and not rest.is_script:  # a client may say only after the prompt that it is headless
                break
            has_prompt = has_prompt or event.kind == events.PROMPT
    except OSError:
        return False
    return has_prompt and not rest.is_script


def _side_chains(path: str) -> list[str]:
    """Returns the files of a session's subagents, where a host keeps them in a folder that is named after it."""
    paths = files_under(os.path.join(path.removesuffix(".jsonl"), "subagents"), ".jsonl")
    return [path for path in paths if os.path.basename(path).startswith("agent-")]


def _last_session(transcript: Transcript) -> str:
    size, reach = transcript.size(), END_BYTES
    while True:
        end = transcript.reopened(max(0, size - reach))
        sessions = [event.session for event in end.events()]
        if sessions or reach >= size:
            return end.id
        reach *= 8


class _Membership:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._checkouts = project.checkouts()
        self._former = project.former_checkouts()
        self._answers: dict[str, bool | None] = {}

    def of_folder(self, folder: str) -> bool | None:
        """Returns whether the sessions that began in a folder are ours, or None if the folder cannot tell."""
        if folder not in self._answers:
            self._answers[folder] = self._judge(native(folder))
        return self._answers[folder]

    def of_session(self, launch: Launch) -> bool:
        """Returns whether our hooks or a review met the session here, or it ran in a worktree that is now removed."""
        return self._was_met(launch.session) or self._was_a_worktree(launch)

    def _judge(self, folder: str) -> bool | None:
        if not os.path.isabs(folder) or "\0" in folder:
            return False
        found = find_project(folder)
        if found and any(within(checkout, found.root) == "" for checkout in self._checkouts):
            return True
        real = os.path.realpath(folder)
        if any(within(former, real) is not None for former in self._former):
            return True
        if found and os.path.isdir(folder):
            return False
        return None

    def _was_met(self, session: str) -> bool:
        if not session:
            return False
        for folder in ("sessions", "reviewed"):
            if os.path.exists(os.path.join(self._project.private, folder, f"{digest(session)}.json")):
                return True
        return session in self._logged

    @cached_property
    def _logged(self) -> set[str]:
        found = set()
        if os.path.isfile(self._project.log):
            with open(self._project.log, "rb") as file:
                while lines := file.read(1 << 18) + file.readline(1 << 12):
                    found |= {piece[: piece.find(b'"')] for piece in lines.split(_SESSION_KEY)[1:]}
        return {session.decode("utf-8", "replace") for session in found}

    def _was_a_worktree(self, launch: Launch) -> bool:
        """Returns whether the folder is gone, lay beside the project or bore its name, and had a branch of ours."""
        if not launch.branch or launch.branch in _COMMON_BRANCHES or os.path.isdir(launch.folder):
            return False
        parent, name = os.path.split(self._project.main_checkout)
        parts = native(launch.folder).split(os.sep)
        is_near = os.path.dirname(launch.folder) == parent or any(part.startswith(name) for part in parts)
        git = git_folder(self._project.root)
        return is_near and bool(git) and _has_branch(git, launch.branch)


def _has_branch(git: str, branch: str) -> bool:
    if os.path.isfile(os.path.join(git, "refs", "heads", *branch.split("/"))):
        return True
    return f" refs/heads/{branch}\n".encode("utf-8", "replace") in bytes_in(os.path.join(git, "packed-refs"))
