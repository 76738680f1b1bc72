"""Text that prints as typed, and is measured before it is placed. Lengths are in inches."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.text import Text

from ..common import printable
from .style import BODY

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Keywords for any text that may hold a name, so that `$SPX$` is not taken for a formula."""
if hasattr(Text, "set_fontfeatures"):  # From matplotlib 3.11, a search for `fixed` would meet a ligature.
    LITERAL["fontfeatures"] = "-liga", "-clig"
POINT = 1 / 72
LEADING = 1.35
"""From one line to the next, in type sizes."""
_REMARKS = re.compile(r"(.*?)((?: #\d+)?(?: \(\w+\))*)")
_PARTS = re.compile(r"^[^: ]+|[^:,/ ][^,/ ]*")


@functools.cache
def _advance(character: str, bold: bool) -> float:
    """In type sizes."""
    font = get_font(findfont(FontProperties(family="DejaVu Sans", weight="bold" if bold else "normal")))
    if unicodedata.east_asian_width(character) in "WF" or not font.get_char_index(ord(character)):
        return 1.15
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def width(text: str, size: float = BODY, bold: bool = False) -> float:
    return size * POINT * sum(_advance(character, bold) for character in text)


def elide(text: str, room: float, size: float = BODY, bold: bool = False) -> str:
    """One line that fits. The middle goes."""
    shown = text = printable(text)
    kept = min(len(text), int(room / (0.25 * size * POINT)) + 1)
    while kept > 2 and width(shown, size, bold) > room:
        kept -= 1
        shown = f"{text[: (kept + 1) // 2]}…{text[-(kept // 2) :]}"
    return shown


def wrap(text: str, room: float, size: float = BODY, bold: bool = False) -> list[str]:
    """Lines that fit. A word too long for a line breaks after punctuation, or else anywhere."""
    pieces = re.findall(r"\S+ ?", printable(text))
    for finer in r"[^:,/_-]*[:,/_-] ?|.+", r". ?":
        pieces = [
            part
            for piece in pieces
            for part in (re.findall(finer, piece) if width(piece.rstrip(), size, bold) > room else [piece])
        ]
    lines = [""]
    for piece in pieces:
        if lines[-1] and width((lines[-1] + piece).rstrip(), size, bold) > room:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def shorten(name: str, among: Sequence[str], room: float, size: float = BODY, bold: bool = False) -> str:
    """What a name shares with others of its family goes first. A remark like `(hindsight)` stays."""
    name = printable(name)
    if width(name, size, bold) <= room:
        return name
    stem, remark = _split(name)
    room -= width(remark, size, bold)
    family, *parts = _PARTS.findall(stem) or [stem]
    kin = [
        rest
        for first, *rest in (_PARTS.findall(_split(other)[0]) or [""] for other in among)
        if first == family
    ]
    own = [part for k, part in enumerate(parts) if any(other[k : k + 1] != [part] for other in kin)]
    if not own:
        return _start(stem, room, size, bold) + remark
    settings = ",".join(own)
    if width(f"{family}…{settings}", size, bold) > room:
        settings = ",".join(part.rpartition("=")[2] for part in own)
    settings = elide(settings, 0.7 * room, size, bold)
    return _start(family + "…", room - width(settings, size, bold), size, bold) + settings + remark


def _split(name: str) -> tuple[str, str]:
    found = _REMARKS.fullmatch(name)
    return (found[1], found[2]) if found else (name, "")


def _start(text: str, room: float, size: float, bold: bool) -> str:
    while len(text) > 2 and width(text, size, bold) > room:
        text = text[: min(len(text) - 2, 200)].rstrip(" :,") + "…"
    return text
