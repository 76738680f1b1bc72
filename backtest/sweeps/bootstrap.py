"""An interval for a mean return by the circular block bootstrap, which keeps short-range dependence.

Every series is resampled at the same rounds. The largest error of any trial in each resample then gives an
interval that holds for all trials at once, and so also for one that was picked for being the best. This is
the idea of White, A Reality Check for Data Snooping, Econometrica 68(5), 2000.
"""

import math

import numpy as np

from ...strategies.maths import Vector, jit, simd

RESAMPLES = 1000
LEVEL = 0.95


class Bootstrap:
    def __init__(self, rounds: int, seed: int) -> None:
        self.block = math.ceil(rounds ** (1 / 3))
        shape = RESAMPLES, math.ceil(rounds / self.block)
        self._starts = np.random.default_rng(seed).integers(rounds, size=shape).astype(np.uint32)

    def errors(self, returns: Vector) -> Vector:
        """How far each resample's mean is from that of `returns`, in their standard deviations."""
        errors = np.zeros(RESAMPLES)
        _measure(errors, returns, self._starts, self.block)
        return errors


def interval(returns: Vector, errors: Vector) -> tuple[float, float]:
    """From the series' own `errors`, or from the largest among all the trials that it was picked from."""
    mean, margin = float(returns.mean()), float(np.quantile(errors, LEVEL) * returns.std())
    return mean - margin, mean + margin


@jit
def _measure(errors: Vector, returns: Vector, starts: np.ndarray, block: int) -> None:
    rounds = len(returns)
    mean = squares = 0.0
    for t in range(rounds):
        mean += returns[t] / rounds
    running, windows = np.empty(rounds + block + 1), np.empty(rounds)
    running[0] = 0.0
    for t in range(rounds + block):
        running[t + 1] = running[t] + (returns[t if t < rounds else t - rounds] - mean)
    for t in range(rounds):
        windows[t] = running[t + block] - running[t]
        squares += (returns[t] - mean) ** 2
    if squares == 0:
        return
    last = starts.shape[1] - 1
    for k in range(len(errors)):
        start = starts[k, last]  # The last block is cut short, so that a resample is as long as the series.
        cut = running[start + rounds - last * block] - running[start]
        errors[k] = abs(_gather(windows, starts[k, :last]) + cut) / math.sqrt(squares * rounds)


@simd
def _gather(values: Vector, places: np.ndarray) -> float:
    result = 0.0
    for i in range(len(places)):
        result += float(values[places[i]])
    return result
