"""Threads, processes and a real cluster give the same bits, whatever dies on the way."""

import json
import linecache
import os
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from markets import random_market

from logwealth.backtest import BacktestError, compare, sweep
from logwealth.common import option, options_as_flags
from logwealth.data import synthetic
from logwealth.strategies import StrategyError, load_plugin, strategy
from logwealth.strategies.maths.compiler import FOLDER

MARKET = random_market(60, 4)
PLUGIN = """
import os
from pathlib import Path

import numpy as np
from leaning_helper import normalised

from logwealth.strategies import strategy


@strategy
def leaning(game, power=1.0, fatal=-1.0, fuse=""):
    if power == fatal and os.getpid() != {caller}:
        if fuse:
            fatal = Path(fuse).exists()
            Path(fuse).unlink(missing_ok=True)
        if fatal:
            os._exit(1)
    x = np.ones(game.assets)
    for _ in game.rounds():
        x = game.play(normalised(x**power))
"""


@pytest.fixture(autouse=True)
def shared_compilations(monkeypatch):
    """Or else every new process would compile the engine again."""
    monkeypatch.setenv("LOGWEALTH_CACHE", str(FOLDER.parent))


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "leaning.py"
    path.write_text(PLUGIN.format(caller=os.getpid()))
    path.with_name("leaning_helper.py").write_text("def normalised(v):\n    return v / v.sum()\n")
    return path


def test_any_number_of_threads_gives_the_same_bits():
    grid = {"window": "2:16", "epsilon": "1:1.02:0.002"}
    one, five = (sweep(MARKET, "olmar", grid, cost_bps=5, refit="weekly", workers=n) for n in (1, 5))
    assert one.to_dict() == five.to_dict()


def test_plain_python_uses_processes_from_a_script_without_a_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("""
import os, time
from pathlib import Path
import numpy as np
from logwealth.backtest import sweep
from logwealth.data import dataset
from logwealth.strategies import strategy

print("started")

@strategy
def meeting(game, power=1.0):
    Path(f"{os.getpid()}.pid").touch()
    while len(list(Path().glob("*.pid"))) < 2:
        time.sleep(0.01)
    x = np.ones(game.assets)
    for _ in game.rounds():
        x = game.play(x**power / (x**power).sum())

arguments = dataset("sample").head(50), meeting, {"power": "1:6"}
print(sweep(*arguments, workers=2).to_dict() == sweep(*arguments, workers=1).to_dict())
""")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert done.stdout.split() == ["started", "True"], done.stderr
    assert len(list(tmp_path.glob("*.pid"))) == 3


def test_a_setting_that_kills_its_process_loses_nothing_else(plugin):
    rule = load_plugin(plugin)[0](fatal=1)
    found = sweep(MARKET, rule, {"power": [1, 2, 3]}, workers=2)
    assert found.failures == {0: "leaning:power=1,fatal=1 failed: its process crashed, or ran out of memory."}
    assert found.summary().equals(sweep(MARKET, rule, {"power": [2, 3]}, workers=1).summary())


@pytest.mark.skipif(os.name == "nt", reason="a process there cannot tell that its parent has gone")
def test_workers_end_with_a_caller_that_is_killed(tmp_path):
    script = """
import os, time
from logwealth.backtest import sweep
from logwealth.data import dataset
from logwealth.strategies import strategy

@strategy
def endless(game, k=1):
    print("playing", flush=True)
    time.sleep(600)

sweep(dataset("sample").head(5), endless, {"k": [1, 2]}, workers=2)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as caller:
        assert "playing" in caller.stdout.readline()
        caller.kill()
        caller.communicate(timeout=100)  # The pipe closes when the last worker has ended.


def test_workers_spell_options_as_their_caller_does():
    @strategy
    def fussy(game, k=1):
        if k == 1:
            raise StrategyError(f"Give {option('cash', 0)}.")
        for _ in game.rounds():
            game.play(np.eye(game.assets)[0])

    assert "Give cash=0." in sweep(MARKET, fussy, {"k": [1, 2]}, workers=2).failures[0]
    with options_as_flags():
        assert "Give --cash 0." in sweep(MARKET, fussy, {"k": [1, 2]}, workers=2).failures[0]


def test_workers_play_an_imported_strategy_as_it_stands(tmp_path, monkeypatch):
    (tmp_path / "imported_idea.py").write_text("""
import numpy as np
from logwealth.strategies import strategy

ASSET = 0

def chosen(assets):
    return np.eye(assets)[ASSET]

@strategy
def one_stock(game, k=1):
    for _ in game.rounds():
        game.play(chosen(game.assets))
""")
    monkeypatch.syspath_prepend(tmp_path)
    idea = __import__("imported_idea")
    monkeypatch.setattr(idea, "ASSET", 1)
    found = sweep(MARKET, idea.one_stock, {"k": [1, 2]}, workers=2)
    assert found.table["final_wealth"].tolist() == pytest.approx([MARKET.relatives[:, 1].prod()] * 2)


def test_what_cannot_travel_is_named():
    lock = threading.Lock()

    @strategy
    def locked(game, k=1):
        with lock:
            pass

    with pytest.raises(BacktestError, match=r"cannot be sent.*lock.*workers=1"):
        sweep(MARKET, locked, {"k": [1, 2]}, workers=2)


@strategy(compiled=True)
def dawdling(game, k=1):
    """Takes minutes on a long market."""
    weights, state = np.full(game.assets, 1 / game.assets), 0.5
    for _ in game.rounds():
        for _ in range(10**6):
            state = np.cos(state + k)
        game.play(weights if state < 2 else 0 * weights)


def test_an_interrupt_stops_games_that_are_under_way():
    ticks = iter(range(3))

    def interrupt(label, fraction):
        if next(ticks, None) is None:
            raise KeyboardInterrupt

    sweep(MARKET.head(1), dawdling)  # So that the ticks below are not spent on compiling.
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        sweep(random_market(20_000, 2), dawdling, {"k": "1:9"}, progress=interrupt)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("where", ["one process", "processes", "cluster"])
def test_progress_is_heard_from_inside_a_trial(where, request, tmp_path):
    """The trials stop halfway until the caller has heard that they are there."""
    heard, seen = tmp_path / "heard", []

    @strategy
    def waiting(game, k=1):
        for t in game.rounds():
            while t == 30 and not heard.exists():
                time.sleep(0.01)
            game.play(np.full(game.assets, 1 / game.assets))

    def progress(label, fraction):
        seen.append(fraction)
        if fraction > 0.2:
            heard.touch()

    workers = {"workers": 1 + (where == "processes")}
    place = {"scheduler": request.getfixturevalue("client")} if where == "cluster" else workers
    sweep(MARKET, waiting, {"k": [1, 2]}, progress=progress, **place)
    assert seen == sorted(seen)
    assert 0.2 < next(fraction for fraction in seen if fraction > 0.2) <= 0.5


def test_a_cluster_gives_the_same_bits(client):
    arguments = MARKET, "olmar", {"window": "2:24"}
    options = {"subsets": "pairs", "cost_bps": 5, "refit": "weekly"}
    assert sweep(*arguments, **options, scheduler=client).to_dict() == sweep(*arguments, **options).to_dict()
    assert not [name for name in client.cluster.scheduler.worker_plugins if name.startswith("logwealth")]


def test_signals_earlier_closes_and_cost_tables_reach_a_cluster(client):
    @strategy(warm_up=5)
    def signalled(game, window=1):
        for _ in game.rounds():
            score = np.nan_to_num(game.signal("score", window), nan=1.0).mean(axis=0)
            game.play(score / score.sum())

    market = MARKET.with_signal("score", MARKET.prices.shift(1) ** 9).between(MARKET.closes[20])
    options = {"subsets": 3, "cost_bps": MARKET.prices / 10, "capital": 1e4, "deposits": "10/weekly"}
    there, here = (
        sweep(market, signalled, {"window": [1, 15]}, **options, **place)
        for place in ({"scheduler": client}, {"workers": 1})
    )
    assert there.to_dict() == here.to_dict()
    assert here.table["log_wealth"].nunique() == 8


def test_a_comparison_on_a_cluster_gives_the_same_bits(client):
    paths = synthetic.paths(synthetic.iid, 64, 30, 3)
    for markets in paths, list(paths), list(paths[:2]):
        there, here = (compare(markets, ["olmar", "eg"], cost_bps=5, scheduler=one) for one in (client, None))
        assert there.cells.drop(columns="run_time").equals(here.cells.drop(columns="run_time"))
        assert not here.failures


def test_the_market_is_sent_once(client, monkeypatch):
    sent, reduce = [], type(MARKET).__reduce__
    monkeypatch.setattr(type(MARKET), "__reduce__", lambda market: sent.append(market) or reduce(market))
    sweep(MARKET, "olmar", {"window": "2:9"}, scheduler=client)
    assert sent == [MARKET]


def test_the_command_takes_a_plugin_and_its_neighbour_to_a_scheduler(client, cli, plugin):
    command = "sweep", "leaning", "--plugin", plugin, "--grid", "power=1:4", "--start", "2022-10", "--json"
    there, here = cli(*command, "--scheduler", client.scheduler.address), cli(*command, "--workers", 1)
    assert json.loads(there.out) == json.loads(here.out)


def test_a_failure_on_a_worker_shows_a_line_that_only_the_client_has(client, tmp_path, monkeypatch):
    path = tmp_path / "dividing.py"
    path.write_text(
        PLUGIN.format(caller=0).replace("x**power", "x * (1 / power)").replace("leaning_", "own_")
    )
    path.with_name("own_helper.py").write_text("def normalised(v):\n    return v / v.sum()\n")
    (rule,) = load_plugin(path)
    # As with a notebook's cell, the source is in this process's memory and nowhere else.
    monkeypatch.setitem(linecache.cache, str(path), (0, None, path.read_text().splitlines(True), str(path)))
    path.unlink()
    (failure,) = sweep(MARKET, rule, {"power": [0, 1]}, scheduler=client).failures.values()
    assert f'File "{path}", line 21\n    x = game.play(normalised(x * (1 / power)))' in failure


def test_a_second_sweep_sees_what_the_notebook_changed(client):
    favourite = 0

    @strategy
    def single(game):
        for _ in game.rounds():
            game.play(np.eye(game.assets)[favourite])

    for favourite in (0, 1):
        assert sweep(MARKET, single, scheduler=client).best.weights.iloc[0, favourite] == 1


@pytest.mark.parametrize("patience", [3, 0], ids=["the scheduler retries", "the sweep retries"])
def test_a_worker_killed_midway_changes_nothing(client, plugin, tmp_path, monkeypatch, patience):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", patience)
    fuse = tmp_path / "fuse"
    fuse.touch()
    arguments = MARKET, load_plugin(plugin)[0](fatal=65, fuse=str(fuse)), {"power": "1:130"}
    found = sweep(*arguments, refit="weekly", scheduler=client)
    assert not fuse.exists()
    assert found.to_dict() == sweep(*arguments, refit="weekly", workers=1).to_dict()


def test_an_absent_scheduler_gets_one_message(cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("logwealth.backtest.cluster._CONNECT_SECONDS", 0.1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = cli("sweep", "olmar", "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert outcome.code == 1
    assert "Cannot reach a Dask scheduler" in outcome.err
