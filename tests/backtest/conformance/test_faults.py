"""Each check fails on the fault that it is for, and on no other."""

import functools
import json

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices

from logwealth.backtest import ConformanceError, check, examine, run
from logwealth.backtest.conformance.markets import redrawn
from logwealth.backtest.conformance.smuggling import ALARM, leaning
from logwealth.backtest.simulator import arena_of
from logwealth.data import Market, synthetic
from logwealth.strategies import best_stock, buy_and_hold, olmar, strategy

MARKET = random_market(400, 4)


def failures(rule, market=MARKET):
    return {verdict.check: verdict.detail for verdict in examine(rule, market) if verdict.failed}


def equal(game):
    return np.ones(game.assets) / game.assets


def only(game, asset):
    return np.eye(game.assets)[asset % game.assets]


@pytest.mark.parametrize(("extra", "words"), [(-1, "too few rounds"), (1, "too many rounds")])
def test_the_wrong_number_of_rounds(extra, words):
    @strategy
    def miscounts(game):
        for _ in range(len(game.rounds()) + extra):
            game.play(equal(game))

    first, *rest = examine(miscounts, MARKET)
    assert first.failed
    assert words in first.detail
    assert {verdict.outcome for verdict in rest} == {"skipped"}


@pytest.mark.parametrize("compiled", [False, True])
def test_unseeded_random_numbers(compiled):
    @strategy(compiled=compiled)
    def dice(game):
        for _ in game.rounds():
            weights = np.random.random(game.assets)
            game.play(weights / weights.sum())

    assert set(failures(dice)) == {"repeatable"}


def test_a_generator_seeded_inside_passes_and_one_seeded_outside_is_state():
    outside = np.random.default_rng(0)

    @strategy
    def dice(game, inside: bool = True):
        generator = np.random.default_rng(0) if inside else outside
        for _ in game.rounds():
            game.play({"S0": (share := generator.random()), "S3": 1 - share})

    assert not failures(dice)
    assert set(failures(dice(inside=False))) == {"no state between runs"}
    assert outside.random() == np.random.default_rng(0).random()


FIRST_SEEN = {}


def remember(key, value):
    return FIRST_SEEN.setdefault(key, value)


@functools.cache
def box(assets):
    return []


@pytest.mark.parametrize("place", ["global", "cache"])
def test_state_that_a_second_run_on_the_same_prices_would_hide(place):
    @strategy
    def remembers(game):
        weights = equal(game)
        for t in game.rounds():
            x = game.play(weights)
            if place == "cache":
                box(game.assets).append(x)
            x = remember((t, game.assets), x) if place == "global" else box(game.assets)[t]
            weights = (1 + x) / (1 + x).sum()

    assert set(failures(remembers)) == {"no state between runs"}
    assert not FIRST_SEEN


def test_a_log_that_does_not_affect_the_weights_is_no_fault():
    log = []

    @strategy
    def logs(game):
        for _ in game.rounds():
            log.append(game.play(equal(game)))

    assert not failures(logs)


def test_a_parameter_that_is_written_to():
    @strategy
    def scribbles(game, notes: object = None):
        notes.iloc[0, 0] += 1
        for _ in game.rounds():
            game.play(equal(game))

    assert "parameter notes" in failures(scribbles(notes=pd.DataFrame([[1.0]])))["inputs untouched"]


def test_a_peek_through_the_private_door():
    @strategy
    def peeks(game):
        future = game._arena.relatives
        for t in game.rounds():
            weights = 1 + future[t] if t < len(future) else np.ones(game.assets)
            game.play(weights / weights.sum())

    assert set(failures(peeks)) == {"no look-ahead", "any horizon"}


def test_a_rate_tuned_to_the_horizon():
    @strategy
    def tuned(game):
        score = np.ones(game.assets)
        for _ in game.rounds():
            score *= (1 + game.play(score / score.sum())) ** len(game.rounds()) ** -0.5

    assert set(failures(tuned)) == {"any horizon"}


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("flat prices", lambda game, x: np.abs(x - 1) + (game.history.size == 0)),
        ("bankruptcies", lambda game, x: 1 / x),
        ("one asset", lambda game, x: 1 + x.sum() / (game.assets - 1) + x),
    ],
)
def test_a_division_by_zero_in_an_awkward_market(name, score):
    @strategy
    def fragile(game):
        x = np.ones(game.assets)
        for _ in game.rounds():
            weights = score(game, x)
            x = game.play(weights / weights.sum())

    assert "not finite" in failures(fragile)[name]


def test_a_strategy_for_named_assets_is_excused_only_where_they_are_missing():
    @strategy
    def sixty_forty(game):
        for _ in game.rounds():
            game.play({"S0": 0.6, "S3": 0.4})

    for rule in sixty_forty, "crp:weights=S0:3/S3:2":
        skipped = {verdict.check for verdict in check(rule, MARKET) if verdict.outcome == "skipped"}
        assert skipped == {"one asset", "guarantee"}
    assert "no asset 'S3'" in failures(sixty_forty, MARKET.select("S0,S1"))["valid weights"]


def ln_n(record):
    return record.guarantee(best_stock, np.log(record.assets))


@pytest.mark.parametrize("eta", [0, 1, 30])
def test_a_false_guarantee_that_ordinary_prices_would_not_expose(eta):
    @strategy(guarantee=ln_n)
    def claims(game):
        weights = equal(game)
        for _ in game.rounds():
            weights = weights * game.play(weights) ** eta + 1e-300
            weights /= weights.sum()

    found = failures(claims, random_market(400, 4, volatility=0.001))
    assert set(found) == (set() if eta == 1 else {"guarantee"})
    assert eta == 1 or "over the bound of" in found["guarantee"]


def smuggler(signal):
    """Holds the asset that a table made from the real prices ranks first on the date."""
    picks = signal.fillna(0).idxmax(axis=1).tolist()

    @strategy
    def smuggles(game):
        for t in game.rounds():
            game.play({picks[t]: 1} if picks[t] in game.names else equal(game))

    return smuggles


@pytest.mark.parametrize(
    ("window", "shift", "caught"),
    [(1, -1, True), (1, -2, True), (10, -1, True), (1, 0, False), (10, 0, False)],
)
def test_outside_data_with_and_without_the_shift(window, shift, caught):
    market = random_market(1000, 8)
    found = failures(smuggler(market.prices.pct_change(window).shift(shift)), market)
    assert set(found) == ({"no smuggled future"} if caught else set())


def test_buying_the_eventual_winner():
    market = random_market(100, 20)
    growth = market.prices.iloc[-1] / market.prices.iloc[0]

    @strategy
    def knows(game):
        best = growth.reindex(game.names).idxmax()
        for _ in game.rounds():
            game.play({best: 1})

    assert f"really ends richest: {growth.idxmax()}," in failures(knows, market)["no smuggled future"]
    assert not failures(f"crp:weights={growth.idxmax()}:1", market)


def test_no_alarm_for_a_strategy_that_predicts_honestly():
    noise = np.random.default_rng(0).normal(0, 0.02, (1000, 8))
    reverting = Market.from_prices(100 * np.exp(noise))
    honest = olmar.play(arena_of(reverting))
    assert leaning(honest.weights[:-1], reverting.relatives, range(1))[0] > 2 * ALARM
    assert not failures(olmar, reverting)


def test_no_alarm_for_shifted_outside_data_that_predicts():
    noise = np.random.default_rng(0).normal(0, 0.02, (2001, 8))
    trending = Market.from_relatives(np.exp(noise[1:] + 0.25 * noise[:-1]))
    honest = smuggler(trending.prices.pct_change())
    assert leaning(honest.play(arena_of(trending)).weights[:-1], trending.relatives, range(1))[0] > ALARM
    assert not failures(honest, trending)
    assert set(failures(smuggler(trending.prices.pct_change().shift(-1)), trending)) == {"no smuggled future"}


def test_no_alarm_for_olmar_on_nyse_o(classic):
    market = classic("nyse-o")
    assert not failures(olmar, market)
    assert not failures(run(market, olmar)[0].targets.set_axis(market.closes[:-1]), market)


def test_leaning_is_a_standard_score_under_heavy_tails_and_sticky_weights():
    generator = np.random.default_rng(0)
    scores = []
    for _ in range(200):
        weights = np.repeat(generator.dirichlet(np.full(5, 0.3), 10), 30, axis=0)
        scores += [
            *leaning(weights, np.exp(0.01 * generator.standard_t(2, (300, 5)).clip(-90, 90)), range(5))
        ]
    assert 0.85 < np.std(scores) < 1.15
    assert np.abs(scores).max() < ALARM - 1


def test_a_panel_and_a_market_with_cash_and_gaps():
    @strategy(panel="assets")
    def each_asset(game, assets: tuple[int, ...] = (0, -1)):
        assert game.names[game.cash] == "cash"
        for _ in game.rounds():
            game.prices(2)
            game.play(np.array([only(game, asset) for asset in assets]))

    prices = random_prices(70, 3)
    prices.iloc[:20, 1] = prices.iloc[30:33, 2] = np.nan
    assert not failures(each_asset, Market.from_prices(prices).with_cash(0.02))


def test_a_short_market_without_dates():
    verdicts = check(buy_and_hold, Market.from_relatives([[1.1, 0.9]]))
    assert [verdict.check for verdict in verdicts if verdict.outcome == "skipped"] == ["no smuggled future"]


LEAKY = """
import pandas as pd
from logwealth.strategies import strategy

RETURNS = pd.read_csv("prices.csv", index_col=0, parse_dates=True).pct_change().shift({shift}).fillna(0)
PICKS = RETURNS.to_numpy().argmax(axis=1)

@strategy
def yesterdays_winner(game):
    for t in game.rounds():
        game.play({{RETURNS.columns[PICKS[t]]: 1}})
"""


@pytest.mark.parametrize(("shift", "code"), [(0, 0), (-1, 1)])
def test_the_command_and_the_function_agree(cli, tmp_path, monkeypatch, shift, code):
    monkeypatch.chdir(tmp_path)
    MARKET.prices.to_csv("prices.csv")
    (tmp_path / "idea.py").write_text(LEAKY.format(shift=shift))
    shown = cli("check", "idea.py", "--file", "prices.csv")
    assert shown.code == code
    assert ("FAILED   no smuggled future" in shown.out) == bool(code)
    assert max(map(len, shown.out.splitlines())) <= 80
    assert json.loads(cli("check", "idea.py", "--file", "prices.csv", "--json").out)["passed"] == (not code)
    if code:
        with pytest.raises(ConformanceError, match="yesterdays-winner failed 'no smuggled future'"):
            check("idea.py", MARKET)
    else:
        check(tmp_path / "idea.py", MARKET)


@pytest.mark.parametrize(("shift", "found"), [(0, set()), (-1, {"no smuggled future"})])
def test_a_table_of_weights_with_and_without_a_leak(shift, found):
    ranks = MARKET.prices.pct_change().shift(shift).fillna(0).rank(axis=1)
    assert set(failures(ranks.div(ranks.sum(axis=1), axis=0))) == found


def test_a_rule_that_counts_assets_yet_to_list_fails_that_check_alone():
    @strategy
    def ranked(game, over_listed: bool = False):
        x = np.ones(game.assets)
        for _ in game.rounds():
            among = game.listed if over_listed else np.ones(game.assets, bool)
            ranks = np.zeros(game.assets)
            ranks[among] = x[among].argsort(kind="stable").argsort() + 1
            x = game.play(ranks / ranks.sum())

    market = random_market(100, 4)
    assert list(failures(ranked, market)) == ["no future listing"]
    assert not failures(ranked(over_listed=True), market)


@strategy
def leaning_on(game, name: str = "score"):
    for _ in game.rounds():
        weights = np.exp(np.nan_to_num(game.signal(name)))
        game.play(weights / weights.sum())


@pytest.mark.parametrize("shift", [0, -1, -3])
@pytest.mark.parametrize("kind", ["returns", "momentum", "market"])
def test_a_signal_with_a_forgotten_shift_is_named(kind, shift):
    prices = random_prices(700, 5)
    signal = prices / prices.shift(60 if kind == "momentum" else 1) - 1
    signal = (signal.mean(axis=1) if kind == "market" else signal).shift(shift)
    market = Market.from_prices(prices).with_signal("score", signal)
    found = failures(leaning_on, market.between(prices.index[100]))
    assert list(found) == ["honest signals"] * (shift < 0)
    assert not shift or "the signal score foresees" in found["honest signals"]


def test_redrawing_changes_only_the_future_of_a_signal():
    prices = random_prices(50, 3)
    market = Market.from_prices(prices).with_signal("score", prices).between(prices.index[10])
    same = redrawn(market, 5).signals["score"] == prices.to_numpy()
    assert same[:16].all()
    assert same[16:].mean() < 0.1


SLOW_SIGNALS = {
    "last month": (lambda p: p / p.shift(21), ""),
    "next month": (lambda p: p.shift(-21) / p, "21 rounds ahead"),
    "monthly, dated its end": (lambda p: p.resample("ME").last().pct_change(), ""),
    "monthly, dated the 1st": (lambda p: p.resample("MS").last().pct_change(), "of the coming period"),
}


@pytest.mark.parametrize(("make", "foreseen"), SLOW_SIGNALS.values(), ids=SLOW_SIGNALS)
def test_a_signal_that_leaks_a_month_is_named(make, foreseen):
    prices = random_prices(2000, 8)
    found = failures(leaning_on, Market.from_prices(prices).with_signal("score", make(prices), lag=0))
    assert list(found) == ["honest signals"] * bool(foreseen)
    assert foreseen in found.get("honest signals", "")


def test_a_signal_of_past_prices_is_honest_where_prices_revert():
    market = synthetic.mean_reverting(rounds=2000, assets=8)
    assert not failures(leaning_on, market.with_signal("score", np.log(market.prices)))


def test_a_faint_edge_over_many_assets_is_no_forgotten_shift():
    prices = random_prices(1000, 150)
    coming = np.log(prices).diff().shift(-1)
    signal = 0.05 * coming / coming.std() + np.random.default_rng(7).normal(size=prices.shape)
    calls = (np.sign(signal.diff()) * np.sign(coming)).mean(axis=1).dropna()
    assert calls.mean() / calls.sem() > 7
    assert not failures(leaning_on, Market.from_prices(prices).with_signal("score", signal))


@pytest.mark.parametrize("dated", [True, False])
def test_a_strategy_may_count_on_the_history_that_its_market_has(dated):
    @strategy
    def looks_back(game):
        for _ in game.rounds():
            assert len(game.prices(100)) == 100 and np.isfinite(game.signal("score", 100)).all()
            game.play(game.listed / game.listed.sum())

    prices = random_prices(160, 4)
    prices = prices if dated else prices.reset_index(drop=True)
    market = Market.from_prices(prices).with_signal("score", pd.Series(1.0, prices.index))
    assert not failures(looks_back, market.between(prices.index[100]))


def test_outside_data_need_not_cover_invented_dates():
    prices = random_prices(80, 3)
    outlook = pd.Series(0.5, prices.index)

    @strategy(margin=True)
    def timed(game):
        for _ in game.rounds():
            game.play(outlook[game.date] * game.listed / game.listed.sum())

    market = Market.from_prices(prices)
    assert not failures(timed, market)
    outlook = outlook[:-1]
    assert list(failures(timed, market)) == ["valid weights"]
