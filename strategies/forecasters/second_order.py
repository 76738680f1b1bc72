"""BOA and ML-Poly under squared loss. They need no rate, and take advice and outcomes of any size."""

import numpy as np

from ..maths import Matrix, Vector, assign, dot, jit
from ..rebalanced.second_order import boa_update, boa_weights, ml_poly_update, ml_poly_weights
from .advice import Domain
from .contest import Claim, Contest, forecaster

# Fourth powers are summed.
_SIZES = Domain("a number from -1e50 to 1e50", lambda values: abs(values) <= np.float64(1e50))


@forecaster()
def boa(contest: Contest, gradient: bool = True) -> Claim:
    """Bernstein online aggregation: predict a weighted mean, with a rate for each expert.

    Rule: with r the expert's regret in the round, V += r², η = 1 / √(2.2 V), G += r - η r², and
    w ∝ η exp(η G).

    Bound: none. These are the rates of the opera package, and the paper proves its bound of others.

    gradient: take r = 2 (p - y)(p - x), to compete with every fixed blend of the experts. Otherwise it is
        (p - y)² - (x - y)², for the prediction p, the advice x and the outcome y.

    Wintenberger, Optimal learning with Bernstein online aggregation, Machine Learning 106, 2017.
    """
    note = "No bound is proved for these rates."
    return Claim(_compete(contest, gradient, polynomial=False), "squared loss", note=note)


@forecaster()
def ml_poly(contest: Contest, gradient: bool = True) -> Claim:
    """Predict a weighted mean of the experts that it regrets not having followed.

    Rule: with r the expert's regret in the round, R = Σ r, V = Σ r² and B the greatest r² so far,
    w ∝ max(R, 0) / (V + B), or equal weights if no R is positive.

    Bound: the best expert's loss + √(C (max V + B)). C sums every expert's r² / (V + B), with the V and B of
    the round before, and grows as N ln t while B stands still.

    gradient: as for `boa`.

    Gaillard, Stoltz and van Erven, A second-order bound with excess losses, COLT 2014.
    """
    regret = _compete(contest, gradient, polynomial=True)
    return Claim(contest.least + regret, "squared loss")


def _compete(contest: Contest, gradient: bool, polynomial: bool) -> Vector:
    """Play every round, and return the bound on regret after each."""
    state = np.zeros(contest.experts), np.zeros(contest.experts), np.zeros(2)
    bound = np.empty(contest.rounds)
    for stretch in contest.stretches(_SIZES, _SIZES):
        outcomes = np.require(stretch.outcomes, np.float64, ["C", "W"])
        weights, means, bound[stretch.rounds] = _aggregate(
            *state, stretch.advice, outcomes, gradient, polynomial
        )
        own = (means[: len(outcomes)] - outcomes) ** 2
        contest.record(stretch, weights, means, own, (stretch.judged - outcomes[:, None]) ** 2)
    return bound


@jit
def _aggregate(
    sums: Vector,
    squares: Vector,
    tally: Vector,
    advice: Matrix,
    outcomes: Vector,
    gradient: bool,
    polynomial: bool,
) -> tuple[Matrix, Vector, Vector]:
    weights, means, bound = np.empty(advice.shape), np.empty(len(advice)), np.empty(len(outcomes))
    r = np.empty(len(sums))
    for t in range(len(advice)):
        x, w = (
            advice[t],
            ml_poly_weights(sums, squares, tally[0]) if polynomial else boa_weights(sums, squares),
        )
        assign(weights[t], w)
        for i in range(len(x)):
            r[i] = x[i] - x[0]
        means[t] = p = x[0] + dot(w, r)  # Exact where all agree.
        if t < len(outcomes):
            y = outcomes[t]
            for i in range(len(x)):
                # The rules ignore scale, and so would take mere rounding for a real difference.
                gap = p - x[i] if abs(p - x[i]) > 1e-14 * abs(p) else 0.0
                r[i] = gap * (2 * (p - y) if gradient else p + x[i] - 2 * y)
            if polynomial:
                bound[t] = ml_poly_update(sums, squares, tally, r)
            else:
                bound[t] = np.inf
                boa_update(sums, squares, r)
    return weights, means, bound
