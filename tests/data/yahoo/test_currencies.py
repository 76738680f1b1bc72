import numpy as np
import pandas as pd
import pytest

from logwealth.backtest import run
from logwealth.data import DataError, download, read

LONDON = {"zone": "Europe/London", "currency": "GBP"}
FX = {"zone": "Europe/London", "hours": ("00:00", "23:59")}


def utc(text):
    return pd.Timestamp(text, tz="UTC")


def rates_used(**options):
    return download("ONE.L", currency="USD", **options).prices["ONE.L"].tolist()


def test_a_fund_of_euros_earns_nothing_against_euro_cash(yahoo):
    day_ends = 1.1 * np.exp(np.random.default_rng(0).normal(0, 0.005, 301).cumsum())
    yahoo.add("FUND", (100 * day_ends[1:]).tolist(), "2022-01-03")
    yahoo.add("EURUSD=X", day_ends.tolist(), "2022-01-03", **FX)
    yahoo.replies["USDEUR=X"] = yahoo.NOT_FOUND
    market = download("FUND", currency="EUR")
    assert market.prices["FUND"].tolist() == pytest.approx([100] * 300)
    assert market.delay == 1
    assert run(market.with_cash(), "olmar", delay=0)[0].wealth.iloc[-1] == pytest.approx(1)
    beside = download("FUND EURUSD=X").relatives
    assert beside[:, 0] == pytest.approx(beside[:, 1])


def test_the_newest_date_takes_the_live_quote_until_the_next_bar_comes(yahoo):
    yahoo.now = utc("2024-01-04 18:00")
    yahoo.add("ONE.L", [1, 1, 1], **LONDON)
    yahoo.add("GBPUSD=X", [1.25, 1.26, 1.275], opens=[1.25, 1.26, 1.27], live=1.275, **FX)
    assert rates_used() == rates_used(end="2024-01-04", offline=True) == [1.26, 1.27, 1.275]
    yahoo.now = utc("2024-01-05 12:00")
    yahoo.add("GBPUSD=X", [1.25, 1.26, 1.27, 1.29], opens=[1.25, 1.26, 1.27, 1.28], live=1.29, **FX)
    assert rates_used(end="2024-01-04") == [1.26, 1.27, 1.28]


def test_a_mornings_quote_does_not_convert_the_evenings_close(yahoo):
    yahoo.now = utc("2024-01-04 09:00")
    yahoo.add("ONE.L", [1, 1, 1], **LONDON)
    yahoo.add("GBPUSD=X", [1.25, 1.26, 1.271], opens=[1.25, 1.26, 1.27], live=1.271, **FX)
    assert rates_used() == [1.26, 1.27]
    yahoo.now = utc("2024-01-04 18:00")
    download("ONE.L")
    assert rates_used(offline=True) == [1.26, 1.27]
    yahoo.add("GBPUSD=X", [1.25, 1.26, 1.29], opens=[1.25, 1.26, 1.27], live=1.29, **FX)
    assert rates_used() == [1.26, 1.27, 1.29]


def test_on_a_saturday_friday_ends_at_the_last_quote(yahoo):
    yahoo.now = utc("2024-01-06 12:00")
    yahoo.add("ONE.L", [1, 1], "2024-01-04", **LONDON)
    yahoo.add("GBPUSD=X", [1.25, 1.26], "2024-01-04", live=1.27, live_at=utc("2024-01-05 22:00"), **FX)
    assert rates_used() == [1.26, 1.27]


def test_a_missing_rate_is_filled_from_the_past_and_a_weekend_from_monday(yahoo):
    yahoo.add("ONE.L", [1] * 4, **LONDON)
    yahoo.add("GBPUSD=X", [1.25, 1.26, None, 1.28, 1.29], **FX)
    assert rates_used() == [1.26, 1.26, 1.28, 1.29]


@pytest.mark.parametrize(
    "errors",
    [{5: 0.008}, {5: 0.869, 7: 0.823}, {5: 1.06}, {5: 100, 6: 100}, {1: 0.008}, {11: 0.008}, {5: 0}, {5: -1}],
    ids=str,
)
def test_bad_ticks_do_not_reach_the_prices(yahoo, errors):
    true = np.linspace(1.25, 1.26, 12)
    yahoo.add("ONE.L", [1] * 11, **LONDON)
    yahoo.add("GBPUSD=X", [rate * errors.get(row, 1) for row, rate in enumerate(true)], **FX)
    assert rates_used() == pytest.approx(true[1:], abs=0.002), "at most two days stale"
    assert abs(download("GBPUSD=X").relatives - 1).max() < 0.003
    if min(errors.values()) > 0:
        assert "bad ticks: GBPUSD=X (2024-01-" in " ".join(download("ONE.L", currency="USD").notes)


@pytest.mark.parametrize(
    "rates",
    [
        [1.47, 1.48, 1.456, 1.345, 1.32, 1.335, 1.343, 1.33],
        [1.02, 1.02, 1.02, 0.84, 0.87, 0.88, 0.875, 0.86],
        [5.2, 5.3, 5.55, 6.42, 6.88, 6.35, 5.95, 5.82, 6.02],
        [1.47, 1.48, 1.48, 1.47, 1.456, 1.324],
    ],
    ids=["a fall", "an overshoot", "a crisis", "on the last day"],
)
def test_real_shocks_stay(yahoo, rates):
    yahoo.add("ONE.L", [1] * (len(rates) - 1), **LONDON)
    yahoo.add("GBPUSD=X", rates, **FX)
    assert rates_used() == rates[1:]


@pytest.fixture
def two_currencies(yahoo):
    yahoo.add("AAA", [10, 10, 10])
    yahoo.add("BBB.L", [200, 220, 220], zone="Europe/London", currency="GBp")
    yahoo.add("GBPUSD=X", [1.2, 1.25, 1.25, 1.5], **FX)
    yahoo.replies["USDGBP=X"] = yahoo.NOT_FOUND
    return yahoo


def test_pence_become_the_first_tickers_currency(two_currencies):
    market = download("AAA BBB.L")
    assert market.prices["BBB.L"].tolist() == pytest.approx([2.5, 2.75, 3.3])
    assert market.signals["volume"][:, 1] == pytest.approx([2500, 2750, 3300])
    assert (market.currency, market.delay) == ("USD", 1)
    assert market.share_prices.tolist() == pytest.approx([10, 3.3])


def test_a_pair_quoted_the_other_way_round_is_inverted_and_cached(two_currencies):
    market = download("AAA BBB.L", currency="gbp")
    assert market.prices.to_numpy() == pytest.approx(np.array([[8, 2], [8, 2.2], [10 / 1.5, 2.2]]))
    two_currencies.replies.clear()
    assert download("BBB.L AAA").currency == "GBP"


def test_prices_outside_the_exchange_rates_are_never_left_unconverted(two_currencies):
    two_currencies.add("GBPUSD=X", [1.25, 1.5], "2024-01-04", **FX)
    assert download("AAA BBB.L").fingerprint == download("AAA BBB.L", "2024-01-03").fingerprint
    with pytest.raises(DataError, match='Use start="2024-01-03"'):
        download("AAA BBB.L", "2024-01-01")
    two_currencies.add("BBB.L", [200] * 20, **LONDON)
    with pytest.raises(DataError, match='Use end="2024-01-04"'):
        download("AAA BBB.L", refresh=True)
    assert download("AAA BBB.L", end="2024-01-04").rounds == 1
    two_currencies.replies["GBPUSD=X"] = two_currencies.NOT_FOUND
    with pytest.raises(DataError, match="no exchange rate from GBP to USD"):
        download("AAA BBB.L", refresh=True)


@pytest.mark.parametrize("name", ["snapshot.csv", "snapshot.tsv", "snapshot.parquet"])
@pytest.mark.parametrize("tickers", ["AAA,LOW", "AAA,BBB.L", "GBPUSD=X"])
def test_a_snapshot_reads_back_exactly(two_currencies, cli, tmp_path, name, tickers):
    two_currencies.add("LOW", [None, 1 / 3, np.pi / 10])
    assert cli("download", tickers, "--start", "2024", "--out", tmp_path / name).code == 0
    market, snapshot = download(tickers, "2024"), read(tmp_path / name)
    assert (snapshot.relatives == market.relatives).all()
    assert (snapshot.fingerprint, snapshot.delay) == (market.fingerprint, market.delay)
