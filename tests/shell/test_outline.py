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


@given(st.lists(st.sampled_from([*"\"'\\()`#<>&|; \n=/", "$(", "<<", "<<E\n", "\nE\n", "sh -c", "do", "A=", "make"])))
def test_any_line_gives_commands_with_words(pieces):
    assert all(outline("".join(pieces)))
