"""Three ways to turn many trials into one portfolio, each executed in the ledger like any strategy."""

import dataclasses
import math
from typing import Any

from ...strategies import Arena, Record, StrategyError
from ...strategies.core import Definition, Rule
from ...strategies.maths import Matrix
from ..result import Result
from ..results import Results
from .plan import Plan
from .tally import Tally
from .universe import widened


class _Verdict(Rule):
    hindsight = False

    def play(self, arena: Arena) -> Record:
        raise StrategyError(f"{self.name} exists only as the outcome of its sweep. Call sweep again.")


class _InHindsight(_Verdict):
    hindsight = True


def best_setting() -> None:
    """The trial that ended richest, which nobody could have known at the start."""


def walk_forward() -> None:
    """At each refit, the trial that had earned most until then. Buy-and-hold before the first."""


def mixture() -> None:
    """The Bayes mixture: every trial, in proportion to its wealth so far."""


def verdicts(plan: Plan, tally: Tally, details: dict[str, Any]) -> Results:
    """The best trial, which `details` describe, the walk-forward choice, the mixture, and buy-and-hold."""
    assert tally.best is not None
    held = plan.whole.held

    def result(rule: Rule, weights: Matrix, **described: Any) -> Result:
        record = Record.of(plan.stage.arena, weights, details=described)
        return Result.of(rule, plan.stage, plan.frictions, record)

    best = widened(tally.best.weights, tally.best.columns, len(plan.market.assets))
    walk, waiting = tally.leaders.weights, slice(plan.refits[0] if len(plan.refits) else None)
    walk[waiting] = held.record.weights[waiting]
    mixed = result(_Verdict(Definition(mixture)), tally.blend.weights)
    guarantee = mixed.record.measure("best-expert", tally.blend.top[1:], math.log(len(tally.figures)))
    results = (
        result(_InHindsight(Definition(best_setting)), best, **details),
        result(_Verdict(Definition(walk_forward)), walk),
        dataclasses.replace(mixed, guarantee=guarantee),
        held,
    )
    return Results(plan.stage, plan.frictions, results)
