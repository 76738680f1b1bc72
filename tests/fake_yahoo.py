"""Yahoo as seen through yfinance's transport, and a guard that keeps every test off the network."""

import functools
import itertools
import json
import os
import socket
from pathlib import Path
from urllib.parse import unquote

import pytest

LOOPBACK = {"127.0.0.1", "::1", "localhost", "0.0.0.0", "", None}
ZONES = {
    "America/New_York": ("09:30", "16:00"),
    "America/Toronto": ("09:30", "16:00"),
    "Europe/London": ("08:00", "16:30"),
    "Europe/Paris": ("09:00", "17:30"),
    "Asia/Tokyo": ("09:00", "15:30"),
    "Asia/Seoul": ("09:00", "15:00"),  # As Yahoo says. It shuts at 15:30.
    "Asia/Taipei": ("09:00", "13:30"),
    "UTC": ("00:00", "23:59"),
}
_tests = itertools.count()


class UnplannedRequest(BaseException):
    """Not an Exception, which yfinance and the retries would swallow."""


@pytest.fixture(scope="session")
def caches(tmp_path_factory):
    return tmp_path_factory.mktemp("caches")


@pytest.fixture(autouse=True)
def unplanned(monkeypatch, caches):
    """Gives each test an empty cache, and fails it if it looks for an outside host."""
    from curl_cffi.requests import Session

    attempts = []

    def refuse(target):
        attempts.append(target)
        raise UnplannedRequest(target)

    def resolve(host, *arguments, real=socket.getaddrinfo, **options):
        if host not in LOOPBACK and host != socket.gethostname():
            refuse(host)
        return real(host, *arguments, **options)

    def connect(connection, address, real=socket.socket.connect):
        if (
            connection.type == socket.SOCK_STREAM
            and isinstance(address, tuple)
            and address[0] not in LOOPBACK
        ):
            refuse(address[0])
        return real(connection, address)

    monkeypatch.setenv("LOGWEALTH_CACHE", str(caches / str(next(_tests))))
    monkeypatch.delenv("YF_DISABLE_CURL_CFFI", raising=False)
    # A proxy on this machine would carry a request out without a look-up.
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(Session, "request", lambda session, method, url, **options: refuse(url))
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", connect)
    yield attempts
    assert not attempts, f"Unplanned requests: {attempts}"


@pytest.fixture(scope="session")
def classic():
    """`classic("nyse-o")` is that market, and skips without the outside data. "sample" needs none."""
    from logwealth.data import dataset

    @functools.cache
    def load(name):
        folder = os.environ.get("LOGWEALTH_TEST_DATA")
        if not folder and name != "sample":
            pytest.skip("LOGWEALTH_TEST_DATA does not name the folder of outside data")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LOGWEALTH_DATASETS", str(Path(folder or "") / "classic"))
            return dataset(name)

    return load


def chart_error(status, code, description):
    return status, json.dumps(
        {"chart": {"result": None, "error": {"code": code, "description": description}}}
    )


class FakeYahoo:
    """Answers yfinance's requests. A symbol that was not planned fails the test."""

    NOT_FOUND = chart_error(404, "Not Found", "No data found, symbol may be delisted")
    BEFORE_LISTING = chart_error(400, "Bad Request", "Data doesn't exist for startDate = 1, endDate = 2")
    RATE_LIMIT = 429, "Edge: Too Many Requests"
    MAINTENANCE = 200, "<html><h1>Will be right back...</h1></html>"
    HTML_ERROR = 500, "<html>Internal Server Error</html>"
    JSON_ERROR = chart_error(500, "Internal Server Error", "Internal Server Error")
    UNAUTHORIZED = 401, json.dumps({"finance": {"result": None, "error": {"code": "Unauthorized"}}})
    NO_NETWORK = None, ""

    def __init__(self, refuse):
        import pandas as pd

        self.refuse = refuse
        self.now = pd.Timestamp("2024-06-03 12:00", tz="UTC")
        self.replies = {}
        self.outages = {}
        """Replies that hide a symbol's own, one for each attempt."""
        self.requested = []
        self.waits = []

    def add(self, symbol, closes, start="2024-01-02", *, dates=None, zone="America/New_York", **more):
        """Plan a symbol with these adjusted closes, on business days unless `dates` are given."""
        import pandas as pd

        days = pd.bdate_range(start, periods=len(closes)) if dates is None else pd.DatetimeIndex(dates)
        opens, shuts = more.get("hours", ZONES[zone])

        def stamp(day, time):
            return int(pd.Timestamp(f"{day:%Y-%m-%d} {time}", tz=zone).timestamp())

        today = self.now.tz_convert(zone)
        session = {"start": stamp(today, opens), "end": stamp(today, shuts), "gmtoffset": 0, "timezone": ""}
        meta = {
            "symbol": symbol,
            "currency": more.get("currency", "USD"),
            "instrumentType": more.get("kind", "CURRENCY" if symbol.endswith("=X") else "EQUITY"),
            "exchangeTimezoneName": zone,
            "validRanges": ["1d", "5d", "max"],
            "priceHint": 2,
            "currentTradingPeriod": dict.fromkeys(("pre", "regular", "post"), session),
        }
        if "live" in more:
            meta["regularMarketPrice"] = more["live"]
            meta["regularMarketTime"] = int(more.get("live_at", self.now).timestamp())
        plain = list(more.get("plain", closes))
        quote = dict.fromkeys(("high", "low", "close"), plain)
        quote |= {"open": more.get("opens", plain), "volume": more.get("volume", [1000] * len(plain))}
        indicators = {"quote": [quote if plain else {}], "adjclose": [{"adjclose": list(closes)}]}
        if more.get("unadjusted"):
            del indicators["adjclose"]
        result = {"meta": meta, "indicators": indicators}
        if plain:
            moments = (days + pd.Timedelta(f"{opens}:00")).tz_localize(zone)
            result["timestamp"] = moments.as_unit("s").asi8.tolist()
        for kind in {"dividends", "splits", "capitalGains"} & set(more):
            events = {stamp(days[row], opens): event for row, event in more[kind].items()}
            result.setdefault("events", {})[kind] = {str(t): e | {"date": t} for t, e in events.items()}
        self.replies[symbol] = 200, json.dumps({"chart": {"result": [result], "error": None}})

    def wait(self, seconds):
        self.waits.append(seconds)
        for outage in self.outages.values():
            del outage[:1]

    def answer(self, url, params):
        if "/v8/finance/chart/" in url:
            symbol = unquote(url.rpartition("/")[2])
            self.requested.append(symbol)
            if symbol not in self.replies:
                self.refuse(url)
            if params["interval"] != "1d":
                return self.NOT_FOUND
            return (self.outages.get(symbol) or [self.replies[symbol]])[0]
        handshake = {
            "https://fc.yahoo.com": (404, ""),
            "https://query1.finance.yahoo.com/v1/test/getcrumb": (200, "crumb"),
            "https://guce.yahoo.com/consent": (200, "<html></html>"),
        }
        return handshake.get(url.rstrip("?")) or self.refuse(url)

    def request(self, method, url, params=None, **options):
        from curl_cffi.requests import Response, exceptions

        status, body = self.answer(url, params)
        if status is None:
            raise exceptions.ConnectionError("Could not resolve host")
        response = Response()
        response.url, response.status_code, response.ok = url, status, status < 400
        response.content = body.encode()
        return response


@pytest.fixture(scope="session")
def yfinance_cache(caches):
    import yfinance

    yfinance.set_tz_cache_location(str(caches / "yfinance"))


@pytest.fixture
def yahoo(monkeypatch, unplanned, yfinance_cache):
    """The real yfinance, talking to a FakeYahoo, on the fake's clock and without real waits."""
    from curl_cffi.requests import Session

    from logwealth.data.yahoo import fetching, history

    refuse = Session.request
    fake = FakeYahoo(lambda url: refuse(None, "GET", url))
    monkeypatch.setattr(Session, "request", lambda session, *args, **options: fake.request(*args, **options))
    monkeypatch.setattr(history, "now", lambda: fake.now)
    monkeypatch.setattr(fetching, "pause", fake.wait)
    return fake
