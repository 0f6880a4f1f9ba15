"""`reportgen inspect`: how a file was read, and what becomes of each column."""

from collections.abc import Mapping

import click
from tabulate import tabulate

from reportgen.records.data import ColumnRecord, DataRecord
from reportgen.text import printable, quoted


def print_inspection(record: DataRecord, examples: Mapping[str, str]) -> None:
    """`examples` holds, by column, a cell that could not be read."""
    guess = f" ({record.target_guess})" if record.target_guess else ""
    facts = [
        ("File", record.name),
        *record.reading,
        ("Rows", f"{record.rows_read:,} read, {record.rows_used:,} used"),
        *(("Left out", f"{each.count:,}: {each.reason}") for each in record.rows_left_out),
        ("Target", record.target + guess if record.target else "none yet; name one with --target"),
    ]
    _print_table([[f"{label}:", text] for label, text in facts], right=())
    click.echo()
    heading = ["Column", "Kind", "Role", "Missing", "Distinct", "Terms", "Notes"]
    rows = [_column_cells(each, examples.get(each.name)) for each in record.columns]
    _print_table([heading, *rows], right=(3, 4, 5))


def _column_cells(column: ColumnRecord, example: str | None) -> list[str]:
    reason = "" if column.role == "target" else column.reason or column.doubt
    notes = [reason, f"in {column.unit}" if column.unit else "", *column.notes]
    notes += [f"could not read {quoted(example)}"] if example else []
    return [
        column.name,
        column.kind,
        column.role,
        f"{column.missing:,}",
        f"{column.distinct:,}{'+' * column.more_distinct}",
        f"{column.terms:,}" if column.terms else "",
        "; ".join(filter(None, notes)),
    ]


def _print_table(rows: list[list[str]], right: tuple[int, ...]) -> None:
    shown = [[printable(cell, spell=True) for cell in row] for row in rows]
    sides = ["right" if at in right else "left" for at in range(len(rows[0]))]
    click.echo(
        tabulate(shown, tablefmt="plain", colalign=sides, disable_numparse=True, maxcolwidths=[40])
    )
