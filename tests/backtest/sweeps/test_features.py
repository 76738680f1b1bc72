"""Sweeps with the rest of the product: the account, listings, margin, chains, and several markets."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from markets import ragged_prices, random_market, random_prices
from numpy.testing import assert_allclose

from logwealth.backtest import BacktestError, run, sweep
from logwealth.backtest.sweeps.grid import settings_of
from logwealth.data import Market
from logwealth.strategies import mixture, resolve, strategy

PRICES = random_prices(150, 5, seed=3)
PRICES.iloc[:30, 1] = PRICES.iloc[90:, 2] = np.nan
MEMBERS = pd.DataFrame(True, PRICES.index, PRICES.columns)
MEMBERS.iloc[50:80, 3] = False
MARKET = Market.from_prices(PRICES).with_members(MEMBERS).with_risk_free(0.03)
MARKET = MARKET.with_signal("volume", PRICES.bfill().ffill() * 1e5)
FRICTIONS = [
    {"cost_bps": dict(zip(PRICES, [5, 10, 20, 40, 80], strict=True)), "rebalance": "month-end"},
    {"capital": 1e5, "impact": 1, "fee": 2, "deposits": "500/monthly", "band": 0.05, "delay": 1},
    {"cost_bps": 10, "borrow_bps": 300, "margin_bps": 100, "rebalance": "weekly"},
]


@strategy
def lazy(game, every=2):
    for t in game.rounds():
        game.hold() if t % every else game.play(np.full(game.assets, 1 / game.assets))


@pytest.mark.parametrize("frictions", FRICTIONS)
@pytest.mark.parametrize(
    ("rules", "grid"),
    [
        (["olmar", lazy], {"window": [2, 5], "every": [3, 7]}),
        (["olmar+leverage", "momentum:window=10+long-short"], {"olmar.window": [2, 5]}),
        ([lazy], {"every": [3, 7]}),
    ],
    ids=["long", "margin", "holds"],
)
def test_trials_and_mixture_are_those_of_a_run(rules, grid, frictions):
    found, experts = (
        sweep(MARKET, rules, grid, workers=1, **frictions),
        settings_of(list(map(resolve, rules)), grid),
    )
    *each, mixed = results = run(MARKET, [*experts, mixture(experts)], **frictions)
    figures = found.table.columns.intersection(["log_wealth", "sharpe", "turnover", "value", "irr"])
    assert ("irr" in figures) == ("capital" in frictions)
    assert_allclose(found.table[figures], results.summary()[figures][:-1], rtol=1e-12)
    assert_allclose(found.best.value, each[found.best_trial].value, rtol=1e-12)
    assert_allclose(found.mixture.weights, mixed.weights, atol=1e-10)
    own, expected = found.mixture.guarantee, mixed.guarantee
    assert (own.net, own.caveat, own.held) == (expected.net, expected.caveat, True)
    assert_allclose(own.regret, expected.regret, atol=1e-10)


@pytest.mark.parametrize("rebalance", ["daily", "monthly"])
@pytest.mark.parametrize("subsets", [None, 1, 2])
def test_the_mixture_is_within_ln_k_of_every_trial_after_costs(subsets, rebalance):
    frictions = {"cost_bps": 200, "rebalance": rebalance}
    found = sweep(MARKET, "olmar", {"window": [2, 9]}, subsets=subsets, **frictions)
    markets = [MARKET.select(assets) for assets in found.table.get("assets", [MARKET.assets] * 2)]
    each = [
        run(own, name, **frictions)[0].wealth for own, name in zip(markets, found.table["name"], strict=True)
    ]
    assert (found.mixture.wealth >= np.mean(each, axis=0) * (1 - 1e-12)).all()
    claim = found.mixture.guarantee
    assert claim.net
    assert_allclose(claim.regret, np.log(np.max(each, axis=0) / found.mixture.wealth), atol=1e-12)
    assert_allclose(claim.bound, math.log(len(each)))


@settings(max_examples=25)
@given(ragged_prices())
@pytest.mark.parametrize("frictions", [{"cost_bps": 30}, {"cost_bps": 30, "rebalance": "weekly", "delay": 1}])
def test_a_subset_of_a_ragged_market_is_a_run_on_its_assets(frictions, prices):
    market = Market.from_prices(prices, trust_prices=True)
    subsets = [market.assets[1:2], market.assets[1:3], market.assets[-1:]]
    found = sweep(market, "olmar", {"window": [2, 3]}, subsets=subsets, **frictions)
    each = [run(market.select(row.assets), row.name, **frictions)[0] for row in found.table.itertuples()]
    assert found.table["log_wealth"].tolist() == [result.final_log_wealth for result in each]
    best = each[found.best_trial]
    assert_allclose(found.best.log_wealth, best.log_wealth, atol=1e-12)
    assert_allclose(found.best.weights[list(best.market.assets)], best.weights, atol=1e-12)
    assert found.mixture.guarantee.held


def test_a_grid_reaches_the_parts_of_a_chain():
    chain = "momentum:top=2+cap"
    table = sweep(MARKET, [chain, "olmar"], {"cap.most": "0.6,0.8", "window": [5, 9]}).table
    assert table["strategy"].tolist() == ["momentum+cap"] * 4 + ["olmar"] * 2
    assert table["cap.most"][:4].tolist() == [0.6, 0.8] * 2
    assert table["log_wealth"].tolist() == run(MARKET, table["name"]).summary()["log_wealth"].tolist()
    named = sweep(MARKET, resolve(chain).named("mine"), {"most": [0.6]}).table
    assert named["name"].tolist() == ["mine:momentum.top=2,cap.most=0.6"]
    with pytest.raises(BacktestError, match=r"Write olmar.window or vol-target.window"):
        sweep(MARKET, "olmar+vol-target", {"window": [5]})
    with pytest.raises(BacktestError, match="Did you mean"):
        sweep(MARKET, chain, {"cap.mots": [0.5]})


def test_each_of_several_markets_has_its_own_sweep():
    markets, grid = {"one": MARKET, "two": random_prices(60, 3)}, {"window": "2:4"}
    found = sweep(markets, "olmar", grid, cost_bps=5, refit="monthly")
    assert found.axes == ["window"]
    assert found.table["market"].tolist() == ["one"] * 3 + ["two"] * 3
    for name, market in markets.items():
        assert found[name].to_dict() == sweep(market, "olmar", grid, cost_bps=5, refit="monthly").to_dict()
    assert "<th>two</th>" in found._repr_html_()
    with pytest.raises(BacktestError, match="On two: subsets"):
        sweep(markets, "olmar", subsets=4)


def test_a_market_on_which_every_trial_fails_spoils_no_other():
    found = sweep([random_market(30, 2), random_market(30, 3)], "crp:weights=0.3,0.7")
    assert (list(found), list(found.failures)) == (["prices"], ["prices #2"])


def test_a_trial_is_played_again_at_another_cost_only_if_it_read_the_cost():
    games = []

    @strategy
    def counted(game):
        games.append(game)
        for _ in game.rounds():
            game.play(np.full(game.assets, 1 / game.assets))

    rules = [counted, "tco", "buy-and-hold"]
    found = sweep(MARKET, rules, {"cost-bps": "0:50:25"}, cost_bps=10, workers=1)
    assert len(games) == 1
    for cost, rows in found.table.groupby("cost_bps"):
        expected = run(MARKET, rules, cost_bps=cost).summary()["log_wealth"]
        assert rows["log_wealth"].tolist() == expected.tolist()
        assert_allclose(rows["lead"], expected - expected.iloc[-1], atol=1e-12)
        assert rows["excess_return"].iloc[-1] == 0
    assert found["prices"].luck == sweep(MARKET, rules, cost_bps=10, workers=1).luck
    assert len(json.loads(json.dumps(found.to_dict(), allow_nan=False))["markets"]["prices"]["by_cost"]) == 9
    for costs in "-5", "some", [None]:
        with pytest.raises(BacktestError, match="cost_bps must be"):
            sweep(MARKET, "olmar", {"cost_bps": costs})
