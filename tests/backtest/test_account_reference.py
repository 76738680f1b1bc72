"""The account beside cvxportfolio 1.5.1's simulator and bt 1.4.1, on the sample from 2018."""

import functools

import numpy as np
import pandas as pd
import pytest

from logwealth.backtest import run
from logwealth.data import dataset
from logwealth.strategies import cap, chain, strategy

ASSETS = np.arange(20)
EQUAL, DOUBLE, RAMP = np.full(20, 0.05), np.full(20, 0.1), (ASSETS + 1) / 210
LONG_SHORT, NEUTRAL = np.where(ASSETS < 15, 1.3 / 15, -0.06), np.where(ASSETS % 2, -0.1, 0.1)
SPREADS = {"cost_bps": "by asset"}
EVERYTHING = SPREADS | {"capital": 1e8, "impact": 1, "borrow_bps": 300}


def constant(weights):
    @strategy(margin=True)
    def fixed(game):
        for _ in game.rounds():
            game.play(weights)

    return fixed


@functools.cache
def market(rate=None):
    sample = dataset("sample")
    rows = np.arange(sample.rounds + 1)[:, None]
    volume = 1e8 * (ASSETS + 1) * (1 + 0.5 * np.sin(0.1 * rows + ASSETS))
    sample = sample.with_signal("volume", pd.DataFrame(volume, sample.closes, list(sample.assets)))
    return (sample if rate is None else sample.with_risk_free(rate)).between("2018-01-02", "2022-12-28")


# It sizes orders on the value before costs, takes σ over a calendar year, and has 365.24 days in one.
@pytest.mark.parametrize(
    ("weights", "rate", "frictions", "wealth", "tolerance"),
    [
        (LONG_SHORT, None, {}, 2.203938018286, 1e-9),
        (NEUTRAL, None, {}, 1.114447103596, 1e-9),
        (NEUTRAL, 0.05, {}, 1.421343766277, 3e-5),
        (DOUBLE, 0.05, {}, 3.30086192644, 3e-5),
        (LONG_SHORT, None, {"borrow_bps": 300}, 2.108641758067, 3e-5),
        (EQUAL, None, SPREADS, 2.266244334887, 3e-5),
        (EQUAL, None, {"capital": 1e6, "impact": 1}, 2.301086914714, 3e-5),
        (EQUAL, None, {"capital": 1e8, "impact": 1}, 2.285078944314, 3e-5),
        (EQUAL, None, {"capital": 1e10, "impact": 1}, 2.133547310707, 5e-4),
        (LONG_SHORT, 0.05, EVERYTHING, 2.021655308904, 5e-4),
        (LONG_SHORT, 0.05, EVERYTHING | {"rebalance": "monthly"}, 2.024832086818, 5e-4),
    ],
)
def test_cvxportfolios_wealth(weights, rate, frictions, wealth, tolerance):
    if "cost_bps" in frictions:
        frictions = frictions | {"cost_bps": dict(zip(market().assets, ASSETS + 1, strict=True))}
    found = run(market(rate), constant(weights), **frictions)[0]
    assert found.final_wealth == pytest.approx(wealth, rel=tolerance)


# Its first deposit arrives on the first date, and its band is relative to the target.
@pytest.mark.parametrize(
    ("rule", "rate", "frictions", "value", "trading_days"),
    [
        (constant(EQUAL), None, {"capital": 1_010_000, "deposits": "10000/monthly"}, 3289704.466495, 60),
        (constant(EQUAL), None, {"capital": 995_000, "deposits": "-5000/monthly"}, 1803622.359452, 60),
        (constant(EQUAL), None, {"rebalance": "daily", "band": 0.005}, 2314770.490209, 209),
        (constant(EQUAL), None, {"rebalance": "daily", "band": 0.0125}, 2331099.291893, 43),
        (chain(constant(RAMP), cap(most=0.07)), None, {}, 2262723.953642, 60),
        (constant(LONG_SHORT), None, {}, 2150968.747479, 60),
        (constant(LONG_SHORT), None, {"rebalance": "daily"}, 2203938.018286, 1256),
        (constant(NEUTRAL), None, {}, 1133911.563451, 60),
        (constant(DOUBLE), 0, {"margin_bps": 500}, 3341250.037863, 60),
    ],
)
def test_bts_value(rule, rate, frictions, value, trading_days):
    found = run(market(rate), rule, **({"capital": 1e6, "rebalance": "monthly"} | frictions))[0]
    assert found.value.iloc[-1] == pytest.approx(value, rel=1e-9)
    assert (found.traded > 0).sum() == trading_days
