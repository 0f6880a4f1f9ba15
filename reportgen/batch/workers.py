"""Runs each study in a process that can be stopped or lost, and that is kept for the next study.

An executor's task only watches such a process. So threads here and a Dask cluster's workers run the
same function, and in both a crash or a timeout costs one study and nothing else.
"""

import gc
import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module

from reportgen.batch.plan import Job, JobResult
from reportgen.processes import Worker
from reportgen.report.document.build import document_formats
from reportgen.report.document.workers import load_figures, load_pages
lazy from reportgen.batch.member import run_member

_workers: set[Worker] = set()
_idle: list[Worker] = []


@contextmanager
def local_executor(workers: int) -> Iterator[Executor]:
    executor = ThreadPoolExecutor(workers)
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        kill_workers()


def kill_workers() -> None:
    _idle.clear()
    while _workers:
        _workers.pop().kill()


def supervise(job: Job) -> JobResult:
    """The task that an executor runs for each study."""
    try:
        worker = _ready_worker(job)
    except Exception as error:
        return JobResult(f"A worker process could not start ({error!r}). Try fewer --jobs.")
    try:
        result = worker.submit(_run, job).result(job.timeout)
    except TimeoutError:
        cause = f"It timed out after {job.timeout:g} s. Raise --timeout, or try --degrees 1."
    except BrokenExecutor:
        cause = "Its worker process died, perhaps for lack of memory. Try fewer --jobs."
    else:
        _idle.append(worker)
        return result
    worker.kill()
    return JobResult(cause)


def _ready_worker(job: Job) -> Worker:
    """One that has loaded what the job needs, so that a timeout counts the study alone."""
    with suppress(IndexError, BrokenExecutor):  # dying while idle is no fault of this study
        (worker := _idle.pop()).submit(_prepare, job).result()
        return worker
    _workers.add(worker := Worker(expires=True))
    worker.submit(_prepare, job).result()
    return worker


def _prepare(job: Job) -> None:
    os.environ["OMP_NUM_THREADS"] = str(job.threads)
    for module in ("batch.member", "data.load", "analysis.study"):
        import_module(f"reportgen.{module}")
    if formats := document_formats(job.member.settings):
        with suppress(Exception):  # the study meets the same trouble, and reports it
            load_figures()
            if "pdf" in formats:
                load_pages()
    gc.freeze()  # the collection after each study need not look at the libraries


def _run(job: Job) -> JobResult:
    result = run_member(job)
    gc.collect()  # a worker does not collect as it goes
    return result
