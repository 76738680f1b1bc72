import dataclasses
from typing import Annotated, Literal

import numpy as np

from ..core import UNIFORM, Game, Guarantee, Record, Unset, Weights, strategy
from ..in_hindsight.best_stock import race
from ..listed import where_listed
from ..maths import Vector, add_logs, largest, logs, softmax, subroutine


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
    log_weights = logs(prior)
    for _ in game.rounds():
        x = game.play(softmax(where_listed(game, log_weights, -np.inf)))
        add_logs(log_weights, x, eta)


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
