"""Machine code on disk is reused while it is current, and never after."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import Strategy, StrategyError, built_ins, jit, strategy
from logwealth.strategies.maths.compiler import FOLDER
from logwealth.strategies.maths.fingerprint import fingerprint
from logwealth.strategies.maths.logarithms import logs, softmax
from logwealth.strategies.maths.vectors import largest

CALLER = """
import helpers
from logwealth.strategies import jit

@jit
def answer():
    return helpers.scaled(1.0)

print(answer())
"""
HELPERS = """
import os
from logwealth.strategies import jit

FACTOR = float(os.environ["FACTOR"])

@jit
def scaled(x):
    return x * FACTOR + {}
"""


def test_an_edit_anywhere_is_noticed_and_damage_is_survived(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def call(offset, factor, cache=tmp_path / "cache"):
        (tmp_path / "helpers.py").write_text(HELPERS.format(offset))
        environment = os.environ | {"LOGWEALTH_CACHE": str(cache), "FACTOR": str(factor)}
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return float(done.stdout), done.stderr.count("Compiling")

    assert call(0, 2) == (2, 1)
    assert call(0, 2) == (2, 0)
    assert call(5, 2) == (7, 1)
    assert call(5, 3) == (8, 1)
    for entry in (tmp_path / "cache" / "compiled").iterdir():
        entry.write_bytes(entry.read_bytes()[:200])
    assert call(5, 3) == (8, 1)
    assert call(5, 3, cache=tmp_path / "caller.py" / "nowhere") == (8, 1)


def test_logarithms_agree_with_numpy():
    random = np.random.default_rng(0)
    x = np.r_[np.exp(random.uniform(-744, 709, 10**5)), random.normal(1, 0.02, 10**5), 1.0, 5e-324]
    np.testing.assert_array_max_ulp(logs(x), np.log(x), 3)
    assert logs(np.zeros(1)) == -np.inf
    exponents = np.r_[0, random.uniform(-590, 0, 10**5)]
    weights = softmax(exponents)
    np.testing.assert_array_max_ulp(weights / weights[0], np.exp(exponents), 4)
    assert list(softmax(np.array([0, -np.inf]))) == [1, 0]


@pytest.mark.parametrize("values", [[-3, -1, -2], [-np.inf], [0.5, -7, np.inf], np.linspace(-9, 9, 99)])
def test_largest(values):
    assert largest(np.array(values, float)) == max(values)


def ours(function):
    function.__module__ = "logwealth.example"
    return jit(function)


def elements(table, i, j):
    marks = np.zeros((2, 3, 2), np.bool_)
    marks[1, -1, np.uint64(1)] = table[i, j]
    table[-1, j] += min(i, 0.5, j) + max(table[0, 0], np.nan) + int(-2.7)
    return table[np.int8(i), j], table[i][j], table.T[j, i], marks.sum(), marks[1, 2, 1], table.sum()


@pytest.mark.parametrize("place", [(0, 1), (-1, -3), (2, -1)])
def test_our_shorter_way_through_numba_gives_what_python_does(place):
    assert ours(elements)(np.arange(12.0).reshape(3, 4), *place) == elements(
        np.arange(12.0).reshape(3, 4), *place
    )


def test_no_array_outlives_a_game():
    code = """if True:
        import numpy as np
        from numba.core.runtime import rtsys
        from logwealth.backtest import run
        from logwealth.data import Market
        from logwealth.strategies import built_ins, overlays

        prices = np.exp(np.random.default_rng(0).normal(0, 0.02, (40, 4)).cumsum(axis=0))
        prices[:9, 1] = prices[25:, 2] = np.nan
        for rule in built_ins():
            spec = "uniform-crp+" * (rule.name.replace("-", "_") in overlays.__all__) + rule.name
            run(Market.from_prices(prices).with_risk_free(0), spec, cost_bps=1)
        import gc; gc.collect()
        print(*rtsys.get_allocation_stats()[:2])
    """
    environment = os.environ | {"NUMBA_NRT_STATS": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, check=True)
    made, freed = map(int, done.stdout.split())
    assert made == freed > 1000


def test_a_tilde_in_the_cache_folder_is_home(tmp_path):
    script = "from logwealth.strategies.maths.compiler import FOLDER; print(FOLDER)"
    environment = os.environ | {"HOME": str(tmp_path), "LOGWEALTH_CACHE": "~/kept"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(tmp_path / "kept" / "compiled")


SHARING = """
import sys
import numpy as np
from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import jit, strategy

SHARE = 0.0

@jit
def split():
    return np.array([SHARE, 1 - SHARE])

@strategy(compiled=True)
def one(game):
    for _ in game.rounds():
        game.play(split())

@strategy(compiled=True)
def other(game):
    for _ in game.rounds():
        game.play(split())

@strategy
def plain(game):
    for _ in game.rounds():
        game.play(split())

for name, SHARE in zip(sys.argv[1::2], map(float, sys.argv[2::2])):
    print(run(Market.from_relatives([[2, 1]]), globals()[name])[0].weights.iloc[0, 0])
"""


def test_a_changed_global_is_played_at_once_and_never_stored_stale(tmp_path):
    (tmp_path / "idea.py").write_text(SHARING)
    environment = os.environ | {"LOGWEALTH_CACHE": str(FOLDER.parent)}

    def played(*steps):
        command = [sys.executable, tmp_path / "idea.py", *map(str, steps)]
        return [float(line) for line in subprocess.check_output(command, env=environment).split()]

    steps = "one", 0.9, "other", 0.2, "one", 0.2, "plain", 0.5, "plain", 0.6
    assert played(*steps) == list(steps[1::2])
    assert played("other", 0.2, "one", 0.2) == [0.2, 0.2]


def test_a_notebooks_changed_array_or_helper_is_noticed():
    cell = {
        "np": np,
        "jit": jit,
        "strategy": strategy,
        "WEIGHTS": np.array([0.9, 0.1]),
        "__name__": "__main__",
    }
    exec("@jit\ndef wanted():\n    return WEIGHTS.copy()", cell)
    exec(
        "@strategy(compiled=True)\ndef idea(game):\n    for _ in game.rounds():\n        game.play(wanted())",
        cell,
    )

    def played():
        return run(Market.from_relatives([[2, 1]]), cell["idea"])[0].final_wealth

    assert played() == pytest.approx(1.9)
    cell["WEIGHTS"][:] = 0.25, 0.75
    assert played() == pytest.approx(1.25)
    exec("@jit\ndef wanted():\n    return WEIGHTS[::-1].copy()", cell)
    assert played() == pytest.approx(1.75)


@jit
def tomorrow(history, ahead):
    return history[len(history) + ahead, 0]


@pytest.mark.parametrize("compiled", [False, True])
def test_a_users_helper_cannot_read_past_the_history(compiled):
    @strategy(compiled=compiled)
    def peeks(game, ahead: int = 0):
        for _ in game.rounds():
            game.play(np.array([0.5, 0.5]) + 0 * tomorrow(game.history, ahead))

    market = Market.from_relatives(np.ones((5, 2)))
    for ahead in 0, 10**9:
        with pytest.raises(StrategyError, match="IndexError"):
            run(market, peeks(ahead=ahead))


def test_compiled_code_may_print_and_numbas_own_still_works(capsys):
    @jit
    def say(t):
        print("round", t)

    @strategy(compiled=True)
    def chatty(game):
        for t in game.rounds():
            say(t)
            game.play(np.ones(1))

    run(Market.from_relatives([[2.0]]), chatty)
    assert capsys.readouterr().out == "round 0\nround 1\n"
    assert numba.njit(lambda: largest(np.ones(3)) + np.zeros(2).sum())() == 1


@jit
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@jit
def everyday(x):
    half = lambda v: v / 2  # noqa: E731
    rising = np.where(x > 1, x, 0.5) + np.array([half(v) for v in x])
    return np.linalg.solve(np.eye(len(x)) + 0.1, rising) ** 2 + fibonacci(6)


def test_everyday_numpy_and_recursion_compile_here_and_under_numbas_own_decorator():
    def lean(game):
        weights = np.ones(game.assets)
        for _ in game.rounds():
            x = game.play(weights / weights.sum())
            weights = everyday(np.where(x > 0, x, 1.0)) + fibonacci(5)

    market = Market.from_relatives(np.random.default_rng(0).uniform(0.5, 2, (9, 3)))
    plain, compiled = run(market, [strategy(lean), strategy(compiled=True)(lean)])
    np.testing.assert_allclose(compiled.weights, plain.weights)
    assert (fibonacci(10), everyday(np.ones(2))[0]) == (55, pytest.approx((1 / 1.2) ** 2 + 8))
    assert numba.njit(lambda x: np.where(x > 1, x, 0.0))(np.arange(3.0)).tolist() == [0, 0, 2]


@pytest.mark.parametrize(
    ("slip", "message"), [(0, "negative power"), (1, "broadcast"), (2, "boolean index"), (3, "boolean index")]
)
def test_what_numba_would_get_wrong_is_an_error(slip, message):
    with pytest.raises(StrategyError, match=message):
        run(Market.from_relatives(np.ones((4, 3))), slips(slip=slip))
    assert run(Market.from_relatives(np.ones((4, 3))), slips(slip=4))[0].final_wealth == pytest.approx(1)


@strategy(compiled=True)
def slips(game, slip: int = 0):
    w = np.ones(game.assets)
    for t in game.rounds():
        x = game.play(w / w.sum())
        w += x[:1] * 2**t
        if slip == 0:
            w += (t + 1) ** -1
        elif slip == 1:
            w += x[1:]
        elif slip == 2:
            w[x[1:] > 0] = 2
        elif slip == 3:
            w += w[x[1:] > 0].sum()


PLUGIN = """
import numpy as np
from logwealth.strategies import jit, strategy

@jit
def depth(n):
    return 1.0 if n < 1 else 1 + depth(n - 0.5)

@jit
def double(n):
    return 2 * n

@strategy(compiled=True)
def mine(game):
    for _ in game.rounds():
        game.play(np.array([1.0, 0.0]) * double(0.5))

@strategy(compiled=True)
def deep(game):
    for _ in game.rounds():
        game.play(np.array([depth(1), 1.0]) / (depth(1) + 1))
"""


def test_a_file_runs_as_a_plugin_and_then_as_a_module(tmp_path):
    (tmp_path / "idea.py").write_text(PLUGIN)
    start = "from logwealth.backtest import run; from logwealth.data import Market; "
    end = "; print([r.final_wealth for r in run(Market.from_relatives([[2, 1]]), rules)])"
    loaded = "from logwealth.strategies import load_plugin; rules = load_plugin('idea.py')"
    for middle in loaded, loaded, "from idea import mine, deep; rules = [mine, deep]":
        command = [sys.executable, "-c", start + middle + end]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout == "[2.0, 1.6666666666666665]\n", done.stderr


def test_all_of_our_compiled_code_can_be_kept_on_disk():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("logwealth.")]
    values = [value for module in modules for value in vars(module).values()]
    functions = [value for value in values if isinstance(value, numba.core.dispatcher.Dispatcher)]
    functions += [rule.definition.kernel for rule in built_ins() if type(rule) is Strategy and rule.compiled]
    assert len(functions) > 100
    assert [function.__name__ for function in functions if not fingerprint(function).storable] == []
