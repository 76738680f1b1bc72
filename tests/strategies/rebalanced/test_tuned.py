"""The rates that set themselves, beside their formulas in plain NumPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from markets import hostile_markets, random_market
from scipy.special import logsumexp, softmax

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import eg, soft_bayes, uniform_crp

TUNED = [eg(eta="tuned"), soft_bayes(eta="tuned")]
MARKET, LN_N = Market.from_relatives(random_market(300, 5).relatives ** 25), math.log(5)


def test_eg_is_adahedge_on_the_gradients():
    result = run(MARKET, TUNED[0])[0]
    sums, weights, gaps, variance, widest = np.zeros(5), np.full(5, 0.2), 0.0, 0.0, 0.0
    for t, x in enumerate(MARKET.relatives):
        assert result.record.weights[t] == pytest.approx(weights, abs=1e-9)
        r = x / (weights @ x) - 1
        gaps += logsumexp(LN_N / gaps * r, b=weights) * gaps / LN_N if t else r.max()
        sums, variance, widest = sums + r, variance + weights @ r**2, max(widest, np.ptp(r))
        weights = softmax(LN_N / gaps * sums)
    bound = 2 * math.sqrt(variance * LN_N) + widest * (2 + 4 / 3 * LN_N)
    assert result.guarantee.bound[-1] == pytest.approx(bound)


def test_soft_bayes_lowers_its_rate_and_flattens_its_weights():
    result = run(MARKET, TUNED[1])[0]
    weights, shortfalls, eta = np.full(5, 0.2), np.zeros(5), 0.5
    for t, x in enumerate(MARKET.relatives):
        assert result.record.weights[t] == pytest.approx(weights, abs=1e-9)
        r = x / (weights @ x) - 1
        shortfalls += r - np.log1p(eta * r) / eta
        assert result.guarantee.bound[t] == pytest.approx(LN_N / eta + shortfalls.max())
        coming = min(eta, max(LN_N / shortfalls.max(), math.sqrt(LN_N / (10 * (t + 1)))))
        weights, eta = softmax(np.log(weights * (1 + eta * r)) * coming / eta), coming
    assert eta < 0.3


@given(hostile_markets(zeros=False))
def test_they_keep_their_bounds_against_the_best_crp_so_far(market):
    for result in run(market, TUNED):
        assert result.guarantee.held
        for t in range(0, market.rounds, 5):
            best = run(market.head(t + 1), "best-crp")[0].final_log_wealth
            assert best - result.record.log_wealth[t] <= result.guarantee.bound[t] + 1e-9


@pytest.mark.parametrize("rule", TUNED, ids=str)
def test_a_player_that_learns_nothing_would_be_caught(rule):
    market = Market.from_relatives(np.tile([1.02, 1, 1], (2000, 1)))
    assert run(market, rule)[0].guarantee.held
    assert not rule.check(run(market, uniform_crp)[0].record).held


@pytest.mark.parametrize("rule", TUNED, ids=str)
def test_regret_stays_below_the_root_of_the_rounds_in_a_horse_race(rule):
    winners = np.random.default_rng(0).choice(3, 20_000, p=[0.7, 0.25, 0.05])
    claim = run(Market.from_relatives(3 * np.eye(3)[winners]), rule)[0].guarantee
    assert claim.held and claim.regret[-1] < math.sqrt(20_000)


def test_the_bounds_on_a_real_market_are_under_a_fifth_of_the_defaults(classic):
    results = run(classic("nyse-o"), [*TUNED, eg, soft_bayes])
    bounds = [result.guarantee.bound[-1] for result in results]
    assert bounds[0] < bounds[2] / 5 and bounds[1] < bounds[3] / 5
