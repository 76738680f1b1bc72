"""What vendors put beside their prices is used, or left out, and never traded."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from logwealth.backtest import run
from logwealth.data import DataError, Market, read, read_table

DATES = pd.bdate_range("2024-01-08", periods=30, name="Date")
RANDOM = np.random.default_rng(0)
PRICES = pd.DataFrame(np.exp(RANDOM.normal(0, 0.01, (30, 2)).cumsum(0)) * [120, 20], DATES, ["AAA", "BBB"])
PRICES = PRICES.round(2)
CLEAN = Market.from_prices(PRICES)
LONG = PRICES.reset_index().melt("Date", var_name="Ticker", value_name="Close")
SHARES = RANDOM.lognormal(13, 0.5, 30).round()
ROWS = np.arange(30)
TRUE = PRICES.AAA


@pytest.fixture
def save(tmp_path):
    def write(table, name="AAA.csv", **options):
        (tmp_path / name).write_text(table if isinstance(table, str) else table.to_csv(**options), "utf-8")
        return tmp_path / name

    return write


def bars(close=TRUE, **more):
    table = {"Open": close * 1.001, "High": close * 1.01, "Low": close * 0.99, "Close": close}
    return pd.DataFrame(table | {"Volume": SHARES} | more)


def on(row, value, otherwise=0.0):
    return np.where(row == ROWS, value, otherwise)


def raw(shares):
    return TRUE * np.where(ROWS < 15, shares, 1)


STATED = {
    "a split left unapplied": bars(raw(4), **{"Stock Splits": on(15, 4)}),
    "a split already applied": bars(**{"Stock Splits": on(15, 4)}),
    "a reverse split": bars(raw(0.1), splitFactor=on(15, 0.1, 1)),
    "three for two, in words": bars(raw(1.5), Split=on(15, "3:2", "")),
    "a coefficient": bars(raw(2), **{"8. split coefficient": on(15, 2, 1)}),
    "a previous close": bars(raw(1.3), **{"Prev Close": raw(1.3).shift() / on(15, 1.3, 1)}),
    "another day's previous close": bars(pre_close=TRUE * 0.98),
    "CRSP's factor": pd.DataFrame({"PRC": raw(2) * on(3, -1, 1), "CFACPR": np.where(ROWS < 15, 2, 1)}),
    "Compustat's factor": pd.DataFrame({"prccd": raw(3), "ajexdi": np.where(ROWS < 15, 3, 1)}),
}


@pytest.mark.parametrize("name", STATED)
def test_what_a_file_states_is_used(save, name):
    table = STATED[name]
    long = pd.concat([table.assign(Ticker="AAA"), table.assign(Ticker="ZZZ")])
    for layout in table, table[::-1], long:
        assert read(save(layout)).relatives[:, 0] == pytest.approx(CLEAN.relatives[:, 0])


def test_a_previous_close_that_hides_the_split_does_not_excuse_it(save):
    with pytest.raises(DataError, match="split"):
        read(save(bars(raw(2), PREVCLOSE=raw(2).shift())))


def test_a_delisting_return_joins_the_last_return(save):
    text = "permno,date,ret,dlret\n1,20200131,0.1,\n1,20200228,-0.5,-0.3\n2,20200131,-66,\n2,20200228,0.2,S\n"
    assert read(save(text), kind="returns").relatives.prod(0) == pytest.approx([1.1 * 0.5 * 0.7, 1.2])


def test_a_permanent_number_outlives_a_change_of_ticker(save):
    table = pd.concat([bars(TICKER=np.where(ROWS < 9, "OLD", "NEW"), PERMNO=7), bars(TICKER="B", PERMNO=8)])
    market = read(save(table))
    assert (market.assets, market.ragged) == (("7", "8"), False)


def test_bars_bring_volume_in_money_and_the_traded_price(save):
    table = bars(**{"Adj Close": TRUE * np.linspace(0.9, 1, 30)})
    levels = pd.concat({"AAA": table, "BBB": table * 2}, axis=1, names=["Ticker", "Price"])
    for layout in table, levels, levels.stack("Ticker", future_stack=True):
        market = read(save(layout), start=DATES[5], end=DATES[20])
        assert market.signals["volume"][:, 0] == pytest.approx((TRUE * SHARES).to_numpy()[5:21])
        assert (market.earlier, market.share_prices["AAA"]) == (5, TRUE.iloc[20])
    assert read(save(table, "BTC-USD.csv")).signals["volume"][:, 0] == pytest.approx(SHARES)
    assert "volume" not in read(save(bars(Volume=0))).signals


def test_one_file_for_each_asset_starts_when_all_have_a_price(save):
    files = [save(bars()), save(bars(PRICES.BBB)[10:].drop(columns="Volume"), "BBB.csv")]
    market = read(files)
    assert (market.closes[0], market.earlier) == (DATES[10], 10)
    assert any("BBB is the youngest" in note and "2024-01-08" in note for note in market.notes)
    assert read(files, start="2024-01-08").rounds == read(save(market.whole.prices, "wide.csv")).rounds == 29


@pytest.mark.parametrize("heading", ["Dividends", "Dividend", "divCash"])
def test_dividends_beside_a_plain_close_are_a_question(save, cli, heading):
    paid = on(4, 0.5) + on(24, 3.0)
    path = save(bars(**{heading: paid}))
    with pytest.raises(DataError, match=r'add_dividends=True.*column="Close"'):
        read(path)
    total = read(path, add_dividends=True)
    np.testing.assert_allclose(total.relatives[:, 0], ((TRUE + paid) / TRUE.shift())[1:])
    assert total.share_prices.iloc[0] == TRUE.iloc[-1]
    assert (
        total.fingerprint in cli("run", "--file", path, "--add-dividends", "-s", "buy-and-hold", "--json").out
    )
    yfinance = save(bars(Dividends=paid, **{"Stock Splits": 0}), "BBB.csv")
    for market in read(path, column="Close"), read(yfinance):
        np.testing.assert_allclose(market.relatives[:, 0], CLEAN.relatives[:, 0])


LABELS = {
    "Time": "16:00:00",
    "TIME": 160000,
    "ID": ROWS + 5001,
    "row_id": ROWS + 1,
    "Year": DATES.year,
    "Month": DATES.month,
    "Volume": SHARES,
    "Total Volume (shares)": SHARES,
    "Dividends": on(4, 0.5),
}


@pytest.mark.parametrize("name", LABELS)
def test_labels_and_volumes_are_left_out(save, name):
    table = PRICES.assign(**{name: LABELS[name]})
    for market in read(save(table)), read(table):
        assert market.fingerprint == CLEAN.fingerprint


DOUBTFUL = {
    "Dividend": np.linspace(6, 7, 30),
    "Earnings per share (EPS)": np.linspace(6, 7, 30),
    "Market Cap": TRUE * 1e6,
    "S&P 500 Index": TRUE * 40,
    "Total": PRICES.sum(axis=1),
    "Change %": TRUE.pct_change().abs(),
    "Omsetning": SHARES,
    "Utbytte": on(4, 0.5) + on(24, 0.6),
    "Nr": ROWS + 1,
    "Kode": 10107,
    "Oppgjør": (DATES + pd.Timedelta(days=2)).strftime("%Y%m%d"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_other_figures_are_a_question(save, name):
    path = save(PRICES.assign(**{name: DOUBTFUL[name]}))
    with pytest.raises(DataError, match=r'may hold something other.*assets="AAA,BBB"'):
        read(path)
    assert read(path, assets="AAA,BBB").fingerprint == CLEAN.fingerprint
    assert read(path, assets=["AAA", name], zeros="missing").assets == ("AAA", name)


@pytest.mark.parametrize("heading", ["", "#", "No.", "index", "Unnamed: 0"])
@pytest.mark.parametrize("numbers", [ROWS, ROWS + 1, 2 * ROWS + 250])
def test_row_numbers_before_the_dates_are_left_out(save, heading, numbers):
    table = PRICES.reset_index().set_axis(pd.Index(numbers, name=heading))
    assert read(save(table)).fingerprint == CLEAN.fingerprint


@pytest.mark.parametrize(
    ("heading", "labels"),
    [("Jahr", [2020, 2021, 2022]), ("Dag", [45293, 45294, 45295]), ("Year", [2020.0, 2020.25, 2020.5])],
)
def test_labels_that_may_be_dates_are_a_question(save, heading, labels):
    with pytest.raises(DataError, match=f"{heading} may hold"):
        read(save(PRICES[:3].set_axis(pd.Index(labels, name=heading))))


def test_other_assets_under_a_second_header_are_not_spliced_in(save):
    market = read(save("Date,A\n2024-01-02,10\n2024-01-03,11\nDate,B\n2024-01-04,12\n2024-01-05,13\n"))
    assert market.rounds == 1 and "ends above line 4" in market.notes[0]


def test_columns_that_change_places_under_a_second_header_are_not_swapped(save):
    text = "Date,A,B\n2024-01-02,10,12\n2024-01-03,11,13\nDate,B,A\n2024-01-04,13,11\n"
    assert read(save(text)).prices.A.tolist() == [10, 11]


def test_assets_with_dates_of_their_own_are_not_lined_up_by_row(save):
    path = save("Date,A,Date,B\n2024-01-02,10,2024-01-03,50\n2024-01-03,11,2024-01-04,51\n")
    with pytest.raises(DataError, match="several columns are named Date"):
        read(path, assets="A,B")


def test_run_asks_the_same_of_a_dataframe():
    with pytest.raises(DataError, match=r"Earnings may hold.*read\(table"):
        run(PRICES.assign(Earnings=np.linspace(6, 7, 30)), "buy-and-hold")


@pytest.mark.parametrize(
    "names", ["VOL,DIV", "EPS,ID", "World Index,Europe Index", "Time Warner,Dividend Fund"]
)
def test_assets_with_such_names_are_assets(save, names):
    assert read(save(PRICES.set_axis(names.split(","), axis=1))).assets == tuple(names.split(","))


@pytest.mark.parametrize(("kind", "scale"), [("returns", 1), ("percent", 100)])
def test_a_level_never_becomes_a_return(save, kind, scale):
    returns = PRICES.pct_change()[1:] * scale
    path = save(returns.assign(spindx=TRUE * 40))
    with pytest.raises(DataError, match=r'spindx may hold.*assets="AAA,BBB"'):
        read(path, kind=kind)
    assert read(path, kind=kind, assets="AAA,BBB").relatives == pytest.approx(CLEAN.relatives)
    for table in bars()[["Close", "Volume"]], LONG.set_index("Date"):
        with pytest.raises(DataError, match=r'look like prices.*kind="prices"'):
            read(save(table), kind=kind)


def test_a_long_table_of_volumes_has_no_price(save):
    with pytest.raises(DataError, match="which column"):
        read(save(LONG.rename(columns={"Close": "Volume"}), index=False))


@pytest.mark.parametrize("heading", ["gvkey", "stock_id", "SecurityCode"])
def test_numbers_may_name_the_assets(save, heading):
    table = LONG.replace({"AAA": "1004", "BBB": "1045"}).rename(columns={"Ticker": heading})
    market = read(save(table, index=False))
    assert market.assets == ("1004", "1045") and np.array_equal(market.relatives, CLEAN.relatives)


STAMPS = pd.DatetimeIndex([day + pd.Timedelta(hours=9.5 + hour) for day in DATES[:5] for hour in range(6)])


@pytest.mark.parametrize(
    ("heading", "form"),
    [("Time", "%H:%M"), ("Klokke", "%H:%M:%S"), ("Time", "%I:%M %p"), ("<TIME>", "%H%M%S"), ("Time", "%H%M")],
)
def test_times_in_a_column_of_their_own(save, heading, form):
    table = bars(**{heading: STAMPS.strftime(form)}).set_axis(STAMPS.normalize().rename("Date"))
    for layout in table, table.assign(Ticker="AAA"):
        market = read(save(layout))
        assert market.closes.equals(STAMPS) and np.array_equal(market.relatives, CLEAN.relatives[:, :1])


@pytest.mark.parametrize("zones", ["Europe/London,America/New_York", "Asia/Tokyo,America/New_York"])
@pytest.mark.parametrize("first", ["2024-01-08", "2024-03-11", "2024-07-01"])
def test_exchanges_joined_in_utc_share_their_dates(save, zones, first):
    prices = PRICES.set_axis(pd.bdate_range(first, periods=30, name="Date"))
    columns = [prices[asset].tz_localize(zone) for asset, zone in zip(prices, zones.split(","), strict=True)]
    table = pd.concat([column.tz_convert("UTC") for column in columns], axis=1, sort=True)
    assert read(save(table)).fingerprint == Market.from_prices(prices).fingerprint


@pytest.mark.parametrize("unit", ["s", "ms"])
@pytest.mark.parametrize("first", ["1962-01-02", "1969-12-15", "1970-01-01", "1972-06-01"])
def test_unix_time_around_1970(save, unit, first):
    dates = pd.bdate_range(first, periods=30)
    assert read(save(PRICES.set_axis(dates.as_unit(unit).astype(int).rename("time")))).closes.equals(dates)


def test_dates_as_numbers_are_found_under_any_name(save):
    digits = DATES[:5].strftime("%Y%m%d").astype(int)
    table = PRICES[:5].reset_index(drop=True)
    for market in (
        read(save(table.assign(Dag=digits), index=False)),
        read(table.set_axis(digits.rename(None))),
    ):
        assert market.fingerprint == CLEAN.head(4).fingerprint


def test_year_and_month_in_two_columns(save):
    market = read(save("Year,Month,AAA\n2023,11,10.5\n2023,12,11\n2024,1,12.6\n"))
    assert (market.assets, market.closes[-1]) == (("AAA",), pd.Timestamp("2024-01-31"))


def test_year_and_month_beside_whole_dates(save):
    table = PRICES.assign(Year=DATES.year, Month=DATES.month).set_axis(DATES.strftime("%Y%m%d"))
    assert read(save(table)).fingerprint == CLEAN.fingerprint


def test_years_with_their_months_as_decimals(save):
    path = save("Date,AAA\n1871.09,4.5\n1871.1,4.6\n1871.11,4.7\n")
    for market in read(path), read(path, date_format="%Y.%m"):
        assert market.closes.month.tolist() == [9, 10, 11]


def workbook(path, rows, number_format="General"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in book.active["B"]:
        cell.number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize("number_format", ['0.00"%"', r"0.00\%", '0.0" %"', "0.00_%"])
def test_a_percent_sign_that_is_only_printed_does_not_scale(tmp_path, number_format):
    rows = [["Date", "A"], ["2024-01-31", 1.5], ["2024-02-29", -0.5]]
    path = workbook(tmp_path / "returns.xlsx", rows, number_format)
    assert read(path, kind="percent").relatives[:, 0] == pytest.approx([1.015, 0.995])


def test_percentages_that_begin_far_down_a_sheet(tmp_path):
    rows = [["A", "B"], *[[1, None]] * 150, [-1, 0.02]]
    assert read(workbook(tmp_path / "late.xlsx", rows, "0%"), kind="percent").relatives[-1, 1] == 1.02


def test_a_formula_without_a_stored_value_is_named(tmp_path):
    rows = [["Date", "A"], ["2024-01-02", 10], ["2024-01-03", "=B2*1.1"], ["2024-01-04", 12]]
    with pytest.raises(DataError, match="cell B3 holds a formula without a stored value"):
        read(workbook(tmp_path / "formula.xlsx", rows))
    rows[2][1] = None
    assert read(workbook(tmp_path / "blank.xlsx", rows, "0.00")).rounds == 1


@pytest.mark.parametrize("folder", ["prices", "prices.parquet"])
@pytest.mark.parametrize("keys", [["Ticker"], ["Date"], ["month", "Ticker"]])
def test_partitioned_parquet(tmp_path, folder, keys):
    table = LONG.assign(month=LONG.Date.dt.month, Date=LONG.Date.dt.date).replace(
        {"AAA": "0700", "BBB": "B/B"}
    )
    table.to_parquet(tmp_path / folder, partition_cols=keys)
    (tmp_path / folder / "_SUCCESS").touch()
    market = read(tmp_path / folder)
    assert (market.assets, market.closes.equals(DATES)) == (("0700", "B/B"), True)
    assert np.array_equal(market.relatives, CLEAN.relatives)


def test_wide_parquet_partitioned_by_month(tmp_path):
    PRICES.assign(month=DATES.month).to_parquet(tmp_path / "prices", partition_cols=["month"])
    assert read(tmp_path / "prices").fingerprint == CLEAN.fingerprint


@pytest.mark.parametrize("encoding", ["utf-16", "gbk", "utf-8-sig"])
def test_other_encodings(tmp_path, encoding):
    table = PRICES.set_axis(["甲", "乙"], axis=1)
    table.to_csv(tmp_path / "prices.csv.gz", encoding=encoding, sep="\t")
    assert read(tmp_path / "prices.csv.gz", encoding=encoding).prices.equals(table)
    assert read_table(tmp_path / "prices.csv.gz", encoding=encoding).equals(table)
