"""The terminal against a benchmark, names and titles, and files that must not be lost."""

import json
import os
import shlex
import subprocess
import sys

import pytest
from markets import random_prices
from pypdf import PdfReader


@pytest.fixture
def files(tmp_path, monkeypatch):
    prices = random_prices(60).rename_axis("Date")
    (tmp_path / "in").mkdir()
    prices.to_csv(tmp_path / "in" / "prices.csv")
    prices.mean(axis=1).rename("SPX").to_csv(tmp_path / "in" / "index.csv")
    (tmp_path / "in" / "w.csv").write_text(f"Date,S0,S1\n{prices.index[0]:%Y-%m-%d},0.6,0.4\n")
    (tmp_path / "in" / "paid.csv").write_text(f"Date,amount\n{prices.index[9]:%Y-%m-%d},500\n")
    monkeypatch.chdir(tmp_path)
    return prices


def test_a_client_report_from_the_command_line_and_its_recipe(cli, files, tmp_path):
    inputs = {"--file": "prices", "--weights": "w", "--against": "index", "--deposits": "paid"}
    given = [word for flag, name in inputs.items() for word in (flag, tmp_path / "in" / f"{name}.csv")]
    given += "--capital", "1e4", "--name", "Bob's 60/40", "--title", "$1 a/b $2"
    first = cli("run", *given, "--report", "r.pdf")
    rows = [line.split() for line in first.out.splitlines() if line.startswith(("Bob's 60/40", "SPX "))]
    assert len(rows) == 6 and "uniform-crp" not in first.out and "S0, S1, S2, S3" in first.out
    facts = json.loads(cli("run", *given, "--json").out)
    own = facts["strategies"][0]
    assert rows[4][-2:] == [f"{own['value']:,.0f}", f"{own['irr']:.1%}"]
    assert float(rows[1][1]) == pytest.approx(files.iloc[-1].mean() / files.iloc[0].mean(), abs=1e-3)
    assert f"The best stock is {facts['best_stock']}." in first.out and "risk-free" in first.out

    pages = [page.extract_text() for page in PdfReader("r.pdf").pages]
    assert "$1 a/b $2\nBob's 60/40 ends with" in pages[0] and str(tmp_path) not in str(pages)
    printed = pages[-1].partition("To repeat the run\n")[2].rpartition("\nlogwealth 0.")[0]
    assert json.loads(cli(*shlex.split(printed.replace("\\\n", ""))[1:], "--json").out) == facts


def test_names_follow_the_strategies_into_a_mixture(cli, files):
    given = "run", "--file", "in/prices.csv", "--weights", "in/w.csv", "-s", "eg", "--mix", "buy-and-hold"
    named = cli(*given, "--name", "A", "--name", "B", "--name", "C", "--json")
    found = json.loads(named.out)["strategies"]
    assert [one["name"] for one in found] == ["A", "B", "C"] and found[0]["guarantee"][
        "against"
    ] == "best-crp"
    for names in ["A"], ["A", "A", "B"], ["A", "B", " "]:
        refused = cli(*given, *(word for name in names for word in ("--name", name)))
        assert refused.code == 1 and "here 3" in refused.err


def test_a_missing_file_of_levels_is_not_taken_for_a_ticker(cli):
    refused = cli("run", "--against", "index.csv")
    assert refused.code == 1 and "There is no file index.csv" in refused.err


@pytest.mark.parametrize(
    "reading",
    [
        ("--file", "e/relatives.csv", "--kind", "relatives"),
        ("--file", "link.csv", "--kind", "relatives"),
        ("--file", "e"),
        ("--weights", "e/weights.csv"),
        ("--against", "e/wealth.csv"),
        ("--signal", "mine=e/regret.csv:lag=1"),
    ],
)
def test_no_destination_is_an_input(cli, files, tmp_path, reading):
    assert cli("run", "--file", "in/prices.csv", "--export", "e").code == 0
    (tmp_path / "link.csv").symlink_to("e/relatives.csv")
    before = {file: file.read_bytes() for file in (tmp_path / "e").iterdir()}
    refused = cli("run", *reading, "--export", tmp_path / "e")
    assert refused.code == 1 and "the run reads" in refused.err
    assert {file: file.read_bytes() for file in (tmp_path / "e").iterdir()} == before


def test_a_folder_may_share_the_name_of_a_strategy(cli, files):
    assert [cli("run", "--file", "in/prices.csv", "-s", "eg", "--export", "eg").code for _ in "12"] == [0, 0]


@pytest.mark.parametrize("command", [["run"], ["sweep", "eg", "--grid", "eta=0.1,0.2"]], ids=["run", "sweep"])
def test_files_are_written_though_nobody_reads_the_output(command, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = *command, "--start", "2022", "--json", "--report", "r.png", "--export", "e"
    subprocess.run(
        [sys.executable, "-m", "logwealth.cli", *arguments], stdout=writer, stderr=writer, cwd=tmp_path
    )
    os.close(writer)
    assert (tmp_path / "r.png").stat().st_size > 10_000 and (tmp_path / "e" / "summary.csv").exists()
