"""A forecaster is a value: configured by calling it, and with a text form."""

from collections.abc import Callable
from dataclasses import dataclass

from ...common import AssetIndex
from ..core import Configurable, Definition
from .advice import Advice
from .contest import Claim, Contest, Observer


@dataclass(frozen=True, eq=False, repr=False)
class Forecaster(Configurable):
    advised: bool = True
    """False if it learns from the outcomes alone."""

    @property
    def promise(self) -> str:
        """The bound in words: that paragraph of the docstring."""
        return " ".join(next(part for part in self.doc.split("\n\n") if part.startswith("Bound:")).split())

    def compete(self, advice: Advice, observer: Observer | None = None) -> tuple[Contest, Claim]:
        arguments = self.arguments_among(AssetIndex(advice.names, "expert"))
        contest = Contest(advice, observer)
        return contest, self.definition.function(contest, **arguments)

    def __repr__(self) -> str:
        return f"<forecaster {self.name}>"


def forecaster(*, advised: bool = True) -> Callable[[Callable[..., Claim]], Forecaster]:
    """Make a forecaster of a function that takes a `Contest` and then its parameters."""
    return lambda function: Forecaster(Definition(function), advised=advised)
