"""The options that choose a market, shared by every command that needs one."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..common import LogwealthError, option, some, when
from .console import note, progress
from .options import DOWNLOADS, FILES, MARKET, OptionError, grouped

if TYPE_CHECKING:
    from ..data import Market

Tickers = Annotated[
    list[str] | None,
    Argument(metavar="TICKER", help="Yahoo symbols, or a text file that lists them.", show_default=False),
]
Start = Annotated[str | None, Option(metavar="DATE", help="The first close, as YYYY-MM-DD.")]
End = Annotated[str | None, Option(metavar="DATE", help="The last close, included.")]
Currency = Annotated[
    str | None, grouped(DOWNLOADS, "CODE", "Convert downloads to this currency. Default: the first ticker's.")
]
Refresh = Annotated[bool, grouped(DOWNLOADS, "--refresh", "Download again, whatever the cache holds.")]
Offline = Annotated[bool, grouped(DOWNLOADS, "--offline", "Use the cache alone.")]
Repair = Annotated[bool, grouped(DOWNLOADS, "--repair", "Let yfinance mend Yahoo's faulty prices.")]
TrustPrices = Annotated[bool, grouped(MARKET, "--trust-prices", "Accept moves that look like faulty prices.")]
AdjustSplits = Annotated[bool, grouped(MARKET, "--adjust-splits", "Undo moves that look like splits.")]

YIELDS = "^IRX", "^FVX", "^TNX", "^TYX"
"""Yahoo's Treasury yields, which it quotes in percent."""
PLAUSIBLE_RATE = 0.2
"""From here up, a risk-free rate is as likely meant in percent."""
ALL_HISTORY = "1678"

APPLIES_TO = {
    "currency": ("tickers",),
    "refresh": ("tickers",),
    "repair": ("tickers",),
    "kind": ("--file",),
    "column": ("--file",),
    "date_format": ("--file",),
    "decimal": ("--file",),
    "duplicates": ("--file",),
    "sheet": ("--file",),
    "encoding": ("--file",),
    "zeros": ("--file",),
    "add_dividends": ("--file",),
    "rounds_per_year": ("--file", "--dataset"),
}


@dataclass(frozen=True)
class MarketOptions:
    tickers: Tickers = None
    file: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A CSV, TSV, Parquet or xlsx file, or a folder of them. Repeatable."),
    ] = None
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME", help="sample, nyse-o, nyse-n, tse, sp500, msci or djia.")
    ] = None
    start: Start = None
    end: End = None
    assets: Annotated[str | None, grouped(MARKET, "A,B", "Keep these assets only.")] = None
    members: Annotated[
        Path | None,
        grouped(
            MARKET, "FILE", "Hold assets only while members: rows of ticker,start,end, or booleans by date."
        ),
    ] = None
    signal: Annotated[
        list[str] | None,
        grouped(
            MARKET, "NAME=FILE", "Data for strategies. Add :lag=DAYS if it is published late. Repeatable."
        ),
    ] = None
    ignore_unknown: Annotated[
        bool, grouped(MARKET, "--ignore-unknown", "Pass over members and signals of assets without prices.")
    ] = False
    risk_free: Annotated[
        str | None, grouped(MARKET, "RATE", "The yearly rate on money: 0.03, 3%, a file by date, or ^IRX.")
    ] = None
    cash: Annotated[
        str | None,
        grouped(MARKET, "RATE", "Add a cash asset with this yearly rate, given as for --risk-free."),
    ] = None
    rate_unit: Annotated[
        str | None, grouped(MARKET, "UNIT", "Whether a file's rates are in percent or a fraction.")
    ] = None
    period: Annotated[
        str | None, grouped(MARKET, "LENGTH", "Make each round daily, weekly, monthly, quarterly or yearly.")
    ] = None
    rounds_per_year: Annotated[
        float | None, grouped(MARKET, "N", "For data without dates. Default: 252.")
    ] = None
    kind: Annotated[
        str | None, grouped(FILES, "WHAT", "What a file holds: prices, relatives, returns or percent.")
    ] = None
    column: Annotated[
        str | None, grouped(FILES, "NAME", "The column of a file that holds the price or return.")
    ] = None
    date_format: Annotated[
        str | None, grouped(FILES, "FORMAT", "A file's dates: dmy, mdy, ymd, or a pattern like %d%m%Y.")
    ] = None
    decimal: Annotated[str | None, grouped(FILES, "MARK", "A file's decimal mark: point or comma.")] = None
    duplicates: Annotated[
        str | None, grouped(FILES, "WHICH", "Of two prices for one date, keep the first or the last.")
    ] = None
    sheet: Annotated[str | None, grouped(FILES, "NAME", "The sheet of a workbook.")] = None
    encoding: Annotated[str | None, grouped(FILES, "NAME", "Of text that is not UTF-8, such as cp1252.")] = (
        None
    )
    zeros: Annotated[str | None, grouped(FILES, "WHAT", "A last price of zero: missing or bankrupt.")] = None
    add_dividends: Annotated[
        bool, grouped(FILES, "--add-dividends", "Reinvest a file's dividends, which its closes leave out.")
    ] = False
    currency: Currency = None
    refresh: Refresh = False
    offline: Offline = False
    trust_prices: TrustPrices = False
    adjust_splits: AdjustSplits = False
    repair: Repair = False

    def load(self) -> "Market":
        """The market that the options describe. Its notes go to standard error."""
        sources = self._sources()
        if len(sources) > 1:
            words = f" Taken for tickers: {' '.join(self.tickers)}." if self.tickers else ""
            raise OptionError(f"Choose one source of data, not {' and '.join(sources)}.{words}")
        if len(datasets := self.datasets()) > 1:
            raise OptionError(
                f"This command takes one dataset, not {' and '.join(datasets)}. "
                "For several, use logwealth compare."
            )
        self._refuse_idle_options()
        return self._load("Note")

    def load_each(self) -> dict[str, "Market"]:
        """By name, a market for each dataset, one for each file or folder, and one of all the tickers."""
        self._refuse_idle_options()
        blank = replace(self, tickers=None, file=None, dataset=None)
        parts = {name: replace(blank, dataset=[name]) for name in self.datasets()}
        files = list(dict.fromkeys(self.file or ()))
        stems = [path.resolve().name.removesuffix(".gz").rsplit(".", 1)[0] for path in files]
        for path, stem in zip(files, stems, strict=True):
            shared = stems.count(stem) > 1 or stem in (*parts, "Yahoo")
            parts[str(path) if shared else stem] = replace(blank, file=[path])
        if self.tickers:
            parts["Yahoo"] = replace(blank, tickers=self.tickers)
        markets = {}
        for name, part in (parts or {"sample": self}).items():
            try:
                markets[name] = part._load(f"Note on {name}")
            except LogwealthError as error:
                raise type(error)(f"{name}: {error}") from None
        return markets

    @property
    def _style(self) -> dict[str, Any]:
        """How to read files of members, signals and rates. Beside files of prices, --sheet is theirs."""
        names = "date_format", "decimal", "encoding", *["sheet"] * (not self.file)
        return {name: getattr(self, name) for name in names}

    def _sources(self) -> list[str]:
        sources = {"tickers": self.tickers, "--file": self.file, "--dataset": self.dataset is not None}
        return [name for name, value in sources.items() if value] or ["--dataset"]

    def datasets(self) -> list[str]:
        from ..data import CLASSICS

        given = [self.dataset] if isinstance(self.dataset, str) else self.dataset or ()
        names = [name.strip().lower().replace("_", "-") for text in given for name in text.split(",")]
        return list(
            dict.fromkeys(one for name in names for one in (CLASSICS if name == "classic" else [name]))
        )

    def _refuse_idle_options(self) -> None:
        sources = {*self._sources()}
        tables = self.members or self.signal or self.risk_free or self.cash
        for field, fitting in APPLIES_TO.items():
            if tables and field in (*self._style, "refresh"):
                continue
            value = getattr(self, field)
            if value is not None and value is not False and not sources & {*fitting}:
                flag = "--" + field.replace("_", "-")
                raise OptionError(f"{flag} applies only to {' or '.join(fitting)}. Leave it out.")
        if self.rate_unit is not None and self.risk_free is None and self.cash is None:
            raise OptionError("--rate-unit applies only to --risk-free or --cash. Leave it out.")

    def _load(self, heading: str) -> "Market":
        from .. import data

        # Small files and typing mistakes come first, since prices may take long to fetch.
        signals = [_signal(text) for text in self.signal or ()]
        if len({name for name, *_ in signals}) < len(signals):
            raise OptionError("Two signals have the same name. Give each its own.")
        risk_free, cash = self._rate("risk_free"), self._rate("cash")
        lenient = self.ignore_unknown or self.assets is not None
        if self.members is None:
            market = self._from_source()
        else:
            members = data.read_members(self.members, **self._style)
            market = self._with_members(members, lenient)
        for name, path, lag in signals:
            table = data.read_signal(path, name, market.universe, **self._style)
            market = market.with_signal(name, table, lag=lag, ignore_unknown=lenient)
        if risk_free is not None:
            market = market.with_risk_free(risk_free)
        if cash is not None and not isinstance(cash, float):  # A series changes within a longer round.
            market = market.with_cash(cash)
        if self.period is not None:
            market = market.resample(self.period)
            if market.delay and self.period != "daily":
                market = market.noting(
                    f"That delay is now a whole {self.period} round. --delay 0 removes it."
                )
        if isinstance(cash, float):
            market = market.with_cash(cash)
        for line in market.notes:
            note(f"{heading}: {line}")
        return market

    def _with_members(self, members: Any, lenient: bool) -> "Market":
        """An index begins with its first members, and not with the youngest stock that ever joined it."""
        from ..data import instant

        if self.start is not None or not (self.file or self.tickers):
            return self._from_source().with_members(members, ignore_unknown=lenient)
        starts = members["start"] if "ticker" in members else members.index.to_series()
        unbounded = starts.isna().any() or (self.end is not None and starts.min() > instant(self.end, "end"))
        priced = replace(self, start=ALL_HISTORY if unbounded else f"{starts.min():%Y-%m-%d}")._from_source()
        market = priced.with_members(members, ignore_unknown=lenient)
        why = f"The market starts with its first members, on {when(market.closes[0])}."
        return market.noting(why) if 0 < priced.earlier == market.earlier else market

    def _rate(self, field: str) -> Any:
        """A yearly rate as a fraction, or a Series of them."""
        from .. import data

        if (given := getattr(self, field)) is None:
            return None
        if self.rate_unit not in (None, "percent", "fraction"):
            raise OptionError(f"--rate-unit is percent or fraction, not {self.rate_unit!r}.")
        text = str(given).strip()
        if text.upper() in YIELDS:
            return data.quotes(text, self.end, refresh=self.refresh, offline=self.offline) / 100
        try:
            rate = float(text.removesuffix("%"))
        except ValueError:
            if not Path(text).expanduser().is_file():
                raise OptionError(
                    f"{option(field, text)} is no file, rate (0.03 or 3%) or yield: {some(YIELDS)}."
                ) from None
            return data.read_rates(text, rate_unit=self.rate_unit, **self._style)
        if text.endswith("%"):
            return rate / 100
        if field == "risk_free" and PLAUSIBLE_RATE <= abs(rate) < 1:
            raise OptionError(f"{option(field, text)} is ambiguous. Write {rate:g}% or {100 * rate:g}%.")
        return rate

    def _from_source(self) -> "Market":
        from .. import data

        if self.file:
            return data.read(
                self.file,
                kind=self.kind,
                start=self.start,
                end=self.end,
                assets=self.assets,
                column=self.column,
                date_format=self.date_format,
                decimal=self.decimal,
                duplicates=self.duplicates,
                sheet=self.sheet,
                encoding=self.encoding,
                zeros=self.zeros,
                add_dividends=self.add_dividends,
                adjust_splits=self.adjust_splits,
                rounds_per_year=self.rounds_per_year,
                trust_prices=self.trust_prices,
            )
        if self.tickers:
            with progress() as show:
                market = data.download(
                    self.tickers,
                    self.start,
                    self.end,
                    currency=self.currency,
                    refresh=self.refresh,
                    offline=self.offline,
                    repair=self.repair,
                    adjust_splits=self.adjust_splits,
                    trust_prices=self.trust_prices,
                    progress=show,
                )
            return market if self.assets is None else market.select(self.assets)
        if self.dataset is None:
            note("Using the sample dataset. For other data give tickers, --file or --dataset.")
        (name,) = self.datasets() or ["sample"]
        market = data.dataset(name, offline=self.offline, rounds_per_year=self.rounds_per_year)
        if self.assets is not None:
            market = market.select(self.assets)
        return market if self.start is None and self.end is None else market.between(self.start, self.end)


def _signal(text: str) -> tuple[str, str, float | None]:
    """The name, file and lag in NAME=FILE:lag=DAYS."""
    found = re.fullmatch(r"([^=]+)=(.+?)(?:[:,]lag=(\d+(?:\.\d*)?))?", text)
    if not found or re.search("[:,]lag", found[2]):
        raise OptionError(
            f"{option('signal', text)} is not NAME=FILE or NAME=FILE:lag=DAYS, with 0 days or more."
        )
    return found[1].strip(), found[2], float(found[3]) if found[3] else None
