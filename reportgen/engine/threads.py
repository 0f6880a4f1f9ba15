"""Parallel work whose results do not depend on the number of threads."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_PREFIX = "reportgen"
_MOST_THREADS = 12  # each holds a fold's arrays


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


class _BlasLimit:
    """The limit is the whole process's, so the first fit sets it and the last to end lifts it."""

    def __init__(self) -> None:
        self._lock, self._fits, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._fits:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._fits += 1
        try:
            yield
        finally:
            with self._lock:
                self._fits -= 1
                if not self._fits:
                    self._limit.close()


# Folds run side by side instead, which is faster and always sums in the same order.
single_threaded_blas = _BlasLimit().held


def single_threaded_openmp() -> AbstractContextManager[object]:
    return _controller().select(user_api="openmp").limit(limits=1)


def thread_count() -> int:
    cores = os.process_cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(asked)) if asked.isdecimal() else min(cores or 1, _MOST_THREADS)


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix=_PREFIX)


def inside_pool() -> bool:
    return threading.current_thread().name.startswith(_PREFIX)


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """The results in order. Inside another parallel call, the work stays on its thread."""
    items = list(items)
    if min(len(items), thread_count()) < 2 or inside_pool():
        return [work(item) for item in items]
    with thread_pool() as pool:
        return list(pool.map(work, items))
