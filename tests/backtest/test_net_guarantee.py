"""The Bayes mixture is within ln K of its best expert after costs."""

import numpy as np
import pandas as pd
import pytest
from broker import scripted
from markets import random_market, random_prices

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import crp, mixture

CALENDARS = ["daily", "weekly", "monthly", "month-end"]


def contest(seed):
    """Wild prices without halts, on which assets come, go, return and fail, and experts of every kind."""
    random = np.random.default_rng(seed)
    prices = random_prices(60, 5, seed, 0.1 if seed % 3 == 0 else 0.4)
    members = pd.DataFrame(True, prices.index, prices.columns)
    if seed % 2:
        prices.iloc[: random.integers(30), 1] = prices.iloc[random.integers(5, 50) :, 2] = np.nan
        prices.iloc[40:, 3] = np.r_[0, [np.nan] * 20]
        members.iloc[:, 1:] = np.repeat(random.random((9, 4)) < 0.7, 7, axis=0)[:61]
    market = Market.from_prices(prices, trust_prices=True).with_members(members).with_risk_free(0.05)
    tables = random.dirichlet(np.full(5, 0.2), (3, 61))
    experts = ["buy-and-hold", scripted(tables[0]), scripted(tables[1], holds=set(range(0, 60, 3)))]
    if seed % 3 == 0:
        experts.append(scripted(1.5 * tables[2] - 0.3 * tables[0], margin=True))
    frictions = {
        "cost_bps": pd.DataFrame(random.uniform(0, 500, (61, 5)), prices.index, prices.columns),
        "rebalance": CALENDARS[random.integers(4)],
        "borrow_bps": 2000,
        "margin_bps": 2000,
    }
    return market, experts, frictions


@pytest.mark.parametrize("seed", range(60))
def test_net_wealth_is_at_least_the_mean_of_the_experts(seed):
    market, experts, frictions = contest(seed)
    *each, mixed = run(market, [*experts, mixture(experts)], **frictions)
    claim = mixed.guarantee
    assert claim.held
    if claim.caveat:
        assert claim.caveat == "an expert on margin was ruined" and min(one.final_wealth for one in each) == 0
        return
    log_wealth = np.array([expert.log_wealth for expert in each])
    assert (
        claim.net and (mixed.log_wealth >= np.logaddexp.reduce(log_wealth) - np.log(len(each)) - 1e-11).all()
    )
    np.testing.assert_allclose(claim.regret, log_wealth.max(axis=0) - mixed.log_wealth, atol=1e-10)


@pytest.mark.parametrize("rebalance", CALENDARS)
def test_the_bound_is_reached_where_experts_share_no_asset(rebalance):
    """Nothing can be netted, so any share but wealth after the coming trade would fall below the mean."""
    market = Market.from_relatives(np.tile([1.5, 1.5, 1, 1], (100, 1)))
    experts = [scripted(np.eye(4)[np.arange(101) % 2]), crp(weights=[0, 0, 0.5, 0.5])]
    *each, mixed = run(market, [*experts, mixture(experts)], cost_bps=300, rebalance=rebalance)
    np.testing.assert_allclose(mixed.wealth, (each[0].wealth + each[1].wealth) / 2, rtol=1e-12)
    assert mixed.guarantee.regret[-1] == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("by", "frictions", "caveat"),
    [
        ("buy-and-hold", {"delay": 2}, "delayed"),
        ("buy-and-hold", {"band": 0.1}, "band"),
        ("buy-and-hold", {"capital": 1e6, "impact": 1}, "impact"),
        ("buy-and-hold", {"capital": 1e4, "fee": 1}, "fee"),
        ("buy-and-hold", {"capital": 1e3, "deposits": "-300/monthly"}, "deposits"),
        ("buy-and-hold", {}, "halted"),
        ("fixed-share", {}, "master moves money"),
    ],
)
def test_without_its_premise_the_bound_is_on_paper_and_says_why(by, frictions, caveat):
    prices = random_prices(volatility=0.1)
    if caveat == "halted":
        prices.iloc[30:45, 1] = np.nan
    market = Market.from_prices(prices, trust_prices=True).with_signal("volume", prices.ffill() * 1e4)
    experts = ["olmar", "buy-and-hold", "expert-weighted:eta=9"]
    rules = [*experts, mixture(experts, by=by), "adaptive-share"]
    *each, mixed, adaptive = run(market, rules, cost_bps=50, rebalance="weekly", **frictions)
    assert mixed.guarantee.held and not mixed.guarantee.net and caveat in mixed.guarantee.caveat
    assert adaptive.guarantee.held
    if by == "buy-and-hold" and caveat != "deposits":
        wealth = np.column_stack([expert.wealth for expert in each])[:-1]
        np.testing.assert_allclose(mixed.expert_weights[1:], wealth / wealth.sum(axis=1, keepdims=True))


def test_an_expert_that_loses_more_than_it_had_voids_it():
    market = Market.from_relatives([[1, 1], [9, 1], [1, 1.1]])
    experts = [scripted(np.array([[-1.0, 2]]), margin=True), "crp:weights=0/1"]
    mixed = run(market, mixture(experts))[0]
    assert mixed.final_wealth == 0
    assert (mixed.guarantee.net, mixed.guarantee.caveat) == (False, "an expert on margin was ruined")


def test_keeping_decisions_under_other_costs_keeps_no_net_guarantee():
    mixed = run(random_market(), mixture(["olmar", "buy-and-hold"]))[0]
    assert mixed.under(replay=False, cost_bps=100).guarantee is None
    assert mixed.under(cost_bps=100).guarantee.net
