"""What a sweep tries: grids, strategies and subsets."""

import itertools

import numpy as np
import pytest
from markets import random_market

from logwealth.backtest import BacktestError, sweep
from logwealth.backtest.sweeps.grid import settings_of, subsets_of
from logwealth.strategies import StrategyError, crp, expert_weighted, olmar, pamr

MARKET = random_market(40, 5)


def names(rules, grid):
    return [setting.name for setting in settings_of(rules, grid)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("0.5, 1,2", [0.5, 1, 2]),
        ("2:5", [2, 3, 4, 5]),
        ("0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("0:1:0.4", [0, 0.4, 0.8]),
        ("1e-3:1:x10", [0.001, 0.01, 0.1, 1]),
        ("7,1:2,2.0", [7, 1, 2]),
        (range(1, 4), [1, 2, 3]),
        (np.linspace(0, 1, 3), [0, 0.5, 1]),
        (2, [2]),
    ],
)
def test_values_come_as_lists_and_ranges(given, expected):
    assert [setting.values["eta"] for setting in settings_of([expert_weighted], {"eta": given})] == expected


def test_a_key_reaches_the_strategies_that_leave_it_open():
    rules = [olmar, pamr, expert_weighted, olmar(epsilon=3)]
    assert names(rules, {"pamr.epsilon": [0.5], "epsilon": [5, 10], "window": [4]}) == [
        "olmar:window=4,epsilon=5",
        "olmar:window=4,epsilon=10",
        "pamr:epsilon=0.5",
        "expert-weighted",
        "olmar:window=4,epsilon=3",
    ]


def test_a_colon_in_proportions_is_no_range():
    assert names([crp], {"weights": "S0:3/S1:1,uniform"}) == ["crp:weights=S0:3/S1:1", "crp:weights=uniform"]


def test_the_settings_of_a_named_strategy_keep_apart():
    assert names([olmar.named("mine")], {"window": "3:4"}) == ["mine:window=3", "mine:window=4"]


def test_subsets_are_all_of_a_size_or_drawn_or_listed():
    assert subsets_of(MARKET, "pairs", None, 0) == tuple(itertools.combinations(range(5), 2))
    drawn = subsets_of(MARKET, 3, 6, seed=1)
    assert len(set(drawn)) == 6
    assert set(drawn) < set(itertools.combinations(range(5), 3))
    assert drawn == subsets_of(MARKET, 3, 6, seed=1) != subsets_of(MARKET, 3, 6, seed=2)
    assert len(subsets_of(MARKET, 3, 99, 0)) == 10
    assert subsets_of(MARKET, [["S3", "S1"], ["S0"]], None, 0) == ((3, 1), (0,))


def test_cash_is_part_of_every_subset():
    assert subsets_of(MARKET.with_cash(), 1, None, 0) == tuple((stock, 5) for stock in range(5))


@pytest.mark.parametrize(
    ("strategy", "options", "message"),
    [
        ("olmar", {"grid": {"windw": [3]}}, "Did you mean window"),
        ("olmar", {"grid": {"pamr.epsilon": [3]}}, "pamr is not among"),
        ("olmar:window=3", {"grid": {"window": [4]}}, "already fixes window"),
        ("olmar", {"grid": {"window": []}}, "no value for window"),
        ("olmar", {"grid": {"window": [3, 0]}}, "window must be"),
        ("olmar", {"grid": {"window": "9:3"}}, "does not rise"),
        ("olmar", {"grid": {"window": "3:9:0"}}, "does not rise"),
        ("olmar", {"grid": {"epsilon": "0:9:x2"}}, "does not rise"),
        ("olmar", {"grid": {"epsilon": "0.1:0.9"}}, "needs a step"),
        ("olmar", {"grid": {"window": "3..9"}}, "Cannot read the range"),
        ("olmar", {"grid": {"window": "2:2000", "epsilon": "1:1000"}}, "1,000,000 trials"),
        ("olmar", {"grid": [3, 4]}, "must map parameters"),
        ("best-stock", {}, "uses hindsight"),
        ([], {}, "no strategy"),
        ("olmar", {"subsets": 6}, "from 1 to 5"),
        ("olmar", {"subsets": []}, "is empty"),
        ("olmar", {"draws": 3}, "needs their size"),
        ("olmar", {"subsets": 2, "draws": 0}, "draws= must"),
        ("olmar", {"refit": "anual"}, "refit must be"),
        ("olmar", {"lookback": 0}, "lookback must"),
        ("olmar", {"seed": -1}, "seed must"),
        ("olmar", {"workers": 0}, "workers= must"),
        ("olmar", {"workers": 2, "scheduler": object()}, "Leave it out"),
    ],
)
def test_a_mistake_gets_one_message(strategy, options, message):
    with pytest.raises((BacktestError, StrategyError), match=message):
        sweep(MARKET, strategy, **options)
