"""What online strategies and hindsight benchmarks share: they play a market, and list their parts."""

from typing import Any, ClassVar, NamedTuple

from ..maths import Vector, log_wealth_of, shortfall
from .arena import Arena
from .definition import Configurable
from .record import Guarantee, LazyRegret, Record


class Construction(NamedTuple):
    """The call that makes a combination of strategies. Each argument is a rule, or a tuple of them."""

    function: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class Rule(Configurable):
    hindsight: ClassVar[bool]

    @property
    def construction(self) -> Construction | None:
        return None

    @property
    def children(self) -> "tuple[Rule, ...]":
        """The strategies that it is made of."""
        parts = (*call.arguments, *call.keywords.values()) if (call := self.construction) else ()
        return tuple(child for part in parts for child in (part if isinstance(part, tuple) else [part]))

    @property
    def leaves(self) -> "tuple[Rule, ...]":
        """Those that play a game of their own: its parts at any depth, or else itself."""
        return tuple(leaf for child in self.children for leaf in child.leaves) or (self,)

    @property
    def summary(self) -> str:
        return " ".join(self.doc.partition("\n\n")[0].split())

    @property
    def compiled(self) -> bool:
        """Whether it runs without Python's interpreter lock, and so can use another core."""
        return all(leaf.definition.compiled for leaf in self.leaves)

    @property
    def margin(self) -> bool:
        """Whether it may play weights of any sign and sum."""
        return any(leaf.definition.margin for leaf in self.leaves)

    def arguments(self, arena: Arena) -> dict[str, Any]:
        return self.arguments_among(arena.index)

    def play(self, arena: Arena) -> Record:
        raise NotImplementedError

    def comparator(self, arena: Arena) -> Vector:
        """Frictionless log-wealth after each round, to measure regret against."""
        return arena.once((self, "comparator"), lambda: self.play(arena).log_wealth)

    def regret(self, arena: Arena, growth: Vector) -> Vector | LazyRegret:
        """The regret to this rule, after each round, of someone whose wealth grew by `growth`."""
        return shortfall(self.comparator(arena), log_wealth_of(growth))

    def check(self, record: Record) -> Guarantee | None:
        """The declared guarantee, measured on a record of this rule's play."""
        return None

    def __repr__(self) -> str:
        return f"<{'hindsight' if self.hindsight else 'strategy'} {self.name}>"
