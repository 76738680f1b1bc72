import dataclasses
from typing import Annotated, Literal

import numpy as np

from ..core import UNIFORM, Game, Guarantee, Record, Unset, Weights, strategy
from ..in_hindsight.best_stock import race
from ..listed import where_listed
from ..maths import Vector, add_logs, drift, jit, largest, logs, softmax, subroutine

# So many moves of this size keep even softmax's least weight, e^-600, clear of underflow.
_MOST_STEPS, _MOST_MOVE = 24, 4.0


def to_best_stock(record: Record, prior: Vector) -> tuple[Vector, Vector]:
    """After each round: the regret to the stock that leads, and its ln 1/π."""
    regret, leaders = race(record)
    return regret, -logs(prior)[leaders]


def _promise(record: Record, prior: Vector, listings: str | None) -> Guarantee | None:
    """Regret to the best stock is at most ln 1/π of that stock: ln N under the uniform prior.

    With listings=skip, only the stocks of the first close count, each until it first leaves.
    """
    arena = record.arena
    if listings is None or not arena.gaps:
        return record.claim("best-stock", *to_best_stock(record, prior))
    if not (bought := prior[arena.listed[0]].sum()):
        return None
    kept = dataclasses.replace(arena, listed=np.logical_and.accumulate(arena.listed))
    initial = to_best_stock(dataclasses.replace(record, arena=kept), prior / bought)
    return record.claim("best-initial-stock", *initial)


@subroutine
def follow_posterior(game: Game, prior: Vector, eta: float) -> None:
    """Play w_i ∝ π_i × (asset i's growth so far)^η. While it is not listed, its growth is the strategy's."""
    log_weights, lately = logs(prior), np.empty(game.assets)
    weights, steps = prior, 0
    for _ in game.rounds():
        if steps == 0:
            weights = softmax(where_listed(game, log_weights, -np.inf))
        x = game.play(weights)
        # Bayes' rule is a product, and logarithms are needed only before that could leave a float's range.
        if eta == 1 and steps < _MOST_STEPS and not game.ragged and _is_calm(x):
            drift(weights, weights, x)
            _multiply(lately, x, steps == 0)
            steps += 1
        else:
            add_logs(log_weights, lately, 1.0 * (steps > 0))
            add_logs(log_weights, x, eta)
            steps = 0


@jit
def _is_calm(x: Vector) -> bool:
    wild = 0
    for i in range(len(x)):
        wild += (x[i] < 1 / _MOST_MOVE) | (x[i] > _MOST_MOVE)
    return wild == 0


@jit
def _multiply(product: Vector, x: Vector, afresh: bool) -> None:
    for i in range(len(x)):
        product[i] = x[i] if afresh else product[i] * x[i]


@strategy(compiled=True, guarantee=_promise)
def buy_and_hold(
    game: Game, prior: Weights = UNIFORM, listings: Annotated[Literal["skip"] | None, Unset("buy")] = None
) -> None:
    """Split the money by the prior and never trade: the Bayes mixture of the stocks.

    Rule: w_i ∝ π_i × stock i's growth so far. It trades only when an asset comes or goes: a newcomer gets
    its prior's share, and a leaver's proceeds go to the rest in proportion.

    prior: the first purchase, π.
    listings: skip never buys a newcomer, or an asset that returns, unless all that it held have left.

    Cover and Thomas, Elements of Information Theory, 2006, chapter 16.
    """
    if listings is None:
        follow_posterior(game, prior, 1.0)
        return
    log_weights = logs(prior)
    for _ in game.rounds():
        log_weights = where_listed(game, log_weights, -np.inf)
        if largest(log_weights) == -np.inf:
            log_weights = where_listed(game, np.zeros(game.assets), -np.inf)
        add_logs(log_weights, game.play(softmax(log_weights)), 1.0)
