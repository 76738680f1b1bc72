"""Every built-in, found by itself, with no exemptions."""

import dataclasses

import numpy as np
import pytest
from markets import playable, random_market, random_prices

from logwealth.backtest import check, run
from logwealth.backtest.conformance.markets import ROUNDS
from logwealth.backtest.frictions import Frictions
from logwealth.backtest.simulator import arena_of
from logwealth.data import Market
from logwealth.strategies import built_ins
from logwealth.strategies.core.chain import Chain
from logwealth.strategies.core.mixture import Ensemble, Mixture

PLAYABLE = playable()
ONLINE = [rule for rule in PLAYABLE if not rule.hindsight]
MARKET = random_market(ROUNDS, 4).with_risk_free(0)
every = pytest.mark.parametrize("rule", built_ins(), ids=str)
every_online = pytest.mark.parametrize("rule", ONLINE, ids=str)


def ragged_market():
    prices = random_prices(ROUNDS, 4, seed=1)
    prices.iloc[:30, 1] = prices.iloc[270:275, 2] = prices.iloc[300:, 3] = np.nan
    return Market.from_prices(prices)


def uncompiled(rule):
    if isinstance(rule, Ensemble):
        return uncompiled(rule.built)
    if isinstance(rule, Chain):
        return Chain.of([uncompiled(part) for part in rule.parts])
    if isinstance(rule, Mixture):
        experts = tuple(map(uncompiled, rule.experts))
        return dataclasses.replace(rule, experts=experts, by=uncompiled(rule.by))
    return dataclasses.replace(rule, definition=dataclasses.replace(rule.definition, compiled=False))


def test_the_search_finds_both_kinds():
    assert {"buy-and-hold", "olmar", "corn", "best-stock"} <= {rule.name for rule in built_ins()}


@every
def test_conforms(rule):
    skipped = {verdict.check for verdict in check(rule, MARKET) if verdict.outcome == "skipped"}
    if rule.hindsight:
        assert skipped == {
            "no look-ahead",
            "any horizon",
            "no future listing",
            "no smuggled future",
            "honest signals",
            "guarantee",
        }
    else:
        assert skipped == (set() if rule.promise else {"guarantee"})


@every_online
def test_the_markets_outlast_its_start_up(rule):
    """Otherwise the checks would compare uniform weights with uniform weights."""
    by_the_last_cut = rule.play(arena_of(MARKET.head(ROUNDS * 9 // 10 - 1))).weights
    assert (np.ptp(by_the_last_cut, axis=0).max() > 1e-6) == (rule.name not in ("crp", "uniform-crp"))


def test_only_three_rules_are_plain():
    """Two call SciPy, and `universal` draws with NumPy between its compiled kernels."""
    assert {rule.name for rule in ONLINE if not rule.compiled} == {"hrp", "min-cvar", "universal"}


@pytest.mark.parametrize("rule", [rule for rule in ONLINE if rule.compiled], ids=str)
def test_compiled_equals_uncompiled(rule):
    plain, market = uncompiled(rule), ragged_market()
    assert not plain.compiled
    expected = rule.play(arena_of(market, Frictions(10))).weights
    np.testing.assert_allclose(
        plain.play(arena_of(market, Frictions(10))).weights, expected, rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("rule", [rule for rule in PLAYABLE if not rule.margin], ids=str)
def test_survives_wild_moves_and_the_loss_of_everything(rule):
    relatives = 10 ** np.random.default_rng(0).uniform(-3, 3, (ROUNDS, 3))
    relatives[-5] = 0
    result = run(Market.from_relatives(relatives), rule)[0]
    assert np.isfinite(result.log_wealth.iloc[:-5]).all()
    assert result.final_wealth == 0
    assert result.guarantee is None or result.guarantee.held
