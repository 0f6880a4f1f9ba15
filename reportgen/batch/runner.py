"""A batch, stage by stage: lock the folder, skip what is unchanged, run the rest, write the index.

Nothing here loads a numerical library, so a batch with nothing to do ends at once.
"""

import os
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future, as_completed
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager

from filelock import FileLock, Timeout

from reportgen.batch import history, index
from reportgen.batch.inputs import WILDCARD, InputHasher
from reportgen.batch.job import Job, JobResult
from reportgen.batch.plan import BatchPlan, Member
from reportgen.batch.workers import local_executor, supervise
from reportgen.data.notation.spelling import tidy
from reportgen.engine.threads import thread_count
from reportgen.errors import InputError
from reportgen.records.batch import Entry, Status
from reportgen.report.folder.destination import BATCH_FILES, STATE, check_folder


def run_batch(
    plan: BatchPlan,
    *,
    force: bool = False,
    cluster: AbstractContextManager[Executor] | None = None,
    on_wait: Callable[[], None] = lambda: None,
    on_notice: Callable[[str], None] = lambda _: None,
    on_entry: Callable[[Entry], None] = lambda _: None,
) -> list[Entry]:
    """An entry for each study, in the plan's order. `on_entry` hears of each as it ends."""
    _refuse_if_nothing_to_read(plan)
    check_folder(plan.out, BATCH_FILES)
    entries: dict[str, Entry] = {}

    def settle(entry: Entry) -> None:
        entries[entry.name] = entry
        on_entry(entry)
        for notice in entry.notices:
            on_notice(notice)

    with ExitStack() as stack:
        executor = stack.enter_context(cluster) if cluster else None
        stack.enter_context(_locked(plan, on_wait))
        due, hasher = [], InputHasher(plan.out)
        for member in plan.members:
            key = hasher.key(member.data, member.settings, member.other_targets)
            if cause := _absence(member):
                settle(_entry(plan, member, "failed", JobResult(cause)))
            elif force or not _is_current(plan, member, key):
                due.append((member, key))
            else:
                settle(_entry(plan, member, "skipped"))
        try:
            with closing(_run_all(plan, due, executor)) as ended:
                for member, result in ended:
                    settle(_entry(plan, member, "failed" if result.cause else "done", result))
        finally:
            for member, _ in due:
                if member.name not in entries:
                    entries[member.name] = _entry(plan, member, "pending")
            ordered = [entries[member.name] for member in plan.members]
            for notice in index.write_index(plan, ordered):
                on_notice(notice)
    return ordered


def _entry(
    plan: BatchPlan, member: Member, status: Status, result: JobResult | None = None
) -> Entry:
    runs = history.prune(plan.out / member.name, plan.history)
    outdated = not result.report_written if result else status == "pending"
    return Entry(
        name=member.name,
        data=tidy(member.data.name),
        status=status,
        cause=tidy(result.cause) if result and result.cause else None,
        notices=result.notices if result else (),
        stale=bool(runs) and outdated,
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


@contextmanager
def _locked(plan: BatchPlan, on_wait: Callable[[], None]) -> Iterator[None]:
    """The system frees the lock of a process that dies, so none is ever left behind."""
    lock = FileLock(plan.out / STATE / "batch.lock")
    try:
        (plan.out / STATE).mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
    except OSError as error:
        raise InputError(
            f"Cannot lock {plan.out}: {error.strerror}. Choose another folder with -o."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _is_current(plan: BatchPlan, member: Member, key: str | None) -> bool:
    folder = plan.out / member.name
    runs = history.read_runs(folder)
    return bool(key and runs and runs[-1].key == key and history.holds(folder, runs[-1]))


def _run_all(
    plan: BatchPlan, due: list[tuple[Member, str | None]], cluster: Executor | None
) -> Generator[tuple[Member, JobResult], None, None]:
    workers = max(1, min(plan.jobs or thread_count(), len(due)))
    threads = 1 if cluster else max(1, thread_count() // workers)
    with ExitStack() as stack:
        executor = cluster or stack.enter_context(local_executor(workers))
        futures: dict[Future[JobResult], Member] = {}
        for member, key in due:
            job = Job(member, plan.out.absolute() / member.name, key, threads, plan.timeout)
            futures[executor.submit(supervise, job)] = member
        for future in as_completed(futures):
            try:
                result = future.result()
            except Exception as error:
                result = JobResult(f"The cluster lost it ({type(error).__name__}). Run it again.")
            yield futures[future], result
