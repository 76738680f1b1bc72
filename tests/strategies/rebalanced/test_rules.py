"""Each strategy beside its paper's formula, written in plain NumPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from markets import hostile_markets, ragged_prices, random_market
from scipy.optimize import nnls

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import StrategyError, buy_and_hold, crp, eg, ons, soft_bayes, uniform_crp, universal

MARKET = random_market(150, 5, volatility=0.2)
LEARNERS = [eg, eg(eta=1e308), soft_bayes, soft_bayes(eta=1), ons, ons(beta=1e-320), universal(samples=50)]


def weights_of(rule, market=MARKET):
    return run(market, rule)[0].record.weights


def by_formula(update):
    rows = [np.full(5, 0.2)]
    for x in MARKET.relatives:
        w = update(rows[-1], x / (rows[-1] @ x))
        rows.append(w / w.sum())
    return np.array(rows)


def test_crp_earns_its_weights_in_every_round():
    mix = np.array([3, 0, 1, 0, 0]) / 4
    in_order, by_name = run(MARKET, [crp(weights=[3, 0, 1, 0, 0]), "crp:weights=S2:1/S0:3"])
    assert in_order.final_wealth == by_name.final_wealth == pytest.approx(np.prod(MARKET.relatives @ mix))
    assert (in_order.record.weights == mix).all()
    np.testing.assert_array_equal(weights_of(crp), weights_of(uniform_crp))
    with pytest.raises(StrategyError, match="2 entries for 5 assets"):
        run(MARKET, "crp:weights=0.5/0.5")


def test_rebalancing_harvests_a_stock_that_goes_nowhere():
    rebalanced, held = run(Market.from_relatives(np.array([[1, 2], [1, 0.5]] * 20)), [crp, buy_and_hold])
    assert rebalanced.final_wealth == pytest.approx((9 / 8) ** 20)
    assert held.final_wealth == pytest.approx(1)


@pytest.mark.parametrize("eta", [0, 0.05, 2])
def test_eg(eta):
    expected = by_formula(lambda w, g: w * np.exp(eta * g))
    np.testing.assert_allclose(weights_of(eg(eta=eta)), expected, rtol=1e-11)


@pytest.mark.parametrize("eta", [0, 0.05, 0.7, 1])
def test_soft_bayes(eta):
    expected = by_formula(lambda w, g: w * (1 - eta + eta * g))
    np.testing.assert_allclose(weights_of(soft_bayes(eta=eta)), expected, rtol=1e-11)


@pytest.mark.parametrize(("delta", "beta", "eta"), [(0.125, 1, 0), (1, 0.05, 0), (0.5, 0.5, 0.3)])
def test_ons(delta, beta, eta):
    a, b = np.eye(5), np.zeros(5)

    def project(_, g):
        """The paper's form: the point of the simplex nearest to δ A⁻¹ b in the norm of A."""
        a[:] += np.outer(g, g)
        b[:] += (1 + 1 / beta) * g
        offsets = np.linalg.cholesky(a).T @ (np.eye(5) - delta * np.linalg.solve(a, b)[:, None])
        nearest, _ = nnls(np.vstack([offsets, np.ones(5)]), np.eye(6)[-1])
        return (1 - eta) * nearest / nearest.sum() + eta / 5

    np.testing.assert_allclose(
        weights_of(ons(delta=delta, beta=beta, eta=eta)), by_formula(project), atol=1e-9
    )


@pytest.mark.parametrize("rule", [eg(eta=1), soft_bayes(eta=0.5)], ids=str)
def test_a_weight_too_small_for_a_float_comes_back(rule):
    weights = weights_of(rule, Market.from_relatives(np.array([[2.0, 1]] * 4000 + [[1, 2.0]] * 4000)))
    assert weights[4000, 1] < 1e-250
    assert weights[-1, 1] > 0.99


@pytest.mark.parametrize("rule", [eg, soft_bayes, ons], ids=str)
def test_identical_assets_keep_equal_weights(rule):
    twins = Market.from_relatives(np.tile(MARKET.relatives[:, :1], 7))
    np.testing.assert_allclose(weights_of(rule, twins), 1 / 7, atol=1e-11)


@given(hostile_markets() | ragged_prices())
def test_hostile_markets_and_settings_give_portfolios(market):
    for result in run(market, LEARNERS):
        assert not math.isnan(result.final_log_wealth)
        assert result.guarantee is None or result.guarantee.held


def test_a_long_wild_market_overflows_nothing():
    market = Market.from_relatives(10 ** np.random.default_rng(0).uniform(-3, 3, (100_000, 3)))
    for result in run(market, LEARNERS):
        assert math.isfinite(result.final_log_wealth)
        assert result.guarantee is None or result.guarantee.held
