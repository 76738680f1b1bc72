"""The headline figures of a run, as plain functions of its net growth."""

from collections.abc import Callable

import numpy as np

from ..strategies.maths import Vector

NOISE = 1e-12
"""A return, a weight or a trade that is smaller than this is rounding error."""

# Above this rate a break-even cost has no meaning for a trader, and is reported as infinite.
_HIGHEST_COST = 0.5


def wealth(log_wealth: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(log_wealth))


def cagr(log_wealth: float, years: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.expm1(log_wealth / years))


def irr(flows: Vector, years: Vector) -> float:
    """The yearly rate at which `flows`, paid in at these times or if negative taken out, are worth 0."""
    flows, years = flows[flows != 0], years[flows != 0]
    if not np.isfinite(flows).all():
        return np.inf

    def worth(log_rate: float) -> float:
        discounts = -log_rate * years
        return float((flows * np.exp(discounts - discounts.max())).sum())

    # Money is paid in first, so at a high enough rate the worth is positive. The root nearest 0 is sought.
    near, far = 0.0, 1 / 64 if worth(0.0) < 0 else -1 / 64
    while worth(far) * far < 0 and abs(far) < 1e3:
        near, far = far, 2 * far
    for _ in range(70):
        middle = (near + far) / 2
        near, far = (middle, far) if worth(middle) * far < 0 else (near, middle)
    return cagr(far, 1.0)


def volatility(returns: Vector, rounds_per_year: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.std(returns, ddof=1) * np.sqrt(rounds_per_year)) if len(returns) > 1 else np.nan


def sharpe(returns: Vector, rounds_per_year: float) -> float:
    """Yearly mean over yearly volatility, of returns over the risk-free rate. NaN if they never vary."""
    risk = volatility(returns, rounds_per_year)
    return float(np.mean(returns) * rounds_per_year / risk) if risk > NOISE else np.nan


def drawdowns(log_wealth: Vector) -> Vector:
    """The fraction lost since the highest wealth so far, the starting 1 included."""
    return 0.0 - np.expm1(log_wealth - np.maximum.accumulate(np.maximum(log_wealth, 0)))


def break_even(lead: Callable[[float], float], traded: float) -> float:
    """The cost rate at which `lead(rate)`, a lead in log-wealth, falls to 0. NaN if there is no lead.

    The lead is close to linear in the rate, with slope minus the value `traded`, so secants need few steps.
    Where assets list or delist the rival trades too, and the lead may even grow with the rate.
    """
    last, at_last = 0.0, lead(0.0)
    if not at_last > 1e-9:
        return np.nan
    if traded < 1e-9 or at_last == np.inf:
        return np.inf
    ahead, behind, rate = 0.0, np.inf, min(at_last / traded, _HIGHEST_COST)
    for _ in range(50):
        at_rate = lead(rate)
        ahead, behind = (rate, behind) if at_rate > 0 else (ahead, rate)
        if ahead == _HIGHEST_COST:
            return np.inf
        slope = (at_rate - at_last) / (rate - last)
        guess = rate - at_rate / slope if slope < 0 else np.inf
        if abs(guess - rate) <= 1e-6 * rate or behind - ahead <= 1e-6 * rate:
            return min(guess, behind)
        guess = guess if ahead < guess < behind else (ahead + behind) / 2
        last, at_last, rate = rate, at_rate, min(guess, _HIGHEST_COST)
    return rate
