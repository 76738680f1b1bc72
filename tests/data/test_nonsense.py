"""Whatever a file holds, reading it gives a sound result or one of logwealth's own messages."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logwealth.backtest import read_holdings, read_weights
from logwealth.data import read, read_table

pytestmark = pytest.mark.filterwarnings("error")

PRICES = [
    "Date,AAA,BBB\n2024-01-02,10.5,20\n2024-01-03,11,21.5\n2024-01-04,12,19\n2024-01-05,13,22\n",
    'Datum;SAP;ALV\n15.01.2024;137,50;"1.240,10"\n16.01.2024;125,00;1.245,00\n17.01.2024;126,00;1.246,00\n',
    "date,ticker,price\n1/15/24,A,10\n1/15/24,B,20\n1/16/24,A,11\n1/16/24,B,21\n1/17/24,A,12\n",
    "Date,Open,Close,Adj Close,Volume\n20240102,9,10,10,500\n20240103,10,11,11,600\n20240104,11,12,12,0\n",
    "Price,Close,Close\nTicker,A,B\nDate,,\n2024-01-02 16:00-05:00,10,20\n2024-01-03 16:00-05:00,11,21\n",
    "A title\n\n,Food,Oil\n202401,1.5%,-2.5%\n202402,0.5%,(1.0)\n202403,-99.99,3%\nTotal,2%,1%\n",
    "Date,Time,Close,Prev Close,Split,Vol.\n2024-01-02,10:00,40,39,0,1.2M\n2024-01-02,11:00,10,40,4:1,5K\n",
    "permno,date,prc,ret,dlret,cfacpr\n1,20240131,-10,C,,2\n1,20240229,6,0.2,,1\n1,20240331,,,-0.5,1\n",
    "Year,Month,A,ID\n2024,1,10.5,1\n2024,2,0,2\n2024,3,11,3\n",
    "10\t20\n11\t21\n12\t19\n",
]
HOLDINGS = [
    "ticker,shares\nAAA,120\nBBB,300.5\ncash,10000\n",
    "AAA,BBB,cash\n1,2,3\n",
    "Symbol,Name,Qty,Value\nAAA,A,4,40\n01/02/2024,,4,40\nCash,,,$5\n\nDate,Symbol,Qty,Action\n,AAA,1,Buy\n",
    "Date;Symbol;Qty;Value\n2024-01-02;AAA;1,5;$20\n2024-01-02;BBB;2;$30\n;Total;;$50\n",
]
WEIGHTS = [
    "Date,AAA,BBB\n2024-01-02,0.5,0.5\n2024-01-04,25%,75%\n",
    "date,ticker,weight\n2024-01-02,AAA,0.5\n2024-01-02,BBB,0.5\n2024-01-04,AAA,1\n",
]
CELLS = st.sampled_from(
    [
        *["", " ", "-", "#N/A", "nan", "inf", "-inf", "0", "-1", "1", "1e308", "1e999", "1e-320", "9" * 30],
        *["1,5", "1.5", "1,234", "(1)", "5%", "$5", "٣", "²", "true", "no", "\x1b[31m", '"', '"a\nb"'],
        *[
            "2024-01-03",
            "2024-02-30",
            "0001-01-01",
            "9999-12-31",
            "01/02/2024",
            "2024-Q1",
            "Jan 2024",
            "45000",
        ],
        *["2024-01-03 25:61", "2024-01-03T00:00:00.123456789Z", "1700000000", "2024", "202413", "20240103"],
        *["Date", "Time", "Ticker", "Price", "Close", "A.Close", "Return", "Volume", "Total", "AAA"],
        *["shares", "weight", "cash", "asset", "column2", "Date (prices, delay 1)"],
    ]
) | st.text(max_size=6)
SEPARATORS = ",;\t| "


@st.composite
def mutated(draw, texts):
    """A good file with a few cells, rows or columns replaced, repeated or removed."""
    text = draw(st.sampled_from(texts))
    separator = next(mark for mark in ";\t," if mark in text)
    rows = [line.split(separator) for line in text.splitlines()]
    for _ in range(draw(st.integers(1, 4))):
        row = draw(st.integers(0, len(rows) - 1))
        column = draw(st.integers(0, max(len(rows[row]) - 1, 0)))
        width, copies = draw(st.integers(0, 1)), draw(st.integers(0, 2))
        match draw(st.sampled_from(["cell", "cell", "fill", "rows", "columns"])):
            case "cell":
                rows[row][column : column + width] = [draw(CELLS)]
            case "fill":
                cell = draw(CELLS)
                rows[row:] = [[*cells[:column], cell, *cells[column + 1 :]] for cells in rows[row:]]
            case "rows":
                rows = [*rows[:row], *(list(rows[row]) for _ in range(copies)), *rows[row + 1 :]] or [[]]
            case "columns":
                rows = [[*c[:column], *c[column : column + 1] * copies, *c[column + 1 :]] for c in rows]
    return "\n".join(map(separator.join, rows)).encode()


def files(texts):
    grids = st.lists(st.lists(CELLS, max_size=4), max_size=5)
    made_up = st.builds(
        lambda rows, mark: "\n".join(map(mark.join, rows)).encode(), grids, st.sampled_from(SEPARATORS)
    )
    return st.integers(0, 9).flatmap(lambda k: mutated(texts) if k < 7 else made_up if k < 9 else st.binary())


def options(**choices):
    chosen = {name: st.sampled_from(values) for name, values in choices.items()}
    return st.just({}) | st.fixed_dictionaries({}, optional=chosen)


STYLES = {"date_format": ["dmy", "ymd", "%d%m%Y", "%Q", "%d%d", ""], "decimal": ["point", "comma"]}


@pytest.fixture(scope="module")
def attempt(tmp_path_factory):
    """A reader's result for these bytes, or None after checking its complaint."""
    folder = tmp_path_factory.mktemp("nonsense")

    def call(reader, content, suffix=".csv", **chosen):
        path = folder / f"table{suffix}"
        path.write_bytes(content)
        try:
            return reader(path, **chosen)
        except ValueError as error:
            if not type(error).__module__.startswith("logwealth."):
                raise
            assert str(error).isprintable()
            assert str(error).endswith((".", "?"))

    return call


@given(
    files(PRICES),
    options(
        kind=["prices", "relatives", "returns", "percent"],
        duplicates=["first", "last"],
        column=["close"],
        assets=["AAA", "A,B"],
        start=["2024-01-03"],
        adjust_splits=[True],
        zeros=["missing", "bankrupt"],
        **STYLES,
    ),
)
def test_prices(attempt, content, chosen):
    if market := attempt(read, content, **chosen):
        assert market.relatives.shape == (market.rounds, len(set(market.assets)))
        assert (np.isfinite(market.relatives) & (market.relatives >= 0)).all()
        assert market.closes.is_monotonic_increasing and market.closes.is_unique
        assert market.years > 0


@given(files(PRICES + HOLDINGS + WEIGHTS), options(**STYLES))
def test_tables(attempt, content, chosen):
    if (table := attempt(read_table, content, **chosen)) is not None:
        assert table.size and not table.index.hasnans


@given(files(HOLDINGS))
def test_holdings(attempt, content):
    if (shares := attempt(read_holdings, content)) is not None:
        assert shares.index.is_unique and shares.dtype == float and shares.notna().all()


@given(files(WEIGHTS))
def test_weights(attempt, content):
    if (timetable := attempt(read_weights, content)) is not None:
        assert timetable.name == "table"


@pytest.mark.parametrize(
    ("reader", "text", "chosen"),
    [
        (read, PRICES[0], {"date_format": "%d%d"}),
        (read, "Price,Close\ninf,B\ninf,\ninf,20\ninf,21", {}),
        (read, 'Date,A\n",20",1\n",21",2', {}),
        (read, "Date,A\n2024-01-02,0.1\n9999-12-31,0.2", {"kind": "returns"}),
        (read_table, "\n0\n", {}),
        (read_holdings, "ticker,ticker,shares\nAAA,AAA,120\nBBB,BBB,3", {}),
        (read_weights, ",Date,AAA,BBB\n2024-01-02,0.5,0.5\n2024-01-04,25%,75%", {}),
    ],
)
def test_rare_nonsense_is_refused(attempt, reader, text, chosen):
    assert attempt(reader, text.encode(), **chosen) is None


def packed(suffix):
    if suffix == ".csv.gz":
        return gzip.compress(PRICES[0].encode(), mtime=0)
    table, buffer = pd.read_csv(io.StringIO(PRICES[0]), index_col=0, parse_dates=True), io.BytesIO()
    table.to_parquet(buffer) if suffix == ".parquet" else table.to_excel(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("suffix", [".csv.gz", ".parquet", ".xlsx"])
def test_damaged_binary_files(attempt, suffix):
    whole = packed(suffix)
    assert attempt(read, whole, suffix).rounds == 3

    @given(st.integers(0, 999), st.binary(min_size=1, max_size=3), st.booleans())
    def damage(thousandth, patch, cut):
        at = len(whole) * thousandth // 1000
        attempt(read, whole[:at] + patch + (b"" if cut else whole[at + len(patch) :]), suffix)

    damage()
