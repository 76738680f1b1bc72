import numpy as np

from ..core import Count, Game, NonNegative, Positive, Strategy, ensemble, mixture, strategy
from ..listed import equal_weights
from ..maths import assign
from .follow_the_leader import follow_the_leader
from .matching import Experts, best_on, narrow, new_past, play_experts, squared_distances


@strategy(compiled=True, panel="radius")
def bk_expert(game: Game, window: Count, radius: tuple[NonNegative, ...]) -> None:
    """The experts of `bk` for one window and falling radii, each of which narrows the last one's rounds."""
    past, (assets, _) = new_past(game, window), equal_weights(game, window)
    weights = np.empty((len(radius), game.assets))
    for seen in game.rounds():
        distances = squared_distances(game, past, seen)
        rows = np.arange(window, window + len(distances))
        for level in range(len(radius)):
            before = len(rows)
            rows = narrow(rows, distances, 0.0, radius[level] * radius[level], window)
            if level:
                assign(weights[level], weights[level - 1])
            if level == 0 or len(rows) < before:
                best_on(game, past, rows, weights[level], assets)
        assets = play_experts(game, assets, weights, past, seen)


@ensemble()
def bk(windows: Experts = 5, radii: Experts = 10, c: Positive = 1.0) -> Strategy:
    """Kernel pattern matching: learn from the past windows that lie close to the latest.

    Rule: expert (k, l) plays the best CRP of the rounds that followed a window of k rounds within Euclidean
    distance c/l of the latest, and uniform weights if there is none. The experts and `follow-the-leader` are
    mixed by wealth.

    windows: k runs from 1 to this.
    radii: l runs from 1 to this.
    c: the widest radius.

    Györfi, Lugosi and Udina, Nonparametric kernel-based sequential investment strategies, Mathematical
    Finance 16, 2006.
    """
    radius = [c / step for step in range(1, radii + 1)]
    return mixture([*(bk_expert(window=k, radius=radius) for k in range(1, windows + 1)), follow_the_leader])
