"""Advice and outcomes: as users hand them over, and as forecasters read them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common import LogwealthError, suggest
from ..core import distinct
from ..maths import Mask, Vector


class AdviceError(LogwealthError):
    """Advice or outcomes that a forecaster cannot use. The message names the cell and the mend."""


class Domain(NamedTuple):
    words: str
    allows: Callable[[np.ndarray], Mask]
    mend: str = "Correct it."
    kind: type = np.float64


_OUTCOME_MEND = "Correct it, or use exponential-weights."
EVENTS = Domain("0 or 1", lambda values: (values == 0) | (values == 1), _OUTCOME_MEND)
VOTES = EVENTS._replace(
    mend="Correct it. For probabilities, use bayes or exponential-weights.", kind=np.bool_
)
FRACTIONS = Domain(
    "from 0 to 1", lambda values: (values >= 0) & (values <= 1), "Rescale it: 70 percent is 0.7."
)
NUMBERS = Domain("finite", np.isfinite)

_SUM_TOLERANCE = 1e-6


def when(index: pd.Index, t: int) -> str:
    """Round t, counted from 0, in words."""
    if isinstance(index, pd.DatetimeIndex):
        return f"on {str(index[t]).removesuffix(' 00:00:00')}"
    return f"in round {t + 1}"


@dataclass(frozen=True, eq=False)
class Advice:
    values: np.ndarray
    """Rounds × experts, or rounds × experts × symbols for distributions, in the type that it came in."""
    outcomes: Vector
    """One for each round but the last few, which may still be open. With symbols, their positions."""
    index: pd.Index
    experts: pd.Index
    symbols: pd.Index | None = None

    def check_outcomes(self, domain: Domain) -> None:
        allowed = domain.allows(self.outcomes)
        if not allowed.all():
            t = int(allowed.argmin())
            raise AdviceError(
                f"the outcome {when(self.index, t)} is {self.outcomes[t]:.15g}, but must be {domain.words}. "
                f"{domain.mend}"
            )

    def rows(self, rounds: slice, domain: Domain) -> np.ndarray:
        """The advice of some rounds, checked."""
        given = self.values[rounds]
        if given.dtype != bool and not (allowed := domain.allows(given)).all():
            cell = np.unravel_index(allowed.argmin(), allowed.shape)
            whose = self._whose(rounds.start + cell[0], cell[1])
            if np.isnan(given[cell]):
                raise AdviceError(f"{whose} is missing. Fill it in, or leave out that round or that expert.")
            raise AdviceError(f"{whose} is {given[cell]:.15g}, but must be {domain.words}. {domain.mend}")
        rows = np.require(given, domain.kind, ["C", "W"])
        if rows.ndim == 3:
            sums = rows.sum(axis=2)
            for t, expert in np.argwhere(abs(sums - 1) > _SUM_TOLERANCE)[:1]:
                whose = self._whose(rounds.start + t, expert)
                raise AdviceError(f"{whose} adds up to {sums[t, expert]:.9g}. Scale it to add up to 1.")
        return rows

    def _whose(self, t: int, expert: int | np.integer) -> str:
        name = self.experts[int(expert)]
        return f"the advice of {name if isinstance(name, str) else f'expert {name}'} {when(self.index, t)}"


_WORDS = {"yes": "1", "y": "1", "true": "1", "no": "0", "n": "0", "false": "0"}
# Weights are worked out again when they are asked for, so advice is copied unless that would be a burden.
_COPIED_BYTES = 64 * 2**20


def gather(advice: Any, outcomes: Any, *, advised: bool) -> Advice:
    """Line up advice and outcomes, oldest first. Unless `advised`, the experts are the constants 0 and 1."""
    if isinstance(outcomes, str):
        advice, outcomes = _split(advice, outcomes)
    advice = advice.to_frame() if isinstance(advice, pd.Series) else advice
    outcomes = _labelled(outcomes, advice)
    if isinstance(outcomes.index, pd.DatetimeIndex) and not outcomes.index.is_monotonic_increasing:
        order = _by_date(outcomes.index)
    else:
        order = slice(None)
    if not advised:
        values, experts, symbols = np.tile([False, True], (len(outcomes), 1)), ["always 0", "always 1"], None
    elif isinstance(advice, pd.DataFrame):
        values, experts, symbols = _from_frame(advice)
    else:
        values, experts, symbols = _from_array(advice, len(outcomes))
    if not len(experts):
        raise AdviceError("there is no expert. Give a column of advice for each; only laplace needs none.")
    values = values.copy() if values.nbytes <= _COPIED_BYTES else values
    outcomes = outcomes.iloc[order]
    return Advice(values[order], _known(outcomes, symbols), outcomes.index, pd.Index(experts), symbols)


def _split(table: Any, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The other columns, and the outcome's."""
    if not isinstance(table, pd.DataFrame):
        raise AdviceError(f"the outcome {name!r} names a column, so the advice must be a DataFrame.")
    names = list(map(str, table.columns))
    found = [k for k, other in enumerate(names) if other == name]
    found = found or [k for k, other in enumerate(names) if other.casefold() == name.strip().casefold()]
    if not found:
        known = ", ".join(names[:12]) + ", ..." * (len(names) > 12)
        raise AdviceError(f"there is no column {name!r}.{suggest(name, names)} The columns are {known}.")
    if len(found) > 1:
        raise AdviceError(f"{len(found)} columns are called {name!r}. Rename all but the outcome.")
    return table.iloc[:, np.arange(len(names)) != found[0]], table.iloc[:, found[0]]


def _labelled(outcomes: Any, advice: Any) -> pd.Series:
    """The outcomes in the order of the advice's rows, and with their labels."""
    if np.ndim(outcomes) != 1 or not len(outcomes):
        raise AdviceError("the outcomes must be a column's name, or a list of one value for each round.")
    series = pd.Series(outcomes)
    if not isinstance(advice, pd.DataFrame):
        return series
    if len(advice) != len(series):
        raise _unequal(len(advice), len(series))
    if isinstance(outcomes, pd.Series) and not series.index.equals(advice.index):
        if not (series.index.is_unique and advice.index.is_unique and advice.index.isin(series.index).all()):
            raise AdviceError("the advice and the outcomes label their rows differently. Use one index.")
        series = series.loc[advice.index]
    dates = advice.select_dtypes(["datetime", "datetimetz"])
    return series.set_axis(pd.Index(dates.iloc[:, 0]) if dates.shape[1] else advice.index)


def _unequal(advised: int, outcomes: int) -> AdviceError:
    return AdviceError(
        f"there are {advised:,} rows of advice and {outcomes:,} outcomes. Give one row of each for a round, "
        "with NaN for an outcome that is still to come."
    )


def _by_date(dates: pd.DatetimeIndex) -> slice | np.ndarray:
    if dates.hasnans:
        raise AdviceError(f"row {dates.isna().argmax() + 1} has no date. Fill it in, or remove the row.")
    return slice(None, None, -1) if dates.is_monotonic_decreasing else dates.argsort(kind="stable")


def _from_array(advice: Any, rounds: int) -> tuple[np.ndarray, Any, pd.Index | None]:
    try:
        values = np.asarray(advice)
        values = values if values.dtype.kind in "biuf" else values.astype(float)
    except (TypeError, ValueError):
        raise AdviceError("the advice must be numbers, as many in each round as in the others.") from None
    if values.ndim not in (2, 3):
        raise AdviceError("the advice must have one row for each round and one column for each expert.")
    if len(values) != rounds:
        raise _unequal(len(values), rounds)
    return (
        values,
        pd.RangeIndex(values.shape[1]),
        pd.RangeIndex(values.shape[2]) if values.ndim == 3 else None,
    )


def _from_frame(table: pd.DataFrame) -> tuple[np.ndarray, Any, pd.Index | None]:
    table = table.select_dtypes(exclude=["datetime", "datetimetz"])
    values = table.to_numpy()
    if values.dtype.kind not in "biuf":
        values = np.empty(table.shape)
        for k, (name, column) in enumerate(table.items()):
            mend = "Every column but the outcome and a date is an expert: correct it, or remove the column."
            values[:, k] = _numbers(column, f"the advice of {name}", mend)
    columns = table.columns
    if columns.nlevels != 2:
        return values, columns if columns.is_unique else distinct(map(str, columns)), None
    experts, symbols = columns.unique(0), columns.unique(1)
    if not columns.is_unique or len(columns) != len(experts) * len(symbols):
        raise AdviceError("every expert needs one column for each symbol, headed (expert, symbol).")
    places = columns.get_indexer(pd.MultiIndex.from_product([experts, symbols]))
    return values[:, places].reshape(len(table), len(experts), len(symbols)), experts, symbols


def _numbers(column: pd.Series, what: str, mend: str) -> Vector:
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan, copy=True)
    text = column.astype("str").str.strip().str.lower()
    numbers = np.array(pd.to_numeric(text.replace(_WORDS), errors="coerce"), float)
    for t in np.flatnonzero(np.isnan(numbers) & text.notna())[:1]:
        where = when(column.index, int(t))
        raise AdviceError(f"{what} {where} is {column.iloc[t]!r}, which is no number, yes or no. {mend}")
    return numbers


def _known(outcomes: pd.Series, symbols: pd.Index | None) -> Vector:
    """The outcomes up to the last one that is known."""
    given = np.flatnonzero(outcomes.notna())
    if not len(given):
        raise AdviceError("every outcome is missing. Fill in those that are known.")
    outcomes = outcomes.iloc[: given[-1] + 1]
    for t in np.flatnonzero(outcomes.isna())[:1]:
        raise AdviceError(
            f"the outcome {when(outcomes.index, int(t))} is missing. Fill it in, or leave out that round; "
            "only the last rounds may be open."
        )
    if symbols is None:
        return _numbers(outcomes, "the outcome", "Correct it.")
    places = symbols.get_indexer(pd.Index(outcomes.astype(int) if outcomes.dtype == bool else outcomes))
    for t in np.flatnonzero(places < 0)[:1]:
        raise AdviceError(
            f"the outcome {when(outcomes.index, int(t))} is {outcomes.iloc[t]}, but must be one of the "
            f"advice's {len(symbols)} symbols, {symbols[0]} to {symbols[-1]}. Correct it."
        )
    return places.astype(float)
