"""A thousand simulated paths through `compare`, and subsets of a wide market through `sweep`."""

from functools import partial

from timing import best, duration, heading, peak_bytes, random_prices, show

from logwealth.backtest import compare, sweep
from logwealth.data import Market, synthetic

RULES = ["buy-and-hold", "uniform-crp", "eg", "olmar", "pamr"]


def main() -> None:
    paths = synthetic.paths(synthetic.iid, 1000, rounds=5000, assets=10)
    heading("Five strategies on 1,000 paths of 5,000 × 10", "Regret to", "Time")
    for against in "best-stock", "best-crp":
        compare(paths[:2], RULES, against=against)  # Compiles, if need be.
        show(against, duration(best(partial(compare, paths, RULES, against=against), 0, 1)))

    heading("Their memory", "Paths", "Peak", "Their weights would take")
    for count in 100, 200:
        peak = peak_bytes(partial(compare, paths[:count], RULES))
        show(count, f"{peak / 1e6:.0f} MB", f"{count * len(RULES) * paths[0].relatives.nbytes / 1e6:.0f} MB")

    heading("OLMAR on pairs of a ragged market of 2,500 rounds", "Assets", "64 pairs", "400 pairs")
    for assets in 30, 3000:
        market = Market.from_prices(random_prices(2500, assets, ragged=True))
        works = (partial(sweep, market, "olmar", subsets="pairs", draws=draws) for draws in (64, 400))
        show(f"{assets:,}", *(duration(best(work, 0, 2)) for work in works))


if __name__ == "__main__":
    main()
