"""Everything that a worker needs to play any of a sweep's trials. It is sent once."""

from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from ...data import Market
from ...strategies import Record, Strategy, buy_and_hold
from ...strategies.maths import Matrix, Vector, log_wealth_of, shortfall, spread_rows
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
        check_calendar("Refit", self.refit)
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


def widened(weights: Matrix, columns: np.ndarray, assets: int) -> Matrix:
    """Weights on some assets, as weights on them all."""
    wide = np.zeros((len(weights), assets))
    wide[:, columns] = weights
    return wide


class Universe:
    """Some of a market's assets, on which settings are played and executed."""

    def __init__(self, whole: Simulator, subset: Subset, frictions: Frictions) -> None:
        self._whole, self._subset, self._frictions = whole, np.array(subset), frictions
        everything = np.arange(whole.arena.assets)
        self._own = whole
        if not np.array_equal(subset, everything):
            market = whole.market.select(subset)
            self._own = Simulator(market, frictions)
        # With nothing of its own listed, a subset's money goes to the rest of the market, like any weight on
        # an unlisted asset. A mixture of subsets could not follow it into cash.
        self._spills = self._own is not whole and not self._own.market.listed.all()
        self.columns = everything if self._spills else self._subset
        """The positions in the market of the columns of a result's weights."""
        self.held = self.play(buy_and_hold)
        """Buy-and-hold of these assets."""

    def play(self, setting: Strategy) -> Result:
        record = setting.play(self._own.arena)
        simulator, guarantee = self._own, setting.check(record)
        if self._spills:
            simulator, record = self._whole, self._on_whole(record)
        return Result.of(setting.name, simulator, record, guarantee=guarantee, strategy=setting)

    def _on_whole(self, record: Record) -> Record:
        listed, weights = self._own.market.listed, record.weights.copy()
        spread_rows(weights, listed)
        weights = np.where(listed.any(axis=1, keepdims=True), weights, record.weights)
        return Record.of(self._whole.arena, widened(weights, self._subset, len(self.columns)))


@dataclass(frozen=True, eq=False)
class Trials:
    """A trial is one setting on one subset. They are numbered subset by subset."""

    market: Market
    frictions: Frictions
    settings: tuple[Strategy, ...]
    subsets: tuple[Subset, ...]
    walk: WalkForward
    seed: int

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
    def whole(self) -> Universe:
        return Universe(self.simulator, tuple(range(len(self.market.assets))), self.frictions)

    @cached_property
    def refits(self) -> np.ndarray:
        return self.walk.refits(self.market)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.market.rounds, self.seed)

    def excess(self, result: Result) -> Vector:
        """Net returns less those of the whole market's buy-and-hold, without the rounding error."""
        excess = result.account.growth - self.whole.held.account.growth
        excess[np.abs(excess) < metrics.NOISE] = 0
        return excess

    def totals(self, columns: np.ndarray) -> Totals:
        return Totals.empty(columns, self.market.rounds, len(self.refits))

    def play(self, batch: range) -> Totals:
        """A trial that fails is noted, and the others go on."""
        universes = {subset: self._universe(subset) for subset in dict.fromkeys(map(self.subset, batch))}
        totals = self.totals(np.unique(np.concatenate([own.columns for own in universes.values()])))

        def play(trial: int) -> Totals:
            universe = universes[self.subset(trial)]
            return self._single(trial, universe.play(self.setting(trial)), universe)

        for trial, outcome in zip(batch, each_alone(play, batch, self.setting), strict=True):
            if isinstance(outcome, str):
                totals.failures[trial] = outcome
            else:
                totals.add(outcome, self.refits)
        return totals

    def _universe(self, subset: Subset) -> Universe:
        is_whole = subset == tuple(range(len(self.market.assets)))
        return self.whole if is_whole else Universe(self.simulator, subset, self.frictions)

    def _single(self, trial: int, result: Result, universe: Universe) -> Totals:
        weights, growth, excess = result.record.weights, result.account.growth, self.excess(result)
        mixture = MixtureSums.of(weights, result.as_expert.growth)
        log_wealth = log_wealth_of(growth)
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
        return Totals(
            universe.columns,
            mixture,
            Leaders(np.full(len(self.refits), trial), self.walk.scores(log_wealth, self.refits), weights),
            self.bootstrap.errors(excess),
            Best(trial, figures.log_wealth, universe.columns, weights),
            {trial: figures},
            [block_sums(excess)],
        )
