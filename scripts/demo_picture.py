"""Draw docs/demo.svg from what `sessionwatch demo` really prints in a terminal."""

from __future__ import annotations

import io
import os
import pty
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

REPOSITORY = Path(__file__).resolve().parents[1]
COLUMNS = 98
# Rich's own template fetches a font from the web.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace; font-size: {char_height}px; }}
.{unique_id}-title {{ font: bold 18px sans-serif; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""


def demo_output() -> str:
    """Return what the demo prints to a terminal, colours included."""
    ours, theirs = pty.openpty()
    output = b""
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "TMPDIR": home, "PATH": os.defpath, "PYTHONPATH": str(REPOSITORY / "generator")}
        command = [sys.executable, "-m", "sessionwatch", "demo"]
        with subprocess.Popen(command, stdout=theirs, env={**env, "COLUMNS": str(COLUMNS)}), suppress(OSError):
            os.close(theirs)
            while chunk := os.read(ours, 65536):
                output += chunk
    return output.decode().replace("\r\n", "\n")


def main() -> None:
    shown, closing, _ = demo_output().partition("\nThe project is in ")  # its folder is this machine's
    if not closing:
        raise SystemExit(f"The demo did not run to its end:\n{shown}")
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(shown.rpartition("\n")[0]))
    console.save_svg(
        str(REPOSITORY / "docs" / "demo.svg"), title="sessionwatch demo", code_format=TEMPLATE, unique_id="t"
    )


if __name__ == "__main__":
    main()
