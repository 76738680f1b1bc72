import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markets import random_prices

from logwealth.backtest import BacktestError, plan, read_holdings, run
from logwealth.backtest.live.orders import shares_to_trade
from logwealth.data import DataError, Market
from logwealth.strategies import crp


def orders(prices, weights, holdings, cash_asset=False, **settings):
    market = Market.from_prices(pd.DataFrame(prices, dtype=float))
    return plan(
        market.with_cash() if cash_asset else market, crp(weights=weights), holdings, **settings
    ).orders


positions = st.tuples(
    st.floats(0.01, 1e5), st.sampled_from([0, 0, 0.5, 1, 7.25, 1000]), st.sampled_from([0, 1e-6, 1, 1, 5])
)


@settings(max_examples=300)
@given(st.lists(positions, min_size=1, max_size=8), st.floats(0, 1e7), st.sampled_from([0, 1e-4, 0.01, 0.3]))
def test_never_overspends_oversells_or_leaves_an_affordable_share_wanted(assets, cash, cost):
    prices, held, stakes = np.array(assets, float).T
    weights = stakes / stakes.sum() if stakes.any() else np.ones(len(stakes)) / len(stakes)
    bought = shares_to_trade(weights, held, prices, cash, lambda orders: cost * abs(orders))
    values = [Fraction(order) * Fraction(price) for order, price in zip(bought, prices, strict=True)]
    left = Fraction(cash) - sum(values) - Fraction(cost) * sum(map(abs, values))
    wealth = cash + held @ prices
    assert left >= -1e-15 * wealth
    assert (bought == bought.round()).all()
    assert (held + bought >= 0).all()
    assert (held + bought)[weights == 0].max(initial=0) < 1
    short = weights * wealth / prices - held - bought
    assert (short[bought > 0] >= -0.5 - 1e-6).all()
    assert not ((short > 0.5 + 1e-6) & (prices * (1 + cost) < float(left) - 1e-9 * wealth)).any()


def test_with_many_shares_orders_are_the_ledgers_trade():
    prices = random_prices(40, 4)
    tomorrow = pd.concat([prices, prices.ffill().iloc[[-1]].shift(1, "D")])
    ledger = run(tomorrow, "expert-weighted:eta=20", cost_bps=50)[0]
    drifted = ledger.weights.iloc[-2] * ledger.market.relatives[-2]
    holdings = 1e10 * drifted / drifted.sum() / prices.ffill().iloc[-1]
    found = plan(prices, ledger.strategy, holdings, cost_bps=50, end=prices.index[-1]).orders
    np.testing.assert_allclose(found.table["weight"], ledger.weights.iloc[-1], atol=1e-7)
    assert found.costs / 1e10 == pytest.approx(0.005 * ledger.traded.iloc[-1], rel=1e-4)


def test_a_portfolio_at_its_target_is_left_alone():
    found = orders({"A": [10, 10], "B": [30, 30.1]}, "uniform", {"A": 30, "B": 10, "cash": 0}, cost_bps=10)
    assert found.table["order"].tolist() == [0, 0]


def test_one_dear_share_does_not_hold_back_the_others():
    found = orders({"A": [700, 700], "B": [1, 1]}, "uniform", {"cash": 750})
    assert found.table["order"].tolist() == [0, 375]


def test_the_cash_asset_is_money_and_costs_nothing():
    found = orders({"A": [10, 10]}, {"A": 3, "cash": 1}, {"Cash": 1000}, cash_asset=True)
    assert (found.table["order"].to_dict(), found.cash_after) == ({"A": 75}, 250)
    assert orders({"A": [10, 10]}, {"cash": 1}, {"A": 5}, cash_asset=True, cost_bps=100).cash_after == 49.5


def test_a_position_outside_the_market_is_left_alone():
    found = orders({"AAPL": [10, 10], "BRK-B": [5, 5]}, "uniform", {"APPL": 7, "BRK/B": 20, "cash": 100})
    assert found.table["order"].to_dict() == {"AAPL": 10, "BRK-B": 0}
    assert "BRK/B in the holdings is taken for BRK-B" in found.notes[0]
    assert "lacks them: APPL. Did you mean AAPL?" in found.notes[1]


def test_money_for_an_asset_without_a_price_waits():
    found = orders({"ALDR": [50, 52, None], "BRCH": [20, 22, 23]}, "uniform", {"cash": 2000})
    assert (found.table["order"].tolist(), found.cash_after) == ([0, 43], 1011)
    assert "ALDR. 1,000.00 waits in cash" in found.notes[0]


def test_a_halted_position_above_its_target_leaves_less_for_the_others():
    prices = {"A": [10, 10, None], "B": [10, 10, 10], "C": [10, 10, 10]}
    assert orders(prices, "uniform", {"A": 80, "B": 20}).table["order"].tolist() == [0, -10, 10]


def test_a_short_that_cannot_be_opened_pays_for_nothing():
    bought = shares_to_trade(
        np.array([1.3]), np.zeros(1), np.array([5.0]), 1000, np.zeros_like, 1.0, (-0.3, 0)
    )
    assert bought.tolist() == [200]


def test_crypto_trades_in_fractions():
    found = orders({"BTC-USD": [6e4, 6e4], "KO": [60, 60]}, "uniform", {"cash": 1000})
    assert found.table["order"].tolist() == pytest.approx([500 / 6e4, 8], abs=1e-7)
    every_day = random_prices(9, 2).set_axis(pd.date_range("2024-01-01", periods=10))
    every_day.iloc[5:7, 1] = every_day.iloc[4, 1]
    found = plan(every_day, "crp", {"cash": 1000}, end="2024-01-10").orders
    assert (found.table["order"] % 1 != 0).tolist() == [True, False]


def test_a_fraction_of_a_dear_share_is_traded_in_fractions():
    found = orders({"BIGC": [62000] * 2, "MIDC": [3100] * 2}, "uniform", {"BIGC": 0.8, "cash": 2000})
    assert found.table["order"].tolist() == pytest.approx([-0.383871, 8], abs=1e-6)
    assert "fractional=True" in found.notes[0]
    cheap = orders({"A": [10, 10], "B": [10, 10]}, "uniform", {"A": 300.5})
    assert cheap.table["order"].tolist() == [-150, 150]


def test_fractions_anywhere_spend_the_money_and_sell_a_position_whole():
    prices, held = {"A": [70, 70], "B": [30, 30], "C": [9, 9]}, {"C": 1 / 3, "cash": 97}
    found = orders(prices, {"A": 1, "B": 1}, held, fractional=True, cost_bps=100)
    assert found.table["after"]["C"] == 0
    assert found.table["weight"].tolist() == pytest.approx([0.5, 0.5, 0], abs=1e-5)
    assert 0 <= found.cash_after < 0.001


def test_no_order_is_worth_less_than_its_fee():
    held = {"A": 100.01, "B": 99.99, "cash": 0}
    found = orders({"A": [10, 10], "B": [10, 10]}, "uniform", held, fractional=True, fee=1, capital=2000)
    assert (found.table["order"].tolist(), found.costs) == ([0, 0], 0)


@pytest.mark.parametrize(("price", "shown"), [(3e-15, "3e-15"), (1e-5, "0.00001"), (1.0843, "1.0843")])
def test_tiny_prices(cli, tmp_path, price, shown):
    (tmp_path / "p.csv").write_text(f"date,A,B\n2024-01-04,{price},20\n2024-01-05,{price},20\n")
    command = "next", "--file", tmp_path / "p.csv", "--kind", "prices", "--end", "2024-01-05", "-s", "crp"
    out = cli(*command, "--holdings", written(tmp_path, "ticker,shares\ncash,1000000\n")).out
    assert f" {shown} " in out
    bought = max(float(shares.replace(",", "")) for shares in re.findall(r"buy ([\d,]+)", out))
    assert bought == pytest.approx(5e5 / price, rel=1e-5)


@given(
    st.lists(st.tuples(st.floats(1, 500), st.integers(-99, 99), st.floats(-1, 1)), min_size=1, max_size=6),
    st.sampled_from([0, 0.01]),
)
def test_with_shorts_and_debt_each_position_is_near_its_target(assets, cost):
    prices, held, weights = np.array(assets, float).T
    bought = shares_to_trade(weights, held, prices, 1e6, lambda orders: cost * abs(orders))
    value = 1e6 + held @ prices - cost * abs(bought) @ prices
    assert abs((held + bought) * prices - weights * value).max() <= 2 * prices.sum()
    assert value - (held + bought) @ prices >= -1e-6 or weights.sum() > 1


def test_a_debit_is_paid_off():
    assert orders({"A": [10, 10]}, "uniform", {"A": 10, "cash": -25}).table["order"].tolist() == [-3]


def test_a_delisted_holding_pays_for_nothing():
    found = orders({"A": [10] * 9, "B": [5, 5] + [None] * 7}, "uniform", {"B": 100, "cash": 50})
    assert found.table["order"].to_dict() == {"A": 5, "B": 0}
    assert "Delisted, and not counted in the portfolio's value: B." in found.notes


@pytest.mark.parametrize(
    ("holdings", "words"),
    [
        ({"APPL": 1}, "worth nothing.*APPL. Did you mean AAPL"),
        ({"AAPL": np.nan}, "must be a number"),
        ({"AAPL": 0}, "worth nothing"),
        ({"AAPL": 1, "cash": -50}, "would leave -40.00"),
        ({"CASH": 500}, "ticker like cash"),
    ],
)
def test_holdings_that_make_no_sense(holdings, words):
    with pytest.raises(BacktestError, match=words):
        orders({"AAPL": [10, 10], "CASH": [40, 40]}, "uniform", holdings)


def written(tmp_path, text):
    (tmp_path / "held.csv").write_text(text, encoding="utf-8")
    return tmp_path / "held.csv"


@pytest.mark.parametrize(
    "text",
    [
        "ticker,shares\nAAPL,12\nKO,3\ncash,1000.5\n",
        "AAPL,12\nKO,3\ncash,1000.5\n",
        "AAPL,KO,cash\n12,3,1000.5\n",
        "date,AAPL,KO,cash\n2024-01-31,12,3,1000.5\n",
        "My account\n\nwhat,shares\nAAPL,12\nKO,3\ncash,1000.5\n",
        "Symbol;Stück\nAAPL;12\nKO;3\ncash;1.000,50 €\n",
        "ticker,shares\nAAPL,10\nKO,3\nAAPL,2\n\ncash,1000.5\nTotal,1015.5\n",
        "Name,Symbol,Price,Quantity,Value\nApple,AAPL,5,12,60\nCola,KO,2,3,6\nMoney,cash,1,1000.5,1000.5\n",
    ],
)
def test_files_of_holdings(tmp_path, text):
    assert read_holdings(written(tmp_path, text)).to_dict() == {"AAPL": 12, "KO": 3, "cash": 1000.5}


def test_workbooks_and_parquet(tmp_path):
    held = pd.DataFrame({"Symbol": ["AAPL", "KO", "cash"], "Qty": [12, 3, 1000.5]})
    held.to_excel(tmp_path / "held.xlsx", index=False, startrow=2)
    held.to_parquet(tmp_path / "held.parquet")
    for name in "held.xlsx", "held.parquet":
        assert read_holdings(tmp_path / name).to_dict() == {"AAPL": 12, "KO": 3, "cash": 1000.5}
    held.replace(12, np.nan).to_excel(tmp_path / "held.xlsx", index=False)
    with pytest.raises(DataError, match=r"AAPL has no number"):
        read_holdings(tmp_path / "held.xlsx")


def test_tickers_that_look_like_numbers_or_gaps(tmp_path):
    held = read_holdings(written(tmp_path, "ticker,shares\n0700,1\n7203,2\nNA,3\ncash,4\n"))
    assert held.to_dict() == {"0700": 1, "7203": 2, "NA": 3, "cash": 4}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ticker,value\nAAPL,1200\nKO,300\n", "must be named shares"),
        ("ticker,shares\nAAPL,\nKO,1\ncash,3\n", "AAPL has no number"),
        ("ticker,shares\nAAPL,about 5\nKO,1\ncash,3\n", "line 2.*'about 5' is not a number"),
        ("ticker,shares\nKO,1\nAAPL,１２\ncash,3\n", "line 3.* is not a number"),
        ("AAPL,\nKO,1\ncash,3\n", "line [12]"),
        ("ticker,shares\nAAPL,12\nKO,1\n,300\n", "no ticker"),
        ("date,ticker,shares\n2024-01-30,KO,1\n2024-01-31,KO,2\n", "several dates"),
        ("date,AAPL,KO\n2024-01-30,1,1\n2024-01-31,2,2\n", "a column of tickers"),
    ],
)
def test_ambiguous_files_of_holdings(tmp_path, text, words):
    with pytest.raises(DataError, match=words):
        read_holdings(written(tmp_path, text))


def test_the_option_that_settles_a_mark_is_named_and_works(cli, tmp_path):
    path = written(tmp_path, 'ticker,shares\nKO,3\ncash,"1,250"\n')
    arguments = "next", "-s", "crp", "--end", "2022-12-28", "--holdings", path
    assert "--table-decimal point" in cli(*arguments).err
    assert "1,250.00 before" in cli(*arguments, "--table-decimal", "point").out
