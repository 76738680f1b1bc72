"""`logwealth sweep`, and its report."""

import json

import numpy as np
import pytest
from markets import random_market, random_prices
from pypdf import PdfReader

from logwealth.backtest import sweep
from logwealth.data import Market, dataset
from logwealth.reports.formatting import wealth_text
from logwealth.reports.sweep import grids_of, save_sweep
from logwealth.reports.sweep_text import luck_rows
from logwealth.strategies import strategy

RECENT = "--start", "2021-01-04"
MARKET = random_market(60, 4)


def test_the_table_answers_both_questions_in_80_columns(cli):
    outcome = cli(
        "sweep", "olmar", "--grid", "window=2:6", "--grid", "epsilon=5,10", "--cost-bps", 10, *RECENT
    )
    found = sweep(
        dataset("sample").between(RECENT[1]), "olmar", {"window": "2:6", "epsilon": "5,10"}, cost_bps=10
    )
    lines = outcome.out.splitlines()
    assert outcome.code == 0
    assert max(map(len, lines)) <= 80
    for result in found.results:
        expected = [result.name + "*" * result.hindsight, wealth_text(result.final_log_wealth)]
        assert expected in [line.split()[:2] for line in lines]
    words = " ".join(outcome.out.split())
    assert f"hindsight, which nobody could have played: {found.best_strategy.name}" in words
    assert "ln K = 2.303" in words
    assert f"probability of overfitting {found.luck.overfitting:.3f}" in words


def test_json_holds_every_trial_of_several_strategies(cli):
    options = "--grid", "window=3,4", "--subsets", 3, "--draws", 2, "--json", *RECENT
    report = json.loads(cli("sweep", "olmar", "pamr", "-s", "uniform-crp", *options).out)
    assert [trial["strategy"] for trial in report["trials"]] == ["olmar", "olmar", "pamr", "uniform-crp"] * 2
    assert [trial["window"] for trial in report["trials"]] == [3, 4, None, None] * 2
    best, _, mixed, _ = report["strategies"]
    richest = max(report["trials"], key=lambda trial: trial["log_wealth"])
    assert best["hindsight"]
    assert best["details"] == {"name": richest["name"], "assets": richest["assets"]}
    assert mixed["guarantee"]["bound"] == report["sweep"]["ln_k"] == pytest.approx(np.log(8))
    assert [choice["close"] for choice in report["walk_forward"]["choices"]] == ["2022-01-03"]


def test_upper_case_words_are_tickers(cli, monkeypatch):
    asked = []
    monkeypatch.setattr("logwealth.data.download", lambda tickers, *_, **__: asked.append(tickers) or MARKET)
    assert cli("sweep", "olmar", "OLMAR", "KO").code == cli("sweep", "-s", "olmar", "PAMR", "KO").code == 0
    assert asked == [["OLMAR", "KO"], ["PAMR", "KO"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name a strategy"),
        (["olmr"], "Did you mean olmar"),
        (["olmar", "--grid", "window"], "Cannot read --grid"),
        (["olmar", "--grid", "window=3,epsilon=4"], "its own --grid"),
        (["olmar", "--subsets", "triples"], "--subsets must be"),
        (["olmar", "--report", "grid.docx"], "ends in .pdf"),
    ],
)
def test_a_mistake_exits_with_one_message(cli, arguments, message):
    outcome = cli("sweep", *arguments)
    assert (outcome.code, outcome.out) == (1, "")
    assert message in outcome.err


def test_the_report_shows_every_trials_wealth(cli, tmp_path):
    grid = "--grid", "window=2:4", "--grid", "epsilon=1.01,10"
    report = json.loads(
        cli("sweep", "olmar", *grid, *RECENT, "--json", "--report", tmp_path / "grid.pdf").out
    )
    (page,) = PdfReader(tmp_path / "grid.pdf").pages
    text = page.extract_text()
    assert all(wealth_text(trial["log_wealth"]) in text for trial in report["trials"])


@strategy
def tilted(game, a=1.0, b=1.0, kind="up"):
    assert (a, b, kind) != (2, 1, "down")
    x = np.ones(game.assets)
    for _ in game.rounds():
        weights = x ** ((a + 10 * b) * (1 if kind == "up" else -1))
        x = game.play(weights / weights.sum())


def test_each_cell_holds_its_trial():
    found = sweep(MARKET, tilted, {"kind": "up,down", "a": "4,2,1,3", "b": "1:3"}, workers=1)
    (grids,) = grids_of(found)
    assert [grid.title for grid in grids] == ["tilted, kind=up", "tilted, kind=down"]
    for trial, row in found.table.iterrows():
        grid, cell = grids[row["kind"] == "down"], (int(row["b"]) - 1, int(row["a"]) - 1)
        np.testing.assert_equal(grid.log_wealth[cell], row["log_wealth"])
        assert grid.failed[cell] == (trial in found.failures)
        assert (cell in grid.best) == (trial == found.best_trial)


def test_pairs_make_a_matrix_of_medians():
    found = sweep(MARKET, "olmar", {"window": "2:4"}, subsets="pairs")
    _, (grid,) = grids_of(found)
    assert grid.rows == grid.columns == list(MARKET.assets)
    for (one, other), median in found.table.groupby("assets")["log_wealth"].median().items():
        y, x = grid.rows.index(one), grid.rows.index(other)
        assert grid.log_wealth[y, x] == grid.log_wealth[x, y] == median


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("market", "options"),
    [
        (Market.from_relatives(np.ones((1, 1))), {}),
        (Market.from_relatives([[1.1, 0.9], [0, 0]]), {"grid": {"window": [2, 3]}}),
        (random_prices(40, 3).set_axis(["$A$", "$B^{$", "C"], axis=1), {"subsets": 1}),
    ],
    ids=["one cell", "ruin", "dollars"],
)
def test_odd_sweeps_can_be_drawn(market, options, tmp_path):
    found = sweep(market, "olmar", **options)
    save_sweep(found, tmp_path / "grid.svg")
    text = (tmp_path / "grid.svg").read_text(encoding="utf-8")
    assert all(f">{assets[0]}<" in text for assets in found.table.get("assets", []))
    assert f">{wealth_text(found.best.final_log_wealth)}<" in text


def test_too_few_rounds_get_no_verdict_on_luck():
    rows = luck_rows(sweep(MARKET.head(20), "expert-weighted", {"eta": [0, 2]}))
    assert {reading for *_, reading in rows} == {"nothing to measure", "too few rounds"}
