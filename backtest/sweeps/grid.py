"""What a sweep tries: a grid of parameters becomes settings, and a size becomes subsets of assets."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from ...common import option, suggest
from ...data import Market, positions
from ...strategies import Strategy
from ...strategies.core import Rule
from ..errors import BacktestError

Subset = tuple[int, ...]
Subsets = int | str | Iterable[Sequence[str]] | None

MOST_TRIALS = 1_000_000
COST = "cost_bps"

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,3})?)\s*"
_RANGE = re.compile(f"{_NUMBER}:{_NUMBER}(?::(x?){_NUMBER})?", re.IGNORECASE)


def refuse_too_many(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise BacktestError(
            f"A sweep can have {MOST_TRIALS:,} trials, and this one has more. "
            f"Take a coarser grid, or fewer subsets with {option('draws')}."
        )


def settings_of(rules: Sequence[Rule], grid: Mapping[str, Any]) -> tuple[Strategy, ...]:
    """Each strategy under every combination of the grid's values that apply to it, without repeats."""
    axes: list[dict[str, list[Any]]] = [{} for _ in rules]
    # `olmar.window` comes after `window`, and so takes its place for that strategy.
    for key in sorted(grid, key=lambda key: "." in key):
        for k, name in _takers(key, rules):
            axes[k][name] = _values(grid[key], name, rules[k].parameters[name].kind in (int, float))
    refuse_too_many(sum(math.prod(map(len, own.values())) for own in axes))
    settings = (
        _configured(rule, dict(zip(own, values, strict=True)))
        for rule, own in zip(rules, axes, strict=True)
        for values in itertools.product(*own.values())
    )
    return tuple(dict.fromkeys(settings))


def costs_of(rules: Sequence[Rule], grid: Mapping[str, Any]) -> tuple[dict[str, Any], tuple[float, ...]]:
    """The grid without its key `cost_bps`, and that key's values. A cost is nothing to choose."""
    if not (isinstance(grid, Mapping) and all(isinstance(key, str) for key in grid)):
        raise BacktestError('The grid must map parameters to their values, such as {"window": [3, 5, 10]}.')
    taken = any(COST in rule.parameters for rule in rules)
    keys = [key for key in grid if _spelled(key) == COST and not taken]
    try:
        costs = {float(cost) for key in keys for cost in _values(grid[key], COST, numeric=True)}
    except BacktestError:
        raise
    except (TypeError, ValueError):
        raise BacktestError(f"The grid's {COST} must be numbers, such as 0:100:10.") from None
    return {key: values for key, values in grid.items() if key not in keys}, tuple(sorted(costs))


def family(rule: Rule) -> str:
    """A strategy's name without its settings."""
    if not rule.label and rule.construction and rule.construction.function == "chain":
        return "+".join(map(family, rule.children))
    return rule.name.partition(":")[0]


def _spelled(key: str) -> str:
    return key.strip().replace("-", "_")


def _takers(key: str, rules: Sequence[Rule]) -> list[tuple[int, str]]:
    """The strategies that leave open the parameter that a key of the grid names, and what each calls it."""
    owner, _, name = _spelled(key).rpartition(".")
    offered = [
        (k, own)
        for k, rule in enumerate(rules)
        for own in rule.parameters
        if owner in ("", _spelled(own.rpartition(".")[0] or family(rule)))  # A chain's are like `cap.most`.
    ]
    having = [(k, own) for k, own in offered if own.rpartition(".")[2] == name]
    if not having:
        parts = dict.fromkeys(part for rule in rules for part in family(rule).split("+"))
        names = " or ".join(part for part in parts if owner in ("", _spelled(part)))
        if not names:
            absent = key.rpartition(".")[0]
            raise BacktestError(
                f"The grid names {key}, but {absent} is not among the strategies of this sweep."
            )
        known = dict.fromkeys(own for _, own in offered)
        choice = f"Choose from {', '.join(known)}." if known else "There are none."
        hint = suggest(name, [*(own.rpartition(".")[2] for own in known), COST])
        raise BacktestError(f"{name} is no parameter of {names}.{hint} {choice}")
    takers = [(k, own) for k, own in having if own not in dict(rules[k].settings)]
    if not takers:
        raise BacktestError(f"{rules[having[0][0]].name} already fixes {name}. Set it there or in the grid.")
    for (k, own), (other, twin) in itertools.pairwise(takers):
        if k == other:
            raise BacktestError(f"{rules[k].name} has more than one {name}. Write {own} or {twin}.")
    return takers


def _values(given: Any, name: str, numeric: bool) -> list[Any]:
    if isinstance(given, str):
        pieces = filter(None, map(str.strip, given.split(",")))
        values = [value for piece in pieces for value in (_range(piece) if numeric else [piece])]
    else:
        values = list(itertools.islice(given, MOST_TRIALS + 1)) if isinstance(given, Iterable) else [given]
    if not values:
        raise BacktestError(f"The grid has no value for {name}. Give at least one.")
    return values


def _range(text: str) -> list[Any]:
    """START:STOP, START:STOP:STEP or START:STOP:xFACTOR. In decimals, three steps of 0.1 are 0.3."""
    if ":" not in text and ".." not in text:
        return [text]
    forms = "Write START:STOP, START:STOP:STEP or START:STOP:xFACTOR, such as 2:20, 0:1:0.1 or 1:64:x2."
    if not (match := _RANGE.fullmatch(text)):
        raise BacktestError(f"Cannot read the range {text}. {forms}")
    value, stop, step, geometric = Decimal(match[1]), Decimal(match[2]), Decimal(match[4] or 1), match[3]
    if value > stop or not (step > 1 and value > 0 if geometric else step > 0):
        raise BacktestError(f"The range {text} does not rise from its start to its stop. {forms}")
    if not match[4] and (stop - value) != int(stop - value):
        raise BacktestError(f"The range {text} needs a step. {forms}")
    values = []
    while value <= stop:
        values.append(float(value))
        refuse_too_many(len(values))
        value = value * step if geometric else value + step
    return values


def _configured(rule: Rule, values: dict[str, Any]) -> Strategy:
    if not isinstance(rule, Strategy):
        raise BacktestError(f"{rule.name} uses hindsight, so it cannot be swept. Compare with it in a run.")
    setting = rule(**values)
    if not (rule.label and values):
        return setting
    spelled = ",".join(f"{name}={setting.parameters[name].spell(value)}" for name, value in setting.settings)
    return setting.named(f"{rule.label}:{spelled}")


def subsets_of(market: Market, wanted: Subsets, draws: int | None, seed: int) -> tuple[Subset, ...]:
    """The positions of each subset's assets. A market's cash is part of every one."""
    cash = (market.assets.index(market.cash),) if market.cash else ()
    if isinstance(wanted, Iterable | None) and not isinstance(wanted, str):
        if draws is not None:
            raise BacktestError(
                f"{option('draws')} picks subsets, and needs their size from {option('subsets')}."
            )
        if wanted is None:
            return (tuple(range(len(market.assets))),)
        chosen = [tuple(positions(market.assets, subset)) for subset in wanted]
        if not chosen:
            raise BacktestError("The list of subsets is empty. Give at least one.")
    else:
        stocks = [position for position in range(len(market.assets)) if position not in cash]
        chosen = _combinations(stocks, _size(wanted, len(stocks)), draws, seed)
    return tuple(dict.fromkeys(tuple(dict.fromkeys(subset + cash)) for subset in chosen))


def _size(wanted: object, stocks: int) -> int:
    text = "2" if wanted == "pairs" else str(wanted)
    if not (text.isdecimal() and 1 <= int(text) <= stocks):
        raise BacktestError(f"{option('subsets')} must be pairs, or a size from 1 to {stocks}; not {wanted}.")
    return int(text)


def _combinations(stocks: list[int], size: int, draws: int | None, seed: int) -> list[Subset]:
    if not (draws is None or (isinstance(draws, Integral) and draws >= 1)):
        raise BacktestError(f"{option('draws')} must be a whole number, 1 or more; not {draws}.")
    possible = math.comb(len(stocks), size)
    refuse_too_many(min(possible, draws or possible))
    if draws is None or draws >= possible:
        return list(itertools.combinations(stocks, size))
    random, pool, drawn = np.random.default_rng(seed), np.array(stocks), set()
    while len(drawn) < draws:
        drawn.add(tuple(sorted(random.choice(pool, size, replace=False).tolist())))
    return sorted(drawn)
