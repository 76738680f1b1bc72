"""`read` and `read_table`."""

import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common import option, printable, recorded, some, when
from ..adjustments import adjusted_as_stated, volume_in_money, with_delistings
from ..errors import DataError, unknown
from ..faults import Fault, Inspection
from ..frames import check_size, positions, split_names
from ..market import Market
from ..notes import left_out
from ..periods import Bound, date_range
from . import fields, sheets
from .cells import Text
from .fields import key, last_word
from .layouts import Arranged, Choices, arrange, not_assets, one_row_a_date
from .lookalikes import ENOUGH_ROWS, resembles_growth, resembles_levels
from .sheets import Style
from .table import ParsedSheet

Source = str | os.PathLike[str]
KINDS = "prices", "relatives", "returns", "percent"
TABLE_SUFFIXES = ".csv", ".tsv", ".csv.gz", ".tsv.gz", *sheets.PARQUET, *sheets.WORKBOOK
SNAPSHOT_LABEL = re.compile(r"Date \(prices, delay (\d+)\)")
MISSING_RETURNS, CRSP_CODES = [-99.99, -999.0], [-44.0, -55.0, -66.0, -77.0, -88.0, -99.0]
"""How Kenneth French's data library, and CRSP, write a missing return."""


class History(NamedTuple):
    """One file's prices or relatives. `raw` are the assets whose closes may hide splits."""

    values: pd.DataFrame
    volume: Any
    traded: Any = None
    raw: Sequence[str] = ()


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
    add_dividends: bool = False,
    zeros: str | None = None,
) -> Market:
    """A market from a file, several files, a folder or a DataFrame, in any of the usual layouts.

    `kind` is prices, relatives, returns or percent. Without it, only what looks like prices is accepted.
    `column`, `date_format`, `decimal`, `duplicates`, `sheet` and `encoding` settle what a file leaves
    ambiguous, and `trust_prices`, `adjust_splits` and `zeros` what to make of suspect prices.
    `add_dividends` reinvests a column of dividends that a plain close leaves out.
    """
    for what, value, known in ("kind", kind, KINDS), ("choice of duplicates", duplicates, ("first", "last")):
        if value is not None and value not in known:
            raise unknown(what, value, known)
    wanted = [] if assets is None else [assets, *split_names(assets)] if isinstance(assets, str) else assets
    lowered = frozenset(str(asset).lower() for asset in wanted)
    choices = Choices(kind, column, duplicates, adjust_splits, add_dividends, lowered)
    inputs = [source] if isinstance(source, pd.DataFrame) else _files(source)
    style, histories, notes, delays = Style(date_format, decimal, sheet, encoding), [], [], []
    for one in inputs:
        with sheets.opening(one) if isinstance(one, Path) else nullcontext():
            loaded = sheets.load(one, style) if isinstance(one, Path) else sheets.from_frame(one)
            table, chosen = ParsedSheet(loaded, style), choices
            if snapshot := SNAPSHOT_LABEL.fullmatch(table.label):
                delays.append(int(snapshot[1]))
                named = frozenset(name.lower() for name in table.names.values())
                chosen = choices._replace(kind=kind or "prices", assets=named)
            stem = Path(one.name.removesuffix(".gz")).stem if isinstance(one, Path) else "asset0"
            arranged, history = arrange(table, stem, chosen), _prices if chosen.priced else _relatives
            histories.append(history(table, arranged, chosen))
        notes += table.notes
    frames, volumes, closes, raws = zip(*histories, strict=True)
    frame = _joined(frames, duplicates)
    one_each = len(inputs) == frame.shape[1] > 1 and all(part.shape[1] == 1 for part in frames)
    frame = frame if assets is None else frame.iloc[:, positions(list(frame.columns), assets)]
    notes = list(dict.fromkeys(notes))
    notes = notes if len(notes) < 7 else [*notes[:5], f"{len(notes) - 5:,} more remarks on the files."]
    frame = _without_empty_rows(frame, choices.priced, start, end, notes)
    given = ([part for part in parts if part is not None] for parts in (volumes, closes))
    volume, traded = (_joined(p, duplicates or "last").reindex_like(frame) if p else None for p in given)
    try:
        if choices.priced:
            # What a snapshot holds was accepted when it was made.
            accepted = len(delays) == len(inputs)
            ruin = accepted or (traded is None and len(inputs) == 1 and _ends_at_zeros(frame.to_numpy()))
            checks: Any = {"trust_prices": trust_prices or accepted, "adjust_splits": adjust_splits}
            checks |= {"zeros": zeros or ("bankrupt" if ruin else None), "raw": set().union(*raws)}
            panels: Any = {"volume": volume, "unadjusted": None if traded is None else traded.fillna(frame)}
            market = Market.from_history(
                frame, start, end, common_start=one_each, rounds_per_year=rounds_per_year, **panels, **checks
            )
        else:
            market = _of_relatives(frame, volume, rounds_per_year, trust_prices)
            market = market if start is None and end is None else market.between(start, end)
    except Fault as fault:
        raise _with_advice(fault, frame, traded, choices) from None
    names = [one.name if isinstance(one, Path) else "table" for one in inputs]
    return replace(market, source=some(names, 2), delay=max(delays, default=0)).noting(*notes)


def read_table(path: Source, **style: str | None) -> pd.DataFrame:
    """Any table, in the file's order: numbers as floats, text as text, and dates, if any, as the index.

    style: `date_format`, `decimal`, `sheet` and `encoding`, as for `read`.
    """
    with sheets.opening(path := Path(path).expanduser()):
        table, columns = ParsedSheet(sheets.load(path, Style(**style)), Style(**style)), []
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
    files, given = [], [source] if isinstance(source, str | os.PathLike) else source
    for path in (Path(name).expanduser() for name in given):
        if sheets.is_parquet(path) or not path.is_dir():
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


def _prices(table: ParsedSheet, arranged: Arranged, choices: Choices) -> History:
    prices, field, stated = arranged.values, key(arranged.field), arranged.stated
    # A column that calls itself a price is believed where it is too short to judge.
    if choices.kind is None and (field not in fields.PRICES or len(prices) >= ENOUGH_ROWS):
        named = field in fields.RETURN or all(last_word(name) in fields.RETURN for name in prices.columns)
        named = named or not table.percent.isdisjoint(arranged.columns)
        if seems := resembles_growth(prices.to_numpy()) or (named and "returns"):
            raise DataError(
                f"the values look like {seems}, not prices. Say what they are: {option('kind', 'relatives')} "
                f"(1.01 for a gain of 1%), {option('kind', 'returns')} (0.01), "
                f"{option('kind', 'percent')} (1) or {option('kind', 'prices')}."
            )
    traded = prices = prices.abs() if field == "prc" else prices  # CRSP gives a quote a minus sign.
    if (adjusted := field in fields.ADJUSTED) and (close := stated("close")) is not None:
        traded = close.where(close > 0, prices)
    if not adjusted:
        prices = _with_dividends(prices, table, arranged, choices)
    raw = not adjusted and (choices.adjust_splits or arranged.bars) and stated("split") is None
    prices = adjusted_as_stated(prices, adjusted, stated, table.notes)
    return History(prices, volume_in_money(stated, traded), traded if field else None, [*prices] * raw)


def _with_dividends(prices: pd.DataFrame, table: ParsedSheet, arranged: Arranged, choices: Choices) -> Any:
    """Whether a plain close holds the dividends beside it cannot be seen, so it is asked."""
    paid, name = arranged.stated("dividend"), arranged.field
    if paid is not None and (paid > 0).any(axis=None):
        if choices.add_dividends:
            steps = (1 + paid.where(paid > 0) / prices.where(prices > 0).bfill()).fillna(1).cumprod()
            return prices * steps / steps.iloc[-1]
        # yfinance heads its splits so, and has adjusted its Close. A previous close is restated for payouts.
        counted = "Stock Splits" in table.names.values() or arranged.stated("previous close") is not None
        if not (counted or choices.column):
            raise DataError(
                f"there are dividends beside {name}. If it leaves them out, say "
                f"{option('add_dividends', True)}. To read it as it is, say {option('column', name)}."
            )
    if key(name) in fields.CLOSE:
        table.notes.append(f"Read {name}, which counts dividends only if it was adjusted for them.")
    return prices


def _relatives(table: ParsedSheet, arranged: Arranged, choices: Choices) -> History:
    kind, field, stated = choices.kind, key(arranged.field), arranged.stated
    codes = MISSING_RETURNS + CRSP_CODES * (field in ("ret", "retx") and kind == "returns")
    values = arranged.values.mask(arranged.values.isin(codes))
    scale = np.array([100 if kind == "percent" and c not in table.percent else 1 for c in arranged.columns])
    values = values if kind == "relatives" else 1 + values / np.broadcast_to(scale, values.shape[1])
    levels = resembles_levels(values.to_numpy(), 3 if kind == "relatives" else 1.2)
    doubtful = [name for name in values.columns[levels] if field or name.lower() not in choices.assets]
    if doubtful and choices.column is None and field not in fields.RETURN:
        if field or levels.all():
            mend = f"{option('kind', 'prices')}, or insist with {option('column' if field else 'assets')}"
            raise DataError(f"the values look like prices, not {kind}. Say {mend}.")
        if not choices.assets:
            raise not_assets(doubtful, list(values.columns), "returns")
    if (final := stated("delisting")) is not None:
        values = with_delistings(values, final / scale.max())
    return History(values, volume_in_money(stated, stated("price")))


def _joined(frames: Sequence[pd.DataFrame], duplicates: str | None) -> pd.DataFrame:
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


def _ends_at_zeros(prices: np.ndarray) -> bool:
    """Whether every zero has an empty cell under it, which is how a snapshot shows a bankruptcy."""
    return not (prices[-1] == 0).any() and bool(np.isnan(prices[1:][prices[:-1] == 0]).all())


def _of_relatives(frame: pd.DataFrame, volume: Any, per_year: float | None, trusted: bool) -> Market:
    present = np.asarray(frame.notna().to_numpy().any(axis=0))
    market = Market.from_relatives(frame.loc[:, present], rounds_per_year=per_year)
    Inspection(market.assets, market.closes, trusted).revivals(market.relatives)
    if volume is not None and market.dated:
        market = market.with_signal("volume", volume.loc[:, present], lag=0)
    return market if present.all() else market.noting(left_out(list(frame.columns[~present])))


def _with_advice(fault: Fault, frame: pd.DataFrame, traded: Any, choices: Choices) -> DataError:
    advice, values = [fault.mend or "Correct it, or leave the cell empty."], frame[fault.asset].to_numpy()
    if fault.kind == "negative" and choices.kind is None:
        if traded is not None and (traded[fault.asset][values < 0] > 0).all():
            advice.append(f"Or read the unadjusted close, with {option('column', 'Close')}.")
        elif np.nanmedian(values) < 20 and np.nanmin(values) >= -100:
            kind = "percent" if np.nanmax(abs(values)) > 1 else "returns"
            advice.append(f"If these are returns, say {option('kind', kind)}.")
    if choices.priced and fault.after is not None and fault.kind != "zero":
        advice.append(f"Or begin after it, with {option('start', when(fault.after))}.")
    advice += [f"Or list the other assets with {option('assets')}."] * bool((fault.latest < 0).any())
    fault.args = (" ".join([fault.finding, *advice]),)
    return fault


def market_of_prices(table: pd.DataFrame) -> Market:
    """Bars, long tables and those with other figures go to the reader. Relatives and returns are refused."""
    labels = {key(str(name)) for name in table.columns if len(table.columns) > 1}
    others = {last_word(str(name)) for name in table.columns} & (fields.FIGURE | fields.COUNTER - fields.DATE)
    try:
        if table.columns.nlevels > 1 or others or labels & (fields.PRICES | fields.TICKER):
            return read(table)
        market = Market.from_prices(table)
    except DataError as error:
        raise DataError(f"{error}{' Options go to read(table, ...).' * ('=' in str(error))}") from None
    sample = market.prices.to_numpy()[:, :: max(len(market.assets) // 5, 1)]
    if len(sample) >= ENOUGH_ROWS and (kind := resembles_growth(sample)):
        raise DataError(
            f"This table looks like {kind}, not prices. Say which it is: "
            f'read(table, kind="{kind}") or Market.from_prices(table).'
        )
    return market
