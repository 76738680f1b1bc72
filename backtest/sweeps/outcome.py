"""What a sweep found."""

import dataclasses
import math
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ...data import Market
from ...strategies import Record, Strategy
from ...strategies.core import distinct
from ...strategies.maths import Matrix
from ..result import Result
from ..results import Results, plain
from .grid import family
from .luck import FEWEST_ROUNDS, Interval, Luck, deflated_sharpe, interval, overfitting
from .totals import Figures, Totals
from .trials import Trials, WalkForward, widened

_OWN = ("name", "strategy", "assets", *Figures._fields, "error")
_DESCRIPTIONS = {
    "best-setting": "The trial that ended richest, which nobody could have known at the start.",
    "walk-forward": "At each refit, the trial that had earned most so far. Buy-and-hold before the first.",
    "mixture": "The Bayes mixture: every trial, in proportion to its wealth so far.",
}


class Sweep:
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
        own = {
            "sweep": {"trials": self.trials, "failed": len(self.failures), "ln_k": math.log(self.trials)},
            "luck": vars(self.luck) | {"intervals": intervals},
            "walk_forward": vars(self.walk) | {"choices": choices.to_dict("records")},
            "trials": self.table.reset_index().to_dict("records"),
        }
        return self.results.to_dict() | plain(own)

    def __repr__(self) -> str:
        return f"{self._heading}\n{self._brief.to_string()}"

    def _repr_html_(self) -> str:
        import html

        table = self._brief.to_html(float_format="{:.4g}".format, na_rep="")
        return f"<p>{html.escape(self._heading)}</p>{table}"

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


def _results(trials: Trials, totals: Totals, details: dict[str, Any]) -> Results:
    """The best trial, which `details` describe, the walk-forward choice, the mixture, and buy-and-hold."""
    assert totals.best is not None
    held = trials.whole.held

    def result(name: str, weights: Matrix, details: dict[str, Any], **more: Any) -> Result:
        record = Record.of(trials.simulator.arena, weights, details=details)
        return Result.of(name, trials.simulator, record, description=_DESCRIPTIONS[name], **more)

    best = widened(totals.best.weights, totals.best.columns, len(trials.market.assets))
    walk, waiting = totals.leaders.weights, slice(trials.refits[0] if len(trials.refits) else None)
    walk[waiting] = held.record.weights[waiting]
    mixed = result("mixture", totals.mixture.weights, {})
    guarantee = mixed.record.measure("best-expert", totals.mixture.top[1:], math.log(len(totals.figures)))
    results = (
        result("best-setting", best, details, hindsight=True),
        result("walk-forward", walk, {}),
        dataclasses.replace(mixed, guarantee=guarantee),
        held,
    )
    return Results(trials.simulator, results)


def _luck(trials: Trials, totals: Totals, results: Results) -> Luck:
    assert totals.best is not None
    per_year, enough = trials.market.rounds_per_year, trials.market.rounds >= FEWEST_ROUNDS

    def measure(result: Result) -> Interval:
        excess = trials.excess(result)
        errors = totals.errors if result.hindsight else trials.bootstrap.errors(excess)
        limits = interval(excess, errors) if enough else (math.nan, math.nan)
        return Interval(*(per_year * value for value in (float(excess.mean()), *limits)))

    best, walk, mixed, _ = results
    sharpes = np.array([figures.excess_sharpe for figures in totals.figures.values()]) / math.sqrt(per_year)
    deflated, hurdle = deflated_sharpe(trials.excess(best), sharpes)
    return Luck(
        totals.figures[totals.best.trial].excess_sharpe,
        hurdle * math.sqrt(per_year),
        deflated if enough else math.nan,
        overfitting(np.array(totals.block_sums)) if enough else math.nan,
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
    figures = pd.DataFrame(list(totals.figures.values()), list(totals.figures)).astype({"held": "boolean"})
    return table.join(figures).assign(error=pd.Series(totals.failures, dtype="str")).rename_axis("trial")


def _cell(setting: Strategy, name: str) -> Any:
    """A number as it is, and anything else as a spec spells it."""
    if name not in setting.parameters:
        return np.nan
    value = setting.values[name]
    return value if isinstance(value, Real) else setting.parameters[name].spell(value)
