import numpy as np

from ..core import Count, Fraction, Game, Strategy, ensemble, mixture, strategy
from ..listed import equal_weights
from ..maths import assign
from .follow_the_leader import follow_the_leader
from .matching import Experts, best_on, nearest, new_past, play_experts, squared_distances


@strategy(compiled=True, panel="share")
def bnn_expert(game: Game, window: Count, share: tuple[Fraction, ...]) -> None:
    """The experts of `bnn` for one window, which share one ranking of the past."""
    past, (assets, _) = new_past(game, window), equal_weights(game, window)
    weights = np.empty((len(share), game.assets))
    counts = np.empty(len(share), np.int64)
    for seen in game.rounds():
        for level in range(len(share)):
            counts[level] = int(share[level] * seen + 1e-9)  # A whole product must not be rounded down.
        rows = nearest(squared_distances(game, past, seen, True), counts, window)
        for level in range(len(share)):
            if level:
                assign(weights[level], weights[level - 1])
            best_on(game, past, rows[: counts[level]], weights[level], assets)
        assets = play_experts(game, assets, weights, past, seen)


@ensemble()
def bnn(windows: Experts = 5, sizes: Experts = 10) -> Strategy:
    """Nearest-neighbour pattern matching: learn from the past windows that are most like the latest.

    Rule: after n rounds, expert (k, p) plays the best CRP of the rounds that followed the ⌊p n⌋ windows of k
    rounds nearest to the latest, the earlier first among equals. The experts and `follow-the-leader` are
    mixed by wealth.

    windows: k runs from 1 to this.
    sizes: how many values p takes, evenly spaced from 0.02 to 0.52.

    Györfi, Udina and Walk, Nonparametric nearest neighbor based empirical portfolio selection strategies,
    Statistics & Decisions 26, 2008.
    """
    share = np.linspace(0.02, 0.52, sizes)
    return mixture([*(bnn_expert(window=k, share=share) for k in range(1, windows + 1)), follow_the_leader])
