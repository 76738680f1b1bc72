import numpy as np

from ...common import option
from ..core import Count, Fraction, Game, StrategyError, strategy
from ..maths import Vector, assign, jit, log_optimal, pack, positions, store
from .window import aged, confine, seasoned, share_equally


class NoCash(StrategyError):
    """Compiled code can raise it, since its text is made only when it is read."""

    def __str__(self) -> str:
        mend = option("cash", "RATE", python="market.with_cash(rate)")
        return f"it keeps part of its wealth in cash, and this market has none. Add a cash asset with {mend}."


@strategy(compiled=True, warm_up="window")
def kelly(game: Game, window: Count = 252, fraction: Fraction = 1.0) -> None:
    """Bet a fraction of wealth on the portfolio that grew fastest lately, and keep the rest in cash.

    Rule: v maximises Σ ln v·x, without borrowing, and w = fraction × v + (1 - fraction) × cash. v may hold
    cash too. A new listing gets nothing until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.
    fraction: 0.5 is "half Kelly". Below 1, the market needs a cash asset.

    Kelly, A new interpretation of information rate, Bell System Technical Journal 35, 1956.
    """
    if fraction < 1 and game.cash < 0:
        raise NoCash
    assets, size = game.assets, min(window, len(game.rounds()))
    optimum, weights, ages = np.zeros(assets), np.empty(assets), np.zeros(assets)
    ring, slots = np.zeros((size, assets)), np.empty(2 * size, np.int64)
    for k in range(2 * size):
        slots[k] = k % size
    for t in game.rounds():
        candidates = game.listed
        span = seasoned(ages, candidates, window, game.cash)
        if confine(optimum, candidates) == 0 or span == 0:
            share_equally(optimum, candidates)
        if span > 0:
            among, first = positions(candidates), (t - span) % size if span < size else 0
            own = pack(optimum, among)
            log_optimal(ring, slots[first : first + span], own, among)
            store(optimum, own, among)
        _blend(weights, optimum, fraction, game.cash)
        game.play(weights)
        assign(ring[t % size], aged(game.observed, ages))


@jit
def _blend(weights: Vector, optimum: Vector, fraction: float, cash: int) -> None:
    for i in range(len(weights)):
        weights[i] = fraction * optimum[i] + (1 - fraction) * (i == cash)
