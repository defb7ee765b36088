"""The scripts that give `sessionwatch` to a terminal. A symbolic link would break at the next plugin update."""

import os
import shlex
import sys
from pathlib import Path

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import remove, write_bytes
from sessionwatch.core.paths import bytes_in

_SIGNATURE = "Written by sessionwatch. Runs the version of it that is installed now."
_SH_HEADER = f"#!/bin/sh\n# {_SIGNATURE}\n"
_CMD_HEADER = f"@echo off\r\nrem {_SIGNATURE}\r\n"
# Claude Code keeps a replaced version for the sessions that still run it, with a file .orphaned_at.
_SH_BODY = """\
for plugin in {plugins}; do
    [ -r "$plugin/bin/sessionwatch" ] && [ ! -e "$plugin/.orphaned_at" ] && exec sh "$plugin/bin/sessionwatch" "$@"
done
echo "error: sessionwatch is no longer installed. Install it again, or delete $0." >&2
exit 1
"""
_CMD_TRY = (
    'if not defined sw_plugin if exist "{plugin}\\bin\\sessionwatch.cmd" if not exist "{plugin}\\.orphaned_at" '
    'set "sw_plugin={plugin}"'
)
_CMD_END = [
    'if not defined sw_plugin echo error: sessionwatch is no longer installed. Install it again, or delete "%~f0".>&2',
    "if not defined sw_plugin exit /b 1",
    '"%sw_plugin%\\bin\\sessionwatch.cmd" %*',
]


def script() -> Path:
    """Returns the script that this system's own shell runs."""
    return _sh_script().with_suffix(".cmd" if sys.platform == "win32" else "")


def is_on_path() -> bool:
    return any(Path(folder) == script().parent for folder in os.get_exec_path())


def how_to_put_on_path() -> str:
    if sys.platform == "win32":
        return (
            "Run this once in PowerShell, then open a new terminal: [Environment]::SetEnvironmentVariable('Path', "
            "\"$HOME\\.local\\bin;\" + [Environment]::GetEnvironmentVariable('Path', 'User'), 'User')"
        )
    return 'Add this line to your shell\'s profile: export PATH="$HOME/.local/bin:$PATH"'


def anothers_file() -> Path | None:
    """Returns a command of our name that we did not write. pipx and `uv tool` put theirs in the same place."""
    places = {script(), _sh_script()}
    if sys.platform == "win32":
        places.add(script().with_suffix(".exe"))
    return min((path for path in places if os.path.lexists(path) and not _is_ours(path)), default=None)


def write_script(source: Path, python: str, copies: list[Path]) -> Path:
    """Returns the script. It prefers `source`, which is where updates arrive, and runs it on `python` if given."""
    if path := anothers_file():
        raise SessionwatchError(
            f"{path} exists already, and `sessionwatch link` did not write it. If it runs sessionwatch, there is "
            "nothing to do. If not, move it away and run this command again."
        )
    if _is_one_version(source) or source in copies:  # a copy names its own
        python = ""
    others = [copy for copy in copies if copy != source]
    write_bytes(_sh_script(), os.fsencode(_sh_text(source, python, others)), mode=0o755)  # on Windows, for Git Bash
    if sys.platform == "win32":
        write_bytes(script(), _cmd_text(source, python, others).encode("oem", "replace"))
    return script()


def remove_script() -> None:
    for path in filter(_is_ours, (script(), _sh_script())):
        remove(path)


def _sh_script() -> Path:
    return Path.home() / ".local" / "bin" / "sessionwatch"


def _is_ours(path: Path) -> bool:
    return not path.is_symlink() and bytes_in(path, 200).startswith((_SH_HEADER.encode(), _CMD_HEADER.encode()))


def _sh_text(source: Path, python: str, others: list[Path]) -> str:
    first = shlex.quote(source.as_posix())
    if _is_one_version(source):
        first = f"{shlex.quote(source.parent.as_posix())}/*"
    text = _SH_HEADER
    if python:
        text += f"[ -d {first} ] && export SESSIONWATCH_PYTHON={shlex.quote(python)}\n"
    plugins = [first, *(shlex.quote(other.as_posix()) for other in others)]
    return text + _SH_BODY.format(plugins=" \\\n    ".join(plugins))


def _cmd_text(source: Path, python: str, others: list[Path]) -> str:
    lines = ["setlocal DisableDelayedExpansion", 'set "sw_plugin="']
    if _is_one_version(source):
        versions = _for_cmd(source.parent)
        attempt = _CMD_TRY.format(plugin=f"{versions}\\%%V")
        lines.append(f"""for /f "delims=" %%V in ('dir /b /ad "{versions}" 2^>nul') do {attempt}""")
    else:
        lines.append(_CMD_TRY.format(plugin=_for_cmd(source)))
    if python:
        lines.append(f'if defined sw_plugin set "SESSIONWATCH_PYTHON={_for_cmd(Path(python))}"')
    lines += [_CMD_TRY.format(plugin=_for_cmd(other)) for other in others]
    return _CMD_HEADER + "".join(f"{line}\r\n" for line in lines + _CMD_END)


def _for_cmd(path: Path) -> str:
    """Returns a path as a batch file spells it. A variable spares the user's name from the console's code page."""
    if path.is_relative_to(Path.home()):
        return "%USERPROFILE%\\" + str(path.relative_to(Path.home())).replace("%", "%%")
    return str(path).replace("%", "%%")


def _is_one_version(plugin: Path) -> bool:
    """Hosts keep plugins in cache/MARKETPLACE/sessionwatch/VERSION."""
    return plugin.parts[-4:-3] == ("cache",) and plugin.parent.name == "sessionwatch"
