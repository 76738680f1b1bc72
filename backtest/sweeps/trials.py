"""Everything that a worker needs to play any of a sweep's trials. It is sent once."""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from ...common import option, portion
from ...data import Market
from ...strategies import Strategy
from ...strategies.maths import Vector, log_wealth_of, shortfall
from .. import metrics
from ..errors import BacktestError
from ..executors import each_alone
from ..frictions import Frictions, check_calendar
from ..result import Result
from ..simulator import Simulator
from .grid import Subset
from .luck import Bootstrap, block_sums
from .totals import Best, Figures, Leaders, MixtureSums, Totals


@dataclass(frozen=True)
class WalkForward:
    """At each refit, follow the trial that has earned most so far."""

    refit: str = "yearly"
    lookback: int | None = None

    def __post_init__(self) -> None:
        check_calendar(option("refit").removesuffix("="), self.refit)
        if not (self.lookback is None or (isinstance(self.lookback, Integral) and 0 < self.lookback < 2**31)):
            raise BacktestError(f"The lookback must be a whole number of rounds, not {self.lookback!r}.")

    def refits(self, market: Market) -> np.ndarray:
        """The closes at which a choice is made. At the first close there is nothing to go by."""
        return np.flatnonzero(market.calendar(self.refit))[1:]

    def scores(self, log_wealth: Vector, refits: np.ndarray) -> Vector:
        """What a trial has earned by each refit. A ruined trial stays last, however long ago that was."""
        now = log_wealth[refits - 1]
        if self.lookback is None:
            return now
        then = np.concatenate([[0.0], log_wealth])[np.maximum(refits - self.lookback, 0)]
        return np.where(now == -np.inf, now, shortfall(now, then))

    def __str__(self) -> str:
        past = "all earlier rounds" if self.lookback is None else f"the last {self.lookback:,} rounds"
        return f"chosen {self.refit} by net wealth over {past}"


@dataclass(frozen=True, eq=False)
class Trials:
    """A trial is one setting on one subset. They are numbered subset by subset."""

    market: Market
    frictions: Frictions
    settings: tuple[Strategy, ...]
    subsets: tuple[Subset, ...]
    walk: WalkForward
    seed: int
    costs: tuple[float, ...] = ()
    """At which every trial is measured too."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Trials, tuple(getattr(self, field.name) for field in fields(self))

    def __len__(self) -> int:
        return len(self.settings) * len(self.subsets)

    def setting(self, trial: int) -> Strategy:
        return self.settings[trial % len(self.settings)]

    def subset(self, trial: int) -> Subset:
        return self.subsets[trial // len(self.settings)]

    @property
    def batches(self) -> list[range]:
        """They depend on nothing else, so sums are taken in the same order by any number of cores."""
        size = min(max(len(self) // 64, 1), 32)
        return [range(start, min(start + size, len(self))) for start in range(0, len(self), size)]

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.market, self.frictions)

    @cached_property
    def refits(self) -> np.ndarray:
        return self.walk.refits(self.market)

    @property
    def rounds(self) -> int:
        """The most that an excess return has: those until a withdrawal closes buy-and-hold's account."""
        return self.simulator.benchmark_lived.stop or self.market.rounds

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.rounds, self.seed)

    def check(self) -> None:
        """Refuse frictions that do not fit the market, before any long work."""
        for simulator in self.simulator, *(self.simulator.under(cost_bps=cost) for cost in self.costs):
            _ = simulator.ledger

    def excess(self, result: Result) -> Vector:
        """Net returns less those of the whole market's buy-and-hold, while both accounts are open."""
        whole = self.simulator
        if result.frictions != whole.frictions:
            whole = whole.under(cost_bps=result.frictions.cost_bps)
        excess = (result.account.growth - whole.benchmark_growth)[whole.shared_rounds(result.account)]
        excess[np.abs(excess) < metrics.NOISE] = 0
        return excess

    def totals(self, batch: range) -> Totals:
        """Empty, with a column for each asset that these trials can hold."""
        subsets = self.subsets[batch[0] // len(self.settings) : batch[-1] // len(self.settings) + 1]
        return Totals.empty(np.array(sorted(set().union(*subsets))), self.market.rounds, len(self.refits))

    def play(self, batch: range) -> Totals:
        """A trial that fails is noted, and the others go on."""
        totals, everything = self.totals(batch), tuple(range(len(self.market.assets)))

        @lru_cache(1)
        def simulator(subset: Subset) -> Simulator:
            return self.simulator if subset == everything else self.simulator.select(subset)

        def play(trial: int) -> Totals:
            with portion(0, 1 / (1 + len(self.costs))):
                result = Result.play(self.setting(trial), simulator(self.subset(trial)))
            return self._single(trial, result)

        for trial, outcome in zip(batch, each_alone(play, batch, self.setting), strict=True):
            if isinstance(outcome, str):
                totals.failures[trial] = outcome
            else:
                totals.add(outcome, self.refits)
        return totals

    def _single(self, trial: int, result: Result) -> Totals:
        record, expert, excess = result.record, result.as_expert, self.excess(result)
        columns, figures = np.array(self.subset(trial)), self._figures(result, excess)
        scores = self.walk.scores(log_wealth_of(result.account.growth), self.refits)
        by_cost, steps = [], 1 + len(self.costs)
        for step, cost in enumerate(self.costs, 1):
            with portion(step / steps, (step + 1) / steps):
                dearer = result.under(cost_bps=cost)
            by_cost.append(self._figures(dearer, self.excess(dearer)))
        return Totals(
            columns,
            MixtureSums.of(expert),
            Leaders(np.full(len(self.refits), trial), scores, record.weights),
            self.bootstrap.errors(excess),
            Best(
                trial, figures.log_wealth, columns, record.weights, record.margin, record.holds, record.notes
            ),
            {trial: figures},
            {trial: by_cost} if by_cost else {},
            [block_sums(np.concatenate([excess, np.zeros(self.rounds - len(excess))]))],
            margin=expert.margin,
            ruined=expert.ruined,
        )

    def _figures(self, result: Result, excess: Vector) -> Figures:
        per_year = self.market.rounds_per_year
        return Figures(
            result.final_wealth,
            result.final_log_wealth,
            result.cagr,
            result.sharpe,
            result.max_drawdown,
            result.turnover,
            *((float(result.account.value[-1]), result.irr) if self.frictions.capital else (np.nan, np.nan)),
            excess_return=float(excess.mean()) * per_year,
            excess_sharpe=metrics.sharpe(excess, per_year),
            lead=result.lead,
            held=result.guarantee and result.guarantee.held,
        )
