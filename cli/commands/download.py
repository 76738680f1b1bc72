from pathlib import Path
from typing import Annotated

from typer import Option

from ...common import paths_in
from ..console import note
from ..market import (
    AdjustSplits,
    Currency,
    End,
    MarketOptions,
    Offline,
    Refresh,
    Repair,
    Start,
    Tickers,
    TrustPrices,
)
from ..options import OptionError


def command(
    out: Annotated[Path, Option(metavar="FILE", help="The snapshot to write: .csv, .tsv or .parquet.")],
    tickers: Tickers = None,
    start: Start = None,
    end: End = None,
    currency: Currency = None,
    refresh: Refresh = False,
    offline: Offline = False,
    trust_prices: TrustPrices = False,
    adjust_splits: AdjustSplits = False,
    repair: Repair = False,
) -> None:
    """Save Yahoo's adjusted closes as a snapshot that --file reads back exactly."""
    from ...data import check_snapshot_path, write

    if not tickers:
        raise OptionError("Name the tickers to download, as in: logwealth download AAPL KO --out prices.csv")
    check_snapshot_path(out)
    if out.exists() and any(out.samefile(path) for path in paths_in(tickers)):
        raise OptionError(f"{out} is the list of tickers, and would be lost. Give --out another name.")
    market = MarketOptions(
        tickers,
        start=start,
        end=end,
        currency=currency,
        refresh=refresh,
        offline=offline,
        trust_prices=trust_prices,
        adjust_splits=adjust_splits,
        repair=repair,
    ).load()
    write(market, out)
    note(f"Wrote {market.rounds + 1:,} closes of {len(market.assets):,} assets to {out}.")
