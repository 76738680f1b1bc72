"""Files of holdings and of weights."""

import csv
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...common import option, printable, some, when
from ..errors import DataError
from ..frames import split_names
from . import fields, sheets
from .brokers import SHARES, positions_in
from .fields import key
from .reading import read_table

_WEIGHT = ("weight", "weights", "target", "targetweight", "allocation")
_MONEY = ("value", "price", "cost", "weight", "allocation", "percent", "%")


def read_holdings(
    path: str | os.PathLike[str], *, columns: str | Sequence[str] | None = None, **style: str | None
) -> pd.Series:
    """Shares by asset, from a broker's export, a row for each asset, or one row with a column for each.

    Money stands under the name `cash`. Several lots of one asset add up.
    columns: the headings of the tickers and of the shares, and then that of the value of cash if need be.
    """
    path, named = Path(path).expanduser(), split_names(columns) if isinstance(columns, str) else columns
    if named is not None and len(named) not in (2, 3):
        raise DataError(_name_the_columns())
    with sheets.opening(path):
        rows = [
            [printable(sheets.cell_text(cell)) for cell in row] for row in _rows(path, sheets.Style(**style))
        ]
        held = positions_in(rows, named, sheets.Style(**style))
        if held == {}:
            raise DataError("there are no holdings under the header.")
    if held is None:
        return _plain_holdings(read_table(path, **style), path)
    return pd.Series(held, dtype=float, name="shares")


def _rows(path: Path, style: sheets.Style) -> list[Any]:
    """Every row of a small file, whatever tables it holds."""
    with sheets.undamaged(path):
        if path.suffix.lower() in sheets.WORKBOOK:
            return sheets.workbook_rows(path, style.sheet)[0]
        if sheets.is_parquet(path):
            table = sheets.parquet_table(path)
            table = table.reset_index(drop=not any(table.index.names)).astype(object)
            return [table.columns, *table.where(table.notna(), None).to_numpy()]
        with sheets.text_file(sheets.in_utf8(path, style.encoding)) as file:
            lines = file.readlines()
        return list(csv.reader(lines, delimiter=sheets.delimiter_of(lines), skipinitialspace=True))


def _name_the_columns() -> str:
    return f"Name the columns of the tickers and the shares, with {option('columns', 'TICKERS,SHARES')}."


def _plain_holdings(table: pd.DataFrame, path: Path) -> pd.Series:
    """From a table without the usual headings."""
    assets = _asset_column(table, or_any_text=len(table) > 1 or table.shape[1] == 2)
    if assets is None:
        if len(table) > 1 or not all(dtype.kind == "f" for dtype in table.dtypes):
            raise DataError(f"{printable(path)}: holdings need a column of tickers and a column of shares.")
        return table.iloc[0].fillna(0.0).groupby(level=0, sort=False).sum().rename("shares")
    names, shares = _names_and_numbers(table, assets, SHARES, path, _name_the_columns())
    if not (
        key(assets) in fields.ASSET or key(str(shares.name)) in SHARES or re.fullmatch(r"column\d+", assets)
    ):
        # A first holding without a number would pass for the header, and be bought again.
        raise DataError(
            f"{printable(path)}: the row {assets},{shares.name} is neither a holding with a number of shares "
            "nor a header such as ticker,shares. Correct it."
        )
    kept = (names.notna() | shares.notna()) & ~names.fillna("").map(key).isin(list(fields.TOTAL))
    names, shares = names.loc[kept], shares.loc[kept]
    _refuse_gaps(names, path)
    if shares.isna().any():
        missing = some(list(names.loc[shares.isna()]))
        raise DataError(f"{printable(path)}: {missing} has no number under {shares.name}. Fill it in.")
    if isinstance(table.index, pd.DatetimeIndex) and names.index.nunique() > 1 and names.duplicated().any():
        raise DataError(
            f"{printable(path)}: an asset stands under several dates. Keep today's holdings alone."
        )
    return shares.groupby(names.to_numpy(), sort=False).sum().rename("shares")


def read_weight_table(path: str | os.PathLike[str], **style: str | None) -> pd.DataFrame:
    """Weights by date and asset, from a wide or a long file."""
    table = read_table(path, **style)
    if not isinstance(table.index, pd.DatetimeIndex):
        constant = option("strategy", "crp", python="crp(weights=...)")
        raise DataError(f"{printable(path)}: weights need a column of dates. For fixed ones, use {constant}.")
    if (assets := _asset_column(table)) is not None:
        names, weights = _names_and_numbers(table, assets, _WEIGHT, path)
        entries = pd.DataFrame({"asset": names, "weight": weights}).dropna(how="all")
        _refuse_gaps(entries.loc[:, "asset"], path)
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
    return key(name) in fields.TOTAL or (column.dtype.kind != "f" and not column.str.match(r"[-.\d]").any())


def _asset_column(table: pd.DataFrame, or_any_text: bool = False) -> str | None:
    text = [name for name, column in table.items() if column.dtype.kind != "f" and column.notna().any()]
    for known in fields.TICKER, fields.ASSET:
        if named := [name for name in text if key(str(name)) in known]:
            return str(named[0])
    return str(text[0]) if text and or_any_text else None


def _names_and_numbers(
    table: pd.DataFrame, assets: str, known: tuple[str, ...], path: object, mend: str = ""
) -> tuple[Any, Any]:
    """The assets' column, and the one with a known name, or else the only numbers unless they are money."""
    numeric = [str(name) for name, column in table.items() if column.dtype.kind == "f"]
    found = [name for name in numeric if key(name) in known]
    if not found and len(numeric) == 1 and not any(word in numeric[0].lower() for word in _MONEY):
        found = numeric
    if len(found) != 1:
        raise DataError(
            f"{printable(path)}: one column of numbers must be named {known[0]}. "
            f"The columns are {some(list(table.columns), 12)}. {mend}".strip()
        )
    for name in assets, found[0]:
        if list(table.columns).count(name) > 1:
            raise DataError(f"{printable(path)}: two columns are named {name}. Rename or remove one.")
    return table[assets], table[found[0]]


def _refuse_gaps(names: pd.Series, path: object) -> None:
    if names.isna().any():
        raise DataError(f"{printable(path)}: a row has a number but no ticker. Name it, or remove the row.")
