"""See through programs that only run another one, as in `uv run pytest`."""

from __future__ import annotations

from sessionwatch.shell import programs
from sessionwatch.shell.command import program_name

MAX_RUNNERS = 4

# Each runner, with the subcommands after which a command follows. "" is for one that needs none.
_RUNNERS = {
    **dict.fromkeys(("npx", "bunx", "pnpx", "uvx", "cross-env", "dotenv", "corepack", "xvfb-run"), ("",)),
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "pixi", "rye", "conda"), ("run",)),
    **dict.fromkeys(("pnpm", "yarn"), ("exec", "dlx", "")),
    **dict.fromkeys(("npm", "mise"), ("exec", "x")),
    "bun": ("x",),
    "bundle": ("exec",),
    "rtk": ("proxy", "test", "err", ""),
    "go": ("tool",),
    **dict.fromkeys(("sh", "bash", "zsh"), ("",)),
}
_VALUE_OPTIONS = frozenset(
    "-p --package --with --python --from --extra --group --project --directory --env-file -n --name -e "
    "--filter -F -C --dir".split()
)
# These run a script by its name alone, or after `run`.
_RUN_IS_OPTIONAL = ("npm", "pnpm", "yarn", "mise", "turbo", "composer")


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
    if program == "python3":
        return [["python", *words[1:]]]
    if program == "yarn" and rest[:1] == ["workspace"]:
        rest = rest[2:]
    if program not in _RUN_IS_OPTIONAL or not rest:
        return []
    if rest[0] == "run":
        rest = _after_options(rest[1:])
    return [[program, *rest], [program, "run", *rest]]


def _inner(words: list[str]) -> list[str]:
    program = words[0]
    if program.rstrip("0123456789.") in ("python", "py") and "-m" in words[1:3]:
        return words[words.index("-m") + 1 :]
    subcommands = _RUNNERS.get(program, ())
    rest = programs.arguments(words)
    if rest and rest[0] in subcommands:
        rest = rest[1:]
    elif "" not in subcommands:
        return []
    if program == "mise" and "--" in rest:  # the tools to load come first
        rest = rest[rest.index("--") :]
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
