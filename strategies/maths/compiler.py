"""Compile with Numba, and keep the machine code on disk for as long as it is current.

Numba's own cache watches only the file that defines a function, so it runs stale code after a callee or a
constant in another file changes. This one is keyed by everything that the function can reach. A user's
function is also compiled anew when a global that it reads has changed, as plain Python would notice.
"""

import contextlib
import functools
import hashlib
import itertools
import logging
import os
import pickle
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import platformdirs
from numba import types
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps

from .fingerprint import Fingerprint, fingerprint, is_ours
from .linking import linking_lazily
from .pipeline import Pipeline
from .strict import StrictPipeline

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE = os.environ.get("LOGWEALTH_CACHE") or platformdirs.user_cache_dir("logwealth")
FOLDER = Path(_CACHE).expanduser() / "compiled"

# Numba tells functions of one name apart by a count that restarts in each process, so code from the disk
# could be linked in place of a fresh edit with the same number. A random start keeps the numbers apart.
FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(6)) << 14)


def jit(function: Function) -> Function:
    """Compile a helper on first use. Compiled and plain strategies can both call it."""
    return compile_lazily(function)


def simd(function: Function) -> Function:
    """Like `jit`, but sums may be reordered, which vectorises them. NaN and infinity keep their meaning."""
    return compile_lazily(function, fastmath={"reassoc", "contract"})


def subroutine(function: Function) -> Function:
    """A helper that takes the game: compiled inside a compiled strategy, and plain inside a plain one."""
    compiled = compile_lazily(function, forceinline=True, no_cpython_wrapper=True)
    vars(function).update(_compiled=compiled, _numba_type_=types.Dispatcher(compiled))
    return function


def compile_lazily(function: Function, **options: Any) -> Function:
    defaults = {"nopython": True, "nogil": True, "error_model": "numpy"}
    # Left unset, these would be inherited from whichever caller was compiled first.
    defaults |= {"fastmath": False, "_nrt": True, "forceinline": False}
    # In a user's code an index out of range must be an error, and never a read of other memory.
    defaults |= {"boundscheck": not is_ours(function), "no_cfunc_wrapper": True}
    return cast(Function, _Compiled(function, targetoptions=defaults | options))


_users: "weakref.WeakSet[_Compiled]" = weakref.WeakSet()
"""Users' functions that have been compiled in this process."""


def forget_stale() -> None:
    """Drop the machine code of every user's function whose globals or helpers have changed."""
    if _users:
        with global_compiler_lock:
            for function in list(_users):
                if function.key != fingerprint(function):
                    function._make_finalizer()()
                    function._reset_overloads()
                    _users.discard(function)


_Dispatcher: Any = CPUDispatcher


class _Compiled(_Dispatcher):
    tracks_globals = True

    def __init__(self, function: Any, *arguments: Any, **options: Any) -> None:
        pipeline = Pipeline if is_ours(function) else StrictPipeline
        super().__init__(function, *arguments, pipeline_class=pipeline, **options)
        self._cache = _DiskCache(self)
        self.is_twin = "no_cpython_wrapper" in self.targetoptions
        self.key: Fingerprint | None = None
        """What its code was compiled from."""

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """Compiled callers get a twin without an entry for Python, which needs no machine code of its own.

        A user's helper has none, since it may call itself, and that does need it.
        """
        options = self.targetoptions | {"no_cpython_wrapper": True}
        self._twin = (
            self
            if self.is_twin or not is_ours(self.py_func)
            else _Compiled(self.py_func, targetoptions=options)
        )
        return types.Dispatcher(self._twin)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Otherwise a helper is compiled again for each literal number that it is called with."""
        return super().get_call_template(
            tuple(map(types.unliteral, args)) if is_ours(self.py_func) else args, kws
        )

    def compile(self, sig: Any) -> Any:
        with linking_lazily(self.targetctx):
            if not is_ours(self.py_func):
                forget_stale()
            if not self.overloads and not self.is_compiling:
                self.key = fingerprint(self)
            if not is_ours(self.py_func):
                _users.add(self)
            return super().compile(sig)


BEFORE_COMPILING: list[Callable[[], None]] = []
"""Called whenever a function of ours is not on the disk."""


@functools.cache
def _say_once(text: str) -> None:
    logging.getLogger("logwealth").warning(text)


class _DiskCache(NullCache):
    """One file for each function and signature. Its seal shows if it is stale or half written."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def _path(self, signature: Any) -> Path:
        function = self.dispatcher.py_func
        machine = self.dispatcher.targetctx.codegen().magic_tuple()
        name = function.__code__.co_filename, function.__module__, function.__qualname__
        place = repr((name, signature, machine))
        return FOLDER / hashlib.sha256(place.encode()).hexdigest()[:32]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        key, storable = self.dispatcher.key
        if storable:
            with contextlib.suppress(OSError, ImportError):  # A plugin's module is gone with its process.
                stored = self._path((sig, self.dispatcher.is_twin)).read_bytes()
                seal, payload = stored[:32], stored[32:]
                if seal == hashlib.sha256(key + payload).digest():
                    return CompileResult._rebuild(target_context, *pickle.loads(payload))
            _say_once("Compiling for this machine; later runs reuse the result.")
            for listener in BEFORE_COMPILING.copy() if is_ours(self.dispatcher.py_func) else ():
                listener()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        key, storable = self.dispatcher.key
        if not storable or cres.lifted or cres.library.has_dynamic_globals:
            return
        payload, path = dumps(cres._reduce()), self._path((sig, self.dispatcher.is_twin))
        try:
            FOLDER.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(key + payload).digest() + payload)
        except OSError:
            _say_once("The compiled code cannot be kept. Set LOGWEALTH_CACHE to a writable folder.")
