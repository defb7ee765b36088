"""Work out from git what a commit or a push holds, what a session changed, and whether a pass still stands."""

from __future__ import annotations

import os

from sessionwatch.checks import memory
from sessionwatch.checks.memory import hash_of
from sessionwatch.core import events, local_state, startup
from sessionwatch.hook.memory_file import FOLDER
from sessionwatch.hook.repository import Change, NoAnswerError, Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sessionwatch.checks.calls import Edit
    from sessionwatch.checks.situation import Changes, Globs, Situation
    from sessionwatch.core.project import Project
    from sessionwatch.shell.command import Command
    from sessionwatch.shell.git import Commit

_NO_FILES = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # the tree that a first commit is compared with
_SECOND = 1_000_000
_SAVING_TIME = 2 * _SECOND  # the most that passes between an edit and the hook that hears of it


class Facts:
    """About one checkout, at one event. Whatever needs git raises NoAnswerError if it gets none."""

    def __init__(self, project: Project, now: Situation, root: str, repository: Repository) -> None:
        self.project = project
        self.now = now
        self.root = root
        self.repository = repository
        self._work: dict[int, list[str]] = {}
        self._others: list[tuple[int, str]] | None = None

    def changes(self, command: Command | None, globs: Globs) -> Changes:
        paths = self._sent(command) if command and self.now.event.kind == events.CALL else None
        if paths is None:
            if self.now.memory.when(*self.now.key(memory.UNSEEN, self.root, globs)) > self.now.since:
                raise NoAnswerError
            paths = self._worked_on(command, globs)
        named = [path for path in paths if self.now.call.names(globs, path)]
        return {path: self.repository.content(path) if paths[path] is None else str(paths[path]) for path in named}

    def is_new(self, edit: Edit) -> bool:
        repository = self.repository
        try:
            base = repository.base("HEAD", repository.branch())
            if not repository.holds(base or "HEAD", edit.path):
                return True
        except NoAnswerError:  # a file that some call of the session wrote may well be its own
            return self._was_written_in_a_call(edit.path, 0)
        since = min(self.now.memory.saved["calls"][:1], default=0)
        made = repository.diff_of(repository.commits_since(since, own=True)[::-1]) if since and not base else {}
        return edit.path in made and not made[edit.path][0] and self._was_written_in_a_call(edit.path, 0)

    def save_run(self, prefix: str, passed: bool, watched: dict[Globs, int]) -> None:
        """Keep the commit on which it passed, and for each list of globs a hash of the files that differed from it."""
        repository = self.repository
        states: dict[str, int | str] = {}
        try:
            for globs, start in watched.items():
                named = self._named(globs, repository.status()) if repository.has("index") else None
                if start and (named is None or any(repository.changed_at(path) >= start for path in named)):
                    states[hash_of(*globs)] = start
                elif named is not None:
                    states[hash_of(*globs)] = self._state({path: repository.status()[path].committed for path in named})
        except NoAnswerError:
            states = {hash_of(*globs): start for globs, start in watched.items() if start}
        run = {"passed": passed, "time": self.now.memory.tick(), "head": repository.head, "states": states}
        local_state.save(self.project, self._run_name(prefix), run)

    def has_passed(self, prefix: str, globs: Globs) -> bool:
        now, repository = self.now, self.repository
        run = local_state.load(self.project, self._run_name(prefix))
        passed, failed = (
            now.memory.when(*now.key(kind, self.root, [prefix])) for kind in (memory.PASSED, memory.FAILED)
        )
        if not isinstance(run.get("time"), int) or run["time"] < max(passed, failed):  # only a transcript tells of it
            if passed <= failed:
                raise NoAnswerError
            run = {"passed": True, "time": passed}
        if not run.get("passed") or now.memory.when(*now.key(memory.UNSEEN, self.root, globs)) > run["time"]:
            return False
        status = repository.status()
        state = run.get("states", {}).get(hash_of(*globs), run["time"])
        if isinstance(state, int):  # nobody took a hash of these files, so their times must do
            moved = repository.diff_of(repository.commits_since(state, own=False))
            return all(repository.changed_at(path) < state for path in self._named(globs, {**status, **moved}))
        then = {path: status[path].committed for path in status}
        if run["head"] != repository.head:
            between = repository.diff(run["head"] or _NO_FILES, repository.head)
            then.update({path: old for path, (old, _) in between.items()})
        return bool(state == self._state({path: then[path] for path in self._named(globs, then)}))

    def stamp_work(self) -> None:
        """Stamp the files that the session's calls changed, while their times still tell."""
        if self.now.memory.saved["calls"]:
            for path in list(self.repository.status())[: memory.MAX_MINOR_STAMPS // 2]:
                if self._was_written_in_a_call(path, 0):
                    time = self.repository.changed_at(path)
                    self.now.memory.stamp(memory.EDITED, os.path.join(self.root, path), is_minor=True, time=time)

    def _sent(self, command: Command) -> dict[str, str | None] | None:
        """Return what a commit, a push or a pull request holds, or None for any other command.

        Each path has the id of its content, or None if that is the file's on the disk.
        """
        if command.program not in ("git", "gh", "glab", "az"):
            return None
        from sessionwatch.shell import git

        flow, repository = self.now.call.flow, self.repository
        if commit := git.commit_of(command, flow):
            held = self._held_by(commit, command)
            return dict.fromkeys([*held, *repository.diff_of([repository.head] if commit.amends else [])])
        push, request = git.push_of(command, flow), git.pull_request_of(command, flow)
        if not push and not request:
            return None
        current = repository.branch()
        switched = git.branch_at(command, flow)
        sources = [request.head] if request else [source for source, _ in push.refs if source is not None]  # type: ignore[union-attr]
        paths: dict[str, str | None] = {}
        for source in sources:
            is_here = source in ("", current, switched)
            name = source or switched or current
            revision = source if not is_here else "HEAD"
            if is_here and switched and self._has_branch(switched):
                revision = switched
            base = repository.base(revision, name if revision != "HEAD" else current, request.base if request else "")
            if base:
                paths.update({path: new for path, (_, new) in repository.diff(base, revision).items()})
            elif is_here:  # with nothing to compare with, the session's own work stands in
                paths.update(self._worked_on(command, ("**",)))
            for commit in git.commits_before(command, flow) if is_here else []:
                paths.update(dict.fromkeys(self._held_by(commit, command)))
        return paths

    def _has_branch(self, name: str) -> bool:
        return bool(self.repository.ask("for-each-ref", f"refs/heads/{name}"))

    def _held_by(self, commit: Commit, command: Command) -> list[str]:
        call = self.now.call
        status = dict(self.repository.status())
        for edit in call.edits_before(command):
            status.setdefault(edit.path, Change("", staged=False, tracked=os.path.lexists(edit.file)))
        root = call.checkouts.start.absolute(self.root)
        held = [path for path, it in status.items() if commit.holds(f"{root}/{path}", it.staged, it.tracked)]
        if not commit.is_known:  # as after `xargs git add`
            held += [path for path in self._worked_on(command, ("**",)) if path in status]
        return held

    def _worked_on(self, command: Command | None, globs: Globs) -> dict[str, str | None]:
        """Return the files that git shows as changed or newly committed, and that this session wrote."""
        now, since = self.now, self.now.since
        paths = [edit.path for edit in now.call.edits_before(command)]
        was_edited = now.memory.when(*now.key(memory.CHANGED, self.root, globs)) > since or globs == ("**",)
        if not was_edited and max(now.memory.saved["calls"], default=0) <= since:
            return dict.fromkeys(paths)
        if since not in self._work:
            begin = since or min([*now.memory.saved["minor"].values(), *now.memory.saved["calls"], now.memory.time])
            committed = self.repository.diff_of(self.repository.commits_since(begin, own=True))
            self._work[since] = list({**self.repository.status(), **committed})
        for path in self._named(globs, self._work[since]):
            if self._edited_at(path) > since or self._was_written_in_a_call(path, since):
                paths.append(path)
        return dict.fromkeys(paths)

    def _edited_at(self, path: str) -> int:
        return self.now.memory.when(memory.EDITED, os.path.join(self.root, path))

    def _was_written_in_a_call(self, path: str, since: int) -> bool:
        time = self.repository.changed_at(path)
        # Some disks keep whole seconds only.
        slack = _SECOND if time % _SECOND == 0 else 0
        return self.now.memory.was_in_a_call(time, time + slack, since) and not self._is_anothers(path, time)

    def _is_anothers(self, path: str, time: int) -> bool:
        """Say whether another session's tool wrote a file at that time."""
        if self._others is None:
            with os.scandir(os.path.join(self.project.private, FOLDER)) as entries:
                self._others = [(entry.stat().st_mtime_ns // 1000, entry.name) for entry in entries]
        own = f"{startup.digest(self.now.event.session)}.json"
        name = hash_of(memory.EDITED, os.path.join(self.root, path))
        for saved, file in self._others:
            if saved >= time and file != own:
                edited = local_state.load(self.project, f"{FOLDER}/{file}").get("minor", {}).get(name, 0)
                if -_SECOND // 50 < edited - time < _SAVING_TIME:
                    return True
        return False

    def _named(self, globs: Globs, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.now.call.names(globs, path) and not memory.is_cache(path)]

    def _state(self, committed: dict[str, str]) -> str:
        """Return a hash of those of these files that differ from the content that is given for them."""
        contents = {path: self.repository.content(path) for path in sorted(committed)}
        return hash_of(*(f"{path}:{content}" for path, content in contents.items() if content != committed[path]))

    def _run_name(self, prefix: str) -> str:
        return f"runs/{hash_of(self.root, prefix)}.json"
