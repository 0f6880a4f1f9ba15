"""Writes a study's report folder."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from reportgen.errors import InputError
from reportgen.report.document.build import begin_documents, document_formats, figure_formats
from reportgen.report.document.notes import read_notes
from reportgen.report.document.workers import ReportWorkers
from reportgen.report.export.safe_csv import csv_bytes, csv_chunks
from reportgen.report.export.tables import result_tables, split_table
from reportgen.report.folder.destination import (
    FIGURE_FILES,
    LASTING,
    LATEX_FILES,
    NOTES_COPY,
    NUMBER_FILES,
    OUTPUT_SETTINGS,
    Written,
    check_folder,
    publish,
)
from reportgen.settings import Settings
lazy from reportgen.records.outcome import Outcome
lazy from reportgen.report.document.templating import check_templates
lazy from reportgen.report.export.reproduce import reproduce_script
lazy from reportgen.report.folder.stored import read_results


def check_destination(out: Path, settings: Settings, protect: tuple[Path, ...] = ()) -> None:
    """Raise InputError if the report could not be written, before any work is spent on it."""
    names = [*NUMBER_FILES, *(f"report.{format}" for format in document_formats(settings))]
    names += [name for name in FIGURE_FILES if name.endswith(figure_formats(settings))]
    check_folder(out, names, protect)
    if settings.notes:
        read_notes(settings.notes)
    if settings.templates:
        check_templates(settings.templates)


def write_folder(
    outcome: Outcome,
    out: Path,
    settings: Settings,
    *,
    protect: tuple[Path, ...] = (),
    workers: ReportWorkers | None = None,
    redraw: bool = False,
) -> Written:
    """Write the folder. Without `workers`, the calling process does all of the work.

    A `redraw` of the study that the folder holds leaves the documents of other formats there.
    """
    check_destination(out, settings, protect)
    finish_documents = begin_documents(outcome.results, settings, workers)
    tables = result_tables(outcome.results)
    csv = {name: csv_bytes([table.header, *table.rows]) for name, table in tables.items()}
    files = _number_files(outcome)
    made = finish_documents(csv)
    files |= {f"tables/{name}.csv": [content] for name, content in csv.items()}
    files |= {name: [content] for name, content in made.files.items() if _is_wanted(name)}
    files[OUTPUT_SETTINGS] = [_output_settings(settings, out)]
    if settings.notes:
        files[NOTES_COPY] = [read_notes(settings.notes).encode()]
    written = publish(out, files, protect, keep=redraw and _holds(out, outcome))
    notices = made.notices + written.notices
    return replace(written, notices=notices, pdf_error=made.pdf_error, browser=made.browser)


def _is_wanted(name: str) -> bool:
    """A table that only serves the report's argument gets no LaTeX file."""
    return not name.endswith(".tex") or name in LATEX_FILES


def _output_settings(settings: Settings, out: Path) -> bytes:
    def relative(path: Path) -> str:
        if path.match(NOTES_COPY):  # of another folder, perhaps
            return NOTES_COPY
        with suppress(ValueError):  # on another drive
            path = Path(os.path.relpath(path.resolve(), out.resolve()))
        return path.as_posix()

    return msgspec.json.encode({n: getattr(settings, n) for n in LASTING}, enc_hook=relative)


def _holds(out: Path, outcome: Outcome) -> bool:
    try:
        return msgspec.json.encode(read_results(out)) == msgspec.json.encode(outcome.results)
    except InputError:
        return False


def _number_files(outcome: Outcome) -> dict[str, Iterable[bytes]]:
    split = csv_chunks(split_table(outcome.assignment))
    files: dict[str, Iterable[bytes]] = {"tables/split.csv": split}
    files["reproduce.py"] = [reproduce_script(outcome.results, outcome.model).encode()]
    for name, record in {
        "results.json": outcome.results.stored(),
        "model.json": outcome.model,
    }.items():
        files[name] = [msgspec.json.format(msgspec.json.encode(record), indent=1), b"\n"]
    return files
