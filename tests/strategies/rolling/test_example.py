from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

from logwealth.backtest import run
from logwealth.data import dataset
from logwealth.strategies import load_plugin


def test_skfolios_optimiser_as_a_strategy():
    pytest.importorskip("skfolio")
    (rule,) = load_plugin(Path(__file__).parents[3] / "examples" / "optimiser.py")
    market = dataset("sample").select("KO,XOM,AMD,PG").between("2022")
    result = run(market, rule(window=60), rebalance="quarterly")[0]
    assert (result.traded > 0).sum() == 4

    # The first weights, from the programme itself: the variables are w, the peaks, the excesses and z.
    paths = (market.whole.relatives[market.earlier - 60 : market.earlier] - 1).cumsum(axis=0)
    eye, zero, one = np.eye(60), np.zeros((60, 60)), np.ones((60, 1))
    limits = np.block(
        [
            [paths, -eye, zero, 0 * one],
            [0 * paths, np.eye(60, k=-1) - eye, zero, 0 * one],
            [-paths, eye, -eye, -one],
        ]
    )
    loss = np.r_[np.zeros(64), np.full(60, 1 / 3), 1]
    best = linprog(loss, limits, np.zeros(180), [np.arange(125) < 4], [1]).x[:4]
    assert result.record.weights[0] == pytest.approx(best, abs=1e-4)
