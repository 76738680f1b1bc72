"""Named datasets: the embedded sample, and the field's six benchmarks, fetched on first use."""

import hashlib
import json
import logging
import os
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import csv

from ..common import option, recorded
from .errors import DataError, unknown
from .market import Market
from .storage import cache_folder

HERE = Path(__file__).parent
ORIGIN = (
    "https://raw.githubusercontent.com/Marigold/universal-portfolios/"
    "deb797be16cb33f1fc9b92db54a2ce5d2f11e2ec/universal/data"
)
CLASSICS = "nyse-o", "nyse-n", "tse", "sp500", "msci", "djia"
SURVIVORS = "The sample's stocks are survivors, chosen in hindsight: their returns flatter every strategy."


@recorded
def dataset(name: str = "sample", *, offline: bool = False, rounds_per_year: float | None = None) -> Market:
    """`sample`, or one of the classics: `nyse-o`, `nyse-n`, `tse`, `sp500`, `msci` and `djia`."""
    key = name.strip().lower().replace("_", "-")
    if key == "sample":
        table = csv.read_csv(HERE / "sample.csv.gz")
        dates = pd.DatetimeIndex(table.column(0).to_numpy().astype("datetime64[us]"), name="Date")
        prices = pd.DataFrame(np.column_stack(table.columns[1:]), dates, table.column_names[1:])
        market = Market.from_prices(
            prices, rounds_per_year=rounds_per_year, trust_prices=True, source=key, currency="USD"
        )
        return market.noting(SURVIVORS)
    classics = json.loads((HERE / "classics.json").read_text(encoding="utf-8"))
    if key not in classics:
        raise unknown("dataset", name, ["sample", *CLASSICS])
    path = _fetch(classics[key]["file"], classics[key]["sha256"], offline)
    options = csv.ReadOptions(skip_rows=1, autogenerate_column_names=True)
    growth = np.column_stack(csv.read_csv(path, options).columns)
    # The files hold cumulative growth without its first row of ones.
    relatives = np.vstack([growth[:1], growth[1:] / growth[:-1]])
    assets = classics[key]["assets"].split() or None
    return Market.from_relatives(relatives, assets=assets, rounds_per_year=rounds_per_year, source=key)


def _intact(path: Path, sha256: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256


def _fetch(file: str, sha256: str, offline: bool) -> Path:
    origin = os.environ.get("LOGWEALTH_DATASETS") or ORIGIN
    if "://" not in origin:
        path = Path(origin).expanduser() / file
        if not _intact(path, sha256):
            fault = "differs from the published file" if path.is_file() else "does not exist"
            raise DataError(f"{path} {fault}. Copy it from {ORIGIN}/{file}, or unset LOGWEALTH_DATASETS.")
        return path
    path = cache_folder() / "datasets" / file
    if _intact(path, sha256):
        return path
    if offline:
        raise DataError(f"{file} is not in the cache. Fetch it once, without {option('offline', True)}.")
    import pooch

    url = f"{origin.rstrip('/')}/{file}"
    logging.getLogger("logwealth").info("Downloading %s, once.", file)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, f"sha256:{sha256}", file, path.parent)
    except ValueError:
        raise DataError(f"{url} differs from the published file, and was not kept. Try again.") from None
    except OSError as error:
        raise DataError(
            f"Could not download {url} to {path.parent} ({type(error).__name__}). Check the connection, "
            "or put the file in a folder and name that in LOGWEALTH_DATASETS."
        ) from None
    return path
