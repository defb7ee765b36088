"""What keeps the hosts' code in step with itself."""

import ast
import shutil
import subprocess
import sys

import pytest

from sessionwatch.hosts.claude import row_fields
from support.machine import REPOSITORY

PACKAGE = REPOSITORY / "generator" / "sessionwatch"


def keys_read(tree, holder):
    """The literal keys in `holder.get(KEY)`, `holder[KEY]`, `KEY in holder` and `function(holder, KEY)`."""
    for node in ast.walk(tree):
        pair = ()
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get":
            pair = (node.func.value, node.args[0])
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            pair = node.args[:2]
        elif isinstance(node, ast.Subscript):
            pair = (node.value, node.slice)
        elif isinstance(node, ast.Compare):
            pair = (node.comparators[0], node.left)
        if len(pair) == 2 and getattr(pair[0], "id", "") == holder and isinstance(pair[1], ast.Constant):
            yield pair[1].value


@pytest.mark.parametrize(
    ("holder", "fields", "files"),
    [
        ("row", row_fields.Row, ["rows.py"]),
        ("row", row_fields.LiveRow, ["rows.py", "turns.py"]),
        ("block", row_fields.ContentBlock, ["rows.py", "turns.py"]),
        ("attachment", row_fields.Attachment, ["rows.py", "turns.py"]),
    ],
)
def test_claudes_readers_use_the_listed_fields_and_no_others(holder, fields, files):
    source = "\n".join((PACKAGE / "hosts/claude" / name).read_text() for name in files)
    read = set(keys_read(ast.parse(source), holder))
    listed = set(fields.__annotations__)
    assert read <= listed
    assert listed - read <= {"content", "origin", "path"}  # read through another name


@pytest.mark.slow
def test_mypy_catches_a_misspelt_field_or_function(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "sessionwatch")
    for name, right, wrong in [
        ("gemini/hooks.py", "def write_reply", "def write_replly"),
        ("codex/transcripts.py", "def current_session", "def curent_session"),
        ("copilot/transcripts.py", "INTERRUPT, id=id", "INTERRUPT, idd=id, text=7"),
    ]:
        path = copy / "hosts" / name
        path.write_text(path.read_text().replace(right, wrong))
    said = subprocess.run(
        [sys.executable, "-m", "mypy", "sessionwatch/hosts"], cwd=tmp_path, capture_output=True, text=True
    )
    for complaint in ("write_reply", "current_session", 'keyword argument "idd"', 'Argument "text" to "Event"'):
        assert complaint in said.stdout
