"""Yahoo, files and named datasets become one validated `Market` of price relatives."""

from . import synthetic
from .datasets import CLASSICS, dataset
from .errors import DataError
from .files.portfolios import read_holdings, read_weight_table
from .files.reading import market_of_prices, read, read_table
from .files.side_data import read_costs, read_deposits, read_members, read_rates, read_signal
from .files.snapshot import check_snapshot_path, write
from .frames import positions
from .market import Market
from .periods import CALENDARS, DAY, Bound, instant
from .storage import atomic_write
from .yahoo.downloading import download, quotes

__all__ = [
    "Bound", "CALENDARS", "CLASSICS", "DAY", "DataError", "Market", "atomic_write", "check_snapshot_path",
    "dataset", "download", "instant", "market_of_prices", "positions", "quotes", "read", "read_holdings",
    "read_costs", "read_deposits", "read_members", "read_rates", "read_signal", "read_table",
    "read_weight_table", "synthetic", "write",
]  # fmt: skip
