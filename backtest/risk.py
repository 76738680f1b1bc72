"""Risk beyond the headline figures, and what is left of a result once trading is less kind."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..strategies.maths import Vector, log_wealth_of
from .frictions import Frictions
from .metrics import NOISE
from .result import Result

# A report asks for the same execution on several pages, and each is a pass over the whole market.
_EXECUTED: WeakKeyDictionary[Result, dict[Frictions, float]] = WeakKeyDictionary()


def sortino(returns: Vector, rounds_per_year: float) -> float:
    """Yearly mean return over the yearly root mean square of losses. NaN if there is no loss."""
    downside = math.sqrt(np.mean(np.minimum(returns, 0) ** 2))
    return float(np.mean(returns) * math.sqrt(rounds_per_year) / downside) if downside > NOISE else np.nan


def calmar(cagr: float, max_drawdown: float) -> float:
    """NaN if there is no drawdown."""
    return cagr / max_drawdown if max_drawdown > NOISE else np.nan


class Regression(NamedTuple):
    alpha: float
    """A year."""
    beta: float
    alpha_t: float
    """Alpha over its standard error. NaN where the fit is exact."""


def alpha_beta(returns: Vector, benchmark: Vector, rounds_per_year: float) -> Regression:
    """Ordinary least squares of returns on a benchmark's, both over the risk-free rate."""
    x, y = np.asarray(benchmark), np.asarray(returns)
    rounds, spread = len(x), float(np.sum((x - x.mean()) ** 2))
    if rounds < 3 or not spread > rounds * NOISE**2:
        return Regression(np.nan, np.nan, np.nan)
    beta = float(np.sum((x - x.mean()) * (y - y.mean())) / spread)
    alpha = float(y.mean() - beta * x.mean())
    scatter = math.sqrt(np.sum((y - alpha - beta * x) ** 2) / (rounds - 2))
    error = scatter * math.sqrt(1 / rounds + x.mean() ** 2 / spread)
    return Regression(alpha * rounds_per_year, beta, alpha / error if scatter > NOISE else np.nan)


def held_log_wealth(result: Result, cost_bps: float | None = None) -> float:
    """The benchmark's final log-wealth under a result's frictions, or under those at another cost."""
    simulator = result.simulator if cost_bps is None else result.simulator.under(cost_bps=cost_bps)
    return float(log_wealth_of(simulator.benchmark_growth)[-1])


def yearly_returns(result: Result) -> pd.Series:
    """Net return in each calendar year, or in years 1, 2, … of a market without dates.

    The first and the last may be parts of a year. Years after a ruin are NaN.
    """
    market = result.market
    if isinstance(market.dates, pd.DatetimeIndex):
        years = market.dates.to_numpy("datetime64[Y]").astype(int) + 1970
    else:
        years = np.ceil((np.arange(market.rounds) + 1) / market.rounds_per_year - 1e-9).astype(int)
    ends = np.flatnonzero(np.r_[years[1:] != years[:-1], True])
    with np.errstate(invalid="ignore", over="ignore"):
        returns = np.expm1(np.diff(result.log_wealth.to_numpy()[ends], prepend=0.0))
    return pd.Series(returns, pd.Index(years[ends], name="year"), name=result.name)


def risk_summary(results: Iterable[Result]) -> pd.DataFrame:
    """One row a strategy. Alpha and beta are to the benchmark, or else to buy-and-hold."""
    rows = {}
    for result in results:
        risk_free = result.simulator.risk_free
        returns, per_year = result.account.growth - risk_free, result.market.rounds_per_year
        held = result.simulator.benchmark_growth - risk_free
        rows[result.name] = {
            "volatility": result.volatility,
            "sharpe": result.sharpe,
            "sortino": sortino(returns, per_year),
            "max_drawdown": result.max_drawdown,
            "calmar": calmar(result.cagr, result.max_drawdown),
            **alpha_beta(returns, held, per_year)._asdict(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")


def log_wealth_under(result: Result, **frictions: Any) -> float:
    """Final log-wealth under other frictions. `result.keeps_decisions` says where a replay is too dear."""
    known = _EXECUTED.setdefault(result, {result.frictions: result.final_log_wealth})
    if (changed := Frictions.of(result.market, result.frictions, **frictions)) not in known:
        known[changed] = result.under(result.replays, **frictions).final_log_wealth
    return known[changed]


def cost_curve(result: Result, costs_bps: Iterable[float]) -> pd.Series:
    """Final log-wealth at each cost. A strategy that read the cost is played again."""
    curve = {cost: result.under(cost_bps=cost).final_log_wealth for cost in costs_bps}
    return pd.Series(curve, name=result.name).rename_axis("cost_bps")


def one_day_late(result: Result) -> Result:
    """With each decision traded one close later."""
    return result.under(result.replays, delay=result.frictions.delay + 1)
