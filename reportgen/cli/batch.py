"""The commands for many studies: batch and compare."""

from collections import Counter
from pathlib import Path
from typing import Any

import click
lazy import msgspec

from reportgen.cli.options import (
    PATH,
    SOURCE,
    GroupedCommand,
    config_option,
    scheduler_option,
    setting_options,
)
from reportgen.cli.run import STRICT_STATUS
from reportgen.cli.terminal import say, warn
from reportgen.errors import OutputError
from reportgen.settings import parse_table, parse_values, read_toml
lazy from reportgen.batch.cluster import cluster_executor
lazy from reportgen.batch.compare import compare_reports
lazy from reportgen.batch.naming import INDEX
lazy from reportgen.batch.plan import read_plan
lazy from reportgen.batch.runner import run_batch
lazy from reportgen.batch.terminal import alarm_lines, entry_lines
lazy from reportgen.batch.wording import change_lines
lazy from reportgen.records.batch import Entry


@click.command(cls=GroupedCommand)
@click.argument("inputs", metavar="PLAN.toml | FILE...", nargs=-1, required=True, type=SOURCE)
@setting_options("Columns", "Reading", "Splitting", "Models", "Output", without=("out",))
@config_option
@click.option("-o", "--out", metavar="DIR", help="The folder for all reports (reports).")
@click.option("-j", "--jobs", type=int, metavar="N", help="Studies at a time (one for each core).")
@click.option("--timeout", type=float, metavar="SECONDS", help="Stop a study that takes longer.")
@click.option("--history", type=int, metavar="N", help="Earlier results to keep of a study (20).")
@click.option("--force", is_flag=True, help="Rerun studies that have not changed, too.")
@scheduler_option
def batch(inputs: tuple[str, ...], force: bool, scheduler: str | None, **given: Any) -> None:
    """Run many studies and write index.html.

    Give a TOML plan, or data files and patterns. The options of `run` are the studies' defaults.
    A study whose data and settings have not changed since its last run is skipped.
    """
    limits = {name: given.pop(name) for name in ("jobs", "timeout", "history")}
    config = given.pop("config")
    stored = parse_table(read_toml(Path(config)), Path(config).parent) if config else {}
    plan = read_plan(inputs, stored | parse_values(given), **limits)
    quiet, ended = plan.defaults.quiet, list[str]()

    def on_entry(entry: Entry) -> None:
        ended.append(entry.name)
        if entry.cause:
            warn(f"Error: {entry.name}: {entry.cause}")
        elif entry.status == "done" and not quiet:
            warn(f"[{len(ended)}/{len(plan.members)}] {entry.name}")
        warn(*entry.notices)

    cluster = cluster_executor(scheduler) if scheduler else None
    entries = run_batch(plan, force, cluster, on_notice=warn, on_entry=on_entry)
    statuses = Counter(entry.status for entry in entries)
    strict = [
        line
        for member, entry in zip(plan.members, entries, strict=True)
        if member.settings.strict
        for line in alarm_lines(entry)
    ]
    if quiet:
        warn(*strict)
    else:
        say(*(line for entry in entries for line in entry_lines(entry)))
        say(
            f"{statuses['done']} done, {statuses['skipped']} skipped as unchanged, "
            f"{statuses['failed']} failed. Wrote {plan.out / INDEX}"
        )
    if plan.defaults.open:
        click.launch(str((plan.out / INDEX).absolute()))
    if statuses["failed"] or strict:
        raise click.exceptions.Exit(
            OutputError.exit_status if statuses["failed"] else STRICT_STATUS
        )


@click.command(cls=GroupedCommand)
@click.argument("old_report", type=PATH)
@click.argument("new_report", type=PATH)
@click.option("--old-data", type=PATH, metavar="FILE", help="The data of OLD_REPORT.")
@click.option("--new-data", type=PATH, metavar="FILE", help="The data of NEW_REPORT.")
@click.option("--json", "as_json", is_flag=True, help="Print every change, as JSON.")
def compare(
    old_report: Path, new_report: Path, old_data: Path | None, new_data: Path | None, as_json: bool
) -> None:
    """Say what changed between two studies.

    With both studies' data, the old model is scored on the rows that are new. The files are looked
    for beside the report folders and in the current folder.
    """
    changes = compare_reports(old_report, new_report, old_data, new_data)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(changes), indent=1))
        return
    say(*change_lines(changes))
    if changes.error and changes.error.new_rows is None and not (old_data and new_data):
        say("To score the earlier model on the new rows, give --old-data and --new-data.")
