"""Write docs/commands.md from the commands' own help. A test fails when the two differ."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from typer.testing import CliRunner

REPOSITORY = Path(__file__).resolve().parents[1]
PAGE = REPOSITORY / "docs" / "commands.md"
OPENING = """\
# Commands

<!-- Made by scripts/command_reference.py from the commands' help. -->

Commands act on the project that holds the working folder. With `--json`, stdout is one JSON document, and progress and
warnings go to stderr. Without a terminal no command asks anything. `NO_COLOR` turns colour off.

| Exit code | Meaning |
|---|---|
| 0 | Success |
| 1 | A check found problems, or the action was refused |
| 2 | A wrong call |
"""


def render() -> str:
    sections = (f"\n## {' '.join(['sessionwatch', *words])}\n\n```text\n{text}```\n" for words, text in helps())
    return OPENING + "".join(sections)


def helps(*words: str) -> Iterator[tuple[tuple[str, ...], str]]:
    from sessionwatch.cli.main import build_app

    text = CliRunner().invoke(build_app(), [*words, "--help"], prog_name="sessionwatch", terminal_width=100).output
    yield words, text
    for command in re.findall(r"^  ([a-z-]+)  ", text.partition("\nCommands:\n")[2], re.MULTILINE):
        yield from helps(*words, command)


if __name__ == "__main__":
    sys.path.insert(0, str(REPOSITORY / "generator"))
    PAGE.write_text(render(), encoding="utf-8")
