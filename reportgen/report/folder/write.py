"""Writes a study's report folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from reportgen.errors import InputError
from reportgen.processes import Worker
from reportgen.report.document.build import document_formats, make_documents
from reportgen.report.export.safe_csv import csv_bytes, csv_chunks
from reportgen.report.export.tables import result_tables, split_table
from reportgen.report.folder.destination import (
    DOCUMENTS,
    FIGURE_FILES,
    NUMBER_FILES,
    OUTPUT_SETTINGS,
    check_folder,
    publish,
)
from reportgen.report.folder.output_settings import encode_output_settings
from reportgen.settings import Settings

if TYPE_CHECKING:
    from reportgen.records.outcome import Outcome


@dataclass(frozen=True)
class Written:
    folder: Path
    files: tuple[str, ...]
    documents: tuple[Path, ...]
    notices: tuple[str, ...]  # of edited files, and where their copies are
    replaced: bool  # an earlier report was there
    pdf_error: str | None  # why there is no PDF, and what to do; all else was written


def check_destination(out: Path, settings: Settings, protect: tuple[Path, ...] = ()) -> None:
    """Raise InputError if the report could not be written, before any work is spent on it."""
    names = list(NUMBER_FILES)
    if formats := document_formats(settings):
        names += [*FIGURE_FILES, *(f"report.{format}" for format in formats)]
    check_folder(out, names, protect)
    if settings.templates:
        from reportgen.report.document.templating import check_templates

        check_templates(settings.templates)


def write_folder(
    outcome: "Outcome",
    out: Path,
    settings: Settings,
    *,
    protect: tuple[Path, ...] = (),
    worker: Worker | None = None,
    redraw: bool = False,
) -> Written:
    """Write the folder. Without a `worker`, the calling process does all of the work.

    A `redraw` of the study that the folder holds leaves the documents of other formats there.
    """
    check_destination(out, settings, protect)
    made = make_documents(outcome.results, settings, worker)
    files = _number_files(outcome)
    files |= {name: [content] for name, content in made.files.items()}
    kept = {OUTPUT_SETTINGS: [encode_output_settings(settings, out)]}
    published = publish(out, files | kept, protect, keep=redraw and _holds(out, outcome))
    documents = tuple(out / name for name in DOCUMENTS if name in files)
    return Written(
        out, tuple(files), documents, published.notices, published.replaced, made.pdf_error
    )


def _holds(out: Path, outcome: "Outcome") -> bool:
    from reportgen.report.folder.stored import read_results

    try:
        return msgspec.json.encode(read_results(out)) == msgspec.json.encode(outcome.results)
    except InputError:
        return False


def _number_files(outcome: "Outcome") -> dict[str, Iterable[bytes]]:
    # Imported here, so that a batch with nothing to do loads no numerical library.
    from reportgen.report.export.reproduce import reproduce_script

    split = csv_chunks(split_table(outcome.assignment))
    files: dict[str, Iterable[bytes]] = {"tables/split.csv": split}
    files["reproduce.py"] = [reproduce_script(outcome.results, outcome.model).encode()]
    for name, record in (("results.json", outcome.results), ("model.json", outcome.model)):
        files[name] = [msgspec.json.format(msgspec.json.encode(record), indent=1), b"\n"]
    for name, table in result_tables(outcome.results).items():
        files[f"tables/{name}.csv"] = [csv_bytes([table.header, *table.rows])]
    return files
