import math
from typing import Literal

from ..core import Game, NonNegative, Positive, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import move
from .steps import scale, step_size


@strategy(compiled=True)
def pamr(game: Game, epsilon: NonNegative = 0.5, variant: Literal[0, 1, 2] = 0, c: Positive = 500.0) -> None:
    """Passive aggressive mean reversion: move just far enough that the last round would have been a loss.

    Rule: w ← proj(w - τ (x - x̄)), with ℓ = max(0, w·x - ε) and D = ‖x - x̄‖².

    epsilon: the growth ε above which the weights move.
    variant: 0 has τ = ℓ/D, 1 has τ = min(c, ℓ/D), and 2 has τ = ℓ/(D + 1/2c).
    c: the aggressiveness of variants 1 and 2.

    Li, Zhao, Hoi and Gopalkrishnan, PAMR: Passive aggressive mean reversion strategy for portfolio selection,
    Machine Learning 87, 2012.
    """
    assets, weights = equal_weights(game, 1)
    cap = c if variant == 1 else math.inf
    slack = 1 / (2 * c) if variant == 2 else 0.0
    for _ in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        x = eligible(game, assets, x)
        scale(x, -1.0)  # To bring w·x down to ε is to bring w·(-x) up to -ε.
        move(weights, x, min(cap, step_size(weights, x, -epsilon, slack)))
