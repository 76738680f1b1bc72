"""Members, signals and rates, from tables, from files and on the command line."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from markets import random_prices

from logwealth.backtest import run
from logwealth.cli.market import MarketOptions
from logwealth.data import DataError, Market, read_members, read_rates, read_signal

nan = np.nan
DAYS = pd.bdate_range("2024-01-01", periods=10, name="Date")
PRICES = pd.DataFrame({"A": 10 * 1.1 ** np.arange(10), "B": 5.0}, DAYS)
MARKET = Market.from_prices(PRICES)
SPELLS = [("a", None, "2024-01-02"), ("A", "2024-01-09", None), ("B", None, None)]
HELD = [1, 1, 0, 0, 0, 0, 1, 1, 1, 1]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "members",
    [
        SPELLS,
        [*SPELLS, ("A", "2024-01-10", "2024-01-11"), ("GONE", "1990-01-01", "1995-01-01")],
        pd.DataFrame(SPELLS, columns=["Symbol", "Start Date", "End Date"]).set_index("Symbol"),
        {"ticker": ["A", "A", "B"], "start": DAYS[[0, 6, 0]], "end": [DAYS[1], pd.NaT, "9999-12-31"]},
        pd.DataFrame({"B": True, "A": np.array(HELD, bool)}, DAYS),
        pd.DataFrame({"A": [1, nan, 1], "B": 1}, ["2023-06-01", "2024-01-03", "2024-01-09"]),
        np.column_stack([HELD, [1] * 10]),
    ],
)
def test_a_member_leaves_and_comes_back(members):
    market = MARKET.with_members(members)
    assert market.listed.T.tolist() == [HELD, [1] * 10] and market.priced.all() and market.ragged
    assert np.array_equal(market.relatives, MARKET.relatives)
    assert market.notes == ("Not held while not a member: A (4 closes).",)
    assert pickle.loads(pickle.dumps(market)).fingerprint == market.fingerprint != MARKET.fingerprint


@pytest.mark.parametrize(
    "text",
    [
        "ticker,start,end\nA,2023-01-01,2024-01-02\nA,2024-01-09,\nB,,\n",
        "ticker,start,end\nB,,\nA,,2024-01-02\nA,2024-01-09,\n",
        "Name;Symbol;From;To\nAy;A;13.01.2023;02.01.2024\nAy;A;09.01.2024;present\nBee;B;01.01.2020;\n",
        "ticker,start,end\nA,NA,2024-01-02\nA,2024-01-09,NA\nB,2020-01-01,NA\n",
        "ticker,start,ending\nA,20230101,20240102\nA,20240109,\nB,20200101,99991231\n",
        "Date,A,B\n2024-01-01,True,True\n2024-01-03,False,True\n2024-01-09,True,True\n",
        "Date,A,B\n2024-01-01,1,1\n2024-01-03,0,1\n2024-01-09,1,1\n",
    ],
)
def test_files_of_members(saved, text):
    assert MARKET.with_members(read_members(saved(text))).listed.T.tolist() == [HELD, [1] * 10]


@pytest.mark.parametrize("blank", [slice(0), slice(2, 6), slice(2, 8)])
def test_the_gain_outside_a_spell_is_never_booked(blank):
    prices = PRICES.copy()
    prices.iloc[blank, 0] = nan
    market = Market.from_prices(prices).with_members(SPELLS).select("A")
    rounds = {0: 2 + 3, 6: 1 + 3, 8: 1 + 1}[blank.stop]
    assert run(market, ["buy-and-hold"])[0].final_wealth == pytest.approx(1.1**rounds)


def test_closes_without_a_member():
    market = MARKET.with_cash().with_members([("A", DAYS[2], DAYS[3]), ("B", DAYS[7], None)])
    assert (market.closes[0], market.earlier) == (DAYS[2], 2)
    assert market.listed.sum(axis=0).tolist() == [2, 3, 8]
    assert "no member has a price before" in market.notes[0]
    assert "No member has a price at 3 closes, the first on 2024-01-05" in market.notes[2]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([*SPELLS, ("AA", None, None)], r"no asset 'AA'. Did you mean A\?.*ignore_unknown=True"),
        ([("A", "2024-01-09", "2024-01-02")], "A leaves the members on 2024-01-02, before it joins"),
        ([("A", "2030-01-01", None)], "No asset is a member in any round"),
        ([("A", None, "2024-01-03")], "No asset is a member after 2024-01-03.*blank"),
        ([("A", "soon", None)], "soon"),
        (PRICES, "10.0.* under A on 2024-01-01"),
        (pd.DataFrame({"A": True, "a": False}, DAYS).rename(columns={"a": "A"}), "A appears twice"),
        (np.ones((9, 2), bool), "10 closes, not 9"),
        ("members.csv", "must be a table"),
    ],
)
def test_mistaken_members(members, message):
    with pytest.raises(DataError, match=message):
        MARKET.with_members(members)


def test_side_data_may_name_assets_that_were_left_out():
    assert MARKET.select("A").with_members(SPELLS).listed[:, 0].tolist() == HELD
    assert MARKET.select("B").with_signal("x", PRICES).signals["x"].tolist() == [[5.0]] * 10
    market = MARKET.with_members([*SPELLS, ("Z", None, None)], ignore_unknown=True)
    assert market.notes[0] == "The members: left out, with no prices here: Z."


@pytest.mark.parametrize("lag", [0, 3, 45])
def test_a_signal_is_the_latest_value_published_by_each_close(lag):
    prices = random_prices(300, 3)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(15, 3)), pd.date_range(prices.index[0], periods=15, freq="ME"))
    table = table.set_axis(prices.columns, axis=1).mask(random.random((15, 3)) < 0.3)
    market = Market.from_prices(prices).with_signal("x", table.iloc[::-1, ::-1], lag=lag)
    for close, row in zip(market.closes, market.signals["x"], strict=True):
        known = table[table.index + pd.Timedelta(days=lag) <= close]
        expected = known.ffill().iloc[-1] if len(known) else [nan] * 3
        assert np.array_equal(row, expected, equal_nan=True)
    assert market.signal_dates("x") == known.dropna(how="all").index[-1]


def test_signals_survive_every_change():
    prices = random_prices(200, 3)
    plain = Market.from_prices(prices)
    market = plain.with_signal("own", prices).with_signal("all", prices.iloc[:, 1])
    assert len({plain.fingerprint, market.fingerprint, plain.with_signal("own", -prices).fingerprint}) == 3
    cut = market.between(prices.index[50]).select([2, 0]).with_cash().resample("weekly").head(10)
    for version in cut, cut.whole, pickle.loads(pickle.dumps(cut)):
        expected = prices.loc[version.closes].assign(cash=nan)
        assert np.array_equal(version.signals["own"], expected.iloc[:, [2, 0, 3]], equal_nan=True)
        assert np.array_equal(version.signals["all"], expected.iloc[:, [1]])
        assert version.signal_dates("all") == version.closes[-1]
        assert all(rows.flags.c_contiguous and not rows.flags.writeable for rows in version.signals.values())


def test_a_signal_may_be_a_series_by_date_and_asset():
    for long in PRICES.stack(), PRICES.stack().swaplevel():
        assert np.array_equal(MARKET.with_signal("x", long).signals["x"], PRICES)


def test_a_signal_without_dates_has_a_row_for_each_close():
    market = Market.from_relatives(np.ones((3, 2)))
    lagged = market.with_signal("x", [1, 2, 3, 4], lag=1).signals["x"]
    assert np.array_equal(lagged[:, 0], [nan, 1, 2, 3], equal_nan=True)
    with pytest.raises(DataError, match="4 closes, not 3"):
        market.with_signal("x", market.relatives)


def test_a_signal_is_stale_once_a_value_is_overdue():
    market = Market.from_prices(random_prices(300, 2))
    daily = pd.Series(1.0, market.closes)
    monthly = daily.resample("ME").last()
    cases = (daily, 0), (daily[:-5], 0), (monthly[:-2], 45), (monthly[:-5], 45)
    stale = [market.with_signal("x", signal, lag=lag).signal_is_stale("x") for signal, lag in cases]
    assert stale == [False, True, False, True]


@pytest.mark.parametrize(
    ("signal", "lag", "message"),
    [
        (PRICES[::5], None, "sparser than the closes.*lag=45"),
        (PRICES.assign(B=[1, nan, nan] * 3 + [1]), None, "sparser"),
        (PRICES[:1], None, "sparser"),
        (PRICES, -1, "lag of 0 days or more"),
        (PRICES, 100, "with a lag of 100.*overlap"),
        (PRICES.shift(1000, "D"), 0, "overlap"),
        (PRICES.shift(-1000, "D"), 0, "overlap"),
        (PRICES.assign(Z=1), 0, "no asset 'Z'"),
        (PRICES.assign(B="high"), 0, "numbers alone"),
        (PRICES.assign(B=np.inf), 0, "inf on 2024-01-01"),
        (PRICES * nan, 0, "no value"),
        (PRICES.iloc[0], 0, "needs dates"),
        (PRICES.iloc[[0, 0, 1]], 0, "appears twice"),
    ],
)
def test_mistaken_signals(signal, lag, message):
    with pytest.raises(DataError, match=message):
        MARKET.with_signal("x", signal, lag=lag)


def test_what_counts_as_sparse_depends_on_the_closes():
    Market.from_prices(PRICES.asfreq("D").ffill()).with_signal("weekdays", PRICES)
    ends = pd.Series(1.0, pd.date_range("2020", periods=24, freq="ME"))
    monthly = Market.from_prices(ends)
    monthly.with_signal("x", ends)
    daily = pd.Series(range(731), pd.date_range("2020", "2021-12-31"), float)
    assert monthly.with_signal("x", daily).signals["x"][:2, 0].tolist() == [30, 59]
    with pytest.raises(DataError, match="sparser"):
        monthly.with_signal("x", ends.resample("MS").last())


def test_volume_adds_up_over_a_longer_round():
    prices = PRICES.copy()
    prices.iloc[7, 0] = nan
    volume = (prices * 0 + 100).iloc[::-1]
    market = Market.from_history(prices, volume=volume)
    assert market.resample("weekly").signals["volume"].tolist() == [[100, 100], [400, 400], [400, 500]]
    assert market.fingerprint == Market.from_prices(prices).fingerprint
    assert Market.from_history(prices, volume=volume * 0).signals == {}
    with pytest.raises(DataError, match="volume is -100"):
        market.with_signal("volume", -volume)


def test_files_of_signals(saved):
    def read(text):
        return MARKET.with_signal("pe", read_signal(saved(text), "pe", MARKET.assets), lag=0).signals["pe"][
            -1
        ]

    assert read("Date,b,a\n2024-01-02,1,2\n2024-01-03,,3\n").tolist() == [3, 1]
    assert read("date,ticker,pb,pe\n2024-01-02,A,9,2\n2024-01-02,B,9,1\n2024-01-03,A,9,3\n").tolist() == [
        3,
        1,
    ]
    assert read("Date,A,B\n2024-01-02,True,False\n").tolist() == [1, 0]
    assert read("DATE,VIXCLS\n2024-01-02,13.2\n2024-01-03,.\n").tolist() == [13.2]
    assert np.array_equal(read("Date,A\n2024-01-02,7\n"), [7, nan], equal_nan=True)
    with pytest.raises(DataError, match="A has two values on 2024-01-02"):
        read("date,ticker,value\n2024-01-02,A,1\n2024-01-02,A,2\n")


def test_each_round_earns_the_rate_known_at_its_start():
    rates = pd.Series([0.1, nan, -0.01], pd.to_datetime(["2023-12-01", "2024-01-03", "2024-01-06"]))
    expected = np.array([1.1] * 5 + [0.99] * 4) ** (np.array([1, 1, 1, 1, 3, 1, 1, 1, 1]) / 365.25)
    market = MARKET.with_risk_free(rates)
    assert market.assets == MARKET.assets and market.risk_free == pytest.approx(expected, rel=1e-15)
    assert MARKET.with_cash(rates).relatives[:, 2] == pytest.approx(expected, rel=1e-15)
    assert market.resample("weekly").risk_free == pytest.approx([expected[:4].prod(), expected[4:].prod()])
    assert market.between(DAYS[2], DAYS[6]).select("A").risk_free == pytest.approx(expected[2:6], rel=1e-15)


def test_the_risk_free_rate_is_the_stated_one_or_else_that_of_cash():
    cash = MARKET.with_cash(0.05)
    markets = MARKET, cash, cash.with_risk_free(0), cash.select("A")
    assert [m.risk_free_text for m in markets] == ["0", "5% a year (the cash asset's)", "0% a year", "0"]
    assert [m.risk_free is None for m in markets] == [True, False, False, True]


@pytest.mark.parametrize(
    ("rate", "message"),
    [
        (3, "write 0.03"),
        (nan, "between -1 and 1"),
        ("3%", "a number"),
        (pd.Series(5.2, DAYS), "divide percentages by 100"),
        (pd.Series(0.05, DAYS[3:]), r'begin on 2024-01-04.*between\("2024-01-04"\)'),
        (pd.Series(0.05, pd.bdate_range("2020", "2021")), "end on 2021-01-01"),
    ],
)
def test_mistaken_rates(rate, message):
    for method in MARKET.with_risk_free, MARKET.with_cash:
        with pytest.raises(DataError, match=message):
            method(rate)


def test_rates_need_not_cover_the_remembered_closes():
    market = MARKET.between("2024-01-04").with_risk_free(pd.Series(0.05, DAYS[3:]))
    assert market.risk_free.prod() == pytest.approx(1.05**market.years)


@pytest.mark.parametrize(
    ("heading", "cells", "unit", "expected"),
    [
        ("DTB3", ["5.2", ".", "0.03"], None, [0.052, 0.0003]),
        ("Rate", ["0.5%", "", "-0.1%"], None, [0.005, -0.001]),
        ("Rate (%)", ["0.5", "", "0.1"], None, [0.005, 0.001]),
        ("DTB3", ["0.05", ".", "0.03"], "percent", [0.0005, 0.0003]),
        ("rf", ["0.05", ".", "0.03"], "fraction", [0.05, 0.03]),
        ("DTB3", ["0.05", ".", "0.03"], None, r"0.05% or 5% a year.*rate_unit="),
        ("Close", ["101.2", "101.3", "101.4"], None, "prices"),
    ],
)
def test_files_of_rates(saved, heading, cells, unit, expected):
    path = saved(
        f"observation_date,{heading}\n" + "".join(f"{d:%F},{c}\n" for d, c in zip(DAYS, cells, strict=False))
    )
    if isinstance(expected, str):
        with pytest.raises(DataError, match=expected):
            read_rates(path, rate_unit=unit)
    else:
        assert read_rates(path, rate_unit=unit).tolist() == pytest.approx(expected)


def test_the_command_line_builds_the_same_market(cli, saved):
    signal, rates = PRICES[::5], pd.Series(5.0, DAYS, name="DTB3")
    files = {
        "--file": saved(PRICES.to_csv(), "prices.csv"),
        "--members": saved("ticker,start,end\nA,2020-01-01,2024-01-02\nA,2024-01-09,\nB,,\n"),
        "--risk-free": saved(rates.to_csv(), "rates.csv"),
        "--signal": f"x={saved(signal.to_csv(), 'x.csv')}:lag=2",
    }
    outcome = cli("run", *(word for pair in files.items() for word in pair), "--cash", "2%", "--json")
    assert outcome.code == 0, outcome.err
    market = MARKET.with_members(SPELLS).with_signal("x", signal, lag=2).with_risk_free(rates / 100)
    assert json.loads(outcome.out)["market"]["fingerprint"] == market.with_cash(0.02).fingerprint


def test_an_index_starts_with_its_first_members_and_not_its_youngest(saved):
    files = [saved(PRICES.A.to_csv(), "A.csv"), saved(PRICES.B[6:].to_csv(), "B.csv")]
    members = saved("ticker,start,end\nA,2024-01-03,\nB,2024-01-10,\n")
    market = MarketOptions(file=files, members=members).load()
    assert (market.closes[0], market.earlier) == (DAYS[2], 2)


def test_treasury_yields_are_in_percent_and_may_be_zero_or_negative(yahoo):
    yahoo.add("^IRX", [5.0, 0.0, -0.1, 0.02])
    yahoo.add("AAA", [10, 11, 12, 13])
    market = MarketOptions(["AAA"], risk_free="^irx").load()
    assert market.risk_free ** (1 / market.round_years) == pytest.approx([1.05, 1, 0.999], rel=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--risk-free", "3"], "write 0.03"),
        (["--risk-free", "0.5"], "Write 0.5% or 50%"),
        (["--risk-free", "SPY"], "is no file"),
        (["--signal", "x.csv"], "NAME=FILE"),
        (["--signal", "x=x.csv:lag=-1"], "0 days or more"),
        (["--members", "absent.csv"], "no file absent.csv"),
        (["--rate-unit", "percent"], "applies only"),
        (["--dataset", "djia", "--dataset", "msci"], "one dataset, not djia and msci"),
    ],
)
def test_mistakes_on_the_command_line(cli, arguments, message):
    outcome = cli("run", *arguments)
    assert outcome.code == 1 and message in outcome.err


def test_each_dataset_and_file_is_a_market_of_its_own(saved, outside_data, monkeypatch):
    monkeypatch.setenv("LOGWEALTH_DATASETS", str(outside_data / "classic"))
    files = [saved(PRICES.to_csv(), name) for name in ("own.csv", "djia.csv")]
    markets = MarketOptions(file=files, dataset=["classic", "DJIA"], cash="0").load_each()
    assert list(markets) == ["nyse-o", "nyse-n", "tse", "sp500", "msci", "djia", "own", str(files[1])]
    assert (markets["djia"].rounds, markets["own"].assets) == (507, ("A", "B", "cash"))


def test_a_download_with_members_keeps_the_years_before_its_youngest(yahoo, saved):
    yahoo.add("OLD", [10, 11, 12, 13])
    yahoo.add("NEW", [5, 6], start="2024-01-04")
    members = saved("ticker,start,end\nOLD,,\nNEW,2024-01-05,\n")
    assert MarketOptions(["OLD", "NEW"]).load().rounds == 1
    assert MarketOptions(["OLD", "NEW"], members=members).load().listed.sum(axis=0).tolist() == [4, 1]


def test_members_whose_spells_are_all_open(tmp_path):
    (tmp_path / "members.csv").write_text("ticker,start,end\nA,,\nC,,\n")
    market = Market.from_prices(pd.DataFrame(1.0, pd.bdate_range("2024-01-02", periods=3), [*"ABC"]))
    assert market.with_members(read_members(tmp_path / "members.csv")).listed.tolist() == [[1, 0, 1]] * 3
