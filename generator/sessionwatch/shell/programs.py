"""What is known of programs: their subcommands and options, and names for them that are safe to store."""

from __future__ import annotations

from sessionwatch.core.startup import digest
from sessionwatch.shell.command import Command, template_of, word_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

MAX_PROGRAMS = 12

# Programs that look around or shape output. They say nothing about what the work was.
INCIDENTAL = frozenset(
    "[ [[ awk basename cat cd cut date diff dirname du echo egrep exit export false fd file find grep head jq less "
    "ls popd printf pushd pwd read realpath rg sed set sleep sort stat tail tee test tr tree true type uniq "
    "wc which foreach-object format-list format-table get-command get-location join-path measure-object out-host "
    "out-null out-string select select-object sort-object start-sleep test-path where-object".split()
)
# The output of these is somebody else's text, in which an error is no failure of the call.
VIEWERS = frozenset("curl gh journalctl log logs diff show blame grep rg doc".split())
# Programs whose arguments `shell.writes` reads for the files that they change.
WRITERS = frozenset("cp ln mv perl rm rmdir sed tee touch truncate unlink".split())
WITH_SUBCOMMANDS = frozenset(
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
    "go": ("-C",),
}
_MESSAGE_OPTIONS = ("-m", "--message", "--title", "--body")
# Options that take a value. One that ends in `?` takes it only within its own word, as in `-uno`.
_VALUED = {
    "git commit": "-m -F -C -c -t -u? -S? --message --file --author --date --fixup --squash --trailer --cleanup",
    "git push": "-o --push-option --repo --receive-pack",
    "git tag": "-m -F -u --message --file",
    "git merge": "-m -F -s -X --message --file",
    "git status": "-u?",
    "git clean": "-e --exclude",
    "git checkout": "-b -B --orphan",
    "git switch": "-c -C --create --force-create --orphan",
    "git worktree": "-b -B --reason",
    "git branch": "-u",
    "curl": "-H -X -d -o -u -w -A",
}
_CHANGING_OPTIONS = ("-i", "--in-place", "-exec", "-execdir", "-delete", "-x", "--exec", "-o")
LOOKING = frozenset("du df env id lsof man nl printenv ps pgrep uname whereis whoami".split())
_READING_GIT = frozenset(
    "add blame branch cat-file config describe diff fetch grep log ls-files ls-remote merge-base push remote rev-list "
    "rev-parse shortlog show status tag".split()
)


def arguments(words: list[str]) -> list[str]:
    """A command's words from its subcommand on. For a program without subcommands, all but the program."""
    at = 1
    if words and words[0] in WITH_SUBCOMMANDS:
        while at < len(words) and words[at].startswith(("-", "+")):  # cargo +nightly
            at += 2 if words[at] in _GLOBAL_OPTIONS.get(words[0], ()) else 1
    return words[at:]


def valued_options(words: list[str]) -> str:
    """The options of this command that are known to take a value, as `split_options` wants them."""
    return _VALUED.get(words[0]) or _VALUED.get(" ".join([words[0], *arguments(words)[:1]]), "")


def split_options(words: list[str], valued: str) -> tuple[list[tuple[str, str]], list[str]]:
    """The options among some arguments, each with its value, and the operands. `-am X` gives `-a`, and `-m` with X."""
    takes_value = valued.split() or _MESSAGE_OPTIONS
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word in takes_value:
            options.append((word, next(rest, "")))
        elif word == "-" or not word.startswith("-"):
            operands.append(word)
        elif word.startswith("--") or not (valued or (len(word) <= 4 and word[1:].isalpha())):
            name, _, value = template_of(word).partition("=")  # one dash may open a long name too: `find -delete`
            options.append((name, word_from(value)))
        else:
            options += _short_options(word, takes_value, rest)
    return options, operands


def does_work(words: list[str]) -> bool:
    """Whether the command does more than look around."""
    return bool(words) and words[0] not in INCIDENTAL and VIEWERS.isdisjoint(words[:4]) and words[1:2] != ["status"]


def only_reads(command: Command) -> bool:
    """Whether the program is known to leave the working files as they are. Its redirections may still write."""
    words = command.words
    if command.program == "git":
        return not _READING_GIT.isdisjoint(arguments(words)[:1])
    if command.program == "gh":
        return {"checkout", "clone", "download", "merge", "sync"}.isdisjoint(arguments(words)[:2])
    if command.program in ("sed", "awk", "find", "fd", "sort"):
        return not any(word.startswith(_CHANGING_OPTIONS) or (word[:1] == "-" and word[-1] == "i") for word in words)
    return not words or command.program in LOOKING or (command.program in INCIDENTAL and command.program != "tee")


def label(words: list[str]) -> str:
    """`git push`, `pytest`, or `#1a2b3c`: a word that we do not know may be a secret, so it is hashed."""
    program = words[0]
    if program not in WITH_SUBCOMMANDS:
        return program if program in _OTHERS or program in INCIDENTAL else _hashed(program)
    subcommand = [word if word in _SUBCOMMANDS else _hashed(word) for word in arguments(words)[:1]]
    return " ".join([program, *subcommand])


def labels(commands: list[Command]) -> tuple[str, ...]:
    """What a line ran, in order and once each. Incidental programs are the first to go from a long line."""
    found = list(dict.fromkeys(label(command.words) for command in commands if command.words))
    if len(found) > MAX_PROGRAMS:
        found = [name for name in found if name not in INCIDENTAL]
    return tuple(found[:MAX_PROGRAMS])


def without_task_name(line: str) -> str:
    """Return the line without what a task runner put in front: `[lint] `, `web:build: ` or `apps/web test: `."""
    first, _, rest = line.partition(" ")
    if first.startswith("[") and first.endswith("]") and first.islower() and first not in ("[error]", "[rejected]"):
        return rest
    if first.endswith((":build:", ":test:", ":lint:", ":typecheck:", ":check:")):
        return rest
    if "/" in first and ":" not in first and rest.startswith(("build: ", "test: ", "lint: ", "typecheck: ")):
        return rest.partition(" ")[2]
    return line


def _short_options(word: str, takes_value: Sequence[str], rest: Iterator[str]) -> Iterator[tuple[str, str]]:
    for at, letter in enumerate(word[1:], 2):
        if f"-{letter}" in takes_value or f"-{letter}?" in takes_value:
            attached = word_from(template_of(word)[at:])
            yield f"-{letter}", attached if attached or f"-{letter}?" in takes_value else next(rest, "")
            return
        yield f"-{letter}", ""


def _hashed(word: str) -> str:
    return "#" + digest(word, 6)
