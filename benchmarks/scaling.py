"""Time and memory against size: scaling.py [shapes|largest|each|cores|compiling|commands]..."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import best, duration, heading, peak_bytes, process, random_prices, show

from logwealth.backtest import DEFAULT_STRATEGIES, run
from logwealth.data import Market, dataset
from logwealth.strategies import built_ins, overlays

LOGWEALTH = Path(sys.executable).with_name("logwealth")
SPECS = [
    "uniform-crp+" * (rule.name.replace("-", "_") in overlays.__all__) + rule.name for rule in built_ins()
]
FRICTIONS = {"cost_bps": 10, "rebalance": "weekly", "delay": 1}


def market_of(rounds: int, assets: int, ragged: bool = False) -> Market:
    return Market.from_prices(random_prices(rounds, assets, ragged))


def shapes() -> None:
    columns = "Python", "with frictions", "with its table", "Command line, from Parquet"
    heading("The five default strategies", "Rounds × assets", *columns)
    with tempfile.TemporaryDirectory() as folder:
        for size in (250, 2), (250, 3000), (5000, 500), (100_000, 2), (100_000, 100), (10_000, 3000):
            for ragged in False, True:
                prices, file = random_prices(*size, ragged), Path(folder, "prices.parquet")
                prices.to_parquet(file)
                market = Market.from_prices(prices)
                times = (
                    best(partial(run, market), 0.2, 2),
                    best(partial(run, market, **FRICTIONS), 0.2, 2),
                    best(lambda market=market: run(market, **FRICTIONS).summary(), 0.2, 2),
                    process([LOGWEALTH, "run", "--file", file, "--cost-bps", "10"], 2),
                )
                show("{:,} × {:,}".format(*size) + ", ragged" * ragged, *map(duration, times))


def largest() -> None:
    heading(
        "10,000 × 3,000 at 10 bp", "Strategy", "Time", "In copies of the matrix", "Peak memory, in matrices"
    )
    market = market_of(10_000, 3000)
    for name in "buy-and-hold", "fixed-share", "best-crp":
        work = partial(run, market, name, cost_bps=10)
        seconds, matrices = best(work), 1 + peak_bytes(work) / market.relatives.nbytes
        show(
            f"`{name}`", duration(seconds), f"{seconds / best(market.relatives.copy):.1f}", f"{matrices:.1f}"
        )


def each() -> None:
    heading("Each strategy", "Strategy", "NYSE(O)", "1,000 × 300", "ragged")
    markets = [
        market.with_risk_free(0)
        for market in (dataset("nyse-o"), market_of(1000, 300), market_of(1000, 300, True))
    ]
    for spec in SPECS:
        calendar = "monthly" if spec in ("hrp", "min-cvar") else "daily"
        for market in markets:
            run(market.head(500), spec, rebalance="yearly")
        times = (
            best(partial(run, market, spec, cost_bps=10, rebalance=calendar), 0.1, 1) for market in markets
        )
        show(f"`{spec}`" + ", monthly" * (calendar == "monthly"), *map(duration, times))


def cores() -> None:
    heading("Several strategies in one run, 5,000 × 500", "One at a time", "Together", "Ratio")
    market, rules = market_of(5000, 500), ["olmar", "pamr", "rmr", "cwmr", "ppt", "tco", "wmamr", "rprt"]
    alone = sum(best(partial(run, market, rule, against="S0000"), 0.3) for rule in rules)
    together = best(partial(run, market, rules, against="S0000"))
    show(duration(alone), duration(together), f"{alone / together:.2f}")


def compiling() -> None:
    heading("Compiling", "First use of", "Beyond a warm run")
    with tempfile.TemporaryDirectory() as folder:
        engine, trial = Path(folder, "engine"), Path(folder, "trial")

        def extra(start: Path | None, *options: str) -> float:
            """Each attempt begins with a copy of the cache `start`, and leaves its own in `trial`."""
            command, times = [LOGWEALTH, "run", "--start", "2022", *options], []
            environment = os.environ | {"LOGWEALTH_CACHE": str(trial)}
            for _ in range(3):
                shutil.rmtree(trial, ignore_errors=True)
                if start:
                    shutil.copytree(start, trial)
                times.append(process(command, 1, env=environment))
            return min(times) - process(command, 3, env=environment)

        show("the engine and the five default strategies", duration(extra(None)))
        trial.rename(engine)
        for spec in SPECS:
            if spec not in map(str, DEFAULT_STRATEGIES):
                show(f"`{spec}`", duration(extra(engine, "-s", spec, "--risk-free", "0")))


def commands() -> None:
    heading("Whole processes, warm", "Command", "Time")
    examples = Path(__file__).resolve().parent.parent / "examples"
    lines = (
        "--help",
        "strategies",
        "run",
        "run --dataset nyse-o -s olmar -s pamr --mix buy-and-hold --cost-bps 10",
        "run --report report.png",
        "run --report report.pdf",
        "run --export results",
        "next -s olmar --end 2022-12-28",
        "check plugin.py --start 2018",
        "sweep olmar --grid window=3,5,10,20 --grid epsilon=2,10",
        "forecast advice.csv --outcome rain -s weighted-majority",
    )
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(examples, folder, dirs_exist_ok=True)
        for line in lines:
            subprocess.run([LOGWEALTH, *line.split()], check=True, capture_output=True, cwd=folder)
            show(f"`logwealth {line}`", duration(process([LOGWEALTH, *line.split()], 3, cwd=folder)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shapes, largest, each, cores, compiling, commands)}
    for name in sys.argv[1:] or parts:
        parts[name]()
