"""The look of every report: type, colours, and one pen for each line."""

import colorsys
import itertools
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.colors import to_hex
from matplotlib.font_manager import get_font_names

INK, MUTED, FAINT, ALARM = "#1a1a1a", "#5c5c5c", "#e3e3e3", "#b3120c"
TITLE, HEADING, BODY, SMALL = 13.0, 9.0, 7.5, 6.5
"""Type sizes, in points."""

# The first five are from Okabe and Ito's colour-blind-safe set. All are dark enough for a thin line.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#332288", "#56b4e9", "#882255"),
    *("#999933", "#8c510a", "#44aa99", "#aa4499", "#115522", "#ee6677", "#667799"),
)
_GREYS = INK, "#707070", "#474747", "#999999"
_MARKERS = "os^Dv*PX<>hpd"
_DASHES = (4, 2), (1.5, 1.5), (9, 3)

# DejaVu Sans comes with matplotlib. The others, where installed, supply the scripts that it lacks.
_FONTS = (
    *("DejaVu Sans", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic"),
    *("WenQuanYi Micro Hei", "Droid Sans Fallback", "Noto Sans CJK JP"),
)
_SETTINGS = {
    "font.size": BODY,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": HEADING,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "axes.unicode_minus": False,
    "lines.linewidth": 0.9,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "pdf.fonttype": 42,  # TrueType: publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "logwealth",
}
_DRAWING = threading.RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Build and write figures inside this. The user's own settings neither apply nor change."""
    installed = set(get_font_names())
    fonts = [font for font in _FONTS if font in installed]
    with _DRAWING, matplotlib.style.context(["default", _SETTINGS | {"font.family": [*fonts, "sans-serif"]}]):
        yield


class Pen(NamedTuple):
    """How one series is drawn. Marker and dashes tell it apart where there is no colour."""

    colour: str
    marker: str = ""
    dashes: tuple[float, ...] = ()
    hollow: bool = False

    @property
    def line(self) -> dict[str, Any]:
        """Keywords for `Axes.plot`."""
        return {
            "color": self.colour,
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "linewidth": 0.9,
            "marker": self.marker,
            "markersize": {"*": 6.5, "s": 3.8, "D": 3.6}.get(self.marker, 4.6),
            "markerfacecolor": "white" if self.hollow else self.colour,
            "markeredgewidth": 0.6,
        }


REFERENCE = Pen(MUTED, dashes=(3, 1.5, 1, 1.5))
"""For a line that is there for comparison, and is not one of the results."""
BENCHMARK = Pen("#6b6b6b")


def pens(hindsight: Iterable[bool]) -> list[Pen]:
    """A pen for each series, no two of one colour. Those with hindsight are dashed, and grey at first."""
    colours, greys, dashes = _colours(), iter(_GREYS), _dashes()
    marks = itertools.cycle(itertools.product((False, True), _MARKERS))
    chosen = []
    for dashed in hindsight:
        if dashed:
            chosen.append(Pen(next(greys, None) or next(colours), dashes=next(dashes)))
        else:
            hollow, marker = next(marks)
            chosen.append(Pen(next(colours), marker, hollow=hollow))
    return chosen


def _dashes() -> Iterator[tuple[float, ...]]:
    yield from _DASHES
    for dots in itertools.count(1):
        yield 7, 1.5, *(1.5, 1.5) * dots


def _colours() -> Iterator[str]:
    yield from _COLOURS
    for k in itertools.count():  # Steps of the golden ratio never return to a hue.
        yield to_hex(colorsys.hls_to_rgb(k * 0.618034 % 1, (0.3, 0.42, 0.54)[k % 3], 0.6))
