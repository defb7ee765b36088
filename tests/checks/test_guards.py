import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.checks.calls import Call
from sessionwatch.checks.matching import matches
from sessionwatch.core import events
from sessionwatch.shell import programs, syntax
from sessionwatch.shell.command import MAX_DEPTH

RUNS_NPM_INSTALL = [
    "npm install",
    "npm install left-pad",
    "  npm   install\t-D x",
    "cd web && npm install",
    "cd web;npm install",
    "false || npm install",
    "yes | npm install",
    "npm install | tail -3",
    "echo one\nnpm install",
    "sleep 1 & npm install",
    "CI=1 npm install",
    'A="b c" D=e npm install',
    "sudo npm install",
    "sudo -u web -E npm install",
    "env npm install",
    "env -i A=b npm install",
    "/usr/bin/env CI=1 /usr/local/bin/npm install",
    "/usr/bin/npm install",
    "(cd web && npm install)",
    "(npm install)",
    "{ npm install; }",
    "echo $(npm install)",
    'echo "done: $(npm install)"',
    "echo `npm install`",
    "bash -c 'npm install'",
    'bash -lc "cd web && npm install"',
    "sudo sh -e -o pipefail -c 'npm install'",
    """bash -c "sh -c 'npm install'" """,
    "eval 'npm install'",
    "if true; then npm install; fi",
    "for d in a b; do npm install; done",
    "time npm install",
    "timeout 60 npm install",
    "nohup npm install &",
    "npm \\\n  install",
    "'npm' \"install\"",
    ">log 2>&1 npm install",
    "npm install>log",
    "npm --prefix web install",
    "cat <<EOF\ntext\nEOF\nnpm install",
    "cat <<'EOF' && npm install\ntext\nEOF",
    "echo it\\'s && npm install",
    "echo a#b; npm install",
    "diff <(npm install) x",
    "case $x in a) npm install;; esac",
]
NEAR_MISSES = [
    'git commit -m "drop npm install"',
    "git commit -m 'a; npm install'",
    'git commit -m "a && npm install"',
    'git commit -m "first line\nnpm install"',
    'git commit -m "say \\"x\\"; npm install"',
    "git commit -m 'use `npm install`'",
    'git commit -m "use \\`npm install\\`"',
    "git commit -m \"$(cat <<'EOF'\nIt's done (really).\nnpm install\nEOF\n)\"",
    "echo npm install",
    "echo '$(npm install)'",
    "echo $'a\\'; npm install'",
    "echo a \\; npm install",
    "echo a \\\n npm install",
    "grep -r 'npm install' .",
    "grep npm install",
    "man npm install",
    "cat <<EOF\nnpm install\nEOF",
    "cat <<-'EOF' > notes\n\tnpm install\n\tEOF",
    "cat <<A <<B\nx\nA\nnpm install\nB",
    "cat <<EOF\n EOF\nnpm install\nEOF",
    "cat <<< 'npm install'",
    "# npm install",
    "ls # then; npm install",
    "pnpm install",
    "npm installer",
    "npm install-test",
    "npm uninstall x",
    "npm run install",
    "npm help install",
    "npm",
    "npm; install",
    "npx npm install",
    "my-npm install",
    "npm/install",
    "NPM='npm install'",
    "A=npm install",
    "steps=(npm install)",
    "alias i='npm install'",
    "bash -c 'echo npm install'",
    "bash script.sh npm install",
    "bash script.sh -c 'npm install'",
    "python -c 'npm install'",
    "ssh host npm install",
    "docker run node npm install",
    "sudo echo npm install",
    "sudo -u npm install",
    "command -v npm install",
    "for word in npm install; do echo $word; done",
    "echo ${x:-; npm install}",
    "echo > npm install",
    "echo $(date) npm install",
]


def call(command="", path="", cwd="/shop", action=events.EDIT):
    return Call(
        events.Event(events.CALL, command=command, paths=(path,) if path else (), action=action, cwd=cwd), ["/shop"]
    )


@pytest.mark.parametrize("line", RUNS_NPM_INSTALL + NEAR_MISSES)
def test_a_prefix_matches_by_structure(line):
    assert call(line).runs(["npm install"]) is (line in RUNS_NPM_INSTALL)


@pytest.mark.parametrize(
    ("prefix", "line", "expected"),
    [
        ("git push", "git -C api -c a=b push origin", True),
        ("git push", "git stash push", False),
        ("git push --force", "git push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("git commit --no-verify", "git commit -m --no-verify", False),
        ("rm -rf", "rm -fr build", True),
        ("rm -rf", "rm -r -- -f", False),
        ("python -m pip", "python -m pip install x", True),
        ("python -m pip", "python -m pytest pip", False),
        ("sudo", "cd x && sudo make", True),
        ("sudo", "echo sudo", False),
        ("sudo pip", "pip install x", False),
        ("make 'a b'", 'make "a b" c', True),
    ],
)
def test_flags_and_options(prefix, line, expected):
    assert call(line).runs([prefix]) is expected


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("gen/**", "gen/a/b.ts", True),
        ("gen/**", "src/gen/b.ts", False),
        ("gen/", "src/gen/b.ts", True),
        ("src/gen", "src/gen/b.ts", True),
        ("src/gen", "src/generic.ts", False),
        ("*.lock", "web/uv.lock", True),
        ("*.lock", "uv.lock.md", False),
        ("src/*.py", "src/a/b.py", False),
        ("src/**/*.py", "src/b.py", True),
        ("**/*.{ts,tsx}", "a/b.tsx", True),
        ("a?.txt", "a.txt", False),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
    ],
)
def test_globs(glob, path, expected):
    assert matches(glob, path) is expected


@pytest.mark.parametrize(
    ("tried", "expected"),
    [
        (call(path="/shop/gen/a.ts"), True),
        (call(path="../gen/a.ts", cwd="/shop/src"), True),
        (call(path="/shop/src/../gen/a.ts"), True),
        (call(path="/shop/gen/a.ts", action=events.READ), False),
        (call(path="/shopping/gen/a.ts"), False),
        (call("echo x >> gen/a.ts"), True),
        (call("cd gen && sed -i s/a/b/ a.ts"), True),
        (call("rm -f gen/a.ts"), True),
        (call("cp gen/a.ts /tmp/a.ts"), False),
        (call("sed -n 1p gen/a.ts"), False),
        (call("echo 'x > gen/a.ts'"), False),
    ],
)
def test_a_path_guard_is_about_changes(tried, expected):
    assert bool(tried.edits_of(["gen/**"])) is expected


@pytest.mark.slow
@given(
    st.lists(st.sampled_from([*"ab '\"`\\$(){}<>|&;#=\n-", "<<", "EOF", "bash -c ", "sudo ", "$(", "eval "])).map(
        "".join
    )
)
def test_any_line_parses(line):
    assert all(
        command.words or command.writes or command.spellings or command.assignments for command in syntax.parse(line)
    )


@given(
    st.lists(st.lists(st.text(st.characters(exclude_characters="\0")), max_size=4), min_size=1, max_size=4),
    st.sampled_from([" && ", "; ", " | ", "\n", " || "]),
    st.sampled_from([lambda line: line, lambda line: f"( {line} )", lambda line: f"bash -c {shlex.quote(line)}"]),
)
def test_quoted_words_come_back_as_they_were(arguments, separator, wrap):
    commands = [["tool", *words] for words in arguments]
    found = syntax.parse(wrap(separator.join(map(shlex.join, commands))))
    assert [command.words for command in found if command.words] == commands


@pytest.mark.parametrize(
    "line", ["(" * 50_000, "$(" * 50_000, '"$(' * 50_000, "eval " * 30_000, "a" * 5_000_000], ids=range(5)
)
def test_absurd_lines_are_bounded(line):
    assert len(syntax.parse(line)) <= MAX_DEPTH + 1


def test_only_known_words_are_named():
    found = programs.labels(syntax.parse("git -C x push origin && ./hunter2 && npm hunter2"))
    assert [label.partition("#")[0] for label in found] == ["git push", "", "npm "]
    assert "hunter2" not in str(found)
