import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from logwealth.data import DataError, Market, atomic_write, listings

nan = np.nan


def dated(prices, start="2024-01-02", freq="B", **options):
    table = pd.DataFrame(prices)
    return Market.from_prices(table.set_axis(pd.date_range(start, periods=len(table), freq=freq)), **options)


@st.composite
def ragged_prices(draw):
    shape = draw(st.integers(2, 40)), draw(st.integers(1, 4))
    prices = draw(
        arrays(float, shape, elements=st.sampled_from([nan, nan, 1, 2, 3, 5, 7]), fill=st.nothing())
    )
    for column in prices.T:
        first, last = sorted(draw(st.tuples(*[st.integers(0, len(column) - 1)] * 2)))
        column[:first], column[first], column[last + 1 :] = nan, 4, nan
        if last > first and draw(st.booleans()):
            column[last] = 0
    return prices


def by_the_rules(prices):
    """The conventions, one cell at a time."""
    closes, assets = prices.shape
    listed, relatives = np.zeros(prices.shape, bool), np.ones((closes - 1, assets))
    for t, i in np.ndindex(prices.shape):
        past = [price for price in prices[: t + 1, i] if price == price]
        trades_again = any(prices[t + 1 :, i] >= 0) or any(prices[-6:, i] >= 0)
        listed[t, i] = bool(past) and past[-1] > 0 and trades_again
        if listed[t, i] and t + 1 < closes and prices[t + 1, i] >= 0:
            relatives[t, i] = prices[t + 1, i] / past[-1]
    return relatives, listed


@given(ragged_prices())
def test_the_conventions_hold_cell_by_cell(prices):
    relatives, listed = by_the_rules(prices)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(listings, "BLOCK_CELLS", 1)
        market = Market.from_prices(prices, trust_prices=True)
    assert market.relatives == pytest.approx(relatives)
    assert np.array_equal(market.listed, listed)
    assert np.array_equal(market.quoted, prices >= 0)
    assert market.ragged != (listed.all() and (prices >= 0).all())
    assert np.array_equal(market.prices, prices, equal_nan=True)
    assert len(market.notes) <= 7


@given(ragged_prices(), st.data())
def test_parts_of_a_market_agree_with_the_whole(prices, data):
    market = Market.from_prices(prices, trust_prices=True)
    chosen = data.draw(st.lists(st.integers(0, prices.shape[1] - 1), min_size=1, unique=True))
    assert market.select(chosen).relatives == pytest.approx(by_the_rules(prices[:, chosen])[0])
    with_cash = np.column_stack([prices, np.ones(len(prices))])
    assert market.with_cash(0).relatives == pytest.approx(by_the_rules(with_cash)[0])
    rounds = data.draw(st.integers(1, market.rounds))
    assert np.array_equal(market.head(rounds).relatives, market.relatives[:rounds])
    assert np.array_equal(market.head(rounds).listed, market.listed[: rounds + 1])


@given(ragged_prices(), st.integers(0, 30))
def test_a_later_start_is_the_market_of_the_later_prices(prices, start):
    prices = np.column_stack([prices, np.ones(len(prices))])
    assume(start < len(prices) - 1)
    later = Market.from_prices(prices, trust_prices=True).between(start)
    kept = [int(name.removeprefix("asset")) for name in later.assets]
    assert start <= later.earlier == len(prices) - 1 - later.rounds
    relatives, listed = by_the_rules(prices[later.earlier :])
    assert np.where(later.listed[:-1], later.relatives, 1) == pytest.approx(relatives[:, kept])
    assert np.array_equal(later.listed, listed[:, kept])
    assert not np.delete(listed, kept, axis=1).any()


@given(ragged_prices())
def test_resampling_keeps_each_assets_growth(prices):
    weekly = dated(prices).resample("weekly")
    growth = np.where(weekly.listed[:-1], weekly.relatives, 1).prod(axis=0)
    for asset, column in enumerate(prices.T):
        if column[0] > 0:
            assert growth[asset] == pytest.approx(column[column >= 0][-1] / column[0])
    assert np.array_equal(weekly.prices.notna(), weekly.quoted)
    assert len(weekly.notes) <= 7


def test_a_fall_across_a_halt_is_not_lost():
    assert Market.from_prices([100, nan, nan, 10]).relatives[:, 0].tolist() == [1, 1, 0.1]


@pytest.mark.parametrize(("missing", "listed"), [(5, True), (6, False)])
def test_prices_missing_in_the_last_five_rounds_are_a_halt(missing, listed):
    assert Market.from_prices([3, 4] + [nan] * missing).listed[-1, 0] == listed


def test_relatives_may_be_wild_and_a_last_zero_ends_the_asset():
    market = Market.from_relatives([[1e6, 0, nan], [1e-6, nan, 3], [nan, nan, 5]])
    assert market.relatives.tolist() == [[1e6, 0, 1], [1e-6, 1, 3], [1, 1, 5]]
    assert market.listed.tolist() == [[True, True, False]] + [[True, False, True]] * 3
    assert market.share_prices is None


def test_long_wild_markets_are_cut_without_overflow():
    relatives = np.tile([1e6, 1e-6], (100_000, 1))
    market = Market.from_relatives(relatives)
    assert np.array_equal(market.between(50_000).select([1]).relatives, relatives[50_000:, 1:])
    assert market.resample("weekly").relatives[-1] == pytest.approx([1e30, 1e-30], rel=1e-12, abs=0)
    with pytest.raises(DataError, match="shorter period"):
        market.resample("yearly")


def test_a_market_is_immutable_picklable_and_owns_its_numbers():
    values = np.array([[1.0, nan], [2, 3], [4, 6]])
    markets = [Market.from_prices(values), Market.from_relatives(values)]
    values[:] = 9
    for market in markets:
        table = market.prices
        table.iloc[0, 0] = 5
        assert (market.prices.iloc[0, 0], market.relatives.max() < 9) == (1, True)
        copy = pickle.loads(pickle.dumps(market))
        assert copy.fingerprint == market.fingerprint
        for version in market, copy, market.select([1, 0]), market.head(1):
            for array in version.relatives, version.listed, version.quoted:
                assert array.flags.c_contiguous and not array.flags.writeable
        with pytest.raises(AttributeError):
            market.delay = 3
    assert markets[0].fingerprint != Market.from_prices([[1, nan], [2, 3], [4, 6.000001]]).fingerprint


@pytest.mark.parametrize(
    ("prices", "message", "can_be_trusted"),
    [
        ([10, -1, -2], "negative", False),
        ([10, np.inf, 10], "infinite", False),
        ([0.07, 1.4, 1.4], "rises 20 times", True),
        ([500, 5.1, 5.2], "falls to 0.0102", True),
    ],
)
def test_faulty_prices_are_refused_with_asset_and_date(prices, message, can_be_trusted):
    table = {"OK": 5.0, "BAD": prices}
    with pytest.raises(DataError, match=f"BAD on 2024-01-03: .*{message}"):
        dated(table)
    if can_be_trusted:
        assert "BAD" in dated(table, trust_prices=True).notes[0]
    else:
        with pytest.raises(DataError, match=message):
            dated(table, trust_prices=True)


@pytest.mark.parametrize("prices", [[100, 10], [100, 6, nan], [100, 6, 0, 0], [100, 6, 6], [1, 18, 18]])
def test_real_crashes_and_rallies_pass(prices):
    assert Market.from_prices(prices).relatives[0, 0] == prices[1] / prices[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([], "shape"),
        ([[1, 2]], "only one close"),
        ([[1, nan], [2, nan]], "no price at all for asset1"),
        (pd.DataFrame({"A": ["x", "y"]}), "numbers alone"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["A", "A"]), "A appears twice"),
        (pd.Series([1, 2], pd.DatetimeIndex(["2024-01-02"] * 2)), "2024-01-02 appears twice"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(DataError, match=message):
        Market.from_prices(table)


def test_dates_are_found_however_a_dataframe_holds_them():
    market = dated({"A": [1.0, 2, nan, 3]})
    table = market.prices
    for other in (
        table[::-1],
        table["A"],
        table.tz_localize("Asia/Tokyo"),
        table.to_period("D"),
        table.set_axis(table.index.date),
        table.set_axis(table.index.strftime("%d %b %Y")),
        table.reset_index(names="Date"),
        table.astype("Float64"),
    ):
        assert Market.from_prices(other).fingerprint == market.fingerprint


@pytest.mark.parametrize(
    ("freq", "start", "before"),
    [
        ("B", "2024-01-08", "2024-01-05"),
        ("D", "2024-01-08", "2024-01-07"),
        ("W-FRI", "2024-01-05", "2023-12-29"),
        ("ME", "2024-02-29", "2024-01-31"),
        ("QS", "2024-01-01", "2023-10-01"),
    ],
)
def test_the_first_close_of_relatives_is_one_usual_step_earlier(freq, start, before):
    market = Market.from_relatives(pd.Series(1.006, pd.date_range(start, periods=26, freq=freq)))
    assert market.closes[0] == pd.Timestamp(before)
    assert market.years == pytest.approx((market.closes[-1] - market.closes[0]).days / 365.25)


def test_years_come_from_the_dates_or_the_option():
    assert dated(np.ones(100), freq="D").rounds_per_year == pytest.approx(365.25)
    assert Market.from_relatives(np.ones(126)).years == 0.5
    assert Market.from_relatives(np.ones(24), rounds_per_year=12).resample("yearly").rounds_per_year == 1
    with pytest.raises(DataError, match="has dates"):
        dated([1, 2], rounds_per_year=12)


def test_calendars_and_resampling_match_pandas(classic):
    market = classic("sample")
    for period, code in ("weekly", "W"), ("monthly", "M"), ("quarterly", "Q"), ("yearly", "Y"):
        groups = market.prices.groupby(market.closes.to_period(code))
        assert market.closes[market.calendar(period)].equals(groups.head(1).index)
        expected = Market.from_prices(pd.concat([market.prices[:1], groups.tail(1)]), trust_prices=True)
        assert market.resample(period).closes.equals(expected.closes)
        assert np.allclose(market.resample(period).relatives, expected.relatives, rtol=1e-12)
    assert np.flatnonzero(Market.from_relatives(np.ones(50)).calendar("monthly")).tolist() == [0, 21, 42]
    with pytest.raises(DataError, match="Did you mean monthly"):
        market.calendar("month")


def test_a_stock_can_be_traded_weekly_beside_a_seven_day_asset():
    market = dated({"COIN": np.arange(10.0, 31), "STOCK": [5, 6, 7, 8, 9, nan, nan] * 3}, "2024-01-01", "D")
    assert not market.resample("weekly").ragged


def test_between_includes_both_ends(classic):
    market = classic("sample")
    assert market.between("2018-01-02", "2018-01-04").rounds == 2
    assert [f"{close:%F}" for close in market.between("2018", "2019-02").closes[[0, -1]]] == [
        "2018-01-02",
        "2019-02-28",
    ]
    with pytest.raises(DataError, match=r"no close from 2030.*1990-01-02 to 2022-12-28"):
        market.between("2030-01-01")


def test_cash_earns_its_rate_by_the_calendar(classic):
    market = classic("sample").with_cash(0.03)
    assert market.relatives[:, -1].prod() == pytest.approx(1.03**market.years)
    assert (market.cash, market.share_prices["cash"], market.select("ko").cash) == ("cash", 1, None)
    with pytest.raises(DataError, match=r"write 0\.03"):
        classic("sample").with_cash(3)


def test_notes_name_each_oddity_and_stay_short():
    steady = np.linspace(10, 12, 30)
    table = pd.DataFrame(dict.fromkeys(["LATE", "GONE", "BUST", "HALT", "SPIKE"], steady) | {"FLAT": 7.0})
    table.loc[:3, "LATE"] = table.loc[10:, "GONE"] = table.loc[5:6, "HALT"] = nan
    table.loc[20:, "BUST"], table.loc[8, "SPIKE"] = 0, 25
    notes = Market.from_prices(table).with_cash(0).notes
    assert [(note.split()[0].strip(",:"), note.partition(": ")[2]) for note in notes] == [
        ("Listed", "LATE (close 4)."),
        ("Bankrupt", "BUST (close 20)."),
        ("Delisted", "GONE (close 9)."),
        ("Halts", "HALT (2 closes)."),
        ("A", "SPIKE (close 8)."),
        ("The", "FLAT (close 1)."),
    ]
    many = Market.from_prices(np.tile(table, 500)).notes
    assert len(many) == 6 and all(note.endswith("and 497 more.") for note in many)


def test_atomic_write_replaces_only_on_success_and_keeps_permissions(tmp_path):
    path, plain = tmp_path / "report.pdf", tmp_path / "plain"
    plain.touch()
    with atomic_write(path) as draft:
        draft.write_text("first")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    with pytest.raises(ZeroDivisionError), atomic_write(path) as draft:
        draft.write_text(f"half {1 / 0}")
    assert path.read_text() == "first"
    with atomic_write(path) as draft:
        draft.write_text("second")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("second", 0o640)
    assert sorted(tmp_path.iterdir()) == [plain, path]


def test_heavy_libraries_wait_until_they_are_needed():
    code = "import sys, logwealth.data as d; d.dataset(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"yfinance", "curl_cffi", "pooch", "openpyxl", "numba", "scipy"} & set(loaded.split())


@pytest.mark.parametrize("calendar", ["monthly", "month-end", "week-end"])
def test_beside_crypto_a_calendar_falls_on_the_stocks_days(calendar):
    days = pd.date_range("2021-01-04", "2022-12-30")
    prices = pd.DataFrame(np.linspace(10, 20, 2 * len(days)).reshape(-1, 2), days, ["STOCK", "COIN"])
    prices.loc[(days.day_of_week > 4) | (days == "2021-11-01"), "STOCK"] = np.nan
    mixed, alone = Market.from_prices(prices), Market.from_prices(prices["STOCK"].dropna())
    assert list(mixed.closes[mixed.calendar(calendar)]) == list(alone.closes[alone.calendar(calendar)])
    for end in pd.date_range("2021-07-28", "2021-08-03"):
        cut = mixed.between(None, end).calendar(calendar)
        assert np.array_equal(cut, mixed.calendar(calendar)[: len(cut)])
