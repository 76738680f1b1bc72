import numpy as np

from ..core import Fraction, Game, Guarantee, Record, strategy
from ..in_hindsight.best_stock import best_stock
from ..maths import drift, uniform
from .buy_and_hold import follow_posterior
from .updates import likeliest_sequence, share


def _promise(record: Record, alpha: float) -> Guarantee | None:
    """Regret to any sequence of stocks with k switches is at most
    ln N + k ln((N-1)/α) + (t-k-1) ln(1/(1-α)).

    It is measured against the sequence that leaves the least slack, so every k is checked at once.
    """
    if alpha == 0 or record.assets == 1:
        return record.guarantee(best_stock, np.log(record.assets))
    if alpha == 1:
        return None
    log_wealth, bound = likeliest_sequence(record.relatives, alpha)
    return record.measure("best-switching", log_wealth, bound)


@strategy(compiled=True, guarantee=_promise)
def fixed_share(game: Game, alpha: Fraction = 0.001) -> None:
    """Bayes over sequences of stocks: track a best stock that changes.

    Rule: after the Bayes update v, w_i = (1-α) v_i + α (1-v_i)/(N-1).

    alpha: the prior chance of a switch in a round. 0 is buy-and-hold; (N-1)/N keeps uniform weights.

    Herbster and Warmuth, Tracking the best expert, Machine Learning 32, 1998.
    """
    weights = uniform(game.assets)
    if alpha == 0:  # With nothing shared, only logarithms keep a fallen asset from underflowing.
        follow_posterior(game, weights, 1.0)
        return
    for _ in game.rounds():
        x = game.play(weights)
        drift(weights, weights, x)
        share(weights, alpha)
