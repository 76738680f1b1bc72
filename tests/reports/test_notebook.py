"""The example notebook, run by a real kernel."""

import base64
import io
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from PIL import Image
from pypdf import PdfReader

EXAMPLE = Path(__file__).parents[2] / "examples" / "tour.ipynb"
MISTAKES = 'run(market, "fixed-shar")', 'results["fixed-shar"]', 'market.select("APPL")', 'dataset("sampel")'
MISTAKES += 'run(market, "eg:etta=1")', "run(market, cost_bsp=5)"
COMPARE = 'from logwealth.backtest import compare\ncompare({"one": market}, ["eg", "uniform-crp"])'
FAULTY = """from logwealth.strategies import strategy
@strategy
def mine(game):
    for _ in game.rounds():
        game.play(undefined)
run(market, mine)"""
SHOWN = "import matplotlib.pyplot as plt\nfigure = results.plot()\nplot_wealth(results)\nplt.show()"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Each cell's outputs by its source, with some cells more than the example has."""
    notebook, folder = nbformat.read(EXAMPLE, 4), tmp_path_factory.mktemp("notebook")
    notebook.cells += map(nbformat.v4.new_code_cell, (COMPARE, "results[0]", SHOWN))
    failing = {"tags": ["raises-exception"]}
    notebook.cells += (nbformat.v4.new_code_cell(code, metadata=failing) for code in (*MISTAKES, FAULTY))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MPLBACKEND", raising=False)
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    assert PdfReader(folder / "balanced.pdf").metadata.title == "A balanced portfolio"
    return {cell.source: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def shown(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", ())]


def test_it_is_stored_without_outputs():
    cells = [cell for cell in nbformat.read(EXAMPLE, 4).cells if cell.cell_type == "code"]
    assert cells and not any(cell.outputs or cell.execution_count for cell in cells)


def test_each_chart_shows_one_picture_and_page_one_is_a_page(outputs):
    drawing = [source for source in outputs if source.startswith(("plot_", "results.plot", "balanced.plot"))]
    assert len(drawing) == 4 and len(shown(outputs[SHOWN], "image/png")) == 2
    for source in drawing:
        (picture,) = shown(outputs[source], "image/png")
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture))).convert("RGB"), int)
        assert (np.ptp(pixels, axis=2) > 80).sum() > 1000, "There are lines or bands in colour."
        assert (pixels.shape[0] > pixels.shape[1]) == (".plot(" in source)


@pytest.mark.parametrize(
    ("ending", "cell"),
    [
        *[("\nmarket", "AAPL"), ("\nresults", "fixed-share"), ("\nbalanced", "Index")],
        *[("results[0]", "buy-and-hold"), ("cost_bps=5)", "walk-forward"), ('"2022-12-28")', "LLY")],
        (COMPARE, "uniform-crp"),
    ],
)
def test_markets_results_sweeps_plans_and_comparisons_are_tables(outputs, ending, cell):
    (source,) = (source for source in outputs if source.endswith(ending))
    assert f">{cell}<" in shown(outputs[source], "text/html")[-1].partition("<table")[2]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistyped_name_gives_the_line_and_the_message(outputs, mistake):
    place, message = outputs[mistake][-1].traceback
    assert place == f"Line 1: {mistake}" and "Did you mean" in message


def test_an_error_in_a_strategy_still_shows_its_line(outputs):
    lines = outputs[FAULTY][-1].traceback
    assert "Line 5 of mine: game.play(undefined)" in lines and len(lines) < 8
