"""Steps that these strategies have in common with the forecasters."""

import math
from typing import Annotated

import numpy as np

from ..core import Range
from ..maths import Mask, Vector, exp, jit, largest, simd, total

Penalty = Annotated[float, Range(above=0, below=1)]
LARGEST_PROVEN_PENALTY = 0.5

# Equal weights added in a different order can differ in their last bits, and that is still a tie.
_TIE = 1e-14


@simd
def vote(weights: Vector, advice: Mask) -> float:
    """1 if those who advise 1 hold at least half of the weight, otherwise 0."""
    ayes, noes = 0.0, 0.0
    for i in range(len(weights)):
        ayes += weights[i] if advice[i] else 0.0
        noes += 0.0 if advice[i] else weights[i]
    return 1.0 if ayes >= noes * (1 - _TIE) else 0.0


@jit
def penalise(weights: Vector, log_weights: Vector, advice: Mask, outcome: float, log_kept: float) -> None:
    """Shrink the experts who were wrong by e^log_kept. The heaviest has weight 1, so counts stay exact."""
    for i in range(len(weights)):
        log_weights[i] += 0.0 if advice[i] == (outcome == 1) else log_kept
    top = largest(log_weights)
    for i in range(len(weights)):
        weights[i] = exp(log_weights[i] - top) if top > -np.inf else 1.0


def mistake_bound(experts: int, epsilon: float, fewest: Vector) -> Vector:
    """Weighted majority's mistakes when the best expert has made `fewest`, for 0 < ε ≤ 1/2."""
    return 2 * math.log(experts) / epsilon + 2 * (1 + epsilon) * fewest


@jit
def proportions(counts: Vector) -> Vector:
    shares = np.empty(len(counts))
    whole = total(counts)
    for i in range(len(counts)):
        shares[i] = counts[i] / whole
    return shares


@simd
def soft_maximum(scores: Vector, eta: float) -> float:
    """ln Σ exp(η · score) / η, which is the largest score when η is infinite."""
    top = largest(scores)
    if eta == np.inf or top == -np.inf:
        return top
    whole = 0.0
    for i in range(len(scores)):
        whole += exp(eta * (scores[i] - top))
    return top + math.log(whole) / eta
