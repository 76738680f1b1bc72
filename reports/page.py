"""A page is a list of headings, paragraphs, tables and charts. `rendering` places them."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from matplotlib.axes import Axes

from .style import BODY, Pen
from .text import POINT

WIDTH, HEIGHT, MARGIN = 8.27, 11.69, 0.6
"""A4. Lengths are in inches."""
MEASURE = WIDTH - 2 * MARGIN
NAMES, LABEL_HEIGHT, NOTE = 1.85, 1.25 * BODY * POINT, 0.13
"""Room for the names at the ends of a chart's lines, for each of them, and for a note under its title."""
STRIP, LOW, MEDIUM, TALL = (0.3, 0.3), (0.72, 1.8), (1.1, 2.0), (1.7, 4.0)
"""The least height of a plot, and the greatest to which it grows on a sheet that has room."""


class Margins(NamedTuple):
    """Room around a plot, for its scales, its title and the names of its lines."""

    left: float = 0.6
    right: float = NAMES
    above: float = 0.3
    below: float = 0.4


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    role: Literal["body", "label", "note", "alarm", "lead", "name"] = "body"
    """A lead is a body, and a name is a label, that stays with what follows."""
    indent: int = 0


class Fact(NamedTuple):
    label: str
    text: str


class Code(NamedTuple):
    lines: Sequence[str]


class Alarm(str):
    """A cell that the reader must not miss."""


class Shaded(str):
    """A cell on a ground that is blue for a `depth` up to 1, and red down to -1."""

    depth: float

    def __new__(cls, text: str, depth: float) -> "Shaded":
        cell = super().__new__(cls, text)
        cell.depth = depth
        return cell


class PageTable(NamedTuple):
    """A heading may have several lines. `keys` are the first rows' pens, and `left` the columns of words."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: Sequence[Pen | None] = ()
    left: Collection[int] = (0,)
    dense: bool = False
    """Whether it is a grid: close rows, and columns of one width."""


class Charts(NamedTuple):
    """Charts side by side, each a function that draws on an Axes."""

    draw: Sequence[Callable[[Axes], object]]
    height: tuple[float, float] = MEDIUM
    margins: Margins = Margins()
    notes: int = 0
    """How many lines stand under a title."""
    lines: int = 0
    """How many names stand beside a plot."""
    across: int = 0
    """How many would fill the row, if that is more than there are."""
    keep: bool = False
    """Whether it stays on one sheet with what follows."""


Block = Heading | Paragraph | Fact | Code | PageTable | Charts


class Page(NamedTuple):
    """One topic. It runs on to further sheets, unless it is `whole`: then its one sheet grows."""

    title: str
    blocks: Sequence[Block]
    footer: Sequence[str] = ()
    topic: str = ""
    whole: bool = False
