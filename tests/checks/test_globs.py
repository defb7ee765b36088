import random

import pytest
from pathspec import GitIgnoreSpec

from sessionwatch.checks.matching import matches, matches_any

NAMES = ("a", "b", "gen", "a.js", "a.ts", "b.cs", "ab", "a-b", ".env", "x*")
PARTS = (*NAMES[:-1], "*", "?", "*.[jt]s", "[a-b]", "[!a]*", "[^b].ts", "a?", "*b*", "a[-x]b", "x\\*", "**")


def random_glob(generator):
    parts = generator.choices(PARTS, k=generator.randint(1, 3))
    return generator.choice(["", "", "/"]) + "/".join(parts)


def test_a_glob_names_the_files_that_gitignore_would():
    generator = random.Random(1)
    named = 0
    for _ in range(1500):
        glob = random_glob(generator)
        spec = GitIgnoreSpec.from_lines([glob])
        for _ in range(8):
            path = "/".join(generator.choices(NAMES, k=generator.randint(1, 4)))
            # `gen/**` names `gen` itself too, since removing the folder changes what is in it.
            expected = spec.match_file(path)
            is_the_folder = glob.endswith("/**") and spec.match_file(f"{path}/file")
            assert matches(glob, path) is expected or (is_the_folder and not expected), (glob, path)
            named += expected
    assert named > 1000


@pytest.mark.parametrize(
    ("globs", "path", "expected"),
    [
        (["*.[jt]s"], "src/a.js", True),
        (["*.[jt]s"], "src/a.cs", False),
        (["app/[id]/*.tsx"], "app/[id]/page.tsx", True),
        (["app/[...slug]*"], "app/[...slug].tsx", True),
        (["gen/**"], "gen", True),
        (["*/**"], "README.md", False),
        (["src/**", "!*.test.ts"], "src/a.test.ts", False),
        (["src/**", "!*.test.ts"], "src/a.ts", True),
        (["src/**", "!src/gen", "src/gen/keep.ts"], "src/gen/keep.ts", True),
        (["src/**", "!src/gen"], "src/gen/a.ts", False),
        (["!*.md"], "a.ts", False),
        (["{src,lib}/*.{c,h}"], "lib/a.h", True),
        (["Gen/**"], "gen/a", False),
    ],
)
def test_lists_choices_and_brackets(globs, path, expected):
    assert matches_any(globs, path) is expected


def test_case_can_be_ignored():
    assert matches_any(["Gen/*.PY"], "gEN/a.py", ignore_case=True)


def test_many_stars_and_choices_are_no_trouble():
    assert not matches("*a" * 90 + "b", "a" * 250)
    assert not matches("{a,b}" * 40, "c")
