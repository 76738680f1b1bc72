"""A sweep's figures, against `run` and against brute force."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from markets import hostile_markets, ragged_prices, random_market, random_prices
from numpy.testing import assert_allclose

from logwealth.backtest import BacktestError, run, sweep
from logwealth.backtest.sweeps.grid import settings_of
from logwealth.data import Market
from logwealth.strategies import best_stock, buy_and_hold, expert_weighted, mixture, olmar, strategy

MARKET = random_market(300, 4)
GRID = {"window": [2, 3, 8], "epsilon": [1.005, 10], "eta": [0, 3]}
RULES = [olmar, expert_weighted]
FRICTIONS = [{}, {"cost_bps": 20}, {"cost_bps": 20, "rebalance": "weekly", "delay": 2}]
FIGURES = ["final_wealth", "log_wealth", "cagr", "sharpe", "max_drawdown", "turnover"]


def replay(table):
    @strategy
    def replayed(game):
        for t in game.rounds():
            game.play(table[t])

    return replayed


@pytest.mark.parametrize("frictions", FRICTIONS)
def test_trials_and_mixture_are_those_of_a_run(frictions):
    found, experts = sweep(MARKET, RULES, GRID, **frictions), settings_of(RULES, GRID)
    *each, mixed, held = results = run(MARKET, [*experts, mixture(experts), buy_and_hold], **frictions)
    pd.testing.assert_frame_equal(found.table.set_index("name")[FIGURES], results.summary()[FIGURES][:-2])
    excess = [(result.returns - held.returns).mean() * MARKET.rounds_per_year for result in each]
    assert_allclose(found.table["excess_return"], excess, atol=1e-12)

    best = max(each, key=lambda result: result.final_log_wealth)
    assert found.best_strategy == best.strategy
    assert found.best.log_wealth.tolist() == best.log_wealth.tolist()
    assert [result.hindsight for result in found.results] == [True, False, False, False]

    assert_allclose(found.mixture.weights, mixed.weights, atol=1e-12)
    assert_allclose(found.mixture.next_weights, mixed.next_weights, atol=1e-12)
    assert_allclose(found.mixture.log_wealth, mixed.log_wealth, atol=1e-12)
    assert_allclose(found.mixture.guarantee.regret, mixed.guarantee.regret, atol=1e-12)
    assert_allclose(found.mixture.guarantee.bound, math.log(8))


def test_without_costs_the_mixture_earns_the_mean_of_many_batches():
    found = sweep(MARKET, "olmar", {"window": "2:16", "epsilon": "1:1.02:0.002"})
    assert found.trials == 165
    assert found.mixture.final_wealth == pytest.approx(found.table["final_wealth"].mean(), rel=1e-11)


@pytest.mark.parametrize("lookback", [None, 30])
@pytest.mark.parametrize("frictions", FRICTIONS)
def test_walk_forward_follows_the_leader_and_pays_to_switch(frictions, lookback):
    found = sweep(MARKET, RULES, GRID, refit="monthly", lookback=lookback, **frictions)
    *each, held = run(MARKET, [*settings_of(RULES, GRID), buy_and_hold], **frictions)
    leader, targets, chosen = held, [], {}
    for t, close in enumerate(MARKET.closes):
        if t and close.month != MARKET.closes[t - 1].month:
            known = [result.returns.loc[:close].tail(lookback or t) for result in each]
            leader = each[np.argmax([(1 + returns).prod() for returns in known])]
            chosen[close] = leader.name
        targets.append(leader.record.weights[t])
    assert len(set(chosen.values())) > 1
    assert found.choices["name"].to_dict() == chosen
    assert_allclose(found.walk_forward.log_wealth, run(MARKET, replay(targets), **frictions)[0].log_wealth)


def test_the_future_changes_no_earlier_weight():
    prices = random_prices(300, 4)
    other = prices.copy()
    other.iloc[196:] *= random_prices(300, 4, seed=1).iloc[196:] / 50
    assert prices.index[195].month != prices.index[196].month
    one, two = (sweep(p, RULES, GRID, subsets=3, refit="daily", cost_bps=5) for p in (prices, other))
    for name in ("walk-forward", "mixture"):
        first, second = (found.results[name].targets for found in (one, two))
        assert_allclose(first[:196], second[:196], atol=1e-14)
        assert not np.allclose(first[196:], second[196:])


def test_a_subset_is_a_run_on_its_assets():
    market = random_market(100, 12)
    found = sweep(market, "olmar", {"window": [2, 4]}, subsets="pairs", refit="monthly")
    assert found.trials == 132
    targets, wealth = [], []
    for row in found.table.itertuples():
        result, held = run(market.select(row.assets), [row.name, buy_and_hold])
        assert row.log_wealth == result.final_log_wealth
        assert row.lead == pytest.approx(result.final_log_wealth - held.final_log_wealth)
        targets.append(result.targets.reindex(columns=market.assets, fill_value=0).to_numpy())
        wealth.append(result.wealth.shift(fill_value=1).to_numpy())
    blended = np.einsum("kt,kti->ti", wealth / np.sum(wealth, axis=0), targets)
    assert_allclose(found.mixture.targets, blended, atol=1e-13)
    assert_allclose(found.best.targets, targets[found.table["log_wealth"].idxmax()])
    refits = market.closes.get_indexer(found.choices.index)
    for trial, start, end in zip(found.choices["trial"], refits, [*refits[1:], None], strict=True):
        assert_allclose(found.walk_forward.targets[start:end], targets[trial][start:end])


@settings(max_examples=15)
@given(ragged_prices())
def test_listings_and_halts_leave_the_guarantee_whole(prices):
    market = Market.from_prices(prices, trust_prices=True)
    for subsets in (None, 1, 2):
        found = sweep(market, olmar, {"window": [2, 3]}, subsets=subsets, cost_bps=30, refit="weekly")
        assert not found.failures
        assert found.mixture.guarantee.held
        assert found.best.final_log_wealth == pytest.approx(found.table["log_wealth"].max(), abs=1e-9)
        assert set(found.walk_forward.targets.sum(axis=1).round(9)) <= ({0, 1} if subsets else {1})


@settings(max_examples=30)
@given(hostile_markets())
@pytest.mark.filterwarnings("error")
def test_wild_markets_and_ruin(market):
    found = sweep(market, RULES, GRID, refit="daily", lookback=2, cost_bps=10)
    assert not found.failures
    assert found.mixture.guarantee.held
    assert_allclose(found.mixture.record.weights.sum(axis=1), market.listed.any(axis=1))
    assert_allclose(found.walk_forward.record.weights.sum(axis=1), market.listed.any(axis=1))
    json.dumps(found.to_dict(), allow_nan=False)


@strategy(guarantee=lambda record, turnover: record.guarantee(best_stock, turnover))
def brittle(game, turnover: float = 0.0):
    for t in game.rounds():
        if turnover == 2 and t == 50:
            raise ZeroDivisionError("no luck")
        game.play(np.full(game.assets, 1 / game.assets))


def test_a_failure_is_reported_and_loses_nothing_else(caplog):
    found = sweep(
        MARKET, [brittle, mixture([brittle(turnover=2), olmar]), olmar], {"turnover": "0,2,9"}, workers=1
    )
    assert list(found.failures) == [1, 3]
    assert "ZeroDivisionError: no luck" in found.table["error"][1]
    assert "2 of 5 trials failed" in caplog.text
    rest = sweep(MARKET, [brittle, olmar], {"turnover": "0,9"}, workers=1)
    pd.testing.assert_frame_equal(found.summary(), rest.summary(), check_exact=True)
    assert found.luck == rest.luck
    with pytest.raises(BacktestError, match=r"Every trial failed.*no luck"):
        sweep(MARKET, brittle(turnover=2))


def test_each_trials_own_guarantee_is_checked():
    table = sweep(MARKET, [brittle, olmar], {"turnover": "0,9"}, workers=1).table
    assert table["held"].tolist() == [False, True, pd.NA]
    assert table["turnover_"][:2].tolist() == [0, 9]


def test_nyse_o_has_the_published_pair(classic):
    market = classic("nyse-o").select(["iroqu", "kinar", "comme"])
    table = sweep(market, "crp", {"weights": [(k, 100 - k) for k in range(101)]}, subsets="pairs").table
    best = table.groupby("assets")["final_wealth"].max()
    assert best[[("iroqu", "kinar"), ("kinar", "comme")]].tolist() == pytest.approx([73.70, 144.01], abs=0.01)
