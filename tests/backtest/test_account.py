"""The account by worked examples, and what it refuses."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from broker import scripted
from markets import random_market, random_prices

from logwealth.backtest import (
    BacktestError,
    Frictions,
    capacity,
    compare,
    cost_curve,
    risk,
    risk_summary,
    run,
    sweep,
)
from logwealth.backtest.sweeps import luck
from logwealth.data import Market, dataset
from logwealth.strategies import StrategyError, mixture, strategy, weights_table

YEARS = pd.DatetimeIndex(pd.Timestamp("2020-01-01") + pd.Timedelta(days=365.25) * np.arange(4))


def yearly(**prices):
    return Market.from_prices(pd.DataFrame(prices, YEARS[: len(prices["A"])]), trust_prices=True)


def fixed(*weights):
    return scripted(np.array([weights], float), margin=True)


def liquid(market, volume=1e7):
    return market.with_signal("volume", pd.DataFrame(volume, market.closes, list(market.assets)))


def test_debt_and_shorts_pay_for_a_year():
    market = yearly(A=[10, 11], B=[10, 9]).with_risk_free(0.04)
    result = run(market, fixed(2, -0.5), capital=100, borrow_bps=300, margin_bps=100)[0]
    expected = {"start": 100, "gains": 25, "interest": -2, "borrow": 1.5, "margin": 0.5, "value": 121}
    assert result.statement.iloc[0].to_dict() == pytest.approx(dict.fromkeys(result.statement, 0) | expected)
    assert result.exposure.iloc[0].to_dict() == {
        "long": 2,
        "short": 0.5,
        "gross": 2.5,
        "net": 1.5,
        "cash": -0.5,
    }


def test_a_short_of_the_cash_asset_is_debt():
    market = yearly(A=[10, 11]).with_cash(0.04)
    explicit, implicit = run(market, [fixed(2, -1), fixed(2, 0)], borrow_bps=900, margin_bps=100)
    assert explicit.final_wealth == pytest.approx(1.15) == implicit.final_wealth
    assert explicit.exposure.iloc[0].to_dict() == implicit.exposure.iloc[0].to_dict()


def test_losing_more_than_everything_is_ruin_with_a_date():
    results = run(yearly(A=[10, 11, 30, 1]), fixed(-1), capital=100, deposits="1/yearly")
    assert list(results[0].value) == pytest.approx([90, 0, 0])
    assert (results[0].out_of_money, results[0].irr) == (YEARS[2], -1)
    assert results.notes == ("script was ruined on 2021-12-31 12:00:00.",)


def test_deposits_move_the_value_and_the_irr_but_not_the_wealth():
    market = yearly(A=[10, 20, 10])
    result = run(market, "buy-and-hold", capital=100, deposits=pd.Series([200], YEARS[[1]]))[0]
    assert [*result.value, *result.wealth] == pytest.approx([200, 200, 2, 1])
    assert result.irr == pytest.approx(math.sqrt(3) - 2)  # 100 g² + 200 g = 200


def test_deposits_follow_the_holdings_when_no_trade_is_due():
    market = random_market()
    plain = run(market, "uniform-crp", rebalance="quarterly")[0]
    saving = plain.under(capital=1000, deposits="100/weekly")
    np.testing.assert_allclose(saving.weights, plain.weights)
    assert saving.statement["deposits"].sum() == 100 * 24


def test_running_out_of_money_has_a_date():
    market = Market.from_prices(pd.DataFrame({"A": 1.0}, pd.bdate_range("2020-01-01", "2020-12-31")))
    results = run(market, "buy-and-hold", capital=1000, deposits="-300/monthly")
    assert list(results[0].statement["deposits"].loc[lambda paid: paid != 0]) == pytest.approx(
        [-300] * 3 + [-100]
    )
    assert results[0].value.iloc[-1] == 0 and results[0].irr == pytest.approx(0, abs=1e-12)
    assert "buy-and-hold ran out of money on 2020-05-01." in repr(results)
    assert results.to_dict()["strategies"][0]["out_of_money"] == "2020-05-01"


def test_figures_against_the_benchmark_stop_where_a_withdrawal_closes_its_account():
    steps = np.random.default_rng(0).normal([0.01, -0.01], 0.01, (300, 2))
    prices = pd.DataFrame(np.exp(steps.cumsum(0)), pd.bdate_range("2020-01-01", periods=300), ["A", "B"])
    market = Market.from_prices(prices, trust_prices=True)
    results = run(market, [fixed(1, 0), "buy-and-hold"], capital=1000, deposits="-230/monthly")
    own, held = results[0], results[1]
    assert own.out_of_money is None and held.out_of_money is not None
    x, y = held.returns[: held.out_of_money], own.returns[: held.out_of_money]
    figures = risk_summary(results).iloc[0]
    assert figures["beta"] == pytest.approx(np.polyfit(x, y, 1)[0])
    assert figures["tracking_error"] == pytest.approx((y - x).std() * math.sqrt(market.rounds_per_year))
    assert risk.rolling_beta(own, 20).last_valid_index() == held.out_of_money
    assert risk.rolling_sharpe(own, 20).last_valid_index() == market.dates[-1]
    cell = compare({"one": market}, fixed(1, 0), frictions=results.frictions, workers=1).cells.iloc[0]
    assert cell["mean_excess_return"] == pytest.approx((y - x).mean())
    assert cell["win_ratio"] == pytest.approx((y >= x).mean())


@pytest.mark.parametrize("against", ["best-stock", "best-crp", "eg", "S1"])
@pytest.mark.parametrize("ragged", [False, True])
def test_regret_stands_still_once_a_withdrawal_has_closed_the_account(against, ragged):
    prices = random_prices()
    prices.iloc[: 10 * ragged, 2] = np.nan
    market = Market.from_prices(prices)
    terms = {"against": against, "capital": 1000, "deposits": "-400/monthly"}
    closed = run(market, "uniform-crp", **terms)[0]
    shorter = run(market.between(None, closed.out_of_money), "uniform-crp", against=against)[0]
    assert shorter.market.rounds < 0.8 * market.rounds
    np.testing.assert_allclose(closed.regret, shorter.regret.reindex(market.dates).ffill(), atol=1e-9)
    cell = compare({"one": market}, "uniform-crp", workers=1, **terms).cells.iloc[0]
    assert [closed.final_regret, cell["regret"]] == pytest.approx([shorter.final_regret] * 2)


def test_a_sweep_judges_each_trial_while_its_account_and_buy_and_holds_are_open():
    steps = np.random.default_rng(0).normal([0.004, -0.004], 0.01, (400, 2))
    prices = pd.DataFrame(np.exp(steps.cumsum(0)), pd.bdate_range("2020-01-01", periods=400), ["A", "B"])
    rules, terms = ["crp:weights=1/0", "crp:weights=0/1"], {"capital": 1000, "deposits": "-150/monthly"}
    *results, held = run(prices, [*rules, "buy-and-hold"], **terms)
    assert results[1].out_of_money < held.out_of_money < results[0].out_of_money
    found = sweep(prices, rules, **terms)
    for result, (_, row) in zip(results, found.table.iterrows(), strict=True):
        end = min(result.out_of_money, held.out_of_money)
        excess = (result.returns - held.returns)[:end]
        assert row["excess_return"] == pytest.approx(excess.mean() * result.market.rounds_per_year)
        assert row["lead"] == pytest.approx(result.log_wealth[end] - held.log_wealth[end])
    alone = sweep(prices, rules[0], **terms).luck
    cut = sweep(prices[: held.out_of_money], rules[0]).luck
    scale = found.market.rounds_per_year / found.market.between(None, held.out_of_money).rounds_per_year
    np.testing.assert_allclose(
        alone.intervals["best-setting"], np.multiply(cut.intervals["best-setting"], scale)
    )


def test_the_interval_of_a_series_that_ends_early_is_as_wide_as_its_own_length_warrants():
    returns = np.random.default_rng(0).normal(0, 1, 2000)
    low, high = luck.interval(returns, luck.Bootstrap(6000, 0).errors(returns))
    assert (high - low) / 2 == pytest.approx(1.96 / math.sqrt(2000), rel=0.1)


def test_yearly_figures_stop_where_a_withdrawal_closes_the_account():
    market = random_market().with_risk_free(0.05)
    closed = run(market, "uniform-crp", against=market.assets[0], capital=1000, deposits="-400/monthly")
    shorter = run(market.between(None, closed[0].out_of_money), "uniform-crp", against=market.assets[0])
    assert shorter.market.rounds < 0.8 * market.rounds
    assert closed[0].cagr == pytest.approx(shorter[0].cagr)
    figures = ["sharpe", "sortino", "volatility", "beta", "alpha", "up_capture", "expected_shortfall"]
    pd.testing.assert_series_equal(*(risk.monthly_returns(r[0]).stack().dropna() for r in (closed, shorter)))
    assert risk.trailing_returns(closed[0]).isna().all()
    assert risk.rolling_sharpe(closed[0], 20).last_valid_index() == closed[0].out_of_money
    # The two markets differ slightly in their rounds a year.
    np.testing.assert_allclose(risk_summary(closed)[figures], risk_summary(shorter)[figures], rtol=0.02)


@pytest.mark.parametrize("deposits", ["100/weekly", "-10/weekly", "-400/monthly"])
def test_deposits_and_withdrawals_are_no_turnover(deposits):
    terms = {"capital": 1000, "deposits": deposits, "cost_bps": 20}
    assert run(random_market(), "buy-and-hold", **terms)[0].turnover == 0


def test_turnover_is_what_a_deposit_leaves_to_trade():
    # 300 and 100 become 250 each: 50 are sold, and 50 bought beyond the deposit.
    deposit = pd.Series([100], YEARS[[1]])
    result = run(yearly(A=[1, 3, 3], B=[1, 1, 1]), "uniform-crp", capital=200, deposits=deposit)[0]
    assert result.turnover == pytest.approx(100 / 500 / 2)


def test_impact_refuses_an_asset_whose_volume_is_never_known():
    prices = pd.DataFrame({"A": 1.0, "FUND": 1.0}, YEARS)
    market = Market.from_prices(prices).with_signal("volume", prices[["A"]] * 1e6).with_cash()
    with pytest.raises(BacktestError, match="none for FUND"):
        run(market, "uniform-crp", capital=1e4, impact=1)


def test_a_short_index_names_the_dates_that_it_covers():
    market = random_market()
    index = market.prices.iloc[30:-30, 0].rename("X")
    first, last = (f"{date:%Y-%m-%d}" for date in index.index[[0, -1]])
    with pytest.raises(BacktestError, match=f'start="{first}" and end="{last}"'):
        run(market, "uniform-crp", against=index)
    assert run(market.between(first, last), "uniform-crp", against=index).benchmark.name == "X"


def test_a_benchmark_is_refused_if_it_is_coarser_than_the_market_or_no_prices():
    market = random_market()
    weekly = market.resample("weekly")
    with pytest.raises(BacktestError, match=r"no new price at.*resample"):
        run(market, "uniform-crp", against=weekly.prices.iloc[:, 0])
    assert run(weekly, "uniform-crp", against=weekly.prices.iloc[:, 0]).benchmark
    with pytest.raises(ValueError, match="relatives"):
        run(market, "uniform-crp", against=1 + market.prices.iloc[:, 0].pct_change().fillna(0))


def test_a_fee_is_paid_for_orders_and_not_for_rounding():
    result = run(random_market(), "buy-and-hold", capital=1000, fee=2)[0]
    assert result.costs["fee"].sum() == pytest.approx(8)


def test_impact_follows_the_square_root_law_and_needs_volume_to_trade():
    prices = pd.DataFrame({"A": 1.0, "B": 1.0}, YEARS[:3])
    volume = pd.DataFrame({"A": 1e6, "B": [0, 1e6, 1e6]}, prices.index)
    results = run(
        Market.from_prices(prices).with_signal("volume", volume), "uniform-crp", capital=1e4, impact=1
    )
    bought = results[0].value.iloc[0]
    assert 1e4 - bought == pytest.approx(0.02 * bought**1.5 / 1e3)
    assert results[0].weights.to_numpy().tolist() == [[1, 0], [0.5, 0.5]]
    assert results.notes == ("No volume, and so no trade: B (1 close).",)


def test_sharpe_sortino_and_alpha_are_over_the_risk_free_rate():
    market = dataset("sample").between("2018").select(["AAPL", "KO"]).with_cash(0.05)
    rules = ["crp:weights=1/0/0", "crp:weights=0.1/0/0.9", "crp:weights=0/0/1"]
    table = risk_summary(run(market, rules, against="AAPL"))
    for column in "sharpe", "sortino":
        assert table[column].iloc[1] == pytest.approx(table[column].iloc[0]) and np.isnan(
            table[column].iloc[2]
        )
    assert table.iloc[1][["alpha", "beta"]].tolist() == pytest.approx([0, 0.1], abs=1e-12)


@pytest.mark.parametrize("rebalance", ["monthly", "month-end"])
def test_a_delay_moves_a_monthly_trade_by_closes_and_not_by_a_month(rebalance):
    market = random_market()
    ends = market.closes[market.calendar("month-end")]
    table = pd.DataFrame(np.eye(4)[np.arange(len(ends)) % 4], ends, market.assets)
    result = run(market, table, rebalance=rebalance, delay=2)[0]
    late = market.closes.get_indexer(ends[1:]) + 2 + (rebalance == "monthly")
    assert list(np.flatnonzero(result.traded > 1e-12)) == [0, *late]
    np.testing.assert_allclose(result.weights.iloc[late], table.iloc[1:])


def test_rows_that_just_miss_the_calendar_are_noted():
    table = pd.DataFrame({"S0": [1, 0], "S1": [0, 1]}, pd.to_datetime(["2020-01-01", "2020-02-29"]))
    assert "first 2020-02-29" in run(random_market(), table, rebalance="month-end").notes[0]
    assert run(random_market(), table, rebalance="monthly").notes == ()


@pytest.mark.parametrize("rebalance", ["daily", "monthly"])
@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("row", [None, [0.2, 0.3, 0.4, 0.1], [0, 1, 0, 0]])
def test_holding_trades_only_when_an_asset_leaves(rebalance, delay, row):
    prices = random_prices()
    prices.iloc[51:, 1] = np.nan
    rule = "buy-and-hold" if row is None else pd.DataFrame([row], prices.index[:1], prices.columns)
    result = run(prices, rule, cost_bps=10, rebalance=rebalance, delay=delay)[0]
    assert list(np.flatnonzero(result.traded > 1e-12)) == [0, 50]
    before = (result.weights.iloc[49] * result.market.relatives[49]).drop("S1")
    before += not before.any()
    np.testing.assert_allclose(result.weights.iloc[50].drop("S1"), before / before.sum())


def test_the_best_stock_waits_in_cash_outside_its_life_and_is_named():
    prices = random_prices(volatility=0.001)
    prices["S2"] = np.r_[[np.nan] * 23, np.linspace(10, 20, 30), [np.nan] * 68]
    results = run(prices, "best-stock", rebalance="monthly", cost_bps=0)
    assert results[0].final_wealth == pytest.approx(2)
    assert results.best_stock == results.to_dict()["best_stock"] == "S2"
    assert results[0].under(delay=2).weights.drop(columns="S2").sum().sum() == 0


def test_regret_to_a_ticker_counts_its_listed_rounds():
    market = yearly(A=[10, 20, 40, 40], B=[1, 1, 1, 1], NEW=[np.nan, np.nan, 10, 30])
    result = run(market, "crp:weights=1/0/0", against="new")[0]
    assert list(result.regret) == pytest.approx([0, 0, math.log(3)])


def test_a_table_on_margin_is_traded_at_its_rows_alone():
    market = random_market().with_risk_free(0.05)
    table = pd.DataFrame({"S0": [130, 60], "S1": [-30, -60], "cash": [0, 100]}, market.closes[[10, 70]])
    rule = weights_table(table, margin=True)
    result = run(market, rule, borrow_bps=300)[0]
    assert list(np.flatnonzero(result.traded)) == [10, 70]
    np.testing.assert_allclose(result.weights.iloc[[10, 70], :2], [[1.3, -0.3], [0.6, -0.6]])
    assert result.wealth.iloc[9] == pytest.approx(1.05 ** (14 / 365.25))
    monthly = result.under(rebalance="monthly")
    assert list(market.closes[np.flatnonzero(monthly.traded)].strftime("%m-%d")) == ["02-03", "05-01"]


def test_a_solvers_dust_is_no_short():
    table = pd.DataFrame({"S0": [1.000002], "S1": [-0.000002]}, random_market().closes[:1])
    assert run(random_market(), table)[0].weights.iloc[0].tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("row", "margin", "words"),
    [
        ({"S0": 1.3, "S1": -0.3}, False, "To go short, add margin=True"),
        ({"S0": 50, "S1": -50}, True, "write them as fractions"),
        ({"S0": 1.3, "cash": 0.3}, True, "sum to 1.6, not 1"),
    ],
)
def test_tables_whose_meaning_is_unclear_are_refused(row, margin, words):
    with pytest.raises(StrategyError, match=words):
        run(random_market(), weights_table(pd.DataFrame(row, random_market().closes[:1]), margin=margin))


def test_costs_by_asset_and_date_stand_until_the_next_row():
    market = random_market()
    table = pd.DataFrame({"s0": [10, 30], "S1": [20, np.nan], "S2": 0, "S3": 0}, market.closes[[0, 60]])
    seen = []

    @strategy
    def flip(game):
        for t in game.rounds():
            seen.append(game.cost)
            game.play(np.eye(4)[t % 2])

    result = run(market, flip, cost_bps=table)[0]
    rates = np.where(np.arange(120)[:, None] < 60, [10, 20, 0, 0], [30, 20, 0, 0]) / 1e4
    np.testing.assert_allclose(result.account.costs["spread"], (abs(result.trades) * rates).sum(axis=1))
    assert (seen[59], seen[60]) == pytest.approx((7.5e-4, 12.5e-4))
    assert run(market.select(["S0", "S1"]), "uniform-crp", cost_bps=table)[0].costs["spread"].sum() > 0


def test_a_strategy_that_read_the_cost_is_played_again():
    market = random_market(400)
    result = run(market, "tco")[0]
    fresh = [run(market, "tco", cost_bps=cost)[0].final_log_wealth for cost in (10, 50)]
    assert list(cost_curve(result, [10, 50])) == fresh
    kept = result.under(replay=False, cost_bps=50)
    assert kept.final_log_wealth < fresh[1] and "keeping its decisions" in repr(kept)
    assert kept.under(delay=1).final_wealth == run(market, "tco", cost_bps=50, delay=1)[0].final_wealth


def test_a_strategy_that_read_nothing_is_not():
    games = []

    @strategy
    def counted(game):
        games.append(game)
        for _ in game.rounds():
            game.play(np.full(4, 0.25))

    run(random_market(), counted)[0].under(cost_bps=5, rebalance="weekly").break_even_bps  # noqa: B018
    assert len(games) == 1


def test_figures_that_skip_a_dear_replay_are_marked():
    rule = mixture(["uniform-crp", "fixed-share"])
    small, large = (run(market, [rule, "uniform-crp"]) for market in (random_market(), dataset("sample")))
    assert "break_even_keeps_decisions" not in small.summary()
    assert list(large.summary()["break_even_keeps_decisions"]) == [True, False]
    assert large.to_dict()["strategies"][0]["break_even_keeps_decisions"]
    assert large[0].under(cost_bps=50).final_wealth == run(large.market, rule, cost_bps=50)[0].final_wealth


@pytest.mark.parametrize("kind", ["ticker", "series", "file", "strategy"])
def test_a_comparator_that_can_be_held_is_the_benchmark(kind, tmp_path):
    market = dataset("sample").between("2018")
    market.prices["KO"].to_csv(tmp_path / "index.csv")
    given = {"ticker": "KO", "series": market.prices["KO"], "file": str(tmp_path / "index.csv")}
    against = given.get(kind, "crp:weights=KO:1")
    results = run(market, "uniform-crp", against=against, capital=100, deposits="1/monthly")
    ko = market.prices["KO"]
    bought = 100 / ko.iloc[0] + (1 / ko[market.calendar("monthly")].iloc[1:]).sum()
    assert results.benchmark.value.iloc[-1] == pytest.approx(bought * ko.iloc[-1])
    beta = np.polyfit(results.benchmark.returns, results[0].returns, 1)[0]
    assert risk_summary(results)["beta"].iloc[0] == pytest.approx(beta)
    even = run(
        market,
        "uniform-crp",
        against=against,
        frictions=results.frictions,
        cost_bps=results[0].break_even_bps,
    )
    assert even[0].final_wealth == pytest.approx(even.benchmark.final_wealth, rel=1e-6)
    assert json.dumps(results.to_dict()["benchmark"], allow_nan=False)
    assert run(market, "uniform-crp").benchmark is None


def test_capacity_is_where_the_lead_is_gone():
    market = liquid(dataset("sample").between("2018"))
    found = capacity(run(market, "uniform-crp", capital=1e6, impact=1)[0])
    own, held = run(market, ["uniform-crp", "buy-and-hold"], capital=found.capital, impact=1)
    assert own.final_wealth == pytest.approx(held.final_wealth, rel=1e-5)
    assert found.curve["cagr"].is_monotonic_decreasing
    assert found.curve.index[0] <= 1e6 < found.capital < found.curve.index[-1]
    assert math.isnan(capacity(held, [1e6]).capital)
    with pytest.raises(BacktestError, match="Without impact"):
        capacity(run(market, "uniform-crp")[0])


def test_a_lead_that_only_the_benchmarks_impact_gives_is_no_capacity():
    market = liquid(dataset("sample").between("2018")).with_cash(0)
    idle = run(market, "crp:weights=cash:1", against="uniform-crp", capital=1e6, impact=1)[0]
    assert idle.lead < 0 < idle.under(capital=1e13).lead
    assert math.isnan(capacity(idle, [1e6]).capital)


def test_the_cost_of_a_withdrawal_falls_on_the_value_before_it():
    # Of 1,000, a sale of 990 at 100 bp leaves 10 and pays out 980.10.
    taken = pd.Series([-980.1], YEARS[[1]])
    result = run(yearly(A=[1, 1, 1]), "uniform-crp", capital=1010, cost_bps=100, deposits=taken)[0]
    assert result.value.tolist() == pytest.approx([1000, 10])
    assert result.returns.iloc[1] == pytest.approx(-9.9 / 1000)


def test_drawdowns_and_notes_know_when_accounts_close():
    prices = pd.DataFrame(
        {"A": np.linspace(100, 50, 100), "B": 1.0}, pd.bdate_range("2020-01-01", periods=100)
    )
    results = run(prices, fixed(1, 0), against="B", capital=1000, deposits="-400/monthly")
    assert risk.worst_drawdowns(results[0])["rounds"].tolist() == [
        prices.index.get_loc(results[0].out_of_money)
    ]
    assert "B ran out of money on 2020-04-01." in results.notes


def test_frictions_with_tables_compare_and_travel():
    market = liquid(random_market())
    table = pd.DataFrame(5.0, market.closes[:1], market.assets)
    given = {"capital": 1e4, "impact": 1, "deposits": pd.Series([5], market.closes[[3]])}
    frictions = Frictions(table, **given)
    table.iloc[0, 0] = 6
    assert frictions != Frictions(table, **given) and len({frictions, Frictions(table * 0 + 5, **given)}) == 1
    results = run(market, ["uniform-crp", mixture(["eg", "uniform-crp"])], frictions=frictions)
    again = pickle.loads(pickle.dumps(results))
    assert json.dumps(again.to_dict(), allow_nan=False) == json.dumps(results.to_dict())


LATE = pd.to_datetime(["2020-03-02"])


@pytest.mark.parametrize(
    ("frictions", "words"),
    [
        ({"band": 5}, "band must be a weight.*0.05"),
        ({"band": -0.1}, "band must be"),
        ({"capital": 0}, "capital must be an amount of money above 0"),
        ({"capital": np.inf}, "capital must be"),
        ({"capital": "1m"}, "capital must be.*'1m'"),
        ({"impact": -1, "capital": 1}, "impact must be 0 or more"),
        ({"fee": np.nan, "capital": 1}, "fee must be"),
        ({"fee": 5, "capital": 1}, "less than the capital"),
        ({"borrow_bps": -1}, "borrow_bps must be"),
        ({"margin_bps": True}, "margin_bps must be"),
        ({"impact": 1}, "impact=? needs the account's size.*capital="),
        ({"fee": 1}, "fee=? needs"),
        ({"deposits": "1/monthly"}, "deposits=? needs"),
        ({"impact": 1, "capital": 1}, "volume.*with_signal"),
        ({"deposits": 100, "capital": 1}, "such as 1000/monthly"),
        ({"deposits": "1,000/monthly", "capital": 1}, "such as 1000/monthly"),
        ({"deposits": "100/month", "capital": 1}, "Did you mean monthly"),
        ({"deposits": {"2020-02-03": np.nan}, "capital": 1}, "deposit of 2020-02-03 is nan"),
        ({"deposits": {"2019-01-03": 5}, "capital": 1}, "before the first close"),
        ({"deposits": {"2029-01-03": 5}, "capital": 1}, "after the last close"),
        ({"deposits": pd.Series([5]), "capital": 1}, "indexed by dates"),
        ({"deposits": {"soon": 5}, "capital": 1}, "numbers, indexed by date"),
        ({"cost_bps": {"S0": 1, "S1": 1, "S2": 1, "S3": 1, "S44": 1}}, "no asset 'S44'"),
        ({"cost_bps": {"S0": 1, "S1": 1}}, "no cost for S2, S3"),
        ({"cost_bps": {}}, "no cost for S0"),
        ({"cost_bps": {"S0": 1, "s0": 2}}, "S0 has two costs"),
        ({"cost_bps": {"S0": -1}}, "cost of S0 must be at least 0"),
        ({"cost_bps": [1, 2, 3, 4]}, "one number, by asset or by date"),
        ({"cost_bps": pd.DataFrame({"S0": -1}, LATE)}, "cost of S0 on 2020-03-02"),
        ({"cost_bps": pd.Series(1, LATE)}, "no cost for S0.* at or before 2020-01-01"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_played(frictions, words):
    @strategy
    def never(game):
        raise AssertionError

    with pytest.raises(BacktestError, match=words):
        run(random_market(), never, **frictions)


def test_borrowing_needs_a_stated_rate_and_going_short_does_not():
    with pytest.raises(BacktestError, match=r"sum to 2, which borrows money.*with_risk_free"):
        run(random_market(), fixed(0.5, 0.5, 0.5, 0.5))
    assert run(random_market(), fixed(0.9, 0.4, -0.3, 0))[0].final_wealth > 0
