import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from ..core import Range, StrategyError, Unset
from ..maths import Matrix, Vector, assign, jit, softmax
from .advice import FRACTIONS, NUMBERS, AdviceError
from .contest import Claim, Contest, Stretch, forecaster

Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]
_LOSSES: dict[str, Loss] = {"squared": lambda p, y: (p - y) ** 2, "absolute": lambda p, y: abs(p - y)}


@forecaster()
def exponential_weights(
    contest: Contest,
    eta: Annotated[float | None, Range(above=0, most=1e100), Unset("tuned")] = None,
    loss: str | Loss = "squared",
) -> Claim:
    """Predict the weighted mean of the advice.

    Rule: w_i ∝ exp(-η × expert i's loss so far).

    Bound: the best expert's loss + ln N / η + η t / 8, for a loss in [0, 1] that is convex in the prediction.

    eta: the learning rate. `tuned` is √(8 ln N / T), which gives a regret of at most √(T ln N / 2).
    loss: `squared`, `absolute`, or your own function of arrays of predictions and outcomes.

    Cesa-Bianchi and Lugosi, Prediction, Learning, and Games, 2006, theorem 2.2.
    """
    if callable(loss):
        measure, domain, unit = loss, NUMBERS, "loss"
    elif loss in _LOSSES:
        measure, domain, unit = _LOSSES[loss], FRACTIONS, f"{loss} loss"
    else:
        raise StrategyError(f"exponential-weights: loss must be squared, absolute or a function; got {loss}.")
    ln_n = math.log(contest.experts)
    eta = eta or math.sqrt(8 * ln_n / contest.rounds)
    log_weights = np.zeros(contest.experts)
    for stretch in contest.stretches(domain, domain):
        losses = _measured(measure, stretch.judged, stretch, contest)
        weights = hedge(log_weights, losses, eta, len(stretch.advice))
        # Rounding can carry a mean just past its terms, and so out of the loss's domain.
        means = stretch.mean(weights).clip(stretch.advice.min(), stretch.advice.max())
        own = _measured(measure, means[: len(losses), None], stretch, contest)[:, 0]
        contest.record(stretch, weights, means, own, losses)
    regret = (ln_n and ln_n / eta) + eta / 8 * np.arange(1, contest.rounds + 1)
    return Claim(contest.least + regret, unit, {"eta": eta})


def _measured(loss: Loss, predictions: Matrix, stretch: Stretch, contest: Contest) -> Matrix:
    if not len(predictions):
        return np.empty(predictions.shape)
    # Read-only views, so that a loss which works in place cannot alter the advice.
    arguments = (np.broadcast_to(a, predictions.shape) for a in (predictions, stretch.outcomes[:, None]))
    try:
        losses = np.require(loss(*arguments), np.float64, ["C", "W"]).reshape(predictions.shape)
    except (TypeError, ValueError) as error:
        mend = "It must take two arrays and return one loss for each cell; np.vectorize can do that."
        raise AdviceError(f"the loss function failed ({error}). {mend}") from error
    if not (allowed := FRACTIONS.allows(losses)).all():
        t, expert = np.argwhere(~allowed)[0]
        where = contest.when(stretch.rounds.start + t)
        raise AdviceError(f"a loss {where} is {losses[t, expert]:g}. Scale the loss to lie from 0 to 1.")
    return losses


@jit
def hedge(log_weights: Vector, losses: np.ndarray, eta: float, rounds: int) -> Matrix:
    """The weights of each of `rounds` rounds, of which the first have losses."""
    weights = np.empty((rounds, len(log_weights)))
    for t in range(rounds):
        assign(weights[t], softmax(log_weights))
        if t < len(losses):
            for i in range(len(log_weights)):
                log_weights[i] -= eta * losses[t, i]
    return weights
