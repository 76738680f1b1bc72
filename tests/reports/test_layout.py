"""What can be measured of how the pages look."""

import itertools

import numpy as np
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text

from logwealth.reports import saving
from logwealth.reports.charts.lines import spread, thin
from logwealth.reports.page import MARGIN
from logwealth.reports.rendering import sheets
from logwealth.reports.style import house_style, pens
from logwealth.reports.text import shorten, width, wrap


def texts_of(sheet):
    """Each text that is shown, with its box in inches and its Axes."""
    renderer = RendererAgg(1, 1, sheet.dpi)
    found = [(text, None) for text in sheet.texts]
    for ax in sheet.axes:
        found += [(child, ax) for child in ax.get_children() if isinstance(child, Text)]
        for axis in ax.xaxis, ax.yaxis:
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
            found += [(label, None) for place, label in ticks if low <= place <= high]
        if ax.get_xlabel():
            ax.xaxis.get_tightbbox(renderer)  # Puts the label in its place.
            found.append((ax.xaxis.label, None))
    return [
        (text.get_text(), text.get_window_extent(renderer).extents / sheet.dpi, ax)
        for text, ax in found
        if text.get_text()
    ]


def overlap(one, other):
    return all(min(one[k + 2], other[k + 2]) - max(one[k], other[k]) > 0.005 for k in (0, 1))


def test_no_text_is_clipped_or_covers_other_text_or_a_chart(each_case):
    with house_style():
        for sheet in sheets(saving.pages_of(each_case)):
            texts, (across, down) = texts_of(sheet), sheet.get_size_inches()
            for text, (left, bottom, right, top), _ in texts:
                assert left > MARGIN - 0.1 and right < across - MARGIN + 0.1, text
                assert bottom > 0.3 and top < down - 0.3, text
            for (one, box, _), (other, other_box, _) in itertools.combinations(texts, 2):
                assert not overlap(box, other_box), (one, other)
            for ax, (text, box, owner) in itertools.product(sheet.axes, texts):
                names_a_band = owner is ax and text in (band.get_label() for band in ax.collections)
                names_a_band |= owner is ax and "…" in text and bool(ax.collections)
                assert names_a_band or not overlap(box, ax.bbox.extents / sheet.dpi), text


@pytest.mark.parametrize("hindsight", [[False] * 26, [False, True, False, True, True] * 3])
def test_pens_differ_in_colour_and_also_without_it(hindsight):
    chosen = pens(hindsight)
    assert len({pen.colour for pen in chosen}) == len(chosen)
    assert len({pen[1:] for pen in chosen}) == len(chosen)
    assert [bool(pen.dashes) for pen in chosen] == hindsight


@pytest.mark.parametrize("length", [1, 1000, 1001, 8313, 100_003])
def test_thinning_keeps_the_ends_and_every_spike(length):
    values = np.random.default_rng(length).normal(size=length)
    spikes = np.arange(0, length, 997)
    values[spikes] = 100 * (-1) ** np.arange(len(spikes))
    kept = thin(values)
    assert {0, length - 1, *spikes} <= set(kept) and len(kept) <= 1002


def test_labels_keep_their_order_and_distance_and_move_no_further_than_they_must():
    assert spread(np.array([0.9, 0.5, 0.52, 0.0]), 0.1) == pytest.approx([0.9, 0.46, 0.56, 0.05])
    assert spread(np.ones(3), 0.1) == pytest.approx([0.95, 0.85, 0.75])


def test_shortened_names_still_differ():
    names = [
        f"expert-weighted:eta={eta},window={window},prior=uniform" for eta in (1, 2) for window in (5, 50)
    ]
    names += ["best-switching:switches=12 (hindsight)", "a name that goes on and on and on", names[0] + " #2"]
    short = [shorten(name, names, 1.5) for name in names]
    assert len(set(short)) == len(names) and max(map(width, short)) <= 1.5
    assert short[4].endswith("(hindsight)")


def test_wrapping_loses_nothing():
    text = "crp:weights=" + "0.125/" * 40 + "W" * 90
    lines = wrap(text, 2)
    assert "".join(lines) == text and max(map(width, lines)) <= 2
