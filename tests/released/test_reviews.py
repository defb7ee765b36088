"""What release 1.1 had judged still counts, before and after it moves into the one table."""

import json

import pytest

from support.released import Released
from support.reviews import apply, prepare

STATE = ".ai-engineering/state/sessionwatch"


@pytest.mark.slow
def test_judged_groups_and_rules_outlast_the_next_review(home):
    old = Released(home, "1.1")
    grouped = json.loads(old.read(f"{STATE}/grouped.json"))
    audited = json.loads(old.read(f"{STATE}/audited.json"))
    reasons = [passage["reason"] for passage in audited.values() if "reason" in passage]
    assert grouped
    assert reasons

    def judged():
        audit = old.cli("audit", "--json").json
        return audit["remaining"], audit["passed_over"], [rule["reason"] for rule in audit["unchecked"]]

    before = judged()
    assert before[0::2] == (0, reasons)
    prepare(old)
    apply(old)
    assert judged() == before
    assert not (old.root / STATE / "grouped.json").exists()
    for session, members in grouped.items():
        assert json.loads(old.read(f"{STATE}/reviewed/{session}.json"))["grouped"].items() >= members.items()
