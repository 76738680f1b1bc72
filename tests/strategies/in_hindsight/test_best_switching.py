import itertools
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import hostile_markets, random_market

from logwealth.backtest import run
from logwealth.backtest.simulator import arena_of
from logwealth.data import Market
from logwealth.strategies import StrategyError, best_stock, best_switching


def brute_force(relatives, switches):
    """The best log-wealth after each round, and the fewest switches that reach the last."""
    rounds, assets = relatives.shape
    paths = np.array(list(itertools.product(range(assets), repeat=rounds)))
    counts = (np.diff(paths) != 0).sum(axis=1)
    with np.errstate(divide="ignore"):
        wealth = np.log(relatives[np.arange(rounds), paths[counts <= switches]]).cumsum(axis=1)
    best = wealth.max(axis=0)
    return best, counts[counts <= switches][wealth[:, -1] == best[-1]].min()


@given(hostile_markets(max_rounds=7, max_assets=3), st.integers(0, 7))
def test_it_equals_brute_force_in_every_round(market, switches):
    rule = best_switching(switches=switches)
    results = run(market, rule, against=rule)
    best, _ = brute_force(market.relatives, switches)
    assert results.simulator.comparator == pytest.approx(best, abs=1e-12)
    assert results[0].final_log_wealth == pytest.approx(best[-1], abs=1e-12)
    sequence = results[0].details["sequence"]
    held = [stay["asset"] for stay in sequence for _ in range(stay["start"], stay["end"] + 1)]
    assert held == [market.assets[i] for i in results[0].record.weights[:-1].argmax(axis=1)]
    assert len(sequence) <= switches + 1


@pytest.mark.parametrize("seed", range(30))
def test_a_tie_costs_no_switch(seed):
    relatives = np.random.default_rng(seed).choice([1.0, 2.0], (7, 3))
    for switches in range(5):
        result = run(Market.from_relatives(relatives), best_switching(switches=switches))[0]
        assert len(result.details["sequence"]) - 1 == brute_force(relatives, switches)[1]


def test_it_leaves_an_asset_before_its_bankruptcy():
    market = Market.from_relatives(np.array([[3, 1], [3, 1], [0, 1], [1, 2.0]]))
    result = run(market, "best-switching:switches=1")[0]
    first, second = market.assets
    assert result.final_wealth == pytest.approx(18)
    assert result.details["sequence"] == [
        {"asset": first, "start": 1, "end": 2},
        {"asset": second, "start": 3, "end": 4},
    ]


def test_stays_carry_the_dates_of_their_rounds():
    market = random_market()
    sequence = json.loads(json.dumps(run(market, best_switching).to_dict()))["strategies"][0]["details"]
    assert len(sequence["sequence"]) == 6
    for stay in sequence["sequence"]:
        assert stay["from"] == market.dates[stay["start"] - 1].date().isoformat()
        assert stay["to"] == market.dates[stay["end"] - 1].date().isoformat()


def test_the_extremes_are_the_best_stock_and_the_winner_of_every_round():
    market = random_market()
    none, stock, endless = run(
        market, [best_switching(switches=0), best_stock, best_switching(switches=10**12)]
    )
    assert none.weights.equals(stock.weights)
    assert endless.final_wealth == pytest.approx(market.relatives.max(axis=1).prod())
    with pytest.raises(StrategyError, match="at least 0"):
        best_switching(switches=-1)


def test_memory_does_not_grow_as_rounds_by_assets_by_switches():
    rule = best_switching(switches=20)
    rule.solve(arena_of(random_market()))
    arena = arena_of(random_market(1000, 1000))
    tracemalloc.start()
    rule.solve(arena)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < arena.relatives.nbytes / 3
