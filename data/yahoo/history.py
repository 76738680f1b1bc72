"""One symbol's whole history: which of its closes are final, what they should be, and its cache entry."""

import json
import logging
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa

from ..adjustments import capital_gain_factors, dividend_factors, product_of_later, split_factors
from ..periods import DAY
from ..storage import atomic_write, cache_folder

FORMAT = 2
COLUMNS = ["open", "close", "adjusted", "volume", "dividend", "gain", "split"]
HOUR: Any = pd.Timedelta(hours=1)
QUOTE_LAG = HOUR / 3
"""Yahoo's quotes lag by up to this long, so a bar is finished only this long after the close."""
FUND_LAG = 18 * HOUR
LATE_FEED = 3 * DAY
USUAL_CLOSES = {
    "15:30": "Seoul Tokyo Kolkata",
    "16:00": "New_York Toronto Hong_Kong Sydney",
    "16:20": "Oslo",
    "16:30": "London Dublin Lisbon",
    "16:45": "Auckland",
    "17:00": "Copenhagen Johannesburg Singapore Warsaw",
    "17:30": "Amsterdam Berlin Brussels Madrid Paris Rome Stockholm Vienna Zurich",
    "18:00": "Istanbul",
    "18:30": "Helsinki",
}
"""A reply gives one day's closing time, which is early on a half day, and sometimes wrong."""


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC")


@dataclass(frozen=True)
class History:
    bars: pd.DataFrame
    """`COLUMNS` as Yahoo sent them, on the exchange's dates. Some are empty, and the last may be live."""
    currency: str | None
    zone: str
    closing_seconds: float
    """When the reply said that the exchange closes, counted from its own midnight."""
    fetched: str
    kind: str | None = None
    """Yahoo's type of instrument. None in an entry of version 1, which has only closes."""
    live: float | None = None
    live_at: str | None = None

    @cached_property
    def closing_time(self) -> Any:
        city = self.zone.rpartition("/")[2]
        usual = (
            pd.Timedelta(f"{time}:00") for time, cities in USUAL_CLOSES.items() if city in cities.split()
        )
        return max([pd.Timedelta(seconds=self.closing_seconds), *usual])

    def local(self, moment: pd.Timestamp | str) -> Any:
        return pd.Timestamp(moment).tz_convert(self.zone).tz_localize(None)

    def finished(self, moment: pd.Timestamp | str) -> Any:
        """The last date on which the exchange had shut at this moment."""
        return (self.local(moment) - self.closing_time - QUOTE_LAG).normalize()

    def finished_at(self, date: Any) -> pd.Timestamp:
        return (date + self.closing_time + QUOTE_LAG).tz_localize(self.zone, True, "shift_forward")

    @cached_property
    def _fresh(self) -> bool:
        """Whether it was fetched so soon after a close that this may yet change."""
        date = self.finished(self.fetched)
        age = self.local(self.fetched) - date - self.closing_time
        return self._trades_on(date) and age < (FUND_LAG if self.kind == "MUTUALFUND" else HOUR)

    @cached_property
    def last_date(self) -> Any:
        """The last date whose close had come when it was fetched."""
        date, waiting = self.finished(self.fetched), False
        if self._fresh and self.kind == "MUTUALFUND":
            # Until a fund has worked out its price, its bar is absent, empty or a copy of the last.
            recent = self._priced["close"].loc[date - 5 * DAY : date]
            waiting = len(recent) and (recent.index[-1] < date or recent.diff().iloc[-1] == 0)
        elif self._fresh and self.live_at and self.closing_time < 23 * HOUR:
            waiting = pd.Timestamp(self.fetched) - pd.Timestamp(self.live_at) < QUOTE_LAG
        return date - DAY if waiting else date

    @cached_property
    def _priced(self) -> Any:
        return self.bars.loc[self._has_price]

    @cached_property
    def _has_price(self) -> np.ndarray:
        close, adjusted = self.bars["close"].to_numpy(), self.bars["adjusted"].to_numpy()
        return (abs(close) > 0) & (abs(adjusted) > 0)  # Yahoo's 0 means missing.

    def _trades_on(self, date: Any) -> bool:
        recent: Any = self.bars.index[-60:]
        too_young = self.closing_time > 23 * HOUR and len(recent) < 7 and self.kind != "CURRENCY"
        return date.day_of_week < 5 or too_young or date.day_of_week in recent.day_of_week

    def complete_through(self) -> Any:
        """The last date up to which no close can be missing: a weekend after the fetch adds none."""
        date, today = self.last_date, self.finished(now())
        while date < today and not self._trades_on(date + DAY):
            date += DAY
        return date

    def covers(self, end: pd.Timestamp | None) -> bool:
        today = self.finished(now())
        return self.complete_through() >= (today if end is None else min(today, end.normalize()))

    def may_have_changed(self, end: pd.Timestamp | None) -> bool:
        """Whether a close up to `end` that was new or missing when it was fetched deserves another look."""
        last, age = self.last_date, now() - pd.Timestamp(self.fetched)
        wanted = last if end is None else min(last, end.normalize())
        days = [day for day in pd.date_range(last - LATE_FEED + DAY, wanted) if self._trades_on(day)]
        missing = [day for day in days if day not in self._priced.index]
        if (self._fresh and wanted == last) or any(day in self.bars.index for day in missing):
            return age > QUOTE_LAG
        return bool(missing) and missing[-1] == days[-1] and age > 6 * HOUR  # More likely a holiday.

    def closes(self, in_todays_shares: bool = False) -> tuple[pd.DataFrame, dict[str, Any]]:
        """Finished `adjusted` and `traded` closes with `volume` in money, and the dates of each correction.

        in_todays_shares: count a split that came after the last close as made, as a broker does.
        """
        _, close, adjusted, volume, dividend, gain, split = self.bars.to_numpy().T
        dates, finished = self.bars.index, self.bars.index <= self.last_date
        zeros = ((close == 0) | (adjusted == 0)) & finished
        close, adjusted = np.where(self._has_price, [close, adjusted], np.nan)
        if self.kind in ("INDEX", "FUTURE") or not (volume > 0).any():
            volume = np.full(len(close), np.nan)  # Not a number of what the price is for.
        elif self.kind != "CRYPTOCURRENCY":  # Whose volume is money already.
            volume = volume * close
        with np.errstate(all="ignore"):
            # Where a reply has no adjusted closes, yfinance copies the plain ones without a word.
            payouts = dividend_factors(close, adjusted, dividend, gain)
            adjusted = adjusted * payouts
            gains = capital_gain_factors(close, adjusted, dividend, gain)
            splits = split_factors(adjusted * gains, split)
        shares = product_of_later(np.where((split > 0) & (finished | (not in_todays_shares)), split, 1))
        columns = {"adjusted": adjusted * gains * splits, "traded": close * splits * shares, "volume": volume}
        corrections = {
            "Dividends that Yahoo lists but did not count were counted": payouts,
            "Capital gains that Yahoo did not count exactly once were corrected": gains,
            "Splits that Yahoo lists but did not apply were applied": splits,
        }
        dated = {what: dates[1:][np.diff(factors) != 0] for what, factors in corrections.items()}
        dated["Closes of 0 were taken as missing"] = dates[zeros]
        return pd.DataFrame(columns, dates).loc[finished & self._has_price], dated


def _entry(symbol: str, repair: bool, version: int = FORMAT) -> Path:
    name = f"{'repaired' if repair else 'plain'}-{quote(symbol, safe='')}.parquet"
    return cache_folder() / "yahoo" / f"v{version}" / name


def cached(symbol: str, repair: bool) -> History | None:
    """The entry of the newest version that is there and whole."""
    from pyarrow import parquet

    for version in FORMAT, 1:
        try:
            with parquet.ParquetFile(
                _entry(symbol, repair, version), page_checksum_verification=True
            ) as file:
                table = file.read(use_threads=False)
            columns = {name: table[name].to_numpy() for name in table.column_names}
            if version == 1:
                columns = dict.fromkeys(COLUMNS, 0.0) | columns | {"close": columns["traded"]}
            bars = pd.DataFrame({name: columns[name] for name in COLUMNS}, pd.DatetimeIndex(columns["date"]))
            history = History(bars, **json.loads(table.schema.metadata[b"logwealth"]))
            if len(bars) and history.last_date:
                return history
        except (OSError, pa.ArrowException, KeyError, TypeError, ValueError):
            continue
    return None


def store(symbol: str, repair: bool, history: History) -> None:
    """Replace the entry whole: each new dividend restates every earlier close."""
    from pyarrow import parquet

    facts = {field.name: getattr(history, field.name) for field in fields(history)[1:]}
    columns = {"date": history.bars.index, **dict(history.bars.items())}
    table = pa.table(columns, metadata={"logwealth": json.dumps(facts)})
    path = _entry(symbol, repair)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            parquet.write_table(table, draft, write_page_checksum=True, use_dictionary=False)
    except OSError as error:
        advice = "Set LOGWEALTH_CACHE to a writable folder."
        logging.getLogger("logwealth").warning("%s was not cached: %s. %s", symbol, error, advice)
