"""How much money a strategy can run before impact takes its lead."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..common import option
from . import metrics
from .errors import BacktestError
from .result import Result
from .risk import held_log_wealth

# The search covers capitals of 10^3 to 10^15.
_DECADES = range(3, 16)


@dataclass(frozen=True, eq=False)
class Capacity:
    curve: pd.DataFrame
    """By capital: the net `cagr`, and `benchmark_cagr`."""
    capital: float
    """Where the lead over the benchmark is gone. NaN if it has none to lose, and infinite if it lasts."""
    keeps_decisions: bool
    """Whether it was too dear to play again a strategy whose decisions depend on the capital."""


def capacity(result: Result, capitals: Iterable[float] | None = None) -> Capacity:
    """Net growth against the capital at the start, without deposits.

    capitals: the points of the curve. By default, two in each tenfold up to a little beyond the capacity.
    """
    if not isinstance(result, Result):
        raise BacktestError(f"capacity takes one result, such as results[0], not {type(result).__name__}.")
    frictions = result.frictions
    if not (frictions.impact and frictions.capital):
        raise BacktestError(
            f"Without impact, size costs nothing. Run with {option('impact', 1)} and {option('capital')}."
        )

    @functools.cache
    def ends(capital: float) -> tuple[float, float]:
        other = result.under(result.replays, capital=capital, deposits=None)
        return other.final_log_wealth, held_log_wealth(other)

    def leads(decade: float) -> bool:
        own, benchmark = ends(10.0**decade)
        return own > benchmark + 1e-9

    # Fees can take the lead of a small account, so it is lost only above the first capital that has it.
    decades = [decade for decade in _DECADES if 10**decade > frictions.fee]
    # A lead that only the benchmark's own impact gives is none that impact could take.
    free = result.under(result.replays, capital=10.0 ** _DECADES[-1], deposits=None, impact=0.0)
    first = next(filter(leads, decades), None) if free.lead > 1e-9 else None
    lost = first and next((decade for decade in decades if decade > first and not leads(decade)), None)
    limit = math.inf if first else math.nan
    if lost:
        low, high = lost - 1.0, float(lost)
        while high - low > 1e-5:
            middle = (low + high) / 2
            low, high = (middle, high) if leads(middle) else (low, middle)
        limit = 10 ** ((low + high) / 2)
    if capitals is None:
        own = math.log10(frictions.capital)
        top = max((lost or 11) + 1, math.ceil(own))
        points = 10 ** np.arange(min(top - 7, math.floor(own)), top + 0.1, 0.5)
        capitals = [float(point) for point in points if point > frictions.fee]
    rows = {
        capital: [metrics.cagr(end, result.market.years) for end in ends(capital)] for capital in capitals
    }
    curve = pd.DataFrame(list(rows.values()), pd.Index(rows, name="capital"), ["cagr", "benchmark_cagr"])
    return Capacity(curve, limit, result.keeps_decisions("capital"))
