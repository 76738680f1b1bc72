import dataclasses
import os
import pickle
import signal
import threading
from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import hostile_markets, random_market

from logwealth.backtest import DEFAULT_STRATEGIES, run
from logwealth.data import Market
from logwealth.strategies import Catalogue, StrategyError, best_stock, crp, expert_weighted, jit, strategy

ONLINE = [rule for rule in DEFAULT_STRATEGIES if not rule.hindsight]


@given(hostile_markets(zeros=False), st.sampled_from(ONLINE), st.data())
def test_rewriting_the_future_leaves_earlier_weights_identical(market, rule, data):
    cut = data.draw(st.integers(0, market.rounds - 1))
    rewritten = market.relatives.copy()
    rewritten[cut:] = np.random.default_rng(cut).uniform(0.1, 9, rewritten[cut:].shape)
    one, other = (run(m, rule)[0].weights[: cut + 1] for m in (market, Market.from_relatives(rewritten)))
    np.testing.assert_array_equal(one, other)


@given(hostile_markets(), st.sampled_from(ONLINE))
def test_compiled_equals_plain(market, rule):
    compiled, plain = run(market, [rule, strategy(rule.definition.function)])
    np.testing.assert_array_equal(compiled.weights, plain.weights)


def test_no_array_that_the_game_hands_out_reaches_an_unplayed_round():
    market = random_market(rounds=12)
    seen = []

    def everything_behind(array):
        while isinstance(array, np.ndarray):
            yield array
            array = array.base

    @strategy
    def pry(game):
        x = np.ones(game.assets)
        for t in game.rounds():
            handed = [getattr(game, name) for name in dir(game) if name[0] != "_"]
            for array in (x, game.prices().to_numpy(), *handed):
                for behind in everything_behind(array):
                    seen.append(behind.size)
                    assert not np.isin(market.relatives[t:], behind).any()
                    assert not np.isin(market.prices.to_numpy()[t + 1 :], behind).any()
            x = game.play(np.full(game.assets, 1 / game.assets))

    run(market, pry)
    assert max(seen) >= market.relatives.size


def looks_around(game):
    for t in game.rounds():
        if (game.cost, game.cash, len(game.history)) != (0.001, 2, t):
            raise ValueError("the game misreports its state")
        wanted = (game.held + (game.history[-1] if t else np.ones(3))) * game.listed
        game.play(wanted / wanted.sum())


@pytest.mark.parametrize("compiled", [False, True])
def test_history_held_and_listed(compiled):
    market = Market.from_relatives([[2, np.nan], [1, 3], [1, 1]]).with_cash(0)
    result = run(market, strategy(compiled=compiled)(looks_around), cost_bps=10)[0]
    second = np.array([2 / 3 + 2, 1.5, 1 / 3 + 1])
    np.testing.assert_allclose(result.targets[:2], [[0.5, 0, 0.5], second / second.sum()])


def test_a_compiled_strategy_can_neither_name_the_market_nor_index_past_its_history():
    @strategy(compiled=True)
    def by_name(game):
        game.play(game.relatives[0])

    @strategy(compiled=True)
    def by_index(game):
        game.play(game.history[0])

    with pytest.raises(StrategyError, match=r"cannot be compiled.*relatives"):
        run(random_market(), by_name)
    with pytest.raises(StrategyError, match="IndexError"):
        run(random_market(), by_index)


def goes_wrong(game, weights: tuple[float, ...] = (0.5, 0.5), poison: bool = False, rounds: int = 9):
    for t in range(rounds):
        game.play(np.full(2, 0.5) if t != 2 else weights * (np.nan if poison else 1.0))


GOES_WRONG = [strategy(goes_wrong), strategy(compiled=True)(goes_wrong)]


@pytest.mark.parametrize("rule", GOES_WRONG, ids=["plain", "compiled"])
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"weights": (1.1, -0.1)}, "2020-01-06.*S1 is -0.1, which is negative"),
        ({"weights": (0.5, 0.500002)}, "2020-01-06.*sum to 1.000002"),
        ({"poison": True}, "2020-01-06.*S0 is nan"),
        ({"weights": (0.2, 0.3, 0.5)}, "2020-01-06.*3 weights for 2 assets"),
        ({"rounds": 8}, "too few rounds: 8 of 9"),
        ({"rounds": 10}, "too many rounds"),
    ],
)
def test_a_foul_names_strategy_date_and_cause(rule, settings, words):
    with pytest.raises(StrategyError, match=f"goes-wrong.*{words}"):
        run(random_market(rounds=8, assets=2), ["buy-and-hold", rule(**settings)])


def test_weights_within_the_tolerance_earn_no_free_money():
    flat = Market.from_relatives(np.ones((8, 2)))
    assert run(flat, GOES_WRONG[0](weights=(0.5, 0.5000009)))[0].final_wealth == pytest.approx(1, abs=1e-14)


def test_a_false_guarantee_is_reported_even_if_it_ends_true():
    def claim(record):
        return record.guarantee(best_stock, 0.1)

    rule = strategy(guarantee=claim)(crp.definition.function)
    guarantee = run(Market.from_relatives([[2, 1], [1, 2]]), rule)[0].guarantee
    assert guarantee.slack[-1] > 0
    assert (guarantee.held, guarantee.closest) == (False, 0)


@strategy
def tunable(game, memory: float = 0.99, window=5, side: Literal["up", "down"] = "up", eager: bool = False):
    for _ in game.rounds():
        game.play(np.full(game.assets, 1 / game.assets))


def test_a_strategy_is_an_immutable_picklable_value():
    tuned = tunable(eager=True, memory=0.9)
    assert (str(tunable), str(tuned)) == ("tunable", "tunable:memory=0.9,eager=true")
    assert pickle.loads(pickle.dumps(tuned)) == tuned != tunable == tunable(window=5)
    assert pickle.loads(pickle.dumps(expert_weighted(eta=2))) == Catalogue().parse("expert-weighted:eta=2")
    with pytest.raises(dataclasses.FrozenInstanceError):
        tuned.settings = ()


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("buy-and-hodl", "Did you mean buy-and-hold"),
        ("fixed-share:alfa=1", "Did you mean alpha"),
        ("fixed-share:alpha=2", "alpha must be a number, at least 0 and at most 1; got 2"),
        ("expert-weighted:eta=nan", "eta must be a number"),
        ("crp:weights=1/2", "2 entries for 4 assets"),
        ("crp:weights=S9:1", "no asset 'S9'"),
        ("crp:weights=1/-1/1/1", "weights must be"),
    ],
)
def test_a_bad_spec_names_its_cause(spec, words):
    with pytest.raises(StrategyError, match=words):
        run(random_market(), spec)


@pytest.mark.parametrize(
    "rule", ["crp:weights=3,0,1,0", "crp:weights=S2:1/S0:3", crp(weights={"S0": 0.75, "S2": 0.25})]
)
def test_proportions_in_order_or_by_name(rule):
    assert list(run(random_market(), rule)[0].next_weights) == [0.75, 0, 0.25, 0]


@given(
    st.text()
    | st.from_regex(
        r"(crp|fixed-share|expert-weighted):((weights|alpha|eta|prior)?=?[-0-9e./:,Sinfa ]*){1,3}",
        fullmatch=True,
    )
)
def test_any_text_is_a_strategy_or_a_clear_message(spec):
    try:
        result = run(random_market(rounds=3), spec)[0]
    except StrategyError as error:
        assert str(error).rstrip().endswith((".", "?"))
    else:
        assert Catalogue().parse(result.name) == result.strategy
        assert np.isfinite(result.final_wealth)


@jit
def dawdle(x):
    for _ in range(200_000):
        x = np.sqrt(x + 1)
    return x


def test_a_long_compiled_run_reports_progress_and_stops_on_ctrl_c():
    @strategy(compiled=True)
    def endless(game):
        for t in game.rounds():
            game.play(np.full(1, min(1.0, dawdle(1.0 + t))))

    fractions = []

    def progress(label, fraction):
        if fraction > 0 and not fractions:
            fractions.append(fraction)
            os.kill(os.getpid(), signal.SIGINT)

    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        run(Market.from_relatives(np.ones((1_000_000, 1))), endless, progress=progress)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    assert 0 < fractions[0] < 1
