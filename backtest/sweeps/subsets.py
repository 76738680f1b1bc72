"""Sub-universes: the sets of assets on which each setting is tried."""

import itertools
import math
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from ...data import Market, positions
from ..errors import BacktestError
from .grid import refuse_too_many

Subset = tuple[int, ...]
Subsets = int | str | Iterable[Sequence[str]] | None


def subsets_of(market: Market, wanted: Subsets, draws: int | None, seed: int) -> tuple[Subset, ...]:
    """The positions of each subset's assets. A market's cash is part of every one."""
    cash = (market.assets.index(market.cash),) if market.cash else ()
    if isinstance(wanted, Iterable | None) and not isinstance(wanted, str):
        if draws is not None:
            raise BacktestError("--draws picks subsets at random, so it needs their size from --subsets.")
        if wanted is None:
            return (tuple(range(len(market.assets))),)
        chosen = [tuple(positions(market.assets, subset)) for subset in wanted]
        if not chosen:
            raise BacktestError("The list of subsets is empty. Give at least one.")
    else:
        stocks = [position for position in range(len(market.assets)) if position not in cash]
        chosen = _combinations(stocks, _size(wanted, len(stocks)), draws, seed)
    return tuple(dict.fromkeys(tuple(dict.fromkeys(subset + cash)) for subset in chosen))


def _size(wanted: object, stocks: int) -> int:
    text = "2" if wanted == "pairs" else str(wanted)
    if not (text.isdecimal() and 1 <= int(text) <= stocks):
        raise BacktestError(f"--subsets must be pairs, or a size from 1 to {stocks}; not {wanted}.")
    return int(text)


def _combinations(stocks: list[int], size: int, draws: int | None, seed: int) -> list[Subset]:
    if not (draws is None or (isinstance(draws, Integral) and draws >= 1)):
        raise BacktestError(f"--draws must be a whole number, 1 or more; not {draws}.")
    possible = math.comb(len(stocks), size)
    refuse_too_many(min(possible, draws or possible))
    if draws is None or draws >= possible:
        return list(itertools.combinations(stocks, size))
    random, pool, drawn = np.random.default_rng(seed), np.array(stocks), set()
    while len(drawn) < draws:
        drawn.add(tuple(sorted(random.choice(pool, size, replace=False).tolist())))
    return sorted(drawn)
