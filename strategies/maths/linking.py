"""Machine code is made only of what Python calls. A helper stays LLVM code, and is optimised in its caller.

Left to itself, Numba optimises each helper and makes machine code of it, and then does both again at every
level of calls above. That would be half of the time that a first run takes.
"""

import contextlib
import gc
import re
from collections.abc import Iterator
from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime.nrt import rtsys

from ...common import without_collecting

# In a mangled name. Their many short loops gain nothing from unrolling, which takes a tenth of a first use.
_SOLVER = re.compile(r"\d(log_optimal|descend)B\d")


@contextlib.contextmanager
def linking_lazily(context: Any) -> Iterator[None]:
    """For the functions that are compiled in the block, Numba's own helpers included."""
    with global_compiler_lock, without_collecting():
        rtsys.initialize(context)  # Its allocator is called by address, so it must be machine code.
        codegen = context.codegen()
        before, codegen._library_class = codegen._library_class, _Library
        try:
            yield
        finally:
            codegen._library_class = before
            if not gc.get_freeze_count():  # Ages what was made, or the next collection would search it all.
                gc.freeze()
                gc.unfreeze()


class _Library(JITCodeLibrary):
    _native = _uses_python = False
    _compiled_object = None

    def add_ir_module(self, ir_module: Any) -> None:
        # A function that handles Python objects loads its environment, which lives in its machine code.
        self._uses_python |= any("NumbaEnv" in str(function) for function in ir_module.functions)
        super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        """Lightly, since the whole module is optimised later."""
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager(opt=1)
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Put off until `_make_native`."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
        if self._compiled_object:  # From the disk.
            self._native = True
            super()._finalize_final_module()
        elif self._uses_python:
            self._make_native()
        else:
            self._finalize_dynamic_globals()

    def _make_native(self) -> None:
        self._ensure_finalized()
        if not self._native:
            self._native = True
            self._optimize()
            super()._finalize_final_module()

    def _optimize(self) -> None:
        """As Numba does, but a loop takes one vector at a time. With four, most markets would not fill them,
        and there would be half as much code again."""
        passes, builder = self._codegen._module_pass_manager(loop_vectorize=False, opt=0, cost="cheap")
        passes.run(self._final_module, builder)
        tuning = llvm.create_pipeline_tuning_options(3)
        tuning.loop_vectorization, tuning.loop_interleaving, tuning.slp_vectorization = True, False, False
        tuning.loop_unrolling = not any(_SOLVER.search(one.name) for one in self._final_module.functions)
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        if not self._native and all(function.name != name for function in self.get_defined_functions()):
            return 0
        self._make_native()
        return super().get_pointer_to_function(name)

    def serialize_using_object_code(self) -> Any:
        return super().serialize_using_object_code() if self._native else self.serialize_using_bitcode()

    @property
    def codegen(self) -> Any:
        return self._codegen if self._native else _WithoutEnvironments(self._codegen)


class _WithoutEnvironments:
    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return (lambda *_: None) if name == "set_env" else getattr(self._codegen, name)
