"""Beyond the headline figures: risk, returns by period, and what is left once trading is less kind."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..strategies.maths import Vector, log_wealth_of
from .errors import BacktestError
from .frictions import Frictions
from .metrics import NOISE, sharpe, volatility
from .result import Result

_TRAILING_MONTHS = {"1m": 1, "3m": 3, "ytd": 0, "1y": 12, "3y": 36, "5y": 60, "10y": 120}
_STILL = 1e-7
"""A rolling deviation below this is what rounding has left of earlier windows."""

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


def information_ratio(returns: Vector, benchmark: Vector, rounds_per_year: float) -> float:
    """The yearly mean of the lead over a benchmark, over the tracking error. NaN if that is 0."""
    return sharpe(np.asarray(returns) - np.asarray(benchmark), rounds_per_year)


def capture(returns: Vector, benchmark: Vector) -> tuple[float, float]:
    """Geometric mean return over the benchmark's, in the rounds in which that rose, and in which it fell."""
    returns, benchmark = np.asarray(returns), np.asarray(benchmark)

    def ratio(rounds: np.ndarray) -> float:
        with np.errstate(divide="ignore"):
            own, its = (np.expm1(np.log1p(one[rounds]).mean()) for one in (returns, benchmark))
        return float(own / its)

    up, down = (ratio(side) if side.any() else np.nan for side in (benchmark > NOISE, benchmark < -NOISE))
    return up, down


def tail_losses(returns: Vector, confidence: float = 0.95) -> tuple[float, float]:
    """Historical value at risk and expected shortfall of one round, as losses. NaN with too few rounds."""
    if not 0 < confidence < 1:
        raise BacktestError(f"The confidence lies between 0 and 1, such as 0.95; not {confidence}.")
    ranked, tail = np.sort(returns), 1 - confidence
    if tail * len(ranked) < 1 - 1e-9:
        return np.nan, np.nan
    # The tail is counted by rank, so that many equal returns, as of days in cash, do not dilute it.
    worst = ranked[: int(tail * (len(ranked) - 1) + 1e-9) + 1]
    return 0.0 - float(np.quantile(ranked, tail)), 0.0 - float(worst.mean())


def risk_of(result: Result) -> dict[str, float]:
    """The figures that are quick to work out. They are against the benchmark, or else buy-and-hold."""
    risk_free, per_year = result.simulator.risk_free, result.market.rounds_per_year
    own, its = result.account.growth - risk_free, result.simulator.benchmark_growth - risk_free
    shared, deepest = result.simulator.shared_rounds(result.account), result.max_drawdown
    return {
        "volatility": result.volatility,
        "sharpe": result.sharpe,
        "sortino": sortino(own[result.account.lived], per_year),
        "max_drawdown": deepest,
        "calmar": calmar(result.cagr, deepest),
        **alpha_beta(own[shared], its[shared], per_year)._asdict(),
        "tracking_error": volatility((own - its)[shared], per_year),
        "information_ratio": information_ratio(own[shared], its[shared], per_year),
    }


def risk_summary(results: Iterable[Result]) -> pd.DataFrame:
    """One row a strategy: the figures of `risk_of`, up and down capture, and the losses in the worst 5%."""
    rows, names = {}, ("up_capture", "down_capture", "value_at_risk", "expected_shortfall")
    for result in results:
        returns, shared = result.account.growth - 1, result.simulator.shared_rounds(result.account)
        its = result.simulator.benchmark_growth[shared] - 1
        more = *capture(returns[shared], its), *tail_losses(returns[result.account.lived])
        rows[result.name] = risk_of(result) | dict(zip(names, more, strict=True))
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")


def yearly_returns(result: Result) -> pd.Series:
    """Net return in each calendar year, or in years 1, 2, … of a market without dates.

    The first and the last may be parts of a year. Years after the money is gone are NaN.
    """
    market = result.market
    if market.dated:
        years = market.dates.to_numpy("datetime64[Y]").astype(int) + 1970
    else:
        years = np.ceil((np.arange(market.rounds) + 1) / market.rounds_per_year - 1e-9).astype(int)
    return _returns_by(result, years).rename_axis("year")


def monthly_returns(result: Result) -> pd.DataFrame:
    """Years × months 1 to 12. NaN where no round ends."""
    if not result.market.dated:
        raise BacktestError("Returns by month need a market with dates.")
    returns = _returns_by(result, result.market.dates.to_numpy("datetime64[M]").astype(int))
    years, months = np.divmod(returns.index.to_numpy(), 12)
    returns.index = pd.MultiIndex.from_arrays([years + 1970, months + 1], names=["year", "month"])
    return returns.unstack().reindex(columns=range(1, 13))


def _returns_by(result: Result, periods: np.ndarray) -> pd.Series:
    ends = np.flatnonzero(np.r_[periods[1:] != periods[:-1], True])
    with np.errstate(invalid="ignore", over="ignore"):
        returns = np.expm1(np.diff(result.log_wealth.to_numpy()[ends], prepend=0.0))
    returns[periods[ends] > periods[result.account.lived][-1]] = np.nan
    return pd.Series(returns, periods[ends], name=result.name)


def trailing_returns(result: Result) -> pd.Series:
    """Net return up to the last close, from the last close on or before each period's start.

    Periods beyond a year give a yearly rate. One that is longer than the run, or shorter than its
    rounds, is NaN. So are all if the account was closed.
    A run that ends on a month's last business day counts whole months.
    """
    market, path = result.market, np.r_[0.0, result.log_wealth.to_numpy()]
    returns = pd.Series(np.nan, list(_TRAILING_MONTHS), name=result.name)
    if result.years < market.years:
        return returns
    for period, months in _TRAILING_MONTHS.items():
        if market.dated:
            last: Any = market.closes[-1]
            begins = last - pd.DateOffset(months=months or last.month)
            if not months or (last + pd.offsets.BDay()).month != last.month:
                begins = begins.replace(day=begins.days_in_month, hour=23, minute=59, second=59)
            start = int(market.closes.searchsorted(begins, "right")) - 1
        else:
            start = market.rounds - round(months / 12 * market.rounds_per_year) if months else -1
        if start >= 0 and (months or 12) / 12 * market.rounds_per_year > 0.9:
            with np.errstate(invalid="ignore", over="ignore"):
                returns[period] = np.expm1((path[-1] - path[start]) / max(months / 12, 1))
    return returns


def worst_drawdowns(result: Result, count: int = 5) -> pd.DataFrame:
    """The deepest falls, deepest first: `depth`, and the closes of `peak`, `trough` and `recovery`.

    `recovery` is missing if wealth has not come back. `rounds` runs from the peak to it, or to the end.
    A closed account ends there.
    """
    depth = np.r_[0.0, result.drawdown.to_numpy()[result.account.lived]]
    closes = result.market.closes[: len(depth)]
    under = np.r_[depth > NOISE, False]
    peaks, ends = np.flatnonzero(~under[:-1] & under[1:]), np.flatnonzero(under[:-1] & ~under[1:]) + 1
    deepest = np.argsort(-np.maximum.reduceat(depth, peaks), kind="stable")[:count]
    peaks, ends = peaks[deepest], ends[deepest]
    troughs = np.array([peak + depth[peak:end].argmax() for peak, end in zip(peaks, ends, strict=True)], int)
    last = np.minimum(ends, len(closes) - 1)
    table = {"depth": depth[troughs], "peak": closes[peaks], "trough": closes[troughs]}
    return pd.DataFrame(table | {"recovery": closes[last].where(ends == last), "rounds": last - peaks})


def rolling_sharpe(result: Result, window: int) -> pd.Series:
    """The Sharpe ratio of the last `window` rounds, after each round."""
    windows = _excess(result, result.account.growth, result.account.lived).rolling(window)
    risk = windows.std()
    return windows.mean() / risk.where(risk > _STILL) * np.sqrt(result.market.rounds_per_year)


def rolling_beta(result: Result, window: int) -> pd.Series:
    """Beta to the benchmark over the last `window` rounds, after each round."""
    shared = result.simulator.shared_rounds(result.account)
    own = _excess(result, result.account.growth, shared)
    benchmark = _excess(result, result.simulator.benchmark_growth, shared)
    variance: Any = benchmark.rolling(window).var()
    return own.rolling(window).cov(benchmark) / variance.where(variance > _STILL**2)


def _excess(result: Result, growth: Vector, rounds: slice) -> pd.Series:
    excess = pd.Series(growth - result.simulator.risk_free, result.market.dates, name=result.name)
    return excess.iloc[rounds].reindex(excess.index)


def contributions(result: Result) -> pd.Series:
    """What each asset earned, in money. They sum to the gains of `result.statement`."""
    account, market = result.account, result.market
    earned, money = result.weights.to_numpy() * (market.relatives - 1), account.opening * account.kept
    if (end := account.ended) is not None and end < market.rounds and (loss := earned[end].sum()) < 0:
        money[end] = account.opening[end] * account.gains[end] / loss  # No more is lost than there was.
    return pd.Series(np.einsum("t,ti->i", money, earned), list(market.assets), name=result.name)


def held_log_wealth(result: Result, cost_bps: float | None = None) -> float:
    """The benchmark's final log-wealth under a result's frictions, or under those at another cost."""
    simulator = result.simulator if cost_bps is None else result.simulator.under(cost_bps=cost_bps)
    return float(log_wealth_of(simulator.benchmark_growth)[-1])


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
