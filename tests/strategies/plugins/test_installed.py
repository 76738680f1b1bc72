"""Strategies from installed packages. Each test of them needs a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from logwealth.strategies.maths import compiler

EXAMPLE = Path(__file__).parents[3] / "examples" / "plugin-package"
OTHERS = """
[logwealth.strategies]
missing = no_such_module
exits = exits
plain = os.path:join
short = rivals:long_name
rival = rivals:pamr
"""
RIVALS = """
from logwealth.strategies import olmar
long_name, pamr = olmar(window=3), olmar(window=4)
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python with the example package installed, beside broken and clashing ones."""
    folder = tmp_path_factory.mktemp("installed")
    site = folder / "site"
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", site
    source = shutil.copytree(EXAMPLE, folder / "source")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, source], check=True)
    (site / "others-1.dist-info").mkdir()
    (site / "others-1.dist-info" / "METADATA").write_text("Name: others\nVersion: 1\n")
    (site / "others-1.dist-info" / "entry_points.txt").write_text(OTHERS)
    (site / "exits.py").write_text("raise SystemExit(3)")
    (site / "rivals.py").write_text(RIVALS)
    path = os.pathsep.join([str(site), *filter(None, [os.environ.get("PYTHONPATH")])])
    settings = {"PYTHONPATH": path, "LOGWEALTH_CACHE": str(compiler.FOLDER.parent)}

    def call(*arguments):
        options = {"capture_output": True, "text": True, "cwd": folder}
        done = subprocess.run([sys.executable, *arguments], env=os.environ | settings, **options)
        assert done.returncode == 0, done.stderr
        return done

    return call


def test_commands_know_the_example_and_outlive_broken_plugins(python):
    names = ["calm-first:memory=0.9", "calm-or-bold", "short", "long-name", "olmar"]
    done = python("-m", "logwealth.cli", "run", "--start", "2022", "--json", *(f"-s{name}" for name in names))
    assert [each["name"] for each in json.loads(done.stdout)["strategies"]] == names
    for name in "missing", "exits", "plain":
        assert done.stderr.count(f"The installed plugin {name} ") == 1
    assert "calm" not in done.stderr


def test_a_package_that_is_imported_first_conforms_and_a_clash_is_an_error(python):
    script = """
import calm_strategies
from logwealth.backtest import check, run
from logwealth.data import dataset
market = dataset("sample").head(100)
print(len(check("calm-first", market)) > 0, run(market, "calm-or-bold")[0].guarantee.held)
try:
    run(market, "pamr")
except ValueError as error:
    print(error)
"""
    assert python("-c", script).stdout.splitlines() == [
        "True True",
        "logwealth and rivals:pamr both define a strategy called pamr. Rename one.",
    ]
