"""One study of a batch, as a worker process runs it."""

import gc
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
from reportgen.batch.drift import row_hashes
from reportgen.batch.plan import Job, JobResult, Member
from reportgen.data.columns.options import Names
from reportgen.data.dataset import Dataset
from reportgen.data.files.sources import open_source
from reportgen.errors import InputError, ReportgenError
from reportgen.pipeline import run_pipeline
from reportgen.records.batch import Changes, HeldOut, ModelSummary, Run
from reportgen.records.results import Results
from reportgen.report.folder.destination import STATE, Written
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
    finally:
        gc.collect()
    return JobResult(cause)


def _run(job: Job) -> JobResult:
    runs = history.read_runs(job.folder)
    check = partial(_refuse_another_guess, runs=runs)
    done = run_pipeline(job.member.data, _settings(job.member), job.folder, check_data=check)
    results, written = done.outcome.results, done.written
    assert written
    changes = _changes(job.folder, runs[-1], results, done.dataset) if runs else None
    run = _record(results, written, runs, None if written.pdf_error else job.key, changes)
    history.add_run(job.folder, run, row_hashes(done.dataset).astype("<u8").tobytes())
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


def _changes(folder: Path, last: Run, results: Results, dataset: Dataset) -> Changes | None:
    kept, inputs = history.run_folder(folder, last.number), None
    with suppress(InputError, OSError):  # damaged history must not stop the new report
        inputs = DriftInputs(read_model(kept), np.fromfile(kept / history.ROWS, "<u8"), dataset)
    with suppress(InputError):
        return find_changes(read_results(kept), results, inputs)
    return None


def _record(
    results: Results, written: Written, runs: list[Run], key: str | None, changes: Changes | None
) -> Run:
    folder, files = written.folder, sorted(written.files)
    sha256 = sha256_of(folder / "results.json")
    if runs and runs[-1].results_sha256 == sha256:  # a repeat would only push real history out
        return structs.replace(runs[-1], key=key, files=files)
    return Run(
        number=history.next_number(folder, runs),
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        key=key,
        results_sha256=sha256,
        files=files,
        data=results.data.name,
        target=results.data.target,
        rows=results.data.rows_used,
        verdict=results.verdict,
        model=ModelSummary.of(results),
        test=results.chosen.test,
        error=HeldOut.of(results),
        findings=results.findings,
        previous_sha256=runs[-1].results_sha256 if runs else None,
        changes=changes,
    )
