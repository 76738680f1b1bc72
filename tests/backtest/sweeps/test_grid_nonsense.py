"""Whatever follows --grid, the outcome is a list of settings or one of logwealth's own messages."""

from hypothesis import given, settings
from hypothesis import strategies as st

from logwealth.backtest.sweeps import grid
from logwealth.cli.commands.sweep import _axes
from logwealth.strategies import crp, eg, olmar

NUMBERS = st.sampled_from(
    [
        "0",
        "1",
        "2",
        "20",
        "-1",
        "+3",
        "0.5",
        ".1",
        "1.",
        "1e2",
        "1e999",
        "1e-999",
        "9" * 40,
        "nan",
        "inf",
        "٣",
    ]
)
RANGES = st.builds(
    "{}:{}{}".format, NUMBERS, NUMBERS, st.just("") | NUMBERS.map(":{}".format) | NUMBERS.map(":x{}".format)
)
SCRAPS = st.lists(NUMBERS | st.sampled_from([*":,=/x. ", "..", "KO", "all"]) | st.text(max_size=2)).map(
    "".join
)
NAMES = st.sampled_from(["window", "epsilon", "eta", "weights", "olmar.window", "eg.window", ".", "", "self"])
VALUES = st.lists(NUMBERS | RANGES | SCRAPS, min_size=1, max_size=2).map(",".join)


def test_any_grid_gives_settings_or_a_message(monkeypatch):
    monkeypatch.setattr(grid, "MOST_TRIALS", 200)

    @settings(max_examples=5 * settings().max_examples)
    @given(st.lists(st.builds("{}={}".format, NAMES, VALUES) | SCRAPS, min_size=1, max_size=2))
    def parse(words):
        try:
            found = grid.settings_of([olmar, eg, crp], _axes(words))
        except ValueError as error:
            if not type(error).__module__.startswith("logwealth."):
                raise
            assert str(error).endswith((".", "?"))
        else:
            assert 3 <= len({setting.name for setting in found}) == len(found) <= 200

    parse()
