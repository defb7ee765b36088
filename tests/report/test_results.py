"""The rule that turns counts into a result."""

from fractions import Fraction
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.report.results import Counts, Rate, fisher

RATES = st.integers(0, 40).flatmap(lambda chances: st.builds(Rate, st.integers(0, chances), st.just(chances)))


@pytest.mark.parametrize(
    ("before", "after", "heeded", "result"),
    [
        ((1, 3), (0, 5), 0, "too-early"),
        ((1, 1), (0, 500), 0, "too-early"),  # its only earlier case is the one that made it
        ((0, 0), (0, 500), 0, "too-early"),
        ((3, 3), (0, 4), 0, "too-early"),  # 2 of 2 against 0 of 4 is 1 in 15
        ((3, 3), (0, 5), 0, "helping"),
        ((4, 4), (0, 3), 0, "too-early"),  # exactly 1 in 20
        ((6, 9), (0, 12), 0, "helping"),
        ((601, 1001), (400, 1000), 0, "not-helping"),  # a sure fall, but not by half
        ((601, 1001), (300, 1000), 0, "helping"),
        ((4, 8), (3, 12), 0, "too-early"),  # halved, but it could be luck
        ((4, 8), (3, 11), 0, "not-helping"),
        ((3, 3), (4, 4), 0, "too-early"),
        ((1, 9), (2, 5), 0, "too-early"),
        ((0, 0), (3, 5), 0, "not-helping"),
        ((0, 0), (0, 2), 2, "too-early"),
        ((0, 0), (0, 3), 3, "helping"),
        ((0, 0), (2, 5), 3, "helping"),
        ((0, 0), (3, 6), 3, "not-helping"),
        ((1, 9), (3, 7), 4, "helping"),
    ],
)
def test_result(before, after, heeded, result):
    assert Counts(Rate(*before), Rate(*after), heeded).result == result


def test_a_delivery_that_never_acted_earns_no_credit_but_can_still_fail():
    assert Counts(Rate(9, 9), Rate(0, 30), never_acted=True).result == "too-early"
    assert Counts(Rate(9, 9), Rate(9, 9), never_acted=True).result == "not-helping"


@given(RATES, RATES)
def test_fisher_agrees_with_exact_arithmetic(before, after):
    recurred = before.recurred + after.recurred
    ways = sum(comb(after.chances, k) * comb(before.chances, recurred - k) for k in range(after.recurred + 1))
    exact = Fraction(ways, comb(before.chances + after.chances, recurred))
    assert fisher(before, after) == pytest.approx(float(exact), abs=1e-9)


@pytest.mark.parametrize(
    ("before", "after", "heeded", "needed"),
    [
        ((3, 3), (0, 2), 0, 3),
        ((3, 9), (0, 5), 0, 21),
        ((0, 0), (0, 2), 2, 1),
        ((3, 9), (2, 2), 0, 3),
        ((1, 9), (0, 5), 0, None),
    ],
)
def test_chances_needed(before, after, heeded, needed):
    assert Counts(Rate(*before), Rate(*after), heeded).chances_needed() == needed


def test_where_the_present_rate_would_never_settle_it_clean_chances_may():
    counts = Counts(Rate(3, 3), Rate(1, 3))
    assert (counts.chances_needed(), counts.clean_chances_needed()) == (None, 7)
