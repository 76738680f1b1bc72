import numpy as np

from ..bayes.updates import proportions
from ..maths import Matrix, Vector, assign, jit
from .bayes import record_mixture
from .contest import Claim, Contest, forecaster


@forecaster(advised=False)
def laplace(contest: Contest) -> Claim:
    """Bayes over every bias of a coin, under log loss. It takes no advice. As a portfolio it is m0:beta=1.

    Rule: after h ones in t rounds, predict (h+1)/(t+2). That is its weight on the expert who always says 1.

    Bound: the loss of the best fixed bias + ln(t+1).

    Cesa-Bianchi and Lugosi, Prediction, Learning, and Games, 2006, chapter 9.
    """
    counts = np.ones(2)
    for stretch in contest.distributions():
        weights, likelihoods = _count(counts, stretch.outcomes, len(stretch.advice)), stretch.likelihoods()
        own = -np.log(np.einsum("ti,ti->t", weights[: len(likelihoods)], likelihoods))
        record_mixture(contest, stretch, weights, own, likelihoods)
    rounds, ones = np.arange(1, contest.rounds + 1), np.cumsum(contest.advice.outcomes)
    least = np.add(*(count * np.log(rounds / np.maximum(count, 1)) for count in (ones, rounds - ones)))
    return Claim(least + np.log1p(rounds), "nats", rival=(f"bias {ones[-1] / rounds[-1]:.3g}", least))


@jit
def _count(counts: Vector, outcomes: Vector, rounds: int) -> Matrix:
    weights = np.empty((rounds, len(counts)))
    for t in range(rounds):
        assign(weights[t], proportions(counts))
        if t < len(outcomes):
            counts[int(outcomes[t])] += 1
    return weights
