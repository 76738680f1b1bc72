import numpy as np

from ..core import Count, Game, strategy
from ..maths import Vector, add_logs, assign, jit, largest, position, softmax


@strategy(compiled=True)
def richest(game: Game, top: Count) -> None:
    """The master of `corn-k`: hold the `top` assets that have grown most, in proportion to their growth."""
    log_wealth = np.zeros(game.assets)
    for _ in game.rounds():
        x = game.play(softmax(_leaders(log_wealth, top)))
        add_logs(log_wealth, x, 1.0)


@jit
def _leaders(log_wealth: Vector, top: int) -> Vector:
    """The same with all but the `top` highest ruled out. Among equals the first is kept."""
    rest, kept = np.empty(len(log_wealth)), np.empty(len(log_wealth))
    assign(rest, log_wealth)
    for _ in range(min(top, len(rest))):
        rest[position(rest, largest(rest))] = -np.inf
    for i in range(len(rest)):
        kept[i] = log_wealth[i] if rest[i] == -np.inf else -np.inf
    return kept
