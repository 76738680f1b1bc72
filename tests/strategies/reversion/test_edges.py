import numpy as np
import pytest
from markets import random_prices

from logwealth.backtest import run
from logwealth.data import Market
from logwealth.strategies import StrategyError
from logwealth.strategies.catalogue import resolve

STEPPERS = [
    "aictr",
    "sspo",
    "spolc",
    "pamr",
    "wmamr",
    "cwmr",
    "cwmr:variant=stdev",
    "olmar",
    "olmar-ema",
    "rmr",
    "rprt",
    "ppt",
    "tco",
]


@pytest.mark.parametrize("spec", STEPPERS)
def test_rounding_errors_are_not_traded_on(spec):
    market = Market.from_prices(random_prices(100, 1).to_numpy() * [1, 3, 0.7, 11, 1.3])
    assert np.ptp(market.relatives, axis=1).any()
    assert run(market, spec)[0].weights.to_numpy() == pytest.approx(0.2, abs=1e-9)


@pytest.mark.parametrize("spec", ["olmar", "olmar-ema", "rmr", "rprt", "ppt", "tco"])
def test_a_bankrupt_asset_is_not_expected_to_rebound(spec):
    relatives = np.ones((12, 3))
    relatives[9] = 0, 0.8, 1.2
    assert run(Market.from_relatives(relatives), spec)[0].weights.iloc[10].to_numpy() == pytest.approx(
        [0, 1, 0]
    )


@pytest.mark.parametrize("spec", ["olmar", "ppt", "rmr", "wmamr"])
def test_prices_beyond_the_range_of_floats_do_not_blunt_the_forecast(spec):
    calm = np.exp(np.random.default_rng(0).normal(0, 0.02, (60, 3)))
    last = [
        run(Market.from_relatives(np.r_[np.full((500, 3), x), calm]), spec)[0].weights.to_numpy()[-30:]
        for x in (1.0, 1e-3, 1e3)
    ]
    assert last[0].std() > 0.3
    assert last[1] == pytest.approx(last[0], abs=1e-6)
    assert last[2] == pytest.approx(last[0], abs=1e-6)


@pytest.mark.parametrize(
    "spec",
    [
        *(f"{name}:window=300" for name in ("olmar", "ppt", "rprt", "tco", "wmamr", "anticor-window")),
        *(
            f"{name}:epsilon={epsilon}"
            for name in ("pamr", "cwmr", "olmar", "ppt", "rprt")
            for epsilon in (0, 1e308)
        ),
        *(f"cwmr:variant={variant},phi={phi}" for variant in ("var", "stdev") for phi in (1e-300, 2, 1e300)),
        *("spolc:gamma=0", "spolc:gamma=1e308", "spolc:window=40", "aictr:variance=1e-320"),
        *("aictr:epsilon=1e308", "sspo:penalty=1e-9,gamma=1e9", "sspo:eta=1e9,zeta=1e9", "sspo:gamma=1e-9"),
        *("rmr:window=40", "olmar-ema:alpha=0", "rprt:theta=1e-300", "rprt:theta=1e300", "tco:eta=1e308"),
    ],
)
def test_extreme_settings_survive_an_extreme_market(spec):
    moves = np.random.default_rng(0).choice([1e-3, 1.0, 1e3], (1200, 2))
    market = Market.from_relatives(np.c_[moves, np.full(1200, 1e-3), np.full(1200, 1e3)])
    assert np.isfinite(run(market, spec)[0].log_wealth).all()


@pytest.mark.parametrize(
    "spec",
    [
        *(
            "pamr:epsilon=-1",
            "pamr:variant=3",
            "pamr:c=0",
            "wmamr:window=0",
            "cwmr:phi=0",
            "cwmr:variant=std",
        ),
        *("olmar:window=1", "olmar:window=2.5", "olmar:epsilon=nan", "olmar-ema:alpha=1.5", "rmr:window=1"),
        *("rprt:theta=0", "ppt:epsilon=inf", "tco:eta=-1", "tco:window=0", "tco:penalty=-1"),
        *("anticor-window:window=1", "anticor:window=1", "anticor:compound=twice"),
    ],
)
def test_parameters_out_of_range_are_refused_by_name(spec):
    name, parameter = spec.partition("=")[0].split(":")
    with pytest.raises(StrategyError, match=f"{name}: {parameter} must be"):
        resolve(spec)
