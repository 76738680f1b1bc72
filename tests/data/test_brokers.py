"""Invented exports in brokers' layouts. Each holds 40 ALDR, 20 BRCH and 700 in money."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

from logwealth.data import DataError, read_holdings

CASES = Path(__file__).parent / "cases"
HELD = {"ALDR": 40, "BRCH": 20, "cash": 700}
EXPORTS = {
    "a title, cash by value and a total": (CASES / "holdings_schwab_like.csv").read_text(),
    "a core fund, pending activity and disclaimers": """\
Account Number,Account Name,Symbol,Description,Quantity,Last Price,Last Price Change,Current Value,Type
Z100,Joint,GOVXX**,HELD IN MONEY MARKET,,,,$750.00,Cash,
Z100,Joint,ALDR,ALDER WORKS,40,$50.00,-$2.00,"$2,000.00",Cash,
Z100,Joint,BRCH,BIRCH CASH COWS ETF,20,$25.00,+$3.00,$500.00,Cash,
Z100,Joint,Pending Activity,,,,-$50.00,,

"The figures here are for information only, and are no offer to buy or sell."

"Date downloaded 01/05/2024 4:10 PM ET"
""",
    "a settlement fund and a table of trades": """\
Account Number,Investment Name,Symbol,Shares,Share Price,Total Value,
1234,ALDER TOTAL MARKET,ALDR,40,50,2000,
1234,FEDERAL MONEY MARKET,FEDXX,700,1,700,
1234,BIRCH MILLS,BRCH,20,25,500,



Account Number,Trade Date,Settlement Date,Action,Investment Name,Symbol,Shares,Share Price,Net Amount,
1234,2024-01-02,2024-01-04,Buy,ALDER TOTAL MARKET,ALDR,10,50,-500,
1234,2024-01-02,2024-01-04,Sell,CEDAR,CEDR,-5,10,50,
""",
    "a summary first, and lots under their dates": """\
Account Summary
Account,Net Account Value,Total Gain $
Brokerage -1234,3200.00,120.50

View Summary - All Positions
Symbol,Last Price $,Change $,Quantity,Price Paid $,Value $
ALDR,50.00,-2.00,40,45.00,2000.00
 01/15/2023,50.00,-2.00,25,44.00,1250.00
 06/20/2023,50.00,-2.00,15,46.67,750.00
BRCH,25.00,3.00,20,21.00,500.00
CASH,,,,,700.00,
TOTAL,,,,2220.00,3200.00,

Generated at Jan 5 2024 04:10 PM ET
""",
    "two accounts, each with its header": """\
"Positions for All-Accounts as of 04:10 PM ET, 01/05/2024"

"Individual ...111"
"Symbol","Description","Qty (Quantity)","Price","Mkt Val (Market Value)","Cost Basis"
"ALDR","ALDER WORKS","20","$50.00","$1,000.00","$900.00"
"Cash & Cash Investments","--","--","--","$300.00","--"
"Account Total","--","--","--","$1,300.00","$900.00"

"Roth IRA ...222"
"Symbol","Description","Qty (Quantity)","Price","Mkt Val (Market Value)","Cost Basis"
"ALDR","ALDER WORKS","20","$50.00","$1,000.00","N/A"
"BRCH","BIRCH MILLS","20","$25.00","$500.00","$450.00"
"Futures Cash","--","--","--","--","--"
"Cash & Cash Investments","--","--","--","$400.00","--"
"Account Total","--","--","--","$1,900.00","$450.00"
""",
    "a statement of many sections": """\
Statement,Header,Field Name,Field Value
Statement,Data,Period,"January 5, 2024"
Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Open,Quantity,Close Price,Value
Open Positions,Data,Summary,Stocks,USD,ALDR,-,40,50,2000
Open Positions,Data,Lot,Stocks,USD,ALDR,"2023-01-15, 10:00:00",20,50,1000
Open Positions,Data,Lot,Stocks,USD,ALDR,"2023-06-20, 10:00:00",20,50,1000
Open Positions,Data,Summary,Stocks,USD,BRCH,-,20,25,500
Open Positions,Data,Summary,Forex,USD,USD,-,700,1,700
Open Positions,Total,,Stocks,USD,,,,,3200
Trades,Header,DataDiscriminator,Asset Category,Currency,Symbol,Date/Time,Quantity,T. Price,Proceeds
Trades,Data,Order,Stocks,USD,ALDR,"2024-01-03, 10:00:00",5,50,-250
Dividends,Header,Currency,Date,Description,Amount
Dividends,Data,USD,2024-01-03,ALDR Cash Dividend,4.10
""",
    "sums without a date of purchase": """\
Symbol,Acquired,Quantity,Cost
ALDR,Various,40,1800
ALDR,01/15/2023,25,1100
ALDR,06/20/2023,15,700
BRCH,,20,420
BRCH,03/01/2023,20,420
Cash,,700,
""".replace("Cash", "cash"),
    "lots alone, and subtotals": """\
Symbol,Date Acquired,Quantity,Market Value
Equities
ALDR,01/15/2023,20,1000
ALDR,06/20/2023,10,500
ALDR,06/21/2023,10,500
ALDR Total,,40,2000
BRCH,03/01/2023,20,500
Subtotal,,60,2500
Insured Cash Sweep,,700,700
""",
    "lots without a ticker": """\
Ticker,Name,Units,Value
ALDR,Alder Works,40,2000
,,25,1250
,Alder Works,15,750
BRCH,Birch Mills,20,500
,Cash balance,,700
,Total,60,3200
""",
    "a second table that repeats the lots": """\
Symbol,Shares,Value
ALDR,40,2000
BRCH,20,500
cash,700,700

Symbol,Term,Shares,Cost
ALDR,Long,25,1100
ALDR,Short,15,700
""",
    "cash under another name": "Ticker,Shares\nALDR,40\nBRCH,20\nUSD Cash,200\nCash & Equivalents,500\n",
    "two currencies, converted": "Symbol,Qty,Local value,Value in USD\nALDR,40,2000,2000\nBRCH,20,500,500\n"
    "USD Cash,,200,200\nJPY Cash,,75000,500\n",
    "an empty balance in another currency": "Ticker,Shares\nALDR,40\nBRCH,20\nUSD Cash,700\nEUR Cash,0\n",
    "three accounts": "Account,Symbol,Qty\nA,ALDR,20\nB,ALDR,10\nC,ALDR,10\nA,BRCH,20\nA,cash,700\n",
    "decimal commas": "Depot\n\nBezeichnung;Symbol;Stück;Kurs;Wert\nAlder;ALDR;40;50,00;2.000,00\n"
    "Birch;BRCH;20;25,00;500,00\nGeldkonto;;;;700,00\nSumme;;;;3.200,00\n",
}


@pytest.fixture
def save(tmp_path):
    def write(text):
        (tmp_path / "held.csv").write_text(text, encoding="utf-8")
        return tmp_path / "held.csv"

    return write


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_read_as_they_are(save, tmp_path, name):
    assert read_holdings(save(EXPORTS[name])).to_dict() == HELD
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(EXPORTS[name]), delimiter=";" if ";" in EXPORTS[name] else ","):
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(tmp_path / "held.xlsx")
    assert read_holdings(tmp_path / "held.xlsx").to_dict() == HELD


@pytest.mark.parametrize("side", ["Side", "Long/Short", "Type"])
def test_shorts_and_loans_are_negative(save, side):
    rows = "ALDR,Short,40,2000\nBRCH,Long,20,500\nCEDR,Short,-1,-9\nMargin Balance,,,-70\n"
    assert read_holdings(save(f"Symbol,{side},Qty,Value\n{rows}")).to_dict() == {
        "ALDR": -40,
        "BRCH": 20,
        "CEDR": -1,
        "cash": -70,
    }


def test_lots_under_their_own_sum_count_once():
    assert read_holdings(CASES / "holdings_ibkr_like_lots.csv").to_dict() == {"ALDR": 40, "BRCH": 20}


def test_a_bank_named_cash_and_a_bond_without_a_ticker_are_positions(save):
    text = (
        "Symbol,Description,Quantity,Value\nCASH,A BANK,10,550\n,TREASURY 2030,1000,980\nUSD,CHIPS ETF,2,90\n"
    )
    assert read_holdings(save(text)).to_dict() == {"CASH": 10, "TREASURY 2030": 1000, "USD": 2}


def test_an_option_names_the_columns(cli):
    arguments = "next", "--file", CASES / "prices.csv", "--end", "2024-01-05", "-s", "uniform-crp", "--json"
    path = CASES / "holdings_degiro_like.csv"
    assert "--holdings-columns" in cli(*arguments, "--holdings", path).err
    named = cli(*arguments, "--holdings", path, "--holdings-columns", "Symbol/ISIN,Amount")
    usual = cli(*arguments, "--holdings", CASES / "holdings_schwab_like.csv")
    assert json.loads(named.out)["strategies"] == json.loads(usual.out)["strategies"]
    assert read_holdings(path, columns=["symbol/isin", "amount"]).to_dict() == HELD
    with pytest.raises(DataError, match=r"no column 'Amout'. Did you mean Amount"):
        read_holdings(path, columns="Symbol/ISIN,Amout")


def test_a_third_name_gives_the_value_of_cash(save):
    path = save("Symbol,Qty,Andel,Belopp\nALDR,40,62.5,2000\nBRCH,20,15.6,500\nCash,,21.9,700\n")
    with pytest.raises(DataError, match=r"line 4: it is not clear how much Cash is.*columns="):
        read_holdings(path)
    assert read_holdings(path, columns="Symbol,Qty,Belopp").to_dict() == HELD


def test_holdings_in_another_encoding(cli, tmp_path):
    (tmp_path / "held.csv").write_text("Symbol;Stück\nALDR;40\ncash;700\n", encoding="cp1252")
    arguments = "next", "--file", CASES / "prices.csv", "--end", "2024-01-05", "-s", "uniform-crp"
    assert "--table-encoding cp1252" in " ".join(
        cli(*arguments, "--holdings", tmp_path / "held.csv").err.split()
    )
    assert cli(*arguments, "--holdings", tmp_path / "held.csv", "--table-encoding", "cp1252").code == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Symbol,Qty,Value\nALDR,40,2000\nALDR,25,1250\nALDR,15,750\n", "line 2 has as many shares of ALDR"),
        ("Symbol,Qty,Value\nALDR,40,2000\n,7,350\n", "line 3 has no ticker, and is no lot of ALDR"),
        ("Symbol,Qty,Type\nALDR,,Cash\nBRCH,20,Cash\n", "line 2: ALDR has no number"),
        ("Symbol,Name,Qty\nALDR,Alder,ten\nBRCH,Birch,20\n", "line 2, column Qty"),
        ("Trade Date,Action,Symbol,Quantity\n2024-01-02,Sell,ALDR,5\n", "table of trades"),
        ("Symbol,Qty\nALDR,1,250\n", "line 2 has more values"),
        ("Ticker,Shares\nALDR,40\nUSD Cash,200\nJPY Cash,50000\n", "several currencies: JPY, USD"),
        ("Symbol,Qty,Currency,Value\nALDR,4,USD,9\nCash,,USD,20\nCash,,EUR,5\n", "currencies: EUR, USD"),
        ("Symbol,Qty,Value\nALDR,4,$9\nCash,,$20\nCash,,£5\n", "currencies: GBP, USD"),
        ("Symbol,Qty,Value\nTotal,,0\n", "no holdings"),
    ],
)
def test_what_cannot_be_known_is_asked(save, text, message):
    with pytest.raises(DataError, match=message):
        read_holdings(save(text))
