"""The rolling rules against pandas and a general solver, and what they do with cash and new listings."""

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices
from scipy.optimize import minimize

from logwealth.backtest import run
from logwealth.data import Market, dataset
from logwealth.strategies import (
    StrategyError,
    inverse_volatility,
    kelly,
    mean_variance,
    min_variance,
    momentum,
)
from logwealth.strategies.catalogue import resolve

MARKET = random_market(90, 6, seed=5)
ESTIMATORS = [inverse_volatility, min_variance, mean_variance, kelly]


def played(rule, market=MARKET):
    return run(market, rule)[0].targets.to_numpy()


def least(loss, assets):
    """The minimum on the simplex."""
    whole = {"type": "eq", "fun": lambda w: w.sum() - 1}
    start = np.full(assets, 1 / assets)
    return minimize(loss, start, bounds=[(0, 1)] * assets, constraints=whole, tol=1e-14).x


@pytest.mark.parametrize("window", [1, 7, None, 10**12])
@pytest.mark.parametrize("top", [1, 2, 5, 100])
def test_momentum_holds_the_leaders(window, top):
    growth = pd.DataFrame(np.log(MARKET.relatives)).rolling(min(window or 90, 90), min_periods=1).sum()
    chosen = growth.rank(axis=1, ascending=False).to_numpy() <= top
    weights = played(momentum(window=window, top=top))
    assert weights[0] == pytest.approx(1 / 6)
    assert weights[1:] == pytest.approx(chosen[:-1] / min(top, 6))


def test_momentum_shares_the_last_place_among_ties():
    market = Market.from_relatives(np.array([[1.1, 1.2, 1.1, 0.9]] * 2))
    assert played(momentum(top=2), market)[1] == pytest.approx([0.25, 0.5, 0.25, 0])


def test_momentum_passes_over_a_leader_that_is_delisted():
    prices = random_prices(30, 3) * np.array([2, 1.5, 1]) ** np.arange(31)[:, None]
    prices.iloc[15:, 0] = np.nan
    weights = played(momentum, Market.from_prices(prices))
    assert weights[10].tolist() == [1, 0, 0]
    assert weights[16].tolist() == [0, 1, 0]


@pytest.mark.parametrize(("window", "skip"), [(30, 0), (30, 7), (2, 1)])
def test_momentum_equals_pandas_on_members_that_come_go_and_return(window, skip):
    prices = random_prices(200, 8, seed=3)
    prices.iloc[:45, 1] = prices.iloc[:150, 2] = prices.iloc[121:, 3] = prices.iloc[80:84, 4] = np.nan
    members = pd.DataFrame(True, prices.index, prices.columns)
    members.iloc[60:110, 0] = members.iloc[:90, 5] = members.iloc[170:, 6] = False
    market = Market.from_prices(prices).with_members(members).between(prices.index[40])

    known = prices.ffill()
    can_hold = members & prices.bfill().shift(-1).notna()
    ranks = (known.shift(skip) / known.shift(window)).where(can_hold).rank(axis=1, ascending=False)
    expected = (ranks <= 3).iloc[40:-1] / 3
    assert played(momentum(window=window, top=3, skip=skip), market) == pytest.approx(expected.to_numpy())
    assert expected.iloc[70:90, 0].any() and expected.iloc[50:70, 5].any()


def test_momentum_looks_back_before_the_start():
    result = run(dataset("sample").between("2020"), "momentum:top=3", rebalance="monthly")[0]
    assert result.final_wealth == pytest.approx(2.311, abs=5e-4)


def test_best_so_far_counts_a_newcomer_from_its_first_price():
    prices = pd.DataFrame({"OLD": [10, 9, 8, 7, 6], "NEW": [np.nan, np.nan, 10, 9, 9]})
    assert played(momentum(window=None), Market.from_prices(prices))[:, 1].tolist() == [0, 0, 0, 1]


def test_momentum_refuses_to_skip_its_whole_window():
    with pytest.raises(StrategyError, match="skip must be less than window"):
        played(momentum(window=21, skip=21))


@pytest.mark.parametrize("rule", [momentum, *ESTIMATORS], ids=str)
def test_a_late_start_plays_the_weights_of_the_whole_run(rule):
    late = MARKET.between(MARKET.closes[50])
    assert played(rule(window=20), late) == pytest.approx(played(rule(window=20))[50:], abs=1e-7)


@pytest.mark.parametrize("rule", [momentum, *ESTIMATORS], ids=str)
def test_when_only_young_assets_are_left_they_are_judged_on_their_own_history(rule):
    prices = random_prices(70, 5, seed=2)
    prices.iloc[:45, 1:] = prices.iloc[56:, 0] = np.nan
    alone = played(rule(window=20), Market.from_prices(prices.iloc[45:, 1:]))
    assert played(rule(window=20), Market.from_prices(prices))[55:, 1:] == pytest.approx(alone[10:], abs=1e-7)


@pytest.mark.parametrize("window", [3, 20, 10**12])
def test_inverse_volatility(window):
    calm = 1 / pd.DataFrame(MARKET.relatives).rolling(min(window, 90), min_periods=2).std().to_numpy()
    weights = played(inverse_volatility(window=window))
    assert weights[:2] == pytest.approx(1 / 6)
    assert weights[2:] == pytest.approx((calm / calm.sum(axis=1, keepdims=True))[1:-1], abs=1e-9)


@pytest.mark.parametrize(
    ("rule", "loss"),
    [
        (min_variance, lambda growth: growth.var(ddof=1)),
        (mean_variance(risk_aversion=20), lambda growth: 10 * growth.var(ddof=1) - (growth - 1).mean()),
        (kelly, lambda growth: -np.log(growth).mean()),
    ],
    ids=["min-variance", "mean-variance", "kelly"],
)
def test_optimisers_agree_with_a_general_solver(rule, loss):
    prices = random_prices(90, 6, seed=5, volatility=0.1)
    prices.iloc[:30, 4] = prices.iloc[71:, 5] = np.nan
    market = Market.from_prices(prices)
    weights = played(rule(window=20), market)
    for t in (9, 20, 21, 29, 30, 49, 50, 51, 69, 70, 71, 89):
        held = [0, 1, 2, 3] + [4] * (t >= 50) + [5] * (t < 70)
        recent = market.relatives[max(0, t - 20) : t, held]
        expected = np.zeros(6)
        expected[held] = least(lambda w, recent=recent: 100 * loss(recent @ w), len(held))
        assert weights[t] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("rule", ESTIMATORS, ids=str)
def test_a_new_listing_waits_for_a_window_of_its_own(rule):
    prices = random_prices(80, 3)
    prices["S2"] *= 1.05 ** np.arange(81)
    prices.iloc[:30, 2] = np.nan
    weights = played(rule(window=20), Market.from_prices(prices))
    assert not weights[:50, 2].any()
    assert weights[50, 2] > 0.1


@pytest.mark.parametrize("rule", [inverse_volatility, min_variance], ids=str)
@pytest.mark.parametrize("rate", [0, 0.03])
def test_rules_that_shun_risk_do_not_hide_in_cash(rule, rate):
    weights = played(rule, MARKET.with_cash(rate))
    assert not weights[:, -1].any()
    assert weights[7:, :-1] == pytest.approx(played(rule)[7:], abs=1e-9)


@pytest.mark.parametrize("rule", [inverse_volatility, min_variance], ids=str)
@pytest.mark.parametrize("growth", [1, 1.0001])
def test_a_price_that_stops_moving_is_not_taken_for_riskless(rule, growth):
    relatives = MARKET.relatives.copy()
    relatives[30:, 0] = growth
    assert not played(rule(window=20), Market.from_relatives(relatives))[50:, 0].any()


@pytest.mark.parametrize("rule", [momentum, mean_variance, kelly], ids=str)
def test_rules_that_seek_return_go_to_cash_when_everything_falls(rule):
    market = Market.from_relatives(MARKET.relatives * 0.9).with_cash(0.02)
    assert played(rule, market)[5:, -1] == pytest.approx(1)


def test_kelly_finds_the_textbook_stake_and_half_kelly_halves_it():
    # Half of the stake is won three times in five, and lost otherwise: 3/5 / 0.5 - 2/5 / 0.5 = 0.4.
    market = Market.from_relatives(np.tile([1.5, 0.5, 1.5, 0.5, 1.5], 4)[:, None]).with_cash()
    assert played(kelly(window=5), market)[-1] == pytest.approx([0.4, 0.6])
    assert played(kelly(window=5, fraction=0.5), market)[-1] == pytest.approx([0.2, 0.8])


def test_fractional_kelly_without_cash_names_the_mend(cli):
    outcome = cli("run", "-s", "kelly:fraction=0.5")
    assert outcome.code != 0
    assert "--cash" in outcome.err
    assert "kelly.py" not in outcome.err and "with_cash" not in outcome.err
    with pytest.raises(StrategyError, match=r"with market.with_cash\(rate\)\.$"):
        run(MARKET, kelly(fraction=0.5))


@pytest.mark.parametrize(
    "spec",
    [
        *("momentum:top=0", "momentum:window=0", "inverse-volatility:window=1", "min-variance:window=1"),
        *("mean-variance:risk_aversion=0", "kelly:fraction=1.5", "kelly:window=0"),
        *(
            "momentum:skip=-1",
            "min-variance:most=0",
            "min-variance:most=10",
            "min-cvar:level=1",
            "hrp:window=1",
        ),
    ],
)
def test_parameters_out_of_range_are_refused_by_name(spec):
    name, parameter = spec.partition("=")[0].split(":")
    with pytest.raises(StrategyError, match=f"{name}: {parameter} must be"):
        resolve(spec)
