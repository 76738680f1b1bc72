from typing import Annotated

import numpy as np

from ..core import Count, Game, Guarantee, Range, Record, strategy
from ..in_hindsight.best_crp import best_crp
from ..maths import Matrix, Vector, add_logs, dot, jit, largest, log_wealth_of, simd, softmax, total
from .grids import EXACT_ROUNDS, Grid, columns, grid_for

# Growth is multiplied for this many rounds and then moved into logarithms. No CRP of a grid holds less than
# about 1e-12 of a round's best asset, so none can underflow meanwhile.
_ROUNDS_BETWEEN_LOGS = 16
# So many CRPs at a time stay in the nearest cache.
_BLOCK = 1024


def _promise(record: Record, samples: int, seed: int) -> Guarantee:
    """With two assets, regret to any CRP after t rounds is at most ln(t+1), for the 500,000 rounds in
    which the quadrature is exact. With more assets, regret to any of the sampled CRPs is at most
    ln(samples), and nothing is claimed about the others.

    Every round is measured against the one CRP, or sampled CRP, that is best over the whole market.
    """
    if record.assets <= 2:
        t = np.arange(1, record.rounds + 1)
        bound = (record.assets - 1) * np.log1p(t)
        return record.guarantee(best_crp, np.where(t <= EXACT_ROUNDS, bound, np.inf))
    richest = _richest(grid_for(record.assets, samples, seed), record.relatives)
    comparator = log_wealth_of(np.einsum("ti,i->t", record.relatives, richest))
    return record.measure("best-sampled-crp", comparator, np.log(samples))


def _richest(grid: Grid, relatives: Matrix) -> Vector:
    """The sampled CRP that ends richest, found without playing more than a few.

    By Jensen's inequality, a CRP u puts a ceiling on every other: ln S(p) ≤ ln S(u) + T ln mean(p·x / u·x).
    """
    alive = relatives.any(axis=1)
    relatives = relatives if alive.all() else relatives[alive]
    amounts, scales = columns(grid), grid.scales
    ceilings, best, richest = np.full(len(scales), np.inf), -np.inf, amounts[:, 0] * scales[0]
    while len(relatives) and ceilings[m := ceilings.argmax()] > best + 1e-10:
        portfolio = amounts[:, m] * scales[m]
        growth = np.einsum("ti,i->t", relatives, portfolio)
        log_wealth = np.log(growth).sum()
        if log_wealth > best:
            best, richest = log_wealth, portfolio
        slopes = np.einsum("t,ti->i", 1 / growth, relatives) / len(growth)
        ratios = np.einsum("i,im->m", slopes, amounts) * scales
        ceilings = np.minimum(ceilings, log_wealth + len(growth) * np.log(ratios))
        ceilings[m] = -np.inf
    return richest


@simd
def _mean_after(grid: Grid, x: Vector, wealth: Vector, recent: Vector) -> Vector:
    """Play a round with every CRP, which grows `recent`, and return their mean by `wealth` × `recent`."""
    mean, block, top = np.zeros(len(x)), np.empty(_BLOCK), largest(x)
    for first in range(0, len(wealth), _BLOCK):
        sums = block[: len(wealth) - first]
        for k in range(len(sums)):
            sums[k] = 0.0
        for i in range(len(x)):
            amounts, relative = grid.amounts[first + i * grid.stride :], x[i] / top if top > 0 else 1.0
            for k in range(len(sums)):
                sums[k] += amounts[k] * relative
        for k in range(len(sums)):
            m = np.uint64(first + k)
            recent[m] *= sums[k] * grid.scales[m]
            sums[k] = wealth[m] * recent[m] * grid.scales[m]
        for i in range(len(x)):
            mean[i] += dot(sums, grid.amounts[first + i * grid.stride :])
    whole = total(mean)
    for i in range(len(x)):
        mean[i] /= whole
    return mean


@jit
def _bank(log_wealth: Vector, recent: Vector) -> Vector:
    """Move the recent growth into the logarithms, and return each CRP's share of the wealth."""
    add_logs(log_wealth, recent, 1.0)
    top = largest(log_wealth)
    for m in range(len(recent)):
        log_wealth[m], recent[m] = log_wealth[m] - top, 1.0
    return softmax(log_wealth)


@strategy(compiled=True, guarantee=_promise)
def universal(game: Game, samples: Count = 10_000, seed: Annotated[int, Range(least=0)] = 0) -> None:
    """Cover's universal portfolio: split the money among all constant rebalanced portfolios.

    Rule: w = ∫ p S(p) dp / ∫ S(p) dp over the simplex, where S(p) is the wealth so far of the CRP p.
    For two assets the integral is exact, by quadrature. For more it is a mean over sampled CRPs.

    samples: how many CRPs to draw, uniformly, for three assets or more. A round takes time samples × N.
    seed: fixes the draw.

    Cover, Universal portfolios, Mathematical Finance 1, 1991.
    """
    grid = grid_for(game.assets, samples, seed)
    log_wealth = grid.log_prior.copy()
    recent, x = np.ones(len(log_wealth)), np.ones(game.assets)
    wealth = softmax(log_wealth)
    for t in game.rounds():
        x = game.play(_mean_after(grid, x, wealth, recent))
        if t % _ROUNDS_BETWEEN_LOGS == 0:
            wealth = _bank(log_wealth, recent)
