"""Compiled arithmetic that strategies share. Nothing here knows about games or markets."""

from .compiler import (
    BEFORE_COMPILING,
    compile_lazily,
    forget_stale,
    is_ours,
    jit,
    simd,
    subroutine,
)
from .log_optimal import combine, log_optimal
from .logarithms import add_logs, exp, gradient, ln, log_wealth_of, logs, shortfall, softmax
from .low_rank import equalise_risk, multiply, spread_variance
from .packing import Indices, pack, pack_rows, positions, store, unpack
from .quadratic import NOBODY, Face, add_outer, descend, empty_face, face_of, minimise_quadratic, top_up
from .simplex import move, project
from .vectors import (
    Mask,
    Matrix,
    Vector,
    assign,
    dot,
    drift,
    largest,
    position,
    reallocate,
    reallocate_rows,
    total,
    uniform,
)
from .windows import inverse_roots, slide_moments, slide_products, slide_sum, sum_trail

__all__ = [
    "NOBODY",
    "Indices", "Mask", "Matrix", "Vector", "add_logs", "add_outer", "assign", "combine", "compile_lazily",
    "descend", "dot", "drift", "exp", "face_of", "forget_stale", "gradient", "inverse_roots",
    "BEFORE_COMPILING", "is_ours", "jit", "largest", "ln", "log_optimal", "log_wealth_of", "logs",
    "minimise_quadratic", "move", "position", "project", "reallocate", "reallocate_rows",
    "shortfall", "simd", "slide_moments", "slide_products", "slide_sum", "softmax",
    "subroutine", "sum_trail", "total", "uniform", "pack", "pack_rows", "positions", "store",
    "unpack", "Face", "empty_face", "equalise_risk", "multiply", "spread_variance", "top_up",
]  # fmt: skip
