"""One strategy's run: on paper, and net of frictions."""

import dataclasses
import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..common import Executor, aside
from ..data import Market
from ..strategies import Guarantee, Record
from ..strategies.core import ExpertAccount, Rule
from ..strategies.maths import Matrix, Vector, log_wealth_of, shortfall
from . import metrics
from .comparators import Holding
from .errors import BacktestError
from .frictions import BASIS_POINTS, Frictions
from .ledger import LARGE, Account
from .simulator import Simulator, cheap_to_replay, depends_on


def page_one(subject: Any, title: str | None = None) -> Any:
    """For `plot` methods. The layer above is found by name when it is called, as pandas finds its backend."""
    return importlib.import_module("logwealth.reports").plot(subject, title=title)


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
    decisions_kept: bool = False
    """Whether its decisions were made under other frictions, and might differ under these."""

    @staticmethod
    def of(name: str, simulator: Simulator, record: Record, **more: Any) -> "Result":
        """Execute what was played."""
        return Result(name, simulator, record, simulator.execute(record), **more)

    @staticmethod
    def play(rule: Rule, simulator: Simulator, record: Record | None = None) -> "Result":
        """Play a rule, unless `record` is its game, execute its weights and check its guarantee."""
        record = record or simulator.play(rule)
        own = {"strategy": rule, "hindsight": rule.hindsight, "description": rule.summary}
        if record.weights.size < LARGE:
            return Result.of(rule.name, simulator, record, guarantee=rule.check(record), **own)
        with aside():
            steps: Any = rule.check, simulator.execute
            guarantee, account = Executor().map(
                lambda step: step(record), steps, here=lambda step: step is steps[0]
            )
        return Result(rule.name, simulator, record, account, guarantee, **own)

    def __repr__(self) -> str:
        marks = " (hindsight)" * self.hindsight + " (keeping its decisions)" * self.decisions_kept
        return f"<Result {self.name}{marks}: wealth {self.final_wealth:.6g}>"

    def _repr_html_(self) -> str:
        from .results import Results

        return Results(self.simulator, (self,))._repr_html_()

    def plot(self, title: str | None = None) -> Any:
        """Page one of its report, as a matplotlib figure."""
        return page_one(self, title)

    @property
    def is_benchmark(self) -> bool:
        """Whether it is what the run is measured against, and can be held."""
        against = self.simulator.against
        if isinstance(against, Holding):
            return self.strategy is None and self.market is against.market
        return not against.hindsight and self.strategy == against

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

    def under(self, replay: bool = True, **frictions: Any) -> "Result":
        """The same strategy under other frictions. It is played again only if it read what they change.

        replay: false keeps its decisions even then, and the result says so.
        """
        simulator = self.simulator.under(**frictions)
        if simulator is self.simulator:
            return self
        read = depends_on(self.record, *simulator.frictions.changes_from(self.frictions))
        if (read or self.decisions_kept) and replay and self.strategy:
            return dataclasses.replace(Result.play(self.strategy, simulator), name=self.name)
        return dataclasses.replace(
            self,
            simulator=simulator,
            account=simulator.execute(self.record),
            guarantee=None if self.guarantee and self.guarantee.net else self.guarantee,
            decisions_kept=read or self.decisions_kept,
        )

    @property
    def replays(self) -> bool:
        """Whether it is cheap enough to play again for a figure that takes many runs."""
        return cheap_to_replay(self.strategy, self.record)

    def keeps_decisions(self, friction: str) -> bool:
        """Whether figures that vary this friction, such as the break-even for `cost_bps`, skip a replay."""
        own = depends_on(self.record, friction) and not self.replays
        return own or (friction != "delay" and self.simulator.benchmark_keeps_decisions(friction))

    @property
    def as_expert(self) -> ExpertAccount:
        """What a mixture needs to judge and to follow it."""
        return self.simulator.ledger.expert(self.record, self.account)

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
        return self._series(self._regret)

    @property
    def final_regret(self) -> float:
        """The last of `regret`. Against the best CRP it takes far less time than all of them."""
        return float(self.regret_at(-1))

    def regret_at(self, rounds: Any) -> Any:
        """`regret` after these rounds. It stands still once a withdrawal has closed the account."""
        growth, end = self.account.growth, self.account.lived.stop
        if end is None:
            return self.simulator.regret(growth, rounds)
        counted = np.minimum(np.arange(len(growth)), end - 1)[rounds]
        distinct = np.unique(counted)
        return self.simulator.regret(growth, distinct)[np.searchsorted(distinct, counted)]

    @property
    def lead(self) -> float:
        """Log-wealth less the benchmark's, over the rounds in which both accounts were open."""
        shared = self.simulator.shared_rounds(self.account)
        own, its = (log_wealth_of(g[shared]) for g in (self.account.growth, self.simulator.benchmark_growth))
        return float(shortfall(own[-1:], its[-1:])[0])

    @property
    def paper_regret(self) -> pd.Series:
        return self._series(self._paper_regret)

    @property
    def returns(self) -> pd.Series:
        """Net simple returns."""
        return self._series(self.account.growth - 1)

    @property
    def value(self) -> pd.Series:
        """In money, with deposits. Without a capital it is `wealth`."""
        return self._series(self.account.value)

    @property
    def costs(self) -> pd.DataFrame:
        """In money, by kind: spread, impact, fee, borrow and margin."""
        return self._in_money(self.account.costs)

    @property
    def statement(self) -> pd.DataFrame:
        """In money: `start` + `deposits` + `gains` + `interest`, less each kind of cost, is `value`."""
        account = self.account
        table = self._in_money({"gains": account.gains, "interest": account.interest, **account.costs})
        table.insert(0, "deposits", account.deposits)
        table.insert(0, "start", np.r_[account.capital, account.value[:-1]])
        return table.assign(value=account.value)

    @property
    def exposure(self) -> pd.DataFrame:
        """Long, short, gross, net and cash, as fractions of value. A cash asset counts as cash."""
        weights, cash = self._by_asset.weights, self.simulator.ledger.terms.cash
        risky = np.arange(weights.shape[1]) != cash
        long, short = (
            abs(weights.sum(axis=1, where=side(weights, 0) & risky)) for side in (np.greater, np.less)
        )
        alive, idle = self.account.opening > 0, 1 - long + short
        columns = {"long": long, "short": short, "gross": long + short, "net": long - short}
        return pd.DataFrame(columns | {"cash": idle * alive * (abs(idle) > metrics.NOISE)}, self.market.dates)

    @property
    def trades(self) -> pd.DataFrame:
        """Value bought, or sold if negative, at the close that starts each round, as a fraction of value."""
        return self._frame(self._by_asset.orders)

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
        return self._frame(self._by_asset.weights)

    @property
    def targets(self) -> pd.DataFrame:
        """As decided, with weight on unlisted assets moved to the other holdings."""
        return self._frame(self.record.weights[:-1])

    @property
    def last_holdings(self) -> pd.Series:
        """The weights at the last close, before any trade there."""
        account = self._by_asset
        grown = account.weights[-1] * self.market.relatives[-1] * account.kept[-1]
        held = grown / account.grown[-1] if account.grown[-1] else 0 * grown
        return pd.Series(held, list(self.market.assets), name=self.name)

    @property
    def next_weights(self) -> pd.Series:
        """The target decided at the last close."""
        return self._for_tomorrow(self.record.weights)

    @property
    def next_holdings(self) -> pd.Series:
        """The weights held after the last close, and after its trade if one is due."""
        return self._for_tomorrow(self._by_asset.committed)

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
    def years(self) -> float:
        """The market's, or those until a withdrawal closed the account."""
        lived = self.account.lived
        return self.market.years if lived.stop is None else float(self.market.round_years[lived].sum())

    @property
    def cagr(self) -> float:
        return metrics.cagr(self.final_log_wealth, self.years)

    @property
    def irr(self) -> float:
        """The yearly rate at which the capital and the deposits grow to the last value."""
        account = self.account
        if not account.deposits.any():
            return self.cagr
        flows = np.r_[account.deposits, -account.value[-1]]
        flows[0] += account.capital
        return metrics.irr(flows, np.r_[0, self.market.round_years.cumsum()])

    @property
    def out_of_money(self) -> Any:
        """The close at which a loss, a cost or a withdrawal left nothing, or None."""
        if (end := self.account.ended) is None:
            return None
        by_prices = end < self.market.rounds and self.account.gains[end] < -metrics.NOISE
        return self.market.closes[end + bool(by_prices)]

    @property
    def volatility(self) -> float:
        return metrics.volatility(self.account.growth[self.account.lived] - 1, self.market.rounds_per_year)

    @property
    def sharpe(self) -> float:
        excess = self.account.growth - self.simulator.risk_free
        return metrics.sharpe(excess[self.account.lived], self.market.rounds_per_year)

    @property
    def max_drawdown(self) -> float:
        return float(metrics.drawdowns(self._log_wealth).max())

    @property
    def turnover(self) -> float:
        """Value bought plus sold in a year, in multiples of wealth, without first purchase or deposits."""
        return float(self.account.turned_over.sum()) / self.years

    @cached_property
    def break_even_bps(self) -> float:
        """The one cost for all assets at which it does no better than the benchmark. NaN if it never does."""
        free = self.under(self.replays, cost_bps=0.0)

        def lead(cost: float) -> float:
            return (self.under(self.replays, cost_bps=cost * BASIS_POINTS) if cost else free).lead

        # An index pays nothing, so against one the first purchase counts too.
        traded = free.account.traded[0 if isinstance(self.simulator.against, Holding) else 1 :]
        return BASIS_POINTS * metrics.break_even(lead, float(traded[traded > metrics.NOISE].sum()))

    @cached_property
    def _log_wealth(self) -> Vector:
        return log_wealth_of(self.account.growth)

    @cached_property
    def _regret(self) -> Vector:
        return self.regret_at(slice(None))

    @cached_property
    def _paper_regret(self) -> Vector:
        return self.simulator.regret(self.record.growth)

    @cached_property
    def _by_asset(self) -> Account:
        return self.simulator.execute(self.record, by_asset=True)

    def _for_tomorrow(self, weights: Matrix) -> pd.Series:
        if self.hindsight:
            raise BacktestError(f"{self.name} uses hindsight, so it has no weights for tomorrow.")
        return pd.Series(weights[-1], list(self.market.assets), name=self.name, copy=True)

    def _in_money(self, fractions: dict[str, Vector]) -> pd.DataFrame:
        opening = self.account.opening
        money = {name: np.where(part == 0, 0, opening) * part for name, part in fractions.items()}
        return pd.DataFrame(money, self.market.dates)

    def _series(self, values: Vector) -> pd.Series:
        return pd.Series(values, self.market.dates, name=self.name, copy=True)

    def _frame(self, values: Matrix) -> pd.DataFrame:
        return pd.DataFrame(values, self.market.dates, list(self.market.assets), copy=True)
