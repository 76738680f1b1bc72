"""The price cache under real processes: one that is killed as it writes, and two that write at once."""

import subprocess
import sys
from contextlib import ExitStack

import pytest

from logwealth.data import download

WRITER = """
import sys
from dataclasses import replace
from pyarrow import parquet
from logwealth.data.yahoo.history import cached, store

def write_in_halves(table, path, write=parquet.write_table, **options):
    write(table, path, **options)
    whole = path.read_bytes()
    with path.open("wb", buffering=0) as file:
        file.write(whole[: len(whole) // 2])
        print("half", flush=True)
        sys.stdin.readline()
        file.write(whole[len(whole) // 2 :])

parquet.write_table = write_in_halves
old = cached("AAA", False)
store("AAA", False, replace(old, bars=old.bars * float(sys.argv[1])))
"""


def cached_prices():
    return download("AAA", offline=True).prices["AAA"].tolist()


@pytest.fixture
def writer(yahoo):
    """Starts a process that stores the cached prices times a factor, and pauses half-way through the file."""
    yahoo.add("AAA", [10, 11, 12])
    download("AAA")
    with ExitStack() as stack:

        def start(factor):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            command = [sys.executable, "-c", WRITER, str(factor)]
            process = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
            stack.callback(process.kill)
            assert process.stdout.readline() == "half\n", process.stderr.read()
            return process

        yield start


def test_a_process_killed_as_it_writes_leaves_the_old_entry_and_blocks_nobody(writer, yahoo):
    process = writer(2)
    process.kill()
    assert process.wait() != 0
    assert cached_prices() == [10, 11, 12]
    yahoo.add("AAA", [30, 33, 36])
    download("AAA", refresh=True)
    assert cached_prices() == [30, 33, 36]


def test_two_processes_writing_at_once_each_leave_a_whole_entry(writer):
    first, second = writer(2), writer(3)
    assert cached_prices() == [10, 11, 12]
    for process, prices in (second, [30, 33, 36]), (first, [20, 22, 24]):
        assert process.communicate("\n") == ("", "")
        assert process.returncode == 0
        assert cached_prices() == prices
