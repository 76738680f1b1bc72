import functools
import hashlib
import json
import os
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from logwealth.cli.market import MarketOptions
from logwealth.cli.options import OptionError
from logwealth.data import DataError, dataset, datasets

TINY = b"A,B\n2.0,0.5\n3.0,1.0\n"


@pytest.fixture
def serve(monkeypatch):
    """Serves a folder on the loopback address as the datasets' origin. Returns the paths requested."""
    requested, servers = [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *arguments):
            requested.append(self.path)

    def start(folder):
        server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        servers.append(server)
        monkeypatch.setenv("LOGWEALTH_DATASETS", f"http://127.0.0.1:{server.server_port}/")
        return requested

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A catalogue of one small dataset, and its file."""
    entry = {"file": "tiny.csv", "sha256": hashlib.sha256(TINY).hexdigest(), "assets": "x y"}
    (tmp_path / "classics.json").write_text(json.dumps({"tiny": entry}))
    (tmp_path / "tiny.csv").write_bytes(TINY)
    monkeypatch.setattr(datasets, "HERE", tmp_path)
    return tmp_path / "tiny.csv"


def test_a_dataset_is_downloaded_once_and_again_if_damaged(tiny, serve):
    requested = serve(tiny.parent)
    with pytest.raises(DataError, match="without offline=True"):
        dataset("tiny", offline=True)
    market = dataset("tiny")
    assert (market.assets, market.relatives.tolist()) == (("x", "y"), [[2, 0.5], [1.5, 2]])
    assert dataset("tiny").fingerprint == dataset("tiny", offline=True).fingerprint == market.fingerprint
    assert requested == ["/tiny.csv"]
    Path(os.environ["LOGWEALTH_CACHE"], "datasets", "tiny.csv").write_bytes(TINY[:-8])
    assert dataset("tiny").fingerprint == market.fingerprint


def test_an_altered_or_absent_file_is_refused(tiny, serve, monkeypatch):
    tiny.write_bytes(TINY.replace(b"3", b"4"))
    monkeypatch.setenv("LOGWEALTH_DATASETS", str(tiny.parent))
    with pytest.raises(DataError, match="differs from the published file"):
        dataset("tiny")
    serve(tiny.parent)
    with pytest.raises(DataError, match="differs from the published file"):
        dataset("tiny")
    tiny.unlink()
    with pytest.raises(DataError, match="Could not download"):
        dataset("tiny")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("nyse-o", (5651, 36)),
        ("nyse-n", (6431, 23)),
        ("tse", (1259, 88)),
        ("sp500", (1276, 25)),
        ("msci", (1043, 24)),
        ("djia", (507, 30)),
    ],
)
def test_the_classics_match_their_pinned_hashes(outside_data, serve, name, shape):
    serve(outside_data / "classic")
    assert dataset(name).relatives.shape == shape


def test_the_nyse_market_grew_as_published(classic):
    assert classic("nyse-o").relatives.prod(axis=0).mean() == pytest.approx(14.4973, abs=5e-5)


def test_the_sample_is_the_default_and_says_so(capsys):
    market = MarketOptions().load()
    assert market.relatives.shape == (8312, 20)
    printed = capsys.readouterr()
    assert "Using the sample" in printed.err and "survivors" in printed.err and not printed.out


def test_options_shape_the_market():
    market = MarketOptions(assets="ko, AAPL", start="2020", end="2020", period="monthly", cash=0.02).load()
    assert (market.assets, market.rounds) == (("KO", "AAPL", "cash"), 12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tickers": ["KO"], "dataset": "sample"}, "one source"),
        ({"kind": "returns"}, "--kind applies only to --file"),
        ({"file": [Path("x.csv")], "currency": "EUR"}, "--currency applies only to tickers"),
        ({"file": [Path("x.csv")]}, "no file x.csv"),
        ({"file": [Path("x.csv")], "kind": "return"}, "Did you mean returns"),
        ({"dataset": "nyse0"}, "Did you mean nyse-"),
        ({"assets": "APPL"}, "Did you mean AAPL"),
        ({"start": "2020-02-30"}, "not a date"),
    ],
)
def test_mistaken_options(options, message):
    with pytest.raises((OptionError, DataError), match=message):
        MarketOptions(**options).load()
