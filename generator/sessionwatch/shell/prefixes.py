"""Whether a command starts with a prefix, such as `git push --force`, and what it amounts to behind a runner."""

from __future__ import annotations

from sessionwatch.shell import programs, syntax
from sessionwatch.shell.command import program_name

MAX_RUNNERS = 4

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_:./@=")

_CONTAINERS = ("docker", "docker-compose", "podman")
# Each runner, with the subcommands after which a command follows. "" is for one that needs none.
_RUNNERS = {
    **dict.fromkeys(("npx", "bunx", "pnpx", "uvx", "sh", "bash", "zsh", "nyc", "c8"), ("",)),
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "pixi", "rye", "coverage"), ("run",)),
    **dict.fromkeys(("conda", "mamba", "micromamba"), ("run",)),
    **dict.fromkeys(("pnpm", "yarn"), ("exec", "dlx", "")),
    "npm": ("exec", "x"),
    "bun": ("x",),
    "bundle": ("exec",),
    "go": ("tool",),
    **dict.fromkeys(_CONTAINERS, ("exec", "run")),
}
_VALUE_OPTIONS = frozenset(
    "-p --package --with --python --from --extra --group --project --directory --env-file -n --name -e "
    "--filter -F -C --dir -f --workdir --user --env".split()
)
# These run a script by its name alone, or after `run`.
_RUN_IS_OPTIONAL = ("npm", "pnpm", "yarn", "mise", "composer")
_OTHER_NAMES = {"gradlew": "gradle", "mvnw": "mvn", "gmake": "make", "py.test": "pytest", "python3": "python"}
# Programs that run each task that they are given, with their options that take a value.
_TASK_RUNNERS = {
    **dict.fromkeys(("make", "gmake"), "-C -f -I -o -W --directory --file"),
    **dict.fromkeys(("gradle", "gradlew"), "-p -x -D? -P? --tests --exclude-task --project-dir"),
    **dict.fromkeys(("mvn", "mvnw"), "-f -s -D? -P -T -pl -rf"),
    "just": "-f -d --justfile",
    "task": "-d -t --dir --taskfile",
    "rake": "-C -f",
    "turbo": "-F --filter",
}
_SKIPPING = frozenset(("-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true"))
_TEST_FIRST = {"mvn": ("package", "verify", "install"), "gradle": ("check", "build")}  # these tasks include `test`


def wanted_words(prefix: str) -> list[str]:
    """Return the words to look for. There are none unless the prefix is exactly one command."""
    bare = prefix.strip().removesuffix(":*").removesuffix(" *")
    if _is_plain(bare):
        return bare.split()
    commands = [command for command in syntax.parse(bare) if not command.assignments or command.words]
    if len(commands) != 1 or commands[0].writes:
        return []
    return [*commands[0].spellings, commands[0].words][0]


def _is_plain(prefix: str) -> bool:
    """Return whether a shell would only split the prefix at its spaces."""
    return prefix.partition(" ")[0].replace("-", "").isalnum() and _PLAIN.issuperset(prefix)


def starts_with(words: list[str], wanted: list[str]) -> bool:
    """Return whether the prefix's arguments come first and in order. Flags at its end may stand anywhere later."""
    if words[0].istitle() and "-" in words[0]:  # a cmdlet, whose parameters ignore case
        words, wanted = [word.lower() for word in words], [word.lower() for word in wanted]
    leading = wanted[1:]
    if words[1 : len(wanted)] == leading or (len(wanted) == 2 and wanted[1] in tasks(words)):
        return True
    if words[0] == "cd":
        return [_as_folder(word) for word in words[1:2]] == [_as_folder(word) for word in leading]
    flags = []
    while leading and leading[-1].startswith("-"):
        flags.append(leading.pop())
    rest = programs.arguments(words) if leading else words[1:]
    if rest[: len(leading)] != leading:
        return False
    valued = programs.valued_options(words)
    given = _flags(rest[len(leading) :], valued)
    return all(_flags([flag], valued) <= given for flag in flags)


def tasks(words: list[str]) -> list[str]:
    """Return the tasks that a task runner is given, in order: `lint` and `test` for `make -j 4 lint test`."""
    if not words or words[0] not in _TASK_RUNNERS:
        return []
    own = words[: words.index("--")] if "--" in words else words
    _, operands = programs.split_options(own[1:], _TASK_RUNNERS[words[0]])
    return [word for word in operands if "=" not in word and not word.isdigit()]


def skips_tests(words: list[str]) -> bool:
    return not _SKIPPING.isdisjoint(words) or ("-x", "test") in zip(words, words[1:])


def readings(words: list[str]) -> list[list[str]]:
    """Return the other commands that these words amount to."""
    found = []
    for _ in range(MAX_RUNNERS):
        found += _synonyms(words)
        words = _inner(words)
        if not words:
            break
        found.append(words)
    return found


def _synonyms(words: list[str]) -> list[list[str]]:
    program, rest = words[0], programs.arguments(words)
    usual = _OTHER_NAMES.get(program.partition(".")[0] if program.startswith("python") else program, program)
    names = [usual, *(name for name, same in _OTHER_NAMES.items() if same == usual)]
    if program in _TASK_RUNNERS:
        rest = [*words[1:], *_implied_tasks(usual, words)]
        return [[name, *run, *rest] for name in names for run in ([], ["run"])]
    if len(names) > 1:
        return [[name, *words[1:]] for name in names if name != program]
    if program == "cargo" and rest[:2] == ["nextest", "run"]:
        return [["cargo", "test", *rest[2:]]]
    if program in ("run-s", "run-p", "npm-run-all"):
        return [["npm", *run, script] for script in rest for run in ([], ["run"])]
    if program == "yarn" and rest[:1] == ["workspace"]:
        rest = rest[2:]
    if program not in _RUN_IS_OPTIONAL or not rest:
        return []
    if rest[0] in ("run", "run-script"):
        rest = _after_options(rest[1:])
    elif rest[0] in ("t", "tst") and program in ("npm", "pnpm"):
        rest = ["test", *rest[1:]]
    return [[program, *rest], [program, "run", *rest]]


def _implied_tasks(program: str, words: list[str]) -> list[str]:
    """Return `test` for `mvn verify` and for `gradle :app:test`, unless the line leaves it out."""
    named = [task.rpartition(":")[2] for task in tasks(words)] if program in _TEST_FIRST else []
    if not skips_tests(words) and any(task in _TEST_FIRST[program] for task in named):
        named.append("test")
    return [task for task in named if task not in words]


def _inner(words: list[str]) -> list[str]:
    program = words[0]
    if program.rstrip("0123456789.") in ("python", "py") and "-m" in words[1:3]:
        return words[words.index("-m") + 1 :]
    subcommands = _RUNNERS.get(program, ())
    rest = programs.arguments(words)
    if program in _CONTAINERS:
        rest = _after_options(rest[1:] if rest[:1] == ["compose"] else rest)
        rest = rest[:1] + _after_options(rest[1:])[1:]  # without the container's name
    if rest and rest[0] in subcommands:
        rest = rest[1:]
    elif "" not in subcommands:
        return []
    rest = _after_options(rest)
    if not rest:
        return []
    name = program_name(rest[0])
    return [name.partition("@")[0] or name, *rest[1:]]  # as in `npx prettier@3`


def _after_options(words: list[str]) -> list[str]:
    at = 0
    while at < len(words) and (words[at].startswith("-") or "=" in words[at]):
        at += 2 if words[at] in _VALUE_OPTIONS else 1
    return words[at:]


def _as_folder(word: str) -> str:
    return word.replace("\\", "/").removeprefix("./").rstrip("/")


def _flags(words: list[str], valued: str) -> set[str]:
    """Return each flag among the words, with and without its value. Options in `valued` take one."""
    options, _ = programs.split_options(words, valued)
    found = {"--"}.intersection(words)
    for name, value in options:
        found.update((name, f"{name}={value}") if value else (name,))
    return found
