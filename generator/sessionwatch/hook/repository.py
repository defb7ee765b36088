"""What git says of one checkout, and what follows from it for the checks."""

from __future__ import annotations

import os
import stat
import time

from sessionwatch.checks import memory
from sessionwatch.checks.matching import folder_of
from sessionwatch.checks.memory import hash_of
from sessionwatch.core import events, local_state, startup
from sessionwatch.core.paths import bytes_in, native
from sessionwatch.core.project import Project, git_folder, repository_top
from sessionwatch.core.startup import cached_property
from sessionwatch.hook.memory_file import FOLDER, load_run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from sessionwatch.checks.calls import Edit
    from sessionwatch.checks.situation import Changes, Globs, Situation
    from sessionwatch.shell.command import Command
    from sessionwatch.shell.git import Commit

    Diff = dict[str, tuple[str, str]]  # each path, with the ids of its old and new content; "" where it has none

PATIENCE_SECONDS = 2
MAX_HASHED_BYTES = 4 * 1024 * 1024
MAX_HASHED_FILES = 2000
MAX_SEEN_FILES = 100  # looking at more would take nearly as long as asking git

_BRANCH = "ref: refs/heads/"
_NOT_IN_HEAD = ".invalid"  # what HEAD names where git keeps its references in a table
_TRUNKS = ("main", "master", "trunk")
_LONG_LIVED = (*_TRUNKS, "develop", "dev", "development")
_UNFINISHED = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_OWN_WORK = ("commit:", "commit (amend)", "commit (initial)", "cherry-pick", "revert", "am:")
_RAW_DIFF = ("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", "--no-ext-diff")
_REFLOG_BYTES = 128 * 1024

_NO_FILES = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # the tree that a first commit is compared with
_SECOND = 1_000_000
_SAVING_TIME = 2 * _SECOND  # the most that passes between an edit and the hook that hears of it


class NoAnswerError(Exception):
    """git is missing, slow or in the middle of something, or the folder is in no repository."""


class Change:
    """A file that differs from the last commit."""

    def __init__(self, committed: str, *, staged: bool, tracked: bool) -> None:
        self.committed = committed  # the id of its content in that commit
        self.staged = staged
        self.tracked = tracked


class Repository:
    """Paths are from `root`, which may be a folder of a larger repository."""

    def __init__(self, root: str, asked_at: float) -> None:
        """`asked_at` is when this event first asked about any checkout."""
        self.root = native(root)
        self.top = repository_top(self.root)
        self.head = ""  # known once `status` has been asked; none before the first commit
        self._inner = f"{self.root[len(self.top) :]}/".replace(os.sep, "/").lstrip("/")
        self._pathspec = ("--", f":(literal){self._inner}") if self._inner else ("--",)
        self._git = os.path.join(self.top, ".git")
        if not os.path.isdir(self._git):  # a worktree or a submodule
            self._git = os.path.join(self.top, native(_end_of(self._git).strip().removeprefix("gitdir:").strip()))
        self._deadline = asked_at + PATIENCE_SECONDS
        self._answers: dict[tuple[str, ...], bytes | None] = {}
        self._ids: dict[str, str] = {}
        self._times: dict[str, int] = {}

    def has(self, name: str) -> bool:
        """Say whether git's own folder holds this."""
        return bool(self.top) and os.path.exists(os.path.join(self._git, name))

    def branch(self) -> str:
        """Return the branch that is checked out or being rebased, or ""."""
        head = _end_of(os.path.join(self._git, "HEAD")).strip() if self.top else ""
        if head == _BRANCH + _NOT_IN_HEAD:
            head = f"ref: {self.ask('symbolic-ref', '-q', 'HEAD').strip()}"
        for folder in filter(self.has, _UNFINISHED[:2]):
            head = f"ref: {_end_of(os.path.join(self._git, folder, 'head-name')).strip()}"
        return head.removeprefix(_BRANCH) if head.startswith(_BRANCH) else ""

    def written_at(self) -> int:
        """Return when git last wrote its index, which it does after the working files, in microseconds."""
        return os.stat(os.path.join(self._git, "index")).st_mtime_ns // 1000 if self.has("index") else 0

    @cached_property
    def status(self) -> dict[str, Change]:
        self._require_rest()
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
        found: dict[str, Change] = {}
        for line in self.ask("status", *options, "--ignore-submodules=dirty", *self._pathspec).split("\0"):
            if line.startswith("# branch.oid ") and "(" not in line:
                self.head = line.split()[-1]
            elif line.startswith("? ") and not line.endswith("/"):  # with a slash it is another repository
                found.setdefault(line[2:], Change("", staged=False, tracked=False))
            elif line.startswith("1 "):
                fields = line.split(" ", 8)
                found[fields[8]] = Change(_content(fields[6]), staged=fields[1][0] != ".", tracked=True)
        return {path[len(self._inner) :]: change for path, change in found.items()}

    def diff(self, old: str, new: str) -> Diff:
        return {} if old == new else self._parsed(self.ask(*_RAW_DIFF, old, new, *self._pathspec))

    def diff_of(self, commits: Iterable[str]) -> Diff:
        """Return what some commits changed. One may be followed by a space and the commit to compare it with."""
        listed = "".join(f"{commit}\n" for commit in commits)
        return self._parsed(listed and self.ask(*_RAW_DIFF, "--root", "--stdin", *self._pathspec, stdin=listed))

    def commits_since(self, since: int, *, own: bool) -> list[str]:
        """Return the moves of HEAD, for `diff_of`: those that made a commit here, or all."""
        moves = []
        for line in _end_of(os.path.join(self._git, "logs", "HEAD"), _REFLOG_BYTES).split("\n"):
            facts, _, action = line.partition("\t")
            words = facts.split(" ")
            is_recent = len(words) > 4 and words[-2].isdecimal() and int(words[-2]) >= since // 1_000_000
            if not is_recent or len(words[0]) != len(words[1]):  # the first line may be cut
                continue
            if not own or (action.startswith(_OWN_WORK) and self._was_made_after(words[1], since)):
                moves.append(f"{words[1]} {_content(words[0])}".strip())
        return moves

    def base(self, source: str, branch: str, named: str = "") -> str:
        """Return the commit at which a branch left the nearest long-lived one, or "" if there is none.

        The base of a long-lived branch is its own copy on a remote. `named` is the base that a pull request asks for.
        """
        self._require_rest()
        names = [named] if named else [*_LONG_LIVED, "HEAD"]
        patterns = [f"refs/{place}/{name}" for name in names for place in ("heads", "remotes/*")]
        refs = self.ask("for-each-ref", "--format=%(refname)", *patterns).split()
        copies = [ref for ref in refs if ref.startswith("refs/remotes/") and ref.endswith(f"/{branch}")]
        if copies or (branch in _TRUNKS and not named):
            refs = copies
        refs = [ref for ref in refs if ref not in (f"refs/heads/{branch}", f"refs/heads/{source}")]
        refs = refs or self.ask("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}").split()
        return self.ask("merge-base", "--end-of-options", source, *refs).strip() if refs else ""

    def holds(self, commit: str, path: str) -> bool:
        return bool(self.ask("--literal-pathspecs", "ls-tree", "--name-only", commit, "--", self._inner + path))

    def content(self, path: str) -> str:
        """Return the id that git would give a file as it is, without running any filter. A missing one has none."""
        if path not in self._ids:
            self._ids[path] = self._hashed(os.path.join(self.root, path))
        return self._ids[path]

    def changed_at(self, path: str) -> int:
        """Return when a file last changed, in microseconds. For one that is gone, its folder tells."""
        if path not in self._times:
            try:
                facts = os.lstat(f"{self.root}/{path}")
            except OSError:
                return self.changed_at(path.rpartition("/")[0]) if path else 0
            # A move keeps a file's own time, and changes the other. On Windows that is the time when it was made.
            self._times[path] = facts.st_ctime_ns if os.sep == "/" else max(facts.st_mtime_ns, facts.st_ctime_ns)
        return self._times[path] // 1000

    def is_untouched(self, glob: str, since: int) -> bool:
        """Say whether the disk shows at a glance that nothing which a glob may name has changed since then."""
        paths = [folder_of(glob)]
        for path in paths:
            if not path or len(self._times) + len(paths) > MAX_SEEN_FILES or _latest(self.changed_at(path)) >= since:
                return False
            if path in self._times and os.path.isdir(f"{self.root}/{path}"):
                try:
                    paths += [f"{path}/{name}" for name in os.listdir(f"{self.root}/{path}")]
                except OSError:
                    return False
        return True

    def may_have_gone_earlier(self, path: str, time: int) -> bool:
        """Say whether a file is gone, and its folder's time may as well be that of a cache which was made there."""
        file = os.path.join(self.root, path)
        caches = [os.path.join(os.path.dirname(file), name) for name in memory.CACHES]
        times = [os.lstat(cache).st_ctime_ns // 1000 for cache in caches if os.path.lexists(cache)]
        return not os.path.lexists(file) and any(0 <= each - time < _SECOND for each in times)

    def ask(self, *arguments: str, stdin: str = "") -> str:
        key = (*arguments, stdin)
        left = self._deadline - time.monotonic()
        if key not in self._answers and self.top and left > 0:
            from sessionwatch.core.git import ask_git_guarded

            self._answers[key] = ask_git_guarded(self.top, *arguments, stdin=stdin.encode(), timeout=left)
        if (answer := self._answers.get(key)) is None:
            raise NoAnswerError
        return os.fsdecode(answer)

    def _require_rest(self) -> None:
        """In the middle of a rebase or a merge, what differs is other commits' work."""
        if any(map(self.has, _UNFINISHED)):
            raise NoAnswerError

    def _was_made_after(self, commit: str, since: int) -> bool:
        """The reflog has whole seconds. A new commit still has a file of its own, whose time is exact."""
        file = os.path.join(git_folder(self.top), "objects", commit[:2], commit[2:])
        return not os.path.exists(file) or os.stat(file).st_mtime_ns >= since * 1000

    def _parsed(self, raw: str) -> Diff:
        fields = raw.split("\0")
        pairs = zip(fields[1::2], (facts.split(" ") for facts in fields[::2]))
        return {path[len(self._inner) :]: (_content(facts[2]), _content(facts[3])) for path, facts in pairs}

    def _hashed(self, file: str) -> str:
        import hashlib

        try:
            facts = os.lstat(file)
            is_too_much = facts.st_size > MAX_HASHED_BYTES or len(self._ids) > MAX_HASHED_FILES
            if stat.S_ISLNK(facts.st_mode):
                data = os.fsencode(os.readlink(file))
            elif is_too_much or not stat.S_ISREG(facts.st_mode):
                return f"{facts.st_size} {facts.st_mtime_ns}"
            else:
                with open(file, "rb") as opened:
                    data = opened.read()
        except OSError:
            return ""
        algorithm = hashlib.sha256 if len(self.head) == 64 else hashlib.sha1
        return algorithm(b"blob %d\0%b" % (len(data), data)).hexdigest()


def _latest(time: int) -> int:
    """Return the latest time that a file's may stand for. Some disks keep whole seconds only."""
    return time + _SECOND if time % _SECOND == 0 else time


def _content(name: str) -> str:
    return name if name.strip("0") else ""


def _end_of(path: str, size: int = 4096) -> str:
    return bytes_in(path, size, from_end=True).decode("utf-8", "replace")


class Facts:
    """About one checkout, at one event. Whatever needs git raises NoAnswerError if it gets none."""

    def __init__(self, project: Project, now: Situation, root: str, repository: Repository) -> None:
        self.project = project
        self.now = now
        self.root = root
        self.repository = repository
        self._work: dict[int, list[str]] = {}

    def changes(self, command: Command | None, globs: Globs) -> Changes:
        paths = self._sent(command) if command and self.now.event.kind == events.CALL else None
        if paths is None:
            if self.now.when(memory.UNSEEN, self.root, globs) > self.now.since:
                raise NoAnswerError
            paths = self._worked_on(command, globs)
        named = [path for path in paths if self.now.call.names(globs, path)]
        return {path: self.repository.content(path) if paths[path] is None else str(paths[path]) for path in named}

    def is_new(self, edit: Edit) -> bool:
        repository = self.repository
        try:
            base = repository.base("HEAD", repository.branch())
        except NoAnswerError:  # as in a shallow clone
            base = ""
        try:
            if not repository.holds(base or "HEAD", edit.path):
                return True
        except NoAnswerError:  # a file that some call of the session wrote may well be its own
            return self._was_written_in_a_call(edit.path, 0)
        since = min(self.now.memory.saved["calls"][:1], default=0)
        made = repository.diff_of(repository.commits_since(since, own=True)[::-1]) if since else {}
        return edit.path in made and not made[edit.path][0] and self._was_written_in_a_call(edit.path, 0)

    def add_states(self, run: dict[str, Any], watched: dict[Globs, int]) -> None:
        """Give a pass its commit, and for each list of globs a hash of the files that differed from that."""
        status = self.repository.status
        run["head"] = self.repository.head
        for globs, start in watched.items():
            named = self._named(globs, status)
            if not start or all(self.repository.changed_at(path) < start for path in named):
                run["states"][hash_of(*globs)] = self._state({path: status[path].committed for path in named})

    def has_passed(self, prefix: str, globs: Globs) -> bool:
        now, repository = self.now, self.repository
        run = load_run(self.project, self.root, prefix)
        passed, failed = now.when(memory.PASSED, self.root, [prefix]), now.when(memory.FAILED, self.root, [prefix])
        if not isinstance(run.get("time"), int) or run["time"] < max(passed, failed):  # only a transcript tells of it
            if passed <= failed:
                raise NoAnswerError
            run = {"passed": True, "time": passed}
        if not run.get("passed") or now.when(memory.UNSEEN, self.root, globs) > run["time"]:
            return False
        status = repository.status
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
            for path in list(self.repository.status)[: memory.MAX_MINOR_STAMPS // 2]:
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
        if not {"", switched or current}.isdisjoint(sources):
            sources += git.merged_before(command, flow)
        for source in sources:
            is_here = source in ("", switched or current)
            name = source or switched or current
            revision = source if not is_here else "HEAD"
            if is_here and switched and repository.ask("for-each-ref", f"refs/heads/{switched}"):
                revision = switched
            base = repository.base(revision, name if revision != "HEAD" else current, request.base if request else "")
            if base:
                paths.update({path: new for path, (_, new) in repository.diff(base, revision).items()})
            elif is_here:  # with nothing to compare with, the session's own work stands in
                paths.update(self._worked_on(command, ("**",)))
            for commit in git.commits_before(command, flow) if is_here else []:
                paths.update(dict.fromkeys(self._held_by(commit, command)))
        return paths

    def _held_by(self, commit: Commit, command: Command) -> list[str]:
        call = self.now.call
        status = dict(self.repository.status)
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
        was_edited = now.when(memory.CHANGED, self.root, globs) > since or globs == ("**",)
        if not was_edited and max(now.memory.saved["calls"], default=0) <= since:
            return dict.fromkeys(paths)
        if since not in self._work:
            calls = now.memory.saved["calls"]
            begin = since or min([*now.memory.saved["minor"].values(), *calls, now.memory.time])
            first = min([begin, *(start for start, end in zip(calls[::2], calls[1::2]) if end >= since)])
            wanted = [glob for glob in globs if not glob.startswith("!")]
            if not was_edited and all(self.repository.is_untouched(glob, first) for glob in wanted):
                return dict.fromkeys(paths)
            committed = self.repository.diff_of(self.repository.commits_since(begin, own=True))
            self._work[since] = list({**self.repository.status, **committed})
        for path in self._named(globs, self._work[since]):
            edited = now.memory.when(memory.EDITED, os.path.join(self.root, path))
            if edited > since or self._was_written_in_a_call(path, since):
                paths.append(path)
        return dict.fromkeys(paths)

    def _was_written_in_a_call(self, path: str, since: int) -> bool:
        time = self.repository.changed_at(path)
        if not self.now.memory.was_in_a_call(time, _latest(time), since) or self._is_anothers(path, time):
            return False
        return not self.repository.may_have_gone_earlier(path, time)

    def _is_anothers(self, path: str, time: int) -> bool:
        """Say whether another session's tool wrote a file at that time."""
        own = f"{startup.digest(self.now.event.session)}.json"
        name = hash_of(memory.EDITED, os.path.join(self.root, path))
        for saved, file in self._others:
            if saved >= time and file != own:
                edited = local_state.load(self.project, f"{FOLDER}/{file}").get("minor", {}).get(name, 0)
                if -_SECOND // 50 < edited - time < _SAVING_TIME:
                    return True
        return False

    @cached_property
    def _others(self) -> list[tuple[int, str]]:
        """When each session's memory was saved, and its file."""
        with os.scandir(os.path.join(self.project.private, FOLDER)) as entries:
            return [(entry.stat().st_mtime_ns // 1000, entry.name) for entry in entries]

    def _named(self, globs: Globs, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.now.call.names(globs, path) and not memory.is_cache(path)]

    def _state(self, committed: dict[str, str]) -> str:
        """Return a hash of those of these files that differ from the content that is given for them."""
        contents = {path: self.repository.content(path) for path in sorted(committed)}
        return hash_of(*(f"{path}:{content}" for path, content in contents.items() if content != committed[path]))
