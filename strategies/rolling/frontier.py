"""The strategy behind Markowitz's rules: minimise ½ wᵀΣw - appetite × μ·w, starting from the last answer.

That usually holds few assets, and the search reads only their rows of Σ, so only those are kept up to date.
An answer that holds more assets than the window has rounds is found from the returns, without Σ.
"""

from typing import NamedTuple

import numpy as np

from ..core import Arena, Game, Record, Strategy, reserve, strategy
from ..maths import (
    NOBODY,
    Face,
    Mask,
    Matrix,
    Vector,
    assign,
    descend,
    empty_face,
    jit,
    multiply,
    positions,
    spread_variance,
    top_up,
    unpack,
)
from .shrinkage import new_gram, ridge_of
from .window import (
    Covariance,
    Moments,
    confine,
    covariance_of,
    how_many,
    keep_risky,
    new_moments,
    observe,
    remember,
    root_of,
    seasoned,
    share_equally,
    unscale,
)

# A mean return so low that the asset is never bought.
_BARRED = -1e150


def _frontier(
    game: Game,
    window: int,
    appetite: float = 0.0,
    most: float = 1.0,
    correlations: bool | None = None,
    on_due: bool | None = None,
    shrink: bool | None = None,
    wide: int | None = None,
) -> None:
    """What is None is off, and Numba then leaves out its code.

    wide: beyond so many candidates, an answer that holds most of them is worth looking for.
    """
    assets, size, limit = game.assets, min(window, len(game.rounds())), most if most < 1 else np.inf
    reserve(2.0 * assets * assets)
    moments, ring, dual = new_moments(size, assets), np.zeros((assets, size)), np.zeros(size)
    optimum, weights, face = np.zeros(assets), np.zeros(assets), empty_face(assets, limit)
    rows = _Rows(np.empty((assets, assets)), np.zeros(assets, np.bool_), np.empty((assets, assets)))
    gram = None if shrink is None else new_gram(size, assets)
    for t in game.rounds():
        if on_due is not None and not game.due:
            game.hold()
        else:
            candidates = game.listed
            span = seasoned(moments.ages, candidates, window, game.cash)
            judged = span >= 2 if appetite > 0 else keep_risky(candidates, moments.variances, game.cash)
            if judged and how_many(candidates) * limit > 1 + 1e-9:
                covariance = covariance_of(moments, ring, t, span, candidates, correlations is not None)
                ridge = 0.0 if shrink is None else ridge_of(covariance, gram, window)  # pyright: ignore
                if wide is None or not _hold_many(optimum, covariance, ridge, limit, dual, wide):
                    _hold_few(optimum, covariance, ridge, appetite, moments, rows, face)
                if correlations is None:
                    assign(weights, optimum)
                else:
                    unscale(weights, optimum, covariance)
            else:
                share_equally(weights, candidates, limit)
            game.play(weights)
        r = observe(moments, game.observed, t)
        _slide(rows, optimum, r, remember(ring, r, t), t % size == 0)


class _Frontier(Strategy):
    def play_experts(self, arena: Arena) -> list[Record]:
        """A market with too few assets for the wide search is spared compiling it."""
        values = self.values
        wide = 100 if values["shrink"] else max(500, 3 * values["window"])
        possible = arena.assets > wide and values["appetite"] == 0
        return Strategy.play_experts(self(wide=wide) if possible else self, arena)


frontier = _Frontier(strategy(compiled=True, warm_up="window")(_frontier).definition)
capped_frontier = _Frontier(strategy(compiled=True, warm_up="window", margin=True)(_frontier).definition)


class _Rows(NamedTuple):
    products: Matrix
    """Σ r_i r_j over the window."""
    current: Mask
    """The rows of `products` that are up to date."""
    covariance: Matrix


@jit
def _slide(rows: _Rows, optimum: Vector, new: Vector, old: Vector, afresh: bool) -> None:
    """Take in a round and drop one. Starting afresh once in each window clears the rounding errors."""
    products, current, _ = rows
    for i in range(len(new)):
        current[i] = current[i] and optimum[i] > 0 and not afresh
        if current[i]:
            enters, leaves = new[i], old[i]
            for j in range(len(new)):
                products[i, j] += enters * new[j] - leaves * old[j]


@jit
def _hold_few(
    optimum: Vector,
    covariance: Covariance,
    ridge: float,
    appetite: float,
    moments: Moments,
    rows: _Rows,
    face: Face,
) -> None:
    """The active-set search, with each row of Σ worked out when it is first needed."""
    ring, t, span, candidates, means, scales = covariance
    (products, current, a), assets = rows, len(optimum)
    rewards, scores = np.empty(assets), np.empty(assets)
    for i in range(assets):
        rewards[i] = appetite * means[i] if candidates[i] else _BARRED
        scores[i] = rewards[i] - span * moments.variances[i] * scales[i] * scales[i] / 2
        face.missing[i] = True
    confine(optimum, candidates)
    top_up(optimum, scores, face.most)
    entrant = NOBODY
    while True:
        for i in range(assets):
            if face.missing[i] and (optimum[i] > 0 or i == entrant):
                if not current[i]:
                    multiply(ring, ring[i, : min(t, ring.shape[1])], products[i])
                current[i], face.missing[i] = True, False
                whole, scale = span * means[i], scales[i]
                for j in range(assets):
                    a[i, j] = (products[i, j] - whole * means[j]) * (scale * scales[j])
                a[i, i] += ridge
        entrant = descend(a, rewards, optimum, face, entrant < 0)
        if entrant < 0:
            return


@jit
def _hold_many(
    optimum: Vector, covariance: Covariance, ridge: float, most: float, dual: Vector, wide: int
) -> bool:
    """The search in the window's rank, unless the last answer held few. Tells whether it succeeded."""
    among, held, free = positions(covariance.candidates), 0, 0
    for i in range(len(optimum)):
        held += optimum[i] > 0
        free += 0 < optimum[i] < most
    if len(among) <= wide or (held > 0 and free < covariance.span):
        return False
    z, own = root_of(covariance), np.empty(len(among))
    found = spread_variance(z, ridge, most, dual[: z.shape[1]], own)
    if found:
        assign(optimum, unpack(own, among, len(optimum)))
    elif free > 2 * covariance.span:  # Selling them one by one would take longer than starting from nothing.
        for i in range(len(optimum)):
            optimum[i] = 0.0
    return found
