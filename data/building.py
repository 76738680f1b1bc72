"""From prices or relatives to the checked parts of a market."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..common import some
from .errors import DataError
from .faults import Inspection
from .frames import unpack
from .lives import Lives, fill, first_true, lives_of, relatives_of
from .periods import with_first_close

Parts = tuple[np.ndarray, tuple[str, ...], pd.Index, Lives, np.ndarray | None]
"""Relatives, assets, closes, lives and prices."""


def from_prices(table: Any, names: Sequence[str] | None, trusted: bool) -> Parts:
    prices, assets, dates = unpack(table, names)
    if len(prices) < 2:
        raise DataError("There is only one close, and a round needs two. Give at least two rows of prices.")
    closes = pd.RangeIndex(len(prices)) if dates is None else dates
    inspect = Inspection(assets, closes)
    mend = "Correct it or leave the asset out. For a file of returns, say --kind returns or --kind percent."
    ruin = inspect.zeros(prices, "price", mend)
    if ruin is not None:
        inspect.revivals(prices > 0, prices, ruin, "the price is zero, yet there is a price after it")
    lives = lives_of(prices == prices, ruin)
    inspect.absences(lives, "price")
    if ruin is not None:
        prices[~lives.quoted] = np.nan
    relatives = relatives_of(prices, lives.quoted)
    inspect.jumps(relatives, trusted)
    return fill(relatives, lives), assets, closes, lives, prices


def from_relatives(table: Any, names: Sequence[str] | None) -> Parts:
    relatives, assets, dates = unpack(table, names)
    if dates is None:
        closes = pd.RangeIndex(len(relatives) + 1)
    elif len(dates) > 1 and np.isnan(relatives[0]).all():
        # The empty first row that pct_change leaves is the first close.
        relatives, closes = relatives[1:], dates
    else:
        closes = with_first_close(dates)
    inspect = Inspection(assets, closes)
    mend = "Nothing loses more than all. A relative is 1 + the return, and percent needs --kind percent."
    ruin = inspect.zeros(relatives, "relative", mend)
    quoted = np.zeros((len(closes), len(assets)), bool)
    np.equal(relatives, relatives, out=quoted[1:])
    first = first_true(quoted)
    seen = np.flatnonzero(first < len(closes))
    quoted[first[seen] - 1, seen] = True
    lives = lives_of(quoted, None if ruin is None else ruin + 1)
    inspect.absences(lives, "relative")
    return fill(relatives, lives), assets, closes, lives, None


def left_out(assets: Sequence[str]) -> str:
    return f"Left out, with no price in these dates: {some(assets)}."
