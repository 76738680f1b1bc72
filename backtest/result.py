"""One strategy's run: on paper, and net of frictions."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data import Market
from ..strategies import Guarantee, Record
from ..strategies.core import Rule
from ..strategies.maths import Matrix, Vector, log_wealth_of, shortfall, spread_rows
from . import metrics
from .errors import BacktestError
from .frictions import BASIS_POINTS, Frictions
from .ledger import Books, execute
from .stage import Stage


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Every Series and DataFrame has one row a round, dated by the close that ends it."""

    name: str
    strategy: Rule
    stage: Stage
    frictions: Frictions
    record: Record
    books: Books
    guarantee: Guarantee | None

    @classmethod
    def of(
        cls,
        strategy: Rule,
        stage: Stage,
        frictions: Frictions,
        record: Record,
        guarantee: Guarantee | None = None,
    ) -> "Result":
        """Execute what was played."""
        books = execute(record.weights, stage.market, frictions)
        return cls(strategy.name, strategy, stage, frictions, record, books, guarantee)

    def __repr__(self) -> str:
        return f"<Result {self.name}{' (hindsight)' * self.hindsight}: wealth {self.final_wealth:.6g}>"

    @property
    def market(self) -> Market:
        return self.stage.market

    @property
    def hindsight(self) -> bool:
        return self.strategy.hindsight

    @property
    def details(self) -> Mapping[str, Any]:
        """What a hindsight benchmark chose."""
        return self.record.details

    def under(self, **frictions: Any) -> "Result":
        """The same decisions under another `cost_bps`, `rebalance` or `delay`. Nothing is replayed."""
        changed = dataclasses.replace(self.frictions, **frictions)
        books = execute(self.record.weights, self.market, changed)
        return dataclasses.replace(self, frictions=changed, books=books)

    @property
    def log_wealth(self) -> pd.Series:
        return self._series(self._log_wealth)

    @property
    def wealth(self) -> pd.Series:
        with np.errstate(over="ignore"):
            return self._series(np.exp(self._log_wealth))

    @property
    def paper_log_wealth(self) -> pd.Series:
        return self._series(self.record.log_wealth)

    @property
    def regret(self) -> pd.Series:
        return self._series(shortfall(self.stage.comparator, self._log_wealth))

    @property
    def paper_regret(self) -> pd.Series:
        return self._series(shortfall(self.stage.comparator, self.record.log_wealth))

    @property
    def returns(self) -> pd.Series:
        """Net simple returns."""
        return self._series(self.books.growth - 1)

    @property
    def drawdown(self) -> pd.Series:
        return self._series(metrics.drawdowns(self._log_wealth))

    @property
    def traded(self) -> pd.Series:
        """Value bought plus value sold at the close that starts each round, as a fraction of wealth."""
        return self._series(self.books.traded)

    @property
    def weights(self) -> pd.DataFrame:
        """As executed."""
        return self._executed.copy(deep=False)

    @property
    def targets(self) -> pd.DataFrame:
        """As decided, with weight on unlisted assets spread over the listed ones."""
        return self._frame(self._listed_only(slice(0, -1)))

    @property
    def next_weights(self) -> pd.Series:
        """The target decided at the last close."""
        if self.hindsight:
            raise BacktestError(f"{self.name} uses hindsight, so it has no weights for tomorrow.")
        return pd.Series(self._listed_only(slice(-1, None))[0], list(self.market.assets), name=self.name)

    @property
    def expert_weights(self) -> pd.DataFrame | None:
        """For a mixture: the share of each expert."""
        master = self.record.master
        return master and pd.DataFrame(master.weights[:-1], self.market.dates, list(master.arena.names))

    @property
    def final_log_wealth(self) -> float:
        return float(self._log_wealth[-1])

    @property
    def final_wealth(self) -> float:
        return metrics.wealth(self.final_log_wealth)

    @property
    def cagr(self) -> float:
        return metrics.cagr(self.final_log_wealth, self.market.years)

    @property
    def volatility(self) -> float:
        return metrics.volatility(self.books.growth - 1, self.market.rounds_per_year)

    @property
    def sharpe(self) -> float:
        return metrics.sharpe(self.books.growth - 1, self.market.rounds_per_year)

    @property
    def max_drawdown(self) -> float:
        return float(metrics.drawdowns(self._log_wealth).max())

    @property
    def turnover(self) -> float:
        """Value bought plus value sold in a year, in multiples of wealth, without the first purchase."""
        return self._rebalanced / self.market.years

    @cached_property
    def break_even_bps(self) -> float:
        """The cost at which these trades do no better than buy-and-hold. NaN if they never do better."""

        def lead(cost: float) -> float:
            frictions = dataclasses.replace(self.frictions, cost_bps=cost * BASIS_POINTS)
            same = frictions == self.frictions
            books = self.books if same else execute(self.record.weights, self.market, frictions)
            own, held = float(log_wealth_of(books.growth)[-1]), self.stage.held_log_wealth(frictions)
            return 0.0 if own == held else own - held

        return BASIS_POINTS * metrics.break_even(lead, self._rebalanced)

    @property
    def _rebalanced(self) -> float:
        traded = self.books.traded[1:]
        return float(traded[traded > metrics.NOISE].sum())

    @cached_property
    def _log_wealth(self) -> Vector:
        return log_wealth_of(self.books.growth)

    @cached_property
    def _executed(self) -> pd.DataFrame:
        return self._frame(execute(self.record.weights, self.market, self.frictions, True).weights)

    def _listed_only(self, rows: slice) -> Matrix:
        weights = self.record.weights[rows].copy()
        if self.market.ragged:
            spread_rows(weights, self.market.listed[rows])
        return weights

    def _series(self, values: Vector) -> pd.Series:
        return pd.Series(values, self.market.dates, name=self.name, copy=True)

    def _frame(self, values: Matrix) -> pd.DataFrame:
        return pd.DataFrame(values, self.market.dates, list(self.market.assets), copy=False)
