"""Each bound holds on hostile markets, against every CRP, and some market comes close to it."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import hostile_markets, random_market

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import best_crp, eg, ons, soft_bayes, uniform_crp, universal

RATES = st.sampled_from([1e-3, 0.05, 0.5, 0.99])


def repeated(rows, times):
    return Market.from_relatives(np.tile(np.array(rows, float), (times, 1)))


def assert_holds(market, rule):
    """Also against the best CRP of each round so far, which is harder to match than the final one."""
    result = run(market, rule)[0]
    assert result.guarantee.against == "best-crp"
    assert result.guarantee.held
    for t in range(0, market.rounds, 3):
        best = run(market.head(t + 1), best_crp)[0].final_log_wealth
        assert best == -math.inf or best - result.record.log_wealth[t] <= result.guarantee.bound[t] + 1e-9


def share_of_bound(market, rule):
    guarantee = run(market, rule)[0].guarantee
    assert guarantee.held
    return guarantee.regret_at(-1) / guarantee.bound[-1]


@given(hostile_markets(), RATES | st.just(10.0))
def test_eg_keeps_its_bound(market, eta):
    assert_holds(market, eg(eta=eta))


@given(hostile_markets(), RATES)
def test_soft_bayes_keeps_its_bound(market, eta):
    assert_holds(market, soft_bayes(eta=eta))


@given(hostile_markets(), st.integers(0, 5))
def test_universal_keeps_covers_bound(market, seed):
    assert_holds(market, universal(seed=seed))


@pytest.mark.parametrize("rule", [eg(eta=0.2), soft_bayes(eta=0.2)], ids=str)
def test_a_stock_that_edges_ahead_costs_nearly_ln_n_over_eta(rule):
    assert share_of_bound(repeated([[1.005, 1, 1, 1]], 12_000), rule) > 0.99


def test_a_seesaw_costs_eg_nearly_its_second_term():
    assert share_of_bound(repeated([[1.1, 0.9], [0.9, 1.1]], 50_000), eg(eta=1)) > 0.98


def test_a_seesaw_costs_soft_bayes_nearly_half_its_second_term():
    """The theorem bounds ln(1+y) below by y - y²/(1-η), where y - y²/2 is the truth for small y."""
    assert share_of_bound(repeated([[1.5, 0.5], [0.5, 1.5]], 100_000), soft_bayes(eta=0.05)) > 0.45


def test_the_bounds_are_the_papers_formulas():
    relatives = np.array([[1e-3, 1, 1]] * 30 + [[1e3, 1e-3, 1e-3]] * 30)
    by_eg, by_soft_bayes = run(Market.from_relatives(relatives), [eg(eta=0.1), soft_bayes(eta=0.1)])
    spans = np.ptp(relatives, axis=1) / by_eg.record.growth
    assert by_eg.guarantee.bound == pytest.approx(10 * math.log(3) + np.cumsum(spans**2) / 80)
    variation = np.cumsum((relatives / by_soft_bayes.record.growth[:, None] - 1) ** 2, axis=0).max(axis=1)
    at_worst = 3 * np.arange(1, 61)
    assert (variation < at_worst).any() and (variation > at_worst).any()
    assert by_soft_bayes.guarantee.bound == pytest.approx(
        10 * math.log(3) + np.minimum(variation, at_worst) / 9
    )


def test_a_stock_that_loses_nearly_all_each_round_costs_universal_its_whole_bound():
    guarantee = run(repeated([[1, 1e-9]], 3000), universal)[0].guarantee
    assert guarantee.held
    assert guarantee.regret == pytest.approx(np.log(np.arange(2, 3002)), abs=1e-8)


@pytest.mark.parametrize("rest", [1e-9, 1e-3, 0.1])
def test_a_stock_that_takes_nearly_all_costs_sampled_universal_nearly_its_whole_bound(rest):
    assert share_of_bound(repeated([[1, rest, rest, rest]], 500), universal) > 0.999 - rest


@pytest.mark.parametrize("rule", [eg(eta=0.5), soft_bayes(eta=0.5), universal], ids=str)
@pytest.mark.parametrize("row", [[1.02, 1], [1.02, 1, 1]])
def test_a_player_that_learns_nothing_would_be_caught(rule, row):
    lazy = run(repeated([row], 2000), uniform_crp)[0].record
    assert not rule.check(lazy).held


@pytest.mark.parametrize("rule", [eg(eta=0), soft_bayes(eta=0), soft_bayes(eta=1), ons], ids=str)
def test_nothing_is_claimed_without_a_theorem(rule):
    assert run(random_market(), rule)[0].guarantee is None


def test_on_a_constant_market_the_default_ons_has_linear_regret_and_delta_1_has_none():
    default, other = run(repeated([[1.01, 1]], 10_000), [ons, ons(delta=1)], against=best_crp)
    assert np.diff(default.regret)[1000:] == pytest.approx(math.log(1.01))
    assert other.regret.iloc[1000:].to_numpy() == pytest.approx(0.2525, abs=1e-4)
