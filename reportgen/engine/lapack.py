"""SciPy's LAPACK as Numba functions, which unlike SciPy's wrappers run without the GIL."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite.binding import add_symbol
from numba.extending import get_cython_function_address

from reportgen.engine.samples import Floats

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use. Without reference counting, kernels compile and run faster."""
    options = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    options |= {"_nrt": False, "no_cfunc_wrapper": True}
    uncached = numba.njit(**options)(function)
    try:
        cached = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package nor the home folder can be written
        return cast(Function, uncached)

    def call(*args: Any) -> Any:
        if not uncached.signatures:
            try:
                return cached(*args)
            except Exception:  # kernels raise nothing, so the cache is damaged or cannot be written
                with suppress(OSError):  # this empties it, for the next run to fill
                    numba.njit(cache=True, **options)(function).recompile()
        return uncached(*args)

    return cast(Function, call)


def inner(function: Function) -> Function:
    """A function for kernels alone. It is cached as part of the kernel that calls it."""
    options = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "_nrt": False}
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def _routine(module: str, name: str, arguments: int) -> Any:
    # Linking by name, not by address, is what lets Numba cache the callers.
    add_symbol(f"reportgen_{name}", get_cython_function_address(f"scipy.linalg.{module}", name))
    signature = numba.types.void(*[numba.types.uintp] * arguments)
    return numba.types.ExternalFunction(f"reportgen_{name}", signature)


_dsyrk = _routine("cython_blas", "dsyrk", 10)
_dpotrf = _routine("cython_lapack", "dpotrf", 5)
_dtrsv = _routine("cython_blas", "dtrsv", 8)

# Fortran takes every argument by address, so each call needs a little memory to hold them.
_LOWER, _PLAIN, _TRANSPOSED, _ONE, _SIZE, _LEAD, _INFO = range(7)
_UNIT, _ZERO = 32, 40


def argument_memory() -> Any:
    integers = np.array([0, 0, 0, 1, 0, 0, 0, 0], dtype=np.int32)
    integers.view(np.uint8)[:12] = np.repeat(list(b"LNT"), 4)
    return np.concatenate([integers, np.array([1.0, 0.0]).view(np.int32)])


@inner
def cross_products(rows: Floats, count: int, out: Floats, memory: Any) -> None:
    """One triangle of A A', for A the first `count` rows."""
    at = memory.ctypes.data
    memory[_SIZE], memory[_LEAD] = count, rows.shape[1]
    lower, turned, size, width = (
        at + 4 * _LOWER,
        at + 4 * _TRANSPOSED,
        at + 4 * _SIZE,
        at + 4 * _LEAD,
    )
    source, target = rows.ctypes.data, out.ctypes.data
    _dsyrk(lower, turned, size, width, at + _UNIT, source, width, at + _ZERO, target, size)


@inner
def factorize(matrix: Floats, size: int, memory: Any) -> bool:
    """Cholesky in place, reading the entries [i * size + j] with j >= i. False if it fails."""
    at = memory.ctypes.data
    memory[_SIZE] = memory[_LEAD] = size
    _dpotrf(at + 4 * _LOWER, at + 4 * _SIZE, matrix.ctypes.data, at + 4 * _SIZE, at + 4 * _INFO)
    return memory[_INFO] == 0


@inner
def solve_factored(matrix: Floats, vector: Floats, memory: Any) -> None:
    """Solve in place with the matrix that was last factorized."""
    at = memory.ctypes.data
    lower, plain, size, lead = at + 4 * _LOWER, at + 4 * _PLAIN, at + 4 * _SIZE, at + 4 * _LEAD
    for form in (plain, at + 4 * _TRANSPOSED):
        _dtrsv(
            lower, form, plain, size, matrix.ctypes.data, lead, vector.ctypes.data, at + 4 * _ONE
        )


@inner
def remove_from_factor(matrix: Floats, gone: int, memory: Any) -> None:
    """Make it the factor of the matrix without one row and column, by Givens rotations."""
    size, lead = memory[_SIZE] - 1, memory[_LEAD]
    memory[_SIZE] = size
    for i in range(size):
        first = gone if i < gone else i
        upper = matrix[i * lead + first : i * lead + size + 1]
        lower = matrix[(i + 1) * lead + first + 1 : (i + 1) * lead + size + 1]
        cos, sin = 1.0, 0.0
        if i >= gone:
            length = np.sqrt(upper[1] * upper[1] + lower[0] * lower[0])
            cos, sin = upper[1] / length, lower[0] / length
        for j in range(len(lower)):
            above, below = upper[j + 1], lower[j]
            upper[j], lower[j] = cos * above + sin * below, cos * below - sin * above
