"""Places pages on sheets, and writes those to a file. Lengths are in inches, from the top left corner."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, repeat
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from ..common import without_collecting
from ..data import atomic_write
from .destination import Destination, check_destination
from .formatting import PRODUCT
from .page import (
    HEIGHT,
    LABEL_HEIGHT,
    MARGIN,
    MEASURE,
    NOTE,
    WIDTH,
    Alarm,
    Block,
    Charts,
    Code,
    Fact,
    Heading,
    Page,
    PageTable,
    Paragraph,
    Shaded,
)
from .style import ALARM, BODY, FAINT, HEADING, INK, MUTED, SMALL, TITLE, Pen, house_style
from .text import LEADING, LITERAL, POINT, elide, width, wrap

_DPI, _BETWEEN = 200, 0.3
_GAIN, _LOSS = (0.0, 0.45, 0.7), (0.84, 0.3, 0.15)
_TOP, _LINE, _SKIP, _INDENT = MARGIN - 0.1, LEADING * POINT, 0.06, 0.2
_KEY, _GAP, _WIDEST_GAP, _PADDING, _LONGEST_WORDS = 0.32, 0.11, 0.8, 0.05, 1.6
_ROLES = {
    "body": (BODY, False, MUTED),
    "label": (BODY, False, INK),
    "lead": (BODY, False, MUTED),
    "name": (BODY, False, INK),
    "note": (SMALL, False, MUTED),
    "alarm": (BODY, True, ALARM),
}


def write(pages: Iterable[Page], path: Destination) -> None:
    """Every page as a PDF, or the first as a PNG or SVG, all at once or not at all.

    The metadata has no date, which would give away a time zone and make two files of one result differ.
    """
    path, pages = check_destination(path), iter(pages)
    kind, first = path.suffix.lower()[1:], next(pages)
    with house_style(), without_collecting(), atomic_write(path) as draft:
        if kind == "pdf":
            about = {"Title": first.title, "Creator": PRODUCT, "CreationDate": None}
            with PdfPages(draft, metadata=about) as pdf:
                for figure in sheets([first, *pages]):
                    pdf.savefig(figure)
        else:
            about = {"Software": PRODUCT} if kind == "png" else {"Creator": PRODUCT, "Date": None}
            picture(first).savefig(draft, format=kind, dpi=_DPI, metadata=about | {"Title": first.title})


def sheets(pages: Iterable[Page]) -> list[Figure]:
    """Numbered, if there are several."""
    with house_style():
        bound = [_drawn(strips, footer) for strips, footer in _paginated(pages)]
        for number, sheet in enumerate(bound if len(bound) > 1 else [], 1):
            label = f"{number} / {len(bound)}"
            sheet.put(WIDTH - MARGIN, sheet.height - MARGIN + 0.15, label, SMALL, colour=MUTED, ha="right")
    return [sheet.figure for sheet in bound]


def picture(page: Page, figure: Figure | None = None) -> Figure:
    """A page on one sheet, which ends where its content does."""
    with house_style():
        return _drawn(_strips_of(page), _footer(page), figure or Figure()).figure


class _Sheet:
    def __init__(self, figure: Figure, height: float) -> None:
        self.figure, self.height = figure, height
        figure.set_size_inches(WIDTH, height)
        self._inches = Affine2D().scale(1 / WIDTH, -1 / height).translate(0, 1) + self.figure.transFigure

    def put(
        self, x: float, y: float, text: str, size: float, bold: bool = False, colour: str = INK, **more: Any
    ) -> None:
        """One line of text, with its baseline at y."""
        if text:
            font = {"size": size, "weight": "bold" if bold else "normal", "color": colour}
            self.figure.text(x, y, text, transform=self._inches, **font, **LITERAL, **more)

    def rule(self, y: float, xs: Sequence[float] = (MARGIN, WIDTH - MARGIN), **look: Any) -> None:
        self.figure.add_artist(Line2D(xs, [y] * len(xs), transform=self._inches, **look))

    def shade(
        self, sides: Sequence[tuple[float, float]], top: float, bottom: float, depths: Iterable[float]
    ) -> None:
        boxes = [[(left, top), (right, top), (right, bottom), (left, bottom)] for left, right in sides]
        colours = [
            [1 - 0.5 * min(abs(d), 1) * (1 - part) for part in (_GAIN if d > 0 else _LOSS)] for d in depths
        ]
        look = {"facecolors": colours, "edgecolors": "white", "linewidths": 0.5, "zorder": 0}
        self.figure.add_artist(PolyCollection(boxes, transform=self._inches, **look))


@dataclass(frozen=True)
class _Strip:
    """What is never split between sheets. `draw` takes the sheet, the strip's top and its bottom."""

    height: float
    draw: Callable[[_Sheet, float, float], None] = lambda *_: None
    keep: bool = False
    """Whether it stays with the next."""
    stretch: float = 0.0
    header: "_Strip | None" = None
    """What stands above it if it opens a sheet."""


def _paginated(pages: Iterable[Page]) -> list[tuple[list[_Strip], list[str]]]:
    """The strips and the footer of each sheet. A page follows on the sheet before if all of it fits."""
    placed: list[tuple[list[_Strip], list[str]]] = []
    shared: list[_Strip] | None = None
    for page in pages:
        strips, footer = _strips_of(page), _footer(page)
        room = HEIGHT - _TOP - _foot(footer)
        if (
            shared
            and not page.whole
            and placed[-1][1] == footer
            and _height(shared + strips, 0.15) + _BETWEEN <= room
        ):
            shared += _Strip(_BETWEEN), *strips
            continue
        topic = elide(page.topic or page.title, MEASURE - 1, HEADING)
        again = _lines([f"{topic} (continued)"], HEADING, False, MUTED)
        placed += [(part, footer) for part in ([strips] if page.whole else _broken(strips, room, again))]
        shared = None if page.whole else placed[-1][0]
    return placed


def _strips_of(page: Page) -> list[_Strip]:
    return [*_lines(_balanced(page.title), TITLE, True), *chain.from_iterable(map(_strips, page.blocks))]


def _footer(page: Page) -> list[str]:
    return [line for text in page.footer or [PRODUCT] for line in wrap(text, MEASURE - 0.6, SMALL)]


def _foot(footer: list[str]) -> float:
    return MARGIN + len(footer) * SMALL * _LINE


def _drawn(strips: list[_Strip], footer: list[str], picture: Figure | None = None) -> _Sheet:
    """Charts stretch into the room that is left."""
    least, stretch, foot = _height(strips), sum(strip.stretch for strip in strips), _foot(footer)
    share = min(max(HEIGHT - _TOP - foot - least, 0) / stretch, 1) if stretch else 0
    needed = _TOP + least + share * stretch + foot
    sheet, y = _Sheet(picture, needed) if picture else _Sheet(Figure(), max(needed, HEIGHT)), _TOP
    for strip in strips:
        strip.draw(sheet, y, y := y + strip.height + share * strip.stretch)
    top = sheet.height - foot + 0.12
    sheet.rule(top, color=FAINT, linewidth=0.6)
    for k, line in enumerate(footer, 1):
        sheet.put(MARGIN, top + 0.03 + k * SMALL * _LINE, line, SMALL, colour=MUTED)
    return sheet


def _broken(strips: list[_Strip], room: float, opening: list[_Strip]) -> list[list[_Strip]]:
    """The strips of each sheet. Those that ask to stay together do, while they fit half a sheet."""
    placed: list[list[_Strip]] = [[]]
    group: list[_Strip] = []
    for strip in strips:
        group.append(strip)
        if strip.keep and strip is not strips[-1] and _height(group) < room / 2:
            continue
        if placed[-1] and _height(placed[-1] + group) > room:
            placed.append([*opening, *filter(None, [group[0].header])])
        placed[-1] += group
        group = []
    return placed


def _height(strips: Iterable[_Strip], stretched: float = 0.0) -> float:
    return sum(strip.height + stretched * strip.stretch for strip in strips)


def _strips(block: Block) -> list[_Strip]:
    match block:
        case Heading(text):
            lines = wrap(text, MEASURE, HEADING, True)
            return [_Strip(0.12, keep=True), *_lines(lines, HEADING, True, keep=True)]
        case Paragraph(text, role, indent):
            size, bold, colour = _ROLES[role]
            lines = wrap(text, MEASURE - indent * _INDENT, size, bold)
            *first, last = _lines(lines, size, bold, colour, indent * _INDENT, keep=role in ("lead", "name"))
            return [*first, replace(last, height=last.height - _SKIP * (role == "name"))]
        case Fact(label, text):
            beside = replace(_lines([label], BODY, ink=MUTED, keep=True)[0], height=0)
            return [beside, *_lines(wrap(text, MEASURE - 1), BODY, x=1)]
        case Code(lines):
            return _lines(lines, BODY)
        case PageTable():
            return _table(block)
        case Charts(_, (least, most), margins):
            least = max(least, block.lines * LABEL_HEIGHT)
            height = block.notes * NOTE + margins.above + least + margins.below
            return [_Strip(height, partial(_draw_charts, block), block.keep, max(most - least, 0))]


def _lines(
    lines: Sequence[str], size: float, bold: bool = False, ink: str = INK, x: float = 0, keep: bool = False
) -> list[_Strip]:
    def draw(line: str, sheet: _Sheet, top: float, _: float) -> None:
        sheet.put(MARGIN + x, top + 0.75 * size * _LINE, line, size, bold, ink)

    *first, last = (_Strip(size * _LINE, partial(draw, line), keep=True) for line in lines)
    return [*first, replace(last, height=last.height + _SKIP, keep=keep)]


def _balanced(title: str) -> list[str]:
    """Lines of about one length, so that no word is left alone on the last."""
    lines = wrap(title, MEASURE, TITLE, bold=True)
    clauses = title.replace("; ", ";\n", 1).split("\n")
    if len(lines) == len(clauses) and all(width(clause, TITLE, True) <= MEASURE for clause in clauses):
        return clauses
    for share in 0.9, 0.8, 0.7:
        if len(narrower := wrap(title, share * MEASURE, TITLE, bold=True)) == len(lines):
            lines = narrower
    return lines


def _draw_charts(charts: Charts, sheet: _Sheet, top: float, bottom: float) -> None:
    left, right, above, below = charts.margins
    cell = MEASURE / (charts.across or len(charts.draw))
    height = bottom - top - above - below - charts.notes * NOTE
    for k, draw in enumerate(charts.draw):
        x, y = (MARGIN + k * cell + left) / WIDTH, 1 - (bottom - below) / sheet.height
        draw(sheet.figure.add_axes((x, y, (cell - left - right) / WIDTH, height / sheet.height)))


def _table(table: PageTable) -> list[_Strip]:
    """Names on the left and figures on the right. Words wrap, and nothing is cut short."""
    headings = [heading.split("\n") for heading in table.headings]
    widths = [
        max([*(width(line, SMALL) for line in heading), *(_width(row[k]) for row in table.rows)]) + 1e-6
        for k, heading in enumerate(headings)
    ]
    widths = [min(size, _LONGEST_WORDS) if k and k in table.left else size for k, size in enumerate(widths)]
    indent, padding = _KEY if table.keys else 0.0, 0.01 if table.dense else _PADDING
    if table.dense and sum(widths[:1]) + (max(widths[1:]) + _GAP) * (len(widths) - 1) <= MEASURE:
        widths[1:] = [max(widths[1:])] * (len(widths) - 1)
    spare = MEASURE - indent - sum(widths[1:])
    gap = min(max((spare - widths[0]) / max(len(widths) - 1, 1), _GAP), _WIDEST_GAP)
    widths[0] = min(spare - gap * (len(widths) - 1) + 1e-6, widths[0] + _WIDEST_GAP)
    starts = list(accumulate((size + gap for size in widths), initial=MARGIN + indent))
    ends = MARGIN, starts[-1] - gap

    def put(sheet: _Sheet, k: int, *what: Any) -> None:
        left = k in table.left
        sheet.put(starts[k] + widths[k] * (not left), *what, ha="left" if left else "right")

    def draw_headings(sheet: _Sheet, _: float, bottom: float) -> None:
        for k, heading in enumerate(headings):
            for n, line in enumerate(reversed(heading)):
                put(sheet, k, bottom - _PADDING - n * SMALL * _LINE, line, SMALL, False, MUTED)
        sheet.rule(bottom, ends, color=MUTED, linewidth=0.6)

    def row(cells: Sequence[str], key: Pen | None) -> _Strip:
        wrapped = [wrap(cell, widths[k], bold=isinstance(cell, Alarm)) for k, cell in enumerate(cells)]

        def draw(sheet: _Sheet, top: float, bottom: float) -> None:
            if key:
                xs = MARGIN, MARGIN + 0.12, MARGIN + 0.24
                sheet.rule(top + (BODY * _LINE + _PADDING) / 2, xs, markevery=[1], **key.line)
            for k, lines in enumerate(wrapped):
                alarm = isinstance(cells[k], Alarm)
                for n, line in enumerate(lines, 1):
                    put(
                        sheet,
                        k,
                        top + n * BODY * _LINE + padding / 2 - 0.035,
                        line,
                        BODY,
                        alarm,
                        ALARM if alarm else INK,
                    )
            if shaded := {k: cell.depth for k, cell in enumerate(cells) if isinstance(cell, Shaded)}:
                sides = [(starts[k] - gap + 0.05, starts[k] + widths[k] + 0.05) for k in shaded]
                sheet.shade(sides, top, bottom, shaded.values())
            else:
                sheet.rule(bottom, ends, color=FAINT, linewidth=0.4)

        return _Strip(max(map(len, wrapped)) * BODY * _LINE + padding, draw, keep=True, header=header)

    header = _Strip(max(map(len, headings)) * SMALL * _LINE + 2 * _PADDING, draw_headings, keep=True)
    keyed = zip(table.rows, chain(table.keys, repeat(None)), strict=False)
    return [header, *(row(cells, key) for cells, key in keyed), _Strip(0.08)]


def _width(cell: str) -> float:
    return width(cell, bold=isinstance(cell, Alarm))
