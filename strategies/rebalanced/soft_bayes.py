import numpy as np

from ..core import Fraction, Game, Guarantee, Record, strategy
from ..in_hindsight.best_crp import best_crp
from ..maths import Matrix, Vector, gradient, jit, largest, ln, softmax


def _promise(record: Record, eta: float) -> Guarantee | None:
    """Regret to any CRP after t rounds is at most ln N / η + η/(1-η) × min(N t, max_i Σ_t (g_ti - 1)²),
    for 0 < η < 1. The first term of the minimum holds however wild the market is.

    Every round is measured against the one CRP that is best over the whole market.
    """
    if not 0 < eta < 1:
        return None
    at_worst = record.assets * np.arange(1, record.rounds + 1)
    variation = np.minimum(at_worst, _largest_variation(record.relatives, record.weights))
    with np.errstate(over="ignore"):
        return record.guarantee(best_crp, np.log(record.assets) / eta + eta / (1 - eta) * variation)


@jit
def _largest_variation(relatives: Matrix, weights: Matrix) -> Vector:
    rounds, assets = relatives.shape
    highest, sums, g = np.empty(rounds), np.zeros(assets), np.empty(assets)
    for t in range(rounds):
        gradient(g, weights[t], relatives[t])
        for i in range(assets):
            sums[i] += (g[i] - 1) * (g[i] - 1)
        highest[t] = largest(sums)
    return highest


@jit
def _climb(log_weights: Vector, g: Vector, eta: float) -> None:
    for i in range(len(g)):
        log_weights[i] += ln(1 - eta + eta * g[i])


@strategy(compiled=True, guarantee=_promise)
def soft_bayes(game: Game, eta: Fraction = 0.05) -> None:
    """Go only part of the way to the Bayes update, so that no single round can wipe out a weight.

    Rule: w_i ← w_i (1 - η + η g_i), with g = x / w·x.

    eta: the part of the way. 0 keeps equal weights, and 1 is buy-and-hold.

    Orseau, Lattimore and Legg, Soft-Bayes: Prod for mixtures of experts with log-loss, ALT 2017.
    """
    log_weights, g = np.zeros(game.assets), np.empty(game.assets)
    for _ in game.rounds():
        weights = softmax(log_weights)
        gradient(g, weights, game.play(weights))
        _climb(log_weights, g, eta)
