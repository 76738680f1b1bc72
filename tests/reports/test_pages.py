"""What the pages say, and which appear."""

import numpy as np
import pandas as pd
import pytest
from markets import random_market, random_prices
from matplotlib.figure import Figure
from scipy.stats import linregress

from logwealth.backtest import run
from logwealth.reports.page import Charts, PageTable
from logwealth.reports.saving import pages_of
from logwealth.strategies import mixture, strategy


def text_of(page):
    parts = [page.title]
    for block in page.blocks:
        if isinstance(block, PageTable):
            parts += [" ".join(row) for row in (block.headings, *block.rows)]
        elif not isinstance(block, Charts):
            parts.append(str(block[0]))
    return " ".join(" ".join(parts).split())


def topics_of(results):
    return {page.topic or "Finding": page for page in pages_of(results)}


def charts_of(page):
    for block in page.blocks:
        for draw in block.draw if isinstance(block, Charts) else ():
            draw(ax := Figure().add_subplot())
            yield ax


def test_against_an_index_page_one_is_in_money_and_percent(case):
    results = case("balanced")
    pages, own, index = topics_of(results), results[0], results.simulator.against.given
    growth = index.iloc[-1] / index.iloc[0]
    assert pages["Finding"].title == (
        f"60/40 turns 10,000 USD into {1e4 * own.final_wealth:,.0f} ({own.cagr:.1%} a year); "
        f"SPX into {1e4 * growth:,.0f} ({growth ** (1 / results.market.years) - 1:.1%} a year)"
    )
    first, cash = text_of(pages["Finding"]), results.market.relatives[:, -1] - 1
    beta = linregress(index.pct_change().iloc[1:] - cash, own.returns - cash).slope
    assert f"{own.max_drawdown:.1%} {beta:.2f}" in first and "risk-free rate of 2% a year" in first
    assert "nats" not in first and list(pages)[-2:] == ["Regret", "Provenance"]
    assert "A nat is a factor of 2.72 in wealth" in text_of(pages["Regret"])
    everything = " ".join(map(text_of, pages.values()))
    assert not [word for word in ("uniform-crp", "buy-and-hold", "uarantee", "follow") if word in everything]


@pytest.mark.parametrize("name", ["balanced", "long_short"])
def test_the_benchmark_has_a_row_in_every_table_and_a_line_in_every_chart(name, case):
    results = case(name)
    of_one_account = "Exposure of", "What each asset"
    for topic, page in topics_of(results).items():
        for table in (block for block in page.blocks if isinstance(block, PageTable) and topic != "Holdings"):
            if table.headings[1] != "against":  # Of guarantees.
                assert any(row[0].startswith(results.against) for row in table.rows), table.headings
        for ax in charts_of(page) if topic != "Holdings" else ():
            labels = [drawn.get_label() for drawn in (*ax.lines, *ax.collections)]
            title = ax.get_title("left")
            assert title.startswith(of_one_account) or any(results.against in one for one in labels), title


def test_a_benchmark_that_is_also_a_strategy_has_one_row():
    page = topics_of(run(random_market(), ["eg", "uniform-crp"], against="uniform-crp"))["Finding"]
    table = next(block for block in page.blocks if isinstance(block, PageTable))
    assert [row[0] for row in table.rows] == ["eg", "uniform-crp (benchmark)"]


def test_pages_appear_only_with_something_to_say(case):
    assert list(topics_of(run(random_market(30), "crp:weights=S0:1"))) == [
        *("Finding", "Returns", "Risk", "Holdings", "Provenance"),
    ]
    assert list(topics_of(case("one_flat_round"))) == ["Finding", "Guarantees", "Holdings", "Provenance"]
    titles = [ax.get_title("left") for ax in charts_of(topics_of(case("long_short"))["The account"])]
    assert [title.partition(" ")[0] for title in titles] == ["Exposure", "Capacity", "Capacity"]


def test_no_table_has_a_column_without_a_figure(each_case):
    for page in pages_of(each_case):
        for table in (block for block in page.blocks if isinstance(block, PageTable) and block.keys):
            assert table.rows
            if table.headings[1] != "against":
                assert all(set(column) != {"-"} for column in zip(*table.rows, strict=True))


def test_costs_are_given_by_kind_and_value_with_deposits(case):
    results = case("long_short")
    pages, costs = topics_of(results), results[0].costs.sum()
    assert " ".join(f"{amount:,.0f}" for amount in (*costs, costs.sum())) in text_of(pages["The account"])
    assert f"{results[0].value.iloc[-1] / 1e9:.4g} bn {results[0].irr:.1%}" in text_of(pages["Finding"])
    assert "uniform-crp ran out of money on 20" in text_of(topics_of(case("spent"))["Finding"])


def test_page_one_says_how_regret_counts_different_lives(case):
    results = case("late_listings")
    said = f"The best stock is {results['best-stock'].details['asset']}. Stocks have different lives here"
    assert said in text_of(topics_of(results)["Finding"])
    halted = random_prices(30, 2)
    halted.iloc[10:13, 0] = np.nan
    assert "different lives" not in text_of(topics_of(run(halted))["Finding"])
    assert "S2 is not always listed" in text_of(topics_of(case("spent"))["Finding"])


def test_a_net_guarantee_is_shown_as_such_or_its_failed_premise_is_named():
    def said(**frictions):
        pages = topics_of(run(random_market(), mixture(["eg", "pamr"]), cost_bps=10, **frictions))
        return text_of(pages["Finding"]), text_of(pages["Guarantees"])

    finding, guarantees = said()
    assert "after costs it keeps its bound of 0.69 nats" in finding and "held net" in finding
    assert "best-expert (nats) net" in guarantees
    for text in said(delay=1):
        assert "because trades are delayed" in text and "held net" not in text


def test_figures_that_keep_their_decisions_are_marked_wherever_they_are_shown():
    @strategy
    def thrifty(game):
        weights = np.ones(game.assets) / game.assets
        for _ in game.rounds():
            x = game.play(weights)
            weights = game.held if game.cost > 0.002 else np.eye(game.assets)[x.argmin()]

    prices = pd.DataFrame(50 * np.exp(np.random.default_rng(0).normal(0, 0.01, (3000, 4))))
    results = run(prices, [thrifty, "uniform-crp"])
    pages, marked = topics_of(results), f"~{results[0].break_even_bps:.1f}"
    for topic in "Finding", "Does it survive trading?":
        text = text_of(pages[topic])
        assert marked in text and "~ keeps the decisions" in text
        assert f"~{results[1].break_even_bps:.1f}" not in text
    labels = [line.get_label() for line in next(charts_of(pages["Does it survive trading?"])).lines]
    assert {"~thrifty", "uniform-crp"} <= set(labels)
