"""Tickers as users give them: in any case, separated by commas or spaces, or listed in a text file."""

import csv
import os
import re
from collections.abc import Iterable
from pathlib import Path

from ...common import option, printable, some
from ..errors import DataError
from ..files import fields

Tickers = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
SYMBOL = re.compile(r"(?![-\d.]+$)[A-Z0-9^][A-Z0-9.\-=^&_]{0,31}")
ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}\d")
FILE_SUFFIXES = ".txt", ".csv", ".tsv", ".lst", ".xlsx", ".parquet"


def symbols_of(tickers: Tickers) -> list[str]:
    """Yahoo's symbols, each once, in the order given."""
    symbols: list[str] = []
    for given in [tickers] if isinstance(tickers, str | os.PathLike) else tickers:
        name = os.fspath(given) if isinstance(given, os.PathLike) else str(given)
        is_path = isinstance(given, os.PathLike) or name.lower().endswith(FILE_SUFFIXES)
        if is_path or (len(name) < 200 and not name.isupper() and Path(name).is_file()):
            symbols += _listed_in(Path(name).expanduser())
        else:
            symbols += _split(name)
    if not symbols:
        raise DataError("No ticker was given. Name at least one, such as AAPL.")
    if wrong := [symbol for symbol in symbols if not SYMBOL.fullmatch(symbol) or ISIN.fullmatch(symbol)]:
        raise DataError(f"Not a Yahoo symbol: {some(wrong)}. Symbols look like AAPL, BRK-B, 7203.T or ^GSPC.")
    return list(dict.fromkeys(symbols))


def _split(text: str) -> list[str]:
    return re.findall(r"""[^\s,;"']+""", text.upper())


def _listed_in(path: Path) -> list[str]:
    if not path.is_file():
        raise DataError(f"There is no file {printable(path)}. Check the path.")
    instead = option("file", path, python="read()")
    prices = DataError(f"{printable(path)} is not a list of tickers in UTF-8. For prices, use {instead}.")
    try:
        lines = [line.partition("#")[0] for line in path.read_text(encoding="utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        raise prices from None
    rows = [row for row in csv.reader(re.sub("[\t;]", ",", line) for line in lines) if any(row)]
    header = [fields.key(cell) for cell in rows[0]] if rows else []
    if fields.DATE & set(header[:2]):
        raise prices
    column = next((column for column, name in enumerate(header) if name in ("ticker", "symbol")), None)
    cells = lines if column is None else [cell for row in rows[1:] for cell in row[column : column + 1]]
    symbols = _split(" ".join(cells))
    if 2 * sum(not SYMBOL.fullmatch(symbol) for symbol in symbols) > len(symbols):
        raise prices
    return symbols


def hint(symbol: str) -> str:
    """A dot marks an exchange at Yahoo, and a dash a class of shares."""
    dashed = re.sub(r"\.([ABCK])(?=\.|$)", r"-\1", symbol)
    return "" if dashed == symbol else f" (try {dashed})"
