"""The authors' toolbox against textbook methods and pandas, called from Python and from compiled code."""

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices

from logwealth.backtest import check, run
from logwealth.data import Market
from logwealth.strategies import StrategyError, strategy, toolbox
from logwealth.strategies.toolbox import covariance, log_optimal, minimise_quadratic, project, push


def test_the_projection_equals_the_sorting_method_and_leaves_its_input():
    for v in np.random.default_rng(0).normal(size=(50, 7)):
        before, ordered = v.copy(), np.sort(v)[::-1]
        level = ((ordered.cumsum() - 1) / np.arange(1, 8)).max()
        assert project(v) == pytest.approx(np.maximum(v - level, 0), abs=1e-14)
        assert (v == before).all()


def test_lists_integers_and_pandas_objects_are_taken_by_position():
    assert project([1, 0, 1]).tolist() == [0.5, 0, 0.5]
    scores = pd.Series({"B": 0.2, "A": np.nan, "C": 0.4})
    assert project(scores, among=scores.notna()) == pytest.approx([0.4, 0, 0.6])
    table = random_prices(30, 4).pct_change().iloc[1:]
    assert covariance(table) == pytest.approx(table.cov().to_numpy(), rel=1e-12)


def test_log_optimal_bets_on_horses_in_proportion_to_their_wins():
    race = np.repeat(np.diag([2.0, 7, 30]), [5, 3, 2], axis=0)
    assert log_optimal(race) == pytest.approx([0.5, 0.3, 0.2], abs=1e-9)
    race[:, 1] = np.nan
    assert log_optimal(race, np.array([True, False, True])) == pytest.approx([5 / 7, 0, 2 / 7], abs=1e-9)
    assert log_optimal(race[:0], [True, False, True]).tolist() == [0.5, 0, 0.5]


def test_the_quadratic_of_uncorrelated_assets():
    a = np.diag([1.0, 2, 4, np.nan])
    among = [True, True, True, False]
    assert minimise_quadratic(a, among=among) == pytest.approx([4 / 7, 2 / 7, 1 / 7, 0])
    assert minimise_quadratic(a, most=0.4, among=among) == pytest.approx([0.4, 0.4, 0.2, 0])
    assert minimise_quadratic(a, most=1 / 3, among=among) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])
    assert minimise_quadratic(np.eye(3), [0.5, 0.9, -1]) == pytest.approx([0.3, 0.7, 0])
    assert minimise_quadratic([[2, 5], [-5, 2]]) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_windows_equal_pandas_where_values_are_missing(size):
    rng = np.random.default_rng(size)
    table = pd.DataFrame(rng.normal(size=(40, 3))).mask(rng.random((40, 3)) < 0.3)
    window = toolbox.rolling_window(size, 3)
    for t in range(41):
        recent = table.iloc[max(0, t - size) : t]
        np.testing.assert_array_equal(toolbox.window_rows(window), recent)
        for name, theirs in {"count": "count", "sum": "sum", "mean": "mean", "variance": "var"}.items():
            ours = getattr(toolbox, f"window_{name}")(window)
            np.testing.assert_allclose(ours, getattr(recent, theirs)(), atol=1e-12)
            ours[:] = 9  # It is a copy.
        if t < 40:
            push(window, table.iloc[t])


def test_a_window_recovers_from_an_infinity():
    window = toolbox.rolling_window(2, 1)
    sums = [(push(window, [value]), toolbox.window_sum(window)[0])[1] for value in (1, -np.inf, 2, 3)]
    assert sums == [1, -np.inf, -np.inf, 5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: project(np.eye(2)), "expected a vector"),
        (lambda: project(1.0), "expected a vector"),
        (lambda: project([]), "no asset to choose"),
        (lambda: project([1, np.nan]), "finite numbers"),
        (lambda: project([1, 2, 3], [True, False]), "true or false for each asset"),
        (lambda: project([1, 2, 3], [2, 0, 1]), "true or false for each asset"),
        (lambda: project([1, 2], [False, False]), "no asset to choose"),
        (lambda: log_optimal([1.0, 1.1]), "expected a table"),
        (lambda: log_optimal([[0.01, -0.02]]), "price relatives"),
        (lambda: minimise_quadratic(np.ones((2, 3))), "square"),
        (lambda: minimise_quadratic(np.eye(3), [1, 2]), "square"),
        (lambda: minimise_quadratic(np.eye(3), most=0.3), "too few assets"),
        (lambda: minimise_quadratic(covariance(np.ones((1, 3)))), "finite numbers"),
        (lambda: toolbox.rolling_window(0, 3), "at least 1"),
        (lambda: toolbox.rolling_window(10**12, 3), "GB of working memory"),
        (lambda: push(toolbox.rolling_window(5, 3), [1, 2]), "one value for each"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(StrategyError, match=message):
        call()


def everything(game, window=10):
    past = toolbox.rolling_window(window, game.assets)
    for _ in game.rounds():
        ready = game.listed & (toolbox.window_count(past) == window)
        if ready.any():
            rows = toolbox.window_rows(past)
            weights = minimise_quadratic(covariance(rows), toolbox.window_mean(past) / 9, among=ready)
            weights += log_optimal(rows, ready) + toolbox.window_sum(past) * toolbox.window_variance(past)
            game.play(project(weights / 2, ready))
        else:
            game.play(project(log_optimal(game.history[-3:])))
        push(past, game.observed)


def test_compiled_strategies_get_the_same():
    prices = random_prices(60, 5)
    prices.iloc[:20, 1] = prices.iloc[45:, 2] = np.nan
    plain, compiled = (
        run(Market.from_prices(prices), strategy(compiled=compiled)(everything))[0].record.weights
        for compiled in (False, True)
    )
    assert compiled == pytest.approx(plain, abs=1e-9)
    assert plain[30:, 1].any()


def test_a_plain_strategy_built_from_it_conforms():
    @strategy
    def ascent(game):
        weights = np.zeros(game.assets)
        for _ in game.rounds():
            weights = project(weights, game.listed)
            weights = weights + 0.05 * game.play(weights)

    check(ascent, random_market(80, 4))


def test_a_compiled_strategy_gets_the_message_and_its_line():
    @strategy(compiled=True)
    def confused(game):
        for _ in game.rounds():
            game.play(project(game.history))

    with pytest.raises(StrategyError, match=r"(?s)expected a vector.*project\(game.history\)"):
        run(random_market(5, 2), confused)
