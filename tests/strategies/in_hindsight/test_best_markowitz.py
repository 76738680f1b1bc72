"""The best Sharpe ratio on wide markets, and where assets come and go."""

import numpy as np
import pytest
from markets import random_market, random_prices
from scipy.optimize import nnls

from logwealth.backtest import run
from logwealth.data import Market


@pytest.mark.parametrize(("rounds", "assets"), [(700, 600), (400, 600)])
def test_a_wide_market_equals_non_negative_least_squares(rounds, assets):
    market = random_market(rounds, assets)
    weights, _ = nnls(market.relatives - 1, np.ones(rounds))
    found = run(market, "best-markowitz")[0].record.weights[0]
    assert found == pytest.approx(weights / weights.sum(), abs=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_no_random_rival_beats_it_over_the_listed_assets(seed):
    prices = random_prices(150, 5, seed)
    prices.iloc[:40, 1] = prices.iloc[:100, 2] = prices.iloc[70:, 3] = np.nan
    market = Market.from_prices(prices)
    listed = market.listed[:-1]
    rivals = np.random.default_rng(seed + 1).dirichlet(np.full(5, 0.5), 3000).T
    theirs = ((market.relatives - 1) * listed) @ rivals / (listed @ rivals)
    own = run(market, "best-markowitz")[0].record.growth - 1
    assert own.mean() / own.std() >= (theirs.mean(axis=0) / theirs.std(axis=0)).max() - 1e-6
