"""Worker processes. loky starts them without importing the caller's main module again."""

import gc
import os
import shutil
import signal
import tempfile
import threading
from contextlib import suppress
from multiprocessing import Pipe, current_process
from typing import Any

from loky import ProcessPoolExecutor

_IDLE_SECONDS = 20  # a Dask worker outlives a batch, and should get its memory back


class Worker(ProcessPoolExecutor):
    """A pool of one process, so that killing or losing it costs one task. It is silent."""

    def __init__(self, *, expires: bool = False) -> None:
        current_process().daemon = False  # as Dask's workers are, which may then have no children
        parent_alive, self._alive = Pipe(duplex=False)
        self._scratch = tempfile.TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
        super().__init__(
            max_workers=1,
            timeout=_IDLE_SECONDS if expires else None,
            initializer=_initialize,
            initargs=(parent_alive, self._scratch.name),
            env={"OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"},
        )

    def kill(self) -> None:
        self.shutdown(kill_workers=True)
        self._scratch.cleanup()


def _initialize(parent_alive: Any, scratch: str) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent_alive.recv()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    gc.disable()  # collecting as it goes would take a fifth of the time
    tempfile.tempdir = scratch
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    threading.Thread(target=exit_with_parent, daemon=True).start()
