import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...common import Cancelled, current_task
from ..core import Arena, Definition, Hindsight, Solution
from ..maths import Indices, Mask, Matrix, Vector, jit, largest, log_optimal, log_wealth_of, shortfall, simd


class _BestSoFar(Hindsight):
    def comparator(self, arena: Arena) -> Vector:
        if arena.gaps:
            return super().comparator(arena)
        return CrpRegret(arena, np.ones(arena.rounds))[:]

    def regret(self, arena: Arena, growth: Vector) -> "CrpRegret":
        return CrpRegret(arena, growth)


def _with_regret_so_far(function: Callable[[Arena], Solution]) -> Hindsight:
    return _BestSoFar(Definition(function, compiled=True))


@_with_regret_so_far
def best_crp(arena: Arena) -> Solution:
    """The constant rebalanced portfolio that ends richest.

    Rule: maximise Σ ln w·x. The certificate, T ln max_i mean_t(x_ti / w·x_t), is the most by which any
    other CRP's final log-wealth could be higher, in nats.

    As a comparator it is the best CRP over the rounds so far, so its weights can change along the way.

    Where assets come and go, it shares its weights among those listed, as `crp` does. Wealth can then have
    several peaks: this is the highest that a search finds, and there is no certificate. Regret is still
    exact, and counts as for `best-stock`: a CRP's share of an unlisted asset earns what the strategy does.

    Cover, Universal portfolios, Mathematical Finance 1, 1991.
    """
    weights = np.full(arena.assets, 1 / arena.assets)
    certificate = log_optimal(arena.relatives, np.arange(arena.rounds), weights)
    if arena.gaps:
        listed, certificate = arena.listed[:-1], None
        weights = highest_peak(functools.partial(_log_wealth, arena.relatives, listed), listed, weights)
    return Solution(weights, details={"weights": holdings(weights, arena), "certificate": certificate})


def holdings(weights: Vector, arena: Arena) -> dict[str, float]:
    """The weights that are not zero, by name, largest first."""
    held = sorted(weights.nonzero()[0], key=lambda i: -weights[i])
    return {arena.names[i]: float(weights[i]) for i in held}


def highest_peak(objective: Callable[[Vector], tuple[float, Vector]], listed: Mask, guess: Vector) -> Vector:
    """The best weights that a search from a few starts finds, for an objective that also gives its gradient.

    It climbs in the roots of the weights, which need no bounds and can differ by orders of magnitude.
    """
    from scipy.optimize import minimize

    def loss(roots: Vector) -> tuple[float, Vector]:
        height, slopes = objective(roots**2 + 1e-100)
        return -height, -2 * roots * slopes

    def value(weights: Vector) -> float:
        return objective(weights + 1e-100)[0]

    found, ever = [guess], np.asarray(listed.any(axis=0))
    draws = np.random.default_rng(0).random((min(1000, 30_000_000 // listed.size), len(ever))) ** 8 * ever
    for start in [ever, *sorted(draws, key=value, reverse=True)[: len(draws) // 200]] if ever.any() else ():
        limits = {"maxfun": 200, "ftol": 1e-13, "gtol": 1e-10}
        peak = (
            minimize(loss, np.sqrt(start / start.sum()), jac=True, method="L-BFGS-B", options=limits).x ** 2
        )
        tidy = np.where(peak > 1e-7 * peak.max(), peak, 0)
        found.append(tidy if value(tidy) > value(peak) - 1e-6 else peak)
    weights = max(found, key=value)
    return weights / weights.sum()


@simd
def _log_wealth(relatives: Matrix, listed: Mask, weights: Vector) -> tuple[float, Vector]:
    """That of weights shared among the listed assets, and its gradient. Rounds that ruin all are left out."""
    log_wealth, slopes = 0.0, np.zeros(len(weights))
    for t in range(len(relatives)):
        earned = whole = 0.0
        for i in range(len(weights)):
            earned += weights[i] * listed[t, i] * relatives[t, i]
            whole += weights[i] * listed[t, i]
        if earned > 0:
            growth, scale = earned / whole, 1 / earned
            log_wealth += np.log(growth)
            for i in range(len(weights)):
                slopes[i] += listed[t, i] * (relatives[t, i] - growth) * scale
    return log_wealth, slopes


class CrpRegret:
    """Regret to the best CRP so far. Every round is a problem of its own, so only those indexed are solved.

    For any positive g, Jensen's inequality keeps every CRP's log-wealth after t rounds below
    Σ ln g + t ln max_i mean(x_i / g). `ceiling` takes for g the strategy's growth, and that of each CRP that
    `tighten` has found.
    """

    def __init__(self, arena: Arena, growth: Vector) -> None:
        self._arena, self._growth = arena, growth

    def __getitem__(self, rounds: Any) -> Vector:
        rounds = np.arange(self._arena.rounds)[rounds]
        best, _ = self._solved(np.atleast_1d(rounds))
        return shortfall(best.reshape(np.shape(rounds)), log_wealth_of(self._growth)[rounds])

    @functools.cached_property
    def ceiling(self) -> Vector:
        return self._ceiling_from(self._growth)

    def tighten(self, t: int) -> None:
        best, growth = self._solved(np.array([t]))
        ceiling = np.fmin(self.ceiling, self._ceiling_from(growth))
        ceiling[t] = shortfall(best, log_wealth_of(self._growth)[t])[0]
        self.ceiling = ceiling

    def _ceiling_from(self, growth: Vector) -> Vector:
        positive = np.where(growth > 0, growth, 1.0)
        best = log_wealth_of(positive) + _most_ahead(self._relatives(), positive)
        return shortfall(best, log_wealth_of(self._growth))

    def _relatives(self) -> Matrix:
        return self._arena.shown_to(self._growth)

    def _solved(self, rounds: Indices) -> tuple[Vector, Vector]:
        if self._arena.gaps:
            return self._solve(rounds)
        return self._arena.once((best_crp, rounds.tobytes()), lambda: self._solve(rounds))

    def _solve(self, rounds: Indices) -> tuple[Vector, Vector]:
        """The best log-wealth after each of these rounds, and the growth of the last such CRP in all rounds.

        Each search starts where the one before ended, and keeps to the assets that have been listed by then.
        """
        arena, relatives, stop = self._arena, self._relatives(), current_task().stop
        rows, weights, best = np.arange(arena.rounds), np.ones(arena.assets), np.full(len(rounds), np.nan)
        for k, t in enumerate(rounds.tolist()):
            if stop:
                raise Cancelled
            if t == arena.rounds - 1:
                weights[:] = 1  # The final figure must not vary in its last digits with the rounds asked for.
            elif not math.isnan(best[k]):
                continue
            if arena.gaps:
                seen = np.flatnonzero(arena.seen[t])
                packed, weights = weights[seen], np.zeros(arena.assets)
                packed += not packed.any()
                log_optimal(relatives, rows[: t + 1], packed, seen)
                weights[seen] = packed
            else:
                log_optimal(relatives, rows[: t + 1], weights)
            with np.errstate(divide="ignore"):
                best[k] = np.log(_growth_of(relatives[: t + 1], weights)).sum() if weights.any() else 0.0
            # One stock alone often stays best for long, and a single pass shows for which rounds.
            if k % 64 == 1 and weights.max() == 1 and (growth := _growth_of(relatives, weights)).all():
                settled = (_most_ahead(relatives, growth)[rounds] <= 0) & (rounds > t)
                best[settled] = log_wealth_of(growth)[rounds[settled]]
        return best, _growth_of(relatives, weights)


@jit
def _growth_of(relatives: Matrix, weights: Vector) -> Vector:
    growth = np.zeros(len(relatives))
    for i in range(len(weights)):
        if weights[i] > 0:
            for t in range(len(growth)):
                growth[t] += weights[i] * relatives[t, i]
    return growth


@jit
def _most_ahead(relatives: Matrix, growth: Vector) -> Vector:
    """t ln max_i mean(x_i / g), after each round t."""
    ahead, sums = np.empty(len(growth)), np.zeros(relatives.shape[1])
    for t in range(len(growth)):
        own, scale = growth[t], 1 / max(growth[t], 1e-308)
        for i in range(len(sums)):
            sums[i] += (relatives[t, i] - own) * scale
        ahead[t] = (t + 1) * np.log1p(max(largest(sums) / (t + 1), -1.0))
    return ahead
