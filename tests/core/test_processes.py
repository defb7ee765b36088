import os
import sys

import pytest

from sessionwatch.core import processes, spawn
from support.machine import has_stopped_writing, posix_only

POSIX = posix_only("it runs shell scripts")


def python(script, **options):
    return processes.run([sys.executable, "-I", "-S", "-c", script], **{"timeout": 60, **options})


def test_a_program_gets_its_input_folder_and_variables(tmp_path):
    script = "import os, sys; print(len(sys.stdin.read()), os.listdir(), os.environ['A']); sys.exit('no')"
    done = python(script, cwd=str(tmp_path), env={"A": "b"}, stdin=b"x" * 300_000)
    assert (done.returncode, done.stdout.strip(), done.stderr.strip()) == (1, b"300000 ['home'] b", b"no")


def test_only_the_end_of_a_flood_is_kept():
    done = python("import os; os.write(1, b'x' * 5_000_000); os.write(2, b'end')", tail=10, stdin=b"x" * 300_000)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"xxxxxxxend", b"")


def test_a_missing_program_is_named():
    with pytest.raises(processes.ProcessError, match="`no-such-program` was not found"):
        processes.run(["no-such-program"], timeout=1)


@POSIX
@pytest.mark.parametrize("entry", ["", ".", "bin/.."])
def test_a_bare_name_is_never_taken_from_the_working_folder(project, monkeypatch, entry):
    project.write("bin/keep", "")
    project.write("tool", "#!/bin/sh\necho ran\n").chmod(0o755)
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PATH", f"{entry}{os.pathsep}{os.defpath}")
    assert processes.find_program("tool", str(project.root)) is None
    assert processes.run(["./tool"], cwd=str(project.root), timeout=60).stdout == b"ran\n"


@POSIX
def test_what_a_program_leaves_running_is_ended_and_not_waited_for(tmp_path):
    script = "(while echo x >> beats; do sleep 0.02; done) & touch beats; echo done"
    assert processes.run(["sh", "-c", script], cwd=str(tmp_path), timeout=60).stdout == b"done\n"
    assert has_stopped_writing(tmp_path / "beats")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's children")
def test_a_late_program_is_ended_with_the_children_that_left_its_group(tmp_path):
    script = "trap '' TERM; setsid sh -c 'while echo x >> beats; do sleep 0.02; done' & wait"
    with pytest.raises(processes.LateError, match="did not finish in 1 seconds"):
        processes.run(["sh", "-c", script], cwd=str(tmp_path), timeout=1)
    assert has_stopped_writing(tmp_path / "beats")


@pytest.mark.parametrize(
    ("word", "given"),
    [("plain", "plain"), ("", '""'), ("a&calc.ts", '"a&calc.ts"'), ('a"&b', '"a""&b"'), ("a b\\", '"a b\\\\"')],
)
def test_cmd_cannot_act_on_an_argument_of_a_batch_file(word, given):
    assert processes.command_line("npx.CMD", [word]) == f"npx.CMD {given}"


@pytest.mark.parametrize("word", ["%PATH%.ts", "a\nb"])
def test_what_cmd_would_act_on_even_in_quotes_is_refused(word):
    with pytest.raises(processes.ProcessError, match="batch file"):
        processes.command_line("npx.cmd", [word])


def quick(script, **options):
    return spawn.output_of([sys.executable, "-I", "-S", "-c", script], **{"timeout": 60, "env": {}, **options})


def test_a_quick_program_may_print_while_it_is_fed():
    script = "import os\nwhile data := os.read(0, 9999): os.write(1, data)\nos.write(1, os.environ['A'].encode())"
    assert quick(script, stdin=b"x" * 300_000, env={"A": "b"}) == b"x" * 300_000 + b"b"


def test_a_quick_program_need_not_read_and_gives_nothing_if_it_fails():
    assert quick("print(end='a')", stdin=b"x" * 300_000) == b"a"
    assert quick("print('a'); raise SystemExit('no')") is None


@POSIX
def test_a_quick_program_that_is_late_is_ended():
    assert spawn.output_of(["sh", "-c", "echo a; sleep 600"], timeout=0.05, env={}) is None
