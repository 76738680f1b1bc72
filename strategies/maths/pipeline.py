"""A shorter way through Numba for our own functions, which use little of it.

Numba compiles `min`, `np.zeros` and their like as functions of their own, again for every type and set of
options. It counts the references to every array that a function names, and copies an array's description to
reach one element. None of that is needed here.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir, lowering, typed_passes, untyped_passes
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.typing.npydecl import parse_shape
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic
from numba.np.arrayobj import _empty_nd_impl, _parse_shape, fix_integer_index

_UNUSED = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
    typed_passes.AnnotateTypes,
}


def passes_with(state: Any, added: dict[Any, Any], without: set[Any]) -> list[Any]:
    """Numba's own, and each of `added` after the pass that it names. One of them must do the lowering."""
    manager = DefaultPassBuilder.define_nopython_pipeline(state)
    for new, before in added.items():
        manager.add_pass_after(new, before)
    dropped = without | {typed_passes.NativeLowering}
    manager.passes = [entry for entry in manager.passes if entry[0] not in dropped]
    manager.finalize()
    return [manager]


class Pipeline(CompilerBase):
    """Without `with`, inner functions and comprehensions."""

    def define_pipelines(self) -> list[Any]:
        added = {
            _Substitute: untyped_passes.IRProcessing,
            _CountOnlyIfNeeded: typed_passes.InlineOverloads,
            _Lowering: typed_passes.NativeLowering,
        }
        return passes_with(self.state, added, _UNUSED)


def _extreme(beats: Callable[[Any, Any], bool]) -> Any:
    def typed(typing: Any, *numbers: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return do_minmax(context, builder, numbers, cgutils.unpack_tuple(builder, arguments[0]), beats)

        result = typing.unify_types(*numbers)
        return result and (result(types.StarArgTuple.from_types(numbers)), lower)

    return intrinsic(typed)


def _allocator(zeros: bool) -> Any:
    def typed(_: Any, shape: Any, dtype: Any = None) -> Any:
        kind = types.Array(dtype.dtype if dtype else types.float64, parse_shape(shape), "C")

        def lower(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            array = _empty_nd_impl(
                context, builder, kind, _parse_shape(context, builder, shape, arguments[0])
            )
            if zeros:
                cgutils.memset(builder, array.data, builder.mul(array.itemsize, array.nitems), 0)
            return array._getvalue()

        return kind(shape, dtype or types.none), lower

    return intrinsic(typed)


_BUILT_INS = {"min": _extreme(operator.lt), "max": _extreme(operator.gt), "int": types.int64}
_NUMPY = {"empty": _allocator(False), "zeros": _allocator(True)}


class _Pass(FunctionPass):
    def __init__(self) -> None:
        FunctionPass.__init__(self)


def _assignments(state: Any) -> list[Any]:
    return [line for block in state.func_ir.blocks.values() for line in block.find_insts(ir.Assign)]


@register_pass(mutates_CFG=False, analysis_only=False)
class _Substitute(_Pass):
    """Puts in the intrinsics above, and the `constants` among the first argument's attributes."""

    _name = "logwealth_substitutes"

    def run_pass(self, state: Any) -> Any:
        constants = getattr(state.args[0], "constants", {}) if state.args else {}
        for line in _assignments(state):
            value = line.value
            attribute = value.attr if isinstance(value, ir.Expr) and value.op == "getattr" else ""
            if isinstance(value, ir.Global) and value.name in _BUILT_INS:
                line.value = ir.Global(value.name, _BUILT_INS[value.name], line.loc)
            elif attribute in _NUMPY:
                assert state.func_ir.get_definition(value.value).value is np
                line.value = ir.Global(attribute, _NUMPY[attribute], line.loc)
            elif attribute in constants:
                line.value = ir.Const(constants[attribute], line.loc)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


# Expressions that give an array which was there already, or a view of one.
_BORROWING = {"getattr", "build_tuple", "exhaust_iter", "getiter", "iternext", "pair_first", "cast"}


@register_pass(mutates_CFG=False, analysis_only=True)
class _CountOnlyIfNeeded(_Pass):
    """A function that neither makes an array nor returns one counts no references: its caller keeps them all.

    In a small market, counting takes as long as the arithmetic.
    """

    _name = "logwealth_counting"

    def run_pass(self, state: Any) -> Any:
        def counted(kind: Any) -> bool:
            return state.targetctx.data_model_manager[kind].contains_nrt_meminfo()

        def makes_array(line: Any) -> bool:
            value = line.value
            if not isinstance(value, ir.Expr) or value.op in _BORROWING:
                return False
            if value.op in ("getitem", "static_getitem"):
                index = value.index if value.op == "getitem" else value.index_var
                return index is not None and counted(state.typemap[index.name])
            return counted(state.typemap[line.target.name])

        raises = any(isinstance(block.terminator, ir.DynamicRaise) for block in state.func_ir.blocks.values())
        if not (raises or counted(state.return_type) or any(map(makes_array, _assignments(state)))):
            state.targetctx = state.targetctx.subtarget(enable_nrt=False)
        return False


class _Lower(lowering.Lower):
    """Reaches an element of a contiguous array in a fifth of the instructions, which are most of our code."""

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        if (element := self._element(value, index)) is None:
            return super().lower_getitem(resty, expr, value, index, signature)
        dtype = self.typeof(value.name).dtype
        loaded = self.context.unpack_value(self.builder, dtype, element)
        return self.context.cast(self.builder, loaded, dtype, resty)

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> Any:
        if (element := self._element(target_var, index_var)) is None:
            return super().lower_setitem(target_var, index_var, value_var, signature)
        dtype = self.typeof(target_var.name).dtype
        return self.context.pack_value(self.builder, dtype, self._cast_var(value_var, dtype), element)

    def _element(self, array: Any, index: Any) -> Any:
        """Its address, or None if that is for Numba to work out."""
        context, builder = self.context, self.builder
        kind, key = self.typeof(array.name), self.typeof(index.name)
        if context.enable_boundscheck or not (
            isinstance(kind, types.Array) and kind.layout == "C" and kind.aligned
        ):
            return None
        axes = getattr(key, "types", (key,))
        if len(axes) != kind.ndim or not all(isinstance(axis, types.Integer) for axis in axes):
            return None
        whole, given = self.loadvar(array.name), self.loadvar(index.name)
        model, offset = context.data_model_manager[kind], None
        shape = model.get(builder, whole, "shape")
        for k, axis in enumerate(axes):
            size = builder.extract_value(shape, k)
            i = builder.extract_value(given, k) if isinstance(key, types.BaseTuple) else given
            i = fix_integer_index(context, builder, axis, i, size)
            offset = i if offset is None else builder.add(builder.mul(offset, size), i)
        return builder.gep(model.get(builder, whole, "data"), [offset])


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "logwealth_lowering"
    lowering_class: Any = _Lower
