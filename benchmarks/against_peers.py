"""logwealth beside its peers, each pair timed back to back: against_peers.py PEERS_PYTHON

logwealth's time is a whole warm `run`: the game, the ledger at 10 bp, the comparator and the guarantee.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from timing import best, duration, heading, process, random_prices, show

from logwealth.backtest import run, sweep
from logwealth.data import Market, dataset
from logwealth.strategies import Game, strategy

REVERSION = ("pamr", "wmamr", "olmar", "cwmr", "tco", "rprt", "rmr")
OTHERS = ("eg", "ons", "best-crp", "universal", "anticor-window")
THREE_STRATEGIES = """
import sys, pandas
from universal import algos
prices = pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True)
for algorithm in algos.BAH(), algos.BestSoFar(), algos.EG():
    print(algorithm.run(prices).total_wealth)
"""


@strategy
def plain_eg(game: Game, eta: float = 0.05) -> None:
    weights = np.full(game.assets, 1 / game.assets)
    for _ in game.rounds():
        x = game.play(weights)
        weights = weights * np.exp(eta / (weights @ x) * x)
        weights /= weights.sum()


@strategy
def best_three(game: Game, window: int = 60) -> None:
    """As in the manual."""
    for _ in game.rounds():
        if not game.due:
            game.hold()
            continue
        prices = game.prices(window)
        growth = prices.iloc[-1] / prices.iloc[0]
        winners = growth[game.listed].nlargest(3).index
        game.play(dict.fromkeys(winners, 1 / len(winners)))


def first_run(command: list[Any]) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return process(command, 1, env=os.environ | {"LOGWEALTH_CACHE": empty})


def peer_seconds(python: str, name: str, market: Market) -> float:
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "prices.npy"), market.prices.to_numpy())
        command = [python, Path(__file__).with_name("peers.py"), name, Path(folder, "prices.npy")]
        return float(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1])


def main(python: str) -> None:
    nyse = dataset("nyse-o")
    heading("Beside the peers", "Work", "logwealth", "Peer", "Peer's time", "Ratio")

    def compare(label: str, ours: float, peer: str, theirs: float) -> float:
        show(label, duration(ours), peer, duration(theirs), f"{theirs / ours:,.{theirs < 10 * ours:d}f}")
        return theirs / ours

    def race(label: str, rule: Any, peer: str, market: Market = nyse, **options: Any) -> float:
        ours = best(lambda: run(market, [rule], cost_bps=10, **options)[0].final_wealth)
        package = peer.split()[0] if peer.startswith(("vectorbt", "bt")) else "universal-portfolios"
        return compare(label, ours, package, peer_seconds(python, peer, market))

    ratios = {name: race(f"`{name}`", name, name) for name in OTHERS + REVERSION}
    mean = statistics.geometric_mean(ratios[name] for name in REVERSION)
    show("Geometric mean of the last seven", "", "", "", f"{mean:,.0f}")
    race("`corn`, on SP500", "corn", "corn", dataset("sp500"))
    race("EG as a plain Python plugin", plain_eg, "eg")
    race("`uniform-crp`", "uniform-crp", "vectorbt")
    race(
        "`uniform-crp`, 5,000 × 500", "uniform-crp", "vectorbt", Market.from_prices(random_prices(5000, 500))
    )
    race("`uniform-crp`, monthly", "uniform-crp", "bt", rebalance="monthly")
    race(
        "The manual's `best_three`, monthly on the sample",
        best_three,
        "bt best three",
        dataset(),
        rebalance="monthly",
    )
    grid = {"window": range(3, 43), "epsilon": np.linspace(2, 50, 25)}
    ours = best(lambda: sweep(nyse, "olmar", grid, cost_bps=10), least=2)
    theirs = 3 * peer_seconds(python, "olmar", nyse)
    compare("Sweep of 1,000 `olmar` settings; the peer runs 3", ours, "universal-portfolios", theirs)
    demo = [Path(sys.executable).with_name("logwealth"), "run"]
    three = process([python, "-c", THREE_STRATEGIES, Path(__file__).parents[1] / "data" / "sample.csv.gz"], 3)
    compare(
        "The first `logwealth run` ever, compiling",
        min(first_run(demo) for _ in range(3)),
        "universal-portfolios",
        three,
    )
    compare("Any later one", process(demo), "universal-portfolios", three)


if __name__ == "__main__":
    main(*sys.argv[1:])
