"""What a comparison found."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common import count, suggest
from ...strategies import Rule
from ...strategies.maths import Vector, log_wealth_of
from ..errors import BacktestError, UnknownResult
from ..frictions import Frictions
from ..markets import Markets
from ..metrics import NOISE, cagr
from ..result import Result
from ..results import Results, market_dict, plain
from ..risk import risk_of
from ..shown import Shown
from .latex import latex_table

POINTS, SOLVED_POINTS = 250, 25
"""How many rounds of a curve are kept; fewer where a guarantee solves for the best CRP in each."""
FEW_MARKETS = 12
"""More than this are summed up, where they would have had a column each."""
_OLPS_RATE = 0.04


class Metric(NamedTuple):
    title: str
    better: int = 1
    """1 if more is better, -1 if less is, and 0 if neither."""
    decimals: int = 2
    percent: bool = False
    least: float = -math.inf
    """A lower figure is shown only as being below this."""


METRICS = {
    "final_wealth": Metric("Final wealth"),
    "log_wealth": Metric("Final log-wealth", decimals=3),
    "cagr": Metric("Growth a year", decimals=1, percent=True),
    "volatility": Metric("Volatility a year", -1, 1, percent=True),
    "sharpe": Metric("Sharpe ratio"),
    "olps_sharpe": Metric("Sharpe ratio of the OLPS toolbox"),
    "sortino": Metric("Sortino ratio"),
    "max_drawdown": Metric("Maximum drawdown", -1, 1, percent=True),
    "calmar": Metric("Calmar ratio"),
    "turnover": Metric("Turnover a year", -1, 1),
    "mean_excess_return": Metric("Mean excess return a round", decimals=5),
    "win_ratio": Metric("Win ratio", decimals=1, percent=True),
    "tracking_error": Metric("Tracking error a year", 0, 1, percent=True),
    "information_ratio": Metric("Information ratio"),
    "alpha": Metric("Alpha a year", decimals=1, percent=True),
    "beta": Metric("Beta", 0),
    "alpha_t": Metric("t-statistic of alpha"),
    "alpha_p": Metric("p-value of alpha", -1, 4, least=1e-4),
    "regret": Metric("Regret in nats", -1),
    "value": Metric("Final value", decimals=0),
    "irr": Metric("Internal rate of return", decimals=1, percent=True),
    "run_time": Metric("Run time in seconds", -1, 4),
}


def check_metric(name: str) -> str:
    if (metric := str(name).replace("-", "_")) not in METRICS:
        raise BacktestError(
            f"There is no metric {name}.{suggest(metric, METRICS)} Choose from {', '.join(METRICS)}."
        )
    return metric


class Cell(NamedTuple):
    """What is kept of one strategy on one market."""

    figures: dict[str, Any]
    curves: dict[str, Vector]
    against: str
    benchmark: str
    rounds: int
    risk_free: str
    notes: tuple[str, ...]


def kept_rounds(rounds: int, points: int = POINTS) -> np.ndarray:
    """Counted from 0, and ending with the last."""
    points = min(rounds, points)
    return np.arange(1, points + 1) * rounds // points - 1


def cell_of(result: Result, seconds: float) -> Cell:
    claim, years, risk = result.guarantee, result.market.years, risk_of(result)
    simulator, growth = result.simulator, result.account.growth
    rounds = kept_rounds(len(growth))
    excess = (growth - simulator.benchmark_growth)[simulator.shared_rounds(result.account)]
    regret = result.regret_at(rounds)
    # The toolbox counts whole years, and subtracts a fixed rate from the compound yield.
    olps_excess = cagr(result.final_log_wealth, round(years) or years) - _OLPS_RATE
    figures = risk | {
        "final_wealth": result.final_wealth,
        "log_wealth": result.final_log_wealth,
        "cagr": result.cagr,
        "olps_sharpe": olps_excess / risk["volatility"] if risk["volatility"] > NOISE else math.nan,
        "turnover": result.turnover,
        "mean_excess_return": excess.mean(),
        "win_ratio": np.count_nonzero(excess > -NOISE) / len(excess),
        "regret": regret[-1],
        "value": result.account.value[-1] if result.frictions.capital else result.final_wealth,
        "irr": result.irr if result.frictions.deposits is not None else result.cagr,
        "run_time": math.nan if result.hindsight else seconds,
    }
    curves = {"log_wealth": log_wealth_of(growth)[rounds], "regret": regret}
    if claim and claim.rounds_checked:
        own = claim.regret_at(kept_rounds(len(growth), SOLVED_POINTS) if claim.lazy else rounds)
        figures |= {
            "guarantee": claim.against,
            "guarantee_regret": own[-1],
            "bound": claim.bound[-1],
        }
        figures |= {"unit": claim.unit, "net": claim.net, "held": claim.held}
        curves |= {"guarantee_regret": own, "bound": claim.bound[rounds]}
    notes, against = Results(simulator, (result,)).notes, str(simulator.against)
    benchmark = "buy-and-hold" if getattr(simulator.against, "hindsight", False) else against
    return Cell(figures, curves, against, benchmark, len(growth), result.market.risk_free_text, notes)


class Comparison(Shown):
    def __init__(
        self,
        markets: Markets,
        strategies: dict[str, Rule],
        frictions: Frictions,
        cells: Sequence[Cell | str],
    ) -> None:
        from scipy.special import stdtr

        self.markets, self.strategies, self.frictions = markets, strategies, frictions
        keys = [(strategy, market) for market in markets for strategy in strategies]
        outcomes = dict(zip(keys, cells, strict=True))
        self._played = {key: cell for key, cell in outcomes.items() if isinstance(cell, Cell)}
        self.failures = {key: why for key, why in outcomes.items() if isinstance(why, str)}
        """Why a strategy failed on a market, by both their names."""
        self.against: str = next((cell.against for cell in self._played.values()), "")
        """The comparator's name."""
        self.benchmark: str = next((cell.benchmark for cell in self._played.values()), "")
        """What excess returns and alpha are measured against: the comparator, if it can be held."""
        self.rounds = {market: cell.rounds for (_, market), cell in self._played.items()}
        """The length of each market on which anything was played."""
        self.risk_free = {market: cell.risk_free for (_, market), cell in self._played.items()}
        """The rate that Sharpe ratios and alpha are over on each, in words."""
        notes = (f"On {market}: {note}" for (_, market), cell in self._played.items() for note in cell.notes)
        self.notes = tuple(dict.fromkeys(notes))
        """What happened in the runs, beyond the markets' own notes."""
        rows = [cell.figures if isinstance(cell, Cell) else {"error": cell} for cell in cells]
        table = pd.DataFrame(rows, pd.MultiIndex.from_tuples(keys, names=["strategy", "market"]))
        claim = "guarantee", "guarantee_regret", "bound", "unit", "net", "held"
        table = table.reindex(columns=[*METRICS, *claim, "error"])
        table.insert(0, "hindsight", [strategies[name].hindsight for name, _ in keys])
        table["alpha_p"] = stdtr(
            [self.rounds.get(name, 0) - 2 for _, name in keys], -table["alpha_t"].to_numpy(float)
        )
        self.cells: pd.DataFrame = table.astype({"net": "boolean", "held": "boolean"})
        """One row for each strategy on each market, with every metric."""

    def table(self, metric: str = "final_wealth") -> pd.DataFrame:
        """Strategies × markets. `metric` is any column of `cells`."""
        table: Any = self.cells[metric if metric in self.cells else check_metric(metric)].unstack("market")
        return table.reindex(index=list(self.strategies), columns=list(self.markets))

    def summary(self, metric: str = "final_wealth") -> pd.DataFrame:
        """Each strategy's spread over the markets on which it has the figure."""
        table = self.table(metric).astype(float)
        points = {"least": 0, "5%": 0.05, "median": 0.5, "95%": 0.95, "most": 1}
        spread = {name: table.quantile(q, axis=1, interpolation="nearest") for name, q in points.items()}
        with np.errstate(invalid="ignore", over="ignore"):
            return pd.DataFrame({"mean": table.mean(axis=1)} | spread | {"median": table.median(axis=1)})

    def best(self, metric: str = "final_wealth") -> pd.DataFrame:
        """Strategies × markets: true for the best on each market. Hindsight does not take part."""
        metric = check_metric(metric)
        table = self.table("log_wealth" if metric == "final_wealth" else metric)
        scores = (table * (METRICS[metric].better or np.nan)).mask(self.table("hindsight").astype(bool))
        return (scores >= scores.max() - 1e-9) & (scores > -np.inf)

    def over_time(self, strategy: str, curve: str = "regret") -> pd.DataFrame:
        """Rounds × markets, at up to 250 rounds of each; 25 for a guarantee's regret to the best CRP.

        curve: regret, log_wealth, or the guarantee_regret and bound of the strategy's own guarantee.
        """
        if strategy not in self.strategies:
            hint = suggest(str(strategy), self.strategies)
            raise UnknownResult(f"No strategy is called {strategy}.{hint} There are: {list(self.strategies)}")
        if curve not in (curves := ("regret", "log_wealth", "guarantee_regret", "bound")):
            raise BacktestError(f"There is no curve {curve}. Choose from {', '.join(curves)}.")
        by_length: dict[tuple[int, int], dict[str, Vector]] = {}
        for name in self.markets:
            if (cell := self._played.get((strategy, name))) and curve in cell.curves:
                by_length.setdefault((cell.rounds, len(cell.curves[curve])), {})[name] = cell.curves[curve]
        parts = [pd.DataFrame(own, kept_rounds(*size) + 1) for size, own in by_length.items()]
        table = pd.concat(parts or [pd.DataFrame()], axis=1).sort_index()
        return table.reindex(columns=list(self.markets)).rename_axis(index="round", columns="market")

    def to_latex(self, metric: str = "final_wealth") -> str:
        """A booktabs tabular of `table(metric)`, with the best of each market in bold."""
        wealth = (metric := check_metric(metric)) == "final_wealth"
        table = self.table("log_wealth" if wealth else metric)
        _, _, decimals, percent, least = METRICS[metric]
        hindsight = [rule.hindsight for rule in self.strategies.values()]
        return latex_table(table, self.best(metric), hindsight, decimals, percent, least, wealth)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`. A number that is not finite is None."""
        cells = self.cells.astype(object).where(self.cells.notna(), None).reset_index()
        return plain(
            {
                "markets": {
                    name: market_dict(market) | {"risk_free": market.risk_free_text}
                    for name, market in self.markets.items()
                },
                "settings": self.frictions.to_dict() | {"against": self.against},
                "notes": self.notes,
                "cells": cells.to_dict("records"),
            }
        )

    @property
    def _heading(self) -> str:
        failed = f" {count(len(self.failures), 'run')} failed." if self.failures else ""
        return f"Final wealth on {count(len(self.markets), 'market')}; {self.frictions}.{failed}"

    @property
    def _brief(self) -> pd.DataFrame:
        table = self.table() if len(self.markets) <= FEW_MARKETS else self.summary()
        return table.rename(lambda name: name + " (hindsight)" * self.strategies[name].hindsight)
