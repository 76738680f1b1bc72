"""`download` beside `yfinance.download`, both answered by the tests' simulated Yahoo after 300 ms."""

import os
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yfinance
from curl_cffi.requests import Session
from timing import best, duration, heading, random_prices, show

from logwealth.data import download

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from fake_yahoo import FakeYahoo

TICKERS, LATENCY_SECONDS = 50, 0.3


class SlowYahoo(FakeYahoo):
    def answer(self, url: str, params: object) -> tuple[int | None, str]:
        time.sleep(LATENCY_SECONDS * ("/chart/" in url))
        return super().answer(url, params)


def compare(rounds: int, folder: str) -> None:
    yahoo = SlowYahoo(sys.exit)
    Session.request = lambda session, *arguments, **options: yahoo.request(*arguments, **options)  # pyright: ignore
    prices = random_prices(rounds, TICKERS).add_suffix(f"R{rounds}")
    dates = pd.bdate_range(end="2024-05-31", periods=len(prices))
    for symbol, closes in prices.items():
        dividends = {row: {"amount": closes.iloc[row] / 200} for row in range(60, rounds, 63)}
        yahoo.add(symbol, closes.tolist(), dates=dates, dividends=dividends)
    symbols = list(prices)
    os.environ["LOGWEALTH_CACHE"] = folder
    ours, requests = best(lambda: download(symbols, end="2024-05-31"), 0, 1), len(yahoo.requested)
    theirs = best(lambda: yfinance.download(symbols, period="max", progress=False), 0, 1)
    again = best(lambda: download(symbols, end="2024-05-31"))
    first, peer = f"{duration(ours)}, {requests}", f"{duration(theirs)}, {len(yahoo.requested) - requests}"
    show(f"{rounds:,}", first, peer, f"{theirs / ours:.1f}", duration(again))


def main() -> None:
    columns = (
        "Closes each",
        "`download`, requests",
        "`yfinance.download`, requests",
        "Ratio",
        "From the cache",
    )
    heading(f"Downloading {TICKERS} tickers", *columns)
    with tempfile.TemporaryDirectory() as folder:
        yfinance.set_tz_cache_location(folder)
        for rounds in 2500, 10_000:
            compare(rounds, folder)


if __name__ == "__main__":
    main()
