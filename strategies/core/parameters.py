"""A strategy's parameters: their types and ranges, and their text form."""

import inspect
import math
import numbers
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, cast

import numpy as np
import pandas as pd

from ...common import AssetIndex, count
from ..maths import Vector
from .errors import StrategyError

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Range:
    """The values that a number may take, as in `Annotated[float, Range(above=0, most=1)]`."""

    least: float = -math.inf
    above: float = -math.inf
    most: float = math.inf
    below: float = math.inf

    def __contains__(self, value: float) -> bool:
        return self.least <= value <= self.most and self.above < value < self.below

    def __str__(self) -> str:
        limits = zip(("at least", "above", "at most", "below"), vars(self).values(), strict=True)
        return " and ".join(f"{words} {limit:g}" for words, limit in limits if math.isfinite(limit))


@dataclass(frozen=True)
class Unset:
    """The word that stands for None in a spec, as in `Annotated[int | None, Unset("all")]`."""

    word: str


class _PerAsset:
    pass


Positive = Annotated[float, Range(above=0)]
NonNegative = Annotated[float, Range(least=0)]
Fraction = Annotated[float, Range(least=0, most=1)]
Count = Annotated[int, Range(least=1)]
Weights = Annotated[Vector, _PerAsset]
"""Proportions given in order or by name. The strategy gets one weight for each asset, summing to 1."""
UNIFORM = cast(Vector, "uniform")

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    kind: Any
    """float, int, bool, str, `_PerAsset`, or object for anything that a spec cannot spell."""
    limits: Range = Range()
    choices: tuple[Any, ...] = ()
    many: bool = False
    none: str | None = None

    @property
    def expects(self) -> str:
        """The values allowed, in words."""
        if self.choices:
            words = " or ".join(map(str, self.choices))
        elif self.kind is _PerAsset:
            words = "uniform, or proportions such as 0.6/0.4 or AAPL:3/KO:1"
        else:
            kinds = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}
            words = ", ".join(filter(None, [kinds.get(self.kind, "any value"), str(self.limits)]))
        return (
            words
            + (", or several joined by /" if self.many else "")
            + (f", or {self.none}" if self.none else "")
        )

    def accept(self, value: Any) -> Any:
        """Check a value, or its text, and put it in an immutable form."""
        try:
            if self.none and (value is None or (isinstance(value, str) and value.lower() == self.none)):
                return None
            if self.kind is _PerAsset:
                return _proportions(value)
            return tuple(map(self._single, _items(value))) if self.many else self._single(value)
        except (ValueError, TypeError, KeyError, OverflowError):
            shown = value if isinstance(value, str) and value else repr(value)
            raise StrategyError(f"{self.name} must be {self.expects}; got {shown}.") from None

    def _single(self, value: Any) -> Any:
        if self.choices:
            return {str(choice).lower(): choice for choice in self.choices}[_spell(value).lower()]
        if self.kind is bool:
            return _TRUTH[str(value).lower()]
        if self.kind in (int, float):
            number = float(value)
            if isinstance(value, bool) or number not in self.limits:
                raise ValueError
            if self.kind is int and not (number.is_integer() and abs(number) < 2**53):
                raise ValueError
            return self.kind(number)
        return str(value) if self.kind is str else value

    def spell(self, value: Any) -> str:
        return "" if value is REQUIRED else (self.none or "none") if value is None else _spell(value)

    def argument(self, value: Any, index: AssetIndex) -> Any:
        """What the strategy's function is called with."""
        if value is REQUIRED:
            raise StrategyError(f"{self.name} has no default; set it to {self.expects}.")
        if value is None:
            return None
        if self.kind is _PerAsset:
            return _on_assets(self.name, value, index)
        return np.array(value) if self.many else value


def parameters_of(function: Callable[..., Any], skip: int) -> dict[str, Parameter]:
    """Read the parameters after the first `skip` from their annotations, or else from their defaults."""
    found = {}
    for given in list(inspect.signature(function).parameters.values())[skip:]:
        if given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
            raise StrategyError(f"{function.__name__} takes {given}; name each parameter.")
        hint = type(given.default) if given.annotation is REQUIRED else given.annotation
        if isinstance(hint, str):
            hint = eval(hint, function.__globals__)
        traits = {"none": "none" if given.default is None else None, **_traits(hint)}
        parameter = Parameter(given.name, REQUIRED, **traits)
        default = REQUIRED if given.default is REQUIRED else parameter.accept(given.default)
        found[given.name] = Parameter(given.name, default, **traits)
    return found


def _traits(hint: Any) -> dict[str, Any]:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        traits = _traits(parts[0])
        for mark in parts[1:]:
            traits |= {"kind": _PerAsset} if mark is _PerAsset else {}
            traits |= {"limits": mark} if isinstance(mark, Range) else {}
            traits |= {"none": mark.word} if isinstance(mark, Unset) else {}
        return traits
    if origin in (UnionType, typing.Union) and len(parts) == 2 and NoneType in parts:
        return {"none": "none", **_traits(next(part for part in parts if part is not NoneType))}
    if origin is Literal:
        return {"kind": type(parts[0]), "choices": parts}
    if origin in (tuple, list) and (origin is list or parts[-1:] == (...,)):
        return {**_traits(parts[0]), "many": True}
    return {"kind": hint if hint in (float, int, bool, str) else object}


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, tuple):
        return "/".join(":".join(map(_spell, v)) if isinstance(v, tuple) else _spell(v) for v in value)
    return (
        str(value)
        if isinstance(value, str | numbers.Number)
        else getattr(value, "__name__", type(value).__name__)
    )


def _items(value: Any) -> Iterable[Any]:
    if isinstance(value, str):
        return value.replace(",", "/").split("/")
    return value if isinstance(value, Iterable) else [value]


def _proportions(value: Any) -> Any:
    if isinstance(value, str) and value.lower() == "uniform":
        return UNIFORM
    items = list(value.items() if isinstance(value, Mapping | pd.Series) else _items(value))
    items = [tuple(item.rsplit(":", 1)) if isinstance(item, str) and ":" in item else item for item in items]
    named = any(isinstance(item, tuple) for item in items)
    amounts = [float(item[1] if named and isinstance(item, tuple) else item) for item in items]
    if not (min(amounts) >= 0 and 0 < sum(amounts) < math.inf):
        raise ValueError
    if not named:
        return tuple(amounts)
    return tuple((str(name).strip(), amount) for (name, _), amount in zip(items, amounts, strict=True))


def _on_assets(name: str, value: Any, index: AssetIndex) -> Vector:
    if isinstance(value, str):
        weights = np.ones(len(index))
    elif isinstance(value[0], tuple):
        weights = np.zeros(len(index))
        for asset, amount in value:
            if (position := index.find(asset)) is None:
                raise StrategyError(f"{name}: {index.unknown(asset)}")
            weights[position] += amount
    elif len(value) == len(index):
        weights = np.array(value)
    else:
        raise StrategyError(
            f"{name} has {len(value)} entries for {count(len(index), index.noun)}; give one for each."
        )
    return weights / weights.sum()
