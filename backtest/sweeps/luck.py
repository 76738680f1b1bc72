"""Is it luck? Every figure here is about net returns in excess of buy-and-hold's.

The deflated Sharpe ratio: Bailey and López de Prado, Journal of Portfolio Management 40(5), 2014.
The probability of backtest overfitting: Bailey, Borwein, López de Prado and Zhu, Journal of Computational
Finance 20(4), 2017. One interval for many trials: White, A Reality Check for Data Snooping, Econometrica
68(5), 2000.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...strategies.maths import Matrix, Vector, dot, jit, largest, position, simd
from .. import metrics

RESAMPLES = 1000
LEVEL = 0.95
BLOCKS = 16
FEWEST_ROUNDS = 2 * BLOCKS

_NORMAL = NormalDist()


class Interval(NamedTuple):
    """The mean excess return a year, and its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Luck:
    """A figure is NaN where there is nothing to measure: too few rounds or trials, or no excess."""

    excess_sharpe: float
    """The best trial's, a year."""
    hurdle: float
    """The yearly Sharpe ratio that the luckiest of this many trials would reach without skill."""
    deflated_sharpe: float
    """The probability that the best trial's true Sharpe ratio is above the hurdle."""
    overfitting: float
    """The probability that the best trial on half of the rounds is below the median on the others."""
    intervals: dict[str, Interval]
    """By result. That of the best trial is widened for having been picked among them all."""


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
    """The ratio for the chosen trial's `returns`, and the hurdle that all the `sharpes`, a round, set."""
    tried = np.nan_to_num(sharpes)
    hurdle = luckiest(len(tried), float(np.var(tried, ddof=1)) if len(tried) > 1 else 0.0)
    sharpe = metrics.sharpe(returns, 1)
    if math.isnan(sharpe):
        return math.nan, hurdle
    standard = (returns - returns.mean()) / returns.std()
    squares = standard * standard
    skew, kurtosis = float(np.mean(squares * standard)), float(np.mean(squares * squares))
    return confidence(sharpe, hurdle, len(returns), skew, kurtosis), hurdle


class Bootstrap:
    """Circular blocks keep short-range dependence. Every series is resampled at the same rounds, so the
    largest error of any trial gives an interval for all at once, and so also for the one that was picked.
    """

    def __init__(self, rounds: int, seed: int) -> None:
        self.rounds, self.block = rounds, math.ceil(rounds ** (1 / 3))
        shape = RESAMPLES, math.ceil(rounds / self.block)
        self._starts = np.random.default_rng(seed).integers(rounds, size=shape).astype(np.uint32)

    def errors(self, returns: Vector) -> Vector:
        """How far each resample's mean is from that of `returns`, in their standard deviations.

        A series that ends early adds no error in the rounds that it lacks.
        """
        errors, centred = np.zeros(RESAMPLES), np.zeros(self.rounds)
        centred[: len(returns)] = returns - returns.mean()
        _sum_resamples(errors, centred, self._starts, self.block)
        spread = math.sqrt(len(returns) * dot(centred, centred))
        return abs(errors) / spread if spread else 0 * errors


def interval(returns: Vector, errors: Vector) -> tuple[float, float]:
    """From the series' own `errors`, or from the largest among all the trials that it was picked from."""
    mean, margin = float(returns.mean()), float(np.quantile(errors, LEVEL) * returns.std())
    return mean - margin, mean + margin


@jit
def _sum_resamples(sums: Vector, series: Vector, starts: np.ndarray, block: int) -> None:
    rounds = len(series)
    running, windows = np.empty(rounds + block + 1), np.empty(rounds)
    running[0] = 0.0
    for t in range(rounds + block):
        running[t + 1] = running[t] + series[t if t < rounds else t - rounds]
    for t in range(rounds):
        windows[t] = running[t + block] - running[t]
    last = starts.shape[1] - 1
    for k in range(len(sums)):
        start = starts[k, last]  # The last block is cut short, so that a resample is as long as the series.
        cut = running[start + rounds - last * block] - running[start]
        sums[k] = _gather(windows, starts[k, :last]) + cut


@simd
def _gather(values: Vector, places: np.ndarray) -> float:
    result = 0.0
    for i in range(len(places)):
        result += float(values[places[i]])
    return result


def block_sums(returns: Vector, blocks: int = BLOCKS) -> Matrix:
    """All that is needed of one trial: Σr and Σr² in each block. Rounds left over are the oldest."""
    cut = returns[len(returns) % blocks :].reshape(blocks, -1)
    return np.array([cut.sum(axis=1), (cut * cut).sum(axis=1)])


def overfitting(sums: np.ndarray) -> float:
    """Of all ways to take half of the blocks, the share in which the trial with the best Sharpe ratio there
    falls below the median on the others. From each trial's `block_sums`. The median itself counts as half.
    """
    if len(sums) < 2:
        return math.nan
    blocks = sums.shape[2]
    # Without the last block, each split is listed once; its mirror image is scored along with it.
    taken = (np.arange(2 ** (blocks - 1))[:, None] >> np.arange(blocks) & 1).astype(np.bool_)
    splits = taken[taken.sum(axis=1) == blocks // 2]
    firsts, seconds = np.ascontiguousarray(sums.transpose(1, 2, 0))
    return _count_falls(firsts, seconds, splits, np.empty((4, len(sums)))) / (2 * len(splits))


@jit
def _count_falls(firsts: Matrix, seconds: Matrix, splits: np.ndarray, halves: Matrix) -> float:
    falls = 0.0
    for split in splits:
        for row in range(4):
            for k in range(halves.shape[1]):
                halves[row, k] = 0.0
        for block in range(len(split)):
            side = 0 if split[block] else 1
            _add(halves[side], firsts[block])
            _add(halves[2 + side], seconds[block])
        for side in range(2):
            _order_by_sharpe(halves[side], halves[2 + side])
        falls += _fall(halves[0], halves[1]) + _fall(halves[1], halves[0])
    return falls


@jit
def _add(sums: Vector, more: Vector) -> None:
    for k in range(len(sums)):
        sums[k] += more[k]


@jit
def _order_by_sharpe(first: Vector, second: Vector) -> None:
    """Turn Σr into Σr |Σr| / Σr², which ranks trials as the Sharpe ratio does and needs no root."""
    for k in range(len(first)):
        first[k] = first[k] * abs(first[k]) / (second[k] + 1e-300)


@jit
def _fall(inside: Vector, outside: Vector) -> float:
    winner = outside[position(inside, largest(inside))]
    balance = 0
    for k in range(len(outside)):
        balance += np.int64(outside[k] > winner) - np.int64(outside[k] < winner)
    return 1.0 if balance > 0 else 0.5 if balance == 0 else 0.0
