"""Runs that are hard to draw."""

import functools

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices

from logwealth.backtest import run
from logwealth.data import Market, dataset
from logwealth.strategies import mixture, strategy, weights_table


@strategy
def buy_the_loser(game):
    weights = np.ones(game.assets) / game.assets
    for _ in game.rounds():
        x = game.play(weights)
        weights = np.eye(game.assets)[x.argmin()]


def demo():
    return run(dataset("sample"))


def two_assets():
    lineup = [
        "buy-and-hold",
        "uniform-crp",
        "best-switching:switches=40",
        mixture(["fixed-share", "uniform-crp"]),
    ]
    return run(dataset("sample").select(["KO", "AMD"]).between("2021-03-01"), lineup, cost_bps=10)


def five_hundred_assets():
    return run(random_market(600, 500), ["buy-and-hold", "uniform-crp", buy_the_loser])


def long_names():
    shares = [f"fixed-share:alpha={alpha}" for alpha in (0.0001234567, 0.001234567, 0.01234567, 0.1234567)]
    priors = [f"expert-weighted:eta={eta},prior=S0:3/S1:1/S2:1/S3:2/S4:1" for eta in (0.25, 0.5, 2, 4, 8)]
    named = [
        buy_the_loser.named("buy yesterday's worst stock, and sell it at the very next close"),
        "best-stock",
    ]
    constant = [f"crp:weights=0.{k}5/0.25/0.125/0.125/0.0625/0.0625" for k in (1, 9)]
    lineup = [*shares, *priors, *named, *constant, "best-switching:switches=12", mixture([*shares, *priors])]
    return run(random_market(700, 6, seed=3), lineup, cost_bps=2, rebalance="weekly", delay=1)


def wealth_of_1e18():
    """Prices that are noise around a level, which reverts at once."""
    noise = np.random.default_rng(0).normal(0, 0.0093, (4500, 8))
    prices = pd.DataFrame(50 * np.exp(noise), pd.bdate_range("2001-01-01", periods=4500), list("ABCDEFGH"))
    return run(prices, ["buy-and-hold", "best-stock", buy_the_loser])


def beyond_floats():
    relatives = np.tile([[2, 0.5], [0.5, 2]], (2000, 1))
    return run(Market.from_relatives(relatives), ["buy-and-hold", "uniform-crp", buy_the_loser])


def ruined():
    prices = random_prices(800, 4)
    prices.iloc[450:, 1] = [0] + [np.nan] * 350
    return run(
        prices, ["buy-and-hold", "best-stock", "crp:weights=S1:1", "buy-and-hold:prior=S1:1"], cost_bps=5
    )


def late_listings():
    prices = random_prices(900, 7, seed=2)
    prices.iloc[:200, 1] = prices.iloc[:520, 2] = prices.iloc[700:, 3] = prices.iloc[300:310, 4] = np.nan
    prices.columns = ["$SPX$", "^GSPC", "A_B", "=1+1", "_x", "Nestlé", "R&D <b>"]
    return run(prices, cost_bps=10, rebalance="monthly")


def no_dates():
    relatives = np.exp(np.random.default_rng(1).normal(0, 0.02, (1200, 5)))
    return run(Market.from_relatives(relatives), ["expert-weighted", "fixed-share"], against="uniform-crp")


def five_rounds():
    return run(random_market(5, 3))


def one_flat_round():
    return run(Market.from_relatives([[1.0]]), "buy-and-hold")


def _index(market):
    return (100 * (1 + market.prices.pct_change().mean(axis=1).fillna(0)).cumprod()).rename("SPX")


def balanced():
    market = dataset("sample").between("2016-01-01")
    weights = pd.DataFrame({"KO": 0.3, "MSFT": 0.3, "cash": 0.4}, market.closes[market.calendar("quarterly")])
    own = market.select(["KO", "MSFT", "AMD"]).with_cash(0.02)
    return run(own, weights_table(weights, "60/40"), against=_index(market), cost_bps=5)


def long_short():
    market = random_market(500, 8).with_risk_free(0.02)
    market = market.with_signal("volume", pd.DataFrame(1e8, market.closes, list(market.assets)))
    weights = pd.DataFrame({"S0": 0.7, "S1": 0.6, "S2": -0.3}, market.closes[::20])
    lineup = [weights_table(weights, "130/30", margin=True), "momentum:top=2,window=20+cap:most=0.6"]
    account = {"capital": 3e9, "deposits": "1000000/monthly", "impact": 0.01, "fee": 1, "band": 0.01}
    costs = {asset: 2 + k for k, asset in enumerate(market.assets)}
    return run(
        market, lineup, against="uniform-crp", cost_bps=costs, borrow_bps=300, margin_bps=99, **account
    )


def spent():
    """Withdrawals empty the account, and the benchmark is not always listed."""
    prices = random_prices(400, 3)
    prices.iloc[:50, 2] = prices.iloc[300:, 2] = np.nan
    return run(prices, ["uniform-crp", "best-stock"], against="S2", capital=1000, deposits="-100/monthly")


def only_cash():
    return run(random_market(30, 2).with_cash(), "crp:weights=cash:1", against="cash")


CASES = (
    *(demo, two_assets, five_hundred_assets, long_names, wealth_of_1e18, beyond_floats, ruined),
    *(late_listings, no_dates, five_rounds, one_flat_round, balanced, long_short, spent, only_cash),
)


@pytest.fixture(scope="session")
def case():
    """The results of one of those runs, by name."""
    return functools.cache(lambda name: {make.__name__: make for make in CASES}[name]())


@pytest.fixture(params=[make.__name__ for make in CASES])
def each_case(request, case):
    return case(request.param)
