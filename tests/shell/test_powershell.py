import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.checks.calls import Call
from sessionwatch.core import events
from sessionwatch.shell import syntax
from sessionwatch.shell.results import ResultFacts
from support.machine import tool

ROOT = "C:\\Users\\dev\\shop"

RUNS_PIP_INSTALL = [
    "pip install x",
    "Pip install x",
    "pip.exe install x",
    "$o = pip install x",
    "$o=pip install x 2>&1",
    "[string[]]$o = & pip install x",
    "$env:CI = '1'; pip install x",
    "& 'pip' install x",
    ". pip install x",
    "pip `\n  install x",
    "p`ip 'install' \"x\"",
    "echo a && pip install x | Out-Null",
    "if ($true) { pip install x }",
    "foreach ($n in 1, 2) { pip install $n }",
    "1 | ForEach-Object { pip install x }",
    "try { pip install x } catch { }",
    "& { pip install x }",
    "(pip install x)",
    'echo "done: $(pip install x)"',
    "echo 'it''s'; pip install x",
    "echo gen\\; pip install x",
    'echo "gen\\"; pip install x',
    "$t = @'\nit's\n'@\npip install x",
    "<# note #> pip install x",
    "Invoke-Expression 'pip install x'",
]
NEAR_MISSES = [
    "'pip install x'",
    "$o = 'pip install x'",
    "echo pip install x",
    "echo 'a; pip install x'",
    'echo "a`"; pip install x"',
    'echo "a""; pip install x"',
    "echo a`; pip install x",
    'echo "`$(pip install x)"',
    "$t = @'\npip install x\n'@",
    '$t = @"\n"\npip install x\n"@',
    "# pip install x",
    "<#\npip install x\n#>",
    "$h = @{ a = 'pip install x' }",
    "echo a `\n pip install x",
    "pip list",
]
CHANGES = [
    (r"rm gen\a.py", ["gen/a.py"]),
    (r"Remove-Item -Force -LiteralPath .\gen\a.py, b.txt -ErrorAction Stop", ["gen/a.py", "b.txt"]),
    (r"del -Path:gen\a.py", ["gen/a.py"]),
    (r"Remove-Item gen\a.py -WhatIf", []),
    (r"echo x > gen\a.py", ["gen/a.py"]),
    (r"echo x 2>&1 *>> gen\a.py 3>$null", ["gen/a.py"]),
    (r"Set-Content gen\a.py b.txt", ["gen/a.py"]),
    (r"set-content -Value b.txt -Enc utf8 gen\a.py", ["gen/a.py"]),
    (r"'x' | Out-File -Append -FilePath gen\a.py", ["gen/a.py"]),
    (r"Get-Content gen\a.py | Add-Content b.txt", ["b.txt"]),
    (r"'x' | Tee-Object gen\c.py", ["gen/c.py"]),
    (r"New-Item -ItemType File -Path gen -Name c.py", ["gen/c.py"]),
    (r"Copy-Item gen\a.py -Destination c.py", ["c.py"]),
    (r"Move-Item b.txt gen\ ", ["b.txt", "gen/b.txt"]),
    (r"Rename-Item gen\a.py c.py", ["gen/a.py", "gen/c.py"]),
    (r"Set-Location gen; Clear-Content a.py", ["gen/a.py"]),
    (r"cd gen; cd ..; 'x' > b.txt", ["b.txt"]),
    (r"Push-Location gen; ls; Pop-Location; 'x' > b.txt", ["b.txt"]),
    (r"(cd gen); 'x' > a.py", ["gen/a.py"]),
    (r"function f { cd gen }; 'x' > b.txt", ["b.txt"]),
    (r'$Dir = "gen"; Remove-Item "$dir\a.py"', ["gen/a.py"]),
    (r"Remove-Item (Join-Path $PWD 'gen\a.py')", ["gen/a.py"]),
    (r"echo 'rm gen\a.py > b.txt'", []),
]


def call(line, syntax=events.POWERSHELL, root=ROOT, **fields):
    fields = {"action": events.RUN, "cwd": root, **fields}
    return Call(events.Event(events.CALL, command=line, syntax=syntax, **fields), [root])


def changed(*arguments, **fields):
    return sorted(edit.path for edit in call(*arguments, **fields).edits)


@pytest.mark.parametrize("line", RUNS_PIP_INSTALL + NEAR_MISSES)
def test_a_prefix_matches_by_structure(line):
    assert call(line).runs(["pip install"]) is (line in RUNS_PIP_INSTALL)


@pytest.mark.parametrize(("line", "paths"), CHANGES)
def test_changed_paths(line, paths):
    assert changed(line) == sorted(paths)


@pytest.mark.slow
def test_the_real_powershell_agrees_with_both_tables(tmp_path):
    lines = RUNS_PIP_INSTALL + NEAR_MISSES + [line for line, _ in CHANGES]
    for number in range(len(lines)):
        (tmp_path / str(number) / "gen").mkdir(parents=True)
        for name in ("gen/a.py", "b.txt"):
            (tmp_path / str(number) / name).write_text("old")
    (tmp_path / "lines.json").write_text(json.dumps(lines))
    (tmp_path / "run.ps1").write_text(
        """
        function pip { if ($args[0] -eq 'install') { Set-Content ran 1 } }
        Set-Alias pip.exe pip
        Set-Alias rm Remove-Item  # as on Windows
        $number = 0
        foreach ($line in Get-Content lines.json | ConvertFrom-Json) {
            Set-Location (Join-Path $PSScriptRoot $number)
            $null = & ([scriptblock]::Create($line))
            $number++
        }
        """
    )
    environment = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    environment["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
    command = [tool("pwsh"), "-NoProfile", "-File", "run.ps1"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

    def changes_in(folder):
        now = {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}
        old = {"gen/a.py": "old", "b.txt": "old"}
        return sorted(path for path in {*old, *now} if old.get(path) != now.get(path))

    expected = [["ran"]] * len(RUNS_PIP_INSTALL) + [[]] * len(NEAR_MISSES) + [sorted(paths) for _, paths in CHANGES]
    found = {line: changes_in(tmp_path / str(number)) for number, line in enumerate(lines)}
    assert found == dict(zip(lines, expected))


@pytest.mark.parametrize(
    ("prefix", "line", "shell"),
    [
        ("npm install", "npm.cmd install", events.POWERSHELL),
        ("npm install", "NPM.CMD install", events.POSIX),
        ("npm install", r"& 'C:\Program Files\nodejs\npm.ps1' install", events.POWERSHELL),
        ("pip install", r".\.venv\Scripts\pip.exe install x", events.POWERSHELL),
        ("npm install", 'cmd /c "cd web && call npm install"', events.POWERSHELL),
        ("npm install", "cmd.exe //c npm install", events.POSIX),
        ("npm install", "powershell.exe -NoProfile -Command '$o = npm install'", events.POSIX),
        ("npm install", "pwsh -c npm install", events.POWERSHELL),
        ("npm install", "bash -c 'CI=1 npm install'", events.POWERSHELL),
        ("npm install", "Start-Process npm -ArgumentList 'install', 'x' -Wait", events.POWERSHELL),
        ("rm -rf", "Remove-Item build -Recurse -Force", events.POWERSHELL),
        ("Remove-Item -recurse", "del build -r", events.POWERSHELL),
        ("Rscript", "rscript a.R", events.POWERSHELL),
        ("deploy.ps1", r".\scripts\deploy.ps1 -Live", events.POWERSHELL),
        ("git push --force", r"git -C ..\shop push origin --force", events.POWERSHELL),
    ],
)
def test_windows_spellings_of_a_program(prefix, line, shell):
    assert call(line, shell).runs([prefix])


@pytest.mark.parametrize(
    ("line", "shell", "paths"),
    [
        (r"rm C:\Users\dev\shop\gen\a.py, c:/users/DEV/shop/b.txt", events.POWERSHELL, ["b.txt", "gen/a.py"]),
        (r"rm D:\Users\dev\shop\a.py, $env:TEMP\a.lock", events.POWERSHELL, []),
        (r"git rm gen\a.py", events.POWERSHELL, ["gen/a.py"]),
        ("rm /c/Users/dev/shop/gen/a.py", events.POSIX, ["gen/a.py"]),
        ("cd /cygdrive/c/Users/dev/shop/gen && touch a.py", events.POSIX, ["gen/a.py"]),
        (r"rm 'C:\Users\dev\shop\gen\a.py'", events.POSIX, ["gen/a.py"]),
        (r'cmd /c "cd /d gen & del /q a.py 2>nul & echo x>b.py"', events.POWERSHELL, ["gen/a.py", "gen/b.py"]),
        (r"cmd /c 'del %TEMP%\a.lock & echo a^>b'", events.POWERSHELL, []),
    ],
)
def test_windows_spellings_of_a_path(line, shell, paths):
    assert changed(line, shell) == paths


def test_a_script_for_powershell_is_read_as_such_on_any_system():
    assert changed(r"pwsh -Command 'Remove-Item gen\a.py'", events.POSIX, root="/shop") == ["gen/a.py"]


def test_case_is_ignored_on_a_windows_disk():
    assert call(r"rm Gen\A.py").edits_of(["gen/a.*"])
    assert call("", action=events.EDIT, paths=(r"c:\users\dev\SHOP\Gen\a.py",)).edits_of(["gen/**"])


@pytest.mark.parametrize(
    "line", ["Set-Content a.ts -Value 'x: any'", "'x: any' | Out-File a.ts", "@'\nx: any\n'@ > a.ts"]
)
def test_the_written_text_is_known(line):
    assert [edit.text for edit in call(line).edits] == ["x: any"]


def test_a_failure_behind_a_cmdlet_is_seen():
    fields = {"command": "npm.cmd test | Select-Object -Last 5", "syntax": events.POWERSHELL, "text": "1 failed"}
    facts = ResultFacts(events.Event(events.RESULT, **fields))
    assert (facts.hidden, facts.labels) == (True, ("npm test", "select-object"))


PIECES = [*"a '\"`$(){}[]<>|&;#=,.\n-@%^~", "@'", "<#", "2>", "cmd /c ", "iex ", "ren ", "ni -Name ", "start ", "cd "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_first_command_is_found_whatever_follows_it(rest):
    tried = call(f"rm a.py\n{rest}")
    assert tried.runs(["rm a.py"])
    assert tried.edits[0].path == "a.py"


@pytest.mark.parametrize("piece", ["(", "{", '"$(', "[", "[;", "$a=", "iex ", "cmd /c ", "cmd /c ("])
def test_absurd_lines_end(piece):
    assert syntax.parse("ls;" + piece * 2_000, events.POWERSHELL)[0].words == ["ls"]
