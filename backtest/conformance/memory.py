"""Where a plain Python strategy can keep things between games: its globals, closures and caches."""

import contextlib
import copy
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from ...strategies.core import Rule


class Memory:
    """Compiled code has none: Numba freezes the globals that it reads."""

    def __init__(self, rule: Rule) -> None:
        self._globals: dict[tuple[int, str], dict[str, Any]] = {}
        self._cells: list[CellType] = []
        self._caches: list[Any] = []
        self._seen: set[FunctionType] = set()
        self._visit_rule(rule)

    @contextlib.contextmanager
    def wiped(self) -> Iterator[None]:
        """Let the block work on copies of the variables, and then put the originals back."""
        variables = [(space, name, space[name]) for (_, name), space in self._globals.items()]
        cells = [(cell, cell.cell_contents) for cell in self._cells]
        copies: dict[int, Any] = {}
        for cache in self._caches:
            cache.cache_clear()
        try:
            for space, name, value in variables:
                space[name] = _copy(value, copies)
            for cell, value in cells:
                cell.cell_contents = _copy(value, copies)
            yield
        finally:
            for space, name, value in variables:
                space[name] = value
            for cell, value in cells:
                cell.cell_contents = value

    def _visit_rule(self, rule: Rule) -> None:
        for child in rule.children:
            self._visit_rule(child)
        if not (rule.children or rule.compiled):
            self._visit(rule.definition.function)

    def _visit(self, function: FunctionType | Any) -> None:
        if function in self._seen:
            return
        self._seen.add(function)
        space = function.__globals__
        for name in _names(function.__code__):
            if name in space and self._is_data(space[name], space):
                self._globals[id(space), name] = space
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # An empty cell.
                if self._is_data(cell.cell_contents, space):
                    self._cells.append(cell)

    def _is_data(self, value: Any, space: dict[str, Any]) -> bool:
        """Tell data from code, and follow code that belongs to the same module."""
        if isinstance(value, ModuleType):
            return False
        if isinstance(value, Rule):
            self._visit_rule(value)
        inner = getattr(value, "__wrapped__", value) if callable(value) else None
        if isinstance(inner, FunctionType) and inner.__globals__ is space:
            self._caches += [value] if hasattr(value, "cache_clear") else []
            self._visit(inner)
        return not callable(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _copy(value: Any, copies: dict[int, Any]) -> Any:
    try:
        return copy.deepcopy(value, copies)
    except Exception:  # An open file, a lock or a connection has to be shared.
        return value
