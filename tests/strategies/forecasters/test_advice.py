"""Advice as users bring it: arrays, DataFrames and files, sound and faulty."""

import json
import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from logwealth.strategies import StrategyError, buy_and_hold
from logwealth.strategies.forecasters import (
    FORECASTERS,
    AdviceError,
    bayes,
    exponential_weights,
    forecast,
    weighted_majority,
)

EXAMPLES = Path(__file__).parents[3] / "examples"
WEATHER = EXAMPLES / "advice.csv"
EVERY_ONE = [word for name in FORECASTERS for word in ("-s", name)]


@pytest.fixture
def weather():
    return pd.read_csv(WEATHER, parse_dates=["date"])


@pytest.mark.parametrize(
    "reshape",
    [
        lambda table: table.set_index("date"),
        lambda table: table[::-1],
        lambda table: table.sample(frac=1, random_state=0),
        lambda table: table.convert_dtypes(),
        lambda table: table.astype({"radio": bool}),
        lambda table: table.assign(rain=table.rain.map({0: "No", 1: " yes"}), radio=table.radio.astype(str)),
        lambda table: table.rename(columns={"rain": "Rain"}),
    ],
)
def test_every_form_of_a_table_gives_the_arrays_result(weather, reshape):
    plain = forecast(weather.iloc[:, 1:-1].to_numpy(), weather.rain.to_numpy(), weighted_majority)
    result = forecast(reshape(weather), "rain", weighted_majority)
    assert result.predictions.tolist() == plain.predictions.tolist()
    assert result.weights.index.tolist() == weather.date.tolist()
    assert (result.best_expert, result.loss, result.bound) == ("barometer", plain.loss, plain.bound)


def test_outcomes_are_matched_to_the_advice_by_label(weather):
    advice, rain = weather.drop(columns="rain"), weather.rain
    assert forecast(advice, rain[::-1]).history.equals(forecast(advice, rain).history)


@pytest.mark.parametrize("name", FORECASTERS)
def test_an_open_round_is_predicted_as_it_will_be_once_it_is_known(weather, name):
    rule = exponential_weights(eta=1) if name == "exponential-weights" else name
    early, late = forecast(weather, "rain", rule), forecast(weather.fillna(1), "rain", rule)
    assert early.predictions.equals(late.predictions) and early.history.equals(late.history[:-1])


def test_distributions_and_priors_by_name():
    columns = pd.MultiIndex.from_tuples([("ann", "sun"), ("bob", "fog"), ("ann", "fog"), ("bob", "sun")])
    table = pd.DataFrame([[0.9, 0.8, 0.1, 0.2]] * 2, columns=columns)
    result = forecast(table, ["fog", None], "bayes:prior=ann:3/bob:1")
    assert result.predictions.fog[0] == pytest.approx(0.275)
    assert result.next_weights.ann == pytest.approx(0.075 / 0.275)


def test_changing_the_advice_afterwards_gives_no_wrong_weights(monkeypatch):
    advice = np.tile([0.0, 1.0], (5, 1))
    copied = forecast(advice, np.ones(5))
    monkeypatch.setattr("logwealth.strategies.forecasters.advice._COPIED_BYTES", 0)
    large = forecast(advice, np.ones(5))
    advice[:] = 1 - advice
    assert copied.weights.iloc[-1].idxmax() == 1
    with pytest.raises(AdviceError, match="has changed"):
        large.leading_weights(1)


def test_a_forecaster_is_a_value():
    rule = weighted_majority(epsilon=0.1)
    assert pickle.loads(pickle.dumps(rule)) == rule != weighted_majority
    assert forecast([[1]], [1], str(rule)).forecaster == rule


@pytest.mark.parametrize(
    ("advice", "outcomes", "by", "words"),
    [
        ([[0, 1], [1, 0.7]], [0, 1], "halving", "expert 1 in round 2 is 0.7, but must be 0 or 1"),
        ([[70, 1]], [0], "bayes", "expert 0 in round 1 is 70, but must be from 0 to 1"),
        ([[0, -0.1]], [0], "exponential-weights", "is -0.1, but must be from 0 to 1"),
        ([[0, None]], [0], "fixed-share", "expert 1 in round 1 is missing"),
        ([[0], [1]], [None, 1], "bayes", "outcome in round 1 is missing"),
        ([[0]], [np.nan], "bayes", "every outcome is missing"),
        ([[0]], [0.5], "bayes", "outcome in round 1 is 0.5, but must be 0 or 1"),
        ([[0]], ["wet"], "bayes", "'wet', which is no number"),
        ([[0]], [0, 1], "bayes", "1 rows of advice and 2 outcomes"),
        ([[0], [0, 1]], [0, 1], "bayes", "as many in each round"),
        ([0, 1], [0, 1], "bayes", "one column for each expert"),
        ([[]], [0], "bayes", "there is no expert"),
        ([], [], "bayes", "one value for each round"),
        ([[0]], "rain", "bayes", "must be a DataFrame"),
        (pd.DataFrame({"a": [1]}), pd.Series([1], [5]), "bayes", "label their rows differently"),
        ([[[0.5, 0.6]]], [0], "bayes", "adds up to 1.1"),
        ([[[0.5, 0.5]]], [2], "bayes", "2 symbols, 0 to 1"),
        ([[[0.5, 0.5]]], [0], "halving", "only bayes and fixed-share"),
        ([[3]], [0], exponential_weights(loss=lambda p, y: abs(p - y)), "a loss in round 1 is 3"),
        ([[0, 1]], [0], exponential_weights(loss=lambda p, y: max(p - y, 0)), "np.vectorize"),
        ([[0]], [0], "exponential-weights:loss=huber", "squared, absolute or a function"),
        ([[0]], [0], "weighted-majority:epsilon=1", "above 0 and below 1, or tuned"),
        ([[0]], [0], "wieghted-majority", "Did you mean weighted-majority"),
        ([[0]], [0], bayes(prior=[1, 2]), "2 entries for 1 expert;"),
        ([[0]], [0], buy_and_hold, "not a forecaster"),
    ],
)
def test_bad_input_names_its_cause(advice, outcomes, by, words):
    with pytest.raises((AdviceError, StrategyError), match=words):
        forecast(advice, outcomes, by)


def test_no_bound_is_claimed_for_a_large_epsilon(weather):
    result = forecast(weather, "rain", weighted_majority(epsilon=0.9))
    assert (result.bound, result.held) == (np.inf, None) and "at most 0.5" in result.note


def test_the_command_prints_the_librarys_figures_as_strict_json(cli, weather):
    done = cli("forecast", WEATHER, "--outcome", "rain", *EVERY_ONE, "--json")
    printed = json.loads(done.out, parse_constant=pytest.fail)["forecasters"]
    assert [row["name"] for row in printed] == list(FORECASTERS)
    for row in printed:
        result = forecast(weather, "rain", row["name"])
        for key in "loss", "best_expert_loss", "bound", "held":
            assert row[key] == (None if getattr(result, key) == np.inf else getattr(result, key))
        assert row["open_predictions"] == [result.predictions.iloc[-1]]
    assert "premise failed" in done.err and "probability of 0" in done.err


def test_the_commands_table(cli):
    lines = cli("forecast", WEATHER, "--outcome", "rain", *EVERY_ONE).out.splitlines()
    assert max(map(len, lines)) <= 80
    assert ["weighted-majority", "mistakes", "11.00", "20.00", "62.88", "held"] in map(str.split, lines)
    assert "Predicted on 2024-06-29, whose outcome is still open:" in lines


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("date,a,rian\n2024-01-01,1,1\n", "no column 'rain'. Did you mean rian?"),
        ("date,a,b,rain\n2024-01-01,1,0,1\n2024-01-02,1,,1\n", "advice of b on 2024-01-02 is missing"),
        ("city,a,rain\nOslo,1,1\nOslo,0,1\n", "advice of city in round 1 is 'Oslo'"),
        ("rain,a,rain\n1,1,1\n0,1,1\n", "2 columns are called 'rain'"),
    ],
)
def test_a_faulty_file_gets_one_message(cli, tmp_path, text, words):
    (tmp_path / "advice.csv").write_text(text)
    done = cli("forecast", tmp_path / "advice.csv", "--outcome", "rain")
    assert (done.code, done.out) == (1, "") and words in done.err


def test_a_file_of_nothing_but_yes_and_no(cli, tmp_path):
    (tmp_path / "votes.csv").write_text("a,b,rain\nyes,no,yes\nno,no,yes\nYes,no,no\n")
    done = cli("forecast", tmp_path / "votes.csv", "--outcome", "rain", "-s", "weighted-majority", "--json")
    assert json.loads(done.out)["forecasters"][0]["best_expert_loss"] == 2


def test_the_report(cli, weather, tmp_path):
    weather.rename(columns={"barometer": "$x^$"}).to_csv(tmp_path / "advice.csv", index=False)
    command = "forecast", tmp_path / "advice.csv", "--outcome", "rain", "-s", "halving", "-s", "fixed-share"
    assert cli(*command, "--report", tmp_path / "r.pdf").code == 0
    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "r.pdf").pages)
    for words in "1 of 2 forecasters", "premise failed", "51.49", "$x^$", "bound, then infinite":
        assert words in text
    refused = cli(*command, "--report", tmp_path / "r.doc")
    assert (refused.code, refused.out) == (1, "")


def test_the_weather_example(capsys):
    runpy.run_path(str(EXAMPLES / "weather.py"))
    printed = capsys.readouterr().out
    assert "11 mistakes in 120 days" in printed and "in 84 bits" in printed and "in 38 bits" in printed


def test_the_adversary_example(capsys):
    runpy.run_path(str(EXAMPLES / "adversary.py"))
    certain, by_lot = capsys.readouterr().out.splitlines()
    assert "400 mistakes in 400 rounds. The better expert makes 200" in certain
    assert f"{200 * (1 / 2 + 1 / 1.75):.0f} expected mistakes" in by_lot
