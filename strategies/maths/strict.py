"""Users' code stops where Numba, unlike NumPy, would go on to a wrong number."""

import operator
from typing import Any

from numba import types
from numba.core import lowering, typed_passes
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import register_pass

from .pipeline import passes_with


def _check_power(exponent: int) -> None:
    if exponent < 0:
        raise ValueError("a whole number has no negative powers when compiled. Write 2.0**-t for 2**-t")


def _check_operand(array: Any, operand: Any) -> None:
    for k in range(1, operand.ndim + 1):
        if operand.shape[-k] != 1 and operand.shape[-k] != array.shape[-k]:
            raise ValueError("the arrays have different shapes")


def _check_mask(array: Any, mask: Any) -> None:
    if len(mask) != len(array):
        raise IndexError("the mask is not as long as the array")


class _Lower(lowering.Lower):
    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op in ("binop", "inplace_binop"):
            kinds = self.typeof(expr.lhs.name), self.typeof(expr.rhs.name)
            if expr.fn in (operator.pow, operator.ipow) and all(isinstance(k, types.Integer) for k in kinds):
                self._call(_check_power, expr.rhs)
            elif expr.op == "inplace_binop" and all(isinstance(k, types.Array) and k.ndim for k in kinds):
                self._call(_check_operand, expr.lhs, expr.rhs)
        return super().lower_expr(resty, expr)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        self._check_index(value, index)
        return super().lower_getitem(resty, expr, value, index, signature)

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> Any:
        self._check_index(target_var, index_var)
        return super().lower_setitem(target_var, index_var, value_var, signature)

    def _check_index(self, array: Any, index: Any) -> None:
        key = self.typeof(index.name)
        if isinstance(key, types.Array) and key.dtype == types.boolean and key.ndim:
            self._call(_check_mask, array, index)

    def _call(self, check: Any, *variables: Any) -> None:
        signature = types.none(*(types.unliteral(self.typeof(one.name)) for one in variables))
        self.context.compile_internal(
            self.builder, check, signature, [self.loadvar(v.name) for v in variables]
        )


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "logwealth_strict_lowering"
    lowering_class: Any = _Lower


class StrictPipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        return passes_with(self.state, {_Lowering: typed_passes.NativeLowering}, set())
