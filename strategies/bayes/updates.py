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
def share(weights: Vector, alpha: float) -> None:
    """Each expert keeps 1 - α of its weight, and hands the rest to the others in equal parts."""
    others = len(weights) - 1
    if others:
        part = alpha / others
        for i in range(len(weights)):
            weights[i] = (1 - alpha) * weights[i] + part * max(1 - weights[i], 0.0)


def likeliest_sequence(likelihoods: Matrix, alpha: float) -> tuple[Vector, Vector]:
    """After each round, the sequence of greatest prior × likelihood: its log-likelihood and its ln 1/prior.

    This is Viterbi's algorithm, for 0 < α < 1 and at least two experts.
    """
    switches, score = np.zeros((2, likelihoods.shape[1]))
    return extend_sequences(switches, score, 0, likelihoods, alpha)


@jit
def extend_sequences(
    switches: Vector, score: Vector, done: int, likelihoods: Matrix, alpha: float
) -> tuple[Vector, Vector]:
    """Carry `likeliest_sequence` on after `done` rounds.

    For the best sequence that ends in each expert, `switches` holds their number and `score` its
    log-likelihood less their price.
    """
    rounds, experts = likelihoods.shape
    stay, switch = -math.log1p(-alpha), math.log(experts - 1) - math.log(alpha)
    price = switch - stay
    log_likelihood, surprise = np.empty(rounds), np.empty(rounds)
    for t in range(rounds):
        add_logs(score, likelihoods[t], 1.0)
        top = largest(score)
        leader = position(score, top)
        k = switches[leader]
        log_likelihood[t] = top + k * price
        surprise[t] = math.log(experts) + k * switch + (done + t - k) * stay
        # The leader cannot switch to itself. The runner-up matters only if a switch is the norm.
        own_score, own_switches = top, k
        if price < 0:
            score[leader] = -np.inf
            second = position(score, largest(score))
            if score[second] - price > top:
                own_score, own_switches = score[second] - price, switches[second] + 1
        for i in range(experts):
            moves = top - price > score[i]
            switches[i] = k + 1 if moves else switches[i]
            score[i] = top - price if moves else score[i]
        score[leader], switches[leader] = own_score, own_switches
    return log_likelihood, surprise
