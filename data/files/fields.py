"""What column names mean. Names are compared as keys: lower case, without accents or punctuation."""

import functools
import re
import unicodedata


@functools.lru_cache(maxsize=1 << 14)
def key(name: str) -> str:
    """`Adj. Close*` is `adjclose`, and `Price (USD)` is `price`."""
    name = re.sub(r"(?i)[(\[](adj\w*)\.?[)\]]", r"\1", name)
    plain = unicodedata.normalize("NFKD", re.sub(r"(?<=\w)\s*[(\[].*[)\]]|^\d\. ", "", name).casefold())
    return "".join(character for character in plain if character.isalnum())


def _keys(words: str) -> frozenset[str]:
    return frozenset(key(word) for word in words.split())


DATE = _keys("date dates datetime timestamp tradedate caldt datadate datum fecha data dato 日期 日付 дата")
ROW_LABEL = (
    DATE | _keys("time day week month year period round step obs row id no t index unnamed0 opentime") | {""}
)
"""Names for a first column that labels the rows. Further right, DAY or T is a ticker."""

TICKER = _keys("ticker tickers symbol symbols permno isin cusip sedol ric tic")
ASSET = TICKER | _keys("asset stock security instrument code id name company fund coin sym")

ADJUSTED = _keys(
    "adjclose adjustedclose closeadj closeadjusted adjusted adjprice adjustedprice adjcloseprice"
    " adjustedcloseprice adjustedclosingprice totalreturnindex adjschluss clôtureajustée"
    " coursdeclôtureajusté cierreajustado fechamentoajustado chiusuraaggiustata"
)
CLOSE = _keys(
    "close closelast closeprice closingprice pxlast schlusskurs schluss clôture cierre chiusura fechamento"
    " slotkoers zamkniecie 收盘 收盘价 終値 종가 закрытие"
)
PRICE = _keys("price prices last lastprice prc nav kurs zuletzt dernier cours último precio prezzo preço")
RETURN = _keys("return returns ret totalreturn dailyreturn monthlyreturn relative relatives rendite")
VOLUME = _keys("volume volumen umsatz wolumen dividends stocksplits capitalgains")
BAR = _keys("open high low vol bid ask erster eröffnung hoch tief 开盘 最高 最低 始値 高値 安値")
PRICES = ADJUSTED | CLOSE | PRICE
FIELDS = PRICES | RETURN | VOLUME | BAR | {"repaired"}

ANSWERS = _keys("yes no y n true false")
TOTAL = _keys("total totals grandtotal summe gesamt")
MISSING = [
    "",
    "-",
    "--",
    "–",
    "—",
    ".",
    "null",
    "nan",
    "na",
    "n/a",
    "#n/a",
    "#n/a n/a",
    "<na>",
    "none",
    "nat",
]
