"""The script that gives `sessionwatch` to a terminal. A symbolic link would break at the next plugin update."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import remove, write_bytes

_HEADER = "#!/bin/sh\n# Written by sessionwatch. Runs the version of it that is installed now.\n"
# Claude Code keeps a replaced version for the sessions that still run it, and marks it.
_BODY = """\
for plugin in {plugins}; do
    [ -r "$plugin/bin/sessionwatch" ] && [ ! -e "$plugin/.orphaned_at" ] && exec sh "$plugin/bin/sessionwatch" "$@"
done
echo "error: sessionwatch is no longer installed. Install it again, or delete $0." >&2
exit 1
"""


def script() -> Path:
    return Path.home() / ".local" / "bin" / "sessionwatch"


def is_on_path() -> bool:
    return any(Path(folder) == script().parent for folder in os.get_exec_path())


def is_ours_to_write() -> bool:
    """pipx and `uv tool` put their own command in the same place."""
    if not os.path.lexists(script()):
        return True
    if script().is_symlink() or not script().is_file():
        return False
    with script().open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER.encode()


def write_script(origin: Path, python: str, copies: list[Path]) -> Path:
    """The script prefers `origin`, which is where updates arrive, and runs it on `python` if that is given."""
    if not is_ours_to_write():
        raise SessionwatchError(
            f"{script()} exists already, and `sessionwatch link` did not write it. If it runs sessionwatch, there is "
            "nothing to do. If not, move it away and run this command again."
        )
    first = f"{shlex.quote(str(origin.parent))}/*" if _is_one_version(origin) else shlex.quote(str(origin))
    plugins = [first, *(shlex.quote(str(copy)) for copy in copies if copy != origin)]
    text = _HEADER
    if python and not _is_one_version(origin) and origin not in copies:  # a copy names its own
        text += f"[ -d {first} ] && export SESSIONWATCH_PYTHON={shlex.quote(python)}\n"
    write_bytes(script(), os.fsencode(text + _BODY.format(plugins=" \\\n    ".join(plugins))), mode=0o755)
    return script()


def remove_script() -> None:
    if is_ours_to_write():
        remove(script())


def _is_one_version(plugin: Path) -> bool:
    """Hosts keep plugins in cache/MARKETPLACE/sessionwatch/VERSION."""
    return plugin.parts[-4:-3] == ("cache",) and plugin.parent.name == "sessionwatch"
