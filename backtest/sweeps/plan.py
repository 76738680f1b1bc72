"""Everything that a worker needs to play any of a sweep's trials. It is sent once."""

import contextlib
import itertools
import threading
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from ...common import Cancelled
from ...data import Market
from ...strategies import Strategy, StrategyError, best_stock
from ...strategies.core import net_growth
from ...strategies.maths import Vector, log_wealth_of, shortfall
from .. import metrics
from ..frictions import Frictions
from ..result import Result
from ..stage import Stage, arena_of
from .blending import Blend
from .bootstrap import Bootstrap
from .overfitting import block_sums
from .subsets import Subset
from .tally import Best, Figures, Tally
from .universe import Universe
from .walking import Leaders, Walk

# A cluster's workers have threads, and plain Python may not be safe in them: it may seed a global generator.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, eq=False)
class Plan:
    """A trial is one setting on one subset. They are numbered subset by subset."""

    market: Market
    frictions: Frictions
    settings: tuple[Strategy, ...]
    subsets: tuple[Subset, ...]
    walk: Walk
    seed: int

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, tuple(getattr(self, field.name) for field in fields(self))

    def __len__(self) -> int:
        return len(self.settings) * len(self.subsets)

    def setting(self, trial: int) -> Strategy:
        return self.settings[trial % len(self.settings)]

    def subset(self, trial: int) -> Subset:
        return self.subsets[trial // len(self.settings)]

    @property
    def batches(self) -> list[range]:
        """They depend on nothing but the plan, so sums are taken in the same order by any number of cores."""
        size = min(max(len(self) // 64, 1), 32)
        return [range(start, min(start + size, len(self))) for start in range(0, len(self), size)]

    @cached_property
    def stage(self) -> Stage:
        return Stage(self.market, arena_of(self.market, self.frictions.cost), best_stock)

    @cached_property
    def whole(self) -> Universe:
        return Universe(self.stage, tuple(range(len(self.market.assets))), self.frictions)

    @cached_property
    def refits(self) -> np.ndarray:
        return self.walk.refits(self.market)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.market.rounds, self.seed)

    def excess(self, result: Result) -> Vector:
        """Net returns less those of the whole market's buy-and-hold, without the rounding error."""
        excess = result.books.growth - self.whole.held.books.growth
        excess[np.abs(excess) < metrics.NOISE] = 0
        return excess

    def tally(self, columns: np.ndarray) -> Tally:
        return Tally.empty(columns, self.market.rounds, len(self.refits))

    def play(self, trials: range) -> Tally:
        """A trial that fails is noted, and the others go on."""
        groups = [
            (self._universe(subset), list(own)) for subset, own in itertools.groupby(trials, self.subset)
        ]
        tally = self.tally(np.unique(np.concatenate([universe.columns for universe, _ in groups])))
        for universe, own in groups:
            for trial in own:
                setting = self.setting(trial)
                try:
                    with contextlib.nullcontext() if setting.compiled else _ONE_AT_A_TIME:
                        result = universe.play(setting)
                except Cancelled:
                    raise
                except Exception as error:
                    known = isinstance(error, StrategyError)
                    tally.failures[trial] = str(error) if known else f"{setting.name} failed: {error!r}"
                else:
                    tally.add(self._single(trial, result, universe), self.refits)
        return tally

    def _universe(self, subset: Subset) -> Universe:
        is_whole = subset == tuple(range(len(self.market.assets)))
        return self.whole if is_whole else Universe(self.stage, subset, self.frictions)

    def _single(self, trial: int, result: Result, universe: Universe) -> Tally:
        weights, growth, excess = result.record.weights, result.books.growth, self.excess(result)
        # Experts are judged on following them daily, which is what the ledger has just done if nothing
        # but costs was in its way.
        only_costs = self.frictions == Frictions(self.frictions.cost_bps) and not result.market.ragged
        blend = Blend.of(weights, growth if only_costs else net_growth(result.record))
        log_wealth = blend.top[1:] if only_costs else log_wealth_of(growth)
        per_year = self.market.rounds_per_year
        figures = Figures(
            result.final_wealth,
            result.final_log_wealth,
            result.cagr,
            result.sharpe,
            result.max_drawdown,
            result.turnover,
            excess_return=float(excess.mean()) * per_year,
            excess_sharpe=metrics.sharpe(excess, per_year),
            lead=float(shortfall(log_wealth[-1:], np.array([universe.held.final_log_wealth]))[0]),
            held=result.guarantee and result.guarantee.held,
        )
        return Tally(
            universe.columns,
            blend,
            Leaders(np.full(len(self.refits), trial), self.walk.scores(log_wealth, self.refits), weights),
            self.bootstrap.errors(excess),
            Best(trial, figures.log_wealth, universe.columns, weights),
            {trial: figures},
            [block_sums(excess)],
        )
