"""Each feature through Python and through the command line, on a small, a large and a ragged market."""

import contextlib
import logging
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import best, duration, heading, process, random_prices, show

from logwealth.backtest import compare, plan, run, sweep
from logwealth.data import Market
from logwealth.reports import export, save
from logwealth.strategies import mixture

LOGWEALTH = Path(sys.executable).with_name("logwealth")
SHAPES = {
    "700 × 12": (700, 12, False),
    "4,000 × 900": (4000, 900, False),
    "4,000 × 900, ragged": (4000, 900, True),
}
ACCOUNT = {"capital": 1e7, "cost_bps": 5, "fee": 1, "impact": 1, "deposits": "1000/monthly", "band": 0.001}
CHAIN = "momentum:top=5+cap:most=0.3+vol-target"


def features(prices: pd.DataFrame) -> dict[str, tuple[Callable[[], Any], str]]:
    """The call and the command of each. Their files are written to the working folder."""
    market, last = Market.from_prices(prices), f"{prices.index[-1]:%Y-%m-%d}"
    volume = prices * 1e6
    members = pd.DataFrame({"ticker": prices.columns, "start": prices.index[0], "end": prices.index[-1]})
    members.loc[::2, "end"] = prices.index[len(prices) // 2]
    weights = (prices.iloc[::21] > 0).pipe(lambda listed: listed.div(listed.sum(axis=1), axis=0))
    held = dict.fromkeys(np.array(market.assets)[market.listed[-1]], 10) | {"cash": 1e6}
    prices.to_parquet("prices.parquet")
    volume.to_parquet("volume.parquet")
    weights.to_parquet("weights.parquet")
    members.to_csv("members.csv", index=False)
    pd.Series(held, name="shares").rename_axis("ticker").to_csv("held.csv")
    account = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in ACCOUNT.items())
    return {
        "Members": (
            lambda: run(market.with_members(members), "eg").summary(),
            "run -s eg --members members.csv",
        ),
        "An account with impact": (
            lambda: run(market.with_signal("volume", volume), "eg", **ACCOUNT).summary(),
            f"run -s eg --signal volume=volume.parquet {account}",
        ),
        "A chain": (lambda: run(market, CHAIN, cost_bps=5).summary(), f"run -s {CHAIN} --cost-bps 5"),
        "A table of weights": (lambda: run(market, weights).summary(), "run --weights weights.parquet"),
        "A mixture after costs": (
            lambda: run(market, ["olmar", "m0", mixture(["olmar", "m0"])], cost_bps=5).summary(),
            "run -s olmar -s m0 --mix buy-and-hold --cost-bps 5",
        ),
        "A sweep of 20": (
            lambda: sweep(market, "olmar", {"window": range(2, 22)}, cost_bps=5).summary(),
            "sweep olmar --grid window=2:21 --cost-bps 5",
        ),
        "A comparison": (lambda: compare([market], ["olmar", "eg"]), "compare -s olmar -s eg"),
        "Orders": (
            lambda: plan(market, "eg", held, end=last),
            f"next -s eg --holdings held.csv --end {last}",
        ),
        "A PDF": (lambda: save(run(market, "eg"), "out.pdf"), "run -s eg --report out.pdf"),
        "An export": (lambda: export(run(market, "eg"), "out"), "run -s eg --export out"),
    }


def main() -> None:
    logging.disable(logging.WARNING)
    rows: dict[str, list[str]] = {}
    for shape in SHAPES.values():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for name, (call, line) in features(random_prices(*shape)).items():
                command = [LOGWEALTH, *line.split(), "--file", "prices.parquet"]
                times = best(call, 0, 2), process(command, 2)
                rows.setdefault(name, []).append(", ".join(map(duration, times)))
    heading("Python, and a whole command", "Feature", *SHAPES)
    for name, cells in rows.items():
        show(name, *cells)


if __name__ == "__main__":
    main()
