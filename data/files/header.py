"""Where a table begins among a file's first rows, and what its columns are called."""

from typing import NamedTuple

import numpy as np

from ...common import printable
from ..errors import DataError
from ..members import spell_columns
from . import fields
from .cells import Text, proven_mark
from .fields import key

HEAD_ROWS = 100
HEAD_COLUMNS = 40
BLANK, WORD, NUMBER, DATE = range(4)


class Header(NamedTuple):
    start: int
    """The number of rows above the data."""
    names: list[str]
    """Empty when the table has no header."""
    tickers: list[str] | None
    """Under a two-level header, each column's asset, and `names` are then Close, Volume and so on."""
    decimal: str | None


def find_header(rows: list[list[str]]) -> Header:
    width = min(max(map(len, rows), default=0), HEAD_COLUMNS)
    cells = Text.of([cell for row in rows for cell in (row[:width] + [""] * width)[:width]])
    kinds = np.select([cells.missing, cells.date_like, cells.numeric], [BLANK, DATE, NUMBER], WORD)
    kinds = kinds[cells.codes].reshape(len(rows), width)
    if not kinds.any():
        raise DataError("the file is empty.")
    if not (kinds >= NUMBER).any():  # A table of nothing but answers, such as experts' advice.
        kinds[np.isin(cells.values.str.lower(), [*fields.ANSWERS])[cells.codes].reshape(kinds.shape)] = NUMBER
    start = _first_data_row(kinds)
    if start < len(rows) and not kinds[:start].any() and _numbers_the_columns(rows[start]):
        start += 1
    if start == len(rows) > 1 and spell_columns(rows[0]):  # Members whose spells are all open.
        start = 1
    if start == len(rows):
        raise DataError("there are no rows of numbers. Is this the right file, with data under its header?")
    fractional = cells.values.str.contains(r"\d[.,]\d").to_numpy(bool) & cells.numeric
    fractional = fractional[cells.codes].reshape(kinds.shape).any(axis=1)
    above = [row for row in range(start) if kinds[row].any() and not fractional[row]]
    names, tickers, last = [], None, -1
    if above:
        columns = max(len(row) for row in rows[start - 1 : start + 3])
        last = max(above, key=lambda row: (*_header_score(rows[row][:columns]), row))
        if (kinds[last] == DATE).sum() > max((kinds[last] != BLANK).sum() / 2, 1):
            raise DataError("the dates run across the top. Turn the table so that each row is a date.")
        names = [printable(cell) for cell in rows[last]]
        if levels := two_levels([rows[row] for row in above[-3:]]):
            (names, tickers), last = levels, above[-1]
    # A row under the header is data, however faulty, if it holds a number, or a name in a table of names.
    of_assets = np.array([key(name) in fields.ASSET for name in (names + [""] * width)[:width]])
    named = (kinds[start] == WORD) & (of_assets | ~(kinds[start] == DATE).any())
    faulty = ((kinds >= NUMBER) | (named & (kinds == WORD))).any(axis=1)
    start = next((row for row in range(last + 1, start) if faulty[row]), start)
    return Header(start, names, tickers, proven_mark([cells], slice(start * width, None)))


def _first_data_row(kinds: np.ndarray) -> int:
    """The first row that is like most: dates and numbers where the others have them."""
    numbered = (kinds >= NUMBER).sum(axis=1) > 0
    data = kinds[numbered]
    if not len(data):
        return len(kinds)
    votes = np.array([(data == kind).sum(axis=0) for kind in (DATE, NUMBER, WORD)])
    usual = np.where(votes.any(axis=0), np.array([DATE, NUMBER, WORD])[votes.argmax(axis=0)], BLANK)
    fits = ((kinds == usual) | (kinds == BLANK) | (usual < NUMBER)).all(axis=1) & numbered
    if (usual == DATE).any() and votes[0].max() * 2 >= len(data):
        fits &= kinds[:, votes[0].argmax()] == DATE
    filled = (kinds != BLANK).sum(axis=1)
    for row in np.flatnonzero(fits):
        below = next((other for other in range(row + 1, len(kinds)) if filled[other]), row)
        if fits[below] or filled[below] <= filled[row] or numbered[below]:
            return int(row)
    return int(numbered.argmax())


def _numbers_the_columns(row: list[str]) -> bool:
    """Whether this is the header that pandas writes for an array, or one of numeric codes."""
    if row == [str(column) for column in range(len(row))]:
        return True
    return len(row) > 2 and not row[0] and all(map(str.isdigit, row[1:])) and len(set(row)) == len(row)


def _header_score(row: list[str]) -> tuple[int, bool]:
    """Titles, group names and units have fewer distinct cells than the header, and no `Date`."""
    names = {cell.strip() for cell in row if cell.strip().lower() not in fields.MISSING}
    return len(names | {""} if not row[0].strip() else names), any(key(n) in fields.DATE for n in names)


def two_levels(rows: list[list[str]]) -> tuple[list[str], list[str]] | None:
    """Fields and tickers from yfinance's header, whichever is on top. A merged cell repeats."""
    width = max(map(len, rows))
    rows = [[printable(cell) for cell in row] + [""] * (width - len(row)) for row in rows]
    margin = min(next((column for column, cell in enumerate(row) if cell), width) for row in rows)
    if margin and (pair := two_levels([row[margin:] for row in rows])) and pair[0][0]:
        return [""] * margin + pair[0], [""] * margin + pair[1]
    label = next((cell for row in reversed(rows) for cell in row[:1] if key(cell) in fields.DATE), "")
    levels = [row for row in rows if width > 1 and row[1]][-2:]
    if len(levels) < 2:
        return None
    for column in range(2, width):
        if levels[1][column]:
            levels[0][column] = levels[0][column] or levels[0][column - 1]
    for headings, tickers in levels, levels[::-1]:
        pairs = [pair for pair in zip(headings[1:], tickers[1:], strict=True) if all(pair)]
        keys = [key(heading) for heading, _ in pairs]
        assets = {ticker for ticker in tickers[1:] if ticker.lower() not in fields.MISSING}
        grid = len(set(keys)) < len(keys) or key(tickers[0]) in fields.TICKER
        if assets and grid and len(set(pairs)) == len(pairs) and fields.PRICES & set(keys):
            return [label, *headings[1:]], ["", *tickers[1:]]
    return None
