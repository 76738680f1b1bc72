"""A file of weights made elsewhere."""

import os

import pandas as pd

from ...common import printable, when
from ..errors import DataError
from . import words
from .columns import asset_column, names_and_numbers, refuse_gaps
from .reading import read_table
from .words import key

_WEIGHT = ("weight", "weights", "target", "targetweight", "allocation")


def read_weight_table(path: str | os.PathLike[str], **style: str | None) -> pd.DataFrame:
    """Weights by date and asset, from a wide or a long file."""
    table = read_table(path, **style)
    if not isinstance(table.index, pd.DatetimeIndex):
        raise DataError(f"{printable(path)}: weights need a column of dates. For constant ones, use -s crp.")
    if (assets := asset_column(table)) is not None:
        names, weights = names_and_numbers(table, assets, _WEIGHT, path)
        entries = pd.DataFrame({"asset": names, "weight": weights}).dropna(how="all")
        refuse_gaps(entries.loc[:, "asset"], path)
        entries = entries.rename_axis("date").reset_index().drop_duplicates().set_index(["date", "asset"])
        if entries.index.has_duplicates:
            date, asset = entries.index[entries.index.duplicated()][0]
            raise DataError(
                f"{printable(path)}: {printable(asset)} has two weights on {when(date)}. Keep one."
            )
        table = entries["weight"].unstack()
    if any(str(name).lower() == "date" for name in table.columns):
        raise DataError(f"{printable(path)}: the dates are not under Date. Line the header up with the rows.")
    return table.loc[:, [not _is_remark(str(name), column) for name, column in table.items()]]


def _is_remark(name: str, column: pd.Series) -> bool:
    """A total, or text such as the reason for a trade."""
    return key(name) in words.TOTAL or (column.dtype.kind != "f" and not column.str.match(r"[-.\d]").any())
