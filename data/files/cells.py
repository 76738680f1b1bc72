"""Columns of text: which cells are missing, dates or numbers, however people write them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...common import option
from ..errors import DataError
from .fields import MISSING

SPACES = " \t\r\n\u00a0\u202f\u2009"
CURRENCY = "[A-Z]{0,2}[$€£¥₹₩₽₺₪]"
ORNAMENT = f"{CURRENCY}|^[A-Z]{{2}}[A-Zp][{SPACES}]|[{SPACES}](?:[A-Z]{{2}}[A-Zp]|kr|zł)$|%$"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
WEEKDAY = r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +"
LOOKS_LIKE_DATE = (
    rf"^(?:\d{{1,2}}[-/.]\d\d?[-/.] ?\d{{2,4}}|\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}年\d.*"
    r"|\d{4}[-/M]\d\d?|\d\d?/\d{4}|\d{4}-?Q[1-4]"
    rf"|\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?{MONTH}[-/, ]*\d{{2,4}}|{MONTH}[-/ ]\d[-/, \dstndrh]*"
    rf"|{WEEKDAY}.*\d{{4}})(?:[T, ]+\d\d?:.*)?$"
)


def _number(decimal: str, thousands: str) -> str:
    # Groups of two are India's lakhs and crores.
    mark = f"[{thousands}'’{SPACES}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{2,3}})*{mark}[0-9]{{3}})"
    plain = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return f"[-+]?(?:{plain}(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}


@dataclass
class Text:
    """A column as its distinct values and a code for each row, so that each value is parsed once."""

    codes: np.ndarray
    values: Any

    @staticmethod
    def of(cells: Sequence[str] | pd.Series | pd.Index) -> "Text":
        return Text.coded(*pd.factorize(pd.Series(cells, dtype="str").fillna("")))

    @staticmethod
    def coded(codes: np.ndarray, values: Any) -> "Text":
        merged, distinct = pd.factorize(pd.Series(values, dtype="str").str.strip(SPACES + '"'))
        return Text(codes if len(distinct) == len(values) else merged[codes], pd.Series(distinct))

    def __getitem__(self, rows: Any) -> "Text":
        codes, used = pd.factorize(self.codes[rows])
        return Text(codes, self.values.take(used).reset_index(drop=True))

    def __len__(self) -> int:
        return len(self.codes)

    def at(self, row: int) -> str:
        return self.values.iloc[self.codes[row]]

    def first_row(self, flagged_values: np.ndarray) -> int:
        return int(flagged_values[self.codes].argmax())

    @cached_property
    def missing(self) -> np.ndarray:
        return self.values.str.lower().isin(MISSING).to_numpy()

    @cached_property
    def date_like(self) -> np.ndarray:
        return self.values.str.contains(LOOKS_LIKE_DATE).to_numpy(bool)

    @cached_property
    def bare(self) -> Any:
        """The values without currency and percent signs, and with a plain minus in front."""
        text = self.values.str.replace(ORNAMENT, "", regex=True).str.strip(SPACES).str.replace("−", "-")
        if text.str.contains(r"[-)]$").any():
            text = text.str.replace(r"^\(([^%]+)%?\)$", r"-\1", regex=True)
            text = text.str.replace(r"^(.+)-$", r"-\1", regex=True)
        return text

    @cached_property
    def valid(self) -> dict[str, np.ndarray]:
        """Which values are numbers, under each decimal mark."""
        return {mark: self.bare.str.fullmatch(pattern).to_numpy(bool) for mark, pattern in NUMBER.items()}

    @property
    def numeric(self) -> np.ndarray:
        return self.valid["."] | self.valid[","]

    def numbers(self, decimal: str) -> np.ndarray:
        """The values as numbers, NaN where they are none. 5% is 0.05."""
        text = self.bare.where(self.valid[decimal])
        text = text.str.replace(f"[{',' if decimal == '.' else '.'}'’{SPACES}]", "", regex=True)
        numbers = text.str.replace(",", ".").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        return np.where(self.percent, numbers / 100, numbers)

    @cached_property
    def percent(self) -> np.ndarray:
        return self.values.str.contains("%", regex=False).to_numpy(bool)


Column = Text | np.ndarray
"""Text, floats or datetimes."""


def blank(column: Column) -> np.ndarray:
    return column.missing[column.codes] if isinstance(column, Text) else np.isnan(column)


def as_text(cells: Column, form: str = ".0f") -> Text:
    if isinstance(cells, Text):
        return cells
    codes, numbers = pd.factorize(cells, use_na_sentinel=False)
    return Text.coded(codes, [f"{number:{form}}" if number == number else "" for number in numbers])


def proven_mark(columns: Sequence[Text], rows: slice = slice(None)) -> str | None:
    """The decimal mark that most values prove, by being a number under it alone."""
    points = sum((text.valid["."] & ~text.valid[","])[text.codes[rows]].sum() for text in columns)
    commas = sum((text.valid[","] & ~text.valid["."])[text.codes[rows]].sum() for text in columns)
    return None if not points + commas else "." if points >= commas else ","


def refuse_ambiguous(text: Text, lines: np.ndarray, marks: str) -> None:
    """Where nothing proves the decimal mark, 1,234 may be a thousand times what it seems."""
    unclear = text.numeric & text.bare.str.contains(f"[{marks}]").to_numpy(bool)
    if unclear.any():
        row = text.first_row(unclear)
        raise DataError(
            f"line {lines[row]}: the mark in {text.at(row)!r} may separate decimals or thousands. "
            f"Name the decimal mark with {option('decimal', 'point')} or {option('decimal', 'comma')}."
        )
