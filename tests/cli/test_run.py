import json

import numpy as np
import pandas as pd
import pytest
from markets import random_prices

PLUGIN = """
import numpy as np
from logwealth.strategies import best_stock, strategy

@strategy(guarantee=lambda record: record.guarantee(best_stock, 0))
def a_boastful_strategy_with_a_very_long_name(game, share: float = 0.5):
    for _ in game.rounds():
        game.play({game.names[0]: share, game.names[1]: 1 - share})
"""


def test_the_default_run(cli):
    done = cli("run")
    assert done.code == 0
    assert "sample dataset" in done.err
    assert max(map(len, done.out.splitlines())) <= 80
    assert "best-stock*" in done.out and "* hindsight" in done.out
    assert "ln N = 2.996 is a promise for buy-and-hold alone." in done.out


def test_ln_n_is_promised_to_nobody_whom_it_does_not_cover(cli):
    assert "ln N" not in cli("run", "-s", "fixed-share", "-s", "expert-weighted", "-s", "uniform-crp").out


def test_json(cli):
    report = json.loads(cli("run", "--json", "--cost-bps", 10, "--mix", "fixed-share").out)
    assert report["market"] | {"rounds": 8312, "start": "1990-01-02", "end": "2022-12-28"} == report["market"]
    assert report["market"]["ln_n"] == pytest.approx(np.log(20))
    held, best, _, _, uniform, mixed = report["strategies"]
    assert held["final_wealth"] == pytest.approx(202.46341746)
    assert held["regret"] - held["paper_regret"] == pytest.approx(np.log(1.001))
    assert held["guarantee"]["bound"] == pytest.approx(np.log(20))
    assert (held["guarantee"]["against"], held["guarantee"]["held"]) == ("best-stock", True)
    assert (best["hindsight"], uniform["guarantee"], held["break_even_bps"]) == (True, None, None)
    assert mixed["guarantee"]["against"] == "best-switching of experts"


def test_a_plugin_on_a_file_with_a_broken_guarantee(cli, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    random_prices().to_csv(tmp_path / "prices.csv")
    name = "a-boastful-strategy-with-a-very-long-name"
    options = "run", "--file", tmp_path / "prices.csv", "--plugin", tmp_path / "mine.py"
    done = cli(*options, "-s", f"{name}:share=0.25", "--against", name)
    assert f"{name}:share=0.25" in done.out and "BROKEN" in done.out
    assert max(map(len, done.out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-s", "fixed-shar"], "Did you mean fixed-share?"),
        (["-s", "fixed-share:alpah=0.1"], "Did you mean alpha?"),
        (["--start", "2030-01-01"], "2030-01-01"),
        (["--cost-bps", "-1"], "at least 0"),
        (["--against", "APPL"], "Did you mean AAPL?"),
        (["--plugin", "missing.py"], "missing.py"),
        (["-s", "best-stock", "--mix", "buy-and-hold"], "at least one expert"),
    ],
)
def test_a_mistake_gets_one_message(cli, arguments, words):
    done = cli("run", *arguments)
    assert (done.code, done.out, done.err.count("Error:")) == (1, "", 1)
    assert words in done.err


def test_regret_to_a_ticker_outside_the_market(cli, yahoo):
    yahoo.add("INA", [10, 11, 12, 15])
    yahoo.add("OUTB", [50, 100, 150, 200], dates=["2023-12-28", "2023-12-29", "2024-01-03", "2024-01-05"])
    done = cli("run", "INA", "--end", "2024-01-05", "-s", "buy-and-hold", "--against", "outb", "--json")
    report = json.loads(done.out)
    assert (report["market"]["assets"], report["settings"]["against"]) == (["INA"], "OUTB")
    assert report["strategies"][0]["regret"] == pytest.approx(np.log(2 / 1.5))
    assert (
        "Did you mean best-stock?" in cli("run", "INA", "--end", "2024-01-05", "--against", "best-stok").err
    )


def test_a_theorem_that_speaks_of_no_round_has_not_held(cli, tmp_path):
    (tmp_path / "ruin.csv").write_text("A,B\n10,20\n0,21\n,22\n")
    assert "held" not in cli("run", "--file", tmp_path / "ruin.csv", "-s", "adahedge").out


def test_advice_about_a_benchmark_works(cli, yahoo, tmp_path):
    calm, split = [100.0 + day % 3 for day in range(40)], [100.0] * 20 + [25.0] * 20
    yahoo.add("AAA", calm)
    yahoo.add("SPL", split)
    run = "run", "AAA", "-s", "buy-and-hold", "--json", "--against"
    for flag, wealth in ("--adjust-splits", 1), ("--trust-prices", 0.25):
        assert flag in cli(*run, "SPL").err
        assert json.loads(cli(*run, "SPL", flag).out)["benchmark"]["final_wealth"] == pytest.approx(wealth)
    index = pd.DataFrame({"Close": split}, pd.bdate_range("2024-01-02", periods=40, name="Date"))
    index.to_csv(path := tmp_path / "index.csv")
    assert "--adjust-splits" not in cli(*run, path).err and cli(*run, path, "--trust-prices").code == 0
    index.assign(Dividend=1).to_csv(path)
    assert "one column of adjusted prices" in " ".join(cli(*run, path).err.split())


def test_a_table_of_weights_is_not_said_to_trade_in_every_round(cli, tmp_path):
    (tmp_path / "w.csv").write_text("date,KO,PEP\n2022-01-03,0.6,0.4\n")
    run = "run", "--dataset", "sample", "--start", "2022", "--weights", tmp_path / "w.csv", "--against", "KO"
    assert "rebalanced on the weights' dates" in cli(*run).out
    assert "rebalanced every round" in cli(*run, "-s", "uniform-crp").out
