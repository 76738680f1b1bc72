"""What the rules share that learn from the gradient of log-wealth, and compete with every CRP."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import Game, Guarantee, Record
from ..in_hindsight.best_crp import best_crp
from ..maths import Indices, Vector, gradient, pack, positions, softmax, store, subroutine, unpack


@subroutine
def play_softmax(game: Game, log_weights: Vector, g: Vector) -> None:
    """Play the listed assets in proportion to exp(log_weights), and write g = x / w·x: 1 for the others."""
    if not game.ragged:
        weights = softmax(log_weights)
        gradient(g, weights, game.play(weights))
        return
    listed = positions(game.listed)
    play_packed(game, softmax(pack(log_weights, listed)), listed, g)


@subroutine
def play_packed(game: Game, weights: Vector, listed: Indices, g: Vector) -> None:
    """The same for given weights on the listed assets."""
    own = pack(g, listed)
    for i in range(len(g)):
        g[i] = 1.0
    gradient(own, weights, pack(game.play(unpack(weights, listed, len(g))), listed))
    store(g, own, listed)


def against_crps(record: Record, bound: ArrayLike) -> Guarantee:
    """Claim a bound against every CRP whose share of an unlisted asset earns what the strategy does.

    None holds against a CRP that hands that share to its other assets: it can follow any order of listings.
    """
    if record.arena.gaps:
        bound = np.where(record.log_wealth > -np.inf, bound, np.inf)  # Ruin spares the shares that abstain.
    return record.guarantee(best_crp, bound)
