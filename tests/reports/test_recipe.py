"""What a report prints under "To repeat the run" is run, and gives the same results."""

import re

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices
from pypdf import PdfReader

from logwealth.backtest import read_weights, run
from logwealth.data import dataset, download, read, synthetic
from logwealth.reports import save
from logwealth.reports.page import MEASURE
from logwealth.reports.recipe import python_lines
from logwealth.reports.text import width
from logwealth.strategies import cap, chain, crp, mixture, momentum, strategy, weights_table


def assert_repeats(results, lines=None, **supplied):
    lines = lines or python_lines(results)
    source = "\n".join(lines)
    assert set(re.findall(r"^# Needs (\w+):", source, re.M)) == set(supplied), source
    assert not re.search(r"(?<![\w\"])_\w", source) and max(map(width, lines)) <= MEASURE, source
    exec(source, supplied)
    again = supplied["results"]
    assert again.market.fingerprint == results.market.fingerprint and again.frictions == results.frictions
    assert repr(again) == repr(results)
    for result, repeated in zip(results.with_benchmark, again.with_benchmark, strict=True):
        assert list(result.value) == list(repeated.value)


def test_from_the_pdf_with_tables_chains_and_every_friction(tmp_path):
    market = dataset("sample").select(["KO", "AMD", "XOM"]).between("2021-03-01").with_risk_free(0.03)
    volume = pd.DataFrame(1e8, market.closes, list(market.assets))
    table = pd.DataFrame({"KO": [1.3, 0.5], "AMD": [-0.3, 0.5]}, pd.to_datetime(["2021-03-01", "2022-01-03"]))
    lineup = [
        weights_table(table, "130/30", margin=True),
        chain(momentum(top=2), cap(most=0.6)).named('Bob\'s "trend"'),
        crp(weights={"KO": 1 / 3, "AMD": 2}).named("mine"),
        mixture(["fixed-share:alpha=0.1", chain(table * 0 + 0.5, "cap:most=0.7")], by="eg"),
    ]
    frictions = {
        **{"cost_bps": {"KO": 2, "AMD": 9, "XOM": 1 / 3}, "rebalance": "month-end", "delay": 1, "band": 0.01},
        **{"capital": 1e6, "deposits": pd.Series({"2021-06-01": 5e4, "2022-06-01": -1e4}), "impact": 1},
        **{"fee": 1.5, "borrow_bps": 300, "margin_bps": 100},
    }
    results = run(market.with_signal("volume", volume), lineup, against="KO", **frictions)
    save(results, tmp_path / "report.pdf")
    last = PdfReader(tmp_path / "report.pdf").pages[-1].extract_text()
    printed = last.partition("To repeat the run\n")[2].rpartition("\nlogwealth 0.")[0]
    assert_repeats(results, printed.splitlines(), table=volume)


def test_files_are_named_from_the_working_folder(tmp_path, monkeypatch):
    prices, folder = random_prices(40).rename_axis("Date"), tmp_path / "in put"
    folder.mkdir()
    prices.to_csv(folder / "prices.csv")
    prices.sum(axis=1).rename("Index").to_csv(folder / "index.csv")
    (prices.iloc[::10] * 0 + 0.25).to_csv(folder / "w.csv", date_format="%d/%m/%Y")
    monkeypatch.chdir(tmp_path)
    weights = read_weights(folder / "w.csv", date_format="dmy").named("Equal")
    results = run(read(str(folder / "prices.csv")).resample("weekly"), weights, against=folder / "index.csv")
    assert str(tmp_path) not in "".join(python_lines(results))
    assert_repeats(results)


def test_what_cannot_be_printed_is_asked_for_by_name():
    @strategy
    def _tilt(game, share=0.5):
        for _ in game.rounds():
            game.play(np.r_[share, np.full(game.assets - 1, (1 - share) / (game.assets - 1))])

    market = random_market(200)
    index, table = market.prices["S0"].rename("Index"), pd.DataFrame(0.25, market.closes, list(market.assets))
    results = run(market, [_tilt(share=0.1), _tilt, table], against=index)
    assert_repeats(results, market=market, tilt=_tilt, weights=table, against=index)


@pytest.mark.parametrize("against", ["best-crp", "eg:eta=0.1", "best-switching:switches=2"])
def test_a_synthetic_market_and_a_comparator(against):
    assert_repeats(run(synthetic.iid(50, 3, seed=4).with_cash(0.01), "olmar", against=against))


def test_a_download_ends_on_the_same_close(yahoo):
    yahoo.add("AAA", [7, 10, 12, 15, 9])
    results = run(download(["AAA"]), "uniform-crp")
    assert f'end="{results.market.closes[-1]:%Y-%m-%d}"' in "".join(python_lines(results))
    assert_repeats(results)
