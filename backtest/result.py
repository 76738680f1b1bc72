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
from ..strategies.core import ExpertAccount, Rule
from ..strategies.maths import Matrix, Vector, log_wealth_of, shortfall, spread_rows
from . import metrics
from .errors import BacktestError
from .frictions import BASIS_POINTS, Frictions
from .ledger import Account
from .simulator import Simulator


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Every Series and DataFrame has one row a round, dated by the close that ends it."""

    name: str
    simulator: Simulator
    record: Record
    account: Account
    guarantee: Guarantee | None = None
    strategy: Rule | None = None
    """None where no rule could play it again, as for a sweep's walk-forward choice."""
    hindsight: bool = False
    description: str = ""

    @staticmethod
    def of(name: str, simulator: Simulator, record: Record, **more: Any) -> "Result":
        """Execute what was played."""
        return Result(name, simulator, record, simulator.execute(record), **more)

    @staticmethod
    def play(rule: Rule, simulator: Simulator) -> "Result":
        """Play a rule, execute its weights and check its guarantee."""
        record = rule.play(simulator.arena)
        own = {"strategy": rule, "hindsight": rule.hindsight, "description": rule.summary}
        return Result.of(rule.name, simulator, record, guarantee=rule.check(record), **own)

    def __repr__(self) -> str:
        return f"<Result {self.name}{' (hindsight)' * self.hindsight}: wealth {self.final_wealth:.6g}>"

    @property
    def market(self) -> Market:
        return self.simulator.market

    @property
    def frictions(self) -> Frictions:
        return self.simulator.frictions

    @property
    def details(self) -> Mapping[str, Any]:
        """What a hindsight benchmark chose."""
        return self.record.details

    def under(self, **frictions: Any) -> "Result":
        """The same decisions under another `cost_bps`, `rebalance` or `delay`. Nothing is replayed."""
        simulator = self.simulator.under(**frictions)
        return dataclasses.replace(self, simulator=simulator, account=simulator.execute(self.record))

    @property
    def as_expert(self) -> ExpertAccount:
        """What a mixture needs to judge and to follow it."""
        if self.frictions == Frictions(self.frictions.cost_bps) and not self.market.ragged:
            return ExpertAccount(self.account.growth, np.ones(len(self.record.weights)), self.record.weights)
        return ExpertAccount.of(self.record)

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
        return self._series(shortfall(self.simulator.comparator, self._log_wealth))

    @property
    def paper_regret(self) -> pd.Series:
        return self._series(shortfall(self.simulator.comparator, self.record.log_wealth))

    @property
    def returns(self) -> pd.Series:
        """Net simple returns."""
        return self._series(self.account.growth - 1)

    @property
    def drawdown(self) -> pd.Series:
        return self._series(metrics.drawdowns(self._log_wealth))

    @property
    def traded(self) -> pd.Series:
        """Value bought plus value sold at the close that starts each round, as a fraction of wealth."""
        return self._series(self.account.traded)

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
        return metrics.volatility(self.account.growth - 1, self.market.rounds_per_year)

    @property
    def sharpe(self) -> float:
        return metrics.sharpe(self.account.growth - 1, self.market.rounds_per_year)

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
            other = self.simulator.under(cost_bps=cost * BASIS_POINTS)
            account = self.account if other.frictions == self.frictions else other.execute(self.record)
            own, held = (float(log_wealth_of(one)[-1]) for one in (account.growth, other.benchmark_growth))
            return 0.0 if own == held else own - held

        return BASIS_POINTS * metrics.break_even(lead, self._rebalanced)

    @property
    def _rebalanced(self) -> float:
        traded = self.account.traded[1:]
        return float(traded[traded > metrics.NOISE].sum())

    @cached_property
    def _log_wealth(self) -> Vector:
        return log_wealth_of(self.account.growth)

    @cached_property
    def _executed(self) -> pd.DataFrame:
        return self._frame(self.simulator.execute(self.record, by_asset=True).weights)

    def _listed_only(self, rows: slice) -> Matrix:
        weights = self.record.weights[rows].copy()
        if self.market.ragged:
            spread_rows(weights, self.market.listed[rows])
        return weights

    def _series(self, values: Vector) -> pd.Series:
        return pd.Series(values, self.market.dates, name=self.name, copy=True)

    def _frame(self, values: Matrix) -> pd.DataFrame:
        return pd.DataFrame(values, self.market.dates, list(self.market.assets), copy=False)
