"""From data to report folder: the one path that the command, Python and batches all take."""

import os
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.progress import Progress, silent
from reportgen.report.document.workers import ReportWorkers
from reportgen.report.folder.destination import Written
from reportgen.report.folder.write import check_destination, write_folder
from reportgen.settings import Settings
lazy from reportgen.analysis.study import run_study
lazy from reportgen.data.load import load_dataset
lazy from reportgen.engine.jit import on_compiling

if TYPE_CHECKING:  # not lazy, since a dataclass would import its fields' types at once
    from reportgen.data.dataset import Dataset
    from reportgen.records.outcome import Outcome


@dataclass(frozen=True)
class Finished:
    dataset: Dataset
    outcome: Outcome
    written: Written | None


def run_pipeline(
    source: Any,
    settings: Settings,
    out: Path | None,
    *,
    workers: ReportWorkers | None = None,
    cluster: AbstractContextManager[Executor] | None = None,
    progress: Progress = silent,
    check_data: Callable[[Dataset], None] = lambda _: None,
) -> Finished:
    """Without `out`, nothing is written. `workers` make the documents; `cluster` reads blocks."""
    inputs = input_paths(source, settings)
    if out:
        check_destination(out, settings, inputs)
    with cluster or nullcontext() as executor:
        progress("Reading the data")
        dataset = load_dataset(source, settings, executor)
        check_data(dataset)
        if workers and dataset.streamed:  # then memory matters more than the second saved
            workers.kill()
            workers = None

        with on_compiling(lambda: progress("Compiling the solver, which is kept for later runs")):
            outcome = run_study(dataset, settings, progress, executor)
    if not out:
        return Finished(dataset, outcome, None)
    progress("Writing the report")
    written = write_folder(outcome, out, settings, protect=inputs, workers=workers)
    return Finished(dataset, outcome, written)


def input_paths(source: Any, settings: Settings) -> tuple[Path, ...]:
    """The files that a study reads, which its report must not replace."""
    given = (source, settings.test_file)
    return tuple(Path(each).absolute() for each in given if isinstance(each, str | os.PathLike))
