import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from logwealth.strategies.maths.log_optimal import log_optimal


def solve(x, start=None, rows=None):
    x = np.array(x, float)
    weights = np.full(x.shape[1], 1 / x.shape[1]) if start is None else np.array(start, float)
    return weights, log_optimal(x, np.arange(len(x)) if rows is None else rows, weights)


def assert_optimal(x, weights, gap):
    """By concavity, no portfolio does better if no asset's mean of x/(w·x) is above 1."""
    x = np.array(x, np.longdouble)
    x = x[x.any(axis=1)]
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    assert 0 <= gap < 1e-9
    if len(x):
        certificate = len(x) * np.log((x / (x @ weights)[:, None]).mean(axis=0).max())
        assert certificate == pytest.approx(gap, abs=1e-10)


def test_a_horse_race_is_bet_in_proportion_to_wins_whatever_the_odds():
    rng = np.random.default_rng(0)
    winners = rng.integers(0, 40, 500)
    weights, _ = solve(np.diag(10 ** rng.uniform(-3, 3, 40))[winners])
    assert weights == pytest.approx(np.bincount(winners) / 500, abs=1e-10)


def test_kelly_stakes_his_edge_on_an_even_bet():
    weights, _ = solve([[1, 2]] * 6 + [[1, 0]] * 4)
    assert weights == pytest.approx([0.8, 0.2], abs=1e-10)


def test_no_rows_give_equal_weights():
    weights, gap = solve([[2, 1]], [1, 0], np.arange(0))
    assert (weights.tolist(), gap) == ([0.5, 0.5], 0)


def test_only_the_chosen_rows_count():
    x = [[2, 1, 1], [1, 9, 1], [1, 1, 3]]
    assert solve(x, rows=np.array([2]))[0].tolist() == [0, 0, 1]
    assert solve(x, rows=np.array([0, 0]))[0].tolist() == [1, 0, 0]


@pytest.mark.parametrize("start", [[0.25] * 4, [0.5, 0, 0.25, 0.25]])
@pytest.mark.parametrize("x", [np.ones((9, 4)), np.zeros((3, 4)), [[2] * 4, [0.3] * 4]])
def test_the_start_is_kept_when_no_choice_matters(x, start):
    weights, gap = solve(x, start)
    assert weights.tolist() == start
    assert gap < 1e-12


@pytest.mark.parametrize("volatility", [1e-7, 0.02, 0.5, 3, 30])
@pytest.mark.parametrize("shape", [(1, 7), (3, 60), (50, 1), (400, 30), (150, 200)])
def test_cold_and_warm_starts_reach_the_optimum(shape, volatility):
    rng = np.random.default_rng(1)
    x = np.exp(rng.normal(0, volatility, shape))
    for start in (None, np.eye(shape[1])[0], rng.dirichlet(np.ones(shape[1]))):
        assert_optimal(x, *solve(x, start))


@pytest.mark.parametrize("noise", [0, 1e-14, 1e-10, 1e-7, 1e-4])
def test_assets_that_copy_or_blend_others(noise):
    rng = np.random.default_rng(2)
    for _ in range(20):
        x = np.exp(rng.normal(0, 0.3, (200, 4)))
        x = np.hstack([x, x, x @ rng.dirichlet(np.ones(4), 4).T]) * np.exp(rng.normal(0, noise, (200, 12)))
        for start in (None, rng.dirichlet(np.ones(12))):
            assert_optimal(x, *solve(x, start))


@given(
    arrays(
        np.float64,
        st.tuples(st.integers(1, 30), st.integers(1, 8)),
        elements=st.sampled_from([0, 1e-3, 0.5, 1, 2, 1e3]) | st.floats(0.2, 5),
    ),
    st.integers(0, 7),
)
def test_zeros_and_ties(x, corner):
    for start in (None, np.eye(x.shape[1])[corner % x.shape[1]]):
        assert_optimal(x, *solve(x, start))
