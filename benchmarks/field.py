"""The field's table: every built-in strategy on the six classic datasets, at 0 and at 10 bp."""

import time

from timing import heading, show

from logwealth.backtest import run
from logwealth.data import dataset
from logwealth.reports.formatting import wealth_text
from logwealth.strategies import built_ins

DATASETS = ("nyse-o", "nyse-n", "tse", "sp500", "msci", "djia")


def main() -> None:
    began = time.perf_counter()
    rules = sorted(built_ins(), key=lambda rule: (not rule.hindsight, rule.name))
    markets = [dataset(name) for name in DATASETS]
    for cost_bps in (0, 10):
        columns = [
            [wealth_text(result.final_log_wealth) for result in run(market, rules, cost_bps=cost_bps)]
            for market in markets
        ]
        heading(f"Final wealth at {cost_bps} bp", "Strategy", *DATASETS)
        for rule, *wealths in zip(rules, *columns, strict=True):
            show(f"`{rule.name}`" + " (hindsight)" * rule.hindsight, *wealths)
    print(f"\nBuilt in {time.perf_counter() - began:.0f} s.")


if __name__ == "__main__":
    main()
