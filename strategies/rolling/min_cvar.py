import functools
from typing import Annotated

import numpy as np

from ..core import Game, Range, StrategyError, strategy
from ..maths import Matrix, Vector
from .window import Sample, refit


@strategy(warm_up="window")
def min_cvar(
    game: Game, window: Sample = 252, level: Annotated[float, Range(above=0, below=1)] = 0.95
) -> None:
    """Hold the long-only portfolio that lost least in its worst recent rounds.

    Rule: w and z minimise z + Σ max(-r·w - z, 0) / ((1 - level) n) over the window's n returns r. It solves
    on due closes, and holds in between. Cash and prices that have not moved get nothing, and nor does a new
    listing until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.
    level: at 0.95, the loss is the mean of the worst 5% of rounds.

    Rockafellar and Uryasev, Optimization of conditional value-at-risk, Journal of Risk 2, 2000.
    """
    refit(game, window, functools.partial(_allocate, level=level))


def _allocate(returns: Matrix, level: float) -> Vector:
    """Solve the dual, which has one constraint for each asset. The weights are their multipliers.

    It chooses the tail, q, under which the best asset's mean return, v, is least.
    """
    from scipy.optimize import linprog

    assets, rounds = returns.shape
    # The solver's tolerances are absolute, and it refuses vast entries.
    scaled = np.clip(returns / np.median(np.abs(returns).max(axis=1)), -1e6, 1e6)
    bounds = np.tile([0, 1 / ((1 - level) * rounds)], (rounds + 1, 1))
    bounds[-1] = -np.inf, np.inf
    v = np.append(np.zeros(rounds), 1.0)
    limits = np.column_stack([scaled, -np.ones(assets)])
    found = linprog(v, limits, np.zeros(assets), [1 - v], [1], bounds, options={"presolve": False})
    if not found.success:
        raise StrategyError(f"its linear programme could not be solved. {found.message}")
    weights = np.maximum(-found.ineqlin.marginals, 0)
    return weights / weights.sum()
