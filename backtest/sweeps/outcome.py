"""What a sweep found."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ...common import count
from ...data import Market
from ...strategies import Record, Strategy, buy_and_hold
from ...strategies.core import LEDGER, bayes_guarantee, distinct
from ...strategies.maths import Matrix, log_wealth_of
from ..frictions import Frictions
from ..ledger import Account
from ..markets import unknown_market
from ..result import Result
from ..results import Results, plain
from ..shown import Shown
from ..simulator import Simulator
from .grid import COST, family
from .luck import FEWEST_ROUNDS, Interval, Luck, deflated_sharpe, interval, overfitting
from .totals import Figures, Totals
from .trials import Trials, WalkForward

_OWN = ("market", COST, "trial", "name", "strategy", "assets", *Figures._fields, "error")
_DESCRIPTIONS = {
    "best-setting": "The trial that ended richest, which nobody could have known at the start.",
    "walk-forward": "At each refit, the trial that had earned most so far. Buy-and-hold before the first.",
    "mixture": "The Bayes mixture: every trial, in proportion to its wealth so far.",
}


class Sweep(Shown):
    _float_format = None

    def __init__(self, trials: Trials, totals: Totals) -> None:
        assert totals.best is not None
        self.market: Market = trials.market
        self.walk: WalkForward = trials.walk
        self.table: pd.DataFrame = _table(trials, totals)
        """One row a trial: a setting, on a subset of the assets if there are any."""
        self.parameters: tuple[str, ...] = tuple(_parameters(trials.settings).values())
        """The columns of the table that hold parameters."""
        self.trials: int = len(totals.figures)
        """K: how many trials finished."""
        self.failures: dict[int, str] = totals.failures
        """Why each of the others did not."""
        self.best_trial: int = totals.best.trial
        self.best_strategy: Strategy = trials.setting(self.best_trial)
        self._identity = self.table.loc[:, :"final_wealth"].iloc[:, :-1].copy()
        details = self._identity.filter(["name", "assets"]).loc[self.best_trial].to_dict()
        self.results: Results = _results(trials, totals, details)
        """The best setting, the walk-forward choice, the mixture and buy-and-hold, as `run` gives results."""
        self.luck: Luck = _luck(trials, totals, self.results)
        self.choices: pd.DataFrame = self._identity.loc[totals.leaders.trials].reset_index()
        """The walk-forward choice at each refit, by the close at which it was made."""
        self.choices.index = self.market.closes[trials.refits].rename("close")
        rows = [(trial, cost) for trial in totals.by_cost for cost in trials.costs]
        index = pd.MultiIndex.from_tuples(rows, names=["trial", COST])
        figures = _figures(trials, [one for own in totals.by_cost.values() for one in own], index)
        self.by_cost: pd.DataFrame = self._identity.join(figures.reset_index(COST), how="inner")
        """Like `table`, with a row for each trial at each of the grid's costs."""
        held = (trials.simulator.under(cost_bps=cost).benchmark_growth for cost in trials.costs)
        self.buy_and_hold_by_cost = pd.Series([log_wealth_of(one)[-1] for one in held], trials.costs, float)
        """Its final log-wealth at each of them."""

    @property
    def best(self) -> Result:
        """In hindsight."""
        return self.results[0]

    @property
    def walk_forward(self) -> Result:
        return self.results[1]

    @property
    def mixture(self) -> Result:
        return self.results[2]

    @property
    def buy_and_hold(self) -> Result:
        return self.results[3]

    def label(self, trial: int) -> str:
        """A trial in words."""
        row = self._identity.loc[trial]
        return row["name"] + (f" on {', '.join(row['assets'])}" if "assets" in row else "")

    def summary(self) -> pd.DataFrame:
        """The results side by side, with each one's yearly excess return and its interval."""
        columns = ["excess_return", "excess_low", "excess_high"]
        intervals = pd.DataFrame.from_dict(self.luck.intervals, "index", columns=columns)
        return self.results.summary().join(intervals)

    def to_dict(self) -> dict[str, Any]:
        """Those of `Results`, and then the sweep's own values. A number that is not finite is None."""
        choices = self.choices.filter(["trial", "name", "assets"]).reset_index()
        if self.market.dated:
            choices["close"] = choices["close"].dt.strftime("%Y-%m-%d")
        intervals = {name: interval._asdict() for name, interval in self.luck.intervals.items()}
        own: dict[str, Any] = {
            "sweep": {"trials": self.trials, "failed": len(self.failures), "ln_k": math.log(self.trials)},
            "luck": vars(self.luck) | {"intervals": intervals},
            "walk_forward": vars(self.walk) | {"choices": choices.to_dict("records")},
            "trials": self.table.reset_index().to_dict("records"),
        }
        if len(self.by_cost):
            own["by_cost"] = self.by_cost.reset_index().to_dict("records")
        return self.results.to_dict() | plain(own)

    @property
    def _heading(self) -> str:
        failed = f", and {len(self.failures):,} that failed" if self.failures else ""
        return (
            f"{self.trials:,} trials{failed}. Best in hindsight: {self.label(self.best_trial)}. Deflated "
            f"Sharpe ratio {self.luck.deflated_sharpe:.3f}, overfitting {self.luck.overfitting:.3f}."
        )

    @property
    def _brief(self) -> pd.DataFrame:
        return self.summary().filter(regex="^(hindsight|final_wealth|cagr|sharpe|excess_.*)$")


class Sweeps(Shown, Mapping[str, Sweep]):
    """A sweep for each market, by its name."""

    def __init__(self, sweeps: dict[str, Sweep], failures: dict[str, str], frictions: Frictions) -> None:
        self._sweeps, self.frictions = sweeps, frictions
        self.failures = failures
        """Why every trial failed, for each market that therefore has no sweep."""
        first = next(iter(sweeps.values()))
        costs = len(first.buy_and_hold_by_cost) > 0
        tables = {name: sweep.by_cost if costs else sweep.table for name, sweep in sweeps.items()}
        self.table: pd.DataFrame = pd.concat(tables, names=["market", "trial"]).reset_index()
        """One row for each trial on each market, at each of the grid's costs."""
        at_own = {name: sweep.table for name, sweep in sweeps.items()}
        self.trials: pd.DataFrame = pd.concat(at_own, names=["market", "trial"]).reset_index()
        """The same at the sweep's own cost alone."""
        values: Any = first.table.groupby("strategy")[list(first.parameters)].nunique().max()
        self.axes: list[str] = [name for name in first.parameters if values[name] > 1] + [COST] * costs
        """The columns of the table that the grid varies."""

    def __getitem__(self, market: str) -> Sweep:
        if market not in self._sweeps:
            raise unknown_market(market, self)
        return self._sweeps[market]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sweeps)

    def __len__(self) -> int:
        return len(self._sweeps)

    def summary(self) -> pd.DataFrame:
        """Each market's, one below the other."""
        return pd.concat({name: sweep.summary() for name, sweep in self.items()}, names=["market", "name"])

    def to_dict(self) -> dict[str, Any]:
        """Each sweep's under its market's name."""
        return {"markets": {name: sweep.to_dict() for name, sweep in self.items()}, "failures": self.failures}

    @property
    def _heading(self) -> str:
        failed = f" Every trial failed on {count(len(self.failures), 'other')}." if self.failures else ""
        return f"Final wealth on {count(len(self), 'market')}; {self.frictions}.{failed}"

    @property
    def _brief(self) -> pd.DataFrame:
        rows = {
            market: {
                result.name + " (hindsight)" * result.hindsight: result.final_wealth
                for result in sweep.results
            }
            | {"deflated_sharpe": sweep.luck.deflated_sharpe, "overfitting": sweep.luck.overfitting}
            for market, sweep in self.items()
        }
        return pd.DataFrame.from_dict(rows, "index")


@dataclasses.dataclass(frozen=True, eq=False)
class _Confined(Simulator):
    """Trades a subset alone, so that a leaver's proceeds go to no other asset of the market."""

    columns: tuple[int, ...] = ()

    def execute(self, record: Record, by_asset: bool = False) -> Account:
        own = dataclasses.replace(record, weights=record.weights[:, self.columns])
        account = self.select(self.columns).execute(own, by_asset)
        committed = _widened(account.committed, self.columns, self.market)
        return dataclasses.replace(account, committed=committed, relatives=self.market.relatives)


def _widened(weights: Matrix, columns: Any, market: Market) -> Matrix:
    """Weights on some assets, as weights on them all."""
    wide = np.zeros((len(weights), len(market.assets)))
    wide[:, columns] = weights
    return wide


def _results(trials: Trials, totals: Totals, details: dict[str, Any]) -> Results:
    """The best trial, which `details` describe, the walk-forward choice, the mixture, and buy-and-hold."""
    market, simulator, top, sums = trials.market, trials.simulator, totals.best, totals.mixture
    assert top is not None
    held = Result.play(buy_and_hold, simulator)

    def result(name: str, weights: Matrix, margin: bool, on: Simulator = simulator, **more: Any) -> Result:
        # Other frictions might have put another trial in the lead.
        record = Record.of(simulator.arena, weights, margin=margin, reads=frozenset({LEDGER}), **more)
        own = {"description": _DESCRIPTIONS[name], "hindsight": name == "best-setting"}
        return Result.of(name, on, record, **own)

    best, confined = _widened(top.weights, top.columns, market), simulator
    if len(top.columns) < len(market.assets):
        confined = _Confined(
            market, simulator.frictions, origin=simulator, columns=tuple(top.columns.tolist())
        )
    walk, blended = (_widened(one.weights, totals.columns, market) for one in (totals.leaders, sums))
    waiting = slice(trials.refits[0] if len(trials.refits) else None)
    walk[waiting] = held.record.weights[waiting]
    mixed, ln_k = result("mixture", blended, totals.margin, blended=True), math.log(len(totals.figures))
    mean = sums.top + np.log(sums.wealth) - ln_k
    guarantee = bayes_guarantee(mixed.record, mean[1:], sums.top[1:], ln_k, totals.ruined)
    results = (
        result("best-setting", best, top.margin, confined, holds=top.holds, notes=top.notes, details=details),
        result("walk-forward", walk, totals.margin),
        dataclasses.replace(mixed, guarantee=guarantee),
        held,
    )
    return Results(simulator, results)


def _luck(trials: Trials, totals: Totals, results: Results) -> Luck:
    assert totals.best is not None
    per_year = trials.market.rounds_per_year

    def measure(result: Result) -> Interval:
        excess = trials.excess(result)
        errors = totals.errors if result.hindsight else trials.bootstrap.errors(excess)
        limits = interval(excess, errors) if len(excess) >= FEWEST_ROUNDS else (math.nan, math.nan)
        return Interval(*(per_year * value for value in (float(excess.mean()), *limits)))

    best, walk, mixed, _ = results
    sharpes = np.array([figures.excess_sharpe for figures in totals.figures.values()]) / math.sqrt(per_year)
    deflated, hurdle = deflated_sharpe(excess := trials.excess(best), sharpes)
    return Luck(
        totals.figures[totals.best.trial].excess_sharpe,
        hurdle * math.sqrt(per_year),
        deflated if len(excess) >= FEWEST_ROUNDS else math.nan,
        overfitting(np.array(totals.block_sums)) if trials.rounds >= FEWEST_ROUNDS else math.nan,
        {result.name: measure(result) for result in (best, walk, mixed)},
    )


def _parameters(settings: tuple[Strategy, ...]) -> dict[str, str]:
    """The column of each parameter that any setting sets."""
    names = dict.fromkeys(name for setting in settings for name, _ in setting.settings)
    return {name: f"{name}_" if name in _OWN else name for name in names}


def _table(trials: Trials, totals: Totals) -> pd.DataFrame:
    settings = pd.DataFrame(
        {
            "name": distinct(setting.name for setting in trials.settings),
            "strategy": [family(setting) for setting in trials.settings],
        }
        | {
            column: [_cell(setting, name) for setting in trials.settings]
            for name, column in _parameters(trials.settings).items()
        }
    )
    subset, setting = np.divmod(np.arange(len(trials)), len(trials.settings))
    table = settings.iloc[setting].reset_index(drop=True)
    if trials.subsets != (tuple(range(len(trials.market.assets))),):
        names = pd.Series([tuple(trials.market.assets[i] for i in own) for own in trials.subsets])
        table["assets"] = names.to_numpy()[subset]
    figures = _figures(trials, list(totals.figures.values()), list(totals.figures))
    return table.join(figures).assign(error=pd.Series(totals.failures, dtype="str")).rename_axis("trial")


def _figures(trials: Trials, rows: list[Figures], index: Any) -> pd.DataFrame:
    table = pd.DataFrame(rows, index, list(Figures._fields)).astype({"held": "boolean"})
    return table if trials.frictions.capital else table.drop(columns=["value", "irr"])


def _cell(setting: Strategy, name: str) -> Any:
    """A number as it is, and anything else as a spec spells it."""
    if name not in setting.parameters:
        return np.nan
    value = setting.values[name]
    return value if isinstance(value, Real) else setting.parameters[name].spell(value)
