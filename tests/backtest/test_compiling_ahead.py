import os
import pickle
import subprocess
import sys

from logwealth.strategies import resolve

FIRST_RUN = """
import os
from logwealth.backtest import compiling, run
from logwealth.data import dataset

compiling.cores = lambda: 2
started, start = [], compiling.subprocess.Popen
compiling.subprocess.Popen = lambda *a, **k: started.append(start(*a, **k)) or started[-1]
print(round(run(dataset("sample"), ["uniform-crp", "m0"])[0].final_wealth, 6), len(started))
try:
    os.wait()
except ChildProcessError:
    print("alone")
"""
AHEAD = """
from logwealth.backtest import compiling
from logwealth.cli import main
from logwealth.strategies import cap

compiling.built_ins = lambda: [cap]
main(["compile"])
"""


def test_the_first_run_leaves_no_process_and_compile_leaves_nothing_to_compile(tmp_path):
    def python(*arguments, **more):
        environment = os.environ | {"LOGWEALTH_CACHE": str(tmp_path)}
        return subprocess.run(
            [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=True, **more
        )

    first = python("-c", FIRST_RUN)
    assert first.stdout.split() == ["248.424413", "1", "alone"]
    assert "Compiling for" in first.stderr
    python("-c", AHEAD)
    (tmp_path / "work").write_bytes(pickle.dumps(([resolve("pamr")], False)))
    with (tmp_path / "work").open() as work:
        python("-c", "from logwealth.backtest.compiling import compile_piped; compile_piped()", stdin=work)
    later = python(
        "-m",
        "logwealth.cli",
        "run",
        "-s",
        "pamr",
        "-s",
        "uniform-crp+cap:most=0.04",
        "--cost-bps",
        "5",
        "--rebalance",
        "monthly",
    )
    assert "Compiling for" not in later.stderr
