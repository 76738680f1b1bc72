"""The probability of backtest overfitting, by combinatorially symmetric cross-validation.

Cut time into blocks. For every way to take half of them, find the trial with the best Sharpe ratio on that
half, and see whether it falls below the median trial on the other.

Bailey, Borwein, López de Prado and Zhu, The Probability of Backtest Overfitting, Journal of Computational
Finance 20(4), 2017.
"""

import math

import numpy as np

from ...strategies.maths import Matrix, Vector, jit, largest, position

BLOCKS = 16


def block_sums(returns: Vector, blocks: int = BLOCKS) -> Matrix:
    """All that is needed of one trial: Σr and Σr² in each block. Rounds left over are the oldest."""
    cut = returns[len(returns) % blocks :].reshape(blocks, -1)
    return np.array([cut.sum(axis=1), (cut * cut).sum(axis=1)])


def overfitting(sums: np.ndarray) -> float:
    """From the `block_sums` of each trial. A winner that lands on the median counts as half."""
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
