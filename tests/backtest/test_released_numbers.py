"""Each built-in's final log-wealth as version 0.1.0 computed it, which no change may move by accident."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
from markets import random_prices

from logwealth.backtest import run
from logwealth.data import Market

RELEASED = Path(__file__).with_name("released_numbers.json")
FRICTIONS = [
    {},
    {"cost_bps": 25},
    {"cost_bps": 10, "rebalance": "monthly"},
    {"cost_bps": 10, "delay": 2},
    {"cost_bps": 5, "rebalance": "weekly", "delay": 1},
]


@functools.cache
def market(shape):
    prices = random_prices(rounds=300, assets=6, seed=11)
    if shape == "ragged":
        prices.iloc[:70, 1] = prices.iloc[200:, 2] = prices.iloc[100:104, 3] = prices.iloc[251:, 4] = np.nan
        prices.iloc[250, 4] = 0
    return Market.from_prices(prices)


def cases():
    return [
        (shape, name, row)
        for shape, rows in json.loads(RELEASED.read_text()).items()
        for name, row in rows.items()
    ]


@pytest.mark.parametrize(
    ("shape", "name", "expected"), cases(), ids=lambda value: value if isinstance(value, str) else ""
)
def test_log_wealth_is_the_released_one(shape, name, expected):
    for frictions, released in zip(FRICTIONS, expected, strict=True):
        if released is not None:
            found = run(market(shape), name, **frictions)[0].final_log_wealth
            assert found == pytest.approx(released, abs=1e-12), frictions
