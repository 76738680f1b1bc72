"""What a plain strategy may see and play by name."""

import numpy as np
import pandas as pd
import pytest
from markets import random_prices

from logwealth.backtest import run
from logwealth.strategies import StrategyError, strategy

PRICES = random_prices(10, 3)


def played(weights):
    @strategy
    def constant(game):
        for _ in game.rounds():
            game.play(weights)

    return run(PRICES, constant)[0].next_weights.tolist()


@pytest.mark.parametrize(
    "weights",
    [
        {"S2": 0.75, "S0": 0.25},
        pd.Series({"S2": 0.75, "S1": 0, "S0": 0.25}),
        pd.Series([0.25, 0.5, 0.25], ["S2", "S2", "S0"], dtype="Float64"),
        pd.DataFrame([[0.75, 0, 0.25]], columns=["S2", "S1", "S0"]),
        pd.Series([0.25, 0, 0.75]),
        pd.Series([0.25, 0, 0.75])[::-1],
        [0.25, 0, 0.75],
    ],
)
def test_labels_decide_the_order(weights):
    assert played(weights) == [0.25, 0, 0.75]


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ({"S11": 1}, "no asset 'S11'. Did you mean S1"),
        (pd.Series({"S0": 1, "S1": np.nan}), "S1 is nan"),
        (pd.Series(dtype=float), "sum to 0"),
        (PRICES * 0 + 1 / 3, r"shape \(11, 3\)"),
        (None, "None instead of weights"),
    ],
)
def test_weights_that_are_refused(weights, words):
    with pytest.raises(StrategyError, match=words):
        played(weights)


def test_prices_end_at_the_date_and_are_the_strategys_own():
    prices = PRICES.copy()
    prices.iloc[:3, 1] = prices.iloc[5:7, 2] = np.nan
    dates = []

    @strategy
    def looks(game):
        for _ in game.rounds():
            dates.append(game.date)
            known = prices.loc[: game.date].ffill()
            pd.testing.assert_frame_equal(game.prices(), known, check_freq=False)
            window = game.prices(4)
            pd.testing.assert_frame_equal(window, known.tail(4), check_freq=False)
            values = window.to_numpy()
            while values.base is not None:
                values = values.base
            assert values.size == window.size
            window.iloc[:], window.columns.name, window.index.name = 0.0, "mine", "mine"
            game.play({game.names[0]: 1})

    run(prices, looks)
    assert dates == list(prices.index)
