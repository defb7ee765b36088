import pytest

from sessionwatch.report.report import build_report
from support.records import Records, ago


@pytest.fixture
def records(project):
    return Records(project)


def concerns(records):
    [entry] = build_report(records.save()).rows
    return entry.concerns


def test_contradicted(records):
    records.lesson(contradictions=[{"session": "abc", "date": ago(1)[:10]}])
    assert concerns(records) == {"contradicted": "contradicted in 1 session"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [("x..", "xxx....", ["not-helping"]), ("", "xxx..", ["not-helping"]), ("", "xxx....", []), ("x", "xxxx", [])],
)
def test_not_helping(records, before, after, expected):
    lesson = records.lesson()
    for days_ago, marks in ((25, before), (10, after)):
        for mark in marks:
            records.session(days_ago).review(saw=lesson if mark == "x" else None)
    assert list(concerns(records)) == expected


@pytest.mark.parametrize(
    ("last_used", "sessions", "expected"),
    [(70, 20, {"unused": "unused in the last 20 sessions"}), (70, 19, {}), (50, 30, {})],
)
def test_unused_takes_both_time_and_work(records, last_used, sessions, expected):
    records.lesson(programs=["git push"], days_ago=90)
    records.session(last_used).run("git push")
    for _ in range(sessions):
        records.session(10).run("pytest")
    assert concerns(records) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"delivery": {"as": "guard", "commands": ["npm install"]}}, []),
        ({"delivery": {"as": "guard", "paths": ["dist/**"], "ask": True}}, []),
        ({"checks": [{"at": "edit", "match": ["*.ts"], "if": {"text": [": any"]}, "then": "hold"}]}, []),
        ({"checks": [{"at": "command", "match": ["gh pr"], "unless": {"ran": ["make"]}, "then": "hold"}]}, ["unused"]),
    ],
)
def test_a_prohibition_that_is_always_obeyed_is_not_stale(records, fields, expected):
    records.lesson(days_ago=90, **fields)
    for _ in range(25):
        records.session(10).run("pnpm add")
    assert list(concerns(records)) == expected


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("lesson", "gone"),
    [
        ({"action": "Run `scripts/gen.sh` first."}, "scripts/gen.sh"),
        ({"action": "Run ./scripts/gen.sh."}, "scripts/gen.sh"),
        ({"action": "Run gen.sh, then read api/cart.py:12"}, "gen.sh"),
        ({"steps": ["Edit the Makefile"]}, "Makefile"),
        ({"delivery": {"as": "rule", "paths": ["scripts/**/*.sh"]}}, "scripts/**/*.sh"),
        ({"delivery": {"as": "rule", "paths": ["api/**"]}}, None),
        ({"action": "Keep cart.py small"}, None),  # it only moved
        ({"action": "Use Node.js 22 and/or origin/main, e.g. on CI"}, None),
        ({"action": "Never commit .env"}, None),
        ({"action": "See https://example.invalid/scripts/gen.sh"}, None),
    ],
)
def test_naming_a_file_that_is_gone(records, project, lesson, gone, is_committed):
    for name in ("scripts/gen.sh", "Makefile", ".env", "api/old.py", "cart.py"):
        project.write(name, name)
    project.commit()
    project.git("mv", "cart.py", "api/cart.py")
    project.git("rm", "-q", "scripts/gen.sh", "Makefile", ".env", "api/old.py")
    project.write(".gitignore", ".env\n")
    if is_committed:
        project.commit()
    records.lesson(**lesson)
    assert concerns(records) == ({"file-gone": f"names {gone}, which is gone"} if gone else {})
