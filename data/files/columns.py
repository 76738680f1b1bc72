"""Which column of a user's table names the assets, and which holds their numbers."""

from typing import Any

import pandas as pd

from ...common import printable, some
from ..errors import DataError
from . import words
from .words import key

_MONEY = ("value", "price", "cost", "weight", "allocation", "percent", "%")


def asset_column(table: pd.DataFrame, or_any_text: bool = False) -> str | None:
    text = [name for name, column in table.items() if column.dtype.kind != "f" and column.notna().any()]
    for known in words.TICKER, words.ASSET:
        if named := [name for name in text if key(str(name)) in known]:
            return str(named[0])
    return str(text[0]) if text and or_any_text else None


def names_and_numbers(
    table: pd.DataFrame, assets: str, known: tuple[str, ...], path: object
) -> tuple[Any, Any]:
    """The assets' column, and the one with a known name, or else the only numbers unless they are money."""
    numeric = [str(name) for name, column in table.items() if column.dtype.kind == "f"]
    found = [name for name in numeric if key(name) in known]
    if not found and len(numeric) == 1 and not any(word in numeric[0].lower() for word in _MONEY):
        found = numeric
    if len(found) != 1:
        raise DataError(
            f"{printable(path)}: one column of numbers must be named {known[0]}. "
            f"The columns are {some(list(table.columns), 12)}."
        )
    for name in assets, found[0]:
        if list(table.columns).count(name) > 1:
            raise DataError(f"{printable(path)}: two columns are named {name}. Rename or remove one.")
    return table[assets], table[found[0]]


def refuse_gaps(names: pd.Series, path: object) -> None:
    if names.isna().any():
        raise DataError(f"{printable(path)}: a row has a number but no ticker. Name it, or remove the row.")
