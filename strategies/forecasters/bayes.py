import math

import numpy as np

from ..bayes.updates import soft_maximum
from ..core import UNIFORM, Weights
from ..maths import Matrix, Vector, add_logs, assign, dot, jit, logs, softmax
from .contest import Claim, Contest, Stretch, forecaster, race

# A probability below this may rest on weights that are too small for a float.
_FAINT = 1e-200


@forecaster()
def bayes(contest: Contest, prior: Weights = UNIFORM) -> Claim:
    """Predict the mixture of the experts' distributions, under log loss. As a portfolio it is buy-and-hold.

    Rule: w_i ∝ π_i × the probability that expert i gave to the outcomes so far.

    Bound: the least, over the experts, of loss + ln 1/π. That is the best expert's loss + ln N by default.

    prior: the first weights, π.

    Cesa-Bianchi and Lugosi, Prediction, Learning, and Games, 2006, chapter 9.
    """
    log_weights, handicapped, bound = logs(prior), logs(prior), np.empty(contest.rounds)
    for stretch in contest.distributions():
        likelihoods = stretch.likelihoods()
        weights, own = _update(log_weights, likelihoods, len(stretch.advice))
        bound[stretch.rounds] = race(handicapped, record_mixture(contest, stretch, weights, own, likelihoods))
    return log_loss_claim(contest, bound)


def record_mixture(
    contest: Contest, stretch: Stretch, weights: Matrix, own: Vector, likelihoods: Matrix
) -> Matrix:
    """Predict the weighted mixture of the advice, and return the experts' log losses."""
    losses = _log_losses(likelihoods)
    contest.record(stretch, weights, stretch.mean(weights).clip(0, 1), own, losses)
    return losses


def log_loss_claim(contest: Contest, bound: Vector, **details: float) -> Claim:
    note = ""
    for t in np.flatnonzero(contest.losses == np.inf)[:1]:
        note = (
            f"The loss is infinite: every expert with any weight gave the outcome {contest.when(t)} a "
            "probability of 0. Add an expert who rules nothing out."
        )
    return Claim(bound, "nats", details, note)


@jit
def _log_losses(likelihoods: Matrix) -> Matrix:
    losses = logs(likelihoods.reshape(-1))
    for i in range(len(losses)):
        losses[i] = -losses[i]
    return losses.reshape(likelihoods.shape)


@jit
def _update(log_weights: Vector, likelihoods: Matrix, rounds: int) -> tuple[Matrix, Vector]:
    weights, losses = np.empty((rounds, len(log_weights))), np.empty(len(likelihoods))
    for t in range(rounds):
        assign(weights[t], softmax(log_weights))
        if t < len(likelihoods):
            chance = dot(weights[t], likelihoods[t])
            evidence = soft_maximum(log_weights, 1.0) if chance < _FAINT else -np.inf
            add_logs(log_weights, likelihoods[t], 1.0)
            exact = evidence > -np.inf
            losses[t] = evidence - soft_maximum(log_weights, 1.0) if exact else 0.0 - math.log(chance)
    return weights, losses
