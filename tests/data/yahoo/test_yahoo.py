import inspect
import json
import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fake_yahoo import FakeYahoo, UnplannedRequest

from logwealth.data import DataError, download, quotes
from logwealth.data.yahoo import fetching

LONDON, TOKYO = {"zone": "Europe/London", "currency": "GBp"}, {"zone": "Asia/Tokyo", "currency": "JPY"}
FOUR_FOR_ONE = {"numerator": 4, "denominator": 1, "splitRatio": "4:1"}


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


def test_a_dividend_that_is_listed_but_not_counted(yahoo):
    plain, dividends = [100] * 10 + [98] * 10 + [97] * 2, {10: {"amount": 2}, 20: {"amount": 1}}
    yahoo.add("AAA", [98] * 20 + [97] * 2, plain=plain, dividends=dividends)
    market = download("AAA")
    assert market.relatives == pytest.approx(1)
    assert market.notes[0].endswith("were counted: AAA (2024-01-30).")


def test_what_is_no_total_return_is_refused_or_named(yahoo, cli):
    yahoo.add("AAA", [10, 11])
    yahoo.add("^GSPC", [10, 11], kind="INDEX")
    yahoo.add("^IRX", [5, 5], kind="INDEX")
    assert "leave out dividends" in download("AAA ^GSPC").notes[0]
    assert "--cash '^IRX'" in cli("run", "AAA", "^IRX").err
    assert cli("run", "AAA", "--cash", "^IRX", "-s", "crp").code == 0


def test_a_share_costs_what_it_did_before_a_later_split(yahoo):
    yahoo.add("AAA", [25, 26, 27], splits={2: FOUR_FOR_ONE})
    assert download("AAA", end="2024-01-03").share_prices["AAA"] == 104


def test_on_the_morning_of_a_split_a_share_costs_what_the_new_ones_do(yahoo):
    yahoo.now = at("2024-01-04 10:00")
    yahoo.add("AAA", [25, 26, 27], splits={2: FOUR_FOR_ONE})
    assert download("AAA").share_prices["AAA"] == 26


def test_a_split_that_is_listed_but_not_applied(yahoo):
    yahoo.add("AAA", [400, 404, 101, 103], splits={2: FOUR_FOR_ONE})
    market = download("AAA")
    assert market.relatives.prod() == pytest.approx(1.03)
    assert "did not apply were applied: AAA (2024-01-04)" in market.notes[0]
    assert download("AAA", end="2024-01-03").share_prices["AAA"] == 404


@pytest.mark.parametrize("reply", [{}, {"unadjusted": True}])
def test_a_capital_gain_that_is_counted_twice(yahoo, reply):
    events = {"dividends": {2: {"amount": 10}}, "capitalGains": {2: {"amount": 9}}}
    yahoo.add("FUND", [81, 81, 90, 99], plain=[100, 100, 90, 99], kind="MUTUALFUND", **events, **reply)
    market = download("FUND")
    assert market.relatives[:, 0] == pytest.approx([1, 1, 1.1])
    assert "Capital gains" in market.notes[-1]


def test_a_real_fund_whose_gains_are_counted_twice(yahoo, outside_data):
    bars = pd.read_csv(outside_data / "price-files" / "yfinance_capital_gains_JENYX.csv")
    events = {
        name: {row: {"amount": amount} for row, amount in bars[column].items() if amount}
        for name, column in (("dividends", "Dividends"), ("capitalGains", "Capital Gains"))
    }
    yahoo.now, dates = at("2026-02-02"), bars["Date"].str[:10]
    yahoo.add("JENYX", bars["Adj Close"], dates=dates, plain=bars["Close"], kind="MUTUALFUND", **events)
    assert download("JENYX").relatives.prod() == pytest.approx(1.512686, abs=1e-5)


@pytest.mark.parametrize("closes", [[10, 0, 11, 12], [10, 11, 12, 0], [0, 10, 11, 12]])
def test_a_close_of_zero_is_missing(yahoo, closes):
    yahoo.add("AAA", closes)
    yahoo.add("BBB", [1, 1, 1, 1])
    market = download("AAA BBB", "2024")
    assert market.relatives[:, 0].prod() == pytest.approx(1.2)
    assert market.listed[-1].all()
    assert any(note.startswith("Closes of 0") for note in market.notes)


def test_a_yield_may_be_zero_or_negative(yahoo):
    yahoo.add("^IRX", [0.02, 0, None, -0.03, 5.2], kind="INDEX")
    assert quotes("^irx", "2024-01-05").tolist() == [0.02, 0, -0.03]
    with pytest.raises(DataError, match=r"\^TNX.*not in the cache"):
        quotes("^TNX", offline=True)


def test_volume_is_money(yahoo):
    yahoo.add("AAA", [20, 25], plain=[24, 25], volume=[400, 0])
    yahoo.add("COIN-USD", [60, 70], zone="UTC", kind="CRYPTOCURRENCY", volume=[5000, 6000])
    yahoo.add("FUND", [5, 6], kind="MUTUALFUND", volume=[0, 0])
    yahoo.add("^IDX", [5, 6], kind="INDEX")
    volume = download("AAA COIN-USD FUND ^IDX").signals["volume"]
    assert np.array_equal(volume, [[9600, 5000, np.nan, np.nan], [0, 6000, np.nan, np.nan]], equal_nan=True)
    assert "volume" not in download("FUND").signals


def test_it_starts_when_all_have_a_price_and_remembers_what_came_before(yahoo):
    yahoo.add("OLD", [10, 11, 12, 13, 14])
    yahoo.add("NEW", [5, 6], "2024-01-05")
    market = download("OLD NEW")
    assert (days(market), market.earlier) == (["01-05", "01-08"], 3)
    assert "NEW" in market.notes[0]
    assert download("OLD NEW", "2024-01-02").rounds == 4
    assert download("OLD", "2024-01-04").whole.prices["OLD"].tolist() == [10, 11, 12, 13, 14]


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
        download("BRK.B,OLD,AAA,BUSY", "2024-01-01")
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


def waits(reply):
    return [15, 30, 60, 120] if reply == "RATE_LIMIT" else [1, 2, 4, 8]


@pytest.mark.parametrize("was_cached", [False, True])
@pytest.mark.parametrize(("reply", "reason", "retried"), FAILURES)
def test_each_failure_has_its_reason_and_bounded_retries(yahoo, reply, reason, retried, was_cached):
    if was_cached:
        yahoo.add("AAA", [1, 2])
        download("AAA")
    yahoo.replies["AAA"] = getattr(FakeYahoo, reply)
    with pytest.raises(DataError, match=f"AAA: .*({reason})"):
        download("AAA", refresh=True)
    assert yahoo.waits == waits(reply)[: 4 * retried]
    if was_cached:
        assert download("AAA").rounds == 1


@pytest.mark.parametrize("reply", [reply for reply, _, retried in FAILURES if retried])
def test_a_passing_outage_is_outlasted(yahoo, reply):
    yahoo.add("AAA", [1, 2])
    yahoo.outages["AAA"] = [getattr(FakeYahoo, reply)] * 2
    assert download("AAA").relatives.tolist() == [[2]]
    assert yahoo.waits == waits(reply)[:2]


def test_the_internals_of_yfinance_that_we_rely_on_have_not_moved(yahoo):
    import yfinance

    source = inspect.getsource(yfinance.scrapers.history)
    assert set(re.findall(r"self\._data\.(\w+)", source)) == {"get", "cache_get"}
    assert vars(yfinance.Ticker("AAA.L"))["_data"] is yfinance.data.YfData()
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


@pytest.mark.parametrize(("reply", "most"), [("RATE_LIMIT", 225), ("NO_NETWORK", 6 * 15)])
def test_a_long_outage_is_waited_for_once(yahoo, reply, most):
    symbols = [f"S{number}" for number in range(40)]
    yahoo.replies = dict.fromkeys(symbols, getattr(yahoo, reply))
    with pytest.raises(DataError, match="S39: not tried"):
        download(symbols)
    assert 15 <= sum(yahoo.waits) <= most
    assert len(set(yahoo.requested)) <= 11


def count_in_flight(yahoo, monkeypatch):
    """The first four chart requests are answered only once all four have come."""
    answer, four, flying, counts = yahoo.answer, threading.Barrier(4, timeout=30), [], []

    def counted(url, params):
        if "/chart/" not in url:
            return answer(url, params)
        flying.append(url)
        counts.append(len(flying))
        reply = answer(url, params)
        if len(counts) <= 4:
            four.wait()
        threading.Event().wait(0.01)
        flying.remove(url)
        return reply

    monkeypatch.setattr(yahoo, "answer", counted)
    symbols = [f"S{number:02}" for number in range(12)]
    for symbol in symbols:
        yahoo.add(symbol, [1, 2])
    return symbols, counts


def test_four_requests_are_in_flight_and_each_ticker_takes_one(yahoo, monkeypatch):
    symbols, counts = count_in_flight(yahoo, monkeypatch)
    assert list(download(symbols).assets) == symbols == sorted(yahoo.requested)
    assert max(counts) == 4


def test_under_a_rate_limit_all_wait_together_and_go_on_one_at_a_time(yahoo, monkeypatch, caplog):
    symbols, counts = count_in_flight(yahoo, monkeypatch)
    yahoo.outages = {symbol: [yahoo.RATE_LIMIT] * 2 for symbol in symbols}
    asked = []

    def pause(seconds):
        while len(counts) < 8:  # yfinance itself repeats each of the first four.
            threading.Event().wait(0.01)
        threading.Event().wait(0.1)
        asked.append(len(counts))
        yahoo.wait(seconds)

    monkeypatch.setattr(fetching, "pause", pause)
    assert list(download(symbols).assets) == symbols
    assert (yahoo.waits, asked, counts[8:]) == ([15, 30], [8, 10], [1] * 14)
    assert "limiting the rate of requests. All wait 15 s" in caplog.text


WITHOUT_CURL = """
import sys
sys.modules["curl_cffi"] = None
import requests, yfinance
from fake_yahoo import FakeYahoo
from logwealth.data import DataError, download, quotes
from logwealth.data.yahoo import fetching

def request(session, method, url, params=None, **options):
    if offline:
        raise requests.ConnectionError()
    reply = requests.Response()
    status, body = yahoo.answer(url, params)
    reply.url, reply.status_code, reply._content = url, status, body.encode()
    return reply

yahoo = FakeYahoo(sys.exit)
requests.Session.request, fetching.pause = request, yahoo.wait
yfinance.set_tz_cache_location(sys.argv[1])
yahoo.add("AAA", [1, 2])
yahoo.replies["BBB"] = yahoo.NOT_FOUND
for offline, symbol in (True, "AAA"), (False, "AAA"), (False, "BBB"):
    try:
        print(download(symbol).relatives)
    except DataError as error:
        print(error)
"""


def test_it_runs_without_curl_cffi(tmp_path):
    command, tests = [sys.executable, "-c", WITHOUT_CURL, tmp_path], Path(__file__).parents[2]
    done = subprocess.run(command, cwd=tests, capture_output=True, text=True)
    assert re.search(r"(?s)AAA: the network failed.*\[\[2\.\]\].*BBB: Yahoo does not know", done.stdout), done
    assert not done.stderr


def test_progress_is_reported_and_yfinance_is_left_as_it_was(yahoo):
    import yfinance

    yahoo.add("AAA", [1, 2])
    yahoo.add("BBB", [1, 2])
    shown = []
    download("AAA BBB", progress=lambda label, fraction: shown.append(fraction))
    assert shown == [0.5, 1]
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
    assert all(path.parent.name == "v2" and path.suffix == ".parquet" for path in entries())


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


@pytest.mark.parametrize("early", [[10, 11], [10, 11, None], [10, 11, 0], [10, 11, 11]])
@pytest.mark.parametrize("later", ["2024-01-04 20:00", "2024-03-01"])
def test_a_funds_price_is_waited_for(yahoo, early, later):
    yahoo.now = at("2024-01-04 17:30")
    yahoo.add("AAA", [10, 11, 12])
    yahoo.add("FUND", early, kind="MUTUALFUND")
    market = download("AAA FUND", end="2024-01-04")
    assert (days(market)[-1], market.ragged) == ("01-03", False)
    assert "FUND has not come" in market.notes[0]
    yahoo.now = at(later)
    yahoo.add("FUND", [10, 11, 12], kind="MUTUALFUND")
    assert download("AAA FUND", end="2024-01-04").prices["FUND"].tolist() == [10, 11, 12]


@pytest.mark.parametrize(
    ("zone", "clock", "reply", "first"),
    [
        ("Asia/Seoul", "15:25", {}, 11),
        ("America/New_York", "14:00", {"hours": ("09:30", "13:00")}, 11),
        ("Asia/Taipei", "13:55", {"live": 11.5}, 11),
        ("Asia/Taipei", "13:55", {}, 11.5),
    ],
    ids=["a wrong closing time", "the last half day's", "still trading", "revised"],
)
def test_an_unfinished_bar_never_stays(yahoo, zone, clock, reply, first):
    yahoo.now = pd.Timestamp(f"2024-01-04 {clock}", tz=zone)
    yahoo.add("AAA", [10, 11, 11.5], zone=zone, **reply)
    assert download("AAA", end="2024-01-04").prices["AAA"].iloc[-1] == first
    yahoo.now = at("2024-03-01")
    yahoo.add("AAA", [10, 11, 12], zone=zone)
    assert download("AAA", end="2024-01-04").prices["AAA"].iloc[-1] == 12


@pytest.fixture
def version_1(yahoo):
    """Entries that version 0.1 wrote on 2024-01-09 at noon, from invented replies."""
    folder = Path(os.environ["LOGWEALTH_CACHE"], "yahoo", "v1")
    shutil.copytree(Path(__file__).with_name("cache_version_1"), folder)
    return {path: path.read_bytes() for path in entries()}


def test_version_1_entries_open_offline(version_1):
    market = download("AAA", offline=True)
    assert (market.prices["AAA"].tolist(), market.share_prices["AAA"]) == ([22.5, 24.75, 26, 27], 27)
    assert "earlier version" in market.notes[0]
    assert download("AAA", end="2024-01-03", offline=True).share_prices["AAA"] == 110
    converted = download("AAA BBB.L", end="2024-01-08", offline=True).prices["BBB.L"]
    assert converted.tolist() == pytest.approx([2 * 1.26, 2.2 * 1.27, 2.1 * 1.29, 2.3 * 1.29])


@pytest.mark.parametrize("reply", ["NO_NETWORK", "NOT_FOUND", "RATE_LIMIT"])
def test_version_1_entries_serve_until_they_can_be_renewed(version_1, yahoo, reply):
    yahoo.replies["AAA"] = getattr(yahoo, reply)
    assert download("AAA", end="2024-01-08").prices["AAA"].tolist() == [22.5, 24.75, 26, 27]
    assert not yahoo.waits
    yahoo.add("AAA", [22, 24, 25, 26, 27])
    assert download("AAA", end="2024-01-08").signals["volume"][0] == 22_000
    assert {path: path.read_bytes() for path in version_1} == version_1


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


def test_a_full_disk_leaves_no_temporary_file(yahoo, monkeypatch):
    from pyarrow import parquet

    def full(table, path, **options):
        path.write_bytes(b"PAR1 half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(parquet, "write_table", full)
    yahoo.add("AAA", [1, 2])
    assert (download("AAA").rounds, entries()) == (1, [])


def test_an_unwritable_cache_costs_only_a_warning(yahoo, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LOGWEALTH_CACHE", str(tmp_path / "file"))
    yahoo.add("AAA", [1, 2])
    assert download("AAA").rounds == 1
    assert "LOGWEALTH_CACHE" in caplog.text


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
        ({"hours": ("09:30", "13:00")}, {"zone": "America/Toronto"}, 0),
        ({"zone": "Europe/London", "hours": ("08:00", "12:30")}, {"zone": "Europe/Paris"}, 0),
        ({"hours": ("09:30", "11:30")}, {"zone": "Europe/London"}, 1),
        ({"zone": "Asia/Seoul"}, {"zone": "Asia/Tokyo"}, 0),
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


@pytest.mark.parametrize(
    ("errors", "offered"),
    [
        ({3: -1, 4: -1}, {"--start"}),
        ({3: -1, 20: 100}, {"--start"}),
        ({10: 0.01}, {"--start", "--trust-prices"}),
        ({29: 100}, {"--trust-prices"}),
        (dict.fromkeys(range(10), 5), {"--start", "--trust-prices", "--adjust-splits"}),
    ],
)
def test_all_advice_on_a_faulty_download_works(yahoo, cli, tmp_path, errors, offered):
    yahoo.add("AAA", [(200 + np.sin(day)) * errors.get(day, 1) for day in range(30)])
    command = "download", "AAA", "--out", tmp_path / "out.csv"
    assert "--repair" in cli(*command).err
    advice = re.findall(r"--[a-z-]+(?: \d{4}-\d\d-\d\d)?", cli(*command, "--offline").err)
    assert {each.split()[0] for each in advice} == offered
    assert all(cli(*command, *shlex.split(each)).code == 0 for each in advice)


def test_the_command_refuses_a_bad_path_first_and_keeps_an_old_snapshot(yahoo, cli, tmp_path):
    assert "Cannot write" in cli("download", "AAA", "--out", tmp_path / "no" / "x.csv").err
    assert ".parquet" in cli("download", "AAA", "--out", tmp_path / "x.pdf").err
    assert "Name the tickers" in cli("download", "--out", tmp_path / "x.csv").err
    (tmp_path / "x.csv").write_text("old")
    yahoo.replies["AAA"] = yahoo.NOT_FOUND
    assert cli("download", "AAA", "--out", tmp_path / "x.csv").code == 1
    assert "list of tickers" in cli("download", tmp_path / "x.csv", "--out", tmp_path / "x.csv").err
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
