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


def last_word(name: str) -> str:
    """The last word of `Real Dividend` or `stockId`, as a key. DIV or VOL.L may be a ticker: it has none."""
    if re.fullmatch(r"[A-Z\d^]{1,5}([-.=][A-Z]+)*", name):
        return ""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)[(\[].*", " ", name))
    return key(words[-1]) if words else ""


def keys(words: str) -> frozenset[str]:
    return frozenset(key(word) for word in words.split())


DATE = keys("date dates datetime timestamp tradedate caldt datadate datum fecha data dato 日期 日付 дата")
TIME = keys("time zeit uhrzeit heure hora ora tijd 时间 время")
COUNTER = DATE | TIME | keys("day weekday week month quarter year hour minute yearmonth dt row obs id")
"""Whole numbers under these names are no prices."""
ROW_LABEL = COUNTER | keys("period round step no t index unnamed0 opentime") | {""}
"""Names for a first column that labels the rows. Further right, DAY or T is a ticker."""

CODE = keys("ticker symbol permno gvkey secid")
TICKER = CODE | keys("tickers symbols isin cusip sedol ric tic tscode 股票代码 代码")
ASSET = TICKER | keys("asset stock security instrument code id name company fund coin sym")

ADJUSTED = keys(
    "adjclose adjustedclose closeadj closeadjusted adjusted adjprice adjustedprice adjcloseprice"
    " adjustedcloseprice adjustedclosingprice totalreturnindex adjschluss clôtureajustée"
    " coursdeclôtureajusté cierreajustado fechamentoajustado chiusuraaggiustata"
)
CLOSE = keys(
    "close closelast closeprice closingprice pxlast prccd prccm schlusskurs schluss clôture cierre chiusura"
    " fechamento slotkoers zamkniecie 收盘 收盘价 終値 종가 закрытие"
)
PRICE = keys(
    "price prices last lastprice prc nav kurs zuletzt dernier cours último precio prezzo preço laatste"
    " senaste ostatnio mthprc dlyprc"
)
RETURN = keys(
    "return returns ret retx mthret dlyret totalreturn dailyreturn monthlyreturn relative relatives rendite"
)
BAR = keys(
    "open high low vol bid ask openprice highprice lowprice erster eröffnung hoch tief hoog laag"
    " 开盘 最高 最低 开盘价 最高价 最低价 始値 高値 安値"
)
STATED = {
    "close": CLOSE,
    "price": CLOSE | PRICE,
    "volume": keys("volume vol volumen wolumen pxvolume cshtrd tottrdqty sharestraded 出来高 거래량"),
    "money": keys("dollarvolume quotevolume quoteassetvolume 成交额 成交金额"),
    "split": keys("split splits stocksplits splitratio splitfactor splitcoefficient"),
    "share factor": keys("cfacpr ajexdi ajexm"),
    "previous close": keys("prevclose previousclose preclose priorclose 前收盘 前收盘价 昨收 昨收盘"),
    "dividend": keys("dividends"),
    "capital gain": keys("capitalgains"),
    "delisting": keys("dlret delistingreturn"),
}
"""What a file may state beside the column that is read."""
BESIDE_PRICES = keys("umsatz 成交量").union(*STATED.values()) - CLOSE - PRICE
FIGURE = BESIDE_PRICES | keys(
    "dividend div dividende earnings eps yield ratio pe cpi turnover shares outstanding marketcap mktcap aum"
    " change chg pct open high low count earningspershare dividendpershare totalnetassets netassets"
)
"""The last words of names for what is known about an asset, and is not its price."""
PRICES = ADJUSTED | CLOSE | PRICE
FIELDS = PRICES | RETURN | BESIDE_PRICES | BAR | {"repaired"}
# Beside a close these are its dividends. In a wide table they may be tickers, and so are no FIELDS.
STATED["dividend"] |= keys("dividend div divcash divamt dividendamount cashdividend exdividend dividende")

ANSWERS = keys("yes no y n true false")
TOTAL = keys("total totals grandtotal summe gesamt")
MISSING = ["", "#n/a n/a", *"- -- – — . null nan na n/a #n/a <na> none nat".split()]  # noqa: SIM905
