import importlib
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from markets import hostile_markets, random_market

from logwealth.backtest import run
from logwealth.common import cores
from logwealth.data import Market
from logwealth.strategies import StrategyError, crp, expert_weighted, mixture, strategy

EXPERTS = ["buy-and-hold", "uniform-crp", "expert-weighted:eta=4", "fixed-share:alpha=0.1"]


@pytest.fixture
def memory(monkeypatch):
    module = importlib.import_module("logwealth.strategies.core.mixture")
    return lambda size: monkeypatch.setattr(module, "MEMORY_BYTES", size)


@strategy
def flip(game):
    for t in game.rounds():
        game.play(np.eye(game.assets)[t % 2])


@given(hostile_markets())
def test_the_bayes_mixture_earns_the_mean_of_its_experts(market):
    *experts, mixed = run(market, [*EXPERTS, mixture(EXPERTS)])
    mean = np.logaddexp.reduce([expert.log_wealth for expert in experts]) - np.log(4)
    np.testing.assert_allclose(mixed.log_wealth, mean, atol=1e-9)
    assert mixed.guarantee.held


def test_regret_reaches_ln_k_when_one_expert_dominates():
    market = Market.from_relatives(np.tile([2, 1, 1], (60, 1)))
    guarantee = run(market, mixture(crp(weights=row) for row in np.eye(3)))[0].guarantee
    assert (guarantee.against, guarantee.held) == ("best-expert", True)
    assert guarantee.regret[-1] == pytest.approx(guarantee.bound[-1]) == pytest.approx(np.log(3))


def test_experts_are_judged_net_of_costs():
    *experts, mixed = run(
        random_market(), [flip, "buy-and-hold", mixture([flip, "buy-and-hold"])], cost_bps=50
    )
    wealth = np.column_stack([expert.wealth for expert in experts])[:-1]
    np.testing.assert_allclose(mixed.expert_weights[1:], wealth / wealth.sum(axis=1, keepdims=True))
    assert list(mixed.expert_weights) == ["flip", "buy-and-hold"]


def test_opposite_trades_of_experts_cost_nothing():
    @strategy
    def flop(game):
        for t in game.rounds():
            game.play(np.eye(2)[1 - t % 2])

    mixed = run(Market.from_relatives(np.ones((20, 2))), mixture([flip, flop]), cost_bps=100)[0]
    assert mixed.final_wealth == pytest.approx(1 / 1.01)


@pytest.mark.parametrize("master", ["fixed-share:alpha=0.2", flip, mixture(EXPERTS)], ids=str)
def test_any_master_of_single_stocks_is_that_master(master):
    stocks = [crp(weights=row) for row in np.eye(4)]
    alone, mixed = run(random_market(), [master, mixture(stocks, by=master)])
    np.testing.assert_allclose(mixed.weights, alone.weights, atol=1e-12)


def test_mixtures_nest_and_pickle():
    nested = mixture([mixture(EXPERTS[:2]), mixture(EXPERTS[2:])])
    assert pickle.loads(pickle.dumps(nested)) == nested
    flat, deep = run(random_market(), [mixture(EXPERTS), nested])
    np.testing.assert_allclose(deep.weights, flat.weights, atol=1e-12)


def test_memory_does_not_grow_with_the_experts(memory):
    market = random_market(rounds=400, assets=400)
    mixed = mixture(expert_weighted(eta=k / 10) for k in range(100))
    roomy = run(market, mixed, cost_bps=10)[0]
    memory(2 * market.relatives.nbytes)
    tracemalloc.start()
    tight = run(market, mixed, cost_bps=10)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(tight.weights, roomy.weights)
    assert peak < (12 + 2 * cores()) * market.relatives.nbytes


def test_an_expert_that_cannot_be_replayed_is_refused(memory):
    @strategy
    def dice(game):
        for _ in game.rounds():
            game.play(np.random.default_rng().dirichlet(np.ones(game.assets)))

    memory(0)
    with pytest.raises(StrategyError, match="dice played differently"):
        run(random_market(), mixture([dice]))


@pytest.mark.parametrize("parts", [(["best-stock"], "buy-and-hold"), (EXPERTS, "best-stock")])
def test_hindsight_takes_no_part(parts):
    with pytest.raises(StrategyError, match="best-stock uses hindsight"):
        mixture(*parts)


def test_a_master_that_wants_cash_gets_the_markets():
    market = random_market(rounds=300).with_cash(0.02)
    stocks = [crp(weights=row) for row in np.eye(5)[:4]]
    alone, mixed = run(market, ["kelly:fraction=0.5", mixture(stocks, by="kelly:fraction=0.5")])
    assert alone.weights["cash"].max() > 0.4
    np.testing.assert_allclose(mixed.weights, alone.weights, atol=1e-9)
