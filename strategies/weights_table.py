"""A table of weights made elsewhere, as a strategy: a row dated t is traded at close t, and then drifts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common import option, when
from .core import TOLERANCE, Arena, Definition, Game, Strategy, StrategyError
from .maths import Matrix, Vector

_MOST_ROUNDING = 0.01
_SOLVER_NOISE = 1e-8


def _follow(game: Game, rows: Matrix, row_at: np.ndarray) -> None:
    """Trade to each row of a table at its date, and hold in between."""
    for t in game.rounds():
        if row_at[t] < 0:
            game.play(game.held)
        else:
            game.play(rows[row_at[t]])


_FOLLOW = Definition(_follow, leading=3, compiled=True)


def weights_table(weights: pd.DataFrame, name: str = "weights") -> Strategy:
    """weights: a column for each asset, indexed by date, or by the number of the close where there are none.

    An empty cell is 0, and an empty row is no trade.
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
    return WeightsTable(_FOLLOW, label=name, table=table)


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

    def _on(self, arena: Arena) -> dict[str, Any]:
        closes = _trading_closes(self.table.index, arena.closes)
        # Of several rows that meet at one close, the latest counts.
        used = (closes <= arena.rounds) & np.r_[closes[1:] != closes[:-1], True]
        first = when(self.table.index[0])
        if not used.any():
            raise StrategyError(f"its first row, {first}, is after the last close, {when(arena.closes[-1])}.")
        rows, closes = _portfolios(self.table.loc[used], arena), closes[used]
        if closes[0] > 0:
            if arena.cash < 0 and not self.backdated:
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


def _trading_closes(labels: pd.Index, closes: pd.Index) -> np.ndarray:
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


def _portfolios(table: pd.DataFrame, arena: Arena) -> Matrix:
    """The rows in the market's order of assets, each summing to 1."""
    values = table.to_numpy()
    faulty = ~(np.isfinite(values) & (values >= -_SOLVER_NOISE))
    if faulty.any():
        t, i = np.argwhere(faulty)[0]
        place = f"{table.columns[i]} on {when(table.index[t])}"
        raise StrategyError(f"the weight of {place} is {values[t, i]:g}, but must be finite and 0 or more.")
    values = values.clip(0)
    rows = np.zeros((len(table), arena.assets))
    held = np.flatnonzero(values.any(axis=0))
    places = [arena.index.position(name, StrategyError) for name in table.columns[held]]
    if len(set(places)) < len(places):
        twice = next(arena.names[place] for place in places if places.count(place) > 1)
        raise StrategyError(f"it has two columns for {twice}. Keep one.")
    rows[:, places] = values[:, held]
    is_percent = (abs(rows.sum(axis=1) - 100) <= 100 * _MOST_ROUNDING).all()
    rows /= 100 if is_percent else 1
    missing = 1 - rows.sum(axis=1)
    off = abs(missing) > _rounding(rows) + TOLERANCE
    if arena.cash >= 0 and arena.cash not in places:
        rows[:, arena.cash] = np.where(off, missing.clip(0), 0)
        off &= missing < 0
    if off.any():
        t = int(off.argmax())
        mend = f" To keep the rest in cash, add {_with_cash()}." * bool(missing[t] > 0 > arena.cash)
        raise StrategyError(
            f"the weights of {when(table.index[t])} sum to {1 - missing[t]:.6g}, not 1.{mend}"
        )
    return rows / rows.sum(axis=1, keepdims=True)


def _with_cash() -> str:
    return option("cash", 0, python="market.with_cash()")


def _rounding(rows: Matrix) -> Vector:
    """How far from 1 each row can be for no other reason than the decimals that it was written with."""
    error = np.zeros(len(rows))
    for decimals in range(6, 1, -1):
        fits = (abs(rows - rows.round(decimals)) < 1e-12).all(axis=1)
        error[fits] = 0.5 * 10.0**-decimals
    return np.minimum(error * np.count_nonzero(rows, axis=1), _MOST_ROUNDING)
