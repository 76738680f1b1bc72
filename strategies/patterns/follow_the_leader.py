from typing import Annotated

import numpy as np

from ..core import Game, Range, Unset, strategy
from ..listed import equal_weights
from .matching import best_on, new_past, play_experts


@strategy(compiled=True)
def follow_the_leader(game: Game, window: Annotated[int | None, Range(least=1), Unset("all")] = None) -> None:
    """Play the constant rebalanced portfolio that has done best so far.

    Rule: w maximises Σ ln w·x over the rounds seen, and is uniform until there have been two.

    window: how many of the latest rounds count.

    Gaivoronski and Stella, Stochastic nonstationary optimization for finding universal portfolios, Annals of
    Operations Research 100, 2000.
    """
    past, (assets, _) = new_past(game, 0), equal_weights(game, 1)
    weights, rows = np.empty((1, game.assets)), np.arange(len(game.rounds()))
    for seen in game.rounds():
        first = 0 if window is None else max(0, seen - window)
        best_on(game, past, rows[first : seen if seen > 1 else 0], weights[0], assets)
        assets = play_experts(game, assets, weights, past, seen)
