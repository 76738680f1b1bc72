"""A comparison's cells, against `run`, SciPy and the field's published figures."""

import json
import math
import os
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from markets import hostile_markets, random_market, random_prices
from numpy.testing import assert_allclose
from scipy import stats

from logwealth.backtest import METRICS, BacktestError, compare, risk_summary, run
from logwealth.data import Market, synthetic
from logwealth.strategies import best_stock, olmar, strategy
from logwealth.strategies.maths.compiler import FOLDER

RAGGED = random_prices(90, 4, seed=2)
RAGGED.iloc[:20, 1] = RAGGED.iloc[60:, 2] = RAGGED.iloc[40:43, 3] = np.nan
MARKETS = {"full": random_market(300, 3), "ragged": Market.from_prices(RAGGED)}
RULES = ["olmar", "buy-and-hold", "best-stock", "olmar+cap:most=0.6"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cost_bps": 20, "rebalance": "weekly", "delay": 1, "against": "s0"},
        {"capital": 1e4, "fee": 1, "deposits": "100/monthly", "band": 0.05, "against": "uniform-crp"},
    ],
)
def test_each_cell_is_a_run(options):
    found = compare(MARKETS, RULES, **options)
    assert list(found.table()) == list(MARKETS)
    assert list(found.table().index) == RULES
    for name, market in MARKETS.items():
        results, cells = run(market, RULES, **options), found.cells.xs(name, level="market")
        for expected in results.summary(), risk_summary(results):
            shared = [metric for metric in METRICS if metric in expected]
            assert_allclose(cells[shared], expected.loc[RULES, shared].astype(float), rtol=1e-12)
        assert cells["held"].tolist() == [r.guarantee.held if r.guarantee else pd.NA for r in results]
        for result in results:
            kept = found.over_time(result.name)[name].dropna()
            assert kept.index[-1] == market.rounds
            assert kept.tolist() == result.regret.iloc[kept.index - 1].tolist()


def test_the_fields_metrics_against_scipy():
    market = MARKETS["full"]
    own, held = (result.returns for result in run(market, ["pamr", "buy-and-hold"]))
    cell, fit = compare([market], "pamr").cells.iloc[0], stats.linregress(held, own)
    assert cell["mean_excess_return"] == pytest.approx(own.mean() - held.mean())
    assert cell["win_ratio"] == (own >= held - 1e-15).mean()
    yearly = math.sqrt(market.rounds_per_year)
    assert cell["information_ratio"] == pytest.approx((own - held).mean() / (own - held).std() * yearly)
    assert cell["alpha_p"] == pytest.approx(stats.t.sf(fit.intercept / fit.intercept_stderr, 298))


def test_olmar_on_nyse_o_has_both_sharpe_ratios(classic):
    cell = compare(classic("nyse-o"), "olmar").cells.iloc[0]
    assert cell[["olps_sharpe", "sharpe"]].tolist() == pytest.approx([8.46, 3.34], abs=0.005)


def test_run_time_is_that_of_the_game(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])

    def promise(record):
        now[0] += 1000

    @strategy(guarantee=promise)
    def ticking(game):
        for _ in game.rounds():
            now[0] += 1
            game.play(np.full(game.assets, 1 / game.assets))

    times = compare(MARKETS, [ticking, best_stock], workers=1).table("run-time")
    assert times.loc["ticking"].tolist() == [301, 91]
    assert times.loc["best-stock"].isna().all()


@strategy
def picky(game, fatal=False):
    if game.assets == 4:
        os._exit(1) if fatal else 1 / 0
    for _ in game.rounds():
        game.play(np.full(game.assets, 1 / game.assets))


def test_a_failing_cell_spoils_no_other(caplog):
    found = compare(MARKETS, [picky, olmar], workers=1)
    assert list(found.failures) == [("picky", "ragged")]
    assert "ZeroDivisionError" in found.table("error").loc["picky", "ragged"]
    assert "1 of 4 runs failed" in caplog.text
    assert found.table().isna().to_numpy().tolist() == [[False, True], [False, False]]
    assert found.to_latex().splitlines()[4].endswith(r"& -- \\")
    json.dumps(found.to_dict(), allow_nan=False)
    with pytest.raises(BacktestError, match=r"(?s)Every run failed.*ZeroDivisionError"):
        compare(RAGGED, picky)


def test_nor_does_a_market_that_the_options_do_not_fit():
    found = compare(MARKETS, "olmar", against="S3")
    assert "S3" in found.failures["olmar", "full"]
    assert found.table().notna().to_numpy().tolist() == [[False, True]]


def test_nor_does_a_crash_among_many_paths(monkeypatch):
    monkeypatch.setenv("LOGWEALTH_CACHE", str(FOLDER.parent))
    paths = [synthetic.iid(20, 4 if seed == 60 else 2, seed=seed) for seed in range(64)]
    fatal = strategy(
        lambda game: os._exit(1) if game.assets == 4 else [game.play([1, 0]) for _ in game.rounds()]
    )
    found = compare(paths, [olmar, fatal], workers=2)
    assert [market for _, market in found.failures] == [list(found.markets)[60]]
    assert found.table().loc["olmar"].equals(compare(paths, olmar).table().loc["olmar"])


def test_latex_escapes_names_and_marks_the_best_that_could_be_played():
    up = Market.from_relatives(np.tile([1.0, 3.0], (1000, 1)))
    rules = [olmar(epsilon=0).named("[a_b] & 5%"), "crp:weights=0.75/0.25", "best-stock"]
    found = compare({"S&P_500": up, "flat": Market.from_relatives([[1.2, 1.0]])}, rules)
    assert found.to_latex().splitlines() == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"Strategy & S\&P\_500 & flat \\",
        r"\midrule",
        r"{[}a\_b] \& 5\% & $\mathbf{1.07 \times 10^{301}}$ & $1.10$ \\",
        r"crp:weights=0.75/0.25 & $1.23 \times 10^{176}$ & $\mathbf{1.15}$ \\",
        r"best-stock (hindsight) & $1.32 \times 10^{477}$ & $1.20$ \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
    drawdowns = compare(MARKETS, ["olmar", "uniform-crp"])
    least = drawdowns.table("max_drawdown").min()
    assert all(rf"\mathbf{{{100 * one:.1f}\%}}" in drawdowns.to_latex("max_drawdown") for one in least)
    assert "mathbf" not in drawdowns.to_latex("beta")


def test_paths_made_on_demand_equal_a_list_and_keep_no_weights():
    paths, rules = synthetic.paths(synthetic.iid, 70, 2000, 20), ["buy-and-hold", "olmar"]
    listed = compare(list(paths), rules)
    tracemalloc.start()
    found = compare(paths, rules, workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(found.table("regret"), listed.table("regret"), rtol=0)
    assert peak < 25 * paths[0].relatives.nbytes
    regret, bound = (found.over_time("buy-and-hold", curve) for curve in ("guarantee_regret", "bound"))
    assert regret.shape == (250, 70)
    assert_allclose(bound, math.log(20))
    assert found.summary("regret").loc["buy-and-hold", "most"] == regret.iloc[-1].max()


@settings(max_examples=15)
@given(hostile_markets(), hostile_markets())
@pytest.mark.filterwarnings("error")
def test_wild_markets_and_ruin(one, other):
    found = compare([one, other], ["olmar", "buy-and-hold"], cost_bps=10)
    assert not found.failures
    assert found.cells["held"].all()
    json.dumps(found.to_dict(), allow_nan=False)
    assert all("nan" not in found.to_latex(metric) for metric in METRICS)
    found.summary()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare({}, "olmar"), "no market"),
        (lambda: compare(["djia"], "olmar"), "must be a Market"),
        (lambda: compare(MARKETS, []), "no strategy"),
        (lambda: compare(MARKETS, "olmar", cost=5), "cost_bps"),
        (lambda: compare(MARKETS, "olmar").table("sharp"), "Did you mean sharpe"),
        (lambda: compare(MARKETS, "olmar").over_time("olmr"), "Did you mean olmar"),
    ],
)
def test_a_mistake_gets_one_message(call, message):
    with pytest.raises(BacktestError, match=message):
        call()


def test_a_notebook_sees_a_table_with_names_as_text():
    html = compare({"<b>": MARKETS["full"]}, ["olmar", "best-stock"])._repr_html_()
    assert "&lt;b&gt;" in html
    assert "best-stock (hindsight)" in html


def test_a_strategy_is_never_shown_an_empty_market_that_it_was_not_given():
    fewest = []

    @strategy
    def equal(game):
        for _ in game.rounds():
            fewest.append(game.listed.sum())
            game.play(game.listed / game.listed.sum())

    halved = RAGGED.iloc[:, [0, 2]]
    compare([RAGGED, halved], equal, workers=1)
    compare([halved], equal, workers=1)
    assert min(fewest) == 1


def test_a_tiny_p_value_is_shown_as_a_limit():
    steps = np.random.default_rng(0).normal([0.01, -0.01], 0.01, (300, 2))
    found = compare(
        {"one": Market.from_relatives(1 + steps)}, "buy-and-hold", against="uniform-crp", workers=1
    )
    assert "{<}0.0001" in found.to_latex("alpha_p")
