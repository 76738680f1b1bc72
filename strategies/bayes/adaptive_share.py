import dataclasses
import math
from typing import Annotated

import numpy as np

from ..core import Guarantee, Range, Record, Strategy, StrategyError, ensemble, mixture
from ..in_hindsight.best_stock import best_stock
from ..maths import log_wealth_of, shortfall
from .buy_and_hold import buy_and_hold
from .fixed_share import best_sequence, fixed_share

Rate = Annotated[float, Range(above=0, below=1)]


def _grid(rates: int, lowest: float, highest: float) -> list[float]:
    if lowest > highest:
        raise StrategyError(f"adaptive-share: lowest ({lowest:g}) must not be above highest ({highest:g}).")
    # Three digits keep the experts' names short.
    return [min(max(float(f"{a:.3g}"), lowest), highest) for a in np.geomspace(lowest, highest, rates)]


def _promise(record: Record, rates: int, lowest: float, highest: float) -> Guarantee:
    """Regret to any sequence of stocks is at most fixed share's bound for the grid's best rate, plus ln K.

    It is measured against the rate and sequence that leave the least slack. Rates are judged by their
    accounts, so a rate's bound also grows by what costs, the calendar and delay have taken from it.
    """
    among = _mixed(rates, lowest, highest).check(record)
    assert record.master is not None and among is not None
    if record.assets == 1:
        return dataclasses.replace(among, against=best_stock.name)
    arena, accounts = record.arena, log_wealth_of(record.master.relatives)
    comparator, bound = np.full(record.rounds, -np.inf), np.full(record.rounds, np.inf)
    free = not arena.ledger or arena.ledger.free(record)
    for k, alpha in enumerate(_grid(rates, lowest, highest)):
        log_wealth, limit = best_sequence(arena, alpha)
        if not free:
            limit += shortfall(fixed_share(alpha=alpha).comparator(arena), accounts[:, k])
        with np.errstate(invalid="ignore"):
            tighter = log_wealth - limit > comparator - bound
        comparator[tighter], bound[tighter] = log_wealth[tighter], limit[tighter]
    regret = among.regret + shortfall(comparator, accounts.max(axis=1))
    bound += math.log(rates)
    return dataclasses.replace(among, against="best-switching", measured=regret, behind=None, bound=bound)


def _mixed(rates: int, lowest: float, highest: float) -> Strategy:
    return mixture([fixed_share(alpha=alpha) for alpha in _grid(rates, lowest, highest)], by=buy_and_hold)


@ensemble(guarantee=_promise)
def adaptive_share(
    rates: Annotated[int, Range(least=1, most=1000)] = 10, lowest: Rate = 1e-5, highest: Rate = 0.5
) -> Strategy:
    """Fixed share without choosing α: the Bayes mixture over a grid of switching rates.

    Rule: split the money equally among K fixed shares, with rates spaced geometrically, and leave it there.

    rates: how many rates there are, K.
    lowest: the least rate. It suits one switch in 1/lowest rounds.
    highest: the greatest rate.

    Monteleoni and Jaakkola, Online learning of non-stationary sequences, NIPS 2003.
    """
    return _mixed(rates, lowest, highest)
