"""Comparing any two report folders, with as much of their data as can be found."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reportgen.api import stored_settings
from reportgen.batch import history
from reportgen.batch.changes import DriftInputs, find_changes, same_file
from reportgen.batch.rows import as_model_reads, row_hashes
from reportgen.batch.snapshot import take_snapshot
from reportgen.data.dataset import Dataset
from reportgen.data.load import load_dataset
from reportgen.errors import InputError
from reportgen.records.batch import Changes
from reportgen.records.results import Results
from reportgen.report.folder.files import sha256_of
from reportgen.report.folder.stored import read_model, read_results, report_folder


def compare_reports(
    old: Path, new: Path, old_data: Path | None = None, new_data: Path | None = None
) -> Changes:
    old, new = report_folder(old), report_folder(new)
    before, after = read_results(old), read_results(new)
    if recorded := _recorded(old, new):
        return recorded
    inputs = None
    if before.data.target == after.data.target and not same_file(before, after):
        earlier, later = _dataset(old, before, old_data), _dataset(new, after, new_data)
        if earlier and later:
            model = read_model(old)
            if seen := as_model_reads(model, earlier):
                inputs = DriftInputs(model, row_hashes(seen), take_snapshot(model, seen), later)
    return find_changes(before, after, inputs)


def _recorded(old: Path, new: Path) -> Changes | None:
    """What a batch found when it went from the one to the other, and had the rows at hand."""
    step = sha256_of(old / "results.json"), sha256_of(new / "results.json")
    for run in (history.read_run(new), *history.read_runs(new)):
        if run and (run.previous_sha256, run.results_sha256) == step:
            return run.changes
    return None


def _dataset(report: Path, results: Results, given: Path | None) -> Dataset | None:
    """A report holds its data's name and hash but no path, so the likely places are tried."""
    if given:
        return _load(given, results)
    for folder in dict.fromkeys([Path.cwd(), report.resolve().parent]):
        path = folder / Path(results.data.name).name
        with suppress(InputError, OSError):
            if path.is_dir() or (path.is_file() and sha256_of(path) == results.data.sha256):
                return _load(path, results)
    return None


def _load(path: Path, results: Results) -> Dataset:
    settings = stored_settings(results)
    if results.task == "regression":  # as it was for a target of two values in format 1
        settings = replace(settings, task="regression")
    test_file = settings.test_file and path.parent / settings.test_file.name
    dataset = load_dataset(path, replace(settings, target=results.data.target, test_file=test_file))
    if dataset.record.sha256 != results.data.sha256:
        raise InputError(
            f"{path} is not the {results.data.name} that the study read: its contents differ. "
            "Give that file, or leave out the option."
        )
    return dataset
