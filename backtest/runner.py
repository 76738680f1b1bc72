"""The main job: strategies meet a market."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..common import Executor, Progress, reporting
from ..data import Market
from ..strategies import (
    Strategy,
    best_stock,
    buy_and_hold,
    expert_weighted,
    fixed_share,
    resolve,
    uniform_crp,
)
from ..strategies.core import Rule, distinct
from ..strategies.maths import is_ours
from .comparators import Against, comparator_of
from .compiling import compiling_on_two_cores
from .errors import BacktestError
from .frictions import Frictions
from .result import Result
from .results import Results
from .simulator import Simulator, as_market

Player = Rule | str | pd.DataFrame
DEFAULT_STRATEGIES = (buy_and_hold, best_stock, expert_weighted, fixed_share, uniform_crp)

# Where a run's tables of weights would outgrow MEMORY_BYTES, those of built-ins that took less than
# QUICK_SECONDS for each round and asset are dropped, and played again when they are needed.
MEMORY_BYTES, QUICK_SECONDS = 2**30, 40e-9


def rules_of(strategies: Iterable[Player] | Player) -> list[Rule]:
    if isinstance(strategies, Player) or not isinstance(strategies, Iterable):
        strategies = [strategies]
    if not (rules := [resolve(spec) for spec in strategies]):
        raise BacktestError("There is no strategy to run. Give at least one.")
    return rules


def run(
    market: Market | pd.DataFrame,
    strategies: Iterable[Player] | Player = DEFAULT_STRATEGIES,
    *,
    frictions: Frictions | None = None,
    against: Against = best_stock,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """Play each strategy, execute its weights in the ledger, and check its guarantee in every round.

    market: a `Market`, or a DataFrame of prices.
    strategies: strategies, hindsight benchmarks, their text forms, or tables of weights.
    frictions: costs, calendar and the rest. Each field of `Frictions` can be given as a keyword instead.
    against: the comparator for regret: a hindsight rule, a strategy, an asset's name, or an index as a Series
        or a file. Unless it is hindsight, it is also the benchmark for alpha, beta and the break-even cost.
    progress: called with a label and the fraction done, ten times a second.
    """
    market = as_market(market)
    frictions = Frictions.of(market, frictions, **options)
    rules = rules_of(strategies)
    simulator = Simulator(market, frictions, comparator_of(against, market))
    for rule in rules:
        rule.arguments(simulator.arena)  # A setting that does not fit this market fails before any long work.

    crowded = len(rules) * market.relatives.nbytes > MEMORY_BYTES

    def play(rule: Rule | None) -> Any:
        if rule is None:
            return simulator.regret(np.ones(market.rounds), -1)  # Prepares the comparator meanwhile.
        began, result = time.thread_time(), Result.play(rule, simulator)
        quick = time.thread_time() - began < QUICK_SECONDS * market.relatives.size
        repeatable = (
            rule.compiled
            and is_ours(rule.definition.function)
            and not (rule.children or result.record.master)
        )
        result.record.release(rule if crowded and quick and repeatable else None)
        return result

    def is_plain(rule: Rule | None) -> bool:
        return not getattr(rule or simulator.against, "compiled", True)

    sizes = [1] * len(rules) + [int(isinstance(simulator.against, Strategy))]
    with reporting("Playing", progress), compiling_on_two_cores(rules, market.ragged):
        *played, _ = Executor().map(play, [*rules, None], sizes=sizes, here=is_plain)
    names = distinct(rule.name for rule in rules)
    return Results(simulator, tuple(replace(one, name=name) for one, name in zip(played, names, strict=True)))
