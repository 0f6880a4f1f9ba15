"""The commands that look at one table and write its report: run, inspect and render."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from reportgen.cli.options import (
    PATH,
    SOURCE,
    GroupedCommand,
    config_option,
    scheduler_option,
    setting_options,
)
from reportgen.cli.terminal import can_ask, say, status_line, warn
from reportgen.errors import InputError, OutputError
from reportgen.settings import Settings, with_config
lazy from reportgen.analysis.explain.describe import data_record
lazy from reportgen.analysis.set_up import set_up
lazy from reportgen.api import load, settings_of
lazy from reportgen.batch.cluster import cluster_executor
lazy from reportgen.cli.inspect import print_inspection
lazy from reportgen.data.columns.target import TargetNeeded
lazy from reportgen.data.files.sources import can_reread, name_of
lazy from reportgen.data.load import describe_data
lazy from reportgen.pipeline import Finished, run_pipeline
lazy from reportgen.report.document.workers import ReportWorkers, report_workers
lazy from reportgen.report.export.summary import serious_lines, summary_lines
lazy from reportgen.report.folder.destination import Written
lazy from reportgen.report.folder.files import default_folder
lazy from reportgen.report.folder.stored import report_folder
lazy from reportgen.report.folder.write import write_folder

STRICT_STATUS = 3


@click.command(cls=GroupedCommand)
@click.argument("data", type=SOURCE)
@setting_options("Columns", "Reading", "Splitting", "Models", "Output")
@config_option
@scheduler_option
def run(data: str, scheduler: str | None, **given: Any) -> None:
    """Run the study and write the report folder.

    DATA is a table (CSV, Excel, Parquet and others), a folder of parts, or - for standard input.
    Lists are comma-separated.
    """
    settings = with_config(given)
    with report_workers(settings) as workers:
        done = _run_asking_for_target(data, settings, workers, scheduler)
    outcome, written = done.outcome, done.written
    assert written
    serious = serious_lines(outcome.results)
    if not settings.quiet:
        say(*summary_lines(outcome.results))
    elif settings.strict:
        warn(*serious)
    _finish(written, settings)
    if serious and settings.strict:
        raise click.exceptions.Exit(STRICT_STATUS)


def _run_asking_for_target(
    data: str, settings: Settings, workers: ReportWorkers | None, scheduler: str | None
) -> Finished:
    out = settings.out or default_folder(name_of(data))
    cluster = cluster_executor(scheduler) if scheduler else None
    try:
        with status_line(not settings.quiet) as status:
            return run_pipeline(
                data, settings, out, workers=workers, cluster=cluster, progress=status
            )
    except TargetNeeded as needed:
        if not (can_reread(data) and can_ask() and needed.candidates):
            raise
        names = needed.candidates
    for number, name in enumerate(names, 1):
        warn(f"{number:4}  {name}")
    answer = click.prompt("Which column should be predicted? Its number or name", err=True).strip()
    if answer not in names and answer.isdecimal() and 1 <= int(answer) <= len(names):
        answer = names[int(answer) - 1]
    return _run_asking_for_target(data, replace(settings, target=answer), workers, scheduler)


def _finish(written: Written, settings: Settings) -> None:
    warn(*written.notices)
    if not settings.quiet:
        paths = " and ".join(map(str, written.documents or [written.folder / "results.json"]))
        say(f"Wrote {paths}" + (", and replaced the earlier report." if written.replaced else ""))
        if written.browser:
            say(f"{written.browser} printed the PDF, since WeasyPrint could not load Pango.")
    if settings.open:
        click.launch(str((written.documents or [written.folder])[0].absolute()))
    if written.pdf_error:
        raise OutputError(written.pdf_error)


@click.command(cls=GroupedCommand)
@click.argument("data", type=SOURCE)
@setting_options(
    "Columns", "Reading", "test_size", "test_where", "test_file", "group", "time", "seed"
)
@config_option
def inspect(data: str, **given: Any) -> None:
    """Show how a file is read and what each column becomes. Fits nothing."""
    settings = with_config(given)
    described = describe_data(data, settings)
    try:
        record = data_record(described.record, set_up(described.dataset(), settings)[1].encoder)
    except InputError as obstacle:
        print_inspection(described.record, described.examples)
        say("", f"A study cannot run on this yet. {obstacle.in_full()}")
    else:
        print_inspection(record, described.examples)


@click.command(cls=GroupedCommand)
@click.argument("report", type=PATH)
@setting_options("Output", without=("strict", "out"))
@click.option("--full", is_flag=True, help="Write the whole report of a study run with --brief.")
@click.option("--no-templates", is_flag=True, help="Go back to the built-in templates.")
@click.option("--no-notes", is_flag=True, help="Leave out the notes given earlier.")
@click.option("-o", "--out", metavar="DIR", help="Write to this folder, and leave REPORT as it is.")
def render(report: Path, full: bool, no_templates: bool, no_notes: bool, **given: Any) -> None:
    """Redraw the documents from stored results. Needs no data and refits nothing.

    The title, notes, templates and other looks stay as they last were, unless you give them again.
    """
    with report_workers(Settings.parse(given)) as workers:
        study = load(report)
        earlier = replace(study.settings, templates=None) if no_templates else study.settings
        earlier = replace(earlier, notes=None) if no_notes else earlier
        settings = settings_of("Output", given | ({"brief": False} if full else {}), earlier)
        out = settings.out or report_folder(report)
        written = write_folder(study.outcome, out, settings, workers=workers, redraw=True)
    _finish(written, settings)
