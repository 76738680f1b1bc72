import json
import logging
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fake_yahoo import FakeYahoo, UnplannedRequest

from logwealth.data import DataError, download, read

LONDON, TOKYO = {"zone": "Europe/London", "currency": "GBp"}, {"zone": "Asia/Tokyo", "currency": "JPY"}
FX = {"zone": "Europe/London", "hours": ("00:00", "23:59")}


def days(market):
    return [f"{close:%m-%d}" for close in market.closes]


def at(text):
    return pd.Timestamp(text, tz="America/New_York").tz_convert("UTC")


def entries():
    return sorted(path for path in Path(os.environ["LOGWEALTH_CACHE"]).rglob("*") if path.is_file())


def test_total_return_closes_over_all_history(yahoo):
    yahoo.add("AAA", [90, 99, 108.9], "1975-01-06", plain=[100, 110, 120])
    market = download("aaa")
    assert market.relatives[:, 0] == pytest.approx([1.1, 1.1])
    assert market.closes[0] == pd.Timestamp("1975-01-06")
    assert (market.assets, market.currency, market.delay) == (("AAA",), "USD", 0)
    assert market.share_prices["AAA"] == 120


def test_start_and_end_are_inclusive(yahoo):
    yahoo.add("AAA", range(10, 20))
    assert days(download("AAA", "2024-01-03", "2024-01-05")) == ["01-03", "01-04", "01-05"]


def test_summer_dates_in_london_and_tokyo_stay_on_their_day(yahoo):
    yahoo.add("AAA.L", [1, 2], "2024-05-06", **LONDON)
    yahoo.add("1111.T", [1, 2], "2024-05-06", **TOKYO)
    assert days(download("AAA.L")) == days(download("1111.T")) == ["05-06", "05-07"]


@pytest.mark.parametrize(("clock", "last"), [("11:00", "01-03"), ("16:05", "01-03"), ("17:00", "01-04")])
def test_the_unfinished_bar_is_dropped(yahoo, clock, last):
    yahoo.now = at(f"2024-01-04 {clock}")
    yahoo.add("AAA", [10, 11, 12])
    assert days(download("AAA"))[-1] == days(download("AAA", end="2030-01-01"))[-1] == last


def test_a_reply_without_adjusted_closes_still_counts_dividends(yahoo):
    yahoo.add("AAA", [100, 98, 98], unadjusted=True, dividends={1: {"amount": 2}})
    assert download("AAA").relatives[:, 0] == pytest.approx([1, 1])


def test_a_share_costs_what_it_did_before_a_later_split(yahoo):
    yahoo.add("AAA", [25, 26, 27], splits={2: {"numerator": 4, "denominator": 1, "splitRatio": "4:1"}})
    assert download("AAA", end="2024-01-03").share_prices["AAA"] == 104


@pytest.mark.parametrize(
    "text", ["bbb\r\n\r\naaa, BBB # twice\n", "Ticker\nBBB\nAAA", 'Name,Symbol\nB Inc,BBB\n"A, Inc",AAA\n']
)
def test_tickers_come_in_any_case_with_commas_or_from_a_file(yahoo, tmp_path, text):
    yahoo.add("AAA", [1, 2])
    yahoo.add("BBB", [1, 3])
    (tmp_path / "list.txt").write_text(text, encoding="utf-8-sig")
    for given in " bbb, aaa", ["Bbb,AAA", "bbb"], str(tmp_path / "list.txt"):
        assert download(given).assets == ("BBB", "AAA")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tickers": " , "}, "No ticker"),
        ({"tickers": "A/B"}, "Not a Yahoo symbol: A/B"),
        ({"tickers": "US0378331005"}, "Not a Yahoo symbol"),
        ({"tickers": "absent.txt"}, "no file absent.txt"),
        ({"tickers": "prices.csv"}, "For prices, use read"),
        ({"tickers": "AAA", "start": "01/02/2024"}, "YYYY-MM-DD"),
        ({"tickers": "AAA", "start": "2024-02-01", "end": "2024-01-01"}, "is after"),
        ({"tickers": "AAA", "currency": "dollars"}, "not a currency"),
        ({"tickers": "AAA", "refresh": True, "offline": True}, "Leave out one"),
    ],
)
def test_mistakes_are_refused_before_any_request(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("prices.csv").write_text("Date,A\n2024-01-02,1\n")
    with pytest.raises(DataError, match=message):
        download(**arguments)


def test_every_failure_is_named_and_a_rerun_resumes(yahoo):
    yahoo.add("AAA", [1, 2])
    yahoo.add("OLD", [1, 2], "2001-01-02")
    yahoo.replies |= {"BRK.B": yahoo.NOT_FOUND, "BUSY": yahoo.RATE_LIMIT}
    with pytest.raises(DataError) as refusal:
        download("BRK.B,BUSY,OLD,AAA", "2024-01-01")
    for line in (
        "3 of 4",
        "BRK.B (try BRK-B): Yahoo does not know",
        "BUSY: Yahoo is limiting",
        "OLD: no close",
    ):
        assert line in str(refusal.value)
    yahoo.add("BUSY", [1, 3])
    yahoo.requested.clear()
    assert download("AAA,BUSY").assets == ("AAA", "BUSY")
    assert set(yahoo.requested) == {"BUSY"}


FAILURES = [
    ("NOT_FOUND", "does not know", False),
    ("BEFORE_LISTING", "no prices", False),
    ("RATE_LIMIT", "429", True),
    ("MAINTENANCE", "maintenance|unreadable", True),
    ("HTML_ERROR", "server sent an error", True),
    ("JSON_ERROR", "server failed", True),
    ("UNAUTHORIZED", "server", True),
    ("NO_NETWORK", "network failed", True),
]


@pytest.mark.parametrize("was_cached", [False, True])
@pytest.mark.parametrize(("reply", "reason", "retried"), FAILURES)
def test_each_failure_has_its_reason_and_bounded_retries(yahoo, reply, reason, retried, was_cached):
    if was_cached:
        yahoo.add("AAA", [1, 2])
        download("AAA")
    yahoo.replies["AAA"] = getattr(FakeYahoo, reply)
    with pytest.raises(DataError, match=f"AAA: .*({reason})"):
        download("AAA", refresh=True)
    assert yahoo.waits == ([1, 2, 4, 8] if retried else [])
    if was_cached:
        assert download("AAA").rounds == 1


@pytest.mark.parametrize("reply", [reply for reply, _, retried in FAILURES if retried])
def test_a_passing_outage_is_outlasted(yahoo, reply):
    yahoo.add("AAA", [1, 2])
    yahoo.outages["AAA"] = [getattr(FakeYahoo, reply)] * 2
    assert download("AAA").relatives.tolist() == [[2]]
    assert yahoo.waits == [1, 2]


def test_the_internals_of_yfinance_that_we_rely_on_have_not_moved(yahoo):
    import yfinance

    assert callable(yfinance.data.YfData.cache_get.cache_clear)
    assert yfinance.exceptions.YFPricesMissingError("A", "", yahoo_reason="why").yahoo_reason == "why"
    assert vars(yfinance.Ticker("AAA.L"))["_tz"] is None
    yahoo.add("AAA.L", [1, 2], "2024-05-06", **LONDON)
    assert days(download("AAA.L")) == ["05-06", "05-07"], "dates no longer follow the reply's own zone"
    assert yahoo.requested == ["AAA.L"], "a preset _tz no longer saves the request for the zone"


@pytest.mark.parametrize("closes", [[], [None, None]])
def test_no_bars_or_only_nulls_is_a_failure(yahoo, closes):
    yahoo.add("AAA", closes)
    with pytest.raises(DataError, match="AAA: Yahoo has no"):
        download("AAA")
    assert not yahoo.waits


def test_a_long_outage_costs_one_symbols_wait(yahoo):
    symbols = [f"S{number}" for number in range(40)]
    yahoo.replies = dict.fromkeys(symbols, yahoo.RATE_LIMIT)
    with pytest.raises(DataError, match="S39: not tried"):
        download(symbols)
    assert sum(yahoo.waits) == 15
    assert len(set(yahoo.requested)) == 5


def test_progress_is_reported_and_yfinance_is_left_as_it_was(yahoo):
    import yfinance

    yahoo.add("AAA", [1, 2])
    yahoo.add("BBB", [1, 2])
    shown = []
    download("AAA BBB", progress=lambda label, fraction: shown.append(fraction))
    assert shown == [0, 0.5, 1]
    assert yfinance.config.debug.hide_exceptions
    assert logging.getLogger("yfinance").level == logging.NOTSET


def test_a_cached_run_is_identical_and_makes_no_request(yahoo):
    yahoo.add("AAA", [1 / 3, 2 / 7, None, 0.3])
    yahoo.add("BBB", [5, 6, 7, 8])
    first = download("AAA BBB", "2024-01-03")
    yahoo.replies.clear()
    for again in download("AAA BBB", "2024-01-03"), download("AAA BBB", "2024-01-03", offline=True):
        assert (again.fingerprint, again.notes) == (first.fingerprint, first.notes)
    assert download("AAA BBB").rounds == 3
    assert all(path.parent.name == "v1" and path.suffix == ".parquet" for path in entries())


def test_a_new_close_replaces_the_history_whole(yahoo):
    yahoo.now = at("2024-01-05 18:00")
    yahoo.add("AAA", [100, 100, 100, 100])
    download("AAA")
    yahoo.add("AAA", [95] * 5, plain=[100, 100, 100, 100, 95])
    yahoo.now = at("2024-01-08 15:00")
    assert download("AAA").prices["AAA"].tolist() == [100] * 4, "no close has passed over the weekend"
    yahoo.now = at("2024-01-08 18:00")
    assert download("AAA", end="2024-01-05").prices["AAA"].tolist() == [100] * 4
    assert download("AAA").prices["AAA"].tolist() == [95] * 5


def test_a_close_published_late_is_picked_up(yahoo):
    yahoo.now = at("2024-01-04 17:00")
    yahoo.add("AAA", [10, 11, None])
    assert download("AAA", end="2024-01-04").rounds == 1
    yahoo.now = at("2024-03-01")
    yahoo.add("AAA", [10, 11, 12])
    assert download("AAA", end="2024-01-04").rounds == 2


def test_offline_never_passes_off_a_short_cache(yahoo):
    yahoo.now = at("2024-01-04 18:00")
    yahoo.add("AAA", [1, 2, 3])
    download("AAA")
    yahoo.now = at("2024-02-01")
    yahoo.add("BBB", range(1, 21))
    download("BBB")
    yahoo.replies.clear()
    with pytest.raises(DataError, match="AAA: the cache covers only up to 2024-01-04"):
        download("AAA BBB", end="2024-01-20", offline=True)
    with pytest.raises(DataError, match="CCC: not in the cache"):
        download("CCC", offline=True)
    market = download("AAA BBB", offline=True)
    assert (market.rounds, market.ragged) == (2, False)
    assert "the cache ends on 2024-01-04" in market.notes[0]


def test_refresh_fetches_again(yahoo):
    yahoo.add("AAA", [1, 2])
    download("AAA")
    yahoo.add("AAA", [1, 3])
    assert [download("AAA", refresh=refresh).relatives.item() for refresh in (False, True, False)] == [
        2,
        3,
        3,
    ]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:300] + bytes([b[300] ^ 1]) + b[301:]]
)
def test_a_damaged_entry_is_fetched_again(yahoo, damage):
    yahoo.add("AAA", [100 + np.sin(day) for day in range(90)])
    first = download("AAA")
    (entry,) = entries()
    entry.write_bytes(damage(entry.read_bytes()))
    yahoo.requested.clear()
    assert download("AAA").fingerprint == first.fingerprint
    assert yahoo.requested


def test_an_interrupted_write_and_a_second_run_during_it_lose_nothing(yahoo, monkeypatch):
    from pyarrow import parquet

    yahoo.add("AAA", [1, 2])
    download("AAA")
    seen = []

    def interrupted(table, path, **options):
        path.write_bytes(b"PAR1 half")
        patch.undo()
        seen.append(download("AAA", offline=True).relatives.item())
        yahoo.add("AAA", [1, 3])
        download("AAA", refresh=True)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(parquet, "write_table", interrupted)
        download("AAA", refresh=True)
    assert (seen, download("AAA", offline=True).relatives.item(), len(entries())) == ([2], 3, 1)


def test_an_unwritable_cache_costs_only_a_warning(yahoo, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LOGWEALTH_CACHE", str(tmp_path / "file"))
    yahoo.add("AAA", [1, 2])
    assert download("AAA").rounds == 1
    assert "LOGWEALTH_CACHE" in caplog.text


@pytest.fixture
def two_currencies(yahoo):
    yahoo.add("AAA", [10, 10, 10])
    yahoo.add("BBB.L", [200, 220, 220], **LONDON)
    yahoo.add("GBPUSD=X", [1.25, None, 1.5], **FX)
    yahoo.replies["USDGBP=X"] = yahoo.NOT_FOUND
    return yahoo


def test_pence_become_the_first_tickers_currency(two_currencies):
    market = download("AAA BBB.L")
    assert market.prices["BBB.L"].tolist() == pytest.approx([2.5, 2.75, 3.3])
    assert (market.currency, market.delay) == ("USD", 1)
    assert market.share_prices.tolist() == pytest.approx([10, 3.3])


def test_a_pair_quoted_the_other_way_round_is_inverted_and_cached(two_currencies):
    market = download("AAA BBB.L", currency="gbp")
    assert market.prices.to_numpy() == pytest.approx(np.array([[8, 2], [8, 2.2], [10 / 1.5, 2.2]]))
    two_currencies.replies.clear()
    assert download("BBB.L AAA").currency == "GBP"


def test_prices_older_than_the_exchange_rate_are_never_left_unconverted(two_currencies):
    two_currencies.add("GBPUSD=X", [1.25, 1.5], "2024-01-03", **FX)
    assert days(download("AAA BBB.L")) == ["01-03", "01-04"]
    with pytest.raises(DataError, match='Use start="2024-01-03"'):
        download("AAA BBB.L", "2024-01-01")
    two_currencies.replies["GBPUSD=X"] = two_currencies.NOT_FOUND
    with pytest.raises(DataError, match="no exchange rate from GBP to USD"):
        download("AAA BBB.L", refresh=True)


def test_stocks_are_halted_while_crypto_trades(yahoo):
    yahoo.add("AAA", [100, 110], "2024-01-05")
    yahoo.add("COIN-USD", [10, 20, 10, 30], dates=pd.date_range("2024-01-05", periods=4), zone="UTC")
    market = download("AAA COIN-USD")
    assert market.relatives.tolist() == [[1, 2], [1, 0.5], [1.1, 3]]
    assert market.quoted[:, 0].tolist() == [True, False, False, True]
    assert (market.listed.all(), market.delay) == (True, 1)


@pytest.mark.parametrize(
    ("one", "other", "delay"),
    [
        ({}, {"zone": "America/Toronto"}, 0),
        ({}, {"hours": ("09:30", "13:00")}, 0),
        ({"zone": "Europe/London"}, {"zone": "Europe/Paris"}, 0),
        ({}, {"zone": "Asia/Tokyo"}, 1),
    ],
)
def test_the_delay_follows_closing_times(yahoo, one, other, delay):
    yahoo.add("AAA", [1, 2], **one)
    yahoo.add("BBB", [1, 2], **other)
    assert download("AAA BBB").delay == delay


def test_a_unit_error_is_refused_trusted_or_repaired(yahoo):
    closes = [200 + np.sin(day) for day in range(30)]
    yahoo.add("AAA.L", [*closes[:15], closes[15] / 100, *closes[16:]], "2019-01-02", **LONDON)
    with pytest.raises(DataError, match=r"AAA\.L on 2019-01-23.*trust.prices.*repair"):
        download("AAA.L")
    assert download("AAA.L", start="2019-01-24").rounds == 13
    assert download("AAA.L", repair=True).prices["AAA.L"].tolist() == pytest.approx(np.divide(closes, 100))
    assert download("AAA.L", trust_prices=True).relatives.max() > 99


@pytest.mark.parametrize("name", ["snapshot.csv", "snapshot.tsv", "snapshot.parquet"])
@pytest.mark.parametrize("tickers", ["AAA,LOW", "AAA,BBB.L", "GBPUSD=X"])
def test_a_snapshot_reads_back_exactly(two_currencies, cli, tmp_path, name, tickers):
    two_currencies.add("LOW", [None, 1 / 3, np.pi / 10])
    assert cli("download", tickers, "--out", tmp_path / name).code == 0
    market, snapshot = download(tickers), read(tmp_path / name)
    assert (snapshot.fingerprint, snapshot.delay) == (market.fingerprint, market.delay)


def test_the_command_refuses_a_bad_path_first_and_keeps_an_old_snapshot(yahoo, cli, tmp_path):
    assert "Cannot write" in cli("download", "AAA", "--out", tmp_path / "no" / "x.csv").err
    assert ".parquet" in cli("download", "AAA", "--out", tmp_path / "x.pdf").err
    assert "Name the tickers" in cli("download", "--out", tmp_path / "x.csv").err
    (tmp_path / "x.csv").write_text("old")
    yahoo.replies["AAA"] = yahoo.NOT_FOUND
    assert cli("download", "AAA", "--out", tmp_path / "x.csv").code == 1
    assert (tmp_path / "x.csv").read_text() == "old"


def test_an_unplanned_symbol_is_caught(yahoo, unplanned):
    with pytest.raises(UnplannedRequest):
        download("AAA")
    assert "AAA" in unplanned.pop()


@pytest.mark.parametrize(
    ("file", "closes", "first", "last", "growth"),
    [
        ("AAPL_split_dividend", 49, "2020-08-31", "2020-11-06", 0.921379),
        ("MSFT_dividends", 252, "2021-02-01", "2022-01-28", 1.297075),
        ("NVDA_split", 252, "2021-02-01", "2022-01-28", 1.726973),
        ("AAPL_2025", 127, "2025-04-30", "2025-10-29", 1.272283),
        ("TSCO.L_GBp", 5, "2026-06-04", "2026-06-10", 1.036814),
        ("BTC-USD", 3, "2020-01-01", "2020-01-03", 1.020098),
        ("EURUSD", 3, "2020-01-01", "2020-01-03", 0.995599),
        ("INR_null", 3, "2017-07-10", "2017-07-13", 0.996182),
    ],
)
def test_recorded_replies(yahoo, outside_data, file, closes, first, last, growth):
    body = (outside_data / "yahoo-replies" / f"chart_{file}.json").read_text()
    symbol = json.loads(body)["chart"]["result"][0]["meta"]["symbol"]
    yahoo.now, yahoo.replies[symbol] = at("2026-07-01"), (200, body)
    market = download(symbol)
    assert (market.rounds + 1, *market.closes[[0, -1]]) == (closes, pd.Timestamp(first), pd.Timestamp(last))
    assert market.relatives.prod() == pytest.approx(growth, abs=1e-6)


@pytest.mark.parametrize(("file", "message"), [("OCDO.L_GBp", "only one close"), ("no_bars", "no prices")])
def test_recorded_replies_without_a_round(yahoo, outside_data, file, message):
    yahoo.replies["AAA"] = 200, (outside_data / "yahoo-replies" / f"chart_{file}.json").read_text()
    with pytest.raises(DataError, match=message):
        download("AAA")
