"""A strategy, and the overlays that each reshape what the one before proposes."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from ...common import portion, suggest
from ..maths import is_ours
from .arena import Arena
from .definition import Definition
from .errors import StrategyError
from .parameters import Parameter
from .record import Record
from .rule import Construction
from .strategy import Strategy


def chain(first: Strategy | str | pd.DataFrame, *overlays: Strategy | str) -> Strategy:
    """Play `first`, and let each overlay in turn read the weights before it as `game.proposed`.

    The weights are no longer those of `first`, so the chain has none of its guarantees.
    """
    from ..catalogue import resolve  # The catalogue imports every built-in.

    parts: list[Strategy] = []
    for part in map(resolve, (first, *overlays)):
        if not isinstance(part, Strategy):
            raise StrategyError(f"{part.name} uses hindsight, so it cannot take part in a chain.")
        parts += part.parts if isinstance(part, Chain) and not part.label else [part]
    return parts[0] if len(parts) == 1 else Chain.of(parts)


_CHAIN = Definition(chain, leading=2)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Chain(Strategy):
    """Its parameters are those of its parts, written as in `cap.most`."""

    parts: tuple[Strategy, ...]

    @classmethod
    def of(cls, parts: list[Strategy], label: str | None = None) -> Self:
        settings = {_key(part, name): value for part in parts for name, value in part.settings}
        return cls(_CHAIN, tuple(settings.items()), label, parts=tuple(parts))

    def __call__(self, /, **values: Any) -> Self:
        parts = list(self.parts)
        for key, value in values.items():
            takers = [
                (k, name)
                for k, part in enumerate(parts)
                for name in part.parameters
                if key.replace("_", "-") in (_key(part, name).replace("_", "-"), name.replace("_", "-"))
            ]
            if len(takers) != 1:
                fault = "has more than one parameter" if takers else "has no parameter"
                hint = suggest(key, self.parameters) + f" It has {', '.join(self.parameters)}."
                if key in self.parameters:
                    hint = ' Tell its parts apart with .named("text").'
                raise StrategyError(f"{self.name} {fault} {key}.{hint}")
            ((k, name),) = takers
            parts[k] = parts[k](**{name: value})
        return self.of(parts, self.label)

    @property
    def name(self) -> str:
        return self.label or "+".join(part.name for part in self.parts)

    @property
    def parameters(self) -> dict[str, Parameter]:
        return {_key(part, name): one for part in self.parts for name, one in part.parameters.items()}

    @property
    def doc(self) -> str:
        return f"A chain: {', then '.join(map(str, self.parts))}."

    @property
    def construction(self) -> Construction:
        return Construction("chain", self.parts, {})

    def arguments(self, arena: Arena) -> dict[str, Any]:
        return {
            _key(part, name): value for part in self.parts for name, value in part.arguments(arena).items()
        }

    def play_experts(self, arena: Arena) -> list[Record]:
        # The built-in overlays take next to no time.
        work = np.cumsum([1, *(not is_ours(part.definition.function) for part in self.parts[1:])])
        ends = (work / work[-1]).tolist()
        with portion(0, ends[0]):
            record = self.parts[0].play(arena)
        for overlay, span in zip(self.parts[1:], pairwise(ends), strict=True):
            with portion(*span):
                before, record = record, overlay.play(replace(arena, proposed=record.weights))
            if "proposed" not in record.reads:
                raise StrategyError(
                    f"{overlay.name} is no overlay: it never reads game.proposed. Run it beside the others."
                )
            reads, notes = before.reads | (record.reads - {"proposed"}), before.notes + record.notes
            record = replace(record, arena=arena, reads=reads, notes=notes, master=None)
        return [record]

    def _identity(self) -> tuple[Any, ...]:
        return self.parts


def _key(part: Strategy, parameter: str) -> str:
    return f"{part.name.partition(':')[0]}.{parameter}"
