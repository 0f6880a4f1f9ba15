"""SciPy's LAPACK as Numba functions, which unlike SciPy's wrappers run without the GIL."""

import ctypes
from typing import Any

import numba
import numpy as np
from llvmlite.binding import add_symbol
from numba.extending import get_cython_function_address

from reportgen.arrays import Floats
from reportgen.engine.jit import inner


def _routine(module: str, name: str, arguments: int) -> Any:
    # Linking by name, not by address, is what lets Numba cache the callers.
    add_symbol(f"reportgen_{name}", get_cython_function_address(f"scipy.linalg.{module}", name))
    signature = numba.types.void(*[numba.types.uintp] * arguments)
    return numba.types.ExternalFunction(f"reportgen_{name}", signature)


_dsyrk = _routine("cython_blas", "dsyrk", 10)
_dpotrf = _routine("cython_lapack", "dpotrf", 5)
_dtrsv = _routine("cython_blas", "dtrsv", 8)


def integer_type() -> type:
    """SciPy may be built with 64-bit integers, which shows in how much of one LAPACK writes."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", "ilaver")
    version = [ctypes.c_int64(-1) for _ in range(3)]
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(address)(*map(ctypes.byref, version))
    return np.int64 if version[0].value in range(100) else np.int32


# Fortran takes every argument by address, so each call needs a little memory to hold them.
_INTEGER = integer_type()
_LOWER, _PLAIN, _TRANSPOSED, _ONE, _SIZE, _LEAD, _INFO, _UNIT, _ZERO = 0, 1, 2, 3, 4, 5, 6, 8, 10


def argument_memory() -> Any:
    memory: Any = np.zeros(12, _INTEGER)
    memory[:4] = [*b"LNT", 1]
    memory[_UNIT:].view(np.float64)[0] = 1.0
    return memory


@inner
def _at(memory: Any, index: int) -> Any:
    return memory[index:].ctypes.data


@inner
def cross_products(rows: Floats, count: int, out: Floats, adds: bool, memory: Any) -> None:
    """One triangle of A A', for A the first `count` rows. It `adds` to `out`, or replaces it."""
    memory[_SIZE], memory[_LEAD] = count, rows.shape[1]
    lower, transposed = _at(memory, _LOWER), _at(memory, _TRANSPOSED)
    size, width = _at(memory, _SIZE), _at(memory, _LEAD)
    alpha, beta = _at(memory, _UNIT), _at(memory, _UNIT if adds else _ZERO)
    source, target = rows.ctypes.data, out.ctypes.data
    _dsyrk(lower, transposed, size, width, alpha, source, width, beta, target, size)


@inner
def factorize(matrix: Floats, size: int, memory: Any) -> bool:
    """Cholesky in place, reading the entries [i * size + j] with j >= i. False if it fails."""
    memory[_SIZE] = memory[_LEAD] = size
    order = _at(memory, _SIZE)
    _dpotrf(_at(memory, _LOWER), order, matrix.ctypes.data, order, _at(memory, _INFO))
    return memory[_INFO] == 0


@inner
def solve_factored(matrix: Floats, vector: Floats, memory: Any) -> None:
    """Solve in place with the matrix that was last factorized."""
    lower, plain, one = _at(memory, _LOWER), _at(memory, _PLAIN), _at(memory, _ONE)
    size, lead = _at(memory, _SIZE), _at(memory, _LEAD)
    for form in (plain, _at(memory, _TRANSPOSED)):
        _dtrsv(lower, form, plain, size, matrix.ctypes.data, lead, vector.ctypes.data, one)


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
