"""Numbers that cannot be right are refused, with the asset and the date."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..common import option, printable, some, when
from .errors import DataError
from .listings import Listings, cells, first_true, last_true

IMPLAUSIBLE_RISE = 20.0
UNIT_SWITCH = 0.007, 0.014
"""A fall to 1/100, give or take that day's true move."""


class Inspection:
    def __init__(self, assets: Sequence[str], closes: pd.Index) -> None:
        self.assets, self.closes = assets, closes

    def refuse(self, faulty: np.ndarray, values: np.ndarray, fault: str, mend: str) -> None:
        """Raise if any cell is faulty. The last row of `faulty` is the last close."""
        rows, columns = cells(faulty)
        if not len(rows):
            return
        row, column = int(rows[0]), int(columns[0])
        close = when(self.closes[row + len(self.closes) - len(faulty)])
        others = [self.assets[other] for other in np.unique(columns).tolist() if other != column]
        also = f" The same goes for {some(others)}." if others else ""
        fault = fault.format(value=values[row, column])
        raise DataError(f"{printable(self.assets[column])} on {close}: {fault}.{also} {mend}")

    def zeros(self, values: np.ndarray, what: str, mend: str) -> np.ndarray | None:
        """Refuse negative and infinite values. Return each asset's first row at zero, if there is any."""
        lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        if highest == np.inf or lowest == -np.inf:
            self.refuse(np.isinf(values), values, f"the {what} is infinite", "Correct it or leave it empty.")
        if lowest < 0:
            self.refuse(values < 0, values, f"the {what} is negative ({{value:g}})", mend)
        return first_true(values == 0) if lowest == 0 else None

    def revivals(self, alive: np.ndarray, values: np.ndarray, ruin: np.ndarray, fault: str) -> None:
        """Refuse an asset that shows signs of life after the row of its ruin."""
        revived = last_true(alive) > ruin
        zero = (np.arange(len(values))[:, None] == ruin) & revived
        self.refuse(zero, values, fault, "That means bankruptcy. Leave a missing value empty instead.")

    def absences(self, listings: Listings, what: str) -> None:
        absent = [self.assets[asset] for asset in np.flatnonzero(listings.first == len(self.closes))]
        if absent:
            raise DataError(f"There is no {what} at all for {some(absent)}. Leave out what has no data.")

    def jumps(self, relatives: np.ndarray, trusted: bool) -> None:
        lowest, highest = np.fmin.reduce(relatives, axis=None), np.fmax.reduce(relatives, axis=None)
        if highest == np.inf:
            self.refuse(np.isinf(relatives), relatives, "the price's rise overflows", "Correct the price.")
        if trusted:
            return
        # The quotient of two decimal prices can round to just under the limit.
        limit = IMPLAUSIBLE_RISE * (1 - 1e-12)
        if highest < limit and lowest > UNIT_SWITCH[1]:
            return
        mend = (
            f"Correct the price, leave the asset out, or accept it with {option('trust_prices', True)}. "
            f"For Yahoo's prices, {option('repair', True)} may mend it."
        )
        rises = relatives >= limit
        falls = (relatives >= UNIT_SWITCH[0]) & (relatives <= UNIT_SWITCH[1])
        falls &= np.arange(len(relatives))[:, None] < last_true(relatives > 0)
        if first_true(falls).min() < first_true(rises).min():
            fault = "the price falls to {value:.2g} of the last and trades on, as if pence became pounds"
            self.refuse(falls, relatives, fault, mend)
        self.refuse(rises, relatives, "the price rises {value:.4g} times at once", mend)
