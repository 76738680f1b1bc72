"""The ledger against a broker who counts shares."""

import numpy as np
import pandas as pd
import pytest
from broker import broker, scripted
from hypothesis import given
from hypothesis import strategies as st
from markets import hostile_markets, ragged_prices, random_market

from logwealth.backtest import BacktestError, Frictions, run
from logwealth.data import Market


@given(
    ragged_prices(),
    st.sampled_from([0, 10, 500]),
    st.sampled_from(["daily", "weekly", "monthly"]),
    st.integers(0, 3),
    st.booleans(),
    st.integers(0, 1000),
)
def test_the_ledger_equals_counting_shares(prices, cost_bps, rebalance, delay, all_in, seed):
    random = np.random.default_rng(seed)
    assets = prices.shape[1]
    targets = random.dirichlet(np.ones(assets), len(prices))
    if all_in:
        targets = np.eye(assets)[targets.argmax(axis=1)]
    market = Market.from_prices(prices, trust_prices=True)
    result = run(market, scripted(targets), cost_bps=cost_bps, rebalance=rebalance, delay=delay)[0]
    wealth, weights = broker(prices, targets, cost_bps / 1e4, rebalance, delay)
    np.testing.assert_allclose(result.wealth, wealth, rtol=1e-10)
    np.testing.assert_allclose(result.weights, weights, atol=1e-10)


@given(hostile_markets(), st.sampled_from(["buy-and-hold", "expert-weighted", "fixed-share", "uniform-crp"]))
def test_without_frictions_net_is_paper(market, spec):
    result = run(market, spec)[0]
    np.testing.assert_allclose(result.log_wealth, result.paper_log_wealth, atol=1e-10)


@pytest.mark.parametrize("delay", [1, 3, 500])
def test_buy_and_hold_is_the_same_at_any_delay(delay):
    market = random_market()
    prompt, late = (run(market, "buy-and-hold", cost_bps=10, delay=d)[0] for d in (0, delay))
    np.testing.assert_allclose(late.log_wealth, prompt.log_wealth, atol=1e-12)
    assert late.turnover == 0


@given(ragged_prices(), st.sampled_from(["daily", "weekly"]), st.sampled_from([1, 3, 500]))
def test_nor_does_delay_move_buy_and_hold_when_assets_come_and_go(prices, rebalance, delay):
    market = Market.from_prices(prices, trust_prices=True)
    prompt = run(market, "buy-and-hold", cost_bps=10, rebalance=rebalance)[0]
    np.testing.assert_allclose(prompt.under(delay=delay).wealth, prompt.wealth, rtol=1e-10)


def test_a_full_switch_pays_on_both_sides():
    flat = Market.from_relatives(np.ones((2, 2)))
    result = run(flat, scripted(np.eye(2)), cost_bps=100)[0]
    np.testing.assert_allclose(result.wealth, [1 / 1.01, 1 / 1.01 * 0.99 / 1.01])


def test_a_fall_across_a_halt_is_suffered():
    prices = pd.DataFrame({"A": [10, np.nan, np.nan, 1] + [1] * 6, "B": 1.0})
    flee = scripted(np.array([[1.0, 0], [0, 1]]))
    result = run(prices, flee)[0]
    assert result.final_wealth == pytest.approx(0.1)
    assert result.paper_log_wealth.iloc[-1] == 0


def test_ruin_is_final_and_has_no_nan():
    market = Market.from_relatives([[1.1, 1], [0, 1], [np.nan, 2]])
    result = run(market, "crp:weights=1/0")[0]
    assert list(result.wealth) == pytest.approx([1.1, 0, 0])
    assert (result.cagr, result.max_drawdown, result.regret.iloc[-1]) == (-1, 1, np.inf)


def test_other_frictions_need_no_second_game():
    market = random_market()
    again = run(market, "fixed-share")[0].under(cost_bps=25, rebalance="weekly", delay=2)
    fresh = run(market, "fixed-share", cost_bps=25, rebalance="weekly", delay=2)[0]
    pd.testing.assert_series_equal(again.log_wealth, fresh.log_wealth)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"cost_bps": -1}, "at least 0"),
        ({"cost_bps": np.nan}, "at least 0"),
        ({"cost_bps": 10_000}, "below 10,000"),
        ({"rebalance": "montly"}, "Did you mean monthly"),
        ({"delay": -1}, "0 or more"),
        ({"delay": 1.5}, "whole number"),
        ({"against": "QQQ"}, "There is no asset .QQQ"),
        ({"against": "S11"}, "Did you mean S1"),
    ],
)
def test_senseless_settings_are_refused(setting, words):
    with pytest.raises(BacktestError, match=words):
        run(random_market(), **setting)


def test_frictions_travel_as_one_and_keywords_win():
    market = Market.from_prices(random_market().prices, delay=1)
    result = run(market, "uniform-crp", frictions=Frictions(25, "weekly"), rebalance="monthly")[0]
    assert result.frictions == Frictions(25, "monthly", delay=1)
    assert run(market, "uniform-crp", frictions=Frictions(delay=0)).frictions.delay == 0
    with pytest.raises(BacktestError, match="Did you mean cost_bps"):
        result.under(cost=5)
