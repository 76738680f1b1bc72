"""Finite sets of portfolios that stand for the uniform prior on the simplex."""

from typing import NamedTuple

import numpy as np

from ..maths import Matrix, Vector, jit, ln

# Two-asset wealth is a polynomial in the first weight, and after t rounds its Chebyshev coefficients fall
# as exp(-degree²/t). So this many nodes integrate it to rounding error for this many rounds.
_NODES, EXACT_ROUNDS = 4096, 500_000


class Grid(NamedTuple):
    """Portfolio m gives asset i the weight amounts[m + i × stride] × scales[m].

    Portfolios share their amounts, so a grid fits in the processor's cache however many assets there are.
    Each asset then meets nearly the same draws, which also cancels most of the sampling error.
    """

    amounts: Vector
    stride: int
    scales: Vector
    log_prior: Vector


def _fejer_rule() -> tuple[Vector, Vector]:
    """Fejér's first quadrature rule on [0, 1]: the nodes, and the logarithms of their weights."""
    k = np.arange(_NODES)
    moments = np.where(k < _NODES // 2, 2 / (1 - 4 * k**2), 0) - (k == 0)
    weights = np.fft.ifft(moments * np.exp(1j * np.pi * k / _NODES)).real
    return np.sin((k + 0.5) * np.pi / (2 * _NODES)) ** 2, np.log(weights)


_POINTS, _LOG_WEIGHTS = _fejer_rule()


@jit
def grid_for(assets: int, samples: int, seed: int) -> Grid:
    """Quadrature nodes for two assets, and otherwise portfolios that are each uniform on the simplex."""
    if assets == 2:
        count, stride, amounts = _NODES, _NODES, np.empty(2 * _NODES)
        for m in range(count):
            amounts[m] = amounts[-1 - m] = _POINTS[m]
    else:
        count, stride = samples if assets > 1 else 1, 8  # Whole cache lines.
        amounts, stream = np.empty(count + (assets - 1) * stride), _scramble(np.uint64(seed))
        for k in range(len(amounts)):  # Independent exponential draws, over their sum, are uniform.
            amounts[k] = -ln(((_scramble(stream + np.uint64(k)) >> np.uint64(12)) + 0.5) / 2.0**52)
    scales, log_prior = np.empty(count), np.empty(count)
    for m in range(count):
        whole = 0.0
        for i in range(assets):
            whole += amounts[m + i * stride]
        scales[m], log_prior[m] = 1 / whole, _LOG_WEIGHTS[m] if assets == 2 else 0.0
    return Grid(amounts, stride, scales, log_prior)


@jit
def _scramble(counter: np.uint64) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood, 2014): random bits from a counter, with no state to disturb."""
    z = (counter + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def columns(grid: Grid) -> Matrix:
    """A view of the amounts with a row for each asset and a column for each portfolio."""
    return np.lib.stride_tricks.sliding_window_view(grid.amounts, len(grid.scales))[:: grid.stride]
