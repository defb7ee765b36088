"""Read what a line has git and gh do: what a commit would hold, where a push lands, and which branch is checked out.

Paths are absolute, as `places` spells them. Nothing here starts git.
"""

from __future__ import annotations

from sessionwatch.core.paths import in_checkouts, within
from sessionwatch.shell import programs
from sessionwatch.shell.command import EXPANSION, Command, Expanding, template_of
from sessionwatch.shell.flow import Flow
from sessionwatch.shell.places import Place

CURRENT = ""  # in a push, the branch that is checked out
MAX_EARLIER = 100  # commands of a line that are looked back on

# What a step does to the files that it names.
_ADD, _ADD_TRACKED, _DROP, _COMMITTED, _RESTORED = range(5)
# How each forge's program opens a pull request, and its options for the base and for the head.
_PULL_REQUESTS = {
    "gh": (["pr", "create"], ("--base", "-B"), ("--head", "-H")),
    "glab": (["mr", "create"], ("--target-branch", "-b"), ("--source-branch", "-s")),
    "az": (["repos", "pr", "create"], ("--target-branch", "-t"), ("--source-branch", "-s")),
}
_FORGE_OPTIONS = (
    "-B -H -F -t -b -s --base --head --title --body --body-file --notes-file --source-branch --target-branch"
)
_ASKING = ("--dry-run", "--help", "-h")
_CHOOSING = ("-p", "--patch", "--interactive", "--pathspec-from-file")


class _Git:
    """One command of git or of a forge, split up. Only git's has a verb."""

    def __init__(self, command: Command, flow: Flow) -> None:
        self.command = command
        self.place = flow.places[command].of(command)
        self.rest = programs.arguments(command.words)
        self.verb = self.rest.pop(0) if self.rest and command.program == "git" else ""
        valued = programs.valued_options(command.words) if self.verb else _FORGE_OPTIONS
        options, self.operands = programs.split_options(self.rest, valued)
        self.options = dict(options)
        self.commits = self.verb == "commit" and not self.has(*_ASKING)

    def has(self, *names: str) -> bool:
        return not self.options.keys().isdisjoint(names)

    def value(self, *names: str) -> str:
        return next((self.options[name] for name in names if name in self.options), "")


class Commit:
    """What a commit would hold, with all that its line stages first."""

    def __init__(self, commit: _Git, earlier: list[_Git]) -> None:
        self.amends = commit.has("--amend")
        self.is_known = True  # the line tells every file that it stages
        self._steps: list[tuple[int, list[str], list[str]]] = []  # what is done, to which paths, and not to which
        self._only: tuple[list[str], list[str]] | None = None
        for git in earlier:
            self._follow(git)
        if commit.has("-a", "--all"):
            self._steps.append((_ADD_TRACKED, ["/"], []))
        if commit.operands or commit.has(*_CHOOSING):
            self._record(_ADD_TRACKED, commit, commit.operands)
            if not commit.has("-i", "--include"):
                self._only = self._steps[-1][1:]

    def holds(self, path: str, staged: bool, tracked: bool) -> bool:
        """Return whether a changed file is in it, given what git says of that file before the line runs."""
        is_gone = False
        for action in [action for action, named, excluded in self._steps if _names(named, excluded, path)]:
            if action == _COMMITTED:
                is_gone = is_gone or staged
            elif action == _RESTORED:
                is_gone = is_gone or (tracked and not staged)
            else:
                staged = action == _ADD or (action == _ADD_TRACKED and (tracked or staged))
        return staged and not is_gone and (self._only is None or _names(*self._only, path))

    def _follow(self, git: _Git) -> None:
        if git.has("-n", *_ASKING) and git.verb != "commit":
            return
        if git.verb in ("add", "stage"):
            is_update = git.has("-u", "--update")
            if git.operands or is_update or git.has("-A", "--all", *_CHOOSING) or git.command.is_fed:
                self._record(_ADD_TRACKED if is_update else _ADD, git, git.operands)
        elif git.verb in ("rm", "mv"):
            self._record(_ADD, git, git.operands)
        elif git.verb == "restore" and git.has("--staged", "-S"):
            self._record(_DROP, git, git.operands)
        elif git.verb in ("restore", "checkout") and git.operands and _switched_to(git) is None:
            self._record(_RESTORED, git, git.operands)
        elif git.verb == "reset" and not git.has("--soft") and not any("~" in word for word in git.operands):
            self._record(_DROP, git, [word for word in git.operands if word != "HEAD"])
        elif git.verb == "commit":
            if git.has("-a", "--all") or git.operands:
                self._record(_ADD_TRACKED, git, git.operands)
            self._record(_COMMITTED, git, git.operands)
        elif git.verb in ("reset", "apply", "cherry-pick", "merge", "revert", "stash"):
            self.is_known = False

    def _record(self, action: int, git: _Git, pathspecs: list[str]) -> None:
        named: list[str] = []
        excluded: list[str] = []
        is_told = not git.command.is_fed and not git.has(*_CHOOSING)
        for pathspec in pathspecs:
            bare = _without_magic(pathspec, git.place)
            paths = git.place.paths(bare)
            is_told = is_told and bool(paths) and not (isinstance(bare, Expanding) and "$" in "".join(paths))
            (excluded if pathspec.startswith((":!", ":^", ":(exclude")) else named).extend(paths)
        if is_told and not named:
            named = ["/"]
        adds_all = action == _ADD and not excluded and _names(named, [], git.place.top)
        self.is_known = is_told and (self.is_known or adds_all)
        self._steps.append((action, named, excluded))


class Push:
    def __init__(self, git: _Git) -> None:
        self.everything = git.has("--all", "--mirror", "--branches")
        self.refs: list[tuple[str | None, str]] = []  # each source, or None for a deletion, and the branch to update
        refspecs = git.operands[1:]
        if git.has("-n", *_ASKING) or refspecs[:1] == ["tag"]:
            self.everything = False
        elif refspecs:
            self.refs = [_ref(spec, git.has("-d", "--delete")) for spec in refspecs if "refs/tags/" not in spec]
        elif not git.has("--tags"):
            self.refs = [(CURRENT, CURRENT)]


class PullRequest:
    def __init__(self, base: str, head: str) -> None:
        self.base = base  # "" if the command leaves it to the server
        self.head = head  # "" for the branch that is checked out


def commit_of(command: Command, flow: Flow) -> Commit | None:
    git = _Git(command, flow)
    return Commit(git, _earlier(git, flow)) if git.commits else None


def commits_before(command: Command, flow: Flow) -> list[Commit]:
    """Return the commits that the line makes before this command."""
    earlier = _earlier(_Git(command, flow), flow)
    return [Commit(git, earlier[:at]) for at, git in enumerate(earlier) if git.commits]


def merged_before(command: Command, flow: Flow) -> list[str]:
    """Return the branches that the line merges before this command."""
    return [name for git in _earlier(_Git(command, flow), flow) if git.verb == "merge" for name in git.operands]


def push_of(command: Command, flow: Flow) -> Push | None:
    git = _Git(command, flow)
    return Push(git) if git.verb == "push" else None


def pull_request_of(command: Command, flow: Flow) -> PullRequest | None:
    forge = _Git(command, flow)
    opening, base, head = _PULL_REQUESTS.get(command.program, ([], (), ()))
    if not opening or forge.rest[: len(opening)] != opening or forge.has(*_ASKING):
        return None
    return PullRequest(_branch(forge.value(*base)), _branch(forge.value(*head).rpartition(":")[2]))


def branch_at(command: Command, flow: Flow) -> str | None:
    """Return the branch that the line has checked out where the command runs: None if none, "" if it cannot be told."""
    here = _Git(command, flow)
    branch = None
    for git in _git_before(command, flow):
        if git.verb == "worktree" and git.operands[:1] == ["add"] and len(git.operands) > 1:
            if any(within(folder, here.place.folder) is not None for folder in git.place.paths(git.operands[1])):
                named = git.value("-b", "-B") or git.operands[-1].rstrip("/")
                if not git.has("-b", "-B") and len(git.operands) == 2:
                    named = named.rpartition("/")[2]
                branch = "" if git.has("-d", "--detach") else _branch(named)
        elif _is_same_checkout(git.place, here.place):
            switched = _switched_to(git)
            branch = branch if switched is None else switched
    return branch


def text_files(command: Command, flow: Flow) -> list[str]:
    """Return the files whose text the command takes as a message or a body."""
    if command.program not in ("git", "gh", "glab"):
        return []
    git = _Git(command, flow)
    takes_text = command.program != "git" or git.verb in ("commit", "tag", "merge", "notes")
    named = git.value("-F", "--file", "--body-file", "--notes-file")
    found = git.place.paths(named) if takes_text and named != "-" else []
    read = list(command.reads)
    feeder = flow.feeders.get(command)
    if feeder and feeder.program == "cat":
        read += feeder.words[1:]
    for word in command.words:
        for expansion in template_of(word).split(EXPANSION)[1::2]:
            if expansion.startswith(("$(cat ", "$(<")) and "<<" not in expansion:
                read.append(expansion.removeprefix("$(cat ").removeprefix("$(<").strip(" )'\""))
    return found + [path for name in read for path in flow.places[command].paths(name)]


def _git_before(command: Command, flow: Flow) -> list[_Git]:
    before = flow.commands[max(0, flow.order[command] - MAX_EARLIER) : flow.order[command]]
    return [_Git(each, flow) for each in before if each.program in ("git", "gh")]


def _earlier(git: _Git, flow: Flow) -> list[_Git]:
    return [each for each in _git_before(git.command, flow) if _is_same_checkout(each.place, git.place)]


def _is_same_checkout(one: Place, other: Place) -> bool:
    """Return whether two folders seem to be of one checkout: both in the one where the line began, or nested."""
    first, second = (in_checkouts([place.top], place.folder)[0] for place in (one, other))
    if first or second:
        return first == second
    return within(one.folder, other.folder) is not None or within(other.folder, one.folder) is not None


def _switched_to(git: _Git) -> str | None:
    if git.command.words[:3] == ["gh", "pr", "checkout"]:
        return ""
    if git.verb == "branch" and git.has("-m", "-M") and len(git.operands) == 1:
        return _branch(git.operands[0])
    if git.verb not in ("switch", "checkout") or git.has("-p", "--ours", "--theirs") or "--" in git.rest:
        return None
    created = git.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    if created or git.has("-d", "--detach"):
        return _branch(created)
    if len(git.operands) != 1 or (git.verb == "checkout" and _looks_like_a_file(git.operands[0])):
        return None
    return _branch(git.operands[0].partition("/")[2] if git.has("-t", "--track") else git.operands[0])


def _looks_like_a_file(word: str) -> bool:
    _, dot, ending = word.rpartition(".")
    return word.endswith((".", "/")) or (bool(dot) and ending.isalpha())


def _ref(refspec: str, deletes: bool) -> tuple[str | None, str]:
    source, colon, target = refspec.removeprefix("+").partition(":")
    if deletes or (colon and not source):
        return None, _branch(target or source)
    return _branch(source), _branch(target or source)


def _branch(name: str) -> str:
    """Return a branch's short name. `HEAD`, and a name that only the shell knows, give ""."""
    return "" if name in ("HEAD", "@", "-") or "$" in name else name.removeprefix("refs/heads/")


def _without_magic(pathspec: str, place: Place) -> str:
    """Return a pathspec without its opening `:!`, `:/` or `:(glob)`."""
    if pathspec.startswith(":("):
        magic, _, bare = pathspec.partition(")")
        return f"{place.top}/{bare}" if "top" in magic else bare
    if pathspec.startswith(":/"):
        return place.top + pathspec[1:]
    return pathspec[2:] if pathspec.startswith((":!", ":^")) else pathspec


def _names(named: list[str], excluded: list[str], path: str) -> bool:
    return any(_fits(each, path) for each in named) and not any(_fits(each, path) for each in excluded)


def _fits(pathspec: str, path: str) -> bool:
    if pathspec == "/" or within(pathspec, path) is not None:
        return True
    if "*" not in pathspec and "?" not in pathspec and "[" not in pathspec:
        return False
    from fnmatch import fnmatchcase

    return fnmatchcase(path, pathspec) or fnmatchcase(path, f"{pathspec}/*")  # to git, `*` crosses folders
