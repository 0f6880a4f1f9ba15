"""One study of a batch, as a worker process runs it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from msgspec import structs

from reportgen.batch import history
from reportgen.batch.changes import DriftInputs, find_changes
from reportgen.batch.drift import awaits_rows, tells_more
from reportgen.batch.plan import Job, JobResult, Member
from reportgen.batch.rows import row_hashes
from reportgen.batch.snapshot import take_snapshot
from reportgen.data.columns.options import Names
from reportgen.data.dataset import Dataset
from reportgen.data.files.sources import open_source
from reportgen.errors import InputError, ReportgenError
from reportgen.pipeline import Finished, run_pipeline
from reportgen.records.batch import Accumulated, Changes, HeldOut, ModelSummary, Run
from reportgen.records.results import Results
from reportgen.report.folder.destination import STATE
from reportgen.report.folder.files import sha256_of
from reportgen.report.folder.stored import read_model, read_results
from reportgen.settings import Settings


def run_member(job: Job) -> JobResult:
    try:
        # The batch's lock is not enough: a cluster finishes the studies of a batch that was killed.
        with FileLock(job.folder.parent / STATE / f"study-{job.folder.name}.lock"):
            return _run(job)
    except ReportgenError as error:
        cause = str(error)
    except MemoryError:
        cause = "There is not enough memory. Use fewer --jobs, fewer columns, or --degrees 1."
    except OSError as error:
        cause = f"Cannot use {error.filename or job.folder}: {error.strerror}. Check that place."
    except Exception as error:
        cause = f"Unexpected {error!r}. `reportgen run` on this file shows where it arose."
    return JobResult(cause)


def _run(job: Job) -> JobResult:
    runs = history.read_runs(job.folder)
    check = partial(_refuse_another_guess, runs=runs)
    done = run_pipeline(job.member.data, _settings(job.member), job.folder, check_data=check)
    written, hashes = done.written, row_hashes(done.dataset).astype("<u8").tobytes()
    assert written
    snapshot = take_snapshot(done.outcome.model, done.dataset)
    history.add_run(job.folder, _record(done, runs, job.key), hashes, snapshot)
    return JobResult(written.pdf_error, report_written=True, notices=written.notices)


def _settings(member: Member) -> Settings:
    """An entry's other targets are outcomes too, so they are no features unless asked for."""
    settings = member.settings
    if not member.other_targets or settings.features:
        return settings
    names = Names(open_source(member.data, settings)[0].names())
    spoken_for = {names.find(name) for name in (*settings.keep, *settings.drop)}
    others = [name for name in member.other_targets if names.find(name) not in {None, *spoken_for}]
    return replace(settings, drop=(*settings.drop, *others))


def _refuse_another_guess(dataset: Dataset, runs: list[Run]) -> None:
    record = dataset.record
    if record.target_guess and runs and record.target != runs[-1].target:
        raise InputError(
            f"The target would now be guessed as {record.target!r}, but the last run predicted "
            f"{runs[-1].target!r}. Name the one you mean, with target in the plan or --target."
        )


def _changes(
    folder: Path, earlier: Run, results: Results, dataset: Dataset, runs: list[Run]
) -> Changes | None:
    kept, inputs = history.run_folder(folder, earlier.number), None
    with suppress(InputError, OSError):  # damaged history must not stop the new report
        seen = np.fromfile(kept / history.ROWS, "<u8")
        inputs = DriftInputs(read_model(kept), seen, history.read_snapshot(kept), dataset)
    alike = (run for run in runs if (run.target, run.task) == (earlier.target, earlier.task))
    steps = [run.changes for run in alike if run.changes]
    with suppress(InputError):
        return find_changes(read_results(kept), results, inputs, steps)
    return None


def _compared(run: Run, runs: list[Run], changes_since: Callable[[Run], Changes | None]) -> Run:
    """With the run before; and where each run brings too few rows, with an earlier one as well."""
    last, accumulated = runs[-1], None
    changes, earlier = changes_since(last), history.awaiting_rows(runs)
    if earlier and changes and changes.outcome not in ("worse", "better", None):
        longer = changes_since(earlier)
        if longer and tells_more(longer, changes):
            accumulated = Accumulated(run=earlier.number, time=earlier.time, changes=longer)
    judged, since = (
        (accumulated.changes, accumulated.run) if accumulated else (changes, last.number)
    )
    return structs.replace(
        run,
        previous_sha256=last.results_sha256,
        previous_time=last.time,
        changes=changes,
        accumulated=accumulated,
        awaits_rows_since=since if judged and awaits_rows(judged) else None,
    )


def _record(done: Finished, runs: list[Run], key: str | None) -> Run:
    results, written = done.outcome.results, done.written
    assert written
    folder, files, key = written.folder, sorted(written.files), None if written.pdf_error else key
    sha256 = sha256_of(folder / "results.json")
    if runs and runs[-1].results_sha256 == sha256:  # a repeat would only push real history out
        return structs.replace(runs[-1], key=key, files=files)
    run = Run(
        number=history.next_number(folder, runs),
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        key=key,
        results_sha256=sha256,
        files=files,
        data=results.data.name,
        target=results.data.target,
        task=results.task,
        classes=results.classes,
        rows=results.data.rows_used,
        verdict=results.verdict,
        model=ModelSummary.of(results),
        test=results.chosen.test,
        error=HeldOut.of(results),
        findings=results.findings,
        previous_sha256=None,
        changes=None,
    )
    since = partial(_changes, folder, results=results, dataset=done.dataset, runs=runs)
    return _compared(run, runs, since) if runs else run
