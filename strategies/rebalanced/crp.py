from ..core import UNIFORM, Game, Weights, strategy
from ..maths import uniform


@strategy(compiled=True)
def crp(game: Game, weights: Weights = UNIFORM) -> None:
    """A constant rebalanced portfolio: trade back to the same weights every round.

    weights: the proportions to keep.

    Cover, Universal portfolios, Mathematical Finance 1, 1991.
    """
    for _ in game.rounds():
        game.play(weights)


@strategy(compiled=True)
def uniform_crp(game: Game) -> None:
    """Trade back to equal weights every round.

    Rule: w_i = 1/N.

    Cover, Universal portfolios, Mathematical Finance 1, 1991.
    """
    weights = uniform(game.assets)
    for _ in game.rounds():
        game.play(weights)
