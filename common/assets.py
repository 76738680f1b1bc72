"""An asset by name. `aapl` means the same in every option."""

from collections.abc import Collection
from functools import cached_property

from .messages import LogwealthError, option, printable, some, suggest

CASH = "cash"


class AssetIndex:
    def __init__(self, names: Collection[object], noun: str = "asset") -> None:
        self._names, self.noun = names, noun

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {str(name): position for position, name in enumerate(self._names)}

    @cached_property
    def _any_case(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for name, position in self._exact.items():
            found[name.lower()] = None if name.lower() in found else position
        return found | {CASH: self._exact.get(CASH)}  # CASH is also a bank's ticker, which money is not.

    def __len__(self) -> int:
        return len(self._names)

    def find(self, name: object) -> int | None:
        """The position of the asset with this name, or else of the only one that has it in another case."""
        text = str(name).strip()
        return self._exact[text] if text in self._exact else self._any_case.get(text.lower())

    def position(self, name: object, error: type[LogwealthError]) -> int:
        """The same, for an asset that must be there."""
        if (found := self.find(name)) is None:
            raise error(self.unknown(name))
        return found

    def unknown(self, name: object) -> str:
        """What to tell someone who asks for an asset that is not there."""
        text = printable(name)
        hint = suggest(text, self._exact) or f" There are {some(list(self._exact), 12)}."
        if text.lower() == CASH:
            hint = f" Add it with {option('cash', 0, python='market.with_cash()')}."
        return f"There is no {self.noun} {text!r}.{hint}"
