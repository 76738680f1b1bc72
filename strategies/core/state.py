"""The state of one game, and its rules in compiled form.

A compiled strategy's `game` is the address of the state's header, as a Numba type without fields, so it can
name nothing but what the end of this file exposes. The type also keeps no reference count: counting is
atomic, and would take longer than a round of a small market. `Game` calls the same code for plain Python.
"""

import ctypes
from functools import partial
from typing import Any

import numpy as np
from numba import extending, typeof, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, intrinsic, models, overload_method, unbox
from numba.np.numpy_support import carray

from ...common import Cancelled, Task
from ..maths import Mask, Matrix, Vector, assign, compile_lazily, dot, jit, reallocate, simd, total
from .arena import PANELS, Arena


class GameType(types.Type):
    def __init__(self, gaps: bool) -> None:
        super().__init__(name="Game" if gaps else "GameWithoutGaps")
        self.constants = {} if gaps else {"ragged": False}
        """In our own functions, so that what they guard costs no time to compile or to run."""


GAME, GAME_WITHOUT_GAPS = GameType(True), GameType(False)
extending.register_model(GameType)(models.OpaqueModel)


@unbox(GameType)
def _from_python(_: Any, address: Any, c: Any) -> NativeValue:
    return NativeValue(c.pyapi.long_as_voidptr(address))


def _as_pointer(_: Any, address: Any) -> Any:
    """A game, or an address kept in its header, as a pointer for `numba.carray`."""

    def convert(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(address, GameType):
            return arguments[0]
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), convert


pointer: Any = intrinsic(_as_pointer)


def _as_read_only(_: Any, array: Any) -> Any:
    def convert(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, array, arguments[0])
        return arguments[0]

    return array.copy(readonly=True)(array), convert


_read_only: Any = intrinsic(_as_read_only)

TOLERANCE = 1e-6

# The header: counters and flags, sizes, the address of each array, and then three entries for each panel:
# its address, its number of rows, and whether it has been read.
_ROUND, _COPIED, _DRIFTED, _ON_MARGIN, _FAULT, _DETAIL = range(6)
_ROUNDS, _ASSETS, _PORTFOLIOS, _WARM_UP, _MARGIN, _SIGNAL_COUNT = range(6, 12)
_RELATIVES, _WEIGHTS, _GROWTH, _HISTORY, _HELD, _HOLDS, _SIGNALS, _STOP, _FIRST_PANEL = range(12, 21)
_SLOTS = {name: _FIRST_PANEL + 3 * k for k, name in enumerate(PANELS)}
_LISTED, _PRICED, _DUE = _SLOTS["listed"], _SLOTS["priced"], _SLOTS["due"]
_END = _FIRST_PANEL + 3 * len(PANELS)
# A row of the table of signals.
_KEY, _ADDRESS, _ROWS, _COLUMNS, _READ = range(5)
# Ways to break the rules.
TOO_MANY_ROUNDS, WRONG_SHAPE, NOT_A_PORTFOLIO, NOT_KNOWN, BAD_WINDOW = range(5)


class IllegalMove(Exception):
    """A move against the rules. `GameState.fault` says which, since arguments are slow to compile."""


class GameState:
    """Owns the memory of one game. Compiled code is given `address`, and must not outlive this object."""

    def __init__(
        self, arena: Arena, portfolios: int, warm_up: int, margin: bool, compiled: bool, task: Task
    ) -> None:
        rounds, assets = arena.relatives.shape
        self.arena, self._task, self.type = arena, task, GAME if arena.gaps else GAME_WITHOUT_GAPS
        self.weights = np.empty((portfolios, rounds + 1, assets))
        self.growth = np.empty((portfolios, rounds))
        # Played rounds are copied in when they are asked for. Plain Python could look behind them.
        self.history = (np.empty if compiled else np.zeros)((rounds, assets))
        self.holds = np.zeros(rounds + 1, np.bool_)
        self._values = [np.ascontiguousarray(rows, np.float64) for rows in arena.signals.values()]
        named = zip(arena.signals, self._values, strict=True)
        self._signals = np.array(
            [[signal_key(name), v.ctypes.data, *v.shape, 0] for name, v in named], np.int64
        )
        relatives = np.ascontiguousarray(arena.relatives, np.float64)
        self._arrays = (
            relatives,
            self.weights,
            self.growth,
            self.history,
            np.zeros(assets),
            self.holds,
            self._signals,
        )
        entries = [0, 0, warm_up, 0, 0, 0, rounds, assets, portfolios, warm_up, margin, len(self._signals)]
        entries += *(array.ctypes.data for array in self._arrays), ctypes.addressof(task.stop)
        for rows in arena.panels.values():
            entries += rows.ctypes.data, len(rows), 0
        self._header = header = np.array(entries, np.int64)
        self.address: int = header.ctypes.data
        task.fraction = lambda: int(header[_ROUND]) / (rounds + 1)

    @property
    def round(self) -> int:
        """How many rounds have been played."""
        return self._header.item(_ROUND)

    @property
    def fault(self) -> tuple[int, int]:
        """The kind of an illegal move, and a detail: a length, or which portfolio."""
        return self._header.item(_FAULT), self._header.item(_DETAIL)

    @property
    def on_margin(self) -> bool:
        """Whether it has gone short, borrowed or kept money out of the market."""
        return bool(self._header[_ON_MARGIN])

    @property
    def reads(self) -> frozenset[str]:
        """The panels and the signals that the strategy has looked at."""
        signals = (
            f"signal:{name}"
            for name, row in zip(self.arena.signals, self._signals, strict=True)
            if row[_READ]
        )
        return frozenset([*signals, *(name for name, slot in _SLOTS.items() if self._header[slot + 2])])

    def panel(self, name: str) -> Any:
        """What a panel holds at the last close seen."""
        rows, self._header[_SLOTS[name] + 2] = self.arena.panels[name], 1
        if not len(rows):
            self._header[_FAULT] = NOT_KNOWN
            raise IllegalMove
        t = min(self.round, len(rows) - 1)
        return rows[t].copy() if PANELS[name].by_asset else rows.item(t)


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


@_inlined
def _mask(game: Any, slot: int, t: int) -> Mask:
    """Who is listed, or priced, in round t."""
    header = _header(game)
    first = header[slot] + min(t, header[slot + 1] - 1) * header[_ASSETS]
    return carray(pointer(first), header[_ASSETS], np.bool_)


@simd
def _commit(game: Any, portfolio: int, weights: Vector) -> None:
    """Record one portfolio's weights for the coming round, and what they will earn."""
    header = _header(game)
    t, rounds = header[_ROUND], header[_ROUNDS]
    if t > rounds:
        header[_FAULT] = TOO_MANY_ROUNDS
        raise IllegalMove
    if len(weights) != header[_ASSETS]:
        header[_FAULT], header[_DETAIL] = WRONG_SHAPE, len(weights)
        raise IllegalMove
    row = _row(game, _WEIGHTS, portfolio * (rounds + 1) + t)
    negative, whole = False, 0.0
    for i in range(len(row)):
        row[i] = weight = weights[i]
        negative |= weight < 0
        whole += weight
    invested = abs(whole - 1) <= TOLERANCE
    if negative or not invested:
        holding = carray(pointer(header[_HOLDS]), rounds + 1, np.bool_)[t]
        idle = t < header[_WARM_UP] and whole == 0 and not negative  # It plays what it holds: nothing yet.
        if not (abs(whole) < np.inf and (header[_MARGIN] or holding or idle)):
            header[_FAULT], header[_DETAIL] = NOT_A_PORTFOLIO, portfolio
            raise IllegalMove
    if invested and abs(whole - 1) > 1e-14:
        for i in range(len(row)):
            row[i] /= whole
    if game.ragged:
        reallocate(row, _mask(game, _LISTED, t))
        whole = total(row)
        invested = abs(whole - 1) <= TOLERANCE
    header[_ON_MARGIN] |= (negative or not invested) and t >= header[_WARM_UP]
    if t < rounds:
        growth = carray(pointer(header[_GROWTH]), (header[_PORTFOLIOS], rounds), np.float64)
        growth[portfolio, t] = max(
            dot(row, _row(game, _RELATIVES, t)) + (0.0 if invested else 1 - whole), 0.0
        )


@jit
def _shown(game: Any, t: int) -> Vector:
    """A copy of round t, in which an asset that is not listed abstains. Tomorrow is all ones."""
    header = _header(game)
    x = np.empty(header[_ASSETS])
    if t >= header[_ROUNDS]:
        for i in range(len(x)):
            x[i] = 1.0
        return x
    assign(x, _row(game, _RELATIVES, t))
    if game.ragged:
        growth = carray(pointer(header[_GROWTH]), (header[_PORTFOLIOS], header[_ROUNDS]), np.float64)
        listed, own = _mask(game, _LISTED, t), 0.0
        for portfolio in range(len(growth)):
            own += growth[portfolio, t] / len(growth)
        own = own if own > 0 else 1.0  # A ruin does not spread to those who abstained.
        for i in range(len(x)):
            x[i] = x[i] if listed[i] else own
    return x


@_inlined
def _reveal(game: Any) -> Vector:
    """Close the round to further weights, and show it."""
    header = _header(game)
    if carray(pointer(header[_STOP]), 1, np.bool_)[0]:
        raise Cancelled
    header[_ROUND] += 1
    return _shown(game, header[_ROUND] - 1)


@jit
def play_one(game: Any, weights: Vector) -> Vector:
    header = _header(game)
    if header[_PORTFOLIOS] != 1:
        header[_FAULT], header[_DETAIL] = WRONG_SHAPE, len(weights)
        raise IllegalMove
    _commit(game, 0, weights)
    return _reveal(game)


@jit
def play_all(game: Any, weights: Matrix) -> Vector:
    header = _header(game)
    if len(weights) != header[_PORTFOLIOS]:
        header[_FAULT], header[_DETAIL] = WRONG_SHAPE, len(weights)
        raise IllegalMove
    for portfolio in range(len(weights)):
        _commit(game, portfolio, weights[portfolio])
    return _reveal(game)


@jit
def hold(game: Any) -> Vector:
    header = _header(game)
    carray(pointer(header[_HOLDS]), header[_ROUNDS] + 1, np.bool_)[min(header[_ROUND], header[_ROUNDS])] = (
        True
    )
    return play_one(game, held_at(game))


@jit
def history_of(game: Any) -> Matrix:
    header = _header(game)
    played = min(header[_ROUND], header[_ROUNDS])
    for t in range(header[_COPIED], played):
        assign(_row(game, _HISTORY, t), _shown(game, t))
    header[_COPIED] = played
    return _read_only(carray(pointer(header[_HISTORY]), (played, header[_ASSETS]), np.float64))


@jit
def copy_history(game: Any) -> int:
    """Bring `GameState.history` up to date, and return how many rows it has."""
    return len(history_of(game))


@jit
def held_at(game: Any) -> Vector:
    header = _header(game)
    held, due = _row(game, _HELD, 0), carray(pointer(header[_DUE]), header[_DUE + 1], np.bool_)
    header[_DUE + 2] = 1
    for t in range(header[_DRIFTED], min(header[_ROUND], header[_ROUNDS])):
        if due[min(t, len(due) - 1)]:
            assign(held, _row(game, _WEIGHTS, t))
        elif game.ragged:
            reallocate(held, _mask(game, _LISTED, t))
        x, cash = _row(game, _RELATIVES, t), 1 - total(held)
        growth = dot(held, x) + (cash if abs(cash) > TOLERANCE else 0.0)
        if growth > 0:
            scale = 1 / max(growth, 1e-308)
            for i in range(len(held)):
                held[i] = held[i] * x[i] * scale
        header[_DRIFTED] = t + 1
    copy = np.empty(len(held))
    assign(copy, held)
    return copy


@jit
def observed_at(game: Any) -> Vector:
    header = _header(game)
    x, t = np.empty(header[_ASSETS]), header[_ROUND] - 1
    real, priced = (
        _row(game, _RELATIVES, max(min(t, header[_ROUNDS] - 1), 0)),
        _mask(game, _PRICED, max(t, 0)),
    )
    for i in range(len(x)):
        x[i] = np.nan if t < 0 or not priced[i] else real[i] if t < header[_ROUNDS] else 1.0
    return x


def signal_key(name: str) -> int:
    """A number for a name, which compiled code can look up."""
    key = 0
    for letter in name:
        key = (key * 1_009 + ord(letter)) % 4_503_599_627_370_449
    return key


_signal_key = jit(signal_key)


@jit
def signal_rows(game: Any, key: int, window: int) -> Matrix:
    header = _header(game)
    if not 1 <= window <= 1_000_000:
        header[_FAULT], header[_DETAIL] = BAD_WINDOW, window
        raise IllegalMove
    for signal in carray(pointer(header[_SIGNALS]), (header[_SIGNAL_COUNT], _READ + 1), np.int64):
        if signal[_KEY] == key:
            signal[_READ] = 1
            values = carray(pointer(signal[_ADDRESS]), (signal[_ROWS], signal[_COLUMNS]), np.float64)
            end = len(values) - max(header[_ROUNDS] - header[_ROUND], 0)
            rows = np.empty((window, header[_ASSETS]))
            for k in range(window):
                t = end - window + k
                for i in range(header[_ASSETS]):
                    rows[k, i] = values[t, min(i, values.shape[1] - 1)] if t >= 0 else np.nan
            return rows
    header[_FAULT] = NOT_KNOWN
    raise IllegalMove


@_inlined
def _panel_row(game: Any, slot: int, size: int) -> Any:
    """Where a panel's row of `size` bytes is, for the last close seen."""
    header = _header(game)
    if header[slot + 1] == 0:
        header[_FAULT] = NOT_KNOWN
        raise IllegalMove
    header[slot + 2] = 1
    return pointer(header[slot] + size * min(header[_ROUND], header[slot + 1] - 1))


@_inlined
def _panel_value(game: Any, slot: int, dtype: Any, size: int) -> Any:
    return carray(_panel_row(game, slot, size), 1, dtype)[0]


@_inlined
def _panel_by_asset(game: Any, slot: int, dtype: Any, size: int) -> Any:
    copy = np.empty(_assets(game), dtype)
    row = carray(_panel_row(game, slot, size * len(copy)), len(copy), dtype)
    for i in range(len(row)):
        copy[i] = row[i]
    return copy


@_inlined
def _assets(game: Any) -> int:
    return _header(game)[_ASSETS]


# Each attribute of a compiled game: the function that gives it, and its arguments after the game.
_ATTRIBUTES: dict[str, tuple[Any, ...]] = {
    "assets": (_assets,),
    "observed": (observed_at,),
    "history": (history_of,),
    "held": (held_at,),
} | {
    name: (_panel_by_asset if by_asset else _panel_value, _SLOTS[name], dtype, np.dtype(dtype).itemsize)
    for name, (dtype, by_asset) in PANELS.items()
}


def _getter(typing: Any, game: GameType, name: str) -> tuple[Any, Any]:
    function, *constants = map(typeof, _ATTRIBUTES[name])
    return function, typing.resolve_function_type(function, (game, *constants), {})


@extending.infer_getattr
class _Attributes(AttributeTemplate):
    """`overload_attribute` would compile a function for each, anew for every strategy."""

    key = GameType

    def generic_resolve(self, game: GameType, name: str) -> Any:
        return _getter(self.context, game, name)[1].return_type if name in _ATTRIBUTES else None


@extending.lower_getattr_generic(GameType)
def _get(context: Any, builder: Any, game: GameType, address: Any, name: str) -> Any:
    function, signature = _getter(context.typing_context, game, name)
    constants = map(partial(context.get_constant_generic, builder), signature.args[1:], _ATTRIBUTES[name][1:])
    return context.get_function(function, signature)(builder, (address, *constants))


@_inlined
def _rounds(game: Any) -> range:
    return range(_header(game)[_ROUNDS] + 1)


@overload_method(GameType, "play", inline="always")
def _play(game: Any, weights: Any) -> Any:
    move = play_all if getattr(weights, "ndim", 1) == 2 else play_one

    def play(game: Any, weights: Any) -> Vector:
        return move(game, weights)

    return play


@overload_method(GameType, "signal", inline="always")
def _signal(game: Any, name: Any, window: Any = None) -> Any:
    def latest(game: Any, name: Any, window: Any = None) -> Any:
        return signal_rows(game, _signal_key(name), 1)[0]

    def last(game: Any, name: Any, window: Any = None) -> Any:
        return signal_rows(game, _signal_key(name), int(window))

    return None if isinstance(window, types.Float) else last if isinstance(window, types.Integer) else latest


overload_method(GameType, "hold", inline="always")(lambda game: lambda game: hold(game))
overload_method(GameType, "rounds", inline="always")(lambda game: lambda game: _rounds(game))
