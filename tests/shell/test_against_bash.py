"""Random lines are run by the real bash in a scratch folder, and what it did is held against what we foretold."""

import random
import subprocess
from pathlib import Path

import pytest

from sessionwatch.checks.calls import Call
from sessionwatch.core import events

FOLDERS = ("gen", "src", "src/deep", "my docs")
SEPARATORS = (" && ", "; ", "\n", " &&\n")


class Lines:
    """Makes lines in which every command succeeds. Each file is used once, so that its fate is plain."""

    def __init__(self, seed, root):
        self.random = random.Random(seed)
        self.root = root
        self.count = 0

    def name(self):
        self.count += 1
        return f"f{self.count}"

    def existing(self):
        """The name of a file that is in every folder."""
        name = self.name()
        for folder in (".", *FOLDERS):
            (self.root / folder / name).write_text("old\n")
        return name

    def folder(self):
        folder = self.random.choice(FOLDERS)
        return self.random.choice([f"'{self.root}/{folder}'", f'"$TOP/{folder}"', f'"${{TOP}}"/src/../"{folder}"'])

    def simple(self):
        new, old, folder = self.name(), self.existing(), self.folder()
        return self.random.choice(
            [
                *(f"cd {folder}", f"cd -- {folder}", "cd - >/dev/null", f"pushd {folder} >/dev/null"),
                *('cd "$TOP" && cd src', 'cd "$TOP"/src/deep && cd ..', f"true || cd {folder}", f"cd {folder} || exit"),
                f"pushd {folder} >/dev/null && touch {new} && popd >/dev/null",
                *(f"cd {folder} | true", f"true | cd {folder}", f"echo $(cd {folder}; touch {new})"),
                *(f"echo x > {new}", f"echo x >> ./{old}", f"echo x | tee -a {new}", f'touch "$PWD/{new}"'),
                *(f"rm -f -- {old}", f"rm {folder}/{old}", f"mv {old} {new}", f"cp {old} {new}", f"touch {new}{{a,b}}"),
                *(f"sed -i s/old/{new}/ {old}", f"sed -i -e s/old/a/ -e s/a/{new}/ {old}", f"sed -n 1p {old}"),
                *(f"truncate -s 0 {old}", f"touch -r {old} {new}", f"cat {old} 2>&1", f"echo 'rm {old} > {new}'"),
                *(f'F={new} && touch "$F.txt"', f"for F in {new} {new}b; do touch $F; done", f"[[ b > a{new} ]]"),
                *(f"env -C {folder} touch {new}", f"{{ cd {folder}; ls; }} > {new}", f'touch "$OUTSIDE/{new}"'),
                f'touch {new} && cp {new} "$TOP"/spare/ && mv -t "$TOP"/spare {old}',
                f'pwd > "$TOP/{new}.where"',
            ]
        )

    def line(self, depth=0):
        line = ""
        for _ in range(self.random.randint(1, 4)):
            if line:
                line += self.random.choice(SEPARATORS)
            if depth < 2 and self.random.random() < 0.3:
                shape = self.random.choice(["( {} )", "{{ {}; }}", "if true; then {}; fi", "{{ {}; }} | cat"])
                line += shape.format(self.line(depth + 1))
            else:
                line += self.simple()
        return line


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("seed", range(60))
def test_folders_and_changed_paths_are_those_of_bash(tmp_path, seed):
    root, outside = tmp_path.resolve() / "shop", tmp_path / "outside"
    for folder in (outside, *(root / name for name in (*FOLDERS, "spare"))):
        folder.mkdir(parents=True)
    lines = Lines(seed, root)
    line = f"TOP='{root}'; cd .; {lines.line()}; {lines.line()}; pwd > \"$TOP/last.where\""
    call = Call(events.Event(events.CALL, action=events.RUN, command=line, cwd=str(root)), [str(root)])
    foretold = {edit.path: call.folder(edit.command) for edit in call.edits}

    before = contents(root)
    environment = {"PATH": "/usr/bin:/bin", "OUTSIDE": str(outside)}
    done = subprocess.run(["bash", "-c", line], cwd=root, env=environment, capture_output=True, text=True)
    assert not done.stderr, line
    after = contents(root)

    assert set(foretold) == {path for path in {*before, *after} if before.get(path) != after.get(path)}, line
    places = {path: Path(text.strip()) for path, text in after.items() if path.endswith(".where")}
    assert {path: root / foretold[path] for path in places} == places, line
