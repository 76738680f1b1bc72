from typing import Annotated

import numpy as np

from ..core import Game, Range, strategy
from ..listed import where_listed
from ..maths import Vector, jit, largest
from .updates import proportions

# Equal moves at different prices, such as 8 to 9 and 0.8 to 0.9, give relatives that differ by rounding.
_TIE = 1e-13


@jit
def _award(wins: Vector, x: Vector, listed: Vector) -> None:
    """An unlisted asset has 0 in `listed`. It shows the strategy's growth, which can tie at best."""
    enough = largest(x) * (1 - _TIE)
    for i in range(len(x)):
        if x[i] >= enough and listed[i] > 0:
            wins[i] += 1
            return


@strategy(compiled=True)
def m0(game: Game, beta: Annotated[float, Range(above=0, most=1e15)] = 0.5) -> None:
    """Bet on each asset in proportion to how often it has been the best of a round.

    Rule: w_i ∝ β + the rounds in which i had the highest relative. A tie goes to the first asset.

    beta: the count that every asset starts with. 1 is Laplace's rule, and 1/2 Krichevsky and Trofimov's.

    Borodin, El-Yaniv and Gogan, On the competitive theory and practice of portfolio selection, LATIN 2000.
    """
    wins = np.full(game.assets, beta)
    for _ in game.rounds():
        listed = where_listed(game, wins, 0.0)
        x = game.play(proportions(wins))
        _award(wins, x, listed)
