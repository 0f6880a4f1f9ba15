"""Runs each study in a process that can be stopped or lost, and that is kept for the next study.

An executor's task only watches such a process. So threads here and a Dask cluster's workers run the
same function, and in both a crash or a timeout costs one study and nothing else.
"""

import gc
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

from reportgen.batch.plan import Member
from reportgen.report import jobs
from reportgen.report.helper import Helper, HelperLost
from reportgen.report.studio import document_formats
from reportgen.settings import Settings

_IDLE_SECONDS = 20  # a Dask worker outlives the batch, and should get its memory back


@dataclass(frozen=True)
class Job:
    member: Member
    folder: Path
    key: str | None
    threads: int
    timeout: float | None


@dataclass(frozen=True)
class JobResult:
    cause: str | None = None  # of its failure
    report_written: bool = False  # even if it failed, for want of the PDF
    notices: tuple[str, ...] = ()


class _Processes:
    """The worker processes that this process has started."""

    def __init__(self) -> None:
        self._all: set[Helper] = set()
        self._idle: dict[Helper, threading.Timer] = {}
        self._turn = threading.Lock()

    def take(self, job: Job) -> Helper:
        """One that has loaded what the job needs, so that a timeout counts the study alone."""
        while True:
            with self._turn:
                process, timer = self._idle.popitem() if self._idle else (Helper(), None)
                self._all.add(process)
            if timer:
                timer.cancel()
            try:
                process.submit(_prepare, job).result()
                return process
            except Exception:
                self.end(process)
                if not timer:  # one that died while it was idle is no fault of this study
                    raise

    def release(self, process: Helper) -> None:
        timer = threading.Timer(_IDLE_SECONDS, self._retire, [process])
        timer.daemon = True
        with self._turn:
            self._idle[process] = timer
        timer.start()

    def _retire(self, process: Helper) -> None:
        with self._turn:
            was_idle = self._idle.pop(process, None)
        if was_idle:
            self.end(process)

    def end(self, *processes: Helper) -> None:
        for process in processes:
            process.dismiss()
        for process in processes:
            process.wait()
        with self._turn:
            self._all.difference_update(processes)

    def end_all(self) -> None:
        with self._turn:
            processes = list(self._all)
            for timer in self._idle.values():
                timer.cancel()
            self._idle.clear()
        self.end(*processes)


_processes = _Processes()


@contextmanager
def local_executor(workers: int) -> Iterator[Executor]:
    executor = ThreadPoolExecutor(workers)
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        _processes.end_all()


def supervise(job: Job) -> JobResult:
    """The task that an executor runs for each study."""
    try:
        process = _processes.take(job)
    except Exception as error:
        return JobResult(f"A worker process could not start ({error!r}). Try fewer --jobs.")
    try:
        result = process.submit(_work, job).result(job.timeout)
    except TimeoutError:
        _processes.end(process)
        return JobResult(
            f"It timed out after {job.timeout:g} s. Raise --timeout, or try --degrees 1."
        )
    except HelperLost:
        _processes.end(process)
        return JobResult("Its worker process died, perhaps for lack of memory. Try fewer --jobs.")
    _processes.release(process)
    return result


def _prepare(job: Job) -> None:
    os.environ["OMP_NUM_THREADS"] = str(job.threads)
    _load_libraries(Settings(format=job.member.settings.format))


@cache
def _load_libraries(settings: Settings) -> None:
    import_module("reportgen.batch.member")
    if document_formats(settings):
        with suppress(Exception):  # the study meets the same trouble, and reports it
            jobs.warm_up_figures()
            jobs.warm_up_pages(settings)
    gc.freeze()  # the collection after each study need not look at the libraries


def _work(job: Job) -> JobResult:
    from reportgen.batch.member import run_member

    return run_member(job)
