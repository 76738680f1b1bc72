import os
import subprocess
import sys

FIRST_RUN = """
import os
from logwealth.backtest import compiling, run
from logwealth.data import dataset

compiling.cores = lambda: 2
print(round(run(dataset("sample"), "uniform-crp")[0].final_wealth, 6))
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
    def python(*arguments):
        environment = os.environ | {"LOGWEALTH_CACHE": str(tmp_path)}
        return subprocess.run(
            [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=True
        )

    first = python("-c", FIRST_RUN)
    assert first.stdout.split() == ["248.424413", "alone"]
    assert "Compiling for" in first.stderr
    python("-c", AHEAD)
    later = python(
        "-m",
        "logwealth.cli",
        "run",
        "-s",
        "uniform-crp+cap:most=0.04",
        "--cost-bps",
        "5",
        "--rebalance",
        "monthly",
    )
    assert "Compiling for" not in later.stderr
