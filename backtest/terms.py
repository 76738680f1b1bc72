"""Frictions laid out on one market's closes and assets. Whatever does not fit is refused here."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..common import AssetIndex, option, some, when
from ..data import Market
from ..strategies import trading_closes
from ..strategies.maths import Mask, Matrix, Vector, jit
from .errors import BacktestError
from .frictions import BASIS_POINTS, Frictions, regular_deposit

# σ is the root mean square of the last WINDOW returns, and GUESS until there are FEWEST.
WINDOW, FEWEST, GUESS = 252, 20, 0.02
_HOLIDAYS = pd.Timedelta(days=7)

# As large as the market, and the same at every capital.
_LIQUIDITY: WeakKeyDictionary[Market, tuple[Matrix, Mask]] = WeakKeyDictionary()


class Terms(NamedTuple):
    """A mask has a row for each close, or one for them all."""

    listed: Mask
    tradable: Mask
    """Who of those has a fresh price and, where impact counts, some volume."""
    spreads: Matrix
    """The cost of a unit bought or sold: a few rows, by asset."""
    spread_row: np.ndarray
    """Which of them is in force at each close."""
    illiquidity: Matrix
    """σ / √volume at each close. Without impact, one row without columns."""
    deposits: Vector
    """At each close."""
    interest: Vector
    """What a unit of cash earns in each round."""
    margin: Vector
    """What a unit of debt pays beyond that."""
    borrow: Vector
    """What a unit of a short pays."""
    impact: float
    fee: float
    band: float
    capital: float
    cash: int
    """The position of the cash asset, or -1."""


def terms_of(market: Market, frictions: Frictions) -> Terms:
    rows, years = slice(None if market.ragged else 1), market.round_years
    listed, tradable, illiquidity = market.listed[rows], market.quoted[rows], np.zeros((1, 0))
    if frictions.impact:
        if market not in _LIQUIDITY:
            _LIQUIDITY[market] = _liquidity(market)
        illiquidity, tradable = _LIQUIDITY[market]
    growth = np.ones(market.rounds) if market.risk_free is None else market.risk_free
    margin, borrow = np.zeros(market.rounds), np.zeros(market.rounds)
    if frictions.margin_bps:
        margin = growth * np.expm1(
            years * np.log1p(frictions.margin_bps / BASIS_POINTS * growth ** (-1 / years))
        )
    if frictions.borrow_bps:
        borrow = np.expm1(years * math.log1p(frictions.borrow_bps / BASIS_POINTS))
    return Terms(
        _frozen(listed),
        _frozen(tradable & listed if market.ragged else tradable),
        *_spreads(market, frictions.cost_bps),
        illiquidity,
        _deposits(market, frictions.deposits),
        growth - 1,
        margin,
        borrow,
        float(frictions.impact),
        float(frictions.fee),
        float(frictions.band),
        float(frictions.capital or 1),
        market.assets.index(market.cash) if market.cash else -1,
    )


def _frozen(mask: Mask) -> Mask:
    """Compiled code is made anew for each kind of array, so there is one kind."""
    mask = np.ascontiguousarray(mask).view()
    mask.flags.writeable = False
    return mask


def _spreads(market: Market, costs: Any) -> tuple[Matrix, np.ndarray]:
    assets, in_force = len(market.assets), np.zeros(market.rounds + 1, np.int64)
    if isinstance(costs, dict):
        given = np.array([list(costs.values())], np.float64)
    elif isinstance(costs, pd.Series | pd.DataFrame):
        starts = _closes_of(costs.index, market, "cost_bps")
        in_force = np.searchsorted(starts, np.arange(market.rounds + 1), "right").astype(np.int64)
        values = costs.ffill().to_numpy().reshape(len(costs), -1)
        given = np.vstack([np.full(values.shape[1], np.nan), values])
    else:
        return np.full((1, assets), float(costs) / BASIS_POINTS), in_force
    table = np.full((len(given), assets), np.nan)
    if market.cash:
        table[:, market.assets.index(market.cash)] = 0
    if isinstance(costs, pd.Series):
        table[:] = given
    else:
        index, universe = AssetIndex(market.assets), AssetIndex(market.universe)
        places = {k: place for k, name in enumerate(costs) if (place := index.find(name)) is not None}
        for name in (name for k, name in enumerate(costs) if k not in places and universe.find(name) is None):
            raise BacktestError(f"The costs name an asset that the market lacks. {index.unknown(name)}")
        for place in np.flatnonzero(np.bincount(list(places.values()), minlength=1) > 1):
            raise BacktestError(f"{market.assets[place]} has two costs. Keep one.")
        table[:, list(places.values())] = given[:, list(places)]
    first = market.listed.argmax(axis=0)
    everyone = np.arange(assets)
    missing = np.flatnonzero(np.isnan(table[in_force[first], everyone]) & market.listed[first, everyone])
    if len(missing):
        date = "" if isinstance(costs, dict) else f" at or before {when(market.closes[first[missing[0]]])}"
        names = some([market.assets[i] for i in missing])
        raise BacktestError(f"There is no cost for {names}{date}. Give each asset one, even 0.")
    return np.nan_to_num(table, copy=False) / BASIS_POINTS, in_force


def _deposits(market: Market, deposits: str | pd.Series | None) -> Vector:
    amounts = np.zeros(market.rounds + 1)
    if isinstance(deposits, str):
        amount, calendar = regular_deposit(deposits)
        amounts[1:] = amount * market.calendar(calendar)[1:]
    elif deposits is not None:
        closes, dates, start = (
            _closes_of(deposits.index, market, "deposits"),
            deposits.index,
            market.closes[0],
        )
        if dates[0] < (start - _HOLIDAYS if market.dated else start):
            raise BacktestError(
                f"The first deposit, {when(dates[0])}, is before the first close, {when(start)}. "
                f"Leave the early ones out, and count them in {option('capital')}."
            )
        if closes[0] > market.rounds:
            raise BacktestError(
                f"The first deposit, {when(dates[0])}, is after the last close, {when(market.closes[-1])}."
            )
        inside = closes <= market.rounds
        np.add.at(amounts, closes[inside], deposits.to_numpy()[inside])
    return amounts


def _closes_of(labels: pd.Index, market: Market, name: str) -> np.ndarray:
    if isinstance(labels, pd.DatetimeIndex) != market.dated:
        index = "dates" if market.dated else "the numbers of closes, from 0"
        raise BacktestError(f"On this market, a table for {option(name)} must be indexed by {index}.")
    return trading_closes(labels, market.closes)


def _liquidity(market: Market) -> tuple[Matrix, Mask]:
    whole = market.whole
    volume = np.broadcast_to(market.signals.get("volume", np.nan), market.quoted.shape)
    tradable = volume > 0
    if market.cash:
        tradable[:, market.assets.index(market.cash)] = False
    # An asset that could never be bought would silently leave its weight to the others.
    unknown = np.isnan(volume).all(axis=0) & market.listed.any(axis=0) | (not tradable.any())
    if lacking := [market.assets[i] for i in np.flatnonzero(unknown) if market.assets[i] != market.cash]:
        mend = option("signal", "volume=FILE", python='market.with_signal("volume", table)')
        raise BacktestError(
            f"{option('impact')} needs each asset's volume in money, and there is none for {some(lacking)}. "
            f"Downloads and files of bars bring it; otherwise add {mend}."
        )
    illiquidity = np.zeros(tradable.shape)
    np.divide(1, volume, out=illiquidity, where=tradable)
    priced = _frozen(whole.priced[: None if whole.ragged else 1])
    _scale_by_risk(illiquidity, whole.relatives, priced)
    if market.cash:
        tradable[:, market.assets.index(market.cash)] = True
    tradable &= market.quoted
    return illiquidity, tradable[:1].copy() if tradable.all() else tradable


@jit
def _scale_by_risk(out: Matrix, relatives: Matrix, priced: Mask) -> None:
    """Turn 1 / volume into σ / √volume. `relatives` may begin earlier."""
    rounds, assets = relatives.shape
    squares, counts, earlier = np.zeros(assets), np.zeros(assets), rounds + 1 - len(out)
    first, last = max(earlier - WINDOW, 0), len(priced) - 1
    for t in range(first, rounds + 1):
        if t >= earlier:
            row = out[t - earlier]
            for i in range(assets):
                variance = max(squares[i], 0.0) / counts[i] if counts[i] >= FEWEST else GUESS * GUESS
                row[i] = math.sqrt(variance * row[i])
        for since, sign in (t, 1.0), (t - WINDOW, -1.0):
            if first <= since < rounds:
                x, alive = relatives[since], priced[min(since, last)]
                for i in range(assets):
                    squares[i] += sign * (x[i] - 1) * (x[i] - 1)
                    counts[i] += sign * alive[i]
