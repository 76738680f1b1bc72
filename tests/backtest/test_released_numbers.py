"""Each built-in's final log-wealth as version 0.1.0 computed it, on a market without gaps.

A figure that the changelog says has changed is null.
"""

import json
from pathlib import Path

import pytest
from markets import random_market

from logwealth.backtest import run

RELEASED = json.loads(Path(__file__).with_name("released_numbers.json").read_text())
MARKET = random_market(rounds=300, assets=6, seed=11)
FRICTIONS = [{}, {"cost_bps": 25}, {"cost_bps": 10, "rebalance": "monthly"}, {"cost_bps": 10, "delay": 2}]


@pytest.mark.parametrize("name", RELEASED)
def test_log_wealth_is_the_released_one(name):
    for frictions, released in zip(FRICTIONS, RELEASED[name], strict=True):
        if released is not None:
            assert run(MARKET, name, **frictions)[0].final_log_wealth == pytest.approx(released, abs=1e-12)
