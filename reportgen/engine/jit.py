"""Compiling with Numba, whose cache may be damaged or have nowhere to go."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_njit = partial(numba.njit, nogil=True, **_OPTIONS)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that kernels may call. It is compiled and cached as part of each of them.

    It cannot make arrays, which spares it two atomic operations on each array that it is given.
    """
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))


def allocating[Function: Callable[..., Any]](function: Function) -> Function:
    """As `inner`, for a function that makes arrays."""
    return cast(Function, register_jitable(_nrt=True, **_OPTIONS)(function))


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel, compiled on first use."""
    uncached = _njit(function)
    try:
        cached = _with_cache(function)
    except RuntimeError:  # neither the package nor the home folder can be written
        return cast(Function, uncached)

    def call(*args: Any) -> Any:
        if not uncached.signatures:
            try:
                return cached(*args)
            except MemoryError:
                raise
            except Exception:
                # Kernels raise no other, so the cache is damaged or cannot be written.
                with suppress(OSError, RuntimeError):  # this empties it, for the next run to fill
                    _with_cache(function).recompile()
        return uncached(*args)

    return cast(Function, call)


def on_compiling(notify: Callable[[], None]) -> AbstractContextManager[object]:
    """Calls `notify` while a kernel is compiled, which it is not when the cache has it."""

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            notify()

        def on_end(self, _: object) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def _with_cache(function: Callable[..., Any]) -> Any:
    # On Windows, Numba's test of a read-only install would retry almost for ever.
    chosen = numba.config.CACHE_DIR
    if os.name == "nt" and not chosen:
        numba.config.CACHE_DIR = str(Path.home() / "AppData/Local/reportgen")
    try:
        return _njit(function, cache=True)
    finally:
        numba.config.CACHE_DIR = chosen
