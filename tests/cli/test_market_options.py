"""Each source of data, through `logwealth run`."""

import json

import pytest


@pytest.fixture
def buy_and_hold(cli):
    def run(*arguments):
        outcome = cli("run", *arguments, "-s", "buy-and-hold", "--json")
        assert outcome.code == 0, outcome.err
        printed = json.loads(outcome.out)
        return printed["strategies"][0]["final_wealth"], printed["market"], outcome.err

    return run


def test_tickers_and_their_snapshot(yahoo, cli, buy_and_hold, tmp_path):
    yahoo.add("AAA", [7, 10, None, 15, 99])
    yahoo.add("BBB", [7, 10, 8, 5, 99])
    dates = "--start", "2024-01-03", "--end", "2024-01-05"
    wealth, market, notes = buy_and_hold("aaa,bbb", *dates)
    assert (wealth, market["assets"]) == (pytest.approx(1), ["AAA", "BBB"])
    assert "AAA (1 close)" in notes and "AAA (1 close)" in market["notes"][0]
    cli("download", "aaa,bbb", *dates, "--offline", "--out", tmp_path / "snapshot.csv")
    assert buy_and_hold("--file", tmp_path / "snapshot.csv")[0] == wealth


def test_a_file_of_percentages(cli, buy_and_hold, tmp_path):
    (tmp_path / "r.csv").write_text("Date;A;B\n01/02/2024;10,0;-50,0\n01/03/2024;10,0;20,0\n")
    options = "--file", tmp_path / "r.csv"
    for settled in ("--date-format", "dmy"), ("--kind", "percent"):
        refusal = cli("run", *options)
        assert (refusal.code, refusal.out) == (1, "") and settled[0] in refusal.err
        options += settled
    assert buy_and_hold(*options)[0] == pytest.approx((1.21 + 0.6) / 2)


def test_the_nyse_dataset(outside_data, buy_and_hold, monkeypatch):
    monkeypatch.setenv("LOGWEALTH_DATASETS", str(outside_data / "classic"))
    assert buy_and_hold("--dataset", "nyse-o")[0] == pytest.approx(14.4973, abs=5e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "-s", "olmar", "eg"], "write -s eg."),
        (["next", "olmar:window=5"], "write -s olmar:window=5."),
        (["run", "--file", "My", "Prices.csv"], "Taken for tickers: Prices.csv."),
    ],
)
def test_a_stray_word_is_not_downloaded(cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.code == 1 and message in outcome.err


def test_the_version_and_whole_descriptions_of_the_commands(cli):
    assert cli("--version").out.startswith("logwealth ")
    assert "..." not in cli("--help").out.partition("Commands:")[2]
