"""What a strategy can ask of the game: listings, warm-up, the calendar, margin and signals."""

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices

from logwealth.backtest import run
from logwealth.data import Market, dataset
from logwealth.strategies import StrategyError, best_stock, jit, mixture, strategy

both = pytest.mark.parametrize("compiled", [False, True], ids=["plain", "compiled"])
EXAMPLE = Market.from_prices(pd.DataFrame({"A": [10, 20, 40, 40], "B": 5.0, "NEW": [None, None, 10, 1]}))


def seen_by(ask, market, **options):
    """What `ask(game)` gives at each close."""
    answers = []

    @strategy(warm_up=options.pop("warm_up", 0))
    def asking(game):
        for _ in game.rounds():
            answers.append(ask(game))
            game.play(np.ones(game.assets) / game.assets)

    run(market, asking, **options)
    return answers


def ragged():
    prices = random_prices(60, 4, volatility=0.05)
    prices.iloc[:20, 1] = prices.iloc[41:, 2] = np.nan
    return prices


def test_weight_on_an_unlisted_asset_goes_to_the_other_holdings_in_proportion():
    assert run(EXAMPLE, "crp:weights=3/1/4")[0].targets.iloc[0].tolist() == pytest.approx([0.75, 0.25, 0])
    assert run(EXAMPLE, "crp:weights=0/0/1")[0].targets.iloc[0].tolist() == [0.5, 0.5, 0]


def test_an_unlisted_asset_shows_the_strategys_own_growth():
    history = seen_by(lambda game: game.history.copy(), EXAMPLE)[-1]
    assert history.tolist() == [[2, 1, 1.5], [2, 1, 1.5], [1, 1, 0.1]]


def test_what_is_known_of_listings_tells_nothing_of_the_future():
    prices = ragged()
    known = seen_by(
        lambda game: (game.ragged, game.seen[2], game.listed[2]),
        Market.from_prices(prices[["S0", "S3", "S2"]]),
    )
    assert known == [(False, True, True)] * 40 + [(True, True, False)] * 21
    observed = seen_by(lambda game: game.observed, Market.from_prices(prices))
    np.testing.assert_array_equal(observed, prices / prices.shift())


def test_prices_are_nan_for_as_long_as_an_asset_has_not_come_or_has_left():
    prices = ragged()
    spells = [("S0", 0, 60), ("S1", 20, 60), ("S2", 0, 60), ("S3", 5, 25), ("S3", 35, 60)]
    table = pd.DataFrame(
        [(s, prices.index[a], prices.index[b]) for s, a, b in spells], columns=["ticker", "start", "end"]
    )
    market = Market.from_prices(prices).with_members(table)
    shown = seen_by(lambda game: game.prices(15), market)
    assert shown[4]["S3"].isna().all()
    assert shown[30]["S3"].iloc[-4:].isna().all()
    pd.testing.assert_series_equal(shown[36]["S3"], prices["S3"].iloc[22:37], check_freq=False)
    pd.testing.assert_series_equal(shown[45]["S2"], prices["S2"].iloc[31:46], check_freq=False)


def test_best_stock_is_one_real_stock_and_cash_outside_its_life():
    prices = pd.DataFrame(
        {"OLD": [1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3.0], "NEW": [None, None, 1, 2, 5, *[None] * 7]}
    )
    result = run(Market.from_prices(prices), best_stock)[0]
    assert result.details["asset"] == "NEW"
    assert result.final_wealth == pytest.approx(5)
    assert result.weights.sum(axis=1).tolist() == [0, 0, 1, 1, *[0] * 7]


@pytest.mark.parametrize("name", ["uniform-crp", "olmar", "buy-and-hold"])
def test_regret_compares_each_stock_over_its_own_rounds(name):
    prices = ragged()
    result = run(Market.from_prices(prices), name)[0]
    gaps = np.log(prices / prices.shift()).iloc[1:].sub(np.log1p(result.returns), axis=0)
    np.testing.assert_allclose(result.regret, gaps.cumsum().ffill().max(axis=1), atol=1e-12)


def test_warm_up_plays_earlier_rounds_without_money():
    whole = random_market(100, 3)
    market = whole.between(whole.closes[70])
    seen = seen_by(lambda game: (game.date, game.due, game.held.sum(), len(game.history)), market, warm_up=30)
    assert seen[:31] == [(whole.closes[40 + t], t == 30, 0, t) for t in range(31)]
    assert len(seen) == 61


def test_a_warm_up_named_by_a_parameter_gives_the_longer_runs_weights():
    @strategy(compiled=True, warm_up="window")
    def lately(game, window: int = 10):
        for _ in game.rounds():
            score = np.ones(game.assets)
            for x in game.history[-window:]:
                score *= x
            game.play(score / score.sum())

    whole = random_market(100, 3)
    cut = run(whole.between(whole.closes[70]), [lately(window=25), lately(window=80)])
    pd.testing.assert_frame_equal(cut[0].targets, run(whole, lately(window=25))[0].targets.iloc[70:])
    assert (cut[0].record.notes, len(cut[1].record.notes)) == ((), 1)
    assert "only 70 of its 80 rounds" in cut[1].record.notes[0]


@pytest.mark.parametrize("warm_up", [-1, 2.5, "span"])
def test_a_warm_up_that_means_nothing_is_refused(warm_up):
    with pytest.raises(StrategyError, match="warm_up must be"):
        strategy(warm_up=warm_up)(lambda game, window=3: None)


def test_prices_reach_back_before_the_start_only_for_a_window():
    prices = random_prices(100, 3)
    market = Market.from_prices(prices).between(prices.index[70])
    window, everything = seen_by(lambda game: (game.prices(30), game.prices()), market)[2]
    pd.testing.assert_frame_equal(window, prices.iloc[43:73], check_freq=False)
    pd.testing.assert_frame_equal(everything, prices.iloc[70:73], check_freq=False)


def banded(game, band: float = 0.05):
    target = np.ones(game.assets) / game.assets
    for _ in game.rounds():
        if game.due and np.abs(game.held - target).max() > band:
            game.play(target)
        else:
            game.hold()


@both
def test_a_band_checked_monthly_trades_as_a_count_of_shares_does(compiled):
    market = dataset("sample").select("AAPL,KO,XOM").between("2005")
    prices, shares, trades = market.prices, np.zeros(3), 0
    for _, row in prices.iloc[:-1].groupby(prices.index[:-1].to_period("M")).head(1).iterrows():
        value = shares @ row or 1.0
        if abs(shares * row / value - 1 / 3).max() > 0.05:
            shares, trades = value / 3 / row.to_numpy(), trades + 1
    result = run(market, strategy(compiled=compiled)(banded), rebalance="monthly")[0]
    assert result.final_wealth == pytest.approx(shares @ prices.iloc[-1], rel=1e-12)
    assert (result.traded > 1e-12).sum() == trades > 10


def test_held_is_what_the_ledger_holds_whatever_is_played_between_due_closes():
    market, shown = Market.from_prices(ragged()), []

    @strategy
    def restless(game):
        for t in game.rounds():
            shown.append(game.held)
            game.play(np.random.default_rng(t).dirichlet(np.ones(game.assets)))

    drifted = run(market, restless, rebalance="monthly")[0].weights.to_numpy() * market.relatives
    np.testing.assert_allclose(shown[1:], drifted / drifted.sum(axis=1, keepdims=True), atol=1e-12)


def test_holding_before_the_first_purchase_stays_in_cash():
    @strategy
    def late(game):
        for t in game.rounds():
            game.play({"A": 1}) if t == 1 else game.hold()

    assert run(EXAMPLE, late)[0].wealth.tolist() == [1, 2, 2]
    assert run(EXAMPLE, mixture([late, "crp:weights=A:1"]))[0].wealth.tolist() == pytest.approx([1.5, 3, 3])


def pair(game):
    for _ in game.rounds():
        game.play(np.array([1.5, -0.7, -0.1]))


@both
def test_margin_allows_any_sign_and_sum_and_keeps_each_sides_size(compiled):
    record = run(EXAMPLE, strategy(compiled=compiled, margin=True)(pair))[0].record
    np.testing.assert_allclose(record.weights[[0, 2]], [[1.5, -0.8, 0], [1.5, -0.7, -0.1]])
    np.testing.assert_allclose(record.growth, [2.5, 2.5, 1.09])
    with pytest.raises(StrategyError, match=r"negative.*margin=True"):
        run(EXAMPLE, strategy(compiled=compiled)(pair))


def by_signal(game, name: str = "score", window: int = 3):
    for _ in game.rounds():
        score = game.signal(name) + game.signal(name, window)[0] + game.signal("rate")
        score[np.isnan(score)] = 1.0
        game.play(score / score.sum())


def with_signals():
    prices = random_prices(40, 3)
    score, rate = random_prices(40, 3, seed=1).iloc[5:], random_prices(40, 1, seed=2)["S0"]
    return Market.from_prices(prices).with_signal("score", score).with_signal("rate", rate), score, rate


@both
@pytest.mark.parametrize("start", [0, 20])
def test_signals_are_cut_at_today_and_reach_back_before_the_start(compiled, start):
    market, score, rate = with_signals()
    result = run(market.between(market.closes[start]), strategy(compiled=compiled)(by_signal))[0]
    score = score.reindex(market.closes)
    expected = (score + score.shift(2)).add(rate, axis=0).fillna(1.0).iloc[start:]
    np.testing.assert_allclose(result.record.weights, expected.div(expected.sum(axis=1), axis=0))
    assert {"signal:score", "signal:rate"} <= result.record.reads


def test_a_signals_rows_are_copies():
    market, *_ = with_signals()
    rows = seen_by(lambda game: game.signal("score", 100), market)[10]
    assert rows.shape == (100, 3)
    assert np.isfinite(rows).all(axis=1).sum() == 6
    assert not np.shares_memory(rows, market.signals["score"])


@both
def test_a_missing_signal_or_a_senseless_window_is_named(compiled):
    market, rule = with_signals()[0], strategy(compiled=compiled)(by_signal)
    with pytest.raises(StrategyError, match=r"no signal 'scor'. Did you mean score.*market.with_signal"):
        run(market, rule(name="scor"))
    with pytest.raises(StrategyError, match="needs a window from 1"):
        run(market, rule(window=0))


@jit
def wipe(rows):
    rows[-1, 0] = 0


def subtracts(game):
    for _ in game.rounds():
        game.play(np.ones(game.assets) / game.assets)
        returns = game.history[-20:]
        returns -= 1


def assigns(game):
    for _ in game.rounds():
        game.play(np.ones(game.assets) / game.assets)
        wipe(game.history)


@both
@pytest.mark.parametrize("function", [subtracts, assigns])
def test_history_cannot_be_written_to(function, compiled):
    with pytest.raises(StrategyError, match="read-only"):
        run(random_market(), strategy(compiled=compiled)(function))


@both
def test_a_signals_window_must_be_whole(compiled):
    def halved(game):
        for _ in game.rounds():
            game.play(game.signal("score", 10 / 2)[0])

    with pytest.raises(StrategyError, match=r"whole number|integer"):
        run(with_signals()[0], strategy(compiled=compiled)(halved))
