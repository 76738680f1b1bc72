import runpy
from pathlib import Path

import numpy as np
import pytest

from logwealth.backtest import check, run
from logwealth.data import dataset
from logwealth.strategies import load_plugin

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_timer_matches_plain_pandas():
    whole = dataset("sample")
    (timer,) = load_plugin(EXAMPLES / "timer.py")
    months = whole.prices.resample("ME").last()
    weights = ((months > months.rolling(10).mean()) / 20).loc["2009-12":].iloc[:-1]
    returns = (months.shift(-1) / months - 1).loc[weights.index]
    result = run(whole.between("2009-12-31"), timer, rebalance="month-end")[0]
    assert result.final_wealth == pytest.approx(np.prod(1 + (weights * returns).sum(axis=1)), rel=1e-12)
    check(timer, whole.select("KO,XOM,AMD").between("2021"), rebalance="month-end")


def test_the_model_trades_once_a_month(capsys):
    space = runpy.run_path(str(EXAMPLES / "learned.py"), run_name="__main__")
    assert "ridge" in capsys.readouterr().out
    result = run(space["market"].between("2022"), space["ridge"], rebalance="monthly")[0]
    assert (result.traded > 0).sum() == 12
    assert ((result.weights > 0).sum(axis=1) == 5).all()
