"""The state of one game, and its rules in compiled form.

A compiled strategy's `game` is the address of the state's header, as a Numba type without fields, so it can
name nothing but what the end of this file exposes. The type also keeps no reference count: counting is
atomic, and would take longer than a round of a small market. `Game` calls the same code for plain Python.
"""

import ctypes
from typing import Any

import numpy as np
from numba import types
from numba.extending import (
    NativeValue,
    intrinsic,
    models,
    overload_attribute,
    overload_method,
    register_model,
    unbox,
)
from numba.np.numpy_support import carray

from ...common import Cancelled, Task
from ..maths import Matrix, Vector, assign, compile_lazily, dot, drift, jit, simd, total
from .arena import PANELS, Arena, Panel


class GameType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Game")


GAME = GameType()
register_model(GameType)(models.OpaqueModel)


@unbox(GameType)
def _from_python(_: Any, address: Any, c: Any) -> NativeValue:
    return NativeValue(c.pyapi.long_as_voidptr(address))


def _as_pointer(_: Any, address: Any) -> Any:
    """A game, or an address kept in its header, as a pointer for `numba.carray`."""

    def convert(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if address == GAME:
            return arguments[0]
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), convert


pointer: Any = intrinsic(_as_pointer)


TOLERANCE = 1e-6

# The header: two counters, the sizes, the address of each array, and then three entries for each panel:
# its address, its number of rows, and whether it has been read.
_ROUND, _COPIED, _ROUNDS, _ASSETS, _PORTFOLIOS = range(5)
_RELATIVES, _WEIGHTS, _GROWTH, _HISTORY, _STOP, _FIRST_PANEL = range(5, 11)
_END = _FIRST_PANEL + 3 * len(PANELS)
# Ways to break the rules.
TOO_MANY_ROUNDS, WRONG_SHAPE, NOT_A_PORTFOLIO = range(3)


class IllegalMove(Exception):
    """A move against the rules. Its arguments are the kind and a detail: a length, or which portfolio."""


class GameState:
    """Owns the memory of one game. Compiled code is given `address`, and must not outlive this object."""

    def __init__(self, arena: Arena, portfolios: int, task: Task) -> None:
        rounds, assets = arena.relatives.shape
        self.arena, self._task = arena, task
        self.weights = np.empty((portfolios, rounds + 1, assets))
        self.growth = np.empty((portfolios, rounds))
        self.history = np.zeros((rounds, assets))  # Played rounds are copied in when they are asked for.
        self._arrays = (
            np.ascontiguousarray(arena.relatives, np.float64),
            self.weights,
            self.growth,
            self.history,
        )
        entries = [0, 0, rounds, assets, portfolios, *(array.ctypes.data for array in self._arrays)]
        entries.append(ctypes.addressof(task.stop))
        for rows in arena.panels.values():
            entries += rows.ctypes.data, len(rows), 0
        self._header = header = np.array(entries, np.int64)
        self.address: int = header.ctypes.data
        task.fraction = lambda: int(header[_ROUND]) / (rounds + 1)

    @property
    def round(self) -> int:
        """How many rounds have been played."""
        return int(self._header[_ROUND])

    @property
    def reads(self) -> frozenset[str]:
        """The panels that the strategy has looked at."""
        return frozenset(name for name, slot in _SLOTS.items() if self._header[slot + 2])

    def panel(self, name: str) -> Any:
        """What a panel holds at the last close seen."""
        rows, self._header[_SLOTS[name] + 2] = self.arena.panels[name], 1
        row = rows[min(self.round, len(rows) - 1)]
        return row.copy() if PANELS[name].by_asset else row.item()


_SLOTS = {name: _FIRST_PANEL + 3 * k for k, name in enumerate(PANELS)}


def _inlined(function: Any) -> Any:
    return compile_lazily(function, forceinline=True)


@_inlined
def _header(game: Any) -> Any:
    return carray(pointer(game), _END, np.int64)


@_inlined
def _row(game: Any, array: int, row: int) -> Vector:
    """One row of an array that has a column for each asset."""
    header = _header(game)
    return carray(pointer(header[array] + 8 * row * header[_ASSETS]), header[_ASSETS], np.float64)


@simd
def _commit(game: Any, portfolio: int, weights: Vector) -> None:
    """Record one portfolio's weights for the coming round, and what they will earn."""
    header = _header(game)
    t, rounds = header[_ROUND], header[_ROUNDS]
    if t > rounds:
        raise IllegalMove(TOO_MANY_ROUNDS, 0)
    if len(weights) != header[_ASSETS]:
        raise IllegalMove(WRONG_SHAPE, len(weights))
    row = _row(game, _WEIGHTS, portfolio * (rounds + 1) + t)
    negative = False
    for i in range(len(row)):
        row[i] = weights[i]
        negative |= row[i] < 0
    whole = total(row)
    if negative or not abs(whole - 1) <= TOLERANCE:
        raise IllegalMove(NOT_A_PORTFOLIO, portfolio)
    if abs(whole - 1) > 1e-14:
        for i in range(len(row)):
            row[i] /= whole
    if t < rounds:
        growth = carray(pointer(header[_GROWTH]), (header[_PORTFOLIOS], rounds), np.float64)
        growth[portfolio, t] = dot(row, _row(game, _RELATIVES, t))


@jit
def _relatives_of(game: Any, t: int) -> Vector:
    """A copy of round t. Tomorrow is all ones."""
    header = _header(game)
    x = np.empty(header[_ASSETS])
    if t < header[_ROUNDS]:
        assign(x, _row(game, _RELATIVES, t))
    else:
        for i in range(len(x)):
            x[i] = 1.0
    return x


@_inlined
def _reveal(game: Any) -> Vector:
    """Close the round to further weights, and show it."""
    header = _header(game)
    if carray(pointer(header[_STOP]), 1, np.bool_)[0]:
        raise Cancelled
    header[_ROUND] += 1
    return _relatives_of(game, header[_ROUND] - 1)


@jit
def play_one(game: Any, weights: Vector) -> Vector:
    if _header(game)[_PORTFOLIOS] != 1:
        raise IllegalMove(WRONG_SHAPE, len(weights))
    _commit(game, _header(game)[_PORTFOLIOS] - 1, weights)  # A literal 0 would compile it a second time.
    return _reveal(game)


@jit
def play_all(game: Any, weights: Matrix) -> Vector:
    if len(weights) != _header(game)[_PORTFOLIOS]:
        raise IllegalMove(WRONG_SHAPE, len(weights))
    for portfolio in range(len(weights)):
        _commit(game, portfolio, weights[portfolio])
    return _reveal(game)


@jit
def history_of(game: Any) -> Matrix:
    header = _header(game)
    played = min(header[_ROUND], header[_ROUNDS])
    for t in range(header[_COPIED], played):
        assign(_row(game, _HISTORY, t), _row(game, _RELATIVES, t))
    header[_COPIED] = played
    return carray(pointer(header[_HISTORY]), (played, header[_ASSETS]), np.float64)


@jit
def copy_history(game: Any) -> int:
    """Bring `GameState.history` up to date, and return how many rows it has."""
    return len(history_of(game))


@jit
def held_at(game: Any) -> Vector:
    header = _header(game)
    held, t = np.empty(header[_ASSETS]), header[_ROUND]
    if t > 0:
        drift(held, _row(game, _WEIGHTS, t - 1), _relatives_of(game, t - 1))
    else:
        for i in range(len(held)):
            held[i] = 0.0
    return held


@_inlined
def _panel_row(game: Any, slot: int, width: int, dtype: Any) -> Any:
    header = _header(game)
    rows = carray(pointer(header[slot]), (header[slot + 1], width), dtype)
    return rows[min(header[_ROUND], len(rows) - 1)]


def _expose(name: str, slot: int, panel: Panel) -> None:
    dtype = panel.dtype

    def vector(game: Any) -> Any:
        _header(game)[slot + 2] = 1
        return _panel_row(game, slot, _header(game)[_ASSETS], dtype).copy()

    def number(game: Any) -> Any:
        _header(game)[slot + 2] = 1
        return _panel_row(game, slot, 1, dtype)[0]

    read = _inlined(vector if panel.by_asset else number)
    overload_attribute(GameType, name)(lambda game: lambda game: read(game))


for _name, _slot in _SLOTS.items():
    _expose(_name, _slot, PANELS[_name])


@overload_method(GameType, "rounds")
def _rounds(game: Any) -> Any:
    def rounds(game: Any) -> range:
        return range(_header(game)[_ROUNDS] + 1)

    return rounds


@overload_method(GameType, "play", inline="always")
def _play(game: Any, weights: Any) -> Any:
    move = play_all if getattr(weights, "ndim", 1) == 2 else play_one

    def play(game: Any, weights: Any) -> Vector:
        return move(game, weights)

    return play


overload_attribute(GameType, "assets")(lambda game: lambda game: _header(game)[_ASSETS])
overload_attribute(GameType, "history", inline="always")(lambda game: lambda game: history_of(game))
overload_attribute(GameType, "held", inline="always")(lambda game: lambda game: held_at(game))
