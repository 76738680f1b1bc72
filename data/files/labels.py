"""The column that labels a table's rows with dates or numbers, and the rows that are not data."""

import numpy as np
import pandas as pd

from ...common import printable
from ..errors import DataError
from . import words
from .cells import Column, Text, blank
from .dates import ORDERS, Dates, from_numbers, from_text
from .words import key

SAMPLE_ROWS = 200


def find_label(columns: dict[int, Column], names: dict[int, str], date_format: str | None) -> int | None:
    named = [column for column in columns if key(names[column]) in words.DATE]
    for column in (*named, *columns):
        if _holds_dates(columns[column]):
            return column
    first = min(columns)
    if named or date_format:
        return named[0] if named else first
    cells, name = columns[first][:SAMPLE_ROWS], key(names[first])
    numbers = cells.numbers(".")[cells.codes] if isinstance(cells, Text) else cells
    numbers = numbers[~blank(cells)]
    numbers = numbers[: np.r_[~np.isfinite(numbers), True].argmax()]
    if len(numbers) < 2 or len(columns) < 2 or (numbers != numbers.round()).any():
        return None
    labelled = name in words.ROW_LABEL
    ticker = names[first].isupper() and numbers[0] > 1
    if labelled and not ticker and any(names.values()) and _counts_rows(numbers):
        return first
    if name in words.ASSET:
        return None
    # Under any other name, only large whole numbers that keep to one direction are no prices.
    steps = np.diff(numbers)
    steady = len(numbers) >= 12 and numbers[0] > 1e4 and ((steps > 0).all() or (steps < 0).all())
    dates = from_numbers(numbers) if labelled or steady else None
    return None if dates is None or dates.distinct.hasnans else first


def _holds_dates(cells: Column) -> bool:
    if not isinstance(cells, Text):
        return cells.dtype.kind == "M"
    codes = cells.codes[:SAMPLE_ROWS]
    return 2 * cells.date_like[codes].sum() >= max((~cells.missing[codes]).sum(), 1)


def _counts_rows(numbers: np.ndarray) -> bool:
    could_be_dates = (numbers[0] >= 1800 and numbers[-1] < 2250) or numbers[0] >= 10_000
    return not could_be_dates and bool(np.isfinite(numbers).all() and (np.diff(numbers) >= 1).all())


def parse_label(cells: Column, lines: np.ndarray, date_format: str | None) -> Dates | None:
    """None if the column only counts the rows."""
    pattern = date_format is not None and date_format not in ORDERS
    if isinstance(cells, Text):
        if pattern or cells.date_like.any() or not cells.valid["."].all():
            return from_text(cells, lines, date_format)
        cells = cells.numbers(".")[cells.codes]
    if cells.dtype.kind == "M":
        codes, distinct = pd.factorize(cells)
        return Dates(codes, pd.DatetimeIndex(distinct))
    if _counts_rows(cells):
        return None
    dates = None if pattern else from_numbers(cells)
    if dates is None or dates.distinct.hasnans:
        digits = 8 if cells.max() > 1e6 else 6 if pattern else 0
        return from_text(Text.of([f"{number:0{digits}.0f}" for number in cells]), lines, date_format)
    return dates


def data_rows(
    columns: dict[int, Column], label: int | None, heading: str, lines: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """All but blank rows, a repeated header, totals, footnotes and further tables. And a note on those."""
    cells = columns[min(columns) if label is None else label]
    unlabelled = _unlabelled(cells)
    rows, keep = np.flatnonzero(unlabelled), np.ones(len(cells), bool)
    if not len(rows):
        return keep, []
    parts = [column[rows] for column in columns.values()]
    filled = np.sum([~blank(part) for part in parts], axis=0)
    empty = filled == 0
    keep[rows[empty]] = False
    if label is None:
        for last in np.flatnonzero(keep)[-1:].tolist():
            keep[last] = not (isinstance(cells, Text) and key(cells.at(last)) in words.TOTAL)
        return keep, []
    numbered = np.logical_or.reduce([p.numeric[p.codes] if isinstance(p, Text) else ~blank(p) for p in parts])
    last = np.flatnonzero(~unlabelled).max(initial=-1)
    for at in np.flatnonzero(~empty).tolist():
        row = int(rows[at])
        said = [part.at(at) for part in parts if isinstance(part, Text) and part.at(at)]
        text = cells.at(row) if isinstance(cells, Text) else ""
        below = row > last and (text or any(key(cell) in words.TOTAL for cell in said))
        # A title after a blank row begins another table if a header comes before the next data.
        gap = (rows - np.arange(len(rows)) == row - at) & (rows >= row) & ~empty
        new_title = said and not numbered[at] and row > 0 and not keep[row - 1] and (filled[gap] > 1).any()
        if text and text == heading:
            keep[row] = False
        elif below or new_title:
            keep[row:] = False
            return keep, [f"The table ends above line {lines[row]} ({printable(said[0])[:60]!r})."]
        elif numbered[at]:
            fault = f"{text!r} is not a date" if text else "there are numbers but no date"
            raise DataError(f"line {lines[row]}: {fault}. Correct the row, or remove it.")
        else:
            keep[row] = False
    return keep, []


def _unlabelled(cells: Column) -> np.ndarray:
    if not isinstance(cells, Text):
        return blank(cells)
    labels = cells.date_like | cells.values.str.match(r"\d").to_numpy(bool)
    # Labels in a form of the user's own, which --date-format may yet explain, are all kept.
    return (~labels if labels.any() else cells.missing)[cells.codes]
