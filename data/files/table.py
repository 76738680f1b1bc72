"""A sheet becomes a table: its dates found, what is not data dropped, its numbers parsed on demand."""

import re
from functools import cached_property
from itertools import takewhile

import numpy as np
import pandas as pd

from ...common import option, printable
from ..errors import DataError
from . import fields
from .cells import Column, Text, as_text, blank, proven_mark, refuse_ambiguous
from .dates import ORDERS, Dates, from_numbers, from_text
from .fields import key, last_word
from .sheets import Sheet, Style

SAMPLE_ROWS = 200
CLOCK = r"[012]?\d:[0-5]\d(?::[0-5]\d[.\d]*)?(?: ?[A-Za-z+-].*)?"
DIGITS = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d\.0"
MULTIPLES = {"": 1.0, "K": 1e3, "M": 1e6, "B": 1e9}


class ParsedSheet:
    """`columns` and `names` are keyed by position in the file. The dates are not among the columns."""

    def __init__(self, sheet: Sheet, style: Style, labelled: bool = True) -> None:
        """Unless it is `labelled`, no dates are looked for and every row is kept."""
        if not sheet.columns or not len(sheet.columns[0]):
            raise DataError("there are no rows of numbers under the header.")
        header = sheet.header
        self.columns: dict[int, Column] = dict(enumerate(sheet.columns))
        self.names = dict(enumerate([*header.names, *[""] * (len(self.columns) - len(header.names))]))
        self.tickers, self.percent = header.tickers, sheet.percent
        self.lines = np.arange(len(sheet.columns[0])) + header.start + 1
        self._decimal, self._unclear_marks = style.mark or header.decimal, sheet.unclear_marks
        self.label, self.dates, self.notes = "", None, []
        if labelled:
            self._find_dates(style.date_format)
            self.dates = self.dates and self._with_times(self.dates)
            self._drop_unnamed_columns()

    def _find_dates(self, date_format: str | None) -> None:
        for first in takewhile(lambda c: not (self.names[c] or self.holds_anything(c)), [*self.columns][:-1]):
            del self.columns[first]
        self._join_calendar()
        label = _find_label(self.columns, self.names, date_format)
        self.label = "" if label is None else self.names[label]
        keep, self.notes = _data_rows(self, label)
        if not keep.any():
            raise DataError("there are no rows of numbers under the header.")
        if not keep.all():
            self.lines = self.lines[keep]
            self.columns = {column: cells[keep] for column, cells in self.columns.items()}
        self.dates = None if label is None else _parse_label(self.columns.pop(label), self.lines, date_format)
        if self.label and key(self.label) in {key(self.names[c].removesuffix(".1")) for c in self.columns}:
            raise DataError(f"several columns are named {self.label}. Keep one, or give each asset a file.")
        if self.dates is None and key(self.label) in fields.DATE | fields.TIME:
            self.notes.append(f"The column {self.label} only numbers the rows, so there are no dates.")

    def _join_calendar(self) -> None:
        """Where no column holds whole dates, those of the year, the month and the day become one."""
        named = {key(self.names[column]): column for column in self.columns}
        parts = [named[part] for part in ("year", "month", "day") if part in named]
        if {"year", "month"} <= set(named) and _find_label(self.columns, self.names, None) in (None, *parts):
            texts = [as_text(self.columns.pop(column)) for column in parts]
            rows = zip(*(text.values.to_numpy()[text.codes] for text in texts), strict=True)
            self.columns[parts[0]] = Text.of(["-".join(row).strip("-") for row in rows])
            self.names[parts[0]] = "Date"

    def _with_times(self, dates: Dates) -> Dates:
        """Times of day in a column of their own, as 15:30, 1530 or 153000, join the dates."""
        for column, cells in self.columns.items():
            if key(self.names[column]) in fields.TIME and self.is_whole(column):
                numbers = self.figures(column)
                text = as_text(numbers * (100 if np.nanmax(numbers) <= 2400 else 1), "06.0f")
                cells = Text(text.codes, text.values.str.replace(r"^(..)(..)(..)$", r"\1:\2:\3", regex=True))
            if isinstance(cells, Text) and all(re.fullmatch(CLOCK, cells.at(row)) for row in (0, -1)):
                del self.columns[column]
                return dates.at_times(cells)
        return dates

    def _drop_unnamed_columns(self) -> None:
        named = max((column for column, name in self.names.items() if name), default=len(self.names))
        for column in [column for column in self.columns if not self.names[column]]:
            if not self.holds_anything(column):
                del self.columns[column]
            elif column > named and self.is_numeric(column):
                line = self.lines[blank(self.columns[column]).argmin()]
                mend = "Name every column, and put quotes around numbers that hold the separator."
                raise DataError(f"line {line} has more values than the header has names. {mend}")

    def name(self, column: int) -> str:
        return self.names[column] or f"column{column + 1}"

    def holds_anything(self, column: int) -> bool:
        return not blank(self.columns[column]).all()

    def is_numeric(self, column: int) -> bool:
        """Whether most of what the column holds are numbers."""
        cells = self.columns[column]
        if not isinstance(cells, Text):
            return cells.dtype.kind == "f"
        return 2 * cells.numeric[cells.codes].sum() >= (~blank(cells)).sum()

    def is_whole(self, column: int) -> bool:
        numbers = self.figures(column)
        return bool(np.isfinite(numbers).any() and not (numbers > np.floor(numbers)).any())

    def figures(self, column: int) -> np.ndarray:
        """The numbers in a column beside the prices, also as 1.2M or 3:2. Any other text is no number."""
        cells, mark = self.columns[column], self._mark or "."
        if not isinstance(cells, Text):
            return cells if cells.dtype.kind == "f" else np.full(len(cells), np.nan)
        if (cells.numeric | cells.missing).all():
            return cells.numbers(mark)[cells.codes]
        parts = cells.values.str.extract(r"^(.*?) ?([KMB]?)(?:(?:[:/]|-for-)(\d+))?$")
        text, scale = Text.of(parts[0]), parts[1].map(MULTIPLES) / parts[2].astype(float).fillna(1)
        return (text.numbers(mark)[text.codes] * scale.to_numpy(float))[cells.codes]

    def numbers(self, column: int) -> np.ndarray:
        cells = self.columns[column]
        if not isinstance(cells, Text):
            return cells
        if self._mark is None:
            refuse_ambiguous(cells, self.lines, self._unclear_marks)
        numbers = cells.numbers(self._mark or ".")
        stray = np.isnan(numbers) & ~cells.missing
        if key(self.names[column]) in fields.RETURN:  # CRSP says with a letter why a return is missing.
            stray &= ~cells.values.str.fullmatch("[A-Z]").to_numpy(bool)
        if stray.any():
            row = cells.first_row(stray)
            mend = "Correct it, or leave the cell empty."
            if cells.numeric[cells.codes[row]]:
                mend = f"Elsewhere the decimal mark is {self._mark!r}. Correct it or use {option('decimal')}."
            where = f"line {self.lines[row]}, column {self.name(column)}"
            raise DataError(f"{where}: {cells.at(row)!r} is not a number. {mend}")
        if cells.percent.any():
            self.percent.add(column)
        return numbers[cells.codes]

    @cached_property
    def _mark(self) -> str | None:
        return self._decimal or proven_mark([c for c in self.columns.values() if isinstance(c, Text)])


def _find_label(columns: dict[int, Column], names: dict[int, str], date_format: str | None) -> int | None:
    named = [column for column in columns if key(names[column]) in fields.DATE]
    for column in (*named, *columns):
        if _holds_dates(columns[column]):
            return column
    first = min(columns)
    if named or date_format:
        return named[0] if named else first
    for column, cells in columns.items():  # Dates of the form 20240131 need no name.
        if not isinstance(cells, Text) and all(re.fullmatch(DIGITS, f"{n:.1f}") for n in cells[:SAMPLE_ROWS]):
            return column
    cells, name = columns[first][:SAMPLE_ROWS], key(names[first])
    numbers = cells.numbers(".")[cells.codes] if isinstance(cells, Text) else cells
    numbers = numbers[~blank(cells)]
    numbers = numbers[: np.r_[~np.isfinite(numbers), True].argmax()]
    if len(numbers) < 2 or len(columns) < 2 or (numbers % 1).any():
        return None
    labelled = name in fields.ROW_LABEL or last_word(names[first]) in fields.DATE | fields.TIME | {"dt"}
    ticker = names[first].isupper() and numbers[0] > 1
    if labelled and not ticker and any(names.values()) and _counts_rows(numbers):
        return first
    if name in fields.ASSET:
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
    dates = (numbers[0] >= 1800 and numbers[-1] < 2250) or not 0 <= numbers[0] < 10_000
    return not dates and all(np.isfinite(numbers)) and all(1 <= step < 43_200 for step in np.diff(numbers))


def _parse_label(cells: Column, lines: np.ndarray, date_format: str | None) -> Dates | None:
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
        return from_text(
            as_text(cells, ".2f" if any(cells != cells.round()) else f"0{digits}.0f"), lines, date_format
        )
    return dates


def _data_rows(table: ParsedSheet, label: int | None) -> tuple[np.ndarray, list[str]]:
    """All but blank rows, a repeated header, totals, footnotes and further tables. And a note on those."""
    columns, lines = table.columns, table.lines
    cells = columns[min(columns) if label is None else label]
    unlabelled = _unlabelled(cells)
    rows, keep = np.flatnonzero(unlabelled), np.ones(len(cells), bool)
    if not len(rows):
        return keep, []
    parts = [column[rows] for column in columns.values()]
    filled = np.sum([~blank(part) for part in parts], axis=0)
    empty, heads = filled == 0, filled + (blank(cells)[rows] & (len(columns) == 2)) > 1
    keep[rows[empty]] = False
    if label is None:
        for last in np.flatnonzero(keep)[-1:].tolist():
            keep[last] = not (isinstance(cells, Text) and key(cells.at(last)) in fields.TOTAL)
        return keep, []
    numbered = np.logical_or.reduce([p.numeric[p.codes] if isinstance(p, Text) else ~blank(p) for p in parts])
    last = np.flatnonzero(~unlabelled).max(initial=-1)
    for at in np.flatnonzero(~empty).tolist():
        row = int(rows[at])
        said = [part.at(at) for part in parts if isinstance(part, Text) and part.at(at)]
        text = cells.at(row) if isinstance(cells, Text) else ""
        below = row > last and (text or any(key(cell) in fields.TOTAL for cell in said))
        # A title after a blank row begins another table if a header comes before the next data.
        gap = (rows - np.arange(len(rows)) == row - at) & (rows >= row) & ~empty
        new_title = said and not numbered[at] and row > 0 and not keep[row - 1] and heads[gap].any()
        header = text and text == table.label
        if header and [*map(printable, said)] == [*filter(None, table.names.values())]:
            keep[row] = False
        elif below or new_title or header:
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
    # Labels in a form of the user's own, which a date format may yet explain, are all kept.
    return (~labels if labels.any() else cells.missing)[cells.codes]
