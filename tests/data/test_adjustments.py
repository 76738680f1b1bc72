import numpy as np
import pandas as pd
import pytest

from logwealth.data.adjustments import capital_gain_factors, dividend_factors, split_factors


def walk(seed, rounds=300, volatility=0.012):
    return 50 * np.exp(np.random.default_rng(seed).normal(0, volatility, rounds).cumsum())


def on(row, value, rounds=300):
    return np.where(np.arange(rounds) == row, value, 0.0)


@pytest.mark.parametrize("ratio", [1.1, 1.25, 1.5, 2, 4, 20, 1 / 2, 1 / 10])
@pytest.mark.parametrize("seed", range(5))
def test_a_stated_split_is_applied_once(ratio, seed):
    true = walk(seed)
    true[[99, 101] if seed % 2 else []] = np.nan
    raw = true * np.where(np.arange(300) < 100, ratio, 1)
    assert raw * split_factors(raw, on(100, ratio)) == pytest.approx(true, nan_ok=True)
    assert (split_factors(true, on(100, ratio)) == 1).all()


def test_a_small_stock_dividend_does_not_erase_an_ordinary_fall():
    assert all((split_factors(walk(seed), on(100, 1.02)) == 1).all() for seed in range(200))


@pytest.mark.parametrize("unadjusted", [slice(98), slice(102), slice(97, 98)])
def test_a_split_that_was_applied_on_other_days(unadjusted):
    true = walk(0)
    given = true.copy()
    given[unadjusted] *= 2
    assert given * split_factors(given, on(100, 2)) == pytest.approx(true)


def test_a_crash_beside_an_applied_reverse_split_stays():
    prices = walk(0) * np.where(np.arange(300) < 102, 1, 0.5)
    assert (split_factors(prices, on(100, 0.5)) == 1).all()


@pytest.mark.parametrize("row", [0, 2])
def test_a_split_outside_the_prices_changes_nothing(row):
    assert (split_factors(np.array([8, 2, np.nan]), on(row, 4, 3)) == 1).all()


@pytest.mark.parametrize(
    ("listed_dividend", "counted"),
    [(0.082, 0.162), (0.082, 0.082), (0.002, 0.082), (0.002, 0.002)],
    ids=["twice", "within the dividend", "beside the dividend", "not at all"],
)
@pytest.mark.parametrize("seed", range(5))
def test_a_capital_gain_counts_once(listed_dividend, counted, seed):
    true, before = walk(seed), np.arange(300) < 100
    close = true * np.where(before, 1, 1 - 0.082)
    adjusted = close * np.where(before, 1 - counted, 1)
    dividends, gains = on(100, listed_dividend * close[99]), on(100, 0.08 * close[99])
    mended = adjusted * capital_gain_factors(close, adjusted, dividends, gains)
    assert mended / mended[0] == pytest.approx(true / true[0])


def test_a_dividend_that_is_larger_than_its_gain_and_apart_from_it_stays():
    before = np.arange(300) < 100
    close = walk(0) * np.where(before, 1, 0.89)
    adjusted = close * np.where(before, 0.89, 1)
    factors = capital_gain_factors(close, adjusted, on(100, 0.06 * close[99]), on(100, 0.05 * close[99]))
    assert (factors == 1).all()


@pytest.mark.parametrize(("counted_on", "amount"), [(100, 1), (101, 1), (97, 1), (0, 30)])
def test_a_dividend_that_was_counted_nearby_or_is_in_the_wrong_unit_stays(counted_on, amount):
    close = walk(0)
    adjusted = close * np.where(np.arange(300) < counted_on, 0.98, 1)
    assert (dividend_factors(close, adjusted, on(100, amount), on(0, 0)) == 1).all()


def test_real_histories(outside_data):
    sound = pd.read_csv(outside_data / "price-files" / "yfinance_single_tz_CALM.csv")
    close, adjusted, dividends = sound[["Close", "Adj Close", "Dividends"]].to_numpy().T
    assert (dividend_factors(close, adjusted, dividends, 0 * close) == 1).all()
    assert close * dividend_factors(close, close, dividends, 0 * close) == pytest.approx(adjusted, rel=1e-4)
    fund = pd.read_csv(outside_data / "price-files" / "yfinance_capital_gains_JENYX.csv")
    columns = fund[["Close", "Adj Close", "Dividends", "Capital Gains"]].to_numpy().T
    mended = columns[1] * capital_gain_factors(*columns)
    assert mended[-1] / mended[0] == pytest.approx(1.512686, abs=1e-5)
    stock = pd.read_csv(outside_data / "price-files" / "yfinance_bad_split_CNE.L.csv")[::-1]
    prices, ratios = stock[["Adj Close", "Stock Splits"]].to_numpy().T
    mended = prices * split_factors(prices, ratios)
    assert mended[-1] / mended[0] == pytest.approx(0.889839, abs=1e-6)
    assert abs(np.diff(np.log(mended))).max() < 0.06
