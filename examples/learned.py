"""A scikit-learn model, refitted each month on signals. Run it with: python examples/learned.py"""

import numpy as np
from sklearn.linear_model import Ridge

from logwealth.backtest import run
from logwealth.data import dataset
from logwealth.strategies import Count, Game, strategy


@strategy
def ridge(game: Game, window: Count = 500, ahead: Count = 21, top: Count = 5) -> None:
    """Hold the stocks whose signals predict the highest returns over the next `ahead` rounds."""
    for _ in game.rounds():
        if not game.due:
            game.hold()
            continue
        features = np.dstack([game.signal(name, window) for name in ("trend", "risk")])
        prices = game.prices(window).to_numpy()
        outcomes = (prices[ahead:] / prices[:-ahead] - 1).ravel()
        past = features[-len(prices) : -ahead].reshape(-1, 2)
        known = np.isfinite(past).all(axis=1) & np.isfinite(outcomes)
        usable = np.flatnonzero(game.listed & np.isfinite(features[-1]).all(axis=1))
        scores = Ridge().fit(past[known], outcomes[known]).predict(features[-1, usable])
        best = usable[np.argsort(-scores)[:top]]
        game.play({game.names[i]: 1 / len(best) for i in best})


if __name__ == "__main__":
    market = dataset("sample")
    returns = market.prices / market.prices.shift() - 1
    market = market.with_signal("trend", returns.rolling(126).mean() * 252)
    market = market.with_signal("risk", returns.rolling(63).std() * 252**0.5)
    print(run(market.between("2015"), [ridge, "buy-and-hold"], cost_bps=10, rebalance="monthly"))
