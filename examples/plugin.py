"""Strategies of your own, in one file.

logwealth check examples/plugin.py
logwealth run --plugin examples/plugin.py -s smoothed-winner:memory=0.9 -s near-high
"""

import numpy as np

from logwealth.strategies import Count, Fraction, Game, Guarantee, Record, best_stock, mixture, strategy


@strategy
def smoothed_winner(game: Game, memory: Fraction = 0.99) -> None:
    """Lean towards what has been rising.

    memory: how much of a score's logarithm survives each round.
    """
    score = np.ones(game.assets)
    for _ in game.rounds():
        x = game.play(score / score.sum())
        score = score**memory * x


@strategy
def near_high(game: Game, window: Count = 60, top: Count = 5) -> None:
    """Hold the assets that stand nearest to their recent high, in equal parts.

    window: how many closes to look back.
    top: how many assets to hold.
    """
    for _ in game.rounds():
        prices = game.prices(window)
        chosen = (prices.iloc[-1] / prices.max())[game.listed].nlargest(top).index
        game.play(dict.fromkeys(chosen, 1 / len(chosen)))


def _ln_n(record: Record) -> Guarantee:
    """Regret to the best stock is at most ln N."""
    return record.guarantee(best_stock, np.log(record.assets))


@strategy(compiled=True, guarantee=_ln_n)
def never_trade(game: Game) -> None:
    """Buy equal parts, and let them drift."""
    weights = np.ones(game.assets) / game.assets
    for _ in game.rounds():
        weights = weights * game.play(weights)
        weights /= weights.sum()


any_memory = mixture([smoothed_winner(memory=memory) for memory in (0.5, 0.9, 0.99)])
