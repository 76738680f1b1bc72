"""Text files, workbooks, Parquet files and DataFrames all become a sheet: a header and raw columns."""

import contextlib
import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ...common import option, printable, some
from ..errors import DataError, unknown
from ..frames import check_size
from . import fields
from .cells import Column, Text
from .header import HEAD_ROWS, Header, find_header, two_levels

PARQUET, WORKBOOK = (".parquet", ".pq"), (".xlsx", ".xlsm")
LONGEST_LINE = 1 << 24
MARKS = {None: None, "point": ".", "comma": ",", ".": ".", ",": ","}


class Style(NamedTuple):
    """What settles how a file is written."""

    date_format: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    @property
    def mark(self) -> str | None:
        if self.decimal not in MARKS:
            raise unknown("decimal mark", self.decimal, ["point", "comma"])
        return MARKS[self.decimal]


@dataclass
class Sheet:
    header: Header
    columns: list[Column]
    unclear_marks: str = ","
    """Marks that need proof before they are taken for a decimal point or a thousands mark."""
    percent: set[int] = field(default_factory=set)
    """Columns shown as percentages, which hold fractions."""


@contextlib.contextmanager
def opening(path: Path) -> Iterator[None]:
    """Any complaint made inside begins with the file's name."""
    if not path.exists():
        raise DataError(f"There is no file {printable(path)}. Check the path.")
    try:
        yield
    except DataError as error:
        raise DataError(f"{printable(path)}: {error}") from None


def load(path: Path, style: Style) -> Sheet:
    with undamaged(path):
        if is_parquet(path):
            return from_frame(parquet_table(path))
        if path.suffix.lower() not in WORKBOOK:
            return _text(in_utf8(path, style.encoding), style.mark)
        rows, percent = workbook_rows(path, style.sheet)
        header = find_header([[cell_text(cell) for cell in row] for row in rows[:HEAD_ROWS]])
        columns = [_from_cells(cells) for cells in itertools.zip_longest(*rows[header.start :])]
        return Sheet(header._replace(decimal=None), columns, percent=percent)


@contextlib.contextmanager
def undamaged(path: Path) -> Iterator[None]:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".json", ".zip"):
        raise DataError(f"{suffix} files cannot be read. Save the table as CSV, xlsx or Parquet.")
    # Damage inside a binary file surfaces as whatever error its library's parser happens to meet.
    damage = Exception if suffix in PARQUET + WORKBOOK else (pa.ArrowException, csv.Error, OSError)
    try:
        yield
    except DataError:
        raise
    except UnicodeError as error:
        raise DataError(
            f"this is not {getattr(error, 'encoding', 'utf-8').upper()} text. Name its encoding, such as "
            f"{option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}, or save it as 'CSV UTF-8'."
        ) from None
    except damage as error:
        raise DataError(f"the file cannot be read ({printable(error)}). Check it, or save it anew.") from None


def in_utf8(path: Path, encoding: str | None) -> Any:
    """The file, or its text in a buffer."""
    if encoding is None:
        return path
    try:
        with pa.input_stream(path) as file:
            return pa.py_buffer(file.read().decode(encoding).encode())
    except LookupError:
        raise DataError(f"there is no encoding {encoding!r}. Try cp1252, utf-16, gbk or shift-jis.") from None


def text_file(source: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(pa.input_stream(source), encoding="utf-8-sig")


def delimiter_of(lines: list[str]) -> str:
    """The first of these that most lines with a digit hold outside quotes. Commas may be decimal."""
    lines = [re.sub('"[^"]*"', "0", line[:2000]).strip(" \n") for line in lines if re.search(r"\d", line)]
    for mark in "\t;|,":
        if 2 * sum(mark in line for line in lines) > len(lines):
            return mark
    return " " if 2 * sum(bool(re.search(r"\d +-?\d*\.\d", line)) for line in lines) > len(lines) else ","


def _text(path: Any, decimal: str | None) -> Sheet:
    with text_file(path) as file:
        lines = list(itertools.islice(iter(lambda: file.readline(LONGEST_LINE), ""), HEAD_ROWS))
    if any("\0" in line for line in lines):
        raise UnicodeError
    delimiter = delimiter_of(lines)
    rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    header = find_header(rows)
    header = header._replace(decimal=decimal or header.decimal)
    width = len(rows[min(header.start, len(rows) - 1)])
    size = path.stat().st_size if isinstance(path, Path) else path.size
    check_size(size * len(lines) // sum(map(len, lines)), width)
    unclear = ".," if delimiter == ";" else ","
    if len(rows) == len(lines) > header.start and delimiter != " " and (header.decimal or delimiter != ";"):
        for source in lambda: path, lambda: _padded(path, delimiter, width):
            with contextlib.suppress(pa.ArrowInvalid):
                columns = _regular_columns(source(), header, delimiter, rows[header.start])
                return Sheet(header, columns, unclear)
    # Arrow takes only rows of one length.
    with text_file(path) as file:
        rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        columns = itertools.zip_longest(*itertools.islice(rows, header.start, None), fillvalue="")
        return Sheet(header, [Text.of(column) for column in columns], unclear)


def _padded(path: Any, delimiter: str, width: int) -> io.BytesIO:
    """The file with its short lines, such as a footnote, filled out with empty cells."""
    with text_file(path) as file:
        lines = (line.rstrip("\n") + delimiter * (width - 1 - line.count(delimiter)) for line in file)
        return io.BytesIO("\n".join(lines).encode())


def _regular_columns(source: Any, header: Header, delimiter: str, first_row: list[str]) -> list[Column]:
    """Arrow reads each float exactly. Dates and tickers stay text: it would move zones and drop zeros."""
    names = [*header.names, *[""] * len(first_row)]
    labels, block = [f"f{column}" for column in range(len(first_row))], max(1 << 22, 8192 * len(first_row))
    text = {
        label: pa.dictionary(pa.int32(), pa.string())
        for label, name, cell in zip(labels, names, first_row, strict=False)
        if re.search(r"\d[-:/]\d", cell) or fields.key(name) in fields.ASSET
    }
    table = arrow_csv.read_csv(
        source,
        arrow_csv.ReadOptions(skip_rows=header.start, column_names=labels, block_size=block),
        arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(
            column_types=text,
            null_values=[*fields.MISSING, "NA", "NaN", "NULL", "N/A", "#N/A"],
            decimal_point=header.decimal or ".",
        ),
    )
    return [_from_arrow(column) for column in table.columns]


def _from_arrow(column: Any) -> Column:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type) or pa.types.is_null(column.type):
        return (column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)).to_numpy()
    if not pa.types.is_dictionary(column.type):
        column = column.cast(pa.string()).fill_null("").dictionary_encode()
    column = column.combine_chunks()
    return Text.coded(column.indices.to_numpy(), column.dictionary.to_pandas())


def workbook_rows(path: Path, name: str | None) -> tuple[list[list[Any]], set[int]]:
    """A sheet's rows of values, and the columns that show fractions as percentages."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        if name is not None and name not in book.sheetnames:
            raise unknown("sheet", name, book.sheetnames)
        pages = [page for page in book.worksheets if page.sheet_state == "visible"]
        for page in book.worksheets:
            page.reset_dimensions()  # pyright: ignore
        tables = [book[name]] if name else [page for page in pages if _holds_numbers(page)] or pages[:1]
        if len(tables) > 1:
            titles = some([page.title for page in tables], 12)
            raise DataError(f"several sheets hold numbers ({titles}). Choose one with {option('sheet')}.")
        rows, formats, valueless = [], set(), set()
        for row in tables[0].iter_rows():
            rows.append([cell.value for cell in row])
            numeric: Any = [cell for cell in row if cell.data_type == "n" and hasattr(cell, "row")]
            formats |= {(cell.column - 1, cell.number_format) for cell in numeric if cell.value}
            valueless |= {(cell.row, cell.column) for cell in numeric if cell.value is None}
            check_size(len(rows), len(row))
        if valueless:
            page: Any = openpyxl.load_workbook(file, read_only=True)[tables[0].title]
            page.reset_dimensions()
            for cell in itertools.chain.from_iterable(page.iter_rows()):
                if cell.data_type == "f" and (cell.row, cell.column) in valueless:
                    mend = "Open the workbook in a spreadsheet program, and save it."
                    raise DataError(f"cell {cell.coordinate} holds a formula without a stored value. {mend}")
    # A percent sign in quotes, or after a backslash, is only printed.
    return rows, {column for column, shown in formats if "%" in re.sub(r'"[^"]*"|[\\_*].', "", shown or "")}


def _holds_numbers(page: Any) -> bool:
    rows = page.iter_rows(max_row=HEAD_ROWS, values_only=True)
    return sum(any(re.fullmatch(r"\W*\d[-+e\d.,: ]*\W*", cell_text(c)) for c in row) for row in rows) > 1


def cell_text(cell: Any) -> str:
    # The exponent keeps 1.234 from ever being taken for a number with a thousands mark.
    if isinstance(cell, float):
        return f"{cell:.17e}" if cell % 1 else f"{cell:.0f}"
    return "" if cell is None else str(cell)


def _from_cells(cells: Iterable[Any]) -> Column:
    if all(cell is None or type(cell) in (int, float) for cell in cells):
        return np.array(cells, dtype=float)
    return Text.of([cell_text(cell) for cell in cells])


def is_parquet(path: Path) -> bool:
    parts = itertools.chain(path.glob("*=*/**/*.parquet"), path.glob("part[-.]0*.parquet"))
    return path.suffix.lower() in PARQUET or any(parts)


def parquet_table(path: Path) -> pd.DataFrame:
    """One file, or a folder of parts, in which a subfolder such as `ticker=KO` stands for a column."""
    from pyarrow import parquet

    parts, rows = [], 0
    for part in sorted(path.rglob("*")) if path.is_dir() else [path]:
        inside = part.relative_to(path).parts
        if part.is_file() and not any(name.startswith(("_", ".")) for name in inside):
            keys = {k: unquote(v) for k, sign, v in (name.partition("=") for name in inside[:-1]) if sign}
            with parquet.ParquetFile(part) as file:
                check_size(rows := rows + file.metadata.num_rows, file.metadata.num_columns)
                parts.append(file.read().to_pandas().assign(**keys))
    return pd.concat(parts)


def from_frame(frame: pd.DataFrame) -> Sheet:
    index: Any = frame.index
    labelled = index.name is not None or index.dtype.kind not in "iu" or bool(index.min() > 180_000)
    levels = [index.get_level_values(level) for level in range(index.nlevels * labelled)]
    labels = [str(level.name or "") for level in levels]
    names, tickers = [*labels, *(printable(name) for name in frame.columns)], None
    if frame.columns.nlevels == 2:
        rows = [["Ticker", *map(str, frame.columns.get_level_values(level))] for level in (0, 1)]
        if pair := two_levels(rows):
            names, tickers = labels + pair[0][1:], [""] * len(labels) + pair[1][1:]
    columns = [_from_series(pd.Series(c)) for c in (*levels, *(column for _, column in frame.items()))]
    return Sheet(Header(0, names, tickers, None), columns)


def _from_series(series: pd.Series) -> Column:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.end_time.dt.floor("D")
    if series.dtype.kind == "M":
        return pd.DatetimeIndex(series).tz_localize(None).to_numpy()
    if series.dtype.kind in "fiu":
        return series.to_numpy(float, na_value=np.nan)
    return Text.of(series.map(cell_text, na_action="ignore") if series.dtype == object else series)
