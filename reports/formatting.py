"""How figures, dates and paths are written, the same in the terminal and in reports."""

import math
import os
import re
import tomllib
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..strategies import Guarantee

MISSING = "-"
VERDICTS = {True: "held", False: "BROKEN", None: MISSING}
_MAGNITUDES = (1e12, " tn"), (1e9, " bn"), (1e6, " m")
_FOLDERS = re.compile(r"""(?<![^\s=:('"])(?:~\w*|[A-Za-z]:|\\)?[/\\](?:[^\s/\\,][^/\\,]*[/\\])+""")


def wealth_text(log_wealth: float) -> str:
    """From the logarithm, so that wealth beyond the range of a float is still shown."""
    if log_wealth == -math.inf:
        return "0"
    digits = log_wealth / math.log(10)
    if -3 <= digits < 5:
        return f"{10**digits:,.{min(4, max(0, 3 - math.floor(digits + 1e-9)))}f}"
    exponent = math.floor(digits + math.log10(10 / 9.995))
    return f"{10 ** (digits - exponent):.2f}e{exponent}"


def number_text(value: float, decimals: int = 2) -> str:
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "inf" if value > 0 else "-inf"
    if abs(value) >= 1e5:
        return f"{value:.1e}".replace("e+0", "e").replace("e+", "e")
    return f"{value:z,.{0 if abs(value) >= 1000 else decimals}f}"


def percent_text(fraction: float, decimals: int = 1) -> str:
    return number_text(100 * fraction, decimals) + ("%" if math.isfinite(fraction) else "")


def money_text(amount: float) -> str:
    """Whole units, as long as they fit a table."""
    if abs(amount) < 1e9:
        return f"{amount:z,.{2 if 0.005 <= abs(amount) < 10 else 0}f}"
    return brief_money(amount, 4)


def brief_money(amount: float, digits: int = 3) -> str:
    """As in 312 m."""
    if not abs(amount) < 1e15:
        return number_text(amount)
    size, word = next((pair for pair in _MAGNITUDES if abs(amount) >= 0.9995 * pair[0]), (1, ""))
    return f"{float(f'{amount / size:.{digits}g}'):z,g}{word}"


def verdict_text(claim: "Guarantee | None") -> str:
    """A theorem that speaks of no round has not held, and one that falls silent has held only in part."""
    if claim is None or not claim.rounds_checked:
        return MISSING
    if claim.held and claim.rounds_checked < len(claim.bound):
        return "in part"
    return VERDICTS[claim.held] + " net" * (claim.held and claim.net)


def guarantee_cells(claim: "Guarantee") -> list[str]:
    """The last round's bound, regret and slack, and the least slack."""
    figures = claim.bound[-1], claim.regret_at(-1), claim.slack_at(-1), claim.least_slack
    return [number_text(figure, 3 if claim.unit == "nats" else 1) for figure in figures]


def without_folders(text: str) -> str:
    """A report is sent to other people, so each absolute path is cut down to its last part."""
    return _FOLDERS.sub("", text)


def shown_path(path: str | Path) -> str:
    """From the working folder if the file is inside it, so that a command still runs. Else its name."""
    path, here, home = Path(os.path.normpath(Path(path).expanduser().absolute())), Path.cwd(), Path.home()
    above_home = here in home.parents
    return path.relative_to(here).as_posix() if path.is_relative_to(here) and not above_home else path.name


def _version() -> str:
    try:
        return version("logwealth")
    except PackageNotFoundError:  # A checkout that is on the path without being installed.
        project = Path(__file__).parents[1] / "pyproject.toml"
        return tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]


PRODUCT = f"logwealth {_version()}"
