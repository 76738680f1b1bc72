"""What stands between a strategy's weights and its money."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from ..common import option, printable, suggest, when
from ..data import CALENDARS, Market
from .errors import BacktestError

BASIS_POINTS = 10_000

_COST = "at least 0 and below 10,000 bp"
_LIMITS = {
    "band": (1, "a weight, at least 0 and below 1, such as 0.05 for five points"),
    "impact": (math.inf, "0 or more, and is usually near 1"),
    "fee": (math.inf, "an amount of money, 0 or more"),
    "borrow_bps": (math.inf, "0 or more basis points a year"),
    "margin_bps": (math.inf, "0 or more basis points a year"),
}


def check_calendar(setting: str, given: str) -> None:
    if not isinstance(given, str) or given not in CALENDARS:
        hint = suggest(str(given), CALENDARS)
        raise BacktestError(f"{setting} must be {', '.join(CALENDARS)}; not {given!r}.{hint}")


class _MarketsOwn(int):
    """A delay that was not stated: 0, unless the market brings its own."""


@dataclass(frozen=True, eq=False)
class Frictions:
    """The terms on which weights are executed. Money is in the currency of the prices.

    cost_bps: paid on each unit bought or sold: a number, a dict by asset, or a DataFrame by date and asset.
    rebalance: daily, weekly, monthly, quarterly, yearly, week-end, month-end, quarter-end or year-end.
    delay: closes between a decision and its trade. By default the market's own, which is usually 0.
    band: on a due close, trade only if some weight is further than this from its target.
    capital: the money at the start. `deposits`, `impact` and `fee` need it.
    deposits: text such as "1000/monthly", or a Series by date. Negative amounts are withdrawn.
    impact: an order u costs impact × σ |u|^1.5 / √volume.
    fee: paid for each order.
    borrow_bps: paid a year on the value of shorts.
    margin_bps: paid a year on debt, over the risk-free rate.
    """

    cost_bps: Any = 0.0
    rebalance: str = "daily"
    delay: int = _MarketsOwn()
    band: float = 0.0
    capital: float | None = None
    deposits: Any = None
    impact: float = 0.0
    fee: float = 0.0
    borrow_bps: float = 0.0
    margin_bps: float = 0.0

    @staticmethod
    def of(market: Market | None, frictions: "Frictions | None" = None, /, **options: Any) -> "Frictions":
        """What `run` and its kin were given, as one object or as keywords, which win."""
        if not isinstance(frictions, Frictions | None):
            raise BacktestError(f"frictions must be a Frictions, not {type(frictions).__name__}.")
        for name in sorted(options.keys() - _DEFAULTS):
            hint = suggest(name, _DEFAULTS) or f" The frictions are {', '.join(_DEFAULTS)}."
            raise BacktestError(f"There is no argument {name}.{hint}")
        given = frictions or FREE
        if market and market.delay and isinstance(options.get("delay", given.delay), _MarketsOwn | None):
            options["delay"] = market.delay
        return replace(given, **options) if options else given

    def __post_init__(self) -> None:
        own = vars(self)
        own |= {name: default for name, default in _DEFAULTS.items() if own[name] is None}
        own |= {"cost_bps": _costs(self.cost_bps), "deposits": _deposits(self.deposits)}
        check_calendar(option("rebalance"), self.rebalance)
        if not (isinstance(self.delay, Integral) and _within(self.delay, 2**31)):
            raise _refusal("delay", "a whole number of closes, 0 or more", self.delay)
        for name, (limit, words) in _LIMITS.items():
            if not _within(own[name], limit):
                raise _refusal(name, words, own[name])
        if self.capital is None:
            for name in self.settings.keys() & {"deposits", "fee", "impact"}:
                mend = option("capital", 1_000_000)
                raise BacktestError(f"{option(name)} needs the account's size. Give it, as in {mend}.")
        elif not (_within(self.capital, math.inf) and self.capital > 0):
            raise _refusal("capital", "an amount of money above 0", self.capital)
        elif self.fee >= self.capital:
            raise _refusal("fee", f"less than the capital, {self.capital:,.10g}", self.fee)

    @property
    def flat_cost_bps(self) -> float | None:
        """The cost, if it is one number."""
        return None if isinstance(self.cost_bps, dict | pd.Series | pd.DataFrame) else float(self.cost_bps)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        pairs = zip(_DEFAULTS.items(), self._key, strict=True)
        return {name: getattr(self, name) for (name, default), key in pairs if key != default}

    def changes_from(self, other: "Frictions") -> list[str]:
        return [name for name, own, its in zip(_DEFAULTS, self._key, other._key, strict=True) if own != its]

    def to_dict(self) -> dict[str, Any]:
        """Every argument, with a table by date as its fingerprint."""
        keys = dict(zip(_DEFAULTS, self._key, strict=True)) | {"delay": int(self.delay)}
        return keys | ({"cost_bps": dict(self.cost_bps)} if isinstance(self.cost_bps, dict) else {})

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        return tuple(_hashable(getattr(self, name)) for name in _DEFAULTS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frictions) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __str__(self) -> str:
        table = "by asset" if isinstance(self.cost_bps, dict) else "by date"
        words = {
            "delay": f"traded {self.delay} close{'s' * (self.delay > 1)} late",
            "band": f"band {100 * self.band:g}%",
            "capital": f"capital {self.capital or 0:,.15g}",
            "deposits": f"deposits {self.deposits if isinstance(self.deposits, str) else 'by date'}",
            "impact": f"impact {self.impact:g}",
            "fee": f"fee {self.fee:g} an order",
            "borrow_bps": f"borrow fee {self.borrow_bps:g} bp",
            "margin_bps": f"margin {self.margin_bps:g} bp",
        }
        costs = f"costs {table if self.flat_cost_bps is None else f'{self.flat_cost_bps:g} bp'}"
        calendar = f"rebalanced {'every round' if self.rebalance == 'daily' else self.rebalance}"
        return ", ".join([costs, calendar, *(words[name] for name in self.settings if name in words)])


def regular_deposit(text: str) -> tuple[float, str]:
    """The amount and the calendar of "1000/monthly"."""
    amount, slash, calendar = text.partition("/")
    try:
        number = float(amount)
    except ValueError:
        number = math.nan
    if not (slash and math.isfinite(number)):
        raise _refusal("deposits", "an amount and a period, such as 1000/monthly, or amounts by date", text)
    check_calendar(f"The period of {option('deposits')}", calendar.strip())
    return number, calendar.strip()


def _deposits(given: Any) -> str | pd.Series | None:
    if given is None or (isinstance(given, Real) and given == 0):
        return None
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if not isinstance(given, Mapping | pd.Series):
        regular_deposit(str(given))
        return str(given)
    amounts = _by_date("deposits", pd.Series(given))
    for date in amounts.index[~np.isfinite(amounts.to_numpy())]:
        raise BacktestError(f"The deposit of {when(date)} is {amounts[date]}. Give an amount, or 0.")
    return amounts if len(amounts) else None


def _costs(given: Any) -> Any:
    if isinstance(given, pd.DataFrame) or isinstance(getattr(given, "index", None), pd.DatetimeIndex):
        table = _by_date("cost_bps", given)
        if table.empty or table.index.has_duplicates:
            raise BacktestError("A table of costs needs rows, and at most one for each date.")
        values = table.to_numpy().reshape(len(table), -1)
        for t, i in np.argwhere((values < 0) | (values >= BASIS_POINTS))[:1]:
            asset = f" of {printable(table.columns[i])}" if table.ndim == 2 else ""
            raise BacktestError(
                f"The cost{asset} on {when(table.index[t])} must be {_COST}, not {values[t, i]:g}."
            )
        return table
    if isinstance(given, Mapping | pd.Series):
        costs: dict[str, float] = {}
        for asset, cost in given.items():
            if not _within(cost, BASIS_POINTS):
                raise BacktestError(f"The cost of {printable(asset)} must be {_COST}, not {cost}.")
            if costs.setdefault(str(asset), float(cost)) != cost:
                raise BacktestError(f"{printable(asset)} has two costs. Keep one.")
        return costs
    if not _within(given, BASIS_POINTS):
        raise _refusal("cost_bps", f"{_COST}, as one number, by asset or by date", given)
    return given


def _by_date(name: str, table: Any) -> Any:
    """A copy in order, indexed by dates without a zone, or by the numbers of closes."""
    try:
        index = table.index.to_timestamp() if isinstance(table.index, pd.PeriodIndex) else table.index
        if index.dtype.kind not in "iu":
            index = pd.to_datetime(index, format="ISO8601").tz_localize(None)
        if index.hasnans:
            raise ValueError("a row has no date")
        return table.astype(float).set_axis(index).sort_index(kind="stable").copy()
    except (TypeError, ValueError) as error:
        cause = printable(str(error).splitlines()[0].partition(". ")[0])
        raise BacktestError(f"A table for {option(name)} needs numbers, indexed by date: {cause}.") from None


def _within(value: Any, limit: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < limit


def _refusal(name: str, rule: str, given: object) -> BacktestError:
    shown = repr(given[:40]) if isinstance(given, str) else printable(given)[:40]
    return BacktestError(f"{option(name).removesuffix('=')} must be {rule}; not {shown}.")


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return tuple(sorted(value.items()))
    if not isinstance(value, pd.Series | pd.DataFrame):
        return value.item() if isinstance(value, np.generic) else value
    digest = hashlib.sha256(repr(list(getattr(value, "columns", ()))).encode())
    digest.update(value.index.to_numpy("int64" if value.index.dtype.kind in "iu" else "M8[us]").tobytes())
    digest.update(value.to_numpy().tobytes())
    return f"by date, {digest.hexdigest()[:12]}"


_DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Frictions)}
FREE = Frictions()
