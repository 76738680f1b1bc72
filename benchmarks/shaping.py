"""Building and cutting a wide market, and making synthetic paths."""

from functools import partial

import numpy as np
from timing import best, duration, heading, random_prices, show

from logwealth.data import Market, synthetic


def built(prices: object) -> np.ndarray:
    return Market.from_prices(prices).listed


def pair(market: Market) -> np.ndarray:
    return market.select([market.assets[4], market.assets[20]]).listed


def main() -> None:
    full, ragged = (random_prices(2500, 3000, gaps) for gaps in (False, True))
    wide, narrow = Market.from_prices(ragged), Market.from_prices(ragged.iloc[:, :30])
    paths = synthetic.paths(synthetic.iid, 1000, rounds=5000, assets=10)
    work = {
        "Build 2,500 × 3,000, full": partial(built, full),
        "Build 2,500 × 3,000, ragged": partial(built, ragged),
        "Select a pair among 30, ragged": partial(pair, narrow),
        "Select a pair among 3,000, ragged": partial(pair, wide),
        "Make 1,000 paths of 5,000 × 10": lambda: sum(path.rounds for path in paths),
    }
    heading("Markets", "Work", "Time")
    for name, task in work.items():
        show(name, duration(best(task)))


if __name__ == "__main__":
    main()
