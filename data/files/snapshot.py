"""A market's prices as a file that `read` turns into the same market."""

import os
from pathlib import Path

from ..errors import DataError
from ..market import Market
from ..storage import atomic_write
from .reading import read
from .sheets import PARQUET

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def check_snapshot_path(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot be written, before any long work."""
    path = Path(path)
    if path.suffix.lower() not in (*SEPARATORS, *PARQUET):
        raise DataError(f"Cannot write {path}: a snapshot's name ends in .csv, .tsv or .parquet.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise DataError(f"Cannot write {path}. Name a file in a folder that exists and is writable.")


def write(market: Market, path: str | os.PathLike[str]) -> None:
    """Save a market's prices as CSV, TSV or Parquet, to the last bit."""
    check_snapshot_path(path)
    prices = market.prices
    # The date column's name carries what the numbers alone would not tell a reader.
    try:
        plain = not market.delay and read(prices.rename_axis("Date")).prices.equals(prices)
    except DataError:
        plain = False
    prices = prices.rename_axis("Date" if plain else f"Date (prices, delay {market.delay})")
    with atomic_write(path) as draft:
        if separator := SEPARATORS.get(Path(path).suffix.lower()):
            prices.to_csv(draft, sep=separator)
        else:
            prices.to_parquet(draft)
