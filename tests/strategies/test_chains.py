"""Chains, and each overlay against plain pandas."""

import pickle

import numpy as np
import pandas as pd
import pytest
from markets import random_prices

from logwealth.backtest import plan, run, sweep
from logwealth.common import Task
from logwealth.data import Market, dataset
from logwealth.strategies import StrategyError, cap, chain, crp, mixture, momentum, resolve, strategy

PRICES = random_prices(200, 6)
PRICES.iloc[:90, 1] = PRICES.iloc[151:, 2] = np.nan
MARKET = Market.from_prices(PRICES).with_risk_free(0)
FIRST = "expert-weighted:eta=4"


def weights(spec, market=MARKET, **options):
    record = run(market, spec, **options)[0].record
    return pd.DataFrame(record.weights, market.closes, market.assets)


def test_a_chain_has_one_text_form_and_travels():
    rule = chain(momentum(top=5), cap(most=0.3))
    assert rule.name == "momentum:top=5+cap:most=0.3"
    assert rule == resolve(rule.name) == pickle.loads(pickle.dumps(rule)) != chain(momentum(top=5), cap)
    assert rule == chain(momentum, cap)(**{"cap.most": 0.3, "top": 5})
    assert chain(rule, "smooth").children == (*rule.children, resolve("smooth"))
    assert resolve("olmar:epsilon=1e+2+cap").name == "olmar:epsilon=100+cap"


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("cap", "needs a strategy before it"),
        ("momentum+olmar", "olmar is no overlay"),
        ("best-stock+cap", "uses hindsight"),
        ("momentum+capp", "Did you mean cap"),
        ("momentum+cap:most=2", "most must be"),
    ],
)
def test_a_chain_that_means_nothing_is_refused(spec, words):
    with pytest.raises(StrategyError, match=words):
        run(MARKET, spec)


def test_a_parameter_of_two_parts_needs_its_owner():
    with pytest.raises(StrategyError, match=r"more than one parameter window.*trend-filter\.window"):
        resolve("momentum+trend-filter")(window=5)


def test_a_chain_claims_no_guarantee_that_it_has_lost():
    kept, capped = run(MARKET, ["buy-and-hold", "buy-and-hold+cap"])
    assert kept.guarantee.held
    assert capped.guarantee is None


def test_chains_are_experts_grid_points_and_live_targets():
    experts = [f"{FIRST}+cap:most={most}" for most in (0.3, 0.5)]
    alone = run(MARKET, experts)
    assert run(MARKET, mixture(experts))[0].final_wealth == pytest.approx(
        np.mean([r.final_wealth for r in alone])
    )
    found = sweep(MARKET, f"{FIRST}+cap", {"cap.most": [0.3, 0.5]})
    assert found.table["final_wealth"].tolist() == [result.final_wealth for result in alone]
    day = MARKET.closes[120]
    np.testing.assert_allclose(
        plan(MARKET, experts[0], end=day).weights, weights(experts[0]).loc[day], atol=1e-12
    )


def test_a_users_overlay_reads_the_weights_before_it():
    @strategy
    def squared(game):
        for _ in game.rounds():
            game.play(game.proposed**2 / (game.proposed**2).sum())

    np.testing.assert_allclose(
        weights(chain(FIRST, squared)), weights(FIRST).pow(2).apply(lambda w: w / w.sum(), axis=1)
    )


def test_cap_matches_bts_limit_weights():
    market = dataset("sample").between("2018-01-02", "2022-12-28")
    result = run(market, chain(crp(weights=range(1, 21)), cap(most=0.07)), rebalance="monthly")[0]
    assert result.final_wealth == pytest.approx(2.262723953642, rel=1e-9)


def test_cap_limits_each_side_and_leaves_in_cash_what_has_no_room():
    market = Market.from_prices(random_prices(3, 4))
    assert weights("crp:weights=3/1/0/0+cap:most=0.3", market).iloc[0].tolist() == [0.3, 0.3, 0, 0]
    sides = weights("crp:weights=6/2/1/0+long-short:long=1,short=1+cap:most=0.5", market).iloc[0]
    assert sides.abs().max() == 0.5
    assert sides.sum() == pytest.approx(0)


def test_leverage_scales_all_but_the_cash_asset():
    market = Market.from_prices(random_prices(3, 2)).with_cash(0.02)
    assert weights("crp:weights=5/3/2+leverage:factor=1.5", market).iloc[0].tolist() == pytest.approx(
        [0.75, 0.45, 0]
    )


def test_long_short_sells_what_is_shunned():
    found, listed = weights("momentum:top=2,window=20+long-short").iloc[30:], MARKET.listed[30:]
    np.testing.assert_allclose(found.clip(lower=0).sum(axis=1), 1.3)
    np.testing.assert_allclose(found.min(axis=1), -0.3 / (listed.sum(axis=1) - 2))
    np.testing.assert_allclose(weights("uniform-crp+long-short"), weights("uniform-crp"), atol=1e-15)


@pytest.mark.parametrize("rebalance", ["daily", "monthly"])
def test_smooth_trades_part_of_the_way_from_what_the_ledger_holds(rebalance):
    market = Market.from_prices(random_prices(100, 3))
    wanted, held = (
        weights("olmar", market),
        run(market, "olmar+smooth:fraction=0.2", rebalance=rebalance)[0].weights,
    )
    before = (held * market.relatives).apply(lambda w: w / w.sum(), axis=1).to_numpy()
    due = market.calendar(rebalance)[1:-1]
    expected = before[:-1] + 0.2 * (wanted.to_numpy()[1:-1] - before[:-1])
    np.testing.assert_allclose(held.to_numpy()[1:][due], expected[due], atol=1e-12)


def test_vol_target_scales_by_the_proposals_recent_volatility():
    market = MARKET.between(MARKET.closes[50])
    wanted, found = (
        weights(FIRST, market),
        weights(f"{FIRST}+vol-target:target=0.16,window=30,most=1.1", market),
    )
    returns, scales = (PRICES / PRICES.shift() - 1).fillna(0.0), []
    for day, row in wanted.iterrows():
        years = (day - PRICES.loc[:day].index[-31]).days / 365.25
        scales.append(min(1.1, 0.16 / ((returns.loc[:day].tail(30) @ row).std() * np.sqrt(30 / years))))
    np.testing.assert_allclose(found, wanted.mul(scales, axis=0), atol=1e-12)
    assert min(scales) < 1 < max(scales)


def test_trend_filter_keeps_what_is_above_its_average():
    market = MARKET.between(MARKET.closes[50])
    above = (PRICES.rolling(40, min_periods=1).mean() <= PRICES).iloc[50:]
    np.testing.assert_allclose(
        weights(f"{FIRST}+trend-filter:window=40", market), weights(FIRST, market) * above
    )


def test_a_repeated_part_is_set_by_its_own_name():
    with pytest.raises(StrategyError, match=r"more than one parameter cap.most. Tell .* .named"):
        chain("eg", cap, "leverage", cap)(**{"cap.most": 0.3})
    twice = chain("eg", cap, "leverage", cap.named("last"))(**{"last.most": 0.3})
    assert (twice.values["cap.most"], twice.values["last.most"]) == (0.25, 0.3)


def test_an_overlay_that_is_handed_cash_is_told_of_margin():
    @strategy
    def unchanged(game):
        for _ in game.rounds():
            game.play(game.proposed)

    with pytest.raises(StrategyError, match=r"sum to 0.5.*margin=True"):
        run(MARKET, chain("eg+leverage:factor=0.5", unchanged))


def test_progress_counts_each_part_and_the_comparator():
    task, halfway = Task(), []

    @strategy
    def watched(game, overlay=False):
        for t in game.rounds():
            halfway.extend([task.fraction()] * (t == MARKET.rounds // 2))
            game.play(game.proposed if overlay else game.listed / game.listed.sum())

    with task.current():
        run(MARKET, chain(watched, watched(overlay=True), cap), against=watched)
    assert halfway == pytest.approx([1 / 8, 3 / 8, 3 / 4], abs=0.01)
