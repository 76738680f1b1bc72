"""Long names made short enough for a chart, without losing what tells them apart."""

import re
from collections.abc import Sequence

from ..common import printable
from .style import BODY
from .text import elide, width

_REMARKS = re.compile(r"(.*?)((?: #\d+)?(?: \(\w+\))*)")
_PARTS = re.compile(r"^[^: ]+|[^:,/ ][^,/ ]*")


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
