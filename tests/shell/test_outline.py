import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.shell import programs, syntax
from sessionwatch.shell.outline import outline


@pytest.mark.parametrize(
    "line",
    [
        "cd web && npm run build 2>&1 | tail -5",
        "git -C api push; echo done || true",
        "CI=1 ./node_modules/.bin/jest --ci > /tmp/out 2>/dev/null &",
        "sudo -u db env A=1 psql < dump.sql",
        'git commit -m "don\'t; npm install" && git push',
        "echo 'say \"hi\"; make' | tee log",
        "cat > x.py <<'EOF' && python x.py\nimport os; it's\nmake\nEOF\nruff check",
        "# don't run make\npytest # nor this; make",
        "for f in $(git ls-files); do ruff check $f; done",
        "(cd web && npm test)",
        "bash -lc 'cargo test | tail'",
        "make \\\n  test",
        "find . -exec rm {} \\; && go vet",
    ],
)
def test_it_names_the_programs_that_the_exact_parser_does(line):
    exact = [programs.label(command.words) for command in syntax.parse(line) if command.words]
    assert [programs.label(words) for words in outline(line)] == exact


COMMANDS = st.sampled_from(
    [
        *("make test", "CI=1 npm ci", "./bin/pytest -q", "sudo go vet", "git commit -m 'a; make'", 'echo "it\'s | x"'),
        *("cargo build 2>&1", "ruff check > out", "(cd web && yarn)", "bash -c 'pip list'", "ls $(git ls-files)"),
    ]
)


@given(st.lists(st.tuples(COMMANDS, st.sampled_from([" && ", "; ", " | ", "\n", " || "])), min_size=1, max_size=5))
def test_it_names_the_same_programs_however_commands_are_joined(parts):
    line = "".join(command + separator for command, separator in parts) + "true"
    exact = [programs.label(command.words) for command in syntax.parse(line) if command.words]
    assert sorted(map(programs.label, outline(line))) == sorted(exact)


@given(st.lists(st.sampled_from([*"\"'\\()`#<>&|; \n=/", "$(", "<<", "<<E\n", "\nE\n", "sh -c", "do", "A=", "make"])))
def test_a_first_command_is_found_whatever_follows_it(pieces):
    assert ["tox", "run"] in outline("tox run\n" + "".join(pieces))
