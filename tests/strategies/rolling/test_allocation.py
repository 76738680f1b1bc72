"""The practitioners' allocation rules against skfolio's figures and their own conditions of optimality."""

import functools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices
from scipy.optimize import linprog

from logwealth.backtest import run
from logwealth.data import Market, dataset
from logwealth.strategies import StrategyError, resolve

SKFOLIO = json.loads(Path(__file__).with_name("skfolio.json").read_text())
"""By skfolio 1.12.2: the final wealth and the first weights, each with the accuracy of its solver."""
DEAR = [spec for spec in SKFOLIO if spec != "min-variance"]


def played(spec, market, **options):
    return run(market, spec, **options)[0].record.weights


@functools.cache
def months_of_21_closes():
    prices = dataset("sample").prices.loc[:"2022-12-28"]
    prices = prices.iloc[prices.index.get_loc("2018-01-02") - 252 :]
    dates = [pd.Timestamp(2017 + k // 252, 1 + k // 21 % 12, 1 + k % 21) for k in range(len(prices))]
    return Market.from_prices(prices.set_axis(dates)).between("2018")


@pytest.mark.parametrize("spec", SKFOLIO)
def test_it_equals_skfolio(spec):
    result, theirs = run(months_of_21_closes(), spec, rebalance="monthly")[0], SKFOLIO[spec]
    assert result.final_wealth == pytest.approx(theirs["wealth"], rel=theirs["rel"])
    assert result.record.weights[0] == pytest.approx(theirs["weights"], abs=theirs["abs"])


@pytest.mark.parametrize("spec", DEAR)
def test_it_solves_on_due_closes_only_and_finds_the_daily_answer_there(spec):
    market, rule = random_market(90, 12), resolve(spec)(window=30)
    market = market.between(market.closes[30])
    due, record = market.calendar("monthly"), run(market, rule, rebalance="monthly")[0].record
    assert (record.holds == ~due).all()
    assert record.weights[due] == pytest.approx(played(rule, market)[due], abs=1e-8)


def universe(assets, beta, rounds=70):
    """A third list late and a third leave. Without a common factor, some portfolio has no variance."""
    rng = np.random.default_rng(assets)
    common = np.exp(
        rng.normal(0, 0.02, (rounds + 1, 1)).cumsum(axis=0) * beta * rng.uniform(0.5, 1.5, assets)
    )
    prices = random_prices(rounds, assets) ** rng.uniform(0.7, 1.3, assets) * common
    values = prices.to_numpy(copy=True)
    for i, cut in enumerate(rng.integers(5, rounds - 5, assets)):
        values[(slice(0), slice(cut), slice(cut, None))[i % 3], i] = np.nan
    return pd.DataFrame(values, prices.index, prices.columns)


def windows(prices, spec, window=24, closes=(10, 24, 25, 47, 48, 49, 63), **options):
    """The returns that it should have judged by, and its weights on those assets, which are all it holds."""
    weights = played(resolve(spec)(window=window), Market.from_prices(prices), **options)
    for t in closes:
        recent = prices.iloc[max(0, t - window) : t + 2]
        judged = recent.notna().all().to_numpy()
        assert weights[t, judged].sum() == pytest.approx(1)
        yield recent.iloc[:-1, judged].pct_change().iloc[1:].to_numpy(), weights[t, judged]


def ledoit_wolf(returns):
    x = returns - returns.mean(axis=0)
    sample = x.T @ x / len(x)
    target = np.eye(len(sample)) * sample.diagonal().mean()
    noise = sum(((np.outer(row, row) - sample) ** 2).sum() for row in x) / len(x) ** 2
    share = min(noise / ((sample - target) ** 2).sum(), 1)
    return share * target + (1 - share) * sample


def assert_least(covariance, weights, most=1.0):
    """By convexity, no portfolio under the limit is better by more than the slope towards the best corner."""
    slopes = covariance @ weights
    corner = np.diff(np.minimum(most * np.arange(len(weights) + 1), 1))
    assert weights.max() <= most + 1e-12
    assert slopes @ weights - corner @ np.sort(slopes) <= 1e-7 * covariance.diagonal().mean()


SHAPES = [(15, 1), (200, 0), (200, 1), (1000, 0), (1000, 0.1), (1000, 1)]


@pytest.mark.parametrize(("assets", "beta"), SHAPES)
@pytest.mark.parametrize("shrink", [False, True])
@pytest.mark.parametrize("room", [1000, 1.5])
def test_min_variance_is_least_at_any_width(assets, beta, shrink, room):
    most = min(1, room * 3 / assets)
    for returns, weights in windows(universe(assets, beta), f"min-variance:shrink={shrink},most={most}"):
        assert_least(ledoit_wolf(returns) if shrink else np.cov(returns.T), weights, most)


def test_shrinkage_on_a_wide_market_catches_up_between_due_closes():
    prices = universe(200, 1)
    due = np.flatnonzero(Market.from_prices(prices).calendar("weekly"))[3:-1]
    for returns, weights in windows(prices, "min-variance:shrink=true", closes=due, rebalance="weekly"):
        assert_least(ledoit_wolf(returns), weights)


@pytest.mark.parametrize(("assets", "beta"), SHAPES)
def test_max_diversification_has_the_least_variance_under_the_correlations(assets, beta):
    for returns, weights in windows(universe(assets, beta), "max-diversification"):
        risks = weights * returns.std(axis=0)
        assert_least(np.corrcoef(returns.T), risks / risks.sum())


@pytest.mark.parametrize(("assets", "beta"), [(9, 0), (15, 1), (200, 2), (1000, 3)])
def test_risk_parity_equalises_the_contributions(assets, beta):
    for returns, weights in windows(universe(assets, beta), "risk-parity", closes=(24, 25, 48, 63)):
        contributions = weights * (np.cov(returns.T) @ weights)
        assert contributions == pytest.approx(contributions.mean(), rel=1e-8, abs=0)


def test_risk_parity_copes_with_an_inverse_fund():
    returns = np.random.default_rng(0).normal(0, 0.01, (300, 4))
    returns[:, 1] = 0.02 * returns[:, 1] - returns[:, 0]
    weights = played("risk-parity", Market.from_relatives(1 + returns))[-1]
    contributions = weights * (np.cov(returns[-252:].T) @ weights)
    assert contributions == pytest.approx(contributions.mean(), rel=1e-6, abs=0)


def test_where_some_portfolio_has_no_risk_risk_parity_ignores_correlations():
    for returns, weights in windows(universe(300, 0), "risk-parity"):
        calm = 1 / returns.std(axis=0)
        assert weights == pytest.approx(calm / calm.sum())


@pytest.mark.parametrize("level", [0.5, 0.9, 0.999])
@pytest.mark.parametrize("assets", [8, 90])
def test_min_cvar_equals_the_primal_programme(level, assets):
    for returns, weights in windows(universe(assets, 1), f"min-cvar:level={level}", closes=(10, 48)):
        rounds, count = returns.shape
        least = linprog(
            np.r_[np.zeros(count), 1, np.full(rounds, 1 / ((1 - level) * rounds))],
            -np.c_[returns, np.ones(rounds), np.eye(rounds)],
            np.zeros(rounds),
            [np.r_[np.ones(count), np.zeros(rounds + 1)]],
            [1],
            [(0, None)] * count + [(None, None)] + [(0, None)] * rounds,
        ).fun
        losses = -returns @ weights
        own = min(z + np.maximum(losses - z, 0).mean() / (1 - level) for z in losses)
        assert own == pytest.approx(least, abs=1e-8)


@pytest.mark.parametrize("reorder", [True, False])
def test_hrp_of_uncorrelated_assets_is_inverse_variance(reorder):
    deviations = np.array([0.01, 0.03, 0.02, 0.05, 0.015])
    waves = np.cos(2 * np.pi * np.arange(1, 6) * np.arange(24)[:, None] / 24)
    weights = played(f"hrp:reorder={reorder}", Market.from_relatives(1 + waves * deviations))[-1]
    assert weights == pytest.approx(deviations**-2 / (deviations**-2).sum())


def test_hrp_refuses_at_once_to_reorder_thousands():
    market = random_market(3, 1200)
    with pytest.raises(StrategyError, match=r"at most 1,000 assets, not 1,200\. Use hrp:reorder=false"):
        run(market, "hrp")
    assert played("hrp:reorder=false", market)[-1].sum() == pytest.approx(1)


@pytest.mark.parametrize("spec", ["min-variance", "min-variance:shrink=true", "risk-parity", "mean-variance"])
@pytest.mark.parametrize("assets", [600, 1000])
def test_on_a_wide_market_a_future_listing_changes_nothing(spec, assets):
    market, rule = Market.from_prices(universe(assets, 0)), resolve(spec)(window=12)
    cut = market.between(end=market.closes[30])
    own = [market.assets.index(name) for name in cut.assets]
    assert len(own) < 0.85 * assets
    assert played(rule, cut)[:-1] == pytest.approx(played(rule, market)[:30, own], abs=1e-9)


@pytest.mark.parametrize("spec", ["min-variance:most=0.3", "mean-variance", "max-diversification"])
def test_a_future_listing_does_not_decide_between_copies_of_an_asset(spec):
    copies = random_prices(24, 3).iloc[:, np.random.default_rng(0).integers(0, 3, 90)]
    prices = copies.set_axis([f"S{i}" for i in range(90)], axis=1)
    prices.iloc[:20, ::3] = np.nan
    market, own = Market.from_prices(prices), np.arange(90) % 3 > 0
    cut = played(spec, market.between(end=market.closes[15]))
    assert cut == pytest.approx(played(spec, market)[:16, own], abs=1e-9)


@pytest.mark.parametrize("spec", [spec for spec in SKFOLIO if "most" not in spec])
def test_degenerate_windows(spec):
    moves = random_market(40, 3).relatives
    assert played(spec, Market.from_relatives(np.ones((9, 4))))[-1] == pytest.approx(0.25)
    assert played(spec, Market.from_relatives(moves[:, :1]).with_cash(0.03))[-1].tolist() == [1, 0]

    plain = played(spec, Market.from_relatives(moves))[-1]
    idle = Market.from_relatives(np.c_[moves, np.ones(40)]).with_cash(0.03)
    assert played(spec, idle)[-1] == pytest.approx([*plain, 0, 0], abs=1e-8)

    twins = Market.from_relatives(moves[:, [0, 0, 0]])
    assert run(twins, spec)[0].final_wealth == pytest.approx(moves[:, 0].prod())


def test_what_too_few_assets_have_no_room_for_stays_in_cash():
    market = random_market(30, 4)
    result = run(market, "min-variance:most=0.2")[0]
    assert result.record.weights == pytest.approx(0.2)
    assert result.final_wealth == pytest.approx((0.2 + 0.8 * market.relatives.mean(axis=1)).prod())


def test_messages_name_the_rule_that_was_asked_for():
    (note,) = run(random_market(30, 4), "max-diversification")[0].record.notes
    assert note.startswith("max-diversification starts on too little history")


def test_scipys_solvers_are_not_imported_until_used():
    script = "import sys, logwealth.strategies; print({'scipy.optimize', 'scipy.cluster'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
