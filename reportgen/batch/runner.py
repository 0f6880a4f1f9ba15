"""A batch, stage by stage: lock the folder, skip what is unchanged, run the rest, write the index.

Nothing here loads a numerical library, so a batch with nothing to do ends at once.
"""

import os
from collections.abc import Callable
from concurrent.futures import Executor, Future, as_completed
from contextlib import AbstractContextManager, nullcontext, suppress

from filelock import FileLock, Timeout

from reportgen.batch import history, index
from reportgen.batch.banner import write_banners
from reportgen.batch.inputs import WILDCARD, InputHasher
from reportgen.batch.plan import BatchPlan, Job, JobResult, Member
from reportgen.batch.workers import local_executor, supervise
from reportgen.data.notation.spelling import tidy
from reportgen.engine.threads import thread_count
from reportgen.errors import InputError
from reportgen.records.batch import Entry, Status
from reportgen.report.folder.destination import BATCH_FILES, STATE, check_folder


def run_batch(
    plan: BatchPlan,
    force: bool,
    cluster: AbstractContextManager[Executor] | None,
    on_notice: Callable[[str], None],
    on_entry: Callable[[Entry], None],
) -> list[Entry]:
    """An entry for each study, in the plan's order. `on_entry` hears of each as it ends."""
    _refuse_if_nothing_to_read(plan)
    check_folder(plan.out, BATCH_FILES)
    entries: dict[str, Entry] = {}

    def settle(member: Member, status: Status, result: JobResult) -> None:
        entries[member.name] = _entry(plan, member, status, result)
        on_entry(entries[member.name])

    with cluster or nullcontext() as executor, _locked(plan, on_notice):
        due, hasher = [], InputHasher(plan.out)
        for member in plan.members:
            key = hasher.key(member.data, member.settings, member.other_targets)
            if cause := _absence(member):
                settle(member, "failed", JobResult(cause))
            elif force or not history.is_current(plan.out / member.name, key):
                due.append((member, key))
            else:
                settle(member, "skipped", JobResult(report_written=True))
        try:
            _run_all(plan, due, executor, settle)
        finally:
            ordered = [
                entries.get(member.name) or _entry(plan, member, "pending", JobResult())
                for member in plan.members
            ]
            for notice in (*index.write_index(plan, ordered), *write_banners(plan, ordered)):
                on_notice(notice)
    return ordered


def _entry(plan: BatchPlan, member: Member, status: Status, result: JobResult) -> Entry:
    runs = history.prune(plan.out / member.name, plan.history)
    return Entry(
        name=member.name,
        data=tidy(member.data.name),
        status=status,
        cause=result.cause and tidy(result.cause),
        notices=result.notices,
        stale=bool(runs) and not result.report_written,
        runs=runs,
    )


def _absence(member: Member) -> str | None:
    if os.path.exists(member.data):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return None
    if WILDCARD.search(str(member.data)):
        return f"No file matches {str(member.data)!r}. Check the pattern."
    return f"There is no file {str(member.data)!r}. Check the path."


def _refuse_if_nothing_to_read(plan: BatchPlan) -> None:
    """Unless there are earlier reports, which must then be marked as stale."""
    absent = [_absence(member) for member in plan.members]
    if all(absent) and not any(history.read_runs(plan.out / each.name) for each in plan.members):
        raise InputError(absent[0])


def _locked(plan: BatchPlan, on_notice: Callable[[str], None]) -> AbstractContextManager[object]:
    """The system frees the lock of a process that dies, so none is ever left behind."""
    lock = FileLock(plan.out / STATE / "batch.lock")
    try:
        (plan.out / STATE).mkdir(parents=True, exist_ok=True)
        with suppress(Timeout):
            return lock.acquire(blocking=False)
        if not plan.defaults.quiet:
            on_notice(f"Waiting for another batch that is writing to {plan.out}")
        return lock.acquire()
    except OSError as error:
        raise InputError(
            f"Cannot lock {plan.out}: {error.strerror}. Choose another folder with -o."
        ) from None


def _run_all(
    plan: BatchPlan,
    due: list[tuple[Member, str | None]],
    cluster: Executor | None,
    settle: Callable[[Member, Status, JobResult], None],
) -> None:
    workers = max(1, min(plan.jobs or thread_count(), len(due)))
    threads = 1 if cluster else max(1, thread_count() // workers)
    with nullcontext(cluster) if cluster else local_executor(workers) as executor:
        futures: dict[Future[JobResult], Member] = {}
        for member, key in due:
            job = Job(member, plan.out.absolute() / member.name, key, threads, plan.timeout)
            futures[executor.submit(supervise, job)] = member
        for future in as_completed(futures):
            try:
                result = future.result()
            except Exception as error:
                result = JobResult(f"The cluster lost it ({type(error).__name__}). Run it again.")
            settle(futures[future], "failed" if result.cause else "done", result)
