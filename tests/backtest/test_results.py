import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import ragged_prices, random_market, random_prices

from logwealth.backtest import BacktestError, run
from logwealth.backtest.metrics import break_even
from logwealth.data import DataError, Market
from logwealth.reports.formatting import wealth_text
from logwealth.strategies import expert_weighted


def holding(relatives, freq=None, **options):
    index = freq and pd.date_range("2021-01-08", periods=len(relatives), freq=freq)
    return run(Market.from_relatives(pd.DataFrame({"A": relatives}, index), **options), "buy-and-hold")[0]


def test_the_first_round_counts_towards_drawdown():
    assert holding([0.5, 1.1]).max_drawdown == pytest.approx(0.5)


def test_weekly_rounds_annualise_as_weeks():
    assert holding([1.006] * 26, rounds_per_year=52).cagr == pytest.approx(0.365, abs=2e-4)
    assert holding([1.006] * 26, "W-FRI").cagr == pytest.approx(1.006 ** (365.25 / 7) - 1)


def test_a_seven_day_market_has_its_own_calendar():
    result = holding([1.011, 0.991] * 200, "D")
    assert result.cagr == pytest.approx((1.011 * 0.991) ** (365.25 / 2) - 1)
    assert result.sharpe == pytest.approx(0.001 / (0.01 * np.sqrt(400 / 399)) * np.sqrt(365.25))


def test_a_losing_run_has_a_negative_cagr_even_with_a_positive_mean_return():
    result = holding([1.5, 0.6] * 10)
    assert result.returns.mean() > 0
    assert result.cagr == pytest.approx(0.9 ** (252 / 2) - 1)


def test_turnover_by_hand():
    market = Market.from_relatives([[2, 1], [1, 1]], rounds_per_year=2)
    assert run(market, "uniform-crp")[0].turnover == pytest.approx(1 / 6 + 1 / 6)


@pytest.mark.parametrize("ragged", [False, True])
def test_at_the_break_even_cost_a_strategy_ties_with_buy_and_hold(ragged):
    prices = pd.DataFrame({"A": [10, 13] * 30, "B": 1.0, "C": [np.nan if ragged else 1] * 20 + [1] * 40})
    cost = run(prices, "uniform-crp", cost_bps=5)[0].break_even_bps
    rebalanced, held = run(prices, ["uniform-crp", "buy-and-hold"], cost_bps=cost)
    assert cost > 100
    assert rebalanced.final_wealth == pytest.approx(held.final_wealth, rel=1e-7)
    assert np.isnan(held.break_even_bps)


def test_a_lead_that_grows_with_the_cost_never_breaks_even():
    assert break_even(lambda cost: 0.01 + cost, traded=1) == np.inf
    assert break_even(lambda cost: 0.02 + 0.1 * cost - cost**2, traded=1) == pytest.approx(0.2)


@given(ragged_prices(), st.sampled_from(["expert-weighted", "fixed-share", "best-stock"]))
def test_the_break_even_cost_is_a_tie_in_any_ragged_market(prices, spec):
    own, held = run(Market.from_prices(prices, trust_prices=True), [spec, "buy-and-hold"])
    cost = min(np.nan_to_num(own.break_even_bps), 5000)
    lead = own.under(cost_bps=cost).final_log_wealth - held.under(cost_bps=cost).final_log_wealth
    if np.isfinite(own.break_even_bps):
        assert lead == pytest.approx(0, abs=1e-6)
    else:
        assert (lead > 1e-9) == (own.break_even_bps == np.inf)


@pytest.mark.parametrize(
    ("spec", "promised"),
    [
        ("buy-and-hold", True),
        ("expert-weighted:eta=1", True),
        ("fixed-share:alpha=0", True),
        ("expert-weighted:eta=2", False),
        ("buy-and-hold:prior=9/1", False),
    ],
)
def test_a_bound_that_happens_to_stay_below_ln_n_is_no_promise_of_it(spec, promised):
    claim = run(Market.from_relatives([[1.01, 1]] * 5), spec)[0].guarantee
    assert claim.bound.max() < np.log(2) + 1e-12
    assert claim.is_ln_n(2) == promised


def test_regret_is_to_the_best_stock_so_far():
    result = run(Market.from_relatives([[2, 1], [1, 4]]), "uniform-crp", cost_bps=100)[0]
    np.testing.assert_allclose(result.paper_regret, np.log([2 / 1.5, 4 / 3.75]))
    assert result.regret.iloc[0] == pytest.approx(np.log(2 / 1.5 * 1.01))


def test_regret_against_an_asset_or_a_strategy():
    prices = random_prices()
    held = run(prices, "buy-and-hold", against="s2")[0]
    np.testing.assert_allclose(
        held.regret + held.log_wealth, np.log(prices.S2 / prices.S2.iloc[0])[1:], atol=1e-12
    )
    assert run(prices, "fixed-share", against="fixed-share")[0].paper_regret.abs().max() == 0


def test_regret_against_prices_from_outside():
    prices = random_prices()
    inside, outside = (run(prices, "m0", against=against)[0] for against in ("S2", prices.S2))
    np.testing.assert_allclose(outside.regret, inside.regret, atol=1e-12)
    with pytest.raises(BacktestError, match="S2 has no price on 2020-01-01"):
        run(prices, against=prices.S2[3:])


def test_results_are_found_by_position_name_spec_or_strategy():
    results = run(
        random_market(), ["expert-weighted:eta=0.5", "fixed-share:alpha=0.1", "uniform-crp", "uniform-crp"]
    )
    assert (
        results[0]
        is results["expert-weighted"]
        is results["expert_weighted:eta=.50"]
        is results[expert_weighted]
    )
    assert results["fixed-share"] is results[1]
    assert results["uniform-crp #2"] is results[-1]
    with pytest.raises(KeyError, match="Did you mean uniform-crp"):
        results["uniform-cpr"]


def test_a_numbered_name_never_meets_one_that_was_given():
    lineup = [expert_weighted.named(name) for name in ("a", "a #2", "a", "a")]
    assert [result.name for result in run(random_market(), lineup)] == ["a", "a #2", "a #3", "a #4"]


def test_results_can_be_pickled():
    results = run(random_market(), ["best-crp", "adaptive-share"], cost_bps=10)
    again = pickle.loads(pickle.dumps(results))
    pd.testing.assert_frame_equal(again.summary(), results.summary())
    assert again[1].under(delay=1).final_wealth == results[1].under(delay=1).final_wealth


def test_changing_a_returned_table_changes_no_result():
    result = run(random_market(), "fixed-share")[0]
    before = result.final_wealth, result.weights.iloc[0, 0]
    wealth, weights = result.log_wealth, result.weights
    wealth.iloc[-1] = weights.iloc[0, 0] = 9.0
    assert (result.final_wealth, result.weights.iloc[0, 0]) == before


def test_a_dataframe_is_prices_only_if_it_looks_like_them():
    prices = random_prices()
    with pytest.raises(DataError, match="looks like relatives"):
        run((prices / prices.shift()).dropna())
    bars = prices.set_axis(["Open", "High", "Close", "Volume"], axis=1)
    assert run(bars)[0].final_wealth == pytest.approx(prices.S2.iloc[-1] / prices.S2.iloc[0])


def test_one_asset_and_one_round():
    summary = run(Market.from_relatives([[1.1]])).summary()
    assert list(summary.final_wealth) == pytest.approx([1.1] * 5)
    assert list(summary.regret) == pytest.approx([0] * 5, abs=1e-15)


def test_100000_wild_rounds_lose_no_asset():
    logs = np.random.default_rng(0).normal(0, 1, (100_000, 3))
    logs[:50_000, 0] -= 1
    logs[50_000:, 0] += 1.5
    results = run(Market.from_relatives(np.exp(logs)), cost_bps=1)
    exact = np.logaddexp.reduce(logs.cumsum(axis=0), axis=1) - np.log(3)
    for spec in ("buy-and-hold", "expert-weighted:eta=1", "fixed-share:alpha=0"):
        result = run(results.market, spec)[0]
        np.testing.assert_allclose(result.log_wealth, exact, rtol=1e-10, atol=1e-7)
    assert all(result.guarantee.held for result in results if result.guarantee)
    held = json.loads(json.dumps(results.to_dict(), allow_nan=False))["strategies"][0]
    assert held["final_wealth"] is None
    assert held["log_wealth"] == pytest.approx(exact[-1], abs=1e-3)


@pytest.mark.parametrize(
    ("wealth", "text"),
    [
        (1, "1.000"),
        (202.67, "202.7"),
        (1691.7, "1,692"),
        (0.0123, "0.0123"),
        (5.138e15, "5.14e15"),
        (9.999e8, "1.00e9"),
    ],
)
def test_wealth_is_written_to_be_read(wealth, text):
    assert wealth_text(np.log(wealth)) == text


def test_weights_that_would_crowd_the_memory_are_played_again(monkeypatch):
    market = random_market(rounds=400, assets=400)
    roomy = run(market, cost_bps=10)
    expected = roomy.to_dict()
    monkeypatch.setattr("logwealth.backtest.runner.MEMORY_BYTES", 0)
    monkeypatch.setattr("logwealth.backtest.runner.QUICK_SECONDS", 1)
    tracemalloc.start()
    tight = run(market, cost_bps=10)
    assert tight.to_dict() == expected
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 2 * market.relatives.nbytes
    for again, first in zip(pickle.loads(pickle.dumps(tight)), roomy, strict=True):
        np.testing.assert_array_equal(again.targets, first.targets)


def test_costs_by_asset_can_give_way_to_a_numpy_number():
    market = random_market()
    result = run(market, "uniform-crp", cost_bps=dict.fromkeys(market.assets, 9))[0]
    assert (
        result.under(cost_bps=np.float64(5)).final_wealth
        == run(market, "uniform-crp", cost_bps=5)[0].final_wealth
    )
