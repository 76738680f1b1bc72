"""Where a market starts and ends, and what it remembers from beyond."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from markets import random_prices

from logwealth.data import DataError, Market

nan = np.nan


def table(columns, start="2024-01-01", freq="B"):
    frame = pd.DataFrame(columns, dtype=float)
    return frame.set_axis(pd.date_range(start, periods=len(frame), freq=freq))


def gappy(seed, closes=40):
    """Prices with halts, late listings, delistings and a bankruptcy, and members that come and go."""
    random = np.random.default_rng(seed)
    prices = np.exp(random.normal(0, 0.02, (closes, 5)).cumsum(axis=0))
    for column in prices.T[1:]:
        column[random.random(closes) < 0.15] = nan
        halt, first, last = (
            random.integers(closes),
            *sorted(random.integers(-20, closes + 20, 2).clip(0, closes)),
        )
        column[halt : halt + random.integers(12)] = nan
        first = min(first, closes - 1)
        column[:first], column[max(last, first + 1) :], column[first] = nan, nan, 1.0
    quoted = np.flatnonzero(prices[:, 1] > 0)
    if len(quoted) > 1 and seed % 2:
        prices[quoted[-1], 1] = 0
    members = random.random((closes // 4, 5)).repeat(4, axis=0) < 0.7
    members[:, 0] = True
    return table(prices).set_axis(list("ABCDE"), axis=1), members


@example(559, 12, 23, True)
@given(st.integers(0, 10**6), st.integers(0, 20), st.integers(1, 39), st.booleans())
def test_a_cut_agrees_with_the_longer_market_on_all_that_was_known(seed, start, end, with_members):
    prices, members = gappy(seed)
    members = pd.DataFrame(members | (not with_members), prices.index, prices.columns)
    start, end = prices.index[[start, end]]
    longer = Market.from_prices(prices).between(start).with_members(members)
    assume(longer.closes[0] < end)
    loaded = Market.from_history(prices, start, end).with_members(members)
    for cut in longer.between(None, end), loaded:
        rows, kept = slice(cut.rounds + 1), [longer.assets.index(name) for name in cut.assets]
        assert cut.closes.equals(longer.closes[rows]) and cut.closes[-1] == end
        assert np.array_equal(cut.relatives, longer.relatives[: cut.rounds, kept])
        for panel in "listed", "priced", "quoted":
            assert np.array_equal(getattr(cut, panel), getattr(longer, panel)[rows, kept])
        assert not np.delete(longer.listed[rows], kept, axis=1).any()
        assert np.array_equal(cut.whole.prices, prices.loc[:end, list(cut.assets)], equal_nan=True)
        assert np.array_equal(cut.whole.listed[cut.earlier :], cut.listed)
        assert np.array_equal(cut.calendar("week-end"), longer.calendar("week-end")[rows])
        assert len(cut.notes) < 12


@given(st.integers(0, 10**6), st.integers(0, 30))
def test_no_holding_earns_a_move_that_began_before_it_could_be_bought(seed, start):
    prices, members = gappy(seed)
    market = Market.from_prices(prices).with_members(members).between(prices.index[start])
    for version in market, market.resample("weekly"):
        joins = version.listed & ~np.vstack([np.zeros_like(version.listed[0]), version.listed[:-1]])
        assert version.quoted[joins].all()
        assert (version.relatives[~version.priced[:-1]] == 1).all()


@pytest.mark.parametrize("zeros", ["bankrupt", "missing"])
@pytest.mark.parametrize("later", [[0] + [nan] * 9, [nan, 0, 0, 0] + [nan] * 6, [0, 0] + [1.0] * 8])
def test_a_cut_reads_a_zero_as_the_longer_market_does(later, zeros):
    prices = table({"A": [1, 1, 1, *later], "B": 2})
    longer = Market.from_history(prices, zeros=zeros)
    for rounds in range(1, 12):
        cut = Market.from_history(prices, None, prices.index[rounds], zeros=zeros)
        assert np.array_equal(cut.listed, longer.listed[: rounds + 1])
        assert np.array_equal(cut.relatives, longer.relatives[:rounds])


def spy_and_bitcoin():
    prices = table({"BTC": 100 * 1.01 ** np.arange(40), "SPY": 50.0}, "2020-12-20", "D")
    prices.loc[(prices.index.day_of_week > 4) | (prices.index == "2021-01-01"), "SPY"] = nan
    return prices


def test_a_start_on_a_holiday_waits_for_every_asset_that_trades():
    prices = spy_and_bitcoin()
    for market in Market.from_history(prices, "2021-01-01"), Market.from_prices(prices).between("2021"):
        assert market.closes[0] == pd.Timestamp("2021-01-04") and market.listed[0].all()
        assert (
            market.notes[0]
            == "The market starts on 2021-01-04, since there is no price for SPY on 2021-01-01."
        )
        assert market.between("2021").fingerprint == market.fingerprint
        assert not market.between("2021-01-05").notes[0].startswith("The market starts")


def test_a_suspended_asset_does_not_hold_up_the_start():
    prices = table({"A": np.linspace(10, 11, 60), "B": 5.0})
    prices.iloc[5:45, 1], prices.iloc[45:, 1] = nan, 6
    market = Market.from_prices(prices).between(prices.index[10])
    assert market.closes[0] == prices.index[10] and market.listed[:, 1].argmax() == 35
    assert "listed from its next price: B (2024-03-04)" in market.notes[0]


def test_the_default_start_is_the_first_close_with_every_price():
    prices = table({"OLD": [1, 1.1, 1.2, nan, 1.3, 1.4], "NEW": [nan, nan, nan, 5, 5.5, 6]})
    market = Market.from_history(prices, common_start=True)
    assert (market.closes[0], market.earlier, market.ragged) == (prices.index[4], 4, False)
    assert "NEW is the youngest" in market.notes[0] and 'start="2024-01-01" keeps' in market.notes[0]
    everything = Market.from_history(prices, "2024-01-01", common_start=True)
    assert everything.fingerprint == Market.from_prices(prices).fingerprint


def test_assets_without_a_round_in_common_are_all_kept():
    prices = table({"DEAD": [1, 1.1] + [nan] * 8, "NEW": [nan] * 7 + [5, 5.5, 6]})
    market = Market.from_history(prices, common_start=True)
    assert (market.rounds, market.assets) == (9, ("DEAD", "NEW")) and "no round in common" in market.notes[0]


@pytest.mark.parametrize("fault", [-1, np.inf, 1e4])
def test_a_fault_outside_the_dates_erases_only_that_assets_history(fault):
    prices = random_prices(60, 2)
    clean = Market.from_history(prices, prices.index[30], prices.index[50])
    prices.iloc[[10, 55], 1] = fault
    market = Market.from_history(prices, prices.index[30], prices.index[50])
    assert market.fingerprint == clean.fingerprint
    history = market.whole.prices
    assert history.iloc[:, 0].notna().all() and history.iloc[:11, 1].isna().all()
    assert history.iloc[12:, 1].equals(clean.whole.prices.iloc[12:, 1])
    with pytest.raises(DataError, match=f"{prices.index[55]:%F}"):
        Market.from_history(prices, prices.index[30])


def test_earlier_closes_survive_every_change():
    prices = random_prices(400, 4)
    market = Market.from_prices(prices)
    assert market.whole is market and market.earlier == 0
    cut = market.between(prices.index[100]).between(prices.index[300]).select([2, 0]).with_cash(0.05).head(50)
    for version in cut, pickle.loads(pickle.dumps(cut)):
        assert (version.earlier, version.whole.rounds) == (300, 350)
        assert np.array_equal(version.whole.prices.iloc[:, :2], prices.iloc[:351, [2, 0]])
        assert version.prices["cash"].iloc[0] == 1
        assert version.whole.relatives[:, 2].prod() == pytest.approx(1.05**version.whole.years)


@pytest.mark.parametrize("start", ["2020-01-02", "2020-01-29", "2019-12-31"])
def test_lookbacks_of_a_resampled_market_count_whole_periods(classic, start):
    uncut, cut = classic("sample").resample("monthly"), classic("sample").between(start).resample("monthly")
    assert cut.closes[0] == pd.Timestamp(start) and cut.closes[1] == pd.Timestamp("2020-01-31")
    assert cut.whole.rounds == uncut.rounds
    assert cut.whole.closes.difference(uncut.closes).isin([cut.closes[0]]).all()
    assert cut.whole.relatives.prod(axis=0) == pytest.approx(uncut.relatives.prod(axis=0))


def test_a_market_without_dates_counts_from_its_new_start():
    relatives = np.linspace(0.9, 1.1, 100)
    market = Market.from_relatives(relatives).between(13, 60)
    assert (market.closes[0], market.closes[-1], market.whole.closes[0]) == (0, 47, -13)
    assert np.flatnonzero(market.calendar("month-end")).tolist() == [0, 21, 42]
    weekly = market.resample("weekly")
    assert weekly.relatives[0, 0] == pytest.approx(relatives[13:18].prod())
    assert weekly.whole.relatives[weekly.earlier - 1, 0] == pytest.approx(relatives[8:13].prod())


def test_period_ends_match_pandas(classic):
    market = classic("sample").between(None, "2021-12-31")
    for name, code in ("week-end", "W"), ("month-end", "M"), ("quarter-end", "Q"), ("year-end", "Y"):
        ends = market.prices.groupby(market.closes.to_period(code)).tail(1).index
        assert market.closes[market.calendar(name)].equals(market.closes[:1].append(ends))
    # The exchange was shut on Friday the 30th, which a longer market knows.
    assert market.between(None, "2018-03-29").calendar("month-end")[-1]


@pytest.mark.parametrize(
    ("freq", "last", "name", "due"),
    [
        ("B", "2024-03-29", "month-end", True),
        ("B", "2024-03-28", "month-end", False),
        ("D", "2024-03-29", "month-end", False),
        ("D", "2024-03-31", "week-end", True),
        ("W-FRI", "2024-04-26", "month-end", True),
        ("W-FRI", "2024-05-24", "month-end", False),
        ("MS", "2024-03-01", "quarter-end", True),
        ("ME", "2024-02-29", "quarter-end", False),
        ("bh", "2024-03-29 16:00", "week-end", True),
        ("bh", "2024-03-29 12:00", "week-end", False),
    ],
)
def test_the_last_close_ends_a_period_if_the_next_would_not_be_in_it(freq, last, name, due):
    market = Market.from_prices(pd.Series(1.0, pd.date_range(end=last, periods=30, freq=freq)))
    assert market.calendar(name)[-1] == due


def test_a_few_assets_are_selected_without_touching_the_others():
    prices = random_prices(500, 1000)
    prices.iloc[:100, ::3] = nan
    market = Market.from_prices(prices).with_signal("x", prices).between(prices.index[50])
    market.select([0])
    tracemalloc.start()
    pair = market.select([market.assets[3], market.assets[700]])
    assert pair.listed.sum() == 2 * 451 - 50
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000
