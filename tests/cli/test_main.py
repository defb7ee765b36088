import subprocess
import sys

import typer

from sessionwatch.cli.main import build_app
from support.machine import REPOSITORY, posix_only


def commands(called=""):
    return set(typer.main.get_command(build_app(called)).commands)


def test_each_command_is_built_without_the_other_modules():
    everything = commands()
    assert [name for name in everything if not {name} <= commands(name) < everything] == []


@posix_only("Windows does not delete a folder that is in use")
def test_a_deleted_current_folder_gets_a_message(project, tmp_path):
    gone = tmp_path / "worktree"
    gone.mkdir()
    command = ["sh", "-c", 'rmdir "$1" && exec "$0" -m sessionwatch list', sys.executable, gone]
    env = {**project.env, "PYTHONPATH": str(REPOSITORY / "generator")}
    done = subprocess.run(command, cwd=gone, env=env, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: The current folder no longer exists.")
