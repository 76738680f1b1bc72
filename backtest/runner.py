"""The main job: strategies meet a market."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..common import Executor, Progress, reporting
from ..data import Market
from ..strategies import (
    best_stock,
    buy_and_hold,
    expert_weighted,
    fixed_share,
    resolve,
    uniform_crp,
)
from ..strategies.core import Rule, distinct
from .comparators import comparator_of
from .errors import BacktestError
from .frictions import Frictions
from .ledger import execute
from .result import Result
from .results import Results
from .stage import Stage, arena_of, as_market

Player = Rule | str | pd.DataFrame
DEFAULT_STRATEGIES = (buy_and_hold, best_stock, expert_weighted, fixed_share, uniform_crp)


def run(
    market: Market | pd.DataFrame,
    strategies: Iterable[Player] | Player = DEFAULT_STRATEGIES,
    *,
    cost_bps: float = 0.0,
    rebalance: str = "daily",
    delay: int | None = None,
    against: Rule | str | pd.Series = best_stock,
    progress: Progress | None = None,
) -> Results:
    """Play each strategy, execute its weights in the ledger, and check its guarantee in every round.

    market: a `Market`, or a DataFrame of prices.
    strategies: strategies, hindsight benchmarks, their text forms, or tables of weights.
    cost_bps: paid on every unit bought or sold.
    rebalance: daily, weekly, monthly, quarterly or yearly. Strategies learn in every round regardless.
    delay: closes between a decision and its trade. By default the market's own, which is usually 0.
    against: the comparator for regret: a benchmark, a strategy, an asset's name, or a Series of prices.
    progress: called with a label and the fraction done, ten times a second.
    """
    market = as_market(market)
    frictions = Frictions(cost_bps, rebalance, market.delay if delay is None else delay)
    if isinstance(strategies, Player) or not isinstance(strategies, Iterable):
        strategies = [strategies]
    rules = [resolve(spec) for spec in strategies]
    if not rules:
        raise BacktestError("There is no strategy to run. Give at least one.")
    arena = arena_of(market, frictions.cost)
    stage = Stage(market, arena, comparator_of(against, market))
    for rule in rules:
        rule.arguments(arena)  # A setting that does not fit this market fails before any long work.

    def play(rule: Rule | None) -> Any:
        if rule is None:
            return stage.comparator
        record = rule.play(arena)
        return record, execute(record.weights, market, frictions), rule.check(record)

    def is_plain(rule: Rule | None) -> bool:
        return not getattr(rule or stage.against, "compiled", True)

    with reporting("Playing", progress):
        *played, _ = Executor().map(play, [*rules, None], here=is_plain)
    names = distinct(rule.name for rule in rules)
    results = (
        Result(name, rule, stage, frictions, *p) for name, rule, p in zip(names, rules, played, strict=True)
    )
    return Results(stage, frictions, tuple(results))
