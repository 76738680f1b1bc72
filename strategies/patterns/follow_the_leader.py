from typing import Annotated

import numpy as np

from ..core import Game, Range, Unset, strategy
from ..maths import log_optimal, uniform


@strategy(compiled=True)
def follow_the_leader(game: Game, window: Annotated[int | None, Range(least=1), Unset("all")] = None) -> None:
    """Play the constant rebalanced portfolio that has done best so far.

    Rule: w maximises Σ ln w·x over the rounds seen, and is uniform until there have been two.

    window: how many of the latest rounds count.

    Gaivoronski and Stella, Stochastic nonstationary optimization for finding universal portfolios, Annals of
    Operations Research 100, 2000.
    """
    weights, rows = uniform(game.assets), np.arange(len(game.rounds()))
    for seen in game.rounds():
        first = 0 if window is None else max(0, seen - window)
        log_optimal(game.history, rows[first : seen if seen > 1 else 0], weights)
        game.play(weights)
