"""Steps that these strategies have in common with the forecasters."""

import math
from typing import Annotated

import numpy as np

from ..core import Range
from ..maths import Mask, Matrix, Vector, add_logs, exp, jit, largest, position, simd, total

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


@jit
def share(weights: Vector, alpha: float, whole: float) -> None:
    """Each expert keeps 1 - α of its weight, and hands the rest to the others. All add up to `whole`."""
    others = len(weights) - 1
    if others:
        part = alpha / others
        for i in range(len(weights)):
            weights[i] = (1 - alpha) * weights[i] + part * max(whole - weights[i], 0.0)


def likeliest_sequence(likelihoods: Matrix, alpha: float | Vector) -> tuple[Vector, Vector]:
    """After each round, the sequence of greatest prior × likelihood: its log-likelihood and its ln 1/prior.

    This is Viterbi's algorithm, for at least two experts and 0 < α < 1: one rate, or one after each round.
    """
    paid, score = np.zeros((2, likelihoods.shape[1]))
    return extend_sequences(paid, score, 0, likelihoods, alpha)


def extend_sequences(
    paid: Vector, score: Vector, done: int, likelihoods: Matrix, alpha: float | Vector
) -> tuple[Vector, Vector]:
    """Carry `likeliest_sequence` on after `done` rounds of the same rate.

    For the best sequence that ends in each expert, `paid` holds what its switches have added to its
    ln 1/prior, and `score` its log-likelihood less that.
    """
    rounds, experts = likelihoods.shape
    stay = -np.log1p(-alpha)
    prices = np.full(rounds, math.log(experts - 1) - np.log(alpha) - stay)
    log_likelihood, spent = _viterbi(paid, score, likelihoods, prices)
    stays = np.cumsum(stay) - stay if np.ndim(alpha) else (done + np.arange(rounds)) * stay
    return log_likelihood, math.log(experts) + spent + stays


@jit
def _viterbi(paid: Vector, score: Vector, likelihoods: Matrix, prices: Vector) -> tuple[Vector, Vector]:
    log_likelihood, spent, leader = np.empty(len(prices)), np.empty(len(prices)), 0
    for t in range(len(prices)):
        add_logs(score, likelihoods[t], 1.0)
        top, price = largest(score), prices[t]
        leader = leader if score[leader] == top else position(score, top)
        own_score, own_paid = top, paid[leader]
        log_likelihood[t], spent[t] = top + own_paid, own_paid
        # The leader cannot switch to itself. The runner-up matters only if a switch is the norm.
        if price < 0:
            score[leader] = -np.inf
            second = position(score, largest(score))
            if score[second] - price > top:
                own_score, own_paid = score[second] - price, paid[second] + price
        after = spent[t] + price
        for i in range(len(score)):
            moves = top - price > score[i]
            paid[i] = after if moves else paid[i]
            score[i] = top - price if moves else score[i]
        score[leader], paid[leader] = own_score, own_paid
    return log_likelihood, spent
