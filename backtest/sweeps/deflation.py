"""The deflated Sharpe ratio: the chance that the best of many trials has a true Sharpe ratio above zero.

Bailey and López de Prado, The Deflated Sharpe Ratio, Journal of Portfolio Management 40(5), 2014.
Sharpe ratios here are for one round, not a year.
"""

import math
from statistics import NormalDist

import numpy as np

from ...strategies.maths import Vector
from .. import metrics

_NORMAL = NormalDist()


def luckiest(trials: int, variance: float) -> float:
    """The highest Sharpe ratio to expect of trials without skill, whose ratios have this variance."""
    if trials < 2:
        return 0.0
    near, far = (_NORMAL.inv_cdf(1 - 1 / count) for count in (trials, trials * math.e))
    return math.sqrt(variance) * ((1 - np.euler_gamma) * near + np.euler_gamma * far)


def confidence(sharpe: float, hurdle: float, rounds: int, skew: float, kurtosis: float) -> float:
    """The probability that the true Sharpe ratio is above `hurdle`. A normal's `kurtosis` is 3."""
    variance = 1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2
    return _NORMAL.cdf((sharpe - hurdle) * math.sqrt((rounds - 1) / variance)) if variance > 0 else math.nan


def deflated_sharpe(returns: Vector, sharpes: Vector) -> tuple[float, float]:
    """The ratio for the chosen trial's `returns`, and the hurdle that all the trials' `sharpes` set."""
    tried = np.nan_to_num(sharpes)
    hurdle = luckiest(len(tried), float(np.var(tried, ddof=1)) if len(tried) > 1 else 0.0)
    sharpe = metrics.sharpe(returns, 1)
    if math.isnan(sharpe):
        return math.nan, hurdle
    standard = (returns - returns.mean()) / returns.std()
    squares = standard * standard
    skew, kurtosis = float(np.mean(squares * standard)), float(np.mean(squares * squares))
    return confidence(sharpe, hurdle, len(returns), skew, kurtosis), hurdle
