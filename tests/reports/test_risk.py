"""Risk figures against quantstats, SciPy and worked examples."""

import numpy as np
import pandas as pd
import pytest
from markets import random_market
from quantstats import stats
from scipy.stats import linregress

from logwealth.backtest import risk, run
from logwealth.backtest.risk import alpha_beta, cost_curve, one_day_late, risk_summary, yearly_returns
from logwealth.data import Market, dataset
from logwealth.strategies import weights_table


@pytest.fixture(scope="module")
def results():
    return run(dataset("sample").between("2005-01-01"), cost_bps=10)


@pytest.mark.parametrize("name", ["best-stock", "fixed-share", "uniform-crp"])
def test_quantstats_agrees(results, name):
    result, ours = results[name], risk_summary(results).loc[name]
    returns, year = result.returns, {"periods": results.market.rounds_per_year}
    greeks = stats.greeks(returns, results["buy-and-hold"].returns, **year)
    theirs = {
        "volatility": stats.volatility(returns, **year),
        "sharpe": stats.sharpe(returns, **year),
        "sortino": stats.sortino(returns, **year),
        "max_drawdown": -stats.max_drawdown(returns),
        "calmar": stats.calmar(returns, **year),
        "alpha": greeks["alpha"],
        "beta": greeks["beta"],
    }
    assert ours[list(theirs)].to_dict() == pytest.approx(theirs, rel=1e-9)
    assert result.cagr == pytest.approx(stats.cagr(returns, **year), rel=1e-9)
    assert result.final_wealth == pytest.approx(1 + stats.comp(returns), rel=1e-9)
    by_year = stats.monthly_returns(returns)["EOY"]
    assert yearly_returns(result).to_numpy() == pytest.approx(by_year.to_numpy(), rel=1e-9)
    assert list(yearly_returns(result).index) == [int(year) for year in by_year.index]


def test_the_t_statistic_is_that_of_least_squares(results):
    own, held = results["uniform-crp"].returns, results["buy-and-hold"].returns
    fit = linregress(held, own)
    assert alpha_beta(own, held, 252).alpha_t == pytest.approx(fit.intercept / fit.intercept_stderr)


def test_what_is_undefined_is_nan(results):
    itself = risk_summary(results).loc["buy-and-hold"]
    assert (itself["alpha"], itself["beta"]) == pytest.approx((0, 1)) and np.isnan(itself["alpha_t"])
    steady = risk_summary(run(Market.from_relatives([[1.01]] * 9), "buy-and-hold")).iloc[0]
    assert steady[["sharpe", "sortino", "calmar", "alpha", "beta", "alpha_t"]].isna().all()


def test_years_without_dates_and_after_a_ruin():
    market = Market.from_relatives([[2, 1], [3, 1], [0.5, 1], [0, 1], [1, 1]], rounds_per_year=2)
    by_year = yearly_returns(run(market, "crp:weights=1/0")[0])
    pd.testing.assert_series_equal(by_year, pd.Series([5, -1, np.nan], [1, 2, 3]), check_names=False)


def test_other_frictions_give_what_a_new_run_gives():
    def played(**frictions):
        return run(random_market(), "expert-weighted:eta=9", rebalance="weekly", **frictions)[0]

    result = played(cost_bps=5, delay=1)
    expected = {cost: played(cost_bps=cost, delay=1).final_log_wealth for cost in (0, 5, 50)}
    assert cost_curve(result, [0, 5, 50]).to_dict() == expected
    assert (
        one_day_late(result).final_wealth == played(cost_bps=5, delay=2).final_wealth != result.final_wealth
    )


def held(returns, dates=None, **options):
    """The result of holding one asset with these returns."""
    prices = pd.DataFrame({"A": np.cumprod([100, *np.add(returns, 1)])}, dates)
    return run(Market.from_prices(prices, trust_prices=True), "buy-and-hold", **options)[0]


def test_the_tear_sheets_figures_agree_with_quantstats():
    market = dataset("sample").between("2005-01-01")
    results = run(market.select(["KO", "XOM", "JPM"]), "uniform-crp", against=market.prices["PG"], cost_bps=5)
    result, ours, year = results[0], risk_summary(results).iloc[0], market.rounds_per_year
    returns, index = result.returns, market.prices["PG"].pct_change().iloc[1:]
    theirs = {
        "beta": stats.greeks(returns, index)["beta"],
        "information_ratio": stats.information_ratio(returns, index) * np.sqrt(year),
        "tracking_error": stats.volatility(returns - index, periods=year),
        "expected_shortfall": -stats.cvar(returns, method="historical"),
        "value_at_risk": -returns.quantile(0.05),
    }
    assert ours[list(theirs)].to_dict() == pytest.approx(theirs, rel=1e-9)
    months = stats.monthly_returns(returns, eoy=False).to_numpy()
    assert risk.monthly_returns(result).to_numpy() == pytest.approx(months, abs=1e-12)
    sharpe = stats.rolling_sharpe(returns, rolling_period=252, periods_per_year=year)
    assert list(risk.rolling_sharpe(result, 252)) == pytest.approx(list(sharpe), nan_ok=True)
    beta = stats.rolling_greeks(returns, index, 252)["beta"]
    assert list(risk.rolling_beta(result, 252)) == pytest.approx(list(beta), nan_ok=True)
    falls = stats.drawdown_details(stats.to_drawdown_series(returns)).nsmallest(5, "max drawdown")
    worst = risk.worst_drawdowns(result)
    assert list(worst["depth"]) == pytest.approx(list(-falls["max drawdown"] / 100))
    assert list(worst["trough"]) == list(pd.to_datetime(falls["valley"]))
    # quantstats dates a drawdown by its first and last days under water.
    assert list(market.closes[market.closes.get_indexer(worst["peak"]) + 1]) == list(
        pd.to_datetime(falls["start"])
    )


def test_capture_and_the_information_ratio_by_hand():
    own, index = np.array([0.21, 0.0, -0.05, 0.3]), np.array([0.44, 0.0001, -0.2, 0.0])
    assert risk.capture(own, index) == pytest.approx((0.1 / (np.sqrt(1.44 * 1.0001) - 1), 0.25))
    assert np.isnan(risk.capture(own[:2], index[:2])[1])
    # Leads of 1%, 2% and 3% a quarter: 8% a year, with a tracking error of 2%.
    assert risk.information_ratio([0.02, 0.02, 0.05], [0.01, 0.0, 0.02], 4) == pytest.approx(4)


def test_tail_losses_by_hand_and_undiluted_by_days_in_cash():
    assert risk.tail_losses(np.arange(-20, 21) / 100) == pytest.approx((0.18, 0.19))
    assert risk.tail_losses(np.r_[-0.1, -0.2, np.zeros(98)]) == pytest.approx((0, 0.06))
    assert np.isnan(risk.tail_losses(np.zeros(19))).all()


def test_drawdowns_by_hand():
    worst = risk.worst_drawdowns(held([-0.1, 1 / 9, 1, -0.5, 0.2, 1, -0.25]))
    expected = [[0.5, 3, 4, 6, 3], [0.25, 6, 7, np.nan, 1], [0.1, 0, 1, 2, 2]]
    assert worst.to_numpy() == pytest.approx(np.array(expected), nan_ok=True)
    assert risk.worst_drawdowns(held([0.1, 0.1])).empty


def test_trailing_returns_count_whole_months_at_a_months_end():
    month_ends = pd.date_range("2020-02-01", "2023-04-30", freq="BME")
    found = risk.trailing_returns(held([0.01] * (len(month_ends) - 1), month_ends))
    months = {"1m": 1, "3m": 3, "ytd": 4, "1y": 12, "3y": 12, "5y": np.nan, "10y": np.nan}
    assert found.to_dict() == pytest.approx({k: 1.01**n - 1 for k, n in months.items()}, nan_ok=True)
    days = pd.date_range("2023-12-20", "2024-03-15")
    found = risk.trailing_returns(held([0.001] * (len(days) - 1), days)).dropna()
    assert found.to_dict() == pytest.approx({"1m": 1.001**29 - 1, "ytd": 1.001**75 - 1})


def test_contributions_by_hand_and_in_a_ruin():
    market = Market.from_relatives([[1.2, 0.9], [1.0, 1.1]], assets=["A", "B"])
    assert risk.contributions(run(market, "uniform-crp", capital=100)[0]).to_dict() == pytest.approx(
        {"A": 10, "B": -5 + 5.25}
    )
    market = Market.from_relatives([[1.1, 4.0], [1.0, 1.1]], assets=["A", "B"]).with_risk_free(0)
    short = run(market, weights_table(pd.DataFrame({"A": [1.0], "B": [-1.0]}), margin=True), capital=100)[0]
    assert short.final_wealth == 0 and risk.contributions(short).sum() == pytest.approx(-100)


def test_contributions_interest_and_costs_explain_the_value():
    market = random_market(120, 3).with_risk_free(0.04)
    table = pd.DataFrame({"S0": 0.9, "S1": 0.6, "S2": -0.3}, market.closes[::10])
    terms = {"cost_bps": 20, "capital": 1e5, "deposits": "900/monthly", "fee": 2, "borrow_bps": 300}
    result = run(market, weights_table(table, margin=True), **terms)[0]
    flows = result.statement[["deposits", "interest"]].to_numpy().sum() - result.costs.to_numpy().sum()
    assert 1e5 + flows + risk.contributions(result).sum() == pytest.approx(result.value.iloc[-1], abs=1e-6)
