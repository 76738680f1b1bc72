"""Markets for tests: ordinary ones, and Hypothesis strategies for hostile ones."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from logwealth.data import Market
from logwealth.strategies import built_ins, chain, overlays


def playable():
    """Every built-in, with a strategy before each overlay."""
    after = {getattr(overlays, name) for name in overlays.__all__}
    return [
        chain("expert-weighted:eta=5", rule(most=0.3) if rule.name == "cap" else rule)
        if rule in after
        else rule
        for rule in built_ins()
    ]


def random_prices(rounds=120, assets=4, seed=0, volatility=0.02):
    moves = np.random.default_rng(seed).normal(0, volatility, (rounds + 1, assets))
    dates = pd.bdate_range("2020-01-01", periods=rounds + 1)
    return pd.DataFrame(50 * np.exp(moves.cumsum(axis=0)), dates, [f"S{i}" for i in range(assets)])


def random_market(rounds=120, assets=4, seed=0, volatility=0.02):
    return Market.from_prices(random_prices(rounds, assets, seed, volatility))


@st.composite
def hostile_markets(draw, max_rounds=40, max_assets=5, zeros=True):
    """Relatives from 1/1000 to 1000, with ties and, unless `zeros` is false, now and then a bankruptcy."""
    shape = draw(st.integers(1, max_rounds)), draw(st.integers(1, max_assets))
    moves = st.sampled_from([1e-3, 0.5, 1.0, 2.0, 1e3]) | st.floats(0.2, 5)
    relatives = draw(arrays(np.float64, shape, elements=moves, fill=st.nothing()))
    if zeros and draw(st.integers(0, 3)) == 0:
        relatives[draw(st.integers(0, shape[0] - 1)), draw(st.integers(0, shape[1] - 1))] = 0
    return Market.from_relatives(relatives)


@st.composite
def ragged_prices(draw):
    """Dated prices with late listings, delistings, halts and bankruptcies. The first asset is only halted."""
    rounds, assets = draw(st.integers(12, 70)), draw(st.integers(2, 5))
    seed = draw(st.integers(0, 10**6))
    table = random_prices(rounds, assets, seed, 0.1)
    prices = table.to_numpy(copy=True)
    halted = np.random.default_rng(seed).random(prices.shape) < draw(st.sampled_from([0, 0.1, 0.4]))
    for i in range(assets):
        first = draw(st.integers(0, rounds // 2)) if i and draw(st.booleans()) else 0
        last = draw(st.integers(first + 2, rounds)) if i and draw(st.booleans()) else rounds
        prices[first + 1 : last, i][halted[first + 1 : last, i]] = np.nan
        prices[:first, i] = prices[last + 1 :, i] = np.nan
        if i and draw(st.integers(0, 4)) == 0:
            prices[last, i] = 0
    return pd.DataFrame(prices, table.index, table.columns)


def changing_market(seed, rounds=40, assets=6, moves=None):
    """Assets list late, leave, go bankrupt, and drop out of the members and return. At times none is left.

    moves: the relatives to draw from, if not ordinary ones.
    """
    rng = np.random.default_rng(seed)
    shape = rounds + 1, assets
    prices = np.cumprod(np.exp(rng.normal(0, 0.1, shape)) if moves is None else rng.choice(moves, shape), 0)
    members, keeper = np.ones(shape, bool), rng.integers(assets)
    for i in range(assets):
        first = rng.integers(rounds - 2) if i != keeper and rng.random() < 0.5 else 0
        last = rng.integers(first + 2, rounds + 1) if i != keeper and rng.random() < 0.4 else rounds
        prices[:first, i] = prices[last + 1 :, i] = np.nan
        if rng.random() < 0.2:
            prices[last, i] = 0
        if rng.random() < 0.5:
            members[slice(*np.sort(rng.integers(i == keeper, rounds, 2))), i] = False
    dates, names = pd.bdate_range("2020-01-01", periods=rounds + 1), [f"S{i}" for i in range(assets)]
    market = Market.from_prices(pd.DataFrame(prices, dates, names), trust_prices=True)
    return market.with_members(pd.DataFrame(members, dates, names))


def changing_markets(max_rounds=40, max_assets=6):
    moves = st.sampled_from([None, (0.5, 1.0, 2.0), (1e-3, 0.7, 1.0, 1.1, 1e3)])
    sizes = st.integers(4, max_rounds), st.integers(2, max_assets)
    return st.builds(changing_market, st.integers(0, 10**6), *sizes, moves)
