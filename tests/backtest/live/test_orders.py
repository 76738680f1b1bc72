from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markets import random_prices

from logwealth.backtest import BacktestError, plan, read_holdings, run
from logwealth.backtest.live.orders import whole_shares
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
    bought = whole_shares(weights, held, prices, cash, lambda orders: cost * abs(orders))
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
    prices.iloc[-2:, 2] = np.nan
    tomorrow = pd.concat([prices, prices.ffill().iloc[[-1]].shift(1, "D")])
    ledger = run(tomorrow, "expert-weighted:eta=20", cost_bps=50)[0]
    drifted = ledger.weights.iloc[-2] * ledger.market.relatives[-2]
    holdings = 1e10 * drifted / drifted.sum() / prices.ffill().iloc[-1]
    found = plan(prices, ledger.strategy, holdings, cost_bps=50, end=prices.index[-1]).orders
    np.testing.assert_allclose(found.table["weight"], ledger.weights.iloc[-1], atol=1e-7)
    assert found.costs / 1e10 == pytest.approx(0.005 * ledger.traded.iloc[-1], rel=1e-4)
    assert found.table.loc["S2", "order"] == 0
    assert "S2" in found.notes[-1]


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


def test_a_debit_is_paid_off():
    assert orders({"A": [10, 10]}, "uniform", {"A": 10, "cash": -25}).table["order"].tolist() == [-3]


def test_a_delisted_holding_pays_for_nothing():
    found = orders({"A": [10] * 9, "B": [5, 5] + [None] * 7}, "uniform", {"B": 100, "cash": 50})
    assert found.table["order"].to_dict() == {"A": 5, "B": 0}


@pytest.mark.parametrize(
    ("holdings", "words"),
    [
        ({"APPL": 1}, "no asset 'APPL'. Did you mean AAPL"),
        ({"AAPL": -1}, "short 1 of AAPL"),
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
