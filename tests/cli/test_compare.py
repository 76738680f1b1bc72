"""`logwealth compare`, sweeps of several markets, and their reports and exports."""

import io
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices
from numpy.testing import assert_allclose
from pypdf import PdfReader

from logwealth.backtest import compare, sweep
from logwealth.data import Market, read, synthetic
from logwealth.reports import ReportError, export, plot_paths, plot_sensitivity, save, wealth_text
from logwealth.strategies import olmar
from logwealth.strategies.maths.compiler import FOLDER

RULES = ["olmar", "buy-and-hold", "best-stock"]
LINEUP = [word for rule in RULES for word in ("-s", rule)]


@pytest.fixture
def files(tmp_path):
    paths = {"=one": tmp_path / "=one.csv", "two": tmp_path / "two.csv"}
    for seed, path in enumerate(paths.values()):
        random_prices(60 + seed, 3, seed).rename_axis("Date").to_csv(path)
    return {name: read(path) for name, path in paths.items()}, [
        w for p in paths.values() for w in ("--file", p)
    ]


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def test_every_format_holds_the_same_table(cli, files, tmp_path):
    markets, options = files
    found, command = compare(markets, RULES, cost_bps=10), ("compare", *options, *LINEUP, "--cost-bps", 10)
    shown = cli(*command, "--report", tmp_path / "all.pdf", "--export", tmp_path / "out").out.splitlines()
    assert max(map(len, shown)) <= 80
    for name, row in found.table("log_wealth").iterrows():
        cells = [name + "*" * (name == "best-stock"), *map(wealth_text, row)]
        assert cells in [line.split() for line in shown]
        assert " ".join(cells) in text_of(tmp_path / "all.pdf")
    for source in (
        io.StringIO(cli(*command, "--csv", "--metric", "win-ratio").out),
        tmp_path / "out/win_ratio.csv",
    ):
        table = pd.read_csv(source, index_col=0)
        assert list(table) == ["'=one", "two"]
        assert_allclose(table, found.table("win_ratio"))
    assert cli(*command, "--latex").out == found.to_latex()
    both = cli(*command, "--latex", "--metric", "sharpe", "--metric", "alpha-p").out
    assert both == f"% sharpe\n{found.to_latex('sharpe')}\n% alpha_p\n{found.to_latex('alpha_p')}"
    cells = json.loads(cli(*command, "--json", "--export", tmp_path / "out").out)["cells"]
    assert [cell["regret"] for cell in cells] == found.cells["regret"].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--json", "--latex"], "Choose one"),
        (["--metric", "sharp"], "Did you mean sharpe"),
        (["olmar"], "write -s olmar"),
        (["--impact", "1"], "--capital"),
        (["--against", "nobody"], "nobody"),
        (["--workers", "0"], "--workers must"),
    ],
)
def test_a_mistake_exits_with_one_message(cli, arguments, message):
    outcome = cli("compare", *arguments)
    assert (outcome.code, outcome.out) == (1, "")
    assert message in outcome.err


def test_an_index_in_a_file_is_every_markets_benchmark(cli, files, tmp_path):
    markets, options = files
    index = random_prices(70, 1, seed=9)["S0"].rename("SPX").rename_axis("Date")
    index.to_csv(tmp_path / "index.csv")
    command = "compare", *options, "-s", "olmar", "--against", tmp_path / "index.csv"
    table = pd.read_csv(io.StringIO(cli(*command, "--metric", "beta", "--csv").out), index_col=0)
    assert_allclose(table, compare(markets, "olmar", against=index).table("beta"))
    assert "The benchmark is SPX." in cli(*command, "--metric", "beta").out


def test_a_sweep_of_each_file_over_costs(cli, files, tmp_path):
    markets, options = files
    grid = "--grid", "window=2,5", "--grid", "cost-bps=0,30"
    outcome = cli(
        "sweep",
        "olmar",
        *options,
        "--each",
        *grid,
        "--report",
        tmp_path / "s.pdf",
        "--export",
        tmp_path / "out",
    )
    rows = [line.split() for line in outcome.out.splitlines()]
    wealth = compare(markets, olmar(window=5)).table("log_wealth").iloc[0]
    assert ["olmar", "window=5", *map(wealth_text, wealth)] in rows
    assert "against window, cost in bp on 2 markets" in text_of(tmp_path / "s.pdf")
    assert len(pd.read_csv(tmp_path / "out/trials.csv")) == 8


def test_an_export_keeps_out_of_a_folder_that_was_read(tmp_path):
    random_prices(30, 2).rename_axis("Date").to_csv(tmp_path / "prices.csv")
    markets = [read(tmp_path)]
    for found in compare(markets, "olmar"), sweep(markets, "olmar"):
        with pytest.raises(ReportError, match="reads the files"):
            export(found, tmp_path)


def test_a_sensitivity_chart_draws_the_trials():
    found = sweep({"m": random_market()}, "olmar", {"window": [9, 2, 4], "cost_bps": [0, 20]})
    line, mixture, held = plot_sensitivity(found, "window").lines
    assert_allclose(line.get_xydata(), found.trials.sort_values("window")[["window", "final_wealth"]])
    assert_allclose(held.get_ydata(), found["m"].buy_and_hold.final_wealth)
    assert_allclose(mixture.get_ydata(), found["m"].mixture.final_wealth)
    dearest = plot_sensitivity(found, "cost_bps").lines[0].get_xydata()[-1]
    assert_allclose(dearest, [20, sweep(random_market(), olmar(window=9), cost_bps=20).best.final_wealth])


def test_many_paths_get_regret_with_its_spread_and_bound(tmp_path):
    found = compare(synthetic.paths(synthetic.iid, 101, 50, 4), ["buy-and-hold", "olmar"])
    ax, final = plot_paths(found), np.sort(found.table("regret").loc["buy-and-hold"])
    assert ax.lines[0].get_xydata()[-1].tolist() == [50, final[50]]
    corners = ax.collections[0].get_paths()[0].vertices
    assert set(corners[corners[:, 0] == 50, 1]) == {final[5], final[95]}
    save(found, tmp_path / "paths.pdf")
    assert "Held on 101 of 101 markets." in text_of(tmp_path / "paths.pdf")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "markets",
    [
        {"$a_$": Market.from_relatives(np.ones((1, 1)))},
        [Market.from_relatives([[1.1, 0.9], [0, 0]])] * 2,
        [Market.from_relatives([[1.1, 0.9], [0, 0]])] * 13,
        [Market.from_relatives(np.tile([1, 1e3], (200, 1))), random_market(200, 3)],
    ],
    ids=["one cell", "ruin", "ruin on every path", "beyond a float"],
)
def test_odd_markets_can_be_drawn_and_exported(markets, tmp_path):
    compared = compare(markets, [*RULES, "crp:weights=1,0,0", "crp:weights=1,0,0,0"])
    swept = sweep(markets, ["olmar", "cwmr"], {"window": [2, 3], "variant": "var,stdev", "cost_bps": [0]})
    for k, found in enumerate([compared, swept]):
        save(found, tmp_path / f"{k}.pdf")
        assert "olmar" in text_of(tmp_path / f"{k}.pdf")
        assert set(pd.read_csv(export(found, tmp_path / str(k))[0])["market"]) == set(compared.markets)


@pytest.mark.parametrize("command", [["sweep", "olmar", "--grid", "window=2:4"], ["compare", "-s", "olmar"]])
def test_a_reader_who_has_left_loses_no_report(command, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [
        sys.executable,
        "-m",
        "logwealth.cli",
        *command,
        "--start",
        "2022",
        "--json",
        "--report",
        "g.png",
    ]
    environment = os.environ | {"LOGWEALTH_CACHE": str(FOLDER.parent)}
    subprocess.run(arguments, cwd=tmp_path, stdout=writing, stderr=writing, env=environment, timeout=200)
    os.close(writing)
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")


def test_the_papers_example(outside_data, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGWEALTH_DATASETS", str(outside_data.resolve() / "classic"))
    example = Path(__file__).parents[2] / "examples/paper.py"
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example))
    assert r"olmar & $\mathbf{7.21 \times 10^{16}}$" in Path("table.tex").read_text(encoding="utf-8")
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["costs.png", "sensitivity.png"]
