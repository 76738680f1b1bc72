"""How long a report takes beside quantstats' tear sheet of the same returns, and how it grows."""

import logging
import tempfile
import warnings
from pathlib import Path

import matplotlib
import pandas as pd
import quantstats
from timing import best, duration, heading, random_prices, show

from logwealth import reports
from logwealth.backtest import run
from logwealth.data import Market, dataset


def beside_quantstats(folder: Path, sample: Market) -> None:
    """Ours includes the backtest; theirs starts from its returns, and from the benchmark's."""
    heading("The full report beside quantstats' HTML", "Report", "PDF", "Size", "HTML", "Size", "Ratio")
    pdf, html, decade = folder / "report.pdf", folder / "report.html", sample.between("2013-01-01")

    def compare(label: str, market: Market, *strategies: str, against: pd.Series | None = None) -> None:
        def ours() -> None:
            reports.save(run(market, *strategies, **options), pdf)

        options = {} if against is None else {"against": against, "cost_bps": 5, "rebalance": "month-end"}
        results = run(market, *strategies, **options)
        returns = results[0 if strategies else "fixed-share"].returns
        benchmark = (results.benchmark or results["buy-and-hold"]).returns
        own = best(ours, 0, 3)
        theirs = best(lambda: quantstats.reports.html(returns, benchmark, output=str(html)), 0, 2)
        sizes = [f"{path.stat().st_size / 1e6:.2f} MB" for path in (pdf, html)]
        show(label, duration(own), sizes[0], duration(theirs), sizes[1], f"{theirs / own:.1f}")

    compare("One strategy against an index, 33 years", sample, "uniform-crp", against=sample.prices["KO"])
    compare("The same, 10 years", decade, "uniform-crp", against=decade.prices["KO"])
    compare("The demo's five strategies, beside one of them", sample)


def growing(folder: Path, sample: Market) -> None:
    heading("The five default strategies, run and saved", "Report", "Time", "Size")

    def report(label: str, market: Market, name: str = "report.pdf") -> None:
        seconds = best(lambda: reports.save(run(market), folder / name), 0, 2)
        show(label, duration(seconds), f"{(folder / name).stat().st_size / 1e6:.2f} MB")

    report("The demo's PNG", sample, "report.png")
    for size in (83_120, 20), (5000, 500):
        report("PDF, {:,} × {}".format(*size), Market.from_prices(random_prices(*size)))


if __name__ == "__main__":
    matplotlib.use("agg")
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # quantstats asks for fonts that few have.
    warnings.filterwarnings("ignore", module="quantstats")
    with tempfile.TemporaryDirectory() as name:
        for part in beside_quantstats, growing:
            part(Path(name), dataset("sample"))
