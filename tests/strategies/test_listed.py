"""The online rules on markets whose assets come, go, return and go bankrupt."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import changing_market, changing_markets, random_prices

from logwealth.backtest import run
from logwealth.backtest.simulator import arena_of
from logwealth.data import Market
from logwealth.strategies import best_switching, buy_and_hold, fixed_share, resolve
from logwealth.strategies.bayes.updates import likeliest_sequence

PROMISING = [
    "buy-and-hold",
    "buy-and-hold:listings=skip",
    *(f"expert-weighted:eta={eta}" for eta in (0.1, 0.5, 5)),
    *(f"fixed-share:alpha={alpha}" for alpha in (0, 1e-6, 0.2, 0.95)),
    "fixed-share:switches=2",
    "adaptive-share:rates=3",
    "adahedge",
    "majority-vote:epsilon=0.5,windows=1/3",
    *(f"eg:eta={eta}" for eta in (0.05, 10, "tuned")),
    *(f"soft-bayes:eta={eta}" for eta in (0.05, 0.9, "tuned")),
]
STEPPERS = [
    *("pamr", "wmamr", "cwmr", "olmar", "olmar-ema", "rmr", "rprt", "ppt", "tco", "tco:window=3"),
    *("aictr", "sspo", "spolc", "anticor-window:window=3,drifted=true"),
]
OTHERS = [
    *("m0", "uniform-crp", "ons", "ons:eta=0.3", "anticor:window=4", "follow-the-leader", "corn:window=2"),
    *("corn-k:windows=2,thresholds=3,top=2", "bk:windows=2,radii=2", "bnn:windows=2,sizes=2"),
]


def weights_of(spec, market):
    return resolve(spec).play(arena_of(market)).weights


def example():
    prices = {"A": [10, 20, 40, 40], "B": [5, 5, 5, 5], "NEW": [None, None, 10, 1]}
    return Market.from_prices(pd.DataFrame(prices, pd.bdate_range("2020-01-01", periods=4), dtype=float))


def test_a_newcomer_gets_its_priors_share_unless_listings_are_skipped():
    bought, skipped, best = run(example(), ["buy-and-hold", "buy-and-hold:listings=skip", "best-stock"])
    assert bought.weights.iloc[-1].to_numpy() == pytest.approx([8 / 15, 2 / 15, 1 / 3])
    assert [bought.final_wealth, skipped.final_wealth, best.final_wealth] == pytest.approx([1.75, 2.5, 4])
    assert best.details["asset"] == "A"
    assert bought.guarantee.bound == pytest.approx(math.log(3))
    assert skipped.guarantee.bound == pytest.approx(math.log(2))
    assert skipped.guarantee.regret[-1] == pytest.approx(math.log(4 / 2.5))


@pytest.mark.parametrize("spec", PROMISING + STEPPERS + OTHERS)
def test_a_future_listing_changes_nothing(spec):
    dropped = 0
    for seed in range(12):
        market = changing_market(
            seed,
            60,
            3 + seed,
            [None, (0.5, 1.0, 2.0), (0.01, 0.7, 1.0, 1.1, 90), (0.99, 1.0, 1.0, 1.01)][seed % 4],
        )
        whole = weights_of(spec, market)
        for cut in (12, 30, 50):
            seen = np.flatnonzero(market.listed[: cut + 1].any(axis=0))
            dropped += len(seen) < len(market.assets)
            shorter = weights_of(spec, market.head(cut).select(seen.tolist()))
            np.testing.assert_allclose(shorter[:cut], whole[:cut, seen], rtol=0, atol=1e-9, err_msg=f"{seed}")
    assert dropped > 15


@pytest.mark.parametrize("spec", STEPPERS + OTHERS + ["adahedge", "eg:eta=tuned", "fixed-share"])
def test_assets_that_list_at_the_very_end_leave_the_plain_rule(spec):
    prices = random_prices(150, 11, seed=5)
    prices.iloc[:-2, [0, 4, 5]] = np.nan
    plain = weights_of(spec, Market.from_prices(prices.dropna(axis=1)))
    ragged = np.delete(weights_of(spec, Market.from_prices(prices)), [0, 4, 5], axis=1)
    np.testing.assert_allclose(ragged[:-2], plain[:-2], rtol=0, atol=1e-9)


@given(changing_markets(), st.sampled_from([{}, {"cost_bps": 500}, {"rebalance": "weekly"}, {"delay": 2}]))
def test_every_guarantee_holds(market, frictions):
    for result in run(market, PROMISING, **frictions):
        assert result.guarantee.held and not np.isnan(result.guarantee.bound).any(), result.name


@given(changing_markets(), st.data())
def test_the_guarantee_holds_under_any_prior(market, data):
    prior = "/".join(["1", *(data.draw(st.sampled_from(["0", "1e-6", "9"])) for _ in market.assets[1:])])
    for name in ("buy-and-hold:", "buy-and-hold:listings=skip,", "expert-weighted:"):
        claim = run(market, f"{name}prior={prior}")[0].guarantee
        assert claim is None or claim.held


def test_a_newcomer_that_dominates_after_a_bankruptcy_costs_nearly_ln_n():
    prices = pd.DataFrame(1.0, pd.bdate_range("2020-01-01", periods=400), list("ABCDE"))
    prices["E"] = np.r_[[np.nan] * 100, 1.1 ** np.arange(300)]
    prices["D"] = np.r_[[np.nan] * 20, [1] * 30, 0, [np.nan] * 349]
    for result in run(Market.from_prices(prices), ["buy-and-hold", "fixed-share:alpha=0"]):
        assert result.guarantee.held and result.guarantee.regret[-1] == pytest.approx(math.log(5))
    for spec in ("expert-weighted", "eg:eta=0.5", "soft-bayes:eta=0.5"):
        claim = run(Market.from_prices(prices), spec)[0].guarantee
        assert claim.held and claim.regret[-1] > 0.8 * math.log(5) / 0.5, spec


@pytest.mark.parametrize("seed", range(8))
def test_the_default_strategies_equal_plain_pandas(seed):
    """Buy-and-hold counts shares, and a share of the prior waits inside the portfolio for each asset."""
    prices = random_prices(80, 6, seed)
    prices.iloc[:25, 1] = prices.iloc[:50, 2] = prices.iloc[40:, 3] = prices.iloc[70:, 1] = np.nan
    growth = (prices.shift(-1) / prices).iloc[:-1]

    def exponential(eta):
        score, wealth = pd.Series(0.0, prices.columns), 1.0
        for _, x in growth.iterrows():
            weights = np.exp(eta * score[x.notna()])
            earned = (weights * x).sum() / weights.sum()
            score, wealth = score + np.log(x / earned).fillna(0), wealth * earned
        return wealth

    first = growth[["S0", "S3", "S4", "S5"]]
    held = first.cumprod().shift(fill_value=1).where(first.notna())
    expected = {
        "uniform-crp": growth.mean(axis=1).prod(),
        "buy-and-hold": exponential(1),
        "expert-weighted": exponential(0.5),
        "buy-and-hold:listings=skip": ((held * first).sum(axis=1) / held.sum(axis=1)).prod(),
        "best-stock": growth.prod().max(),
    }
    for result in run(Market.from_prices(prices), list(expected)):
        assert result.final_wealth == pytest.approx(expected[result.name], rel=1e-12), result.name


@given(changing_markets(), st.sampled_from([buy_and_hold, buy_and_hold(listings="skip")]))
def test_buy_and_hold_trades_only_when_an_asset_comes_or_goes(market, rule):
    weights = weights_of(rule, market)
    for t in np.flatnonzero((market.listed[1:-1] == market.listed[:-2]).all(axis=1)):
        grown = weights[t] * market.relatives[t]
        if grown.any():
            assert weights[t + 1] == pytest.approx(grown / grown.sum(), abs=1e-12)


def test_buy_and_hold_remembers_assets_that_fell_beyond_the_range_of_floats():
    rounds = np.arange(122.0)
    prices = {"UP": np.r_[10 ** (2 * rounds[:-20]), [np.nan] * 20], "A": 0.1**rounds, "B": 3 * 0.1**rounds}
    prices["B"][0] = 1
    market = Market.from_prices(pd.DataFrame(prices), trust_prices=True)
    assert weights_of(buy_and_hold, market)[-2] == pytest.approx([0, 0.25, 0.75])


def test_skipping_never_buys_a_member_back():
    prices = random_prices(30, 3)
    members = prices.notna()
    members.iloc[10:20, 1] = False
    market = Market.from_prices(prices).with_members(members)
    assert weights_of("buy-and-hold", market)[20:, 1].all()
    assert not weights_of("buy-and-hold:listings=skip", market)[10:, 1].any()


def sequences(market):
    paths = np.array(list(itertools.product(range(len(market.assets)), repeat=market.rounds)))
    rounds = np.arange(market.rounds)
    return market.relatives[rounds, paths], market.listed[rounds, paths], np.diff(paths) != 0, paths


@given(changing_markets(6, 3).filter(lambda m: m.listed[:-1].any(axis=1).all()), st.sampled_from([0.01, 0.9]))
def test_fixed_shares_least_slack_is_that_of_the_best_sequence_of_listed_stocks(market, alpha):
    x, listed, switched, _ = sequences(market)
    prior = np.where(switched, alpha / (len(market.assets) - 1), 1 - alpha).prod(axis=1) / len(market.assets)
    result = run(market, fixed_share(alpha=alpha))[0]
    if result.final_wealth:
        best = (prior * (x * listed).prod(axis=1)).max()
        assert result.guarantee.slack[-1] == pytest.approx(
            math.log(math.exp(result.record.log_wealth[-1]) / best), abs=1e-9
        )


@given(changing_markets(6, 3), st.sampled_from([0, 1, 2, 10**12]))
def test_best_switching_buys_only_what_is_listed_and_equals_brute_force(market, switches):
    x, listed, switched, paths = sequences(market)
    allowed = (switched.sum(axis=1) <= switches) & (listed[:, 1:] | ~switched).all(axis=1)
    seen = np.logical_or.accumulate(market.listed)[np.arange(market.rounds), paths]
    allowed &= (seen[:, :-1] | ~switched).all(axis=1) & seen[:, -1]
    result = run(market, best_switching(switches=switches))[0]
    assert result.record.growth.prod() == pytest.approx(np.where(listed, x, 1)[allowed].prod(axis=1).max())
    for stay in result.details["sequence"]:
        assert market.listed[[stay["start"] - 1, stay["end"] - 1], market.assets.index(stay["asset"])].all()


@pytest.mark.parametrize("spec", ["olmar", "ppt", "rmr", "wmamr", "sspo", "tco:window=5,eta=1000"])
def test_a_newcomer_waits_for_a_window_of_real_prices_which_a_new_member_already_has(spec):
    prices = random_prices(40, 3, volatility=0.001)
    prices["S1"] *= 0.9 ** np.arange(41)
    members = prices.notna()
    members.iloc[:20, 1] = False
    joins = weights_of(spec, Market.from_prices(prices).with_members(members))[:, 1]
    lists = weights_of(spec, Market.from_prices(prices.where(members)))[:, 1]
    assert not joins[:20].any() and joins[20] > 0.99
    assert not lists[:25].any() and lists[25] > 0.99


@pytest.mark.parametrize("spec", ["olmar", "pamr", "olmar-ema", "rmr", "rprt", "tco:eta=1000"])
def test_a_dead_stocks_flat_price_does_not_outrank_the_living(spec):
    prices = pd.DataFrame(
        {name: rate ** np.arange(30.0) for name, rate in {"A": 1.1, "B": 1.02, "C": 1.2}.items()}
    )
    prices["DEAD"] = np.where(prices.index < 10, 1.3 ** np.arange(30.0), np.nan)
    assert weights_of(spec, Market.from_prices(prices))[15:, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    "spec", ["follow-the-leader", "corn", "bnn", "ons:delta=1,beta=0.1", "eg:eta=tuned", "m0"]
)
def test_a_newcomer_that_wins_every_round_is_found(spec):
    prices = random_prices(300, 3, volatility=0.01)
    prices["S1"] *= np.r_[[np.nan] * 50, 1.1 ** np.arange(251)]
    assert weights_of(spec, Market.from_prices(prices))[-50:, 1].mean() > 0.75


@pytest.mark.parametrize("rule", ["fixed-share:alpha=0.01", "fixed-share:switches=3"])
def test_the_best_sequence_of_a_wide_market_is_that_of_one_pass(rule):
    relatives = np.exp(np.random.default_rng(0).normal(0, 0.05, (100, 4000)))
    relatives[40:, ::2] = np.nan
    market = Market.from_relatives(relatives)
    result, t = run(market, rule)[0], np.arange(1.0, 101)
    rates = 0.01 if "alpha" in rule else 3 / (t + 3)
    best, bound = likeliest_sequence(np.nan_to_num(relatives), rates)
    np.testing.assert_allclose(result.guarantee.bound, bound, rtol=1e-12)
    np.testing.assert_allclose(result.guarantee.regret, best - result.paper_log_wealth, atol=1e-12)
