"""A Dask cluster as a `concurrent.futures.Executor`."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from reportgen.errors import InputError, OutputError
from reportgen.version import __version__

_CONNECT_SECONDS = 3
_NO_WORKER_SECONDS = 15


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """Dask itself repeats the tasks of a worker that dies."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. In your clone of reportgen, run: pip install '.[dask]'"
        ) from None

    # Dask would log a traceback beside each of our messages.
    logs = {log: log.level for log in map(logging.getLogger, ["distributed", "distributed.client"])}
    for log in logs:
        log.setLevel(logging.CRITICAL)
    try:
        with _connect(address) as client:
            _check_workers(client, address)
            with _watching_workers(client, address):
                yield client.get_executor(pure=False)
    except distributed.KilledWorker:
        raise OutputError(
            "The same task ended several Dask workers in a row. Give the workers more memory, "
            "or make the blocks smaller with REPORTGEN_BLOCK_ROWS."
        ) from None
    except CancelledError, distributed.comm.CommClosedError:
        raise OutputError(
            f"The connection to the Dask scheduler at {address} was lost. Restart it and run again."
        ) from None
    finally:
        for log, level in logs.items():
            log.setLevel(level)


@contextmanager
def _watching_workers(client: Any, address: str) -> Iterator[None]:
    """Dask would hold tasks for ever for a worker to come, so they are cancelled."""
    from distributed import Future

    finished, deserted = threading.Event(), threading.Event()

    def watch() -> None:
        last_seen = time.monotonic()
        with suppress(Exception):  # if the scheduler is lost, the tasks fail by themselves
            while not finished.wait(_NO_WORKER_SECONDS / 15):
                if client.nthreads():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > _NO_WORKER_SECONDS:
                    deserted.set()
                if deserted.is_set():
                    # Closing the client instead can stop its loop under a caller, who then hangs.
                    client.cancel([Future(key, client) for key in list(client.futures)])

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        if deserted.is_set():
            raise OutputError(
                f"The Dask scheduler at {address} lost its last worker, and none came in "
                f"{_NO_WORKER_SECONDS} s. Start one, and run again: dask worker {address}"
            ) from None


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        if not address.strip():  # Dask would start a cluster of its own
            raise ValueError(address)
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError, RuntimeError:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786, or leave out --scheduler."
        ) from None


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_NO_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}"
        ) from None
    for worker, found in client.run(version, "reportgen", on_error="return").items():
        if found != __version__:
            has = f"reportgen {found}" if isinstance(found, str) else "no reportgen"
            raise InputError(
                f"The Dask worker at {worker} has {has}. Install {__version__} there, as here."
            )
