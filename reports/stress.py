"""The two tests of whether a result survives trading: a day's delay, and a higher cost."""

import math
from typing import NamedTuple

from ..backtest import Result, Results, log_wealth_under
from .findings import KEPT
from .formatting import wealth_text
from .labels import contenders, name_of

_COST_BPS = 50.0
_HIGHEST_BPS = 9_999.0


def stress_cost(results: Results) -> float:
    """50 bp, or twice the run's own cost where that is no lower."""
    own = results.frictions.flat_cost_bps
    if own is None:  # Costs by asset or by date: what the dearest trader paid on average.
        accounts = [result.account for result in results if result.account.traded.any()]
        own = round(1e4 * max((a.costs["spread"].sum() / a.traded.sum() for a in accounts), default=0))
    return _COST_BPS if own < _COST_BPS else min(2 * own, max(own, _HIGHEST_BPS))


def lateness(results: Results) -> str:
    unit = "a day" if 200 < results.market.rounds_per_year < 400 else "a round"
    return f"{unit} {'later' if results.frictions.delay else 'late'}"


class Stress(NamedTuple):
    """Final log-wealths a round later, and at a higher cost."""

    result: Result
    late: float
    costly: float

    def halves(self, log_wealth: float) -> bool:
        return log_wealth < self.result.final_log_wealth - math.log(2)

    @property
    def fragile(self) -> bool:
        """Whether either test takes more than half of the wealth."""
        return self.halves(min(self.late, self.costly))


def stress(result: Result, results: Results) -> Stress:
    late = ending(result, results, delay=results.frictions.delay + 1)
    return Stress(result, late, ending(result, results, cost_bps=stress_cost(results)))


def ending(result: Result, results: Results, **frictions: float) -> float:
    """Final log-wealth on other terms. An index is held free of costs whatever they are."""
    return (
        log_wealth_under(result, **frictions) if result.market is results.market else result.final_log_wealth
    )


def fragile(results: Results) -> list[Stress]:
    """Of those that gain, the richest first."""
    winners = [result for result in contenders(results) if result.final_log_wealth > 0]
    return [tested for result in winners if (tested := stress(result, results)).fragile]


def fate(tested: Stress, results: Results) -> str:
    """As in: olmar falls from 7.2e16 to 2.0e8 a day late and to 2.5 at 50 bp."""
    own, late, costly = map(wealth_text, (tested.result.final_log_wealth, tested.late, tested.costly))
    late, costly = (
        KEPT * tested.result.keeps_decisions(k) + end for k, end in (("delay", late), ("cost_bps", costly))
    )
    name, cost = name_of(tested.result, 2.2, results), f"{stress_cost(results):,g} bp"
    if tested.halves(tested.late) and tested.halves(tested.costly):
        return f"{name} falls from {own} to {late} {lateness(results)} and to {costly} at {cost}"
    if tested.halves(tested.late):
        return f"{name} falls from {own} to {late} {lateness(results)}; at {cost} it ends with {costly}"
    if tested.halves(tested.costly):
        return f"{name} falls from {own} to {costly} at {cost}; {lateness(results)} it ends with {late}"
    return f"{name} ends with {own} as run; with {late} {lateness(results)} and {costly} at {cost}"
