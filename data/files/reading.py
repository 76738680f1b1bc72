"""`read` and `read_table`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...common import option, printable, some, when
from ..errors import DataError, unknown
from ..frames import check_size, positions, split_names
from ..market import Market
from ..notes import left_out
from ..periods import Bound, window
from . import fields, sheets
from .cells import Text
from .fields import key
from .layouts import Arranged, Choices, arrange, one_row_a_date
from .lookalikes import ENOUGH_ROWS, resembles_growth
from .table import ParsedSheet

Source = str | os.PathLike[str]
KINDS = "prices", "relatives", "returns", "percent"
MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
TABLE_SUFFIXES = ".csv", ".tsv", ".csv.gz", ".tsv.gz", *sheets.PARQUET, *sheets.WORKBOOK
MISSING_RETURNS = -99.99, -999.0
"""How Kenneth French's data library writes a missing return."""
SNAPSHOT_LABEL = re.compile(r"Date \(prices, delay (\d+)\)")


def read(
    source: Source | Sequence[Source] | pd.DataFrame,
    *,
    kind: str | None = None,
    start: Bound = None,
    end: Bound = None,
    assets: str | Sequence[str] | None = None,
    column: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    duplicates: str | None = None,
    sheet: str | None = None,
    rounds_per_year: float | None = None,
    trust_prices: bool = False,
) -> Market:
    """A market from a file, several files, a folder or a DataFrame, in any of the usual layouts.

    `kind` is prices, relatives, returns or percent. Without it, only what looks like prices is accepted.
    `column`, `date_format`, `decimal`, `duplicates` and `sheet` settle what a file leaves ambiguous.
    """
    for what, value, known in ("kind", kind, KINDS), ("choice of duplicates", duplicates, ("first", "last")):
        if value is not None and value not in known:
            raise unknown(what, value, known)
    wanted = [] if assets is None else [assets, *split_names(assets)] if isinstance(assets, str) else assets
    choices = Choices(kind, column, duplicates, frozenset(str(asset).lower() for asset in wanted))
    inputs = [source] if isinstance(source, pd.DataFrame) else _files(source)
    frames, notes, delay = [], [], 0
    for one in inputs:
        with _opened(one, sheet, date_format, decimal) as table:
            snapshot = SNAPSHOT_LABEL.fullmatch(table.label)
            delay = max(delay, int(snapshot[1]) if snapshot else 0)
            stem = "asset0" if isinstance(one, pd.DataFrame) else Path(one.name.removesuffix(".gz")).stem
            named = frozenset(name.lower() for name in table.names.values())
            arranged = arrange(table, stem, replace(choices, assets=named) if snapshot else choices)
            frames.append(_in_units(table, arranged, "prices" if snapshot and not kind else kind))
        notes += table.notes
    frame = _joined(frames, duplicates)
    if assets is not None:
        frame = frame.iloc[:, positions(list(frame.columns), assets)]
    notes = list(dict.fromkeys(notes))
    notes = notes if len(notes) < 5 else [*notes[:3], f"{len(notes) - 3:,} more remarks on the files."]
    names = [one.name if isinstance(one, Path) else "table" for one in inputs]
    market = _market(frame, kind or "prices", start, end, rounds_per_year, trust_prices)
    return replace(market, source=some(names, 2), delay=delay).noting(*notes)


def read_table(
    path: Source, *, date_format: str | None = None, decimal: str | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """Any table, in the file's order: numbers as floats, text as text, and dates, if any, as the index."""
    with _opened(Path(path).expanduser(), sheet, date_format, decimal) as table:
        columns = []
        for column, cells in table.columns.items():
            names_assets = key(table.names[column]) in fields.ASSET
            if isinstance(cells, Text) and (names_assets or not table.is_numeric(column)):
                text = cells.values.take(cells.codes).reset_index(drop=True)
                columns.append(text.where(text != ""))
            else:
                columns.append(pd.Series(table.numbers(column)))
        if not columns:
            raise DataError("there is nothing beside the dates.")
        frame = pd.concat(columns, axis=1, keys=[table.name(column) for column in table.columns])
        return frame if table.dates is None else frame.set_axis(table.dates.of_rows().rename(table.label))


@contextmanager
def _opened(
    source: Path | pd.DataFrame, sheet: str | None, date_format: str | None, decimal: str | None
) -> Iterator[ParsedSheet]:
    """The table in a file. Any complaint made while it is open begins with the file's name."""
    if decimal is not None and decimal not in MARKS:
        raise unknown("decimal mark", decimal, ["point", "comma"])
    mark = None if decimal is None else MARKS[decimal]
    name = "The table" if isinstance(source, pd.DataFrame) else printable(source)
    if isinstance(source, Path) and not source.is_file():
        raise DataError(f"There is no file {name}. Check the path.")
    try:
        loaded = sheets.load(source, sheet, mark) if isinstance(source, Path) else sheets.from_frame(source)
        yield ParsedSheet(loaded, date_format, mark)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None


def _files(source: Source | Sequence[Source]) -> list[Path]:
    files = []
    for given in [source] if isinstance(source, str | os.PathLike) else source:
        path = Path(given).expanduser()
        if not path.is_dir():
            files.append(path)
            continue
        inside = sorted(file for file in path.iterdir() if not file.name.startswith((".", "~$")))
        tables = [file for file in inside if file.name.lower().endswith(TABLE_SUFFIXES)]
        tables = tables or [file for file in inside if file.suffix.lower() == ".txt"]
        if not tables:
            raise DataError(f"The folder {printable(path)} holds no CSV, TSV, Parquet or xlsx file.")
        files += tables
    if not files:
        raise DataError("No file was given. Name at least one.")
    return files


def _in_units(table: ParsedSheet, arranged: Arranged, kind: str | None) -> pd.DataFrame:
    """Prices as they are, and every other kind as relatives."""
    frame, field = arranged.values, key(arranged.field)
    shown_as_percent = np.array([column in table.percent for column in arranged.columns])
    # A column that calls itself a price is believed where it is too short to judge.
    if kind is None and (field not in fields.PRICES or len(frame) >= ENOUGH_ROWS):
        seems = "returns" if field in fields.RETURN or shown_as_percent.any() else None
        if seems := resembles_growth(frame.sort_index().to_numpy()) or seems:
            raise DataError(
                f"the values look like {seems}, not prices. Say what they are: {option('kind', 'relatives')} "
                f"(1.01 for a gain of 1%), {option('kind', 'returns')} (0.01), "
                f"{option('kind', 'percent')} (1) or {option('kind', 'prices')}."
            )
    if kind in (None, "prices"):
        if field in fields.CLOSE:
            table.notes.append(
                f"Read {arranged.field}, which counts dividends only if it was adjusted for them."
            )
        return frame
    frame = frame.mask(frame.isin(MISSING_RETURNS))
    if kind == "relatives":
        return frame
    scale = np.where(shown_as_percent, 1, 100) if kind == "percent" else np.ones(1)
    return 1 + frame / np.broadcast_to(scale, frame.shape[1])


def _joined(frames: list[pd.DataFrame], duplicates: str | None) -> pd.DataFrame:
    if len(frames) == 1:
        return frames[0]
    if not all(isinstance(frame.index, pd.DatetimeIndex) for frame in frames):
        raise DataError("Several files can be lined up only by their dates. Give each a column named Date.")
    names = [name for frame in frames for name in frame.columns]
    check_size(len(pd.unique(np.concatenate([frame.index for frame in frames]))), len(set(names)))
    if len(set(names)) == len(names):
        return pd.concat(frames, axis=1, sort=True)
    return one_row_a_date(pd.concat(frames), duplicates)


def _market(
    frame: pd.DataFrame, kind: str, start: Bound, end: Bound, rounds_per_year: float | None, trusted: bool
) -> Market:
    dated, limited = isinstance(frame.index, pd.DatetimeIndex), start is not None or end is not None
    frame = frame.sort_index()
    rows = np.asarray(frame.notna().to_numpy().any(axis=1))
    if not rows.any():
        raise DataError(f"There is no value at all for {some(list(frame.columns))}.")
    if kind != "prices":
        # An empty row before the first return is the close that it starts from.
        rows[max(rows.argmax() - 1, 0)] |= dated
    frame = frame if rows.all() else frame.loc[rows]
    if kind == "prices" and limited:
        frame = frame.iloc[window(frame.index, start, end)]
    present = np.asarray(frame.notna().to_numpy().any(axis=0))
    notes = [] if present.all() else [left_out(list(frame.columns[~present]))]
    frame = frame if present.all() else frame.loc[:, present]
    if kind == "prices":
        return Market.from_prices(frame, rounds_per_year=rounds_per_year, trust_prices=trusted).noting(*notes)
    _refuse_revivals(frame, dated)
    market = Market.from_relatives(frame, rounds_per_year=rounds_per_year).noting(*notes)
    return market.between(start, end) if limited else market


def _refuse_revivals(relatives: pd.DataFrame, dated: bool) -> None:
    """In a file, a zero that the asset outlives is more likely a gap than a bankruptcy."""
    values = relatives.to_numpy()
    for asset in np.flatnonzero((values == 0).any(axis=0)):
        ruin = int((values[:, asset] == 0).argmax())
        if ((values[ruin:, asset] > 0) & (values[ruin:, asset] != 1)).any():
            raise DataError(
                f"{relatives.columns[asset]} on {when(relatives.index[ruin] if dated else ruin + 1)}: all is "
                f"lost, yet it moves again later. Leave a missing value empty, and check {option('kind')}."
            )


_SAMPLE_COLUMNS = 5


def market_of_prices(table: pd.DataFrame) -> Market:
    """Bars and long tables go to the reader. Relatives and returns are refused."""
    labels = {fields.key(str(name)) for name in table.columns}
    if table.columns.nlevels > 1 or (len(labels) > 1 and labels & (fields.PRICES | fields.TICKER)):
        return read(table)
    market = Market.from_prices(table)
    sample = market.prices.to_numpy()[:, :: max(len(market.assets) // _SAMPLE_COLUMNS, 1)]
    if len(sample) >= ENOUGH_ROWS and (kind := resembles_growth(sample)):
        raise DataError(
            f"This table looks like {kind}, not prices. Say which it is: "
            f'read(table, kind="{kind}") or Market.from_prices(table).'
        )
    return market
