"""Data beside the prices, lined up with the closes at which it is known."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common import option, when
from .errors import DataError
from .frames import Locator, by_close
from .listings import cells
from .periods import DAY, usual_step

VOLUME = "volume"
"""The signal that holds the money traded in the round that ends at each close."""
SPARSER = 1.5
"""A signal is sparse, or late, once its step is this many times the usual one."""
LONG_WEEKEND = 3 * DAY


class Signal(NamedTuple):
    values: np.ndarray
    """At each close, by asset or (in one dimension) for the whole market. NaN before the first."""
    dates: pd.DatetimeIndex | None
    """At each close, the date of the newest value. None in a market without dates."""
    lifetime: Any = None
    """How long after its date a value is still the newest that should be known."""

    @staticmethod
    def of_volume(volume: np.ndarray, closes: pd.Index) -> dict[str, "Signal"]:
        """A source's own volume, which has a row for each close. Nothing, if it is all blank or zero."""
        np.putmask(volume, (volume < 0) | (volume == np.inf), np.nan)
        return {VOLUME: _lined_up(volume, closes, 0, closes)} if (volume > 0).any() else {}

    @property
    def newest(self) -> Any:
        return None if self.dates is None or self.dates[-1] is pd.NaT else self.dates[-1]

    def is_stale(self, close: Any) -> bool:
        return self.newest is not None and close - self.newest > self.lifetime

    def rows(self, rows: Any) -> "Signal":
        return Signal(self.values[rows], None if self.dates is None else self.dates[rows], self.lifetime)

    def by_asset(self, change: Callable[[np.ndarray], np.ndarray]) -> "Signal":
        return self._replace(values=change(self.values)) if self.values.ndim == 2 else self

    def resampled(self, kept: np.ndarray, traded: np.ndarray | None) -> "Signal":
        """The values at the `kept` closes. Volume is summed over the closes that `traded` in each round:
        like variance it grows with the round's length, so the impact of a trade stays what it was."""
        longer = self.rows(kept)
        if traded is None:
            return longer
        fresh = np.where(traded if self.values.ndim == 2 else True, np.nan_to_num(self.values), 0.0)
        sums = np.add.reduceat(fresh, np.r_[0, kept[:-1] + 1], axis=0)
        return longer._replace(values=np.where(np.isnan(longer.values), np.nan, sums))


def signal_of(
    name: str, table: Any, lag: float | None, closes: pd.Index, earlier: int, locate: Locator
) -> Signal:
    if not isinstance(name, str) or not name.strip():
        raise DataError('A signal needs a name, as in with_signal("value", table).')
    what, dated = f"The signal {name}", isinstance(closes, pd.DatetimeIndex)
    if lag is not None and not (isinstance(lag, Real) and 0 <= lag <= 36_500):
        raise DataError(f"{what} needs a lag of 0 days or more, as a number, not {lag!r}.")
    if isinstance(table, pd.Series) and table.index.nlevels == 2 and table.index.is_unique:
        table = table.unstack(0 if isinstance(table.index.get_level_values(1), pd.DatetimeIndex) else 1)
    frame = by_close(table, closes, earlier, what)
    by_asset = isinstance(table, pd.DataFrame | dict) or np.ndim(table) == 2
    known = _numbers(frame, what, name == VOLUME)
    if by_asset:
        columns = locate.columns(frame.columns)
        known = known.set_axis(columns, axis=1).loc[:, columns >= 0]
        known = known.reindex(columns=range(len(locate)))
    known = known.dropna(how="all")
    if known.empty:
        raise DataError(f"{what} has no value for any asset of the market.")
    if lag is None and dated and _is_sparse(known, closes):
        stated = option("signal", f"{name}=FILE:lag=45", python="lag=45")
        raise DataError(
            f"{what} is sparser than the closes, and such figures are often published after their date. "
            f"State the days until a value is known, as in {stated}, or 0 if it is known on its date."
        )
    signal = _lined_up(np.array(known, order="C"), known.index, lag or 0, closes)
    ended = dated and closes[earlier] - known.index[-1] > signal.lifetime
    if ended or np.isnan(signal.values[-1]).all():
        own, other = (f"{when(dates[0])} to {when(dates[-1])}" for dates in (known.index, closes[earlier:]))
        raise DataError(
            f"{what} runs from {own}{f' with a lag of {lag:g}' if lag else ''}, and the market from {other}. "
            "Give dates that overlap."
        )
    return signal if by_asset else signal._replace(values=signal.values.ravel())


def _numbers(frame: pd.DataFrame, what: str, is_volume: bool) -> pd.DataFrame:
    try:
        if any(dtype.kind in "mM" for dtype in set(frame.dtypes)):
            raise TypeError("it has a column of dates")
        values = frame.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must hold numbers alone, a column for each asset: {error}.") from None
    rows, columns = cells((values < 0) | np.isinf(values) if is_volume else np.isinf(values))
    if len(rows):
        found = f"{values[rows[0], columns[0]]:g} on {when(frame.index[rows[0]])}"
        raise DataError(f"{what} is {found}. Correct it, or leave it empty.")
    return pd.DataFrame(values, frame.index, copy=False)


def _lined_up(values: np.ndarray, dates: Any, lag: float, closes: pd.Index) -> Signal:
    """Each value from `lag` days after its date, or so many closes without dates. It changes `values`."""
    blank = np.isnan(values)
    for row in np.flatnonzero(blank[1:].any(axis=1)) + 1:
        np.copyto(values[row], values[row - 1], where=blank[row])
    given = np.flatnonzero(~blank.all(axis=1))
    dates, same_rows = dates[given], lag == 0 and dates.equals(closes)
    dated = isinstance(closes, pd.DatetimeIndex)
    wait = lag * DAY if dated else lag
    rows = np.searchsorted((dates + wait).to_numpy(), closes.to_numpy(), side="right") - 1
    if not same_rows:
        values = values[given[rows]]
        values[rows < 0] = np.nan
    if not dated:
        return Signal(values, None)
    return Signal(values, dates[rows].where(rows >= 0), wait + SPARSER * usual_step(dates) + LONG_WEEKEND)


def _is_sparse(known: pd.DataFrame, closes: pd.Index) -> bool:
    dates, step = known.index.to_numpy(), usual_step(closes)
    given = known.notna().to_numpy()
    # Where fewer than a quarter of its values are blank, a column's usual step is the table's.
    gappy = given[:, given.mean(axis=0) < 0.75]
    steps = [np.median(np.diff(dates[column])) for column in gappy.T if column.sum() > 1]
    if given.sum(axis=0).max() < 2 or (own := max([usual_step(known.index), *steps])) > SPARSER * step:
        return True
    # Monthly figures dated the 1st, beside closes at the ends of months.
    within = known.index[(known.index >= closes[0]) & (known.index <= closes[-1])]
    return SPARSER * own > step > LONG_WEEKEND and 2 * within.isin(closes).sum() < len(within)
