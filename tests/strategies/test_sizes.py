"""Sizes that would exhaust memory are refused before any work."""

import numpy as np
import pytest

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import StrategyError, resolve


@pytest.mark.parametrize(
    "spec",
    [
        *("adaptive-share:rates", "anticor:window", "rmr:window", "spolc:window", "corn-u:windows"),
        *("corn-k:windows", "corn-k:thresholds", "bk:windows", "bk:radii", "bnn:windows", "bnn:sizes"),
    ],
)
def test_a_size_has_a_stated_ceiling(spec):
    with pytest.raises(StrategyError, match=r"at most 1,?000?; got 1000000000"):
        resolve(f"{spec}=1000000000")


@pytest.mark.parametrize(
    ("spec", "rounds", "assets"),
    [
        ("ons", 2, 20_000),
        ("anticor-window", 2, 30_000),
        ("corn:window=20000", 40_000, 2),
        ("best-switching:switches=10000", 40_000, 2),
        ("bk:windows=100,radii=100", 10_000, 2),
        ("bnn:windows=1,sizes=100", 2_000, 2_600),
    ],
)
def test_memory_that_grows_with_the_market_has_one_too(spec, rounds, assets):
    market = Market.from_relatives(np.random.default_rng(0).uniform(0.99, 1.01, (rounds, assets)))
    with pytest.raises(StrategyError, match=r"needs [\d.,]+ GB of working memory, and the ceiling is 4 GB"):
        run(market, spec)
