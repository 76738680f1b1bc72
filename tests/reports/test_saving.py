"""The files: what they say, what they keep quiet, and what happens when they cannot be written."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from markets import random_market, random_prices
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader

from logwealth.backtest import run, sweep
from logwealth.data import Market
from logwealth.reports import ReportError, save, saving
from logwealth.reports.formatting import verdict_text, without_folders
from logwealth.reports.pages.finding import headline
from logwealth.reports.recipe import shell_lines
from logwealth.reports.rendering import sheets
from logwealth.reports.stress import fate, fragile
from logwealth.strategies import best_stock, crp, strategy
from logwealth.strategies.forecasters import forecast


def pages_of(path):
    return [page.extract_text() for page in PdfReader(path).pages]


def picture_text(results, folder):
    save(results, folder / "one.svg")
    texts = ElementTree.parse(folder / "one.svg").iterfind(".//{*}text")
    return " ".join(text.text for text in texts)


def test_the_demo(case, tmp_path):
    results, path = case("demo"), tmp_path / "report.pdf"
    save(results, path)
    finding, guarantees, returns, risk, holdings, trading, provenance = pages_of(path)
    assert path.stat().st_size < 1_000_000
    assert b"/Subtype /Image" not in path.read_bytes() and b"/Type3" not in path.read_bytes()

    assert f"fixed-share ends {results['fixed-share'].regret.iloc[-1]:.2f} nats behind best-stock" in finding
    assert f"ln N = {np.log(20):.2f}" in finding and "survivors" in finding
    for result in results:
        assert f"{result.cagr:.1%} {result.sharpe:.2f} {result.max_drawdown:.1%}" in finding
        assert f"{result.volatility:.1%} {result.sharpe:.2f}" in risk
        if claim := result.guarantee:
            assert f"{claim.bound[-1]:.3f} {claim.regret[-1]:.3f} {claim.slack[-1]:.3f}" in guarantees
    assert "The best stock is UNH." in finding and "best-stock: UNH (hindsight)" in finding
    assert "1.81 nats behind is 16% of the other's wealth" in finding and "different lives" not in finding
    wealth = results["fixed-share"].wealth
    assert f"{100 * (wealth['2008-10'].iloc[-1] / wealth['2008-09'].iloc[-1] - 1):.1f}" in returns
    assert f"{results['fixed-share'].next_weights['LLY']:.1%}" in holdings
    assert "2009-03-09" in risk and "Rolling beta" in risk
    uniform = results["uniform-crp"]
    ends = uniform, uniform.under(delay=1), uniform.under(cost_bps=50)
    assert " ".join(f"{end.final_wealth:.1f}" for end in ends) in trading
    for fact in (
        "1990-01-02 to 2022-12-28",
        results.market.fingerprint,
        "alpha=0.001",
        "logwealth 0.",
        "survivors",
    ):
        assert fact in provenance


def test_a_fragile_result_is_called_so_on_the_first_page(case, tmp_path):
    text = picture_text(case("wealth_of_1e18"), tmp_path)
    assert re.search(
        r"Fragile: buy-the-loser falls from \S+e18 to 0\.\d+ a day late and to \S+ at 50 bp", text
    )
    assert "uniform-crp (reference)" in text
    assert not fragile(case("demo"))


def test_olmar_on_nyse(classic):
    results = run(classic("nyse-o"), ["buy-and-hold", "olmar"])
    said = fate(fragile(results)[0], results)
    assert re.fullmatch(r"olmar falls from 7\.\d\de16 to 1\.\d\de8 a day late and to 2\.\d+ at 50 bp", said)


def test_a_broken_guarantee_is_in_the_title():
    @strategy(guarantee=lambda record: record.guarantee(best_stock, 0.0))
    def boastful(game):
        for _ in game.rounds():
            game.play(np.ones(game.assets) / game.assets)

    assert headline(run(random_market(), ["buy-and-hold", boastful])).endswith(
        "guarantee of boastful is BROKEN"
    )


def test_names_print_as_typed(case, tmp_path):
    save(case("late_listings"), tmp_path / "report.pdf")
    pages = pages_of(tmp_path / "report.pdf")
    holdings = "".join(pages[4:-1])
    assert all(name in holdings for name in ("$SPX$", "^GSPC", "=1+1", "_x", "Nestlé", "R&D <b>"))
    assert "A_B" in pages[0]


def test_a_picture_is_page_one_and_ignores_the_users_settings(case, tmp_path):
    save(case("five_rounds"), tmp_path / "plain.PNG")
    theirs = {"text.usetex": True, "figure.facecolor": "black", "font.size": 30, "savefig.bbox": "tight"}
    with matplotlib.rc_context(theirs):
        save(case("five_rounds"), tmp_path / "theirs.png")
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / "plain.PNG").read_bytes() == (tmp_path / "theirs.png").read_bytes()
    assert Image.open(tmp_path / "plain.PNG").text["Title"] == headline(case("five_rounds"))


def test_save_takes_a_sweep_or_forecasts_and_refuses_what_it_cannot_draw(tmp_path):
    swept = sweep(random_market(600), "expert-weighted", {"eta": [0.5, 2]})
    assert "walk-forward" in picture_text(swept, tmp_path)
    made = forecast([[1, 0], [1, 1], [0, 1]], [1, 1, 0], "halving")
    assert "halving" in picture_text(made, tmp_path) and "halving" in picture_text([made], tmp_path)
    with pytest.raises(ReportError, match="not DataFrame"):
        save(random_prices(), tmp_path / "report.pdf")


def test_a_failure_leaves_the_old_report(case, tmp_path, monkeypatch):
    def fill_the_disk(figure, path, **_):
        path.write_text("half")
        raise OSError("No space left on device")

    (tmp_path / "report.png").write_text("old")
    monkeypatch.setattr(Figure, "savefig", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save(case("five_rounds"), tmp_path / "report.png")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("option", "name", "cause"),
    [
        ("--report", "report.docx", "ends in .pdf, .png or .svg"),
        ("--report", "absent/report.pdf", "there is no folder"),
        ("--report", "folder.pdf", "it is a folder"),
        ("--report", "locked.pdf", "it is read-only"),
        ("--report", "locked/report.pdf", "is read-only"),
        ("--export", "trades.csv/inner", "is not a folder"),
        ("--export", "locked/inner", "is read-only"),
        ("--export", ".", "not from an earlier export"),
    ],
)
def test_a_bad_destination_is_refused_before_any_download(cli, tmp_path, monkeypatch, option, name, cause):
    for folder in "folder.pdf", "locked":
        (tmp_path / folder).mkdir()
    for file in "locked.pdf", "trades.csv":
        (tmp_path / file).write_text("mine")
    # Permissions do not bind the superuser, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: not (mode & os.W_OK and Path(path).stem == "locked"))
    outcome = cli("run", "AAPL", option, tmp_path / name)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1) and cause in outcome.err


def test_only_drawing_imports_matplotlib_and_nothing_imports_pyplot(tmp_path):
    script = """
import sys
from logwealth import reports
reports.check_destination("a.pdf"), reports.check_export("b"), reports.export
assert "matplotlib" not in sys.modules
reports.save
assert "matplotlib" in sys.modules and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_printed_command_repeats_the_run_and_names_no_folder_of_the_users(cli, tmp_path, monkeypatch):
    project, elsewhere = tmp_path / "secret client", tmp_path / "secret ideas"
    (project / "in put").mkdir(parents=True)
    elsewhere.mkdir()
    random_prices(30).rename_axis("Date").to_csv(project / "in put" / "prices.csv")
    plugin = "from logwealth.strategies import fixed_share\nmine = fixed_share(alpha=0.1)\n"
    (elsewhere / "mine.py").write_text(plugin)
    monkeypatch.chdir(project)
    given = "--file", project / "in put" / "prices.csv", "--plugin", elsewhere / "mine.py", "-s", "mine"
    settings = "--cost-bps", "7.5", "--delay", "0", "--cash", "0", "--trust-prices", "--against", "S1"
    first = cli("run", *given, *settings, "--json", "--report", "r.pdf", "--export", "out")
    assert first.code == 0 and "Wrote r.pdf" in first.err and (project / "out" / "trades.csv").exists()

    pages, metadata = pages_of("r.pdf"), PdfReader("r.pdf").metadata
    assert "secret" not in str([pages, metadata]) and set(metadata) == {"/Title", "/Creator", "/Producer"}
    printed = pages[-1].partition("To repeat the run\n")[2].rpartition("\nlogwealth 0.")[0]
    program, *arguments = shlex.split(printed.replace("\\\n", ""))
    (elsewhere / "mine.py").rename(project / "mine.py")
    assert program == "logwealth" and json.loads(cli(*arguments, "--json").out) == json.loads(first.out)


def test_a_download_is_repeated_to_the_same_close(cli, yahoo, monkeypatch, tmp_path):
    commands = []
    monkeypatch.setattr(
        "logwealth.reports.saving.save", lambda results, path, title, command: commands.append(command)
    )
    yahoo.add("AAA", [7, 10, 12, 15, 9])
    outcome = cli("run", "AAA", "--json", "--report", tmp_path / "r.pdf")
    assert commands == [["logwealth", "run", "AAA", "--end", json.loads(outcome.out)["market"]["end"]]]


def test_a_long_command_survives_its_line_breaks():
    command = ["printf", r"%s\n", *(f"TICKER{k}" for k in range(40)), "crp:weights=" + "it's $1/" * 60, "end"]
    lines = shell_lines(command)
    assert max(map(len, lines)) < 130
    printed = subprocess.run(["sh", "-c", "\n".join(lines)], capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines() == command[2:]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/some one/prices.csv", "prices.csv"),
        (r"mine:model=C:\Users\someone\fit.pkl,rate=1", "mine:model=fit.pkl,rate=1"),
        ("from ~/clients/x.csv", "from x.csv"),
        *[(text, text) for text in ("crp:weights=BRK/B:1/KO:2", "data/2020/a.csv", "%d/%m/%Y", "a / b / c")],
    ],
)
def test_paths_lose_their_folders(text, shown):
    assert without_folders(text) == shown


def test_results_show_as_a_table_in_a_notebook():
    html = run(random_market(), crp.named("<b>"))._repr_html_()
    assert "<table" in html and "&lt;b&gt;" in html


@pytest.mark.parametrize(("bankrupt", "verdict"), [(0, "-"), (3, "in part")])
def test_a_guarantee_is_not_said_to_hold_where_its_theorem_is_silent(bankrupt, verdict):
    relatives = np.tile([1.01, 0.99], (6, 1))
    relatives[bankrupt, 1] = 0
    results = run(Market.from_relatives(relatives), "expert-weighted:eta=2")
    assert verdict_text(results[0].guarantee) == verdict
    for figure in sheets(saving.pages_of(results))[:2]:
        texts = [text.get_text() for text in figure.findobj(Text)]
        assert "not cover every round" in " ".join(" ".join(texts).split())
        assert "held" not in texts


def test_a_halt_can_carry_net_regret_past_ln_n_so_the_title_says_on_paper():
    prices = random_prices(30, 2)
    assert "on paper" not in headline(run(prices))
    prices.iloc[10:13, 0] = np.nan
    assert "on paper" in headline(run(prices))
