"""A digest of everything that a function's machine code depends on."""

import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.types import Type

_VERSIONED = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}
_HERE = Path(__file__).parent
# Compiled code reaches the game's methods through a type, not through a name that could be followed.
_ALWAYS = [_HERE / f"{name}.py" for name in ("compiler", "linking", "pipeline", "strict", "vectors")]
_ALWAYS += [_HERE.parent / "core" / f"{name}.py" for name in ("arena", "state")]


class Fingerprint(NamedTuple):
    digest: bytes
    storable: bool
    """False where it depends on something that another process cannot see, such as a notebook's cell."""


_LOCAL = b"only in this process"


def is_ours(function: Any) -> bool:
    return str(function.__module__).startswith("logwealth.")


@functools.cache
def _common_digest() -> bytes:
    """Of what all compiled code depends on."""
    versions = repr((sys.version, numba.__version__, np.__version__)).encode()
    return hashlib.sha256(b"".join([versions, *map(_source, _ALWAYS)])).digest()


def fingerprint(dispatcher: Any) -> Fingerprint:
    parts = [_common_digest(), *_trace(dispatcher, (), set())]
    return Fingerprint(hashlib.sha256(b"".join(parts)).digest(), _LOCAL not in parts)


@functools.cache
def _source(path: Path | str) -> bytes:
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest()
    except OSError:
        return _LOCAL


@functools.cache
def _our_own(function: FunctionType) -> bytes:
    """Its globals never change, so it is traced once."""
    parts = list(_trace_function(function, {function}))
    return _LOCAL if _LOCAL in parts else hashlib.sha256(b"".join(parts)).digest()


def _trace(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    """Follow a global. `names` are those in the code that uses it: what it may read from a module."""
    if isinstance(value, Dispatcher):
        if not hasattr(value, "tracks_globals"):  # Numba's own may have frozen its globals long ago.
            yield _LOCAL
        value = value.py_func
    elif isinstance(value, _Intrinsic):
        value = value._defn
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] not in _VERSIONED and (value, names) not in seen:
            seen.add((value, names))
            yield from _trace_names(vars(value), names, seen)
    elif isinstance(value, FunctionType) and not _is_from_library(value):
        yield value.__qualname__.encode()
        if is_ours(value) and value not in seen:
            yield _our_own(value)
        elif value not in seen:
            seen |= {value, (value, "open")}
            yield from _trace_function(value, seen)
            seen.remove((value, "open"))
        elif (value, "open") in seen:  # Numba links a recursive call by an address in this process.
            yield _LOCAL
    elif isinstance(value, int | float | complex | str | bytes | Type | None):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray | np.generic):
        yield pickle.dumps(value)
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", None))).encode()
        for item in value:
            yield from _trace(item, names, seen)
    elif isinstance(value, type) and issubclass(value, Exception | tuple | Type):
        yield repr((value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None))).encode()
    elif isinstance(value, np.ufunc) or _is_from_library(value):
        yield value.__name__.encode()
    else:
        yield from (_LOCAL, str(id(value)).encode())


def _is_from_library(value: Any) -> bool:
    return (
        hasattr(value, "__name__") and str(getattr(value, "__module__", "")).partition(".")[0] in _VERSIONED
    )


def _trace_function(function: FunctionType, seen: set[Any]) -> Iterator[bytes]:
    if function.__closure__:
        yield _LOCAL
    # The file covers decorators and overloads; the bytecode covers a file edited since it was imported.
    yield _source(function.__code__.co_filename)
    yield from _trace(function.__defaults__, (), seen)
    names: list[str] = []
    blocks = [function.__code__]
    for code in blocks:
        blocks += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
        yield code.co_code + repr((constants, code.co_names)).encode()
        names += code.co_names
    yield from _trace_names(function.__globals__, tuple(names), seen)
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # An empty cell.
            yield from _trace(cell.cell_contents, tuple(names), seen)


def _trace_names(space: dict[str, Any], names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    for name in names:
        if name in space:
            yield from _trace(space[name], names, seen)
