import math
from typing import Annotated

import numpy as np

from ..bayes.updates import extend_sequences, share
from ..core import Range
from ..maths import Matrix, Vector, assign, drift, jit, uniform
from .bayes import bayes, log_loss_claim, record_mixture
from .contest import Claim, Contest, forecaster


@forecaster()
def fixed_share(contest: Contest, alpha: Annotated[float, Range(least=0, below=1)] = 0.001) -> Claim:
    """Bayes over sequences of experts: track a best expert who changes.

    Rule: after the Bayes update v, w_i = (1-α) v_i + α (1-v_i)/(N-1).

    Bound: the least, over sequences of experts with any number k of switches, of their loss +
    ln N + k ln((N-1)/α) + (t-k-1) ln(1/(1-α)).

    alpha: the prior chance of a switch in a round. k/(T-1) is best against k switches.

    Herbster and Warmuth, Tracking the best expert, Machine Learning 32, 1998.
    """
    current = uniform(contest.experts)
    if alpha == 0 or contest.experts == 1:
        return bayes.definition.function(contest, current)
    paid, score = np.zeros((2, contest.experts))
    log_likelihood, surprise = np.empty((2, contest.rounds))
    for stretch in contest.distributions():
        rounds, likelihoods = stretch.rounds, stretch.likelihoods()
        weights, own = _update(current, likelihoods, alpha, len(stretch.advice))
        record_mixture(contest, stretch, weights, own, likelihoods)
        log_likelihood[rounds], surprise[rounds] = extend_sequences(
            paid, score, rounds.start, likelihoods, alpha
        )
    return log_loss_claim(
        contest, surprise - log_likelihood, sequence_loss=max(0.0, -float(log_likelihood[-1]))
    )


@jit
def _update(current: Vector, likelihoods: Matrix, alpha: float, rounds: int) -> tuple[Matrix, Vector]:
    weights, losses = np.empty((rounds, len(current))), np.empty(len(likelihoods))
    for t in range(rounds):
        assign(weights[t], current)
        if t < len(likelihoods):
            losses[t] = 0.0 - math.log(drift(current, weights[t], likelihoods[t]))
        share(current, alpha, 1.0)
    return weights, losses
