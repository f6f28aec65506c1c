import numpy as np
import pytest
from scipy.stats import binom

from esn_core.analysis.statistics import Estimate, difference, estimate, holm, verdict

# Cushny and Peebles' hours of extra sleep, as Student used them.
FIRST = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
SECOND = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


def test_students_data_paired():
    found = difference(dict(enumerate(FIRST)), dict(enumerate(SECOND)))
    assert (found.paired, found.seeds) == (True, 10)
    assert (*found.estimate, found.p, found.effect) == pytest.approx((1.58, 0.7001, 2.4599, 0.002833, 0.797), rel=1e-3)
    assert estimate(np.subtract(SECOND, FIRST)) == pytest.approx(found.estimate)


def test_students_data_on_different_seeds():
    found = difference(dict(enumerate(FIRST)), dict(enumerate(SECOND, 100)))
    assert not found.paired
    assert (*found.estimate, found.p) == pytest.approx((1.58, -0.2055, 3.3655, 0.07939), rel=1e-3)


def test_too_few_seeds_or_no_spread():
    assert difference({0: 1, 1: 2}, {0: 5, 1: 7}).p is None
    assert difference({}, dict(enumerate(FIRST))).p is None
    assert difference(dict.fromkeys(range(4), 1), dict.fromkeys(range(4), 1)).p == 1
    assert difference(dict.fromkeys(range(4), 1), dict.fromkeys(range(4), 2)).p == 1 / 8


def test_holm():
    assert holm([0.01, None, 0.04, 0.03, 0.005]) == pytest.approx([0.03, None, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(("seeds", "offset"), [(3, 0), (10, 0), (5, 100)])
def test_identical_conditions_are_seldom_called_different(rng, seeds, offset):
    trials, alarms = 300, 0
    for _ in range(trials):
        measures = rng.lognormal(0, 0.5, (4, 2, seeds))
        p_values = [difference(dict(enumerate(a)), dict(enumerate(b, offset))).p for a, b in measures]
        alarms += min(holm(p_values)) <= 0.05
    assert alarms <= binom.ppf(0.95, trials, 0.05)


@pytest.mark.parametrize(
    ("interval", "expected"),
    [((2.6, 3.4), "supported"), ((3.6, 5), "not supported"), ((1, 2.5), "not supported"), ((3, 4), "inconclusive")],
)
def test_a_verdict_needs_the_whole_interval(interval, expected):
    assert verdict(Estimate(np.mean(interval), *interval), 2.5, 3.5) == expected
    assert verdict(None, 2.5, 3.5) == "inconclusive"
