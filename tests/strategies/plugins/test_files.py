"""Strategies from a file or a notebook."""

import json
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from markets import random_market

from logwealth.backtest import check, run
from logwealth.strategies import Catalogue, StrategyError, buy_and_hold, load_plugin
from logwealth.strategies.catalogue import read_spec
from logwealth.strategies.maths import compiler

EXAMPLE = Path(__file__).parents[3] / "examples" / "plugin.py"
MARKET = random_market(20, 3)
TEMPLATE = """import numpy as np, pandas as pd
from logwealth.strategies import *
{before}
@strategy(compiled={compiled})
def {name}(game{parameters}):
    for t in game.rounds():
        {move}
"""


def source(move="game.play(np.ones(game.assets) / game.assets)", before="", **parts):
    return TEMPLATE.format(
        move=move, before=before, **{"name": "mine", "parameters": "", "compiled": False} | parts
    )


@pytest.fixture
def write(tmp_path):
    def to(text, name="idea.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        return tmp_path / name

    return to


def failure(plugin):
    with pytest.raises(StrategyError) as caught:
        run(MARKET, load_plugin(plugin))
    return str(caught.value)


def test_the_example_conforms_and_runs(cli):
    checked = {verdict.strategy for verdict in check(EXAMPLE, random_market(60, 6))}
    assert checked == {"smoothed-winner", "near-high", "never-trade", "any-memory"}
    shown = cli("run", "--plugin", EXAMPLE, "--start", "2022-10-01", "--json")
    wealth = {each["name"]: each["final_wealth"] for each in json.loads(shown.out)["strategies"]}
    assert checked < set(wealth)
    assert wealth["never-trade"] == pytest.approx(wealth["buy-and-hold"])


def test_typed_parameters_become_options(cli, write):
    move = "game.play(np.eye(game.assets)[asset if on else 0])"
    plugin = write(source(move, parameters=", asset: Count = 1, on=False"))
    arguments = "run", "--plugin", plugin, "--start", "2022-12-01", "--assets", "KO,PG,GE", "--json", "-s"
    mine, held = json.loads(cli(*arguments, "mine:asset=2,on=yes", "-s", "crp:weights=GE:1").out)[
        "strategies"
    ]
    assert (mine["name"], mine["final_wealth"]) == ("mine:asset=2,on=true", held["final_wealth"])
    assert "asset must be a whole number, at least 1" in cli(*arguments, "mine:asset=0").err
    assert "Did you mean asset?" in cli(*arguments, "mine:aset=1").err


def test_a_configured_copy_goes_by_its_variable_and_shows_further_settings(write):
    catalogue = Catalogue([write("from logwealth.strategies import olmar\nfast_one = olmar(window=3)")])
    assert [rule.name for rule in catalogue.from_files] == ["fast-one"]
    rule = catalogue.parse("fast_one:epsilon=2")
    assert (rule.name, rule.values) == ("fast-one:epsilon=2", {"window": 3, "epsilon": 2})


def test_specs():
    assert read_spec("crp: weights=1,2, top-k = 3") == ("crp", {"weights": "1,2", "top_k": "3"})
    for spec, words in ("a:b=1,b=2", "sets b twice"), ("a:5", "PARAMETER=VALUE"):
        with pytest.raises(StrategyError, match=words):
            read_spec(spec)


@pytest.mark.parametrize("compiled", [False, True])
def test_an_exception_shows_the_line_and_the_date(cli, write, compiled):
    move = "game.play(np.ones(game.assets) / game.assets * np.ones(3)[t])"
    shown = cli(
        "run", "--plugin", write(source(move, compiled=compiled)), "-s", "mine", "--start", "2022-12-01"
    )
    assert shown.code == 1
    assert "mine failed in the round of 2022-12-07" in shown.err
    assert f'idea.py", line 7\n    {move}\n' in shown.err
    assert "Traceback" not in shown.err


def test_an_exception_in_a_neighbour_shows_both_lines_but_no_library(write):
    write("import pandas as pd\ndef signal():\n    return pd.Series([1.0]).loc['x']\n", "signals.py")
    lines = failure(write(source("signals.signal()", "import signals"))).splitlines()
    assert [line.strip() for line in lines[2::2]] == ["signals.signal()", "return pd.Series([1.0]).loc['x']"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def f(:\n", "line 1\n    def f(:"),
        ("\nimport nowhere\n", "No module named 'nowhere'"),
        ("raise SystemExit(0)", "failed to load"),
        ("from logwealth.strategies import olmar\ndef mine(game): ...", "defines no strategy"),
    ],
)
def test_a_file_that_does_not_load(write, text, words):
    assert words in failure(write(text))


def test_a_path_that_is_no_plugin(write, tmp_path):
    assert "does not exist" in failure(tmp_path / "gone.py")
    assert "is not a Python file" in failure(write("date,A\n", "weights.csv"))


@pytest.mark.filterwarnings("ignore:unsafe cast")
@pytest.mark.parametrize(
    ("move", "words"),
    [
        ("game.prices(3)", "A compiled game has no prices."),
        ("helper()", "Numba cannot use helper. Put @jit on a helper"),
        ("pd.Series(game.held)", "Numba has no pandas.Series."),
        ("game.history.mean(axis=0)", "Numba has no array_mean("),
        ("game.play({'S0': 1.0})", "played with an array"),
    ],
)
def test_what_numba_rejects(write, move, words):
    cause, place, line, mend = failure(write(source(move, "def helper(): ...", compiled=True))).splitlines()
    assert words in cause
    assert place.endswith('idea.py", line 7')
    assert line.strip() == move
    assert "Drop compiled=True" in mend


def test_a_name_clash_is_an_error_but_one_file_twice_is_not(write):
    with pytest.raises(StrategyError, match=r"logwealth and .*idea.py both define a strategy called olmar"):
        Catalogue([write(source(name="olmar"))])
    first, second = write(source()), write(source(), "other.py")
    with pytest.raises(StrategyError, match=r"idea.py and .*other.py both define"):
        Catalogue([first, second])
    assert len(Catalogue([first, first]).from_files) == 1


def test_each_plugin_gets_its_own_neighbours_and_takes_them_along(write, monkeypatch):
    monkeypatch.setenv("LOGWEALTH_CACHE", str(compiler.FOLDER.parent))
    rules = []
    for asset in 0, 1:
        write("", f"{asset}/random.py")
        write(f"ASSET = {asset}", f"{asset}/tools/__init__.py")
        before = "import tools\nfrom random import shuffle"
        rules += load_plugin(write(source("game.play(np.eye(3)[tools.ASSET])", before), f"{asset}/idea.py"))
    assert [result.next_weights.idxmax() for result in run(MARKET, rules)] == ["S0", "S1"]
    script = """
import pickle, sys
from logwealth.backtest import run
print(*(result.next_weights.idxmax() for result in run(*pickle.load(sys.stdin.buffer))))
"""
    elsewhere = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps((MARKET, rules)), capture_output=True
    )
    assert elsewhere.stdout.split() == [b"S0", b"S1"], elsewhere.stderr


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("module", [{}, {"__name__": "__main__"}])
def test_a_notebook_cell_that_is_run_again_with_an_edit(compiled, module):
    space = dict(module)
    for asset in 0, 1:
        before = f"@jit\ndef pick():\n    weights = np.zeros(3)\n    weights[{asset}] = 1\n    return weights"
        exec(source("game.play(pick())", before, compiled=compiled), space)
        assert run(MARKET, space["mine"])[0].final_wealth == pytest.approx(MARKET.relatives[:, asset].prod())


def test_a_function_without_the_decorator():
    with pytest.raises(StrategyError, match="Put @strategy on it"):
        run(MARKET, [np.mean, buy_and_hold])
