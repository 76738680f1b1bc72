"""A file of what is held."""

import os
import re

import pandas as pd

from ...common import printable, some
from ..errors import DataError
from . import words
from .columns import asset_column, names_and_numbers, refuse_gaps
from .reading import read_table
from .words import key

_SHARES = ("shares", "quantity", "qty", "units", "position", "holding", "holdings", "stuck", "anzahl")


def read_holdings(path: str | os.PathLike[str], **style: str | None) -> pd.Series:
    """Shares by asset, from a row for each asset or from one row with a column for each.

    Money stands under the name `cash`. Several lots of one asset add up.
    """
    table = read_table(path, **style)
    assets = asset_column(table, or_any_text=len(table) > 1 or table.shape[1] == 2)
    if assets is None:
        if len(table) > 1 or not all(dtype.kind == "f" for dtype in table.dtypes):
            raise DataError(f"{printable(path)}: holdings need a column of tickers and a column of shares.")
        return table.iloc[0].fillna(0.0).groupby(level=0, sort=False).sum().rename("shares")
    names, shares = names_and_numbers(table, assets, _SHARES, path)
    if not (
        key(assets) in words.ASSET or key(str(shares.name)) in _SHARES or re.fullmatch(r"column\d+", assets)
    ):
        # A first holding without a number would pass for the header, and be bought again.
        raise DataError(
            f"{printable(path)}: the row {assets},{shares.name} is neither a holding with a number of shares "
            "nor a header such as ticker,shares. Correct it."
        )
    kept = (names.notna() | shares.notna()) & ~names.fillna("").map(key).isin(list(words.TOTAL))
    names, shares = names.loc[kept], shares.loc[kept]
    refuse_gaps(names, path)
    if shares.isna().any():
        missing = some(list(names.loc[shares.isna()]))
        raise DataError(f"{printable(path)}: {missing} has no number under {shares.name}. Fill it in.")
    if isinstance(table.index, pd.DatetimeIndex) and names.index.nunique() > 1 and names.duplicated().any():
        raise DataError(
            f"{printable(path)}: an asset stands under several dates. Keep today's holdings alone."
        )
    return shares.groupby(names.to_numpy(), sort=False).sum().rename("shares")
