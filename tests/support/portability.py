"""A pytest plugin that skips, on Windows, the tests that need a POSIX system, each with its reason."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# What no rule below can see: tests whose expected values are those of a POSIX system.
POSIX_VALUES = {
    "its paths are spelt the POSIX way": [
        "core/test_paths.py::test_elsewhere_a_drive_is_a_plain_folder",
        "checks/test_calls.py::test_changed_paths[rm -f",
        "hosts/test_agent_payloads.py::test_a_patch_gives_every_file",
        "hosts/test_tools.py::test_a_finished_command_is_read_from_where_it_began",
        "hosts/test_tools.py::test_every_tool_that_runs_a_command",
        "hosts/test_tools.py::test_every_tool_that_writes_a_file",
        "importers/test_import.py::test_what_a_folder_holds_besides_is_listed",
    ],
    "it needs a disk that minds case": [
        "checks/test_calls.py::test_case_is_ignored_where_the_disk_does",
        "checks/test_calls.py::test_prefixes[npm install-NPM install",
    ],
    "it reads a file's permission bits": [
        "hook/test_capture.py::test_an_event_holds_only_derived_fields",
        "hook/test_memory.py::test_it_is_small_private_and_holds_no_text",
        "records/test_log.py::test_events_go_after_thirty_days",
    ],
}


def pytest_collection_modifyitems(items):
    if sys.platform != "win32":
        return
    for reason, names in POSIX_VALUES.items():
        for item in items:
            if item.nodeid.removeprefix("tests/").startswith(tuple(names)):
                item.add_marker(pytest.mark.skip(f"not on Windows: {reason}"))


@pytest.fixture(autouse=True)
def skip_at_a_posix_call(monkeypatch, tmp_path):  # tmp_path comes first, since pytest makes a link to it
    """On Windows, a test ends as skipped where it makes a link or an executable script, or starts a POSIX shell."""
    if sys.platform != "win32":
        return
    real_chmod, real_start = Path.chmod, subprocess.Popen.__init__

    def symlink(*_, **__):
        pytest.skip("not on Windows: making a symbolic link takes a privilege there")

    def chmod(path, mode, **options):
        if mode & 0o111:
            pytest.skip("not on Windows: it makes a script executable")
        real_chmod(path, mode, **options)

    def start(process, args, *more, **options):
        if isinstance(args, (list, tuple)) and args[0] in ("sh", "bash", "/bin/sh", "/bin/bash"):
            pytest.skip("not on Windows: it runs a POSIX shell")
        real_start(process, args, *more, **options)

    monkeypatch.setattr(os, "symlink", symlink)
    monkeypatch.setattr(Path, "chmod", chmod)
    monkeypatch.setattr(subprocess.Popen, "__init__", start)
