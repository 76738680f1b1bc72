"""A table of weights made elsewhere, as a strategy: a row dated t is traded at close t, and then drifts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..common import CASH, count, option, when
from .core import TOLERANCE, Arena, Definition, Game, Record, Strategy, StrategyError
from .maths import Mask, Matrix, Vector, assign, dot, drift, jit, reallocate, total

_MOST_ROUNDING = 0.01
_SOLVER_NOISE = 1e-5
_MOST_LEVERAGE = 25


def _follow(game: Game, rows: Matrix, row_at: np.ndarray) -> None:
    """Trade to each row of a table at its date, and hold in between."""
    wanted, held = np.zeros(game.assets), np.zeros(game.assets)
    for t in game.rounds():
        if row_at[t] >= 0:
            assign(wanted, rows[row_at[t]])
            assign(held, wanted)
        if game.ragged:  # With nothing of the row listed, what stands in for it drifts too.
            if _any_listed(wanted, game.listed) or total(held) == 0:
                assign(held, wanted)
            reallocate(held, game.listed)
        x = game.play(held if game.ragged and total(held) > 0 else wanted)
        drift(wanted, wanted, x)
        if game.ragged:
            drift(held, held, x)


@jit
def _any_listed(weights: Vector, listed: Mask) -> bool:
    found = False
    for i in range(len(weights)):
        found |= listed[i] & (weights[i] > 0)
    return found


def _follow_on_margin(game: Game, rows: Matrix, row_at: np.ndarray) -> None:
    """Trade to each row of a table at its date, and hold in between."""
    wanted, waiting = np.zeros(game.assets), False
    for t in game.rounds():
        if row_at[t] >= 0:
            assign(wanted, rows[row_at[t]])
            waiting = True
        if not waiting:
            game.hold()  # Interest and fees move the weights, which is no reason to trade.
            continue
        waiting = not game.due
        reallocate(wanted, game.listed)
        x = game.play(wanted)
        growth = dot(wanted, x) + 1 - total(wanted)
        for i in range(len(wanted)):
            wanted[i] *= x[i] / growth if growth > 0 else 1.0


_FOLLOW = Definition(_follow, leading=3, compiled=True)
_ON_MARGIN = Definition(_follow_on_margin, leading=3, compiled=True, margin=True)


def weights_table(weights: pd.DataFrame, name: str = "weights", *, margin: bool = False) -> Strategy:
    """weights: a column for each asset, indexed by date, or by the number of the close where there are none.

    An empty cell is 0, and an empty row is no trade.

    margin: allow weights of any sign and sum. What is missing from 1 is cash.
    """
    if not weights.empty and str(weights.columns[0]).lower() == "date":
        weights = weights.set_index(weights.columns[0])
    try:
        table = weights.astype(float).set_axis(_labels(weights.index)).rename(columns=str)
    except (TypeError, ValueError) as error:
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise StrategyError(
            f"{name} needs dates as its index, and numbers for each asset: {cause}."
        ) from None
    table = table.dropna(how="all").sort_index(kind="stable").fillna(0.0)
    if table.empty:
        raise StrategyError(f"{name} holds no weights.")
    if table.index.hasnans:
        raise StrategyError(f"{name} has weights without a date. Give each row one.")
    values, labels = table.to_numpy(), table.index
    table = table.loc[np.r_[True, (labels[1:] != labels[:-1]) | (values[1:] != values[:-1]).any(axis=1)]]
    if table.index.has_duplicates:
        twice = when(table.index[table.index.duplicated()][0])
        raise StrategyError(f"{name} has two different rows for {twice}. Keep one.")
    return WeightsTable(_ON_MARGIN if margin else _FOLLOW, label=name, table=table)


def _labels(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.PeriodIndex):
        return index.end_time.normalize()
    return index if index.dtype.kind in "iu" else pd.to_datetime(index, format="ISO8601").tz_localize(None)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WeightsTable(Strategy):
    table: pd.DataFrame
    backdated: bool = False
    """Also play the first row at the first close: look-ahead, so only tomorrow's target is of any use."""

    def arguments(self, arena: Arena) -> dict[str, Any]:
        try:
            return arena.once((self, "rows"), lambda: self._on(arena))
        except StrategyError as error:
            raise StrategyError(f"{self.name}: {error}") from None

    def play_experts(self, arena: Arena) -> list[Record]:
        (record,) = super().play_experts(arena)
        return [replace(record, notes=(*self._waiting(arena), *self._unlisted(arena)))]

    def _waiting(self, arena: Arena) -> Iterator[str]:
        labels, due = self.table.index, arena.due
        if not isinstance(due, np.ndarray):
            return
        closes = trading_closes(labels, arena.closes).clip(0, arena.rounds)
        missed = labels[(labels < arena.closes[closes]) & (closes > 1) & due[closes - 1] & ~due[closes]]
        if len(missed):
            yield (
                f"{self.name} has {count(len(missed), 'row')} dated between a close of the calendar and the "
                f"next close, first {when(missed.min())}. Each waits a period: date it on a close, or trade "
                "daily."
            )

    def _unlisted(self, arena: Arena) -> Iterator[str]:
        if not arena.gaps:
            return
        rows, row_at = self.arguments(arena).values()
        closes = np.flatnonzero(row_at >= 0)[self.backdated :]
        if (absent := (rows[row_at[closes]] != 0) & ~arena.listed[closes]).any():
            row, asset = np.argwhere(absent)[0]
            first = f"{arena.names[asset]} on {when(arena.closes[closes[row]])}"
            yield (
                f"{self.name} has {count(int(absent.any(axis=1).sum()), 'row')} with weight on an asset that "
                f"is not listed, first {first}. That weight goes to the other holdings."
            )

    def has_row(self, arena: Arena, closes: slice) -> bool:
        return bool((self.arguments(arena)["row_at"][closes] >= 0).any())

    def _on(self, arena: Arena) -> dict[str, Any]:
        closes = trading_closes(self.table.index, arena.closes)
        # Of several rows that meet at one close, the latest counts.
        used = (closes <= arena.rounds) & np.r_[closes[1:] != closes[:-1], True]
        first = when(self.table.index[0])
        if not used.any():
            raise StrategyError(f"its first row, {first}, is after the last close, {when(arena.closes[-1])}.")
        rows, closes = _portfolios(self.table.loc[used], arena, self.margin), closes[used]
        if closes[0] > 0:
            if arena.cash < 0 and not (self.backdated or self.margin):
                raise StrategyError(
                    f"it has no weights from {when(arena.closes[0])} until {first}. Begin there with "
                    f"{option('start', python='market.between')}, or wait in cash with {_with_cash()}."
                )
            waiting = rows[0] if self.backdated else np.arange(arena.assets) == arena.cash
            rows, closes = np.vstack([waiting, rows]), np.r_[0, closes]
        row_at = np.full(arena.rounds + 1, -1)
        row_at[closes] = np.arange(len(closes))
        return {"rows": rows, "row_at": row_at}

    def _identity(self) -> tuple[Any, ...]:
        return self.definition, id(self.table), self.backdated


def trading_closes(labels: pd.Index, closes: pd.Index) -> np.ndarray:
    """The position of the close at which each row is traded: its own, or else the next."""
    if isinstance(labels, pd.DatetimeIndex) != isinstance(closes, pd.DatetimeIndex):
        index = "dates" if isinstance(closes, pd.DatetimeIndex) else "the numbers of closes, from 0"
        raise StrategyError(f"this market needs a table that is indexed by {index}.")
    if not (isinstance(labels, pd.DatetimeIndex) and isinstance(closes, pd.DatetimeIndex)):
        return np.searchsorted(closes, labels)
    days, close_days = (index.to_numpy().astype("datetime64[D]") for index in (labels, closes))
    if (labels.to_numpy() == days).all() or (closes.to_numpy() == close_days).all():
        # Where either side has no times, a day means its last close.
        return np.maximum(np.searchsorted(close_days, days), np.searchsorted(close_days, days, "right") - 1)
    return np.searchsorted(closes.to_numpy(), labels.to_numpy())


def _portfolios(table: pd.DataFrame, arena: Arena, margin: bool) -> Matrix:
    """The rows in the market's order of assets, each summing to 1 unless on margin."""
    values = table.to_numpy()
    faulty = ~(np.isfinite(values) & ((values >= -_SOLVER_NOISE) | margin))
    if faulty.any():
        t, i = np.argwhere(faulty)[0]
        place = f"{table.columns[i]} on {when(table.index[t])}"
        rule = f"0 or more. To go short, add {_on_margin()}" if np.isfinite(values[t, i]) else "finite"
        raise StrategyError(f"the weight of {place} is {values[t, i]:g}, but must be {rule}.")
    sums = values.sum(axis=1)
    scale = 100 if (abs(sums - 100) <= 100 * _MOST_ROUNDING).all() else 1
    values, missing = values / scale, 1 - sums / scale
    if not margin:
        values = values.clip(0)
    elif arena.index.find(CASH) is None and CASH in table.columns:
        for t in np.flatnonzero(abs(missing) > _MOST_ROUNDING)[:1]:
            raise StrategyError(
                f"with cash, the weights of {when(table.index[t])} sum to {sums[t]:.6g}, not 1."
            )
        values[:, table.columns == CASH] = 0
    rows = np.zeros((len(table), arena.assets))
    held = np.flatnonzero(values.any(axis=0))
    places = [arena.index.position(name, StrategyError) for name in table.columns[held]]
    if len(set(places)) < len(places):
        twice = next(arena.names[place] for place in places if places.count(place) > 1)
        raise StrategyError(f"it has two columns for {twice}. Keep one.")
    rows[:, places] = values[:, held]
    if margin:
        for t in np.flatnonzero(abs(rows).sum(axis=1) > _MOST_LEVERAGE)[:1]:
            raise StrategyError(
                f"the positions of {when(table.index[t])} are {abs(rows[t]).sum():.6g} times the wealth. "
                "If they are in percent, write them as fractions."
            )
        return rows
    off = abs(missing) > TOLERANCE
    off[off] = abs(missing[off]) > _rounding(rows[off]) + TOLERANCE
    if arena.cash >= 0 and arena.cash not in places:
        rows[:, arena.cash] = np.where(off, missing.clip(0), 0)
        off &= missing < 0
    if off.any():
        t = int(off.argmax())
        mend = f" To keep the rest in cash, add {_with_cash()}." * bool(missing[t] > 0 > arena.cash)
        mend += f" To borrow the rest, add {_on_margin()}." * bool(missing[t] < -_MOST_ROUNDING)
        raise StrategyError(
            f"the weights of {when(table.index[t])} sum to {1 - missing[t]:.6g}, not 1.{mend}"
        )
    return rows / rows.sum(axis=1, keepdims=True)


def _on_margin() -> str:
    return option("margin", True, python="margin=True to weights_table or read_weights")


def _with_cash() -> str:
    return option("cash", 0, python="market.with_cash()")


def _rounding(rows: Matrix) -> Vector:
    """How far from 1 each row can be for no other reason than the decimals that it was written with."""
    error = np.zeros(len(rows))
    for decimals in range(6, 1, -1):
        fits = (abs(rows - rows.round(decimals)) < 1e-12).all(axis=1)
        error[fits] = 0.5 * 10.0**-decimals
    return np.minimum(error * np.count_nonzero(rows, axis=1), _MOST_ROUNDING)
