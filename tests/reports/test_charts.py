"""Each chart draws the figures that the results report."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices
from matplotlib import pyplot
from matplotlib.figure import Figure

from logwealth import reports
from logwealth.backtest import run
from logwealth.data import Market, dataset
from logwealth.reports import ReportError
from logwealth.strategies import weights_table

CHARTS = {name for name in reports.__all__ if name.startswith("plot_")}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def line(ax, label):
    return next(drawn for drawn in ax.lines if drawn.get_label() == label)


def words(ax):
    return " ".join([ax.get_title("left"), *(text.get_text() for text in ax.texts)])


@pytest.mark.parametrize("name", sorted(CHARTS - {"plot_paths", "plot_sensitivity"}))
def test_a_chart_draws_on_the_axes_given_and_inside_its_figure(name, case):
    figure, settings = Figure(), dict.copy(matplotlib.rcParams)
    ax = figure.add_subplot()
    result = case("long_short")[0] if name == "plot_capacity" else case("two_assets")["mixture"]
    assert getattr(reports, name)(result, ax) is ax
    assert ax.has_data() and figure.axes == [ax]
    assert ax.get_tightbbox().x1 <= figure.bbox.x1
    assert dict.copy(matplotlib.rcParams) == settings


def test_a_crash_of_one_round_in_100_000_is_drawn_to_its_depth():
    relatives = np.exp(np.random.default_rng(0).normal(1e-4, 1e-4, (100_000, 1)))
    relatives[54_321:54_323, 0] = 0.25, 4
    result = run(Market.from_relatives(relatives), "buy-and-hold")[0]
    drawn = line(reports.plot_drawdown(result), "buy-and-hold").get_ydata()
    assert len(drawn) < 1000 and -drawn.min() == result.max_drawdown == pytest.approx(0.75, abs=1e-3)
    assert line(reports.plot_regret(result), "buy-and-hold").get_ydata()[-1] == result.regret.iloc[-1]
    wealth = line(reports.plot_wealth(result), "buy-and-hold").get_ydata()
    assert result.wealth.iloc[54_321] in wealth


def test_wealth_is_on_a_log_scale_with_hindsight_dashed(case):
    results = case("wealth_of_1e18")
    ax = reports.plot_wealth(results)
    assert ax.get_yscale() == "log" and "1e18" in [label.get_text() for label in ax.get_yticklabels()]
    assert line(ax, "buy-the-loser").get_ydata()[-1] == pytest.approx(results[2].final_wealth)
    assert [line(ax, name).is_dashed() for name in ("best-stock (hindsight)", "buy-and-hold")] == [
        True,
        False,
    ]


def test_wealth_beyond_a_float_meets_its_own_ticks(case):
    ax = reports.plot_wealth(case("beyond_floats"))
    tick = dict(zip((label.get_text() for label in ax.get_yticklabels()), ax.get_yticks(), strict=True))[
        "1e1000"
    ]
    digits = 1000 * np.log(line(ax, "uniform-crp").get_ydata()[-1]) / np.log(tick)
    assert digits == pytest.approx(4000 * np.log10(1.25))


def test_ln_n_is_promised_only_to_those_it_covers():
    market = random_market()
    assert "a promise for buy-and-hold, on paper" in words(reports.plot_regret(run(market)))
    assert "ln N" not in words(reports.plot_regret(run(market, against="S0")))
    for results in (
        run(market, ["expert-weighted", "buy-and-hold:prior=S0:9/S1:1"]),
        run(market, against="best-crp"),
    ):
        ax = reports.plot_regret(results)
        assert "reference only" in words(ax) and "promise for" not in words(ax)
        assert line(ax, "ln N").get_ydata()[0] == np.log(4)


def test_a_guarantee_is_drawn_on_paper_against_its_own_comparator():
    result = run(random_market(), "fixed-share", cost_bps=100)[0]
    ax = reports.plot_guarantee(result)
    assert "best-switching" in words(ax)
    assert np.array_equal(line(ax, "regret").get_ydata(), result.guarantee.regret)
    assert np.array_equal(line(ax, "bound").get_ydata(), result.guarantee.bound)


def test_the_timeline_shows_who_was_held_between_which_closes():
    market = Market.from_relatives([[2, 1], [2, 1], [1, 3], [2, 1]], assets=["A", "B"])
    ax = reports.plot_switching(run(market, "buy-and-hold"))
    bars = [[tuple(path.get_extents().intervalx) for path in row.get_paths()] for row in ax.collections[:2]]
    assert bars == [[(0, 2), (3, 4)], [(2, 3)]]
    assert [text.get_text() for text in ax.texts[:2]] == ["A", "B"] and "24.00" in words(ax)


def test_holdings_are_the_largest_five_and_the_others(case):
    result = case("five_hundred_assets")["buy-and-hold"]
    ax = reports.plot_holdings(result)
    largest = result.weights.mean().nlargest(5)
    assert [band.get_label() for band in ax.collections] == [*largest.index, "495 others"]
    for band, mean in zip(ax.collections, largest, strict=False):
        x, y = band.get_paths()[0].vertices.T
        area = abs(np.sum((x - x[0]) * np.roll(y, 1) - y * np.roll(x - x[0], 1))) / 2
        assert area / np.ptp(x) == pytest.approx(mean, rel=0.01)
    assert ax.get_ylim()[1] < 0.05


def test_the_cost_curve_crosses_buy_and_hold_at_the_ring(case):
    results = case("wealth_of_1e18")
    ax = reports.plot_costs(results)
    costs, wealth = line(ax, "buy-the-loser").get_data()
    ring = ax.lines[-1].get_xdata()[0]
    assert ring == results[2].break_even_bps
    assert np.interp(ring, costs, np.log(wealth)) == pytest.approx(results[0].final_log_wealth, abs=0.02)


def test_turnover_over_time_averages_to_the_reported_one():
    result = run(random_market(320), "uniform-crp")[0]
    assert line(reports.plot_turnover(result), "uniform-crp").get_ydata().mean() == pytest.approx(
        result.turnover
    )


def test_a_chart_with_nothing_to_show_says_why(case):
    results = case("five_rounds")
    with pytest.raises(ReportError, match="declares no guarantee"):
        reports.plot_guarantee(results["uniform-crp"])
    with pytest.raises(ReportError, match="no mixture"):
        reports.plot_experts(results[0])
    with pytest.raises(ReportError, match=r"results\[0\]"):
        reports.plot_holdings(results)


def test_a_ruined_comparator_ends_in_a_cross_and_not_along_the_floor():
    prices = random_prices(40, 2)
    prices.iloc[20:, 1] = [0] + [np.nan] * 20
    ax = reports.plot_wealth(run(prices, "buy-and-hold", against="S1"))
    assert list(np.isnan(line(ax, "S1 (benchmark) (ruined)").get_ydata())) == [False] * 21 + [True] * 20
    assert sum(drawn.get_marker() == "x" for drawn in ax.lines) == 1


def test_a_chart_of_its_own_and_page_one_are_figures_of_pyplots(case):
    results = case("five_rounds")
    assert reports.plot_wealth(results).figure is pyplot.gcf()
    page = results.plot(title="Five days")
    assert page is pyplot.gcf() and page.texts[0].get_text() == "Five days" and len(page.axes) == 2


@pytest.mark.parametrize("spell", [1, 3, 40])
def test_all_in_all_out_timing_is_drawn_as_it_was_held(spell):
    market = random_market(4000, 1).with_cash()
    invested = np.arange(4001) // spell % 2
    table = pd.DataFrame({"S0": invested, "cash": 1 - invested}, market.closes)
    ax = reports.plot_holdings(run(market, weights_table(table))[0])
    levels = np.concatenate([path.vertices[:, 1] for band in ax.collections for path in band.get_paths()])
    assert set(levels.round(9)) == {0, 1}
    if spell == 40:  # Few enough to draw every change at its own close.
        steps = np.unique(ax.collections[0].get_paths()[0].vertices[:, 0])
        assert list(steps) == list(matplotlib.dates.date2num(market.closes[::40]))


def test_shorts_are_drawn_below_zero_and_exposure_adds_up(case):
    result = case("long_short")["130/30"]
    bands = {
        band.get_label(): band.get_paths()[0].vertices[:, 1]
        for band in reports.plot_holdings(result).collections
    }
    assert bands["S2"].max() == 0 > bands["S2"].min() and bands["S1"].max() > 1.25
    ax = reports.plot_exposure(result)
    first = [line(ax, side).get_ydata()[0] for side in ("long", "short", "gross", "net")]
    assert first == pytest.approx([1.3, 0.3, 1.6, 1])


def test_value_is_drawn_with_what_was_paid_in(case):
    results = case("long_short")
    ax = reports.plot_value(results)
    assert line(ax, "130/30").get_ydata()[-1] == results[0].value.iloc[-1]
    months = results.market.closes[:-1].to_period("M").nunique()
    assert line(ax, "paid in").get_ydata()[-1] == 3e9 + 1e6 * (months - 1)


def test_the_cost_chart_plays_again_a_strategy_that_reads_the_cost():
    market = dataset("sample").between("2020-01-01")
    drawn = line(reports.plot_costs(run(market, "tco")), "tco").get_ydata()[-1]
    assert drawn == pytest.approx(run(market, "tco", cost_bps=50)[0].final_wealth)
