"""The ledger against a broker who counts shares."""

import numpy as np
import pandas as pd
import pytest
from broker import broker, scripted
from hypothesis import given
from hypothesis import strategies as st
from markets import hostile_markets, ragged_prices, random_market, random_prices

from logwealth.backtest import BacktestError, Frictions, execute, run
from logwealth.data import Market


@given(
    ragged_prices(),
    st.sampled_from([0, 10, 500]),
    st.sampled_from(["daily", "weekly", "monthly"]),
    st.integers(0, 3),
    st.booleans(),
    st.integers(0, 1000),
)
def test_the_ledger_equals_counting_shares(prices, cost_bps, rebalance, delay, all_in, seed):
    random = np.random.default_rng(seed)
    assets = prices.shape[1]
    targets = random.dirichlet(np.ones(assets), len(prices))
    if all_in:
        targets = np.eye(assets)[targets.argmax(axis=1)]
    market = Market.from_prices(prices, trust_prices=True)
    result = run(market, scripted(targets), cost_bps=cost_bps, rebalance=rebalance, delay=delay)[0]
    statement, weights = broker(prices, targets, cost_bps, rebalance, delay)
    np.testing.assert_allclose(result.wealth, statement["wealth"], rtol=1e-10)
    np.testing.assert_allclose(result.weights, weights, atol=1e-10)


def anything(seed):
    """A market, weights and frictions in which every complication is as likely as not."""
    random = np.random.default_rng(seed)

    def maybe(*values):
        return values[random.integers(len(values))] if random.random() < 0.6 else 0

    rounds, assets = random.integers(25, 70), random.integers(2, 6)
    table = random_prices(rounds, assets, seed, random.choice([0.01, 0.1]))
    prices, shape = table.to_numpy(copy=True), table.shape
    prices[1:-1][random.random(shape)[1:-1] < maybe(0.05, 0.3)] = np.nan
    for i in range(1, assets):
        first, last = maybe(random.integers(10)), rounds - maybe(random.integers(12))
        prices[[first, last], i] = table.iloc[[first, last], i] * [1, random.random() > 0.2]
        prices[:first, i] = prices[last + 1 :, i] = np.nan
    table = pd.DataFrame(prices, table.index, table.columns)
    members = np.repeat(random.random(shape) >= maybe(0.3), 9, axis=0)[: rounds + 1]
    members[:, 0] = True
    volume = random.uniform(1e5, 1e7, shape) * (random.random(shape) >= maybe(0.1))
    costs = random.uniform(0, 200, shape) * maybe(1)
    deposits = random.choice([0, 0, 0, 0, 1, -1], rounds + 1) * maybe(1e3, 4e4) * random.random(rounds + 1)

    targets = random.dirichlet(np.ones(assets), rounds + 1)
    margin = bool(maybe(1))
    if margin:
        targets = targets * random.choice([0.5, 1, 3]) - maybe(0.3, 1) * (random.random(shape) < 0.4)
    elif maybe(1):
        targets = np.eye(assets)[targets.argmax(axis=1)]
    holds = set(np.flatnonzero(random.random(rounds + 1) < maybe(0.3)).tolist())
    frictions = {
        "rebalance": random.choice(["daily", "daily", "weekly", "monthly", "week-end", "month-end"]).item(),
        "delay": maybe(1, 3),
        "band": maybe(0.02, 0.3),
        "capital": 1e5,
        "impact": maybe(1),
        "fee": maybe(1, 50),
        "borrow_bps": maybe(300, 5000),
        "margin_bps": maybe(100),
    }
    rate = maybe(0.05, -0.01)

    def by_date(values):
        return pd.DataFrame(values, table.index, table.columns)

    market = Market.from_prices(table, trust_prices=True).with_members(by_date(members))
    market = market.with_signal("volume", by_date(volume)).with_risk_free(rate)
    tables = {"cost_bps": by_date(costs), "deposits": pd.Series(deposits, table.index)}
    result = run(market, scripted(targets, margin, holds), **tables, **frictions)[0]
    more = {"deposits": deposits, "rate": rate, "volume": volume, "members": members, "holds": holds}
    return result, *broker(table, targets, costs, **frictions, **more)


@pytest.mark.parametrize("seed", range(150))
def test_all_frictions_together_equal_counting_shares_and_conserve_money(seed):
    result, statement, weights = anything(seed)
    found, cents = result.statement, 1e-9 * max(statement["value"].max(), 1e5)
    np.testing.assert_allclose(found, statement[found.columns], rtol=1e-8, atol=cents)
    np.testing.assert_allclose(result.wealth, statement["wealth"], rtol=1e-8)
    np.testing.assert_allclose(result.weights, weights, rtol=1e-8, atol=1e-9)

    change = found["deposits"] + found["gains"] + found["interest"] - result.costs.sum(axis=1)
    np.testing.assert_allclose(found["value"] - found["start"], change, atol=cents)
    positions, opening = np.zeros(weights.shape[1]), (found["start"] + found["deposits"]).to_numpy()
    for t in range(result.market.rounds if result.account.ended is None else result.account.ended):
        positions = positions + result.trades.iloc[t].to_numpy() * opening[t]
        assert positions @ (result.market.relatives[t] - 1) == pytest.approx(
            found["gains"].iloc[t], abs=cents
        )
        positions *= result.market.relatives[t]


@given(
    hostile_markets(zeros=False),
    st.sampled_from([0, 10, 500]),
    st.sampled_from(["daily", "weekly"]),
    st.integers(0, 2),
)
def test_the_plain_case_is_the_general_one(market, cost_bps, rebalance, delay):
    result = run(market, "fixed-share:alpha=0.3", cost_bps=cost_bps, rebalance=rebalance, delay=delay)[0]
    general = execute(result.record.weights, market, result.frictions, by_asset=True)
    np.testing.assert_allclose(general.growth, result.account.growth, rtol=1e-11)
    np.testing.assert_allclose(general.orders, result.trades, atol=1e-11)


@given(hostile_markets(), st.sampled_from(["buy-and-hold", "expert-weighted", "fixed-share", "uniform-crp"]))
def test_without_frictions_net_is_paper(market, spec):
    result = run(market, spec)[0]
    np.testing.assert_allclose(result.log_wealth, result.paper_log_wealth, atol=1e-10)


@pytest.mark.parametrize("delay", [1, 3, 500])
def test_buy_and_hold_is_the_same_at_any_delay(delay):
    market = random_market()
    prompt, late = (run(market, "buy-and-hold", cost_bps=10, delay=d)[0] for d in (0, delay))
    np.testing.assert_allclose(late.log_wealth, prompt.log_wealth, atol=1e-12)
    assert late.turnover == 0


def test_a_full_switch_pays_on_both_sides():
    flat = Market.from_relatives(np.ones((2, 2)))
    result = run(flat, scripted(np.eye(2)), cost_bps=100)[0]
    np.testing.assert_allclose(result.wealth, [1 / 1.01, 1 / 1.01 * 0.99 / 1.01])


def test_a_fall_across_a_halt_is_suffered():
    prices = pd.DataFrame({"A": [10, np.nan, np.nan, 1] + [1] * 6, "B": 1.0})
    flee = scripted(np.array([[1.0, 0], [0, 1]]))
    result = run(Market.from_prices(prices, trust_prices=True), flee)[0]
    assert result.final_wealth == pytest.approx(0.1)
    assert result.paper_log_wealth.iloc[-1] == 0


def test_ruin_is_final_and_has_no_nan():
    market = Market.from_relatives([[1.1, 1], [0, 1], [np.nan, 2]])
    result = run(market, "crp:weights=1/0")[0]
    assert list(result.wealth) == pytest.approx([1.1, 0, 0])
    assert (result.cagr, result.max_drawdown, result.regret.iloc[-1]) == (-1, 1, np.inf)


def test_other_frictions_need_no_second_game():
    market = random_market()
    again = run(market, "fixed-share")[0].under(cost_bps=25, rebalance="weekly", delay=2)
    fresh = run(market, "fixed-share", cost_bps=25, rebalance="weekly", delay=2)[0]
    pd.testing.assert_series_equal(again.log_wealth, fresh.log_wealth)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"cost_bps": -1}, "at least 0"),
        ({"cost_bps": np.nan}, "at least 0"),
        ({"cost_bps": 10_000}, "below 10,000"),
        ({"rebalance": "montly"}, "Did you mean monthly"),
        ({"delay": -1}, "0 or more"),
        ({"delay": 1.5}, "whole number"),
        ({"against": "QQQ"}, "There is no asset .QQQ"),
        ({"against": "S11"}, "Did you mean S1"),
    ],
)
def test_senseless_settings_are_refused(setting, words):
    with pytest.raises(BacktestError, match=words):
        run(random_market(), **setting)


def test_frictions_travel_as_one_and_keywords_win():
    market = Market.from_prices(random_market().prices, delay=1)
    result = run(market, "uniform-crp", frictions=Frictions(25, "weekly"), rebalance="monthly")[0]
    assert result.frictions == Frictions(25, "monthly", delay=1)
    assert run(market, "uniform-crp", frictions=Frictions(delay=0)).frictions.delay == 0
    with pytest.raises(BacktestError, match="Did you mean cost_bps"):
        result.under(cost=5)


@pytest.mark.parametrize("ruin", [None, 0, 8, 9, 10, 11, 19])
@pytest.mark.parametrize("rounds", [20, 21])
def test_a_large_account_on_two_cores_is_the_same_to_the_bit(ruin, rounds, monkeypatch):
    relatives = np.random.default_rng(0).uniform(0.5, 2, (rounds, 3))
    if ruin is not None:
        relatives[ruin] = 0
    market = Market.from_relatives(relatives)
    one = run(market, "eg", cost_bps=30)[0]
    monkeypatch.setattr("logwealth.backtest.ledger.LARGE", 0)
    monkeypatch.setattr("logwealth.backtest.result.LARGE", 0)
    two = run(market, "eg", cost_bps=30)[0]
    whole, halves = one.account, two.account
    assert two.guarantee.bound.tolist() == one.guarantee.bound.tolist()
    assert (halves.ended, halves.figures.tolist()) == (ruin, whole.figures.tolist())
