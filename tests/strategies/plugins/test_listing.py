"""`logwealth strategies`."""

import json
import re
from pathlib import Path

import pytest

from logwealth.strategies import built_ins

EXAMPLE = Path(__file__).parents[3] / "examples" / "plugin.py"


def test_the_list_has_every_built_in_and_the_plugins(cli):
    shown = cli("strategies", "--plugin", EXAMPLE).out
    listed = re.findall(r"^  (\S+)( \+)?", shown, re.M)
    expected = {rule.name: bool(getattr(rule, "promise", "")) for rule in built_ins()}
    expected |= {"smoothed-winner": False, "near-high": False, "never-trade": True, "any-memory": True}
    assert sorted((name, bool(mark)) for name, mark in listed) == sorted(expected.items())
    assert "logwealth forecast" in shown


@pytest.mark.parametrize("rule", built_ins(), ids=str)
def test_each_built_in_explains_every_parameter(cli, rule):
    shown = cli("strategies", rule.name).out
    assert max(map(len, shown.splitlines())) <= 80
    assert " ".join(rule.doc.split()) in " ".join(shown.split())
    for name in rule.parameters:
        assert re.search(rf"^(\w+, )*{name}(, \w+)*:", shown, re.M)
        assert f"\n  {name}=" in shown


def test_one_strategy_in_full(cli):
    shown = " ".join(cli("strategies", "fixed-share:alpha=0.5").out.split())
    assert "alpha=0.5 a number, at least 0 and at most 1" in shown
    assert "Herbster and Warmuth" in shown
    assert "Guarantee: Regret to any sequence" in shown
    (entry,) = json.loads(cli("strategies", "any-memory", "--plugin", EXAMPLE, "--json").out)["strategies"]
    assert entry["summary"].startswith("A mixture, by buy-and-hold, of smoothed-winner:memory=0.5; ")


def test_a_mistyped_name(cli):
    shown = cli("strategies", "olmer")
    assert shown.code == 1
    assert "Did you mean olmar?" in shown.err
