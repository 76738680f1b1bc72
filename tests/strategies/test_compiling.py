"""Machine code on disk is reused while it is current, and never after."""

import os
import subprocess
import sys

import numpy as np
import pytest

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


def test_a_tilde_in_the_cache_folder_is_home(tmp_path):
    script = "from logwealth.strategies.maths.compiler import FOLDER; print(FOLDER)"
    environment = os.environ | {"HOME": str(tmp_path), "LOGWEALTH_CACHE": "~/kept"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(tmp_path / "kept" / "compiled")
