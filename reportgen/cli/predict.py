"""The predict command."""

import sys
from pathlib import Path
from typing import Any

import click

from reportgen.cli.options import PATH, SOURCE, GroupedCommand, setting_options
from reportgen.cli.terminal import say, warn
from reportgen.errors import InputError
from reportgen.report.folder.files import sha256_of, write_whole
from reportgen.settings import Settings
lazy from reportgen.report.export.prediction_summary import prediction_lines
lazy from reportgen.report.export.predictions import predict_rows, predictions_csv
lazy from reportgen.report.folder.stored import read_model, report_folder


@click.command(cls=GroupedCommand)
@click.argument("report", type=PATH)
@click.argument("new_data", type=SOURCE)
@setting_options("Reading", without=("keep_codes",))
@click.option(
    "--columns",
    multiple=True,
    metavar="COLUMNS",
    help="Write only these, each optionally under a new name: Id,Price=prediction.",
)
@click.option(
    "-o", "--out", type=click.Path(), metavar="FILE", help="Write here, not to standard output."
)
def predict(
    report: Path, new_data: str, columns: tuple[str, ...], out: str | None, **given: Any
) -> None:
    """Predict new rows with a report's model.

    Writes CSV: every row of NEW_DATA, then prediction, lower and upper (a 90% prediction interval).
    For classes, the prediction is a label, and each class has a column probability_LABEL.
    """
    model = read_model(report)
    destination = Path(out) if out and out != "-" else None
    if destination:
        _refuse_overwriting_inputs(destination, Path(new_data), report_folder(report))
    predictions = predict_rows(model, new_data, Settings.parse(given))
    chunks = predictions_csv(predictions, [name for each in columns for name in each.split(",")])
    lines = prediction_lines(predictions)
    if destination:
        write_whole(destination, chunks)
        say(*lines, f"Wrote {destination}")
    else:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.flush()
        warn(*lines)


def _refuse_overwriting_inputs(out: Path, new_data: Path, folder: Path) -> None:
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise InputError(f"Cannot write {out}. Give -o the name of a file in a folder that exists.")
    if not out.is_file():
        return
    own = [*folder.glob("report.*"), *folder.glob("*.json"), folder / "tables" / "split.csv"]
    read = [new_data, *(new_data.rglob("*") if new_data.is_dir() else [])]
    clash = any(path.exists() and out.samefile(path) for path in (*read, *own))
    if not clash and (results := folder / "results.json").is_file():
        clash = sha256_of(out).encode() in results.read_bytes()
    if clash:
        raise InputError(f"{out} is an input or a part of the report. Give -o another name.")
