import numpy as np

from ...common import option
from ..core import Count, Fraction, Game, StrategyError, strategy
from ..maths import Mask, Matrix, Vector, jit, log_optimal, uniform
from .candidates import confine, seasoned


class NoCash(StrategyError):
    """Compiled code can raise it, since its text is made only when it is read."""

    def __str__(self) -> str:
        mend = option("cash", "RATE", python="market.with_cash(rate)")
        return f"it keeps part of its wealth in cash, and this market has none. Add a cash asset with {mend}."


@strategy(compiled=True)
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
    window = min(window, len(game.rounds()))
    optimum, weights, ages = uniform(game.assets), np.empty(game.assets), np.zeros(game.assets)
    recent, rows = np.zeros((window, game.assets)), np.arange(window)
    shown = np.zeros(game.assets, np.bool_)
    for t in game.rounds():
        candidates = seasoned(ages, game.listed, window, game.cash)
        _show(recent, shown, game.history, candidates)
        if t > 0 and confine(optimum, candidates) == 0:
            optimum = uniform(game.assets)
        log_optimal(recent, rows[:t], optimum)
        _blend(weights, optimum, fraction, game.cash)
        game.play(weights)


@jit
def _show(recent: Matrix, shown: Mask, history: Matrix, candidates: Mask) -> None:
    """Keep the window's relatives in a ring, where all but the candidates appear as total losses."""
    changed = False
    for i in range(len(shown)):
        changed |= shown[i] != candidates[i]
        shown[i] = candidates[i]
    for t in range(max(0, len(history) - (len(recent) if changed else 1)), len(history)):
        slot = t % len(recent)
        for i in range(len(shown)):
            recent[slot, i] = history[t, i] * shown[i]


@jit
def _blend(weights: Vector, optimum: Vector, fraction: float, cash: int) -> None:
    for i in range(len(weights)):
        weights[i] = fraction * optimum[i] + (1 - fraction) * (i == cash)
