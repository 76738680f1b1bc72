import numpy as np

from ..core import UNIFORM, Game, Guarantee, NonNegative, Record, Weights, strategy
from ..maths import Vector
from .buy_and_hold import follow_posterior, to_best_stock


def _promise(record: Record, eta: float, prior: Vector) -> Guarantee | None:
    """Regret to the best stock is at most ln N / η for 0 < η ≤ 1, with ln 1/π for ln N under a prior.

    Above 1, add (η/8) Σ_t (max_i ln x_ti - min_i ln x_ti)².
    """
    if eta == 0:
        return None
    regret, surprise = to_best_stock(record, prior)
    bound = surprise / eta
    if eta > 1:
        highest, lowest = record.relatives.max(axis=1), record.relatives.min(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            spans = np.where(lowest > 0, np.log(highest) - np.log(lowest), np.inf)
        bound += eta / 8 * np.cumsum(spans**2)
    return record.claim("best-stock", regret, bound)


@strategy(compiled=True, guarantee=_promise)
def expert_weighted(game: Game, eta: NonNegative = 0.5, prior: Weights = UNIFORM) -> None:
    """Rebalance to exponential weights on each stock's log-wealth.

    Rule: w_i ∝ π_i exp(η Σ ln x_i).

    eta: the learning rate. 1 is buy-and-hold, 0 keeps constant weights, and above 1 chases the leader.
    prior: the first weights, π.

    Cesa-Bianchi and Lugosi, Prediction, Learning, and Games, 2006, chapters 2 and 3.
    """
    follow_posterior(game, prior, eta)
