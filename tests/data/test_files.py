import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from logwealth.common import options_as_flags
from logwealth.data import DataError, Market, frames, read, read_table

DATES = pd.bdate_range("2024-01-08", periods=30, name="Date")
STEPS = np.random.default_rng(0).normal(0, 0.01, (30, 2))
PRICES = pd.DataFrame((np.exp(STEPS.cumsum(0)) * [1234, 20]).round(2), DATES, ["AAA", "BBB"])
CLEAN = Market.from_prices(PRICES)
LONG = PRICES.reset_index().melt("Date", var_name="Ticker", value_name="Price")
RETURNS = PRICES.pct_change().iloc[1:]


@pytest.fixture(autouse=True)
def flags():
    with options_as_flags():
        yield


@pytest.fixture
def save(tmp_path):
    def write(text, name="prices.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


def wide(date="%Y-%m-%d", number=str, sep=",", table=PRICES):
    rows = [sep.join([f"{day:{date}}", *map(number, row)]) for day, row in table.iterrows()]
    return "\n".join([sep.join(["Date", *table.columns]), *rows]) + "\n"


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def inserted(line, text, at=5):
    lines = text.splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


def bars(asset, names="Open,High,Low,Close,Adj Close,Volume"):
    close = PRICES[asset] * np.linspace(1.02, 1, 30)
    opening = close.shift().bfill()
    high, low = np.maximum(opening, close) * 1.003, np.minimum(opening, close) * 0.997
    table = pd.concat([opening, high, low, close, PRICES[asset], close * 0 + 5e5], axis=1)
    return table.set_axis(names.split(","), axis=1)


TWO_LEVELS = pd.concat({asset: bars(asset) for asset in PRICES}, axis=1, names=["Ticker", "Price"])
BY_FIELD = TWO_LEVELS.swaplevel(axis=1).sort_index(axis=1)
SAME_AS_CLEAN = {
    "plain": wide(),
    "tabs": wide(sep="\t"),
    "spaces": wide(sep="  "),
    "bom and crlf": "\ufeff" + wide().replace("\n", "\r\n"),
    "newest first": wide(table=PRICES[::-1]),
    "title": "Closing prices, daily, in USD\nExported,2024-03-01\n2024-03-01\n\n" + wide(),
    "units": inserted(",USD,USD", wide(), 1),
    "group names": "When,Stocks,\n" + wide(),
    "blank rows": inserted("", inserted(",,", wide(), 9)) + "\n\n,,\n",
    "row of spaces": inserted("   ", wide()),
    "row of nulls": inserted("2024-01-13,null,null", wide()),
    "section title": inserted("\nSecond week", wide(), 6),
    "repeated header": inserted("Date,AAA,BBB", wide()),
    "repeated row": wide() + wide().splitlines()[3],
    "total": wide() + "Total,1,2\n",
    "footer": wide() + "\nSource: the exchange\n",
    "second table": wide() + "\nVolumes\n" + wide(table=PRICES * 7),
    "remarks": PRICES.assign(Remarks="checked").to_csv(),
    "date last": PRICES.assign(Date=DATES).to_csv(index=False),
    "row numbers": PRICES.reset_index().to_csv(),
    "unnamed dates": PRICES.rename_axis(None).to_csv(),
    "trailing separator": wide().replace("\n", ",\n"),
    "decimal commas": wide("%d.%m.%Y", european, ";"),
    "quoted decimal commas": wide(number=lambda n: f'"{european(n)}"'),
    "euros": wide(number=lambda n: european(n).replace(".", "\u00a0") + " €", sep=";"),
    "dollars": wide(number=lambda n: f'"${n:,}"', sep=", "),
    "swiss": wide(number=lambda n: f"CHF {n:,}".replace(",", "'"), sep=";"),
    **{
        pattern: wide(pattern, sep=";")
        for pattern in (
            *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y", "%d%b%Y"),
            *("%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT16:00:00Z", "%Y-%m-%d 00:00:00+09:00"),
            *("%m/%d/%Y 4:00:00 PM", "%Y-%m-%d 23:30:00-0500", "%Y年%m月%d日"),
        )
    },
    "mixed offsets": wide("%Y-%m-%d 00:00:00-05:00").replace("-05:00", "-04:00", 10),
    "midnight in UTC": PRICES.tz_localize("Asia/Tokyo").tz_convert("UTC").to_csv(),
    "serial days": PRICES.set_axis((DATES - pd.Timestamp("1899-12-30")).days).to_csv(),
    "unix time": PRICES.set_axis(DATES.as_unit("ms").astype(int).rename("timestamp")).to_csv(),
    "long": LONG.to_csv(index=False),
    "long with other names": LONG.set_axis(["Tag", "Papier", "Wert"], axis=1).to_csv(index=False, sep=";"),
    "long, with a ticker respelled": LONG.to_csv(index=False).replace("AAA", "aaa.", 2),
    "remarks beside two levels": BY_FIELD.join(pd.DataFrame({("Remarks", ""): "checked"}, DATES)).to_csv(),
    "flattened, with dividends": TWO_LEVELS.set_axis(TWO_LEVELS.columns.map(".".join), axis=1)
    .assign(**{"AAA.Dividends": 0.5})
    .to_csv(),
    "long by date": LONG.sort_values("Date", kind="stable").iloc[:, ::-1].to_csv(index=False),
    "long bars": TWO_LEVELS.stack("Ticker", future_stack=True).to_csv(),
    "three-row header": BY_FIELD.to_csv(),
    "tickers on top": TWO_LEVELS.to_csv(),
    "unlabelled levels": BY_FIELD.rename_axis(columns=[None, None]).to_csv(),
    "flattened levels": TWO_LEVELS.set_axis(TWO_LEVELS.columns.map("_".join), axis=1).to_csv(),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_every_spelling_gives_the_clean_market(save, name):
    assert read(save(SAME_AS_CLEAN[name])).fingerprint == CLEAN.fingerprint


@pytest.mark.parametrize("table", [PRICES, LONG, BY_FIELD, PRICES.tz_localize("Asia/Tokyo").reset_index()])
def test_parquet_and_dataframes(tmp_path, table):
    table.to_parquet(tmp_path / "prices.parquet")
    assert read(tmp_path / "prices.parquet").fingerprint == read(table).fingerprint == CLEAN.fingerprint


@pytest.mark.parametrize("table", [PRICES, LONG, BY_FIELD, PRICES.map(european)])
def test_workbooks(tmp_path, table):
    with pd.ExcelWriter(tmp_path / "prices.xlsx") as book:
        pd.DataFrame({"About": ["Prices of two stocks"]}).to_excel(book, sheet_name="Cover", index=False)
        table.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    assert read(tmp_path / "prices.xlsx").fingerprint == CLEAN.fingerprint


def test_two_sheets_of_numbers_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "prices.xlsx") as book:
        (PRICES + 9).to_excel(book, sheet_name="Volumes")
        PRICES.to_excel(book, sheet_name="Closes")
    with pytest.raises(DataError, match=r"Volumes, Closes.*--sheet"):
        read(tmp_path / "prices.xlsx")
    assert read(tmp_path / "prices.xlsx", sheet="Closes").fingerprint == CLEAN.fingerprint


def test_a_cell_shown_as_percent_is_not_divided_twice(tmp_path, save):
    book = openpyxl.Workbook()
    for row in ["A", "B"], [0.05, 5], [-0.1, -10]:
        book.active.append(row)
    book.active["A2"].number_format = book.active["A3"].number_format = "0.0%"
    book.save(tmp_path / "returns.xlsx")
    for path in tmp_path / "returns.xlsx", save("A,B\n5%,5\n(10%),−10\n"):
        assert read(path, kind="percent").relatives.tolist() == [[1.05, 1.05], [0.9, 0.9]]


def test_one_file_for_each_asset(save, tmp_path):
    files = [
        save(bars("AAA").to_csv(), "AAA.csv"),
        save(gzip.compress(bars("BBB").to_csv().encode()), "BBB.csv.gz"),
    ]
    save("Downloaded in March", "README.txt")
    assert read(files).fingerprint == read(tmp_path).fingerprint == CLEAN.fingerprint
    assert read(tmp_path, assets="bbb").assets == ("BBB",)
    assert read(tmp_path, column="close").prices["AAA"].tolist() == bars("AAA")["Close"].tolist()


def test_files_line_up_by_date_before_ratios_are_taken(save):
    market = read(
        [save(wide(table=PRICES[["AAA"]].drop(DATES[3]))), save(wide(table=PRICES[["BBB"]]), "b.csv")]
    )
    assert market.relatives[2, 0] == 1
    assert market.relatives.prod(0) == pytest.approx(CLEAN.relatives.prod(0))
    pieces = [save(wide(table=PRICES[:20]), "early.csv"), save(wide(table=PRICES[19:]), "late.csv")]
    assert read(pieces).fingerprint == CLEAN.fingerprint


@pytest.mark.parametrize("rows", [4, 30])
def test_bars_in_an_unknown_language_are_not_five_assets(save, rows):
    path = save(bars("AAA", "Avaus,Ylin,Alin,Päätös,x,Vaihto").drop(columns="x")[:rows].to_csv(), "AAA.csv")
    with pytest.raises(DataError, match=r"open, high, low and close.*--column"):
        read(path)
    assert read(path, column="Päätös").assets == ("AAA",)
    assert len(read(path, assets="Avaus,Ylin").assets) == 2


def test_real_assets_are_not_taken_for_bars_or_relatives(classic):
    prices = classic("sample").prices
    for start in range(0, 8000, 160):
        table = prices.iloc[start : start + 120, start % 13 : start % 13 + 6]
        assert len(read(table / table.iloc[0]).assets) == 6


@pytest.mark.parametrize(
    "names",
    [
        "OPEN,LOW",
        "NAV,KO",
        "TIC,COIN",
        "Low Beta,High Beta",
        "BCPC,BCpC",
        "DAY,T",
        "7203,0700",
        "NA,TRUE",
        "=1+1,$x$",
    ],
)
def test_tickers_that_look_like_something_else(save, names):
    table = PRICES.set_axis(names.split(","), axis=1)
    long = table.reset_index().melt("Date", var_name="Ticker")
    for text in table.to_csv(), long.to_csv(index=False):
        assert read(save(text)).assets == tuple(table.columns)


@pytest.mark.parametrize("rows", [2, 29])
@pytest.mark.parametrize(
    ("kind", "table"), [("relatives", RETURNS + 1), ("returns", RETURNS), ("percent", RETURNS * 100)]
)
def test_growth_is_never_taken_for_prices(save, kind, table, rows):
    long = table[:rows].reset_index().melt("Date", var_name="Ticker")
    for text in table[:rows].to_csv(), table[:rows].to_csv(index=False), long.to_csv(index=False):
        with pytest.raises(DataError, match="--kind"):
            read(save(text))
        assert read(save(text), kind=kind).relatives == pytest.approx(CLEAN.relatives[:rows])


def test_a_column_of_relatives_is_no_price_whatever_its_name(save):
    with pytest.raises(DataError, match="look like relatives"):
        read(save((RETURNS["AAA"] + 1).rename("Close").to_csv()))


@pytest.mark.parametrize(
    "names",
    [
        "1. open,2. high,3. low,4. close,5. adjusted close,6. volume",
        "Open,High,Low,Close,Close (Adj.),Volume",
        "Open Price,High Price,Low Price,Close Price,Adj Close Price,Shares",
        "Abrir,Máx.,Mín.,Cierre*,Cierre ajustado**,Volumen",
    ],
)
def test_the_adjusted_close_wins_under_other_names(save, names):
    assert read(save(bars("AAA", names).to_csv(), "AAA.csv")).fingerprint == CLEAN.select("AAA").fingerprint


def test_kind_prices_is_believed(save):
    assert read(save((RETURNS + 1).to_csv()), kind="prices").rounds == 28


def test_returns_keep_their_first_close_and_range(save):
    market = read(save(PRICES.pct_change().to_csv()), kind="returns")
    assert market.closes.equals(DATES)
    assert read(save(RETURNS.to_csv()), kind="returns", start=DATES[4]).closes.equals(DATES[4:])


def test_monthly_percentages_with_codes_for_missing(save):
    text = "Made from a database.\n\n Monthly\n,Food ,Hlth \n196801, -1.00, -99.99\n196802, 2.00, 5.00\n"
    market = read(save(text + "\n\n Annual\n,Food ,Hlth \n1968, 9.00, 9.00\n"), kind="percent")
    assert market.relatives.tolist() == [[0.99, 1.0], [1.02, 1.05]]
    assert [f"{close:%F}" for close in market.closes] == ["1967-12-31", "1968-01-31", "1968-02-29"]


@pytest.mark.parametrize(
    "text",
    [
        PRICES.to_csv(index=False),
        PRICES.to_csv(index=False, header=False),
        PRICES.reset_index(drop=True).to_csv(),
        pd.DataFrame(PRICES.to_numpy()).to_csv(),
        pd.DataFrame(PRICES.to_numpy()).to_csv(index=False),
        PRICES.set_axis(pd.RangeIndex(1, 31, name="day")).to_csv(),
        PRICES.set_axis(pd.RangeIndex(1, 31, name="id")).to_csv(),
        PRICES.set_axis(pd.RangeIndex(3000, 3150, 5)).to_csv(),
    ],
)
def test_tables_without_dates(save, text):
    market = read(save(text), rounds_per_year=12)
    assert np.array_equal(market.relatives, CLEAN.relatives)
    assert (market.dated, market.rounds_per_year) == (False, 12)


def test_intraday_bars_keep_their_times(save):
    table = PRICES.set_axis(pd.date_range("2024-01-08 09:00", periods=30, freq="h"))
    assert read(save(table.to_csv())).closes.equals(table.index)


TWICE = "2024-01-02,A,10\n2024-01-03,A,20\n2024-01-03,A,30\n"


@pytest.mark.parametrize(
    ("text", "option", "growth"),
    [
        ("Date,A\n01/02/2024,10\n02/01/2024,20\n", {"date_format": "mdy"}, 2),
        ("Date,A\n01/02/2024,10\n02/01/2024,20\n", {"date_format": "dmy"}, 0.5),
        ("Date,A\n01022024,10\n02022024,20\n", {"date_format": "%d%m%Y"}, 2),
        ("Date;A\n2024-01-02;500\n2024-01-03;1.250\n", {"decimal": "comma"}, 2.5),
        ('Date,A\n2024-01-02,500\n2024-01-03,"1,250"\n', {"decimal": "point"}, 2.5),
        ("Date,Ticker,Price\n" + TWICE, {"duplicates": "first"}, 2),
        ("Date,Ticker,Price\n" + TWICE, {"duplicates": "last"}, 3),
        ("Date,A\n" + TWICE.replace("A,", ""), {"duplicates": "first"}, 2),
        ("Date,A\n" + TWICE.replace("A,", ""), {"duplicates": "last"}, 3),
        ("Date,Ticker,Bid,Ask\n2024-01-02,A,10,11\n2024-01-03,A,20,21\n", {"column": "Bid"}, 2),
        ("Date,Open,High,Low\n2024-01-02,10,11,9\n2024-01-03,20,21,9\n", {"column": "open"}, 2),
        ("Date,Price,KO\n2024-01-02,10,11\n2024-01-03,20,33\n", {"assets": "Price,KO"}, 6),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(save, text, option, growth):
    with pytest.raises(DataError, match="--" + next(iter(option)).replace("_", "-")):
        read(save(text))
    assert read(save(text), **option).relatives.prod() == growth


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Date,A\n", "no rows"),
        ("Date,A\n2024-01-02,10\n", "only one close"),
        (wide().encode("utf-16"), "UTF-8"),
        (wide().replace("Date", "Daté").encode("latin-1"), "UTF-8"),
        (inserted("2024-01-13,#DIV/0!,20", wide()), "line 6, column AAA: '#DIV/0!'"),
        (inserted("", inserted("2024-01-13,12,about 20", wide()), 2), "line 7, column BBB"),
        (inserted("2024-01-05,oops,20", wide(), 1), "line 2, column AAA"),
        (inserted("soon,1200.5,20", wide(), 1), "line 2: 'soon' is not a date"),
        (inserted(",1200,20", wide()), "line 6: there are numbers but no date"),
        (wide() + "2024-02-30,1200,20", "line 32: '2024-02-30'"),
        (wide("%d/%m/%Y") + "02/20/2024,1200,20", "line 32.*One format"),
        (wide(number="{:,}".format), "line 2 has more values"),
        (inserted("2024-01-13,1,200.5,20", wide()), "line 6 has more values"),
        (inserted("2024-01-13;1200,5;20.5", wide(sep=";")), "line 6.*decimal mark"),
        (wide(number="{} p".format), "is not a number"),
        (wide().replace("BBB", "AAA"), "two columns are named AAA"),
        (PRICES.T.to_csv(), "dates run across the top"),
        (LONG.to_csv(index=False) + "2024-03-01,,5\n", "line 62 names no asset"),
        (inserted("2024-01-13,-5,20", wide()), "AAA on 2024-01-13: the price is negative"),
        (inserted("2024-01-13,inf,20", wide()), "AAA on 2024-01-13: the price is infinite"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_bad_files_get_one_clear_message(save, text, message):
    with pytest.raises(DataError, match=message):
        read(save(text))


@pytest.mark.parametrize("name", ["x.parquet", "x.xlsx", "x.xls", "x.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(save, name):
    with pytest.raises(DataError, match=f"{name}: .*cannot be read"):
        read(save(wide(), name))


def test_a_total_loss_that_the_asset_outlives_is_refused(save):
    assert not read(save("A,B\n0,1\n,2\n"), kind="relatives").listed[1, 0]
    with pytest.raises(DataError, match="A on close 1: all is lost"):
        read(save("A,B\n0,1\n1.1,2\n"), kind="relatives")


def test_faults_outside_the_chosen_dates_and_assets_do_not_matter(save):
    path = save(inserted("2024-01-05,-5,20", inserted("2024-01-13,,oops", wide()), 1))
    market = read(path, start="2024-01-08", assets="AAA")
    assert market.fingerprint == CLEAN.select("AAA").fingerprint


def test_an_empty_column_is_left_out_aloud(save):
    market = read(save(PRICES.assign(CCC=np.nan).to_csv()))
    assert (market.assets, "CCC" in market.notes[0]) == (("AAA", "BBB"), True)


def test_the_size_limit_is_met_before_the_memory_is_spent(save, monkeypatch):
    days = pd.date_range("1950-01-01", periods=20_000)
    sparse = pd.DataFrame({"Date": days, "Ticker": [f"T{n}" for n in range(20_000)], "Price": 5.0})
    with pytest.raises(DataError, match="limit of 250,000,000 cells"):
        read(sparse)
    with pytest.raises(DataError, match="limit"):
        Market.from_prices(np.broadcast_to(1.0, (10**6, 10**4)))
    monkeypatch.setattr(frames, "MAX_CELLS", 50)
    with pytest.raises(DataError, match=r"prices\.csv: .*limit"):
        read(save(wide()))


def test_read_table_keeps_text_and_parses_numbers(save):
    table = read_table(
        save("My account\n\nTicker;Shares;Weight;Note\n0700;1.000,5;25%;old\nNA;3;75 %;\nTotal;4;1;\n")
    )
    assert table["Ticker"].tolist() == ["0700", "NA"]
    assert table[["Shares", "Weight"]].to_numpy().tolist() == [[1000.5, 0.25], [3, 0.75]]
    assert table["Note"].isna().tolist() == [False, True]
    assert read_table(save("ticker,shares\nAAPL,45302\n")).to_numpy().tolist() == [["AAPL", 45302]]
    assert read_table(save("rain,a\n0,0.2\n1,0.9\n")).columns.tolist() == ["rain", "a"]
    assert read_table(save(wide("%d %b %Y"))).equals(PRICES)


@pytest.mark.parametrize(
    ("file", "closes", "first", "last", "asset", "growth"),
    [
        ("yfinance_multi_3row", 250, "2023-01-03", "2023-12-29", "GOOGL", 1.567437),
        ("yfinance_single_tz_CALM", 662, "2022-01-03", "2024-08-21", 0, 2.203137),
        ("yfinance_100x_AET.L", 23, "2022-05-03", "2022-06-06", 0, 1),
        ("yfinance_negative_adj_LSC.L", 670, "2022-01-04", "2024-08-30", 0, 1.418182),
        ("yfinance_bad_split_CNE.L", 10, "2023-05-04", "2023-05-18", 0, 0.889839),
        ("yfinance_capital_gains_JENYX", 1256, "2021-01-11", "2026-01-09", 0, 1.512686),
        ("yahoo_classic_SPY", 92, "2020-09-01", "2021-01-12", 0, 1.083117),
        ("yahoo_classic_null_FTSE", 298, "2019-11-22", "2021-01-29", 0, 0.874529),
        ("nasdaq_com", 2517, "2010-06-03", "2020-06-02", 0, 8.602076),
        ("investing_com_SP500", 72, "2025-01-21", "2025-05-02", 0, 0.940064),
        ("stooq_QQQ", 105, "2026-01-20", "2026-06-18", 0, 1.218005),
        ("european_semicolon_DAX", 756, "2018-01-02", "2020-12-30", 0, 1.065835),
        ("long_stocks", 123, "2000-01-01", "2010-03-01", "GOOG", 5.472209),
        ("french_49_industry", 49, "1967-12-31", "1971-12-31", "Food", 1.335528),
    ],
)
def test_real_files(outside_data, file, closes, first, last, asset, growth):
    path = outside_data / "price-files" / f"{file}.csv"
    options = {
        "french_49_industry": {"kind": "percent"},
        "yfinance_100x_AET.L": {"trust_prices": True},
        "yfinance_negative_adj_LSC.L": {"trust_prices": True, "column": "Close"},
    }.get(file, {})
    if options:
        with pytest.raises(DataError):
            read(path)
    market = read(path, **options)
    assert (market.rounds + 1, *market.closes[[0, -1]]) == (closes, pd.Timestamp(first), pd.Timestamp(last))
    assert market.select([asset]).relatives.prod() == pytest.approx(growth, abs=1e-6)


def test_assets_may_be_misspelt_or_stand_in_one_of_two_files(tmp_path):
    for name in "Apple", "KO":
        (tmp_path / f"{name}.csv").write_text(f"Date,{name}\n2024-01-02,$10\n2024-01-03,$11\n")
    assert read(tmp_path, assets="KO").assets == ("KO",)
    with pytest.raises(DataError, match="Did you mean Apple"):
        read(tmp_path / "Apple.csv", assets="Aple")
