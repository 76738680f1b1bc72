"""A broker's export of positions, by rules that hold across brokers."""

import logging
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...common import CASH, option, some
from ..errors import DataError, unknown
from . import fields
from .cells import LOOKS_LIKE_DATE, Text
from .fields import key, keys
from .header import Header
from .sheets import Sheet, Style
from .table import ParsedSheet

SHARES = (
    *("shares", "quantity", "qty", "units", "sharesheld", "unitsheld", "position", "holding", "holdings"),
    *("stuck", "stuckzahl", "anzahl", "aantal", "quantite", "cantidad", "antal"),
)
DESCRIPTION = keys("description product name securityname investmentname financialinstrument bezeichnung")
TRADE = keys("action side buysell transaction transactiontype transcode proceeds tradedate activitydate")
SIDE = keys("side longshort ls direction position positiontype type")
LOT = keys("lot lots taxlot")

VALUE = re.compile(r"(?i)(?!.*(cost|book|chang|gain|%)).*(\bval\b|value|valeur|valor|wert|waarde|balance)")
TOTAL = re.compile(r"(?i)^(grand |sub-? ?)?(totals?|summe|gesamt)\b|(?P<last>\b(sub)?totals?:?$)")
MONEY = re.compile(r"(?i)(?<![a-z])(cash|f?core\b|pending activity|bargeld|geldkonto|liquidit)")
LOAN = re.compile(r"(?i)(margin|debit) (balance|debit|loan)")
MONEY_ROW = re.compile(r"(?!CASH$)(?i:([a-z]{3} )?cash( (&|and|balance|account|\(?[a-z]{3}\b).*)?)")
MONEY_FUND = re.compile(r"(?i)money m(ar)?ke?t|\bsweep|\bcash (reserves|& cash|and cash)")
MONEY_FUND_TICKER = re.compile(r"[A-Z]{3}XX\**|\w+\*\*")
CURRENCY = re.compile(r"(?i)\b(cash|currency|forex|dollars?|euros?)\b")
CODE = re.compile(r"\b(USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|HKD|SGD|CN[YH]|INR|KRW|SEK|NOK|DKK|PLN|MXN|BRL|ZAR)\b")
SIGNS = str.maketrans({"$": " USD ", "€": " EUR ", "£": " GBP ", "¥": " JPY "})

log = logging.getLogger("logwealth")


class Row(NamedTuple):
    line: int
    cells: list[str]
    ticker: str
    description: str
    texts: list[str]
    """The cells that are neither numbers nor empty."""
    numbers: set[float]
    shares: float | None
    value: float | None
    converted: bool
    """Whether the value is in the account's currency, whatever the row's own."""

    @property
    def currency(self) -> str:
        found = CODE.search(" ".join([self.label, *self.texts, *self.cells]).translate(SIGNS))
        return found[0] if found and not (self.converted and self.value is not None) else ""

    @property
    def label(self) -> str:
        return self.ticker or self.description or " ".join(self.texts)

    def is_total(self) -> bool:
        """With a number of shares, `Total Bond Market` is a fund and `ALDR Total` a sum."""
        found = [
            match for text in ([self.ticker] if self.ticker else self.texts) if (match := TOTAL.search(text))
        ]
        return any(self.shares is None or match["last"] or match[0] == match.string for match in found)

    def is_money(self) -> bool:
        """Cash, or a money-market fund. CASH at any price but 1 is a bank."""
        if self.ticker == CASH or MONEY_FUND_TICKER.fullmatch(self.ticker):
            return True
        texts = " ".join(self.texts)
        named = MONEY.search(self.ticker or texts) or MONEY_FUND.search(texts)
        if self.shares is None:
            owed = LOAN.search(texts) and (self.value or 0) < 0
            return bool(named or owed or MONEY.match(self.description))
        if MONEY_ROW.fullmatch(self.label):
            return self.value is None or self.shares in (0, 1) or abs(self.value - self.shares) < 0.011
        at_par = self.value is not None and abs(self.value - self.shares) < 0.011
        return at_par and bool(named or (len(self.ticker) == 3 and CURRENCY.search(texts)))


def positions_in(rows: list[list[str]], named: Sequence[str] | None, style: Style) -> dict[str, float] | None:
    """Shares by ticker, and money as `cash`. None if no row heads a table of positions."""
    held, tables = {}, _tables(rows, named)
    for header, lines in tables.items():
        # A further table under other headings may list the same positions again, lot by lot.
        found = _positions(_parsed(header, {line: rows[line - 1] for line in lines}, named, style), header)
        held |= {name: shares for name, shares in found.items() if name not in held}
    return held if tables else None


def _columns(row: Sequence[str], named: Sequence[str] | None) -> list[int]:
    """The columns of the tickers and the shares, if this row heads a table with both."""
    if named:
        lower = [cell.lower() for cell in row]
        return [lower.index(n.lower()) for n in named] if all(n.lower() in lower for n in named) else []
    heads = [{key(cell), key(cell.partition("/")[0])} for cell in row]
    ranks = keys("symbol ticker"), fields.TICKER, fields.ASSET, DESCRIPTION
    tickers = [column for rank in ranks for column, head in enumerate(heads) if head & rank]
    shares = [column for name in SHARES for column, head in enumerate(heads) if name in head]
    return [tickers[0], shares[0]] if tickers and shares else []


def _tables(rows: list[list[str]], named: Sequence[str] | None) -> dict[tuple[str, ...], list[int]]:
    """The lines under each header of positions. A header that repeats, as for each account, goes on."""
    tables: dict[tuple[str, ...], list[int]] = {}
    lines, after_gap, trades = [], False, []
    for line, row in enumerate(rows, 1):
        filled = [cell for cell in row if cell.lower() not in fields.MISSING]
        heads = set(map(key, filled))
        only_words = len(filled) > 1 and not any(re.fullmatch(r"[-+($€£ ]*\d.{0,24}", c) for c in filled)
        if _columns(row, named):
            dated = tables and tuple(row) not in tables and heads & fields.DATE
            if dated or (heads & TRADE and not any(map(VALUE.match, row))):
                lines, trades = [], [*trades, line]
            else:
                lines = tables.setdefault(tuple(row), [])
        elif only_words and (heads & (TRADE | fields.DATE | {"header"}) or (after_gap and len(filled) > 2)):
            lines = []
        elif filled:
            lines.append(line)
        after_gap = not filled or (after_gap and len(filled) == 1)
    if trades and not tables:
        raise DataError(f"line {trades[0]} heads a table of trades. Export the positions instead.")
    if named and not tables:
        header = max(rows, key=lambda row: sum(not re.search(r"\d|^$", cell) for cell in row), default=[])
        missing = [name for name in named if name.lower() not in map(str.lower, header)]
        raise unknown("column", missing[0], filter(None, header))
    return {header: lines for header, lines in tables.items() if lines}


def _parsed(
    header: Sequence[str], lines: dict[int, list[str]], named: Sequence[str] | None, style: Style
) -> list[Row]:
    ticker, quantity, *values = _columns(header, named)
    for name in header[ticker], header[quantity]:
        if header.count(name) > 1:
            raise DataError(f"two columns are named {name}. Rename or remove one.")
    for line, row in lines.items():
        if any(re.fullmatch(r"[^A-Za-z]*\d\W*", cell) for cell in row[len(header) :]):
            raise DataError(f"line {line} has more values than the header has names. Quote its numbers.")
    rows = [(row + [""] * len(header))[: len(header)] for row in lines.values()]
    cells: Any = [Text.of(column) for column in zip(*rows, strict=True)]
    table = ParsedSheet(Sheet(Header(0, list(header), None, None), cells), style, labelled=False)
    table.lines = np.array(list(lines))
    figures = {c: table.figures(c) for c, head in enumerate(header) if "account" not in key(head)}
    # Of several columns of values, the last is in the account's own currency.
    values = values or [c for c in figures if VALUE.match(header[c]) and np.isfinite(figures[c]).any()]
    shares = np.array(table.numbers(quantity))
    worth = table.numbers(values[-1]) if values and table.is_numeric(values[-1]) else shares * np.nan
    heading = header[values[-1]].translate(SIGNS) if values else ""
    parsed, converted = [], bool(CODE.search(heading) or "base" in heading.lower())
    for at, (line, row) in enumerate(zip(lines, rows, strict=True)):
        said = {c: cell for c, cell in enumerate(row) if cell.lower() not in fields.MISSING or cell == "NA"}
        texts = {c: cell for c, cell in said.items() if not cells[c].numeric[cells[c].codes[at]]}
        description = next((cell for c, cell in texts.items() if key(header[c]) in DESCRIPTION), "")
        numbers = {float(column[at]) for column in figures.values() if np.isfinite(column[at])}
        if any(key(header[c]) in SIDE and key(cell) == "short" for c, cell in texts.items()):
            shares[at] = -abs(shares[at])
        amounts = (None if np.isnan(column[at]) else float(column[at]) for column in (shares, worth))
        words = said.get(ticker, ""), description, list(texts.values())
        parsed.append(Row(line, row, *words, numbers, *amounts, converted=converted))
    return parsed


def _positions(rows: list[Row], header: Sequence[str]) -> dict[str, float]:
    money: list[tuple[Row, float]] = []
    by_asset: dict[str, list[Row]] = {}
    above: list[Row] = []
    for row in (row for row in rows if not row.is_total()):
        if row.is_money():
            amounts = [amount for amount in (row.value, row.shares) if amount is not None][:1] or [
                *row.numbers
            ]
            if len(amounts) > 1 or (row.ticker == CASH and not amounts):
                raise DataError(
                    f"line {row.line}: it is not clear how much {row.label} is. Fill it in, or name the "
                    f"columns of the tickers, the shares and the values with {option('columns')}."
                )
            money += [(row, amount) for amount in amounts]
        elif row.shares is None:
            if re.fullmatch(r"\S+", row.ticker) and not re.fullmatch(r"[A-Z][a-z]+:?", row.ticker):
                raise DataError(f"line {row.line}: {row.ticker} has no number of shares. Fill it in.")
            if row.value and row.label:
                log.info("Note: Not counted, for want of a number of shares: %s.", row.label)
        elif not _is_unnamed(row) or (row.description and not (above and row.description in above[0].cells)):
            above = by_asset.setdefault(row.description if _is_unnamed(row) else row.ticker, [])
            above.append(row._replace(ticker=row.label))
        elif above:
            above.append(row)
        else:
            raise DataError(f"line {row.line} has a number but no ticker. Name it, or remove the row.")
    if len(currencies := sorted({row.currency for row, amount in money if amount} - {""})) > 1:
        raise DataError(
            f"the cash is in several currencies: {some(currencies)}. "
            "Keep what you will trade with, converted to the currency of the prices."
        )
    if any(row.label != CASH for row, _ in money):
        log.info("Note: Counted as cash: %s.", some([f"{row.label} ({paid:,.2f})" for row, paid in money]))
    held = {name: _shares_of(name, lots, header) for name, lots in by_asset.items()}
    return held | ({CASH: sum(amount for _, amount in money)} if money else {})


def _is_unnamed(row: Row) -> bool:
    """A lot may stand under its position with its date, or with nothing, in place of the ticker."""
    return not row.ticker or bool(re.match(LOOKS_LIKE_DATE, row.ticker))


def _shares_of(name: str, rows: list[Row], header: Sequence[str]) -> float:
    """An asset's rows add up, unless some are the lots of another."""

    def total(rows: list[Row]) -> float:
        return sum(row.shares or 0.0 for row in rows)

    def varies(heading: str) -> bool:
        columns = [column for column, head in enumerate(header) if re.fullmatch(heading, key(head))]
        return len({tuple(row.cells[column] for column in columns) for row in rows}) > 1

    sums = [row for row in rows if not (_is_unnamed(row) or LOT & set(map(key, row.texts)))]
    if 0 < len(sums) < len(rows):
        lots = [row for row in rows if row not in sums]
        if math.isclose(total(sums), total(lots), abs_tol=0.01) or not any(map(_is_unnamed, lots)):
            return total(sums)
        raise DataError(f"line {lots[0].line} has no ticker, and is no lot of {name}. Name or remove it.")
    if len(rows) > 1 and len(header) > 2 and sums and not varies(".*(account|konto|portfolio).*"):
        dated = [any(re.match(LOOKS_LIKE_DATE, text) for text in row.texts) for row in rows]
        for at in 0, -1:
            if math.isclose(2 * total([rows[at]]), total(rows)) and not all(dated):
                if sum(dated) == len(rows) - 1 and not dated[at]:  # A sum has no date of purchase.
                    return total([rows[at]])
                if len(rows) > 2:
                    raise DataError(
                        f"line {rows[at].line} has as many shares of {name} as its other rows together. "
                        "Remove it if it is their sum, or else join the lots in one row."
                    )
    if varies("date|datum|asof|asofdate|reportdate"):
        raise DataError(f"{name} stands under several dates. Keep today's holdings alone.")
    return total(rows)
