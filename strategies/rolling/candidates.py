"""Which assets a rolling estimate can judge."""

from typing import Annotated

import numpy as np

from ..core import Range
from ..maths import Mask, Vector, jit

Sample = Annotated[int, Range(least=2)]
"""A window long enough to have a variance."""


@jit
def seasoned(ages: Vector, listed: Mask, window: int, cash: int) -> Mask:
    """The listed assets with a whole window of their own, or else those that come nearest.

    Call it once before each round: it counts that round in `ages`. Before its listing an asset shows the
    market's mean, which would pass for a very calm stock.
    """
    oldest = 0.0
    for i in range(len(ages)):
        oldest = max(oldest, ages[i] if listed[i] and i != cash else 0.0)
    needed, candidates = min(oldest, window), np.empty(len(ages), np.bool_)
    for i in range(len(ages)):
        candidates[i] = listed[i] & (ages[i] >= needed)
        ages[i] += listed[i]
    return candidates


@jit
def keep_risky(candidates: Mask, variances: Vector, cash: int) -> bool:
    """Drop cash and prices that have not moved, which would take all the money of a rule that shuns risk.

    If that would leave nothing, the answer is False, and only cash is dropped, unless it is alone.
    """
    stocks, moving = 0, 0
    for i in range(len(candidates)):
        stocks += candidates[i] & (i != cash)
        moving += candidates[i] & (i != cash) & (variances[i] > 0)
    if stocks and cash >= 0:
        candidates[cash] = False
    if moving:
        for i in range(len(candidates)):
            candidates[i] &= variances[i] > 0
    return moving > 0


@jit
def share_equally(weights: Vector, candidates: Mask) -> None:
    count = 0
    for i in range(len(weights)):
        count += candidates[i]
    for i in range(len(weights)):
        weights[i] = candidates[i] / count if count else 1 / len(weights)


@jit
def confine(weights: Vector, candidates: Mask) -> float:
    """Spread the weights over the candidates alone, in proportion. Returns what those held, perhaps 0."""
    kept = 0.0
    for i in range(len(weights)):
        weights[i] *= candidates[i]
        kept += weights[i]
    if kept > 0:
        for i in range(len(weights)):
            weights[i] /= kept
    return kept


@jit
def returns(x: Vector) -> Vector:
    """Turn relatives into returns in place, capped so that their squares fit in a float."""
    for i in range(len(x)):
        x[i] = min(x[i] - 1, 1e50)
    return x
