"""`read` and `read_table`."""

import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common import option, printable, recorded, some, when
from ..errors import DataError, unknown
from ..faults import Fault
from ..frames import check_size, positions, split_names
from ..market import Market
from ..notes import left_out
from ..periods import Bound, date_range
from . import fields, sheets
from .cells import Text
from .corporate_actions import History, prices_of, relatives_of
from .fields import key, last_word
from .layouts import Arranged, Choices, arrange, not_assets, one_row_a_date
from .lookalikes import ENOUGH_ROWS, resembles_growth, resembles_levels
from .sheets import Style
from .table import ParsedSheet

Source = str | os.PathLike[str]
KINDS = "prices", "relatives", "returns", "percent"
TABLE_SUFFIXES = ".csv", ".tsv", ".csv.gz", ".tsv.gz", *sheets.PARQUET, *sheets.WORKBOOK
SNAPSHOT_LABEL = re.compile(r"Date \(prices, delay (\d+)\)")


@recorded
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
    encoding: str | None = None,
    rounds_per_year: float | None = None,
    trust_prices: bool = False,
    adjust_splits: bool = False,
    zeros: str | None = None,
) -> Market:
    """A market from a file, several files, a folder or a DataFrame, in any of the usual layouts.

    `kind` is prices, relatives, returns or percent. Without it, only what looks like prices is accepted.
    `column`, `date_format`, `decimal`, `duplicates`, `sheet` and `encoding` settle what a file leaves
    ambiguous, and `trust_prices`, `adjust_splits` and `zeros` what to make of suspect prices.
    """
    for what, value, known in ("kind", kind, KINDS), ("choice of duplicates", duplicates, ("first", "last")):
        if value is not None and value not in known:
            raise unknown(what, value, known)
    wanted = [] if assets is None else [assets, *split_names(assets)] if isinstance(assets, str) else assets
    choices = Choices(kind, column, duplicates, frozenset(str(asset).lower() for asset in wanted))
    inputs = [source] if isinstance(source, pd.DataFrame) else _files(source)
    style, histories, notes, delays, raw = Style(date_format, decimal, sheet, encoding), [], [], [], set()
    for one in inputs:
        with sheets.opening(one) if isinstance(one, Path) else nullcontext():
            table = ParsedSheet(
                sheets.load(one, style) if isinstance(one, Path) else sheets.from_frame(one), style
            )
            snapshot = SNAPSHOT_LABEL.fullmatch(table.label)
            delays += [int(snapshot[1])] if snapshot else []
            stem = Path(one.name.removesuffix(".gz")).stem if isinstance(one, Path) else "asset0"
            named = frozenset(name.lower() for name in table.names.values())
            chosen = replace(choices, kind=kind or "prices", assets=named) if snapshot else choices
            arranged = arrange(table, stem, chosen)
            histories.append(history := _history(table, arranged, chosen))
        if history.raw or (adjust_splits and key(arranged.field) not in fields.ADJUSTED):
            raw |= set(history.values.columns)
        notes += table.notes
    frame = _joined([history.values for history in histories], duplicates)
    one_file_each = len(inputs) == frame.shape[1] > 1 and all(h.values.shape[1] == 1 for h in histories)
    if assets is not None:
        frame = frame.iloc[:, positions(list(frame.columns), assets)]
    notes = list(dict.fromkeys(notes))
    notes = notes if len(notes) < 7 else [*notes[:5], f"{len(notes) - 5:,} more remarks on the files."]
    frame = _without_empty_rows(frame, kind in (None, "prices"), start, end, notes)

    def panel(tables: list[pd.DataFrame | None]) -> Any:
        given = [table for table in tables if table is not None]
        return _joined(given, duplicates or "last").reindex_like(frame) if given else None

    volume, traded = panel([h.volume for h in histories]), panel([h.traded for h in histories])
    try:
        if kind in (None, "prices"):
            # A snapshot's prices were accepted when it was made.
            accepted = len(delays) == len(inputs)
            wide = all(history.traded is None for history in histories) and len(inputs) == 1
            market = Market.from_history(
                frame,
                start,
                end,
                common_start=one_file_each,
                volume=volume,
                unadjusted=None if traded is None else traded.fillna(frame),
                rounds_per_year=rounds_per_year,
                trust_prices=trust_prices or accepted,
                adjust_splits=adjust_splits,
                zeros=zeros or ("bankrupt" if accepted or (wide and _ends_at_zeros(frame)) else None),
                raw=raw,
            )
        else:
            market = _of_relatives(frame, volume, rounds_per_year, trust_prices)
            market = market if start is None and end is None else market.between(start, end)
    except Fault as fault:
        raise _with_advice(fault, frame, traded, kind) from None
    names = [one.name if isinstance(one, Path) else "table" for one in inputs]
    return replace(market, source=some(names, 2), delay=max(delays, default=0)).noting(*notes)


def read_table(
    path: Source,
    *,
    date_format: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Any table, in the file's order: numbers as floats, text as text, and dates, if any, as the index."""
    path, style = Path(path).expanduser(), Style(date_format, decimal, sheet, encoding)
    with sheets.opening(path):
        table = ParsedSheet(sheets.load(path, style), style)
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


def _files(source: Source | Sequence[Source]) -> list[Path]:
    files = []
    for given in [source] if isinstance(source, str | os.PathLike) else source:
        path = Path(given).expanduser()
        # A partitioned Parquet table is a folder, and counts as one file.
        parts = (
            path.suffix.lower() in sheets.PARQUET
            or any(path.glob("*=*/**/*.parquet"))
            or any(path.glob("part[-.]0*.parquet"))
        )
        if parts or not path.is_dir():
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


def _history(table: ParsedSheet, arranged: Arranged, choices: Choices) -> History:
    """Prices as prices, and every other kind as relatives."""
    frame, field, kind = arranged.values, key(arranged.field), choices.kind
    shown_as_percent = np.array([column in table.percent for column in arranged.columns])
    # A column that calls itself a price is believed where it is too short to judge.
    if kind is None and (field not in fields.PRICES or len(frame) >= ENOUGH_ROWS):
        names = [arranged.field] if field else frame.columns
        seems = all(key(name) in fields.RETURN or last_word(name) in fields.RETURN for name in names)
        if seems := resembles_growth(frame.to_numpy()) or ((seems or shown_as_percent.any()) and "returns"):
            raise DataError(
                f"the values look like {seems}, not prices. Say what they are: {option('kind', 'relatives')} "
                f"(1.01 for a gain of 1%), {option('kind', 'returns')} (0.01), "
                f"{option('kind', 'percent')} (1) or {option('kind', 'prices')}."
            )
    if kind in (None, "prices"):
        return prices_of(arranged, table.notes)
    history = relatives_of(arranged, None if kind == "relatives" else ~shown_as_percent & (kind == "percent"))
    levels = resembles_levels(history.values.to_numpy(), 3 if kind == "relatives" else 1.2)
    if choices.column is None and field not in fields.RETURN and levels.any():
        if field or (levels.all() and not choices.assets):
            raise DataError(
                f"the values look like prices, not {kind}. Say {option('kind', 'prices')}, or name what to "
                f"read as {kind} with {option('column' if field else 'assets')}."
            )
        if doubtful := [name for name in frame.columns[levels] if name.lower() not in choices.assets]:
            raise not_assets(doubtful, list(frame.columns), "returns")
    return history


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


def _without_empty_rows(frame: pd.DataFrame, prices: bool, start: Bound, end: Bound, notes: list[str]) -> Any:
    kept, dated = np.array(frame.notna().to_numpy().any(axis=1)), isinstance(frame.index, pd.DatetimeIndex)
    if not kept.any():
        raise DataError(f"There is no value at all for {some(list(frame.columns))}.")
    if dated and not prices:  # An empty row before the first return is the close that it starts from.
        kept[max(kept.argmax() - 1, 0)] = True
    if dated and len(dropped := frame.loc[~kept].loc[slice(*date_range(start, end))].index):
        notes.append(f"Dropped, for want of any price: {some([when(date) for date in dropped])}.")
    return frame if kept.all() else frame.loc[kept]


def _ends_at_zeros(prices: pd.DataFrame) -> bool:
    """Whether every zero has an empty cell under it, which is how a snapshot shows a bankruptcy."""
    zero, values = prices.to_numpy() == 0, prices.to_numpy()
    return not zero[-1].any() and bool(np.isnan(values[1:][zero[:-1]]).all())


def _of_relatives(frame: pd.DataFrame, volume: Any, per_year: float | None, trusted: bool) -> Market:
    values, present = frame.to_numpy(), np.asarray(frame.notna().to_numpy().any(axis=0))
    # A zero that the asset outlives is likely a gap, unless every round has one, as in a horse race.
    for asset in (
        () if trusted or (values == 0).any(axis=1).all() else np.flatnonzero((values == 0).any(axis=0))
    ):
        ruin = int((values[:, asset] == 0).argmax())
        if ((values[ruin:, asset] > 0) & (values[ruin:, asset] != 1)).any():
            close = frame.index[ruin] if isinstance(frame.index, pd.DatetimeIndex) else ruin + 1
            raise DataError(
                f"{frame.columns[asset]} on {when(close)}: all is lost, yet it moves again later. "
                f"Leave a missing value empty, or accept it with {option('trust_prices', True)}."
            )
    market = Market.from_relatives(frame.loc[:, present], rounds_per_year=per_year)
    market = market if present.all() else market.noting(left_out(list(frame.columns[~present])))
    if volume is not None and market.dated:
        market = market.with_signal("volume", volume.loc[:, present], lag=0)
    return market


def _with_advice(fault: Fault, frame: pd.DataFrame, traded: Any, kind: str | None) -> DataError:
    advice, values = [fault.mend or "Correct it, or leave the cell empty."], frame[fault.asset]
    if fault.kind == "negative" and kind is None:
        if traded is not None and (traded[fault.asset][values < 0] > 0).all():
            advice.append(f"Or read the unadjusted close, with {option('column', 'Close')}.")
        elif values.median() < 20 and values.min() >= -100:
            advice.append(
                f"For returns, say {option('kind', 'percent' if values.min() < -1 else 'returns')}."
            )
    if kind in (None, "prices") and fault.after is not None and fault.kind != "zero":
        advice.append(f"Or begin after it, with {option('start', when(fault.after))}.")
    if frame.shape[1] > 1:
        advice.append(f"Or list the other assets with {option('assets')}.")
    fault.args = (" ".join([fault.finding, *advice]),)
    return fault


def market_of_prices(table: pd.DataFrame) -> Market:
    """Bars, long tables and those with other figures go to the reader. Relatives and returns are refused."""
    labels = {key(str(name)) for name in table.columns if len(table.columns) > 1}
    others = {last_word(str(name)) for name in table.columns} & (fields.FIGURE | fields.COUNTER - fields.DATE)
    if table.columns.nlevels > 1 or others or labels & (fields.PRICES | fields.TICKER):
        return read(table)
    market = Market.from_prices(table)
    sample = market.prices.to_numpy()[:, :: max(len(market.assets) // 5, 1)]
    if len(sample) >= ENOUGH_ROWS and (kind := resembles_growth(sample)):
        raise DataError(
            f"This table looks like {kind}, not prices. Say which it is: "
            f'read(table, kind="{kind}") or Market.from_prices(table).'
        )
    return market
