"""What goes wrong with a strategy, in words that point at the user's own code."""

import re
import sysconfig
import traceback
from pathlib import Path

from numba.core.errors import NumbaError

from ...common import LogwealthError
from ..maths import subroutine

_LIBRARIES = (
    *(sysconfig.get_path(place) for place in ("stdlib", "purelib", "platlib")),
    *(
        str(Path(__file__).resolve().parents[2] / folder)
        for folder in ("common", "strategies", "backtest", "data", "cli")
    ),
)
_MOST_FRAMES = 3
_PLAINER = (
    (r"Unknown attribute '(\w+)' of type Game.*", r"A compiled game has no \1."),
    (r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'.*", r"Numba has no \2.\1."),
    (
        r"Untyped global name '(\w+)'.*",
        r"Numba cannot use \1. Put @jit on a helper, and keep data in arrays.",
    ),
    (
        r"Numba has no (setitem|i[a-z]+)\(readonly.*",
        "It writes to game.history, which is read-only. Work on a copy.",
    ),
    (r"Numba has no _signal\(.*", "game.signal takes a name, and a whole number as its window."),
    (r"Numba has no _play\(.*", "A compiled game is played with an array of weights."),
)


class StrategyError(LogwealthError):
    """A strategy is unknown, is set up wrongly, or broke the rules of the game."""


class UnknownAsset(StrategyError):
    """A strategy named an asset that the market lacks."""


class NothingProposed(StrategyError):
    """An overlay was played with no strategy before it."""


MOST_BYTES = 4e9


class TooLarge(StrategyError):
    """Its argument is a number of bytes. Compiled code can raise it, as its text is made only when read."""

    def __str__(self) -> str:
        return (
            f"on this market it needs {self.args[0] / 1e9:,.1f} GB of working memory, and the ceiling is "
            f"{MOST_BYTES / 1e9:g} GB. Choose smaller sizes for its parameters, or fewer assets or rounds."
        )


@subroutine
def reserve(numbers: float) -> None:
    """Refuse a rule at once if it would keep so many numbers that memory could run out."""
    if 8 * numbers > MOST_BYTES:
        raise TooLarge(8 * numbers)


def reserve_for(name: str, numbers: float) -> None:
    """The same outside a game, which would have named the rule."""
    try:
        reserve(numbers)
    except TooLarge as error:
        raise StrategyError(f"{name}: {error}") from None


def blame(error: BaseException, file: str) -> str:
    """The exception, and the last lines that it passed through in `file` and the user's code below it."""
    text = str(error) if isinstance(error, StrategyError) else f"{type(error).__name__}: {error}"
    if isinstance(error, NumbaError):  # From a helper that a plain strategy calls.
        return rejection(error)
    places: list[tuple[str, int | None, str | None]] = []
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == file or (places and _is_users(frame.filename)):
            places.append((frame.filename, frame.lineno, frame.line))
    if isinstance(error, SyntaxError) and error.filename:
        text = f"{type(error).__name__}: {error.msg}"
        places.append((error.filename, error.lineno, (error.text or "").strip()))
    for name, number, line in places[-_MOST_FRAMES:]:
        text += f'\n  File "{name}", line {number}' + (f"\n    {line}" if line else "")
    return text


def _is_users(file: str) -> bool:
    is_source = file.endswith(".py") or "<ipython" in file
    return is_source and not file.startswith(_LIBRARIES) and "site-packages" not in file


def rejection(error: Exception) -> str:
    """The cause and the user's line in one of Numba's long reports."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in report.splitlines()]
    causes = [line for line in lines if line and not line.startswith(("Failed in", "- Resolution"))] or [""]
    cause = causes[0] if isinstance(error, NumbaError) else f"{type(error).__name__}: {causes[0]}"
    if len(causes) > 1 and causes[1].startswith(">>>"):
        cause = f"Numba has no {causes[1].removeprefix('>>> ')}"
    for pattern, words in _PLAINER:
        cause = re.sub(pattern, words, cause)
    for file, number, line in re.findall(r'File "(.+)", line (\d+):\n(?:(?:.+\n)*?(.*)\n *\^)?', report):
        if _is_users(str(Path(file).resolve())):
            return f'{cause}\n  File "{file}", line {number}' + (f"\n    {line.strip()}" if line else "")
    return cause
