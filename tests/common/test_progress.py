"""Progress rises, says how long the rest will take, and needs no asking in a notebook."""

import threading

import nbformat
import pytest
from nbclient import NotebookClient

from logwealth.common import Cancelled, Executor, Pace, Task, current_task, portion, reporting


def texts(fraction_at, seconds):
    now = 0.0
    pace = Pace(lambda: now)
    for tick in range(1, 10 * seconds + 1):
        now = tick / 10
        yield pace.text(fraction_at(now))


def test_half_an_hours_work_says_so_within_seconds():
    assert list(texts(lambda now: now / 1800, 2))[-1] == "0.1%, about 30 min left"


def test_compiling_and_quick_strategies_do_not_mislead():
    shown = list(texts(lambda now: 0 if now < 3 else 0.8 + 0.2 * (now - 3) / 7200, 6))
    assert shown[19] == "2 s so far"
    assert shown[-1] == "80.0%, about 2.0 h left"


def test_one_round_before_a_wait_gives_no_pace():
    assert not any("left" in text for text in texts(lambda now: 1e-5 * (now > 4), 6))


def test_work_that_stands_still_promises_nothing():
    assert list(texts(lambda now: min(now, 0.5), 20))[-1] == "50.0%, 20 s so far"


def test_steps_and_batches_add_up():
    whole, seen = Task(), []

    def work(batch):
        current_task().fraction = lambda: 0.5
        seen.append(whole.fraction())

    with whole.current():
        for start, end in (0, 0.8), (0.8, 1):
            with portion(start, end):
                list(Executor().map(work, range(2), here=lambda _: True))
    assert seen == pytest.approx([0.2, 0.6, 0.85, 0.95])
    assert whole.fraction() == 1


def test_a_batch_counts_by_its_size():
    whole = Task()
    with whole.current():
        seen = list(
            Executor().map(lambda _: whole.fraction(), range(3), sizes=[0, 3, 1], here=lambda _: True)
        )
    assert seen == [0, 0, 0.75]


def test_what_progress_raises_reaches_the_caller():
    def refuse(label, fraction):
        raise TimeoutError

    def endless(batch):
        while not current_task().stop.value:
            threading.Event().wait(0.01)
        raise Cancelled

    with pytest.raises(TimeoutError), reporting("Waiting", refuse):
        list(Executor().map(endless, range(3)))


def test_a_notebook_is_shown_a_bar_which_then_goes():
    code = """
import time
from logwealth.common import current_task, reporting

with reporting("Quick", None):
    pass
with reporting("Slow", None):
    current_task().fraction = lambda: 0.25
    time.sleep(2.5)
"""
    notebook, shown = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), []

    class Watched(NotebookClient):
        def process_message(self, msg, *more):
            shown.append(msg["content"].get("data", {}).get("text/html", ""))
            return super().process_message(msg, *more)

    Watched(notebook).execute()
    assert any(html.startswith('<progress value="0.250"></progress> Slow: 25.0%') for html in shown)
    assert [output.data for output in notebook.cells[0].outputs] == [{"text/plain": ""}]
