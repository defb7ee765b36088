"""Name what a command ran, in words that are safe to store."""

from __future__ import annotations

from sessionwatch.core.startup import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.shell.command import Command

MAX_PROGRAMS = 12

# Programs that look around or shape output. They say nothing about what the work was.
INCIDENTAL = frozenset(
    "[ [[ awk basename cat cd cut date diff dirname du echo egrep exit export false fd file find grep head jq less "
    "ls popd printf pushd pwd read realpath rg sed set sleep sort stat tail tee test tr tree true type uniq "
    "wc which foreach-object format-list format-table get-command get-location join-path measure-object out-host "
    "out-null out-string select select-object sort-object start-sleep test-path where-object".split()
)
# Programs whose arguments `shell.writes` reads for the files that they change.
WRITERS = frozenset("cp ln mv perl rm rmdir sed tee touch truncate unlink".split())
_WITH_SUBCOMMANDS = frozenset(
    "apt apt-get aws az brew bun bundle cargo composer conda deno docker dotnet flutter gcloud gem gh git go gradle "
    "gradlew helm just kubectl make mise mix mvn npm npx pip pip3 pipx pnpm podman poetry pre-commit rails rake ruff "
    "rustup sessionwatch swift systemctl task terraform turbo uv uvx yarn".split()
)
_OTHERS = frozenset(
    "bash biome black cc chmod clang cmake cp curl eslint gcc gofmt golangci-lint java javac jest kill ln mkdir mv "
    "mypy mysql ninja node perl php pkill playwright prettier psql pyright pytest python python3 rm rspec rsync ruby "
    "rustc scp sh source sqlite3 ssh tar touch tox tsc tsx unzip vite vitest wget zip".split()
)
_SUBCOMMANDS = frozenset(
    "add api apply approve audit bench blame branch build bump check checkout cherry-pick ci clean clippy clone commit "
    "compose config create delete deploy describe dev diff dlx down eslint exec fetch fmt format generate get i init "
    "install issue jest lint list lock log login logs merge migrate mod mv pack plan playwright pr prettier ps publish "
    "pull push rebase release remote remove reset restore rev-parse revert review rm run serve show start stash status "
    "stop switch sync tag test tidy tsc typecheck uninstall up update upgrade verify version vet vitest "
    "worktree".split()
)
# Options that may stand before a subcommand and take a value, as in `git -C api push`.
_GLOBAL_OPTIONS = {
    "git": ("-C", "-c", "--git-dir", "--work-tree"),
    "npm": ("--prefix", "-w", "--workspace"),
    "pnpm": ("-C", "--dir", "-F", "--filter"),
    "yarn": ("--cwd",),
    "make": ("-C", "-f"),
    "uv": ("--directory", "--project"),
    "docker": ("-H", "--host", "--context"),
    "kubectl": ("-n", "--namespace", "--context", "--kubeconfig"),
    "gh": ("-R", "--repo"),
}


def arguments(words: list[str]) -> list[str]:
    """A command's words from its subcommand on. For a program without subcommands, all but the program."""
    at = 1
    if words and words[0] in _WITH_SUBCOMMANDS:
        while at < len(words) and words[at].startswith("-"):
            at += 2 if words[at] in _GLOBAL_OPTIONS.get(words[0], ()) else 1
    return words[at:]


def label(words: list[str]) -> str:
    """`git push`, `pytest`, or `#1a2b3c`: a word that we do not know may be a secret, so it is hashed."""
    program = words[0]
    if program not in _WITH_SUBCOMMANDS:
        return program if program in _OTHERS or program in INCIDENTAL else _hashed(program)
    rest = arguments(words)
    if not rest:
        return program
    return f"{program} {rest[0] if rest[0] in _SUBCOMMANDS else _hashed(rest[0])}"


def labels(commands: list[Command]) -> tuple[str, ...]:
    """What a line ran, in order and once each. Incidental programs are the first to go from a long line."""
    found = list(dict.fromkeys(label(command.words) for command in commands if command.words))
    if len(found) > MAX_PROGRAMS:
        found = [name for name in found if name not in INCIDENTAL]
    return tuple(found[:MAX_PROGRAMS])


def _hashed(word: str) -> str:
    return "#" + digest(word, 6)
